"""Loops over sprites as LLVM, each by the cheapest search that gives the same sprites in the same order."""

import functools
from collections.abc import Callable, Iterable

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.native import shapes
from counterplay.native.codegen.expressions import evaluate, overlap
from counterplay.native.codegen.frame import Frame, Parts
from counterplay.native.layout import pool_offset
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import index, memory, squares
from counterplay.native.runtime import records as r


class LoopWriter:
    def __init__(self, frame: Frame, write_block: Callable[[ir.Block], None]) -> None:
        self._frame, self._text, self._write_block = frame, frame.text, write_block
        self._kinds, self._layout = frame.module.program.kinds, frame.layout
        self._rosters: dict[str, str] = {}
        self._stir = self._depth = 0

    def for_each(self, loop: ir.ForEach) -> None:
        frame, text, kind = self._frame, self._text, loop.sprite.kind
        done, partners, outer = text.label(), shapes.only_partners(loop), (self._rosters, self._stir)
        if stir := self._layout.stirs.get((frame.procedure_index, kind)) if partners else None:
            self._stir = stir
            stirred = frame.word(None, r.STIRRED)
            text.proceed_if(frame.is_nonzero(text.value(f"and i64 {stirred}, {stir}")), done)
            frame.set_word(r.STIRRED, text.value(f"xor i64 {stirred}, {stir}"))
        first, shortlist = self._pool_word(kind, r.HEAD), None
        if partners:
            text.proceed_if(frame.is_nonzero(first), done)
            text.proceed_if(frame.is_nonzero(self._population(partners)), done)
        if self._depth and not self._kinds[kind].few:
            allowed = frame.call(memory.may_visit, frame.world, self._population([kind]))
            text.proceed_if(frame.is_nonzero(allowed), done)
        current = self._variable(first)
        if partners and self._may_ask_from_the_other_side(loop, partners):
            shortlist = self._shortlist(kind, partners, current)
        elif partners:
            self._rosters = self._call_rolls(kind, partners)
        self._depth += 1
        self._walk(loop.sprite, current, loop.before, lambda _: self._write_block(loop.body), shortlist)
        self._depth -= 1
        text.enter(done)
        self._rosters, self._stir = outer

    def _walk(
        self,
        sprite: ir.Local,
        current: str,
        before: ir.Expr | None,
        write_body: Callable[[str], None],
        shortlist: str | None = None,
    ) -> None:
        """Follow a pool's list, or a shortlist. The body is given the label of the next round."""
        frame, text = self._frame, self._text
        last = self._pool_word(sprite.kind, r.TAIL) if sprite.kind in frame.created else None
        top, onward, done = text.label(), text.label(), text.label()
        text.enter(top)
        offset = text.value(f"load i64, ptr {current}")
        text.proceed_if(frame.is_nonzero(offset), done)
        frame.set(sprite, (offset,))
        # Reading the link first lets the processor start on the next sprite while it works on this one.
        text.emit(f"store i64 {frame.word(sprite, r.NEXT)}, ptr {current}")
        self._skip_if_young(sprite, before, onward)
        write_body(onward)
        text.enter(onward)
        if last:
            text.proceed_if(text.value(f"icmp ne i64 {offset}, {last}"), done)
        if shortlist:
            self._take_next(shortlist, current)
        text.jump(top)
        text.start(done)

    def _may_ask_from_the_other_side(self, loop: ir.ForEach, partners: list[str]) -> bool:
        """Whether the loop is over what stays put, and what touches nothing at its start stays idle."""
        kind = loop.sprite.kind
        if kind not in self._layout.indexed or kind in self._layout.mobile or kind in partners:
            return False
        return loop.before is not None and shapes.moved_kinds(walk.statements(loop.body)).isdisjoint(partners)

    def _shortlist(self, kind: str, partners: list[str], current: str) -> str:
        """List the sprites that a partner touches, if that is quicker. Gives a cursor, which is 0 if not."""
        frame, text = self._frame, self._text
        cursor = self._variable("0")
        crowd = text.value(f"lshr i64 {self._population(partners)}, 1")
        with text.when(text.value(f"icmp ult i64 {crowd}, {self._population([kind])}")):
            start = end = frame.context_word(r.FIRSTS)
            for partner in partners:
                search = (
                    squares.touched if {kind, partner} <= self._layout.cell_sized else index.gather_touched
                )
                end = frame.call(search, frame.world, frame.pool(kind), frame.pool(partner), start, end)
            with text.when(frame.is_nonzero(end)):
                text.emit(f"store i32 0, ptr {text.value(f'inttoptr i64 {end} to ptr')}")
                text.emit(f"store i64 {start}, ptr {cursor}")
        self._take_next(cursor, current)
        return cursor

    def _take_next(self, cursor: str, current: str) -> None:
        place = self._text.value(f"load i64, ptr {cursor}")
        with self._text.when(self._frame.is_nonzero(place)):
            self._text.emit(f"store i64 {self._advance(cursor, place)}, ptr {current}")

    def _call_rolls(self, kind: str, partners: list[str]) -> dict[str, str]:
        """Where a crowd meets a moving crowd, copy the latter's corners to where they are tested in bulk."""
        frame, rosters = self._frame, {}
        for partner in partners:
            crowds = not (self._kinds[kind].few or self._kinds[partner].few)
            if crowds and partner in self._layout.mobile and {kind, partner} <= self._layout.cell_sized:
                place = self._kinds[partner].index * squares.ROSTER.size
                rosters[partner] = self._text.value(f"add i64 {frame.context_word(r.ROSTERS)}, {place}")
                askers = self._population([kind])
                frame.call(squares.call_roll, frame.world, frame.pool(partner), rosters[partner], askers)
        return rosters

    def note_move(self, sprite: ir.Local) -> None:
        """Keep every way of searching true after a sprite's box is written."""
        frame = self._frame
        self._stir_up(self._layout.stirred_by.get(sprite.kind, 0))
        if sprite.kind in self._rosters:
            frame.call(
                squares.relist, self._rosters[sprite.kind], frame.offset(sprite), frame.address(sprite)
            )
        if sprite.kind in self._layout.indexed:
            with self._text.when(frame.is_nonzero(frame.word(sprite, r.CELL))):
                frame.call(index.refile, frame.world, frame.pool(sprite.kind), frame.address(sprite))

    def _stir_up(self, bits: int) -> None:
        if bits:
            self._frame.set_word(
                r.STIRRED, self._text.value(f"or i64 {self._frame.word(None, r.STIRRED)}, {bits}")
            )

    def for_touching(self, loop: ir.ForTouching) -> None:
        box = evaluate(self._frame, loop.position), evaluate(self._frame, loop.size)
        end = self._frame.context_word(r.HITS)
        if shapes.keeps_its_hits(loop):
            for arm in loop.arms:
                if self._frame.module.swift and self._is_best_walked(loop, arm.sprite.kind):
                    self._test_each(loop, arm, box)
                else:
                    self._visit_hits(loop, arm, box[0], end, self._gather(loop, arm.sprite.kind, box, end))
            return
        ends = [end]
        for arm in loop.arms:
            ends.append(self._gather(loop, arm.sprite.kind, box, ends[-1]))
        for arm, start, end in zip(loop.arms, ends, ends[1:], strict=False):
            self._visit_hits(loop, arm, box[0], start, end)

    def _is_best_walked(self, loop: ir.ForTouching, kind: str) -> bool:
        is_alone = self._kinds[loop.subject.kind].few and kind in self._layout.mobile
        return is_alone or kind not in self._layout.indexed

    def _test_each(self, loop: ir.ForTouching, arm: ir.Arm, box: tuple[Parts, Parts]) -> None:
        frame = self._frame

        def write_body(onward: str) -> None:
            is_cell_sized = arm.sprite.kind in self._layout.cell_sized
            size = (frame.block_size,) * 2 if is_cell_sized else frame.load(arm.sprite, ir.SIZE)
            self._text.proceed_if(overlap(frame, *box, frame.load(arm.sprite, ir.POSITION), size), onward)
            self._hit(loop, arm, onward)

        self._walk(
            arm.sprite, self._variable(self._pool_word(arm.sprite.kind, r.HEAD)), loop.before, write_body
        )

    def _gather(self, loop: ir.ForTouching, kind: str, box: tuple[Parts, Parts], start: str) -> str:
        frame, pool = self._frame, self._frame.pool(kind)
        corner = [frame.wide(part) for part in box[0]]
        if not (shapes.has_cell_sized_box(loop) and kind in self._layout.cell_sized):
            return frame.call(index.gather, frame.world, pool, *corner, *map(frame.wide, box[1]), start)
        if kind in self._rosters:
            subject = frame.offset(loop.subject)
            return frame.call(
                squares.gather_listed, frame.world, self._rosters[kind], *corner, start, subject
            )
        if kind in self._layout.mobile:
            return frame.call(squares.gather_loose, frame.world, pool, *corner, start)
        is_hot = frame.module.swift and not self._kinds[loop.subject.kind].few
        search = squares.gather_tiles_inline if is_hot else squares.gather_tiles
        return frame.call(search, frame.home(kind), frame.pool(kind, frame.home(kind)), *corner, start)

    def _visit_hits(self, loop: ir.ForTouching, arm: ir.Arm, corner: Parts, start: str, end: str) -> None:
        if arm.sprite.kind not in self._layout.mobile and shapes.has_cell_sized_box(loop):
            self._frame.found_at[arm.sprite] = corner
        text, cursor = self._text, self._variable(start)
        top, done = text.label(), text.label()
        text.enter(top)
        place = text.value(f"load i64, ptr {cursor}")
        text.proceed_if(text.value(f"icmp ne i64 {place}, {end}"), done)
        self._frame.set(arm.sprite, (self._advance(cursor, place),))
        self._skip_if_young(arm.sprite, loop.before, top)
        self._hit(loop, arm, top)
        text.jump(top)
        text.start(done)

    def _hit(self, loop: ir.ForTouching, arm: ir.Arm, onward: str) -> None:
        if arm.sprite.kind == loop.subject.kind:
            offsets = ", ".join(map(self._frame.offset, (arm.sprite, loop.subject)))
            self._text.proceed_if(self._text.value(f"icmp ne i64 {offsets}"), onward)
        self._stir_up(self._stir)
        self._write_block(arm.body)

    def _advance(self, cursor: str, place: str) -> str:
        """The offset at `place` in a list of hits. The cursor moves past it."""
        text = self._text
        text.emit(f"store i64 {text.value(f'add i64 {place}, 4')}, ptr {cursor}")
        entry = text.value(f"load i32, ptr {text.value(f'inttoptr i64 {place} to ptr')}")
        return text.value(f"zext i32 {entry} to i64")

    def _skip_if_young(self, sprite: ir.Local, before: ir.Expr | None, onward: str) -> None:
        if before is not None and sprite.kind in self._frame.created:
            (born,), (bound,) = self._frame.load(sprite, ir.ID), evaluate(self._frame, before)
            self._text.proceed_if(self._text.value(f"icmp slt i32 {born}, {bound}"), onward)

    def _variable(self, value: str) -> str:
        variable = self._text.variable("i64")
        self._text.emit(f"store i64 {value}, ptr {variable}")
        return variable

    def _pool_word(self, kind: str, word: Word) -> str:
        return self._frame.word(None, word, pool_offset(self._kinds[kind]))

    def _population(self, kinds: Iterable[str]) -> str:
        counts = [self._pool_word(kind, r.COUNT) for kind in kinds]
        return functools.reduce(lambda left, right: self._text.value(f"add i64 {left}, {right}"), counts)
