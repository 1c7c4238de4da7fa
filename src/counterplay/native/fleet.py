"""Many worlds of one level, stepped together."""

import contextlib
import math
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from counterplay.native.arena import Arena, Context
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import batch, entry
from counterplay.native.runtime import records as r
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds, slab_bytes

Results = tuple[np.ndarray, np.ndarray]
"""The rewards, and which episodes have ended."""

_LINE_PAIR = 128
_BYTES_A_WORLD, _BYTES_A_PLAYER = 19, 37


def _apart(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Zeros that share no cache line with anything else, which another thread might be writing."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.zeros(size + 3 * _LINE_PAIR, dtype=np.uint8)
    start = -block.ctypes.data % _LINE_PAIR + _LINE_PAIR
    return block[start : start + size].view(dtype).reshape(shape)


class _Worker:
    """A thread that serves one context's shard, and sleeps when there has been no work for a while."""

    def __init__(
        self, serve: Callable[[int], int], context: Context, sleepers: list[threading.Event]
    ) -> None:
        self._wanted, self._stopping, self._sleepers = threading.Event(), False, sleepers
        sleepers.append(self._wanted)
        threading.Thread(target=self._run, args=(serve, context), daemon=True).start()

    def _run(self, serve: Callable[[int], int], context: Context) -> None:
        while not self._stopping and self._wanted.wait() and not self._stopping:
            serve(context.address)
            self._wanted.clear()
            self._sleepers.append(self._wanted)

    def stop(self) -> None:
        self._stopping = True
        self._wanted.set()


def _wake(sleepers: list[threading.Event]) -> None:
    # Another thread may be waking them too.
    with contextlib.suppress(IndexError):
        while sleepers:
            sleepers.pop().set()


def fleet_bytes(arena: Arena) -> int:
    """What each world of a new fleet takes, with its entries in the arrays and in a step's results."""
    return slab_bytes(arena.template) + _BYTES_A_WORLD + _BYTES_A_PLAYER * len(arena.menus)


class Fleet:
    """Native code writes the arrays in place. Those about a whole episode are written as it ends."""

    def __init__(self, arena: Arena, size: int, threads: int) -> None:
        runtime, players = arena.machine.runtime, len(arena.menus)
        shape = (size,) if players == 1 else (size, players)
        self.worlds = Worlds(arena.machine, size)
        self.worlds.fill(arena.template)
        self.contexts = [Context(arena) for _ in range(min(threads, size))]
        self.actions, self._choices = _apart(shape, np.int64), _apart(shape, np.uint8)
        self.rewards, self.scores = _apart(shape, np.float64), _apart(shape, np.float64)
        self.done, self.truncated = _apart((size,), np.bool_), _apart((size,), np.bool_)
        self.faults, self.lengths = _apart((size,), np.int32), _apart((size,), np.int32)
        self.outcomes = _apart(shape, np.int32)
        self.outcomes[...] = -1

        self._words = _apart((batch.BATCH.size // 8,), np.int64)
        self._address = self._words.ctypes.data
        self._addresses = np.array([context.address for context in self.contexts], dtype=np.int64)
        self._lags = _apart((len(self.contexts),), np.int64)
        arrays = {
            batch.LAGS: self._lags,
            batch.WORLDS: self.worlds.table,
            batch.CONTEXTS: self._addresses,
            batch.ACTIONS: self.actions,
            batch.CHOICES: self._choices,
            batch.REWARDS: self.rewards,
            batch.SCORES: self.scores,
            batch.DONE: self.done,
            batch.TRUNCATED: self.truncated,
            batch.FAULTS: self.faults,
            batch.LENGTHS: self.lengths,
            batch.OUTCOMES: self.outcomes,
        }
        for word, array in arrays.items():
            self[word] = array.ctypes.data
        self[batch.SIZE], self[batch.THREADS] = size, len(self.contexts)
        self[batch.ENTRIES] = self.actions.size
        for shard, context in enumerate(self.contexts):
            context[r.BATCH] = self._address
            context[r.SHARD_FROM] = size * shard // len(self.contexts)
            context[r.SHARD_TO] = size * (shard + 1) // len(self.contexts)

        sleepers: list[threading.Event] = []
        for context in self.contexts[1:]:
            weakref.finalize(self, _Worker(runtime[batch.serve], context, sleepers).stop)
        self._objects = {
            batch.ACTIONS_OBJECT: self.actions,
            # These two have no bytecode, so no signal handler can cut in while the workers run.
            batch.NEW_REWARDS: partial(np.empty, shape),
            batch.NEW_DONE: partial(np.empty, size, np.dtype(np.bool_)),
            batch.LOCK: self.worlds.lock.acquire,
            batch.UNLOCK: self.worlds.lock.release,
            batch.SLEEPERS: sleepers,
            batch.WAKE: partial(_wake, sleepers),
        }
        for word, each in self._objects.items():
            self[word] = id(each)
        self._start_episode = runtime[batch.next_episode]
        self.step: Callable[[object], Results | Literal[False]] = runtime.method(entry.step, self._words)
        """It may be called only while this fleet lives."""

    def __setitem__(self, word: Word, value: int) -> None:
        self._words[word.offset // 8] = signed(value)

    def start_episode(self, index: int, episode: int) -> None:
        with self.worlds.lock:
            if not self._start_episode(self.contexts[0].address, range(len(self.worlds))[index], episode):
                raise MemoryError("there is no room for another world")
