"""Choosing among the listed actions, and reading a place's exits."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from counterplay.agent.asker import Asker
from counterplay.agent.calls import decision, exits_among, write_actions


class Choice(NamedTuple):
    """`action` is None if the brain named no valid one. `then` are the moves that are to follow it."""

    reason: str
    action: str | None
    then: Sequence[str] = ()


def decide(
    asker: Asker, sections: Mapping[str, str], actions: list[str], most_moves: int, temperature: float | None
) -> Choice:
    if len(actions) == 1:
        return Choice("It is the only action.", actions[0])
    by_spelling = {_spelling(action): action for action in actions}

    def named(action: Any) -> str:
        return action if action in actions else by_spelling.get(_spelling(str(action)), "")

    def objection(reply: Mapping[str, str]) -> str | None:
        return None if named(reply["action"]) else f"{reply['action'][:80]!r} is not in the list"

    call = decision(most_moves)
    listed = {**call.reply["properties"], "action": {"type": "string", "enum": actions}}
    reply = asker.ask(
        call,
        {**sections, "actions": write_actions(actions)},
        temperature=temperature,
        objection=objection,
        stricter={**call.reply, "properties": listed},
    )
    if reply is None:
        return Choice("", None)
    then = takewhile(bool, map(named, reply.get("then", ())[: most_moves - 1]))
    return Choice(reply["reason"], named(reply["action"]), list(then))


def read_exits(asker: Asker, text: str, directions: tuple[str, ...]) -> list[str] | None:
    """Those of `directions` that the brain takes to lead out. None if its call failed."""
    # A line that names no direction cannot tell of an exit, and is not paid for.
    lines = [line for line in text.splitlines() if any(each.lower() in line.lower() for each in directions)]
    if not lines:
        return []
    by_spelling = {_spelling(direction): direction for direction in directions}

    def objection(reply: Mapping[str, list[str]]) -> str | None:
        is_listed = all(_spelling(name) in by_spelling for name in reply["exits"])
        return None if is_listed else f"the directions are {', '.join(directions)}"

    reply = asker.ask(exits_among(directions), {"text": "\n".join(lines)}, objection=objection)
    return reply and list(dict.fromkeys(by_spelling[_spelling(name)] for name in reply["exits"]))


def _spelling(action: str) -> str:
    return " ".join(action.casefold().strip(" .").replace("{", "").replace("}", "").split())
