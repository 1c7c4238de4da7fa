"""The value of `--actions`: a list, a file that holds one, or a GVGAI action file."""

import re
from typing import TYPE_CHECKING

from counterplay._support.files import is_file, read_text
from counterplay.cli.output import say
from counterplay.errors import ActionError, LimitError

if TYPE_CHECKING:
    from counterplay.engine.actions import Action
    from counterplay.vgdl import ActionFile

_MOST_DIGITS = 7


def read_actions(given: str, lenient: bool) -> "list[Action] | ActionFile":
    from counterplay import vgdl
    from counterplay.vgdl.limits import MAX_ACTION_FILE_SIZE

    if not (is_file(given) or re.search(r"[/\\]|\.[a-z]+$", given)):
        return _listed(given)
    text = read_text(given, max_bytes=MAX_ACTION_FILE_SIZE)
    if text.strip() and not re.search(r"^\W*[0-9]", text, re.MULTILINE):
        return _listed(re.sub(r"#.*", "", text))
    reading = vgdl.read_action_file(text, file=given, lenient=lenient)
    record = reading.unwrap()
    for warning in reading.warnings:
        say(str(warning))
    return record


def _listed(text: str) -> "list[Action]":
    from counterplay.mechanisms.dialect import MOST_TICKS

    ticks: list[Action] = []
    for word in re.findall(r"[^\s,;\[\]\"']+", re.sub(r"\s*([+*])\s*", r"\1", text)):
        names, star, count = word.partition("*")
        if star and not (names and count.isdecimal()):
            raise ActionError(f"repeat an action by a whole number after it, as in UP*3, not {word[:80]!r}")
        if len(count) > _MOST_DIGITS:
            raise LimitError(f"{word[:80]} is too long: an episode has at most {MOST_TICKS:,} ticks")
        action = names.split("+") if "+" in names else names
        ticks += [action] * min(int(count or 1), MOST_TICKS - len(ticks))
    return ticks
