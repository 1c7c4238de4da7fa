"""The changes to the rules that would answer one complaint, each with its best parameters."""

import operator
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from counterplay.learn.casebook import LEAST_GAIN, PER_PARAMETER, WIDE_SAMPLE, Casebook
from counterplay.learn.catalogue import OTHER, Effect, pointers
from counterplay.learn.clues import spread
from counterplay.learn.complaints import UNDONE, Cases, Complaint, roles_of
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.library import sort_of
from counterplay.learn.proposals import SCORE_CHANGE, Proposer
from counterplay.learn.scenes import Aspect, Error, Pair, Scene, cost_of
from counterplay.learn.theory import Clause, Rule, Theory, named, unordered
from counterplay.vgdl.vocabulary import Kind as Holds

_SAMPLE, _FINALISTS = 4, 3
_DISTRUST, _DISTRUST_OF_FAR_EFFECTS = 1.5, 20.0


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


_merit = operator.attrgetter("merit")


class Mover:
    def __init__(self, book: Casebook, is_wide: bool, banned: Rule | None = None) -> None:
        """Unless it is wide, it leaves chance out, and the effects that are neither usual nor in use.

        It does not propose the banned rule's effect on that rule's pair.
        """
        self._book, self._is_wide, self._banned = book, is_wide, banned
        used = {rule.effect.name for rule in (*book.theory.rules, banned) if rule}
        self._effects = [
            each for each in book.effects.values() if is_wide or each.is_usual or each.name in used
        ]

    def trials(self, complaint: Complaint, cases: Cases) -> list[Trial]:
        """The moves that mend a complaint, each with its best parameters."""
        cases = sorted(cases, key=lambda each: self._book.verdicts[each[0]].cost)
        wrong = list(dict.fromkeys(scene for scene, _ in cases))
        others = [scene for scene in self._book.scenes_of(complaint.pair) if scene not in wrong]
        sample = [*spread(wrong, _SAMPLE), *spread(others, _SAMPLE)]
        wide = [*spread(wrong, WIDE_SAMPLE // 2), *spread(others, WIDE_SAMPLE // 2)]
        proposer, found = Proposer(self._book.theory, complaint, cases, self._book.verdicts), list[Trial]()
        moves = list(self._moves(complaint, proposer))
        # The plainest case may be a freak, so the usual effects get a second.
        for case in dict.fromkeys((cases[0], cases[len(cases) // 2])):
            for move in moves:
                is_promising = self._promise(move, sample) > max(map(_merit, found), default=0.0)
                if is_promising and (mending := self._mending(move, proposer, *case)):
                    found.append(self._tuned(mending, proposer, sample))
            moves = [] if found else [each for each in moves if self._effect(each).is_usual]
        if not found or len(wide) == len(sample) or self._is_clear(max(found, key=_merit)):
            return found
        finalists = [*sorted(found, key=_merit, reverse=True)[:_FINALISTS], max(found, key=self.boldness)]
        return [self._tuned(move, proposer, wide) for move in dict.fromkeys(each.move for each in finalists)]

    def _effect(self, move: Move) -> Effect:
        return self._book.effects[move.rule.effect.name]

    def _is_clear(self, trial: Trial) -> bool:
        """Whether it does no harm, and has no number that more scenes could put right."""
        has_numbers = any(sort_of(each) is Holds.INT for each in self._effect(trial.move).optional)
        return trial.merit == trial.mended > 0 and not has_numbers

    def boldness(self, trial: Trial) -> tuple[float, float]:
        """An effect on far sprites mends errors by luck, so it gets no credit for what may follow."""
        hope = trial.merit if self._effect(trial.move).is_far else trial.mended
        return round(hope), trial.gain

    def _promise(self, move: Move, scenes: Sequence[Scene]) -> float:
        """The most that a move could gain, by what its effect can write."""
        book, rule, effect, pair = self._book, move.rule, self._effect(move), unordered(*move.rule.pair)

        def is_within_reach(error: Error, suspected: set[Pair]) -> bool:
            roles = roles_of(error.kind, error.aspect, rule.pair)
            is_there = pair in suspected or OTHER in roles or pair[1] == CLOCK
            can_act = (
                bool(move.old)
                or effect.guards
                or any((each, error.aspect) in effect.writes for each in roles)
            )
            return error.aspect is Aspect.SCORE or (is_there and can_act)

        gain = (book.length_of(move.old.effect) if move.old else 0) - book.length_of(rule.effect)
        for scene in (each for each in scenes if each in book.blame):
            verdict, blame = book.verdicts[scene], book.blame[scene]
            reached = {error for error, suspected in blame.items() if is_within_reach(error, suspected)}
            gain += verdict.cost - cost_of([each for each in verdict.errors if each not in reached])
        return gain - PER_PARAMETER * any(book.verdicts[scene].unpaid for scene in scenes)

    def _moves(self, complaint: Complaint, proposer: Proposer) -> Iterator[Move]:
        """First those that keep the pair's own effects, then the other effects from the simplest on."""
        existing = [rule for rule in self._book.theory.rules if unordered(*rule.pair) == complaint.pair]
        yield from (Move(rule, rule, place) for rule in existing for place in Place)
        for effect, pair in self._able(complaint):
            for clause in proposer.clauses(effect):
                for types in self._partners(effect, pair[1], proposer):
                    rule = Rule(*pair, clause)
                    replaceable = (
                        old for old in existing if old.effect.name != effect.name and not effect.guards
                    )
                    yield from (Move(rule, old, types=types) for old in replaceable)
                    if effect.guards or complaint.aspect not in UNDONE:
                        yield Move(rule, None, Place.FIRST if effect.guards else Place.LAST, types)

    def _able(self, complaint: Complaint) -> Iterator[tuple[Effect, Pair]]:
        """Each effect, with each order of the pair in which it can change what is wrong."""
        book, (kind, aspect, (first, second)) = self._book, complaint
        aspect, is_alone = UNDONE.get(aspect, aspect), second in (EDGE, CLOCK)
        orders = [(first, second)] if is_alone or first == second else [(first, second), (second, first)]
        orders.sort(key=lambda pair: pair[0] != kind)
        for effect in (each for each in self._effects if each.is_alone or not is_alone):
            collects = book.library.vocabulary.effects[effect.name].collects
            for pair in (each for each in orders if each[0] in book.theory.resources or not collects):
                is_written = any((role, aspect) in effect.writes for role in roles_of(kind, aspect, pair))
                is_banned = self._banned and (self._banned.pair, self._banned.effect.name) == (
                    pair,
                    effect.name,
                )
                if not is_banned and (is_written or (effect.guards and pair[0] == kind)):
                    yield effect, pair

    def _partners(
        self, effect: Effect, second: str, proposer: Proposer
    ) -> list[tuple[tuple[str, Clause], ...]]:
        """The changes of class that an effect needs."""
        if not effect.partner or self._book.theory.types[second].name == effect.partner:
            return [()]
        if self._book.theory.types[second].name != self._book.library.still.name:
            return []
        (pointer,) = pointers(self._book.library, effect.partner)
        return [
            ((second, Clause(effect.partner).given(**{pointer: named(each)})),)
            for each in proposer.destinations()
        ]

    def _options(self, move: Move, proposer: Proposer) -> list[tuple[str, list[object]]]:
        effect = self._effect(move)
        return [
            (each.name, [None if value == each.default else value for value in proposer.values(each, effect)])
            for each in effect.optional
            if self._is_wide or each.name not in effect.chances
        ]

    def _mending(self, move: Move, proposer: Proposer, scene: Scene, error: Error) -> Move | None:
        """The move, or the first variation of it, that mends this one error."""
        if error.aspect is Aspect.SCORE:
            return move
        varied = [
            move.given(name, value) for name, values in self._options(move, proposer) for value in values
        ]
        may_be_late = self._book.verdicts[scene].fired and not move.old
        earlier = [move._replace(place=Place.FIRST)] if may_be_late else []
        for each in dict.fromkeys((move, *varied, *earlier)):
            if (playbook := self._book.playbook_of(each.made_in(self._book.theory))) is None:
                return None
            verdict = self._book.judge_by(scene, playbook)
            is_killed = (
                error.aspect is not Aspect.DIED and error._replace(aspect=Aspect.SURVIVED) in verdict.errors
            )
            if error not in verdict.errors and not is_killed and not verdict.is_absurd:
                return each
        return None

    def _tuned(self, move: Move, proposer: Proposer, scenes: Sequence[Scene]) -> Trial:
        """One parameter at a time, then its score, then its place."""
        distrust = _DISTRUST_OF_FAR_EFFECTS if self._effect(move).is_far else _DISTRUST

        def tried(move: Move, floor: float) -> Trial:
            gain, mended = self._book.compare(move.made_in(self._book.theory), scenes, floor)
            return Trial(gain, mended, gain - distrust * max(mended - gain, 0), move)

        best = tried(move, -1e9)

        def attempt(other: Move) -> None:
            nonlocal best
            if other != best.move:
                trial = tried(other, best.merit)
                best = trial if trial.merit > best.merit + LEAST_GAIN else best

        for name, values in self._options(move, proposer):
            for value in values:
                attempt(best.move.given(name, value))
        for amount in self._payments(best.move, scenes):
            attempt(best.move.given(SCORE_CHANGE, amount or None))
        if not move.old and self._book.theory.rules:
            attempt(best.move._replace(place=Place.LAST if best.move.place is Place.FIRST else Place.FIRST))
        return best

    def _payments(self, move: Move, scenes: Sequence[Scene]) -> list[int]:
        """What the rule would have to pay, in each scene, for the score to come out right."""
        book, amounts = self._book, []
        if not (playbook := book.playbook_of(move.made_in(book.theory))):
            return []
        for scene in [each for each in scenes if each.gain or book.verdicts[each].unpaid][:_SAMPLE]:
            verdict, paid = book.judge_by(scene, playbook), move.rule.effect.get(SCORE_CHANGE, 0)
            if verdict.unpaid and (firings := sum(rule == move.rule for rule, _, _ in verdict.fired)):
                amounts += [paid + round(verdict.unpaid / each) for each in (firings, 1)]
        return list(dict.fromkeys(amounts))
