"""Loops over what touches a box as LLVM, each by the cheapest search that gives the same sprites in order."""

from collections.abc import Callable
from functools import partial

from counterplay.ir import idioms
from counterplay.ir import nodes as ir
from counterplay.native import shapes
from counterplay.native.codegen.expressions import evaluate, overlap
from counterplay.native.codegen.frame import Frame
from counterplay.native.codegen.loops import LoopWriter
from counterplay.native.runtime import ground, index, occupancies, rosters, squares
from counterplay.native.runtime import records as r

_UNSURE = ground.UNSURE * occupancies.BOTH_SIDES


class TouchWriter:
    def __init__(
        self, frame: Frame, loops: LoopWriter, write_block: Callable[[ir.Block], None], loop: ir.ForTouching
    ) -> None:
        self._frame, self._text, self._layout = frame, frame.text, frame.layout
        self._loops, self._contacts, self._write_block = loops, loops.contacts, write_block
        self._loop, self._is_alone = loop, frame.module.program.kinds[loop.subject.kind].few
        self._corner, self._size = evaluate(frame, loop.position), evaluate(frame, loop.size)
        has_occupancy = loop.subject.kind in self._contacts.tracked and idioms.has_own_box(loop)
        self._occupancy = frame.word(loop.subject, r.OCCUPANCY) if has_occupancy else None

    def write(self) -> None:
        loop, ends = self._loop, [self._frame.context_word(r.HITS)]
        if shapes.keeps_its_hits(loop):
            for arm in loop.arms:
                with self._text.when(self._may_touch(arm.sprite.kind)):
                    self._search_and_visit(arm, ends[0])
            return
        for arm in loop.arms:
            end = self._frame.variable(ends[-1])
            with self._text.when(self._may_touch(arm.sprite.kind)):
                self._text.emit(f"store i64 {self._gather(arm.sprite.kind, ends[-1])}, ptr {end}")
            ends.append(self._text.value(f"load i64, ptr {end}"))
        for arm, start, end in zip(loop.arms, ends, ends[1:], strict=False):
            self._visit_hits(arm, start, end)

    def _may_touch(self, kind: str) -> str:
        frame, subject = self._frame, self._loop.subject
        if kind == subject.kind and kind in self._layout.indexed and idioms.has_own_box(self._loop):
            return frame.is_nonzero(
                frame.call(index.may_touch_its_kind, frame.pool(kind), frame.address(subject))
            )
        if self._occupancy and kind not in self._loops.rosters:
            return self._contacts.may_touch(self._occupancy, subject.kind, kind)
        return "true"

    def _search_and_visit(self, arm: ir.Arm, start: str) -> None:
        kind = arm.sprite.kind
        is_walked = (self._is_alone and kind in self._layout.mobile) or kind not in self._layout.indexed
        mask = self._contacts.ground_mask(self._loop.subject.kind, kind) if self._occupancy else 0
        has_own_bit = mask and not mask & ground.SHARED
        if self._frame.module.optimised and is_walked:
            self._test_each(arm)
        elif self._frame.module.optimised and has_own_bit and shapes.needs_one_hit(self._loop, arm):
            self._loops.hot = self._loop.subject
            self._visit_hits(arm, start, self._gather_any(kind, start))
            self._loops.hot = None
        else:
            self._visit_hits(arm, start, self._gather(kind, start))

    def _test_each(self, arm: ir.Arm) -> None:
        frame, sprite = self._frame, arm.sprite

        def write_body(onward: str) -> None:
            is_cell_sized = sprite.kind in self._layout.cell_sized
            size = (frame.block_size,) * 2 if is_cell_sized else frame.load(sprite, ir.SIZE)
            touches = overlap(frame, self._corner, self._size, frame.load(sprite, ir.POSITION), size)
            self._text.proceed_if(touches, onward)
            self._hit(arm, onward)

        current, shortlist = frame.variable(frame.pool_word(sprite.kind, r.HEAD)), None
        if sprite.kind in self._layout.indexed:
            is_filed = frame.is_nonzero(frame.pool_word(sprite.kind, r.GRID))
            shortlist = self._loops.shortlist(is_filed, r.HITS, partial(self._gather, sprite.kind), current)
        self._loops.walk(sprite, current, self._loop.before, write_body, shortlist)

    def _gather_any(self, kind: str, start: str) -> str:
        """Where the occupancy is sure of a hit and it does not matter which, list one that is never read."""
        frame, text = self._frame, self._text
        assert self._occupancy
        # Any offset within the world will do, as long as it passes the bounds check.
        text.emit(f"store i32 {self._layout.world.size}, ptr {text.value(f'inttoptr i64 {start} to ptr')}")
        end, now = frame.variable(text.value(f"add i64 {start}, 4")), evaluate(frame, self._loop.position)
        moves = [text.value(f"icmp ne i32 {old}, {new}") for old, new in zip(self._corner, now, strict=True)]
        is_unsure = self._contacts.any([self._contacts.has(self._occupancy, _UNSURE), *moves])
        with text.when(is_unsure, is_rare=True):
            text.emit(f"store i64 {self._gather(kind, start)}, ptr {end}")
        return text.value(f"load i64, ptr {end}")

    def _gather(self, kind: str, start: str) -> str:
        frame, subject, pool = self._frame, self._loop.subject, self._frame.home_and_pool(kind)
        corner = [frame.wide(part) for part in self._corner]
        if not (idioms.has_cell_sized_box(self._loop) and kind in self._layout.cell_sized):
            return frame.call(index.gather, *pool, *corner, *map(frame.wide, self._size), start)
        if roster := self._loops.rosters.get(kind):
            own = self._text.value(f"shl i64 {int(kind == subject.kind)}, {frame.word(subject, r.PLACE)}")
            search = rosters.gather_inline if frame.module.optimised else rosters.gather
            return frame.call(search, frame.world, roster, *corner, start, own)
        if kind in self._layout.mobile:
            return frame.call(squares.gather_loose, *pool, *corner, start)
        return frame.call(squares.gather_tiles, *pool, *corner, start)

    def _visit_hits(self, arm: ir.Arm, start: str, end: str) -> None:
        frame, text = self._frame, self._text
        is_still = arm.sprite.kind not in self._layout.mobile
        if frame.module.optimised and is_still and idioms.has_cell_sized_box(self._loop):
            frame.found_at[arm.sprite] = self._corner
        cursor, top, done = frame.variable(start), text.label(), text.label()
        text.enter(top)
        place = text.value(f"load i64, ptr {cursor}")
        text.proceed_if(text.value(f"icmp ne i64 {place}, {end}"), done)
        frame.set(arm.sprite, (self._loops.advance(cursor, place),))
        self._loops.skip_if_young(arm.sprite, self._loop.before, top)
        self._hit(arm, top)
        text.jump(top)
        text.start(done)

    def _hit(self, arm: ir.Arm, onward: str) -> None:
        if arm.sprite.kind == self._loop.subject.kind:
            offsets = ", ".join(map(self._frame.offset, (arm.sprite, self._loop.subject)))
            self._text.proceed_if(self._text.value(f"icmp ne i64 {offsets}"), onward)
        self._contacts.stir_up(self._loops.stir)
        self._write_block(arm.body)
