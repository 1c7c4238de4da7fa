"""Which kinds of sprite can come from which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from counterplay.ir import nodes as ir
from counterplay.ir import walk


class Descent:
    def __init__(self, program: ir.Program) -> None:
        self._creates: dict[str, set[str]] = defaultdict(set)
        """By the parent's kind, which is '' where a birth has no parent."""
        self.becomes: dict[str, dict[str, None]] = defaultdict(dict)
        """By kind, those that can take its place, in the order of the rules."""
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
                    if statement.succeeds:
                        self.becomes[statement.succeeds.kind][statement.sprite.kind] = None

    def forms(self, kind: str) -> list[str]:
        """This kind, and all that a sprite of it can become."""
        return sorted(_closure([kind], self.becomes))

    def children(self, kind: str) -> list[str]:
        """What a sprite that starts as this kind can create, in any form that it takes."""
        return sorted({child for form in self.forms(kind) for child in self._creates[form]})

    def reachable(self, kinds: Iterable[str]) -> set[str]:
        """These kinds, and all that can arise among them."""
        return _closure(["", *kinds], self._creates)


def _closure(start: Iterable[str], successors: Mapping[str, Iterable[str]]) -> set[str]:
    found = list(start)
    for kind in found:
        found += [each for each in successors.get(kind, ()) if each not in found]
    return set(found)
