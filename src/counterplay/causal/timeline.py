"""An episode's states. Replaying is cheaper than storing, so they are made when they are asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np

from counterplay.causal.interventions import Intervention
from counterplay.causal.names import Names, with_births
from counterplay.causal.state import State
from counterplay.native.arena import Context
from counterplay.native.changes import Edit, Forcing, edit_table, forcing_table
from counterplay.native.runtime import journal
from counterplay.native.worlds import Worlds

if TYPE_CHECKING:
    from counterplay.causal.model import Model


@dataclass(frozen=True)
class Setting:
    """All that decides an episode, besides the model and the actions."""

    seed: int
    uses_stream: bool = False
    edits: tuple[Edit, ...] = ()
    forcings: tuple[Forcing, ...] = ()
    names: Names = field(default_factory=dict)
    """For the sprites that the edits place."""
    interventions: tuple[Intervention, ...] = ()
    """What the edits, and the forcings that set a draw, come from."""

    @cached_property
    def forcing_rows(self) -> bytes:
        return forcing_table(self.forcings)

    def with_seed(self, seed: int) -> "Setting":
        return replace(self, seed=seed)


class Cursor:
    """One world, played on from the start of an episode or from a state."""

    def __init__(
        self, model: "Model", setting: Setting, start: State | None = None, *, long_work: bool = False
    ) -> None:
        """`long_work` waits for optimised code."""
        self._model = model
        self.worlds, self.context = Worlds(model._machine, 1), Context(model._arena, long_work=long_work)
        self.context.expect(setting.edits)
        self.context.use_tables(edit_table(model._machine, setting.edits), setting.forcing_rows)
        if start is None:
            self.context.restart(self.worlds, 0, setting.seed, uses_stream=setting.uses_stream)
        else:
            self.worlds.load(0, start._data)

    def play(self, script: bytes) -> bytes:
        """Play action codes until the game ends, and give those played. A fault is raised."""
        with self.worlds.lock:
            played = self.context.play(self.worlds, 0, script)
            self._model._compiled.raise_fault(self.worlds.view(0))
        return played

    def save(self) -> bytes:
        return self.worlds.save(0)


class Timeline(Sequence[State]):
    def __init__(self, model: "Model", setting: Setting, script: bytes, cursor: Cursor | None = None) -> None:
        """A `cursor` that stands at the setting's start saves making one."""
        self._model, self.setting = model, setting
        cursor = cursor or Cursor(model, setting)
        self.script = cursor.play(script)
        """The codes of the actions, after any intervention, up to the end of the game."""
        applied = cursor.context.take_applied() if setting.edits else ()
        self.applied = frozenset(setting.edits[index] for index in applied)
        """The edits that found something to set."""
        self._last = self._recent = self._state(cursor)

    def _state(self, cursor: Cursor) -> State:
        return State(self._model, cursor.save(), lambda: self.names)

    @cached_property
    def names(self) -> Names:
        known = {**self._model._level_names, **self.setting.names}
        return with_births(known, self.journal(journal.BIRTH), self._model._machine.kinds)

    def journal(self, sorts: int) -> np.ndarray:
        """The rows of these sorts that the whole episode gives: see `native.runtime.journal`."""
        cursor = Cursor(self._model, self.setting)
        cursor.context.keep_journal(sorts)
        cursor.play(self.script)
        return cursor.context.take_journal()

    def __len__(self) -> int:
        return len(self.script) // self._model.players + 1

    @overload
    def __getitem__(self, index: int) -> State: ...
    @overload
    def __getitem__(self, index: slice) -> list[State]: ...
    def __getitem__(self, index: int | slice) -> State | list[State]:
        if isinstance(index, slice):
            return [self[tick] for tick in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"this episode has states 0 to {len(self) - 1}, not {index}")
        tick, players, recent = index % len(self), self._model.players, self._recent
        if tick == len(self) - 1:
            return self._last
        if tick != recent.tick:
            start = recent if recent.tick < tick else None
            cursor = Cursor(self._model, self.setting, start)
            cursor.play(self.script[(start.tick if start else 0) * players : tick * players])
            self._recent = recent = self._state(cursor)
        return recent

    def __iter__(self) -> Iterator[State]:
        cursor, players = Cursor(self._model, self.setting), self._model.players
        yield self._state(cursor)
        for start in range(0, len(self.script), players):
            cursor.play(self.script[start : start + players])
            yield self._state(cursor)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(
            mine == theirs for mine, theirs in zip(self, other, strict=True)
        )

    def __repr__(self) -> str:
        return f"<{len(self)} states>"
