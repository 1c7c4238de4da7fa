"""Where the sprites that the avatar moves can ever get to, and from where they never leave their kind.

The avatar is followed with one such sprite, or with a few that lie close together. While the cells that
they cover are apart each plays its tick alone, so that the IR is run once for each place, not each pair.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from counterplay.planning.static.boxes import Cell
from counterplay.planning.static.focus import Focus
from counterplay.planning.static.pieces import LostTrackError, Piece, Pieces, Tick

_MOST_STATES, _MOST_STATES_OF_A_GROUP = 30_000, 2_500


class Graph:
    """All that can follow some states, each of which is the avatar and then the other pieces."""

    def __init__(self, focus: Focus, actions: Collection[int], starts: Sequence[Pieces]) -> None:
        self._focus, self._actions = focus, actions
        self.states = list(dict.fromkeys(starts))
        self.covered: set[tuple[str, Cell]] = set()
        self._numbers = {each: number for number, each in enumerate(self.states)}
        self._after: list[set[int]] = []
        self._untracked: list[int] = []
        self._noted: set[int] = set()

    @property
    def is_whole(self) -> bool:
        """Whether real play stays within it."""
        return len(self._after) == len(self.states) and not self._untracked

    def explore(self, until_none_is: str | None = None) -> "Graph":
        """It may stop at the first state in which no piece is of a kind."""
        most = _MOST_STATES if until_none_is is None else _MOST_STATES_OF_A_GROUP
        while len(self._after) < len(self.states) <= most:
            state, following = self.states[len(self._after)], set()
            if until_none_is and (self._untracked or not _has(state, until_none_is)):
                break
            try:
                for after in self._successors(state) if any(state[1:]) else ():
                    if after not in self._numbers:
                        self._numbers[after] = len(self.states)
                        self.states.append(after)
                    following.add(self._numbers[after])
            except LostTrackError:
                self._untracked.append(len(self._after))
            self._after.append(following)
        return self

    def _successors(self, state: Pieces) -> Iterator[Pieces]:
        for action in self._actions:
            clusters = self._clusters(state, action)
            for _, tick in clusters:
                if id(tick) not in self._noted:
                    self._noted.add(id(tick))
                    self.covered |= tick.covered
            for outcomes in product(*(tick.outcomes for _, tick in clusters)):
                after = list(state)
                for (places, _), outcome in zip(clusters, outcomes, strict=True):
                    for place, piece in zip(places, outcome, strict=True):
                        after[place] = piece
                yield tuple(after)

    def _clusters(self, state: Pieces, action: int) -> list[tuple[tuple[int, ...], Tick]]:
        """The pieces in groups that do not meet in this tick, each with what it does."""
        done: list[tuple[tuple[int, ...], Tick]] = []
        pending: list[tuple[int, ...]] = [(place,) for place, each in enumerate(state) if each]
        while pending:
            places = pending.pop()
            tick = self._focus.tick(tuple(state[each] for each in places), 0 if places[0] else action)
            if met := next((each for each in done if not tick.cells.isdisjoint(each[1].cells)), None):
                done.remove(met)
                pending.append(tuple(sorted(places + met[0])))
            else:
                done.append((places, tick))
        return done

    def stuck(self, kind: str) -> set[Pieces]:
        """The states from which, whatever happens, some piece is always of this kind."""
        before = defaultdict(list)
        for number, following in enumerate(self._after):
            for each in following:
                before[each].append(number)
        free = {*self._untracked, *range(len(self._after), len(self.states))}
        free |= {number for number, state in enumerate(self.states) if not _has(state, kind)}
        pending = list(free)
        while pending:
            pending += (new := set(before[pending.pop()]) - free)
            free |= new
        return {state for number, state in enumerate(self.states) if number not in free}

    def range_of(self, start: Pieces) -> set[Piece]:
        """All that the first piece after the avatar can come to be, from a state that is stuck."""
        pending, seen = [self._numbers[start]], {self._numbers[start]}
        while pending:
            pending += (new := self._after[pending.pop()] - seen)
            seen |= new
        return {piece for number in seen if (piece := self.states[number][1])}


def _has(state: Pieces, kind: str) -> bool:
    return any(each and each.kind == kind for each in state[1:])
