"""A state as a picture, in our own shapes: the shape gives a sprite's role, and the colour its type."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from PIL import Image, ImageDraw

from counterplay._support.embedding import figure
from counterplay.engine.simulator import Simulator
from counterplay.engine.sprites import Sprite
from counterplay.errors import LimitError
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.rules import is_true
from counterplay.native.layout import Reader
from counterplay.native.runtime.pixels import HEADINGS, LARGEST_ANGLE, LONGEST_SIDE

Colour = tuple[int, int, int]

BACKGROUND: Colour = (24, 26, 33)
MAX_PIXELS = 50_000_000

_MARK: Colour = (255, 216, 77)
_CELL, _SMOOTHING = 28, 3
_PLAIN_GAP = 70
"""Colours this far apart in RGB can be told apart at a glance."""
_NAMED: dict[str, Colour] = {
    "BLACK": (62, 64, 74),
    "BLUE": (66, 120, 235),
    "BROWN": (156, 108, 70),
    "GOLD": (238, 190, 50),
    "GRAY": (140, 145, 155),
    "GREEN": (66, 184, 100),
    "ORANGE": (244, 146, 48),
    "PINK": (242, 140, 190),
    "RED": (228, 72, 72),
    "WHITE": (238, 240, 244),
    "YELLOW": (244, 228, 84),
    "LIGHTBLUE": (126, 196, 246),
    "LIGHTGRAY": (196, 200, 208),
    "LIGHTGREEN": (150, 228, 150),
    "LIGHTORANGE": (250, 194, 130),
    "LIGHTRED": (246, 140, 130),
    "LIGHTYELLOW": (250, 244, 170),
    "DARKBLUE": (48, 70, 160),
    "DARKGRAY": (84, 89, 102),
    "DARKGREEN": (40, 120, 72),
}
_SPARE = ("GREEN", "RED", "GOLD", "BLUE", "PINK", "ORANGE", "LIGHTBLUE", "BROWN", "LIGHTGREEN", "LIGHTRED")
_OUTLINES = {
    "diamond": ((0.5, 0.14), (0.86, 0.5), (0.5, 0.86), (0.14, 0.5)),
    "dart": ((0.9, 0.5), (0.14, 0.84), (0.32, 0.5), (0.14, 0.16)),
    "hexagon": ((0.28, 0.1), (0.72, 0.1), (0.95, 0.5), (0.72, 0.9), (0.28, 0.9), (0.05, 0.5)),
}


@dataclass(frozen=True)
class Look:
    shape: str
    """ground, block, tile, ring, diamond, dart, hexagon or disc; empty for an invisible sprite."""
    colour: Colour
    layer: int

    @property
    def turns(self) -> bool:
        return self.shape in ("dart", "disc")


class State(Protocol):
    """What a picture shows of a state."""

    simulator: Simulator

    @property
    def tick(self) -> int: ...
    @property
    def scores(self) -> tuple[float, ...]: ...
    @property
    def sprites(self) -> tuple[Sprite, ...]: ...
    def rows(self, kind: ir.KindInfo, reader: Reader) -> list[tuple[Any, ...]]: ...


_LOOKS: "WeakKeyDictionary[Simulator, dict[str, Look]]" = WeakKeyDictionary()


def looks(simulator: Simulator) -> dict[str, Look]:
    """By type. A type with no `color` gets one that the game leaves unused, and no two look alike."""
    if simulator not in _LOOKS:
        kinds, plan = simulator.compiled.book.sprite_kinds, simulator.arena.plan
        counts = Counter(each.kind for each in plan.placements)
        taken = {kind.traits.color for kind in kinds}
        spare = sorted(_SPARE, key=taken.__contains__)
        order = list(dict.fromkeys([*simulator.game.type_order, *(kind.name for kind in kinds)]))
        found: dict[str, Look] = {}
        for kind in kinds:
            shape = _shape(kind, counts[kind.name] / (plan.columns * plan.rows))
            usual = {"disc": "WHITE", "block": "DARKGRAY", "ground": "GRAY", "": "GRAY"}.get(shape)
            name = kind.traits.color if kind.traits.color in _NAMED else usual
            if name is None:
                name, spare = spare[0], [*spare[1:], spare[0]]
            rivals = {each.colour for each in found.values() if each.shape == shape and shape != "ground"}
            layer = order.index(kind.name)
            rank = 0 if shape == "ground" else 1 if shape in ("block", "tile", "ring") else 2
            found[kind.name] = Look(shape, _apart(_NAMED[name], rivals), rank * len(order) + layer)
        _LOOKS[simulator] = found
    return _LOOKS[simulator]


def _apart(wanted: Colour, rivals: Collection[Colour]) -> Colour:
    """The colour itself unless a rival has it; then a shade of it, or else the colour least like theirs."""
    if wanted not in rivals:
        return wanted

    def gap(colour: Colour) -> float:
        return min(math.dist(colour, each) for each in (*rivals, BACKGROUND))

    shades = [_mixed(wanted, end) for end in (_NAMED["WHITE"], BACKGROUND)] if _has_hue(wanted) else []
    others = [_NAMED[name] for name in (*_SPARE, *_NAMED)]
    return next((each for each in (*shades, *others) if gap(each) > _PLAIN_GAP), max(others, key=gap))


def _has_hue(colour: Colour) -> bool:
    return max(colour) - min(colour) > 40


def _mixed(one: Colour, other: Colour) -> Colour:
    red, green, blue = ((3 * mine + 2 * theirs) // 5 for mine, theirs in zip(one, other, strict=True))
    return red, green, blue


def _shape(kind: Kind, share_of_cells: float) -> str:
    traits = kind.traits
    if kind.is_avatar:
        return "disc"
    if is_true(traits.invisible, 0):
        return ""
    if kind.shape == "block" or traits.solid:
        return "block"
    if traits.is_static and (is_true(traits.hidden, 0) or share_of_cells > 0.5):
        return "ground"
    if traits.is_resource:
        return "diamond"
    if traits.portal or kind.shape == "ring":
        return "ring"
    if traits.is_npc:
        return "hexagon"
    return "dart" if traits.is_oriented else "tile"


def cell_size(simulator: Simulator) -> int:
    """The default number of pixels to a cell: fewer for a large level."""
    plan = simulator.arena.plan
    return max(1, min(_CELL, LONGEST_SIDE // max(plan.columns, plan.rows)))


def require_size(columns: int, rows: int, cell: int) -> None:
    if cell < 1 or columns * rows * cell**2 > MAX_PIXELS:
        raise LimitError(f"a picture has from 1 pixel a cell to {MAX_PIXELS:,} pixels in all")


def draw_state(state: State, cell: int | None = None) -> Image.Image:
    """An RGB picture with `cell` pixels to a cell. Its size is the same for every state of a level."""
    simulator = state.simulator
    plan, by_type = simulator.arena.plan, looks(simulator)
    cell = cell_size(simulator) if cell is None else cell
    require_size(plan.columns, plan.rows, cell)
    picture, scale = Image.new("RGB", (plan.columns * cell, plan.rows * cell), BACKGROUND), cell / plan.block
    rotations = rotations_of(state)
    for sprite in sorted(state.sprites, key=lambda each: by_type[each.type].layer):
        look, (width, height) = by_type[sprite.type], sprite.size
        if look.shape:
            across, down = (min(max(1, round(side * scale)), LONGEST_SIDE) for side in (width, height))
            stamp = turned_stamp(
                look, (across, down), heading_of(sprite.orientation, rotations.get(sprite.id))
            )
            picture.paste(stamp, (round(sprite.x * scale), round(sprite.y * scale)), stamp)
    return picture


def figure_of(state: State, marked: Collection[str] = ()) -> str:
    """A state in HTML, with these sprites outlined."""
    picture, simulator = draw_state(state), state.simulator
    pen, scale = ImageDraw.Draw(picture), cell_size(simulator) / simulator.arena.plan.block
    for sprite in (each for each in state.sprites if each.name in marked):
        corners = sprite.x, sprite.y, sprite.x + sprite.size[0], sprite.y + sprite.size[1]
        pen.rectangle([each * scale for each in corners], outline=_MARK, width=2)
    return figure(picture, f"tick {state.tick}, score {' / '.join(f'{each:g}' for each in state.scores)}")


def rotation_fields(kind: ir.KindInfo) -> list[str]:
    """The field that says where its sprites point, if the rules turn them."""
    return [each.name for each in kind.fields if kind.is_sprite and each.role is Role.ROTATION]


def rotations_of(state: State) -> dict[int, float]:
    """By id, for the sprites that have one. A lander points one way while it drifts another."""
    machine, found = state.simulator.machine, {}
    for kind in filter(rotation_fields, machine.kinds):
        reader = machine.layout.sprite.reader([Role.ID, Role.ROTATION])
        for row in state.rows(kind, reader):
            if abs(angle := row[reader.places[Role.ROTATION]]) < LARGEST_ANGLE:
                found[row[reader.places[Role.ID]]] = angle
    return found


def heading_of(orientation: tuple[float, float], rotation: float | None = None) -> int | None:
    """One of `HEADINGS`, clockwise from the right. An orientation counts to an eighth of a turn."""
    if rotation is not None:
        return round(rotation / (math.tau / HEADINGS)) % HEADINGS
    x, y = orientation
    if not (x or y) or not math.isfinite(x + y):
        return None
    return round(math.atan2(y, x) / (math.pi / 4)) % 8 * (HEADINGS // 8)


@lru_cache(maxsize=1024)
def turned_stamp(look: Look, size: tuple[int, int], heading: int | None) -> Image.Image:
    """One sprite on a transparent ground. The picture is shared, so do not draw on it."""
    if look.shape == "ground":
        return Image.blend(Image.new("RGBA", size, BACKGROUND), Image.new("RGBA", size, look.colour), 0.12)
    side, colour = max(size) * _SMOOTHING, look.colour
    stamp = Image.new("RGBA", (side, side), (*colour, 0))
    pen = ImageDraw.Draw(stamp)

    def box(margin: float) -> tuple[float, float, float, float]:
        return margin * side, margin * side, (1 - margin) * side, (1 - margin) * side

    if look.shape in _OUTLINES:
        pen.polygon([(x * side, y * side) for x, y in _OUTLINES[look.shape]], fill=colour)
    elif look.shape == "ring":
        pen.ellipse(box(0.1), outline=colour, width=max(1, side // 7))
    elif look.shape == "disc":
        pen.ellipse(box(0.08), fill=colour)
        eye = (0.4 if heading is None else 0.62) * side
        pen.ellipse((eye, 0.4 * side, eye + 0.2 * side, 0.6 * side), fill=BACKGROUND)
    else:
        pen.rounded_rectangle(box(0.02 if look.shape == "block" else 0.13), radius=side // 10, fill=colour)
    if heading and look.turns:
        stamp = stamp.rotate(-360 / HEADINGS * heading, fillcolor=(*colour, 0))
    return stamp.resize(size, Image.Resampling.BOX)
