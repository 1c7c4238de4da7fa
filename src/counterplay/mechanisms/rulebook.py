"""A game's text bound to the mechanisms: kinds, rules and terminations with their constants."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from counterplay.ir import nodes as ir
from counterplay.ir.language import Variable, Vector, named
from counterplay.ir.roles import Role
from counterplay.mechanisms.declarations import CREATED, CREATED_WITH_FAMILY, Declared, Mechanisms
from counterplay.mechanisms.extremes import TICKS_ASSUMED, is_confined, may_overflow_in
from counterplay.mechanisms.kinds import NONE, SINGLE_KEYS, Kind, Traits
from counterplay.mechanisms.parameters import (
    Place,
    entries,
    is_listed,
    is_of_the_type,
    most_repeats,
    sharing_sites,
    type_field,
    world_fields,
)
from counterplay.mechanisms.rules import Ending, EndingTraits, Rule, RuleTraits
from counterplay.mechanisms.state import field_of
from counterplay.vgdl import game as vgdl
from counterplay.vgdl.vocabulary import Kind as Holds

_Common = TypeVar("_Common", Traits, RuleTraits, EndingTraits)


@dataclass(frozen=True)
class Pass:
    """One sweep of one rule over one pair of families, or along the edge if `second` is None."""

    rule: Rule
    first: Kind
    second: Kind | None
    site: str
    repetition: int = 0


@dataclass(frozen=True)
class Limits:
    """Where a game is ended from outside its own rules."""

    last_tick: int
    log: int
    """The most messages that the reference engine may log."""
    is_ours: bool = False
    """Whether the engine has no limit on ticks, so that ours cuts a game off and leaves it undecided."""

    @property
    def ticks(self) -> int:
        """As users know it. GVGAI plays one more."""
        return self.last_tick + self.is_ours


def _kept_field(name: str, start: object) -> ir.Field:
    return named((start if isinstance(start, Variable) else Variable(start)).field, name)


def _common(traits: type[_Common], values: Mapping[str, Any]) -> _Common:
    return traits(**{each.name: values[each.name] for each in fields(traits)})


class Rulebook:
    """As GVGAI binds them. Another dialect's is a subclass."""

    common: tuple[type, type, type] = Traits, RuleTraits, EndingTraits
    """The parameters that all classes, all effects and all terminations take."""
    all_avatars_obey = False
    """Whether every avatar takes the action, and not only the player's own."""
    keeps_dead_avatars = True
    offered: tuple[str, ...] | None = None
    """The player's actions, if they do not depend on its avatar."""
    action_codes: tuple[str, ...] = SINGLE_KEYS

    def __init__(
        self, game: vgdl.Game, mechanisms: Mechanisms, limits: Limits, opened: Collection[Place] = ()
    ) -> None:
        self.game, self.mechanisms, self.limits, self.opened = game, mechanisms, limits, opened
        self.open_fields: dict[ir.Field, None] = {}
        """Those of the rules, the terminations and whole types."""
        self._of_types: dict[Place, ir.Load] = {}
        self._sharing_sites = sharing_sites(game)
        self.players = range(game.players)
        self.counters = range(game.counters)
        self.kinds = {name: Kind(name, each.id, each.location.line) for name, each in game.types.items()}
        self._offspring: dict[Kind | None, list[Kind]] = {}
        self._sites: Counter[str] = Counter()
        self._resources: dict[str, None] = {}
        for each in game.types.values():
            self._link(each)
        for each in game.types.values():
            self._bind(each)
        rules = [self._rule(each, each.effect) for each in game.rules]
        self.rules = tuple(rule for rule in rules if rule.traits.enabled)
        self.endings = tuple(self._ending(*each) for each in enumerate(game.terminations))
        self.resources = tuple(self._resources)
        self._limiting = self._limiting_kinds()
        self.resource_limits = {
            name: kind.own["limit"]
            for name, kind in self._limiting.items()
            if (kind.name, "limit") not in self.opened
        }
        self._find_products()
        self._find_possible()
        may_overflow = may_overflow_in(game)
        kept = {name: _kept_field(name, start) for each in mechanisms for name, start in each.keeps.items()}
        for kind in self.kinds.values():
            kind.may_overflow, kind.kept = may_overflow, kept
        self.order = tuple(kind for name in game.type_order if (kind := self.kinds[name]).can_exist)
        self.sprite_kinds = tuple(kind for kind in self.kinds.values() if kind.can_exist)
        self.avatars = tuple(kind for kind in self.sprite_kinds if kind.is_avatar)
        self.timers = tuple(self._timers())
        self.records = tuple(rule.queue for rule in self.timers if rule.queue)
        """The kinds that are no sprites."""
        self.passes = tuple(self._passes())

    @property
    def is_confined(self) -> bool:
        is_short = self.limits.last_tick <= TICKS_ASSUMED
        return is_short and not self.opened and is_confined(self.game, self.sprite_kinds)

    def _limiting_kinds(self) -> dict[str, Kind]:
        """By resource."""
        return {
            kind.own["resource_name"]: kind
            for kind in self.kinds.values()
            if kind.mechanism and kind.mechanism.name == "Resource"
        }

    def kind(self, name: str) -> Kind:
        return self.kinds.get(name) or Kind(name, problem=f"the type '{name}' is not defined")

    def limit_of(self, resource: str) -> Any:
        """How much of it a sprite can hold."""
        kind = self._limiting.get(resource)
        return self._of_types.get(Place(kind.name, "limit"), kind.own["limit"]) if kind else 0

    def singleton_marks(self, kind: Kind) -> list[tuple[Kind, Any]]:
        """Those among a type and its ancestors that may be singletons, each with whether it is."""
        lineage = (self.kinds[name] for name in (*self.game.types[kind.name].ancestors, kind.name))
        marks = {each: self._of_types.get(Place(each.name, "singleton")) for each in lineage}
        return [(each, mark or True) for each, mark in marks.items() if mark or each in kind.singletons]

    def _open_for_type(self, place: Place, start: Any) -> None:
        if place in self.opened:
            self._of_types[place] = ir.Load(None, type_field(place, start))
            self.open_fields[self._of_types[place].field] = None

    def _values(
        self, declared: Mapping[str, Declared], written: vgdl.Parameters, owner: Kind | None = None
    ) -> dict[str, Any]:
        values = {name: each.default for name, each in declared.items()}
        for name, value in written.items():
            if name in declared:
                values[name] = self._convert(declared[name], value, owner)
        return values

    def _line_values(
        self, declared: Mapping[str, Declared], written: vgdl.Parameters, owner: str
    ) -> dict[str, Any]:
        values = self._values(declared, written)
        for name in (name for name in declared if Place(owner, name) in self.opened):
            fields = world_fields(Place(owner, name), entries(declared[name], values[name], self.game))
            self.open_fields.update(dict.fromkeys(fields))
            loads = tuple(ir.Load(None, each) for each in fields)
            values[name] = loads if is_listed(declared[name]) else loads[0]
        return values

    def _convert(self, declared: Declared, value: Any, owner: Kind | None) -> Any:
        if declared.kind is Holds.DIRECTION:
            return Vector(float(value[0]), float(value[1]))
        if declared.kind not in (Holds.TYPE, Holds.TYPES, Holds.RESOURCE, Holds.RESOURCES):
            return value
        is_list = declared.kind in (Holds.TYPES, Holds.RESOURCES)
        names = tuple(value.rstrip(",").split(",")) if is_list else (value,)
        if declared.kind in (Holds.RESOURCE, Holds.RESOURCES):
            self._resources.update(dict.fromkeys(names))
            return names if is_list else value
        kinds = tuple(map(self.kind, names))
        if CREATED in declared.marks:
            self._offspring.setdefault(owner, []).extend(kinds)
        if CREATED_WITH_FAMILY in declared.marks:
            self._offspring.setdefault(owner, []).extend(
                each for each in kinds[0].family if each not in kinds
            )
        return kinds if is_list else kinds[0]

    def _link(self, source: vgdl.SpriteType) -> None:
        kind = self.kinds[source.name]
        kind.family = tuple(self.kinds[name] for name in source.family)
        lineage = (*source.ancestors, source.name)
        kind.singletons = tuple(self.kinds[name] for name in lineage if self.game.types[name].singleton)
        kind.logged = source.logged
        self._open_for_type(Place(source.name, "singleton"), source.singleton)

    def _open(self, kind: Kind, declared: Mapping[str, Declared], values: Mapping[str, Any]) -> None:
        opened = {name: each for name, each in declared.items() if (kind.name, name) in self.opened}
        kind.open = {name: field_of(each) for name, each in opened.items() if not is_of_the_type(each)}
        for name in kind.own.keys() & (opened.keys() - kind.open.keys()):
            self._open_for_type(Place(kind.name, name), values[name])

    def _bind(self, source: vgdl.SpriteType) -> None:
        kind = self.kinds[source.name]
        if source.class_name is None:
            kind.problem = f"the type '{kind}' has no known class"
            return
        mechanism = self.mechanisms.sprite_classes[source.class_name]
        declared = mechanism.parameters(Traits)
        written = source.parameters
        if source.class_name == "Resource":
            written = {"resource_name": source.name, **written}
        values = self._values(declared, written, kind)
        traits = _common(Traits, values)
        kind.shape = "block" if kind.name == "wall" else mechanism.shape
        kind.mechanism, kind.actions, kind.walks = mechanism, mechanism.actions, mechanism.walks
        kind.is_avatar = bool(mechanism.actions)
        kind.own = {name: value for name, value in values.items() if not hasattr(traits, name)}
        self._open(kind, declared, values)
        kind.traits = replace(
            traits,
            cooldown=max(traits.cooldown, 1),
            is_oriented=traits.is_oriented or traits.orientation != NONE,
        )
        if missing := [name for name, each in declared.items() if each.required and name not in written]:
            kind.problem = f"the {mechanism.name} '{kind}' has no {missing[0]}"

    def _rule(self, source: vgdl.Rule, effect: str, *, is_delayed: bool = False) -> Rule:
        mechanism = self.mechanisms.effects[effect]
        owner = Role.SWITCH.of(source.location.line)
        declared = mechanism.parameters(RuleTraits)
        values = self._line_values(declared, source.parameters, owner)
        rule = Rule(source.location.line, mechanism, _common(RuleTraits, values), values, first=None)
        rule.written = {name: source.parameters.get(name, each.default) for name, each in declared.items()}
        if not is_delayed:
            rule.first = self.kind(source.first) if source.first else None
            rule.seconds = tuple(map(self.kind, source.seconds))
            rule.edges, rule.timed = source.edges, source.timed
            if mechanism.delays:
                rule.delayed = self._rule(source, values["ftype"], is_delayed=True)
        return rule

    def _ending(self, index: int, source: vgdl.Termination) -> Ending:
        mechanism = self.mechanisms.terminations[source.name]
        owner = Role.TERMINAL.of(index)
        values = self._line_values(mechanism.parameters(EndingTraits), source.parameters, owner)
        return Ending(source.location.line, mechanism, _common(EndingTraits, values), values)

    def _find_products(self) -> None:
        for kind in self.kinds.values():
            named = kind.own.get("stype")
            if isinstance(named, Kind):
                kind.stype, kind.products = named, (named,)
            elif "stypeMissile" in kind.own:
                kind.stype = self.kind(named) if named else None
                kind.products = tuple(dict.fromkeys(kind.own["stypeMissile"] or ()))
        for rule in (each.delayed or each for each in self.rules):
            if rule.effect.name == "updateSpawnType":
                for kind in rule.values["spawnPoint"].family:
                    kind.products = tuple(dict.fromkeys((*kind.products, rule.values["stype"])))

    def _find_possible(self) -> None:
        mapped = [name for mapping in self.game.mappings.values() for name in mapping.types]
        pending = [*map(self.kind, ["wall", *mapped]), *self._offspring.get(None, [])]
        while pending:
            kind = pending.pop()
            if not kind.can_exist and not kind.problem:
                kind.can_exist = True
                pending.extend(self._offspring.get(kind, []))

    def _site(self, first: object, second: object, rule: Rule, repetition: int | None = None) -> str:
        name = f"{first} {second} {rule.effect.name}"
        is_in_text = rule.written["enabled"] and (repetition is None or repetition < rule.written["repeat"])
        if not is_in_text and rule.line in self._sharing_sites:
            # A pass that only an intervention adds must not renumber those of the text.
            name += " added"
        self._sites[name] += 1
        return f"{name} {self._sites[name]}"

    def _timers(self) -> Iterator[Rule]:
        for rule in self.rules:
            for name, timer in (("timer", rule if rule.timed else None), ("delay", rule.delayed)):
                if timer:
                    timer.queue = Kind(f"{name}:{rule.line}", line=rule.line, is_sprite=False, can_exist=True)
                    timer.site = self._site(rule.first, name, timer)
                    yield timer

    def _passes(self) -> Iterator[Pass]:
        yield from self._edge_passes()
        yield from self._collision_passes()

    def _edge_passes(self) -> Iterator[Pass]:
        # Quirk of VGDLParser.parseInteractionSet: a type with k edge rules runs all of them k times.
        listed = [rule for rule in self.rules for _ in range(rule.edges)]
        for source in self.game.rules:
            for rule in listed * source.edges:
                if rule.first and rule.first.name == source.first:
                    yield Pass(rule, rule.first, None, self._site(rule.first, "EOS", rule))

    def _collision_passes(self) -> Iterator[Pass]:
        # Quirk of VGDLParser.parseInteractionSet: all the effects of a pair run where the pair is first
        # mentioned.
        pairs: dict[tuple[str | None, str], list[tuple[Rule, int]]] = {
            (source.first, second): [] for source in self.game.rules for second in source.seconds
        }
        for rule in self.rules:
            place, repeats = Place(Role.SWITCH.of(rule.line), "repeat"), rule.written["repeat"]
            repeats = most_repeats(place, repeats, self.opened) if place in self.opened else repeats
            for second in rule.seconds:
                pairs[str(rule.first), second.name] += [(rule, repetition) for repetition in range(repeats)]
        for (first, name), rules in pairs.items():
            for rule, repetition in rules:
                site = self._site(first, name, rule, repetition)
                yield Pass(rule, self.kind(str(first)), self.kind(name), site, repetition)
