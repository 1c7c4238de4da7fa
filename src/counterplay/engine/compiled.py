"""A game's rules as IR and machine code, and a level of it ready to play."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from counterplay.errors import PlayError
from counterplay.ir import nodes as ir
from counterplay.ir.descent import Descent
from counterplay.ir.noise import level_lineage
from counterplay.ir.passes.taping import tape
from counterplay.ir.roles import Role
from counterplay.ir.routes import Routes
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.mechanisms.level import obstacle_kinds, occupants
from counterplay.mechanisms.parameters import Place, edited
from counterplay.native.arena import Arena
from counterplay.native.blank import Placement, Plan
from counterplay.native.cache import compiler_digest
from counterplay.native.machine import Machine, wants_checks
from counterplay.native.runtime import records
from counterplay.native.worlds import Bytes, read_word, sprite_offsets
from counterplay.vgdl import Game, Level
from counterplay.vgdl.game import Value
from counterplay.vgdl.text import split_lines


@dataclass(frozen=True)
class _Source:
    """A game, compared by what its code depends on."""

    key: tuple[object, ...]
    stage: Callable[[], ir.Program] = field(compare=False)


@functools.lru_cache(maxsize=64)
def _machine(source: _Source, checked: bool) -> Machine:
    return Machine(source.key, source.stage, checked=checked)


class Variant(NamedTuple):
    """How a game is compiled otherwise, so that interventions can set its parameters, or for mediation."""

    opened: tuple[Place, ...] = ()
    written: tuple[tuple[Place, Value], ...] = ()
    """Values in the place of the text's."""
    taped: tuple[ir.Slot, ...] = ()
    """The variables that can take their values from another world."""


PLAIN = Variant()


class CompiledGame:
    def __init__(
        self, game: Game, dialect: Dialect, *, lenient: bool, variant: Variant = PLAIN, reason: str = ""
    ) -> None:
        """`reason` says why it is played in this dialect."""
        self.reason = reason or "it was asked for"
        self.game = edited(game, dict(variant.written)) if variant.written else game
        self.dialect, self.lenient, self.variant = dialect, lenient, variant
        self.book = dialect.rulebook(self.game, variant.opened)
        key = (
            game.text,
            lenient,
            repr(sorted(game.settings.items())),
            dialect.name,
            dialect.limits,
            dialect.digest,
            repr(variant),
        )
        source = _Source(key, self._staged)
        if dialect.files:
            # A user's file may import or read anything, so only what it stages to can tell that it is stale.
            program = self._staged()
            source = _Source((*key, hashlib.sha256(repr(program).encode()).hexdigest()), lambda: program)
        self.machine = _machine(source, wants_checks())

    def _staged(self) -> ir.Program:
        program = self.dialect.stage(self.book)
        return tape(program, self.variant.taped) if self.variant.taped else program

    @functools.cached_property
    def descent(self) -> Descent:
        return Descent(self.machine.program)

    @functools.cached_property
    def parameter_names(self) -> frozenset[str]:
        """Those that any of its sprite types accepts."""
        signatures = (each.signature for each in self.game.types.values() if each.signature)
        return frozenset(name for each in signatures for name in each.parameters)

    def actions_from(self, starts: list[str]) -> tuple[str, ...]:
        """The actions of these kinds of avatar and of all that they can become, with NIL last."""
        if self.book.offered is not None:
            return (*self.book.offered, "NIL")
        kinds = list(starts)
        for kind in kinds:
            heirs = self.descent.becomes.get(kind, ())
            kinds += [each for each in heirs if self.book.kinds[each].is_avatar and each not in kinds]
        names = [name for kind in kinds for name in self.book.kinds[kind].actions if name != "NIL"]
        return (*dict.fromkeys(names), "NIL")

    @property
    def compiler(self) -> bytes:
        """A digest of the compiler that this process runs."""
        return compiler_digest()

    def raise_fault(self, world: Bytes) -> None:
        """Raise if the world has stopped where the reference would crash or hang."""
        if code := read_word(world, records.FAULT):
            tick = read_word(world, records.TIME)
            raise PlayError(
                self.describe_fault(code, f"in tick {tick - 1}" if tick else "as the level is built")
            )

    def describe_fault(self, code: int, when: str) -> str:
        message, line = self.machine.fault(code)
        if not line:
            return f"{self.game.file}: error: {message} ({when})"
        quoted = split_lines(self.game.text)[line - 1].strip()
        return f"{self.game.file}:{line}: error: {message} ({when})\n {line} | {quoted}"


class CompiledLevel:
    def __init__(self, compiled: CompiledGame, level: Level) -> None:
        book, machine = compiled.book, compiled.machine
        self.placements = [Placement(*each[:3], level_lineage(*each)) for each in occupants(book, level)]
        for name in {each.kind for each in self.placements}:
            unmapped = f"give `{name}` a character in the game's LevelMapping, or the rules leave it out"
            if problem := book.kind(name).problem or (not book.kind(name).can_exist and unmapped):
                raise PlayError(f"{level.file}: error: cannot build the level: {problem}")
        plan = Plan(
            level.width, level.height, level.block_size, self.placements, compiled.game.logged + level.logged
        )
        self.arena = Arena(machine, plan)
        compiled.raise_fault(self.arena.template)
        avatars = list(_avatar_kinds(compiled, self.arena.template)) if book.offered is None else []
        self.actions = tuple(compiled.actions_from(avatars[player : player + 1]) for player in book.players)
        self.arena.offer_actions([[ACTIONS.index(name) for name in names] for names in self.actions])
        self.routes: Routes | None = None
        if compiled.game.obstacles is not None:
            # Quirk of PathFinder.init: an avatar with exactly three actions makes every route run sideways.
            sideways_only = len(book.kinds[avatars[0]].actions) == 3
            self.routes = Routes(_free_cells(compiled, level, self.arena.template), sideways_only)
            self.arena.allow_routes(self.routes)


def _free_cells(compiled: CompiledGame, level: Level, world: bytes) -> list[list[bool]]:
    """It asks the world, since a sprite that the level names may have been refused."""
    machine, free = compiled.machine, [[True] * level.width for _ in level.rows]
    for kind in obstacle_kinds(compiled.book):
        for offset in sprite_offsets(world, machine.program.kinds[kind.name]):
            x, y = machine.layout.sprite.read(world, offset, "position")
            free[y // level.block_size][x // level.block_size] = False
    return free


def _avatar_kinds(compiled: CompiledGame, world: bytes) -> Iterator[str]:
    layout, kinds = compiled.machine.layout, compiled.machine.program.kinds
    by_id = {
        layout.sprite.read(world, offset, "id"): kind.name
        for kind in compiled.book.avatars
        for offset in sprite_offsets(world, kinds[kind.name])
    }
    return (by_id[layout.world.read(world, 0, Role.AVATAR.of(player))] for player in compiled.book.players)
