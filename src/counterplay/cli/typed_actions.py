"""The value of `--actions`: a list, a file that holds one, or a GVGAI action file."""

import re
from typing import TYPE_CHECKING

from counterplay._files import is_file, read_text
from counterplay.cli.output import say

if TYPE_CHECKING:
    from counterplay.causal.actions import Action
    from counterplay.vgdl import ActionFile

_TICK = re.compile(r"(.+?)(?:\*([0-9]{1,4}))?")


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
    from counterplay.causal.interventions import LAST_STATE

    ticks: list[Action] = []
    for word in re.findall(r"[^\s,;\[\]\"']+", re.sub(r"\s*([+*])\s*", r"\1", text)):
        parts = _TICK.fullmatch(word)
        assert parts is not None
        action = parts[1].split("+") if "+" in parts[1] else parts[1]
        ticks += [action] * min(int(parts[2] or 1), LAST_STATE - len(ticks))
    return ticks
