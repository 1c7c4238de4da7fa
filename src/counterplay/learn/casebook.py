"""The scenes, each with its verdict under the present rules, and what other rules would gain on them.

Costs are in errors: a rule is worth having if it mends one.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from counterplay.learn.catalogue import catalogue
from counterplay.learn.clues import spread
from counterplay.learn.complaints import Cases, Complaint, complaints, pairs_in, suspects
from counterplay.learn.frames import CLOCK
from counterplay.learn.library import Library, Runnable
from counterplay.learn.proposals import SCORE_CHANGE
from counterplay.learn.scenes import ERRORS_PER_NAT, Error, Pair, Playbook, Scene, Verdict, cost_of, judge
from counterplay.learn.theory import Clause, Rule, Theory, unordered

LEAST_GAIN, WIDE_SAMPLE = 1e-6, 40
PER_PARAMETER = 0.08
_PER_RULE, _PER_STATEMENT, _PER_LETTER, _PER_MINUS = 0.36, 0.0005, 0.003, 0.3
_PER_RARITY = 0.2
_MOST_BLAMED, _COUNTEREXAMPLES, _CROSS_CHECKS = 60, 8, 10
_WORK_OF_A_STAGING, _SPRITES_PER_WORK = 20, 5


class Casebook:
    """`work` counts what it has judged, so that a budget gives the same result on any machine."""

    def __init__(self, library: Library, theory: Theory, met: Counter[Pair]) -> None:
        """`met` counts the ticks in which each pair has touched."""
        self._met = met
        self.library, self.effects, self.theory = library, catalogue(library.dialect), theory
        self._runnables: dict[Rule, Runnable | None] = {}
        self.verdicts: dict[Scene, Verdict] = {}
        self._pairs: dict[Scene, set[Pair]] = {}
        self.blame: dict[Scene, dict[Error, set[Pair]]] = {}
        self._scenes_of: dict[Pair, dict[Scene, None]] = {}
        self._reserve: dict[Pair, list[Scene]] = {}
        """By pair, the scenes that count only if they refute a rule."""
        self._work = [0]
        """In a list, so that forks add to it."""
        self._counterexamples: Counter[object] = Counter()
        self._judged: tuple[Theory, dict[Scene, Verdict]] = theory, {}
        self.playbook = self.playbook_of(theory) or []

    @property
    def work(self) -> int:
        return self._work[0] + _WORK_OF_A_STAGING * self.library.stagings

    @property
    def errors(self) -> int:
        """The scenes that the rules have wrong."""
        return len(self.blame)

    @property
    def cost(self) -> float:
        return sum(each.cost for each in self.verdicts.values()) + self._length(self.theory)

    def add(self, scenes: Iterable[Scene]) -> None:
        for scene in scenes:
            if scene not in self.verdicts:
                self._note(scene, judge(scene, self.playbook))

    def add_if_wrong(self, scenes: Iterable[Scene]) -> None:
        """Take in a few counterexamples of each sort."""
        for scene in (each for each in scenes if each not in self.verdicts):
            verdict = judge(scene, self.playbook)
            sort = frozenset(each[:2] for each in verdict.errors)
            if sort and self._counterexamples[sort] < _COUNTEREXAMPLES:
                self._counterexamples[sort] += 1
                self._note(scene, verdict)

    def keep_in_reserve(self, scenes: Iterable[Scene]) -> None:
        for scene in scenes:
            for pair in {unordered(*each) for each in scene.contacts}:
                self._reserve.setdefault(pair, []).append(scene)

    def cross_check(self, theory: Theory) -> list[Scene]:
        """Take in some scenes of the reserve that the theory's new rules would make worse."""
        pairs = dict.fromkeys(unordered(*rule.pair) for rule in theory.rules if rule not in self.theory.rules)
        scenes = (each for pair in pairs for each in spread(self._reserve.get(pair, ()), _CROSS_CHECKS))
        playbook, found = self.playbook_of(theory) or [], []
        for scene in (each for each in scenes if each not in self.verdicts):
            new = self.judge_by(scene, playbook)
            if new.errors and (old := self.judge_by(scene, self.playbook)).cost < new.cost:
                self._note(scene, old)
                found.append(scene)
        return found

    def scenes_of(self, pair: Pair) -> list[Scene]:
        return list(self.verdicts if pair[1] == CLOCK else self._scenes_of.get(unordered(*pair), ()))

    def telling(self, rule: Rule) -> list[Scene]:
        """The scenes of a rule's pair, and first those in which it fires."""
        return sorted(
            self.scenes_of(rule.pair),
            key=lambda scene: all(each != rule for each, _, _ in self.verdicts[scene].fired),
        )

    def judge_by(self, scene: Scene, playbook: Playbook) -> Verdict:
        verdict = judge(scene, playbook)
        self._work[0] += 1 + (len(verdict.fired) + len(verdict.errors)) // _SPRITES_PER_WORK
        return verdict

    def _note(self, scene: Scene, verdict: Verdict) -> None:
        self.verdicts[scene], self._pairs[scene] = verdict, pairs_in(scene, verdict)
        scene.ways = verdict.ways
        for pair in self._pairs[scene]:
            self._scenes_of.setdefault(pair, {})[scene] = None
        self.blame.pop(scene, None)
        if verdict.errors:
            some = spread(verdict.errors, _MOST_BLAMED)
            self.blame[scene] = {each: suspects(scene, verdict, each) for each in some}

    def playbook_of(self, theory: Theory) -> Playbook | None:
        """The rules in the order in which a tick runs them. None if the dialect refuses one."""
        is_alike = theory.types is self.theory.types and self.library.context(theory) == self.library.context(
            self.theory
        )
        known, turns = self._runnables if is_alike else {}, []
        for rule in theory.rules:
            if rule not in known:
                known[rule] = self.library.rule(theory, rule)
            if not (runnable := known[rule]):
                return None
            turns += [(turn, rule, runnable) for turn in runnable.staged.turns]
        return [(rule, runnable) for _, rule, runnable in sorted(turns, key=lambda each: each[0])]

    def length_of(self, clause: Clause) -> float:
        effect = self.effects[clause.name]
        cost = _PER_RULE + PER_PARAMETER * len(clause.parameters) + _PER_STATEMENT * min(effect.size, 60)
        cost += _PER_LETTER * len(clause.name) + _PER_MINUS * any(
            type(value) is int and value < 0 and key != SCORE_CHANGE for key, value in clause.parameters
        )
        cost += _PER_RARITY * (not effect.is_usual)
        return cost + PER_PARAMETER * effect.is_far + _PER_MINUS * effect.guards

    def _length(self, theory: Theory) -> float:
        return sum(self.length_of(rule.effect) + self._cost_of_luck(rule) for rule in theory.rules)

    def _cost_of_luck(self, rule: Rule) -> float:
        """A rule with a chance is never wrong, but it must answer for all the contacts that are no scenes."""
        chances = (each for each in self.effects[rule.effect.name].chances if rule.effect.get(each))
        return sum(ERRORS_PER_NAT * rule.effect.get(each) * self._unseen(rule.pair) for each in chances)

    def _unseen(self, pair: Pair) -> int:
        return max(self._met[key := unordered(*pair)] - len(self._scenes_of.get(key, ())), 0)

    def compare(self, theory: Theory, scenes: Sequence[Scene], floor: float = -1e9) -> tuple[float, float]:
        """The gain from another theory, and that without its new errors. It gives up below `floor`."""
        if (playbook := self.playbook_of(theory)) is None:
            return -1e9, -1e9
        gain = mended = self._length(self.theory) - self._length(theory)
        self._judged = theory, {}
        to_mend = sum(self.verdicts[scene].cost for scene in scenes)
        for scene in scenes:
            old, new = self.verdicts[scene], self.judge_by(scene, playbook)
            self._judged[1][scene] = new
            gain += old.cost - new.cost
            if old.errors and not new.is_absurd:
                wrong = {each.number for each in new.errors}
                mended += old.cost - cost_of(
                    [each for each in old.errors if each.number in wrong and each in new.errors]
                )
            to_mend -= old.cost
            if gain + to_mend < floor:
                return -1e9, -1e9
        return gain, mended

    def adopt(self, theory: Theory, scenes: Iterable[Scene]) -> None:
        if theory.types is not self.theory.types or self.library.context(theory) != self.library.context(
            self.theory
        ):
            self._runnables = {}
        self.theory = theory
        self.playbook = self.playbook_of(theory) or []
        judged = self._judged[1] if self._judged[0] is theory else {}
        for scene in list(scenes):
            self._note(scene, judged.get(scene) or self.judge_by(scene, self.playbook))

    def try_out(self, theory: Theory, scenes: Sequence[Scene], least: float = LEAST_GAIN) -> bool:
        is_better = self.compare(theory, scenes, least)[0] >= least
        if is_better and (against := self.cross_check(theory)):
            is_better = self.compare(theory, scenes := [*against, *scenes], least)[0] >= least
        if is_better:
            self.adopt(theory, scenes)
        return is_better

    def fork(self) -> Self:
        """A copy to try something on."""
        fork = copy.copy(self)
        fork.verdicts, fork._pairs, fork.blame = dict(self.verdicts), dict(self._pairs), dict(self.blame)
        fork._scenes_of = {pair: dict(scenes) for pair, scenes in self._scenes_of.items()}
        return fork

    def complaints(self, is_wide: bool = True) -> list[tuple[Complaint, Cases]]:
        return complaints(self.blame, self._pairs, self._scenes_of, is_wide)

    def new_errors(self, before: "Casebook") -> set[tuple[Scene, Error]]:
        wrong = ((scene, error) for scene in self.blame for error in self.verdicts[scene].errors)
        old = before.verdicts
        return {
            (scene, error) for scene, error in wrong if scene not in old or error not in old[scene].errors
        }

    def without(self, rule: Rule) -> Self:
        fork = self.fork()
        fork.adopt(
            self.theory.with_rules(each for each in self.theory.rules if each != rule),
            self.scenes_of(rule.pair),
        )
        return fork

    def is_harmless(self, rule: Rule, model: Rule) -> bool:
        """Whether a rule could stand beside its model, and no scene be the worse for it."""
        rules = (each for old in self.theory.rules for each in ((old, rule) if old == model else (old,)))
        floor = -self.length_of(rule.effect) - LEAST_GAIN
        return (
            self.compare(
                self.theory.with_rules(rules), spread(self.scenes_of(rule.pair), WIDE_SAMPLE), floor
            )[0]
            >= floor
        )

    def retype(self, kind: str, clause: Clause) -> bool:
        """Try other parameters for a class, of the sort that only interactions show."""
        pairs = (rule.pair for rule in self.theory.rules if kind in (*rule.pair, *rule.effect.names))
        scenes = sorted(
            dict.fromkeys(each for pair in pairs for each in self.scenes_of(pair)),
            key=lambda each: each not in self.blame,
        )
        return (
            bool(scenes)
            and scenes[0] in self.blame
            and self.try_out(self.theory.with_types({kind: clause}), scenes)
        )
