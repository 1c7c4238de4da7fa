from random import Random

import pytest
from brute_force import TINY, false_trap, game_text, shortest_win, tiny_level

import counterplay as cp
from counterplay.planning.proofs import analyse
from counterplay.validate import Budget, check_level

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

SHORT = Budget(steps=300)
"""Too few steps for a proof by exhaustion."""
GOALS = game_text("goal > Immovable", "goal avatar > killSprite", "SpriteCounter stype=goal win=True")


def walled(*rows):
    edge = "w" * (len(rows[0]) + 2)
    return "\n".join([edge, *(f"w{row}w" for row in rows), edge])


@pytest.mark.parametrize(
    ("text", "level", "words", "cells"),
    [
        (TINY["push"].text, walled("b   ", " Ab ", "  h "), "the `box` at (1, 1) can never move", [(1, 1)]),
        (TINY["push"].text, walled(" b ", "A h", "   "), "can only get to (1, 1) or (3, 1)", [(2, 1)]),
        (TINY["push"].text, walled(" bb h", " A   "), "in each other's way for good", [(2, 1), (3, 1)]),
        (
            TINY["push"].text,
            walled("A b  ", "ww ww", " h   "),
            "the `box` at (3, 1) can only get to",
            [(3, 1)],
        ),
        (TINY["store"].text, walled("b  h", " A  "), "the `box` at (1, 1) can never move", [(1, 1)]),
        (
            TINY["plug"].text,
            walled("     ", " Ab h", "    h"),
            "uses up one `box`, and there are 1 `box` for 2",
            [],
        ),
        (
            TINY["plug"].text,
            walled("  b  ", " A  h", "     "),
            "no `box` can ever get to the `hole` at (5, 2)",
            [(5, 2)],
        ),
        (TINY["toll"].text, walled("A c g"), "never has more than 1: there is only 1 `coin` to give it", []),
        (GOALS, walled("A g wg"), "no `avatar` can ever get to the `goal` at (6, 1)", [(6, 1)]),
    ],
)
def test_a_dead_end_is_told_with_its_cells(text, level, words, cells):
    model = cp.compile_text(text, level)
    verdict = check_level(model, SHORT, measure=False)
    assert (verdict.winnable, list(verdict.cells)) == ("no", cells)
    assert words in verdict.reason
    assert "dead-end" in [each.code for each in verdict.diagnostics]


def test_a_box_that_may_stay_is_no_dead_end():
    text = TINY["push"].text.replace("stype=box", "stype=box limit=1")
    assert not analyse(cp.compile_text(text, walled("b    ", " Ab h"))).obstacles
    assert analyse(cp.compile_text(text, walled("b   b", " Ab h"))).obstacles


def test_a_box_that_something_else_can_move_is_no_dead_end():
    text = game_text(
        "box > Passive; hole > Immovable; ram > Missile orientation=RIGHT",
        "box avatar ram > bounceForward; box wall EOS > undoAll; box hole > killSprite; ram EOS > killSprite",
        "SpriteCounter stype=box win=True",
    )
    model = cp.compile_text(text, "wwwwww\nrwb hw\nww A w\nwwwwww")
    assert shortest_win(model, is_timed=True)
    assert not analyse(model).obstacles


@pytest.mark.parametrize("name", ["push", "store", "plug"])
def test_no_dead_end_contradicts_brute_force(name):
    game, random, found = TINY[name], Random(2), 0
    rules = cp.compile_text(game.text)
    for _ in range(6):
        model = rules.with_level_text(level := tiny_level(game, random, [(4, 2), (3, 3)]))
        obstacles, traps = analyse(model)
        assert not (obstacles and shortest_win(model, game.is_timed)), level
        assert not (traps and false_trap(model, traps)), level
        found += bool(obstacles or traps)
    assert found


def test_dead_ends_prune_the_search():
    model = cp.compile_text(TINY["push"].text, walled("    ", "Ab h", "    "))
    (trap,) = analyse(model).traps
    assert trap.places[1, 1].any()
    assert not trap.places[2, 2].any()
    assert not false_trap(model, [trap])


def test_the_box_in_sokobans_corner(shared):
    model = cp.compile(
        shared / "gvgai/games/gridphysics/sokoban.txt", shared / "faults/files/sokoban_corner.txt"
    )
    verdict = check_level(model, SHORT, measure=False)
    assert (verdict.winnable, verdict.cells) == ("no", ((1, 1),))
