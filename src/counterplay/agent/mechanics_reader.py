"""Asking a model for a game's mechanics as structured records, and only about what has just happened."""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any

from counterplay.agent.claims import read_mechanics
from counterplay.agent.mechanics import (
    BECOMES,
    FALLS,
    GAINS,
    LOSES,
    NOTHING,
    RISES,
    SCORE,
    VERBS,
    Bound,
    Condition,
    Effect,
    Mechanic,
)
from counterplay.llm import LanguageModel
from counterplay.memory import ModelReader, Triplet
from counterplay.memory.asking import TEXT, Call, listing, record
from counterplay.memory.extraction import EXTRACT
from counterplay.memory.names import LONGEST_NAME, clean_name

_CONTACT = re.compile(r"^- (\w+) .*?touches (\w+).*$", re.MULTILINE)
_TOKENS_PER_MECHANIC = 70
_MOST_BOUNDS = 2
_MOST_KNOWN = 20
_AT_LEAST, _AT_MOST = "at least", "at most"

_BOUND = record(
    sprite=TEXT, has={"type": "string", "enum": [_AT_LEAST, _AT_MOST]}, amount={"type": "integer"}, of=TEXT
)
_MECHANIC = record(
    sprite=TEXT,
    touches=TEXT,
    subject=TEXT,
    effect={"type": "string", "enum": list(VERBS)},
    object=TEXT,
    only_if=listing(_BOUND, _MOST_BOUNDS),
    always={"type": "boolean"},
)
_EXAMPLE = {
    "sprite": "ship",
    "touches": "reef",
    "subject": "ship",
    "effect": "loses",
    "object": "cargo",
    "only_if": [],
    "always": True,
}


class MechanicsReader:
    """A view with no contact in it costs no call."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def extract(self, text: str, known: Sequence[Triplet]) -> list[Triplet]:
        events = _events(text)
        if not events:
            return []
        recalled = "\n".join(map(str, _about_contacts(text, known)[-_MOST_KNOWN:]))
        call = _extraction(len(re.findall(r"[:;] ", events)) + 2)
        reply = call.ask(self._model, {"known": recalled, "contacts": events}, objection=_all_unreadable)
        return [_fact(item) or _unreadable(item) for item in reply[EXTRACT] if item != _EXAMPLE]

    def outdated(self, text: str, new: Sequence[Triplet], old: Sequence[Triplet]) -> list[Triplet]:
        """An effect's new condition replaces its old one. The model judges the rest of the same pairs."""
        revised = {(each.pair, each.effect) for fact in new for each in _mechanics(fact)}
        replaced = [f for f in old if any((each.pair, each.effect) in revised for each in _mechanics(f))]
        doubtful = [fact for fact in _about_contacts(text, old) if fact not in replaced]
        return replaced + (
            ModelReader(self._model).outdated(_events(text), new, doubtful) if doubtful else []
        )


@functools.cache
def _extraction(most: int) -> Call:
    return Call(
        EXTRACT,
        "Infer a video game's rules from these contacts. Give one fact for each change: the two sprites that "
        "touch (either may be edge or nothing), the subject that changes (a sprite, or score), and the "
        "effect. The object is what it becomes, gains or loses, and is otherwise empty. If a known effect "
        "did not follow this time, give it again with only_if, where what a sprite holds explains that, or "
        f"else with always false. Reply in JSON: {json.dumps({EXTRACT: [_EXAMPLE]})}",
        record(facts=listing(_MECHANIC, most)),
        expected_tokens=_TOKENS_PER_MECHANIC * most,
        # Each fact is judged by itself, so that one bad one loses no other.
        accepted=record(facts={"type": "array"}),
    )


def _events(text: str) -> str:
    return "\n".join(contact[0] for contact in _CONTACT.finditer(text))


def _about_contacts(text: str, facts: Sequence[Triplet]) -> list[Triplet]:
    pairs = set(map(frozenset, _CONTACT.findall(text)))
    return [fact for fact in facts if frozenset(map(clean_name, (fact.subject, fact.object))) in pairs]


def _mechanics(fact: Triplet) -> list[Mechanic]:
    return read_mechanics([clean_name(part) for part in fact])


def _all_unreadable(reply: Any) -> str | None:
    is_lost = reply[EXTRACT] and not any(map(_fact, reply[EXTRACT]))
    return f"each fact needs the fields {', '.join(_EXAMPLE)}" if is_lost else None


def _fact(item: object) -> Triplet | None:
    """Words outside the schema are kept as they are, for the grader to read or to list as unscored."""
    match item:
        case {"sprite": str(first), "touches": str(second), "effect": str(verb)}:
            assert isinstance(item, dict)
            subject, target = (str(item.get(name) or "") for name in ("subject", "object"))
            if verb in VERBS and verb not in (BECOMES, GAINS, LOSES):
                target = ""
            effect = Effect(subject or (SCORE if verb in (RISES, FALLS) else first), verb, target)
            parts: Sequence[str] = Mechanic(first, second, effect, _condition(item)).triplet
        case [str(first), str(relation), str(second)]:
            parts = first, relation, second
        case _:
            return None
    return Triplet(*(part[:LONGEST_NAME] for part in parts)) if all(map(clean_name, parts)) else None


def _unreadable(item: object) -> Triplet:
    """Kept, so that it is listed as unscored."""
    return Triplet(NOTHING, f"unreadable: {json.dumps(item, ensure_ascii=False)}"[:LONGEST_NAME], NOTHING)


def _condition(item: dict[str, Any]) -> Condition:
    tests = item.get("only_if") or []
    bounds = set()
    for test in tests if isinstance(tests, list) else ():
        match test:
            case {
                "sprite": str(holder),
                "has": "at least" | "at most" as side,
                "amount": int(n),
                "of": str(of),
            }:
                bounds.add(Bound(holder, of, side == _AT_LEAST, n))
    # A bound already says that the effect does not always follow.
    return Condition(frozenset(bounds), not bounds and (bool(tests) or item.get("always") is False))


def as_record(mechanic: Mechanic) -> dict[str, Any]:
    """A mechanic as the schema asks for it."""
    bounds = [
        {"sprite": holder, "has": _AT_LEAST if at_least else _AT_MOST, "amount": amount, "of": quantity}
        for holder, quantity, at_least, amount in sorted(mechanic.condition.bounds)
    ]
    values = mechanic.first, mechanic.second, *mechanic.effect, bounds, mechanic.condition == Condition()
    return dict(zip(_EXAMPLE, values, strict=True))
