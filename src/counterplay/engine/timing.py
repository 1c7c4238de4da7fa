"""Measuring how fast a model compiles and steps."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from counterplay.engine.batch import Batch
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting
from counterplay.native.machine import Machine

_ACTION_ROWS = 509
WARM_UP_SHARE = 0.25


@dataclass(frozen=True)
class CompileTime:
    """In seconds of processor time, with nothing of the game cached."""

    to_run: float
    to_batch: float
    """With the optimised tick, which a batch needs."""


@dataclass(frozen=True)
class Speed:
    worlds: int
    threads: int
    scale: int
    observation: str | None
    ticks_per_second: float
    bytes_per_world: int
    own_bytes: int
    """Of those, the ones in use."""
    sprites: int


def time_compile(simulator: Simulator) -> CompileTime:
    dialect, start = simulator.compiled.dialect, time.process_time()
    machine = Machine(
        None, lambda: dialect.stage(dialect.rulebook(simulator.game)), checked=simulator.machine.checked
    )
    to_run = time.process_time() - start
    machine.optimise(simulator.arena.trial)
    return CompileTime(to_run, time.process_time() - start)


def scaled(simulator: Simulator, scale: int) -> Simulator:
    """The level repeated `scale` times, in a block as square as can be, with avatars only in the first."""
    if scale == 1 or simulator.level is None:
        return simulator
    game, rows = simulator.game, simulator.level.rows
    avatars = {
        key
        for key, each in game.mappings.items()
        if any(game.types[n].is_avatar for n in each.types if n in game.types)
    }
    ground = next((key for key, _ in Counter("".join(rows)).most_common() if key not in avatars), " ")
    copy = ["".join(ground if key in avatars else key for key in row) for row in rows]
    down = max(each for each in range(1, math.isqrt(scale) + 1) if scale % each == 0)
    across = scale // down
    first_band = [own + other * (across - 1) for own, other in zip(rows, copy, strict=True)]
    return simulator.with_level_text("\n".join(first_band + [row * across for row in copy] * (down - 1)))


def action_rows(simulator: Simulator, worlds: int) -> Iterator[np.ndarray]:
    """Uniformly random indices without end, as `batch.step` takes them."""
    options = [len(names) for names in simulator.actions]
    drawn = np.random.default_rng(0).integers(options, size=(_ACTION_ROWS, worlds, simulator.players))
    return itertools.cycle(drawn[..., 0] if simulator.players == 1 else drawn)


def calls_a_second(
    function: Callable[[Any], object], arguments: Iterator[Any], seconds: float, threads: int = 1
) -> float:
    """One thread is timed by the processor time that it takes, and several by the clock."""
    clock = time.thread_time if threads == 1 else time.perf_counter
    start, calls, stretch = clock(), 0, 1
    while (elapsed := clock() - start) < seconds or not calls:
        for each in itertools.islice(arguments, stretch):
            function(each)
        calls, stretch = calls + stretch, min(2 * stretch, 64)
    return calls / elapsed


def time_steps(
    simulator: Simulator, *, worlds: int, threads: int, scale: int, observation: str | None, seconds: float
) -> Speed:
    """Random actions through `batch.step`, resets included."""
    simulator = scaled(simulator, scale)
    batch, actions = Batch(simulator, worlds, Setting(0), threads), action_rows(simulator, worlds)
    out = batch.observe(observation) if observation else None

    def step_and_observe(row: np.ndarray) -> None:
        batch.step(row)
        batch.observe(observation or "", out)

    step = step_and_observe if observation else batch.step
    calls_a_second(step, actions, seconds * WARM_UP_SHARE, threads)
    rate, table = calls_a_second(step, actions, seconds, threads) * worlds, batch.runner.worlds
    own = sum(len(table.save_own(index)) for index in range(worlds)) // worlds
    return Speed(
        worlds,
        threads,
        scale,
        observation,
        rate,
        table.allocated_bytes() // worlds,
        own,
        len(simulator.placements),
    )
