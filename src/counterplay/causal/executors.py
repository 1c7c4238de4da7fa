"""Where parallel work runs: on this machine's threads, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from counterplay._extras import require
from counterplay.errors import CounterplayError

_SECONDS_TO_CONNECT = 10


@contextmanager
def open_executor(scheduler: str | None = None, threads: int | None = None) -> Iterator[Executor]:
    """The executor of the Dask scheduler at an address, or else threads: by default one for each core."""
    if scheduler is None:
        pool = ThreadPoolExecutor(threads or os.cpu_count())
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
