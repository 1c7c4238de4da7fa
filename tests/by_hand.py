"""Working a tick out from the equations alone, as their notation says, to hold against the evaluator."""

import math
import random

from counterplay.inference.verification.scenes import Director
from counterplay.inference.verification.search import reached_scenes
from counterplay.inference.verification.trials import ScenePlayer
from counterplay.inference.verification.values import Values
from counterplay.ir import nodes as ir
from counterplay.ir import noise
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Evaluator, Record
from counterplay.scm.clauses import Assignment, Birth, Departure, Each, Fold, Group, Repeat, When
from counterplay.scm.terms import Sort


def _pixels(speed, block, counts_as_one):
    trunc = OPERATIONS["trunc"]
    return trunc((1 if speed == counts_as_one else speed) * block) or trunc(speed)


def _length(vector):
    return math.sqrt(vector[0] * vector[0] + vector[1] * vector[1])


# Written from the glossary's words.
FUNCTIONS = {
    **OPERATIONS,
    "stride": lambda speed, block: _pixels(speed, block, 0),
    "glide": lambda speed, block: _pixels(speed, block, -1),
    "length": _length,
    "unit": lambda v: (0, 0) if _length(v) == 0 else (v[0] / _length(v), v[1] / _length(v)),
    "sign": lambda x: (x > 0) - (x < 0),
    "distance": lambda p, q: abs(p[0] - q[0]) + abs(p[1] - q[1]),
    "outside": lambda p, s, screen: any(p[i] < 0 or p[i] + s[i] > screen[i] for i in (0, 1)),
}


def _drawn(site, owner, partner, options, salt):
    """Keyed by ids, which both sides hand out in the same order."""
    roll = noise.mix(
        site.key + salt + 1009 * owner.values["id"] + (partner.values["id"] << 20 if partner else 0)
    )
    if site.law is ir.Law.FLIP:
        return roll % 2 == 0
    if site.law is ir.Law.UNIFORM:
        return roll % site.options
    return options[roll % len(options)] if options else -1


class _Oracle(Evaluator):
    salt = 0

    def draw(self, draw, offers):
        partner = draw.partner and self.locals[draw.partner]
        return _drawn(draw.site, self.locals[draw.owner], partner, [value for value, _ in offers], self.salt)


class Reader:
    def __init__(self, structure, state, routes, salt):
        self.kinds, self.state, self.routes, self.salt = structure.program.kinds, state, routes, salt
        self.running = {}
        for step in structure.steps:
            self.first_newborn = state.world.values["next_id"]
            self.clauses(step.body, {})

    def clauses(self, body, bound):
        bound = dict(bound)
        for clause in body:
            match clause:
                case Group():
                    changes = []
                    self.items(clause.body, bound, changes)
                    for change, *arguments in changes:
                        change(*arguments)
                case When():
                    self.clauses(
                        clause.body if self.value(clause.condition, bound) else clause.otherwise, bound
                    )
                case Repeat():
                    while self.value(clause.condition, bound):
                        self.clauses(clause.body, bound)
                case Fold():
                    for inner in self.members(clause.sprite, clause.condition, bound):
                        self.clauses(clause.body, inner)
                case Departure():
                    for name, group in self.state.groups.items():
                        group[:] = [each for each in group if each.values[self.kinds[name].presence.name]]

    def items(self, body, bound, changes):
        for item in body:
            if isinstance(item, Each):
                for inner in self.members(item.sprite, item.condition, bound):
                    self.items(item.body, inner, changes)
            elif isinstance(item, Birth) and self.value(item.condition, bound):
                kind = self.kinds[item.sprite.kinds[0]]
                new = bound[item.sprite] = Record(
                    kind.name, {each.name: kind.start_value(each) for each in kind.fields}
                )
                if kind.is_sprite:
                    new.values["id"] = self.state.world.values["next_id"]
                    self.state.world.values["next_id"] += 1
                new.values |= {field.name: self.value(value, bound) for field, value in item.values}
                changes.append((self.state.groups[kind.name].append, new))
        for item in (each for each in body if isinstance(each, Assignment)):
            value = self.value(item.value, bound)
            if item.target.op == "running":
                changes.append((self.running.__setitem__, item.target, value))
            else:
                sprite, field = item.target.detail
                changes.append((bound.get(sprite, self.state.world).values.__setitem__, field.name, value))

    def members(self, binder, condition, bound):
        found = []
        for sprite in (each for kind in binder.kinds for each in self.state.groups[kind]):
            number, inner = sprite.values["id"], bound | {binder: sprite}
            is_out = (
                sprite is bound.get(binder.other_than)
                or (binder.old_only and number >= self.first_newborn)
                or (binder.control and number != self.state.world.values[binder.control.name])
            )
            if not is_out and self.value(condition, inner):
                found.append(inner)
        return found

    def value(self, term, bound):
        known = {}

        def of(term):
            if term not in known:
                known[term] = self.operate(term, bound, of)
            return known[term]

        return of(term)

    def operate(self, term, bound, of):
        arguments, detail = term.arguments, term.detail
        match term.op:
            case "const":
                return detail
            case "read":
                return (bound[detail.sprite] if detail.sprite else self.state.world).values[detail.field.name]
            case "parameter":
                return detail.values[detail.sprite.kinds.index(bound[detail.sprite].kind)]
            case "running":
                return self.running[term]
            case "population":
                return len(self.state.groups[detail])
            case "select":
                return of(arguments[1] if of(arguments[0]) else arguments[2])
            case "and" | "or":
                return (all if term.op == "and" else any)(map(of, arguments))
            case "lookup":
                index = of(arguments[0])
                return detail.entries[index if 0 <= index < len(detail.entries) else -1]
            case "option":
                return (of(arguments[0]),)
            case "add" if term.sort is Sort.OPTIONS:
                return of(arguments[0]) + of(arguments[1])
            case "draw":
                options = of(arguments[0]) if arguments else ()
                return _drawn(detail.site, bound[detail.owner], bound.get(detail.partner), options, self.salt)
            case "route":
                return self.routes.first_step(*map(of, arguments))
            case "exists" | "count":
                count = len(self.members(detail, arguments[0], bound))
                return count if term.op == "count" else count > 0
            case "sum" | "least":
                values = [
                    self.value(arguments[1], inner) for inner in self.members(detail, arguments[0], bound)
                ]
                if term.op == "least":
                    return min([of(arguments[2]), *values])
                return sum(values, () if term.sort is Sort.OPTIONS else 0)
        return FUNCTIONS[term.op](*map(of, arguments))


def scenes_of(model, count, seed=0):
    """Crowded little scenes, some cut from play and some arranged."""
    chance = random.Random(seed)
    reached = list(reached_scenes(model, chance, plays=1))
    values = Values(model.structure, [each.state for each in reached], chance)
    director = Director(
        model.structure, ScenePlayer(model.structure, model.arena.routes), reached[0].state, values, chance
    )
    kinds = list(model.program.kinds)
    avatars = [each.name for each in model.compiled.book.avatars]
    for index in range(count):
        if index % 4:
            yield director.arranged([*chance.choices(kinds, k=8), *chance.choices(avatars, k=model.players)])
        else:
            scene = director.cropped(chance.choice(reached))
            director.improvise(scene)
            director.disturb(scene)
            yield scene


def _variables(structure, state):
    for (kind, name), variable in structure.slots.items():
        if variable.name in structure.variables and not variable.is_exogenous and name[0] != "#":
            yield (
                (kind, name),
                [each.values[name] for each in (state.groups[kind] if kind else [state.world])],
            )


def disagreement(model, scene, salt=0):
    """The first variable whose equations and evaluator give different values at t+1, or None."""
    structure, routes = model.structure, model.arena.routes
    expected, found = scene.state.copy(), scene.state.copy()
    oracle = _Oracle(model.program, expected, routes)
    oracle.salt = salt
    oracle.tick(())
    if expected.fault or expected.world.values["crowded"]:
        return None
    Reader(structure, found, routes, salt)
    for (slot, wanted), (_, got) in zip(
        _variables(structure, expected), _variables(structure, found), strict=True
    ):
        if wanted != got and "nan" not in repr(wanted):
            return f"{slot}: the equations give {got}, the evaluator {wanted}"
    return None
