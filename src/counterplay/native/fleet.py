"""Many worlds of one level, stepped together."""

import threading
import weakref
from collections.abc import Callable

import numpy as np

from counterplay.native.arena import Arena, Context
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import batch
from counterplay.native.runtime import records as r
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds


class _Worker:
    """A thread that serves one context's shard, and sleeps when there has been no work for a while."""

    def __init__(self, serve: Callable[[int], int], context: Context) -> None:
        self.wanted = threading.Event()
        self._stopping = False
        threading.Thread(target=self._run, args=(serve, context), daemon=True).start()

    def _run(self, serve: Callable[[int], int], context: Context) -> None:
        while self.wanted.wait() and not self._stopping:
            serve(context.address)
            self.wanted.clear()
            if self._stopping:
                return

    def stop(self) -> None:
        self._stopping = True
        self.wanted.set()


class Fleet:
    """Native code writes the arrays in place. Those about a whole episode are written as it ends."""

    def __init__(self, arena: Arena, size: int, threads: int) -> None:
        runtime, players = arena.machine.runtime, len(arena.menus)
        shape = (size,) if players == 1 else (size, players)
        self.worlds = Worlds(arena.machine, size)
        self.worlds.fill(arena.template)
        self.contexts = [Context(arena) for _ in range(min(threads, size))]
        self.actions = np.zeros(shape, dtype=np.int64)
        self.rewards, self.scores = np.zeros(shape), np.zeros(shape)
        self.done, self.truncated = np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
        self.faults, self.lengths = np.zeros(size, dtype=np.int32), np.zeros(size, dtype=np.int32)
        self.outcomes = np.full(shape, -1, dtype=np.int32)

        self._words = np.zeros(batch.BATCH.size // 8, dtype=np.int64)
        self._address = self._words.ctypes.data
        self._addresses = np.array([context.address for context in self.contexts], dtype=np.int64)
        arrays = {
            batch.WORLDS: self.worlds.table,
            batch.CONTEXTS: self._addresses,
            batch.ACTIONS: self.actions,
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
        for shard, context in enumerate(self.contexts):
            context[r.BATCH] = self._address
            context[r.SHARD_FROM] = size * shard // len(self.contexts)
            context[r.SHARD_TO] = size * (shard + 1) // len(self.contexts)

        self._dispatch, self._next_episode = runtime[batch.dispatch], runtime[batch.next_episode]
        self._step = runtime.bound(batch.dispatch, self._address, batch.STEP)
        self._workers = [_Worker(runtime[batch.serve], context) for context in self.contexts[1:]]
        for worker in self._workers:
            weakref.finalize(self, worker.stop)
        self._lock = threading.Lock()

    def __setitem__(self, word: Word, value: int) -> None:
        self._words[word.offset // 8] = signed(value)

    def start_episode(self, index: int, episode: int) -> None:
        with self._lock:
            if not self._next_episode(self.contexts[0].address, range(len(self.worlds))[index], episode):
                raise MemoryError("there is no room for another world")

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Gives copies of the rewards and of `done`; None, with nothing done, if an action is invalid."""
        with self._lock:
            self.actions[...] = actions
            if asleep := self._step():
                if asleep == batch.BAD_ACTION:
                    return None
                self._wake()
            return self.rewards.copy(), self.done.copy()

    def run(self, job: int) -> None:
        """Do a job of `runtime.batch` that takes no actions, on every world."""
        self._wake()
        with self._lock:
            self._dispatch(self._address, job)

    def _wake(self) -> None:
        for worker in self._workers:
            worker.wanted.set()
