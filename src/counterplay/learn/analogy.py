"""Types that have behaved alike are taken to be a family, which makes a theory shorter and bolder."""

import functools
import itertools
from collections.abc import Callable, Collection

import networkx as nx

from counterplay.ir.roles import Role
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.scenes import Pair
from counterplay.learn.theory import Rule, Theory, Types, unordered
from counterplay.mechanisms.state import STARTS_AS

_BOTH_AVATARS = 4.0
_FACING = STARTS_AS[Role.ORIENTATION]


class Kinship:
    def __init__(
        self, theory: Theory, met: Collection[Pair], is_harmless: Callable[[Rule, Rule], bool]
    ) -> None:
        """`is_harmless` tests a rule, beside the one that it is modelled on, against the scenes."""
        self._theory, self._met, self._is_harmless = theory, met, functools.cache(is_harmless)
        self._effects = {(rule.pair, rule.effect.name) for rule in theory.rules}
        self._kin: dict[str, list[str]] = {name: [name] for name in theory.types}
        alike = nx.Graph()
        for one, other in itertools.combinations(theory.types, 2):
            agreements, disagreements = self._compared(one, other)
            if agreements >= 1 and agreements > 2 * disagreements:
                self._kin[one].append(other)
                self._kin[other].append(one)
                alike.add_edges_from([] if disagreements else [(one, other)])
        found = (tuple(sorted(each)) for each in nx.connected_components(alike))
        self.families: list[Types] = sorted(found)

    def _compared(self, one: str, other: str) -> tuple[float, int]:
        """How many rules the two share, and how many of either's would be wrong for the other."""
        theory = self._theory
        are_avatars = one in theory.avatars and other in theory.avatars
        if theory.types[one].name != theory.types[other].name and not are_avatars:
            return 0, 0
        keys = [{key for key, _ in theory.types[each].parameters} - {_FACING} for each in (one, other)]
        are_tuned = theory.types[one].parameters and theory.types[other].parameters and keys[0] == keys[1]
        agreements, disagreements = _BOTH_AVATARS * are_avatars + bool(are_tuned), 0
        for model in (each for each in theory.rules if each.second != CLOCK):
            for rule in (*_swapped(model, one, other), *_swapped(model, other, one)):
                # A shared rule is met from both sides.
                agreements += (0.25 if rule.second == EDGE else 0.5) * (
                    (rule.pair, rule.effect.name) in self._effects
                )
                disagreements += self._is_refuted(rule, model)
        return agreements, disagreements

    def _is_refuted(self, rule: Rule, model: Rule) -> bool:
        is_open = (rule.pair, rule.effect.name) not in self._effects
        return is_open and unordered(*rule.pair) in self._met and not self._is_harmless(rule, model)

    def extended(self) -> dict[Rule, Rule]:
        """Rules that nothing speaks against, each with the rule of a kindred pair that it is modelled on."""
        guessed: dict[Rule, Rule] = {}
        ruled, models = {pair for pair, _ in self._effects}, dict[Pair, Pair]()
        for model in self._theory.rules:
            if model.second == CLOCK or model.effect.names or model.first in self._theory.resources:
                continue
            pairs = itertools.product(self._kin[model.first], self._kin.get(model.second, [model.second]))
            rules = [Rule(*pair, model.effect) for pair in pairs]
            refuted = [each for each in rules if self._is_refuted(each, model)]
            if len(refuted) < sum((each.pair, model.effect.name) in self._effects for each in rules):
                for rule in (each for each in rules if each not in refuted and each.pair not in ruled):
                    if models.setdefault(rule.pair, model.pair) == model.pair:
                        guessed[rule] = model
        return guessed


def _swapped(rule: Rule, old: str, new: str) -> list[Rule]:
    """With the new type in each place that the old has, one at a time."""
    return [rule._replace(first=new)] * (rule.first == old) + [rule._replace(second=new)] * (
        rule.second == old
    )
