"""Playing one world a tick at a time, while each sprite keeps its slot in the table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from counterplay.engine.actions import encode_actions
from counterplay.engine.names import Names, with_births
from counterplay.engine.policies import is_random, plain_form
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting
from counterplay.errors import PlayError
from counterplay.ir import journal
from counterplay.ir.edits import RANDOM
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.records import Frame, frame_of

Slots = dict[str, dict[int, int]]
"""By kind and lineage. A slot may lie past the last one of the table."""


@dataclass(frozen=True, slots=True)
class Moment:
    world: bytes
    frame: Frame
    slots: Slots
    names: Names
    script: bytes
    """The action codes that have led here."""

    @property
    def tick(self) -> int:
        return read_word(self.world, records.TIME)


@dataclass(frozen=True, slots=True)
class Transition:
    setting: Setting
    variables_set: tuple[list[str], ...]
    before: Moment
    after: Moment
    firings: list[list[int]]
    """Each a line, and the lineages of its two sprites."""

    @property
    def actions(self) -> bytes:
        return self.after.script[len(self.before.script) :]


class Walker:
    def __init__(self, recipe: Recipe, on_fault: Callable[[PlayError], None]) -> None:
        self._recipe, self._model, self._on_fault = recipe, recipe.model, on_fault
        self._cursor = Cursor(recipe.model, Setting(0))
        self._cursor.context.keep_journal(journal.BIRTH | journal.FIRING)
        self._decide = None if is_random(recipe.policy) else plain_form(recipe.policy, recipe.model)

    def episode(self, setting: Setting, variables_set: tuple[list[str], ...] = ()) -> Iterator[Transition]:
        """It stops before a tick in which the reference would crash."""
        model, cursor = self._model, self._cursor
        cursor.context.change(setting.edits, setting.forcings)
        cursor.context.restart(cursor.worlds, 0, setting.seed)
        moment = self._moment(None, {**model.level_names, **setting.names}, b"")
        while moment.tick < self._recipe.ticks and not read_word(moment.world, records.ENDED):
            actions = bytes([RANDOM] * model.players)
            if self._decide:
                actions = encode_actions(
                    [self._decide(State(model, moment.world, moment.names))], model.players
                )
            if not (transition := self._step(setting, variables_set, moment, actions)):
                return
            yield transition
            moment = transition.after

    def branch(self, factual: Transition, setting: Setting, variables: list[str]) -> Transition | None:
        """The same tick, with the same luck and actions, after an intervention."""
        cursor, start = self._cursor, factual.before
        cursor.context.change(setting.edits, setting.forcings)
        cursor.worlds.load(0, start.world)
        cursor.context.apply_edits(cursor.worlds, 0)
        edited = self._moment(start, start.names, start.script)
        return self._step(setting, (variables,), edited, factual.actions)

    def _step(
        self, setting: Setting, variables_set: tuple[list[str], ...], before: Moment, actions: bytes
    ) -> Transition | None:
        self._cursor.context.take_journal()
        try:
            played = self._cursor.play(actions)
        except PlayError as error:
            self._on_fault(error)
            return None
        rows, kinds = self._cursor.context.take_journal(), self._model.machine.kinds
        listed, names = rows.view(np.uint64).tolist(), before.names
        births = [(kinds[row[2]].name, row[3]) for row in listed if row[0] == journal.BIRTH]
        names = with_births(names, rows, kinds) if births else names
        after = self._moment(before, names, before.script + played, births)
        firings = [row[2:5] for row in listed if row[0] == journal.FIRING]
        return Transition(setting, variables_set, before, after, firings)

    def _moment(
        self, earlier: Moment | None, names: Names, script: bytes, births: Iterable[tuple[str, int]] = ()
    ) -> Moment:
        columns, world = self._recipe.columns, self._cursor.save()
        frame = frame_of(self._model, world, self._recipe.active)
        slots = dict(earlier.slots if earlier else columns.homes)
        for kind, homes in columns.homes.items():
            known, living = slots[kind], frame[kind].keys()
            was_living = earlier.frame[kind].keys() if earlier else homes.keys()
            # One that dies in the tick of its birth takes a slot too, so that its death moves no other.
            arrivals = [lineage for owner, lineage in births if owner == kind]
            if not arrivals and living <= was_living:
                continue
            slots[kind] = known = {lineage: known[lineage] for lineage in was_living}
            taken = set(known.values())
            free = (slot for slot in count(len(homes)) if slot not in taken)
            for lineage in (*arrivals, *living):
                if lineage not in known:
                    known[lineage] = next(free)
        return Moment(world, frame, slots, names, script)
