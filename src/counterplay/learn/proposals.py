"""The values that the cases of a complaint suggest for an effect's parameters."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from counterplay.learn.catalogue import OTHER, RESOURCES, TYPES, Effect
from counterplay.learn.complaints import Cases, Complaint, record_in
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.library import sort_of
from counterplay.learn.scenes import Aspect, Scene, Verdict
from counterplay.learn.theory import Clause, Rule, Theory, named, unordered
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter

SCORE_CHANGE = "scoreChange"
TIMING = ("timer", "nextExecution", "repeating")
_CHANCES = (0.5, 0.2, 0.1)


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
                touching = scene.contacts.get(pair, {}).values()
                for record in itertools.islice(
                    scene.groups.get(pair[0], ()) if pair[1] == CLOCK else touching, 4
                ):
                    seen = scene.tick.after.sprites.get(record["id"])
                    old = dict(record["held"], health=record["health"])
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
            if (OTHER, Aspect.SPEED) in effect.writes:
                return self._speeds
            return _CHANCES if parameter.name in effect.chances else ()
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
        """A timer can explain any one event, so it takes a coincidence to suggest one."""
        times = sorted({scene.tick.before.t for scene, _ in self._cases})
        period, is_repeated = math.gcd(*times), len(self._cases) > 1
        # A player that does the same again dies in the same tick again.
        is_repeated = is_repeated and not self._cases[0][1].is_fatal
        is_mass = (
            sum(each.kind == self._complaint.kind for each in self._verdicts[self._cases[0][0]].errors) > 2
        )
        if len(times) == 1 and period and (is_mass or is_repeated):
            yield clause.given(timer=period, nextExecution=period)
        if period and (len(times) > 2 or times == [period, 2 * period]):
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
