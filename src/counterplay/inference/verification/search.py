"""The search for effects: first in states of random play, then in scenes made for the edges still unseen."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress

import networkx as nx

from counterplay._support.progress import Progress
from counterplay.engine.playing import run
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting
from counterplay.errors import InterventionError, PlayError
from counterplay.inference.verification.corpus import Corpus, Example
from counterplay.inference.verification.findings import Verification, Witness, describe
from counterplay.inference.verification.proposals import Proposer
from counterplay.inference.verification.scenes import Director
from counterplay.inference.verification.trials import Change, Place, Result, Scene, ScenePlayer
from counterplay.inference.verification.values import Values
from counterplay.scm.dependence import NEXT, NOW
from counterplay.scm.graphs import graph_of
from counterplay.scm.variables import Variable

_Pair = tuple[str, str]
_PLAYS, _TICKS, _STATES_PER_PLAY = 6, 200, 6
_SPRITES_PER_TRIAL = 5
"""A whole state is slow to play: on average, a trial may spend this many sprites on them."""
_SHARE_OF_FREE_SCENES = 0.02
"""These aim at no edge, so they find what the derived graph may lack."""
_SMALL = 3
"""A scene with so few sprites is not worth shrinking."""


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
        self._reached = list(reached_scenes(simulator, chance))
        values = Values(structure, (scene.state for scene in self._reached), chance)
        self._player = ScenePlayer(structure, simulator.arena.routes)
        self._director = Director(structure, self._player, self._reached[0].state, values, chance)
        self._corpus = Corpus(chance)
        self._proposer = Proposer(structure, self._director, self._corpus, chance)
        # Fields that the graph leaves out are perturbed too: they must change nothing in it.
        self._sources = list(dict.fromkeys(structure.slots.values()))
        # The search is guided by the derived graph, so it finds what a graph under test has left out.
        edges = list(dict.fromkeys([*own.edges, *tested.edges]))
        self._unseen: dict[_Pair, None] = dict.fromkeys(chance.sample(edges, len(edges)))
        """The edges that no arranged scene has shown yet, those that have waited longest first."""
        self._witnesses: dict[_Pair, Witness] = {}
        self._missing: dict[_Pair, Witness] = {}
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
        for _ in range(2 * trials):
            if self._trials < trials:
                self._attempt()
                report()
        found = {edge: self._witnesses[edge] for edge in self._tested.edges if edge in self._witnesses}
        return Verification(tuple(self._tested.edges), found, tuple(self._missing.values()), self._trials)

    def _attempt(self) -> None:
        chance = self._chance
        if not self._unseen or chance.random() < _SHARE_OF_FREE_SCENES:
            self._explore(self._free_scene(), chance.sample(self._sources, min(len(self._sources), 10)))
            return
        source, target = edge = next(iter(self._unseen))
        self._unseen[edge] = self._unseen.pop(edge)
        while source.endswith(NEXT) and (parents := sorted(self._own.pred[source])):
            # What lies in slice t+1 can be changed only through its causes.
            direct = source.removesuffix(NEXT) + NOW
            source = direct if direct in parents and chance.random() < 0.7 else chance.choice(parents)
        cause = self._variable(source)
        scene, hint, is_exact = self._proposer.propose(cause, self._variable(target))
        if not (result := self._player.play(scene)):
            return
        change = hint if is_exact else self._director.change(scene, cause, hint)
        if change and (shown := self._try(scene, result, change)):
            self._follow_up(self._shrunk(scene, change, shown), shown, change)

    def _variable(self, node: str) -> Variable:
        return self._structure.variables[self._own.nodes[node]["variable"]]

    def _free_scene(self) -> Scene:
        if self._chance.random() < 0.5:
            scene = self._director.cropped(self._chance.choice(self._reached))
            self._director.improvise(scene)
            self._director.disturb(scene)
            return scene
        return self._director.arranged(self._chance.choices(list(self._structure.program.kinds), k=6))

    def _shrunk(self, scene: Scene, change: Change, targets: set[str]) -> Scene:
        """The scene without the sprites that the change does not need to reach its targets."""
        lineages = [each.values["lineage"] for each in scene.sprites]
        for lineage in (each for each in lineages if each != change.lineage and scene.size > _SMALL):
            smaller = scene.copy()
            smaller.remove(next(each for each in smaller.sprites if each.values["lineage"] == lineage))
            reached: set[str] = set()
            if result := self._player.play(smaller):
                self._try(smaller, result, change, reached)
            if targets <= reached:
                scene = smaller
        return scene

    def _follow_up(self, scene: Scene, targets: set[str], hint: Change) -> None:
        """A scene in which one cause matters is a good one for the others."""
        sources = (source for source, target in self._unseen if target in targets and source.endswith(NOW))
        self._explore(scene, map(self._variable, dict.fromkeys(sources)), hint)

    def _explore(self, scene: Scene, causes: Iterable[Variable], hint: Change | None = None) -> None:
        if result := self._player.play(scene):
            for cause in causes:
                if change := self._director.change(scene, cause, hint):
                    self._try(scene, result, change)

    def _try(self, scene: Scene, result: Result, change: Change, reached: set[str] | None = None) -> set[str]:
        """One trial. It gives the targets of the edges that it shows first, and adds all to `reached`."""
        other, sprite, start = self._director.changed(scene, change)
        if self._trials >= self._budget or not (other_result := self._player.play(other)):
            return set()
        self._trials += 1
        cause, differences = change.variable, self._player.differences(result, other_result)
        changed = [cause.name + NOW, *(variable.name + NEXT for variable in differences)]

        def places(lineage: int | None) -> tuple[Place, ...]:
            return tuple(
                place for each in (result, other_result) for place in each.places.get(lineage or 0, ())
            )

        shown = set()
        for variable, difference in differences.items():
            target = variable.name + NEXT
            if reached is not None:
                reached.add(target)
            if not scene.reached:
                lineage = difference.lineage
                self._corpus.add(
                    Example(scene, change, places(change.lineage), variable, lineage, places(lineage))
                )
            parents = [node for node in changed if self._tested.has_edge(node, target)]
            # With several changed parents, it is not known which one carried the effect.
            if len(parents) > 1:
                continue
            suspects = parents or [node for node in changed if self._own.has_edge(node, target)]
            edge = suspects[0] if len(suspects) == 1 else changed[0], target
            if edge not in (found := self._witnesses if parents else self._missing):
                texts = describe(cause, start, sprite), describe(variable, difference)
                found[edge] = Witness(*edge, *texts, (scene, other))
            if edge in self._unseen and not scene.reached:
                del self._unseen[edge]
                shown.add(target)
        return shown
