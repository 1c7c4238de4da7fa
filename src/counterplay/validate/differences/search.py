"""Looking for a short play that ends differently in two games.

Actions alone are tried first: breadth first, and then at random. Interventions come after.
"""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import replace

from counterplay._support.progress import Progress
from counterplay.engine.actions import Action, encode_actions
from counterplay.engine.interventions import Intervention
from counterplay.errors import InterventionError, PlayError
from counterplay.model import Model
from counterplay.validate.differences.contrast import contrast
from counterplay.validate.differences.lockstep import Lockstep, Saved
from counterplay.validate.differences.result import Distinction
from counterplay.validate.reconstruction.facts import settings
from counterplay.validate.reconstruction.renaming import named_types
from counterplay.validate.reconstruction.scenes import Aim, Director, Scene
from counterplay.vgdl import Rule

_BREADTH_SHARE, _RANDOM_SHARE = 0.25, 0.5
"""The share of the budget by which each stage stops."""
_MOST_FRONTIER_BYTES = 2**26
_LONGEST_RANDOM_PLAY = 400
_LONG_STRIDE = 50
_SEEDS_TRIED = 12
_MOST_SHRINKS = 400

_Actions = tuple[Action, ...]


class Search:
    def __init__(
        self, first: Model, second: Model, budget: int, seed: int, progress: Progress | None
    ) -> None:
        self._models, self._budget, self._seed, self._progress = (first, second), budget, seed, progress
        self._pair, self._chance, self._players = Lockstep(first, second), random.Random(seed), first.players
        menus = [
            dict.fromkeys(("NIL", *ours, *theirs))
            for ours, theirs in zip(first.actions, second.actions, strict=False)
        ]
        # An action that a Python engine does not offer only crashes it, which says nothing of the rules.
        for offered in (each for model in self._models if (each := model.compiled.book.offered) is not None):
            menus = [{name: None for name in menu if name in ("NIL", *offered)} for menu in menus]
        self._actions: list[Action] = list(menus[0]) if len(menus) == 1 else list(itertools.product(*menus))
        self._longest = min(first.last_state, second.last_state)
        self.compared = 0

    def run(self) -> Distinction | None:
        breadth = self._breadth_first()
        found = self._parting(Scene(self._seed), thorough=True) or self._within(breadth, _BREADTH_SHARE)
        if not found:
            scenes = itertools.chain(self._random_plays(), self._long_plays(), self._staged())
            found = next(filter(None, (self._parting(*each) for each in scenes)), None)
            if found and not found.do:
                found = self._within(breadth, 1.0, len(found.actions)) or found
        self.compared = self._pair.compared
        return self._described(self._shrunk(found)) if found else None

    def _has_budget(self, share: float = 1.0) -> bool:
        if self._progress:
            self._progress(min(self._pair.compared, self._budget), self._budget)
        return self._pair.compared < share * self._budget

    def _within(
        self, tries: Iterator[tuple[_Actions, bool]], share: float, depth: float = math.inf
    ) -> Scene | None:
        for actions, parts in tries:
            if parts:
                return Scene(self._seed, actions)
            if len(actions) >= depth or not self._has_budget(share):
                break
        return None

    def _breadth_first(self) -> Iterator[tuple[_Actions, bool]]:
        """Each sequence, and whether the games then differ. At one depth, look-alike states count once."""
        pair = self._pair
        moves = [(each, encode_actions([each], self._players)) for each in self._actions]
        pair.restart(self._seed)
        frontier: list[tuple[Saved, _Actions]] = [(pair.save(), ())]
        while frontier:
            following: dict[int, tuple[Saved, _Actions]] = {}
            for (start, actions), (action, code) in itertools.product(frontier, moves):
                pair.load(start)
                pair.play(code)
                saved = pair.save()
                observed = pair.observed_in_both(saved)
                yield (*actions, action), observed is None
                if not pair.is_over(saved) and len(following) * len(saved[0].data) < _MOST_FRONTIER_BYTES:
                    following.setdefault(hash(observed), (saved, (*actions, action)))
            frontier = list(following.values())

    def _wandering(self, ticks: int) -> tuple[Action, ...]:
        """Runs of one action get further than a new action at each tick."""
        actions: list[Action] = []
        while len(actions) < ticks:
            actions += [self._chance.choice(self._actions)] * self._chance.choice((1, 1, 2, 4))
        return tuple(actions[:ticks])

    def _random_plays(self) -> Iterator[tuple[Scene, int, int]]:
        for seed in itertools.count(self._seed):
            if not self._has_budget(_RANDOM_SHARE):
                return
            yield (
                Scene(seed % 2**63, self._wandering(_LONGEST_RANDOM_PLAY)),
                0,
                self._chance.choice((2, 5, 7)),
            )

    def _long_plays(self) -> Iterator[tuple[Scene, int, int]]:
        """Late events need a game that lasts, so what the terminations count is also kept alive."""
        first = self._models[0]
        avatars = [kind.name for kind in first.compiled.book.avatars]
        counted = [
            name for each in first.game.terminations for names in named_types(each).values() for name in names
        ]
        for kept in ([], avatars, [*avatars, *(name for name in counted if name in first.targets.families)]):
            do = tuple(Intervention(f"{name}.alive", True, 0, hold=True) for name in dict.fromkeys(kept))
            for actions in ((self._actions[0],) * self._longest, self._wandering(self._longest)):
                if self._has_budget():
                    yield Scene(self._seed, actions, do), 0, _LONG_STRIDE

    def _staged(self) -> Iterator[tuple[Scene, int, int]]:
        director, aims = Director(self._models[0], self._seed), self._aims()
        while self._has_budget():
            before = self._pair.compared
            for _, scene, _ in director.scenes(aims, max(len(aims), 20)):
                if not self._has_budget():
                    return
                staged_at = max((each.first for each in scene.do), default=0)
                yield replace(scene, actions=scene.actions + self._wandering(6)), staged_at, 1
            if self._pair.compared == before:
                return

    def _aims(self) -> list[Aim]:
        """Every other scene is for a line that only one game has."""

        def gist(aim: Aim) -> object:
            head = (aim.first, aim.seconds, aim.edges, aim.effect) if isinstance(aim, Rule) else aim.name
            return head, tuple(sorted(settings(aim, self._players).items()))

        ours, theirs = (
            {gist(aim): aim for lines in (model.game.rules, model.game.terminations) for aim in lines}
            for model in self._models
        )
        odd = [aim for key, aim in (ours | theirs).items() if key not in ours or key not in theirs]
        if not odd:
            return list(ours.values())
        return [aim for both in zip(itertools.cycle(odd), (ours | theirs).values()) for aim in both]

    def _parting(
        self, scene: Scene, start: int = 0, stride: int = 1, *, thorough: bool = False
    ) -> Scene | None:
        """The scene, cut where the games first differ; None if they agree wherever they are compared."""
        pair, players = self._pair, self._players
        try:
            pair.restart(scene.seed, scene.do)
        except InterventionError:
            return None
        script = encode_actions(scene.actions, players)
        tick = agreed = pair.play(script[: start * players])
        thorough = thorough or any(each.target.startswith("cell.") for each in scene.do)
        while True:
            saved = pair.save()
            if pair.observed_in_both(saved, thorough=thorough and tick <= start) is None:
                if stride > 1:
                    return self._parting(scene, agreed)
                return Scene(
                    scene.seed, scene.actions[:tick], tuple(each for each in scene.do if each.first <= tick)
                )
            if pair.is_over(saved) or tick >= len(scene.actions):
                return None
            agreed = tick
            tick += pair.play(script[tick * players : (tick + stride) * players])

    def _shrunk(self, scene: Scene) -> Scene:
        """Drops interventions and actions, and tries other luck, for as long as the games still part."""
        tries = 0
        while tries < _MOST_SHRINKS:
            for simpler in itertools.islice(self._simplifications(scene), _MOST_SHRINKS - tries):
                tries += 1
                found = self._parting(simpler, 0, 1 if len(simpler.actions) < 40 else _LONG_STRIDE)
                if found and _size(found) < _size(scene):
                    scene = found
                    break
            else:
                break
        return scene

    def _simplifications(self, scene: Scene) -> Iterator[Scene]:
        actions, do, nil = scene.actions, scene.do, self._actions[0]
        for index in range(min(len(do), _SEEDS_TRIED)):
            yield replace(scene, do=do[:index] + do[index + 1 :])
        if set(actions) - {nil}:
            yield replace(scene, actions=(nil,) * len(actions))
        if any(each.first for each in do):
            yield Scene(scene.seed, actions[do[-1].first :], tuple(_moved(each, 0) for each in do))
        span = len(actions) // 2 if set(actions) - {nil} or do else 0
        while span:
            for start in range(0, len(actions), span):
                moved = (_moved(each, each.first - min(span, max(0, each.first - start))) for each in do)
                yield Scene(scene.seed, actions[:start] + actions[start + span :], tuple(moved))
            span //= 2
        for seed in range(_SEEDS_TRIED if actions and self._models[0].machine.layout.sites else 0):
            yield replace(scene, seed=seed)

    def _described(self, scene: Scene) -> Distinction:
        states, faults = [], []
        for side, model in zip(("first", "second"), self._models, strict=True):
            try:
                states.append(scene.played(model).states[-1])
            except (PlayError, InterventionError) as error:
                faults.append(f"the {side} stops: {error}")
        differences = faults or contrast(*states)
        return Distinction(scene.seed, scene.actions, tuple(map(str, scene.do)), tuple(differences))


def _size(scene: Scene) -> tuple[int, int, int]:
    return len(scene.do), len(scene.actions), len(set(scene.actions))


def _moved(intervention: Intervention, tick: int) -> Intervention:
    return Intervention(intervention.target, intervention.value, tick, hold=intervention.is_held)
