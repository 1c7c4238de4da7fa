"""Reads the parameters of a line. The engines declare no types, and fail when they use a wrong value."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeGuard

from counterplay.vgdl.codes import Code
from counterplay.vgdl.game import Value
from counterplay.vgdl.lines import Assignment, Assignments, assignments
from counterplay.vgdl.parameters import Scope, missing_parameter, warn_of_unread
from counterplay.vgdl.python.values import PHYSICS, is_reserved, value_of
from counterplay.vgdl.reporter import Fault, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.values import PER_PLAYER_FLAGS
from counterplay.vgdl.vocabulary import Kind, Parameter, Signature

_LARGEST = 10**9
_WANTED = {
    Kind.INT: f"a whole number within ±{_LARGEST:,}",
    Kind.REAL: f"a number within ±{_LARGEST:,}, such as 2, 0.5 or 1/3",
    Kind.DIRECTION: "UP, DOWN, LEFT, RIGHT or a pair such as (0.6,0.8)",
}


@dataclass
class Read:
    values: dict[str, Value] = field(default_factory=dict)
    unknown: list[Word] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    """What the engine would crash on, once it used the line."""


def written_on(words: list[Word], scope: Scope) -> Assignments:
    """Every word is key=value."""
    report, syntax = scope.report, scope.vocabulary.python
    sound = []
    for word in words:
        if word.text.count("=") == 1:
            sound.append(word)
            continue
        is_ignored = syntax and syntax.forgives_stray_words and sound
        message = f"{quote(word.text)} is no parameter" + (", and is ignored" if is_ignored else "")
        emit = report.warn if is_ignored else report.error
        emit(Code.STRAY_WORD, word, message, "write a parameter as key=value, with no spaces")
    return assignments(sound, report)


def read_parameters(written: Assignments, signature: Signature, at: Word, scope: Scope) -> Read:
    read, gathers = Read(), signature.quirks.gathers
    gathered = []
    for key, pair in written.items():
        parameter = signature.parameters.get(key) if key != gathers else None
        if parameter:
            _read_value(pair, parameter, read, scope)
        elif gathers:
            gathered.append(_type_name(pair.value, scope))
        else:
            read.unknown.append(pair.key)
    if gathered:
        read.values[gathers] = ",".join(gathered)
    required = (name for name, each in signature.parameters.items() if each.required)
    read.faults += [missing_parameter(signature, name, at) for name in required if name not in written]
    return read


def read_strictly(written: Assignments, signature: Signature, at: Word, scope: Scope) -> Read:
    """For an effect or a termination, which takes only its own parameters."""
    read, report = read_parameters(written, signature, at, scope), scope.report
    for key in read.unknown:
        message = f"{signature.name} has no parameter {quote(key.text)}"
        known = report.did_you_mean(key.text, signature.parameters)
        read.faults.append((Code.UNKNOWN_PARAMETER, key, message, known))
    warn_of_unread(written, signature, {}, report)
    return read


def _read_value(pair: Assignment, parameter: Parameter, read: Read, scope: Scope) -> None:
    key, word = parameter.name, pair.value
    value = value_of(word.text)
    if key == "physicstype":
        value, wanted = PHYSICS.get(word.text), " or ".join(PHYSICS)
    elif key in PER_PLAYER_FLAGS or parameter.kind is Kind.BOOL:
        truth = _truth(pair, value, scope)
        value = truth if parameter.kind is Kind.BOOL else str(truth)
    elif value is None and not parameter.required:
        return
    elif parameter.kind in _WANTED:
        value, wanted = _CONVERSIONS[parameter.kind](value), _WANTED[parameter.kind]
    elif parameter.kind in (Kind.TYPE, Kind.TYPES):
        names = word.text.split(",") if parameter.kind is Kind.TYPES else [word.text]
        value = ",".join(_type_name(word.spelt(name), scope) for name in names)
    else:
        value = value if isinstance(value, str) else word.text
    if isinstance(value, bool | int | float | str | tuple):
        read.values[key] = value
    else:
        read.faults.append(
            (Code.WRONG_KIND, word, f"{quote(key)} takes {wanted}, not {quote(word.text)}", None)
        )


def _truth(pair: Assignment, value: object, scope: Scope) -> bool:
    key, word = pair.key.text, pair.value
    truth = value == 1 if key == "singleton" else bool(value)
    if isinstance(value, str) and truth != (word.text.lower() == "true"):
        message = f"{quote(word.text)} is text to {scope.report.engine}, so {quote(key)} counts as {truth}"
        scope.report.warn(Code.WRONG_KIND, word, message, "write True or False, with a capital")
    return truth


def _type_name(word: Word, scope: Scope) -> str:
    """The name of a type, or one that no type has."""
    name = value_of(word.text)
    if not isinstance(name, str) or is_reserved(word.text, scope.vocabulary):
        message = (
            f"{scope.report.engine} takes {quote(word.text)} for a value of its own, so it names no type"
        )
        scope.report.warn(Code.UNDEFINED_TYPE, word, message, "give the type another name")
        return f"<{word.text.replace(',', ' ')}>"
    if name not in scope.types:
        scope.report.warn(*scope.undefined(word))
    return name


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and abs(value) <= _LARGEST and math.isfinite(value)


def _pair(value: object) -> Value | None:
    is_pair = isinstance(value, tuple) and len(value) == 2 and all(map(_is_number, value))
    return (float(value[0]), float(value[1])) if is_pair and isinstance(value, tuple) else None


_CONVERSIONS: dict[Kind, Callable[[object], Value | None]] = {
    Kind.INT: lambda value: int(value) if _is_number(value) and value == int(value) else None,
    Kind.REAL: lambda value: float(value) if _is_number(value) else None,
    Kind.DIRECTION: _pair,
}
