"""Finding the InteractionSet: a greedy search for the shortest list of rules that explains the scenes.

Costs are in errors: a rule is worth having if it mends one.
"""

import copy
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir.roles import INTERACTIONS
from counterplay.learn import proposals
from counterplay.learn.catalogue import OTHER, Effect, catalogue, pointers
from counterplay.learn.clues import spread
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.library import Library, Runnable
from counterplay.learn.proposals import SCORE_CHANGE, TIMING, UNDONE, Cases, Complaint, Proposer
from counterplay.learn.scenes import Aspect, Error, Pair, Playbook, Scene, Verdict, cost_of, judge
from counterplay.learn.theory import Clause, Rule, Theory, named, unordered
from counterplay.vgdl.vocabulary import Kind as Holds

_PER_RULE, _PER_PARAMETER, _PER_STATEMENT = 0.36, 0.08, 0.0005
_PER_LETTER, _PER_MINUS = 0.003, 0.3
_SAMPLE, _WIDE_SAMPLE, _FINALISTS = 4, 40, 3
_DISTRUST, _DISTRUST_OF_FAR_EFFECTS = 1.5, 20.0
_FOLLOW_UPS, _MOST_BLAMED = 4, 60
_COUNTEREXAMPLES, _MOST_RIVAL_PAIRS = 8, 6
_LEAST_GAIN = 1e-6
_WORK_OF_A_STAGING, _SPRITES_PER_WORK = 20, 5


class Place(Enum):
    SAME = auto()
    FIRST = auto()
    LAST = auto()


class Move(NamedTuple):
    """Puts `rule` in the place of `old`, if there is one, and then where `place` says."""

    rule: Rule
    old: Rule | None = None
    place: Place = Place.SAME
    types: tuple[tuple[str, Clause], ...] = ()

    def made_in(self, theory: Theory) -> Theory:
        rules = [self.rule if each == self.old else each for each in theory.rules]
        if self.place is not Place.SAME:
            rules = [each for each in rules if each != self.rule]
            rules.insert(0 if self.place is Place.FIRST else len(rules), self.rule)
        return theory.with_types(dict(self.types)).with_rules(rules)

    def given(self, name: str, value: object) -> "Move":
        return self._replace(rule=self.rule._replace(effect=self.rule.effect.given(**{name: value})))


class Trial(NamedTuple):
    gain: float
    mended: float
    """The gain if the errors that it causes could be mended for nothing."""
    merit: float
    """A true rule causes no errors, and a false one may happen to mend many, so here they count for more."""
    move: Move


class RuleSearch:
    """`work` counts the scenes that it has judged, so that a budget gives the same result on any machine."""

    def __init__(self, library: Library, theory: Theory, scenes: Iterable[Scene] = ()) -> None:
        self._library, self.effects, self.theory = library, catalogue(library.dialect), theory
        self._runnables: dict[Rule, Runnable | None] = {}
        self.verdicts: dict[Scene, Verdict] = {}
        self._pairs: dict[Scene, set[Pair]] = {}
        self._blame: dict[Scene, dict[Error, set[Pair]]] = {}
        self._scenes_of: dict[Pair, dict[Scene, None]] = {}
        self._given_up: dict[Complaint, int] = {}
        self._work, self._least_cases = [0], 1
        self._counterexamples: Counter[object] = Counter()
        self._judged: tuple[Theory, dict[Scene, Verdict]] = theory, {}
        self.playbook = self.playbook_of(theory) or []
        self.add(scenes)

    @property
    def work(self) -> int:
        return self._work[0] + _WORK_OF_A_STAGING * self._library.stagings

    @property
    def errors(self) -> int:
        """The scenes that the rules have wrong."""
        return len(self._blame)

    @property
    def cost(self) -> float:
        return sum(each.cost for each in self.verdicts.values()) + self._length(self.theory)

    def add(self, scenes: Iterable[Scene]) -> None:
        for scene in scenes:
            if scene not in self.verdicts:
                self._note(scene, judge(scene, self.playbook))

    def add_if_wrong(self, scenes: Iterable[Scene]) -> None:
        """Take in a few counterexamples of each sort."""
        for scene in scenes:
            verdict = judge(scene, self.playbook)
            sort = frozenset(each[:2] for each in verdict.errors)
            if sort and self._counterexamples[sort] < _COUNTEREXAMPLES:
                self._counterexamples[sort] += 1
                self._note(scene, verdict)

    def scenes_of(self, pair: Pair) -> list[Scene]:
        return list(self.verdicts if pair[1] == CLOCK else self._scenes_of.get(unordered(*pair), ()))

    def _judge(self, scene: Scene, playbook: Playbook) -> Verdict:
        verdict = judge(scene, playbook)
        self._work[0] += 1 + (len(verdict.met) + len(verdict.errors)) // _SPRITES_PER_WORK
        return verdict

    def _note(self, scene: Scene, verdict: Verdict) -> None:
        self.verdicts[scene], self._pairs[scene] = verdict, proposals.pairs_in(scene, verdict)
        scene.ways = verdict.ways
        for pair in self._pairs[scene]:
            self._scenes_of.setdefault(pair, {})[scene] = None
        self._blame.pop(scene, None)
        if verdict.errors:
            some = spread(verdict.errors, _MOST_BLAMED)
            self._blame[scene] = {each: proposals.suspects(scene, verdict, each) for each in some}

    def playbook_of(self, theory: Theory) -> Playbook | None:
        known = self._runnables if theory.types is self.theory.types else {}
        playbook = []
        for rule in theory.rules:
            if rule not in known:
                known[rule] = self._library.rule(theory, rule)
            if not (runnable := known[rule]):
                return None
            playbook.append((rule, runnable))
        return sorted(playbook, key=lambda each: INTERACTIONS.index(each[1].staged.phase))

    def length_of(self, clause: Clause) -> float:
        effect = self.effects[clause.name]
        cost = _PER_RULE + _PER_PARAMETER * len(clause.parameters) + _PER_STATEMENT * min(effect.size, 60)
        cost += _PER_LETTER * len(clause.name) + _PER_MINUS * any(
            type(value) is int and value < 0 and key != SCORE_CHANGE for key, value in clause.parameters
        )
        return cost + _PER_PARAMETER * effect.is_far + _PER_MINUS * effect.guards

    def _length(self, theory: Theory) -> float:
        return sum(self.length_of(rule.effect) for rule in theory.rules)

    def compare(self, theory: Theory, scenes: Sequence[Scene], floor: float = -1e9) -> tuple[float, float]:
        """The gain from another theory, and that without its new errors. It gives up below `floor`."""
        if (playbook := self.playbook_of(theory)) is None:
            return -1e9, -1e9
        gain = mended = self._length(self.theory) - self._length(theory)
        self._judged = theory, {}
        to_mend = sum(self.verdicts[scene].cost for scene in scenes)
        for scene in scenes:
            old, new = self.verdicts[scene], self._judge(scene, playbook)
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
        if theory.types is not self.theory.types:
            self._runnables = {}
        self.theory = theory
        self.playbook = self.playbook_of(theory) or []
        judged = self._judged[1] if self._judged[0] is theory else {}
        for scene in list(scenes):
            self._note(scene, judged.get(scene) or self._judge(scene, self.playbook))

    def try_out(self, theory: Theory, scenes: Sequence[Scene], least: float = _LEAST_GAIN) -> bool:
        is_better = self.compare(theory, scenes, least)[0] >= least
        if is_better:
            self.adopt(theory, scenes)
        return is_better

    def improve(self, work: int, least_cases: int = 1) -> None:
        """Go on until no complaint is left to try, or so much more work is done."""
        until, self._least_cases = self.work + work, least_cases
        while True:
            before = self.theory
            self._mend(until, None)
            if self.theory is before:
                return
            self.prune(set(self.theory.rules) - set(before.rules))
            self._given_up = {
                key: count for key, count in self._given_up.items() if self._is_settled(key, before)
            }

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
            for complaint, cases in proposals.complaints(self._blame, self._pairs, self._scenes_of):
                stop_if_abandoned()
                if len(cases) < max(2 * self._given_up.get(complaint, 0), self._least_cases) or (
                    among is not None and among.isdisjoint(cases)
                ):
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
        scenes = self.scenes_of(complaint.pair)
        trials = self.trials(complaint, cases)
        if not trials:
            return False
        best, boldest = max(trials, key=lambda each: each.merit), max(trials, key=self._boldness)
        if until and self._boldness(boldest)[0] > max(boldest.gain + 1, best.merit + 1, 1):
            fork = self._fork()
            fork.adopt(boldest.move.made_in(self.theory), scenes)
            caused = {
                (scene, each)
                for scene in scenes
                for each in fork.verdicts[scene].errors
                if each not in self.verdicts[scene].errors
            }
            fork._mend(until, caused)
            if (
                fork.cost
                < self.cost - max(self.compare(best.move.made_in(self.theory), scenes)[0], 0) - _LEAST_GAIN
            ):
                fork._given_up = self._given_up
                vars(self).update(vars(fork))
                return True
        return best.merit > 0 and self.try_out(best.move.made_in(self.theory), scenes)

    def _boldness(self, trial: Trial) -> tuple[float, float]:
        """An effect on far sprites mends errors by luck, so it gets no credit for what may follow."""
        return round(
            trial.merit if self.effects[trial.move.rule.effect.name].is_far else trial.mended
        ), trial.gain

    def _fork(self) -> "RuleSearch":
        fork = copy.copy(self)
        fork.verdicts, fork._pairs, fork._blame, fork._given_up = (
            dict(self.verdicts),
            dict(self._pairs),
            dict(self._blame),
            {},
        )
        fork._scenes_of = {pair: dict(scenes) for pair, scenes in self._scenes_of.items()}
        return fork

    def trials(self, complaint: Complaint, cases: Cases) -> list[Trial]:
        """The moves that mend a complaint, each with its best parameters."""
        cases = sorted(cases, key=lambda each: self.verdicts[each[0]].cost)
        wrong = list(dict.fromkeys(scene for scene, _ in cases))
        others = [scene for scene in self.scenes_of(complaint.pair) if scene not in wrong]
        sample = [*spread(wrong, _SAMPLE), *spread(others, _SAMPLE)]
        wide = [*spread(wrong, _WIDE_SAMPLE // 2), *spread(others, _WIDE_SAMPLE // 2)]
        proposer, found = Proposer(self.theory, complaint, cases, self.verdicts), list[Trial]()
        for move in self._moves(complaint, proposer):
            bar = max((each.merit for each in found), default=0.0)
            if self._promise(move, sample) > bar and (move := self._mending(move, proposer, *cases[0])):  # type: ignore[assignment]
                found.append(self._tuned(move, proposer, sample))
        best = max(found, key=lambda each: each.merit, default=None)
        is_clear = (
            best
            and best.merit == best.mended > 0
            and not any(each.kind is Holds.INT for each in self.effects[best.move.rule.effect.name].optional)
        )
        if is_clear or len(wide) == len(sample):
            return found
        finalists = (
            sorted(found, key=lambda each: -each.merit)[:_FINALISTS] + sorted(found, key=self._boldness)[-1:]
        )
        return [self._tuned(move, proposer, wide) for move in dict.fromkeys(each.move for each in finalists)]

    def _promise(self, move: Move, scenes: Sequence[Scene]) -> float:
        """The most that a move could gain, by what its effect can write."""
        rule, effect, pair = move.rule, self.effects[move.rule.effect.name], unordered(*move.rule.pair)

        def is_within_reach(error: Error, suspected: set[Pair]) -> bool:
            roles = proposals.roles_of(error.kind, error.aspect, rule.pair)
            is_there = pair in suspected or OTHER in roles or pair[1] == CLOCK
            is_written = any((role, error.aspect) in effect.writes for role in roles)
            return error.aspect is Aspect.SCORE or (
                is_there and (is_written or bool(move.old) or effect.guards)
            )

        reach = 0.0
        for scene in (each for each in scenes if each in self._blame):
            verdict, blame = self.verdicts[scene], self._blame[scene]
            reach += verdict.cost - cost_of(
                [
                    each
                    for each in verdict.errors
                    if each not in blame or not is_within_reach(each, blame[each])
                ]
            )
        is_paid = any(self.verdicts[scene].unpaid for scene in scenes)
        return (
            reach
            - self.length_of(rule.effect)
            - _PER_PARAMETER * is_paid
            + (self.length_of(move.old.effect) if move.old else 0)
        )

    def _moves(self, complaint: Complaint, proposer: Proposer) -> Iterator[Move]:
        first, second = complaint.pair
        existing = [rule for rule in self.theory.rules if unordered(*rule.pair) == complaint.pair]
        yield from (Move(rule, rule, place) for rule in existing for place in Place)
        aspect = UNDONE.get(complaint.aspect, complaint.aspect)
        orders = [(first, second)] if second in (EDGE, CLOCK, first) else [(first, second), (second, first)]
        orders.sort(key=lambda pair: pair[0] != complaint.kind)
        for effect in self.effects.values():
            for pair in orders if effect.is_alone or second not in (EDGE, CLOCK) else ():
                is_written = any(
                    (role, aspect) in effect.writes
                    for role in proposals.roles_of(complaint.kind, aspect, pair)
                )
                is_guard = effect.guards and pair[0] == complaint.kind
                is_collectable = (
                    pair[0] in self.theory.resources
                    or not self._library.vocabulary.effects[effect.name].collects
                )
                if (is_written or is_guard) and is_collectable:
                    for clause in proposer.clauses(effect):
                        for types in self._partners(effect, pair[1], proposer):
                            rule = Rule(*pair, clause)
                            yield from (
                                Move(rule, old, types=types)
                                for old in existing
                                if is_written and old.effect.name != effect.name
                            )
                            if is_guard or complaint.aspect not in UNDONE:
                                yield Move(rule, None, Place.FIRST if is_guard else Place.LAST, types)

    def _partners(
        self, effect: Effect, second: str, proposer: Proposer
    ) -> list[tuple[tuple[str, Clause], ...]]:
        """The changes of class that an effect needs."""
        if not effect.partner or self.theory.types[second].name == effect.partner:
            return [()]
        if self.theory.types[second].name != self._library.still.name:
            return []
        (pointer,) = pointers(self._library, effect.partner)
        return [
            ((second, Clause(effect.partner).given(**{pointer: named(each)})),)
            for each in proposer.destinations()
        ]

    def _options(self, move: Move, proposer: Proposer) -> list[tuple[str, list[object]]]:
        effect = self.effects[move.rule.effect.name]
        return [
            (each.name, [None if value == each.default else value for value in proposer.values(each, effect)])
            for each in effect.optional
        ]

    def _mending(self, move: Move, proposer: Proposer, scene: Scene, error: Error) -> Move | None:
        """The move, or the first variation of it, that mends this one error."""
        if error.aspect is Aspect.SCORE:
            return move
        varied = [
            move.given(name, value) for name, values in self._options(move, proposer) for value in values
        ]
        may_be_late = self.verdicts[scene].fired and not move.old
        for each in dict.fromkeys(
            (move, *varied, *([move._replace(place=Place.FIRST)] if may_be_late else ()))
        ):
            if (playbook := self.playbook_of(each.made_in(self.theory))) is None:
                return None
            verdict = self._judge(scene, playbook)
            is_killed = (
                error.aspect is not Aspect.DIED and error._replace(aspect=Aspect.SURVIVED) in verdict.errors
            )
            if error not in verdict.errors and not is_killed and not verdict.is_absurd:
                return each
        return None

    def _tuned(self, move: Move, proposer: Proposer, scenes: Sequence[Scene]) -> Trial:
        """One parameter at a time, then its score, then its place."""
        distrust = _DISTRUST_OF_FAR_EFFECTS if self.effects[move.rule.effect.name].is_far else _DISTRUST

        def tried(move: Move, floor: float) -> Trial:
            gain, mended = self.compare(move.made_in(self.theory), scenes, floor)
            return Trial(gain, mended, gain - distrust * max(mended - gain, 0), move)

        best = tried(move, -1e9)

        def attempt(other: Move) -> None:
            nonlocal best
            if other != best.move:
                trial = tried(other, best.merit)
                best = trial if trial.merit > best.merit + _LEAST_GAIN else best

        for name, values in self._options(move, proposer):
            for value in values:
                attempt(best.move.given(name, value))
        for amount in self._payments(best.move, scenes):
            attempt(best.move.given(SCORE_CHANGE, amount or None))
        if not move.old and self.theory.rules:
            attempt(best.move._replace(place=Place.LAST if best.move.place is Place.FIRST else Place.FIRST))
        return best

    def _payments(self, move: Move, scenes: Sequence[Scene]) -> list[int]:
        """What the rule would have to pay, in each scene, for the score to come out right."""
        playbook, amounts = self.playbook_of(move.made_in(self.theory)), []
        for scene in (
            [each for each in scenes if each.gain or self.verdicts[each].unpaid][:_SAMPLE] if playbook else ()
        ):
            verdict = self._judge(scene, playbook or [])
            if verdict.unpaid and (firings := sum(rule == move.rule for rule, _, _ in verdict.fired)):
                amounts += [
                    move.rule.effect.get(SCORE_CHANGE, 0) + round(verdict.unpaid / each)
                    for each in (firings, 1)
                ]
        return list(dict.fromkeys(amounts))

    def prune(self, news: Collection[Rule] | None = None) -> None:
        """Drop the rules and the parameters that have become needless, among the types of `news`."""
        kinds = self.theory.types if news is None else {kind for rule in news for kind in rule.kinds}
        for rule in reversed(
            [each for each in self.theory.rules if any(kind in kinds for kind in each.kinds)]
        ):
            scenes = self._telling(rule)
            if not self.try_out(
                self.theory.with_rules(each for each in self.theory.rules if each != rule), scenes
            ):
                needed = {each.name for each in self.effects[rule.effect.name].needed}
                for name in (name for name, _ in rule.effect.parameters if name not in needed):
                    if self.try_out(Move(rule, rule).given(name, None).made_in(self.theory), scenes):
                        break
        for rule in [each for each in self.theory.rules if news is None or each in news]:
            shorter = (
                each
                for each in self.substitutes(rule)
                if self.length_of(each.effect) < self.length_of(rule.effect)
            )
            any(self.try_out(Move(each, rule).made_in(self.theory), self._telling(rule)) for each in shorter)

    def _telling(self, rule: Rule) -> list[Scene]:
        """The scenes of a rule's pair, and first those in which it fires."""
        return sorted(
            self.scenes_of(rule.pair),
            key=lambda scene: all(each != rule for each, _, _ in self.verdicts[scene].fired),
        )

    def substitutes(self, rule: Rule) -> Iterator[Rule]:
        """The rule with each other effect that writes something of the same, and needs no other types."""
        own = self.effects[rule.effect.name]
        aspects, values = {aspect for _, aspect in own.writes}, dict(rule.effect.parameters)
        for effect in self.effects.values():
            is_alike = effect is not own and any(aspect in aspects for _, aspect in effect.writes)
            is_possible = not effect.partner and all(each.name in values for each in effect.needed)
            if is_alike and is_possible and (effect.is_alone or rule.second not in (EDGE, CLOCK)):
                accepted = {each.name for each in (*effect.needed, *effect.optional)} | {
                    SCORE_CHANGE,
                    *TIMING,
                }
                kept = {name: value for name, value in values.items() if name in accepted}
                yield rule._replace(effect=Clause(effect.name).given(**kept))

    def without(self, rule: Rule) -> "RuleSearch":
        fork = self._fork()
        fork.adopt(
            self.theory.with_rules(each for each in self.theory.rules if each != rule),
            self.scenes_of(rule.pair),
        )
        return fork

    def rivals(self, rule: Rule, most: int) -> list[Rule]:
        """Rules that could stand in its place and explain as much: first on other pairs, then on its own."""
        fork, found = self.without(rule), []
        needed = {
            (scene, each)
            for scene in fork._blame
            for each in fork.verdicts[scene].errors
            if each not in self.verdicts[scene].errors
        }
        level = sum(each.cost for each in self.verdicts.values()) + _LEAST_GAIN
        complaints = [
            each
            for each in proposals.complaints(fork._blame, fork._pairs, fork._scenes_of)
            if not needed.isdisjoint(each[1])
        ]
        # A rule that many scenes call for has no rival elsewhere.
        for complaint, cases in (
            complaints[:_MOST_RIVAL_PAIRS]
            if len({scene for scene, _ in needed}) <= _MOST_RIVAL_PAIRS * 3
            else ()
        ):
            if complaint.pair != unordered(*rule.pair) and (trials := fork.trials(complaint, cases)):
                move = max(trials, key=lambda each: each.merit).move
                gain = fork.compare(move.made_in(fork.theory), fork.scenes_of(complaint.pair))[
                    0
                ] + self.length_of(move.rule.effect)
                found += (
                    [move.rule]
                    if not move.old and sum(each.cost for each in fork.verdicts.values()) - gain <= level
                    else []
                )
        scenes = self._telling(rule)
        for other in self.substitutes(rule):
            floor = self.length_of(rule.effect) - self.length_of(other.effect) - _LEAST_GAIN
            if (
                len(found) < most
                and self.compare(Move(other, rule).made_in(self.theory), scenes, floor)[0] >= floor
            ):
                found.append(other)
        return list(dict.fromkeys(found))[:most]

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
                self.try_out(
                    self.theory.with_rules(rules), [] if is_free else self.scenes_of(rule.pair), -_LEAST_GAIN
                )

    def is_harmless(self, rule: Rule, model: Rule) -> bool:
        """Whether a rule could stand beside its model, and no scene be the worse for it."""
        rules = (each for old in self.theory.rules for each in ((old, rule) if old == model else (old,)))
        floor = -self.length_of(rule.effect) - _LEAST_GAIN
        return (
            self.compare(
                self.theory.with_rules(rules), spread(self.scenes_of(rule.pair), _WIDE_SAMPLE), floor
            )[0]
            >= floor
        )

    def retype(self, kind: str, clause: Clause) -> bool:
        """Try other parameters for a class, of the sort that only interactions show."""
        pairs = (rule.pair for rule in self.theory.rules if kind in (*rule.pair, *rule.effect.names))
        scenes = sorted(
            dict.fromkeys(each for pair in pairs for each in self.scenes_of(pair)),
            key=lambda each: each not in self._blame,
        )
        return (
            bool(scenes)
            and scenes[0] in self._blame
            and self.try_out(self.theory.with_types({kind: clause}), scenes)
        )
