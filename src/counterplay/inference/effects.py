"""The average effect of an intervention, from pairs of worlds that share their noise."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from counterplay._support import intervals
from counterplay._support.executors import open_executor
from counterplay._support.interruption import Errand, stop_if_abandoned
from counterplay._support.intervals import Estimate
from counterplay._support.progress import Progress
from counterplay.engine import checks, measures, playing
from counterplay.engine.actions import action_code
from counterplay.engine.batch import Batch
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.policies import AnyPolicy, BatchedPolicy, is_random
from counterplay.engine.resolution import bind
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Cursor, Setting, Timeline
from counterplay.errors import InterventionError, LimitError
from counterplay.inference.mediation import Mediators
from counterplay.ir.noise import mix, seed_key

MAX_EPISODES = 10_000_000
_WORTH_OPTIMISING = 1_000
_PAIRS_IN_A_TASK = 250
_Worlds = Iterator[tuple[Timeline, Timeline, Timeline | None]]


@dataclass(frozen=True)
class Effect:
    """Necessity and sufficiency are given where the measure is true or false."""

    on: str
    interventions: tuple[Intervention, ...]
    given: tuple[str | Intervention, ...]
    episodes: int
    difference: Estimate
    """The mean of `treated` less `control`, over the pairs in which both are defined."""
    treated: Estimate
    control: Estimate
    necessity: Estimate | None
    """Of the worlds that have the result under the intervention, the share that lack it without."""
    sufficiency: Estimate | None
    """Of the worlds that lack the result without the intervention, the share that have it under it."""
    seen: Estimate | None
    """The mean over the untouched worlds in which `given` merely happens."""
    applied: tuple[int, ...]
    """For each intervention, the episodes in which it found something to set."""
    through: tuple[str, ...] = ()
    direct: Estimate | None = None
    """The natural direct effect: what is left if the variables in `through` behave as they do untouched."""
    indirect: Estimate | None = None
    """The rest of the effect, which passes through them."""

    @property
    def measure_label(self) -> str:
        """Such as `P(win)` or `E(score)`."""
        return f"{'P' if self.necessity else 'E'}({self.on})"

    def to_json(self) -> dict[str, Any]:
        listed = {name: list(map(str, vars(self)[name])) for name in ("interventions", "given", "through")}
        plain = {name: v.to_json() if isinstance(v, Estimate) else v for name, v in vars(self).items()}
        return plain | listed | {"applied": list(self.applied)}

    def __str__(self) -> str:
        of, done = self.measure_label[:-1], ", ".join(map(str, self.interventions))
        rows = [
            (f"{of})", self.control),
            (f"{of} | {', '.join(map(str, self.given))})", self.seen),
            (f"{of} | do({done}))", self.treated),
            ("effect", self.difference),
            (f"  through {', '.join(self.through)}", self.indirect),
            ("  by other ways", self.direct),
            ("necessity", self.necessity),
            ("sufficiency", self.sufficiency),
        ]
        width = max(len(label) for label, each in rows if each)
        lines = [
            f"  {label:<{width}}  {each}" + f"  in {each.count:,} episodes" * (each.count != self.episodes)
            for label, each in rows
            if each
        ]
        missed = checks.partly_applied(self.interventions, self.applied, self.episodes, "episodes")
        return "\n".join([f"Over {self.episodes:,} pairs of worlds, with 95% intervals:", *lines, *missed])


@dataclass(frozen=True)
class _Experiment:
    """It is pickled for a cluster, so it holds texts and not what they resolve to."""

    simulator: Simulator
    do: tuple[Intervention, ...]
    given: tuple[str | Intervention, ...]
    on: str
    policy: AnyPolicy
    player: int
    seed: int
    ticks: int
    is_long: bool
    through: tuple[str, ...]

    def pairs(self, indices: range) -> np.ndarray:
        """For each: the measure without, with, and with the mediators as they were without; whether the
        conditions were seen; and what applied."""
        seeds = [mix(seed_key(self.seed) + index) >> 11 for index in indices]
        variant, changes = bind(self.simulator, self.do)
        simulator = variant.varied(variant.compiled.variant._replace(written=()))
        read = measures.measure(simulator, self.on, self.player, self.ticks).read
        conditions = [measures.condition(simulator, each, self.ticks) for each in self.given]
        treated = playing.for_every_episode(variant, Setting(0), self.do, self.ticks)
        worlds = self._triples if self.through else self._pairs
        rows = [
            (
                *(read(plain), read(other), read(direct) if direct else np.nan),
                all(holds(plain) for holds in conditions),
                *(checks.was_applied(simulator, each, other) for each in changes),
            )
            for plain, other, direct in worlds(simulator, variant, treated, seeds)
        ]
        return np.array(rows, dtype=float).reshape(-1, 4 + len(changes))

    def _pairs(self, plain: Simulator, variant: Simulator, treated: Setting, seeds: Sequence[int]) -> _Worlds:
        return zip(self._runs(plain, Setting(0), seeds), self._runs(variant, treated, seeds), repeat(None))

    def _triples(
        self, plain: Simulator, variant: Simulator, treated: Setting, seeds: Sequence[int]
    ) -> _Worlds:
        mediators = Mediators(plain, self.through)
        plain, variant = mediators.taping(plain), mediators.taping(variant)
        play = partial(playing.play, script=b"", policy=self.policy, ticks=self.ticks)
        for seed in seeds:
            untouched, own = play(plain, Setting(seed)), treated.with_seed(seed)
            yield untouched, play(variant, own), play(variant, mediators.as_in(untouched, own))

    def _runs(self, simulator: Simulator, setting: Setting, seeds: Sequence[int]) -> Any:
        scripts, policy = [b""] * len(seeds), self.policy
        if isinstance(policy, BatchedPolicy) and seeds:
            scripts = self._batched_scripts(simulator, policy, setting, seeds)
        cursor = Cursor(simulator, setting, long_work=self.is_long)
        for seed, script in zip(seeds, scripts, strict=True):
            own = setting.with_seed(seed)
            if script or is_random(policy):
                cursor.context.restart(cursor.worlds, 0, seed)
                script = script or bytes([playing.RANDOM]) * (self.ticks * simulator.players)
                yield Timeline(simulator, own, script, cursor)
            else:
                yield playing.play(simulator, own, b"", policy, self.ticks)

    def _batched_scripts(
        self, simulator: Simulator, policy: BatchedPolicy, setting: Setting, seeds: Sequence[int]
    ) -> list[bytes]:
        batch = Batch(simulator, len(seeds), setting, 1, self.ticks)
        runner, chosen = batch.runner, []
        runner.stop_resetting()
        for index, seed in enumerate(seeds):
            runner.begin(index, runner.stages[0], seed)
        is_over = False
        while not is_over:
            stop_if_abandoned()
            is_over = bool(batch.step(policy.act(batch))[1].all())
            chosen.append(runner.actions.reshape(len(seeds), -1).astype(np.uint8))
        codes = np.stack(chosen, axis=1)
        for player, menu in enumerate(simulator.actions):
            codes[..., player] = np.array(list(map(action_code, menu)))[codes[..., player]]
        return [each.tobytes() for each in codes]


def effect(
    simulator: Simulator,
    do: Do,
    on: str,
    policy: AnyPolicy,
    episodes: int,
    *,
    seed: int,
    ticks: int | None,
    given: Do | bool,
    through: str | Iterable[str],
    player: int,
    executor: Executor | None,
    progress: Progress | None,
) -> Effect:
    done, ticks = as_interventions(do), playing.horizon(simulator, ticks)
    if not 1 <= episodes <= MAX_EPISODES or not ticks:
        raise LimitError(f"an effect takes from 1 to {MAX_EPISODES:,} episodes, of 1 tick or more")
    if player not in range(simulator.players):
        raise InterventionError(f"there is no player {player}: the players are 0 to {simulator.players - 1}")
    if isinstance(given, bool):
        given = done if given else ()
    seen = (given,) if isinstance(given, str | Intervention) else tuple(given)
    mediators = (through,) if isinstance(through, str) else tuple(through)
    experiment = _Experiment(
        simulator, done, seen, on, policy, player, seed, ticks, episodes >= _WORTH_OPTIMISING, mediators
    )
    # With no pairs, this only refuses bad input, before any work is sent out.
    results = [experiment.pairs(range(0))]
    with open_executor() if executor is None else nullcontext(executor) as pool, Errand() as errand:
        tasks = [
            range(episodes)[start : start + _PAIRS_IN_A_TASK]
            for start in range(0, episodes, _PAIRS_IN_A_TASK)
        ]
        for indices, rows in zip(tasks, pool.map(partial(errand.run, experiment.pairs), tasks), strict=True):
            results.append(rows)
            if progress:
                progress(indices.stop, episodes)
    control, treated, direct, was_seen, *reached = np.concatenate(results).T
    applied = tuple(int(each.sum()) for each in reached)
    simulator, changes = bind(simulator, done)
    checks.require_applied(changes, applied, f"in none of the {episodes:,} episodes")
    is_flag = measures.measure(simulator, on, player, ticks).is_flag
    average = intervals.share if is_flag else intervals.mean
    difference = intervals.difference_of_shares if is_flag else intervals.mean
    return Effect(
        on,
        done,
        seen,
        episodes,
        difference(_defined(treated - control)),
        average(_defined(treated)),
        average(_defined(control)),
        intervals.share(1 - _defined(control[treated == 1])) if is_flag else None,
        intervals.share(_defined(treated[control == 0])) if is_flag else None,
        average(_defined(control[was_seen == 1])) if seen else None,
        applied,
        mediators,
        *(difference(_defined(each)) for each in (direct - control, treated - direct) if mediators),
    )


def _defined(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]
