"""Proposing which of one game's sprite types are another's."""

from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher

import numpy as np

from counterplay.validate.reconstruction.facts import facts_of, used_types
from counterplay.validate.reconstruction.renaming import Statement, named_types, renamed
from counterplay.vgdl import Game

_ROUNDS = 3
_LEAST_LIKENESS = 0.25
_LEAST_SPELLING = 0.7
_TIE_BREAK = 1e-4

_Clues = Counter[tuple[object, ...]]


def match_names(truth: Game, other: Game) -> dict[str, str]:
    """By the names of `other`, those of `truth`.

    Equal names are paired, and the rest by spelling and role. Only an exact copy may contradict a name.
    """
    true_names, names = used_types(truth), used_types(other)
    by_name = _by_likeness(truth, other, {name: name for name in names if name in true_names}, spelling=True)
    if _is_copy(truth, renamed(other, by_name)):
        return by_name
    by_role = _by_likeness(truth, other, {}, spelling=False)
    return by_role if _is_copy(truth, renamed(other, by_role)) else by_name


def _is_copy(truth: Game, other: Game) -> bool:
    def characters(game: Game) -> dict[str, tuple[str, ...]]:
        return {key: each.types for key, each in game.mappings.items() if each.location.line}

    return facts_of(truth) == facts_of(other) and characters(truth).items() <= characters(other).items()


def _by_likeness(truth: Game, other: Game, fixed: dict[str, str], *, spelling: bool) -> dict[str, str]:
    rows = [name for name in used_types(other) if name not in fixed]
    columns = [name for name in used_types(truth) if name not in fixed.values()]
    if not (rows and columns):
        return fixed
    from scipy.optimize import linear_sum_assignment

    spelt = np.array([[_spelling(row, column) if spelling else 0.0 for column in columns] for row in rows])
    # Between types that are alike in all else, the order of their lines decides.
    apart = _TIE_BREAK * (_ranks(other, rows)[:, None] - _ranks(truth, columns)[None, :]) ** 2
    pairs = fixed
    for _ in range(_ROUNDS):
        mine, theirs = _clues(other, pairs), _clues(truth, {name: name for name in pairs.values()})
        likeness = spelt + [[_overlap(mine[row], theirs[column]) for column in columns] for row in rows]
        likeness[likeness < _LEAST_LIKENESS] = 0
        chosen = zip(*linear_sum_assignment(likeness - apart, maximize=True), strict=True)
        pairs = fixed | {rows[row]: columns[column] for row, column in chosen if likeness[row, column]}
    return pairs


def _ranks(game: Game, names: list[str]) -> np.ndarray:
    return np.argsort(np.argsort([game.types[name].location.line for name in names])) / len(names)


def _spelling(one: str, other: str) -> float:
    one, other = ("".join(filter(str.isalnum, name.casefold())) for name in (one, other))
    if one == other:
        return 2.0
    ratio = SequenceMatcher(None, one, other).ratio()
    is_part = min(len(one), len(other)) >= 3 and (one in other or other in one)
    return ratio if is_part or ratio >= _LEAST_SPELLING else 0.0


def _overlap(one: _Clues, other: _Clues) -> float:
    return (one & other).total() / max((one | other).total(), 1)


def _clues(game: Game, known: Mapping[str, str]) -> dict[str, _Clues]:
    """What the game says of each type. Other types are mentioned by their `known` names, if they have any."""
    clues: dict[str, _Clues] = {name: Counter() for name in game.types}

    def note(name: str | None, *clue: object, beside: str | None = None) -> None:
        if name in clues:
            clues[name][clue] += 1
            if beside and beside in known:
                clues[name][*clue, known[beside]] += 1

    def note_named(statement: Statement, word: object, owner: str | None) -> None:
        for key, names in named_types(statement).items():
            for name in names:
                note(name, "named by", word, key, beside=owner)
                note(owner, "names", word, key, beside=name)

    for name, sprite in game.types.items():
        note(name, "class", sprite.class_name)
        for key in sprite.parameters.keys() - named_types(sprite).keys():
            note(name, "parameter", key, sprite.parameters[key])
        for ancestor in sprite.ancestors:
            note(name, "under", beside=ancestor)
            note(ancestor, "over", beside=name)
        clues[name].update({("is avatar",): 3} if sprite.is_avatar else {})
        note_named(sprite, sprite.class_name, name)
    for character, mapping in game.mappings.items():
        for name in mapping.types:
            note(name, "character", character)
    for rule in game.rules:
        for second in rule.seconds or (None,):
            note(rule.first, "first", rule.effect, beside=second)
            note(second, "second", rule.effect, beside=rule.first)
        note_named(rule, rule.effect, rule.first)
    for ending in game.terminations:
        note_named(ending, (ending.name, str(ending.parameters.get("win", "false")).lower()), None)
    return clues
