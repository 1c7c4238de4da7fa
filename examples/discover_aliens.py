"""causal-learn's PC algorithm learns part of aliens from the table, and `score_graph` grades it.

Needs causal-learn, and GVGAI's aliens.txt with its levels beside it.
Usage: python examples/discover_aliens.py path/to/aliens.txt [FOLDER]
"""

import sys
from itertools import product
from pathlib import Path

from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

import counterplay as cp
from counterplay.rl.dataset import write_dataset
from counterplay.rl.scoring import score_graph

VARIABLES = ["action", "avatar.position", "avatar.count", "sam.position", "sam.is_new", "score", "outcome"]

game, folder = sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else "out/aliens")
dataset = write_dataset(cp.compile(game, 0), folder, 5_000, variables=VARIABLES, masks="none")
table = dataset.table()
table = table.loc[:, table.nunique() > 1]
names = list(table.columns)

# Nothing in the table causes slice t.
time_order = BackgroundKnowledge()
for cause, effect in product(names, (name for name in names if name.endswith("@t"))):
    time_order.add_forbidden_by_node(GraphNode(cause), GraphNode(effect))

found = pc(
    table.to_numpy(),
    alpha=0.01,
    indep_test="chisq",
    background_knowledge=time_order,
    node_names=names,
    show_progress=False,
)
learned = folder / "learned.txt"
learned.write_text(str(found.G), encoding="utf-8")

score = score_graph(learned, dataset, only_named=True)
print(f"{len(table):,} rows of {len(names)} columns: {score}")
print(score.with_self_edges)
for mistake in score.extra:
    print("extra:", mistake.source, "→", mistake.target, mistake.note)
print(f"For every wrong edge: counterplay score {folder} {learned} --only-named")
