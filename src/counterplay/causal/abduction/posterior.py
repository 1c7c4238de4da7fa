"""The noise that fits an observed episode, and the counterfactuals that follow from it."""

import math
import os
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from counterplay._files import StrPath
from counterplay._progress import Progress
from counterplay.causal.abduction.filtering import accounts_of
from counterplay.causal.abduction.traces import Sight, read_trace
from counterplay.causal.abduction.trials import Draw
from counterplay.causal.actions import Action, encode_actions
from counterplay.causal.conditioning import conditioned
from counterplay.causal.episode import Episode
from counterplay.causal.episode_file import load_episode
from counterplay.causal.intervals import Estimate, mean, share
from counterplay.causal.interventions import Do, as_interventions
from counterplay.causal.policies import AnyPolicy
from counterplay.causal.resolution import resolve, with_changes
from counterplay.causal.state import State
from counterplay.causal.timeline import Setting, Timeline
from counterplay.errors import ActionError, LimitError
from counterplay.ir import nodes as ir
from counterplay.ir.noise import mix, seed_key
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

    def to_json(self) -> dict[str, Any]:
        outcomes = [{name: chance.to_json() for name, chance in each.items()} for each in self.outcomes]
        scores = [each.to_json() for each in self.scores]
        return {"outcomes": outcomes, "scores": scores, "ticks": self.ticks.to_json()}

    def __str__(self) -> str:
        lines = [f"Over {self.ticks.count:,} samples of the noise that fits, with 95% intervals:"]
        for player, (chances, score) in enumerate(zip(self.outcomes, self.scores, strict=True)):
            who = f"player {player} " * (len(self.scores) > 1)
            lines += [f"  {who}{name:<10}{each}" for name, each in (chances | {"score": score}).items()]
        return "\n".join([*lines, f"  {'ticks':<10}{self.ticks}"])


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
        self._accounts = accounts_of(model, self._setting, sights, self._script, progress)
        best = max(account.log_weight for account in self._accounts)
        self._weights = [math.exp(account.log_weight - best) for account in self._accounts]
        self.log_likelihood = best + math.log(sum(self._weights))
        """The natural logarithm of the chance of these states, given the actions."""
        self._confined: dict[Draw, Forcing] = {}

    def sample(self, seed: int = 0) -> Episode:
        """An episode with the observed states, whose noise is one sample of the posterior."""
        generator, key, forcings = random.Random(seed), seed_key(seed), []
        (account,) = generator.choices(self._accounts, self._weights)
        pending = list(account.settled)
        for doubt in account.doubts:
            pending.append(generator.choices(doubt.options, [each.weight for each in doubt.options])[0].past)
        while pending:
            ways = pending.pop().ways
            _, draws, earlier = generator.choices(ways, [way[0] for way in ways])[0] if ways[1:] else ways[0]
            pending += earlier
            forcings += [self._confined.get(draw) or self._forcing(draw, key) for draw in draws]
        setting = replace(self._setting, seed=seed, forcings=(*forcings, *self._setting.forcings))
        return Episode(self.model, Timeline(self.model, setting, self._script))

    def _forcing(self, draw: Draw, key: int) -> Forcing:
        site = self.model._sites.all[draw.site]
        forcing = conditioned(site, draw.address, draw.choice, draw.options, key)
        if site.law is not ir.Law.OFFERED:
            self._confined[draw] = forcing
        return forcing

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
        do, results = as_interventions(do), []
        for index in range(samples):
            other = self.sample(mix(seed_key(seed) + index) >> 11).counterfactual(
                do, policy=policy, ticks=ticks
            )
            last = other.states[-1]
            results.append((last.outcomes, last.scores, last.tick))
            if progress:
                progress(index + 1, samples)
        outcomes, scores, lengths = map(np.array, zip(*results, strict=True))
        return Distribution(
            tuple({name: share(each == code) for name, code in _OUTCOMES.items()} for each in outcomes.T),
            tuple(map(mean, scores.T)),
            mean(lengths),
        )
