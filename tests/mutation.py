"""Seeded slips in real games and levels, for testing that no text crashes or hangs anything."""

import random
import re

ODD_VALUES = (
    *("0", "-1", "1", "2", "0.5", "-0.5", "1e-9", "1e308", "NaN", "Infinity", "2147483647", "-2147483648"),
    *(
        "99999999999",
        "True",
        "false",
        "UP",
        "NIL",
        "NONE",
        "CONT",
        "RED",
        "avatar",
        "wall",
        "1,2",
        ",",
        "é",
        "",
    ),
)
ODD_WORDS = (">", "=", "EOS", "TIME", "avatar", "wall", "#", "SpriteSet", "TerminationSet", "```")
EXTRA_KEYS = ("speed", "cooldown", "repeat", "prob", "limit", "timer", "singleton", "wMult", "hMult", "stype")


def mutate_game(text, seed, edits=2):
    """`text` after up to `edits` slips: a line or word is dropped, swapped, repeated, indented or retyped."""
    rng = random.Random(seed)
    lines = [line for line in text.splitlines() if line.strip()]
    for _ in range(rng.randint(1, edits)):
        if lines:
            rng.choice(_GAME_EDITS)(lines, rng.randrange(len(lines)), rng)
    return "\n".join(lines) + "\n"


def mutate_level(text, seed, edits=3):
    """`text` after up to `edits` slips in its rows and cells."""
    rng = random.Random(seed)
    rows = text.splitlines()
    for _ in range(rng.randint(1, edits)):
        if rows:
            rng.choice(_LEVEL_EDITS)(rows, rng.randrange(len(rows)), rng)
    return "\n".join(rows) + "\n"


def _drop_line(lines, at, rng):
    del lines[at]


def _swap_lines(lines, at, rng):
    other = min(at + rng.randint(1, 4), len(lines) - 1)
    lines[at], lines[other] = lines[other], lines[at]


def _repeat_line(lines, at, rng):
    lines.insert(at, lines[at])


def _indent(lines, at, rng):
    line = lines[at]
    lines[at] = rng.choice(
        (" " + line, "    " + line, "\t" + line.lstrip(), line[1:], line[4:], line.lstrip())
    )


def _replace(lines, at, rng, pattern, replacement):
    if matches := list(re.finditer(pattern, lines[at])):
        match = rng.choice(matches)
        lines[at] = lines[at][: match.start()] + replacement(match[0]) + lines[at][match.end() :]


def _drop_word(lines, at, rng):
    _replace(lines, at, rng, r"\S+ ?", lambda word: "")


def _retype_word(lines, at, rng):
    words = rng.choice((ODD_WORDS, " ".join(lines).split() or ODD_WORDS))
    _replace(lines, at, rng, r"\S+", lambda word: rng.choice(words))


def _misspell(lines, at, rng):
    _replace(lines, at, rng, r"\w+", lambda word: rng.choice((word[:-1], word[1:], word.swapcase())))


def _retype_value(lines, at, rng):
    with_values = [index for index, line in enumerate(lines) if "=" in line] or [at]
    _replace(lines, rng.choice(with_values), rng, r"(?<==)\S+", lambda value: rng.choice(ODD_VALUES))


def _add_parameter(lines, at, rng):
    lines[at] += f" {rng.choice(EXTRA_KEYS)}={rng.choice(ODD_VALUES)}"


def _retype_cell(rows, at, rng):
    _replace(
        rows, at, rng, ".", lambda cell: rng.choice(("", " ", "A", "?", "\t", *sorted(set("".join(rows)))))
    )


def _cut_row(rows, at, rng):
    rows[at] = rows[at][: rng.randint(0, len(rows[at]))]


_LINE_EDITS = (_drop_line, _swap_lines, _repeat_line, _indent)
_GAME_EDITS = (*_LINE_EDITS, _drop_word, _retype_word, _misspell, _retype_value, _add_parameter)
_LEVEL_EDITS = (*_LINE_EDITS, _retype_cell, _retype_cell, _cut_row)
