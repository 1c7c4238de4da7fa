"""Reading the source of the Python functions that get compiled."""

import ast
import functools
import linecache
from collections.abc import Callable
from typing import Any


@functools.cache
def _definitions(file: str) -> dict[str, ast.FunctionDef]:
    module = ast.parse("".join(linecache.getlines(file)))
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef:
    """The syntax tree of a module-level function."""
    return _definitions(function.__code__.co_filename)[function.__name__]


def body_of(function: Callable[..., Any]) -> list[ast.stmt]:
    return definition_of(function).body


@functools.cache
def has_return(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Return) for node in ast.walk(statement))


@functools.cache
def assigned_names(statement: ast.stmt) -> tuple[str, ...]:
    targets = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return tuple(dict.fromkeys(node.id for node in targets if isinstance(node.ctx, ast.Store)))
