"""Finding what must hold for a block to do anything, and testing it first.

Under keyed noise a draw changes nothing, so a chaser on its cooldown need not look for its prey.
"""

from collections import Counter
from collections.abc import Iterator

from counterplay.ir import nodes as ir
from counterplay.ir import walk

_QUIET = (ir.Assign, ir.Draw, ir.Offer, ir.Skip, ir.If, ir.ForEach)
_MAY_TRAP = ("quotient", "remainder", "route")


def terms(expression: ir.Expr, joiner: str) -> Iterator[ir.Expr]:
    """The operands of a chain of `and`s, or of `or`s."""
    if isinstance(expression, ir.Op) and expression.name == joiner:
        for argument in expression.arguments:
            yield from terms(argument, joiner)
    else:
        yield expression


def preconditions(block: ir.Block) -> list[ir.Expr]:
    """Tests that can be made before the block. If one fails, it only sets locals and makes draws."""
    assigned = Counter(_targets(block))
    definitions: dict[ir.Local, ir.Expr] = {}
    found: list[ir.Expr] = []
    while block and all(map(_is_quiet, block[:-1])):
        for each in block[:-1]:
            if isinstance(each, ir.Assign) and assigned[each.target] == 1:
                definitions[each.target] = walk.substituted(each.value, definitions)
        last = block[-1]
        if not isinstance(last, ir.If) or last.otherwise:
            break
        found.extend(terms(walk.substituted(last.condition, definitions), "and"))
        block = last.then
    return [test for test in found if _can_go_first(test, assigned)]


def hoist_conditions(body: ir.Block) -> ir.Block:
    """A procedure's body, skipping the draws and searches whose result would not be used."""
    mentions = _mentions(body)

    def hoisted(original: ir.Block) -> ir.Block:
        block = tuple(walk.with_blocks(each, hoisted) for each in original)
        start = len(block) - 1
        while start > 0 and _is_quiet(block[start - 1]):
            start -= 1
        tail = block[start:]
        if not any(isinstance(each, ir.Draw | ir.ForEach) for each in walk.statements(tail[:-1])):
            return block
        inside = _mentions(original[start:])
        is_closed = all(inside[each] == mentions[each] for each in (*_targets(tail), *inside.keys() & {None}))
        for test in preconditions(tail) if is_closed else ():
            if any(isinstance(leaf, ir.Load) and leaf.sprite for leaf in walk.leaves(test)):
                return (*block[:start], ir.If(test, tail))
        return block

    return hoisted(body)


def _is_quiet(statement: ir.Statement) -> bool:
    return all(isinstance(each, _QUIET) for each in walk.statements((statement,)))


def _targets(block: ir.Block) -> Iterator[ir.Local]:
    return (each.target for each in walk.statements(block) if isinstance(each, ir.Assign | ir.Draw))


def _mentions(block: ir.Block) -> Counter[ir.Local | None]:
    """How often each local is set or read. None stands for the list of offers."""
    mentions: Counter[ir.Local | None] = Counter(_targets(block))
    for each in walk.statements(block):
        mentions.update(leaf for leaf in walk.leaves(*walk.operands(each)) if isinstance(leaf, ir.Local))
        if isinstance(each, ir.Offer) or (isinstance(each, ir.Draw) and each.site.law is ir.Law.OFFERED):
            mentions[None] += 1
    return mentions


def _may_trap(expression: ir.Expr) -> bool:
    """Whether it could crash if it were evaluated ahead of the tests that guard it."""
    if isinstance(expression, ir.Op):
        return expression.name in _MAY_TRAP or any(map(_may_trap, expression.arguments))
    return isinstance(expression, ir.Lookup) and _may_trap(expression.index)


def _can_go_first(test: ir.Expr, assigned: Counter[ir.Local]) -> bool:
    reads_its_own = any(isinstance(leaf, ir.Local) and leaf in assigned for leaf in walk.leaves(test))
    return not (reads_its_own or _may_trap(test))
