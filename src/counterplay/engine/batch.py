"""Many worlds of one model, stepped together in native code."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.engine.actions import action_array
from counterplay.engine.observation.observers import Observer, observer_of
from counterplay.engine.observation.room import Room
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.timeline import Setting
from counterplay.errors import ActionError, LimitError
from counterplay.ir.edits import FOREVER
from counterplay.native.arena import CONTEXT_BYTES
from counterplay.native.fleet import Fleet, fleet_bytes
from counterplay.native.runtime import batch as jobs
from counterplay.native.runtime import records

MAX_BYTES = 16 * 2**30
MAX_THREADS = 256


def require_room(count: int, bytes_each: int, what: str, *, besides: int = 0) -> None:
    most = (MAX_BYTES - besides) // bytes_each
    if not 1 <= count <= most:
        raise LimitError(
            f"give from 1 to {most:,} {what}, not {count:,}: "
            f"each takes {bytes_each:,} bytes, and a batch has {MAX_BYTES // 2**30} GiB"
        )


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
        if not 1 <= threads <= MAX_THREADS:
            raise LimitError(f"a batch has from 1 to {MAX_THREADS:,} threads, not {threads:,}")
        require_room(size, fleet_bytes(simulator.arena), "worlds", besides=threads * CONTEXT_BYTES)
        if max_ticks is not None and max_ticks < 1:
            raise LimitError(f"max_ticks is at least 1, not {max_ticks}")
        self.model, self._setting = simulator, setting
        self._observers: dict[str, Observer] = {}
        self.fleet = fleet = Fleet(simulator.arena, size, threads)
        self._shape, self._lock = fleet.actions.shape, fleet.worlds.lock
        fleet[jobs.SEED], fleet[jobs.USES_STREAM] = setting.seed, setting.uses_stream
        fleet[jobs.STEP_LIMIT], fleet[jobs.RESETS] = min(max_ticks or FOREVER, FOREVER), True
        for context in fleet.contexts:
            context.change(setting.edits, setting.forcings)
        self.reset()

    def __len__(self) -> int:
        return len(self.fleet.worlds)

    def reset(self) -> None:
        """Put every world back at the start of its first episode."""
        with self._lock:
            for index in range(len(self)):
                self.fleet.start_episode(index, 0)

    def step(self, indices: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Play one tick in every world, and give the changes in score and which episodes have ended.

        `indices` point into `model.actions`. They and the rewards have the shape [n], or [n, players].
        """
        if results := self.fleet.step(indices) or self.fleet.step(self._converted(indices)):
            return results
        counts = " and ".join(str(len(names)) for names in self.model.actions)
        raise ActionError(f"an index is outside model.actions, which has {counts} entries")

    def observe(self, kind: str, out: np.ndarray | None = None) -> np.ndarray:
        """Every world as a `grid`, as `objects` or as the causal `variables`, in `out` if it is given."""
        return self.observer(kind).of_worlds(self.fleet.worlds, 0, out)

    def observer(self, kind: str, room: Room = None) -> Observer:
        """The `shape`, `dtype` and `names` of one world's observation. A `room` holds from now on."""
        if room is not None or kind not in self._observers:
            self._observers[kind] = observer_of(kind, [self.model], room)
        return self._observers[kind]

    def _converted(self, indices: ArrayLike) -> np.ndarray:
        chosen = action_array(indices)
        if chosen.dtype.kind not in "iu":
            raise ActionError(
                f"a batch takes ints that index model.actions, not values of type {chosen.dtype}"
            )
        if chosen.shape not in (self._shape, (len(self), self.model.players)):
            raise ActionError(f"this batch takes actions of shape {self._shape}, not {chosen.shape}")
        return chosen.reshape(self._shape).astype(np.int64, order="C")

    @property
    def truncated(self) -> np.ndarray:
        """Which of the episodes that the last step ended did so only by a step limit."""
        with self._lock:
            return self.fleet.truncated.copy()

    @property
    def faults(self) -> dict[int, str]:
        """By world, why the last step stopped where the reference would crash. Such a world is done."""
        fleet, compiled = self.fleet, self.model.compiled
        with self._lock:
            return {
                int(index): compiled.describe_fault(
                    int(fleet.faults[index]), f"in tick {fleet.lengths[index] - 1}"
                )
                for index in np.flatnonzero(fleet.faults)
            }

    @property
    def outcomes(self) -> np.ndarray:
        """How each world's last finished episode came out: -1 undecided or none yet, 0 lost, 1 won."""
        with self._lock:
            return self.fleet.outcomes.copy()

    @property
    def seeds(self) -> list[int]:
        """With these, `model.run` plays each world's present episode."""
        with self._lock:
            return [self.fleet.worlds.read(index, records.SEED) for index in range(len(self))]

    def state(self, index: int) -> State:
        """One world as it is now."""
        return State(
            self.model,
            self.fleet.worlds.save(index),
            {**self.model.level_names, **self._setting.names},
        )
