"""A dataset on disk."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from counterplay._support.extras import require
from counterplay._support.files import StrPath, read_document
from counterplay.errors import FileError
from counterplay.ir.roles import Role, role_of
from counterplay.mechanisms.choosing import Files, Request
from counterplay.model import Model
from counterplay.rl.dataset.arrow import pa, pq
from counterplay.rl.dataset.shards import FACTS, PARTS
from counterplay.scm.dependence import NEXT, NOW

if TYPE_CHECKING:
    import pandas

FORMAT, VERSION = "counterplay-dataset", 2
MANIFEST, GRAPH, LEVEL = "dataset.json", "graph.parquet", "level.parquet"
_SHAPE = {"rows": int, "recipe": dict, "columns": dict, "actions": list, "mask_names": list}
_RECIPE_SHAPE = {"game": str, "level": str, "lenient": bool, "settings": dict, "kind": str, "shard_rows": int}
_RESUME = "run the command that made the dataset again, and it will write what is missing"


class Folder:
    """A dataset's files, and what they hold."""

    def __init__(self, path: Path, manifest: dict[str, Any], mechanisms: Files | None = None) -> None:
        self.path, self._mechanisms = path, mechanisms
        self._manifest = manifest

    @property
    def kind(self) -> str:
        """`observational`, `interventional` or `counterfactual`."""
        return self._manifest["recipe"]["kind"]

    @property
    def columns(self) -> dict[str, str]:
        """The columns of `table()`, each with its variable in the two-slice graph."""
        return dict(self._manifest["columns"])

    @property
    def actions(self) -> list[list[str]]:
        """For each player, the names of the table's action numbers."""
        return self._manifest["actions"]

    @property
    def mask_names(self) -> list[str]:
        """The variables that the masks are over; none if it has no masks."""
        return self._manifest["mask_names"]

    @cached_property
    def model(self) -> Model:
        """The game and level, compiled from the texts that the dataset holds."""
        recipe = self._manifest["recipe"]
        try:
            request = Request.recorded(recipe, self._mechanisms)
        except FileError as error:
            raise FileError(f"{self.path}: {error}") from None
        rules = Model.of_text(
            recipe["game"], "<game>", recipe["lenient"], recipe["settings"] or None, 0, request
        )
        return rules.with_level_text(recipe["level"])

    def table(self) -> "pandas.DataFrame":
        """One row of numbers for each transition. `graph()` is over exactly its columns."""
        return self._frame("table")

    def transitions(self) -> "pandas.DataFrame":
        """Each transition's episode, action, reward, interventions and contacts."""
        return self._frame("transitions")

    def sprites(self) -> "pandas.DataFrame":
        """One row for each transition and sprite that can change."""
        return self._frame("sprites")

    def masks(self) -> np.ndarray:
        """`[row, i, j]` is true if `mask_names[i]` at t acted on `mask_names[j]` at t + 1."""
        return np.concatenate([self._unpacked(shard["mask"]) for shard in self._mask_shards()])

    def factors(self) -> tuple[list[str], list[str]]:
        """The table's variables of state and then its actions; and those of state alone."""
        columns = self.columns
        now = {name.removesuffix(NOW): variable for name, variable in columns.items() if name.endswith(NOW)}
        state = list(dict.fromkeys(variable for name, variable in now.items() if name + NEXT in columns))
        return [*state, *(each for each in now.values() if role_of(each) is Role.ACTION)], state

    def graph(self) -> nx.DiGraph:
        """The true graph over the table's columns. Each edge has the VGDL `lines` behind it."""
        graph = nx.DiGraph(view="columns")
        for name, variable in self.columns.items():
            graph.add_node(name, variable=variable, slice=name.rpartition("@")[2])
        edges = read_table(self.path / GRAPH).to_pydict()
        lines = {text: [int(line) for line in text.split(",") if line] for text in set(edges["lines"])}
        graph.add_edges_from(
            (source, target, {"lines": lines[text]})
            for source, target, text in zip(*edges.values(), strict=True)
        )
        return graph

    def summary(self) -> dict[str, Any]:
        """How many rows there are, how many lack a sprite for want of room, and how many ticks faulted."""
        totals = dict.fromkeys(("rows", "crowded", "faults"), 0)
        for index in self._complete_shards():
            facts = self._facts(index) or {}
            totals = {key: total + facts[key] for key, total in totals.items()}
        return {
            "path": str(self.path),
            "kind": self.kind,
            "shards": self._shard_count,
            "columns": len(self.columns),
            "edges": self._manifest.get("edges"),
            **totals,
        }

    def __repr__(self) -> str:
        return f"<{self.kind} dataset at {self.path}>"

    @property
    def _shard_count(self) -> int:
        return -(-self._manifest["rows"] // self._manifest["recipe"]["shard_rows"])

    def _steps(self, index: int) -> range:
        size = self._manifest["recipe"]["shard_rows"]
        return range(index * size, min((index + 1) * size, self._manifest["rows"]))

    def _file(self, part: str, index: int) -> Path:
        return self.path / part / f"part-{index:06}.parquet"

    def _stored_facts(self, index: int) -> dict[str, Any] | None:
        """With the table's `columns`. None unless all of the shard's files are there, whole and alike."""
        try:
            files = {part: pq.read_metadata(self._file(part, index)) for part in PARTS}
            first, *others = (json.loads(each.metadata[FACTS.encode()]) for each in files.values())
        except (OSError, ValueError, KeyError, TypeError):
            return None
        is_alike = all(facts == first for facts in others)
        return first | {"columns": files["table"].num_columns} if is_alike else None

    def _facts(self, index: int) -> dict[str, Any] | None:
        """None unless the shard is also of the present length and width."""
        facts, size = self._stored_facts(index), (len(self._steps(index)), len(self._manifest["columns"]))
        return facts if facts and (facts["steps"], facts["columns"]) == size else None

    def _complete_shards(self) -> Iterator[int]:
        for index in range(self._shard_count):
            if not self._facts(index):
                raise FileError(f"shard {index} of {self.path} is missing or damaged: {_RESUME}")
            yield index

    def _shards(self, part: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
        return (read_table(self._file(part, index), columns) for index in self._complete_shards())

    def _frame(self, part: str) -> "pandas.DataFrame":
        require("pandas", "data")
        return pa.concat_tables(self._shards(part)).to_pandas()

    def _mask_shards(self) -> Iterator[pa.Table]:
        if not self.mask_names:
            raise FileError(f"{self.path} was written without masks (--masks none)")
        return self._shards("transitions", ["mask"])

    def _unpacked(self, masks: pa.ChunkedArray) -> np.ndarray:
        size, packed = len(self.mask_names), np.frombuffer(b"".join(masks.to_pylist()), np.uint8)
        bits = np.unpackbits(packed.reshape(len(masks), -1), axis=1, count=size * size)
        return bits.view(bool).reshape(-1, size, size)


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns)
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read {path} ({error}): delete it, {_RESUME}") from error


def read_manifest(path: StrPath) -> dict[str, Any]:
    file = Path(path) / MANIFEST
    if not file.is_file():
        raise FileError(f"{path} is not a dataset: it has no {MANIFEST}")
    manifest = read_document(file, "a dataset's description", FORMAT, VERSION, oldest=1)
    for document, shape in ((manifest, _SHAPE), (manifest.get("recipe", {}), _RECIPE_SHAPE)):
        for key, sort in shape.items():
            if not isinstance(document.get(key), sort) or (sort is int and document[key] < 1):
                raise FileError(f"{file} is damaged: its {key!r} is missing or wrong")
    # Version 1 began with GVGAI's dialect alone, and did not name it.
    manifest["recipe"].setdefault("dialect", "gvgai")
    return manifest
