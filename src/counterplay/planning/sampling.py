"""Estimating the chance of a win along an episode, with the playouts spent where it changes."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from counterplay._support.intervals import Estimate, share
from counterplay._support.progress import Progress
from counterplay.ir.noise import mix, text_key
from counterplay.planning.board import Board
from counterplay.planning.playouts import PlayoutPolicy
from counterplay.planning.search import fingerprint_of

FEWEST_SAMPLES, FIRST_SAMPLES, MOST_SAMPLES = 2, 4, 1024
_FRESH_LUCK = text_key("fresh luck")
_SHARE_FOR_COVERING = 0.8
_LUCKS_FOR_A_DANGER = 24
_LEAST_CHANGE = 0.02
_LEAST_TO_TELL = _LEAST_CHANGE / 7
"""So a state where nothing seems to happen gets 64 playouts."""


@dataclass
class Arrival:
    """The playouts of one state, and those of the action that led to it. Each pair has the same luck."""

    opening: bytes = b""
    wins: list[bool] = field(default_factory=list)
    wins_by_action: list[bool] = field(default_factory=list)
    """From the state before, after the episode's action there, whatever chance then does."""

    @property
    def value(self) -> float:
        return sum(self.wins) / len(self.wins)

    @property
    def action_value(self) -> float:
        return sum(self.wins_by_action) / len(self.wins)

    @property
    def estimates(self) -> tuple[Estimate, Estimate]:
        return share(np.array(self.wins)), share(np.array(self.wins_by_action))


class Sampler:
    def __init__(
        self,
        board: Board,
        player: PlayoutPolicy,
        state_at: Callable[[int], bytes],
        script: bytes,
        last: int,
        result: bool | None,
        seed: int,
    ) -> None:
        """It samples states 0 to `last`. `result`, unless it is None, is what every play from there gives."""
        self._board, self._player, self._state_at = board, player, state_at
        self._script, self._last, self._result, self._seed = script, last, result, seed
        self.arrivals: dict[int, Arrival] = {}
        self._end = 0
        """What `board.steps` may reach."""

    def run(self, steps: int, progress: Progress | None) -> dict[int, Arrival]:
        """By state. It may go over `steps` to give the first state and the last two their first playouts."""
        board, start = self._board, self._board.steps
        self._end = start + steps

        def has_left(part: float) -> bool:
            if progress:
                progress(min(board.steps - start, steps), steps)
            return board.steps - start < part * steps

        for tick in (0, max(self._last - 1, 0), self._last):
            self._sample(tick, FIRST_SAMPLES)
        cost = (board.steps - start) / len(self.arrivals)
        # In order, each state can mend the plan of the one before. That pays if all of them are affordable.
        for tick in range(self._last if cost * self._last < steps else 0)[::-1]:
            if has_left(_SHARE_FOR_COVERING):
                self._sample(tick, FIRST_SAMPLES)
        self._cover(lambda: has_left(_SHARE_FOR_COVERING))
        self._refine(lambda: has_left(1))
        return self.arrivals

    def _cover(self, goes_on: Callable[[], bool]) -> None:
        """Halve the stretches that have no playouts, first those over which the chance changes most."""

        def ranked(low: int, high: int) -> tuple[float, int, int]:
            change = abs(self.arrivals[high].action_value - self.arrivals[low].value)
            return -(change + _LEAST_CHANGE) * (high - low) ** 0.25, low, high

        gaps = sorted(ranked(*ends) for ends in pairwise(sorted(self.arrivals)) if ends[1] - ends[0] > 1)
        while gaps and goes_on():
            _, low, high = heapq.heappop(gaps)
            self._sample(middle := (low + high) // 2, FIRST_SAMPLES)
            for ends in ((low, middle), (middle, high)):
                if ends[1] - ends[0] > 1:
                    heapq.heappush(gaps, ranked(*ends))

    def _refine(self, goes_on: Callable[[], bool]) -> None:
        """Double the playouts of the state that seems to have most to tell, for each one that it has."""
        dangers = {tick: self._danger(tick) for tick in self.arrivals}

        def ranked(tick: int) -> tuple[float, int]:
            own, before, after = (self.arrivals.get(tick + each) for each in (0, -1, 1))
            assert own
            changes = [dangers[tick], dangers.get(tick + 1, 0), own.value - own.action_value]
            changes += [before.value - own.action_value] if before else []
            changes += [own.value - after.action_value] if after else []
            spread = own.value * (1 - own.value)
            return -(max(map(abs, changes)) + spread / 2 + _LEAST_CHANGE) / math.sqrt(len(own.wins)), tick

        queue = sorted(map(ranked, self.arrivals))
        while queue and queue[0][0] < -_LEAST_TO_TELL and goes_on():
            _, tick = heapq.heappop(queue)
            if queue and ranked(tick) > queue[0]:
                heapq.heappush(queue, ranked(tick))
                continue
            count = len(self.arrivals[tick].wins)
            self._sample(tick, min(2 * count, count + 64, MOST_SAMPLES))
            if len(self.arrivals[tick].wins) < MOST_SAMPLES:
                heapq.heappush(queue, ranked(tick))

    def _danger(self, tick: int) -> float:
        """How often the action that led to a state loses at once. A few playouts could miss that."""
        lucks = range(-_LUCKS_FOR_A_DANGER if tick and self._board.has_chance else 0, 0)
        losses = 0
        for luck in lucks:
            self._act(tick, luck)
            losses += self._board.is_over and not self._board.is_won
        return losses / _LUCKS_FOR_A_DANGER

    def _with_luck(self, tick: int, luck: int) -> bytes:
        return self._board.reseeded(self._state_at(tick), mix(mix(_FRESH_LUCK + self._seed) + luck) >> 1)

    def _act(self, tick: int, luck: int) -> None:
        players = self._board.players
        self._board.play(self._with_luck(tick - 1, luck), self._script[(tick - 1) * players : tick * players])

    def _sample(self, tick: int, count: int) -> None:
        board, player, state = self._board, self._player, self._state_at(tick)
        result = self._result if tick == self._last else None
        if tick not in self.arrivals:
            source = state if result is None else self._state_at(max(tick - 1, 0))
            self.arrivals[tick] = Arrival(player.opening(source)[0 if result is None else board.players :])
        arrival, fingerprint = self.arrivals[tick], fingerprint_of(board, state)
        for luck in range(len(arrival.wins), count):
            if luck >= FEWEST_SAMPLES and board.steps > self._end:
                break
            won = player.wins(self._with_luck(tick, luck), arrival.opening) if result is None else result
            arrival.wins.append(won)
            if tick:
                self._act(tick, luck)
                if board.is_over:
                    won = board.is_won
                elif fingerprint_of(board, reached := board.state) != fingerprint:
                    won = player.wins(reached, arrival.opening)
            arrival.wins_by_action.append(won)
