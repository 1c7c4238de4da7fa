"""Rearranging the characters of a level, and the interventions that make a rearrangement so."""

import math
import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from counterplay.engine.interventions import Intervention
from counterplay.engine.simulator import Simulator

Cell = tuple[int, int]
"""A column and a row."""
Grid = dict[Cell, str]

_LEAST_FOR_TERRAIN = 8
_MOST_ADDED = 1.0
_WHOLLY_NEW = 1.5
"""A third of the layouts keep nothing in place, and the rest any share of it."""
_SHARE_NEAR, _CHOICES = 0.2, 12
"""Some pieces lie near the avatar, so that a learner that knows nothing yet meets them."""
_ROOMS, _REACH_OF_A_ROOM, _WIDEST_GAP = (0, 1, 2, 2, 3), 3, 3
"""Terrain is drawn about a few, the rarest most often, so that the learner must find its way in."""
_WAYS = ({"LEFT", "RIGHT"}, {"DOWN"})


class Rearrangement(NamedTuple):
    rows: tuple[str, ...]
    do: list[Intervention]
    """They give the level these rows."""


class Layout:
    """A level as a frame that stays, *terrain* that is plentiful and moves in strips, and single *pieces*."""

    def __init__(self, level: Simulator) -> None:
        assert level.level
        game, rows, kinds = level.game, level.level.rows, level.compiled.book.kinds
        self.grid: Grid = {(x, y): each for y, row in enumerate(rows) for x, each in enumerate(row)}
        self._width, self._height = len(rows[0]), len(rows)
        self._mappings = {**game.mappings, **level.level.mappings}
        placed = (each for each in level.placements if kinds[each.kind].is_avatar)
        names = level.level_names
        self._avatars = {(each.column, each.row): (names[each.lineage], each.kind) for each in placed}
        self._actions = {name: kinds[kind].actions for name, kind in self._avatars.values()}
        self._inner = [
            (x, y)
            for (x, y), each in self.grid.items()
            if 0 < x < self._width - 1 and 0 < y < self._height - 1 and each not in level.level.mappings
        ]
        counts = Counter(self.grid[cell] for cell in self._inner if cell not in self._avatars)
        self.background = self._background(counts)
        del counts[self.background]
        self._terrain = {each for each, count in counts.items() if count >= _LEAST_FOR_TERRAIN}
        self._pieces = [
            cell
            for cell in self._inner
            if cell not in self._avatars and self.grid[cell] in counts.keys() - self._terrain
        ]

    def types_at(self, character: str) -> tuple[str, ...]:
        return self._mappings[character].types if character in self._mappings else ()

    def _background(self, counts: Counter[str]) -> str:
        """What lies under the avatar, if some character stands for that alone."""
        cell, (_, avatar) = next(iter(self._avatars.items()))
        under = tuple(each for each in self.types_at(self.grid[cell]) if each != avatar)
        common = [each for each, _ in counts.most_common()]
        return next((each for each in common if self.types_at(each) == under), next(iter(common), " "))

    def rearranged(
        self,
        chance: random.Random,
        vary: Collection[str],
        twins: Mapping[str, Sequence[str]],
        strength: float,
    ) -> Rearrangement:
        """`twins` has, for a character, those that may stand in its place. With a `strength` below 1, more
        stays as it is.
        """
        grid = self.grid | dict.fromkeys(self._avatars, self.background)
        loose = [
            cell
            for cell in (*self._avatars, *self._pieces)
            if "positions" in vary and chance.random() < strength
        ]
        fixed = {*self._avatars, *self._pieces} - set(loose)
        grid |= dict.fromkeys(loose, self.background)
        if "layout" in vary:
            self._move_terrain(grid, chance, fixed, strength)
        moves = self._scatter(grid, chance, loose, fixed)
        if "layout" in vary and self._terrain:
            taken, counts = {moves.get(cell, cell) for cell in self._avatars}, Counter(grid.values())
            pieces = [cell for cell in self._inner if grid[cell] not in (self.background, *self._terrain)]
            pieces.sort(key=lambda cell: chance.random() * counts[grid[cell]])
            for cell in pieces[: round(strength * chance.choice(_ROOMS))]:
                self._enclose(grid, chance, cell, taken)
        if "types" in vary:
            grid |= {cell: chance.choice(twins[each]) for cell, each in grid.items() if each in twins}
        whole = grid | {moves.get(cell, cell): self.grid[cell] for cell in self._avatars}
        rows = ("".join(whole[x, y] for x in range(self._width)) for y in range(self._height))
        return Rearrangement(tuple(rows), list(self._interventions(grid, moves)))

    def _strips(self) -> Iterator[list[Cell]]:
        """The terrain as straight runs of one character, the longest first."""
        left = {cell for cell in self._inner if self.grid[cell] in self._terrain}
        while left:
            runs = [*self._runs(left, 1, 0), *self._runs(left, 0, 1)]
            for run in sorted(runs, key=len, reverse=True):
                if left.issuperset(run):
                    left -= set(run)
                    yield run

    def _runs(self, cells: Collection[Cell], right: int, down: int) -> Iterator[list[Cell]]:
        runs: dict[Cell, list[Cell]] = {}  # by their last cells
        for x, y in sorted(cells):
            before = x - right, y - down
            goes_on = before in runs and self.grid[before] == self.grid[x, y]
            runs[x, y] = [*(runs.pop(before) if goes_on else ()), (x, y)]
        return iter(runs.values())

    def _move_terrain(self, grid: Grid, chance: random.Random, fixed: set[Cell], strength: float) -> None:
        share, strips, inner = (
            strength * chance.uniform(0, _WHOLLY_NEW),
            list(self._strips()),
            set(self._inner),
        )
        moved = [strip for strip in strips if chance.random() < share]
        grid |= {cell: self.background for strip in moved for cell in strip}
        added = chance.uniform(0, _MOST_ADDED)
        for strip in [*moved, *(each for each in moved if chance.random() < added)]:
            rooms = self._width - 1 - len(strip), self._height - 1 - len(strip)
            axis = chance.choice([each for each in (0, 1) if rooms[each] > 0])
            along = chance.randint(1, rooms[axis])
            across = chance.randint(1, (self._height, self._width)[axis] - 2)
            for step in range(along, along + len(strip)):
                cell = (across, step) if axis else (step, across)
                if cell in inner and cell not in fixed:
                    grid[cell] = self.grid[strip[0]]

    def _scatter(
        self, grid: Grid, chance: random.Random, loose: list[Cell], fixed: set[Cell]
    ) -> dict[Cell, Cell]:
        """Gives where each avatar goes. One that cannot move along an axis keeps its place on that."""
        free = [cell for cell in chance.sample(self._inner, len(self._inner)) if cell not in fixed]
        moves, (across, down) = {}, next(iter(self._avatars))
        for x, y in loose:
            places = [cell for cell in free if grid[cell] == self.background] or free
            if avatar := self._avatars.get((x, y)):
                goes = [not each.isdisjoint(self._actions[avatar[0]]) for each in _WAYS]
                places = [cell for cell in places if (goes[0] or cell[0] == x) and (goes[1] or cell[1] == y)]
                place = next((cell for cell in places if cell not in self._avatars), (x, y))
                across, down = moves[x, y] = place
            elif chance.random() < _SHARE_NEAR:
                place = min(places[:_CHOICES], key=lambda cell: math.dist(cell, (across, down)))
            else:
                place = places[0]
            grid[place] = self.background if avatar else self.grid[x, y]
            free = [cell for cell in free if cell != place]
        return moves

    def _enclose(self, grid: Grid, chance: random.Random, piece: Cell, taken: Collection[Cell]) -> None:
        """A room about a piece, with a gap in it. The level's frame may be some of its sides."""
        left, right, top, bottom = (
            at + sign * chance.randint(1, _REACH_OF_A_ROOM) for at in piece for sign in (-1, 1)
        )
        room = [(x, y) for x, y in self._inner if left <= x <= right and top <= y <= bottom]
        sides = [(x, y) for x, y in room if (x in (left, right)) != (y in (top, bottom))]
        if not sides:
            return
        gap, width = chance.choice(sides), chance.randint(1, _WIDEST_GAP)
        fence = chance.choice(sorted(self._terrain))
        for x, y in room:
            if grid[x, y] in (self.background, *self._terrain) and (x, y) not in taken:
                is_fence = (x in (left, right) or y in (top, bottom)) and math.dist((x, y), gap) > width / 2
                grid[x, y] = fence if is_fence else self.background

    def _interventions(self, grid: Grid, moves: Mapping[Cell, Cell]) -> Iterator[Intervention]:
        """Setting a cell clears it, so an avatar's new cell is set before it moves, and its old one after."""

        def setting(cells: Collection[Cell]) -> Iterator[Intervention]:
            for x, y in cells:
                was = self.background if (x, y) in self._avatars else self.grid[x, y]
                if (now := grid[x, y]) != was:
                    yield Intervention(f"cell.{x},{y}", now if now in self._mappings else "", 0)

        left = [cell for cell, place in moves.items() if place != cell]
        yield from setting([cell for cell in grid if cell not in self._avatars])
        yield from (Intervention(f"{self._avatars[cell][0]}.position", moves[cell], 0) for cell in left)
        yield from setting(left)
