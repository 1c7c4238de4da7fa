"""Write tests/public_api.txt, after a deliberate change to the interface that docs/api.md lists."""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import yaml

ROOT = Path(__file__).parents[1]
PAGE, PIN = ROOT / "docs" / "api.md", ROOT / "tests" / "public_api.txt"

_DIRECTIVE = re.compile(r"^::: (\S+)\n((?:    .*\n)*)", re.MULTILINE)
SHORTHANDS = re.findall(r"^\| `(\w+)` \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
MODULES = {
    section.partition("`")[0]: {
        path: yaml.safe_load(options or "options: {}")["options"]
        for path, options in _DIRECTIVE.findall(section)
    }
    for section in PAGE.read_text(encoding="utf-8").split("\n## `")[1:]
}
"""By public module, the options of each entry of the page."""


@dataclass(frozen=True)
class Entry:
    name: str
    signature: str = ""
    doc: str = ""
    needs_doc: bool = True
    members: tuple["Entry", ...] = ()


@cache
def _tree(module: ModuleType | None) -> ast.Module:
    assert module is not None
    return ast.parse(inspect.getsource(module))


def _node(thing: Any) -> Any:
    return next(
        each for each in _tree(inspect.getmodule(thing)).body if getattr(each, "name", "") == thing.__name__
    )


def _annotation(node: ast.expr) -> str:
    class Unquote(ast.NodeTransformer):
        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            return ast.parse(node.value, mode="eval").body if isinstance(node.value, str) else node

        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            return node if ast.unparse(node.value) == "Literal" else self.generic_visit(node)

    return ast.unparse(Unquote().visit(ast.parse(ast.unparse(node), mode="eval")))


class _Text(str):
    __repr__ = str.__str__


def _signature(function: Any, node: ast.FunctionDef) -> str:
    """The annotations as they are written, which keeps their shorthands, and the defaults' values."""
    written = {each.arg: each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    parameters = [
        each.replace(annotation=_Text(_annotation(annotation)))
        for name, each in inspect.signature(function).parameters.items()
        if (annotation := written.get(name))
    ]
    result = f" -> {_annotation(node.returns)}" if node.returns and node.name != "__init__" else ""
    return f"{inspect.Signature(parameters)}{result}".removesuffix(" -> None")


def _statements(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
    """Each with the string that follows it, which is an attribute's docstring."""
    for statement, after in zip(body, [*body[1:], None], strict=True):
        is_doc = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
        yield statement, inspect.cleandoc(after.value.value) if is_doc else ""


def _default(node: ast.expr) -> str:
    """A field's, without the call that a mutable one needs."""
    return re.sub(r"[fF]ield\(default_factory=(\w+)\)", r"\1()", ast.unparse(node))


def _own_members(owner: type, *, with_defaults: bool) -> Iterator[Entry]:
    for node, doc in _statements(_node(owner).body):
        if isinstance(node, ast.AnnAssign):
            default = f" = {_default(node.value)}" if node.value and with_defaults else ""
            yield Entry(ast.unparse(node.target), f": {_annotation(node.annotation)}{default}", doc, False)
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            stored = (each for each in ast.walk(node) if isinstance(each, ast.Attribute))
            for each in stored:
                if isinstance(each.ctx, ast.Store) and ast.unparse(each.value) == "self":
                    yield Entry(each.attr, needs_doc=False)
        elif isinstance(node, ast.FunctionDef) and (node.name == "__call__" or node.name[0] != "_"):
            if any(ast.unparse(each).endswith(".setter") for each in node.decorator_list):
                continue
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            shown = (
                f": {_annotation(node.returns)}"
                if is_property
                else _signature(getattr(owner, node.name), node)
            )
            yield Entry(
                node.name,
                shown,
                ast.get_docstring(node) or "",
                node.name not in ("__call__", "to_json"),
            )


def _class(cls: type, *, is_built_by_users: bool, only: list[str] | None) -> Entry:
    ours = [each for each in cls.__mro__ if each.__module__.startswith("counterplay")]
    theirs = {
        name
        for each in cls.__mro__
        if each.__module__.startswith(("gymnasium", "pettingzoo"))
        for name in (*vars(each), *inspect.get_annotations(each))
    } | {"env"}  # Older versions of Gymnasium do not declare it.
    members: dict[str, Entry] = {}
    for each in (member for owner in ours for member in _own_members(owner, with_defaults=is_built_by_users)):
        is_private = each.name[0] == "_" and each.name != "__call__"
        if not is_private and (each.doc or each.name not in theirs) and (only is None or each.name in only):
            known = members.setdefault(each.name, each)
            members[each.name] = known if known.doc or not each.doc else each
    assert set(only or ()) <= set(members), f"{cls.__name__} lacks one of {only}"
    signature = ""
    if issubclass(cls, BaseException):
        signature = f"({cls.__bases__[0].__name__})"
    elif is_built_by_users and not getattr(cls, "_is_protocol", False):
        made = (
            each for owner in ours for each in _node(owner).body if getattr(each, "name", "") == "__init__"
        )
        if constructor := next(made, None):
            signature = _signature(cls.__init__, constructor)
        else:
            fields = ", ".join(name for name, each in members.items() if not each.needs_doc)
            signature = f"({fields})" if is_dataclass(cls) or issubclass(cls, tuple) else f"(*, {fields})"
    return Entry(
        cls.__name__, signature, ast.get_docstring(_node(cls)) or "", members=tuple(members.values())
    )


def entries(module: str) -> Iterator[tuple[bool, Entry]]:
    """Each with whether the module exports it."""
    for path, options in MODULES[module].items():
        home, _, name = path.rpartition(".")
        thing = getattr(importlib.import_module(home), name)
        if inspect.isclass(thing):
            is_built_by_users = options.get("merge_init_into_class", True)
            entry = _class(thing, is_built_by_users=is_built_by_users, only=options.get("members"))
        elif not inspect.isfunction(thing):
            entry = Entry(name, needs_doc=False)
        else:
            entry = Entry(name, _signature(thing, _node(thing)), inspect.getdoc(thing) or "")
        yield home == module, entry


def pin() -> str:
    lines = []
    for module in MODULES:
        for is_exported, entry in entries(module):
            lines.append(f"{module}{'.' if is_exported else ' uses '}{entry.name}{entry.signature}")
            lines += [f"    {each.name}{each.signature}" for each in entry.members]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PIN.write_text(pin(), encoding="utf-8")
