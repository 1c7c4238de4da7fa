"""From what a theory has wrong to the pairs that may be to blame, and to the values worth trying."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from counterplay.learn.catalogue import FIRST, OTHER, RESOURCES, SECOND, TYPES, Effect
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.library import sort_of
from counterplay.learn.scenes import Aspect, Error, Pair, Scene, Verdict
from counterplay.learn.theory import Clause, Rule, Theory, named, unordered
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter

SCORE_CHANGE = "scoreChange"
TIMING = ("timer", "nextExecution", "repeating")
UNDONE = {Aspect.SURVIVED: Aspect.DIED, Aspect.UNBORN: Aspect.BORN}
"""What a rule must have done to cause these errors."""
_LEAST_PRECISION, _LEAST_REMOTE_PRECISION = 0.06, 0.5
_WEIGHT_OF_REMOTE, _MERIT_OF_A_TIMER = 0.2, 0.02
_CHANCES = (0.5, 0.2, 0.1)


class Complaint(NamedTuple):
    """One sort of error, put down to one unordered pair of types."""

    kind: str
    aspect: Aspect
    pair: Pair


Cases = list[tuple[Scene, Error]]


def pairs_in(scene: Scene, verdict: Verdict) -> set[Pair]:
    return {unordered(*pair) for pair in (*scene.contacts, *verdict.pairs)}


def _touched(scene: Scene, verdict: Verdict, record: Mapping[str, Any]) -> set[Pair]:
    kinds = {each["kind"] for each in scene.grid.touching(record, record["position"])}  # type: ignore[arg-type]
    kinds |= verdict.met.get(record["id"], set())
    kinds |= {EDGE} if scene.tick.before.is_outside(record["position"]) else set()
    return {unordered(record["kind"], each) for each in kinds}


def record_in(scene: Scene, error: Error) -> dict[str, Any] | None:
    return next((each for each in scene.groups.get(error.kind, ()) if each["id"] == error.number), None)


def suspects(scene: Scene, verdict: Verdict, error: Error) -> set[Pair]:
    """The contacts at the place of an error."""
    if error.aspect in (Aspect.SCORE, Aspect.UNBORN):
        return {unordered(*rule.pair) for rule, _, _ in verdict.fired}
    if record := record_in(scene, error):
        beside = [each for each in scene.anomalies if each["id"] in verdict.met and each is not record]
        found = _touched(scene, verdict, record)
        return found.union(
            *(
                _touched(scene, verdict, each)
                for each in beside
                if unordered(each["kind"], error.kind) in found
            )
        )
    (x, y), reach = scene.tick.after.sprites[error.number].position, scene.grid.block
    near = scene.grid.touching(None, (x, y))
    if not any(each["id"] not in scene.tick.after.sprites for each in near):
        around = ((x + dx * reach, y + dy * reach) for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0)))
        near += [each for at in around for each in scene.grid.touching(None, at)]
    return set().union(*(_touched(scene, verdict, each) for each in near))


def _precision(complaint: Complaint, cases: Cases, scenes: Collection[Scene]) -> float:
    """The share of the pair's contacts that have the error."""
    pair = complaint.pair if complaint.pair[0] == complaint.kind else complaint.pair[::-1]
    if pair[0] != complaint.kind or complaint.aspect in (Aspect.BORN, Aspect.UNBORN):
        contacts = sum(
            min(len(scene.contacts.get(each, "?")) for each in (pair, pair[::-1])) for scene in scenes
        )
        return min(len({scene for scene, _ in cases}) / max(contacts, 1), 1.0)
    return min(len(cases) / max(sum(len(scene.contacts.get(pair, "?")) for scene in scenes), 1), 1.0)


def complaints(
    blame: Mapping[Scene, Mapping[Error, set[Pair]]],
    pairs: Mapping[Scene, set[Pair]],
    scenes_of: Mapping[Pair, Collection[Scene]],
) -> list[tuple[Complaint, Cases]]:
    """The likeliest first: a pair is the more suspect the fewer of its scenes are without the error."""
    near: dict[Complaint, Cases] = defaultdict(list)
    scenes: dict[tuple[str, Aspect], dict[Scene, Error]] = defaultdict(dict)
    for scene, errors in blame.items():
        for error, suspected in errors.items():
            scenes[error[:2]].setdefault(scene, error)
            for pair in sorted(suspected):
                near[Complaint(error.kind, error.aspect, pair)].append((scene, error))
    ranked = []
    for complaint, cases in near.items():
        count = len({scene for scene, _ in cases})
        if (precision := _precision(complaint, cases, scenes_of.get(complaint.pair, ()))) >= _LEAST_PRECISION:
            # Of two types that are equally suspect, the rarer is the likelier.
            crowd = sum(len(cases[0][0].groups.get(each, ())) for each in complaint.pair)
            ranked.append((precision**2 * (1 + math.log(count)) - 1e-6 * crowd, complaint, cases))
    for (kind, aspect), found in scenes.items():
        if aspect in UNDONE:
            continue
        for pair, count in sorted(Counter(pair for scene in found for pair in pairs[scene]).items()):
            complaint = Complaint(kind, aspect, pair)
            if (
                complaint not in near
                and (precision := count / len(scenes_of[pair])) >= _LEAST_REMOTE_PRECISION
            ):
                cases = [each for each in found.items() if pair in pairs[each[0]]]
                ranked.append((_WEIGHT_OF_REMOTE * precision**2 * (1 + math.log(count)), complaint, cases))
        if aspect not in (Aspect.POSITION, Aspect.ORIENTATION, Aspect.SCORE, Aspect.BORN):
            ranked.append((_MERIT_OF_A_TIMER, Complaint(kind, aspect, (kind, CLOCK)), list(found.items())))
    # A score is the last thing to mend, since the rule that pays it may not be known yet.
    ranked.sort(key=lambda each: (each[1].aspect is Aspect.SCORE, -each[0]))
    return [(complaint, cases) for _, complaint, cases in ranked]


def roles_of(kind: str, aspect: Aspect, pair: Pair) -> set[str]:
    roles = {role for role, each in zip((FIRST, SECOND), pair, strict=True) if each == kind}
    return {OTHER} if aspect is Aspect.BORN or not roles else roles


class Proposer:
    """Fills in the parameters of effects from the cases of one complaint."""

    def __init__(
        self, theory: Theory, complaint: Complaint, cases: Cases, verdicts: Mapping[Scene, Verdict]
    ) -> None:
        self._theory, self._complaint, self._cases, self._verdicts = theory, complaint, cases, verdicts

    def _kinds(self, *aspects: Aspect) -> list[str]:
        """The types that most often have such an error where the complaint arises."""
        sets = (
            dict.fromkeys(each.kind for each in self._verdicts[scene].errors if each.aspect in aspects)
            for scene, _ in self._cases
        )
        counts = Counter(kind for kinds in sets for kind in kinds)
        return [kind for kind, count in counts.most_common(3) if count >= 0.3 * len(self._cases)]

    @cached_property
    def _fired(self) -> list[Rule]:
        rules = (
            rule
            for scene, error in self._cases
            for rule, *ids in self._verdicts[scene].fired
            if error.number in ids
        )
        return list(dict.fromkeys(rules))

    @cached_property
    def _born(self) -> list[str]:
        made = [
            name
            for rule in self._theory.rules
            if unordered(*rule.pair) == self._complaint.pair
            for name in rule.effect.names
        ]
        return list(dict.fromkeys((*self._kinds(Aspect.BORN), *made)))

    @cached_property
    def _numbers(self) -> list[int]:
        """How much the pair's sprites gain or lose, and the least and the most that they hold."""
        changes: Counter[int] = Counter()
        amounts: dict[tuple[str, str], list[int]] = defaultdict(list)
        for scene, _ in self._cases[:12]:
            for pair in (self._complaint.pair, self._complaint.pair[::-1]):
                firsts = (
                    scene.groups.get(pair[0], ())
                    if pair[1] == CLOCK
                    else scene.contacts.get(pair, {}).values()
                )
                for record in itertools.islice(firsts, 4):
                    old, seen = (
                        dict(record["held"], health=record["health"]),
                        scene.tick.after.sprites.get(record["id"]),
                    )
                    new = dict(seen.held, health=seen.health) if seen else old
                    for name in (*self._theory.resources, "health"):
                        changes[new.get(name, 0) - old.get(name, 0)] += 1
                        amounts[pair[0], name].append(old.get(name, 0))
        found = [sign * change for change, _ in changes.most_common(4) for sign in (1, -1) if change]
        found += [
            each
            for held in amounts.values()
            if any(held)
            for each in (min(held), max(held), min(held) + 1, max(held) - 1)
        ]
        return list(dict.fromkeys((*found, 1, 0)))[:12]

    def values(self, parameter: Parameter, effect: Effect) -> Sequence[Any]:
        if parameter.kind in TYPES:
            if parameter not in effect.needed:
                return ()
            if effect.guards:
                return [
                    named(each)
                    for each in dict.fromkeys(rule.second for rule in self._fired)
                    if each in self._theory.types
                ]
            wrong = self._kinds(
                *(aspect for role, aspect in effect.writes if role == OTHER and aspect is not Aspect.BORN)
            )
            return [named(each) for each in (self._born if parameter.creates else wrong)]
        if parameter.kind in RESOURCES:
            return [named(each) for each in self._theory.resources]
        if parameter.kind is Holds.EFFECT:
            return list(dict.fromkeys(rule.effect.name for rule in self._fired))
        if sort_of(parameter) is Holds.REAL:
            return (
                self._speeds
                if (OTHER, Aspect.SPEED) in effect.writes
                else _CHANCES
                if parameter.default == 1 and (OTHER, Aspect.BORN) in effect.writes
                else ()
            )
        return {Holds.BOOL: (True, False), Holds.INT: self._numbers}.get(sort_of(parameter), ())

    @cached_property
    def _speeds(self) -> list[float]:
        scene, error = self._cases[0]
        record, seen = record_in(scene, error), scene.tick.after.sprites.get(error.number)
        return [seen.speed, round(abs(seen.speed - record["speed"]), 6)] if record and seen else []

    def clauses(self, effect: Effect) -> Iterator[Clause]:
        names = [each.name for each in effect.needed]
        for values in itertools.product(*(self.values(each, effect) for each in effect.needed)):
            clause = Clause(effect.name).given(**dict(zip(names, values, strict=True)))
            yield from self._timings(clause) if self._complaint.pair[1] == CLOCK else (clause,)

    def _timings(self, clause: Clause) -> Iterator[Clause]:
        times = sorted({scene.tick.before.t for scene, _ in self._cases})
        period = math.gcd(*times)
        if len(times) == 1 and period:
            yield clause.given(timer=period, nextExecution=period)
        if period:
            yield clause.given(timer=period, repeating=True, nextExecution=period if times[0] else None)

    def destinations(self) -> list[str]:
        """The types on which the misplaced sprites always turn up."""
        sets = [
            scene.tick.after.kinds_at(scene.tick.after.sprites[error.number].position, error.number)
            for scene, error in self._cases[:6]
            if error.number in scene.tick.after.sprites
        ]
        groups = self._cases[0][0].groups
        return sorted(
            set.intersection(*sets) - {EDGE} if sets else (),
            key=lambda kind: (len(groups.get(kind, ())), kind),
        )[:2]
