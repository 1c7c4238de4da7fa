"""Four searches that take turns until one of them settles the level."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from counterplay.planning.board import Board
from counterplay.planning.budget import Meter
from counterplay.planning.kernel import tables as t
from counterplay.planning.search import MOST_NODES, Method, Search, Style
from counterplay.planning.static.dead_ends import Traps

_TURN = 2_000
_FIRST_NODES = 2**13
_GROWTH = 16
_HEAD_START = 4
_FIRST_WIDTH, _WIDENING, _MOST_WIDTH = 4, 1.5, 4096
_SEEDS_FOR_A_LUCKY_PLAN = 4_000
_COST_OF_A_START = 200
_TRIMMING_STEPS = 40_000


@dataclass(frozen=True)
class Win:
    seed: int
    script: bytes
    method: Method
    is_shortest: bool = False


@dataclass(frozen=True)
class Exhaustion:
    states: int


_Turns = Iterator[Win | Exhaustion | None]


class Solver:
    """The turns are counted in steps, so more time only ever continues the same search."""

    def __init__(
        self, board: Board, meter: Meter, seed: int, root: bytes | None = None, *, keeps_luck: bool = False
    ) -> None:
        """With `keeps_luck` it foresees the root's own luck, and an exhaustion speaks of that luck alone."""
        self._board, self._meter, self._seed, self._root = board, meter, seed, root
        self._keeps_luck = keeps_luck and board.has_chance
        self._traps: Sequence[Traps] = ()
        self.fault = 0
        """The code of a fault that some line of play has met."""
        self.obstacle = ""
        """Why no proof by exhaustion will come."""
        self._turns = self._take_turns()

    def run(self, steps: int | None = None) -> Win | Exhaustion | None:
        """Go on until the level is settled, the budget is spent, or the meter shows `steps`."""
        while not self._meter.spent and (steps is None or self._meter.steps < steps):
            if result := next(self._turns):
                return result
        return None

    def avoid(self, traps: Sequence[Traps]) -> None:
        """Prune these dead ends, which must hold from the root."""
        self._traps = traps

    def _take_turns(self) -> _Turns:
        exhaustive: _Turns = iter(()) if self._keeps_luck else self._exhaust()
        best_first, rollouts, beams = (
            self._guided(Method.BEST_FIRST),
            self._guided(Method.ROLLOUTS),
            self._beams(),
        )
        for _ in range(_HEAD_START):
            yield next(exhaustive, None)
        if self._board.guide.is_restless:
            order = [best_first, beams, rollouts, beams, exhaustive, beams, rollouts, beams]
        else:
            order = [best_first, beams, exhaustive] * 2 + [best_first, rollouts, exhaustive]
        for turns in itertools.cycle(order):
            yield next(turns, None)

    def _start(self, seed: int) -> bytes:
        self._meter.steps += _COST_OF_A_START
        if self._root is None:
            return self._board.start(seed)
        return self._root if self._keeps_luck else self._board.reseeded(self._root, seed)

    def _finish(self, search: Search) -> Iterator[None]:
        avoided: Sequence[Traps] = ()
        while True:
            if avoided is not self._traps:
                search.avoid(avoided := self._traps)
            self._meter.steps += search.advance(max(self._meter.allowance(_TURN), 1))
            self.fault = self.fault or search.fault
            if search.status != t.RUNNING:
                return
            yield None

    def _exhaust(self) -> _Turns:
        board, nodes = self._board, _FIRST_NODES
        while True:
            search = Search(board, self._start(self._seed), Method.EXHAUSTIVE, nodes)
            yield from self._finish(search)
            if search.status != t.FULL or nodes == MOST_NODES:
                break
            nodes = min(nodes * _GROWTH, MOST_NODES)
        if search.status == t.EXHAUSTED:
            yield Exhaustion(search.states)
        elif search.status == t.WON and not board.guide.has_chance:
            yield Win(self._seed, search.script(), search.method, is_shortest=True)
        elif search.status == t.WON:
            self.obstacle = "some outcomes of chance allow a win, but no seed that was tried has them"
            yield from self._find_luck(search.script())
        elif search.status == t.FULL:
            self.obstacle = f"a proof by exhaustion ran out of memory after {search.states:,} states"
        else:
            self.obstacle = "chance has too many outcomes in one tick to try them all"

    def _find_luck(self, script: bytes) -> _Turns:
        board = self._board
        for seed in range(self._seed, self._seed + _SEEDS_FOR_A_LUCKY_PLAN):
            played = board.play(seed if self._root is None else board.reseeded(self._root, seed), script)
            self._meter.steps += len(played) // board.players
            if board.is_won:
                yield Win(seed, played, Method.EXHAUSTIVE, is_shortest=True)
            if seed % 64 == 63:
                yield None

    def _guided(self, method: Method) -> _Turns:
        nodes, attempt = _FIRST_NODES * 2, 0
        while True:
            seed = self._seed + attempt * self._board.has_chance
            search = Search(
                self._board, self._start(seed), method, nodes, self._seed + attempt, is_exact=self._keeps_luck
            )
            yield from self._finish(search)
            if self._keeps_luck and search.status == t.EXHAUSTED:
                yield Exhaustion(search.states)
            yield Win(seed, search.script(), method) if search.status == t.WON else None
            if search.status == t.FULL:
                nodes = min(nodes * _GROWTH, MOST_NODES)
            attempt += 1

    def _beams(self) -> _Turns:
        """Ever wider, and each in another style, since no one set of weights suits all games."""
        board, random = self._board, Random(self._seed)
        for attempt in itertools.count():
            seed = self._seed + attempt * (board.has_chance and not self._keeps_luck)
            root = self._start(seed)
            width = min(int(_FIRST_WIDTH * _WIDENING**attempt), _MOST_WIDTH) if attempt < 60 else _MOST_WIDTH
            style = Style(width=width) if attempt == 0 else _drawn_style(random, width, board.stride(root))
            if not board.guide.endures:
                style = replace(style, patience=400 if board.guide.is_restless else 120)
            search = Search.of_beam(board, root, style, self._seed + attempt)
            yield from self._finish(search)
            yield Win(seed, search.script(), search.method) if search.status == t.WON else None


def _drawn_style(random: Random, width: int, stride: int) -> Style:
    return Style(
        per_remaining=random.choice((96, 256, 256, 512)),
        per_stage=random.choice((64, 192)),
        per_gain=random.choice((0, 16, 48, 160)),
        per_stock=random.choice((2, 8, 16)),
        per_danger=random.choice((1, 3)),
        is_wary=random.random() < 0.4,
        width=width,
        stride=random.choice((1, stride, stride)),
        per_neighbour=random.choice((16, 64, 256)),
        per_visit=random.choice((0, 2, 8)),
        per_familiarity=random.choice((0, 0, 8, 24)),
    )


def trimmed(board: Board, start: bytes | int, script: bytes, effort: int = _TRIMMING_STEPS) -> bytes:
    """A winning script without the stretches that it can do without, as far as `effort` steps find them."""
    players, steps = board.players, 0
    stretch = max(len(script) // players // 4, 1)
    while stretch and steps < effort:
        end = len(script)
        while end >= stretch * players and steps < effort:
            cut = end - stretch * players
            played = board.play(start, script[:cut] + script[end:])
            steps += len(played) // players + _COST_OF_A_START // 10
            script = played if board.is_won else script
            end = min(cut, len(script))
        stretch //= 2
    return script
