"""DoWhy estimates an effect from observational data and our graph, next to our figure by intervention.

A player mostly steps aside when the enemy is next to it, so stepping aside looks less useful than it is.
Needs DoWhy, which is best kept in an environment of its own.
Usage: python examples/dowhy_effect.py [FOLDER]
"""

import sys

import dowhy
import networkx as nx

import counterplay as cp
from counterplay.rl.dataset import write_dataset

LEVEL = "wwwwwww\nw     w\nw A  gw\nw  e  w\nw     w\nwwwwwww\n"
TREATMENT, OUTCOME = "action@t", "avatar#0.alive@t+1"


def wary(state: cp.State) -> str:
    """Waits in the first tick, and may step left in the second."""
    if state.tick == 0:
        return "NIL"
    avatar, enemy = (next(s for s in state.sprites if s.type == kind) for kind in ("avatar", "enemy"))
    distance = sum(abs(a - b) for a, b in zip(avatar.position, enemy.position, strict=True))
    return "LEFT" if state.rng().random() < (0.8 if distance == 1 else 0.2) else "NIL"


model = cp.compile("paper").with_level_text(LEVEL)
folder = sys.argv[1] if len(sys.argv) > 1 else "out/wary"
dataset = write_dataset(model, folder, 20_000, policy=wary, ticks=2, masks="none")
data = dataset.table().query("`time@t` == 1").copy()
data[TREATMENT] = data[TREATMENT] == model.actions[0].index("LEFT")

# The game's graph has no edge into the action: what a policy looks at is for its author to add.
graph = nx.DiGraph(dataset.graph().edges)
graph.add_edges_from((f"enemy#0.position.{axis}@t", TREATMENT) for axis in "xy")

analysis = dowhy.CausalModel(data, treatment=TREATMENT, outcome=OUTCOME, graph=graph, effect_modifiers=[])
estimand = analysis.identify_effect(method_name="minimal-adjustment")
estimate = analysis.estimate_effect(estimand, "backdoor.propensity_score_weighting", effect_modifiers=[])

means = data.groupby(TREATMENT)[OUTCOME].mean()
ours = model.effect(["action=LEFT@1"], on="avatar#0.alive=true@2", policy=lambda _: "NIL", ticks=2)
print(f"The effect of stepping left on surviving the tick, from {len(data):,} episodes:")
print(f"  difference of means  {means[True] - means[False]:.3f}")
print(
    f"  DoWhy                {estimate.value:.3f}, adjusting for {sorted(estimand.get_backdoor_variables())}"
)
print(f"  Counterplay          {ours.difference}")
