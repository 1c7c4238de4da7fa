from random import Random

import pytest
from brute_force import game_text
from generated import random_game, random_level

import counterplay as cp
from counterplay.ir.nodes import Fire
from counterplay.ir.walk import tick_statements
from counterplay.native.runtime.journal import FIRING
from counterplay.planning.static import values
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.regions import confine
from counterplay.validate import Budget, check_game, check_level
from counterplay.vgdl.bundled import bundled_games

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

GOAL, TAKE, REACH = "goal > Immovable", "goal avatar > killSprite", "SpriteCounter stype=goal win=True"
GHOST = f"{GOAL}; _ghost > RandomNPC"


def quoted(diagnostics):
    return {(each.code, each.location.text.strip()) for each in diagnostics}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ((f"{GOAL}; rover > RandomNPC", "goal rover > killSprite", REACH), {("no-influence", REACH)}),
        ((GOAL, "avatar goal > killSprite", REACH), {("unreachable-limit", REACH)}),
        ((GOAL, TAKE, "Timeout limit=3000 win=True"), {("unreachable-limit", "Timeout limit=3000 win=True")}),
        ((GOAL, TAKE, "SpriteCounter stype=goal"), {("no-win", "SpriteCounter stype=goal")}),
        (
            (GHOST, f"{TAKE}; avatar ghost > killSprite", f"SpriteCounter stype=ghost; {REACH}"),
            {
                ("ends-at-once", "SpriteCounter stype=ghost"),
                ("never-appears", "ghost > RandomNPC"),
                ("dead-rule", "avatar ghost > killSprite"),
            },
        ),
        (
            (
                f"{GOAL}; _coin > Resource",
                rule := "goal avatar > killIfOtherHasMore resource=coin limit=1",
                REACH,
            ),
            {("never-given", rule), ("unreachable-limit", REACH)},
        ),
        (
            (GOAL, f"{TAKE}; avatar goal > cloneSprite", REACH),
            {("avatar-count", "avatar goal > cloneSprite")},
        ),
    ],
)
def test_a_planted_flaw_is_found_on_its_line(parts, expected):
    assert quoted(check_game(cp.compile_text(game_text(*parts)))) == expected


def test_the_bundled_games_have_no_findings():
    assert [found for game in bundled_games() for found in check_game(cp.compile(game.path))] == []


@pytest.mark.parametrize(
    ("level", "code"),
    [("A g m", None), ("Awg", "walled-off"), ("Awm g", "nil-wins"), ("A   m", "ends-at-once")],
)
def test_a_level_has_findings_of_its_own(level, code):
    text = game_text(f"{GOAL}; mole > Missile orientation=RIGHT", f"{TAKE}; goal mole > killSprite", REACH)
    verdict = check_level(cp.compile_text(text, level), Budget(steps=20_000), measure=False)
    assert quoted(verdict.diagnostics) == ({(code, REACH)} if code else set())


def test_whatever_happens_in_random_games_was_thought_possible():
    random, episodes = Random(5), 0
    while episodes < 16:
        try:
            model = cp.compile_text(random_game(random), random_level(random), lenient=True)
            played = [model.run(policy="random", seed=seed, ticks=40) for seed in range(2)]
        except cp.CounterplayError:
            continue
        start = played[0].states[0].snapshot()
        possible = AbstractRun.of_level(model.program, start, range(6))
        confine(possible, start, {"avatar"})
        fires = filter(possible.can_run, tick_statements(model.program))
        lines = {each.line for each in fires if isinstance(each, Fire)}
        for episode in played:
            episodes += 1
            assert set(episode.states.journal(FIRING)[:, 2].tolist()) <= lines
            for kind, group in episode.states[-1].snapshot().groups.items():
                assert values.may_be(possible.population(kind), len(group))
                for sprite in group if model.program.kinds[kind].is_sprite else ():
                    for name in ("health", "speed"):
                        assert values.may_be(possible.fields[kind, name], sprite.values[name])


def test_a_win_past_the_limit_on_ticks_names_the_dialects_limit():
    text = (
        "BasicGame\n  SpriteSet\n    avatar > MovingAvatar\n  TerminationSet\n    Timeout limit=90 win=True\n"
    )
    model = cp.compile_text(text, "A ", dialect="gvgai-gym", tick_limit=50)
    assert "the built-in limit of 50 ticks" in check_game(model)[0].message
    assert "the built-in limit of 50 ticks" in check_level(model, measure=False).reason
