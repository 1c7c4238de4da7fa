"""GVGAI's action files: a seed, the recorded result, and each tick's actions."""

import math
from dataclasses import dataclass

from counterplay.vgdl.codes import Code
from counterplay.vgdl.diagnostics import Reading
from counterplay.vgdl.limits import MAX_ACTION_FILE_SIZE
from counterplay.vgdl.lines import split_words
from counterplay.vgdl.reporter import Reporter, UnusableError, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.text import read_lines, without_pasted_characters
from counterplay.vgdl.values import parse_int, parse_real

ACTIONS = ("NIL", "UP", "LEFT", "DOWN", "RIGHT", "USE", "ESCAPE")

_PREFIX = "ACTION_"
_HEADERS = "the first line is `seed won score lastTick`, or `seed lastTick` for two players"


@dataclass(frozen=True)
class ActionFile:
    seed: int
    won: tuple[bool, ...]
    """Per player."""
    scores: tuple[float, ...]
    """Per player, as the reference reports them: a winner's score of 0 or less becomes 1."""
    last_tick: int
    """One less than the number of ticks played."""
    actions: tuple[tuple[str, ...], ...]
    """Per tick and player, a name from ACTIONS."""

    @property
    def players(self) -> int:
        return len(self.won)


def read_action_file(text: str, *, file: str = "<actions>", lenient: bool = False) -> Reading[ActionFile]:
    """Read a one- or two-player file. `lenient` plays an unknown action as NIL, as the reference does."""
    report = Reporter(file, lenient=lenient)
    try:
        return report.reading(_action_file(text, report))
    except UnusableError:
        return report.reading(None)


def format_action_file(record: ActionFile) -> str:
    """The text that the reference's own logger would write."""
    scores = [str(float(score)) for score in record.scores]
    won = [str(int(flag)) for flag in record.won]
    ticks = [[_PREFIX + name.upper().removeprefix(_PREFIX) for name in names] for names in record.actions]
    if record.players == 1:
        lines = [f"{record.seed} {won[0]} {scores[0]} {record.last_tick}", *(names[0] for names in ticks)]
    else:
        lines = [f"{record.seed} {record.last_tick}", *(" ".join(row) + " " for row in (scores, won, *ticks))]
    return "".join(f"{line}\n" for line in lines)


def _action_file(text: str, report: Reporter) -> ActionFile:
    lines = read_lines(text, MAX_ACTION_FILE_SIZE, report)
    if not report.lenient:
        lines = [without_pasted_characters(line, report) for line in lines]
    rows = [split_words(line) for line in lines]
    filled = [index for index, row in enumerate(rows) if row]
    if not filled:
        report.give_up(Code.EMPTY_FILE, report.whole_file, "the file is empty")
    header = rows[filled[0]]
    if len(header) == 4:
        (seed, flag, score, last_tick), start = header, filled[0] + 1
        scores, flags = [score], [flag]
    elif len(header) == 2 and len(filled) > 2 and len(rows[filled[1]]) == len(rows[filled[2]]) == 2:
        (seed, last_tick), start = header, filled[2] + 1
        scores, flags = rows[filled[1]], rows[filled[2]]
    elif len(header) == 2:
        message = "a two-player header goes on with a line of two scores and a line of two `won` flags"
        report.give_up(Code.BAD_HEADER, header[0], message, _HEADERS)
    else:
        report.give_up(Code.BAD_HEADER, header[0], "this is not the header of an action file", _HEADERS)
    return ActionFile(
        seed=_whole_number(seed, "the seed", report),
        won=tuple(_flag(word, report) for word in flags),
        scores=tuple(_score(word, report) for word in scores),
        last_tick=_whole_number(last_tick, "the last tick", report),
        actions=tuple(_tick(lines[i], rows[i], len(flags), report) for i in range(start, filled[-1] + 1)),
    )


def _whole_number(word: Word, what: str, report: Reporter) -> int:
    number = parse_int(word.text)
    if number is None:
        message = f"{what} is a 32-bit whole number, not {quote(word.text)}"
        report.give_up(Code.BAD_HEADER, word, message, _HEADERS)
    return number


def _flag(word: Word, report: Reporter) -> bool:
    if word.text not in ("0", "1"):
        report.give_up(Code.BAD_HEADER, word, f"`won` is 1 or 0, not {quote(word.text)}", _HEADERS)
    return word.text == "1"


def _score(word: Word, report: Reporter) -> float:
    score = parse_real(word.text)
    if score is None or not math.isfinite(score):
        report.give_up(Code.BAD_HEADER, word, f"a score is a number such as 2.0, not {quote(word.text)}")
    return score


def _tick(line: Word, words: list[Word], players: int, report: Reporter) -> tuple[str, ...]:
    if not words:
        message = "GVGAI plays a blank line as a tick of NIL"
        report.refuse(Code.UNKNOWN_ACTION, line, message, "remove the line, or write ACTION_NIL")
    if len(words) > players:
        report.refuse(Code.UNKNOWN_ACTION, words[players], f"more actions than the {players} player(s)")
        if players == 1:
            return ("NIL",)
    names = [_action(word, report) for word in words[:players]]
    return (*names, *["NIL"] * (players - len(names)))


def _action(word: Word, report: Reporter) -> str:
    spelt = word.text.upper()
    name = spelt.removeprefix(_PREFIX)
    if name in ACTIONS and (name != spelt or not report.lenient):
        return name
    suggestion = report.did_you_mean(_PREFIX + name, [_PREFIX + action for action in ACTIONS])
    report.refuse(Code.UNKNOWN_ACTION, word, f"unknown action {quote(word.text)}", suggestion)
    return "NIL"
