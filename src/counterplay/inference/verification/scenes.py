"""Arranging a few sprites close together, so that rare meetings happen often; and changing one variable."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from counterplay.inference.verification.trials import Difference, Scene, differ
from counterplay.inference.verification.values import Values
from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Evaluator, Record, Snapshot
from counterplay.ir.roles import Role
from counterplay.scm.dependence import Structure
from counterplay.scm.variables import NOISE, Variable

_MOST_SPRITES = 12
_ATTEMPTS = 8


class Director:
    def __init__(self, structure: Structure, start: Snapshot, values: Values, chance: random.Random) -> None:
        self._structure, self._values, self._chance = structure, values, chance
        self._empty = Snapshot(start.world.copy(), {kind: [] for kind in start.groups})
        self._slots: dict[Variable, ir.Slot] = {}
        self._varied: dict[str, list[str]] = defaultdict(list)
        for (kind, name), variable in structure.slots.items():
            if name[0] != "#" and name != Role.PRESENT:
                self._slots[variable] = kind, name
                if variable.name in structure.variables and name not in (Role.ALIVE, Role.POSITION, NOISE):
                    self._varied[kind].append(name)
        kinds = structure.program.kinds
        self._avatars = [name for name, kind in kinds.items() if kind.presence.role is not Role.ALIVE]
        self._models = {name: self._newborn(index, kind) for index, (name, kind) in enumerate(kinds.items())}

    def _newborn(self, index: int, kind: ir.KindInfo) -> Record:
        state, program = self._empty.copy(), self._structure.program
        state.world.values |= {"request_kind": index, "request_position": (0, 0), "request_lineage": 0}
        state.world.values |= {"avatars_placed": 0, "total": 0}
        Evaluator(program, state).run(program.services["place"])
        plain = Record(kind.name, {each.name: kind.start_value(each) for each in kind.fields})
        return next(iter(state.groups[kind.name]), plain)

    def arranged(self, cast: Iterable[str]) -> Scene:
        """A scene with one sprite for each kind in the cast."""
        chance, scene = self._chance, Scene(self._empty.copy(), {})
        world = scene.state.world
        block, (width, height) = world.values["block"], world.values["screen"]
        columns, rows = width // block, height // block
        column, row = chance.randrange(columns), chance.randrange(rows)
        if chance.random() < 0.3:
            column, row = chance.choice([(0, row), (columns - 1, row), (column, 0), (column, rows - 1)])
        place = column * block, row * block
        for kind in cast:
            self.add(scene, kind, place)
            place = self._anchor(scene) or place
        self._vary(world, 0.4)
        self.improvise(scene)
        return scene

    def cropped(self, scene: Scene) -> Scene:
        """What is left of a scene when all is removed but the avatars and the sprites around one spot."""
        state = scene.state
        groups = [group for group in state.groups.values() if group and "position" in group[0].values]
        x, y = self._chance.choice(self._chance.choice(groups)).values["position"]

        def remoteness(sprite: Record) -> int:
            place = sprite.values.get("position", (x, y))
            return -1 if sprite.kind in self._avatars else abs(place[0] - x) + abs(place[1] - y)

        everyone = (sprite for group in state.groups.values() for sprite in group)
        kept = set(sorted(everyone, key=remoteness)[:_MOST_SPRITES])
        fewer = {kind: [each for each in group if each in kept] for kind, group in state.groups.items()}
        return Scene(replace(state, groups=fewer).copy(), dict(scene.luck))

    def mutated(self, scene: Scene, wanted: str) -> Scene:
        """A scene much like another, with a sprite of the wanted kind in it."""
        chance, scene = self._chance, replace(scene.copy(), reached=None)
        groups = scene.state.groups
        if wanted and (not groups[wanted] or chance.random() < 0.15):
            present = [sprite for group in groups.values() for sprite in group]
            # A stand-in often behaves like the sprite that it replaces.
            double = chance.choice(present) if present and chance.random() < 0.5 else None
            new = self.add(scene, wanted, self._anchor(scene) or (0, 0))
            if double and double in groups[double.kind]:
                groups[double.kind].remove(double)
                new.values |= {
                    name: double.values[name] for name in (Role.POSITION,) if name in double.values
                }
        for _ in range(chance.randrange(3)):
            kinds = [kind for kind, group in groups.items() if group]
            if not kinds or chance.random() < 0.2:
                self.improvise(scene)
                continue
            sprite = chance.choice(
                groups[wanted if wanted in kinds and chance.random() < 0.6 else chance.choice(kinds)]
            )
            self._vary(sprite, 0.4)
            if "position" in sprite.values and chance.random() < 0.5:
                sprite.values["position"] = self._values.near(self._anchor(scene) or (0, 0))
        return scene

    def improvise(self, scene: Scene) -> None:
        """New actions and new luck."""
        world = scene.state.world
        for player in range(self._structure.players):
            world.values[Role.ACTION.of(player)] = self._values.pick(world, Role.ACTION.of(player))
        scene.luck.update({kind: self._chance.getrandbits(32) for kind in scene.state.groups})

    def _anchor(self, scene: Scene) -> tuple[int, int] | None:
        groups = scene.state.groups.values()
        places = [each.values["position"] for group in groups for each in group if "position" in each.values]
        return self._chance.choice(places) if places else None

    def add(self, scene: Scene, kind: str, place: tuple[int, int]) -> Record:
        sprite, world = self._models[kind].copy(), scene.state.world.values
        counter = "next_id" if self._structure.program.kinds[kind].is_sprite else "next_timer"
        sprite.values |= {"id": world.get(counter, 0), "lineage": self._chance.getrandbits(64)}
        world[counter] = sprite.values["id"] + 1
        if "position" in sprite.values:
            sprite.values["position"] = self._values.near(place)
        if "last_position" in sprite.values:
            sprite.values["last_position"] = sprite.values["position"]
        self._vary(sprite, 0.6)
        if kind in self._avatars:
            self._enlist(scene.state, sprite)
        scene.state.groups[kind].append(sprite)
        return sprite

    def _enlist(self, state: Snapshot, avatar: Record) -> None:
        """Each player has one avatar at most, as in play."""
        others = {each.values["id"]: each for kind in self._avatars for each in state.groups[kind]}
        players = range(self._structure.players)
        free = [player for player in players if state.world.values[Role.AVATAR.of(player)] not in others]
        player = self._chance.choice(free or players)
        if former := others.get(state.world.values[Role.AVATAR.of(player)]):
            state.groups[former.kind].remove(former)
        state.world.values[Role.AVATAR.of(player)] = avatar.values["id"]
        avatar.values |= {"player": player, "alive": self._chance.random() < 0.85}

    def _vary(self, record: Record, share: float) -> None:
        for name in self._varied[record.kind]:
            # Most sprites keep the speed and size of their type.
            if self._chance.random() < (share / 2 if name in (Role.SPEED, Role.SIZE) else share):
                record.values[name] = self._values.pick(record, name)

    def perturbed(self, scene: Scene, variable: Variable) -> tuple[Scene, Record | None, Difference] | None:
        """The scene with one variable changed, the sprite concerned, and the change. None if it lacks one."""
        kind, name = self._slots[variable]
        if name == NOISE:
            luck = self._chance.getrandbits(32)
            return (
                replace(scene, luck=scene.luck | {kind: luck}),
                None,
                Difference(scene.luck.get(kind), luck),
            )
        if kind and not scene.state.groups[kind]:
            return None
        index = self._chance.randrange(len(scene.state.groups[kind])) if kind else 0
        original = scene.state.groups[kind][index] if kind else scene.state.world
        record, before = original.copy(), original.values[name]
        if name == Role.ALIVE:
            after: ir.Value = not before
        else:
            tries = (self._values.pick(record, name) for _ in range(_ATTEMPTS))
            if (after := next((each for each in tries if differ(each, before)), None)) is None:
                return None
        record.values[name] = after
        if kind:
            group = list(scene.state.groups[kind])
            group[index : index + 1] = [record] if record.values["alive"] or kind in self._avatars else []
            state = replace(scene.state, groups=scene.state.groups | {kind: group})
        else:
            state = replace(scene.state, world=record)
        return replace(scene, state=state), original if kind else None, Difference(before, after)
