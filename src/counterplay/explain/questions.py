"""Reading a question: `VARIABLE`, then perhaps `=VALUE`, then perhaps `@TICK`."""

import re
import unicodedata
from dataclasses import dataclass

from counterplay._support.words import choices
from counterplay.engine.domains import stored_value
from counterplay.engine.interventions import parse_value
from counterplay.engine.targets import Selection
from counterplay.errors import InterventionError
from counterplay.explain.history import History
from counterplay.explain.versions import WORLD, Variable, count_of
from counterplay.ir import nodes as ir

_SHORT = {"win": "outcome=won", "won": "outcome=won", "lose": "outcome=lost", "lost": "outcome=lost"}
_COUNT = ir.Field("count", ir.Type.INT, 0, minimum=0)


@dataclass(frozen=True)
class Question:
    variable: Variable
    tick: int
    value: ir.Value = None
    """As it is stored, if the question names one."""


def read_question(history: History, text: str, tick: int | None) -> Question:
    if not isinstance(text, str):
        raise InterventionError(
            f"a question is text, such as 'outcome' or 'avatar#0.position@4', not {text!r}"
        )
    subject, at, when = "".join(unicodedata.normalize("NFC", text).split()).partition("@")
    if at and not re.fullmatch(r"[0-9]{1,9}", when):
        raise InterventionError(f"{text}: after @ comes one tick, from 0 to {history.last}")
    if at and tick not in (None, int(when)):
        raise InterventionError(f"{text}: the tick is also given as {tick}")
    tick = int(when) if at else history.last if tick is None else tick
    if not 0 <= tick <= history.last:
        raise InterventionError(f"this episode has ticks 0 to {history.last}, not {tick}")
    name, equals, value = _SHORT.get(subject, subject).partition("=")
    variable, field = _variable(history, name)
    if not equals:
        return Question(variable, tick)
    if field:
        return Question(variable, tick, stored_value(history.simulator, field, parse_value(value)))
    if value not in history.program.kinds:
        raise InterventionError(f"no sprite has the type {value!r}: {choices(value, history.program.kinds)}")
    return Question(variable, tick, value)


def _variable(history: History, name: str) -> tuple[Variable, ir.Field | None]:
    targets = history.simulator.targets
    if name in targets.world:
        return Variable(WORLD, targets.world[name].name), targets.world[name]
    sprites, field = targets.split(name)
    if field == "count" and sprites.lineage is None:
        if sprites.name not in history.program.kinds:
            raise InterventionError(f"a count is of one concrete type: {choices('', sprites.kinds)}")
        return count_of(sprites.name), _COUNT
    if field == "type":
        return Variable(_one(history, sprites), field), None
    target = targets.variable(name)
    return Variable(_one(history, sprites), target.field.name), target.field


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
