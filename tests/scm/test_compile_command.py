import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import networkx as nx
import pygraphviz
import pytest
from PIL import Image

import counterplay as cp

HOSTILE = r"<b&\N$_{%|`x"


def words_in(svg):
    return [each.text for each in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_it_prints_the_table_the_equations_and_the_graph(cli):
    finished = cli("compile", "paper")
    assert finished.status == 0
    for part in ("VGDL element", "inert: action", "Step 3: avatar wall > stepBack", "goal ← avatar[10]"):
        assert part in finished.out


def test_json_has_the_fixed_keys(cli):
    document = json.loads(cli("compile", "paper", 1, "--json").out)
    graph = cp.compile("paper").graph()
    assert [node["id"] for node in document["nodes"]] == list(graph)
    assert [(edge["source"], edge["target"], edge["lines"]) for edge in document["edges"]] == list(
        graph.edges(data="lines")
    )
    assert all(each["text"] and each["latex"] for each in document["equations"])


@pytest.mark.parametrize("view", ["types", "two-slice", "phased"])
def test_every_graph_format_can_be_read_back(cli, tmp_path, view):
    files = {extension: tmp_path / f"g.{extension}" for extension in ("svg", "png", "dot", "graphml", "json")}
    assert (
        cli("compile", "paper", "--view", view, *(f"--output={each}" for each in files.values())).status == 0
    )
    edges = set(cp.compile("paper").graph(view).edges)
    assert set(nx.read_graphml(files["graphml"]).edges) == edges
    assert {
        (each["source"], each["target"]) for each in json.loads(files["json"].read_text())["edges"]
    } == edges
    assert set(pygraphviz.AGraph(str(files["dot"])).edges()) == edges
    assert any(word.startswith("avatar") for word in words_in(files["svg"]))
    with Image.open(files["png"]) as picture:
        assert min(picture.size) > 200


def test_the_default_picture_draws_a_family_as_one(cli, shared, tmp_path):
    cli("compile", shared / "gvgai/games/gridphysics/zelda.txt", "-o", tmp_path / "zelda.dot")
    nodes = pygraphviz.AGraph(str(tmp_path / "zelda.dot")).nodes()
    assert {"enemy", "nokey", "withkey"} <= set(nodes)
    assert len(nodes) < 16


def test_focus_keeps_one_variables_causes(cli, tmp_path):
    document = json.loads(
        cli("compile", "paper", "--focus", "enemy.position", "--json", "-o", tmp_path / "f.svg").out
    )
    nodes = {"enemy.noise@t", "enemy.position@t", "enemy.speed@t", "enemy.position@t+1"}
    assert {node["id"] for node in document["nodes"]} == nodes
    assert [each["variables"] for each in document["equations"]] == [["enemy.position"]]
    assert nodes <= {word.strip() for word in words_in(tmp_path / "f.svg")}


def test_focus_on_a_type_shows_what_acts_on_it(cli):
    assert "avatar ← action[4], wall[9], enemy[11]" in cli("compile", "paper", "--focus", "avatar").out


def test_do_cuts_the_graph(cli):
    assert "enemy[11]" not in cli("compile", "paper", "--do", "rule.11=off@0..").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["paper", "--focus", "avatar.postion"], "did you mean avatar.position?"),
        (["paper", "-o", "model.xyz"], ".svg, .png, .dot, .graphml, .json, .md, .tex"),
        (["nowhere.txt"], "cannot read nowhere.txt"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    finished = cli("compile", *arguments)
    assert (finished.status, finished.out) == (1, "")
    assert message in finished.err


@pytest.fixture
def hostile(cli, tmp_path):
    (tmp_path / "game.txt").write_text(cp.compile("paper").game.text.replace("enemy", HOSTILE))
    outputs = (f"--output={tmp_path}/model.{each}" for each in ("svg", "graphml", "md", "tex"))
    assert cli("compile", tmp_path / "game.txt", *outputs).status == 0
    return tmp_path


def test_a_sprites_name_stays_text(hostile):
    assert HOSTILE in words_in(hostile / "model.svg")
    assert f"{HOSTILE}.position@t" in nx.read_graphml(hostile / "model.graphml")
    assert r"\textless{}b\&\textbackslash{}N\$\_\{\%" in (hostile / "model.tex").read_text()
    rows = [row for row in (hostile / "model.md").read_text().split("\n") if row.startswith("|")]
    assert {row.count("|") for row in rows} == {5}
    assert not [row for row in rows if re.search("<(?!br>)", row)]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_typesets(hostile):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "model.tex"]
    assert subprocess.run(command, cwd=hostile, capture_output=True, check=False).returncode == 0


def test_the_ir_is_printed_only_when_it_is_asked_for(cli):
    assert "update 'enemy updates' (line 7):" in cli("compile", "paper", "--show", "ir").out
    assert "'enemy updates' (line" not in cli("compile", "paper").out
