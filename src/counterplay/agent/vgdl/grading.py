"""Remembered mechanics graded against the compiled rules."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from counterplay.agent.claims import ANYTHING, Claim, read_claims, read_mechanics
from counterplay.agent.mechanics import (
    GAINS,
    LOSES,
    NOTHING,
    SCORE,
    Bound,
    Condition,
    Effect,
    Mechanic,
)
from counterplay.agent.vgdl.names import Names
from counterplay.agent.vgdl.truth import OWN_BEHAVIOUR, TrueMechanic
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.memory.names import clean_triplets


@dataclass(frozen=True)
class RuleGrade:
    """One line of the InteractionSet. It is `met` once it has `fired` with an effect that the view showed.

    It is `exact` if it is found, and each remembered effect has the rule's own condition.
    """

    line: int
    text: str
    fired: bool
    met: bool
    found: bool
    exact: bool


@dataclass(frozen=True)
class Grade:
    """`invented` facts have a false part. `unscored` ones have a part that says nothing of any rule.

    `partial` ones are true, but give only what a rule pays, which does not find it.
    """

    rules: tuple[RuleGrade, ...]
    invented: tuple[str, ...]
    unscored: tuple[str, ...]
    partial: tuple[str, ...] = ()

    def counts(self) -> dict[str, int]:
        """The numbers of rules found, missed and met, and of facts invented."""
        found, met = sum(rule.found for rule in self.rules), sum(rule.met for rule in self.rules)
        found_of_met = sum(rule.found and rule.met for rule in self.rules)
        return {
            "rules": len(self.rules),
            "found": found,
            "missed": len(self.rules) - found,
            "met": met,
            "found_of_met": found_of_met,
            "missed_of_met": met - found_of_met,
            "exact": sum(rule.exact for rule in self.rules),
            "invented": len(self.invented),
            "unscored": len(self.unscored),
        }


class Grader:
    def __init__(self, book: Rulebook, names: Names, truth: Sequence[TrueMechanic]) -> None:
        source = book.game.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._texts = {rule.line: " ".join(source[rule.line - 1].split()) for rule in book.rules}
        self._by_pair: defaultdict[frozenset[str], list[TrueMechanic]] = defaultdict(list)
        for each in truth:
            self._by_pair[each.mechanic.pair].append(each)
        self._do_more_than_pay = {line for line, mechanic in truth if mechanic.effect.subject != SCORE}
        self._covers = {
            names[kind.name]: {names.seen(each.name) for each in (kind, *kind.family) if each.can_exist}
            for kind in book.kinds.values()
        }
        for kind in book.sprite_kinds:
            # The view uses this word for exactly this type.
            self._covers[names[kind.name]] = {names.seen(kind.name)}
        avatars = {names.seen(kind.name) for kind in book.avatars}
        self._covers = dict.fromkeys(("player", "you"), avatars) | self._covers
        self._words = {*self._covers, *(names[resource] for resource in book.resources)}

    def grade(
        self, facts: Iterable[Sequence[str]], fired: Collection[int], shown: Mapping[int, set[Effect]]
    ) -> Grade:
        invented, unscored, true = [], [], []
        # For each rule, its remembered effects, and whether each has its exact condition.
        known: defaultdict[int, dict[Effect, bool]] = defaultdict(dict)
        for fact in clean_triplets(facts):
            verdicts = {self._judge(claim, known) for claim in read_claims(fact)}
            invented += [str(fact)] * (False in verdicts)
            unscored += [str(fact)] * (None in verdicts)
            true += [fact] * (verdicts == {True})
        rules = []
        for line, text in self._texts.items():
            found = self._is_found(line, known[line], shown.get(line, ()))
            exact = found and all(known[line].values())
            rules.append(RuleGrade(line, text, line in fired, line in shown, found, exact))
        found_lines = {rule.line for rule in rules if rule.found}
        partial = [str(fact) for fact in true if found_lines.isdisjoint(self._lines_of(fact))]
        return Grade(tuple(rules), tuple(invented), tuple(unscored), tuple(partial))

    def _lines_of(self, fact: Sequence[str]) -> set[int]:
        return {line for each in read_mechanics(fact) for line, _ in self._matches(self._in_own_words(each))}

    def _judge(self, claim: Claim | None, known: defaultdict[int, dict[Effect, bool]]) -> bool | None:
        """Whether a claim is true, or None if no rule is in question. What it gets right goes in `known`."""
        if claim is None:
            return None
        mechanic = self._in_own_words(claim.mechanic)
        if self._members(mechanic.effect.subject) == {NOTHING}:
            return None
        matches = list(self._matches(mechanic))
        if claim.is_denial:
            is_certain = any(
                line != OWN_BEHAVIOUR and true.condition == Condition() for line, true in matches
            )
            return False if is_certain and mechanic.condition == Condition() else None
        for line, true in matches:
            exact = self._is_same(mechanic.condition, true.condition)
            known[line][true.effect] = exact or known[line].get(true.effect, False)
        bounds = [
            each for each in mechanic.condition.bounds if not _goes_without_saying(each, mechanic.effect)
        ]
        if not any(self._is_tested(bounds, true.condition) for _, true in matches):
            return False
        return None if all(line == OWN_BEHAVIOUR for line, _ in matches) else True

    def _in_own_words(self, claim: Mechanic) -> Mechanic:
        """With each plural as the name that the game has."""

        def name(word: str) -> str:
            forms = word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y"
            return next((form for form in forms if form in self._words), word)

        first, second, (subject, verb, target), (bounds, sometimes) = claim
        named = (each._replace(holder=name(each.holder), quantity=name(each.quantity)) for each in bounds)
        effect = Effect(name(subject), verb, name(target))
        return Mechanic(name(first), name(second), effect, Condition(frozenset(named), sometimes))

    def _members(self, word: str) -> set[str]:
        return self._covers.get(word, {word})

    def _matches(self, claim: Mechanic) -> Iterator[TrueMechanic]:
        subject, verb, target = claim.effect
        for pair in set(
            map(frozenset, itertools.product(self._members(claim.first), self._members(claim.second)))
        ):
            for each in self._by_pair.get(pair, ()):
                true = each.mechanic.effect
                is_same = true.subject in self._members(subject) and true[1:] == (verb, target)
                if is_same or claim.effect == ANYTHING:
                    yield each

    def _counterparts(self, claimed: Bound, true: Condition) -> list[Bound]:
        return [
            bound
            for bound in true.bounds
            if (bound.quantity, bound.at_least) == (claimed.quantity, claimed.at_least)
            and bound.holder in {claimed.holder, *self._members(claimed.holder)}
        ]

    def _is_tested(self, claimed: Iterable[Bound], true: Condition) -> bool:
        """Whether the rule tests these quantities from these sides, whatever its thresholds."""
        return all(self._counterparts(bound, true) for bound in claimed)

    def _is_same(self, claimed: Condition, true: Condition) -> bool:
        return (claimed.sometimes, len(claimed.bounds)) == (true.sometimes, len(true.bounds)) and all(
            any(each.amount == bound.amount for each in self._counterparts(bound, true))
            for bound in claimed.bounds
        )

    def _is_found(self, line: int, known: Collection[Effect], shown: Collection[Effect]) -> bool:
        """Knowing what a rule pays is enough only if that is all there was to see."""
        if any(effect.subject != SCORE for effect in known):
            return True
        more = any(effect.subject != SCORE for effect in shown) if shown else line in self._do_more_than_pay
        return bool(known) and not more


def _goes_without_saying(bound: Bound, effect: Effect) -> bool:
    """Amounts stop at 0 and at their limit, so a sprite is seen to lose only what it has, and so on."""
    if (bound.holder, bound.quantity) != (effect.subject, effect.object):
        return False
    return (effect.verb, bound.amount) == (LOSES, 1) if bound.at_least else effect.verb == GAINS
