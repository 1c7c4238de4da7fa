"""A question about one variable in one state of an episode."""

from dataclasses import dataclass

from counterplay._support.words import choices
from counterplay.engine import sites
from counterplay.engine.domains import target_value
from counterplay.engine.grammar import TESTS, parse_test
from counterplay.engine.targets import Selection, Target
from counterplay.errors import InterventionError
from counterplay.explain.history import History
from counterplay.explain.versions import WORLD, Variable, count_of
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role

_BEYOND = {"<": -1, ">": 1, "!=": 1}


@dataclass(frozen=True)
class Question:
    variable: Variable
    tick: int
    value: ir.Value = None
    """As it is stored, if the question names one."""
    relation: str = "="

    def accepts(self, value: ir.Value) -> bool:
        return value is not None and TESTS[self.relation](value, self.value)

    @property
    def nearest(self) -> ir.Value:
        """A value that it accepts."""
        return self.value + _BEYOND[self.relation] if self.relation in _BEYOND else self.value


def read_question(history: History, text: str, tick: int | None) -> Question:
    if not isinstance(text, str):
        raise InterventionError(
            f"a question is text, such as 'outcome' or 'avatar#0.position@4', not {text!r}"
        )
    phrase = parse_test(text)
    if phrase.is_range:
        raise InterventionError(f"{text}: after @ comes one tick, from 0 to {history.last}")
    if phrase.first is not None and tick not in (None, phrase.first):
        raise InterventionError(f"{text}: the tick is also given as {tick}")
    tick = next(each for each in (phrase.first, tick, history.last) if each is not None)
    if not 0 <= tick <= history.last:
        raise InterventionError(f"this episode has ticks 0 to {history.last}, not {tick}")
    if sites.MARK in phrase.name:
        raise InterventionError(f"{text}: nothing causes a draw; episode.noise has its value")
    target = history.simulator.targets.variable(phrase.name)
    if target.field.role is Role.ACTION:
        raise InterventionError(f"{text}: nothing in the game causes an action; episode.actions has it")
    variable = _variable(history, target)
    if phrase.value is None:
        return Question(variable, tick)
    if phrase.relation != "=" and target.type not in (ir.Type.INT, ir.Type.REAL):
        raise InterventionError(f"{text}: {phrase.relation} compares numbers, so give the value with =")
    return Question(variable, tick, target_value(history.simulator, target, phrase.value), phrase.relation)


def _variable(history: History, target: Target) -> Variable:
    if not target.sprites:
        return Variable(WORLD, target.field.name)
    if target.field.role is Role.COUNT:
        return count_of(*target.sprites.kinds)
    axis = "" if target.axis is None else f".{'xy'[target.axis]}"
    return Variable(_one(history, target.sprites), target.field.name + axis)


def _one(history: History, sprites: Selection) -> int:
    if sprites.lineage is not None:
        if sprites.lineage not in history.kinds and sprites.lineage not in history.simulator.level_names:
            raise InterventionError(f"{sprites.name} is never born in this episode; ask why-not of a count")
        return sprites.lineage
    found = [each for each, kinds in history.kinds.items() if not set(kinds).isdisjoint(sprites.kinds)]
    if len(found) != 1:
        valid = choices("", map(history.name, found))
        raise InterventionError(f"name one sprite of the type {sprites.name}: {valid}")
    return found[0]
