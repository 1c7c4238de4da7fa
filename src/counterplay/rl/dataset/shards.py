"""Making one shard, as bytes, so that a worker needs no access to the dataset's folder."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from counterplay._support.executors import as_finished
from counterplay.errors import CounterplayError
from counterplay.rl.dataset.arrow import pa, pq
from counterplay.rl.dataset.blocks import Rows
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.sampling import Sampler
from counterplay.scm.quick_masks import quick_masks

PARTS = ("table", "sprites", "transitions")
FACTS = "counterplay"
"""The key, in each file's metadata, of the shard's `steps`, `rows`, `crowded` rows and `faults`.
A crowded shard also has the `room` that it needs."""

_STEPS_BETWEEN_REPORTS = 16
_MOST_IN_FLIGHT = 64
_CELLS_A_GROUP = 2**22


def make_shards(
    recipe: Recipe, wanted: Mapping[int, range], executor: Executor | None, report: Callable[[int], None]
) -> Iterator[tuple[int, dict[str, bytes]]]:
    """The shards of these steps, by index, as they are finished. `report` is told the steps done."""
    done = 0
    report(done)
    if executor:
        jobs = ((index, partial(make_shard, recipe, steps)) for index, steps in wanted.items())
        shards = as_finished(executor, jobs, _MOST_IN_FLIGHT)
    else:
        shards = ((i, make_shard(recipe, steps, lambda n: report(done + n))) for i, steps in wanted.items())
    for index, parts in shards:
        yield index, parts
        done += len(wanted[index])
        report(done)


def make_shard(recipe: Recipe, steps: range, report: Callable[[int], None] | None = None) -> dict[str, bytes]:
    if recipe.compiler != recipe.model.compiled.compiler:
        raise CounterplayError("a worker has another version of Counterplay: install the same one everywhere")
    masks = quick_masks(recipe.model.structure) if recipe.masks == "quick" else None
    sampler, writers = Sampler(recipe), {part: _PartWriter(part) for part in PARTS}
    facts = {"steps": len(steps), "rows": 0, "crowded": 0}
    room: Counter[str] = Counter()
    for block, group in groupby(sampler.steps(steps), key=itemgetter(0)):
        played = []
        for _, each in group:
            played.append(each)
            if report and (each.first + len(each)) % _STEPS_BETWEEN_REPORTS < len(each):
                report(each.first - steps.start)
        rows = Rows(recipe, block.tape, played, masks)
        for part, table in rows.tables():
            writers[part].add(table)
        facts["rows"] += len(rows)
        facts["crowded"] += int(rows.crowded.sum())
        room |= rows.room_needed
        sampler.recycle(block)
    more = {"faults": sampler.faults} | ({"room": room} if facts["crowded"] else {})
    return {part: writer.finish(json.dumps(facts | more)) for part, writer in writers.items()}


def widened(table: Path, names: list[str]) -> bytes:
    """A shard of the table that is not crowded, with more slots, which are all empty."""
    writer = _PartWriter("table")
    with pq.ParquetFile(table) as file:
        for rows in map(file.read_row_group, range(file.num_row_groups)):
            stored = dict(zip(rows.column_names, rows.columns, strict=True))
            zeros = pa.array(np.zeros(len(rows)))
            writer.add(pa.table([stored.get(name, zeros) for name in names], names))
        return writer.finish(file.metadata.metadata[FACTS.encode()].decode())


class _PartWriter:
    """One Parquet file. A row group has a cost for each column, so a wide table's wait for more rows."""

    def __init__(self, part: str) -> None:
        self._sink, self._waiting, self._is_wide = pa.BufferOutputStream(), list[pa.Table](), part == "table"
        self._writer: pq.ParquetWriter | None = None

    def add(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._sink,
            table.schema,
            compression="zstd",
            use_dictionary=not self._is_wide,
            write_statistics=not self._is_wide and ["row", "step", "episode"],
        )
        self._waiting.append(table)
        if not self._is_wide or sum(map(len, self._waiting)) * table.num_columns >= _CELLS_A_GROUP:
            self._flush(self._writer)

    def _flush(self, writer: pq.ParquetWriter) -> None:
        if self._waiting:
            writer.write_table(pa.concat_tables(self._waiting))
        self._waiting = []

    def finish(self, facts: str) -> bytes:
        assert self._writer
        self._flush(self._writer)
        self._writer.add_key_value_metadata({FACTS: facts})
        self._writer.close()
        return self._sink.getvalue().to_pybytes()
