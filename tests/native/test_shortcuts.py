"""The shortcuts apply to the common rules, and stay exact where their tables run out."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scenes import facts, play, scene

import counterplay as cp
from counterplay.engine.actions import encode_actions
from counterplay.engine.timeline import Cursor
from counterplay.ir import nodes as ir
from counterplay.ir import printer, walk
from counterplay.ir.passes.conditions import hoist_conditions
from counterplay.native import shapes
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word


def first_loop(model, phase):
    procedure = next(each for each in model.program.tick if each.phase == phase)
    return next(each for each in walk.statements(procedure.body) if isinstance(each, ir.ForEach))


def test_a_chaser_on_its_cooldown_neither_searches_nor_draws():
    model = scene("A  a", a="Chaser stype=avatar cooldown=6")
    *clock, guard = hoist_conditions((first_loop(model, "update"),))[0].body
    assert all(isinstance(each, ir.Store) for each in clock)
    assert "since_move >= 6" in printer.format_procedure(
        ir.Procedure("", "", 0, (ir.If(guard.condition, ()),))
    )
    assert any(isinstance(each, ir.Draw) for each in walk.statements(guard.then))


def test_an_edge_rule_is_known_as_one():
    model = scene("Aa", "a EOS > wrapAround", a="Missile orientation=LEFT")
    assert shapes.acts_only_at_the_edge(first_loop(model, "edge"))
    assert not shapes.acts_only_at_the_edge(first_loop(model, "update"))


@pytest.mark.parametrize(
    ("effect", "is_enough"),
    [("stepBack", True), ("stepBack scoreChange=1", False), ("killBoth", False), ("turnAround", False)],
)
def test_one_hit_is_enough_only_where_more_would_change_nothing(effect, is_enough):
    model = scene("Aab", f"a b > {effect}", a="Missile orientation=RIGHT")
    (search,) = first_loop(model, "collision").body
    assert shapes.needs_one_hit(search, search.arms[0]) is is_enough


@pytest.mark.parametrize(
    "do",
    ["a.speed=0.3@0..", "a.speed=0.3@5", "a#0.position=2,1@3..12", "b#0.position=4,1@4..", "score=3@2..9"],
)
def test_a_batch_holds_an_intervention_as_a_run_does(do):
    model = scene(
        "bbbbbbb;bAa a b;b  a  b;bbbbbbb",
        "a b > stepBack;avatar b > stepBack;a a > stepBack;a avatar > reverseDirection scoreChange=1",
        a="RandomNPC speed=0.5",
    )
    batch = model.batch(1, do=[do])
    baseline = Cursor(model, model.run(["NIL"] * 40, batch.seeds[0], do=[do]).timeline.setting)
    baseline.context.keep_journal(1)
    for index in np.random.default_rng(0).integers(len(model.actions[0]), size=40):
        batch.step([index])
        baseline.play(encode_actions([model.actions[0][index]], 1))
        assert batch.state(0) == cp.State(model, baseline.save(), {})


@pytest.mark.parametrize(("size", "margin"), [(1, 0), (10_000, 2), (10_000, 50)])
def test_cells_of_any_size_collide_alike(size, margin):
    """The second level is past the 16 bits of a roster, and the third too vast for axis_tables."""

    def last_cells(size):
        rules = "a b > stepBack;a a > stepBack;avatar b > stepBack;a EOS > stepBack"
        model = scene(
            "b" * (7 + margin) + ";bAa a  ;b aa  b;bbbbbbb",
            rules,
            header=f"square_size={size}",
            a="RandomNPC",
        )
        assert model.level.block_size == size
        model.arena.optimise()
        return [each.position for each in play(model, "RDLU" * 10).sprites]

    assert last_cells(size) == last_cells(10)


def test_more_kinds_of_fixture_than_the_ground_map_has_bits():
    names = [f"k{number}" for number in range(16)]
    lines = [
        "BasicGame",
        "  SpriteSet",
        "    avatar > MovingAvatar",
        *(f"    {name} > Immovable" for name in names),
    ]
    lines += [
        "  InteractionSet",
        *(f"    {name} avatar > killSprite scoreChange={2**n}" for n, name in enumerate(names)),
    ]
    lines += ["  LevelMapping", *(f"    {chr(ord('a') + n)} > {name}" for n, name in enumerate(names))]
    lines[-1] += " k14"
    model = cp.compile_text(
        "\n".join([*lines, "  TerminationSet", "    Timeout limit=99"]), "Aabcdefghijklmnop"
    )
    scores = [state.scores[0] for state in model.run(["RIGHT"] * 16).states]
    assert scores == [*(2**n - 1 for n in range(16)), 2**16 - 1 + 2**14]


def test_a_crowd_that_is_filed_in_each_episode_starts_from_a_clean_grid():
    rules = "b EOS > wrapAround;b b > stepBack"
    model = scene("Aaaaaaaaaa;" + " " * 10 + ";" + " " * 10, rules, a="SpawnPoint stype=b", b="RandomNPC")
    batch, nil = model.batch(1, max_ticks=12), model.actions[0].index("NIL")
    for _ in range(12 * 2 + 11):
        batch.step([nil])
    assert len(facts(batch.state(0))["b"]) > 64
    assert batch.state(0) == model.run(["NIL"] * 11, batch.seeds[0]).states[-1]


def test_a_contact_of_one_pixel_is_found_where_cells_are_not_divided_exactly():
    level, rule = "Aa" + " " * 68 + ";" + "b" * 70, "a b > reverseDirection scoreChange=1"
    model = scene(level, rule, header="square_size=8192", b="RandomNPC cooldown=100")
    astride = f"a#0.position={(69 * 8192 - 1) / 8192!r},1@0"
    assert model.run(["NIL"], do=[astride]).states[-1].scores[0] == 2


@pytest.mark.parametrize(
    ("effect", "is_skipped"), [("avatar b > stepBack", True), ("b avatar > killSprite", False)]
)
def test_a_reset_skips_the_ground_map_unless_a_rule_changes_it(effect, is_skipped):
    model = scene("Ab b", effect)
    ground, ranges = read_word(model.arena.template, records.GROUND), model.arena.ranges
    assert (ranges[records.SCENERY_FROM] <= ground < ranges[records.SCENERY_TO]) is is_skipped
    batch, right = model.batch(1, max_ticks=3), model.actions[0].index("RIGHT")
    for _ in range(5):
        batch.step([right])
    assert batch.state(0) == model.run(["RIGHT"] * 2, batch.seeds[0]).states[-1]


def test_a_loop_that_draws_before_its_edge_test_is_never_skipped():
    loop = first_loop(scene("Aa", "a EOS > wrapAround", a="Missile orientation=LEFT"), "edge")
    assert not shapes.acts_only_at_the_edge(replace(loop, body=(ir.Skip(1), *loop.body)))


def test_a_filed_crowd_meets_itself_as_soon_as_one_of_it_is_pushed_into_another():
    rules = "b avatar > bounceForward;b b > reverseDirection scoreChange=1"
    model = scene("Ab b  ;" + ";".join(["bbbbbb"] * 12), rules, b="Passive")
    episode = model.run(["RIGHT"] * 2)
    assert [state.scores[0] for state in episode.states] == [0, 0, 2]


@pytest.mark.parametrize("speed", [1, 0.3])
@pytest.mark.parametrize("rows", [7, 8, 9])
def test_a_lone_sprite_and_a_crowd_that_strays_off_the_screen_meet_whether_it_is_filed_or_not(rows, speed):
    rules = "avatar b > addHealthPoints scoreChange=1;b b > reverseDirection scoreChange=1000"
    model = scene(";".join(["A       ", *["bbbbbbbb"] * rows]), rules, b=f"RandomNPC speed={speed}")
    batch, nil = model.batch(1), [model.actions[0].index("NIL")]
    for _ in range(25):
        (reward,), _ = batch.step(nil)
        state = batch.state(0)
        (avatar,), crowd = (
            [np.array(each.position) for each in state.sprites if each.type == kind]
            for kind in ("avatar", "b")
        )
        on_avatar = sum(abs(each - avatar).max() < 0.999 for each in crowd)
        on_each_other = sum(abs(one - other).max() < 0.999 for one, other in itertools.permutations(crowd, 2))
        assert reward == on_avatar + 1000 * on_each_other


FAMILIES = """BasicGame
  SpriteSet
    avatar > MovingAvatar
    shot > Missile orientation=RIGHT
      arrow >
      bolt >
    target >
      post > Immovable
      crate > Passive
      runner > Missile orientation=LEFT
  LevelMapping
    a > arrow
    b > bolt
    p > post
    c > crate
    r > runner
  InteractionSet
    target shot > killSprite scoreChange=1
  TerminationSet
    Timeout limit=99
"""


@pytest.mark.parametrize(("shot", "target"), list(itertools.product("ab", "pcr")))
def test_one_pair_of_kinds_is_enough_to_run_a_rule_between_families(shot, target):
    model = cp.compile_text(FAMILIES, f"A      \n {shot}   {target} \n       \npcr ab ")
    batch, nil = model.batch(1), [model.actions[0].index("NIL")]
    rewards = [batch.step(nil)[0][0] for _ in range(5)]
    assert rewards == ([0, 0, 1, 0, 0] if target == "r" else [0, 0, 0, 0, 1])  # A missile starts at tick 2.
