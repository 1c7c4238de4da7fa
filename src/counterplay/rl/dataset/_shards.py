"""Making one shard, as bytes, so that a worker needs no access to the dataset's folder."""

import json
from collections.abc import Callable
from functools import partial

from counterplay.causal.structure.quick_masks import QuickMasks
from counterplay.errors import CounterplayError
from counterplay.native.cache import compiler_digest
from counterplay.rl.dataset._arrow import pa, pq
from counterplay.rl.dataset._blocks import Block
from counterplay.rl.dataset._masks import exact_mask, quick_mask
from counterplay.rl.dataset._recipe import Recipe
from counterplay.rl.dataset._sampling import Sampler
from counterplay.rl.dataset._walking import Transition

PARTS = ("table", "sprites", "transitions")
FACTS = "counterplay"
"""The key, in each file's metadata, of the shard's `steps`, `rows`, `crowded` rows and `faults`."""

_STEPS_BETWEEN_REPORTS = 16


def make_shard(recipe: Recipe, steps: range, report: Callable[[int], None] | None = None) -> dict[str, bytes]:
    if recipe.compiler != compiler_digest():
        raise CounterplayError("a worker has another version of Counterplay: install the same one everywhere")
    masker: Callable[[Transition], bytes] | None = None
    if recipe.masks != "none":
        masker = (
            partial(quick_mask, QuickMasks(recipe.model))
            if recipe.masks == "quick"
            else partial(exact_mask, recipe.model)
        )
    sampler, block = Sampler(recipe), Block(recipe, masker)
    sinks = {part: pa.BufferOutputStream() for part in PARTS}
    writers: dict[str, pq.ParquetWriter] = {}
    facts = {"steps": len(steps), "rows": 0, "crowded": 0}

    def flush() -> None:
        for part, table in block.tables().items():
            if part not in writers:
                writers[part] = pq.ParquetWriter(
                    sinks[part], table.schema, compression="zstd", write_statistics=part != "table"
                )
            writers[part].write_table(table)
        facts["rows"] += block.size
        facts["crowded"] += block.crowded

    for row in sampler.rows(steps):
        if block.is_full:
            flush()
            block = Block(recipe, masker)
        block.add(row)
        if report and row.step % _STEPS_BETWEEN_REPORTS == 0:
            report(row.step - steps.start)
    flush()
    for writer in writers.values():
        writer.add_key_value_metadata({FACTS: json.dumps(facts | {"faults": sampler.faults})})
        writer.close()
    return {part: sink.getvalue().to_pybytes() for part, sink in sinks.items()}
