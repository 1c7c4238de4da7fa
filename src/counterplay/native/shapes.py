"""Facts about a program's loops that decide how they can be run."""

from collections.abc import Iterable

from counterplay.ir import nodes as ir
from counterplay.ir import walk


def moves(statement: ir.Statement) -> ir.Local | None:
    """The sprite whose box a statement writes, if it writes one."""
    is_move = isinstance(statement, ir.Store) and statement.field.name in ("position", "size")
    return statement.sprite if isinstance(statement, ir.Store) and is_move else None


def moved_kinds(statements: Iterable[ir.Statement], *, besides: Iterable[ir.Local] = ()) -> set[str]:
    spared = set(besides)
    return {sprite.kind for each in statements if (sprite := moves(each)) and sprite not in spared}


def only_partners(loop: ir.ForEach) -> list[str]:
    """The kinds that a sprite must touch for the loop's body to do anything; none if there are no such."""
    match loop.body:
        case (ir.ForTouching(subject, ir.Load(owner, ir.POSITION), ir.Load(sized, size), arms),):
            # A size that has been folded is the one that the sprite's record holds.
            is_own_box = owner is loop.sprite and (size.per_level or (sized is owner and size == ir.SIZE))
            return [arm.sprite.kind for arm in arms] if subject is loop.sprite and is_own_box else []
    return []


def has_cell_sized_box(loop: ir.ForTouching) -> bool:
    return isinstance(loop.size, ir.Load) and loop.size.field.per_level


def keeps_its_hits(loop: ir.ForTouching) -> bool:
    """Whether each sprite can be tested when its turn comes, since no earlier turn moves or creates it."""
    inside = list(walk.statements((loop,)))
    disturbed = moved_kinds(inside, besides=[loop.subject, *(arm.sprite for arm in loop.arms)])
    if loop.before is None:
        disturbed |= {each.sprite.kind for each in inside if isinstance(each, ir.Create)}
    return disturbed.isdisjoint(arm.sprite.kind for arm in loop.arms)
