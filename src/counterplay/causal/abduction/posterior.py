"""The noise that fits an observed episode, and the counterfactuals that follow from it."""

import math
import os
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from counterplay._files import StrPath
from counterplay._progress import Progress
from counterplay.causal import checks, playing
from counterplay.causal.abduction.checking import TraceCheck
from counterplay.causal.abduction.diagrams import Unknown, value_in
from counterplay.causal.abduction.filtering import Filter, Transition
from counterplay.causal.abduction.lineages import Lineages
from counterplay.causal.abduction.symbolic import Rules
from counterplay.causal.abduction.traces import Sight, read_trace
from counterplay.causal.actions import Action, encode_actions
from counterplay.causal.conditioning import conditioned
from counterplay.causal.episode import Episode
from counterplay.causal.episode_file import load_episode
from counterplay.causal.intervals import Estimate, mean, share
from counterplay.causal.interventions import Do, Intervention
from counterplay.causal.policies import AnyPolicy
from counterplay.causal.resolution import resolve, with_changes
from counterplay.causal.state import State
from counterplay.causal.timeline import Setting, Timeline
from counterplay.errors import ActionError, LimitError
from counterplay.ir import nodes as ir
from counterplay.ir.noise import MASK, address, mix, option_identities, seed_key
from counterplay.native.changes import Forcing

if TYPE_CHECKING:
    from counterplay.causal.model import Model

Observed = Episode | StrPath | tuple[Iterable[State], Iterable[Action]]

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
    model: "Model", setting: Setting, sights: Sequence[Sight], script: bytes, progress: Progress | None
) -> list[Transition]:
    start, players = Timeline(model, setting, b"")[0], model.players
    forced = {each.address & MASK: each.choice & MASK for each in setting.forcings}
    rules = Rules.of(model._program, model._arena.routes, forced)
    worlds = Filter(rules, start._snapshot(), Sight.of(start), sights[0], setting.edits)
    worlds.names_sprites_born = any("/" in each.target for each in setting.interventions)
    transitions = []
    for time, seen in enumerate(sights[1:]):
        transitions.append(worlds.advance(script[time * players : (time + 1) * players], seen))
        if progress:
            progress(time + 1, len(sights) - 1)
    return transitions


class Posterior:
    """Made by `model.abduct`."""

    def __init__(self, model: "Model", observed: Observed, episode: int, progress: Progress | None) -> None:
        if isinstance(observed, str | os.PathLike) and os.fspath(observed).lower().endswith(".json"):
            observed = load_episode(observed)
        self.model, self._setting = model, Setting(0)
        actions: Iterable[Action]
        if isinstance(observed, Episode):
            self._setting = with_changes(self._setting, resolve(model, observed.interventions))
            observed = observed.states, observed.actions
        if isinstance(observed, tuple):
            sights, actions = list(map(Sight.of, observed[0])), observed[1]
        else:
            sights, actions = read_trace(observed, episode)
        self._script = encode_actions(actions, model.players)
        if len(self._script) != (len(sights) - 1) * model.players:
            raise ActionError("give one state more than actions, from the level's start")
        self._transitions = _filtered(model, self._setting, sights, self._script, progress)
        self.log_likelihood = math.fsum(each.log_chance for each in self._transitions)
        """The natural logarithm of the chance of these states, given the actions."""
        self._check = TraceCheck(model, sights)
        self._confined: dict[tuple[ir.Site, int, int], Forcing] = {}
        self.sample()

    def sample(self, seed: int = 0) -> Episode:
        """An episode with the observed states, whose noise is one sample of the posterior."""
        outcomes = _Outcomes(random.Random(seed))
        for transition in reversed(self._transitions):
            for factor in transition.factors:
                factor.sample(outcomes, outcomes.generator)
        forcings = self._forcings(outcomes, seed_key(seed))
        setting = replace(self._setting, seed=seed, forcings=(*forcings, *self._setting.forcings))
        self._check.require_same(setting, self._script)
        return Episode(self.model, Timeline(self.model, setting, self._script))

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
        do: Do = (),
        *,
        samples: int = 1000,
        seed: int = 0,
        policy: AnyPolicy | None = None,
        ticks: int | None = None,
        progress: Progress | None = None,
    ) -> Distribution:
        """`Episode.counterfactual`, over samples of the posterior."""
        if not 1 <= samples <= MAX_SAMPLES:
            raise LimitError(f"samples is from 1 to {MAX_SAMPLES:,}, not {samples:,}")
        changes, results = resolve(self.model, do), []
        applied = [0] * len(changes)
        for index in range(samples):
            factual = self.sample(mix(seed_key(seed) + index) >> 11)
            other = playing.other_world(factual, changes, None, policy, ticks)
            for place, change in enumerate(changes):
                applied[place] += checks.was_applied(self.model, change, other)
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
