"""Recognises py-vgdl, whose games look the same as GVGAI's and play differently."""

import re

from counterplay.vgdl.codes import Code
from counterplay.vgdl.lines import Line
from counterplay.vgdl.reporter import Fault, Reporter, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.vocabulary import Vocabulary

_OWN_PHYSICS = ("GridPhysics", "ContinuousPhysics", "GravityPhysics", "NoFrictionPhysics")
_EXPRESSION = re.compile(r"[\d.]+[*/][\d.]+|\(-?\d+,-?\d+\)")
DISPLAY_KEYS = ("block_size", "frame_rate", "title")
_OWN_KEYS = (*DISPLAY_KEYS, "res_type", "spawnCooldown", "bonus")


def warn_of_py_vgdl(lines: list[Line], vocabulary: Vocabulary, report: Reporter) -> None:
    """One warning, at the first parameter that only py-vgdl and its forks have."""
    for word in (word for line in lines for word in line.words):
        key, equals, value = word.text.partition("=")
        if key == "img" and value.startswith("colors/"):
            message = (
                f"{quote(word.text)} is a sign of infer-vgdl, a fork of py-vgdl; "
                "the game is played by GVGAI's rules, and the two dialects play differently"
            )
            report.warn(Code.PY_VGDL, word, message, "to play it by its own, pass --dialect infer-vgdl")
            return
        is_foreign = key in _OWN_KEYS and not _is_taken(key, vocabulary)
        if equals and (is_foreign or value in _OWN_PHYSICS or _EXPRESSION.fullmatch(value)):
            message = (
                f"{quote(word.text)} is py-vgdl's and is ignored; "
                "the game is played by GVGAI's rules, and the two dialects play differently"
            )
            report.warn(Code.PY_VGDL, word, message, "to play it by py-vgdl's, pass --dialect py-vgdl")
            return


def _is_taken(key: str, vocabulary: Vocabulary) -> bool:
    """A user's own mechanism may have a parameter of that name."""
    tables = vocabulary.sprite_classes, vocabulary.effects, vocabulary.terminations
    return any(key in each.parameters for table in tables for each in table.values())


def unknown_name(name: Word, what: str, code: Code, suggestion: str | None, vocabulary: Vocabulary) -> Fault:
    """The fault of a class, effect or termination that the vocabulary lacks."""
    if name.text in vocabulary.foreign:
        message = f"{quote(name.text)} is py-vgdl's own {what}, which GVGAI's rules cannot run"
        return Code.PY_VGDL_ONLY, name, message, "name the game's own dialect with --dialect"
    if suggestion is None and code is Code.UNKNOWN_CLASS:
        suggestion = "use one of GVGAI's classes, or write your own and pass --mechanisms FILE"
    return code, name, f"unknown {what} {quote(name.text)}", suggestion
