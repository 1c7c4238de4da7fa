"""A fair grade: what a dataset's rows can show, and what can be said without them."""

import json
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import counterplay as cp
from counterplay.rl.dataset import write_dataset
from counterplay.rl.scoring import score_graph, score_masks
from counterplay.rl.scoring.skill import Contest, average_precision, correlation

GAME = """BasicGame
    SpriteSet
        cart > Missile orientation=RIGHT speed=1
        coin > Immovable
        vault > Immovable
        avatar > HorizontalAvatar
    InteractionSet
        cart wall > reverseDirection
        avatar wall > stepBack
        coin avatar > killSprite scoreChange=1
        vault cart > killSprite scoreChange=5
        vault avatar > killSprite scoreChange=3
    LevelMapping
        c > cart
        o > coin
        v > vault
    TerminationSet
        Timeout limit=20 win=False
"""
LEVEL = "wwwwwww\nw c   w\nwwwwwww\nw A ow \nwwwwwww\nw  v  w\nwwwwwww"


@pytest.fixture(scope="module")
def model():
    return cp.compile_text(GAME, LEVEL)


@pytest.fixture(scope="module")
def dataset(model, tmp_path_factory):
    return write_dataset(model, tmp_path_factory.mktemp("skill"), 600)


@pytest.fixture(scope="module")
def shown(dataset):
    return dataset.shown(3_000)


def acted(graph):
    return {edge for edge, data in graph.edges.items() if data["acted"]}


def grade(learned, dataset, **options):
    return score_graph(learned, dataset, trials=300, **options)


def test_the_rows_show_what_acted_in_them_and_nothing_else(dataset, shown):
    table = dataset.table()
    assert {name for name, flat in shown.nodes(data="constant") if flat} == {
        *table.columns[table.nunique() == 1]
    }
    assert {
        ("action@t", "avatar#0.position.x@t+1"),
        ("avatar#0.position.x@t", "coin#0.alive@t+1"),
        ("coin#0.alive@t", "score@t+1"),
        ("cart#0.orientation.x@t", "cart#0.position.x@t+1"),
        ("time@t", "terminal.0@t+1"),
        ("terminal.0@t+1", "outcome@t+1"),
    } <= acted(shown)
    idle = {
        ("cart#0.position.x@t", "score@t+1"),
        ("avatar#0.position.x@t", "vault#0.alive@t+1"),
        ("action@t", "avatar#0.position.y@t+1"),
    }
    assert idle <= shown.edges - acted(shown)


def test_x_and_y_act_apart(tmp_path):
    game = (
        "BasicGame\n SpriteSet\n  avatar > MovingAvatar\n InteractionSet\n TerminationSet\n  Timeout limit=9"
    )
    found = acted(write_dataset(cp.compile_text(game, "w  \n A \n  w"), tmp_path, 200).shown(1_000))
    x, y = "avatar#0.position.x", "avatar#0.position.y"
    assert {(f"{x}@t", f"{x}@t+1"), (f"{y}@t", f"{y}@t+1")} <= found
    assert found.isdisjoint({(f"{x}@t", f"{y}@t+1"), (f"{y}@t", f"{x}@t+1")})


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "interventional"},
        {"kind": "counterfactual", "policy": lambda state: "RIGHT"},
        {"kind": "interventional", "policy": lambda state: "RIGHT"},
        {"kind": "counterfactual", "do": "cart.cooldown=2@3.."},
    ],
)
def test_every_kind_of_dataset_is_probed(model, tmp_path, options):
    found = acted(write_dataset(model, tmp_path, 150, shard_rows=60, **options).shown(1_500))
    assert ("avatar#0.position.x@t", "coin#0.alive@t+1") in found


def test_a_contact_that_an_intervention_brings_about_is_shown(model, tmp_path):
    edge = ("cart#0.position.x@t", "score@t+1")
    assert edge in acted(write_dataset(model, tmp_path, 60, do="cart#0.position=1,5@2").shown(1_000))


def test_the_truth_has_skill_1_and_blind_graphs_0(dataset, shown):
    names = list(dataset.columns)
    now, later = ([name for name in names if name.endswith(when)] for when in ("@t", "@t+1"))
    blind = [
        [],
        list(product(names, names)),
        list(product(now, later)),
        [(name, f"{name}+1") for name in now],
        [(one, other) for one, other in product(now, later) if one.split(".")[0] == other.split(".")[0]],
    ]
    assert [grade(each, dataset).skill for each in blind] == [0] * len(blind)
    truth = grade(dataset.graph(), dataset)
    assert (truth.skill, truth.baselines) == (1, {"empty": 0, "complete": 0, "self_edges": 0})
    assert 0 < grade(sorted(acted(shown))[::2], dataset).skill < 1
    assert grade(set(product(now, later)) - dataset.graph().edges, dataset).skill < 0


@pytest.mark.parametrize("view", ["two-slice", "types"])
def test_so_it_is_against_a_game(model, view):
    true = model.graph(view)
    complete = nx.DiGraph(product(true, true))
    assert [score_graph(each, model, trials=0).skill for each in (true, complete)] == [1, 0]


def test_skill_is_the_correlation_that_is_left_within_strata():
    rng = np.random.default_rng(0)
    nodes = [f"{owner}.{field}@{when}" for owner in "abc" for field in "uv" for when in ("t", "t+1")]
    pairs = list(product(nodes, nodes))
    true, apart, noise = ({pair for pair in pairs if rng.random() < share} for share in (0.3, 0.1, 0.2))
    frame = pd.DataFrame(
        {
            "true": pair in true,
            "learned": pair in true ^ noise,
            "stratum": str((a[4:], b[4:], a[0] == b[0], a[:3] == b[:3])),
        }
        for pair in pairs
        if pair not in apart
        for a, b in [pair]
    ).astype({"true": float, "learned": float})
    left = frame[["true", "learned"]] - frame.groupby("stratum").transform("mean")
    assert Contest(nodes, set(), true, apart).skill(true ^ noise) == pytest.approx(left.corr().iloc[0, 1])
    assert correlation(*np.array([[10], [10], [3], [3]])) is None


def test_the_area_under_precision_and_recall():
    weights, is_true = np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, False, True, False])
    assert average_precision(weights, is_true) == pytest.approx((1 + 2 / 3) / 2)
    assert average_precision(weights, is_true, 6, 1) == pytest.approx((1 + 2 / 3 + 3 / 10) / 3)


def test_a_weighted_graph_is_ranked_and_can_be_cut(dataset):
    now, later = ([name for name in dataset.columns if name.endswith(when)] for when in ("@t", "@t+1"))
    true = dataset.graph()
    matrix = pd.DataFrame(
        [[-2.0 if true.has_edge(a, b) else 0.1 for b in later] for a in now + later], now + later, later
    )
    whole, cut = grade(matrix, dataset), grade(matrix, dataset, threshold=1)
    assert (whole.skill, cut.skill, whole.average_precision) == (0, 1, 1)
    assert 0 < whole.chance_precision < 0.2
    assert grade(true, dataset).average_precision is None


def test_masks_are_graded_by_what_differs_between_rows(dataset, tmp_path):
    true = dataset.masks()
    assert (score_masks(true, dataset).skill, score_masks(true, dataset).f1) == (1, 1)
    steady = score_masks(np.broadcast_to(true.any(axis=0), true.shape), dataset)
    assert (steady.skill, steady.recall, set(steady.baselines.values())) == (0, 1, {0})
    assert score_masks(0.1 + 0.8 * true, dataset).average_precision == 1
    dataset.export("coda", tmp_path)
    assert score_masks(tmp_path / "local_masks.npy", dataset).skill == 1
    with pytest.raises(cp.FileError, match="has the shape"):
        score_masks(true[1:], dataset)


def test_the_command_says_what_is_amiss_with_masks(dataset, tmp_path, cli):
    true = dataset.masks()
    np.save(tmp_path / "soft.npy", 0.1 + 0.8 * true)
    np.save(tmp_path / "short.npy", true[1:])
    np.savez(tmp_path / "packed.npz", true)

    def scored(name, *options):
        return cli("score", str(dataset.path), str(tmp_path / name), *options)

    assert "give --threshold 0.5" in scored("soft.npy").out
    assert scored("soft.npy", "--threshold", "0.5").out.startswith("Skill 1.000")
    assert "this dataset's masks are" in scored("short.npy").err
    assert "with numpy.save" in scored("packed.npz").err


def test_the_command_leads_with_skill(dataset, tmp_path, cli):
    (tmp_path / "g.csv").write_text("source,target\naction@t,avatar#0.position.x@t+1\n")
    np.save(tmp_path / "masks.npy", dataset.masks())
    arguments = "score", str(dataset.path), str(tmp_path / "g.csv"), "--trials", "100"
    assert cli(*arguments).out.startswith("Skill 0.")
    assert next(iter(json.loads(cli(*arguments, "--json").out))) == "skill"
    assert cli("score", str(dataset.path), str(tmp_path / "masks.npy")).out.startswith("Skill 1.000")
