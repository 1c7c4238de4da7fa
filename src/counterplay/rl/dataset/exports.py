"""The table and its graph in the forms that other tools take. The data is written a shard at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import networkx as nx
import numpy as np

from counterplay._support.files import replacing, write_text
from counterplay._support.progress import Progress
from counterplay._support.tables import csv_text, spreadsheet_text
from counterplay.errors import CounterplayError, LimitError
from counterplay.rl.dataset.arrow import pa, pa_csv
from counterplay.rl.dataset.folder import Folder
from counterplay.rl.dataset.survey import matrix_of
from counterplay.scm.dependence import NEXT, NOW

MAX_MATRIX_SIDE = 4_000


class _Export:
    def __init__(self, dataset: Folder, folder: Path, progress: Progress | None) -> None:
        self.dataset, self.names, self.graph = dataset, list(dataset.columns), dataset.graph()
        self._folder, self._progress = folder, progress
        self.written: list[Path] = []

    def path(self, name: str) -> Path:
        self.written.append(self._folder / name)
        return self.written[-1]

    def shards(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        """The table and the transitions of each."""
        pairs = zip(self.dataset._shards("table"), self.dataset._shards("transitions"), strict=True)
        for index, pair in enumerate(pairs, 1):
            yield pair
            if self._progress:
                self._progress(index, self.dataset._shard_count)

    def data_csv(self) -> None:
        schema = pa.schema([(spreadsheet_text(name), pa.float64()) for name in self.names])
        with replacing(self.path("data.csv")) as temporary, pa_csv.CSVWriter(temporary, schema) as writer:
            for table, _ in self.shards():
                writer.write_table(table.rename_columns(schema.names))

    def rows_csv(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        write_text(self.path(name), csv_text(map(str, row) for row in rows))

    def json(self, name: str, document: object) -> None:
        write_text(self.path(name), json.dumps(document, indent=1, ensure_ascii=False) + "\n")

    def arrays(self, chunks: Iterable[dict[str, np.ndarray]]) -> None:
        """Join each name's chunks along the first axis, in a `.npy` file."""
        with ExitStack() as stack:
            files: dict[str, BinaryIO] = {}
            lengths: dict[str, int] = {}
            for name, array in (entry for chunk in chunks for entry in chunk.items()):
                if name not in files:
                    temporary = stack.enter_context(replacing(self.path(f"{name}.npy")))
                    files[name], lengths[name] = stack.enter_context(temporary.open("wb")), 0
                lengths[name] += len(array)
                header = {"descr": array.dtype.str, "fortran_order": False}
                # NumPy pads a header so that the first axis can grow in place.
                files[name].seek(0)
                np.lib.format.write_array_header_1_0(
                    files[name], header | {"shape": (lengths[name], *array.shape[1:])}
                )
                files[name].seek(0, 2)
                files[name].write(array.tobytes())

    def require_narrow(self, side: int) -> None:
        if side > MAX_MATRIX_SIDE:
            raise LimitError(
                f"a graph as a matrix has at most {MAX_MATRIX_SIDE:,} variables, not {side:,}: "
                "choose fewer (--variables)"
            )


def _bare(name: str) -> str:
    return name.rpartition("@")[0]


def _over_headings(out: _Export) -> nx.DiGraph:
    """The graph, bare, under the names that `data.csv` has for its columns."""
    graph = nx.DiGraph()
    graph.add_nodes_from(map(spreadsheet_text, out.names))
    graph.add_edges_from(tuple(map(spreadsheet_text, edge)) for edge in out.graph.edges)
    return graph


def _dowhy(out: _Export) -> None:
    out.data_csv()
    write_text(out.path("graph.gml"), "\n".join([*nx.generate_gml(_over_headings(out)), ""]))
    lagged = ((_bare(source), _bare(target), int(source.endswith(NOW))) for source, target in out.graph.edges)
    out.rows_csv("lagged.csv", [("node1", "node2", "time_lag"), *lagged])


def _pgmpy(out: _Export) -> None:
    out.data_csv()
    out.rows_csv("edges.csv", [("source", "target"), *out.graph.edges])
    graph = _over_headings(out)
    statements = [f'"{name}"' for name in graph] + [f'"{one}" -> "{other}"' for one, other in graph.edges]
    write_text(out.path("graph.dagitty"), "\n".join(["dag {", *statements, "}", ""]))


def _causal_learn(out: _Export) -> None:
    out.arrays({"data": matrix_of(table)} for table, _ in out.shards())
    out.json("names.json", out.names)
    edges = (f"{number}. {one} --> {other}" for number, (one, other) in enumerate(out.graph.edges, 1))
    lines = ["Graph Nodes:", ";".join(out.names), "", "Graph Edges:", *edges, ""]
    write_text(out.path("graph.txt"), "\n".join(lines))


def _tigramite(out: _Export) -> None:
    place = {name: index for index, name in enumerate(dict.fromkeys(map(_bare, out.names)))}
    out.require_narrow(len(place))
    graph = np.full((len(place), len(place), 2), "", dtype="<U3")
    for source, target in out.graph.edges:
        i, j = place[_bare(source)], place[_bare(target)]
        graph[i, j, int(source.endswith(NOW))] = "-->"
        if source.endswith(NEXT):
            graph[j, i, 0] = "<--"
    out.arrays(_series(out, place, *shard) for shard in out.shards())
    out.arrays([{"graph": graph}])
    out.json("names.json", list(place))


def _series(out: _Export, place: dict[str, int], table: pa.Table, rows: pa.Table) -> dict[str, np.ndarray]:
    """Runs of states, end to end. A value is masked unless the rules made it from the state before."""
    cells, variables = matrix_of(table), out.dataset.columns
    now, after = ([i for i, name in enumerate(out.names) if name.endswith(when)] for when in (NOW, NEXT))
    now_at, after_at = ([place[_bare(out.names[i])] for i in side] for side in (now, after))
    episode, tick = rows["episode"].to_numpy(), rows["tick"].to_numpy()
    follows = np.zeros(len(cells), dtype=bool)
    if out.dataset.kind == "observational" or out.dataset._manifest["recipe"].get("do"):
        if out.dataset.kind == "counterfactual":
            order = np.lexsort((tick, rows["row"].to_numpy() % 2, episode))
            cells, episode, tick, rows = cells[order], episode[order], tick[order], rows.take(order)
        follows[1:] = (episode[1:] == episode[:-1]) & (tick[1:] == tick[:-1] + 1)
    start = np.arange(len(cells)) + np.cumsum(~follows) - 1
    data = np.zeros((start[-1] + 2, len(place)))
    mask = np.ones(data.shape, dtype=bool)
    data[np.ix_(start + 1, after_at)], mask[np.ix_(start + 1, after_at)] = cells[:, after], False
    data[np.ix_(start, now_at)] = cells[:, now]
    actions = [at for at in now_at if at not in after_at]
    mask[np.ix_(start[follows], np.array(actions, int))] = False
    by_node: dict[str, list[int]] = {}
    for index, at in zip(after, after_at, strict=True):
        by_node.setdefault(variables[out.names[index]] + NEXT, []).append(at)
    for state, nodes in zip(start + 1, rows["intervened"].to_pylist(), strict=True):
        for node in nodes:
            mask[state, by_node.get(node, [])] = True
    return {"data": data, "mask": mask}


def _coda(out: _Export) -> None:
    dataset, variables = out.dataset, out.dataset.columns
    sources, factors = dataset.factors()
    now = [name for name in out.names if name.endswith(NOW)]
    action = [name for name in now if variables[name] in sources[len(factors) :]]
    state = [name for name in now if variables[name] in factors]
    following = [_bare(name) + NEXT for name in state]
    out.require_narrow(len(state))
    place = {name: index for index, name in enumerate(following)}
    whole = np.zeros((len(state) + len(action), len(state)), dtype=bool)
    for index, source in enumerate([*state, *action]):
        whole[index, [place[each] for each in nx.descendants(out.graph, source) if each in place]] = True
    position = {name: index for index, name in enumerate(out.names)}

    def chunks() -> Iterator[dict[str, np.ndarray]]:
        for table, rows in out.shards():
            cells, parts = matrix_of(table), {"state": state, "action": action, "next_state": following}
            yield {name: cells[:, [position[each] for each in part]] for name, part in parts.items()}
            yield {"reward": matrix_of(rows.select([n for n in rows.column_names if n.startswith("reward")]))}
            yield {"terminated": rows["terminated"].to_numpy()}
            if dataset.mask_names:
                i, j = ([dataset.mask_names.index(name) for name in side] for side in (sources, factors))
                yield {"local_masks": dataset._unpacked(rows["mask"])[:, i][:, :, j]}

    out.arrays(chunks())
    out.arrays([{"global_mask": whole}])
    names = {"state": [*map(_bare, state)], "action": [*map(_bare, action)], "factors": sources}
    out.json(
        "names.json", names | {"factor_of": [sources.index(variables[name]) for name in (*state, *action)]}
    )


TOOLS = {
    "dowhy": _dowhy,
    "pgmpy": _pgmpy,
    "tigramite": _tigramite,
    "causal-learn": _causal_learn,
    "coda": _coda,
}


def require_tool(tool: str) -> None:
    if tool not in TOOLS:
        raise CounterplayError(f"there is no export for {tool!r}: choose from {', '.join(TOOLS)}")


def export(dataset: Folder, tool: str, folder: Path, progress: Progress | None) -> list[Path]:
    require_tool(tool)
    out = _Export(dataset, folder, progress)
    TOOLS[tool](out)
    return out.written
