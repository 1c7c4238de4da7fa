"""Facts about a program's loops that decide how they can be run."""

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.expressions import op
from counterplay.ir.idioms import has_own_box, moved_kinds
from counterplay.ir.passes.conditions import preconditions, terms


def outer_loops(block: ir.Block) -> list[ir.ForEach]:
    """The loops in which a procedure does all its work; none if it does some outside them."""
    loops, pending = [], list(block)
    while pending:
        match statement := pending.pop():
            case ir.ForEach():
                loops.append(statement)
            case ir.If():
                pending += (*statement.then, *statement.otherwise)
            case ir.Assign():
                pass
            case _:
                return []
    return loops


def only_partners(loop: ir.ForEach) -> list[str]:
    """The kinds that a sprite must touch for the loop's body to do anything; none if there are no such."""
    match loop.body:
        case (ir.ForTouching() as inner,) if inner.subject is loop.sprite and has_own_box(inner):
            return [arm.sprite.kind for arm in inner.arms]
    return []


def acts_only_at_the_edge(loop: ir.ForEach) -> bool:
    """Whether the body leaves the world alone for a cell-sized sprite that is wholly on the screen."""
    if not loop.body or not isinstance(loop.body[-1], ir.If):
        return False
    # A draw or an offer before the test would take a step of the reference's stream.
    if not all(isinstance(each, ir.Assign) for each in loop.body[:-1]):
        return False
    corner, zero = ir.Load(loop.sprite, ir.POSITION), ir.Const(0, ir.Type.INT)
    cell, screen = ir.Load(None, ir.CELL), ir.Load(None, ir.SCREEN)
    edges = [op("lt", op(axis, corner), zero) for axis in "xy"]
    edges += [op("gt", op(axis, op("add", corner, cell)), op(axis, screen)) for axis in "xy"]
    return any(all(term in edges for term in terms(test, "or")) for test in preconditions(loop.body))


def is_solitary(loop: ir.ForEach) -> bool:
    """Whether each sprite has its turn, searches for no contact, and moves or makes no other of its kind."""
    inside = list(walk.statements(loop.body))
    affected = moved_kinds(inside, besides=[loop.sprite])
    affected |= {each.sprite.kind for each in inside if isinstance(each, ir.Create)}
    searches = any(isinstance(each, ir.ForTouching) for each in inside)
    return loop.before is None and loop.sprite.kind not in affected and not searches


def needs_one_hit(loop: ir.ForTouching, arm: ir.Arm) -> bool:
    """Whether any hit has the same effect as any other, or as several: stepping back, for one."""
    match arm.body:
        case (ir.If(condition, then, ()),) if all(isinstance(each, ir.Store | ir.Fire) for each in then):
            stores = [each for each in then if isinstance(each, ir.Store)]
        case _:
            return False
    retest = ir.Op(
        "overlap", (loop.position, loop.size, ir.Load(arm.sprite, ir.POSITION), loop.size), ir.Type.BOOL
    )
    tests = [each for each in terms(condition, "and") if each != retest]
    sources = [each for each in walk.leaves(*(store.value for store in stores)) if isinstance(each, ir.Load)]
    read: list[ir.Load | ir.Store] = [
        *stores,
        *sources,
        *(each for each in walk.leaves(*tests) if isinstance(each, ir.Load)),
    ]
    is_anonymous = all(each.sprite is not arm.sprite for each in read)
    return is_anonymous and {each.field for each in sources}.isdisjoint(each.field for each in stores)


def keeps_its_hits(loop: ir.ForTouching) -> bool:
    """Whether each sprite can be tested when its turn comes, since no earlier turn moves or creates it."""
    inside = list(walk.statements((loop,)))
    disturbed = moved_kinds(inside, besides=[loop.subject, *(arm.sprite for arm in loop.arms)])
    if loop.before is None:
        disturbed |= {each.sprite.kind for each in inside if isinstance(each, ir.Create)}
    return disturbed.isdisjoint(arm.sprite.kind for arm in loop.arms)
