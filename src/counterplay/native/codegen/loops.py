"""Loops over all the sprites of a kind as LLVM, visiting as few as gives the same result."""

import functools
from collections.abc import Callable, Iterable

from counterplay.ir import idioms, walk
from counterplay.ir import nodes as ir
from counterplay.native import shapes
from counterplay.native.codegen.contacts import Contacts
from counterplay.native.codegen.expressions import evaluate
from counterplay.native.codegen.frame import Frame
from counterplay.native.lowering import Routine
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import index, memory, rosters, squares
from counterplay.native.runtime import records as r


class LoopWriter:
    def __init__(self, frame: Frame, write_block: Callable[[ir.Block], None]) -> None:
        self._frame, self._text, self._write_block = frame, frame.text, write_block
        self._kinds, self._layout = frame.module.program.kinds, frame.layout
        self.contacts = Contacts(frame)
        self.rosters: dict[str, str] = {}
        self.stir = 0
        """The bit of STIRRED that a hit in the present loop sets again."""
        self.hot: ir.Local | None = None
        """A sprite that is likely to move, so that what follows a move is worth inlining."""
        self._surveyed: dict[ir.Local, Callable[[], None]] = {}
        self.depth = 0

    def for_each(self, loop: ir.ForEach) -> None:
        frame, text, kind = self._frame, self._text, loop.sprite.kind
        done, partners, outer = text.label(), shapes.only_partners(loop), (self.rosters, self.stir)
        if partners or shapes.acts_only_at_the_edge(loop):
            text.proceed_if(self.contacts.may_work(loop), done)
        if partners and (stir := self.contacts.stir_bit(kind, partners)):
            self.stir = stir
            frame.set_word(None, r.STIRRED, text.value(f"xor i64 {frame.word(None, r.STIRRED)}, {stir}"))
        if self.depth and not self._kinds[kind].few:
            allowed = frame.call(memory.may_visit, frame.world, self._population([kind]))
            text.proceed_if(frame.is_nonzero(allowed), done)
        current, shortlist = frame.variable(frame.pool_word(kind, r.HEAD)), None
        if partners and self._may_ask_from_the_other_side(loop, partners):
            shortlist = self._shortlist_touched(kind, partners, current)
        elif partners:
            self.rosters = self._call_rolls(kind, partners)
        self.depth += 1
        if self.depth == 1 and frame.is_update and kind in self.contacts.tracked and shapes.is_solitary(loop):
            self._survey(loop, current)
        else:
            self.walk(loop.sprite, current, loop.before, lambda _: self._write_block(loop.body), shortlist)
        self.depth -= 1
        text.enter(done)
        self.rosters, self.stir = outer

    def _survey(self, loop: ir.ForEach, current: str) -> None:
        """An update passes every sprite and searches for none, so what follows its moves can wait.

        It leaves the pool's occupancy with no bit to spare.
        """
        frame, text, kind = self._frame, self._text, loop.sprite.kind
        total, moved, axis_tables = frame.variable("0"), frame.variable("0"), self.contacts.axis_tables()

        def note_move() -> None:
            self.contacts.measure(loop.sprite, axis_tables)
            text.emit(f"store i64 1, ptr {moved}")

        def write_body(_: str) -> None:
            self._write_block(loop.body)
            both = text.value(f"load i64, ptr {total}"), frame.word(loop.sprite, r.OCCUPANCY)
            text.emit(f"store i64 {text.value(f'or i64 {both[0]}, {both[1]}')}, ptr {total}")

        self._surveyed[loop.sprite] = note_move
        self.walk(loop.sprite, current, None, write_body)
        del self._surveyed[loop.sprite]
        frame.set_pool_word(kind, r.POOL_OCCUPANCY, text.value(f"load i64, ptr {total}"))
        with text.when(frame.is_nonzero(text.value(f"load i64, ptr {moved}"))):
            self.contacts.stir_up(self._layout.stirred_by.get(kind, 0))
            self._if_filed(kind, index.refile_all)

    def walk(
        self,
        sprite: ir.Local,
        current: str,
        before: ir.Expr | None,
        write_body: Callable[[str], None],
        shortlist: str | None = None,
    ) -> None:
        """Follow a pool's list, or a shortlist. The body is given the label of the next round."""
        frame, text = self._frame, self._text
        last = frame.pool_word(sprite.kind, r.TAIL) if sprite.kind in frame.created else None
        top, onward, done = text.label(), text.label(), text.label()
        text.enter(top)
        offset = text.value(f"load i64, ptr {current}")
        text.proceed_if(frame.is_nonzero(offset), done)
        frame.set(sprite, (offset,))
        # Reading the link first lets the processor start on the next sprite while it works on this one.
        text.emit(f"store i64 {frame.word(sprite, r.NEXT)}, ptr {current}")
        self.skip_if_young(sprite, before, onward)
        write_body(onward)
        text.enter(onward)
        if last:
            text.proceed_if(text.value(f"icmp ne i64 {offset}, {last}"), done)
        if shortlist:
            self._take_next(shortlist, current)
        text.jump(top)
        text.start(done)

    def _may_ask_from_the_other_side(self, loop: ir.ForEach, partners: list[str]) -> bool:
        """Whether the kind may be filed by cell, and what touches nothing as the loop starts stays idle."""
        kind = loop.sprite.kind
        if kind not in self._layout.indexed or kind in partners or loop.before is None:
            return False
        if kind in self._layout.mobile and not all(self._kinds[each].few for each in partners):
            return False
        moved = idioms.moved_kinds(walk.statements(loop.body), besides=[loop.sprite])
        return moved.isdisjoint([kind, *partners])

    def _shortlist_touched(self, kind: str, partners: list[str], current: str) -> str:
        """List the sprites that a partner touches, if that is quicker."""
        frame, text = self._frame, self._text
        masks = [self.contacts.ground_mask(each, kind) for each in partners]
        crowd = "0" if all(masks) else text.value(f"lshr i64 {self._population(partners)}, 1")
        if kind in self._layout.mobile:
            crowd = str(rosters.ROOM)

        def gather(start: str) -> str:
            end = start
            for partner, mask in zip(partners, masks, strict=True):
                pools = *frame.home_and_pool(kind), *frame.home_and_pool(partner)
                if {kind, partner} <= self._layout.cell_sized:
                    end = frame.call(squares.touched, *pools, start, end, mask)
                else:
                    end = frame.call(index.gather_touched, *pools, start, end)
            return end

        is_quicker = text.value(f"icmp ult i64 {crowd}, {self._population([kind])}")
        return self.shortlist(is_quicker, r.FIRSTS, gather, current)

    def shortlist(self, is_quicker: str, buffer: Word, gather: Callable[[str], str], current: str) -> str:
        """A cursor for `walk`. It is 0 unless a list is quicker and `gather` gives the end of one."""
        frame, text = self._frame, self._text
        cursor = frame.variable("0")
        with text.when(is_quicker):
            start = frame.context_word(buffer)
            end = gather(start)
            with text.when(frame.is_nonzero(end)):
                text.emit(f"store i32 0, ptr {text.value(f'inttoptr i64 {end} to ptr')}")
                text.emit(f"store i64 {start}, ptr {cursor}")
        self._take_next(cursor, current)
        return cursor

    def _take_next(self, cursor: str, current: str) -> None:
        place = self._text.value(f"load i64, ptr {cursor}")
        with self._text.when(self._frame.is_nonzero(place)):
            self._text.emit(f"store i64 {self.advance(cursor, place)}, ptr {current}")

    def _call_rolls(self, kind: str, partners: list[str]) -> dict[str, str]:
        """Where a crowd meets a moving crowd, copy the latter's corners to where they are tested in bulk."""
        frame, called = self._frame, {}
        for partner in partners:
            crowds = not (self._kinds[kind].few or self._kinds[partner].few)
            if crowds and partner in self._layout.mobile and {kind, partner} <= self._layout.cell_sized:
                place = self._kinds[partner].index * rosters.ROSTER.size
                called[partner] = self._text.value(f"add i64 {frame.context_word(r.ROSTERS)}, {place}")
                askers = self._population([kind])
                frame.call(rosters.call_roll, frame.world, frame.pool(partner), called[partner], askers)
        return called

    def note_move(self, sprite: ir.Local) -> None:
        """Keep every way of searching true after a sprite's box is written."""
        frame, kind = self._frame, sprite.kind
        if sprite in self._surveyed:
            self._surveyed[sprite]()
            return
        self.contacts.locate(sprite, is_hot=sprite is self.hot)
        if kind in self.rosters:
            frame.call(rosters.relist, self.rosters[kind], frame.offset(sprite), frame.address(sprite))
        self._if_filed(kind, index.refile, frame.address(sprite))

    def _if_filed(self, kind: str, routine: Routine, *arguments: str) -> None:
        frame = self._frame
        if kind in self._layout.indexed and kind in self._layout.mobile:
            with self._text.when(frame.is_nonzero(frame.pool_word(kind, r.GRID)), is_rare=True):
                frame.call(routine, frame.world, frame.pool(kind), *arguments)

    def advance(self, cursor: str, place: str) -> str:
        """The offset at `place` in a list of hits. The cursor moves past it."""
        text = self._text
        text.emit(f"store i64 {text.value(f'add i64 {place}, 4')}, ptr {cursor}")
        entry = text.value(f"load i32, ptr {text.value(f'inttoptr i64 {place} to ptr')}")
        return text.value(f"zext i32 {entry} to i64")

    def skip_if_young(self, sprite: ir.Local, before: ir.Expr | None, onward: str) -> None:
        if before is not None and sprite.kind in self._frame.created:
            (born,), (bound,) = self._frame.load(sprite, ir.ID), evaluate(self._frame, before)
            self._text.proceed_if(self._text.value(f"icmp slt i32 {born}, {bound}"), onward)

    def _population(self, kinds: Iterable[str]) -> str:
        counts = [self._frame.pool_word(kind, r.COUNT) for kind in kinds]
        return functools.reduce(lambda left, right: self._text.value(f"add i64 {left}, {right}"), counts)
