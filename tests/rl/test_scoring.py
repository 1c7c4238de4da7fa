import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import counterplay as cp
from counterplay.rl.dataset import write_dataset
from counterplay.rl.scoring import score_graph
from counterplay.rl.scoring.results import Figures
from counterplay.scm.projection import project

TOOLS = ("dowhy", "pgmpy", "causal-learn", "tigramite")
SEEN = ["action", "avatar.position", "goal.alive", "outcome"]
A, B, C = "action@t", "avatar.position@t+1", "goal.alive@t+1"


@pytest.fixture(scope="module")
def paper():
    return cp.compile("paper")


def pairs(mistakes):
    return {(each.source, each.target) for each in mistakes}


def test_a_worked_example(paper):
    # The truth: the action and the position lead to the position and the goal, the goal to the outcome, and
    # the goal and the outcome to themselves. The avatar's death leads from the first two to the outcome too.
    learned = [
        (A, B),
        ("avatar.position@t", B),
        (A, C),
        ("outcome@t+1", C),
        ("goal.alive@t", "outcome@t+1"),
    ]
    score = score_graph(learned, paper, variables=SEEN, trials=0)
    assert score.with_self_edges == Figures(7, 3 / 5, 3 / 9, 6 / 14, 3, 5, 9)
    assert score.without_self_edges == Figures(5, 2 / 4, 2 / 6, 4 / 10, 2, 4, 6)
    assert pairs(score.reversed) == {("outcome@t+1", C)}
    assert [each.note for each in score.extra] == [f"only through {C}"]
    (missed,) = (each for each in score.missing if (each.source, each.target) == ("avatar.position@t", C))
    assert "goal avatar > killSprite" in [score.lines[line] for line in missed.lines]


@pytest.mark.parametrize("view", ["two-slice", "types"])
@pytest.mark.parametrize("suffix", ["json", "graphml", "dot"])
def test_what_compile_writes_is_perfect(cli, tmp_path, view, suffix):
    path = tmp_path / f"graph.{suffix}"
    assert cli("compile", "paper", "--view", view, "-o", path).status == 0
    figures = json.loads(cli("score", "paper", path, "--trials", 0, "--json").out)["with_self_edges"]
    assert (figures["shd"], figures["f1"]) == (0, 1)


@pytest.mark.parametrize(
    "text",
    [
        f"source,target\n{A},{B}\n{A},{C}\n",
        f"\ufeffMy graph;;\r\n;;\r\nWeight;To;From\r\n0,5;{B};{A}\r\n1;{C};{A}\r\n;;\r\n",
        f"{A}\t{B}\n{A.upper()}\t{C}",
        f",{A},{B},{C}\n{A},0,1,1\n{B},0,0,0\n{C},0,0,0\n",
        f"source,target,weight\n{A},{B},0.9\n{B},{C},0\n{A},{C},-2\n{A},outcome@t+1,0.0\n",
        f"from;to;Coefficient\n{A};{B};0,9\n{B};{C};0,0\n{A};{C};1\n",
        json.dumps([{"source": A, "target": end, "weight": end != A} for end in (A, B, C)]),
        "\n".join(nx.generate_gml(nx.DiGraph([(A, B), (A, C), (B, C, {"weight": 0})]))),
        f'dag {{\nbb="0,0,1,1"\n"{A}" [exposure,pos="1,2"]\n"{A}" -> {{ "{B}" "{C}" }}\n}}',
        f'pdag {{ "{B}" <- "{A}" -- "{C}" }}',
        f",{A},{B},{C}\n{C},0,0,0\n{A},0,1,1\n{B},0,0,0\n",
        f"cause,{C},{B}\n{A},0.5,-1.5\n",
        f"{A},{B},{C}\n{A},0,1,1\n{B},0,0,0\n{C},0,0,0\n",
        f",{A},{B},{C}\n{A},0,0,0\n{B},0.8,0,0\n{C},-3,0,0\n",
        f"{A},{B},{C}\n0,0,0\n1,0,0\n1,0,0\n",
        f",{A},{B},{C}\n0,0,-1,-1\n1,1,0,0\n2,-1,0,0\n",
        "Variable i,Variable j,Time lag of i,Link type i --- j,Link value\r\n"
        "action,avatar.position,1,-->,0.0\r\naction,goal.alive,1,o->,0.3\r\n",
        "node1,node2,time_lag\naction,avatar.position,1\naction,goal.alive,1\n",
        "cause,effect\naction(t-1),avatar.position(t)\naction_{t-1},goal.alive_t\n",
        json.dumps([[A, B], {"from": A, "to": C}]),
        json.dumps({"directed": False, "links": [{"source": B, "target": A}, {"source": A, "target": C}]}),
        f"Here it is:\n```csv\nsource,target\n{A},{B}\n{A},{C}\n```\n",
        f"- {A} -> {B}\n- {C} <- {A}\n",
        f"Graph Nodes:\n{A};{B};{C}\n\nGraph Edges:\n1. {A} --> {B}\n2. {C} --- {A}\n",
        f'digraph {{ 0 [label="{A}"]; 0 -> "{B}"; "{C}" -> 0 [dir=both arrowtail=normal arrowhead=none] }}',
        "\n".join(nx.generate_graphml(nx.DiGraph([(A, B), (A, C)]))),
    ],
)
def test_every_form_of_one_graph_scores_alike(paper, tmp_path, text):
    (tmp_path / "graph").write_bytes(text.encode())
    found = score_graph(tmp_path / "graph", paper, trials=0)
    unranked = replace(found, average_precision=None, chance_precision=None)
    assert unranked == score_graph([(A, B), (A, C)], paper, trials=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (f"source,target\n{A},\n", "graph:2: an edge needs a source and a target"),
        (f"{A},{B},{C}\n", "head two columns source and target"),
        (f"source,target,lag\n{A},{B},soon\n", "a lag is a whole number"),
        ('{"edges": [', "not valid JSON"),
        ('{"action": ["score"]}', "which names are causes"),
        (",action,score\naction,0,0.5\nscore,0,0\n", "give --format adjacency"),
        (",action,score\naction,0,yes\nscore,0,0\n", "graph:2: a matrix holds numbers"),
        (",action,score\naction,0,1\naction,0,0\n", "two rows or two columns for action"),
        ("0 1 0\n0 0 0\n0 0 0\n", "with --names"),
        ("dag { a -> }", "not valid DAGitty"),
        ("graph [ node [ id", "not valid GML"),
        ("<graphml", "not valid GraphML"),
        ("digraph { a -> }", "not valid DOT"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(paper, tmp_path, text, cause):
    (tmp_path / "graph").write_text(text)
    with pytest.raises(cp.FileError, match=cause):
        score_graph(tmp_path / "graph", paper, trials=0)


NAMES = ["action", "avatar.position", "goal.alive"]
CHAIN = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])


@pytest.mark.parametrize(
    ("array", "format"),
    [
        (CHAIN, None),
        (CHAIN * 0.3, "adjacency"),
        (CHAIN.T * 0.3, "lingam"),
        (CHAIN.T - CHAIN, None),
        (CHAIN.T + 2 * CHAIN, "causal-learn"),
        (np.array([["", "-->", ""], ["<--", "", "-->"], ["", "<--", ""]]), None),
    ],
)
def test_each_tools_matrix_is_read_by_its_convention(paper, cli, tmp_path, array, format):
    expected = score_graph([NAMES[:2], NAMES[1:]], paper, trials=0)
    assert expected.with_self_edges.correct == 2
    assert score_graph(array, paper, format=format, names=NAMES, trials=0) == expected
    assert score_graph(pandas.DataFrame(array, NAMES, NAMES), paper, format=format, trials=0) == expected
    np.save(tmp_path / "graph.npy", array)
    np.savetxt(tmp_path / "bare.txt", array, "%s", "," if array.dtype.kind == "U" else " ")
    pandas.DataFrame(array).to_csv(tmp_path / "numbered.csv")
    options = ["--names", ",".join(NAMES), "--trials", 0, "--json", *(["--format", format] if format else [])]
    for path in tmp_path.iterdir():
        score = json.loads(cli("score", "paper", path, *options).out)
        assert score["with_self_edges"] == vars(expected.with_self_edges)


def test_lags_come_last_for_tigramite_and_first_for_lingam(paper):
    expected = score_graph([(A, B), (B, C)], paper, trials=0)
    links, weights = np.full((3, 3, 2), "", "<U3"), np.zeros((2, 3, 3))
    links[0, 1, 1], links[1, 2, 0], links[2, 1, 0] = "-->", "-->", "<--"
    weights[1, 1, 0] = weights[0, 2, 1] = 0.4
    assert score_graph(links, paper, names=NAMES, trials=0) == expected
    assert score_graph(weights, paper, names=NAMES, format="lingam", trials=0) == expected


def test_numbered_variables_take_the_names_given(paper, tmp_path):
    header = "Variable i,Variable j,Time lag of i,Link type i --- j"
    (tmp_path / "links.csv").write_text(f"{header}\n0,1,1,-->\n2,1,0,<--\n")
    score = score_graph(tmp_path / "links.csv", paper, names=NAMES, trials=0)
    assert score == score_graph([(A, B), (B, C)], paper, trials=0)


def test_an_empty_graph_scores_nothing(paper):
    assert score_graph([], paper, only_named=True, trials=0).with_self_edges == Figures(0, 0, 0, 0, 0, 0, 0)


def test_invented_names(cli, tmp_path):
    graph, names = tmp_path / "graph.csv", tmp_path / "names.csv"
    graph.write_text("source,target\nghost.position,avatar_hp\navatar_hp,avatar.alive\n")
    names.write_text("\ufefftheirs;ours\r\navatar_hp;avatar.health\r\n")
    command = ("score", "vigil", graph, "--trials", 0, "--json")
    refused = cli(*command)
    assert (refused.status, "avatar_hp: did you mean avatar.health?" in refused.err) == (1, True)
    counted = json.loads(cli(*command, "--unknown", "wrong").out)
    assert (len(counted["extra"]), counted["unknown_names"]) == (2, {"avatar_hp": "avatar.health"})
    for given_map in (names, "avatar_hp=avatar.health"):
        assert json.loads(cli(*command, "--map", given_map).out)["with_self_edges"]["precision"] == 1
    assert "the learner's comes first" in cli(*command, "--map", "avatar.health=avatar_hp").err
    assert "which the game lacks" in cli(*command, "--map", "avatar_hp=avatar.helth").err


def test_unwitnessed_edges_are_apart(paper):
    unwitnessed, score = set(paper.verify(40).unwitnessed), score_graph([], paper, trials=40)
    assert pairs(score.missing_unwitnessed) == unwitnessed != set()
    assert pairs(score.missing) == paper.graph().edges - unwitnessed != set()
    assert score.witnessed_only.true == len(score.missing)


def test_a_dataset_grades_its_own_exports(paper, cli, tmp_path):
    dataset = write_dataset(paper, tmp_path, 5)
    paths = {path.name: path for tool in TOOLS for path in dataset.export(tool)}
    for name in ("lagged.csv", "edges.csv", "graph.txt", "graph.gml", "graph.dagitty", "graph.npy"):
        score = json.loads(cli("score", tmp_path, paths[name], "--trials", 20, "--json").out)
        assert (score["grain"], score["with_self_edges"]["shd"]) == ("columns", 0)
    assert score_graph([(A, B)], dataset, only_named=True, trials=0).with_self_edges.true == 2


@given(
    st.sets(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef"))),
    st.sets(st.sampled_from("abcdef")),
)
def test_a_projection_keeps_exactly_the_paths(edges, visible):
    graph = nx.DiGraph((*edge, {"lines": []}) for edge in sorted(edges))
    projected = project(graph, visible)
    for node in projected:
        assert nx.descendants(projected, node) == nx.descendants(graph, node) & visible
    assert set(projected.edges) >= set(graph.subgraph(visible).edges)
