"""The variables of a model, by the names that interventions and questions give them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from counterplay._support.words import choices
from counterplay.engine.compiled import CompiledGame
from counterplay.engine.names import Birth, leading_name
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.noise import text_key
from counterplay.ir.roles import Role, key_of, role_of
from counterplay.native.blank import Placement

_CELL = re.compile(r"cell\.[0-9]{1,9},[0-9]{1,9}")
_AXES = (".x", ".y")
_COUNT = ir.Field(Role.COUNT.value, ir.Type.INT, 0, minimum=0, role=Role.COUNT)
_TYPE = ir.Field(Role.TYPE.value, ir.Type.KEY, "", role=Role.TYPE)
"""These two are read off the sprites, and not stored."""


@dataclass(frozen=True)
class Selection:
    """Every sprite of some kinds or, with a lineage, one sprite, which starts as the one kind listed."""

    name: str
    kinds: tuple[str, ...]
    lineage: int | None = None
    births: tuple[Birth, ...] = ()
    """Those that its name spells out."""
    parents: tuple[str, ...] = ()
    """For each birth, the kind that its parent started as; '' for a cell or a timer."""


@dataclass(frozen=True)
class Target:
    """A field of some sprites, or of the world."""

    field: ir.Field
    sprites: Selection | None = None
    axis: int | None = None
    """0 or 1, for `.x` or `.y` of a pair."""

    @property
    def type(self) -> ir.Type:
        return self.field.type if self.axis is None else ir.Type.REAL


def cell_lineage(column: int, row: int) -> int:
    """The parent of the sprites that an intervention puts into a cell."""
    return text_key(f"cell.{column},{row}")


def _is_variable(field: ir.Field) -> bool:
    return (
        field.causal and not (field.given or field.transient) and field.role not in (Role.TIME, Role.PRESENT)
    )


class Targets:
    def __init__(self, compiled: CompiledGame, placements: Callable[[], Sequence[Placement]]) -> None:
        """`placements` is called only for a sprite's name, since a game need not have a level."""
        self._compiled, self._placements, self._program = compiled, placements, compiled.machine.program
        kinds = [kind.name for kind in self._program.kinds.values() if kind.is_sprite]
        types = compiled.game.types
        covered = {name: [kind for kind in kinds if name in (kind, *types[kind].ancestors)] for name in types}
        self.families = {name: tuple(members) for name, members in covered.items() if members}
        stored = (
            each for each in self._program.globals if _is_variable(each) and each.role is not Role.COUNT
        )
        given = (each for each in self._program.globals if each.role in (Role.ACTION, Role.SWITCH))
        self.world = {each.name: each for each in (*stored, *given)} | {"length": ir.TIME}
        self.world |= {role.value: self.world[role.of(0)] for role in (Role.SCORE, Role.OUTCOME, Role.ACTION)}

    @cached_property
    def _members(self) -> dict[str, list[tuple[str, int]]]:
        """By type, the kind and lineage of its sprites in the level. A concrete type's own come first."""
        placed = [(each.kind, each.lineage) for each in self._placements()]
        return {
            name: sorted((each for each in placed if each[0] in family), key=lambda each: each[0] != name)
            for name, family in self.families.items()
        }

    def variable(self, text: str) -> Target:
        """Whatever an intervention, a measure or a question can name, but for cells and draws."""
        if text in self.world:
            return Target(self.world[text])
        if (role := role_of(text)) in (Role.ACTION, Role.SWITCH) and key_of(text).isdecimal():
            keys = ", ".join(each.key for each in self._program.globals if each.role is role) or "none"
            if role is Role.ACTION:
                raise InterventionError(f"there is no player {key_of(text)}: choose from {keys}")
            raise InterventionError(f"line {key_of(text)} holds no interaction; the lines that do are {keys}")
        sprites, name = self.split(text)
        if name == Role.TYPE or (name == Role.COUNT and sprites.lineage is None):
            return Target(_TYPE if name == Role.TYPE else _COUNT, sprites)
        fields = {
            each.name: each
            for kind in sprites.kinds
            for each in self._program.kinds[kind].fields
            if _is_variable(each)
        }
        pair = fields.get(name[:-2]) if name[-2:] in _AXES else None
        if pair and pair.type in (ir.Type.POINT, ir.Type.VECTOR):
            return Target(pair, sprites, _AXES.index(name[-2:]))
        if name not in fields:
            raise InterventionError(
                f"{name!r} is not a variable of {sprites.name}"
                f"{self._why_constant(sprites, name)}: {choices(name, fields)}"
            )
        return Target(fields[name], sprites)

    def _why_constant(self, sprites: Selection, name: str) -> str:
        kind = self._compiled.book.kinds[sprites.kinds[0]]
        if name in kind.own or name in vars(kind.traits):
            return ", but a parameter, which is a constant unless an intervention sets it"
        return ""

    def split(self, text: str) -> tuple[Selection, str]:
        """The sprites that a target starts with, and what follows their name."""
        if named := leading_name(text):
            return self.sprite(named.text), text[len(named.text) + 1 :]
        for name in sorted(self.families, key=len, reverse=True):
            if f"{text}.".startswith(f"{name}."):
                return Selection(name, self.families[name]), text[len(name) + 1 :]
        head = text.partition(".")[0]
        valid = [
            *self.families,
            "win",
            "loss",
            "rule.LINE",
            "cell.X,Y",
            *(each for each in self.world if role_of(each) is not Role.SWITCH),
        ]
        raise InterventionError(f"there is no sprite or variable named {head!r}: {choices(head, valid)}")

    def sprite(self, name: str) -> Selection:
        """Any name that is well formed and starts from the level. Whether it is ever born depends on play."""
        parts = leading_name(name)
        if not parts or parts.text != name:
            raise InterventionError(f"{name!r} is not a sprite's name, such as enemy#0 or alien#2/bomb:40")
        if _CELL.fullmatch(parts.root):
            kind, lineage = "", cell_lineage(*map(int, parts.root.removeprefix("cell.").split(",")))
        elif "#" in parts.root:
            kind, lineage = self._from_level(parts.root)
        else:
            kind, _, digits = parts.root.rpartition("~")
            lineage = int(digits, 16)
        *parents, kind = kind, *(each.kind for each in parts.births)
        if kind not in self._program.kinds:
            valid = [each.name for each in self._program.kinds.values() if each.is_sprite]
            raise InterventionError(f"no sprite can be named {name}; for its type, {choices(kind, valid)}")
        return Selection(name, (kind,), parts.lineage(lineage), parts.births, tuple(parents))

    def _from_level(self, name: str) -> tuple[str, int]:
        type_name, _, number = name.rpartition("#")
        members = self._members.get(type_name)
        if not members:
            placed = [name for name, found in self._members.items() if found]
            raise InterventionError(
                f"the level has no sprite of type {type_name!r}: {choices(type_name, placed)}"
            )
        if len(number) > 9 or int(number) >= len(members):
            valid = f"{type_name}#0" + (f" to {type_name}#{len(members) - 1}" if len(members) > 1 else "")
            raise InterventionError(f"the level has no {name}, only {valid}")
        return members[int(number)]
