"""Finding the InteractionSet: a greedy search for the shortest list of rules that explains the scenes."""

from collections.abc import Collection, Iterable, Iterator

from counterplay._support.interruption import stop_if_abandoned
from counterplay.learn.casebook import LEAST_GAIN, Casebook
from counterplay.learn.catalogue import TYPES
from counterplay.learn.complaints import Cases, Complaint
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.history import History
from counterplay.learn.library import Library
from counterplay.learn.moves import Move, Mover
from counterplay.learn.proposals import SCORE_CHANGE, TIMING
from counterplay.learn.scenes import Aspect, Error, Scene
from counterplay.learn.theory import Clause, Rule, Theory, unordered

_FOLLOW_UPS, _MOST_RIVAL_PAIRS, _SCENES_BEYOND_COINCIDENCE = 4, 6, 18


class RuleSearch(Casebook):
    def __init__(self, library: Library, theory: Theory, history: History) -> None:
        super().__init__(library, theory)
        self._history = history
        self._given_up: dict[Complaint, int] = {}
        """With the number of its cases then."""
        self._upheld: dict[Rule, int] = {}
        """With the number of its pair's scenes then."""
        self._least_cases = 1

    def complaints(self) -> list[tuple[Complaint, Cases]]:
        """Uneventful ticks are seldom among the scenes, so the history has to refute a timer."""

        def is_refuted(complaint: Complaint, cases: Cases) -> bool:
            is_timed_death = complaint.pair[1] == CLOCK and complaint.aspect is Aspect.DIED
            return is_timed_death and self._history.outlives(complaint.kind, cases[0][0].tick.before.t)

        return [each for each in super().complaints() if not is_refuted(*each)]

    def improve(self, work: int, least_cases: int = 1) -> None:
        """Go on until no complaint is left to try, or so much more work is done."""
        until, self._least_cases = self.work + work, least_cases
        self._retract()
        while True:
            before = self.theory
            self._mend(until, None)
            if self.theory is before:
                return
            self.prune(set(self.theory.rules) - set(before.rules))
            self._given_up = {
                key: count for key, count in self._given_up.items() if self._is_settled(key, before)
            }

    def _retract(self) -> None:
        """Drop the rules that new scenes speak against, on balance."""
        blamed: dict[Rule, None] = {}
        for scene, errors in self.blame.items():
            wrong = {each.kind for each in errors if each.aspect not in (Aspect.DIED, Aspect.BORN)}
            fired = (rule for rule, _, _ in self.verdicts[scene].fired)
            blamed |= {rule: None for rule in fired if not wrong.isdisjoint((*rule.pair, *rule.effect.names))}
        for rule in blamed:
            scenes = self.scenes_of(rule.pair)
            if rule.second == CLOCK or len(scenes) >= 1.5 * self._upheld.get(rule, 0):
                self._upheld[rule] = len(scenes)
                self._take_first(
                    [self.theory.with_rules(each for each in self.theory.rules if each != rule)], rule
                )

    def _is_settled(self, complaint: Complaint, before: Theory) -> bool:
        """A change to the rules of a type is a reason to look at its complaints again."""
        changed = set(before.rules) ^ set(self.theory.rules)
        return not any(
            complaint.kind in rule.pair or unordered(*rule.pair) == complaint.pair for rule in changed
        )

    def _mend(self, until: int, among: set[tuple[Scene, Error]] | None) -> None:
        """With `among`, only a few tries at those errors."""
        tries = 0
        while self.work < until:
            for complaint, cases in self.complaints():
                stop_if_abandoned()
                is_worth_a_try = len(cases) >= max(2 * self._given_up.get(complaint, 0), self._least_cases)
                if not is_worth_a_try or (among is not None and among.isdisjoint(cases)):
                    continue
                tries += 1
                if self.work >= until or (among is not None and tries > _FOLLOW_UPS):
                    return
                if self._answer(complaint, cases, until if among is None else None):
                    break
                self._given_up[complaint] = len(cases)
            else:
                return

    def _answer(self, complaint: Complaint, cases: Cases, until: int | None) -> bool:
        """Make the best move against a complaint. With `until`, it may be one that needs others to follow."""
        scenes, mover = self.scenes_of(complaint.pair), Mover(self)
        if not (trials := mover.trials(complaint, cases)):
            return False
        best, boldest = max(trials, key=lambda each: each.merit), max(trials, key=mover.boldness)
        if until and mover.boldness(boldest)[0] > 1 + max(boldest.gain, best.merit, 0):
            fork = self.fork()
            fork.adopt(boldest.move.made_in(self.theory), scenes)
            fork._given_up = {}
            fork._mend(until, fork.new_errors(self))
            sure_gain = max(self.compare(best.move.made_in(self.theory), scenes)[0], 0)
            if fork.cost < self.cost - sure_gain - LEAST_GAIN:
                fork._given_up = self._given_up
                vars(self).update(vars(fork))
                return True
        return best.merit > 0 and self.try_out(best.move.made_in(self.theory), scenes)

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

    def rivals(self, rule: Rule, most: int) -> list[Rule]:
        """Rules that could stand in its place and explain as much: first on other pairs, then on its own."""
        found = dict.fromkeys(self._rivals_elsewhere(rule))
        scenes = self.telling(rule)
        for other in self.substitutes(rule):
            floor = self.length_of(rule.effect) - self.length_of(other.effect) - LEAST_GAIN
            if (
                len(found) < most
                and self.compare(Move(other, rule).made_in(self.theory), scenes, floor)[0] >= floor
            ):
                found[other] = None
        return list(found)[:most]

    def _rivals_elsewhere(self, rule: Rule) -> Iterator[Rule]:
        fork = self.without(rule)
        needed = fork.new_errors(self)
        if len({scene for scene, _ in needed}) > _SCENES_BEYOND_COINCIDENCE:
            return
        loss = fork.cost - self.cost + self.length_of(rule.effect)
        complaints = [each for each in fork.complaints() if not needed.isdisjoint(each[1])]
        for complaint, cases in complaints[:_MOST_RIVAL_PAIRS]:
            if complaint.pair != unordered(*rule.pair) and (trials := Mover(fork).trials(complaint, cases)):
                move = max(trials, key=lambda each: each.merit).move
                gain, _ = fork.compare(move.made_in(fork.theory), fork.scenes_of(complaint.pair))
                if not move.old and gain + self.length_of(move.rule.effect) >= loss - LEAST_GAIN:
                    yield move.rule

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
