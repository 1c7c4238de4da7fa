"""Episodes in progress. Every environment, and the learner, plays through these."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from counterplay.engine import checks
from counterplay.engine.checkpoint import Checkpoint
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.names import Names
from counterplay.engine.observation.observers import level_of
from counterplay.engine.parameters import require_written_alike, under
from counterplay.engine.resolution import resolve, with_changes
from counterplay.engine.runner import NEVER, Report, Runner, Stage
from counterplay.engine.state import State
from counterplay.engine.stepping import released
from counterplay.engine.timeline import Setting
from counterplay.errors import CounterplayError, InterventionError, PlayError
from counterplay.model import Episode
from counterplay.rl.task import Task


class Episodes:
    """A runner's worlds, each with its past. With `resets`, a world's generator draws its next episode."""

    def __init__(self, task: Task, size: int, threads: int = 1, resets: int = NEVER) -> None:
        self.task, self._options, self._has_begun = task, (threads, resets), False
        self.runner = runner = Runner(
            task.stages,
            size,
            threads,
            menus=[codes.tolist() for codes in task.codes],
            max_ticks=task.max_ticks,
            resets=resets,
            is_optimised=size > 1,
            what="environments",
        )
        runner.report_in_detail(task.win_reward)
        runner.record_actions()
        runner.draw_from(task.drawn)
        self.latest = runner.latest
        self._without_past: dict[int, tuple[Stage, Names]] = {}
        """By world, for as long as it has that stage, which no other episode shares."""

    def __len__(self) -> int:
        return len(self.runner)

    @property
    def has_begun(self) -> bool:
        self._has_begun = self._has_begun or bool(self.runner.table.stages.all())
        return self._has_begun

    def begin(
        self,
        index: int,
        rng: np.random.Generator,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Start an episode. `options` may give its `level`, and interventions to `do`."""
        level, options = self.task.draw_level(rng), options or {}
        stage = self.task.stage(options.get("level", level), options.get("do"))
        self.runner.begin(index, stage, int(rng.integers(2**53)) if seed is None else seed)

    def _stage(self, index: int) -> Stage:
        if not (stage := self.runner.stage_of(index)):
            raise PlayError("there is no episode yet: call reset first")
        return stage

    def checkpoint(self, index: int) -> Checkpoint:
        runner = self.runner
        with runner.lock:
            stage, world = self._stage(index), runner.worlds.save_own(index)
            restored, names = self._without_past.get(index, (None, None))
            if restored is stage:
                return Checkpoint(stage, world, None, names)
            script = runner.scripts[index, : self.latest.ticks[index] * self.task.players]
            return Checkpoint(stage, world, script.tobytes())

    def restore(self, index: int, state: State) -> None:
        """A checkpoint keeps its interventions and its past. A plain state goes on as in `model.step`."""
        if not isinstance(state, State):
            raise CounterplayError(f"give a state, as get_state does, not a {type(state).__name__}")
        stage = self.task.stage(level_of(state, self.task.levels))
        if isinstance(state, Checkpoint):
            setting, script, world = state.stage.setting, state.script, state.own
        else:
            setting, script, world = Setting(0), None, released(state).own
        with self.runner.lock:
            present, restored = self.runner.stage_of(index), self._without_past.pop(index, (None,))[0]
            if setting != stage.setting or script is None:
                stage = replace(stage, setting=setting)
            if present and present == stage and (present is restored) == (script is None):
                stage = present  # Its contexts are at hand.
            self.runner.restore(index, stage, world, script or b"")
            if script is None:
                self._without_past[index] = stage, state.names

    def intervened(self, index: int, do: Do) -> Checkpoint:
        """The world's present state under these interventions as well. The world itself is left alone."""
        now = self.checkpoint(index)
        if not self.latest.playing[index]:
            raise InterventionError("this episode is over: reset, or ask episode().counterfactual")
        model, do = now.simulator, _from_now(do, now.tick)
        require_written_alike(model, under(model, do))
        changes = resolve(model, do)
        checks.require_in_range(changes, self.task.max_ticks)
        checks.require_in_domain(model, changes, lambda _: now)
        stage = replace(now.stage, setting=with_changes(now.stage.setting, changes))
        if now.script is None:
            return now.under(stage)
        # Replaying makes the state the very one that the exported episode has.
        timeline = Checkpoint(stage, now.own, now.script).timeline(now.script)
        sprites = [change for change in changes if change.sort != "draw"]
        checks.require_met(model, sprites, timeline, now.timeline(now.script))
        return Checkpoint(stage, timeline[-1].own, now.script)

    def episode(self, index: int) -> Episode:
        now = self.checkpoint(index)
        if now.script is None:
            raise CounterplayError(
                "this episode was set to a state whose past is unknown: only a state from get_state keeps it"
            )
        return Episode(now.timeline(now.script))

    def info(self, index: int, player: int) -> dict[str, Any]:
        latest = self.latest
        with self.runner.lock:
            info: dict[str, Any] = {
                "score": float(latest.scores[index, player]),
                "outcome": int(latest.outcomes[index, player]),
                "tick": int(latest.ticks[index]),
                "level": int(latest.levels[index]),
            }
            return info | {"fault": self.fault(latest, index)} if latest.faults[index] else info

    def fault(self, report: Report, index: int) -> str:
        compiled = self.task.levels[0].compiled
        return compiled.describe_fault(int(report.faults[index]), f"in tick {report.ticks[index] - 1}")

    def __reduce__(self) -> tuple[Any, ...]:
        states = [self.runner.stage_of(index) and self.checkpoint(index) for index in range(len(self))]
        return _unpickle, (self.task, self._options, states, self.runner.generators)


def _unpickle(
    task: Task,
    options: tuple[int, int],
    states: list[Checkpoint | None],
    generators: list[np.random.Generator | None],
) -> Episodes:
    episodes = Episodes(task, len(states), *options)
    for index, (state, generator) in enumerate(zip(states, generators, strict=True)):
        if state:
            episodes.restore(index, state)
        if generator:
            episodes.runner.give_generator(index, generator)
    return episodes


def _from_now(do: Do, tick: int) -> tuple[Intervention, ...]:
    """With no WHEN an intervention is for this state, and `@..` holds it from here."""
    found = as_interventions(do, tick)
    for each in found:
        if each.first < tick:
            raise InterventionError(
                f"{each}: this episode is already in state {tick}; for the past, ask episode().counterfactual"
            )
    return found
