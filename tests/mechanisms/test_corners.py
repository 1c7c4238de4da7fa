"""The relatives of the quirks that tests/corners has recordings of."""

import itertools
import random

import pytest
from scenes import facts, play, scene

import counterplay as cp
from counterplay.ir.arithmetic import INT_MAX, wrap
from counterplay.ir.routes import NO_ROUTE, Routes
from counterplay.native.arena import Context
from counterplay.native.runtime import routing
from counterplay.native.worlds import address_of


@pytest.mark.parametrize(("columns", "rows"), [(7, 4), (103, 2), (2, 103)])
def test_routes_are_found_as_in_one_table_whose_keys_collide(columns, rows):
    generator = random.Random(columns)
    cells = ["A", *generator.choices(" w", (12, 1), k=columns * rows - 1)]
    level = ";".join("".join(cells[row * columns :][:columns]) for row in range(rows))
    arena = scene(level, header="obs=wall").arena
    routes, table, context = Routes(arena.routes.free), {}, Context(arena, long_work=False)
    for x, y in itertools.product(range(columns), range(rows)):
        if routes.free[y][x]:
            table |= {(100 * x + y) * 10_000 + goal: step for goal, step in routes._search((x, y)).items()}
    native, aliased = arena.machine.runtime[routing.first_step], 0
    for _ in range(3_000):
        x, y, goal_x, goal_y = (generator.randrange(side) for side in (columns, rows) * 2)
        goal_x += generator.choice([0, 0, 100, -100, 2**30])
        goal_y += generator.choice([0, 0, 100, -100])
        expected = table.get(wrap((100 * x + y) * 10_000 + 100 * goal_x + goal_y), NO_ROUTE)
        assert routes.first_step((x, y), (goal_x, goal_y)) == expected
        assert native(context.address, address_of(arena.template), x, y, goal_x, goal_y) == expected
        aliased += expected != NO_ROUTE and not (0 <= goal_x < columns and 0 <= goal_y < rows)
    assert aliased


@pytest.mark.parametrize("size", ["wMult=0", "wMult=-1", "hMult=0.05", "hMult=-2"])
def test_a_box_with_no_area_is_at_the_edge(size):
    assert facts(play(scene("A  ; a ;   ;   ", "a EOS > killSprite", a=f"Immovable {size}"), "."))["a"] == []


def test_a_second_sprite_with_no_height_is_a_fault():
    with pytest.raises(cp.PlayError, match="no height"):
        scene("Aaa", a="Immovable hMult=0")


def test_a_box_that_reaches_the_last_int_grows_by_what_its_corner_loses():
    sprite = play(scene("A a", a="Missile orientation=RIGHT speed=Infinity"), "..").sprites[1]
    assert (sprite.x, sprite.size) == (INT_MAX, (30, 10))


def test_a_sprite_that_has_flown_far_off_is_not_near():
    model = scene(
        "b   ;Aa  ",
        a="Chaser stype=b maxDistance=5 cooldown=2 cons=9",
        b="Missile speed=1e9 orientation=LEFT",
    )
    assert facts(play(model, "...."))["a"] == [(10, 10)]


@pytest.mark.parametrize(
    ("gate", "lands_at"),
    [
        ("BomberRandomMissile stypeMissile=b prob=0", 0),
        ("BomberRandomMissile stypeMissile=c stype=b prob=0", 20),
        ("SpawnPoint prob=0", 0),
        ("Immovable", 0),
    ],
)
def test_a_teleport_leads_only_to_what_stype_means_now(gate, lands_at):
    rules = (
        "avatar TIME > spawn stype=a; avatar a > teleportToExit; c b > updateSpawnType spawnPoint=a stype=b"
    )
    assert facts(play(scene("A b", rules, a=gate), "."))["avatar"] == [(lands_at, 0)]


def test_more_timers_can_wait_than_sprites_can_live():
    rule = "a a > addTimer ftype=killAll stype=c timer=3 scoreChange=1 repeat=50"
    model = scene("A" + "a" * 1_000, rule, a="Immovable wMult=1.5")
    # The rule pays as it queues, in five ticks, and as its timers fire, in the last two.
    assert play(model, ".....").scores == ((5 + 2) * 50 * 2 * 999,)


def test_delays_of_two_rules_that_are_due_together_fire_newest_first():
    rules = (
        "a avatar > addTimer ftype=increaseSpeedToAll stype=c value=1 timer=2 repeat=2;"
        "a avatar > addTimer ftype=setSpeedForAll stype=c value=5 timer=2;"
        "avatar a > addTimer ftype=increaseSpeedToAll stype=c value=100 timer=2"
    )
    model = scene("Aac", rules)
    assert facts(play(model, "RL."))["c_speed"] == 7


@pytest.mark.parametrize("lastmove", [-(2**31), 2**31 - 1])
def test_a_clock_at_either_end_of_its_range_never_runs_out(lastmove):
    assert facts(play(scene("A  ", avatar=f"MovingAvatar lastmove={lastmove}"), "RR"))["avatar"] == [(0, 0)]


def test_a_move_saturates_in_a_batch_whose_speed_was_set(monkeypatch):
    monkeypatch.setattr("counterplay.engine.checks.require_in_domain", lambda *_: None)
    model = scene("A a", a="Missile orientation=RIGHT")
    batch = model.batch(1, do=["a.speed=1e8@0"])
    for _ in range(5):
        batch.step([0])
    assert batch.state(0).sprites[1].x == INT_MAX
