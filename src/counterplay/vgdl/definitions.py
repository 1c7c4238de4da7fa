"""A line of a SpriteSet, as every dialect has it."""

from dataclasses import dataclass, replace

from counterplay.vgdl.codes import Code
from counterplay.vgdl.diagnostics import Diagnostic, Severity
from counterplay.vgdl.game import SpriteType
from counterplay.vgdl.lines import Assignments
from counterplay.vgdl.reporter import Fault, quote
from counterplay.vgdl.source import Word


@dataclass(frozen=True)
class Definition:
    """With the class and the parameters that it inherits."""

    name: Word
    class_word: Word | None
    written: Assignments
    ancestors: tuple[str, ...]
    is_leaf: bool


def missing_class(name: Word) -> Fault:
    return Code.MISSING_CLASS, name, f"{quote(name.text)} has no class", "write one after `>`"


def unbuildable(sprite: SpriteType, fault: Fault) -> SpriteType:
    """The fault is kept, and is an error for a level that uses the type."""
    code, at, message, suggestion = fault
    error = Diagnostic(Severity.ERROR, code, message, at.location, len(at.text), suggestion)
    return replace(sprite, fault=error)
