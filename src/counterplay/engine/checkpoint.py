"""A state that remembers how it came about, so that play can go on from it and still be explained."""

from dataclasses import replace
from typing import Any

from counterplay.engine.names import Names
from counterplay.engine.runner import Stage
from counterplay.engine.state import State, require_same_compiler
from counterplay.engine.timeline import Cursor, Timeline
from counterplay.native.cache import compiler_digest
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word


class Checkpoint(State):
    """`script` is None if play was set to a plain state, whose past is unknown."""

    def __init__(self, stage: Stage, data: bytes, script: bytes | None, names: Names | None = None) -> None:
        super().__init__(stage.simulator, data, self._replayed_names if names is None else names)
        self.stage, self.script, self._given_names = stage, script, names

    def timeline(self, script: bytes) -> Timeline:
        setting = replace(self.stage.setting, seed=read_word(self.own, records.SEED))
        return Timeline(self.simulator, setting, script)

    def under(self, stage: Stage) -> "Checkpoint":
        """This state once a stage's edits have applied to it. It forgets its past."""
        cursor = Cursor(stage.simulator, stage.setting, self)
        cursor.context.apply_edits(cursor.worlds, 0)
        return Checkpoint(stage, cursor.save(), None, {**self.names, **stage.setting.names})

    def _replayed_names(self) -> Names:
        assert self.script is not None
        is_faulted = read_word(self.own, records.FAULT)
        return self.timeline(self.script[: -self.simulator.players] if is_faulted else self.script).names

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (compiler_digest(), self.stage, self.own, self.script, self._given_names)


def _unpickle(digest: bytes, *parts: Any) -> Checkpoint:
    require_same_compiler(digest)
    return Checkpoint(*parts)
