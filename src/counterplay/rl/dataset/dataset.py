"""A dataset as users open it."""

from pathlib import Path

import networkx as nx

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.mechanisms.choosing import Files
from counterplay.rl.dataset.exports import export
from counterplay.rl.dataset.folder import Folder, read_manifest
from counterplay.rl.dataset.probing import acted
from counterplay.rl.dataset.survey import Survey

PROBES = 40_000


class Dataset(Folder):
    """Made by `write_dataset` or `open_dataset`. Its tables list the transitions in the same order."""

    def shown(self, probes: int = PROBES, *, progress: Progress | None = None) -> nx.DiGraph:
        """`graph()`, in which each column says whether it is `constant`, and each edge whether it `acted`.

        An edge acted if, in some row, another value of its source alone gives its target another value.
        About `probes` such changes are tried. With none, all edges between columns that vary count.
        """
        graph, survey = self.graph(), Survey(self)
        varies = dict(zip(survey.names, survey.varies.tolist(), strict=True))
        nx.set_node_attributes(graph, {name: not each for name, each in varies.items()}, "constant")
        edges = [(source, target) for source, target in graph.edges if varies[source] and varies[target]]
        found = acted(self, survey, edges, probes, progress) if probes > 0 else [True] * len(edges)
        nx.set_edge_attributes(graph, False, "acted")
        nx.set_edge_attributes(graph, dict(zip(edges, found, strict=True)), "acted")
        return graph

    def export(
        self, tool: str, folder: StrPath | None = None, *, progress: Progress | None = None
    ) -> list[Path]:
        """Write the table and its graph as dowhy, pgmpy, tigramite, causal-learn or coda takes them."""
        return export(self, tool, Path(folder or self.path / "exports" / tool), progress)


def open_dataset(path: StrPath, *, mechanisms: Files | None = None) -> Dataset:
    """Open the folder that `write_dataset` or `counterplay dataset` wrote.

    Its `model` needs the files of any `mechanisms` of your own that it was made with.
    """
    return Dataset(Path(path), read_manifest(path), mechanisms)
