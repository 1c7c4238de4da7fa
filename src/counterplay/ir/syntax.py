"""Reading the source of the Python functions that get compiled."""

import ast
import functools
import linecache
import traceback
from collections.abc import Callable
from typing import Any

from counterplay.errors import MechanismError

SOURCE = "__source__"
"""A user's module has its text under this name, since its file may change or be missing."""


@functools.cache
def _definitions(file: str, source: str | None) -> dict[str, ast.FunctionDef]:
    module = ast.parse(source or "".join(linecache.getlines(file)))
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef:
    """The syntax tree of a module-level function."""
    found = _definitions(function.__code__.co_filename, function.__globals__.get(SOURCE))
    if function.__qualname__ not in found:
        raise TypeError(f"{function.__name__} must be defined with `def`, at the top level of its file")
    return found[function.__name__]


def located(error: Exception, file: str, source: str, line: int) -> MechanismError:
    """At the innermost line of a user's file that was running, or else at `line`."""
    frames = (
        number for frame, number in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file
    )
    line, lines = [line, *frames][-1], source.split("\n")
    cause = error.msg if isinstance(error, SyntaxError) else str(error)
    if not cause or not isinstance(
        error, TypeError | SyntaxError | NameError | AttributeError | AssertionError
    ):
        cause = f"{type(error).__name__}: {cause}".removesuffix(": ")
    quoted = f"\n {line} | {lines[line - 1].strip()}" if line <= len(lines) else ""
    return MechanismError(f"{file}:{line}: error: {cause}{quoted}")


def body_of(function: Callable[..., Any]) -> list[ast.stmt]:
    return definition_of(function).body


@functools.cache
def has_return(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Return) for node in ast.walk(statement))


@functools.cache
def assigned_names(statement: ast.stmt) -> tuple[str, ...]:
    targets = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return tuple(dict.fromkeys(node.id for node in targets if isinstance(node.ctx, ast.Store)))
