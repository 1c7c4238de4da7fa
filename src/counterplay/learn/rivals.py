"""The rules that could stand in another's place, and explain as much."""

from collections.abc import Iterator

from counterplay.learn.casebook import LEAST_GAIN
from counterplay.learn.interactions import RuleSearch
from counterplay.learn.moves import Move, Mover
from counterplay.learn.theory import Rule, unordered

_MOST_RIVALS, _MOST_PAIRS, _SCENES_BEYOND_COINCIDENCE = 3, 6, 18


def rivals_of(search: RuleSearch, rule: Rule) -> list[Rule]:
    """First those on other pairs, then those on its own."""
    found, scenes = dict.fromkeys(_elsewhere(search, rule)), search.telling(rule)
    for other in search.substitutes(rule):
        if len(found) >= _MOST_RIVALS:
            break
        floor = search.length_of(rule.effect) - search.length_of(other.effect) - LEAST_GAIN
        if search.compare(Move(other, rule).made_in(search.theory), scenes, floor)[0] >= floor:
            found[other] = None
    return list(found)[:_MOST_RIVALS]


def _elsewhere(search: RuleSearch, rule: Rule) -> Iterator[Rule]:
    fork = search.without(rule)
    needed = fork.new_errors(search)
    if len({scene for scene, _ in needed}) > _SCENES_BEYOND_COINCIDENCE:
        return
    loss = fork.cost - search.cost + search.length_of(rule.effect)
    complaints = [each for each in fork.complaints() if not needed.isdisjoint(each[1])]
    mover = Mover(fork, is_wide=False, banned=rule)
    for complaint, cases in complaints[:_MOST_PAIRS]:
        if complaint.pair != unordered(*rule.pair) and (trials := mover.trials(complaint, cases)):
            move = max(trials, key=lambda each: each.merit).move
            gain, _ = fork.compare(move.made_in(fork.theory), fork.scenes_of(complaint.pair))
            if not move.old and gain + search.length_of(move.rule.effect) >= loss - LEAST_GAIN:
                yield move.rule
