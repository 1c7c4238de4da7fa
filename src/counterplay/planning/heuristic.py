"""A game's subgoals, as the tables by which the kernel estimates a state's cost."""

from collections.abc import Sequence

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.native.layout import Layout, pool_offset
from counterplay.native.lowlevel import Word
from counterplay.planning.kernel import tables as t
from counterplay.planning.static.goals import Counter, Need
from counterplay.planning.static.subgoals import DODGED, Absence, Achiever, Manner, Subgoal, Subgoals

_PROTECTED, _HELPER, _SUPPLY, _LASTING_HAZARD, _HEALTH = 16, 6, 6, -48, 6
"""Their worth, beside 3 for a unit of a resource."""


class Tables:
    """Rows of words, kept for as long as the kernel may read them."""

    def __init__(self) -> None:
        self._arrays: list[np.ndarray] = []

    def add(self, rows: Sequence[Sequence[int]] | np.ndarray) -> tuple[int, int]:
        """Where they start and end. An array is not copied."""
        array = np.asarray(rows, dtype=np.int64)
        self._arrays.append(array)
        return array.ctypes.data, array.ctypes.data + array.nbytes


class Heuristic:
    def __init__(
        self, program: ir.Program, layout: Layout, subgoals: Subgoals, varying: set[ir.Slot]
    ) -> None:
        self._program, self._layout, self._subgoals, self._tables = program, layout, subgoals, Tables()
        self._terrains: dict[object, int] = {}
        rows = np.zeros((len(subgoals.achievers), t.SUBGOAL.size // 8), np.int64)
        first, _ = self._tables.add(rows)
        self._addresses = {
            each: first + number * t.SUBGOAL.size for number, each in enumerate(subgoals.achievers)
        }
        for number, (subgoal, achievers) in enumerate(subgoals.achievers.items()):
            rows[number] = self._subgoal(subgoal, achievers, number)
        spans = {
            (t.AIMS, t.AIMS_END): [self._subgoal(*each, is_aim=True) for each in subgoals.aims],
            (t.GOALS, t.GOALS_END): list(map(self._goal, subgoals.counters)),
            (t.THREATS, t.THREATS_END): [list(map(self._pool, each)) for each in subgoals.threats],
            (t.HAZARDS, t.HAZARDS_END): [[self._pool(each)] for each in subgoals.hazards],
            (t.ASSETS, t.ASSETS_END): self._assets(varying),
        }
        self.words: dict[Word, int] = {t.SUBGOAL_COUNT: len(rows)}
        for words, table in spans.items():
            self.words |= dict(zip(words, self._tables.add(table), strict=True))

    def _goal(self, counter: Counter) -> list[int]:
        pools = self._tables.add([[self._pool(kind)] for kind in counter.kinds])
        return [counter.limit, counter.test != "ge", counter.test != "le", *pools]

    def _assets(self, varying: set[ir.Slot]) -> list[list[int]]:
        subgoals, health = self._subgoals, self._layout.sprite.offsets.get(Role.HEALTH, 0)
        worths = (
            dict.fromkeys(subgoals.avatars, 0)
            | dict.fromkeys(subgoals.supplies, _SUPPLY)
            | dict.fromkeys(subgoals.helpers, _HELPER)
            | dict.fromkeys(subgoals.lasting_hazards, _LASTING_HAZARD)
            | dict.fromkeys(subgoals.protected, _PROTECTED)
        )
        return [
            [self._pool(kind), worth, health, _HEALTH * ((kind, Role.HEALTH) in varying)]
            for kind, worth in sorted(worths.items())
        ]

    def _pool(self, kind: str) -> int:
        return pool_offset(self._program.kinds[kind])

    def _subgoal(
        self, subgoal: Subgoal, achievers: Sequence[Achiever], number: int = 0, *, is_aim: bool = False
    ) -> list[int]:
        span = self._tables.add([self._achiever(each, subgoal if is_aim else "") for each in achievers])
        if isinstance(subgoal, Absence):
            return [True, self._pool(subgoal.kind), 0, number, *span]
        if isinstance(subgoal, Need):
            return [False, self._layout.sprite.offsets[subgoal.resource], subgoal.amount, number, *span]
        return [bool(subgoal), self._pool(subgoal) if subgoal else 0, 1, number, *span]

    def _achiever(self, achiever: Achiever, aim: Subgoal) -> list[int]:
        mover, target = achiever.kinds
        route = 0 if achiever.manner is Manner.WALK else self.terrain(achiever.traveller, target)
        moves_all = mover == aim
        need = self._addresses[achiever.needs] if achiever.needs else 0
        return [self._addresses[mover], self._addresses[target], need, achiever.manner, route, moves_all]

    def terrain(self, kind: str, target: str = "", *, is_wary: bool = False) -> int:
        hazards = dict.fromkeys(self._subgoals.hazards if is_wary else (), DODGED)
        prices = tuple(sorted((self._subgoals.terrain(kind, target) | hazards).items()))
        if prices not in self._terrains:
            rows = [[self._pool(each), price, each in self._layout.changing] for each, price in prices]
            self._terrains[prices], _ = self._tables.add([[*self._tables.add(rows), len(self._terrains)]])
        return self._terrains[prices]
