"""Dead ends: sprites that stay for good where the win needs them gone, and supplies that fall short.

Each is a bound that holds in all play from a state. Given the bounds, the abstract run decides whether a
win is left, so nothing here needs to know what a termination means.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from counterplay._support import words
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.idioms import has_own_box
from counterplay.ir.roles import Role
from counterplay.planning.static import goals
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.arguments import Bound, listed
from counterplay.planning.static.boxes import Boxes, Cell, cells_under
from counterplay.planning.static.focus import Focus
from counterplay.planning.static.pieces import LostTrackError, Piece, Pieces
from counterplay.planning.static.pushing import Graph
from counterplay.planning.static.relevance import Relevance
from counterplay.planning.static.subgoals import Subgoals
from counterplay.planning.static.supplies import Supplies

_MOST_PIECES, _MOST_IN_A_GROUP, _MOST_NAMED = 40, 4, 4
_NEAR = 2
_MOST_WORK, _MOST_WORK_ON_GROUPS = 250_000, 25_000
_MOST_CELLS = 2_500


class Traps(NamedTuple):
    """The game is lost once so many sprites of a kind are trapped."""

    kind: str
    fatal: int
    places: np.ndarray
    """Whether a sprite is trapped: by its row and column, and then by those of the avatar."""


class DeadEnds:
    def __init__(
        self,
        possible: AbstractRun,
        regions: dict[str, Boxes],
        relevance: Relevance,
        start: Snapshot,
        avatars: set[str],
        player: int | None,
    ) -> None:
        """`possible` is settled, and `regions` has the boxes that sprites of some kinds are confined to."""
        self._possible, self._start, self._avatars, self._player = possible, start, avatars, player
        self._block, self._supplies = start.world.values["block"], Supplies(possible)
        self._size = self._cell(start.world.values[ir.SCREEN.name])
        self._focus = Focus(possible, relevance, start, avatars)
        self._regions = {kind: self._cells_of(each) for kind, each in regions.items()}
        endings = goals.terminals(possible.program, player)
        counters = [
            each.counter for each in endings if each.can_win and each.counter and each.counter.test != "ge"
        ]
        self._limits = {kind: each.limit for each in counters for kind in each.kinds if kind not in avatars}
        self._tools = Subgoals(possible.program, player).involved
        self.floors: dict[str, Bound] = {}
        """By kind, how many of its sprites are always there."""
        self.ceilings: dict[str, Bound] = {}
        """By resource, the most that any sprite ever holds."""
        self.confined: dict[str, Bound] = {}
        """The kinds that are moved, but only so far."""
        self.traps: list[Traps] = []
        self._count_supplies()
        with self._focus.for_at_most(_MOST_WORK):
            self._follow_pushed_sprites()
        self._find_unreachable()

    def bounded(self, floors: dict[str, int] | None = None) -> AbstractRun:
        """The abstract run again, within the bounds."""
        old = self._possible
        run = AbstractRun.of_level(old.program, self._start, old.actions)
        run.floors = {kind: each.amount for kind, each in self.floors.items()} | (floors or {})
        run.ceilings = {name: each.amount for name, each in self.ceilings.items()}
        run.may_touch = lambda *pair: old.may_touch(*pair) and not self.are_apart(*pair)
        return run.settle()

    def are_apart(self, first: str, second: str) -> bool:
        known = first != second and first in self._regions and second in self._regions
        return known and self._regions[first].isdisjoint(self._regions[second])

    def _cells_of(self, boxes: Boxes) -> set[Cell]:
        return {cell for box in boxes.all for cell in cells_under(box, self._block)}

    def _cell(self, position: tuple[int, int]) -> Cell:
        return position[0] // self._block, position[1] // self._block

    def _raise_floor(self, kind: str, bound: Bound) -> None:
        if bound.amount > (
            self.floors[kind].amount if kind in self.floors else self._possible.population(kind).low
        ):
            self.floors[kind] = bound

    def _stock(self, kinds: Collection[str]) -> str:
        return words.listed([f"{len(self._start.groups[each])} `{each}`" for each in kinds])

    def _count_supplies(self) -> None:
        groups = self._start.groups
        for kind in self._limits:
            if (supply := self._supplies.of_removals(kind)) and supply.kinds:
                cause = f"each `{kind}` that goes uses up one {listed(supply.kinds, 'or')}"
                shortage = f"{cause}, and there are {self._stock(supply.kinds)} for {len(groups[kind])}"
                self._raise_floor(kind, Bound(len(groups[kind]) - supply.most, shortage))
        for name in {slot[1] for slot in self._possible.fields if goals.is_resource(slot)}:
            if (supply := self._supplies.of_resource(name)) and supply.kinds:
                held = max([0, *(each.values.get(name, 0) for group in groups.values() for each in group)])
                self.ceilings[name] = Bound(
                    held + supply.most, f"there is only {self._stock(supply.kinds)} to give it"
                )

    def _follow_pushed_sprites(self) -> None:
        groups, world, focus = self._start.groups, self._start.world.values, self._focus
        avatars = [each for kind in self._avatars for each in groups[kind]]
        if Role.AVATAR.of(1) in world or [each.values[Role.ID] for each in avatars] != [
            world[Role.AVATAR.of(0)]
        ]:
            return
        avatar = focus.piece(avatars[0].kind, avatars[0].values)
        families = {focus.family([kind]) for kind in (*self._limits, *self._tools) if groups.get(kind)}
        for family in sorted(families, key=sorted):
            sprites = [each for kind in sorted(family) for each in groups[kind]]
            is_moved = not family.isdisjoint(self._possible.moved) and family.isdisjoint(self._avatars)
            pieces = [focus.piece(each.kind, each.values) for each in sprites] if is_moved else []
            if 0 < len(pieces) <= _MOST_PIECES and all(map(self._rests, pieces)):
                self._follow(avatar, pieces, family)

    def _rests(self, piece: Piece) -> bool:
        """Whether it stays as it is until the avatar comes."""
        try:
            outcomes = self._focus.tick((piece,), 0).outcomes
        except LostTrackError:
            return False
        return all(each and each.position == piece.position for (each,) in outcomes)

    def _follow(self, avatar: Piece, pieces: list[Piece], family: frozenset[str]) -> None:
        graph = Graph(self._focus, self._possible.actions, [(avatar, each) for each in pieces]).explore()
        births = (
            each for each in walk.tick_statements(self._possible.program) if isinstance(each, ir.Create)
        )
        has_newcomers = any(
            each.sprite.kind in family and not each.succeeds
            for each in births
            if self._possible.can_run(each)
        )
        is_whole = graph.is_whole and not has_newcomers
        for kind in sorted(family) if is_whole else ():
            self._regions[kind] = {cell for owner, cell in graph.covered if owner == kind}
            cells = tuple(self._cell(each.position) for each in pieces)
            self.confined[kind] = Bound(
                len(cells), f"from {_told(cells, 'or')} it can never get there", cells
            )
        for kind in sorted(family.intersection(self._limits)):
            stuck, own = graph.stuck(kind), [each for each in pieces if each.kind == kind]
            if trapped := [each for each in own if (avatar, each) in stuck]:
                causes = [
                    self._tell_trap(each, graph.range_of((avatar, each))) for each in trapped[:_MOST_NAMED]
                ]
                cells = tuple(self._cell(each.position) for each in trapped)
                self._raise_floor(kind, Bound(len(trapped), "; ".join(causes), cells))
            fatal = self._limits[kind] + 1
            if len(trapped) < fatal and not self.bounded({kind: fatal}).can_be_won(self._player):
                if is_whole and math.prod(self._size) <= _MOST_CELLS:
                    self.traps.append(Traps(kind, fatal, self._places(graph, stuck, kind)))
                if fatal == 1:
                    with self._focus.for_at_most(_MOST_WORK_ON_GROUPS):
                        self._follow_groups(avatar, own)

    def _tell_trap(self, piece: Piece, later: set[Piece]) -> str:
        cells = sorted({self._cell(each.position) for each in later} - {self._cell(piece.position)})
        fate = (
            f"can only get to {_told(cells, 'or')}, where it stays a `{piece.kind}`"
            if cells
            else "can never move"
        )
        return f"the `{piece.kind}` at {self._cell(piece.position)} {fate}"

    def _places(self, graph: Graph, stuck: set[Pieces], kind: str) -> np.ndarray:
        """The pairs of cells in which every state is stuck."""
        verdicts: dict[tuple[Cell, Cell], set[bool]] = defaultdict(set)
        for state in graph.states:
            avatar, piece = state
            if avatar and piece and piece.kind == kind:
                verdicts[self._cell(piece.position), self._cell(avatar.position)].add(state in stuck)
        columns, rows = self._size
        places = np.zeros((rows, columns, rows, columns), bool)
        for (own, avatars), each in verdicts.items():
            if all(each) and all(0 <= x < columns and 0 <= y < rows for x, y in (own, avatars)):
                places[(*own[::-1], *avatars[::-1])] = True
        return places

    def _follow_groups(self, avatar: Piece, pieces: list[Piece]) -> None:
        """Sprites that could each get away alone may hold each other fast."""
        kind = pieces[0].kind if pieces else ""
        for group in self._groups(pieces):
            graph = Graph(self._focus, self._possible.actions, [(avatar, *group)]).explore(until_none_is=kind)
            if (avatar, *group) in graph.stuck(kind):
                cells = tuple(self._cell(each.position) for each in group)
                self._raise_floor(
                    kind, Bound(1, f"those at {_told(cells)} are in each other's way for good", cells)
                )
                return

    def _groups(self, pieces: list[Piece]) -> Iterator[tuple[Piece, ...]]:
        """Those that lie close together, the smallest first."""

        def is_near(one: Piece, other: Piece) -> bool:
            return (
                sum(abs(a - b) for a, b in zip(one.position, other.position, strict=True))
                <= _NEAR * self._block
            )

        groups: list[tuple[int, ...]] = [
            pair for pair in combinations(range(len(pieces)), 2) if is_near(*(pieces[each] for each in pair))
        ]
        for group in groups:
            yield tuple(pieces[each] for each in group)
            for other in range(len(pieces)) if len(group) < _MOST_IN_A_GROUP else ():
                larger = tuple(sorted({*group, other}))
                if larger not in groups and any(is_near(pieces[other], pieces[each]) for each in group):
                    groups.append(larger)

    def _find_unreachable(self) -> None:
        """Sprites that never move, and that only what cannot get to them could remove."""
        for kind in self._limits.keys() & self._possible.removed - self._possible.moved:
            removers = self._removers(kind)
            if removers and all(each in self._regions for each in removers):
                reached = set().union(*(self._regions[each] for each in removers))
                spared = [each for each in self._start.groups[kind] if reached.isdisjoint(self._under(each))]
                cells = tuple(self._cell(each.values[Role.POSITION]) for each in spared)
                cause = f"no {listed(sorted(removers), 'or')} can ever get to the `{kind}` at {_told(cells)}"
                self._raise_floor(kind, Bound(len(spared), cause, cells))

    def _under(self, sprite: Record) -> Iterator[Cell]:
        return cells_under((sprite.values[Role.POSITION], sprite.values[Role.SIZE]), self._block)

    def _removers(self, kind: str) -> set[str] | None:
        """The kinds by whose touch a sprite is removed. None if it can go otherwise."""
        found = set()
        for store, scopes in self._supplies.removals(kind):
            loop, body = next(
                (each for each in scopes if isinstance(each.statement, ir.ForTouching)), (None, ())
            )
            if not isinstance(loop, ir.ForTouching) or not has_own_box(loop):
                return None
            pair = [loop.subject, next(arm.sprite for arm in loop.arms if arm.body is body)]
            if store.sprite not in pair:
                return None
            found.add(pair[store.sprite is loop.subject].kind)
        return found


def _told(cells: Collection[Cell], conjunction: str = "and") -> str:
    named = [str(each) for each in list(cells)[:_MOST_NAMED]]
    more = [words.counted(len(cells) - _MOST_NAMED, "more cell")] * (len(cells) > _MOST_NAMED)
    return words.listed(named + more, conjunction)
