"""Which edges some interventions cut, and which types a level cannot have."""

from collections import Counter
from collections.abc import Sequence

import networkx as nx

from counterplay.engine.interventions import Do
from counterplay.engine.parameters import under
from counterplay.engine.resolution import Change, bind
from counterplay.engine.simulator import Simulator
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.scm.dependence import Structure, Surgery
from counterplay.scm.graphs import graph_of
from counterplay.scm.variables import NOISE


def graph_under(
    simulator: Simulator, view: str = "two-slice", do: Do | None = None, *, this_level: bool = False
) -> nx.DiGraph:
    simulator, changes = bind(simulator, do) if do else (simulator, ())
    intact = _of_level(simulator, changes) if this_level else simulator.structure
    return graph_of(_operated(simulator, intact, changes) if changes else intact, view)


def structure_under(simulator: Simulator, do: Do | None = None, *, this_level: bool = False) -> Structure:
    """The model with the parameters that `do` sets, before any of its edges is cut."""
    if this_level:
        return _of_level(*bind(simulator, do)) if do else _of_level(simulator, ())
    return (under(simulator, do) if do else simulator).structure


def _of_level(simulator: Simulator, changes: Sequence[Change]) -> Structure:
    """A cell that is set can bring a type that the level lacks."""
    added = (edit.kind for change in changes if change.sort == "cell" for edit in change.edits if edit.kind)
    return simulator.structure.starting_with([*(each.kind for each in simulator.placements), *added])


def _operated(simulator: Simulator, intact: Structure, changes: Sequence[Change]) -> Structure:
    """A node stands for all of a type's sprites, so its edges go only if all of them are set."""
    born = set(intact.lines_creating)
    switches: dict[int, bool] = {}
    touched: set[ir.Slot] = set()
    held: set[ir.Slot] = set()
    cut: set[ir.Slot] = set()
    for change in changes:
        if change.site:
            touched.add((change.site.kind, NOISE))
        elif change.target and change.sort == "rule":
            switches[int(change.target.field.key)] = change.value is not False
        elif change.target:
            sprites, name = change.target.sprites, change.target.field.name
            for kind in sprites.kinds if sprites else ("",):
                touched.add((kind, name))
                if not _covers_all(simulator, change, kind, born):
                    continue
                # A newborn is not held until its first tick is over.
                if change.intervention.is_held and kind not in born:
                    held.add((kind, name))
                if _fixes_value(intact, change, kind, born):
                    cut.add((kind, name))
    rules_off = {line for line, is_on in switches.items() if not is_on}
    variables = ({intact.slots[slot] for slot in slots if slot in intact.slots} for slots in (cut, touched))
    return Structure(intact.program, intact.game, Surgery(intact, rules_off, held, *variables))


def _covers_all(simulator: Simulator, change: Change, kind: str, born: set[str]) -> bool:
    assert change.target
    if not change.target.sprites or change.target.sprites.lineage is None:
        return True
    return kind not in born and Counter(each.kind for each in simulator.placements)[kind] == 1


def _fixes_value(structure: Structure, change: Change, kind: str, born: set[str]) -> bool:
    """`alive=true` only stops a killing: it creates no sprite, and an avatar may still change type."""
    assert change.target
    if change.sort != "parameter" and any(each.settles for each in change.edits):
        return False
    if change.target.field.role is not Role.ALIVE or not change.value:
        return True
    presence = structure.program.kinds[kind].presence.name
    can_be_replaced = presence != Role.ALIVE and bool(born)
    return change.intervention.is_held and kind not in born and not can_be_replaced
