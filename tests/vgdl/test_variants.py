"""A file as people save and paste it means the same as the clean one."""

import unicodedata
from textwrap import indent

import pytest

from counterplay.vgdl import read_level

SHARED_VARIANTS = {
    "byte-order mark": (lambda text: "\ufeff" + text, "byte-order-mark"),
    "CRLF": (lambda text: text.replace("\n", "\r\n"), None),
    "CR": (lambda text: text.replace("\n", "\r"), None),
    "no last line end": (str.rstrip, None),
    "fence": (lambda text: f"```\n{text}```\n", "fence"),
    "answer": (lambda text: f"Here it is:\n\n```vgdl\n{text}```\n\nEnjoy!\n", "fence"),
    "unclosed fence": (lambda text: f"~~~\n{text}", "fence"),
    "zero-width space": (lambda text: text.replace("\n", "\u200b\n"), "pasted-character"),
}
GAME_VARIANTS = SHARED_VARIANTS | {
    "tabs": (lambda text: text.replace("    ", "\t"), None),
    "one tab": (lambda text: text.replace("        goal avatar", "\tgoal avatar"), "tab-indent"),
    "two tabs": (lambda text: text.replace("        goal avatar", "\t\tgoal avatar"), "tab-indent"),
    "indented": (lambda text: indent(text, "    "), None),
    "blank lines": (lambda text: "\n" + text.replace("\n", " \n\n"), None),
    "accented comment": (lambda text: text.replace("\n", " # été\u2028ß\n"), None),
    "rule of hashes": (lambda text: "####\n" + text, "hash-line"),
    "no-break spaces": (lambda text: text.replace(" ", "\u00a0"), "pasted-character"),
    "type for stype": (lambda text: text.replace("stype=", "type="), "type-for-stype"),
}
LEVEL_VARIANTS = SHARED_VARIANTS | {
    "indented": (lambda text: indent(text, "    "), "level-margin"),
    "indented by a tab": (lambda text: indent(text, "\t"), "level-margin"),
    "blank lines round it": (lambda text: f"\n{text}\n  \n", "level-margin"),
    "trailing spaces": (lambda text: text.replace("\n", "  \n"), "level-margin"),
    "both margins": (lambda text: indent(text, "  ").replace("\n", " \n"), "level-margin"),
}


@pytest.mark.parametrize(("change", "code"), GAME_VARIANTS.values(), ids=GAME_VARIANTS)
def test_game_variants(read, game, game_text, meaning, change, code):
    reading = read(change(game_text))
    assert meaning(reading.unwrap()) == meaning(game)
    assert {d.code for d in reading.diagnostics} == {code} - {None}
    lenient = read(change(game_text), lenient=True)
    reference_agrees = not lenient.errors and meaning(lenient.value) == meaning(game)
    assert reference_agrees == (code is None)


@pytest.mark.parametrize(("change", "code"), LEVEL_VARIANTS.values(), ids=LEVEL_VARIANTS)
def test_level_variants(game, level_text, meaning, change, code):
    reading = read_level(change(level_text), game)
    assert meaning(reading.unwrap()) == meaning(read_level(level_text, game).unwrap())
    assert {d.code for d in reading.diagnostics} == {code} - {None}


def test_accents_match_however_they_are_encoded(read, game_text):
    text = game_text.replace("goal", "clé").replace("g >", "é >")
    game = read(unicodedata.normalize("NFD", text)).unwrap()
    assert game.mappings["é"].types == ("clé",)
    assert read_level(unicodedata.normalize("NFD", "Aé"), game).unwrap().rows == ("Aé",)


def test_of_several_fences_the_one_with_a_game_is_read(read, game, game_text, level_text, meaning):
    assert meaning(read(f"```\n{level_text}```\n```\n{game_text}```\n").unwrap()) == meaning(game)
    assert [d.code for d in read(f"```\n{game_text}```\n" * 2).errors] == ["fence"]


def test_lines_keep_their_numbers_inside_a_fence(read, game_text):
    assert read(f"Sure.\n```\n{game_text}```").unwrap().rules[0].location.line == 9
