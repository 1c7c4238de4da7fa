"""Bounded concurrency, retries and token totals around any back end."""

import random
import threading
import time

from counterplay.llm._interface import LanguageModel, OutageError, QuotaError, Reply, Request, Usage

_LONGEST_WAIT_SECONDS = 60.0


class ManagedModel:
    """A model that retries outages, limits the calls in flight and counts its tokens."""

    def __init__(
        self, backend: LanguageModel, *, attempts: int = 5, backoff: float = 1.0, concurrency: int = 4
    ) -> None:
        self._backend = backend
        self._attempts = attempts
        self._backoff = backoff
        self._slots = threading.BoundedSemaphore(concurrency)
        self._counting = threading.Lock()
        self.calls = 0
        self.usage = Usage()

    @property
    def name(self) -> str:
        """The back end's."""
        return self._backend.name

    def complete(self, request: Request) -> Reply:
        """The back end's reply, or its error once the attempts are spent."""
        with self._slots:
            reply = self._persist(request)
        with self._counting:
            self.calls += 1
            self.usage += reply.usage
        return reply

    def _persist(self, request: Request) -> Reply:
        for attempt in range(self._attempts - 1):
            try:
                return self._backend.complete(request)
            except OutageError as outage:
                # Jitter keeps threads that failed together from returning together.
                wait = min(self._backoff * 2**attempt * random.uniform(0.75, 1.25), _LONGEST_WAIT_SECONDS)
                if isinstance(outage, QuotaError) and outage.resets_at is not None:
                    wait = max(wait, outage.resets_at - time.time())
                    if wait > _LONGEST_WAIT_SECONDS:
                        raise
                time.sleep(wait)
        return self._backend.complete(request)
