"""The changes to the rules that would answer one complaint, each with its best parameters."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from counterplay.learn import proposals
from counterplay.learn.casebook import LEAST_GAIN, PER_PARAMETER, WIDE_SAMPLE, Casebook
from counterplay.learn.catalogue import OTHER, Effect, pointers
from counterplay.learn.clues import spread
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.library import sort_of
from counterplay.learn.proposals import SCORE_CHANGE, UNDONE, Cases, Complaint, Proposer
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


class Mover:
    def __init__(self, book: Casebook) -> None:
        self._book = book

    def trials(self, complaint: Complaint, cases: Cases) -> list[Trial]:
        """The moves that mend a complaint, each with its best parameters."""
        cases = sorted(cases, key=lambda each: self._book.verdicts[each[0]].cost)
        wrong = list(dict.fromkeys(scene for scene, _ in cases))
        others = [scene for scene in self._book.scenes_of(complaint.pair) if scene not in wrong]
        sample = [*spread(wrong, _SAMPLE), *spread(others, _SAMPLE)]
        wide = [*spread(wrong, WIDE_SAMPLE // 2), *spread(others, WIDE_SAMPLE // 2)]
        proposer, found = Proposer(self._book.theory, complaint, cases, self._book.verdicts), list[Trial]()
        for move in self._moves(complaint, proposer):
            bar = max((each.merit for each in found), default=0.0)
            if self._promise(move, sample) > bar and (move := self._mending(move, proposer, *cases[0])):  # type: ignore[assignment]
                found.append(self._tuned(move, proposer, sample))
        best = max(found, key=lambda each: each.merit, default=None)
        is_clear = (
            best
            and best.merit == best.mended > 0
            and not any(
                sort_of(each) is Holds.INT for each in self._book.effects[best.move.rule.effect.name].optional
            )
        )
        if is_clear or len(wide) == len(sample):
            return found
        finalists = (
            sorted(found, key=lambda each: -each.merit)[:_FINALISTS] + sorted(found, key=self.boldness)[-1:]
        )
        return [self._tuned(move, proposer, wide) for move in dict.fromkeys(each.move for each in finalists)]

    def boldness(self, trial: Trial) -> tuple[float, float]:
        """An effect on far sprites mends errors by luck, so it gets no credit for what may follow."""
        return round(
            trial.merit if self._book.effects[trial.move.rule.effect.name].is_far else trial.mended
        ), trial.gain

    def _promise(self, move: Move, scenes: Sequence[Scene]) -> float:
        """The most that a move could gain, by what its effect can write."""
        rule, effect, pair = move.rule, self._book.effects[move.rule.effect.name], unordered(*move.rule.pair)

        def is_within_reach(error: Error, suspected: set[Pair]) -> bool:
            roles = proposals.roles_of(error.kind, error.aspect, rule.pair)
            is_there = pair in suspected or OTHER in roles or pair[1] == CLOCK
            is_written = any((role, error.aspect) in effect.writes for role in roles)
            return error.aspect is Aspect.SCORE or (
                is_there and (is_written or bool(move.old) or effect.guards)
            )

        reach = 0.0
        for scene in (each for each in scenes if each in self._book.blame):
            verdict, blame = self._book.verdicts[scene], self._book.blame[scene]
            reach += verdict.cost - cost_of(
                [
                    each
                    for each in verdict.errors
                    if each not in blame or not is_within_reach(each, blame[each])
                ]
            )
        is_paid = any(self._book.verdicts[scene].unpaid for scene in scenes)
        return (
            reach
            - self._book.length_of(rule.effect)
            - PER_PARAMETER * is_paid
            + (self._book.length_of(move.old.effect) if move.old else 0)
        )

    def _moves(self, complaint: Complaint, proposer: Proposer) -> Iterator[Move]:
        first, second = complaint.pair
        existing = [rule for rule in self._book.theory.rules if unordered(*rule.pair) == complaint.pair]
        yield from (Move(rule, rule, place) for rule in existing for place in Place)
        aspect = UNDONE.get(complaint.aspect, complaint.aspect)
        orders = [(first, second)] if second in (EDGE, CLOCK, first) else [(first, second), (second, first)]
        orders.sort(key=lambda pair: pair[0] != complaint.kind)
        for effect in self._book.effects.values():
            for pair in orders if effect.is_alone or second not in (EDGE, CLOCK) else ():
                is_written = any(
                    (role, aspect) in effect.writes
                    for role in proposals.roles_of(complaint.kind, aspect, pair)
                )
                is_guard = effect.guards and pair[0] == complaint.kind
                is_collectable = (
                    pair[0] in self._book.theory.resources
                    or not self._book.library.vocabulary.effects[effect.name].collects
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
        effect = self._book.effects[move.rule.effect.name]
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
        may_be_late = self._book.verdicts[scene].fired and not move.old
        for each in dict.fromkeys(
            (move, *varied, *([move._replace(place=Place.FIRST)] if may_be_late else ()))
        ):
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
        distrust = _DISTRUST_OF_FAR_EFFECTS if self._book.effects[move.rule.effect.name].is_far else _DISTRUST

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
        playbook, amounts = self._book.playbook_of(move.made_in(self._book.theory)), []
        for scene in (
            [each for each in scenes if each.gain or self._book.verdicts[each].unpaid][:_SAMPLE]
            if playbook
            else ()
        ):
            verdict = self._book.judge_by(scene, playbook or [])
            if verdict.unpaid and (firings := sum(rule == move.rule for rule, _, _ in verdict.fired)):
                amounts += [
                    move.rule.effect.get(SCORE_CHANGE, 0) + round(verdict.unpaid / each)
                    for each in (firings, 1)
                ]
        return list(dict.fromkeys(amounts))
