import re
from contextlib import suppress
from dataclasses import replace

import pytest
from by_hand import disagreement, scenes_of
from mutation import mutate_game
from recordings import BENCHMARK_GAMES

import counterplay as cp
from counterplay.scm.table_rows import INERT, LIVE

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

# Between them: timers, routes, continuous physics, batched bounces, two players, shields, sizes.
VARIED = [
    "gridphysics/pacman",
    "contphysics/arkanoid",
    "contphysics/mario",
    "2player/bombergirl",
    "gridphysics/ikaruga",
]


def first_disagreement(model, scenes):
    found = (disagreement(model, scene, salt) for salt, scene in enumerate(scenes_of(model, scenes)))
    return next(filter(None, found), None)


@pytest.mark.parametrize("game", ["paper", "causeway", "embers", "heist", "orchard", "vigil"])
def test_the_equations_of_a_bundled_game_give_the_next_state(game):
    assert first_disagreement(cp.compile(game), 100) is None


@pytest.mark.parametrize("game", [*(f"gridphysics/{name}" for name in BENCHMARK_GAMES), *VARIED])
def test_the_equations_of_a_real_game_give_the_next_state(game, shared):
    model = cp.compile(shared / f"gvgai/games/{game}.txt", 0, lenient=True)
    assert first_disagreement(model, 60) is None
    assert not re.search(r"choice|select|world\.|\bme\.", str(model.equations()))


def playable_mutants(source, first_seed):
    for seed in range(first_seed, first_seed + 100):
        with suppress(cp.CounterplayError):
            yield cp.compile_text(mutate_game(source.game.text, seed), source.level.text, lenient=True)


@pytest.mark.parametrize("seed", range(4))
def test_the_equations_and_graph_of_a_mutated_game_hold(seed):
    source = cp.compile(["heist", "vigil", "embers", "orchard"][seed % 4])
    model = next(playable_mutants(source, 100 * seed))
    assert first_disagreement(model, 60) is None
    assert model.verify(500).missing_edges == ()


def test_a_wrong_equation_would_be_noticed():
    model = cp.compile("paper")
    structure = model.structure
    structure.steps = tuple(
        replace(step, body=()) if "stepBack" in step.name else step for step in structure.steps
    )
    assert "avatar" in first_disagreement(model, 100)


def test_the_example_reads_as_in_a_paper():
    text = [" ".join(each.text.split()) for each in cp.compile("paper").equations()]
    assert text[1:6] == [
        "for the player's avatar, if avatar.alive: "
        "avatar.position⁽¹⁾ = avatar.position + arrow(action) · stride(avatar.speed)",
        "enemy.position' = enemy.position + compass(enemy.noise.direction) · stride(enemy.speed) "
        "enemy.noise.direction ~ Uniform(0, ..., 3)",
        "avatar.position' = avatar.last_position' if ∃ wall: touch(avatar.position⁽¹⁾, wall.position) "
        "avatar.position⁽¹⁾ otherwise",
        "goal.alive' = goal.alive and (not ∃ avatar: touch(goal.position, avatar.position'))",
        "avatar.alive' = avatar.alive and (not ∃ enemy: touch(avatar.position', enemy.position'))",
    ]


def test_an_equation_has_its_latex_and_lines():
    model = cp.compile("paper")
    (equation,) = model.equations().of("goal.alive")
    assert equation.latex == (
        r"A'_{\text{goal}} = A_{\text{goal}} \land "
        r"(\lnot \exists\, \text{avatar} : \text{touch}(P_{\text{goal}}, P'_{\text{avatar}}))"
    )
    assert equation.lines == (model.game.rules[1].location.line,)


@pytest.mark.parametrize("game", ["paper", "heist", "vigil"])
def test_every_function_is_explained(game):
    equations = cp.compile(game).equations()
    used = set(re.findall(r"(?<![.\w])([a-z_]+[₀-₉]*)\(", "\n".join(each.text for each in equations)))
    assert used - {"min", "max"} <= {word.partition("(")[0] for word in equations.glossary}


def template_edges(row):
    return {(edge.source, edge.target) for edge in row.edges if edge.status in (LIVE, INERT)}


def test_the_example_gives_the_papers_rows():
    def still(kind):
        return {(f"{kind}.{name}@t", f"{kind}.{name}@t+1") for name in ("position", "alive")}

    def driven(kind, driver):
        motion = [f"{kind}.{name}" for name in ("position", "orientation", "speed")]
        to_position = {(f"{name}@t", f"{kind}.position@t+1") for name in motion}
        return {(driver, f"{name}@t+1") for name in motion} | to_position | still(kind)

    rows = cp.compile("paper").table().rows
    assert [template_edges(row) for row in rows if row.section in ("sprite", "termination")] == [
        driven("avatar", "action@t"),
        still("wall"),
        still("goal") | {("goal.alive@t+1", "goal.count@t+1")},
        driven("enemy", "enemy.noise@t"),
        {("goal.count@t+1", "terminal.0@t+1")},
        {("avatar.count@t+1", "terminal.1@t+1")},
    ]
    assert [row.section for row in rows].count("interaction") == 3
    assert {row.element for row in rows if row.section == "level"} == {
        "A > avatar",
        "w > wall",
        "g > goal",
        "e > enemy",
    }


@pytest.mark.parametrize("game", ["paper", "causeway", "embers", "heist", "orchard", "vigil"])
def test_the_table_holds_the_exact_graph_and_every_equation(game):
    model = cp.compile(game)
    rows = [row for row in model.table() if row.section != "level"]
    edges = [edge for row in rows for edge in row.edges]
    exact = set(model.graph().edges)
    assert {edge[:2] for edge in edges if edge.status != INERT} == exact
    assert exact.isdisjoint(edge[:2] for edge in edges if edge.status == INERT)
    assert {each for row in rows for each in row.equations} == set(model.equations())


def test_each_inert_edge_of_the_example_is_inert_in_native_play():
    model = cp.compile("paper", 1)
    actions, turns = model.actions[0], ["0,-1", "-1,0", "0,1", "1,0"]
    ways = {
        "action@t": [f"action={name}@0" for name in actions],
        "avatar.orientation@t": [f"avatar.orientation={turn}@0" for turn in turns],
        "enemy.orientation@t": [f"enemy.orientation={turn}@0" for turn in turns],
    }

    def varies(source, target, action):
        kind, name = target.removesuffix("@t+1").split(".")
        if source == "enemy.noise@t":
            episodes = [model.run([action], seed=seed) for seed in range(30)]
        else:
            episodes = [model.run([action], do=[way]) for way in ways[source]]
        ends = (episode.states[1].sprites for episode in episodes)
        return len({getattr(each, name) for sprites in ends for each in sprites if each.type == kind}) > 1

    inert = [edge for row in model.table() for edge in row.edges if edge.status == INERT]
    assert len(inert) == 6
    assert not [edge for edge in inert for action in actions if varies(edge.source, edge.target, action)]
    assert varies("action@t", "avatar.position@t+1", "NIL")
    assert varies("enemy.noise@t", "enemy.position@t+1", "NIL")
