import csv
import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas
import pytest

import counterplay as cp
from counterplay.engine.observation.observers import CrowdedWarning
from counterplay.rl.dataset import open_dataset, write_dataset
from counterplay.rl.scoring import score_graph

SAMPLE = Path(__file__).parent / "samples" / "dataset-v1"
PLUS_CMD = """BasicGame
    SpriteSet
        +cmd > RandomNPC
        avatar > MovingAvatar
    InteractionSet
        avatar +cmd > killSprite
    LevelMapping
        e > +cmd
    TerminationSet
        Timeout limit=5 win=True
"""


@pytest.fixture(scope="module")
def orchard():
    return cp.compile("orchard")


@pytest.fixture(scope="module")
def paper():
    return cp.compile("paper", 1)


@pytest.fixture(scope="module")
def observed(orchard, tmp_path_factory):
    return write_dataset(orchard, tmp_path_factory.mktemp("observed"), 300, shard_rows=200, seed=3)


@pytest.fixture(scope="module")
def paired(orchard, tmp_path_factory):
    return write_dataset(orchard, tmp_path_factory.mktemp("paired"), 400, kind="counterfactual")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_rows_are_what_the_model_plays(observed, orchard):
    transitions, sprites, table = observed.transitions(), observed.sprites(), observed.table()
    assert list(transitions["row"]) == list(range(300))
    assert list(table["action@t"]) == [orchard.actions[0].index(name) for name in transitions["action"]]
    by_row = dict(list(sprites.groupby("row")))
    for _, rows in transitions.groupby("episode"):
        episode = orchard.run(list(rows["action"]), seed=int(rows["seed"].iloc[0]))
        states = list(episode.states)
        assert list(rows["reward"]) == list(np.diff([state.scores[0] for state in states]))
        assert list(rows["terminated"]) == [state.ended for state in states[1:]]
        assert list(rows["terminated"] | rows["truncated"]) == [False] * (len(rows) - 1) + [True]
        for row, state in zip(rows["row"], states[1:], strict=True):
            seen = by_row[row]
            living = seen[seen["alive@t+1"]]
            places = zip(living["position.x@t+1"], living["position.y@t+1"], strict=True)
            expected = {each.name: each.position for each in state.sprites if each.type != "wall"}
            assert dict(zip(living["sprite"], places, strict=True)) == expected
    assert (pandas.read_parquet(observed.path / "level.parquet")["type"] == "wall").sum() == 36


def test_a_quick_mask_has_all_that_acted_and_leaves_idle_rules_out(observed, orchard):
    rows, names = observed.transitions().query("episode == 0"), observed.mask_names
    episode, quick = (
        orchard.run(list(rows["action"]), seed=int(rows["seed"][0])),
        observed.masks()[: len(rows)],
    )
    # A traced birth reads its parent's position, whether or not that matters to the newborn's life.
    births = observed.sprites().query("not `alive@t`")["row"]
    assert not (np.array(list(episode.masks())) & ~quick)[~rows["row"].isin(births)].any()
    scored = [any(contact["line"] in (14, 15) for contact in contacts) for contacts in rows["contacts"]]
    assert list(quick[:, names.index("wasp.position"), names.index("score")]) == scored
    assert any(scored)


def test_a_sprite_keeps_its_slot_and_is_all_zeros_when_absent(observed):
    table, follows = observed.table(), observed.transitions()["tick"].to_numpy()[1:] > 0
    for name in table.filter(regex=r"^wasp\+.*@t$"):
        assert np.array_equal(
            table[name].to_numpy()[1:][follows], table[name + "+1"].to_numpy()[:-1][follows]
        )
    for slot in ("wasp+0", "wasp+1"):
        was, stays = (table[f"{slot}.alive@{when}"] == 1 for when in ("t", "t+1"))
        moves = table[f"{slot}.position.x@t+1"] - table[f"{slot}.position.x@t"]
        assert moves[was & stays].abs().max() == 1
        assert (~was).any()
        assert not table.loc[~was, [c for c in table if c.startswith(slot) and c.endswith("@t")]].any().any()


def test_the_graph_is_over_exactly_the_columns(observed):
    graph = observed.graph()
    assert list(graph) == list(observed.table().columns)
    assert nx.is_directed_acyclic_graph(graph)
    assert 15 in graph.edges["wasp+1.position.x@t", "apple#0.alive@t+1"]["lines"]
    assert graph.has_edge("wasp+0.position.x@t", "wasp+0.position.x@t+1")
    assert not graph.has_edge("wasp+0.position.x@t", "wasp+1.position.x@t+1")
    assert not graph.has_edge("nest#0.spawned@t", "nest#1.spawned@t+1")


def test_within_a_pair_a_column_differs_only_if_a_parent_does(paired):
    cells, graph = paired.table().to_numpy(), paired.graph()
    differs = cells[::2] != cells[1::2]
    is_next = np.array([name.endswith("@t+1") for name in graph])
    assert differs[:, ~is_next].any(axis=1).all()
    assert differs[:, is_next].sum() > 500
    assert not (differs & is_next & (differs @ nx.to_numpy_array(graph, weight=None) == 0)).any()


def test_a_twin_is_the_models_own_counterfactual(paired, orchard):
    rows, table = paired.transitions().query("episode == 0"), paired.table()
    factual, twins = rows[::2], rows[1::2]
    episode = orchard.run(list(factual["action"]), seed=int(rows["seed"].iloc[0]))
    for twin in twins.iloc[::4].itertuples():
        state = episode.counterfactual(list(twin.interventions)).states[twin.tick + 1]
        wasps = table.filter(regex=r"^wasp.*position.x@t\+1").loc[twin.row]
        assert table.loc[twin.row, "score@t+1"] == state.scores[0]
        assert sorted(wasps[wasps > 0]) == sorted(
            s.position[0] for s in state.sprites if s.type == "wasp" and s.x
        )


def test_given_interventions_hold_in_their_own_world_only(paper, tmp_path):
    do = ["enemy.speed=0.5@2..", "action=UP@1"]
    dataset = write_dataset(paper, tmp_path, 40, kind="counterfactual", do=do, ticks=5, masks="exact")
    rows, table = dataset.transitions(), dataset.table()
    held = (rows["world"] == "intervened") & (rows["tick"] >= 2)
    assert list(table["enemy#0.speed@t"] == 0.5) == list(held)
    moves = (table["enemy#0.position.x@t+1"] - table["enemy#0.position.x@t"]).abs()
    assert (moves[held].max(), moves[~held].max()) == (pytest.approx(0.5, abs=0.01), 1)
    second = rows.query("world == 'intervened' and tick == 1").iloc[0]
    assert (second["action"], list(second["intervened"])) == ("UP", ["enemy.speed@t+1", "action@t"])
    twins = rows.query("world == 'intervened' and episode == 0")
    episode = paper.run(list(twins["action"]), seed=int(rows["seed"][0]), do=do)
    assert np.array_equal(dataset.masks()[twins.index], list(episode.masks()))


def test_hidden_variables_are_bridged(paper, tmp_path):
    graph = write_dataset(paper, tmp_path, 5, variables=["goal.alive", "outcome"]).graph()
    assert set(graph.pred["outcome@t+1"]) == {"goal#0.alive@t+1", "outcome@t"}


def test_two_players(tmp_path):
    game = """BasicGame no_players=2
    SpriteSet
        one > MovingAvatar
        two > MovingAvatar
    InteractionSet
        one two > killSprite scoreChange=0,1
    LevelMapping
        A > one
        B > two
    TerminationSet
        SpriteCounter stype=one limit=0 win=False,True
    """
    model = cp.compile_text(game, "AB")
    dataset = write_dataset(model, tmp_path, 3, policy=lambda _: ("NIL", "LEFT"))
    assert dataset.transitions()[["reward.0", "reward.1", "outcome.1"]].to_numpy().tolist() == [[0, 1, 1]] * 3
    assert set(dataset.table()["action.1@t"]) == {model.actions[1].index("LEFT")}


def test_a_tick_that_would_crash_the_reference_is_left_out(tmp_path):
    game = """BasicGame
    SpriteSet
        spike > Immovable is_resource=True
    InteractionSet
        spike avatar > collectResource
    LevelMapping
        s > spike
    TerminationSet
        Timeout limit=50 win=True
    """
    with pytest.warns(cp.VgdlWarning, match="not a Resource"):
        model = cp.compile_text(game, "A s")
    with pytest.warns(UserWarning, match="would crash"):
        rows = write_dataset(model, tmp_path / "far", 3, policy=lambda _: "RIGHT").transitions()
    assert rows[["tick", "truncated"]].to_numpy().tolist() == [[0, True]] * 3
    with pytest.raises(cp.PlayError, match="is not a Resource"):
        write_dataset(model.with_level_text("As"), tmp_path / "near", 3, policy=lambda _: "RIGHT")


def test_a_sprite_without_a_slot_is_reported_and_kept(orchard, tmp_path):
    with pytest.warns(CrowdedWarning, match="give no room"):
        dataset = write_dataset(orchard, tmp_path, 60, room=1)
    wasps = dataset.sprites().query("type == 'wasp'").groupby("row").size()
    assert dataset.transitions()["crowded"][wasps[wasps > 1].index].all()
    assert dataset.summary()["crowded"] >= (wasps > 1).sum() > 0


@pytest.mark.parametrize("kind", ["observational", "counterfactual"])
def test_a_table_whose_room_was_not_given_widens_to_fit(tmp_path, kind):
    # Random play is over before the nest has spawned much, so the trial's room is too small for this policy.
    game = """BasicGame
        SpriteSet
            bee > Immovable
            nest > SpawnPoint stype=bee prob=1 cooldown=12
            avatar > MovingAvatar
        InteractionSet
            avatar EOS > killSprite
        LevelMapping
            n > nest
        TerminationSet
            SpriteCounter stype=avatar win=False
    """
    model = cp.compile_text(game, "An")

    def write(name, rows, **options):
        options |= {"kind": kind, "policy": lambda _: "NIL", "shard_rows": 150}
        return write_dataset(model, tmp_path / name, rows, **options)

    narrow = len(write("grown", 10).columns)
    grown, whole, given = write("grown", 170), write("whole", 170), write("given", 170, room=40)
    assert narrow < len(grown.columns) < len(given.columns)
    assert grown.summary()["crowded"] == 0
    assert grown.table().equals(whole.table())
    assert grown.table().equals(given.table()[list(grown.columns)])
    assert not given.table().drop(columns=list(grown.columns)).to_numpy().any()
    assert set(grown.graph()) == set(grown.table().columns)


def test_a_crowded_table_widens_once_its_room_is_left_out(orchard, tmp_path):
    with pytest.warns(CrowdedWarning):
        write_dataset(orchard, tmp_path / "cut", 62, room=1, shard_rows=60)
    mended = write_dataset(orchard, tmp_path / "cut", 62, shard_rows=60)
    whole = write_dataset(orchard, tmp_path / "whole", 62, shard_rows=60)
    assert mended.summary()["crowded"] == 0
    assert mended.table().equals(whole.table()[list(mended.columns)])


@pytest.mark.parametrize(("rows", "shard_rows"), [(20, 10), (40, 10), (40, 100)])
def test_a_policy_that_has_changed_cannot_go_on(paper, tmp_path, rows, shard_rows):
    def policy(state):
        return (tmp_path / "weights").read_text() if state.tick >= 3 else "NIL"

    def write(rows):
        return write_dataset(paper, tmp_path / "data", rows, policy=policy, shard_rows=shard_rows)

    (tmp_path / "weights").write_text("UP")
    before = files(write(20).path)
    (tmp_path / "weights").write_text("LEFT")
    with pytest.raises(cp.FileError, match="the policy or Counterplay has changed"):
        write(rows)
    assert files(tmp_path / "data") == before
    (tmp_path / "weights").write_text("UP")
    assert len(write(rows).table()) == rows


def test_a_policy_that_is_vouched_for_is_not_replayed(paper, tmp_path):
    asked = []
    options = {"policy": lambda state: asked.append(state) or "UP", "shard_rows": 10}
    write_dataset(paper, tmp_path, 20, policy_version="1", **options)
    asked.clear()
    write_dataset(paper, tmp_path, 20, policy_version="1", **options)
    assert not asked
    write_dataset(paper, tmp_path, 20, policy_version="2", **options)
    assert asked


def test_another_builds_dataset_goes_on_only_if_it_plays_alike(paper, tmp_path):
    manifest = write_dataset(paper, tmp_path, 10, shard_rows=10).path / "dataset.json"
    old = {key: value for key, value in json.loads(manifest.read_text()).items() if key != "maker"}
    manifest.write_text(json.dumps(old))
    assert len(write_dataset(paper, tmp_path, 20, shard_rows=10).table()) == 20
    manifest.write_text(json.dumps(old | {"rows": 20, "recipe": old["recipe"] | {"seed": 1}}))
    with pytest.raises(cp.FileError, match="is not what is played now"):
        write_dataset(paper, tmp_path, 30, shard_rows=10, seed=1)


def test_the_sample_of_version_1_can_be_extended(paper, tmp_path):
    longer = write_dataset(paper, shutil.copytree(SAMPLE, tmp_path / "old"), 9, kind="counterfactual")
    assert longer.table().head(12).equals(open_dataset(SAMPLE).table())


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    dataset = write_dataset(cp.compile_text(PLUS_CMD, "Ae"), tmp_path, 3)
    paths = exported(dataset, "dowhy", None) | exported(dataset, "pgmpy", None)
    for name in ("data.csv", "lagged.csv", "edges.csv"):
        with paths[name].open(newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row if "cmd" in cell]
        assert {cell[:5] for cell in cells} == {"'+cmd"}
    assert list(nx.read_gml(paths["graph.gml"])) == list(pandas.read_csv(paths["data.csv"]))
    assert score_graph(paths["edges.csv"], dataset, trials=0).with_self_edges.f1 == 1


def test_resuming_and_extending_give_the_same_files(paper, tmp_path):
    def stop_halfway(done, total):
        if done >= 20:
            raise KeyboardInterrupt

    write_dataset(paper, tmp_path / "whole", 55, shard_rows=10)
    with pytest.raises(KeyboardInterrupt):
        write_dataset(paper, tmp_path / "cut", 35, shard_rows=10, progress=stop_halfway)
    with pytest.raises(cp.FileError, match=r"shard 2 .* missing"):
        open_dataset(tmp_path / "cut").table()
    write_dataset(paper, tmp_path / "cut", 35, shard_rows=10)
    kept, damaged = (tmp_path / f"cut/table/part-00000{index}.parquet" for index in (0, 1))
    inode = kept.stat().st_ino
    damaged.write_bytes(damaged.read_bytes()[:100])
    write_dataset(paper, tmp_path / "cut", 55, shard_rows=10)
    assert files(tmp_path / "cut") == files(tmp_path / "whole")
    assert kept.stat().st_ino == inode


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seed": 1}, "differs in its seed"),
        ({"rows": 15}, "ask for at least as many"),
        ({"variables": ["enemy"]}, "differs in its columns"),
        ({"variables": ["enmy"]}, "did you mean enemy"),
        ({"kind": "observational", "do": "enemy.speed=2@0"}, "has no interventions"),
        ({"do": "enemy.speed=2@1900"}, "applies in none of the"),
        ({"kind": "interventional", "variables": ["score"]}, "has none of these"),
        ({"rows": 10**12}, "from 1 to 10,000,000 rows"),
    ],
)
def test_a_refusal_leaves_the_dataset_alone(paper, tmp_path, options, cause):
    write_dataset(paper, tmp_path, 20, shard_rows=10)
    before = files(tmp_path)
    with pytest.raises(cp.CounterplayError, match=cause):
        write_dataset(paper, tmp_path, **{"rows": 20, "shard_rows": 10} | options)
    assert files(tmp_path) == before


def test_a_folder_of_other_files_is_refused(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result = cli("dataset", "paper", 0, "-o", tmp_path)
    assert (result.status, "is not a dataset" in result.err) == (1, True)


def test_the_sample_of_version_1_opens_and_is_what_is_written_today(cli, tmp_path):
    result = cli(
        "dataset", "paper", 1, "-o", tmp_path / "new", "--rows", 6, "--kind", "counterfactual", "--json"
    )
    assert json.loads(result.out)["rows"] == 12
    sample, fresh = open_dataset(SAMPLE), open_dataset(tmp_path / "new")
    assert sample.model.actions == fresh.model.actions
    assert sample.table().equals(fresh.table())
    assert sample.sprites().equals(fresh.sprites())
    action, position = (sample.mask_names.index(name) for name in ("action", "avatar.position"))
    assert sample.masks()[:, action, position].all()
    assert sample.graph().has_edge("action@t", "avatar#0.position.x@t+1")
    manifest = shutil.copytree(SAMPLE, tmp_path / "later") / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 3'))
    with pytest.raises(cp.FileError, match="has version 3"):
        open_dataset(manifest.parent)


def exported(dataset, tool, folder):
    return {path.name: path for path in dataset.export(tool, folder)}


def test_export_for_dowhy(observed, tmp_path):
    paths = exported(observed, "dowhy", tmp_path)
    assert np.array_equal(pandas.read_csv(paths["data.csv"]), observed.table())
    assert set(nx.read_gml(paths["graph.gml"]).edges) == set(observed.graph().edges)
    lagged = pandas.read_csv(paths["lagged.csv"]).set_index(["node1", "node2"])["time_lag"].to_dict()
    assert (lagged["action", "avatar#0.position.x"], lagged["apple#0.alive", "apple.count"]) == (1, 0)


def test_export_for_tigramite(observed, tmp_path):
    paths, table = exported(observed, "tigramite", tmp_path), observed.table()
    data, mask, graph = (np.load(paths[f"{name}.npy"]) for name in ("data", "mask", "graph"))
    names = json.loads(paths["names.json"].read_text())
    action, x = names.index("action"), names.index("avatar#0.position.x")
    assert len(data) == len(table) + observed.transitions()["episode"].nunique()
    usable = np.flatnonzero(~mask[:, x])
    assert list(data[usable, x]) == list(table["avatar#0.position.x@t+1"])
    assert list(data[usable - 1, action]) == list(table["action@t"])
    assert list(graph[action, x]) == ["", "-->"]


def test_export_for_coda(observed, tmp_path):
    paths = exported(observed, "coda", tmp_path)
    names, arrays = (
        json.loads(paths.pop("names.json").read_text()),
        {p.stem: np.load(p) for p in paths.values()},
    )
    assert np.array_equal(arrays["next_state"], observed.table()[[f"{name}@t+1" for name in names["state"]]])
    assert arrays["global_mask"][-1, names["state"].index("avatar#0.position.x")]
    wasp, score = (names["factors"].index(name) for name in ("wasp.position", "score"))
    scored = arrays["reward"][:, 0] != 0
    assert arrays["local_masks"][scored, wasp, score].all()
    assert scored.any()
    assert not arrays["local_masks"][:, wasp, score].all()


def test_a_quick_mask_is_the_episodes(observed, orchard):
    rows = observed.transitions().query("episode == 0")
    episode = orchard.run(list(rows["action"]), seed=int(rows["seed"][0]))
    assert np.array_equal(list(episode.masks(exact=False)), observed.masks()[: len(rows)])
