"""What the agent is told before it plays: how to read the view and, if it is to know them, the rules."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from counterplay.agent.mechanics import Effect
from counterplay.agent.vgdl.names import PLAYER, Names
from counterplay.agent.vgdl.truth import OWN_BEHAVIOUR, TrueMechanic
from counterplay.ir.language import Vector
from counterplay.mechanisms.declarations import Mechanism
from counterplay.mechanisms.kinds import Kind, Traits
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import Rule, RuleTraits, is_true
from counterplay.memory import Triplet

HOW_TO_PLAY = (
    "Win this video game, and score as much as you can. One action takes one tick, and nil waits. A place is "
    "column,row, from 0,0 at the top left. Each view lists what touched what, and what changed just then."
)
UNKNOWN_RULES = "You are not told the rules: find them out by touching things and by watching."

_TRAITS_OF_PLAY = (
    *("speed", "cooldown", "orientation", "gravity", "friction", "singleton", "timeToLive"),
    *("healthPoints", "limitHealthPoints", "invisible", "hidden"),
)


def rules_in_words(book: Rulebook, names: Names) -> str:
    """Every sprite class, rule and ending, in its mechanism's own summary, with the game's constants."""
    return "\n".join(_Wording(book, names).lines())


def given_mechanics(truth: Sequence[TrueMechanic]) -> tuple[Triplet, ...]:
    """The rules as facts. What a rule does to bystanders is given for one of its pairs, not for all."""
    facts: list[Triplet] = []
    told: set[tuple[int, Effect]] = set()
    for line, mechanic in truth:
        is_news = mechanic.effect.subject in mechanic.pair or (line, mechanic.effect) not in told
        if line != OWN_BEHAVIOUR and is_news:
            facts.append(mechanic.triplet)
            told.add((line, mechanic.effect))
    return tuple(dict.fromkeys(facts))


class _Wording:
    def __init__(self, book: Rulebook, names: Names) -> None:
        self._book, self._names = book, names

    def lines(self) -> list[str]:
        lines = ["Sprites:", *self._sprites(), "Rules:", *map(self._rule, self._book.rules)]
        lines += ["Endings, of which the first that holds counts:", *self._endings()]
        # Some summaries lean on others: "As `spawn`, if ...", "A Missile that ...".
        mechanisms = {**self._book.mechanisms.effects, **self._book.mechanisms.sprite_classes}
        terms = self._terms("\n".join(lines), mechanisms)
        for term in terms:
            terms += [each for each in self._terms(mechanisms[term].summary, mechanisms) if each not in terms]
        return lines + ["Terms:"] * bool(terms) + [f"- {term}: {mechanisms[term].summary}" for term in terms]

    @staticmethod
    def _terms(text: str, mechanisms: Mapping[str, Mechanism]) -> list[str]:
        cited = re.findall(r"(?:`|\b[Aa]n? )(\w+)", text)
        return [term for term in dict.fromkeys(cited) if term in mechanisms]

    def _sprites(self) -> Iterator[str]:
        for kind in self._book.kinds.values():
            members = [
                each for each in kind.family if kind.name in self._book.game.types[each.name].ancestors
            ]
            if existing := [each for each in members if each.can_exist]:
                yield f"- {self._value(kind)} covers {self._value(tuple(existing))}."
            if kind.can_exist:
                traits = _changed(vars(kind.traits), Traits)
                values = {name: traits[name] for name in _TRAITS_OF_PLAY if name in traits} | dict(kind.own)
                summary = kind.sprite_class.summary
                yield f"- {self._value(kind)}: {summary}{self._values(values)}"

    def _rule(self, rule: Rule) -> str:
        partners = [*map(self._value, rule.seconds), *["the edge"] * bool(rule.edges)]
        first = f"{self._value(rule.first)} (first)" if rule.first else "no sprite"
        occasions = [f"When {first} touches {' or '.join(partners)} (second)"] * bool(partners)
        occasions += [f"On a timer, for {first}"] * rule.timed
        values = rule.effect.keywords(rule.values) | _changed(vars(rule.traits), RuleTraits)
        if rule.delayed:
            values |= rule.delayed.effect.keywords(rule.delayed.values) | {"ftype": f"`{values['ftype']}`"}
        return f"- {'; '.join(occasions)}: {rule.effect.summary}{self._values(values)}"

    def _endings(self) -> Iterator[str]:
        for ending in self._book.endings:
            result = "You win" if is_true(ending.traits.win, PLAYER) else "You lose"
            if ending.traits.count_score or ending.values.get("use_counter"):
                result = "The counters decide" if ending.values.get("use_counter") else "The best score wins"
            yield f"- {result}: {ending.test.summary}{self._values(ending.test.keywords(ending.values))}"

    def _values(self, values: Mapping[str, Any]) -> str:
        given = {name: value for name, value in values.items() if value is not None and value not in ((), "")}
        listed = "; ".join(f"{name} = {self._value(value)}" for name, value in given.items())
        return f" ({listed})" if listed else ""

    def _value(self, value: Any) -> str:
        if isinstance(value, Kind):
            return self._names[value.name]
        if isinstance(value, Vector):
            return f"{value.x:g},{value.y:g}"
        if isinstance(value, tuple):
            return ", ".join(map(self._value, value))
        if isinstance(value, str) and (value in self._book.resources or value in self._book.kinds):
            return self._names[value]
        return f"{value:g}" if isinstance(value, float) else str(value)


def _changed(values: Mapping[str, Any], traits: type[Traits | RuleTraits]) -> dict[str, Any]:
    return {each.name: values[each.name] for each in fields(traits) if values[each.name] != each.default}
