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


def assert_no_search_finds_what_was_ruled_out(model, trials):
    every = model.graph()
    sharp = set(every.edges)
    every.add_edges_from(model.structure.ruled_out)
    found = model.verify(trials, graph=every)
    assert len(every.edges) > len(sharp)
    assert found.ok
    assert set(found.witnesses) <= sharp


def test_no_search_finds_an_edge_that_was_ruled_out():
    assert_no_search_finds_what_was_ruled_out(quest(), 4000)


YARD = """BasicGame
    SpriteSet
        lever > Flicker limit=2
        box > Passive
        barrel > Passive
        lamp > Immovable
            off >
            turning >
            on >
        hero > ShootAvatar stype=lever
            pusher >
            walker >
        shrine > Immovable
    LevelMapping
        A > pusher
        x > box
        b > barrel
        l > off
        s > shrine
    InteractionSet
        box pusher > bounceForward
        barrel walker > bounceForward
        box barrel wall > undoAll
        barrel wall > undoAll
        pusher shrine > transformTo stype=walker
        off lever > transformTo stype=turning
        {rule}
        turning lever > transformTo stype=on
        barrel lamp > killSprite
"""


def yard(rule=""):
    return cp.compile_text(YARD.format(rule=rule), "wwwwwww\nwAxblsw\nwwwwwww")


@pytest.mark.parametrize(
    ("false", "real"),
    [
        # A sprite that has not moved is not moved by going back.
        (("pusher.position", "barrel.position"), ("walker.position", "barrel.position")),
        (("wall.position", "lever.position"), ("wall.position", "box.position")),
        # One pusher pushes a box once.
        (("box.speed", "box.orientation"), ("box.speed", "box.position")),
        # A lamp that a lever turns is still under that lever.
        (("off.position", "turning.position"), ("off.position", "on.position")),
        (("off.alive", "turning.alive"), ("lever.alive", "turning.alive")),
        # A lamp is a lamp, whichever way it is turned.
        (("lever.position", "barrel.alive"), ("off.position", "barrel.alive")),
    ],
)
def test_what_one_step_settles_is_known_to_the_next(false, real):
    graph = yard().graph()
    assert (has(graph, *false), has(graph, *real)) == (False, True)


def test_a_newborn_that_can_be_moved_to_safety_keeps_its_parents():
    model = yard("turning box > align")
    assert has(model.graph(), "off.position", "turning.position")
    assert_no_search_finds_what_was_ruled_out(model, 2000)


def test_timers_reach_each_other_only_through_what_they_change():
    rules = [
        "box TIME > transformTo stype=barrel timer=3 repeating=True",
        "shrine TIME > killSprite timer=4 repeating=True",
        "barrel TIME > killSprite timer=5 repeating=True",
    ]
    model = yard("\n        ".join(rules))
    graph = model.graph()
    assert not has(graph, "timer:27.due", "shrine.alive")
    assert has(graph, "timer:28.due", "shrine.alive")
    assert has(graph, "time", "shrine.alive")
    assert has(graph, "timer:29.due", "barrel.alive")
    assert has(graph, "timer:27.due", "barrel.alive")
    assert_no_search_finds_what_was_ruled_out(model, 2000)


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
