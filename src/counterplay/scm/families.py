"""Joining the loops that staging unrolled over a family of kinds."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from counterplay.ir import nodes as ir
from counterplay.ir import walk

_Scope = Callable[[ir.Local], bool]
"""Whether a local is defined outside the loop at hand."""


@dataclass(frozen=True, eq=False)
class Visit:
    """One body, run for the sprites of several kinds. `sprite` is the first kind's local."""

    sprite: ir.Local
    kinds: tuple[str, ...]
    body: ir.Block
    old_only: bool
    touching: ir.ForTouching | None = None


def joined(
    block: ir.Block, kinds: Mapping[str, ir.KindInfo], is_outer: _Scope, held: Collection[ir.Slot]
) -> Iterator[ir.Statement | Visit]:
    """The block with a Visit for each run of alike loops or arms."""
    for is_loop, run in groupby(block, key=lambda statement: isinstance(statement, ir.ForEach)):
        if is_loop:
            yield from _visits(
                [each for each in run if isinstance(each, ir.ForEach)], kinds, is_outer, held, None
            )
            continue
        for statement in run:
            if isinstance(statement, ir.ForTouching):
                loops = [ir.ForEach(arm.sprite, arm.body, statement.before) for arm in statement.arms]
                yield statement
                yield from _visits(loops, kinds, is_outer, held, statement)
            else:
                yield statement


def _visits(
    loops: list[ir.ForEach],
    kinds: Mapping[str, ir.KindInfo],
    is_outer: _Scope,
    held: Collection[ir.Slot],
    touching: ir.ForTouching | None,
) -> Iterator[Visit]:
    def shape(loop: ir.ForEach) -> object:
        has_size = touching and ir.SIZE in kinds[loop.sprite.kind].fields
        fixed = {name for kind, name in held if kind == loop.sprite.kind}
        return len(loops) > 1 and (has_size, fixed, loop.before, _Shape(loop, is_outer).parts)

    for _, run in groupby(loops, key=shape):
        alike = list(run)
        # A kind that is listed twice is visited twice.
        is_distinct = len({loop.sprite.kind for loop in alike}) == len(alike)
        for group in [alike] if is_distinct else [[loop] for loop in alike]:
            first, members = group[0], tuple(loop.sprite.kind for loop in group)
            yield Visit(first.sprite, members, first.body, first.before is not None, touching)


class _Shape:
    """A loop's body, apart from the names of its own locals and the kind that it goes through."""

    def __init__(self, loop: ir.ForEach, is_outer: _Scope) -> None:
        self.parts: list[object] = []
        self._own: dict[ir.Local | None, int] = {loop.sprite: 0}
        self._is_outer = is_outer
        for statement in walk.statements(loop.body):
            self.parts += [type(statement), *map(len, walk.blocks(statement))]
            for operand in walk.operands(statement):
                self._expression(operand)
            self._statement(statement)

    def _local(self, local: ir.Local | None) -> object:
        return self._own.get(local, local)

    def _bind(self, local: ir.Local) -> None:
        name = local if self._is_outer(local) else self._own.setdefault(local, len(self._own))
        self.parts += [name, local.kind]

    def _statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign(target):
                self._bind(target)
            case ir.Store(sprite, field, _, line):
                self.parts += [self._local(sprite), field.name, line]
            case ir.ForEach(sprite):
                self._bind(sprite)
            case ir.ForTouching(subject):
                self.parts.append(self._local(subject))
                for arm in statement.arms:
                    self._bind(arm.sprite)
            case ir.Create(sprite, values):
                self._bind(sprite)
                self.parts += [field.name for field, _ in values]
            case ir.Draw(target, site, owner, partner):
                self._bind(target)
                self.parts += [site.key, self._local(owner), self._local(partner)]

    def _expression(self, expression: ir.Expr) -> None:
        match expression:
            case ir.Load(sprite, field):
                self.parts += [self._local(sprite), field.name]
            case ir.Local():
                self.parts.append(self._local(expression))
            case ir.Op(name, arguments):
                self.parts.append(name)
                for argument in arguments:
                    self._expression(argument)
            case ir.Lookup(_, table, index):
                self.parts.append(table)
                self._expression(index)
            case _:
                self.parts.append(expression)
