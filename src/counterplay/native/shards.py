"""Python's side of `runtime.shards`: the threads that share a job on many worlds."""

import contextlib
import threading
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from counterplay.native.block import Block, zeros_apart
from counterplay.native.library import Library
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import shards


class _Worker:
    """A thread that serves one shard, and sleeps when there has been no work for a while."""

    def __init__(self, serve: Callable[[], object], sleepers: list[threading.Event]) -> None:
        self._wanted, self._stopping, self._sleepers = threading.Event(), False, sleepers
        sleepers.append(self._wanted)
        threading.Thread(target=self._run, args=(serve,), daemon=True).start()

    def _run(self, serve: Callable[[], object]) -> None:
        while not self._stopping and self._wanted.wait() and not self._stopping:
            serve()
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


class Team:
    """The caller, and a worker for each further shard. `library` has `serve` and `run`."""

    def __init__(self, library: Library, subject: int, worlds: int, threads: int) -> None:
        self._library, self._sleepers = library, list[threading.Event]()
        rows = self._rows = zeros_apart((threads, shards.SHARD.size // 8), np.int64)
        start = rows.ctypes.data
        block = Block(
            shards.TEAM,
            {shards.SHARDS: rows, shards.SHARDS_END: start + rows.nbytes, shards.SUBJECT: subject},
        )
        block.refer(shards.SLEEPERS, self._sleepers)
        block.refer(shards.WAKE, partial(_wake, self._sleepers))
        self._block, self.address = block, block.address
        bounds = worlds * np.arange(threads + 1) // threads
        self[shards.FIRST][:], self[shards.END][:] = bounds[:-1], bounds[1:]
        self[shards.NUMBER][:], self[shards.OWNER][:] = range(threads), block.address
        serve = library[shards.serve]
        for row in rows[1:]:
            # The row keeps the shard's memory alive for as long as the worker spins on it.
            worker = _Worker(partial(lambda row: serve(row.ctypes.data), row), self._sleepers)
            weakref.finalize(self, worker.stop)

    def __getitem__(self, word: Word) -> np.ndarray:
        """That word of each shard."""
        return self._rows[:, word.offset // 8]

    def run(self, job: int) -> None:
        """Given the address of a job."""
        if self._sleepers:
            _wake(self._sleepers)
        self._library[shards.run](self.address, job)
