"""Loops over sprites as LLVM, through the index where that is the cheaper way."""

import functools
from collections.abc import Callable, Iterable

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.native.codegen.expressions import evaluate
from counterplay.native.codegen.frame import Frame
from counterplay.native.layout import moved_kinds, pool_offset
from counterplay.native.runtime import records as r
from counterplay.native.runtime.index import gather, gather_touched, scan


def pool_address(frame: Frame, kind: str) -> str:
    return frame.text.value(f"add i64 {frame.world}, {pool_offset(frame.module.program.kinds[kind])}")


class LoopWriter:
    def __init__(self, frame: Frame, write_block: Callable[[ir.Block], None]) -> None:
        self._frame, self._text, self._write_block = frame, frame.text, write_block
        self._kinds = frame.module.program.kinds

    def for_each(self, loop: ir.ForEach) -> None:
        frame, text, kind = self._frame, self._text, loop.sprite.kind
        done = text.label()
        partners = _only_partners(loop)
        if partners:
            crowd = self._population(partners)
            text.proceed_if(frame.is_nonzero(crowd), done)
        last = self._pool_word(kind, r.TAIL) if kind in frame.created else None
        current = self._variable(self._pool_word(kind, r.HEAD))
        shortlist = None
        if partners and self._may_ask_from_the_other_side(loop, partners):
            shortlist = self._shortlist(kind, partners, crowd, current)

        top, onward = text.label(), text.label()
        text.enter(top)
        offset = text.value(f"load i64, ptr {current}")
        text.proceed_if(frame.is_nonzero(offset), done)
        frame.set(loop.sprite, (offset,))
        self._skip_if_young(loop.sprite, loop.before, onward)
        self._write_block(loop.body)
        text.enter(onward)
        if last:
            text.proceed_if(text.value(f"icmp ne i64 {offset}, {last}"), done)
        text.emit(f"store i64 {frame.word(loop.sprite, r.NEXT)}, ptr {current}")
        if shortlist:
            self._take_next(shortlist, current)
        text.jump(top)
        text.start(done)

    def _may_ask_from_the_other_side(self, loop: ir.ForEach, partners: list[str]) -> bool:
        """Whether the sprites that touch nothing when the loop starts are sure to be idle throughout."""
        kind = loop.sprite.kind
        if self._kinds[kind].few or kind in partners:
            return False
        if kind not in self._frame.layout.indexed and not all(self._kinds[each].few for each in partners):
            return False
        others = (
            each for each in walk.statements(loop.body) if getattr(each, "sprite", None) is not loop.sprite
        )
        return moved_kinds(others).isdisjoint([kind, *partners]) and loop.before is not None

    def _shortlist(self, kind: str, partners: list[str], crowd: str, current: str) -> str:
        """List the sprites that a partner touches, if partners are fewer. Gives a cursor, which is 0 if not."""
        frame, text = self._frame, self._text
        cursor = self._variable("0")
        with text.when(text.value(f"icmp ult i64 {crowd}, {self._population([kind])}")):
            start = end = frame.context_word(r.FIRSTS)
            for partner in partners:
                pools = pool_address(frame, kind), pool_address(frame, partner)
                end = frame.call(gather_touched, frame.world, *pools, start, end)
            with text.when(frame.is_nonzero(end)):
                text.emit(f"store i32 0, ptr {text.value(f'inttoptr i64 {end} to ptr')}")
                text.emit(f"store i64 {start}, ptr {cursor}")
        self._take_next(cursor, current)
        return cursor

    def _take_next(self, cursor: str, current: str) -> None:
        place = self._text.value(f"load i64, ptr {cursor}")
        with self._text.when(self._frame.is_nonzero(place)):
            self._text.emit(f"store i64 {self._advance(cursor, place)}, ptr {current}")

    def _advance(self, cursor: str, place: str) -> str:
        """The offset at `place` in a list of hits. The cursor moves past it."""
        text = self._text
        text.emit(f"store i64 {text.value(f'add i64 {place}, 4')}, ptr {cursor}")
        entry = text.value(f"load i32, ptr {text.value(f'inttoptr i64 {place} to ptr')}")
        return text.value(f"zext i32 {entry} to i64")

    def for_touching(self, loop: ir.ForTouching) -> None:
        frame, text = self._frame, self._text
        box = [frame.wide(part) for part in evaluate(frame, loop.position) + evaluate(frame, loop.size)]
        ends = [frame.context_word(r.HITS)]
        for arm in loop.arms:
            kind = arm.sprite.kind
            search = scan if self._kinds[kind].few and len(loop.arms) == 1 else gather
            end = self._variable(ends[-1])
            with text.when(frame.is_nonzero(self._population([kind]))):
                found = frame.call(search, frame.world, pool_address(frame, kind), *box, ends[-1])
                text.emit(f"store i64 {found}, ptr {end}")
            ends.append(text.value(f"load i64, ptr {end}"))
        cursor = self._variable(ends[0])
        for arm, end in zip(loop.arms, ends[1:], strict=True):
            top, done = text.label(), text.label()
            text.enter(top)
            place = text.value(f"load i64, ptr {cursor}")
            text.proceed_if(text.value(f"icmp ne i64 {place}, {end}"), done)
            offset = self._advance(cursor, place)
            if arm.sprite.kind == loop.subject.kind:
                text.proceed_if(text.value(f"icmp ne i64 {offset}, {frame.offset(loop.subject)}"), top)
            frame.set(arm.sprite, (offset,))
            self._skip_if_young(arm.sprite, loop.before, top)
            self._write_block(arm.body)
            text.jump(top)
            text.start(done)

    def _skip_if_young(self, sprite: ir.Local, before: ir.Expr | None, onward: str) -> None:
        if before is not None and sprite.kind in self._frame.created:
            (born,), (bound,) = self._frame.load(sprite, ir.ID), evaluate(self._frame, before)
            self._text.proceed_if(self._text.value(f"icmp slt i32 {born}, {bound}"), onward)

    def _variable(self, value: str) -> str:
        variable = self._text.variable("i64")
        self._text.emit(f"store i64 {value}, ptr {variable}")
        return variable

    def _pool_word(self, kind: str, word: r.Word) -> str:
        return self._frame.word(None, word, pool_offset(self._kinds[kind]))

    def _population(self, kinds: Iterable[str]) -> str:
        counts = [self._pool_word(kind, r.COUNT) for kind in kinds]
        return functools.reduce(lambda left, right: self._text.value(f"add i64 {left}, {right}"), counts)


def _only_partners(loop: ir.ForEach) -> list[str]:
    """The kinds that a sprite must touch for the loop's body to do anything; none if there are no such."""
    match loop.body:
        case (ir.ForTouching(subject, ir.Load(owner, ir.POSITION), ir.Load(sized, size), arms),):
            # A size that has been folded is the one that the sprite's record holds.
            is_own_box = owner is loop.sprite and (size.per_level or (sized is owner and size == ir.SIZE))
            return [arm.sprite.kind for arm in arms] if subject is loop.sprite and is_own_box else []
    return []
