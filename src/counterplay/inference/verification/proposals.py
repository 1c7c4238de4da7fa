"""Scenes that may show one edge, made from those that have shown its neighbours.

Most edges are chains: a spawner's draw makes a shot, the shot kills a fish, and the fish spares the avatar.
Chance seldom arranges a whole chain, but it finds each link, and the links can be put together.
"""

import random
from collections import Counter
from typing import NamedTuple

import networkx as nx

from counterplay.inference.verification.corpus import Corpus, Example
from counterplay.inference.verification.scenes import Director
from counterplay.inference.verification.trials import Change, Scene
from counterplay.ir.evaluator import Record
from counterplay.ir.roles import Role
from counterplay.scm.dependence import NEXT, NOW, Structure
from counterplay.scm.graphs import graph_of
from counterplay.scm.variables import Variable

_MOTION = (Role.POSITION, Role.LAST_POSITION, Role.ORIENTATION, Role.SPEED, Role.ALIVE)
_WHEREABOUTS = (Role.POSITION, Role.ALIVE)
_LARGEST_CROWD = 5


class Proposal(NamedTuple):
    scene: Scene
    hint: Change | None = None
    """A change that has had an effect in a like scene."""
    is_exact: bool = False
    """Whether the hint is the very change to try."""


class Proposer:
    def __init__(
        self, structure: Structure, director: Director, corpus: Corpus, chance: random.Random
    ) -> None:
        self._director, self._corpus, self._chance = director, corpus, chance
        self._phased = graph_of(structure, "phased")
        self._variables = structure.variables
        self._distances: dict[Variable, dict[str, int]] = {}
        self._counted = [each.type for each in structure.variables.values() if each.role is Role.COUNT]
        self._methods = {
            self._varied: 3,
            self._recast: 4,
            self._joined: 7,
            self._extended: 3,
            self._gated: 4,
            self._steered: 5,
        }

    def propose(self, cause: Variable, target: Variable) -> Proposal:
        chance = self._chance
        if target.role is Role.TERMINAL and chance.random() < 0.5:
            return Proposal(self._director.arranged(self._crowd(cause, target)))
        for method in chance.choices(list(self._methods), list(self._methods.values()), k=3):
            if chance.random() < 0.9 and (proposal := method(cause, target)):
                if chance.random() < 0.25 and not proposal.is_exact:
                    self._director.disturb(proposal.scene)
                return proposal
        cast = self._cast(cause, target)
        cast += chance.choices(cast, k=chance.choice((0, 0, 1, 2))) if cast else []
        cast += self._crowd(cause, target) if chance.random() < 0.05 else []
        return Proposal(self._director.arranged(cast))

    def _varied(self, cause: Variable, target: Variable) -> Proposal | None:
        """A sprite that matters to the target goes to the same place in another way."""
        example = self._corpus.into(target, lambda other: not cause.type or other.type == cause.type)
        if not example:
            return None
        scene = example.scene.copy()
        self._director.vary(scene, self._changed(scene, example), keeps_place=self._chance.random() < 0.8)
        return Proposal(scene, example.change)

    def _recast(self, cause: Variable, target: Variable) -> Proposal | None:
        """A stand-in often behaves like the sprite that it replaces."""
        if self._chance.random() < 0.5:
            example = self._corpus.into(target, lambda other: other.type and other.field == cause.field)
            kind, lineage = cause.type, example and example.change.lineage
        else:
            example = self._corpus.out_of(cause, lambda other: other.type and other.field == target.field)
            kind, lineage = target.type, example and example.affected
        if not example or not kind:
            return None
        scene = example.scene.copy()
        if sprite := scene.find(lineage) or self._changed(scene, example):
            self._director.recast(scene, sprite, kind)
        return Proposal(scene, example.change)

    def _joined(self, cause: Variable, target: Variable) -> Proposal | None:
        """A sprite that the cause affects takes the place of one that affects the target."""
        chance, corpus = self._chance, self._corpus
        links = set(corpus.causes_of(target))
        kinds = {each.type for each in links}
        is_exact = chance.random() < 0.7
        first = corpus.out_of(cause, lambda other: other in links if is_exact else other.type in kinds)
        if not first:
            return None
        link = first.target
        second = corpus.into(target, lambda other: other == link if is_exact else other.type == link.type)
        assert second
        front, scene = first.scene.copy(), second.scene.copy()
        if (replaced := self._changed(scene, second)) and first.affected_at and second.changed_at:
            here, there = chance.choice(first.affected_at), chance.choice(second.changed_at)
            # Either part may depend on where the edge of the screen is.
            moved, start, end = chance.choice([(front, here, there), (scene, there, here)])
            self._director.shift(moved.sprites, start, end)
            if chance.random() < 0.85:
                scene.remove(replaced)
            if (heir := front.find(first.affected)) and chance.random() < 0.5:
                self._director.inherit(heir, replaced, (*_MOTION, cause.field))
        self._director.merge(scene, front)
        return Proposal(scene, first.change)

    def _extended(self, cause: Variable, target: Variable) -> Proposal | None:
        """A sprite that the cause affects meets those on a path from it to the target."""
        distances = self._distances_to(target)
        example = self._corpus.out_of(cause, lambda other: other.name + NOW in distances)
        if not example:
            return None
        chance, scene = self._chance, example.scene.copy()
        present = {each.kind for each in scene.sprites}
        cast = self._cast(example.target, target)
        cast = [kind for kind in cast if kind not in present or chance.random() < 0.25]
        self._director.bring(scene, cast, example.affected_at)
        return Proposal(scene, example.change)

    def _gated(self, cause: Variable, target: Variable) -> Proposal | None:
        """Whether a step heeds the cause depends on its other inputs, so some of those change."""
        chance, path = self._chance, self._path(cause, target)
        if not path:
            return None
        inputs = self._inputs(path[0] if chance.random() < 0.6 else chance.choice(path))
        example = self._corpus.into(target, inputs.__contains__)
        example = example or self._corpus.out_of(cause, lambda other: other.type == target.type)
        if not example:
            return None
        scene = example.scene.copy()
        if cause.type and not scene.state.groups[cause.type]:
            self._director.bring(scene, [cause.type], example.changed_at)
        present = [each for each in inputs if not each.type or scene.state.groups[each.type]]
        for each in chance.sample(present, min(len(present), chance.choice((1, 2, 3)))):
            self._director.unsettle(scene, each)
        return Proposal(scene, example.change)

    def _steered(self, cause: Variable, target: Variable) -> Proposal | None:
        """The cause decides whether a sprite's own turn takes it to where it matters to the target."""
        chance, corpus = self._chance, self._corpus
        steps = (self._phased.nodes[each] for each in self._phased.succ.get(cause.name + NOW, ()))
        movers = {each["type"] for each in steps if each["field"] == Role.POSITION}
        example = corpus.into(target, lambda other: other.type in movers and other.role in _WHEREABOUTS)
        if not example or not example.changed_at or cause == example.change.variable:
            return None
        scene = example.scene.copy()
        if not (sprite := self._changed(scene, example)):
            return None
        place = chance.choice(example.changed_at)
        # It may need others to steer by, such as its prey.
        if guide := corpus.out_of(
            cause, lambda other: other.type == sprite.kind and other.role is Role.POSITION
        ):
            wanted, present = (Counter(each.kind for each in one.sprites) for one in (guide.scene, scene))
            self._director.bring(scene, (wanted - present).elements(), [place])
        change = self._director.steer(scene, sprite, place, cause) if sprite in scene.sprites else None
        return Proposal(scene, change, is_exact=True) if change else None

    def _inputs(self, node: str) -> list[Variable]:
        names = dict.fromkeys(self._phased.nodes[each]["variable"] for each in self._phased.pred[node])
        return [self._variables[name] for name in names if name in self._variables]

    def _crowd(self, cause: Variable, target: Variable) -> list[str]:
        """Several sprites of a few of the types that one step reads, for a rule that counts them."""
        chance, path = self._chance, self._path(cause, target)
        kinds = (
            sorted({each.type for each in self._inputs(chance.choice([*path, path[-1]]))} - {""})
            if path
            else []
        )
        kinds = [*chance.sample(kinds, min(len(kinds), chance.randint(1, 3))), *filter(None, [cause.type])]
        return kinds + chance.choices(kinds, k=chance.randint(0, _LARGEST_CROWD)) if kinds else []

    def _changed(self, scene: Scene, example: Example) -> Record | None:
        kin = scene.state.groups.get(example.change.variable.type)
        return scene.find(example.change.lineage) or (self._chance.choice(kin) if kin else None)

    def _distances_to(self, target: Variable) -> dict[str, int]:
        if target not in self._distances:
            node = target.name + NEXT
            is_known = node in self._phased
            self._distances[target] = nx.shortest_path_length(self._phased, target=node) if is_known else {}
        return self._distances[target]

    def _path(self, cause: Variable, target: Variable) -> list[str]:
        """The nodes after the cause on a random path of the phased graph. Short ones are likelier."""
        node, distances, path = cause.name + NOW, self._distances_to(target), []
        while distances.get(node):
            onward = [each for each in self._phased.succ[node] if each in distances]
            node = self._chance.choices(onward, [3.0 ** -min(distances[each], 20) for each in onward])[0]
            path.append(node)
        return path

    def _cast(self, cause: Variable, target: Variable) -> list[str]:
        """The types along a path, with some of those that they meet on it."""
        phased, chance, cast = self._phased, self._chance, [cause.type]
        for node in self._path(cause, target):
            partners = sorted({phased.nodes[each]["type"] for each in phased.pred[node]} - {*cast, ""})
            cast += [phased.nodes[node]["type"]]
            cast += [chance.choice(partners)] if partners and chance.random() < 0.5 else []
        if target.is_verdict:
            # A scene that lacks one of these has mostly ended already.
            cast += [kind for kind in self._counted if chance.random() < 0.7]
        return [kind for kind in dict.fromkeys(cast) if kind]
