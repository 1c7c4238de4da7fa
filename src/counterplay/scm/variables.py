"""The model's variables, and which stored fields belong to each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, family_of, key_of, role_of
from counterplay.scm.clauses import Assignment, Birth, EquationStep, descend, terms_of
from counterplay.scm.terms import Term

NOISE, BIRTHS, EXISTENCE = "noise", "#births", "#existence"
"""Fields that are not stored: a kind's draws, who is born in the tick, and who is in the game."""

_PART_OF_ALIVE = frozenset({"present", BIRTHS, EXISTENCE})
_PER_PLAYER = frozenset({Role.ACTION, Role.SCORE, Role.OUTCOME})
_SYMBOLS: dict[Role | None, str] = {
    Role.POSITION: "P",
    Role.ORIENTATION: "O",
    Role.SPEED: "Vel",
    Role.ALIVE: "A",
    Role.RESOURCE: "R",
    Role.HEALTH: "H",
    Role.COUNT: "Count",
    Role.TIME: "T",
    Role.TERMINAL: "Terminal",
    Role.NOISE: "U",
}
_VERDICTS = frozenset({Role.COUNT, Role.TERMINAL, Role.OUTCOME})


class Variable(NamedTuple):
    """A variable of the game, or one variable of each sprite of a type."""

    name: str
    type: str
    """The sprite type, or '' for a variable of the game."""
    field: str

    @property
    def family(self) -> str:
        """The field without its key: `resource` for `resource.key`."""
        return family_of(self.field)

    @property
    def role(self) -> Role | None:
        return role_of(self.field)

    @property
    def symbol(self) -> str:
        """Its letter in arXiv 2609.05459, or '' if that paper leaves it out."""
        return _SYMBOLS.get(self.role, "")

    @property
    def short_field(self) -> str:
        """The field with the VGDL paper's letter in place of its name: `R.key` for `resource.key`."""
        return (self.symbol or self.family) + self.field.removeprefix(self.family)

    @property
    def is_exogenous(self) -> bool:
        return self.role in (Role.ACTION, Role.NOISE)

    @property
    def is_verdict(self) -> bool:
        """Whether it is worked out at the end of a tick, from variables of its own slice."""
        return self.role in _VERDICTS


def variable_of(slot: ir.Slot, players: int) -> Variable:
    kind, name = slot
    role = role_of(name)
    if kind:
        name = "alive" if name in _PART_OF_ALIVE else name
    elif role is Role.COUNT:
        kind, name = key_of(name), family_of(name)
    elif family_of(name) == Role.PARAMETER:
        return Variable(key_of(name), kind, name)
    elif role in _PER_PLAYER and players == 1:
        name = family_of(name)
    return Variable(f"{kind}.{name}" if kind else name, kind, name)


def players_of(program: ir.Program) -> int:
    return sum(each.role is Role.ACTION for each in program.globals)


def is_state(field: ir.Field) -> bool:
    """Whether a field can be a variable, and is not bookkeeping, a level's constant or a rule's switch."""
    return field.causal and not field.per_level and field.role is not Role.SWITCH


def _is_optional(name: str) -> bool:
    """Every sprite has these, so that they can be intervened on, whether or not a rule looks at them."""
    return role_of(name) in (Role.ORIENTATION, Role.SPEED, Role.HEALTH, Role.RESOURCE)


def unused_slots(program: ir.Program, steps: Sequence[EquationStep]) -> set[ir.Slot]:
    """The optional fields that no rule uses. Handing one down to a new sprite is not a use."""
    used: set[ir.Slot] = {
        (name, "health") for name, kind in program.kinds.items() if kind.initial.get("health")
    }
    heirs: list[set[ir.Slot]] = []
    for part in (part for step in steps for part in descend(step.body)):
        if not isinstance(part, Birth):
            target = [part.target] if isinstance(part, Assignment) else []
            used.update(slot for term in (*terms_of(part), *target) for slot in _slots_read(term))
            continue
        used.update(_slots_read(part.condition))
        for field, value in part.values:
            slot, read = (part.sprite.kinds[0], field.name), set(_slots_read(value))
            sources = {each for each in read if each[1] == field.name}
            used |= read - sources
            if read == sources:
                heirs.append({slot, *sources})
            else:
                used |= {slot, *sources}
    # A velocity is a speed and an orientation.
    moving = {kind for kind, name in used if name == Role.SPEED}
    used |= {(kind, "orientation") for kind in moving}
    while growing := [group for group in heirs if not group.isdisjoint(used) and not group <= used]:
        used.update(*growing)
    every = {(name, each.name) for name, kind in program.kinds.items() for each in kind.fields}
    return {slot for slot in every - used if _is_optional(slot[1])}


def _slots_read(term: Term) -> Iterator[ir.Slot]:
    return (slot for atom in term.atoms if atom.op == "read" for slot in atom.detail.slots)
