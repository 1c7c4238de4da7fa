"""A scene has few of a game's kinds, so most loops of a tick are empty in it. Leaving them out saves time."""

from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.ir import walk

_WRITES = (ir.Store, ir.Create, ir.Sweep, ir.Fault)


class Pruner:
    def __init__(self, procedure: ir.Procedure) -> None:
        self.procedure = procedure
        statements = list(walk.statements(procedure.body))
        visited = [each.sprite for each in statements if isinstance(each, ir.ForEach)]
        visited += [
            arm.sprite for each in statements if isinstance(each, ir.ForTouching) for arm in each.arms
        ]
        self._visited = frozenset(each.kind for each in visited)
        self._created = frozenset(each.sprite.kind for each in statements if isinstance(each, ir.Create))
        self._pruned: dict[frozenset[str], ir.Procedure | None] = {}

    def among(self, kinds: frozenset[str]) -> ir.Procedure | None:
        """The procedure for a world with no other kinds. None if it can change nothing there."""
        kinds &= self._visited
        if kinds not in self._pruned:
            body = _pruned(self.procedure.body, kinds | self._created)
            writes = any(isinstance(each, _WRITES) for each in walk.statements(body))
            self._pruned[kinds] = replace(self.procedure, body=body) if writes else None
        return self._pruned[kinds]


def _pruned(block: ir.Block, kinds: frozenset[str]) -> ir.Block:
    kept = []
    for statement in block:
        if isinstance(statement, ir.ForEach) and statement.sprite.kind not in kinds:
            continue
        if isinstance(statement, ir.ForTouching):
            statement = replace(
                statement, arms=tuple(arm for arm in statement.arms if arm.sprite.kind in kinds)
            )
        statement = walk.with_blocks(statement, lambda inner: _pruned(inner, kinds))
        if not isinstance(statement, ir.If | ir.ForEach | ir.ForTouching) or any(walk.blocks(statement)):
            kept.append(statement)
    return tuple(kept)
