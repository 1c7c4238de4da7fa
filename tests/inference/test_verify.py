import json

import pytest
from recordings import BENCHMARK_GAMES

import counterplay as cp
from counterplay.inference.verification.trials import ScenePlayer


@pytest.fixture(scope="module")
def paper():
    return cp.compile("paper", 1)


@pytest.mark.parametrize("game", ["paper", "causeway", "embers", "heist", "orchard", "vigil"])
def test_a_bundled_game_has_no_missing_edge(game):
    found = cp.compile(game).verify(1000)
    assert (found.missing_edges, found.trials) == ((), 1000)


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_nine_tenths_of_the_benchmark_games_edges_are_witnessed_in_a_short_search(shared):
    models = (cp.compile(shared / f"gvgai/games/gridphysics/{name}.txt", 0) for name in BENCHMARK_GAMES)
    found = [model.verify(10 * model.graph().number_of_edges()) for model in models]
    assert [each.missing_edges for each in found] == [()] * 10
    assert sum(each.witnessed for each in found) >= 0.9 * sum(len(each.edges) for each in found)


@pytest.mark.parametrize(
    "edge",
    [
        ("wall.alive@t", "avatar.position@t+1"),
        ("enemy.noise@t", "avatar.alive@t+1"),
        ("goal.position@t", "goal.position@t+1"),
        ("goal.count@t+1", "terminal.0@t+1"),
        ("time@t", "outcome@t+1"),
    ],
)
def test_a_graph_without_a_real_edge_fails(paper, edge):
    graph = paper.graph()
    graph.remove_edge(*edge)
    found = paper.verify(1500, graph=graph)
    assert not found.ok
    assert [(each.source, each.target) for each in found.missing_edges] == [edge]


def test_false_edges_stay_unwitnessed(paper):
    graph = paper.graph()
    false = [edge[:2] for row in paper.table() for edge in row.edges if edge.status == "inert"]
    graph.add_edges_from(false)
    found = paper.verify(3000, graph=graph)
    assert found.ok
    assert set(false) <= set(found.unwitnessed)


def test_a_witness_can_be_played_again(paper):
    found, stage = paper.verify(1500), ScenePlayer(paper.structure, None)
    assert found.witnessed > 40
    for (_, target), witness in found.witnesses.items():
        changed = stage.differences(*map(stage.play, witness._scenes))
        assert target in {f"{variable.name}@t+1" for variable in changed}


def test_a_seed_fixes_the_search(paper):
    assert paper.verify(300, 5).to_json() == paper.verify(300, 5).to_json() != paper.verify(300, 6).to_json()


def test_the_command_reports_the_fixed_keys(cli):
    finished = cli("verify", "paper", 0, "--trials", 500, "--json")
    document = json.loads(finished.out)
    assert (finished.status, document["missing_edges"], document["trials"]) == (0, [], 500)
    assert (
        document["witnessed"]
        == len(document["witnesses"])
        == document["edges"] - len(document["unwitnessed"])
    )


def test_the_command_fails_on_an_edited_graph(cli, tmp_path):
    document = json.loads(cli("compile", "paper", "--json").out)
    document["edges"] = [each for each in document["edges"] if each["source"] != "action@t"]
    (tmp_path / "edited.json").write_text(json.dumps(document))
    finished = cli("verify", "paper", 0, "--trials", 500, "--graph", tmp_path / "edited.json")
    assert finished.status == 1
    assert "action@t → avatar.position@t+1" in finished.out


@pytest.mark.parametrize(
    ("text", "message"),
    [("[1]", "is not a graph"), ('{"edges": [{"source": "x", "target": "y"}]}', "has a node 'x'")],
)
def test_a_bad_graph_file_is_refused(cli, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    finished = cli("verify", "paper", 0, "--graph", tmp_path / "bad.json")
    assert finished.status == 1
    assert message in finished.err


def test_verifying_needs_a_level(paper):
    with pytest.raises(cp.CounterplayError, match="needs a level"):
        cp.compile_text(paper.game.text).verify()
