"""What a rule or an update can do, found by staging it on its own.

The engines' orders of going through sprites are costly to follow, and matter only for some effects.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.builder import Builder
from counterplay.ir.language import staged
from counterplay.ir.roles import Role
from counterplay.ir.staging import Stager
from counterplay.mechanisms.interactions import arguments_of
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.python.life import fatal
from counterplay.mechanisms.python.rulebook import PythonPass, PythonRulebook, members
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

FIRST, SECOND, OTHER, WORLD = "first", "second", "other", "world"
_NOTES = ("has_shifted", "has_teleported", "has_ammo_entry")
"""They follow from the rest, in any order."""


@dataclass(frozen=True)
class Write:
    whose: str
    kind: str
    field: ir.Field
    undoes: bool


@dataclass(frozen=True)
class Footprint:
    writes: frozenset[Write]
    created: frozenset[str]
    uses_second: bool
    uses_others: bool

    def kinds_written(self, name: str, *whose: str) -> set[str]:
        writes = (each for each in self.writes if each.field.family == name)
        return {each.kind for each in writes if not whose or each.whose in whose}

    @property
    def displaced(self) -> set[str]:
        return {each.kind for each in self.writes if each.field.role is Role.POSITION and not each.undoes}

    @property
    def writes_only_first(self) -> bool:
        return not self.created and all(each.whose == FIRST for each in self.writes)


@staged
def run_effect(world: World, sweep: PythonPass, first: Sprite, second: Sprite | None) -> None:
    with world.within(actor=first, partner=second):
        world.fire()
        arguments = None if sweep.fault else arguments_of(sweep.rule, first=first, second=second)
        if arguments is None:
            fatal(world, sweep.fault or f"{sweep.rule.effect.name} needs a second sprite")
        else:
            sweep.rule.effect.function(world, **arguments)


def of_rule(book: PythonRulebook, sweep: PythonPass) -> Footprint:
    firsts = [Sprite(kind) for kind in members(sweep.first)]
    seconds = [Sprite(kind) for kind in members(sweep.second)]
    partners = seconds if sweep.second else (None,)
    calls = [(run_effect, sweep, first, second) for first in firsts for second in partners]
    return _footprint(book, calls, firsts, seconds, rule=sweep.rule, site=sweep.site, line=sweep.rule.line)


def of_update(book: PythonRulebook, kind: Kind, update: Callable[..., None]) -> Footprint:
    me = Sprite(kind)
    return _footprint(book, [(update, me)], [me], [], line=kind.line)


def _footprint(
    book: PythonRulebook, calls: list[Any], firsts: list[Sprite], seconds: list[Sprite], **scene: Any
) -> Footprint:
    builder = Builder()
    world, stager = World(book, builder), Stager(builder)
    with builder.block() as body, world.within(**scene):
        for function, *arguments in calls:
            stager.call(function, world, *arguments)
    statements = list(walk.statements(tuple(body)))
    births = [each.sprite for each in statements if isinstance(each, ir.Create)]
    whose: dict[ir.Local | None, str] = {None: WORLD}
    whose.update((each.local, FIRST) for each in firsts)
    whose.update((each.local, SECOND) for each in seconds)
    stores = (each for each in statements if isinstance(each, ir.Store) and each.sprite not in births)
    writes = frozenset(
        Write(whose.get(each.sprite, OTHER), ir.slot_of(each)[0], each.field, _undoes(each))
        for each in stores
        if each.field.name not in _NOTES
    )
    users = {whose.get(each, OTHER) for each in _sprites_read(statements)} | {each.whose for each in writes}
    wanted = (each.field.key for each in writes if each.field.family == "is_wanted")
    return Footprint(
        writes, frozenset({*(each.kind for each in births), *wanted}), SECOND in users, OTHER in users
    )


def _undoes(store: ir.Store) -> bool:
    value = store.value
    return (
        isinstance(value, ir.Load) and value.sprite is store.sprite and value.field.role is Role.LAST_POSITION
    )


def _sprites_read(statements: list[ir.Statement]) -> Iterator[ir.Local | None]:
    for statement in statements:
        for leaf in walk.leaves(*walk.operands(statement)):
            if isinstance(leaf, ir.Load) and leaf.field != ir.LINEAGE:
                yield leaf.sprite
