"""Two games played side by side, with the same actions, interventions and luck."""

import operator
from collections.abc import Sequence

from counterplay.engine.interventions import Intervention
from counterplay.engine.resolution import resolve, with_changes
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir.roles import Role, role_of
from counterplay.model import Model
from counterplay.validate.differences.contrast import contrast

_SHOWN = (Role.POSITION, Role.SIZE, Role.ORIENTATION, Role.SPEED, Role.HEALTH, Role.ALIVE)
_UNTOUCHED = Setting(0)

Saved = tuple[State, State]


class _Side:
    """One game's world, and a quick reading of what can be seen of it."""

    def __init__(self, model: Model, resources: Sequence[str], kinds: Sequence[str]) -> None:
        self.model, self.cursor = model, Cursor(model, _UNTOUCHED)
        layout = model.machine.layout
        self._kinds = [model.program.kinds.get(name) for name in kinds]
        names = [*_SHOWN, *(Role.RESOURCE.of(name) for name in resources)]
        self._sprite = layout.sprite.reader(name for name in names if name in layout.sprite.fields)
        places = self._sprite.places
        seconds = (places[name] + 1 for name in (Role.POSITION, Role.SIZE, Role.ORIENTATION))
        # A resource that only the other game has is read from a zero at the row's end.
        self._arrange = operator.itemgetter(*(places.get(name, -1) for name in names), *seconds)
        world = [
            name for name in layout.world.fields if role_of(name) in (Role.SCORE, Role.OUTCOME, Role.COUNTER)
        ]
        self._world = layout.world.reader([*world, "ended"])
        self._world_order = operator.itemgetter(
            *(self._world.places[name] for name in sorted(self._world.places))
        )

    def save(self) -> State:
        return State(self.model, self.cursor.save(), self.model.level_names)

    def observed(self, state: State) -> object:
        return self._world_order(self._world.unpack_from(state.data)), *(
            tuple([self._arrange((*row, 0)) for row in state.rows(kind, self._sprite)]) if kind else ()
            for kind in self._kinds
        )


class Lockstep:
    def __init__(self, first: Model, second: Model) -> None:
        models = first, second
        resources = sorted({name for model in models for name in model.compiled.book.resources})
        changing = {name for model in models for name in model.machine.layout.changing}
        kinds = sorted(name for name in changing if any(name in model.game.types for model in models))
        self._sides = [_Side(model, resources, kinds) for model in models]
        self.compared = 0

    def restart(self, seed: int, do: Sequence[Intervention] = ()) -> None:
        """Raises InterventionError unless both games can take the interventions."""
        settings = [with_changes(Setting(seed), resolve(side.model, do)) for side in self._sides]
        for side, setting in zip(self._sides, settings, strict=True):
            side.cursor.restart(setting)

    def play(self, script: bytes) -> int:
        """Gives the ticks that the longer-lived game played."""
        played = [side.cursor.advance(script) for side in self._sides]
        return max(map(len, played)) // self._sides[0].model.players

    def save(self) -> Saved:
        return self._sides[0].save(), self._sides[1].save()

    def load(self, saved: Saved) -> None:
        """Go on from these worlds, with no intervention."""
        for side, state in zip(self._sides, saved, strict=True):
            side.cursor.restart(_UNTOUCHED, state)

    @staticmethod
    def is_over(saved: Saved) -> bool:
        return any(state.ended or state.is_faulted for state in saved)

    def observed_in_both(self, saved: Saved, *, thorough: bool = False) -> object | None:
        """What both worlds show, or None if they differ. Only `thorough` looks at what no rule changes."""
        self.compared += 1
        faults = [state.is_faulted for state in saved]
        if any(faults):
            return () if all(faults) else None
        ours, theirs = (side.observed(state) for side, state in zip(self._sides, saved, strict=True))
        if ours == theirs and not thorough:
            return ours
        # The sprites may only be in another order, or measured in other pixels.
        return None if contrast(*saved) else ours
