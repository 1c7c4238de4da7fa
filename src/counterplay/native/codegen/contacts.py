"""Quick tests, as LLVM, that rule out a loop or a search; and keeping true what they read."""

import functools
import operator
from collections.abc import Callable, Iterable

from counterplay.ir import nodes as ir
from counterplay.native import shapes
from counterplay.native.codegen.frame import Frame
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import ground, occupancies
from counterplay.native.runtime import records as r
from counterplay.native.text import signed

Pair = tuple[str, str]


class Contacts:
    def __init__(self, frame: Frame) -> None:
        self._frame, self._text, self._layout = frame, frame.text, frame.layout
        self.tracked = frame.layout.tracked

    def may_work(self, loop: ir.ForEach) -> str:
        """False only if the loop would do nothing."""
        frame, kind = self._frame, loop.sprite.kind
        if partners := shapes.only_partners(loop):
            may_meet = self._may_meet([(kind, partner) for partner in partners])
            if stir := self.stir_bit(kind, partners):
                return self._text.value(f"and i1 {may_meet}, {self.has(frame.word(None, r.STIRRED), stir)}")
            return may_meet
        if kind in self.tracked and shapes.acts_only_at_the_edge(loop):
            return self.has(frame.pool_word(kind, r.POOL_OCCUPANCY), ground.AT_EDGE)
        return frame.is_nonzero(frame.pool_word(kind, r.HEAD))

    def may_any_work(self, loops: list[ir.ForEach]) -> str:
        """As `may_work`, but testing whole families against each other, which have many pairs of kinds."""
        tests, pairs = [], []
        for loop in loops:
            kind, partners = loop.sprite.kind, shapes.only_partners(loop)
            if partners and not self.stir_bit(kind, partners):
                pairs += [(kind, partner) for partner in partners]
            else:
                tests.append(self.may_work(loop))
        return self.any([*tests, self._may_meet(pairs)] if pairs else tests)

    def stir_bit(self, kind: str, partners: list[str]) -> int:
        """The loop's bit of STIRRED. Movers against fixtures need none: the ground map says more."""
        if all(self.ground_mask(kind, each) for each in partners):
            return 0
        return self._layout.stirs.get((self._frame.procedure_index, kind), 0)

    def ground_mask(self, mover: str, fixture: str) -> int:
        """The bits of the mover's occupancy that stand for the fixture; 0 if none can be trusted."""
        is_current = mover in self.tracked and fixture not in self._frame.created
        return self._layout.ground_bits.get(fixture, 0) * occupancies.BOTH_SIDES if is_current else 0

    def _may_meet(self, pairs: list[Pair]) -> str:
        """Pairs of kinds that take the same sort of test take it together."""
        by_test: dict[Callable[[list[Pair]], str], list[Pair]] = {}
        for kind, partner in pairs:
            if kind == partner:
                test = self._are_several
            elif self.ground_mask(kind, partner):
                test = self._stand_on
            elif self.ground_mask(partner, kind):
                test, kind, partner = self._stand_on, partner, kind
            else:
                test = self._share_bands if {kind, partner} <= self.tracked else self._exist
            by_test.setdefault(test, []).append((kind, partner))
        return self.any(test(alike) for test, alike in by_test.items())

    def _are_several(self, pairs: list[Pair]) -> str:
        return self._text.value(f"icmp ugt i64 {self._union(pairs, r.COUNT, 0)}, 1")

    def _stand_on(self, pairs: list[Pair]) -> str:
        masks = functools.reduce(operator.or_, (self.ground_mask(*pair) for pair in pairs))
        return self.has(self._union(pairs, r.POOL_OCCUPANCY, 0), masks)

    def _share_bands(self, pairs: list[Pair]) -> str:
        return self._cross(*(self._union(pairs, r.POOL_OCCUPANCY, side) for side in range(2)))

    def _exist(self, pairs: list[Pair]) -> str:
        exist = [self._frame.is_nonzero(self._union(pairs, r.COUNT, side)) for side in range(2)]
        return self._text.value(f"and i1 {exist[0]}, {exist[1]}")

    def _union(self, pairs: list[Pair], word: Word, side: int) -> str:
        """The bits that a word has in any pool on one side of the pairs."""
        words = [self._frame.pool_word(kind, word) for kind in dict.fromkeys(pair[side] for pair in pairs)]
        return functools.reduce(lambda left, right: self._text.value(f"or i64 {left}, {right}"), words)

    def may_touch(self, occupancy: str, mover: str, other: str) -> str:
        """Whether what has this occupancy may touch a sprite of the other kind."""
        if mask := self.ground_mask(mover, other):
            return self.has(occupancy, mask)
        if other not in self.tracked:
            return "true"
        return self._cross(occupancy, self._frame.pool_word(other, r.POOL_OCCUPANCY))

    def _cross(self, occupancy: str, other: str) -> str:
        shared = self._text.value(f"and i64 {occupancy}, {other}")
        bands = [self.has(shared, bits) for bits in (occupancies.COLUMN_BITS, occupancies.ROW_BITS)]
        return self._text.value(f"and i1 {bands[0]}, {bands[1]}")

    def has(self, word: str, bits: int) -> str:
        return self._frame.is_nonzero(self._text.value(f"and i64 {word}, {signed(bits)}"))

    def any(self, tests: Iterable[str]) -> str:
        return functools.reduce(lambda left, right: self._text.value(f"or i1 {left}, {right}"), tests)

    def stir_up(self, bits: int) -> None:
        if bits:
            stirred = self._frame.word(None, r.STIRRED)
            self._frame.set_word(None, r.STIRRED, self._text.value(f"or i64 {stirred}, {bits}"))

    def locate(self, sprite: ir.Local, *, is_hot: bool) -> None:
        """After a sprite has moved or been born."""
        frame, kind = self._frame, sprite.kind
        self.stir_up(self._layout.stirred_by.get(kind, 0))
        if kind not in self._layout.tracked:
            return
        if is_hot:
            bits, known = self.measure(sprite, self.axis_tables()), frame.pool_word(kind, r.POOL_OCCUPANCY)
            frame.set_pool_word(kind, r.POOL_OCCUPANCY, self._text.value(f"or i64 {known}, {bits}"))
        else:
            frame.call(occupancies.locate, "%context", frame.world, frame.pool(kind), frame.address(sprite))

    def axis_tables(self) -> list[str]:
        words = r.TABLE_ACROSS, r.TABLE_DOWN, r.MARKS_ACROSS, r.MARKS_DOWN
        return [self._frame.context_word(word) for word in words if self._frame.module.optimised]

    def measure(self, sprite: ir.Local, axis_tables: list[str]) -> str:
        """Set a sprite's occupancy, and give it."""
        frame = self._frame
        if not frame.module.optimised:
            return frame.call(occupancies.measure, "%context", frame.world, frame.address(sprite))
        corner = [self._text.value(f"zext i32 {part} to i64") for part in frame.load(sprite, ir.POSITION)]
        bits = frame.call(occupancies.occupancy, *axis_tables, self._ground_for(sprite.kind), *corner)
        frame.set_word(sprite, r.OCCUPANCY, bits)
        return bits

    def _ground_for(self, kind: str) -> str:
        """The address of the ground map, or 0 for a kind that meets no fixture."""
        frame, layout = self._frame, self._layout
        if kind not in layout.grounded:
            return "0"
        if layout.ground_changes:
            return self._text.value(f"add nuw i64 {frame.world}, {layout.world.size}")
        home = frame.home(next(iter(layout.ground_bits)))
        address = self._text.value(f"add nuw i64 {home}, {frame.word(None, r.GROUND)}")
        self._text.emit(f"call void @llvm.assume(i1 {frame.is_nonzero(address)})")
        return address
