"""A compiled game on a level: all that playing it, and naming what is in it, needs."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from counterplay import vgdl
from counterplay._support.files import StrPath, read_text
from counterplay.engine.compiled import PLAIN, CompiledGame, CompiledLevel, Variant
from counterplay.engine.names import Names, level_names
from counterplay.engine.sites import Sites
from counterplay.engine.sprites import SpriteReader
from counterplay.engine.targets import Targets
from counterplay.errors import CounterplayError
from counterplay.ir.evaluator import Snapshot
from counterplay.mechanisms.choosing import Request, read_game
from counterplay.mechanisms.dialect import Dialect
from counterplay.native.arena import Arena
from counterplay.native.blank import Placement
from counterplay.native.worlds import decode
from counterplay.vgdl import limits

if TYPE_CHECKING:
    from counterplay.scm.dependence import Structure


_T = TypeVar("_T")
_VARIANTS_KEPT = 16
GameSettings = Mapping[str, bool | int | float | str]


class Simulator:
    """Without a level it has a structure, but cannot play."""

    def __init__(self, compiled: CompiledGame, level: vgdl.Level | None) -> None:
        self.game = compiled.game
        self.level = level
        self.players = compiled.game.players
        self.compiled, self.machine, self.program = compiled, compiled.machine, compiled.machine.program
        self._built = level and CompiledLevel(compiled, level)
        self._plain: Self | None = None

    @property
    def plain(self) -> Self:
        """The game as it is written, of which this may be a variant."""
        return self._plain or self

    def varied(self, variant: Variant) -> Self:
        return self.plain if variant == PLAIN else cast(Self, self.plain._variants(variant))

    @cached_property
    def _variants(self) -> Callable[[Variant], "Simulator"]:
        return lru_cache(_VARIANTS_KEPT)(self._made)

    def _made(self, variant: Variant) -> "Simulator":
        own = self.compiled
        made = type(self)(
            CompiledGame(own.game, own.dialect, lenient=own.lenient, variant=variant), self.level
        )
        made._plain = self
        return made

    @classmethod
    def of_text(
        cls,
        text: str,
        file: str,
        lenient: bool,
        settings: GameSettings | None,
        seed: int = 0,
        dialect: str | Dialect | Request | None = None,
    ) -> Self:
        """A game, as yet with no level."""
        request = dialect if isinstance(dialect, Request) else Request(dialect)
        chosen, reason, reading = read_game(
            text, file, request, lenient=lenient, settings=settings, seed=seed
        )
        return cls(CompiledGame(_accepted(reading), chosen, lenient=lenient, reason=reason), None)

    @property
    def dialect(self) -> str:
        """The rules that it is played by: `gvgai`, `gvgai-gym`, `py-vgdl` or `infer-vgdl`."""
        return self.compiled.dialect.name

    @property
    def dialect_reason(self) -> str:
        """Why that dialect was chosen, such as a sign of it in the game's text."""
        return self.plain.compiled.reason

    def with_level(self, level: StrPath | int) -> Self:
        """The same rules on another level, given by its path or number. Nothing is compiled again."""
        path = vgdl.resolve_level(level, self.game.file)
        return self.with_level_text(read_text(path, max_bytes=limits.MAX_LEVEL_SIZE), file=str(path))

    def with_level_text(self, text: str, *, file: str = "<level>") -> Self:
        """As `with_level`, from the level's text. `file` names it in diagnostics."""
        reading = vgdl.read_level(text, self.plain.game, file=file, lenient=self.compiled.lenient)
        return type(self)(self.plain.compiled, _accepted(reading))

    @property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        """For each player, the actions of every avatar that it can become, with NIL last."""
        if self._built:
            return self._built.actions
        avatars = [kind.name for kind in self.compiled.book.avatars]
        return (self.compiled.actions_from(avatars),) * self.players

    @property
    def arena(self) -> Arena:
        if not self._built:
            raise CounterplayError("playing needs a level: give one to compile, or call model.with_level")
        return self._built.arena

    @property
    def last_state(self) -> int:
        """No episode has a later one."""
        return self.compiled.dialect.limits.last_tick + 1

    @property
    def placements(self) -> Sequence[Placement]:
        return self.arena.plan.placements

    def first_snapshot(self) -> Snapshot:
        """Every variable of the level as it starts, with no intervention."""
        return decode(self.machine, self.arena.template)

    @cached_property
    def structure(self) -> "Structure":
        # Deriving the graph takes packages that playing has no need to load.
        from counterplay.scm.dependence import Structure

        return Structure(self.program, self.game)

    @cached_property
    def level_names(self) -> Names:
        return level_names(self.placements)

    @cached_property
    def sprite_reader(self) -> SpriteReader:
        return SpriteReader(self.arena, self.level_names)

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.compiled, lambda: self.placements)

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.machine, self.targets)

    def require_same_level(self, other: "Simulator") -> None:
        """Either may be a variant."""
        one, two = self.plain, other.plain
        if one is not two and (one.program, one.arena.template) != (two.program, two.arena.template):
            raise CounterplayError("this state comes from another game or level")

    def __reduce__(self) -> tuple[Any, ...]:
        if self._plain:
            return type(self).varied, (self._plain, self.compiled.variant)
        own = self.compiled
        return _rebuild, (type(self), self.game, self.level, own.dialect, own.lenient, own.reason)


def _accepted(reading: vgdl.Reading[_T]) -> _T:
    value = reading.unwrap()
    for diagnostic in reading.warnings:
        warnings.warn(str(diagnostic), vgdl.VgdlWarning, stacklevel=4)
    return value


def _rebuild(
    sort: type[Simulator],
    game: vgdl.Game,
    level: vgdl.Level | None,
    dialect: Dialect,
    lenient: bool,
    reason: str,
) -> Simulator:
    return sort(CompiledGame(game, dialect, lenient=lenient, reason=reason), level)
