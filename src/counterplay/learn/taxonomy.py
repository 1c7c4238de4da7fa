"""The class of every type, and when it is worth looking for a better one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from counterplay._support.interruption import stop_if_abandoned
from counterplay._support.progress import Progress
from counterplay.learn.casting import Parentage, find_avatars
from counterplay.learn.catalogue import resource_class
from counterplay.learn.classes import ClassFit, ClassSearch, Guess, starting, with_guess
from counterplay.learn.clues import Clues
from counterplay.learn.history import History
from counterplay.learn.library import Library
from counterplay.learn.samples import Puzzle
from counterplay.learn.theory import Clause, Theory

_SETTLING_EVENTS, _ENOUGH_EVENTS = 40, 300
_GROWTH = 5

Puzzles = Mapping[str, Sequence[Puzzle]]


class Taxonomy:
    """Where a method takes `wrong`, that is what the rules have wrong, by type."""

    def __init__(self, library: Library, history: History, actions: Sequence[str]) -> None:
        self._library, self._history, self._actions = library, history, actions
        self.fits: dict[str, ClassFit] = {}
        self.theory = Theory()
        """It has no rules."""
        self._news_then: dict[str, float] = {}
        self._events_then: dict[str, int] = {}
        self._puzzles_then: dict[str, int] = {}
        self._grounds_then: dict[str, object] = {}

    @property
    def has_strangers(self) -> bool:
        """Whether there is a type or a resource that it lacks."""
        history = self._history
        return len(self.fits) < len(history.tracks) or len(self.theory.resources) < len(history.most_held)

    def stale(self, wrong: Puzzles) -> list[str]:
        """The types that are new, or of which much more is known or wrong than at their last fit."""

        def is_stale(kind: str) -> bool:
            is_puzzling = len(wrong.get(kind, ())) > 2 * self._puzzles_then.get(kind, 0)
            is_better_known = self._news(kind) >= _GROWTH * self._news_then.get(kind, 0)
            return is_puzzling or is_better_known or self._is_newly_held(kind)

        return list(filter(is_stale, self._history.tracks))

    def _is_newly_held(self, kind: str) -> bool:
        return kind in self._history.most_held and kind not in self.theory.resources

    def _news(self, kind: str) -> float:
        has_died = any(each.end for each in self._history.tracks[kind][:40])
        return (1 + min(self._history.events[kind], _ENOUGH_EVENTS)) * _GROWTH**has_died

    def fit(self, kinds: Sequence[str], wrong: Puzzles, progress: Progress | None = None) -> bool:
        """Whether any class has changed in a way that calls for going through the episodes again."""
        history, old = self._history, self.theory
        avatars = find_avatars(history)
        parentage = Parentage(history, avatars)
        clues = {kind: Clues(history, kind, avatars, parentage) for kind in history.tracks}
        due = {*kinds, *(set(avatars) ^ set(old.avatars)), *filter(self._is_newly_held, clues)}
        due |= {parent for kind in due for parent in parentage.parents_of(kind)}
        types = {kind: old.types.get(kind) or self._provisional(clues[kind]) for kind in clues}
        goods = resource_class(self._library) or self._library.still
        types |= {name: goods for name in history.most_held if name not in clues}
        theory = Theory(types, avatars=avatars, resources=tuple(history.most_held))

        def turn(kind: str) -> tuple[bool, bool, bool, str]:
            """A child's first update depends on who made it, so parents go first."""
            return kind not in avatars, clues[kind].tracks[0].start > 0, not clues[kind].offspring, kind

        for done, kind in enumerate(sorted(due, key=turn), 1):
            stop_if_abandoned()
            self._fit_one(kind, theory, clues, wrong, self._is_settled(clues[kind], wrong, due))
            theory = theory.with_types({kind: self.fits[kind].guess.clause})
            if progress:
                progress(done, len(due) + 1)
        self.theory = self._assembled(theory)
        changes = (_moves_otherwise(each, self.theory.types[kind]) for kind, each in old.types.items())
        return avatars != old.avatars or any(changes)

    def _is_settled(self, clues: Clues, wrong: Collection[str], due: set[str]) -> bool:
        """Whether a class was chosen on ample evidence, and nothing since suggests another."""
        if self._events_then.get(clues.kind, 0) < _SETTLING_EVENTS or clues.kind in wrong or clues.lifetime:
            return False
        unclaimed = set(clues.offspring) - set(self.fits[clues.kind].guess.clause.names)
        return unclaimed.isdisjoint({*wrong, *due})

    def _fit_one(
        self, kind: str, theory: Theory, clues: Mapping[str, Clues], wrong: Puzzles, is_settled: bool
    ) -> None:
        history = self._history
        search = ClassSearch(
            self._library,
            theory,
            clues[kind],
            actions=self._actions,
            early=self._earliness(kind, theory, clues),
            lone=[each for each in clues if history.most[each] == 1],
            aimed=[each for each in clues if clues[each].is_aimed],
            puzzles=[each for own in (kind, *clues[kind].offspring) for each in wrong.get(own, ())],
        )
        if (grounds := (search.grounds, history.events[kind])) != self._grounds_then.get(kind):
            self.fits[kind] = search.run(self.fits[kind].guess if kind in self.fits else None, is_settled)
            self._grounds_then[kind] = grounds
        self._events_then[kind], self._news_then[kind] = history.events[kind], self._news(kind)
        self._puzzles_then[kind] = max(self._puzzles_then.get(kind, 0), len(wrong.get(kind, ())))

    def _earliness(self, kind: str, theory: Theory, clues: Mapping[str, Clues]) -> list[bool]:
        """Whether a newborn can have an update in the tick of its birth, the likelier first."""
        naming = (parent for parent, fit in self.fits.items() if kind in fit.guess.clause.names)
        parents = {parent for parent in naming if kind in clues[parent].offspring}
        if not parents:
            return [False, True] if clues[kind].tracks[0].start else [False]
        if self._library.dialect.python:
            return [False, True]
        return [True, False] if parents.isdisjoint(theory.avatars) else [True]

    def _assembled(self, theory: Theory) -> Theory:
        theory = theory.with_types({kind: fit.guess.clause for kind, fit in self.fits.items()})
        for kind, fit in self.fits.items():
            theory = with_guess(theory, kind, Guess(theory.types[kind], fit.guess.alone))
        late = tuple(kind for kind, fit in self.fits.items() if not fit.guess.is_early)
        scenery = tuple(kind for kind in theory.types if not self._history.events[kind])
        return replace(theory, late=late, scenery=scenery)

    def _provisional(self, clues: Clues) -> Clause:
        """Enough for a parent's class to create it as it is seen to start."""
        if clues.is_avatar:
            return self._library.walker
        signature = self._library.vocabulary.sprite_classes[self._library.still.name]
        clause = starting(signature, clues.starts) or self._library.still
        must_face = clues.is_aimed and "is_oriented" in signature.parameters
        return clause.given(is_oriented=True) if must_face else clause


def _moves_otherwise(old: Clause, new: Clause) -> bool:
    """A change of odds alone leaves the scenes as they were."""

    def certain(clause: Clause) -> list[object]:
        return [each for each in clause.parameters if not isinstance(each[1], float) or each[0] == "speed"]

    return old.name != new.name or certain(old) != certain(new)
