"""The noise that fits an observed episode, and the counterfactuals that follow from it."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from counterplay._support.intervals import Estimate, mean, share
from counterplay._support.progress import Progress
from counterplay.engine import checks, playing
from counterplay.engine.actions import Action, encode_actions
from counterplay.engine.conditioning import conditioned
from counterplay.engine.interventions import Do, Intervention
from counterplay.engine.policies import AnyPolicy
from counterplay.engine.resolution import bind, with_changes
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import ActionError, LimitError
from counterplay.inference.abduction.checking import TraceCheck
from counterplay.inference.abduction.diagrams import Unknown, value_in
from counterplay.inference.abduction.filtering import Filter, InferredTick
from counterplay.inference.abduction.lineages import Lineages
from counterplay.inference.abduction.symbolic import Semantics
from counterplay.inference.abduction.traces import Frame
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Forcing
from counterplay.ir.noise import MASK, address, mix, option_identities, seed_key

MAX_SAMPLES = 1_000_000
_OUTCOMES = {"won": 1, "lost": 0, "undecided": -1}


@dataclass(frozen=True)
class Distribution:
    """How a counterfactual comes out, over the noise that fits."""

    outcomes: tuple[dict[str, Estimate], ...]
    """For each player, the chances of `won`, `lost` and `undecided`."""
    scores: tuple[Estimate, ...]
    ticks: Estimate
    interventions: tuple[Intervention, ...]
    applied: tuple[int, ...]
    """For each intervention, the samples in which it found something to set."""

    def to_json(self) -> dict[str, Any]:
        outcomes = [{name: chance.to_json() for name, chance in each.items()} for each in self.outcomes]
        scores = [each.to_json() for each in self.scores]
        return {
            "outcomes": outcomes,
            "scores": scores,
            "ticks": self.ticks.to_json(),
            "applied": self.applied,
        }

    def __str__(self) -> str:
        lines = [f"Over {self.ticks.count:,} samples of the noise that fits, with 95% intervals:"]
        for player, (chances, score) in enumerate(zip(self.outcomes, self.scores, strict=True)):
            who = f"player {player} " * (len(self.scores) > 1)
            lines += [f"  {who}{name:<10}{each}" for name, each in (chances | {"score": score}).items()]
        missed = checks.partly_applied(self.interventions, self.applied, self.ticks.count, "samples")
        return "\n".join([*lines, f"  {'ticks':<10}{self.ticks}", *missed])


class _Outcomes(dict[Unknown, int]):
    """One sample. An unknown that no factor decides is drawn when it is first needed."""

    def __init__(self, generator: random.Random) -> None:
        self.generator = generator

    def __missing__(self, unknown: Unknown) -> int:
        outcomes = unknown.outcomes
        if outcomes[1:]:
            outcomes = tuple(self.generator.choices(range(len(unknown.weights)), unknown.weights))
        self[unknown] = outcomes[0]
        return outcomes[0]


def _filtered(
    simulator: Simulator, setting: Setting, frames: Sequence[Frame], script: bytes, progress: Progress | None
) -> list[InferredTick]:
    start, players = Timeline(simulator, setting, b"")[0], simulator.players
    forced = {each.address & MASK: each.choice & MASK for each in setting.forcings}
    rules = Semantics.of(simulator.program, simulator.arena.routes, forced)
    worlds = Filter(rules, start.snapshot(), Frame.of(start), frames[0], setting.edits)
    worlds.names_sprites_born = any("/" in each.target for each in setting.interventions)
    transitions = []
    for time, seen in enumerate(frames[1:]):
        transitions.append(worlds.advance(script[time * players : (time + 1) * players], seen))
        if progress:
            progress(time + 1, len(frames) - 1)
    return transitions


class NoisePosterior:
    def __init__(
        self,
        simulator: Simulator,
        frames: Sequence[Frame],
        actions: Iterable[Action],
        do: Do = (),
        progress: Progress | None = None,
    ) -> None:
        """`do` has the interventions under which the states were seen."""
        simulator, changes = bind(simulator, do)
        for change in (each for each in changes if each.intervention.relation == "~"):
            raise LimitError(f"{change.intervention}: abduction takes interventions whose values are known")
        self.simulator, self._setting = simulator, with_changes(Setting(0), changes)
        self._script = encode_actions(actions, simulator.players)
        if len(self._script) != (len(frames) - 1) * simulator.players:
            raise ActionError("give one state more than actions, from the level's start")
        self._transitions = _filtered(simulator, self._setting, frames, self._script, progress)
        self.log_likelihood = math.fsum(each.log_chance for each in self._transitions)
        self._check = TraceCheck(simulator, frames)
        self._confined: dict[tuple[ir.Site, int, int], Forcing] = {}
        self.sample()

    def sample(self, seed: int = 0) -> Timeline:
        outcomes = _Outcomes(random.Random(seed))
        for transition in reversed(self._transitions):
            for factor in transition.factors:
                factor.sample(outcomes, outcomes.generator)
        forcings = self._forcings(outcomes, seed_key(seed))
        setting = replace(self._setting, seed=seed, forcings=(*forcings, *self._setting.forcings))
        self._check.require_same(setting, self._script)
        return Timeline(self.simulator, setting, self._script)

    def _forcings(self, outcomes: "_Outcomes", key: int) -> Iterator[Forcing]:
        lineages = Lineages(outcomes)
        for draw in (each for transition in self._transitions for each in transition.draws):
            site = draw.site
            if not value_in(draw.guard, outcomes) or (choice := value_in(draw.choice, outcomes)) < 0:
                continue
            where = address(site.key, lineages[draw.owner], lineages[draw.partner], draw.tick)
            if site.law is ir.Law.OFFERED:
                offers = value_in(draw.offers, outcomes)
                options = option_identities((value, who and lineages[who]) for value, who in offers)
                yield conditioned(site, where, options[choice], options, key)
                continue
            if (site, where, choice) not in self._confined:
                self._confined[site, where, choice] = conditioned(site, where, int(choice), (), key)
            yield self._confined[site, where, choice]

    def counterfactual(
        self,
        do: Do,
        samples: int,
        seed: int,
        policy: AnyPolicy | None,
        ticks: int | None,
        progress: Progress | None,
    ) -> Distribution:
        if not 1 <= samples <= MAX_SAMPLES:
            raise LimitError(f"samples is from 1 to {MAX_SAMPLES:,}, not {samples:,}")
        simulator, changes = bind(self.simulator, do, self._setting.interventions)
        results, applied = [], [0] * len(changes)
        for index in range(samples):
            factual = self.sample(mix(seed_key(seed) + index) >> 11)
            other = playing.other_world(factual, simulator, changes, None, policy, ticks)
            for place, change in enumerate(changes):
                applied[place] += checks.was_applied(simulator, change, other)
            last = other[-1]
            results.append((last.outcomes, last.scores, last.tick))
            if progress:
                progress(index + 1, samples)
        checks.require_applied(changes, applied, f"in none of the {samples:,} samples")
        outcomes, scores, lengths = map(np.array, zip(*results, strict=True))
        return Distribution(
            tuple({name: share(each == code) for name, code in _OUTCOMES.items()} for each in outcomes.T),
            tuple(map(mean, scores.T)),
            mean(lengths),
            tuple(each.intervention for each in changes),
            tuple(applied),
        )
