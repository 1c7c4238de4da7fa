"""The rows of one shard, for each kind of dataset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

from counterplay._support.progress import Progress
from counterplay.engine import checks
from counterplay.engine.resolution import Change, with_changes
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import PlayError
from counterplay.ir.noise import mix, seed_key
from counterplay.rl.dataset.random_interventions import RandomIntervener
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.walking import Transition, Walker

_MOST_EMPTY_EPISODES = 200


class Row(NamedTuple):
    step: int
    """Its place in the dataset. The two rows of a pair share it."""
    episode: int
    """The first step of its episode."""
    world: str
    is_last: bool
    transition: Transition


class Sampler:
    """A shard starts its own episodes, so it depends on no other."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self.faults, self._last_fault = recipe, 0, ""
        self._factual, self._twin = (Walker(recipe, self._note_fault) for _ in range(2))

    def _note_fault(self, error: PlayError) -> None:
        self.faults, self._last_fault = self.faults + 1, str(error)

    def rows(self, steps: range) -> Iterator[Row]:
        step, empty = steps.start, 0
        while step < steps.stop:
            episode = step
            seed = mix(mix(seed_key(self._recipe.seed) + episode) + empty) >> 11
            played = islice(self._episode(seed), steps.stop - step)
            for worlds, following in pairwise(chain(played, [{}])):
                yield from (Row(step, episode, name, not following, each) for name, each in worlds.items())
                step += 1
            empty = empty + 1 if step == episode else 0
            if empty == _MOST_EMPTY_EPISODES:
                cause = self._last_fault or "each is over at the start, or has no sprite to intervene on"
                raise PlayError(f"{empty} episodes in a row gave no transition: {cause}")

    def _episode(self, seed: int) -> Iterator[dict[str, Transition]]:
        recipe = self._recipe
        factual = self._factual.episode(Setting(seed))
        if recipe.kind == "observational":
            return ({"factual": each} for each in factual)
        if not recipe.do.interventions:
            pairs = self._branches(factual, seed)
            if recipe.kind == "interventional":
                return ({"intervened": twin} for _, twin in pairs)
        else:
            twins = self._twin.episode(replace(recipe.do, seed=seed), recipe.variables_set)
            if recipe.kind == "interventional":
                return ({"intervened": twin} for twin in twins)
            pairs = zip(factual, twins, strict=False)
        return ({"factual": each, "intervened": twin} for each, twin in pairs)

    def _branches(self, episode: Iterator[Transition], seed: int) -> Iterator[tuple[Transition, Transition]]:
        intervener = RandomIntervener(self._recipe, seed)
        for factual in episode:
            for change, variable in intervener.proposals(factual):
                if twin := self._twin.branch(factual, with_changes(factual.setting, [change]), [variable]):
                    yield factual, twin
                    break


def require_applied(
    recipe: Recipe, changes: Sequence[Change], shards: Iterable[range], progress: Progress
) -> None:
    """Play until each intervention has found something to set, which is mostly in the first episode."""
    missing, rows = list(changes), 0
    for row in (row for steps in shards for row in Sampler(recipe).rows(steps)):
        if row.is_last and row.world == "intervened":
            played = Timeline(recipe.model, row.transition.setting, row.transition.after.script)
            if not (
                missing := [each for each in missing if not checks.was_applied(recipe.model, each, played)]
            ):
                return
            rows = row.step + 1
            progress(0, rows)
    checks.require_applied(missing, [0] * len(missing), f"in none of the {rows:,} rows")
