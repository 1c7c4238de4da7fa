"""An episode's states. Replaying is cheaper than storing, so they are made when they are asked for."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import overload

import numpy as np

from counterplay.engine.actions import Action, decode_actions
from counterplay.engine.conditioning import conditions_of
from counterplay.engine.interventions import Intervention
from counterplay.engine.names import Names, with_births
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.ir import journal
from counterplay.ir.edits import Edit, Forcing
from counterplay.native.arena import Context
from counterplay.native.changes import edit_table, forcing_table
from counterplay.native.runtime import chance, records
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds

NOISE_MODES = ("keyed", "gvgai")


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
    tape: bytes = b""
    """The values that taped variables had in another world."""

    @classmethod
    def of(cls, seed: int, noise: str = "keyed") -> "Setting":
        """With no intervention, from what a user gives."""
        if noise not in NOISE_MODES:
            raise CounterplayError(f"unknown noise {noise!r}: choose {' or '.join(NOISE_MODES)}")
        if not -(2**63) <= operator.index(seed) < 2**64:
            raise CounterplayError(f"a seed has at most 64 bits, and {seed} has more")
        return cls(int(seed), noise == "gvgai")

    @cached_property
    def forcing_rows(self) -> bytes:
        return forcing_table(self.forcings, self.tape)

    @property
    def conditions(self) -> tuple[Forcing, ...]:
        """The forcings that are part of its luck, as opposed to interventions on a draw."""
        return tuple(each for each in self.forcings if each.rolls or each.swapped_with is not None)

    def with_seed(self, seed: int) -> "Setting":
        return replace(self, seed=seed)


def require_noise(simulator: Simulator, setting: Setting) -> None:
    if setting.uses_stream and not simulator.compiled.dialect.has_stream:
        raise CounterplayError(
            f"{simulator.dialect} does not draw from GVGAI's generator, as `gvgai` noise and GVGAI's action "
            "files do: use keyed noise, and save an episode as .json"
        )


class Cursor:
    """One world, played on from the start of an episode or from a state."""

    def __init__(
        self, simulator: Simulator, setting: Setting, start: State | None = None, *, long_work: bool = False
    ) -> None:
        """`long_work` waits for optimised code."""
        self._simulator = simulator
        self.worlds, self.context = (
            Worlds(simulator.machine, 1),
            Context(simulator.arena, long_work=long_work),
        )
        self.restart(setting, start)

    def restart(self, setting: Setting, start: State | None = None) -> None:
        require_noise(self._simulator, setting)
        self.context.expect(setting.edits)
        self.context.use_tables(edit_table(self._simulator.machine, setting.edits), setting.forcing_rows)
        self.go_to(setting.seed if start is None else start.own, uses_stream=setting.uses_stream)

    def go_to(self, start: bytes | int, *, uses_stream: bool = False) -> None:
        """To a saved world, or to the level's start under a seed. The interventions stay as they are."""
        if isinstance(start, bytes):
            self.context.copy(self.worlds, 0, start)
        else:
            self.context.restart(self.worlds, 0, start, uses_stream=uses_stream)

    def advance(self, script: bytes) -> bytes:
        """As `play`, but a fault only stops the world."""
        return self.context.play(self.worlds, 0, script)

    def play(self, script: bytes) -> bytes:
        """Play action codes until the game ends, and give those played. A fault is raised."""
        with self.worlds.lock:
            played = self.advance(script)
            if self.worlds.read(0, records.FAULT):
                self._simulator.compiled.raise_fault(self.worlds.view(0))
        return played

    def reseed(self, seed: int) -> None:
        """Go on with the keyed noise of this seed."""
        with self.worlds.lock:
            self._simulator.machine.runtime[chance.set_seed](int(self.worlds.table[0]), signed(seed), False)

    def save(self) -> bytes:
        return self.worlds.save(0)


class Timeline(Sequence[State]):
    def __init__(
        self, simulator: Simulator, setting: Setting, script: bytes, cursor: Cursor | None = None
    ) -> None:
        """A `cursor` that stands at the setting's start saves making one."""
        self.simulator, self.setting = simulator, setting
        cursor = cursor or Cursor(simulator, setting)
        self.script = cursor.play(script)
        """The codes of the actions, after any intervention, up to the end of the game."""
        applied = cursor.context.take_applied() if setting.edits else ()
        self.applied = frozenset(setting.edits[index] for index in applied)
        """The edits that found something to set."""
        self._last = self._recent = self.state_of(cursor)

    def state_of(self, cursor: Cursor) -> State:
        return State(self.simulator, cursor.worlds.save_own(0), lambda: self.names, self.alike_in)

    def alike_in(self, other: Simulator) -> "Timeline":
        """The same episode, in a variant that has the parameters of both open."""
        own, theirs = self.simulator.compiled.variant, other.compiled.variant
        if set(theirs.opened) <= set(own.opened):
            return self
        variant = own._replace(opened=tuple(sorted({*own.opened, *theirs.opened})))
        return Timeline(self.simulator.varied(variant), self.setting, self.script)

    @cached_property
    def names(self) -> Names:
        known = {**self.simulator.level_names, **self.setting.names}
        return with_births(known, self.journal(journal.BIRTH), self.simulator.machine.kinds)

    def journal(self, sorts: int) -> np.ndarray:
        """The rows of these sorts that the whole episode gives: see `native.runtime.journal`."""
        cursor = Cursor(self.simulator, self.setting)
        cursor.context.keep_journal(sorts)
        cursor.play(self.script)
        return cursor.context.take_journal()

    @property
    def actions(self) -> tuple[Action, ...]:
        return decode_actions(self.script, self.simulator.players)

    def choices(self) -> Iterator[tuple[int, int]]:
        """The address and choice of each draw."""
        return self.simulator.sites.choices(self.journal(journal.DRAW))

    @cached_property
    def keyed_setting(self) -> Setting:
        """Gives this episode on keyed noise, whatever its own noise was."""
        setting = self.setting
        if not setting.uses_stream:
            return setting
        conditions = conditions_of(self.journal(journal.DRAW), self.simulator.sites.all, setting.seed)
        return replace(setting, uses_stream=False, forcings=(*conditions, *setting.forcings))

    def __len__(self) -> int:
        return len(self.script) // self.simulator.players + 1

    @overload
    def __getitem__(self, index: int) -> State: ...
    @overload
    def __getitem__(self, index: slice) -> list[State]: ...
    def __getitem__(self, index: int | slice) -> State | list[State]:
        if isinstance(index, slice):
            return [self[tick] for tick in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"this episode has states 0 to {len(self) - 1}, not {index}")
        tick, players, recent = index % len(self), self.simulator.players, self._recent
        if tick == len(self) - 1:
            return self._last
        if tick != recent.tick:
            start = recent if recent.tick < tick else None
            cursor = Cursor(self.simulator, self.setting, start)
            cursor.play(self.script[(start.tick if start else 0) * players : tick * players])
            self._recent = recent = self.state_of(cursor)
        return recent

    def __iter__(self) -> Iterator[State]:
        cursor, players = Cursor(self.simulator, self.setting), self.simulator.players
        yield self.state_of(cursor)
        for start in range(0, len(self.script), players):
            cursor.play(self.script[start : start + players])
            yield self.state_of(cursor)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(
            mine == theirs for mine, theirs in zip(self, other, strict=True)
        )

    def __repr__(self) -> str:
        return f"<{len(self)} states>"
