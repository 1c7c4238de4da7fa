"""Drawing worlds, to the very bytes that Pillow gives when it pastes the same stamps."""

import math

from counterplay.native.lowlevel import I64, U8, U16, Intrinsic, Struct, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime import views as v
from counterplay.native.runtime.memo import look_up
from counterplay.native.runtime.memory import at, pool_of

LONGEST_SIDE = 960
HEADINGS = 64
"""The ways that a stamp can face, clockwise from the right. An orientation gives only eight of them."""
UNTURNED = HEADINGS
"""In place of a heading, for a sprite that faces no way."""
LARGEST_ANGLE = 1e9
KEY_BITS = 16
"""A stamp's key has so many bits for each of its kind, heading, width and height, from the lowest."""

# A stamp has rows of chunks. A chunk has two 16-bit numbers for each of CHUNK bytes of the picture.
CHUNK = 32
_CHUNK = Struct()
_INK, _CLEARNESS = _CHUNK.add(U16, CHUNK), _CHUNK.add(U16, CHUNK)
"""The stamp's colour times its alpha, plus 128 for rounding; and 255 less the alpha."""

_blend_chunk = Intrinsic(
    """{r}.p = inttoptr i64 {0} to ptr
{r}.s = inttoptr i64 {1} to ptr
{r}.t = getelementptr i8, ptr {r}.s, i64 64
{r}.under = load <32 x i8>, ptr {r}.p, align 1
{r}.ink = load <32 x i16>, ptr {r}.s, align 64
{r}.clear = load <32 x i16>, ptr {r}.t, align 64
{r}.wide = zext <32 x i8> {r}.under to <32 x i16>
{r}.left = mul <32 x i16> {r}.wide, {r}.clear
{r}.sum = add <32 x i16> {r}.left, {r}.ink
{r}.high = lshr <32 x i16> {r}.sum, splat (i16 8)
{r}.near = add <32 x i16> {r}.sum, {r}.high
{r}.mixed = lshr <32 x i16> {r}.near, splat (i16 8)
{r}.bytes = trunc <32 x i16> {r}.mixed to <32 x i8>
store <32 x i8> {r}.bytes, ptr {r}.p, align 1
{r} = add i64 0, 0"""
)
"""_blend_chunk(target, chunk)"""
_ROUNDED = "{r}.e = call double @llvm.rint.f64(double {r}.x)\n{r} = fptosi double {r}.e to i64"
_RINT = "declare double @llvm.rint.f64(double)"
_scaled = Intrinsic(
    "{r}.n = sitofp i64 {0} to double\n{r}.s = bitcast i64 {1} to double\n"
    "{r}.x = fmul double {r}.n, {r}.s\n" + _ROUNDED,
    _RINT,
)
"""_scaled(whole, bits of a real) is their product, rounded as Python does."""
_angle_in_eighths = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n{r}.d = bitcast i64 {1} to double\n"
    "{r}.t = call double @atan2(double {r}.d, double {r}.a)\n"
    f"{{r}}.q = fdiv double {{r}}.t, {math.pi / 4!r}\n{{r}} = bitcast double {{r}}.q to i64",
    "declare double @atan2(double, double)",
)
_angle_in_headings = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n"
    f"{{r}}.q = fdiv double {{r}}.a, {math.tau / HEADINGS!r}\n{{r}} = bitcast double {{r}}.q to i64"
)
_is_angle_moderate = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n{r}.s = fmul double {r}.a, {r}.a\n"
    f"{{r}}.b = fcmp olt double {{r}}.s, {LARGEST_ANGLE**2:.1f}\n{{r}} = zext i1 {{r}}.b to i64"
)
_is_sum_finite = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n{r}.d = bitcast i64 {1} to double\n{r}.s = fadd double {r}.a, {r}.d\n"
    "{r}.z = fsub double {r}.s, {r}.s\n{r}.b = fcmp ord double {r}.z, 0.0\n{r} = zext i1 {r}.b to i64"
)


@inline
def _eighths(across: int, down: int) -> int:
    """Clockwise from the right, given the bits of two reals."""
    if not down << 1:
        return 4 if across < 0 else 0
    if not across << 1:
        return 6 if down < 0 else 2
    return _scaled(1, _angle_in_eighths(across, down)) & 7


@inline
def _heading(view: int, group: int, sprite: int) -> int:
    """By its rotation, which is then the group's one field, or else by its orientation."""
    if v.FIELDS[group] != v.FIELDS_END[group]:
        angle = I64[sprite + v.OFFSET[v.FIELDS[group]]]
        if _is_angle_moderate(angle):
            return _scaled(1, _angle_in_headings(angle)) & (HEADINGS - 1)
    across, down = I64[sprite + v.ORIENTATION[view]], I64[sprite + v.ORIENTATION[view] + 8]
    if not (across | down) << 1 or not _is_sum_finite(across, down):
        return UNTURNED
    return _eighths(across, down) * (HEADINGS // 8)


@native
def _paste_clipped(view: int, out: int, stamp: int, x: int, y: int, width: int, height: int) -> None:
    row_size = (3 * width + CHUNK - 1) // CHUNK * _CHUNK.size
    for row in range(max(-y, 0), min(height, v.PIXELS_DOWN[view] - y)):
        for byte in range(3 * max(-x, 0), 3 * min(width, v.PIXELS_ACROSS[view] - x)):
            entry = stamp + row * row_size + byte // CHUNK * _CHUNK.size + 2 * (byte % CHUNK)
            target = out + (y + row) * v.WIDTH[view] + 3 * x + byte
            total = U8[target] * _CLEARNESS[entry] + _INK[entry]
            U8[target] = (total + (total >> 8)) >> 8


@inline
def _paste(view: int, out: int, stamp: int, x: int, y: int, width: int, height: int) -> None:
    """A row's last chunk is clear beyond the stamp, and rewrites what it finds there."""
    pitch, span = v.WIDTH[view], (3 * width + CHUNK - 1) // CHUNK * CHUNK
    start, end = y * pitch + 3 * x, (y + height) * pitch + 3 * x
    margins = x | y | (v.PIXELS_ACROSS[view] - x - width) | (v.PIXELS_DOWN[view] - y - height)
    if margins < 0:
        _paste_clipped(view, out, stamp, x, y, width, height)
        return
    # The last rows of the picture have no bytes to spare after them.
    safe_end = min(end, v.SIZE[view] - span + 1)
    for row in range(out + start, out + safe_end, pitch):
        for target in range(row, row + span, CHUNK):
            _blend_chunk(target, stamp)
            stamp += _CHUNK.size
        y, height = y + 1, height - 1
    if height:
        _paste_clipped(view, out, stamp, x, y, width, height)


@inline
def _side(view: int, pixels: int) -> int:
    return min(max(_scaled(pixels, v.SCALE[view]), 1), LONGEST_SIDE)


@native
def draw(view: int, world: int, out: int) -> None:
    v.lay_background(view, world, out)
    scale, cell = v.SCALE[view], _side(view, r.BLOCK[world])
    for group in range(v.first_group(view, world), v.groups_end(view, world), v.GROUP.size):
        source = v.holder(view, world, v.KIND[group])
        offset, latest, stamp, width, height = r.HEAD[pool_of(source, v.KIND[group])], -1, 0, cell, cell
        while offset:
            sprite = at(source, offset)
            offset = r.NEXT[sprite]
            if not v.IS_CELL_SIZED[group]:
                width, height = _side(view, r.WIDTH[sprite]), _side(view, r.HEIGHT[sprite])
            heading = _heading(view, group, sprite) if v.TARGET[group] else UNTURNED
            key = v.KIND[group] | (heading | (width | height << KEY_BITS) << KEY_BITS) << KEY_BITS
            if key != latest:
                latest, stamp = key, look_up(v.STAMPS[view], key, 0)
            if stamp and r.ALIVE[sprite]:
                _paste(
                    view, out, stamp, _scaled(r.X[sprite], scale), _scaled(r.Y[sprite], scale), width, height
                )
