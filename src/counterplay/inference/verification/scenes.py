"""Arranging a few sprites close together, so that rare meetings happen often; and changing one variable."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from counterplay.inference.verification.trials import Change, Difference, Place, Scene, ScenePlayer, differ
from counterplay.inference.verification.values import Values
from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Evaluator, Record, Snapshot
from counterplay.ir.roles import Role, role_of
from counterplay.scm.dependence import Structure
from counterplay.scm.lineups import avatar_kinds
from counterplay.scm.variables import NOISE, Variable

_MOST_SPRITES = 12
_ATTEMPTS = 8
_PLACES = (Role.POSITION, Role.LAST_POSITION)


class Director:
    def __init__(
        self,
        structure: Structure,
        player: ScenePlayer,
        start: Snapshot,
        values: Values,
        chance: random.Random,
    ) -> None:
        self._structure, self._player, self._values, self._chance = structure, player, values, chance
        self._empty = Snapshot(start.world.copy(), {kind: [] for kind in start.groups})
        self._slots: dict[Variable, ir.Slot] = {}
        self._varied: dict[str, list[str]] = defaultdict(list)
        for (kind, name), variable in structure.slots.items():
            if name[0] != "#" and name != Role.PRESENT:
                self._slots[variable] = kind, name
                if variable.name in structure.variables and name not in (Role.ALIVE, Role.POSITION, NOISE):
                    self._varied[kind].append(name)
        kinds = structure.program.kinds
        self._avatars = avatar_kinds(structure.program)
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
        self._vary(world, 0.4)
        self.improvise(scene)
        self.bring(scene, cast, [(column * block, row * block)])
        return scene

    def bring(self, scene: Scene, cast: Iterable[str], places: Sequence[Place]) -> None:
        """Add sprites, each at or near one of these places or the path of one that came before it."""
        chance, places = self._chance, list(places or [self._anchor(scene)])
        for kind in cast:
            place = chance.choice(places[-2:] if chance.random() < 0.5 else places)
            sprite = self._add(scene, kind, place)
            if Role.POSITION in sprite.values:
                if chance.random() < 0.6:
                    self._aim(scene, sprite, place)
                else:
                    place = self._player.landing(scene, sprite)
                places += [sprite.values[Role.POSITION], place]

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

    def disturb(self, scene: Scene) -> None:
        """Change a little: one sprite's values, its place, whether it is there, or the world."""
        chance, sprites = self._chance, scene.sprites
        sprite, roll = chance.choice(sprites) if sprites else None, chance.random()
        if not sprite or roll < 0.5:
            self.vary(scene, sprite if roll < 0.35 else None, keeps_place=chance.random() < 0.7)
        elif roll < 0.7 and Role.POSITION in sprite.values:
            self._aim(scene, sprite, self._values.near(self._anchor(scene)))
        elif roll < 0.8:
            # The youngest has its turn last.
            scene.remove(sprite)
            self._admit(scene, sprite)
        elif roll < 0.9:
            self.bring(scene, [sprite.kind], ())
        else:
            scene.remove(sprite)

    def vary(self, scene: Scene, sprite: Record | None, *, keeps_place: bool) -> None:
        """New values for a sprite, or for the world. With `keeps_place`, its turn ends where it did."""
        chance = self._chance
        movers = [sprite] if sprite else [each for each in scene.sprites if each.kind in self._avatars]
        movers = [each for each in movers if keeps_place and Role.POSITION in each.values]
        places = [self._player.landing(scene, each) for each in movers]
        self._vary(sprite or scene.state.world, 0.4)
        if not sprite or sprite.kind in self._avatars:
            self._choose_actions(scene, 0.5)
        if sprite:
            scene.luck[sprite.kind] = chance.getrandbits(32)
            if sprite.kind in self._avatars and chance.random() < 0.15:
                sprite.values[Role.ALIVE] = not sprite.values[Role.ALIVE]
        for mover, place in zip(movers, places, strict=True):
            self._aim(scene, mover, place)

    def unsettle(self, scene: Scene, variable: Variable) -> None:
        """Change one input of a rule, and keep the meetings that the scene has."""
        chance, (kind, name) = self._chance, self._slots.get(variable, ("", ""))
        record = chance.choice(scene.state.groups[kind]) if kind else scene.state.world
        place = self._player.landing(scene, record) if Role.POSITION in record.values else None
        if name == NOISE:
            scene.luck[kind] = chance.getrandbits(32)
        elif name in self._varied[kind]:
            record.values[name] = self._values.unusual(record, name)
        elif place and name == Role.POSITION:
            place = self._values.astride(place)
        elif place and kind not in self._avatars:
            self._aim(scene, twin := self._add(scene, kind, place), self._values.near(place))
            self.inherit(twin, record, _PLACES if chance.random() < 0.5 else self._varied[kind])
        if place:
            self._aim(scene, record, place)

    def steer(self, scene: Scene, sprite: Record, place: Place, cause: Variable) -> Change | None:
        """Vary a sprite until a change of the cause decides whether its own turn ends at a place."""
        for attempt in range(_ATTEMPTS):
            if attempt:
                self._vary(sprite, 0.4)
                self.shift([sprite], sprite.values[Role.POSITION], self._values.near(place))
                scene.luck[sprite.kind] = self._chance.getrandbits(32)
            self._aim(scene, sprite, place)
            if not (change := self.change(scene, cause, Change(cause, sprite.values["lineage"], None))):
                return None
            other = self.changed(scene, change)[0]
            if double := other.find(sprite.values["lineage"]):
                ends = self._player.landing(scene, sprite), self._player.landing(other, double)
                if ends.count(place) == 1:
                    return change
        return None

    def recast(self, scene: Scene, sprite: Record, kind: str) -> None:
        """Put a sprite of another kind in the place of one."""
        has_place = Role.POSITION in sprite.values
        place = self._player.landing(scene, sprite) if has_place else self._anchor(scene)
        double = self._models[kind].copy()
        self._vary(double, 0.6)
        for name in (Role.LINEAGE, Role.PLAYER, Role.ALIVE, Role.POSITION, *self._varied[kind]):
            is_copied = name not in self._varied[kind] or self._chance.random() < 0.8
            if name in sprite.values and name in double.values and is_copied:
                double.values[name] = sprite.values[name]
        double.values[Role.ALIVE] |= kind not in self._avatars
        scene.remove(sprite)
        self._admit(scene, double)
        if Role.POSITION in double.values:
            self._aim(scene, double, place)

    def inherit(self, heir: Record, sprite: Record, apart_from: Collection[str]) -> None:
        """Give a sprite the values of another of its kind."""
        heir.values |= {
            name: sprite.values[name] for name in self._varied[heir.kind] if name not in apart_from
        }

    def merge(self, scene: Scene, other: Scene) -> None:
        """Take over another scene's sprites, with their luck, their actions and some of its world."""
        world, theirs = scene.state.world.values, other.state.world.values
        has_avatar = any(each.kind in self._avatars for each in other.sprites)
        for name in self._varied[""]:
            if has_avatar if role_of(name) is Role.ACTION else self._chance.random() < 0.7:
                world[name] = theirs[name]
        for sprite in other.sprites:
            if twin := scene.find(sprite.values["lineage"]):
                scene.remove(twin)
            scene.luck[sprite.kind] = other.luck.get(sprite.kind, 0)
            self._admit(scene, sprite)

    def shift(self, sprites: Iterable[Record], start: Place, end: Place) -> None:
        for values in (each.values for each in sprites):
            for name in (each for each in _PLACES if each in values):
                values[name] = OPERATIONS["add"](values[name], OPERATIONS["sub"](end, start))

    def _aim(self, scene: Scene, sprite: Record, place: Place) -> None:
        """Move a sprite so that its turn ends at a place."""
        self.shift([sprite], self._player.landing(scene, sprite), place)

    def improvise(self, scene: Scene) -> None:
        """New actions and new luck."""
        self._choose_actions(scene, 1)
        scene.luck.update({kind: self._chance.getrandbits(32) for kind in scene.state.groups})

    def _choose_actions(self, scene: Scene, share: float) -> None:
        world = scene.state.world
        for name in map(Role.ACTION.of, range(self._structure.players)):
            if self._chance.random() < share:
                world.values[name] = self._values.pick(world, name)

    def _anchor(self, scene: Scene) -> Place:
        places = [each.values["position"] for each in scene.sprites if "position" in each.values]
        return self._chance.choice(places or [(0, 0)])

    def _add(self, scene: Scene, kind: str, place: Place) -> Record:
        sprite = self._models[kind].copy()
        sprite.values["lineage"] = self._chance.getrandbits(64)
        sprite.values |= dict.fromkeys(sprite.values.keys() & _PLACES, self._values.near(place))
        self._vary(sprite, 0.6)
        if kind in self._avatars:
            sprite.values |= {"player": self._free_player(scene), "alive": self._chance.random() < 0.85}
        self._admit(scene, sprite)
        return sprite

    def _admit(self, scene: Scene, sprite: Record) -> None:
        """Make a sprite the scene's youngest."""
        world = scene.state.world.values
        counter = "next_id" if self._structure.program.kinds[sprite.kind].is_sprite else "next_timer"
        sprite.values["id"] = world.get(counter, 0)
        world[counter] = sprite.values["id"] + 1
        if sprite.kind in self._avatars:
            self._enlist(scene, sprite)
        scene.state.groups[sprite.kind].append(sprite)

    def _avatar_of(self, scene: Scene, player: int) -> Record | None:
        wanted = scene.state.world.values[Role.AVATAR.of(player)]
        avatars = (each for kind in self._avatars for each in scene.state.groups[kind])
        return next((each for each in avatars if each.values["id"] == wanted), None)

    def _free_player(self, scene: Scene) -> int:
        players = range(self._structure.players)
        return self._chance.choice([each for each in players if not self._avatar_of(scene, each)] or players)

    def _enlist(self, scene: Scene, avatar: Record) -> None:
        """A player's former avatar goes, unless the rules may give the game more avatars than players."""
        player = avatar.values["player"] = max(avatar.values.get("player", 0), 0)
        former = self._avatar_of(scene, player)
        if former and (self._structure.avatars_are_bounded or self._chance.random() < 0.7):
            scene.remove(former)
        scene.state.world.values[Role.AVATAR.of(player)] = avatar.values["id"]

    def _vary(self, record: Record, share: float) -> None:
        for name in self._varied[record.kind]:
            # Most sprites keep the speed and size of their type.
            if self._chance.random() < (share / 2 if name in (Role.SPEED, Role.SIZE) else share):
                record.values[name] = self._values.pick(record, name)

    def change(self, scene: Scene, variable: Variable, hint: Change | None = None) -> Change | None:
        """Another value for a variable, as the hint has it if that fits. None if the scene lacks one."""
        chance, (kind, name) = self._chance, self._slots[variable]
        hinted = hint.value if hint and hint.variable.field == variable.field else None
        if name == NOISE:
            return Change(
                variable, None, hinted if hinted and chance.random() < 0.5 else chance.getrandbits(32)
            )
        if not (records := scene.state.groups[kind] if kind else [scene.state.world]):
            return None
        favoured = [each for each in records if hint and each.values.get("lineage") == hint.lineage]
        record = chance.choice(favoured if favoured and chance.random() < 0.85 else records)
        before = record.values[name]
        for _ in range(_ATTEMPTS):
            if name == Role.ALIVE:
                after: ir.Value = not before
            elif name in _PLACES:
                after = self._anchor(scene) if chance.random() < 0.25 else self._values.pick(record, name)
            else:
                is_hinted = (
                    hinted is not None and hint and hint.variable == variable and chance.random() < 0.6
                )
                after = hinted if is_hinted else self._values.pick(record, name)
            if differ(after, before):
                return Change(variable, record.values.get("lineage"), after)
        return None

    def changed(self, scene: Scene, change: Change) -> tuple[Scene, Record | None, Difference]:
        """The scene after a change, the sprite concerned, and its values before and after."""
        kind, name = self._slots[change.variable]
        if name == NOISE:
            lucky = replace(scene, luck=scene.luck | {kind: change.value})
            return lucky, None, Difference(scene.luck.get(kind), change.value)
        group = scene.state.groups[kind] if kind else [scene.state.world]
        original = next(each for each in group if each.values.get("lineage") == change.lineage)
        record = original.copy()
        record.values[name] = change.value
        if kind:
            stays = record.values["alive"] or kind in self._avatars
            group = [record if each is original else each for each in group if stays or each is not original]
            state = replace(scene.state, groups=scene.state.groups | {kind: group})
        else:
            state = replace(scene.state, world=record)
        difference = Difference(original.values[name], change.value)
        return replace(scene, state=state), original if kind else None, difference
