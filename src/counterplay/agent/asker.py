"""Calls to a brain, and what becomes of those that fail."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from counterplay.agent.settings import AgentError
from counterplay.llm import LanguageModel
from counterplay.memory import ReplyError
from counterplay.memory.asking import Call


class Asker:
    """A call with no usable reply stops the run, once `allowed` such calls have been let pass."""

    def __init__(self, brain: LanguageModel, allowed: int) -> None:
        self._brain = brain
        self._allowed = allowed
        self._faults: list[str] = []
        self._lock = threading.Lock()

    def ask(self, call: Call, sections: Mapping[str, str], **options: Any) -> Any:
        return self.attempt(lambda: call.ask(self._brain, sections, **options))

    def attempt(self, work: Callable[[], Any]) -> Any:
        """The result of `work`, or None if it failed and the run may go on."""
        try:
            return work()
        except ReplyError as error:
            with self._lock:
                if self._allowed <= 0:
                    raise AgentError(
                        f"{error}\nThe run has stopped, and has no score. "
                        "To play on without such replies, raise --max-failures"
                    ) from error
                self._allowed -= 1
                self._faults.append(str(error))
            return None

    def take_faults(self) -> list[str]:
        faults, self._faults = self._faults, []
        return faults
