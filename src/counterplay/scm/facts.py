"""What is known at some point of a tick, in one case, and what a group of equations leaves of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, role_of
from counterplay.scm.clauses import Assignment, Birth, Each, Item, descend
from counterplay.scm.terms import TRUE, Binder, Term, read

Known = Term | ir.Field
"""A constant, or another field of the same sprite."""


@dataclass(frozen=True)
class Case:
    absent: frozenset[str] = frozenset()
    known: Mapping[ir.Slot, Known] = field(default_factory=dict)
    """What a field equals. That of a kind holds for each of its sprites."""
    is_steered: bool = False
    """Whether there is one player, whose avatar is the only one."""
    alone: frozenset[str] = frozenset()
    """Kinds that have one sprite at most."""

    def given(self, slot: ir.Slot, value: Term) -> "Case":
        return replace(self, known={**self.known, slot: value})

    def present(self, sprite: Binder | None) -> list[str]:
        return [kind for kind in sprite.kinds if kind not in self.absent] if sprite else [""]

    def value_of(self, place: Term, kind: str) -> Term:
        """What a read gives, if its sprite is of this kind."""
        known = self.known.get((kind, place.detail.field.name), place)
        return read(place.detail.sprite, known) if isinstance(known, ir.Field) else known

    def is_single(self, sprite: Binder) -> bool:
        kinds = self.present(sprite)
        return len(kinds) == 1 and kinds[0] in self.alone

    def after(self, items: tuple[Item, ...], *, is_certain: bool) -> "Case":
        """`is_certain` says that nothing can skip the group, so what it writes becomes known."""
        parts = list(descend(items))
        births = [each for each in parts if isinstance(each, Birth)]
        written = [slot for each in parts if isinstance(each, Assignment) for slot in each.slots]
        learnt = self._established(items, None) if is_certain else ()
        known = {slot: value for slot, value in self.known.items() if slot not in written}
        known |= {slot: value for slot, value in learnt if written.count(slot) == 1}
        known = {
            slot: value
            for slot, value in known.items()
            if isinstance(value, Term) or (slot[0], value.name) not in written
        }
        absent = self.absent
        for birth in births:
            known = _with_newborn(known, birth, is_first=birth.sprite.kinds[0] in absent)
            absent = absent.difference(birth.sprite.kinds)
        is_steered = self.is_steered and not any(role_of(name) is Role.AVATAR for _, name in written)
        return Case(absent, known, is_steered, self.alone.difference(*(each.sprite.kinds for each in births)))

    def _established(self, items: tuple[Item, ...], sprite: Binder | None) -> Iterator[tuple[ir.Slot, Known]]:
        """The constants and copies that are written to the world, or to every sprite of a kind."""
        for item in items:
            if isinstance(item, Each) and sprite is None and self._reaches_all(item):
                yield from self._established(item.body, item.sprite)
            elif isinstance(item, Assignment) and item.slots and item.target.detail.sprite is sprite:
                value = item.value
                is_copy = sprite and value.op == "read" and value.detail.sprite is sprite
                if is_copy or value.op == "const":
                    known = value.detail.field if is_copy else value
                    yield from ((slot, known) for slot in item.slots if slot[0] not in self.absent)

    def _reaches_all(self, each: Each) -> bool:
        sprite = each.sprite
        skips_some = sprite.old_only or sprite.other_than or (sprite.control and not self.is_steered)
        return each.condition is TRUE and not skips_some


def _with_newborn(known: Mapping[ir.Slot, Known], birth: Birth, *, is_first: bool) -> dict[ir.Slot, Known]:
    """What holds of the newborn too. If there is no other of its kind, that is all that holds of it."""
    kind, values = birth.sprite.kinds[0], {each.name: value for each, value in birth.values}
    found = {slot: value for slot, value in known.items() if slot[0] != kind}
    if is_first:
        holders: dict[tuple[Term, ir.Type], ir.Field] = {}
        for each, value in birth.values:
            if value.op == "const":
                found[kind, each.name] = value
            elif (holder := holders.setdefault((value, each.type), each)) is not each:
                found[kind, each.name] = holder
        return found
    for (owner, name), fact in known.items():
        wanted = values.get(fact.name) if isinstance(fact, ir.Field) else fact
        if owner == kind and name in values and values[name] is wanted:
            found[owner, name] = fact
    return found
