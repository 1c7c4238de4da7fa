import re
import shutil
import subprocess

import networkx as nx
import pytest
from by_hand import disagreement, scenes_of

import counterplay as cp
from counterplay.scm.clauses import atoms_of
from counterplay.scm.generalisation import families_of

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


@pytest.fixture
def zelda(shared):
    return shared / "gvgai/games/gridphysics/zelda.txt"


def typeset(path):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    return subprocess.run(command, cwd=path.parent, capture_output=True, check=True, text=True).stdout


def test_a_family_has_one_equation_and_a_table_of_parameters(zelda):
    equations = cp.compile(zelda).equations()
    text = " ".join(str(equations).split())
    assert "Steps 3 to 5: each enemy updates" in text
    assert "enemy.held_for < enemy.cons" in text
    assert "type step cons cooldown monsterSlow 3 12 8 monsterNormal 4 8 4 monsterQuick 5 6 2" in text
    assert "monsterSlow.held_for < 12" in str(equations.of("monsterSlow.held_for"))


@pytest.mark.parametrize("game", ["zelda", "frogs", "portals"])
def test_a_familys_equations_give_the_next_state(shared, game):
    model = cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt", 0)
    scenes, structure = list(scenes_of(model, 40)), model.structure
    families = list(families_of(structure.steps, model.program, model.game))
    # The reader keys a draw by its site, and a family has the site of its first member.
    families = [each for each in families if not any(atom.op == "draw" for atom in atoms_of(each.step.body))]
    assert families
    standing = {step.number: family.step for family in families for step in family.members}
    steps = (standing.get(step.number, step) for step in structure.steps)
    structure.steps = tuple({step.number: step for step in steps}.values())
    assert [disagreement(model, scene) for scene in scenes] == [None] * 40


@pytest.mark.parametrize("game", ["zelda", "frogs", "aliens", "boulderdash"])
def test_every_variable_and_function_is_explained(shared, game):
    equations = cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt").equations()
    text = "\n".join(each.text for each in equations)
    fields = set(re.findall(r"(?<![\w.])[A-Za-z]\w*\.([a-z_]+)(?![\w:])", text))
    functions = set(re.findall(r"(?<![.\w])([a-z_]+[₀-₉]*)\(", text))
    with_letters = {"position", "orientation", "speed", "alive", "resource", "health"}
    explained = {word.partition("(")[0] for word in equations.glossary}
    assert (fields | functions) - explained - with_letters <= {"x", "y", "min", "max"}


def test_the_table_shows_a_family_in_one_row(zelda):
    elements = [row[0] for row in cp.compile(zelda).table().texts()]
    assert "enemy (monsterQuick, monsterNormal, monsterSlow) > RandomNPC (lines 12, 13, 14)" in elements
    assert not [each for each in elements if each.startswith("monster")]


@needs_latex
def test_zelda_fits_on_four_portrait_pages_at_one_size(cli, zelda, tmp_path):
    cli("compile", zelda, 0, "-o", path := tmp_path / "zelda.tex")
    assert not re.search("landscape|resizebox|scriptsize|footnotesize|tiny", path.read_text())
    log = typeset(path)
    assert "Overfull" not in log
    assert int(re.search(r"\((\d+) pages", log)[1]) <= 4


@pytest.mark.parametrize("view", ["types", "two-slice", "phased"])
def test_tikz_has_each_node_and_edge(cli, tmp_path, view):
    cli("compile", "paper", "--view", view, "-o", path := tmp_path / "graph.tikz")
    graph, text = cp.compile("paper").graph(view), path.read_text()
    assert len(re.findall(r"\) at ", text)) == len(graph) - nx.number_of_isolates(graph)
    assert text.count(r"\draw") == graph.number_of_edges()


@needs_latex
def test_tikz_typesets_whatever_a_type_is_called(cli, tmp_path):
    (tmp_path / "game.txt").write_text(cp.compile("paper").game.text.replace("enemy", r"<b&\N$_{%|`x"))
    cli("compile", tmp_path / "game.txt", "-o", tmp_path / "graph.tikz")
    body = r"\documentclass{article}\usepackage{tikz}\begin{document}\input{graph.tikz}\end{document}"
    (tmp_path / "figure.tex").write_text(body)
    assert "(1 page" in typeset(tmp_path / "figure.tex")
