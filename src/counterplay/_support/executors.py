"""Where parallel work runs: on this machine's threads, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from counterplay._support.extras import require
from counterplay._support.interruption import Errand
from counterplay.errors import CounterplayError

_Key = TypeVar("_Key")
_Result = TypeVar("_Result")

_SECONDS_TO_CONNECT = 10


def processor_count() -> int:
    """Those that this process may run on, which in a cluster's job are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_executor(scheduler: str | None = None, threads: int | None = None) -> Iterator[Executor]:
    """The executor of the Dask scheduler at an address, or else threads: by default one a processor."""
    if scheduler is None:
        pool = ThreadPoolExecutor(threads or processor_count())
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CounterplayError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def as_finished(
    executor: Executor, jobs: Iterable[tuple[_Key, Callable[[], _Result]]], most_in_flight: int
) -> Iterator[tuple[_Key, _Result]]:
    """Each job's key and result, in the order of finishing. Few enough are sent that memory stays bounded."""
    waiting, running = iter(jobs), dict[Future[_Result], _Key]()
    try:
        with Errand() as errand:
            while True:
                for key, job in islice(waiting, most_in_flight - len(running)):
                    running[executor.submit(errand.run, job)] = key
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
    except Exception as error:
        if not (
            isinstance(error, CancelledError | BrokenExecutor) or "distributed" in type(error).__module__
        ):
            raise
        raise CounterplayError(
            f"the workers were lost ({error!r}): what was written is kept, so run this again to resume"
        ) from error
    finally:
        for future in running:
            future.cancel()
