"""A game as a dynamic structural causal model."""

import operator
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from counterplay import vgdl
from counterplay._files import StrPath, read_text
from counterplay._progress import Progress
from counterplay.causal import playing
from counterplay.causal.actions import Action
from counterplay.causal.batch import Batch
from counterplay.causal.compiled import CompiledGame, CompiledLevel
from counterplay.causal.display import Displayed
from counterplay.causal.draws import Sites
from counterplay.causal.episode import Episode
from counterplay.causal.interventions import Do
from counterplay.causal.names import Names, level_names
from counterplay.causal.playing import StepNoise
from counterplay.causal.policies import AnyPolicy
from counterplay.causal.sprites import SpriteReader
from counterplay.causal.state import State
from counterplay.causal.targets import Targets
from counterplay.causal.timeline import Setting
from counterplay.errors import CounterplayError, FileError, PlayError
from counterplay.mechanisms import vocabulary
from counterplay.native.arena import Arena
from counterplay.vgdl import limits

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import networkx

    from counterplay.causal.abduction.posterior import Observed, Posterior
    from counterplay.causal.effects import Effect
    from counterplay.causal.structure.dependence import Structure
    from counterplay.causal.structure.equations import Equations
    from counterplay.causal.structure.table import Table
    from counterplay.causal.verification.findings import Verification

_T = TypeVar("_T")
GameSettings = Mapping[str, bool | int | float | str]

NOISE_MODES = ("keyed", "gvgai")


class Model(Displayed):
    """Made by `compile` or `compile_text`. Without a level it has a graph and equations, but cannot play."""

    def __init__(self, compiled: CompiledGame, level: vgdl.Level | None) -> None:
        self.game, self.level, self.players = compiled.game, level, compiled.game.players
        self._compiled, self._machine, self._program = compiled, compiled.machine, compiled.machine.program
        self._built = level and CompiledLevel(compiled, level)

    @property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        """For each player, the actions of every avatar that it can become, with NIL last."""
        if self._built:
            return self._built.actions
        return (
            self._compiled.actions_from([kind.name for kind in self._compiled.book.avatars]),
        ) * self.players

    def with_level(self, level: StrPath | int) -> "Model":
        """The same rules on another level, given by its path or number. Nothing is compiled again."""
        path = vgdl.resolve_level(level, self.game.file)
        return self.with_level_text(read_text(path, max_bytes=limits.MAX_LEVEL_SIZE), file=str(path))

    def with_level_text(self, text: str, *, file: str = "<level>") -> "Model":
        """As `with_level`, from the level's text. `file` names it in diagnostics."""
        reading = vgdl.read_level(text, self.game, file=file, lenient=self._compiled.lenient)
        return Model(self._compiled, _accepted(reading))

    def run(
        self,
        actions: Iterable[Action] = (),
        seed: int = 0,
        noise: str = "keyed",
        do: Do = (),
        *,
        policy: AnyPolicy | None = None,
        ticks: int | None = None,
    ) -> Episode:
        """Play the actions from the level's start. It stops early when the game ends.

        After the actions, `policy` plays to the end or up to `ticks`. With no policy, NIL fills `ticks`.
        """
        return Episode(self, playing.run(self, _setting(seed, noise), actions, do, policy, ticks))

    def step(self, state: State, action: Action, noise: StepNoise | None = None, do: Do = ()) -> State:
        """One transition: the structural function itself.

        `noise` is a seed, or draws by name such as `episode.noise`; by default the state's own source goes
        on. What an episode was holding is let go, unless `do` gives it again, with the episode's ticks.
        """
        self._require_own(state)
        if state.ended:
            raise PlayError(f"the game has already ended, in state {state.tick}")
        return playing.step(self, state, action, noise, do)

    def batch(
        self,
        size: int,
        seed: int = 0,
        threads: int = 1,
        *,
        noise: str = "keyed",
        max_ticks: int | None = None,
        do: Do = (),
    ) -> Batch:
        """`size` worlds that reset themselves. The results do not depend on `threads`.

        `do` applies to every episode of every world.
        """
        setting = playing.for_every_episode(self, _setting(seed, noise), do, max_ticks)
        return Batch(self, size, setting, threads, max_ticks)

    def effect(
        self,
        do: Do,
        on: str = "win",
        policy: AnyPolicy = "random",
        episodes: int = 10_000,
        *,
        seed: int = 0,
        ticks: int | None = None,
        given: Do | bool = (),
        player: int = 0,
        executor: "Executor | None" = None,
        progress: Progress | None = None,
    ) -> "Effect":
        """The average effect on `win`, `loss`, `score`, `length`, a variable or a condition.

        `given` adds the mean where these conditions merely happen; True stands for `do` itself. The result
        does not depend on `executor`, which is a pool of threads by default.
        """
        from counterplay.causal.effects import effect

        return effect(
            self, do, on, policy, episodes,
            seed=seed, ticks=ticks, given=given, player=player, executor=executor, progress=progress,
        )  # fmt: skip

    def abduct(
        self, observed: "Observed", *, episode: int = 0, progress: Progress | None = None
    ) -> "Posterior":
        """Infer the noise from states and actions alone: `(states, actions)`, an episode, or a file.

        `episode` picks one from a trace file. What the rules cannot produce is refused at its first tick.
        """
        from counterplay.causal.abduction.posterior import Posterior

        return Posterior(self, observed, episode, progress)

    def graph(self, view: str = "two-slice", *, do: Do | None = None) -> "networkx.DiGraph":
        """The causal graph: `two-slice`, `phased` or `types`. Each edge has the VGDL `lines` behind it.

        With `do`, it is the graph of a tick in which those interventions are in force.
        """
        from counterplay.causal.structure.graphs import graph_of
        from counterplay.causal.structure.surgery import operated

        return graph_of(operated(self, do) if do else self._structure, view)

    def equations(self) -> "Equations":
        """The structural equations of one tick, in order. Print them, or ask for their `latex()`."""
        from counterplay.causal.structure.equations import equations_of

        return equations_of(self._structure)

    def table(self) -> "Table":
        """Each element of the game with its nodes, edges and equations."""
        from counterplay.causal.structure.table import table_of

        return table_of(self._structure, self.level)

    def verify(
        self,
        trials: int = 20_000,
        seed: int = 0,
        *,
        graph: "networkx.DiGraph | None" = None,
        progress: Progress | None = None,
    ) -> "Verification":
        """Test the two-slice graph, or another over its nodes, by changing one variable in each trial."""
        from counterplay.causal.verification.search import verify

        return verify(self, graph, trials, seed, progress)

    @cached_property
    def _structure(self) -> "Structure":
        from counterplay.causal.structure.dependence import Structure

        return Structure(self._program, self.game)

    @property
    def _playable(self) -> CompiledLevel:
        if not self._built:
            raise CounterplayError("playing needs a level: give one to compile, or call model.with_level")
        return self._built

    @property
    def _arena(self) -> Arena:
        return self._playable.arena

    @cached_property
    def _level_names(self) -> Names:
        return level_names(self._playable.placements)

    @cached_property
    def _sprite_reader(self) -> SpriteReader:
        return SpriteReader(self._arena, self._level_names)

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self)

    @cached_property
    def _sites(self) -> Sites:
        return Sites(self)

    def _require_own(self, state: State) -> None:
        other = state._model
        if other is not self and (other._program, other._arena.template) != (
            self._program,
            self._arena.template,
        ):
            raise CounterplayError("this state comes from another game or level")

    def __repr__(self) -> str:
        return f"Model({self.game.file!r}, {self.level.file if self.level else None!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.game, self.level, self._compiled.lenient)


def _rebuild(game: vgdl.Game, level: vgdl.Level | None, lenient: bool) -> Model:
    return Model(CompiledGame(game, lenient=lenient), level)


def _setting(seed: int, noise: str) -> Setting:
    if noise not in NOISE_MODES:
        raise CounterplayError(f"unknown noise {noise!r}: choose {' or '.join(NOISE_MODES)}")
    if not -(2**63) <= operator.index(seed) < 2**64:
        raise CounterplayError(f"a seed has at most 64 bits, and {seed} has more")
    return Setting(int(seed), noise == "gvgai")


def _accepted(reading: vgdl.Reading[_T]) -> _T:
    value = reading.unwrap()
    for diagnostic in reading.warnings:
        warnings.warn(str(diagnostic), vgdl.VgdlWarning, stacklevel=4)
    return value


def _without_level(text: str, file: str, lenient: bool, settings: GameSettings | None, seed: int) -> Model:
    reading = vgdl.read_game(text, vocabulary(), file=file, lenient=lenient, settings=settings, seed=seed)
    return Model(CompiledGame(_accepted(reading), lenient=lenient), None)


def compile(
    game: StrPath,
    level: StrPath | int | None = None,
    *,
    lenient: bool = False,
    settings: GameSettings | None = None,
    seed: int = 0,
) -> Model:
    """Compile a game, given by its path or bundled name, with a level, given by its path or number.

    A bundled game comes with its level 0. `lenient` reads the files exactly as GVGAI does. `settings`
    fixes the parameters of a GameSpace; the rest are drawn from `seed`, and `model.game.settings` has all.
    """
    if isinstance(game, str) and "\n" in game:
        raise FileError("this is a game's text, and not the name of its file: use compile_text")
    path = vgdl.resolve_game(game)
    model = _without_level(
        read_text(path, max_bytes=limits.MAX_GAME_SIZE), str(path), lenient, settings, seed
    )
    if level is None and path.name != str(game) and path.stem == str(game):
        level = 0
    return model if level is None else model.with_level(level)


def compile_text(
    game: str,
    level: str | None = None,
    *,
    lenient: bool = False,
    settings: GameSettings | None = None,
    seed: int = 0,
) -> Model:
    """As `compile`, from the texts themselves."""
    model = _without_level(game, "<game>", lenient, settings, seed)
    return model if level is None else model.with_level_text(level)
