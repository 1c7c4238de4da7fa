"""A game's text bound to the mechanisms of a Python dialect."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Annotated, Any

from counterplay.ir.language import Vector
from counterplay.ir.roles import Role
from counterplay.mechanisms.declarations import COUNTED, Declared
from counterplay.mechanisms.kinds import (
    ACTIONS,
    GRID,
    NONE,
    SINGLE_KEYS,
    Kind,
    Looks,
    ShapingInt,
    Target,
    Traits,
    TypeFlag,
)
from counterplay.mechanisms.rulebook import Pass, Rulebook
from counterplay.mechanisms.rules import Ending, EndingTraits, Rule, RuleTraits, Winners
from counterplay.vgdl import game as vgdl
from counterplay.vgdl.python.game_reader import ANYWHERE, EDGE
from counterplay.vgdl.vocabulary import Kind as Holds

Count = Annotated[float, Holds.REAL, COUNTED]
"""The engines take a real wherever they take a number."""

_COLOURED = "colors/"


@dataclass(frozen=True)
class SpriteParameters(Looks):
    """Those that every class takes. A sprite may have no orientation, speed or strength at all."""

    speed: float = 0.0
    cooldown: Count = 0
    orientation: Vector | None = None
    is_static: bool = False
    only_active: bool = False
    physicstype: ShapingInt = GRID
    mass: float = 1.0
    strength: float = 0.0
    singleton: TypeFlag = False
    stype: Target | None = None
    name: Target | None = None


@dataclass(frozen=True)
class RuleParameters:
    scoreChange: float = 0.0


@dataclass(frozen=True)
class EndingParameters:
    win: Winners
    scoreChange: float = 0.0


@dataclass(frozen=True)
class PythonPass(Pass):
    anywhere: bool = False
    """With no `second`: whether it is for the sprites that are on the screen, and not for the others."""
    fault: str = ""
    """Why the engine cannot run its effect, if it cannot."""

    @property
    def name(self) -> str:
        second = self.second or (ANYWHERE if self.anywhere else EDGE)
        return f"{self.first} {second} > {self.rule.effect.name}"


def members(kind: Kind | None) -> tuple[Kind, ...]:
    """The types that a name stands for."""
    return tuple(each for each in kind.family if each.can_exist) if kind else ()


def is_group(kind: Kind) -> bool:
    return kind.is_defined and kind.mechanism is None


def is_oriented_class(kind: Kind) -> bool:
    return "orientation" in kind.sprite_class.defaults


class PythonRulebook(Rulebook):
    common = SpriteParameters, RuleParameters, EndingParameters
    all_avatars_obey = True
    keeps_dead_avatars = False
    is_confined = False
    defers: bool
    """Whether kills, spawns and changes of resources wait for the end of the tick."""
    passes: tuple[PythonPass, ...]

    # What the rules can do, which `survey` finds by staging them.
    displaced: frozenset[Kind] = frozenset()
    """The kinds that a rule can move other than back."""
    graves: Mapping[Kind, Kind] = {}
    """For a kind whose sprites are numbered and can be killed, the records of the dead."""

    @cached_property
    def pushers(self) -> dict[Kind, tuple[Kind, ...]]:
        """By kind, those that can be in a chain of pushers with it."""
        chains: dict[Kind, set[Kind]] = defaultdict(set)
        for each in (each for each in self.passes if each.second and each.rule.effect.pushes):
            linked = {*members(each.first), *members(each.second)}
            linked = linked.union(*(chains[kind] for kind in linked))
            chains.update(dict.fromkeys(linked, linked))
        return {kind: tuple(each for each in self.order if each in chains[kind]) for kind in self.order}

    def _convert(self, declared: Declared, value: Any, owner: Kind | None) -> Any:
        if COUNTED in declared.marks and float(value).is_integer():
            return int(value)
        return super()._convert(declared, value, owner)

    def _bind(self, source: vgdl.SpriteType) -> None:
        kind = self.kinds[source.name]
        if source.fault or source.class_name is None:
            kind.problem = source.fault.message if source.fault else f"the type '{kind}' has no known class"
            return
        mechanism = self.mechanisms.sprite_classes[source.class_name]
        declared = mechanism.parameters(SpriteParameters)
        # Quirk of VGDLSprite.__init__: a speed of 0 leaves the class's own.
        written = {name: value for name, value in source.parameters.items() if name != "speed" or value}
        if "res_type" in declared:
            written.setdefault("res_type", source.name)
        values = self._values(declared, written, kind)
        kind.own = {name: value for name, value in values.items() if name != "orientation"}
        self._open(kind, declared, values)
        given = {*written, *mechanism.defaults, *(name for owner, name in self.opened if owner == kind.name)}
        kind.lacks = frozenset({"speed", "strength", "limit"} - given)
        kind.traits = replace(
            Traits(**{each.name: values[each.name] for each in fields(Traits) if each.name in values}),
            orientation=values["orientation"] or NONE,
            is_oriented=values["orientation"] is not None,
            color=values["color"] or values["img"].partition(_COLOURED)[2],
        )
        kind.shape = "block" if kind.name == "wall" else mechanism.shape
        kind.mechanism, kind.actions, kind.is_avatar = mechanism, mechanism.actions, bool(mechanism.actions)

    def _rule(self, source: vgdl.Rule, effect: str, *, is_delayed: bool = False) -> Rule:
        mechanism = self.mechanisms.effects[effect]
        declared = mechanism.parameters(RuleParameters)
        # A default that names a type is looked up as a written one is.
        named = {name: each.default for name, each in declared.items() if each.creates and each.default}
        written: dict[str, Any] = {**named, **source.parameters}
        values = self._line_values(declared, written, Role.SWITCH.of(source.location.line))
        first = self.kind(str(source.first))
        for kind in first.family if mechanism.clones else ():
            self._offspring.setdefault(kind, []).extend(filter(None, [kind.own.get("name")]))
        traits = RuleTraits(scoreChange=f"{written.get('scoreChange', 0):g}")
        seconds = tuple(map(self.kind, source.seconds))
        by_the_text = vars(traits) | self._values(declared, written)
        line = source.location.line
        return Rule(line, mechanism, traits, values, first, seconds, source.edges, written=by_the_text)

    def _ending(self, index: int, source: vgdl.Termination) -> Ending:
        mechanism = self.mechanisms.terminations[source.name]
        declared = mechanism.parameters(EndingParameters)
        values = self._line_values(declared, source.parameters, Role.TERMINAL.of(index))
        return Ending(
            source.location.line, mechanism, EndingTraits(values.get("limit", 0), values["win"]), values
        )

    def limit_of(self, resource: str) -> Any:
        """None if it has no limit."""
        return super().limit_of(resource) if resource in self._limiting else None

    def _limiting_kinds(self) -> dict[str, Kind]:
        limited = (
            kind for kind in self.kinds.values() if "res_type" in kind.own and "limit" not in kind.lacks
        )
        return {kind.own["res_type"]: kind for kind in limited}

    def _passes(self) -> Iterator[PythonPass]:
        """In file order."""
        for source, rule in zip(self.game.rules, self.rules, strict=True):
            assert rule.first is not None
            for name in source.partners:
                second = None if name in (EDGE, ANYWHERE) else self.kind(name)
                site = self._site(rule.first, name, rule)
                yield PythonPass(
                    rule, rule.first, second, site, anywhere=name == ANYWHERE, fault=source.fault
                )


class InferRulebook(PythonRulebook):
    defers = True
    offered = ("UP", "DOWN", "LEFT", "RIGHT", "USE")


class PyRulebook(PythonRulebook):
    defers = False

    def _find_possible(self) -> None:
        super()._find_possible()
        classes = (self.game.types[name].class_name for name in self.game.type_order)
        menus = (self.mechanisms.sprite_classes[name].actions for name in classes if name)
        self.offered = tuple(name for name in next(filter(None, menus), ()) if name != "NIL")
        self.action_codes = SINGLE_KEYS if set(self.offered) <= set(SINGLE_KEYS) else ACTIONS
