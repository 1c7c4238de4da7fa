"""Episodes in progress. Every environment, and the learner, plays through these."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from counterplay.engine import checks
from counterplay.engine.batch import require_room
from counterplay.engine.interventions import LAST_STATE, Do, Intervention, as_interventions
from counterplay.engine.names import Names
from counterplay.engine.observation.observers import level_of
from counterplay.engine.resolution import resolve, with_changes
from counterplay.engine.state import State
from counterplay.engine.timeline import Setting
from counterplay.errors import CounterplayError, InterventionError, PlayError
from counterplay.model import Episode
from counterplay.native.fleet import fleet_bytes
from counterplay.native.runtime import mixed, records
from counterplay.native.text import signed
from counterplay.rl.checkpoint import Checkpoint
from counterplay.rl.stepper import Stepper
from counterplay.rl.task import Stage, Task


class Rollouts(Stepper):
    def __init__(self, task: Task, size: int) -> None:
        world = max(fleet_bytes(each.arena) for each in task.levels)
        require_room(size, world + LAST_STATE * task.players, "environments")
        if size > 1:
            # With one world, Python's share of a step outweighs what the optimised tick saves.
            task.levels[0].arena.optimise()
        super().__init__(task, size)
        self.record_actions()
        self._names_without_past: dict[int, Names] = {}

    @property
    def has_begun(self) -> bool:
        return bool(self.contexts.all())

    def begin(
        self,
        index: int,
        rng: np.random.Generator,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Start an episode. `options` may give its `level`, and interventions to `do`."""
        level = self.task.draw_level(rng)
        if options:
            stage = self.task.stage(options.get("level", level), options.get("do"))
        else:
            stage = self.task.stage(level)
        with self.worlds.lock:
            if stage is not self._stages[index]:
                # A restart copies only what play can change, so the rest must be this level's already.
                self._place(index, stage, stage.model.arena.template)
            self._names_without_past.pop(index, None)
            self._begin(index, int(rng.integers(2**53)) if seed is None else signed(seed % 2**64))

    def _place(self, index: int, stage: Stage, data: bytes) -> None:
        self.worlds.load(index, data)
        self.contexts[index], self.levels[index], self._stages[index] = (
            stage.context.address,
            stage.level,
            stage,
        )

    def _stage(self, index: int) -> Stage:
        if not (stage := self._stages[index]):
            raise PlayError("there is no episode yet: call reset first")
        return stage

    def checkpoint(self, index: int) -> Checkpoint:
        with self.worlds.lock:
            stage, names = self._stage(index), self._names_without_past.get(index)
            assert self.scripts is not None
            script = self.scripts[index, : self.ticks[index] * self.task.players].tobytes()
            return Checkpoint(stage, self.worlds.save(index), script if names is None else None, names)

    def restore(self, index: int, state: State) -> None:
        """A checkpoint keeps its interventions and its past. A plain state goes on as in `model.step`."""
        if not isinstance(state, State):
            raise CounterplayError(f"give a state, as get_state does, not a {type(state).__name__}")
        level = level_of(state, self.task.levels)
        is_checkpoint = isinstance(state, Checkpoint)
        setting = state._stage.setting if isinstance(state, Checkpoint) else Setting(0)
        stage = self.task.stage(level)
        if setting != stage.setting:
            stage = Stage(level, stage.model, setting)
        with self.worlds.lock:
            self._place(index, stage, state.data)
            if not is_checkpoint:
                self._let_go(index)
            self._report(index)
            if isinstance(state, Checkpoint) and state._script is not None:
                assert self.scripts is not None
                self.scripts[index, : len(state._script)] = np.frombuffer(state._script, np.uint8)
                self._names_without_past.pop(index, None)
            else:
                self._names_without_past[index] = state.names

    def _let_go(self, index: int) -> None:
        stage = self._stage(index)
        for rule in stage.model.compiled.book.rules:
            stage.model.machine.layout.world.write(self.worlds.view(index), 0, f"rule.{rule.line}", True)
        stage.context.apply_edits(self.worlds, index)

    def intervened(self, index: int, do: Do) -> Checkpoint:
        """The world's present state under these interventions as well. The world itself is left alone."""
        now = self.checkpoint(index)
        if self.status[index] != mixed.PLAYING:
            raise InterventionError("this episode is over: reset, or ask episode().counterfactual")
        model, changes = now.simulator, resolve(now.simulator, _from_now(do, now.tick))
        checks.require_in_range(changes, self.task.max_ticks)
        checks.require_in_domain(model, changes, lambda _: now)
        stage = replace(now._stage, setting=with_changes(now._stage.setting, changes))
        if now._script is None:
            spare = Rollouts(self.task, 1)
            spare._place(0, stage, now.data)
            stage.context.apply_edits(spare.worlds, 0)
            return Checkpoint(stage, spare.worlds.save(0), None, {**now.names, **stage.setting.names})
        # Replaying makes the state the very one that the exported episode has.
        timeline = Checkpoint(stage, now.data, now._script).timeline(now._script)
        sprites = [change for change in changes if change.sort != "draw"]
        checks.require_met(model, sprites, timeline, now.timeline(now._script))
        return Checkpoint(stage, timeline[-1].data, now._script)

    def episode(self, index: int) -> Episode:
        now = self.checkpoint(index)
        if now._script is None:
            raise CounterplayError(
                "this episode was set to a state whose past is unknown: only a state from get_state keeps it"
            )
        return Episode(now.timeline(now._script))

    def info(self, index: int, player: int) -> dict[str, Any]:
        with self.worlds.lock:
            info: dict[str, Any] = {
                "score": float(self.scores[index, player]),
                "outcome": int(self.outcomes[index, player]),
                "tick": int(self.ticks[index]),
                "level": int(self.levels[index]),
            }
            if self.status[index] == mixed.FAULTED:
                code = self.worlds.read(index, records.FAULT)
                info["fault"] = self._stage(index).model.compiled.describe_fault(
                    code, f"in tick {info['tick'] - 1}"
                )
        return info

    def __reduce__(self) -> tuple[Any, ...]:
        states = [stage and self.checkpoint(index) for index, stage in enumerate(self._stages)]
        return _unpickle, (self.task, states)


def _unpickle(task: Task, states: list[Checkpoint | None]) -> Rollouts:
    rollouts = Rollouts(task, len(states))
    for index, state in enumerate(states):
        if state:
            rollouts.restore(index, state)
    return rollouts


def _from_now(do: Do, tick: int) -> tuple[Intervention, ...]:
    """With no WHEN an intervention is for this state, and `@..` holds it from here."""
    found = as_interventions(do, tick)
    for each in found:
        if each.first < tick:
            raise InterventionError(
                f"{each}: this episode is already in state {tick}; for the past, ask episode().counterfactual"
            )
    return found
