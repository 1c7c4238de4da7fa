"""A level is built before any intervention, so what starts from a parameter is set again in state 0."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from counterplay.engine.simulator import Simulator
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Edit, Operation, Source
from counterplay.mechanisms.parameters import Place
from counterplay.mechanisms.starts import first_state


class Assignment(NamedTuple):
    """An edit of a parameter."""

    place: Place
    field: ir.Field
    start: ir.Value
    edit: Edit


_ByParameter = Mapping[str, Sequence[Assignment]]


def starting_edits(
    simulator: Simulator, new: Sequence[Assignment], earlier: Sequence[Assignment]
) -> Iterator[Edit]:
    """The edits that follow from the new assignments, which begin in state 0."""
    for owner, lineage in dict.fromkeys((each.place.owner, each.edit.lineage) for each in new):
        older = [each for each in earlier if each.place.owner == owner and each.edit.first == 0]
        # A sprite that has parameters of its own is set after the rest of its type.
        others = (each.edit.lineage for each in older if lineage is None)
        for sprite in dict.fromkeys((lineage, *others)):
            before = _starts(simulator, owner, _reaching(older, owner, sprite))
            after = _starts(simulator, owner, _reaching([*older, *new], owner, sprite))
            for (kind, name), edits in after.items():
                if edits != before[kind, name]:
                    yield from (
                        replace(each, first=0, last=0, field=name, kind=kind, lineage=sprite)
                        for each in edits
                    )


def _reaching(assignments: Sequence[Assignment], owner: str, sprite: int | None) -> _ByParameter:
    found = defaultdict(list)
    for each in assignments:
        if each.place.owner == owner and each.edit.lineage in (None, sprite):
            found[each.place.name].append(each)
    return found


def _extremes(assignments: Sequence[Assignment]) -> Sequence[ir.Value]:
    values = [assignments[0].start]
    for each in assignments:
        edit = each.edit
        values = list(edit.value if edit.is_drawn else {edit.result(each.field, old) for old in values})
    return values


def _starts(simulator: Simulator, owner: str, assigned: _ByParameter) -> dict[ir.Slot, list[Edit]]:
    """A start that is drawn must be the parameter itself, so that the same draw can set it."""
    book, block, kinds = simulator.compiled.book, simulator.arena.plan.block, simulator.program.kinds
    ends = itertools.product(*map(_extremes, assigned.values()))
    corners = [dict(zip(assigned, values, strict=True)) for values in ends]
    states = [first_state(book, owner, corner, block) for corner in corners]
    edits = {}
    for kind, name in states[0]:
        if kind not in kinds or name in kinds[kind].open:
            continue
        if all(each.name != name for each in kinds[kind].fields):
            continue
        values = [state[kind, name] for state in states]
        copied = [each for each in assigned if [corner[each] for corner in corners] == values]
        if len(set(values)) == 1:
            edits[kind, name] = [Edit(Operation.SET_SPRITES, 0, 0, name, values[0], source=Source.GIVEN)]
        elif copied and kind == owner:
            edits[kind, name] = [each.edit for each in assigned[copied[0]]]
        else:
            raise InterventionError(
                f"the first {name} of each {kind} is worked out from this, so it cannot be drawn in state 0: "
                "give a value, or draw it from tick 1 on"
            )
    return edits
