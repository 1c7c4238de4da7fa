"""Test each game's column graph: in a counterfactual pair, a column differs only if a parent does.

Usage: python benchmarks/dataset_truth.py GAME... [--rows N]
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas
from scipy import sparse

import counterplay as cp
from counterplay.rl.dataset import write_dataset
from counterplay.rl.dataset.dataset import Dataset


def unexplained(dataset: Dataset) -> tuple[int, dict[str, int]]:
    """How many cells at t+1 differ within a pair, and by column, how many do so with no parent differing."""
    table, crowded = dataset.table(), dataset.transitions()["crowded"].to_numpy()
    edges, cells = pandas.read_parquet(dataset.path / "graph.parquet"), table.to_numpy()
    differs = (cells[::2] != cells[1::2])[~(crowded[::2] | crowded[1::2])]
    ends = tuple(table.columns.get_indexer(edges[end]) for end in ("source", "target"))
    graph = sparse.csr_array((np.ones(len(edges)), ends), shape=(table.shape[1],) * 2)
    effects = differs & table.columns.str.endswith("@t+1")
    counts = (effects & ((sparse.csr_array(differs) @ graph).toarray() == 0)).sum(axis=0)
    return int(effects.sum()), {name: int(n) for name, n in zip(table.columns, counts, strict=True) if n}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for game in options.games:
        with tempfile.TemporaryDirectory() as folder:
            try:
                model, start = cp.compile(game, 0), time.process_time()
                dataset = write_dataset(model, folder, options.rows, kind="counterfactual", masks="none")
            except cp.CounterplayError as error:
                print(f"{Path(game).stem}: refused: {error}", flush=True)
                continue
            seconds, summary = time.process_time() - start, dataset.summary()
            effects, missing = unexplained(dataset)
        print(
            f"{Path(game).stem}: {summary['columns']:,} columns, {summary['edges']:,} edges, "
            f"{seconds:.1f} s, {summary['crowded']} crowded, {effects:,} effects, "
            f"{sum(missing.values())} unexplained",
            *list(missing)[:5],
            flush=True,
        )


if __name__ == "__main__":
    main()
