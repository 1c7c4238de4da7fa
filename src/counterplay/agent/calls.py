"""The questions that an agent puts to its brain, and how actions and plans are written in them."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence

from counterplay.memory.asking import TEXT, Call, listing, record

MOST_LOOKUPS = 10
MOST_SUB_GOALS = 8

FOCUS = Call(
    "lookups",
    "Name what to look up in the player's memory, most needed first, each with a depth from 1 to "
    '3. Reply in JSON: {"lookups": [{"name": "...", "depth": 2}]}',
    record(lookups=listing(record(name=TEXT, depth={"type": "integer", "enum": [1, 2, 3]}), MOST_LOOKUPS)),
    expected_tokens=300,
    temperature=0.2,
)
PLAN = Call(
    "plan",
    "List the player's remaining sub-goals in order, each with a short note on its reason or progress. Keep "
    "those of the old plan unless done or pointless. Only the inventory shows what is held. Set explore if "
    'new places must be found. Reply in JSON: {"plan": ["... (note)"], "explore": true}',
    record(plan={**listing(TEXT, MOST_SUB_GOALS), "minItems": 1}, explore={"type": "boolean"}),
    expected_tokens=600,
    temperature=0.2,
    accepted=record(plan={"type": "array", "minItems": 1}, explore={"type": "boolean"}),
)
DECIDE = "action"
EXITS = "exits"
SUMMARISE = Call(
    "summary",
    "Rewrite the summary of a game so that it takes in the new observation and keeps what the goal needs. "
    'Use at most three short paragraphs. Reply in JSON: {"summary": "..."}',
    record(summary=TEXT),
    expected_tokens=700,
    temperature=0.2,
)
RATE = Call(
    "importance",
    'Rate how much the observation matters to the goal, from 1 to 10. Reply in JSON: {"importance": 5}',
    record(importance={"type": "integer", "minimum": 1, "maximum": 10}),
    expected_tokens=30,
)
REFLECT = Call(
    "insights",
    "From these steps of a game, state the insights that will matter most later. "
    'Reply in JSON: {"insights": ["..."]}',
    record(insights=listing(TEXT, 20)),
    expected_tokens=500,
    temperature=0.2,
)
LEARN = Call(
    "lessons",
    "This attempt at a game fell short, and the player will start the same game again. Write the lessons "
    'that would help most. Reply in JSON: {"lessons": ["..."]}',
    record(lessons=listing(TEXT, 30)),
    expected_tokens=700,
    temperature=0.2,
)

_ACTION_PARTS = re.compile(r"(go to|\S+) ([^{|}]+?)(?: ((?:with|from|on|into|in) [^{|}]+))?")


@functools.cache
def decision(most_moves: int) -> Call:
    further, example = "", ""
    fields = {"reason": TEXT, "action": TEXT}
    if most_moves > 1:
        further = (
            f"Where the way is clear, list up to {most_moves - 1} further actions under then; you are asked "
            "again as soon as something happens to the player. "
        )
        example = ', "then": []'
        fields["then"] = listing(TEXT, most_moves - 1)
    return Call(
        DECIDE,
        "Choose the next action from the list, where a {b|c} means a b or a c. Follow the plan's "
        "order, but take a sure gain at once. Prefer new ground when searching, and do not repeat what "
        f'failed. {further}Reply in JSON: {{"reason": "one sentence", "action": "..."{example}}}',
        record(**fields),
        expected_tokens=300,
        temperature=0.2,
        accepted={
            **record(reason=TEXT, action=TEXT, then={"type": "array"}),
            "required": ["reason", "action"],
        },
    )


@functools.cache
def exits_among(directions: tuple[str, ...]) -> Call:
    return Call(
        EXITS,
        'List the directions of all exits and doors, open or not. Reply in JSON: {"exits": []}',
        record(exits=listing({"type": "string", "enum": list(directions)}, len(directions))),
        expected_tokens=40,
        accepted=record(exits={"type": "array", "items": TEXT}),
    )


def write_plan(sub_goals: Sequence[object]) -> str:
    return "\n".join(" ".join(_sub_goal(each).split()) for each in sub_goals[:MOST_SUB_GOALS])


def _sub_goal(given: object) -> str:
    """A model that is not held to the schema may give the sub-goal and its note as fields."""
    parts = [str(part) for part in given.values() if part] if isinstance(given, dict) else [str(given)]
    return " ".join([*parts[:1], *(f"({note})" for note in parts[1:])])


def write_actions(actions: Iterable[str]) -> str:
    """The actions, with shared words factored out: `put {cup|key} {on desk|into box}`."""
    lines = []
    objects: dict[tuple[str, str], list[str]] = {}
    for action in actions:
        if parts := _ACTION_PARTS.fullmatch(action):
            objects.setdefault((parts[1], parts[3] or ""), []).append(parts[2])
        else:
            lines.append(action)
    endings: dict[tuple[str, str, bool], list[str]] = {}
    for (verb, ending), names in objects.items():
        endings.setdefault((verb, _either(names), bool(ending)), []).append(ending)
    lines += [f"{verb} {names} {_either(ends)}".strip() for (verb, names, _), ends in endings.items()]
    return "\n".join(lines)


def read_actions(text: str) -> list[str]:
    choices = ([part.split("|") for part in re.split(r"[{}]", line)] for line in text.splitlines())
    return ["".join(words) for parts in choices for words in itertools.product(*parts)]


def _either(options: Sequence[str]) -> str:
    return options[0] if len(options) == 1 else f"{{{'|'.join(options)}}}"
