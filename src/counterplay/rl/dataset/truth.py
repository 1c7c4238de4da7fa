"""The true graph over the table's columns: the two-slice graph, spread over the sprites' slots."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from counterplay.errors import LimitError
from counterplay.model import Model
from counterplay.rl.dataset.arrow import pa
from counterplay.rl.dataset.columns import Columns
from counterplay.scm.dependence import NEXT, NOW, Structure
from counterplay.scm.paths import PathFinder
from counterplay.scm.projection import project
from counterplay.scm.variables import Variable
from counterplay.scm.versions import Version

MAX_EDGES = 20_000_000


class _KinTracer(PathFinder):
    """Tells the parents that a sprite reads in others from those that it reads only in itself."""

    def __init__(self, structure: Structure) -> None:
        finals: dict[Variable, list[Version]] = defaultdict(list)
        for slot, variable in structure.slots.items():
            if slot[0] and slot not in structure.unused:
                finals[variable].append(structure.versions.current(slot))
        super().__init__(structure.program, structure.source, finals, {})

    def read_in_others(self, variable: Variable) -> set[str]:
        pending, bits = self.roots(variable), 0
        seen = set(pending)
        while pending:
            state = pending.pop()
            for link in (link for links in self.links.get(state, ()) for link in links):
                if link[0] in state[0].other:
                    bits |= self.sources[link]
                elif link not in seen:
                    seen.add(link)
                    pending.append(link)
        return {parent.name for index, (parent, _) in enumerate(self.found) if bits >> index & 1}


class _Bundle(NamedTuple):
    """The column edges of one edge between variables: `joined[i, j]` for `sources[i]` and `targets[j]`."""

    sources: np.ndarray
    targets: np.ndarray
    joined: np.ndarray
    lines: list[int]


def column_edges(model: Model, columns: Columns) -> pa.Table:
    """`source`, `target` and `lines`, with the names and the lines dictionary-encoded."""
    ends, labels, count = [np.zeros((3, 0), np.int32)], dict[str, int](), 0
    for bundle in _bundles(model, columns):
        count += int(np.count_nonzero(bundle.joined))
        if count > MAX_EDGES:
            raise LimitError(
                f"the table's graph would pass the limit of {MAX_EDGES:,} edges: "
                "choose fewer variables (--variables) or less room (--room)"
            )
        i, j = np.nonzero(bundle.joined)
        label = labels.setdefault(",".join(map(str, bundle.lines)), len(labels))
        ends.append(np.array([bundle.sources[i], bundle.targets[j], np.full(len(i), label)], np.int32))
    names = pa.array([column.name for column in columns.all])
    words = (names, names, pa.array(list(labels), pa.string()))
    arrays = map(pa.DictionaryArray.from_arrays, np.concatenate(ends, axis=1), words)
    return pa.table(list(arrays), ["source", "target", "lines"])


def _bundles(model: Model, columns: Columns) -> Iterator[_Bundle]:
    structure, whole = model.structure, model.graph()
    places: dict[str, list[int]] = defaultdict(list)
    for index, column in enumerate(columns.all):
        places[column.variable + column.slice].append(index)
    slots = np.array([column.slot for column in columns.all])
    parts = np.array([column.part for column in columns.all])
    graph, tracer = project(whole, places), _KinTracer(structure)
    for target in (node for node in list(places) if node.endswith(NEXT)):
        column, targets = columns.all[places[target][0]], np.array(places[target])
        variable, kind = structure.variables[column.variable], column.owner
        shared = tracer.read_in_others(variable) if kind else set()
        alive, is_spare = f"{kind}.alive", slots[targets] >= len(columns.homes.get(kind, ()))
        is_born = kind in structure.lines_creating
        for source in places:
            sources, parent = np.array(places[source]), columns.all[places[source][0]]
            is_edge = graph.has_edge(source, target)
            if not (is_edge or (kind and parent.variable == alive)):
                continue
            is_own = slots[sources, None] == slots[targets]
            joined, lines = np.full(is_own.shape, is_edge), set[int]()
            if is_edge:
                lines.update(graph.edges[source, target]["lines"])
                if kind and parent.owner == kind and parent.variable not in shared:
                    joined &= is_own
                if parent.variable == column.variable and variable not in structure.writers:
                    joined &= parts[sources, None] == parts[targets]
            if source == alive + NEXT != target:
                # The columns of a dead sprite are zero.
                joined |= is_own
                lines.update(line for _, _, found in whole.in_edges(source, data="lines") for line in found)
            if source == alive + NOW and is_born:
                # A newborn takes the first slot that is free.
                is_earlier = slots[sources, None] <= slots[targets]
                joined |= is_earlier & is_spare & (slots[sources, None] >= len(columns.homes[kind]))
                lines |= structure.lines_creating[kind]
            yield _Bundle(sources, targets, joined, sorted(lines))
