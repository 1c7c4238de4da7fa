import pytest

from counterplay.vgdl import limits, read_level


def test_rows_take_the_width_of_the_first(game, found):
    reading = read_level("wwww\nwA\n\nw?g?w\n", game)
    level = reading.unwrap()
    assert level.rows == ("wwww", "wA  ", "    ", "w?g?")
    assert (level.block_size, level.logged) == (200, 2)
    assert found(reading) == [
        ("warning", "empty-row", 3),
        ("warning", "unmapped-character", 4),
        ("warning", "cut-row", 4),
    ]


def test_block_size(game, edited):
    assert read_level("A" + "w" * 499, game).unwrap().block_size == 2
    assert read_level("Aw", edited("BasicGame", "BasicGame square_size=7").unwrap()).unwrap().block_size == 7


def test_lenient_keeps_margins_as_cells(game):
    assert read_level("  wAw\n\n", game, lenient=True).unwrap().rows == ("  wAw", "     ")


def test_spaces_that_pad_a_level_to_a_rectangle_are_cells(game):
    rows = ("     ", " A g ", "     ")
    assert read_level("\n".join(rows), game).unwrap().rows == rows


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("e > enemy", "e > enemi", "undefined-type", 12),
        ("RandomNPC cooldown=2", "", "missing-class", 4),
        ("RandomNPC cooldown=2", "Chaser", "missing-parameter", 4),
    ],
)
@pytest.mark.parametrize("lenient", [False, True])
def test_a_fault_of_a_type_is_an_error_only_where_it_is_used(edited, found, old, new, code, line, lenient):
    game = edited(old, new, lenient=lenient).unwrap()
    assert found(read_level("Ag", game, lenient=lenient)) == []
    assert found(read_level("Aeg", game, lenient=lenient)) == [("error", code, line)]


def test_strict_refuses_a_faulty_type_that_play_would_create(read, game_text, found):
    text = game_text.replace("Resource", "Chaser").replace("RandomNPC", "SpawnPoint stype=coin")
    game = read(text).unwrap()
    assert found(read_level("Aeg", game)) == [("error", "missing-parameter", 5)]
    assert found(read_level("Aeg", game, lenient=True)) == found(read_level("Ag", game)) == []


@pytest.mark.parametrize(
    ("text", "severity", "code"),
    [
        ("", "error", "empty-file"),
        ("wgw", "error", "avatar-count"),
        ("AgA", "warning", "avatar-count"),
        ("A" + "." * 26, "warning", "log-limit"),
        ("A\n" + "w\n" * limits.MAX_LEVEL_SIDE, "error", "past-limit"),
        ("A" + "w" * 2000 + "\nw" * 2000, "error", "past-limit"),
        ("A" + ("w" * 500 + "\n") * 500, "error", "past-limit"),
        ("A" + ("w" * 110 + "\n") * 110, "warning", "sprite-limit"),
    ],
    ids=["empty", "no avatar", "two avatars", "log", "side", "cells", "sprites", "reference's sprites"],
)
def test_faults_of_a_level(game, text, severity, code):
    assert (severity, code) in [(d.severity, d.code) for d in read_level(text, game).diagnostics]


def test_a_game_given_as_the_level_gets_one_message(game, game_text, found):
    assert found(read_level(game_text, game)) == [("error", "wrong-file", 1)]
