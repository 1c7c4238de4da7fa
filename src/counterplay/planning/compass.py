"""A game's subgoals, as the tables by which the kernel estimates a state's cost."""

from collections.abc import Sequence

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.native.layout import Layout, pool_offset
from counterplay.native.lowlevel import Word
from counterplay.planning.kernel import distances
from counterplay.planning.kernel import tables as t
from counterplay.planning.static.goals import Need
from counterplay.planning.static.subgoals import DODGED, Absence, Manner, Subgoals, Want, Way

_PROTECTED, _HELPER, _SUPPLY, _SCOURGE, _HEALTH = 16, 6, 6, -48, 6
"""Their worth, beside 3 for a unit of a resource."""
_MOST_FIELD_BYTES = 2**22


class Tables:
    """Rows of words, kept for as long as the kernel may read them."""

    def __init__(self) -> None:
        self._arrays: list[np.ndarray] = []

    def add(self, rows: Sequence[Sequence[int]] | np.ndarray) -> tuple[int, int]:
        """Where they start and end. An array is not copied."""
        array = np.asarray(rows, dtype=np.int64)
        self._arrays.append(array)
        return array.ctypes.data, array.ctypes.data + array.nbytes


class Compass:
    def __init__(
        self, program: ir.Program, layout: Layout, subgoals: Subgoals, varying: set[ir.Slot]
    ) -> None:
        self._program, self._layout, self._subgoals, self._tables = program, layout, subgoals, Tables()
        self._terrains: dict[object, int] = {}
        wants = np.zeros((len(subgoals.providers), t.WANT.size // 8), np.int64)
        first, _ = self._tables.add(wants)
        self._wants = {each: first + number * t.WANT.size for number, each in enumerate(subgoals.providers)}
        for number, (want, ways) in enumerate(subgoals.providers.items()):
            wants[number] = self._want(want, ways, number)
        health = layout.sprite.offsets.get(Role.HEALTH, 0)
        worths = (
            dict.fromkeys(subgoals.avatars, 0)
            | dict.fromkeys(subgoals.supplies, _SUPPLY)
            | dict.fromkeys(subgoals.helpers, _HELPER)
        )
        worths |= dict.fromkeys(subgoals.scourges, _SCOURGE) | dict.fromkeys(subgoals.protected, _PROTECTED)
        spans = {
            (t.AIMS, t.AIMS_END): [self._want(each.kind, each.ways, is_aim=True) for each in subgoals.aims],
            (t.GOALS, t.GOALS_END): [
                [
                    each.limit,
                    each.test != "ge",
                    each.test != "le",
                    *self._tables.add([[self._pool(kind)] for kind in each.kinds]),
                ]
                for each in subgoals.counters
            ],
            (t.THREATS, t.THREATS_END): [list(map(self._pool, each)) for each in subgoals.threats],
            (t.HAZARDS, t.HAZARDS_END): [[self._pool(each)] for each in subgoals.hazards],
            (t.ASSETS, t.ASSETS_END): [
                [self._pool(kind), worth, health, _HEALTH * ((kind, Role.HEALTH) in varying)]
                for kind, worth in sorted(worths.items())
            ],
        }
        self.words: dict[Word, int] = {t.WANT_COUNT: len(wants)}
        for words, rows in spans.items():
            self.words |= dict(zip(words, self._tables.add(rows), strict=True))

    def _pool(self, kind: str) -> int:
        return pool_offset(self._program.kinds[kind])

    def _want(self, want: Want, ways: Sequence[Way], number: int = 0, *, is_aim: bool = False) -> list[int]:
        span = self._tables.add([self._way(each, want if is_aim else "") for each in ways])
        if isinstance(want, Absence):
            return [True, self._pool(want.kind), 0, number, *span]
        if isinstance(want, Need):
            return [False, self._layout.sprite.offsets[want.resource], want.amount, number, *span]
        return [bool(want), self._pool(want) if want else 0, 1, number, *span]

    def _way(self, way: Way, aim: Want) -> list[int]:
        mover, target = way.kinds
        route = 0 if way.manner is Manner.WALK else self.terrain(way.traveller, target)
        moves_all = mover == aim
        need = self._wants[way.needs] if way.needs else 0
        return [self._wants[mover], self._wants[target], need, way.manner, route, moves_all]

    def terrain(self, kind: str, target: str = "", *, is_wary: bool = False) -> int:
        hazards = dict.fromkeys(self._subgoals.hazards if is_wary else (), DODGED)
        prices = tuple(sorted((self._subgoals.terrain(kind, target) | hazards).items()))
        if prices not in self._terrains:
            rows = [[self._pool(each), price, each in self._layout.changing] for each, price in prices]
            self._terrains[prices], _ = self._tables.add([[*self._tables.add(rows), len(self._terrains)]])
        return self._terrains[prices]


class Atlas:
    """One level's cache of distances. It belongs to one thread."""

    def __init__(self, columns: int, rows: int) -> None:
        cells = columns * rows
        size = 8 + 8 * -(-cells // 4)
        count = 1 << max(min(_MOST_FIELD_BYTES // (size * t.SHELVES), 8 * cells).bit_length() - 1, 0)
        y, x = np.divmod(np.arange(cells), columns)
        sides = (x > 0) + 2 * (x < columns - 1) + 4 * (y > 0) + 8 * (y < rows - 1)
        self._blocks = {
            t.FIELDS: np.zeros(count * t.SHELVES * size, np.uint8),
            t.CELL_PRICES: np.zeros(cells, np.uint8),
            t.WALLS: np.zeros(cells, np.int32),
            t.LINKS: np.zeros(cells, np.int32),
            t.BUCKETS: np.zeros(distances.BUCKETS, np.int32),
            t.SIDES: sides.astype(np.uint8),
        }
        self._words = np.zeros(t.MAPS.size // 8, np.int64)
        values = {word: each.ctypes.data for word, each in self._blocks.items()}
        for word, value in (values | {t.FIELD_MASK: count - 1, t.FIELD_SIZE: size}).items():
            self._words[word.offset // 8] = value
        self.address = self._words.ctypes.data
