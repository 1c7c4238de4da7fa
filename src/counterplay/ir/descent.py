"""Which kinds of sprite can come from which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from counterplay.ir import nodes as ir
from counterplay.ir import walk


def may_keep_lineage(create: ir.Create) -> bool:
    """Whether the newborn can be its parent in another form."""
    if isinstance(create.tag, ir.Const):
        return create.tag.value < 0
    return not (isinstance(create.tag, ir.Op) and create.tag.name == "tag")


class Descent:
    def __init__(self, program: ir.Program) -> None:
        self._creates: dict[str, set[str]] = defaultdict(set)
        """By the parent's kind, which is '' where a birth has no parent."""
        self._becomes: dict[str, set[str]] = defaultdict(set)
        for procedure in program.tick:
            definitions: dict[ir.Local, ir.Expr] = {}
            for statement in walk.statements(procedure.body):
                if isinstance(statement, ir.Assign):
                    definitions[statement.target] = statement.value
                elif isinstance(statement, ir.Create):
                    parent = statement.parent
                    while isinstance(parent, ir.Local):
                        parent = definitions[parent]
                    kind = parent.sprite.kind if isinstance(parent, ir.Load) and parent.sprite else ""
                    self._creates[kind].add(statement.sprite.kind)
                    self._becomes[kind].update([statement.sprite.kind] * may_keep_lineage(statement))

    def children(self, kind: str) -> list[str]:
        """What a sprite that starts as this kind can create, in any form that it takes."""
        return sorted({child for form in _closure([kind], self._becomes) for child in self._creates[form]})

    def reachable(self, kinds: Iterable[str]) -> set[str]:
        """These kinds, and all that can arise among them."""
        return _closure(["", *kinds], self._creates)


def _closure(start: Iterable[str], successors: Mapping[str, set[str]]) -> set[str]:
    found = list(start)
    for kind in found:
        found += successors.get(kind, set()).difference(found)
    return set(found)
