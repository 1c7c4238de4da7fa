"""Trying again after an outage."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from counterplay.llm.interface import CreditError, OutageError, QuotaError

_LONGEST_WAIT_SECONDS = 60.0

_Result = TypeVar("_Result")


def persist(call: Callable[[], _Result], attempts: int = 5, backoff: float = 1.0) -> _Result:
    """What `call` gives, or its error once the attempts are spent or waiting cannot help."""
    for attempt in range(attempts - 1):
        try:
            return call()
        except CreditError:
            raise
        except OutageError as outage:
            # Jitter keeps threads that failed together from returning together.
            wait = min(backoff * 2**attempt * random.uniform(0.75, 1.25), _LONGEST_WAIT_SECONDS)
            if isinstance(outage, QuotaError) and outage.resets_at is not None:
                wait = max(wait, outage.resets_at - time.time())
                if wait > _LONGEST_WAIT_SECONDS:
                    raise
            time.sleep(wait)
    return call()
