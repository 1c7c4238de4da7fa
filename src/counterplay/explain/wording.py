"""Values and events in the game's words."""

from collections.abc import Sequence
from itertools import zip_longest

from counterplay._support.words import OUTCOMES, listed
from counterplay.explain.answers import Step
from counterplay.explain.history import History
from counterplay.explain.versions import WORLD, Firing, Origin, Variable, Version
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase, Role


def number(value: ir.Value) -> str:
    if isinstance(value, tuple):
        return f"({','.join(map(number, value))})"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{round(value, 3) + 0:.12g}" if isinstance(value, float) else str(value)


def value_text(history: History, variable: Variable, value: ir.Value) -> str:
    if value is None:
        return "absent"
    return OUTCOMES[value] if variable.role is Role.OUTCOME else number(history.shown(variable, value))


def source_line(history: History, line: int) -> str:
    """The VGDL line, without its comment."""
    text = history.simulator.game.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")[line - 1]
    return " ".join(text.partition("#")[0].split())


def fact(history: History, variable: Variable, value: ir.Value) -> str:
    """That a variable has a value, with no verb's tense: `lost`, `enemy#0 dead`, `score = 3`."""
    if variable.role is Role.OUTCOME:
        return ("" if history.simulator.players == 1 else f"player {variable.key} ") + OUTCOMES[value]
    if variable.role is Role.ALIVE:
        return f"{history.name(variable.owner)} {'alive' if value else 'not alive'}"
    return f"{history.label(variable)} = {value_text(history, variable, value)}"


def meeting(history: History, firing: Firing, tick: int) -> str:
    """What set a rule off."""
    is_plain = len(firing.sprites) == 2 and all(len(history.kinds[each]) == 1 for each in firing.sprites)
    if not (firing.phase or is_plain):
        firing = next(each for each in reversed(history.trace(tick).firings) if each == firing)
    names = [history.called(*each) for each in zip_longest(firing.sprites, firing.kinds)]
    if len(names) == 2:
        is_second_first = history.can_move(firing.second) or not history.can_move(firing.first)
        return " touched ".join(names[::-1] if is_second_first else names)
    if firing.phase is Phase.EDGE:
        return f"{names[0]} reached the edge"
    return " on ".join(["a timer fired", *names])


def event(history: History, firing: Firing, versions: Sequence[Version], tick: int) -> Step | None:
    """A firing and its writes, if they change what a player can see."""
    if not (phrases := changes(history, versions, tick)):
        return None
    text, names = (
        f"{meeting(history, firing, tick)}: {listed(phrases)}",
        map(history.full_name, firing.sprites),
    )
    return Step(tick + 1, text, (firing.line,), tuple(names))


def changes(history: History, versions: Sequence[Version], tick: int) -> list[str]:
    """What these writes and births, which are of one event, do to the variables that a player can see."""
    births = {each.variable.owner: each for each in versions if each.variable.role is Role.TYPE}
    phrases = []
    for owner, birth in births.items():
        if not history.is_sprite(owner):
            phrases.append("a timer was set")
        elif old := [
            each.kind for each in versions if each.variable.owner == owner and each.kind != birth.kind
        ]:
            phrases.append(f"{history.called(owner, old[0])} became {birth.kind}")
        else:
            who = history.called(owner, birth.kind)
            place = next(
                each
                for each in versions
                if each.variable == (owner, "position") and each.origin is Origin.BORN
            )
            phrases.append(f"{who} appeared at {value_text(history, place.variable, place.value)}")
    spans: dict[Variable, list[Version]] = {}
    for version in versions:
        variable = version.variable
        if variable.owner not in births and variable.role is not Role.COUNT and history.is_observed(variable):
            spans.setdefault(variable, []).append(version)
    return phrases + [
        phrase for span in spans.values() if (phrase := change(history, span[0], span[-1], tick))
    ]


def change(history: History, first: Version, last: Version, tick: int) -> str:
    """From before one write to after another, or '' if that is no change."""
    variable, before = last.variable, first.previous.value if first.previous else None
    old, new = (value_text(history, variable, each) for each in (before, last.value))
    who = history.called(variable.owner, last.kind)
    if variable.role is Role.ALIVE and history.is_sprite(variable.owner) and not last.value:
        # A dead avatar can be struck again, and so can the old form of a sprite that lives on.
        was_alive = history.value(variable, tick) or history.born_in(variable.owner) == tick
        return f"{who} was killed" if was_alive and not history.trace(tick).lives(variable.owner) else ""
    if old == new or (variable.owner != WORLD and not history.is_sprite(variable.owner)):
        return ""
    if variable.role is Role.POSITION:
        is_return = any(each.value == last.value for each in last.backwards() if each is not last)
        return f"{who} {'was put back' if is_return else 'moved'} from {old} to {new}"
    return f"{history.label(variable)} went from {old} to {new}"
