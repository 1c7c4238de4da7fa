"""`Model`, `Episode` and `Posterior`: thin façades, which load the packages beneath as they are needed."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

from counterplay import vgdl
from counterplay._support.files import StrPath, read_text
from counterplay._support.progress import Progress
from counterplay.engine import playing
from counterplay.engine.actions import Action
from counterplay.engine.batch import Batch
from counterplay.engine.draws import Noise
from counterplay.engine.episode_file import read_episode, save_episode
from counterplay.engine.grammar import Value
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.parameters import under
from counterplay.engine.policies import AnyPolicy
from counterplay.engine.simulator import GameSettings, Simulator
from counterplay.engine.state import State
from counterplay.engine.stepping import StepNoise, Stepper
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import FileError
from counterplay.mechanisms.choosing import Files, Request
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.vgdl import limits

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import networkx

    from counterplay.explain.answers import Divergence, Explanation
    from counterplay.explain.blame_answer import Blame
    from counterplay.explain.history import History
    from counterplay.explain.masks import Masks
    from counterplay.inference.abduction.posterior import Distribution, NoisePosterior
    from counterplay.inference.effects import Effect
    from counterplay.inference.sweeps import Curve
    from counterplay.inference.verification.findings import Verification
    from counterplay.scm.equations import Equations
    from counterplay.scm.table import Table


class Model(Simulator):
    """Made by `compile` or `compile_text`. Without a level it has a graph and equations, but cannot play."""

    def run(
        self,
        actions: Iterable[Action] = (),
        seed: int = 0,
        noise: str = "keyed",
        do: Do = (),
        *,
        policy: AnyPolicy | None = None,
        ticks: int | None = None,
    ) -> "Episode":
        """Play the actions from the level's start. It stops early when the game ends.

        After the actions, `policy` plays to the end or up to `ticks`. With no policy, NIL fills `ticks`.
        """
        return Episode(playing.run(self, Setting.of(seed, noise), actions, do, policy, ticks))

    def step(self, state: State, action: Action, noise: StepNoise | None = None, do: Do = ()) -> State:
        """One transition: the structural function itself.

        `noise` is a seed, or draws by name such as `episode.noise`; by default the state's own source goes
        on. What an episode was holding is let go, unless `do` gives it again, with the episode's ticks.
        """
        return self._stepper.step(state, action, noise, do)

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(self)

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
        variant = under(self, do := as_interventions(do))
        setting = playing.for_every_episode(variant, Setting.of(seed, noise), do, max_ticks)
        return Batch(variant, size, setting, threads, max_ticks)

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
        through: str | Iterable[str] = (),
        player: int = 0,
        executor: "Executor | None" = None,
        progress: Progress | None = None,
    ) -> "Effect":
        """The average effect on `win`, `loss`, `score`, `length`, a variable or a condition.

        `given` adds the mean where these conditions merely happen; True stands for `do` itself.
        `through` splits the effect into what passes through these variables and what does not. The result
        does not depend on `executor`, which is a pool of threads by default.
        """
        from counterplay.inference.effects import effect

        return effect(
            self, do, on, policy, episodes,
            seed=seed, ticks=ticks, given=given, through=through, player=player,
            executor=executor, progress=progress,
        )  # fmt: skip

    def sweep(
        self,
        target: str,
        values: Iterable[Value],
        on: str = "win",
        policy: AnyPolicy = "random",
        episodes: int = 10_000,
        *,
        do: Do = (),
        seed: int = 0,
        ticks: int | None = None,
        player: int = 0,
        executor: "Executor | None" = None,
        progress: Progress | None = None,
    ) -> "Curve":
        """The `effect` of each value of a parameter or a variable, set along with `do`.

        `target` may name its ticks, as in `enemy.speed@10..`; by default they are `@0..`.
        """
        from counterplay.inference.sweeps import sweep

        def effect(done: Do, report: Progress | None) -> "Effect":
            return self.effect(
                done, on, policy, episodes,
                seed=seed, ticks=ticks, player=player, executor=executor, progress=report,
            )  # fmt: skip

        return sweep(self, target, values, do, effect, progress)

    def abduct(
        self, observed: "Observed", *, episode: int = 0, progress: Progress | None = None
    ) -> "Posterior":
        """Infer the noise from states and actions alone: `(states, actions)`, an episode, or a file.

        `episode` picks one from a trace file. What the rules cannot produce is refused at its first tick.
        """
        from counterplay.inference.abduction.posterior import NoisePosterior
        from counterplay.inference.abduction.traces import Frame, read_trace

        if isinstance(observed, str | os.PathLike) and os.fspath(observed).lower().endswith(".json"):
            observed = Episode(read_episode(observed, Model, self.compiled.dialect.files))
        do = observed.interventions if isinstance(observed, Episode) else ()
        if isinstance(observed, Episode):
            observed = observed.states, observed.actions
        if isinstance(observed, tuple):
            seen: tuple[list[Frame], Iterable[Action]] = list(map(Frame.of, observed[0])), observed[1]
        else:
            seen = read_trace(observed, episode)
        return Posterior(self, NoisePosterior(self, *seen, do, progress))

    def graph(
        self, view: str = "two-slice", *, do: Do | None = None, this_level: bool = False
    ) -> "networkx.DiGraph":
        """The causal graph: `two-slice`, `phased` or `types`. Each edge has the VGDL `lines` behind it.

        With `do`, it is the graph of a tick in which those interventions are in force. With `this_level`,
        it leaves out the types that the level cannot have.
        """
        from counterplay.engine.surgery import graph_under

        return graph_under(self, view, do, this_level=this_level)

    def equations(self, *, do: Do | None = None, this_level: bool = False) -> "Equations":
        """The structural equations of one tick, in order. Print them, or ask for their `latex()`.

        A parameter that `do` sets stands in them as a symbol.
        """
        from counterplay.engine.surgery import structure_under
        from counterplay.scm.equations import equations_of

        return equations_of(structure_under(self, do, this_level=this_level))

    def table(self, *, this_level: bool = False) -> "Table":
        """Each element of the game with its nodes, edges and equations."""
        from counterplay.engine.surgery import structure_under
        from counterplay.scm.table import table_of

        return table_of(structure_under(self, this_level=this_level), self.level)

    def verify(
        self,
        trials: int = 20_000,
        seed: int = 0,
        *,
        graph: "networkx.DiGraph | None" = None,
        progress: Progress | None = None,
    ) -> "Verification":
        """Test the two-slice graph, or another over its nodes, by changing one variable in each trial."""
        from counterplay.inference.verification.search import verify

        return verify(self.plain, graph, trials, seed, progress)

    def __repr__(self) -> str:
        dialect = "" if self.dialect == GVGAI.name else f", dialect={self.dialect!r}"
        return f"Model({self.game.file!r}, {self.level.file if self.level else None!r}{dialect})"

    def _repr_html_(self) -> str:
        from counterplay.report.notebook import model_html

        return model_html(self, repr(self))


class Episode:
    """`states[0]` is the start, and `actions[t]` leads to `states[t + 1]`."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    @property
    def model(self) -> Model:
        """The game and the level."""
        return cast(Model, self.timeline.simulator.plain)

    @property
    def seed(self) -> int:
        """The seed of its noise."""
        return self.timeline.setting.seed

    @property
    def states(self) -> Sequence[State]:
        """One more than there are actions. Each is replayed when it is asked for."""
        return self.timeline

    @property
    def actions(self) -> tuple[Action, ...]:
        """Those that were played, by name."""
        return self.timeline.actions

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        """All that were made, those of the episode that it came from included."""
        return self.timeline.setting.interventions

    @cached_property
    def noise(self) -> Noise:
        """The draws by `(name, tick)`. Each can be set: `f"{name}={value}@{tick}"` is an intervention."""
        return Noise(self.timeline)

    def counterfactual(
        self,
        do: Do = (),
        *,
        policy: AnyPolicy | None = None,
        ticks: int | None = None,
        actions: Iterable[Action] | None = None,
    ) -> "Episode":
        """The episode with the same luck, had these interventions been made as well.

        The recorded actions, or `actions`, are replayed, and then NIL up to `ticks`. A `policy` takes over
        in the first state that differs, and plays to the end if this episode did.
        """
        return Episode(playing.counterfactual(self.timeline, do, actions, policy, ticks))

    def save(self, path: StrPath) -> None:
        """Write an episode file, which holds the game and the level too. `load_episode` reads it."""
        save_episode(self.timeline, path)

    def why(self, question: str = "outcome", tick: int | None = None) -> "Explanation":
        """How a variable came by its value in a state, by default the last, and what made a difference."""
        from counterplay.explain.why import why

        return why(self._history(short_names=True), question, tick)

    def why_not(self, question: str = "win", tick: int | None = None) -> "Explanation":
        """What kept a variable from a value, as in `goal#0.alive=false`, and what would have brought it."""
        from counterplay.explain.why import why_not

        return why_not(self._history(short_names=True), question, tick)

    def blame(
        self,
        policy: AnyPolicy | None = None,
        *,
        player: int = 0,
        steps: int | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> "Blame":
        """The chance of a win from each state, what each action and luck did to it, and moves that win.

        The chance is that of `policy`, or else of the best play that search finds. Where it has to be
        estimated, playouts take about `steps` ticks, by default up to 15 million, on luck from `seed`.
        In a game for two it judges `player`, and takes the other's moves as they were played.
        """
        from counterplay.explain.blame import blame

        return blame(self._history(short_names=True), policy, player, steps, seed, progress)

    def divergence(self, other: "Episode", variable: str | None = None) -> "Divergence":
        """The first state in which `other` differs, and the variables that carried the difference.

        The chain ends in `variable` or, by default, in the outcome, the score or whatever else differs last.
        """
        from counterplay.explain.divergence import divergence

        return divergence(self._history(), other._history(), variable)

    def graph(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        possible: bool = False,
        progress: Progress | None = None,
    ) -> "networkx.DiGraph":
        """The instance-level graph of states `start` to `stop`, with nodes such as `enemy#0.position@3`.

        `possible` adds the edges of collisions that did not happen, so that it holds under any intervention.
        """
        from counterplay.explain.instances import instance_graph

        history = self._history()
        return instance_graph(history, history.span(start, stop), possible=possible, progress=progress)

    def masks(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        by: str = "type",
        exact: bool = True,
        progress: Progress | None = None,
    ) -> "Masks":
        """For each transition from state `start` to `stop`, what acted on what, by type, sprite or variable.

        `exact=False` goes by the rules that fired, and is far quicker.
        """
        from counterplay.explain.masks import masks

        history = self._history()
        return masks(history, history.span(start, stop), by, exact, progress)

    def _history(self, *, short_names: bool = False) -> "History":
        from counterplay.explain.history import History

        return History(self.timeline, short_names=short_names)

    def _repr_html_(self) -> str:
        from counterplay.report.notebook import episode_html

        return episode_html(self.timeline, repr(self))

    def __repr__(self) -> str:
        last = self.states[-1]
        return f"Episode(ticks={last.tick}, scores={last.scores}, outcomes={last.outcomes}, seed={self.seed})"


class Posterior:
    """Made by `model.abduct`."""

    def __init__(self, model: Model, noise: "NoisePosterior") -> None:
        self.model = model
        self._noise = noise
        self.log_likelihood = noise.log_likelihood
        """The natural logarithm of the chance of these states, given the actions."""

    def sample(self, seed: int = 0) -> Episode:
        """An episode with the observed states, whose noise is one sample of the posterior."""
        return Episode(self._noise.sample(seed))

    def counterfactual(
        self,
        do: Do = (),
        *,
        samples: int = 1000,
        seed: int = 0,
        policy: AnyPolicy | None = None,
        ticks: int | None = None,
        progress: Progress | None = None,
    ) -> "Distribution":
        """`Episode.counterfactual`, over samples of the posterior."""
        return self._noise.counterfactual(do, samples, seed, policy, ticks, progress)


Observed = Episode | StrPath | tuple[Iterable[State], Iterable[Action]]


def compile(
    game: StrPath,
    level: StrPath | int | None = None,
    *,
    lenient: bool = False,
    settings: GameSettings | None = None,
    seed: int = 0,
    dialect: str | None = None,
    mechanisms: Files = (),
    tick_limit: int | None = None,
) -> Model:
    """Compile a game, given by its path or bundled name, with a level, given by its path or number.

    A bundled game comes with its level 0. `lenient` reads the files exactly as GVGAI does. `settings`
    fixes the parameters of a GameSpace; the rest are drawn from `seed`, and `model.game.settings` has all.

    `dialect` is `gvgai`, `gvgai-gym`, `py-vgdl` or `infer-vgdl`; None goes by the signs in the text. All but
    the first cut a game off at `tick_limit`. `mechanisms` names Python files of your own, which are run.
    """
    if isinstance(game, str) and "\n" in game:
        raise FileError("this is a game's text, and not the name of its file: use compile_text")
    path = vgdl.resolve_game(game)
    text = read_text(path, max_bytes=limits.MAX_GAME_SIZE)
    model = Model.of_text(
        text, str(path), lenient, settings, seed, Request.of(dialect, mechanisms, tick_limit)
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
    dialect: str | None = None,
    mechanisms: Files = (),
    tick_limit: int | None = None,
) -> Model:
    """As `compile`, from the texts themselves."""
    model = Model.of_text(
        game, "<game>", lenient, settings, seed, Request.of(dialect, mechanisms, tick_limit)
    )
    return model if level is None else model.with_level_text(level)


def load_episode(path: StrPath, *, mechanisms: Files = ()) -> Episode:
    """Compile the game that an episode file holds, and play the episode again.

    An episode file holds no code. If it was made with `mechanisms` of your own, name those files again.
    """
    return Episode(read_episode(path, Model, mechanisms))
