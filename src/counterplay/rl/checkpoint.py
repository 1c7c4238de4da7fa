"""A state that remembers how it came about, so that play can go on from it and still be explained."""

from dataclasses import replace
from typing import Any

from counterplay.engine.names import Names
from counterplay.engine.state import State
from counterplay.engine.timeline import Timeline
from counterplay.errors import FileError
from counterplay.native.cache import compiler_digest
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.rl.task import Stage


class Checkpoint(State):
    """`script` is None if play was set to a plain state, whose past is unknown."""

    def __init__(self, stage: Stage, data: bytes, script: bytes | None, names: Names | None = None) -> None:
        super().__init__(stage.model, data, self._replayed_names if names is None else names)
        self._stage, self._script, self._given_names = stage, script, names

    def timeline(self, script: bytes) -> Timeline:
        setting = replace(self._stage.setting, seed=read_word(self.data, records.SEED))
        return Timeline(self.simulator, setting, script)

    def _replayed_names(self) -> Names:
        assert self._script is not None
        is_faulted = read_word(self.data, records.FAULT)
        return self.timeline(self._script[: -self.simulator.players] if is_faulted else self._script).names

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (compiler_digest(), self._stage, self.data, self._script, self._given_names)


def _unpickle(digest: bytes, *parts: Any) -> Checkpoint:
    if digest != compiler_digest():
        raise FileError("this state was pickled by another version of Counterplay: save episodes instead")
    return Checkpoint(*parts)
