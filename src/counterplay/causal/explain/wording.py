"""Values and events in the game's words."""

from collections.abc import Sequence

from counterplay._words import OUTCOMES
from counterplay.causal.explain.history import History
from counterplay.causal.explain.versions import WORLD, Firing, Origin, Variable, Version
from counterplay.ir import nodes as ir


def number(value: ir.Value) -> str:
    if isinstance(value, tuple):
        return f"({','.join(map(number, value))})"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{round(value, 3) + 0:.12g}" if isinstance(value, float) else str(value)


def value_text(history: History, variable: Variable, value: ir.Value) -> str:
    if value is None:
        return "absent"
    return OUTCOMES[value] if variable.family == "outcome" else number(history.shown(variable, value))


def source_line(history: History, line: int) -> str:
    """The VGDL line, without its comment."""
    text = history.model.game.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")[line - 1]
    return " ".join(text.partition("#")[0].split())


def fact(history: History, variable: Variable, value: ir.Value) -> str:
    """That a variable has a value, with no verb's tense: `lost`, `enemy#0 dead`, `score = 3`."""
    if variable.family == "outcome":
        return ("" if history.model.players == 1 else f"player {variable.key} ") + OUTCOMES[value]
    if variable.field == "alive":
        return f"{history.name(variable.owner)} {'alive' if value else 'not alive'}"
    return f"{history.label(variable)} = {value_text(history, variable, value)}"


def meeting(history: History, firing: Firing) -> str:
    """What set a rule off."""
    if firing.second != WORLD:
        mover, other = sorted((firing.second, firing.first), key=lambda each: not history.can_move(each))
        return f"{history.name(mover)} touched {history.name(other)}"
    is_timed = any(each.location.line == firing.line and not each.edges for each in history.model.game.rules)
    if not is_timed:
        return f"{history.name(firing.first)} reached the edge"
    return "a timer fired" + (f" on {history.name(firing.first)}" if firing.first != WORLD else "")


def changes(history: History, versions: Sequence[Version]) -> list[str]:
    """What these writes and births, which are of one event, do to the variables that a player can see."""
    births = {each.variable.owner: each for each in versions if each.variable.field == "type"}
    phrases = []
    for owner, birth in births.items():
        if not history.is_sprite(owner):
            phrases.append("a timer was set")
        elif any(
            each.variable.owner == owner and each.origin is Origin.WRITTEN and each.kind != birth.kind
            for each in versions
        ):
            phrases.append(f"{history.name(owner)} became {birth.kind}")
        else:
            place = next(
                each
                for each in versions
                if each.variable == (owner, "position") and each.origin is Origin.BORN
            )
            phrases.append(
                f"{history.name(owner)} appeared at {value_text(history, place.variable, place.value)}"
            )
    spans: dict[Variable, list[Version]] = {}
    for version in versions:
        variable = version.variable
        if variable.owner not in births and variable.family != "count" and history.is_observed(variable):
            spans.setdefault(variable, []).append(version)
    return phrases + [phrase for span in spans.values() if (phrase := change(history, span[0], span[-1]))]


def change(history: History, first: Version, last: Version) -> str:
    """From before one write to after another, or '' if that is no change."""
    variable, before = last.variable, first.previous.value if first.previous else None
    old, new = (value_text(history, variable, each) for each in (before, last.value))
    if variable.field == "alive" and history.is_sprite(variable.owner) and not last.value:
        return f"{history.name(variable.owner)} was killed"
    if old == new or (variable.owner != WORLD and not history.is_sprite(variable.owner)):
        return ""
    if variable.field == "position":
        is_return = any(each.value == last.value for each in last.backwards() if each is not last)
        return (
            f"{history.name(variable.owner)} {'was put back' if is_return else 'moved'} from {old} to {new}"
        )
    return f"{history.label(variable)} went from {old} to {new}"
