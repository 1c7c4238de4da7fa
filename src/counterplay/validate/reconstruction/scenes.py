"""Interventions that set the stage for one rule or termination, so that rare events happen often."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from counterplay.engine.actions import Action
from counterplay.engine.grammar import Value
from counterplay.engine.interventions import Intervention
from counterplay.engine.sprites import Sprite
from counterplay.engine.state import State
from counterplay.errors import InterventionError, PlayError
from counterplay.model import Episode, Model
from counterplay.validate.reconstruction.renaming import named_types
from counterplay.vgdl import Rule, Termination

_STEPS = {"UP": (0, -1), "LEFT": (-1, 0), "DOWN": (0, 1), "RIGHT": (1, 0)}
_WARM_UPS = (1, 2, 3, 5, 8, 13, 20, 30, 50, 80, 130, 200)
_MOST_REMOVED = 200
_FOLLOWING_TICKS = 4

Aim = Rule | Termination
_Setting = tuple[str, Value]


@dataclass(frozen=True)
class Scene:
    """A way to play a level."""

    seed: int
    actions: tuple[Action, ...] = ()
    do: tuple[Intervention, ...] = ()

    def played(self, model: Model) -> Episode:
        return model.run(self.actions, self.seed, do=self.do)


def random_actions(model: Model, chance: random.Random, ticks: int) -> tuple[Action, ...]:
    rows = [[chance.choice(menu) for menu in model.actions] for _ in range(ticks)]
    return tuple(row[0] if len(row) == 1 else tuple(row) for row in rows)


def _limit(aim: Aim) -> int:
    """A Python dialect reads it as a real."""
    return int(float(str(aim.parameters.get("limit", 0))))


def _whole_numbers(rule: Rule) -> list[int]:
    values = (_limit(rule) if key == "limit" else value for key, value in rule.parameters.items())
    return [each for each in values if type(each) is int]


class Director:
    """Keeps the earliest state that shows each sprite type or resource, and stages scenes from those."""

    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._chance = model, random.Random(seed)
        self._families = model.targets.families
        self._mobile = model.machine.layout.mobile
        start = Scene(seed)
        self._starts: list[tuple[Scene, State]] = []
        self._seen: set[frozenset[str]] = set()
        self._keep(start, start.played(model).states[0])
        for ticks in _WARM_UPS:
            self._try(Scene(seed, random_actions(model, self._chance, ticks)), ticks)

    def scenes(self, aims: Sequence[Aim], count: int) -> Iterator[tuple[Aim | None, Scene, Episode]]:
        """Up to `count` scenes, with their aims and episodes, that take the aims in turn."""
        for number in range(count):
            aim = aims[number % len(aims)] if aims else None
            wanted = [aim.first, self._chance.choice(aim.seconds or (None,))] if isinstance(aim, Rule) else []
            scene, state = self._start_for([name for name in wanted if name])
            settings, direction = self._arranged(aim, wanted, state)
            actions = random_actions(self._model, self._chance, _FOLLOWING_TICKS)
            if direction and self._chance.random() < 0.8:
                push = direction if self._model.players == 1 else (direction, direction)
                actions = (push,) * self._chance.choice((1, 2, 2, 3)) + actions[2:]
            do = tuple(Intervention(target, value, state.tick) for target, value in settings)
            scene = Scene(scene.seed, scene.actions + actions, scene.do + do)
            if episode := self._try(scene, state.tick + 1):
                yield aim, scene, episode

    def _try(self, scene: Scene, first_new: int) -> Episode | None:
        try:
            episode = scene.played(self._model)
        except (InterventionError, PlayError):
            return None
        last = len(episode.states) - 1
        for tick in {min(first_new, last), last}:
            kept = tuple(each for each in scene.do if each.first <= tick)
            self._keep(Scene(scene.seed, scene.actions[:tick], kept), episode.states[tick])
        return episode

    def _keep(self, scene: Scene, state: State) -> None:
        if not state.ended:
            types = {each.type for each in state.sprites}
            cast = frozenset(types.union(f"+{name}" for each in state.sprites for name in each.resources))
            if not any(cast <= seen for seen in self._seen) or (not scene.do and len(self._starts) < 4):
                self._seen.add(cast)
                self._starts.append((scene, state))

    def _among(self, state: State, name: str | None) -> list[Sprite]:
        family = self._families.get(name or "", ())
        return [each for each in state.sprites if each.type in family]

    def _pick(self, sprites: Sequence[Sprite]) -> Sprite | None:
        """Each type is as likely as another, however many sprites it has."""
        if not sprites:
            return None
        kind = self._chance.choice(sorted({each.type for each in sprites}))
        return self._chance.choice([each for each in sprites if each.type == kind])

    def _start_for(self, names: list[str]) -> tuple[Scene, State]:
        present = [sum(bool(self._among(state, name)) for name in names) for _, state in self._starts]
        best = [start for start, count in zip(self._starts, present, strict=True) if count == max(present)]
        return best[0] if self._chance.random() < 0.4 else self._chance.choice(best)

    def _arranged(
        self, aim: Aim | None, wanted: list[str | None], state: State
    ) -> tuple[list[_Setting], str | None]:
        """What to set, and the direction in which an avatar should then go."""
        if isinstance(aim, Termination):
            return self._thinned(aim, state), None
        one, other = (self._pick(self._among(state, name)) for name in wanted or (None, None))
        if other is one and one:
            other = self._pick([each for each in self._among(state, wanted[1]) if each is not one])
        direction = self._chance.choice(list(_STEPS))
        cast = [each for each in (one, other) if each] or list(filter(None, [self._pick(state.sprites)]))
        if not cast:
            return [], None
        self._chance.shuffle(cast)
        mover = max(cast, key=lambda each: each.type in self._mobile and self._chance.random() + 0.1)
        if not self._model.game.types[mover.type].is_avatar:
            direction = next((key for key, step in _STEPS.items() if step == mover.orientation), direction)
        supplies = [setting for each in cast for setting in self._supplies(aim, each)]
        if len(cast) == 2:
            return self._meeting(mover, cast[cast[0] is mover], direction, state) + supplies, direction
        if aim and wanted[1] and (placing := self._placing(wanted[one is not None], mover, direction)):
            return placing + supplies, direction
        return [(f"{mover.name}.position", self._edge(mover, direction)), *supplies], direction

    def _meeting(self, mover: Sprite, host: Sprite, direction: str, state: State) -> list[_Setting]:
        (x, y), (dx, dy), roll = host.position, _STEPS[direction], self._chance.random()
        if roll < 0.25:
            return [(f"{mover.name}.position", (x, y))]
        settings: list[_Setting] = [(f"{mover.name}.position", (x - dx, y - dy))]
        avatar = state.avatars[0]
        # What cannot move by itself has to be pushed.
        if avatar and avatar not in (mover, host) and not mover.speed and roll < 0.85:
            settings.append((f"{avatar.name}.position", (x - 2 * dx, y - 2 * dy)))
        return settings

    def _placing(self, absent: str | None, mover: Sprite, direction: str) -> list[_Setting]:
        family = set(self._families.get(absent or "", ()))
        characters = [key for key, each in self._model.game.mappings.items() if family & set(each.types)]
        if not characters:
            return []
        column, row = (round(at) + step for at, step in zip(mover.position, _STEPS[direction], strict=True))
        return [(f"cell.{column},{row}", self._chance.choice(characters))]

    def _edge(self, mover: Sprite, direction: str) -> tuple[float, float]:
        plan, (x, y) = self._model.arena.plan, mover.position
        edges = {"UP": (x, 0), "LEFT": (0, y), "DOWN": (x, plan.rows - 1), "RIGHT": (plan.columns - 1, y)}
        return edges[direction]

    def _supplies(self, aim: Rule | None, sprite: Sprite) -> Iterator[_Setting]:
        """Amounts around those that the rule tests."""
        book, chance = self._model.compiled.book, self._chance
        numbers = _whole_numbers(aim) if aim else []
        names = [name for listed in named_types(aim).values() for name in listed] if aim else []
        collects = aim and aim.signature and aim.signature.collects
        if aim and collects and sprite.type not in self._families.get(aim.first or "", ()):
            names += self._families.get(aim.first or "", ())
        for name in (name for name in names if name in book.resources and chance.random() < 0.6):
            limit = book.resource_limits.get(name)
            amount = chance.choice([*numbers, limit or 1, 1]) + chance.choice((-1, 0, 0, 1))
            yield f"{sprite.name}.resource.{name}", max(0, amount if limit is None else min(amount, limit))
        if sprite.health and chance.random() < 0.4:
            yield f"{sprite.name}.health", max(1, chance.choice([*numbers, 1]) + chance.choice((0, 1)))

    def _thinned(self, ending: Termination, state: State) -> list[_Setting]:
        """Leaves about as many sprites as the termination's limit."""
        names = [name for listed in named_types(ending).values() for name in listed]
        counted = list({each.name: None for name in names for each in self._among(state, name)})
        left = max(0, _limit(ending) + self._chance.choice((-1, 0, 0, 1)))
        if not left or len(counted) - left > _MOST_REMOVED:
            return [(f"{name}.alive", False) for name in names if name in self._families]
        return [(f"{name}.alive", False) for name in counted[left:]]
