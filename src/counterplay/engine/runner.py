"""The one runtime of many worlds. Batches, environments, the learner and effects all play through it."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting
from counterplay.errors import LimitError
from counterplay.ir.edits import FOREVER, RANDOM
from counterplay.native.arena import CONTEXT_BYTES, Context
from counterplay.native.block import Block, bits_of, zeros_apart
from counterplay.native.lowering import Routine
from counterplay.native.runtime import batch, entry, lookahead, records, shards
from counterplay.native.runtime import tables as t
from counterplay.native.shards import Team
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds, address_of, read_word, slab_bytes

MAX_BYTES = 16 * 2**30
MAX_THREADS = 256
NEVER, SAME_STEP, NEXT_STEP = t.NEVER, t.SAME_STEP, t.NEXT_STEP
"""When a world whose episode has ended starts its next."""
STEPS_BEFORE_OPTIMISING = 32
"""Compiling optimised code takes about a second, which a few steps of one world do not repay."""

_ROUTINES = (shards.serve, shards.run, entry.step, batch.step_plainly, batch.next_episode, batch.write_report)
_BYTES_A_WORLD, _BYTES_A_PLAYER = 74, 57
_FIRST_SCRIPT_TICKS = 256
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Stage:
    """A level, with its place among a runner's, under some interventions."""

    level: int
    simulator: Simulator
    setting: Setting


class _LoadedStage:
    """A stage with a context for each thread."""

    def __init__(self, stage: Stage, threads: int, is_optimised: bool) -> None:
        self.stage = stage
        self.contexts = [Context(stage.simulator.arena, long_work=is_optimised) for _ in range(threads)]
        for context in self.contexts:
            context.change(stage.setting.edits, stage.setting.forcings)
        self._words = np.array([stage.level, *(each.address for each in self.contexts)], np.int64)
        self.address: int = self._words.ctypes.data


class Report:
    """Native code writes these arrays in place. A world with a fault counts as `terminated`."""

    def __init__(self, size: int, players: int) -> None:
        self.scores = zeros_apart((size, players), np.float64)
        self.outcomes = zeros_apart((size, players), np.int64)
        self.ticks, self.levels = (zeros_apart((size,), np.int64) for _ in range(2))
        self.faults = zeros_apart((size,), np.int32)
        self.playing, self.terminated, self.truncated, self.crowded = (
            zeros_apart((size,), np.bool_) for _ in range(4)
        )
        self.outcomes[:] = -1
        self.scores_of, self.outcomes_of = tuple(self.scores.T), tuple(self.outcomes.T)
        numbers = {
            t.SCORES: self.scores,
            t.OUTCOMES: self.outcomes,
            t.TICKS: self.ticks,
            t.FAULTS: self.faults,
        }
        flags = {t.PLAYING: self.playing, t.TERMINATED: self.terminated, t.TRUNCATED: self.truncated}
        self.block = Block(
            t.REPORT, numbers | flags | {t.LEVEL_INDICES: self.levels, t.CROWDED: self.crowded}
        )
        self._views: np.ndarray | None = None

    def aim(self, views: np.ndarray, out: np.ndarray | None) -> None:
        """From now on, write each world's observation in `out`, by the view of its level."""
        if views is not self._views:
            self.block[t.VIEWS] = self._views = views
        self.block.refer(t.OBSERVATIONS, out)


class Runner:
    """`final` reports each world's last finished episode, and `latest`, if asked to, its present state.

    `menus` has the codes of each player's actions. Threads that share a runner take turns, by `lock`.
    """

    def __init__(
        self,
        stages: Sequence[Stage],
        size: int,
        threads: int = 1,
        *,
        menus: Sequence[Sequence[int]] | None = None,
        max_ticks: int | None = None,
        resets: int = NEVER,
        is_optimised: bool = True,
        what: str = "worlds",
    ) -> None:
        first = stages[0].simulator
        self.machine, self.menus, self.players = first.machine, menus or first.arena.menus, first.players
        room = max(slab_bytes(each.simulator.arena.template) for each in stages)
        _require_room(size, room + _BYTES_A_WORLD + _BYTES_A_PLAYER * self.players, threads, what)
        if max_ticks is not None and max_ticks < 1:
            raise LimitError(f"max_ticks is at least 1, not {max_ticks}")
        self.threads, self.library = min(threads, size), first.machine.library(*_ROUTINES)
        self.stages, self.lock = tuple(stages), threading.RLock()
        self._steps_to_optimise = 0 if is_optimised else STEPS_BEFORE_OPTIMISING
        self._given = [_LoadedStage(each, self.threads, is_optimised) for each in stages]
        self._loaded = {each.address: each for each in self._given}
        self.limit = min(max_ticks or FOREVER, FOREVER)
        self.table = table = Table(self, size, self.threads)
        table.worlds.set_aside(room)
        self.worlds, self.block, self.latest = table.worlds, table.block, table.latest
        self.actions, self.rewards = table.actions, table.rewards
        self.final, self.done = Report(size, self.players), zeros_apart((size,), np.bool_)
        self._choices = zeros_apart((size, self.players), np.uint8)
        self._episodes, self._generators = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.generators: list[np.random.Generator | None] = [None] * size
        self.scripts: np.ndarray = np.zeros((size, 0), np.uint8)
        self._steps_with_room, self.steps = FOREVER, 0
        self.team = table.team
        self.block.update(
            {
                t.TEAM: self.team.address,
                t.STEP: self.library.address(batch.step_plainly),
                t.RESETS: resets,
                t.LEVELS: np.array([each.address for each in self._given], np.int64),
                t.SEED: stages[0].setting.seed,
                t.USES_STREAM: stages[0].setting.uses_stream,
                t.EPISODES: self._episodes,
                t.CHOICES: self._choices,
                t.DONE: self.done,
                t.FINAL: self.final.block.address,
            }
        )
        objects = {
            t.ACTIONS_OBJECT: self.actions,
            # These two have no bytecode, so no signal handler can cut in while the workers run.
            t.NEW_REWARDS: partial(np.empty, self.actions.shape),
            t.NEW_DONE: partial(np.empty, size, np.dtype(np.bool_)),
            t.LOCK: self.lock.acquire,
            t.UNLOCK: self.lock.release,
        }
        for word, each in objects.items():
            self.block.refer(word, each)
        self.step: Callable[[object], tuple[np.ndarray, np.ndarray] | Literal[False]] = self.library.method(
            entry.step, self.block.words
        )
        """From indices into `menus` to the rewards and `done`; False unless they are valid, and in an array
        like `actions`. It may be called only while this runner lives."""

    def __len__(self) -> int:
        return len(self.worlds)

    def job(self, routine: Routine) -> int:
        """For `team` to run. It is compiled when it is first wanted."""
        return self.machine.library(routine).address(routine)

    def report_in_detail(self, win_reward: float = 0.0) -> None:
        """From now on each world may have a stage of its own, and each step writes `latest`."""
        self.block.update({t.STEP: self.job(batch.step_in_detail), t.WIN_COST: bits_of(0.0 - win_reward)})

    def stop_resetting(self) -> None:
        self.block[t.RESETS] = NEVER

    def draw_from(self, levels: int) -> None:
        """Each world's generator draws its episodes: one of so many of the first stages, and then a seed."""
        self.block.update({t.GENERATORS: self._generators, t.LEVEL_COUNT: levels})

    def give_generator(self, index: int, generator: np.random.Generator) -> None:
        with self.lock:
            self._generators[index] = _capsule_pointer(generator.bit_generator.capsule, b"BitGenerator")
            self.generators[index] = generator

    def record_actions(self) -> None:
        """From now on, `scripts` has the codes that each world has played in `play` and `play_codes`."""
        self._make_room_for(0)

    def _make_room_for(self, tick: int) -> None:
        ticks = self.scripts.shape[1] // self.players
        if 2 * tick >= ticks and ticks < self.limit:
            # Rows that are an odd number of cache lines apart do not compete for the same cache sets.
            ticks = (min(max(4 * tick, _FIRST_SCRIPT_TICKS), self.limit) // 64 + 1 | 1) * 64
            self.scripts = np.pad(self.scripts, ((0, 0), (0, ticks * self.players - self.scripts.shape[1])))
            self.block.update({t.SCRIPTS: self.scripts, t.SCRIPT_SIZE: self.scripts.shape[1]})
        self._steps_with_room = ticks - tick if ticks < self.limit else FOREVER

    def _prepare_step(self) -> None:
        if self._steps_with_room <= 0:
            self._make_room_for(int(self.latest.ticks.max()))
        self._steps_with_room, self.steps = self._steps_with_room - 1, self.steps + 1
        if self._steps_to_optimise:
            self._steps_to_optimise -= 1
            for each in () if self._steps_to_optimise else self._loaded.values():
                for context in each.contexts:
                    context.optimise(each.stage.setting.edits)

    def play(self, indices: object) -> bool:
        """As `step`, for a runner that records actions or has put off optimising."""
        with self.lock:
            self._prepare_step()
            return bool(self.step(indices))

    def play_codes(self, codes: np.ndarray) -> None:
        """The same, given the code of an action, or RANDOM, for each world and player."""
        with self.lock:
            self._prepare_step()
            np.bitwise_or(codes, t.AS_CODE, out=self._choices)
            self.team.run(self.block[t.STEP])

    def start_over(self) -> None:
        """Put every world at the start of its first episode."""
        with self.lock:
            self._episodes[:], self.table.stages[:] = 0, self._given[0].address
            for index in range(len(self)):
                require_memory(self.library[batch.next_episode](self.block.address, index, 0))

    def begin(self, index: int, stage: Stage, seed: int) -> None:
        with self.lock:
            context = self._assign(index, stage)
            context.restart(self.worlds, index, seed)
            self._report(index)

    def restore(self, index: int, stage: Stage, world: bytes, script: bytes = b"") -> None:
        """Go on from a saved world, to which `script` has led."""
        with self.lock:
            context = self._assign(index, stage)
            context.copy(self.worlds, index, world)
            if self.scripts.size:
                self._make_room_for(max(read_word(world, records.TIME), int(self.latest.ticks.max())))
                script = script[: self.scripts.shape[1]]
                self.scripts[index, : len(script)] = np.frombuffer(script, np.uint8)
            self._report(index)

    def load_all(self, worlds: Sequence[bytes], fresh_noise: int) -> None:
        """One saved world for all, or one for each, of a runner with one stage. Its edits then apply."""
        with self.lock:
            if any(each[records.DISTURBED.offset] for each in worlds):
                for context in self._given[0].contexts:
                    context.expect_holding()
            sources = np.resize(np.array([address_of(each) for each in worlds], np.int64), len(self))
            self.copy_all(self.worlds, sources, fresh_noise, is_loading=True)

    def copy_all(
        self, target: Worlds, sources: np.ndarray, fresh_noise: int, is_loading: bool = False
    ) -> None:
        """From the worlds at these addresses. Unless `fresh_noise` is 0, it seeds new luck for each."""
        copy = self.machine.library(lookahead.copy_all)[lookahead.copy_all]
        require_memory(
            copy(self.block.address, target.address, sources.ctypes.data, signed(fresh_noise), is_loading)
        )

    def _report(self, index: int) -> None:
        write = self.library[batch.write_report]
        write(self.block.address, self.latest.block.address, index, int(self.worlds.table[index]))

    def _assign(self, index: int, stage: Stage) -> Context:
        loaded: _LoadedStage | None = self._given[stage.level]
        if stage is not self._given[stage.level].stage:
            loaded = self._loaded.get(int(self.table.stages[index]))
        if not loaded or loaded.stage is not stage:
            if len(self._loaded) > len(self._given) + 2 * len(self):
                in_use = {*self.table.stages.tolist(), *(each.address for each in self._given)}
                self._loaded = {key: each for key, each in self._loaded.items() if key in in_use}
            loaded = _LoadedStage(stage, self.threads, not self._steps_to_optimise)
            self._loaded[loaded.address] = loaded
        self.table.stages[index] = loaded.address
        return loaded.contexts[0]

    def stage_of(self, index: int) -> Stage | None:
        """None for a world that has not begun."""
        loaded = self._loaded.get(int(self.table.stages[index]))
        return loaded.stage if loaded else None


class Table:
    """Worlds with all that playing them needs: a runner's own, or the copies that it branches into."""

    def __init__(self, runner: Runner, size: int, threads: int = 1) -> None:
        players, self._machine = runner.players, runner.machine
        self._library, self._threads = runner.library, threads
        self.worlds, self.latest = Worlds(runner.machine, size, runner.lock), Report(size, players)
        for stage in runner.stages:
            self.worlds.keep(stage.simulator.arena.template)
        self.stages, self.rewards = zeros_apart((size,), np.int64), zeros_apart((size, players), np.float64)
        self.actions = zeros_apart((size,) if players == 1 else (size, players), np.int64)
        self.fired: np.ndarray | None = None
        self._words_fired = runner.machine.layout.firing_words
        menus = np.tile(np.arange(t.MENU_ROW, dtype=np.uint8) % t.AS_CODE, (players, 1))
        menus[:, RANDOM] = RANDOM
        for row, menu in zip(menus, runner.menus, strict=True):
            row[: len(menu)] = menu
        self.block = Block(
            t.BATCH,
            {
                t.WORLDS: self.worlds.table,
                t.STAGES: self.stages,
                t.SIZE: size,
                t.PLAYERS: players,
                t.STEP_LIMIT: runner.limit,
                t.MENUS: menus,
                t.ACTIONS: self.actions,
                t.REWARDS: self.rewards,
                t.LATEST: self.latest.block.address,
            },
        )
        self.block.words[t.MENU_SIZES.offset // 8 :][:players] = [len(menu) for menu in runner.menus]

    @property
    def contents(self) -> object:
        """All that native code reaches through `block`."""
        return self.block, self.worlds, self.latest

    @cached_property
    def team(self) -> Team:
        """The threads that share a job on these worlds."""
        return Team(self._library, self.block.address, len(self.worlds), self._threads)

    def observe(self) -> None:
        """Write the observations at which `latest` is aimed. Hold the lock of the worlds."""
        self.team.run(self._machine.library(batch.observe_all).address(batch.observe_all))

    def record_firings(self) -> np.ndarray:
        """From now on, `fired` has a bit for each world and rule that fired in the last detailed step."""
        if self.fired is None:
            self.fired = zeros_apart((len(self.worlds), self._words_fired), np.uint64)
            self.block.update({t.FIRED: self.fired, t.FIRED_SIZE: self.fired.strides[0]})
        return self.fired


def _require_room(count: int, bytes_each: int, threads: int, what: str) -> None:
    if not 1 <= threads <= MAX_THREADS:
        raise LimitError(f"a batch has from 1 to {MAX_THREADS:,} threads, not {threads:,}")
    most = (MAX_BYTES - threads * CONTEXT_BYTES) // bytes_each
    if not 1 <= count <= most:
        raise LimitError(
            f"give from 1 to {most:,} {what}, not {count:,}: "
            f"each takes {bytes_each:,} bytes, and a batch has {MAX_BYTES // 2**30} GiB"
        )


def require_memory(has_worked: object) -> None:
    if not has_worked:
        raise MemoryError("there is no room for another world")
