"""Many worlds of one model, stepped together in native code."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.engine.actions import action_array
from counterplay.engine.lookahead import roll_out
from counterplay.engine.names import Names
from counterplay.engine.observation.observers import Observer
from counterplay.engine.observation.room import Room
from counterplay.engine.runner import SAME_STEP, Runner, Stage, Table
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.stepping import released
from counterplay.engine.timeline import Setting
from counterplay.errors import ActionError, CounterplayError, LimitError
from counterplay.ir.edits import FOREVER
from counterplay.ir.noise import seed_key
from counterplay.native.runtime import records


@dataclass(frozen=True)
class Rollouts:
    """How a rollout from each world came out. The arrays have the shape [n], or [n, players]."""

    rewards: np.ndarray
    """The change in score."""
    outcomes: np.ndarray
    """-1 undecided, 0 lost, 1 won."""
    ticks: np.ndarray
    """How many were played."""
    done: np.ndarray
    """Whether the episode ended."""


class Batch:
    """A world whose episode ends starts its next one within the same step.

    Threads that share a batch take turns.
    """

    def __init__(
        self,
        simulator: Simulator,
        size: int,
        setting: Setting,
        threads: int = 1,
        max_ticks: int | None = None,
    ) -> None:
        self.model = simulator
        self._setting = setting
        self._observers: dict[str, Observer] = {}
        self._loaded: Sequence[State] = ()
        stages = [Stage(0, simulator, setting)]
        self.runner = runner = Runner(stages, size, threads, max_ticks=max_ticks, resets=SAME_STEP)
        self._step, self._shape, self._lock = runner.step, runner.actions.shape, runner.lock
        self.reset()

    def __len__(self) -> int:
        return len(self.runner)

    def reset(self) -> None:
        """Put every world back at the start of its first episode."""
        self.runner.start_over()

    def step(self, indices: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Play one tick in every world, and give the changes in score and which episodes have ended.

        `indices` point into `model.actions`. They and the rewards have the shape [n], or [n, players].
        """
        if results := self._step(indices) or self._step(self._converted(indices)):
            return results
        raise self._outside_actions()

    def _outside_actions(self) -> ActionError:
        counts = " and ".join(str(len(names)) for names in self.model.actions)
        return ActionError(f"an index is outside model.actions, which has {counts} entries")

    def load(self, states: State | Sequence[State], *, seed: int | None = None) -> None:
        """Put a state into every world, or one into each. They go on as in `model.step`.

        Each keeps its state's luck, unless `seed` gives every world fresh luck of its own.
        """
        given = list(states) if isinstance(states, Iterable) else [states]
        if not all(isinstance(each, State) for each in given):
            raise CounterplayError("a batch loads a state, or a list of states")
        if len(given) != len(self) and not isinstance(states, State):
            raise CounterplayError(f"give one state, or a list of {len(self):,}, not {len(given):,}")
        distinct = {id(each): each for each in given}
        for each in distinct.values():
            self.model.require_same_level(each.simulator)
        alike = {key: each.alike_in(self.model) for key, each in distinct.items()}
        if any(each.simulator.compiled.variant != self.model.compiled.variant for each in alike.values()):
            raise CounterplayError(
                "a state in which a parameter was set needs a batch whose `do` sets it too"
            )
        worlds = {key: released(each).own for key, each in alike.items()}
        with self._lock:
            self.runner.load_all([worlds[id(each)] for each in given], _fresh_noise(seed))
            self._loaded = list(distinct.values())

    def fork(self, indices: ArrayLike, *, seed: int | None = None) -> None:
        """Make each world `i` a copy of the world that was at `indices[i]`, or all of them copies of one.

        A copy has the same luck, unless `seed` gives every world fresh luck of its own.
        """
        chosen, size = action_array(indices), len(self)
        if chosen.dtype.kind not in "iu" or chosen.shape not in ((), (size,)):
            raise CounterplayError(f"fork takes the index of a world, or an array of {size:,} of them")
        if not 0 <= chosen.min() <= chosen.max() < size:
            raise CounterplayError(f"this batch has worlds 0 to {size - 1}, and an index is outside them")
        chosen, runner = np.broadcast_to(chosen, size), self.runner
        with self._lock:
            if (chosen[chosen] == chosen).all() and seed is None:
                runner.copy_all(runner.worlds, runner.worlds.table[chosen], 0)
            else:
                # A world that is copied from may be overwritten first, so the copies go elsewhere.
                runner.copy_all(self._spare.worlds, runner.worlds.table[chosen], _fresh_noise(seed))
                runner.worlds.exchange(self._spare.worlds)

    def rollout(
        self, actions: ArrayLike | None = None, *, ticks: int | None = None, seed: int | None = None
    ) -> Rollouts:
        """Play on from every world in native code, and leave the batch as it is.

        `actions` has a row, as `step` takes it, for each tick. After those, play is random up to `ticks`;
        with neither it goes on to the end. `seed` gives every rollout fresh luck of its own.
        """
        players = self.model.players
        plan = (
            np.zeros((0, *self._shape), np.int64) if actions is None else self._converted(actions, rows=True)
        )
        plan = plan.reshape(len(plan), len(self), players)
        if ((plan < 0) | (plan >= [len(names) for names in self.model.actions])).any():
            raise self._outside_actions()
        if ticks is None:
            ticks = FOREVER if actions is None else len(plan)
        if operator.index(ticks) < 0:
            raise LimitError(f"ticks is 0 or more, not {ticks}")
        with self._lock:
            ends, choices = self._spare, plan.swapaxes(0, 1).astype(np.uint8, order="C")
            roll_out(self.runner, ends, choices, min(ticks, FOREVER), _fresh_noise(seed))
            rewards, outcomes = (
                each.reshape(self._shape).copy() for each in (ends.rewards, ends.latest.outcomes)
            )
            return Rollouts(rewards, outcomes, ends.latest.ticks.copy(), ~ends.latest.playing)

    @cached_property
    def _spare(self) -> Table:
        return Table(self.runner, len(self))

    def observe(self, kind: str, out: np.ndarray | None = None) -> np.ndarray:
        """Every world as one kind of observation, such as `grid`, in `out` if it is given."""
        return (self._observers.get(kind) or self.observer(kind)).of_all(self.runner.table, out)

    def observer(
        self,
        kind: str,
        room: Room = None,
        *,
        cell: int | None = None,
        radius: int | None = None,
        player: int | None = None,
    ) -> Observer:
        """The `shape`, `dtype` and `names` of one world's observation. Any options hold from now on."""
        options = {"room": room, "cell": cell, "radius": radius, "player": player}
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        if given or kind not in self._observers:
            from counterplay.engine.observation.kinds import Observation  # A run has no need to load them.

            self._observers[kind] = Observation(kind, **given).observer([self.model])
        return self._observers[kind]

    def _converted(self, indices: ArrayLike, *, rows: bool = False) -> np.ndarray:
        chosen = action_array(indices)
        if chosen.dtype.kind not in "iu":
            raise ActionError(
                f"a batch takes ints that index model.actions, not values of type {chosen.dtype}"
            )
        ticks = chosen.shape[:rows]
        if chosen.shape[rows:] not in (self._shape, (len(self), self.model.players)):
            wanted = f"{'a row of ' * rows}actions of shape {self._shape}{' for each tick' * rows}"
            raise ActionError(f"this batch takes {wanted}, not {chosen.shape}")
        return chosen.reshape(ticks + self._shape).astype(np.int64, order="C")

    @property
    def truncated(self) -> np.ndarray:
        """Which of the episodes that the last step ended did so only by a step limit."""
        with self._lock:
            return self.runner.done & self.runner.final.truncated

    @property
    def faults(self) -> dict[int, str]:
        """By world, why the last step stopped where the reference would crash. Such a world is done."""
        final, describe = self.runner.final, self.model.compiled.describe_fault
        with self._lock:
            return {
                index: describe(int(final.faults[index]), f"in tick {final.ticks[index] - 1}")
                for index in np.flatnonzero(final.faults * self.runner.done).tolist()
            }

    @property
    def outcomes(self) -> np.ndarray:
        """How each world's last finished episode came out: -1 undecided or none yet, 0 lost, 1 won."""
        with self._lock:
            return self.runner.final.outcomes.reshape(self._shape).astype(np.int32)

    @property
    def seeds(self) -> list[int]:
        """With these, `model.run` plays each world's present episode, unless it was loaded or reseeded."""
        with self._lock:
            return [self.runner.worlds.read(index, records.SEED) for index in range(len(self))]

    def state(self, index: int) -> State:
        """One world as it is now."""
        simulator, placed, loaded = self.model, self._setting.names, self._loaded

        def names() -> Names:
            known = {**simulator.level_names, **placed}
            for each in loaded:
                known.update(each.names)
            return known

        return State(simulator, self.runner.worlds.save_own(index), names)


def _fresh_noise(seed: int | None) -> int:
    return 0 if seed is None else seed_key(Setting.of(seed).seed) or 1
