"""The skill of two discovery methods on a game's dataset, beside that of graphs made without the data.

Needs tigramite and scikit-learn.
Usage: python benchmarks/discovery.py GAME... [--rows N] [--variables NAMES]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import counterplay as cp
from counterplay.rl.dataset import write_dataset
from counterplay.rl.dataset.dataset import Dataset
from counterplay.rl.scoring import score_graph
from counterplay.rl.scoring.results import Score

LEAST_IMPORTANCE = 0.02


def pcmci(dataset: Dataset, folder: Path) -> Score:
    """Lagged links alone, by partial correlation, on the series that vary."""
    dataset.export("tigramite", folder)
    data, mask = (np.load(folder / name) for name in ("data.npy", "mask.npy"))
    names = np.array(json.loads((folder / "names.json").read_text(encoding="utf-8")))
    varies = np.array(
        [len(np.unique(column[~hidden])) > 1 for column, hidden in zip(data.T, mask.T, strict=True)]
    )
    frame = DataFrame(data[:, varies], mask=mask[:, varies])
    search = PCMCI(frame, ParCorr(mask_type="y"))
    found = search.run_pcmci(
        tau_min=1, tau_max=1, pc_alpha=0.001, alpha_level=0.001, max_conds_dim=2, max_conds_px=2
    )
    return score_graph(found["graph"], dataset, names=list(names[varies]))


def trees(dataset: Dataset, _: Path) -> Score:
    """For each column of the later slice, the importances of a forest that predicts its change."""
    table = dataset.table()
    table = table.loc[:, table.nunique() > 1]
    causes = table[[name for name in table if name.endswith("@t")]]
    weights = {}
    for name in (name for name in table if name.endswith("@t+1")):
        change = table[name] - table.get(name.removesuffix("+1"), 0)
        forest = ExtraTreesRegressor(10, max_depth=10, max_features=0.5, random_state=0)
        weights[name] = forest.fit(causes, change).feature_importances_
    return score_graph(pd.DataFrame(weights, index=causes.columns), dataset, threshold=LEAST_IMPORTANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--rows", type=int, default=5_000)
    parser.add_argument("--variables", type=lambda text: text.split(","))
    parser.add_argument("--room", type=int)
    options = parser.parse_args()
    for game in options.games:
        with tempfile.TemporaryDirectory() as name:
            folder, model = Path(name), cp.compile(game, 0)
            dataset = write_dataset(
                model,
                folder / "data",
                options.rows,
                variables=options.variables,
                room=options.room,
                masks="none",
            )
            print(f"{Path(game).stem}: {options.rows:,} rows of {len(dataset.columns)} columns", flush=True)
            for method in (pcmci, trees):
                start = time.process_time()
                score = method(dataset, folder / "export")
                area = score.average_precision
                ranked = f", area {area:.2f} against {score.chance_precision:.2f}" if area else ""
                print(
                    f"  {method.__name__}: {score}{ranked}; {time.process_time() - start:.0f} s", flush=True
                )
            print(f"  without the data: {score.baselines}")


if __name__ == "__main__":
    main()
