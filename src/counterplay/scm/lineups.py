"""Which types of avatar can be in the game at once."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations_with_replacement

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.scm.algebra import all_of, conjuncts, given, negate
from counterplay.scm.clauses import (
    Assignment,
    Birth,
    Clause,
    Departure,
    Each,
    EquationStep,
    Group,
    Item,
    When,
)
from counterplay.scm.terms import FALSE, TRUE, Binder, Term, read
from counterplay.scm.variables import players_of


def avatar_kinds(program: ir.Program) -> list[str]:
    return [name for name, kind in program.kinds.items() if kind.presence.role is Role.PRESENT]


def avatars_only_replace(program: ir.Program, steps: Sequence[EquationStep]) -> bool:
    """Whether each birth of an avatar is proved to remove another, and to take over a lone player.

    A level starts with one avatar for each player at most, and no intervention adds one. So if this holds,
    no state has more avatars than players, and a lone player steers the only one.
    """
    avatars = avatar_kinds(program)
    return all(
        _replaces(items, condition, binder, avatars, players_of(program))
        for step in steps
        for items, condition, binder in _groups(step.body, TRUE)
    )


def lineups(avatars: Sequence[str], players: int) -> list[tuple[str, ...]]:
    """Each way to give every player an avatar. A state with fewer avatars is a part of one."""
    return list(combinations_with_replacement(avatars, players)) or [()]


_Simultaneous = tuple[tuple[Item, ...], Term, Binder | None]
"""Some equations, what holds as they start, and the sprites for which they all hold at once."""


def _groups(body: tuple[Clause, ...], condition: Term) -> Iterator[_Simultaneous]:
    for clause in body:
        if isinstance(clause, Group):
            yield from _nested(clause.body, condition, None)
        elif isinstance(clause, When):
            yield from _groups(clause.body, all_of([condition, clause.condition]))
            yield from _groups(clause.otherwise, all_of([condition, negate(clause.condition)]))
        elif not isinstance(clause, Departure):
            yield from _groups(clause.body, TRUE)
        condition = TRUE


def _nested(items: tuple[Item, ...], condition: Term, binder: Binder | None) -> Iterator[_Simultaneous]:
    yield items, condition, binder
    for each in (item for item in items if isinstance(item, Each)):
        # Within two loops, one sprite could be replaced many times at once.
        inner = Binder(()) if binder else each.sprite
        yield from _nested(each.body, all_of([condition, each.condition]), inner)


def _replaces(
    items: tuple[Item, ...], condition: Term, binder: Binder | None, avatars: Collection[str], players: int
) -> bool:
    births = [item for item in items if isinstance(item, Birth) and item.sprite.kinds[0] in avatars]
    if len(births) != 1:
        return not births
    is_born = all_of([condition, births[0].condition])

    def writes(role: Role) -> list[Assignment]:
        stores = (item for item in items if isinstance(item, Assignment) and item.target.op == "read")
        return [each for each in stores if each.target.detail.field.role is role]

    removes = any(
        binder in (None, each.target.detail.sprite)
        and each.target in conjuncts(is_born)
        and all_of([is_born, each.value]) is FALSE
        for each in writes(Role.PRESENT)
    )
    steered = [given(is_born, each.value) for each in writes(Role.AVATAR)]
    return removes and (players > 1 or steered == [read(births[0].sprite, ir.ID)])
