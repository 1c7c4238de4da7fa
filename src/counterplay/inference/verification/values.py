"""The values that are worth trying for a variable."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.expressions import COMPARISONS
from counterplay.ir.roles import Role, family_of
from counterplay.mechanisms.kinds import DIRECTIONS
from counterplay.scm.clauses import descend, terms_of
from counterplay.scm.dependence import Structure
from counterplay.scm.terms import Term

_MOST_SEEN, _LARGEST_COMPARED = 12, 40
_ARROWS = tuple((each.x, each.y) for each in DIRECTIONS)
_DIRECTIONS = (*_ARROWS, *_ARROWS, (0.0, 0.0))
_ODD_SPEEDS = (0.0, 0.0, 0.0, 0.001, 0.5, 2.0)
_USUAL: dict[str, tuple[ir.Value, ...]] = {
    "speed": (0.0, 0.001, 0.5, 1.0, 1.0, 1.0, 2.0, 2.0),
    "outcome": (-1, 0, 1),
}


class Values:
    """Values seen in play, those around each constant that a rule compares with, and nearby places."""

    def __init__(self, structure: Structure, states: Iterable[Snapshot], chance: random.Random) -> None:
        self._chance = chance
        actions = tuple(code for code, name in enumerate(structure.program.actions) if name != "ESCAPE")
        self._usual = {**_USUAL, Role.ACTION: actions}
        self._fields = {("", each.name): each for each in structure.program.globals}
        for name, kind in structure.program.kinds.items():
            self._fields |= {(name, each.name): each for each in kind.fields}
        self._seen: dict[ir.Slot, dict[ir.Value, None]] = defaultdict(dict)
        for state in states:
            self._block = state.world.values["block"]
            for record in (state.world, *(each for group in state.groups.values() for each in group[:5])):
                for name, value in record.values.items():
                    if len(self._seen[record.kind, name]) < _MOST_SEEN:
                        self._seen[record.kind, name][value] = None
        self._thresholds = _thresholds(structure)

    def pick(self, record: Record, name: str) -> ir.Value:
        chance, slot = self._chance, (record.kind, name)
        field, now, family = self._fields[slot], record.values[name], family_of(name)
        if field.type is ir.Type.BOOL:
            return chance.random() < 0.5
        if field.type is ir.Type.POINT and name.endswith("size"):
            return tuple(max(1, int(self._block * chance.choice((0.5, 1, 1, 2)))) for _ in "xy")
        if field.type is ir.Type.POINT:
            return self.near(record.values.get("position") or now)
        pools: list[Sequence[ir.Value] | None] = [
            _DIRECTIONS if field.type is ir.Type.VECTOR else self._usual.get(family)
        ]
        if family not in (Role.ACTION, Role.OUTCOME):
            pools += [self._thresholds.get(slot)] * 2
            pools += [list(self._seen[slot])] if chance.random() < 0.5 else []
            pools += (
                [(0, 1, now + 1, now + 2)] if field.type is not ir.Type.VECTOR and name != Role.SPEED else []
            )
        value = chance.choice(chance.choice([pool for pool in pools if pool]))
        if field.type is ir.Type.INT:
            return max(int(value), -1 if field.minimum is None else field.minimum)
        return float(value) if field.type is ir.Type.REAL else value

    def unusual(self, record: Record, name: str) -> ir.Value:
        """Rules fall back on something else where a speed is 0, or less than a pixel."""
        return self._chance.choice(_ODD_SPEEDS) if name == Role.SPEED else self.pick(record, name)

    def near(self, place: tuple[int, int]) -> tuple[int, int]:
        """The same place, a neighbouring cell, or now and then somewhere a little off the grid."""
        chance, block = self._chance, self._block
        roll = chance.random()
        if roll < 0.3:
            return place
        if roll < 0.9:
            dx, dy = chance.choice(_ARROWS)
            reach = block if roll < 0.8 else chance.choice((2 * block, block - 1, block // 2))
            return place[0] + int(dx) * reach, place[1] + int(dy) * reach
        return place[0] + chance.randint(-block, block), place[1] + chance.randint(-block, block)

    def astride(self, place: tuple[int, int]) -> tuple[int, int]:
        """Part of a cell away, so as to touch what is at the place and what is beside it."""
        (dx, dy), block = self._chance.choice(_ARROWS), self._block
        reach = self._chance.choice((block // 2, block // 2, block - 1, 1))
        return place[0] + int(dx) * reach, place[1] + int(dy) * reach


def _thresholds(structure: Structure) -> dict[ir.Slot, list[float]]:
    found: dict[ir.Slot, set[float]] = defaultdict(set)
    parts = (part for step in structure.steps for part in descend(step.body))
    pending = [term for part in parts for term in terms_of(part)]
    seen: set[Term] = set()
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        pending += term.arguments
        if term.op in COMPARISONS or term.op in ("remainder", "min"):
            for constant, other in (term.arguments, term.arguments[::-1]):
                if (
                    constant.op == "const"
                    and isinstance(constant.detail, int | float)
                    and other.size <= _LARGEST_COMPARED
                ):
                    around = {constant.detail + step for step in (-1, 0, 1) if abs(constant.detail) < 1e6}
                    for atom in (each for each in other.atoms if each.op == "read"):
                        for slot in (
                            atom.detail.slots if atom.detail.field.type in (ir.Type.INT, ir.Type.REAL) else ()
                        ):
                            found[slot] |= around
    return {slot: sorted(values) for slot, values in found.items() if slot[1] != "speed"}
