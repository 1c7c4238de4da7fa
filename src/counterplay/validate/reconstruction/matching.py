"""Proposing which of one game's sprite types are another's."""

import itertools
import math
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

import numpy as np

from counterplay.validate.reconstruction.facts import facts_of, members_of, settings, used_types
from counterplay.validate.reconstruction.renaming import Statement, named_types, renamed
from counterplay.vgdl import Game

_ROUNDS = 6
_LEAST_LIKENESS = 0.2
_AS_A_FAMILY = 0.6
"""The weight of reading one concrete type as a whole family."""
_LEAST_SPELLING = 0.7
_TIE_BREAK = 1e-4

_Clue = tuple[object, ...]
_Remark = tuple[str, _Clue, str | None]
"""A type, something that the game says of it, and the other type that it is said with."""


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
    mine, theirs = _Portraits(other), _Portraits(truth)
    weights = np.array(
        [[_weight(row in mine.concrete, each in theirs.concrete) for each in columns] for row in rows]
    )
    pairs, best = fixed, (-math.inf, fixed)
    for done in range(_ROUNDS + 1):
        own, true = mine.clues(pairs), theirs.clues({name: name for name in pairs.values()})
        alike = weights * [[_cosine(own[row], true[column]) for column in columns] for row in rows]
        likeness = spelt + alike * (alike >= _LEAST_LIKENESS)
        if done:
            # The rounds can swing between two pairings, so each is judged in its own light.
            held = np.array([[pairs.get(row) == column for column in columns] for row in rows])
            best = max(best, (float((likeness - apart)[held].sum()), pairs), key=lambda each: each[0])
        chosen = zip(*linear_sum_assignment(likeness - apart, maximize=True), strict=True)
        pairs = fixed | {rows[row]: columns[column] for row, column in chosen if likeness[row, column]}
    return best[1]


def _weight(is_concrete: bool, is_truly_concrete: bool) -> float:
    """A family has no sprites of its own, so it cannot play a concrete type."""
    return 1.0 if is_concrete == is_truly_concrete else _AS_A_FAMILY if is_concrete else 0.0


def _ranks(game: Game, names: list[str]) -> np.ndarray:
    return np.argsort(np.argsort([game.types[name].location.line for name in names])) / len(names)


def _spelling(one: str, other: str) -> float:
    one, other = ("".join(filter(str.isalnum, name.casefold())) for name in (one, other))
    if one == other:
        return 2.0
    ratio = SequenceMatcher(None, one, other).ratio()
    is_part = min(len(one), len(other)) >= 3 and (one in other or other in one)
    return ratio if is_part or ratio >= _LEAST_SPELLING else 0.0


def _cosine(one: set[_Clue], other: set[_Clue]) -> float:
    return len(one & other) / max(math.sqrt(len(one) * len(other)), 1)


class _Portraits:
    """What a game says of each type, however its lines are grouped, and without looks or defaults."""

    def __init__(self, game: Game) -> None:
        self._game, self._members = game, members_of(game)
        self.concrete = {name for name, members in self._members.items() if name in members}
        self._remarks = list(dict.fromkeys(itertools.chain(self._of_types(), self._of_rules())))

    def clues(self, known: Mapping[str, str]) -> dict[str, set[_Clue]]:
        """Other types are mentioned by their `known` names. A family has what all its members have."""
        clues: dict[str, set[_Clue]] = {name: set() for name in self._members}
        for name, clue, beside in self._remarks:
            if name in clues:
                clues[name] |= {clue, (*clue, known[beside])} if beside and beside in known else {clue}
        for name, members in self._members.items():
            if members and name not in self.concrete:
                clues[name] |= set.intersection(*(clues[each] for each in members))
        return clues

    def _of_types(self) -> Iterator[_Remark]:
        game = self._game
        for name, sprite in game.types.items():
            yield from ((ancestor, ("over",), name) for ancestor in sprite.ancestors)
            if name in self.concrete:
                yield name, ("class", sprite.class_name), None
                yield name, ("is avatar", sprite.is_avatar), None
                yield from ((name, ("parameter", *each), None) for each in self._plain(sprite))
                yield from self._of_named(sprite, sprite.class_name, name)
        for character, mapping in game.mappings.items():
            for place, name in enumerate(mapping.types if mapping.location.line else ()):
                yield name, ("character", character), None
                yield name, ("lies under",) if place < len(mapping.types) - 1 else ("is placed",), None
        for ending in game.terminations:
            wins = str(ending.parameters.get("win", "false")).lower()
            for name in itertools.chain(*named_types(ending).values()):
                for each in self._members.get(name, ()):
                    yield from ((each, ("counted", *clue), None) for clue in ((), (wins,)))

    def _of_rules(self) -> Iterator[_Remark]:
        for rule in self._game.rules:
            seconds = [each for name in rule.seconds for each in self._members.get(name, ())]
            effects = ((), (rule.effect,), (rule.effect, *self._plain(rule)))
            for first in self._members.get(rule.first or "", ()):
                yield from self._of_named(rule, rule.effect, first)
                for effect in effects:
                    yield from [(first, ("at the edge", *effect), None)] * bool(rule.edges)
                    for second in seconds:
                        yield first, ("first", *effect), second
                        yield second, ("second", *effect), first
                for second in seconds:
                    yield from ((first, ("meets",), second), (second, ("meets",), first))

    def _of_named(self, statement: Statement, word: str | None, owner: str) -> Iterator[_Remark]:
        for key, names in named_types(statement).items():
            for name in names:
                yield name, ("named by", word, key), owner
                yield owner, ("names", word, key), name

    def _plain(self, statement: Statement) -> list[tuple[str, str]]:
        """The settings that name no type."""
        naming = named_types(statement)
        return sorted(
            each for each in settings(statement, self._game.players).items() if each[0] not in naming
        )
