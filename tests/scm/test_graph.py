import networkx as nx
import pytest
from recordings import BENCHMARK_GAMES

import counterplay as cp

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

BUNDLED = ["paper", "causeway", "embers", "heist", "orchard", "vigil"]


@pytest.fixture(scope="module")
def paper():
    return cp.compile("paper")


def line_of(model, text):
    rows = [" ".join(row.split()) for row in model.game.text.split("\n")]
    return next(number for number, row in enumerate(rows, 1) if row.startswith(text))


def parents(graph, variable):
    return set(graph.pred[f"{variable}@t+1"])


def test_the_example_has_only_the_variables_that_it_uses(paper):
    graph = paper.graph()
    assert {symbol for _, symbol in graph.nodes(data="symbol")} == {
        *("P", "O", "Vel", "A", "Count", "Terminal", "T", "U", "")
    }
    assert {node for node, is_exogenous in graph.nodes(data="exogenous") if is_exogenous} == {
        "action@t",
        "enemy.noise@t",
    }
    assert "wall.speed@t" not in graph


def test_nothing_leads_from_the_action_or_a_wall_to_the_enemy(paper):
    assert parents(paper.graph(), "enemy.position") == {"enemy.position@t", "enemy.speed@t", "enemy.noise@t"}
    assert nx.ancestors(paper.graph("types"), "enemy") == {"enemy.noise"}


def test_an_edge_names_the_lines_on_its_path(paper):
    lines = paper.graph().edges["wall.position@t", "goal.alive@t+1"]["lines"]
    assert lines == [line_of(paper, "avatar wall"), line_of(paper, "goal avatar")]


def test_the_phased_graph_has_a_version_for_each_writer(paper):
    graph = paper.graph("phased")
    versions = [node for node, name in graph.nodes(data="variable") if name == "avatar.position"]
    assert sorted(versions) == ["avatar.position@t", "avatar.position@t+1", "avatar.position@t:1"]
    assert "wall.position@t" not in graph.pred["avatar.position@t:1"]
    assert parents(graph, "goal.alive") >= {"avatar.position@t+1", "goal.alive@t"}


def test_stepping_a_wall_back_is_no_edge(shared):
    graph = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt").graph()
    assert parents(graph, "wall.position") == {"wall.position@t"}
    assert not [node for node in graph if "health" in node]


def test_a_resource_is_a_variable_only_of_those_who_hold_it(shared):
    graph = cp.compile(shared / "gvgai/games/gridphysics/boulderdash.txt").graph()
    assert {name for _, name in graph.nodes(data="variable") if "resource" in name} == {
        "avatar.resource.diamond"
    }
    assert "avatar.resource.diamond@t" in parents(graph, "exitdoor.alive")


def test_two_players_have_numbered_variables(shared):
    graph = cp.compile(shared / "gvgai/games/2player/gotcha.txt", lenient=True).graph()
    assert {"action.0@t", "action.1@t", "score.1@t+1", "outcome.1@t+1"} <= set(graph)


@pytest.mark.parametrize("game", [*BUNDLED, *BENCHMARK_GAMES])
def test_the_views_agree(game, request):
    if game not in BUNDLED:
        game = request.getfixturevalue("shared") / f"gvgai/games/gridphysics/{game}.txt"
    model = cp.compile(game)
    graph, phased = model.graph(), model.graph("phased")
    assert nx.is_directed_acyclic_graph(graph)
    reach = {node: nx.descendants(phased, node) for node in phased}
    for source, target, lines in graph.edges(data="lines"):
        assert target.endswith("@t+1")
        assert lines
        assert target in reach[source]
        if source.endswith("@t+1"):
            assert graph.nodes[target]["field"].partition(".")[0] in ("count", "terminal", "outcome")
    with_equations = {name for equation in model.equations() for name in equation.variables}
    assert with_equations >= {data["variable"] for data in graph.nodes.values() if not data["exogenous"]}


def test_changing_a_graph_leaves_the_model_alone(paper):
    paper.graph().edges["time@t", "time@t+1"]["lines"].clear()
    assert paper.graph().edges["time@t", "time@t+1"]["lines"]


def test_an_unknown_view_lists_the_views(paper):
    with pytest.raises(cp.CounterplayError, match="two-slice, phased, types"):
        paper.graph("slices")


def test_setting_a_variable_cuts_the_edges_into_it(paper):
    whole, cut = paper.graph(), paper.graph(do="avatar#0.position=1,1@2")
    assert set(whole.edges) - set(cut.edges) == set(whole.in_edges("avatar.position@t+1"))
    assert list(cut) == list(whole)
    assert cut.nodes["avatar.position@t+1"]["intervened"]


def test_holding_a_variable_also_cuts_the_paths_through_it(paper):
    graph = paper.graph(do=["avatar.position=1,1@2.."])
    assert parents(graph, "goal.alive") == {
        "goal.alive@t",
        "goal.position@t",
        "avatar.position@t",
        "avatar.alive@t",
    }


def test_switching_a_rule_off_cuts_its_edges(paper):
    do = [f"rule.{line_of(paper, 'avatar enemy')}=off@0.."]
    assert parents(paper.graph(do=do), "avatar.alive") == {"avatar.alive@t"}
    assert not paper.graph("types", do=do).has_edge("enemy", "avatar")


def test_setting_one_of_several_sprites_cuts_nothing(paper):
    graph = paper.graph(do="wall#0.position=1,1@0")
    assert set(graph.edges) == set(paper.graph().edges)
    assert graph.nodes["wall.position@t+1"]["intervened"]


def test_an_unknown_target_is_refused(paper):
    with pytest.raises(cp.InterventionError, match="did you mean enemy"):
        paper.graph(do="enemi.speed=1@0")
