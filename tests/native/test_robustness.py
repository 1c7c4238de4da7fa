"""No game text may crash or hang native code."""

import contextlib

import numpy as np
import pytest
from mutation import mutate_game, mutate_level
from recordings import GVGAI
from scenes import play, scene

import counterplay as cp
from counterplay.engine.actions import encode_actions
from counterplay.engine.timeline import Cursor, Setting
from counterplay.native.runtime import records
from counterplay.native.worlds import write_word

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

VICTIMS = [
    "gridphysics/aliens",
    "gridphysics/zelda",
    "gridphysics/pacman",
    "contphysics/mario",
    "2player/tron",
    "gridphysics/portals",
]


@pytest.fixture(params=["0", "1"], ids=["plain", "bounds-checked"])
def build(request, monkeypatch):
    monkeypatch.setenv("COUNTERPLAY_CHECKED", request.param)


@pytest.mark.usefixtures("shared", "build")
@pytest.mark.parametrize("game", VICTIMS)
def test_mutated_games_play_or_are_refused(game):
    text, level = ((GVGAI / "games" / f"{game}{end}.txt").read_text() for end in ("", "_lvl0"))
    played = 0
    for seed in range(6):
        with contextlib.suppress(cp.CounterplayError):
            mutant = mutate_game(text, seed) if seed % 3 else text
            model = cp.compile_text(mutant, mutate_level(level, seed), lenient=True)
            batch, random = model.batch(2), np.random.default_rng(seed)
            for _ in range(80):
                batch.step(random.integers(list(map(len, model.actions)), size=(2, model.players)))
                assert all("error" in message for message in batch.faults.values())
            model.run(seed=seed, noise="gvgai", ticks=80)
            played += 1
    assert played


@pytest.mark.usefixtures("build")
def test_a_world_grows_to_the_references_limit_and_says_so():
    last = play(scene("Aa", "a avatar > cloneSprite"), "R" + "." * 20)
    assert (len(last.sprites), last.ended, last.reached_limit) == (10_001, True, True)


@pytest.mark.usefixtures("build")
@pytest.mark.parametrize("speed", ["1e300", "-1e300", "NaN", "Infinity", "3e8"])
def test_absurd_speeds_saturate_as_in_java(speed):
    model = scene(
        "Aaaaaaaa;bbbbbbbb", "a a > halfSpeed; a b > halfSpeed", a=f"Missile orientation=LEFT speed={speed}"
    )
    step = {"NaN": 0, "-1e300": 2**31 - 1}.get(speed, -(2**31 - 1))
    batch = model.batch(1)
    for _ in range(2):
        batch.step([model.actions[0].index("NIL")])
    assert batch.state(0).sprites[1].x == min(10 + step, 2**31 - 1)
    assert batch.state(0) == play(model, "..")


def test_rules_that_expand_too_far_are_refused(monkeypatch):
    monkeypatch.setattr("counterplay.ir.builder.MAX_STATEMENTS", 500)
    with pytest.raises(cp.LimitError, match="lower repeat"):
        scene("Aa", "a avatar > transformTo stype=b repeat=99")


@pytest.mark.parametrize(
    ("work", "earlier_work"),
    [(records.MAX_WORK - 1_000_000, records.MAX_WORK - 1_000_000), (records.MAX_WORK_IN_A_TICK, 0)],
    ids=["in an episode", "in a tick"],
)
def test_rules_that_would_take_hours_stop_with_a_fault(work, earlier_work):
    model = scene("Aa", "a avatar > cloneSprite; a a > increaseSpeedToAll stype=a")
    cursor = Cursor(model, Setting(0))
    cursor.play(encode_actions(["RIGHT"] + ["NIL"] * 3, 1))
    for word, value in {records.WORK: work, records.EARLIER_WORK: earlier_work >> 16}.items():
        write_word(cursor.worlds.view(0), word, value)
    write_word(cursor.worlds.view(0), records.WORK_TICK, 4)
    with pytest.raises(cp.PlayError, match="pairs of sprites") as caught:
        cursor.play(encode_actions(["NIL"] * 20, 1))
    assert ("in tick 4" in str(caught.value)) == (not earlier_work)


def test_a_tick_is_cut_short_once_it_has_too_many_sprites():
    text = """BasicGame
    SpriteSet
        blob > Immovable name=blob
        avatar > MovingAvatar
    LevelMapping
        b > blob blob
        A > avatar
    InteractionSet
        blob blob > cloneSprite
    TerminationSet
        Timeout limit=50 win=False
"""
    cursor = Cursor(cp.compile_text(text, "Ab", dialect="infer-vgdl"), Setting(0))
    with pytest.raises(cp.PlayError, match="100,000 sprites"):
        cursor.play(encode_actions(["NIL"] * 9, 1))
    assert cursor.worlds.read(0, records.WORK) < records.MAX_WORK_IN_A_TICK / 10


def test_the_longest_timer_does_not_wrap_round():
    model = scene("Aa", f"a avatar > addTimer ftype=killAll stype=a timer={2**31 - 1} repeating=True")
    assert len(play(model, ".R..").sprites) == 2
