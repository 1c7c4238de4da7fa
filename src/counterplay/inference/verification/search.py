"""The search for effects: first in states of random play, then in scenes made for the edges still unseen."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import networkx as nx

from counterplay._support.progress import Progress
from counterplay.engine.playing import run
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting
from counterplay.errors import InterventionError, PlayError
from counterplay.inference.verification.findings import Verification, Witness, describe
from counterplay.inference.verification.scenes import Director
from counterplay.inference.verification.trials import Result, Scene, ScenePlayer
from counterplay.inference.verification.values import Values
from counterplay.scm.dependence import NEXT, NOW
from counterplay.scm.graphs import graph_of
from counterplay.scm.variables import Variable

_Pair = tuple[str, str]
_PLAYS, _TICKS, _STATES_PER_PLAY = 6, 200, 6
_SPRITES_PER_TRIAL = 5
"""A whole state is slow to play: on average, a trial may spend this many sprites on them."""


def verify(
    simulator: Simulator,
    graph: nx.DiGraph | None,
    trials: int,
    seed: int,
    progress: Progress | None,
) -> Verification:
    if trials < 1:
        raise InterventionError(f"verifying needs at least 1 trial, not {trials}")
    own = graph_of(simulator.structure)
    if strangers := [node for node in graph or () if node not in own]:
        raise InterventionError(
            f"the graph to verify has a node {strangers[0]!r}, which this game's two-slice graph lacks: "
            f"its variables are {', '.join(simulator.structure.variables)}"
        )
    return _Search(simulator, own, own if graph is None else graph, random.Random(seed)).run(trials, progress)


def reached_scenes(simulator: Simulator, chance: random.Random, plays: int = _PLAYS) -> Iterator[Scene]:
    yield Scene(run(simulator, Setting(0))[0].snapshot(), {}, (0, 0))
    for _ in range(plays):
        seed = chance.getrandbits(31)
        script = [tuple(chance.choice(names) for names in simulator.actions) for _ in range(_TICKS)]
        with suppress(PlayError):
            states = run(
                simulator, Setting(seed), script if simulator.players > 1 else [each[0] for each in script]
            )
            playable = range(len(states) - 1)
            for tick in sorted(chance.sample(playable, min(_STATES_PER_PLAY, len(playable)))):
                yield Scene(states[tick].snapshot(), {}, (seed, tick))


class _Search:
    def __init__(
        self, simulator: Simulator, own: nx.DiGraph, tested: nx.DiGraph, chance: random.Random
    ) -> None:
        structure = self._structure = simulator.structure
        self._own, self._tested, self._chance = own, tested, chance
        self._phased = graph_of(structure, "phased")
        self._reached = list(reached_scenes(simulator, chance))
        values = Values(structure, (scene.state for scene in self._reached), chance)
        self._director = Director(structure, self._reached[0].state, values, chance)
        self._player = ScenePlayer(structure, simulator.arena.routes)
        # Fields that the graph leaves out are perturbed too: they must change nothing in it.
        self._sources = list(dict.fromkeys(structure.slots.values()))
        # The search is guided by the derived graph, so it finds what a graph under test has left out.
        self._unseen: dict[_Pair, None] = dict.fromkeys([*own.edges, *tested.edges])
        self._witnesses: dict[_Pair, Witness] = {}
        self._missing: dict[_Pair, Witness] = {}
        self._fruitful: dict[str, list[tuple[str, Scene]]] = defaultdict(list)
        """By target, the scenes in which it has changed, each with the type of the source."""
        self._trials = self._budget = 0

    def run(self, trials: int, progress: Progress | None) -> Verification:
        def report() -> None:
            if progress:
                progress(self._trials, trials)

        sizes = [1 + sum(map(len, scene.state.groups.values())) for scene in self._reached]
        self._budget = min(trials // 4, trials * _SPRITES_PER_TRIAL * len(sizes) // sum(sizes))
        for _ in range(self._budget):
            if self._trials < self._budget:
                scene = self._chance.choice(self._reached).copy()
                self._director.improvise(scene)
                self._explore(scene, self._chance.sample(self._sources, min(len(self._sources), 20)))
                report()
        self._budget = trials
        # A game in which every tick faults would never use its trials up.
        for _ in range(trials):
            if self._trials < trials:
                self._attempt()
                report()
        found = {edge: self._witnesses[edge] for edge in self._tested.edges if edge in self._witnesses}
        return Verification(tuple(self._tested.edges), found, tuple(self._missing.values()), self._trials)

    def _attempt(self) -> None:
        chance = self._chance
        if not self._unseen or chance.random() < 0.04:
            self._explore(self._free_scene(), chance.sample(self._sources, min(len(self._sources), 10)))
            return
        source, target = edge = next(iter(self._unseen))
        self._unseen[edge] = self._unseen.pop(edge)
        if source.endswith(NEXT):
            source = chance.choice(sorted(nx.ancestors(self._own, source)) or [source])
        cause = self._variable(source)
        scene = self._scene_for(cause, target)
        kin = [each for each in self._sources if each.type == cause.type and each.name + NOW in self._own]
        if self._explore(scene, [cause, cause, *chance.sample(kin, min(len(kin), 1))]) and self._unseen:
            wanting = dict.fromkeys(self._variable(node) for node, _ in self._unseen if node.endswith(NOW))
            self._explore(scene, [*wanting, *wanting])

    def _variable(self, node: str) -> Variable:
        return self._structure.variables[self._own.nodes[node]["variable"]]

    def _free_scene(self) -> Scene:
        if self._chance.random() < 0.5:
            scene = self._director.cropped(self._chance.choice(self._reached))
            return self._director.mutated(scene, "")
        return self._director.arranged(self._chance.choices(list(self._structure.program.kinds), k=6))

    def _scene_for(self, cause: Variable, target: str) -> Scene:
        chance = self._chance
        if self._fruitful[target] and chance.random() < 0.6:
            alike = [scene for kind, scene in self._fruitful[target] if kind == cause.type]
            scenes = (
                alike if alike and chance.random() < 0.8 else [scene for _, scene in self._fruitful[target]]
            )
            return self._director.mutated(chance.choice(scenes), cause.type)
        cast = self._cast(cause, target)
        cast += chance.choices(cast, k=chance.choice((0, 0, 1, 2))) if cast else []
        return self._director.arranged(cast)

    def _cast(self, cause: Variable, target: str) -> list[str]:
        """The types along a random path of the phased graph, with some of those that they meet on it."""
        phased, chance, node = self._phased, self._chance, cause.name + NOW
        cast = [cause.type]
        distances = nx.shortest_path_length(phased, target=target) if target in phased else {}
        while node in distances and node != target:
            onward = [each for each in phased.succ[node] if each in distances]
            node = chance.choices(onward, [3.0 ** -min(distances[each], 20) for each in onward])[0]
            partners = sorted({phased.nodes[each]["type"] for each in phased.pred[node]} - {*cast, ""})
            cast += [phased.nodes[node]["type"]]
            cast += [chance.choice(partners)] if partners and chance.random() < 0.5 else []
        return [kind for kind in dict.fromkeys(cast) if kind]

    def _explore(self, scene: Scene, causes: Iterable[Variable]) -> bool:
        """Try changing each cause in a scene. True if that shows an edge for the first time."""
        before, result = len(self._unseen), self._player.play(scene)
        for cause in causes if result else ():
            if result and self._trials < self._budget:
                self._try(scene, result, cause)
        return len(self._unseen) < before

    def _try(self, scene: Scene, result: Result, cause: Variable) -> None:
        if not (perturbed := self._director.perturbed(scene, cause)):
            return
        other, sprite, change = perturbed
        if not (other_result := self._player.play(other)):
            return
        self._trials += 1
        differences = self._player.differences(result, other_result)
        changed = [cause.name + NOW, *(variable.name + NEXT for variable in differences)]
        for variable, difference in differences.items():
            target = variable.name + NEXT
            parents = [node for node in changed if self._tested.has_edge(node, target)]
            suspects = parents or [node for node in changed if self._own.has_edge(node, target)]
            # With several changed parents, it is not known which one carried the effect.
            if len(parents) > 1 or (parents and (parents[0], target) not in self._unseen):
                continue
            edge = suspects[0] if len(suspects) == 1 else changed[0], target
            texts = describe(cause, change, sprite), describe(variable, difference)
            (self._witnesses if parents else self._missing).setdefault(
                edge, Witness(*edge, *texts, (scene, other))
            )
            if edge in self._unseen and not scene.reached:
                self._fruitful[target].append((cause.type, scene))
            self._unseen.pop(edge, None)
