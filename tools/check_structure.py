"""Refuse an import cycle among modules, and the use of another package's private names.

Imports inside functions and under TYPE_CHECKING count like any other.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import grimp
import networkx as nx

SOURCE = Path(__file__).parents[1] / "src" / "counterplay"
_OF_NAMED_TUPLES = {"_asdict", "_fields", "_make", "_replace"}


def cycles() -> Iterator[str]:
    imports = grimp.build_graph("counterplay", cache_dir=None)
    graph = nx.DiGraph(
        (module, imported)
        for module in imports.modules
        for imported in imports.find_modules_directly_imported_by(module)
    )
    for modules in nx.strongly_connected_components(graph):
        if len(modules) > 1:
            yield "import cycle: " + " -> ".join(one for one, _ in nx.find_cycle(graph.subgraph(modules)))


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__") and name not in _OF_NAMED_TUPLES


def _defined(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from [node.attr] if ast.unparse(node.value) == "self" else []


def trespasses(source: Path = SOURCE) -> Iterator[str]:
    """A private attribute must be one that its user's own package defines."""
    trees = {file: ast.parse(file.read_text(encoding="utf-8")) for file in sorted(source.rglob("*.py"))}
    packages = {file: file.relative_to(source).parts[0].removesuffix(".py") for file in trees}
    own = defaultdict(set)
    for file, tree in trees.items():
        own[packages[file]].update(_defined(tree))
    ours = set().union(*own.values())
    for file, tree in trees.items():
        foreign = ours - own[packages[file]]
        for node in ast.walk(tree):
            names = []
            if isinstance(node, ast.Attribute) and node.attr in foreign:
                names = [node.attr]
            elif isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[1:2] != [packages[file]]:
                names = [each.name for each in node.names if each.name != "_support"]
            for name in filter(_is_private, names):
                yield f"{file.relative_to(source)}:{node.lineno}: {name} is private to another package"


if __name__ == "__main__":
    sys.exit("\n".join([*cycles(), *trespasses()]) or None)
