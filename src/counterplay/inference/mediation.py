"""The world in which an intervention is made, and some variables behave as if it had not been."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from counterplay.engine.simulator import Simulator
from counterplay.engine.targets import Target
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import InterventionError
from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role

_OF_EXISTENCE = (Role.ALIVE, Role.TYPE)
_NO_MEDIATORS = (Role.ACTION, Role.SWITCH, Role.TIME, Role.PARAMETER)


class Mediators:
    def __init__(self, simulator: Simulator, names: Sequence[str]) -> None:
        targets = [_target(simulator, name) for name in names]
        self._slots = tuple(sorted({slot for each in targets for slot in _slots(simulator, each)}))
        named = {each.sprites.lineage if each.sprites else None for each in targets}
        if len(named) > 1 and len({each.field for each in targets}) > 1 and named != {None}:
            raise InterventionError("name whole types as mediators, or one variable of some sprites")
        self._owners = None if None in named else np.array(sorted(filter(None, named)), np.uint64)

    def taping(self, simulator: Simulator) -> Simulator:
        return simulator.varied(simulator.compiled.variant._replace(taped=self._slots))

    def as_in(self, other: Timeline, setting: Setting) -> Setting:
        """The setting, with the mediators taking the values of an episode that was played while `taping`."""
        rows = other.journal(journal.TAPED)
        if self._owners is not None:
            rows = rows[np.isin(rows[:, 3].view(np.uint64), self._owners)]
        addresses, first = np.unique(rows[:, 2], return_index=True)
        return replace(setting, tape=np.column_stack([addresses, rows[first, 5]]).tobytes())


def _target(simulator: Simulator, name: str) -> Target:
    try:
        target = simulator.targets.variable("".join(name.split()))
    except InterventionError as error:
        raise InterventionError(f"a mediator is a variable, with no value or tick: {error}") from None
    if target.field.role in _OF_EXISTENCE:
        raise InterventionError(
            f"{name}: a sprite cannot be carried from one world to another, so take a variable that it acts "
            "on, or a count that a termination reads"
        )
    if target.field.role in _NO_MEDIATORS or target.axis is not None:
        raise InterventionError(f"{name}: a mediator is a whole variable that the rules write")
    return target


def _slots(simulator: Simulator, target: Target) -> list[ir.Slot]:
    sprites, name = target.sprites, target.field.name
    if not sprites:
        return [("", name)]
    if target.field.role is not Role.COUNT:
        kinds = (
            sprites.kinds if sprites.lineage is None else simulator.compiled.descent.forms(sprites.kinds[0])
        )
        return [(kind, name) for kind in kinds]
    stored = [Role.COUNT.of(kind) for kind in sprites.kinds]
    if not any(each.name in stored for each in simulator.program.globals):
        raise InterventionError(
            f"no termination reads the count of {sprites.name}, so nothing passes through it"
        )
    return [("", each) for each in stored]
