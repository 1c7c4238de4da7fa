"""Finding the InteractionSet: a greedy search for the shortest list of rules that explains the scenes."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, Self

from counterplay._support.interruption import stop_if_abandoned
from counterplay.learn.casebook import LEAST_GAIN, Casebook
from counterplay.learn.catalogue import TYPES
from counterplay.learn.complaints import Cases, Complaint
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.history import History
from counterplay.learn.library import Library
from counterplay.learn.moves import Move, Mover
from counterplay.learn.proposals import SCORE_CHANGE, TIMING
from counterplay.learn.scenes import Aspect, Pair
from counterplay.learn.theory import Clause, Rule, Theory, unordered

_FOLLOW_UPS, _GROWTH_BEFORE_A_REVIEW = 8, 1.5
_HARM_BORNE, _MOST_RUIN = 0.2, 3
"""The errors that a move may cause, as multiples of what it gains: a plain one, and a bold one."""


class Scope(NamedTuple):
    """How far a search may go: up to some work, and to all effects or only those that are usual or in use."""

    until: int
    is_wide: bool = False
    banned: Rule | None = None


class RuleSearch(Casebook):
    def __init__(self, library: Library, theory: Theory, history: History, met: Counter[Pair]) -> None:
        super().__init__(library, theory, met)
        self._history, self.is_unfinished = history, False
        self._given_up: dict[tuple[Complaint, bool], int] = {}
        """By complaint and `Scope.is_wide`, the number of its cases then."""
        self._upheld: dict[Rule, int] = {}
        """With the number of its pair's scenes then."""

    def complaints(self, is_wide: bool = True) -> list[tuple[Complaint, Cases]]:
        """Uneventful ticks are seldom among the scenes, so the history has to refute a timer."""

        def is_refuted(complaint: Complaint, cases: Cases) -> bool:
            is_timed_death = complaint.pair[1] == CLOCK and complaint.aspect is Aspect.DIED
            return is_timed_death and self._history.outlives(complaint.kind, cases[0][0].tick.before.t)

        return [each for each in super().complaints(is_wide) if not is_refuted(*each)]

    def improve(self, work: int, rare_work: int) -> int:
        """Go on until no complaint is left to try, or so much more work is done.

        What the usual effects can mend is mended first, which is cheap, and leaves less to confuse the rest.
        Gives the work that went on other effects, which `rare_work` bounds.
        """
        until, spent = self.work + work, 0
        while self.work < until:
            before = self.theory
            if not (self._mend_one(Scope(until)) or self._review(until)):
                start = self.work
                self._mend_one(Scope(min(until, start + rare_work - spent), True))
                spent += self.work - start
            if self.theory is before:
                break
            self.prune(set(self.theory.rules) - set(before.rules))
            self._given_up = {
                key: count for key, count in self._given_up.items() if self._is_settled(*key, before)
            }
        self.is_unfinished = self.work >= until
        return spent

    def _review(self, until: int) -> bool:
        """Greed leaves rules that later ones make needless, or that later scenes speak against."""
        blamed: set[Rule] = set()
        for scene, errors in self.blame.items():
            wrong = {each.kind for each in errors if each.aspect not in (Aspect.DIED, Aspect.BORN)}
            fired = (rule for rule, _, _ in self.verdicts[scene].fired)
            blamed |= {rule for rule in fired if not wrong.isdisjoint((*rule.pair, *rule.effect.names))}
        for rule in self.theory.rules:
            effect, scenes = self.effects[rule.effect.name], self.scenes_of(rule.pair)
            is_doubtful = rule in blamed or effect.is_far or not effect.is_usual
            is_due = len(scenes) >= _GROWTH_BEFORE_A_REVIEW * self._upheld.get(rule, 0)
            is_due = is_due or (rule.second == CLOCK and rule in blamed)
            if is_doubtful and is_due and self.work < until:
                self._upheld[rule] = len(scenes)
                if self._go_on_from(self.without(rule), Scope(until, banned=rule)):
                    return True
        return False

    def _is_settled(self, complaint: Complaint, is_wide: bool, before: Theory) -> bool:
        """A change to the rules of its pair is a reason to look at a complaint again."""
        changed = set(before.rules) ^ set(self.theory.rules)
        return not any(
            unordered(*rule.pair) == complaint.pair or (complaint.kind in rule.pair and not is_wide)
            for rule in changed
        )

    def _mend_one(self, scope: Scope) -> bool:
        for complaint, cases in self.complaints(scope.is_wide) if self.blame else ():
            stop_if_abandoned()
            if self.work >= scope.until:
                break
            if len(cases) >= 2 * self._given_up.get((complaint, scope.is_wide), 0):
                if self._answer(complaint, cases, scope, may_be_bold=True):
                    return True
                self._given_up[complaint, scope.is_wide] = len(cases)
        return False

    def _answer(self, complaint: Complaint, cases: Cases, scope: Scope, may_be_bold: bool) -> bool:
        """Make the best move against a complaint. A bold one needs others to follow."""
        mover = Mover(self, scope.is_wide, scope.banned)
        if not (trials := mover.trials(complaint, cases)):
            return False
        best, boldest = max(trials, key=lambda each: each.merit), max(trials, key=mover.boldness)
        hope = mover.boldness(boldest)[0]
        is_worth_it = boldest.gain > -_MOST_RUIN * hope or (scope.is_wide and cases[0][1].is_fatal)
        if may_be_bold and is_worth_it and hope > 1 + max(boldest.gain, best.merit, 0):
            self.cross_check(theory := boldest.move.made_in(self.theory))
            fork, scenes = self.fork(), self.scenes_of(complaint.pair)
            fork.adopt(theory, scenes)
            if self._go_on_from(fork, scope, max(self.compare(best.move.made_in(self.theory), scenes)[0], 0)):
                return True
        # A usual effect that does harm may only resemble the right one.
        is_clean = scope.is_wide or best.mended - best.gain <= _HARM_BORNE * best.gain
        theory = best.move.made_in(self.theory)
        return best.merit > 0 and is_clean and self.try_out(theory, self.scenes_of(complaint.pair))

    def _go_on_from(self, fork: Self, scope: Scope, least_gain: float = 0.0) -> bool:
        """Make a few tries at the errors that a fork has added, and take it if it then is the better."""
        among, tried = fork.new_errors(self), set[Complaint]()
        while among and len(tried) < _FOLLOW_UPS and self.work < scope.until:
            left = (
                each for each in fork.complaints() if each[0] not in tried and not among.isdisjoint(each[1])
            )
            if not (found := next(left, None)):
                break
            tried.add(found[0])
            # Only a rare effect can make an exception to a rule.
            is_wide = scope.is_wide and found[0].aspect is Aspect.SURVIVED
            fork._answer(*found, scope._replace(is_wide=is_wide), may_be_bold=False)
        self.add(fork.verdicts)
        if is_better := fork.cost < self.cost - least_gain - LEAST_GAIN:
            vars(self).update(vars(fork))
        return is_better

    def prune(self, news: Collection[Rule] | None = None) -> None:
        """Drop the rules and the parameters that have become needless, among the types of `news`."""
        kinds = set(self.theory.types) if news is None else {kind for rule in news for kind in rule.kinds}
        for rule in (each for each in reversed(self.theory.rules) if not kinds.isdisjoint(each.kinds)):
            needed = {each.name for each in self.effects[rule.effect.name].needed}
            names = (name for name, _ in rule.effect.parameters if name not in needed)
            plainer = (Move(rule, rule).given(name, None).made_in(self.theory) for name in names)
            without = self.theory.with_rules(each for each in self.theory.rules if each != rule)
            self._take_first((without, *plainer), rule)
        for rule in (each for each in self.theory.rules if news is None or each in news):
            length = self.length_of(rule.effect)
            shorter = (each for each in self.substitutes(rule) if self.length_of(each.effect) < length)
            self._take_first((Move(each, rule).made_in(self.theory) for each in shorter), rule)

    def _take_first(self, theories: Iterable[Theory], changed: Rule) -> None:
        scenes = self.telling(changed)
        for theory in theories:
            if self.try_out(theory, scenes):
                return

    def substitutes(self, rule: Rule) -> Iterator[Rule]:
        """The rule with each other effect that writes something of the same, and needs no other types."""
        own = self.effects[rule.effect.name]
        aspects, values = {aspect for _, aspect in own.writes}, dict(rule.effect.parameters)
        for effect in self.effects.values():
            is_alike = effect is not own and any(aspect in aspects for _, aspect in effect.writes)
            is_possible = not effect.partner and all(each.name in values for each in effect.needed)
            if is_alike and is_possible and (effect.is_alone or rule.second not in (EDGE, CLOCK)):
                plain = (each for each in effect.optional if each.kind not in TYPES)
                accepted = {SCORE_CHANGE, *TIMING, *(each.name for each in (*effect.needed, *plain))}
                kept = {name: value for name, value in values.items() if name in accepted}
                yield rule._replace(effect=Clause(effect.name).given(**kept))

    def tidy(self) -> None:
        """Bring rules with one effect together to share lines, where their order makes no difference."""
        for rule in self.theory.rules:
            rules = list(self.theory.rules)
            before = rules[: rules.index(rule)]
            alike = [index for index, each in enumerate(before) if each.effect == rule.effect]
            if alike and alike[-1] < len(before) - 1 and sum(each.pair == rule.pair for each in rules) == 1:
                passed = before[alike[-1] + 1 :]
                rules.insert(alike[-1] + 1, rules.pop(len(before)))
                is_free = not any(
                    set(each.kinds) & set(rule.kinds) or self.effects[each.effect.name].is_far
                    for each in passed
                )
                scenes = [] if is_free else self.scenes_of(rule.pair)
                self.try_out(self.theory.with_rules(rules), scenes, -LEAST_GAIN)
