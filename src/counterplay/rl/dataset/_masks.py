"""Each transition's mask, as packed bits."""

import networkx as nx
import numpy as np

from counterplay.causal.episode import Episode
from counterplay.causal.model import Model
from counterplay.causal.structure.dependence import NEXT, NOW
from counterplay.causal.timeline import Timeline
from counterplay.rl.dataset._walking import Transition


def mask_names(model: Model) -> list[str]:
    return list(model.run([]).masks(exact=False).names)


def exact_mask(model: Model, transition: Transition) -> bytes:
    episode = Episode(model, Timeline(model, transition.setting, transition.after.script))
    tick = transition.before.tick
    return np.packbits(episode.masks(tick, tick + 1)[tick]).tobytes()


class QuickMasks:
    """The paths through the phased graph that pass through no idle rule."""

    def __init__(self, model: Model) -> None:
        self._place = {name: index for index, name in enumerate(mask_names(model))}
        self._phased, self._rules = model.graph("phased"), {rule.location.line for rule in model.game.rules}
        self._possible = self._paths(model.graph())
        self._known: dict[frozenset[int], bytes] = {}

    def __call__(self, transition: Transition) -> bytes:
        fired = frozenset(line for line, _, _ in transition.firings)
        if fired not in self._known:
            idle, variable = self._rules - fired, self._phased.nodes(data="variable")
            live = nx.DiGraph(
                (source, target)
                for source, target, lines in self._phased.edges(data="lines")
                if variable[source] == variable[target] or not idle.issuperset(lines)
            )
            keeps_value = np.eye(len(self._place), dtype=bool)
            self._known[fired] = np.packbits(self._possible & (self._paths(live) | keeps_value)).tobytes()
        return self._known[fired]

    def _paths(self, graph: nx.DiGraph) -> np.ndarray:
        mask = np.zeros((len(self._place),) * 2, dtype=bool)
        ends = {name + NEXT: index for name, index in self._place.items()}
        for name, index in self._place.items():
            if name + NOW in graph:
                mask[index, [ends[node] for node in nx.descendants(graph, name + NOW) if node in ends]] = True
        return mask
