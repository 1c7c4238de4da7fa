"""Each false edge that is ruled out stands beside a real one that must stay."""

import pytest

import counterplay as cp

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

QUEST = """BasicGame
    SpriteSet
        sword > OrientedFlicker limit=5
        key > Immovable
        box > Passive
        trap > Immovable
        ash > Immovable
        hero > ShootAvatar stype=sword {hero}
            plain >
            armed >
        bat > RandomNPC cons=3 cooldown=2
    LevelMapping
        A > plain
        k > key
        b > bat
        x > box
        t > trap
    InteractionSet
        hero wall > stepBack
        box hero > bounceForward
        bat sword > killSprite scoreChange=1
        bat trap > transformTo stype=ash
        plain key > transformTo stype=armed killSecond=True
        {rule}
    TerminationSet
        SpriteCounter stype=bat win=True
"""
LEVEL = "wwwwww\nwAkxbw\nwwwwww"


def quest(hero="", rule=""):
    return cp.compile_text(QUEST.format(hero=hero, rule=rule), LEVEL)


def has(graph, source, target):
    return graph.has_edge(f"{source}@t", f"{target}@t+1")


def is_witnessed(model, source, target):
    return (f"{source}@t", f"{target}@t+1") in model.verify(4000).witnesses


@pytest.fixture(scope="module")
def graph():
    return quest().graph()


@pytest.mark.parametrize(
    ("false", "real"),
    [
        (("plain.speed", "sword.position"), ("plain.position", "sword.position")),
        (("armed.position", "key.alive"), ("plain.position", "key.alive")),
        (("bat.noise", "bat.since_move"), ("bat.noise", "bat.position")),
        (("plain.speed", "plain.orientation"), ("action", "plain.orientation")),
        (("plain.last_position", "key.alive"), ("plain.last_position", "plain.position")),
        (("box.since_move", "box.position"), ("bat.since_move", "bat.position")),
    ],
)
def test_a_false_edge_goes_and_its_neighbour_stays(graph, false, real):
    assert (has(graph, *false), has(graph, *real)) == (False, True)


def test_no_search_finds_an_edge_that_was_ruled_out():
    model = quest()
    every = model.graph()
    sharp = set(every.edges)
    for target, parents in model.structure._parents.items():
        every.add_edges_from(
            (f"{each.name}@t", f"{target.name}@t+1") for each, is_next in parents if not is_next
        )
    found = model.verify(4000, graph=every)
    assert len(every.edges) > len(sharp)
    assert found.ok
    assert set(found.witnesses) <= sharp


def test_a_hero_who_walks_backwards_turns_by_its_speed():
    model = quest(hero="speed=-1")
    assert has(model.graph(), "plain.speed", "plain.orientation")
    assert model.run(["RIGHT"]).states[1].avatars[0].orientation == (-1, 0)


def test_a_rule_that_adds_an_avatar_keeps_the_edges_between_avatars():
    rule = "key armed > killSprite\n        armed plain > killSprite"
    assert not has(quest(rule=rule).graph(), "armed.position", "plain.position")
    assert quest(rule=rule).structure.avatars_are_bounded
    model = quest(rule="plain armed > stepBack\n        box wall > transformTo stype=armed")
    assert not model.structure.avatars_are_bounded
    assert is_witnessed(model, "armed.position", "plain.position")


def test_one_players_turn_is_not_the_others(shared):
    graph = cp.compile(shared / "gvgai/games/2player/egghunt.txt", lenient=True).graph()
    assert not has(graph, "action.0", "bunny.last_position")
    assert has(graph, "action.0", "bunny.position")
    assert has(graph, "action.1", "bunny.position")


def types_in(graph):
    return {kind for _, kind in graph.nodes(data="type")} - {""}


def test_a_levels_graph_has_only_the_types_that_can_arise(graph):
    model = quest()
    own = model.graph(this_level=True)
    assert types_in(graph) - types_in(own) == {"trap", "ash"}
    assert {"sword", "armed"} <= types_in(own)
    assert set(own.edges) < set(graph.edges)
    assert "trap" not in str(model.equations(this_level=True))


def test_a_cell_that_is_set_brings_its_type_and_what_follows():
    assert {"trap", "ash"} <= types_in(quest().graph(do="cell.3,1=t@0", this_level=True))


def test_a_levels_graph_needs_a_level(cli):
    assert "enemy" in cli("compile", "paper", 1, "--this-level", "--show", "graph").out
    with pytest.raises(cp.CounterplayError, match="needs a level"):
        cp.compile_text(quest().game.text).graph(this_level=True)
