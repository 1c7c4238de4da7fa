"""The rows of one shard, for each kind of dataset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from counterplay._support.progress import Progress
from counterplay.engine import checks
from counterplay.engine.resolution import Change, with_changes
from counterplay.engine.tape import Tape
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import PlayError
from counterplay.ir.noise import mix, seed_key
from counterplay.rl.dataset.blocks import Block, Steps
from counterplay.rl.dataset.random_interventions import RandomIntervener
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.walking import Stretch, Walker

_MOST_EMPTY_EPISODES = 200


class Sampler:
    """A shard starts its own episodes, so it depends on no other."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self.faults, self._last_fault = recipe, 0, ""
        self._factual, self._twin, self._block = Walker(recipe), Walker(recipe), Block(recipe)
        self._spare: Tape | None = None
        self._intervener: RandomIntervener | None = None

    def steps(self, wanted: range) -> Iterator[tuple[Block, Steps]]:
        """Some at a time, each with the block on whose tape they are. It is known whether they are last."""
        step, empty = wanted.start, 0
        while step < wanted.stop:
            episode, pending = step, None
            self._begin(mix(mix(seed_key(self._recipe.seed) + episode) + empty) >> 11)
            while step < wanted.stop and (worlds := self._play(wanted.stop - step)):
                if pending:
                    yield pending
                pending = self._block, Steps(step, episode, worlds)
                step += len(pending[1])
                self._block.planned += len(pending[1]) * len(worlds)
            if pending:
                yield pending[0], replace(pending[1], is_last=True)
            empty = empty + 1 if step == episode else 0
            if empty == _MOST_EMPTY_EPISODES:
                cause = self._last_fault or "each is over at the start, or has no sprite to intervene on"
                raise PlayError(f"{empty} episodes in a row gave no transition: {cause}")

    def recycle(self, block: Block) -> None:
        """Once its rows are written. Fresh pages would take a sixth of the time."""
        if block is not self._block:
            block.tape.clear()
            self._spare = block.tape

    def _begin(self, seed: int) -> None:
        recipe, tape = self._recipe, self._block.tape
        self._factual.begin(tape, Setting(seed))
        if recipe.do.interventions:
            self._twin.begin(tape, replace(recipe.do, seed=seed), recipe.variables_set)
        elif recipe.kind != "observational":
            self._intervener = RandomIntervener(recipe, seed)

    def _play(self, most: int) -> dict[str, Stretch]:
        """The next steps of the episode, by world; none at its end."""
        if self._intervener:
            return self._next_branch(self._intervener)
        self._renew_block()
        recipe, tape = self._recipe, self._block.tape
        name, first = (
            ("intervened", self._twin) if recipe.kind == "interventional" else ("factual", self._factual)
        )
        worlds = {name: first.play(tape, min(most, first.ticks_at_once))}
        ticks = len(worlds[name].moments)
        if recipe.kind == "counterfactual" and ticks:
            twin = worlds["intervened"] = self._twin.play(tape, ticks, may_pause=False)
            if len(twin.moments) < ticks:
                ticks = len(twin.moments)
                worlds[name] = first.stop_with(self._twin, worlds[name], ticks)
        if not ticks:
            self._note_fault(first)
        return worlds if ticks else {}

    def _next_branch(self, intervener: RandomIntervener) -> dict[str, Stretch]:
        while True:
            self._renew_block()
            tape, start = self._block.tape, self._factual.here()
            factual = self._factual.play(tape, 1)
            if not factual.moments:
                self._note_fault(self._factual)
                return {}
            actions = factual.script[len(start.script) :]
            for change, variable in intervener.proposals(tape, start, actions):
                twin = self._twin.branch(
                    tape, start, with_changes(factual.setting, [change]), [variable], actions
                )
                if twin.moments:
                    is_pair = self._recipe.kind == "counterfactual"
                    return {"factual": factual, "intervened": twin} if is_pair else {"intervened": twin}
                self._note_fault(self._twin)

    def _note_fault(self, walker: Walker) -> None:
        if walker.fault:
            self.faults, self._last_fault = self.faults + 1, str(walker.fault)

    def _renew_block(self) -> None:
        if self._block.is_full:
            old, self._block = self._block.tape, Block(self._recipe, self._spare)
            self._spare = None
            for walker in (self._factual, self._twin):
                if walker.moment is not None:
                    walker.moment = self._block.tape.carry_over(old, walker.moment)


def require_applied(
    recipe: Recipe, changes: Sequence[Change], shards: Iterable[range], progress: Progress
) -> None:
    """Play until each intervention has found something to set, which is mostly in the first episode."""
    missing, rows = list(changes), 0
    for _, steps in (each for wanted in shards for each in Sampler(recipe).steps(wanted)):
        if steps.is_last:
            twin = steps.worlds["intervened"]
            played = Timeline(recipe.model, twin.setting, twin.script)
            missing = [each for each in missing if not checks.was_applied(recipe.model, each, played)]
            if not missing:
                return
            rows = steps.first + len(steps)
            progress(0, rows)
    checks.require_applied(missing, [0] * len(missing), f"in none of the {rows:,} rows")
