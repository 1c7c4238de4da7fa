"""Reading a game in the dialect that was asked for, or else in the one that its text shows."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from counterplay import vgdl
from counterplay._support.files import StrPath
from counterplay._support.words import choices
from counterplay.errors import CounterplayError, FileError
from counterplay.mechanisms.declarations import declared_by
from counterplay.mechanisms.dialect import MOST_TICKS, Dialect
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.own_files import MechanismFile
from counterplay.mechanisms.signs import EMPA, Sign, first_sign
from counterplay.vgdl import Code, Diagnostic, Reading, Severity
from counterplay.vgdl.reporter import quote

DIALECTS = ("gvgai", "gvgai-gym", "py-vgdl", "infer-vgdl")
Files = StrPath | Iterable[StrPath | MechanismFile]
Settings = Mapping[str, bool | int | float | str]

_UNKNOWN_NAMES = (Code.UNKNOWN_CLASS, Code.UNKNOWN_EFFECT, Code.UNKNOWN_TERMINATION, Code.PY_VGDL_ONLY)


def dialect_named(name: str) -> Dialect:
    """Only GVGAI's is loaded before it is wanted."""
    if name not in DIALECTS:
        raise CounterplayError(f"unknown dialect {name!r}: {choices(str(name), DIALECTS)}")
    if name == GVGAI.name:
        return GVGAI
    from counterplay.mechanisms.gvgai_gym import GVGAI_GYM
    from counterplay.mechanisms.python.dialects import INFER_VGDL, PY_VGDL

    return next(each for each in (GVGAI_GYM, PY_VGDL, INFER_VGDL) if each.name == name)


@dataclass(frozen=True)
class Request:
    """What a user says about the rules to play a game by."""

    dialect: str | Dialect | None = None
    """None goes by the text."""
    files: tuple[MechanismFile, ...] = ()
    tick_limit: int | None = None

    @classmethod
    def of(cls, dialect: str | Dialect | None, mechanisms: Files | None, tick_limit: int | None) -> "Request":
        paths = [mechanisms] if isinstance(mechanisms, str | os.PathLike) else mechanisms or ()
        return cls(
            dialect,
            tuple(each if isinstance(each, MechanismFile) else MechanismFile.read(each) for each in paths),
            tick_limit,
        )

    @classmethod
    def recorded(cls, record: Mapping[str, Any], mechanisms: Files | None) -> "Request":
        """From what `Dialect.record` gave. What was stored before there were dialects is GVGAI's.

        No stored path is ever opened: the user names the files again, and they must be the same.
        """
        name, limit, wanted = (
            record.get("dialect", GVGAI.name),
            record.get("tick_limit"),
            record.get("mechanisms", []),
        )
        is_sound = isinstance(wanted, list) and all(
            isinstance(each, dict)
            and isinstance(each.get("file"), str)
            and isinstance(each.get("sha256"), str)
            for each in wanted
        )
        if not (is_sound and isinstance(name, str)):
            raise FileError("its dialect or its list of mechanisms is damaged")
        given = {each.digest: each for each in cls.of(None, mechanisms, None).files}
        for each in (each for each in wanted if each["sha256"] not in given):
            named = f"{each['file']!r} (SHA-256 {each['sha256'][:12]})"
            if others := [file for file in given.values() if file.name == each["file"]]:
                raise FileError(f"it was made with another version of {named} than {others[0].path}")
            raise FileError(
                f"it was made with the mechanisms in {named}, and opening it runs no code: "
                "if you trust that file, name it with --mechanisms FILE, or mechanisms=[...] in Python"
            )
        return cls(name, tuple(given[each["sha256"]] for each in wanted), limit)


class Choice(NamedTuple):
    dialect: Dialect
    reason: str
    reading: Reading[vgdl.Game]


def read_game(
    text: str,
    file: str,
    request: Request,
    *,
    lenient: bool = False,
    settings: Settings | None = None,
    seed: int = 0,
) -> Choice:
    def read(dialect: Dialect) -> Reading[vgdl.Game]:
        return vgdl.read_game(
            text, dialect.vocabulary, file=file, lenient=lenient, settings=settings, seed=seed
        )

    own = [each for source in request.files for each in source.mechanisms]
    sign = first_sign(text, file, {name for each in own for name in (each.name, *declared_by(each.function))})
    is_detected = request.dialect is None and not lenient and sign is not None
    if sign and is_detected and sign.dialect == EMPA:
        return Choice(GVGAI, _reason(sign), Reading(None, (_refusal_of_empa(sign),)))
    chosen: str | Dialect
    if sign and is_detected:
        chosen, reason = sign.dialect, _reason(sign)
    elif request.dialect is None:
        chosen, reason = (
            GVGAI,
            "the reading is lenient" if lenient else "the text has no sign of another dialect",
        )
    else:
        chosen, reason = request.dialect, "it was asked for"
    dialect = (chosen if isinstance(chosen, Dialect) else dialect_named(chosen)).with_files(request.files)
    reading = read(dialect)
    if reading.errors:
        others = [dialect_named(name).with_files(request.files) for name in DIALECTS if name != dialect.name]
        is_plainly_its_own = sign is not None and sign.dialect == dialect.name == GVGAI.name
        sound = [each.name for each in others if not is_plainly_its_own and not read(each).errors]
        reading = replace(
            reading, diagnostics=tuple(_with_hint(each, others, sound) for each in reading.diagnostics)
        )
    if sign and is_detected and dialect.python is None and dialect.name != GVGAI.name:
        reading = replace(reading, diagnostics=(_doubt(sign), *reading.diagnostics))
    return Choice(_limited(dialect, reading.value, request.tick_limit), reason, reading)


def _reason(sign: Sign) -> str:
    return f"line {sign.word.location.line} has {quote(sign.word.text)}"


def _at(sign: Sign, severity: Severity, code: Code, message: str, suggestion: str) -> Diagnostic:
    return Diagnostic(severity, code, message, sign.word.location, len(sign.word.text), suggestion)


def _refusal_of_empa(sign: Sign) -> Diagnostic:
    message = (
        f"{quote(sign.word.text)} marks a game of the EMPA fork of py-vgdl, whose rules Counterplay lacks"
    )
    suggestion = "if the game was written for another engine, name that with --dialect"
    return _at(sign, Severity.ERROR, Code.EMPA, message, suggestion)


def _doubt(sign: Sign) -> Diagnostic:
    """One of GVGAI's own games has the word too, and GVGAI stops reading there."""
    message = f"GVGAI lacks {quote(sign.word.text)}, so the game is played as with --dialect {sign.dialect}"
    suggestion = f"pass --dialect {sign.dialect} to say so, or --lenient to play it as GVGAI does"
    return _at(sign, Severity.WARNING, Code.DIALECT, message, suggestion)


def _with_hint(found: Diagnostic, others: list[Dialect], sound: list[str]) -> Diagnostic:
    """An error says which dialects would not give it."""
    if found.severity is not Severity.ERROR:
        return found
    word = found.location.text[found.location.column - 1 :][: found.length]
    having = [each.name for each in others if any(mechanism.name == word for mechanism in each.mechanisms)]
    if found.code in _UNKNOWN_NAMES and having:
        flags = _flags([name for name in having if name in sound] or having)
        return replace(found, suggestion=f"{quote(word)} belongs to another dialect: pass {flags}")
    if not sound:
        return found
    hint = f"another dialect reads the game with no error: {_flags(sound)}"
    return replace(found, suggestion=f"{found.suggestion} ({hint})" if found.suggestion else hint)


def _flags(names: list[str]) -> str:
    return " or ".join(f"--dialect {name}" for name in names)


def _limited(dialect: Dialect, game: vgdl.Game | None, ticks: int | None) -> Dialect:
    """By default, a limit of ours leaves room for the game's own."""
    if ticks is not None or game is None or not dialect.limits.is_ours:
        return dialect if ticks is None else dialect.limited_to(ticks)
    written = (each.parameters.get("limit", 0) for each in game.terminations if each.name == "Timeout")
    longest = max((math.ceil(each) + 1 for each in written if isinstance(each, int | float)), default=0)
    return dialect.limited_to(min(max(dialect.limits.ticks, longest), MOST_TICKS))
