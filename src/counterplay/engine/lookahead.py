"""What a runner's worlds could come to: the actions that were not taken, rollouts, and masks of rules."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from counterplay._support.interruption import stop_if_abandoned
from counterplay.engine.runner import Runner, Table, require_memory
from counterplay.native.memo import Memo
from counterplay.native.runtime import lookahead, records, shards
from counterplay.native.runtime import tables as t


class Branches(Table):
    """In a detailed step, each world is first copied and played with each of a player's other actions.

    A world's copies are consecutive, and `actions` has that player's. The copies themselves are not kept.
    """

    def __init__(self, runner: Runner, player: int, *, keeps_worlds: bool = False) -> None:
        self.width, self._runner, self._player = len(runner.menus[player]) - 1, runner, player
        super().__init__(runner, len(runner) * self.width)
        self.block.update({t.KEEPS_WORLDS: keeps_worlds, t.WIN_COST: runner.block[t.WIN_COST]})

    def attach(self, fresh_noise: int = 0) -> None:
        """Unless `fresh_noise` is 0, it seeds new luck for each copy."""
        self.block[t.FRESH_NOISE], self._runner.block[t.BRANCHING_PLAYER] = fresh_noise, self._player
        self._runner.block.point(t.BRANCHES, self.block.address, self.contents)

    def detach(self) -> None:
        self._runner.block.point(t.BRANCHES, 0, None)
        _require_memory_in(self)


def _require_memory_in(table: Table) -> None:
    faults = table.latest.faults
    require_memory(not np.count_nonzero(faults) or records.OUT_OF_MEMORY not in faults)


def roll_out(runner: Runner, ends: Table, plan: np.ndarray, ticks: int, fresh_noise: int) -> None:
    """Play a copy of each world for at most `ticks`, and report it in `ends`.

    `plan` has choices by world, tick and player. After those, the copies play at random.
    """
    team = runner.team
    with runner.lock:
        ends.block[t.FRESH_NOISE] = fresh_noise
        runner.block.update({t.PLAN: plan, t.PLAN_TICKS: plan.shape[1], t.HORIZON: ticks})
        runner.block.point(t.BRANCHES, ends.block.address, ends.contents)
        team[shards.DONE_UP_TO][:], team[shards.PLAYED][:] = team[shards.FIRST], 0
        while (team[shards.DONE_UP_TO] < team[shards.END]).any():
            stop_if_abandoned()
            team.run(runner.job(lookahead.roll_out))
        _require_memory_in(ends)


def lines_fired(rule_lines: Sequence[int], words: np.ndarray) -> list[int]:
    """From one row of `Table.fired`."""
    bits = np.unpackbits(words.astype("<u8").view(np.uint8), bitorder="little")
    return [rule_lines[place] for place in np.flatnonzero(bits).tolist()]


class MaskWriter:
    """Has a detailed step write what `mask_of` gives for the lines of the rules that fired in each world."""

    def __init__(self, runner: Runner, mask_of: Callable[[Iterable[int]], np.ndarray]) -> None:
        fired, lines = runner.table.record_firings(), runner.machine.layout.rule_lines
        self._runner, self._idle, self._steps = runner, mask_of(()), 0
        self._memo = Memo(lambda _, index: mask_of(lines_fired(lines, fired[index])).tobytes())

    def attach(self) -> np.ndarray:
        """Gives the new array that the steps will write until `detach`."""
        out, block = np.empty((len(self._runner), *self._idle.shape), bool), self._runner.block
        block[t.MASK_SIZE], self._steps = self._idle.nbytes, self._runner.steps
        block.point(t.MASK_MEMO, self._memo.address, self._memo)
        block.refer(t.MASKS, out)
        return out

    def detach(self, out: np.ndarray) -> None:
        """If there has been no step, as when a wrapper resets instead, no rule has fired."""
        if self._runner.steps == self._steps:
            out[:], self._runner.table.record_firings()[:] = self._idle, 0
        self._runner.block.refer(t.MASKS, None)
        self._memo.settle()
