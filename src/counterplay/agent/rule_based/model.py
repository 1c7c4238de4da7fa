"""The rule-based answer to each of an agent's calls."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from counterplay.agent import calls
from counterplay.agent.rule_based.beliefs import Beliefs, read_facts
from counterplay.agent.rule_based.deciding import Decision
from counterplay.agent.rule_based.planning import search_goals, strategy_for
from counterplay.agent.rule_based.reading import (
    describes_room,
    outdated_by,
    place_of,
    read_exits,
    read_observation,
)
from counterplay.agent.rule_based.vgdl import ArcadeRules
from counterplay.llm import ModelError, Reply, Request, Usage
from counterplay.llm.interface import estimate_tokens
from counterplay.memory import Triplet
from counterplay.memory.asking import read_sections, whole_prompt
from counterplay.memory.extraction import EXTRACT, REPLACE

_Sections = Mapping[str, str]

_LASTING = ("unlocks", "requires", "must be")
_FACTS_IN_THREE_PARAGRAPHS = 40


class RulesModel:
    name = "rules (rule-based, not a language model)"

    def __init__(self) -> None:
        self._arcade = ArcadeRules()

    def complete(self, request: Request) -> Reply:
        schema = request.schema or {}
        answer = _ANSWERS.get(schema.get("title", ""))
        if answer is None:
            raise ModelError(
                "the rules brain only plays TextWorld and VGDL games: name a language model for this"
            )
        sections = read_sections(request.history[0].text if request.history else request.prompt)
        in_arcade = self._arcade.recognises(sections)
        text = json.dumps(self._arcade.answer(schema, sections) if in_arcade else answer(sections))
        return Reply(
            text, Usage(estimate_tokens(whole_prompt(request)), estimate_tokens(text), True), "rules"
        )


def _extract(sections: _Sections) -> dict[str, Any]:
    return {"facts": read_observation(sections["text"])}


def _replace(sections: _Sections) -> dict[str, Any]:
    text = sections["text"]
    old = read_facts("\n".join(line.partition(". ")[2] for line in sections["old"].splitlines()))
    outdated = outdated_by(read_observation(text), old, place_of(text) if describes_room(text) else "")
    return {"outdated": [number for number, fact in enumerate(old, 1) if fact in outdated]}


def _focus(sections: _Sections) -> dict[str, Any]:
    beliefs = Beliefs(sections)
    lookups = {**strategy_for(beliefs.goal).lookups(beliefs), beliefs.here: 1}
    named = [{"name": name, "depth": depth} for name, depth in lookups.items() if name]
    return {"lookups": named[: calls.MOST_LOOKUPS]}


def _plan(sections: _Sections) -> dict[str, Any]:
    beliefs = Beliefs(sections)
    searching = list(search_goals(beliefs, sections.get("unexplored", "")))
    goals = list(strategy_for(beliefs.goal).sub_goals(beliefs))[: calls.MOST_SUB_GOALS - len(searching)]
    plan = [f"{goal} ({note})" if note else goal for goal, note in goals + searching]
    return {"plan": plan, "explore": True}


def _exits(sections: _Sections) -> dict[str, Any]:
    return {"exits": read_exits(sections["text"])}


def _decide(sections: _Sections) -> dict[str, Any]:
    reason, action = Decision(sections).choose()
    return {"reason": reason, "action": action}


def _worth_keeping(facts: list[Triplet], most: int) -> list[str]:
    """What notes and recipes said, then the newest of the rest; in their old order."""
    kept = set(sorted(facts, key=lambda fact: fact.relation in _LASTING)[-most:])
    return [str(fact) for fact in facts if fact in kept]


def _summarise(sections: _Sections) -> dict[str, Any]:
    return {"summary": "\n".join(_worth_keeping(Beliefs(sections).facts, _FACTS_IN_THREE_PARAGRAPHS))}


def _rate(sections: _Sections) -> dict[str, Any]:
    facts = read_observation(sections["observation"])
    return {"importance": 10 if any(fact.relation in _LASTING for fact in facts) else min(1 + len(facts), 7)}


def _reflect(sections: _Sections) -> dict[str, Any]:
    return {"insights": _worth_keeping(Beliefs(sections).facts, 20)}


def _learn(sections: _Sections) -> dict[str, Any]:
    """Only what holds again in a fresh game: instructions, and the rooms that furniture stands in."""
    beliefs = Beliefs(sections)
    lasting = [
        fact
        for fact in beliefs.facts
        if fact.relation in _LASTING or (fact.relation == "is in" and fact.object in beliefs.visited)
    ]
    return {"lessons": _worth_keeping(lasting, 30)}


_ANSWERS: dict[str, Callable[[_Sections], dict[str, Any]]] = {
    EXTRACT: _extract,
    REPLACE.name: _replace,
    calls.FOCUS.name: _focus,
    calls.PLAN.name: _plan,
    calls.DECIDE: _decide,
    calls.EXITS: _exits,
    calls.SUMMARISE.name: _summarise,
    calls.RATE.name: _rate,
    calls.REFLECT.name: _reflect,
    calls.LEARN.name: _learn,
}
