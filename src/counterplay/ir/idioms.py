"""Forms that several analyses look for. Each is recognised here alone."""

from collections.abc import Iterable

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role


def is_world_field(node: object, role: Role) -> bool:
    """Whether a node loads or stores a field of the world with this role."""
    return isinstance(node, ir.Load | ir.Store) and not node.sprite and node.field.role is role


def player_tested(test: ir.Expr) -> tuple[ir.Local, ir.Field] | None:
    """The sprite and the world's field in a test of whether a sprite is some player's avatar."""
    if not (isinstance(test, ir.Op) and test.name == "eq"):
        return None
    for own, held in (test.arguments, test.arguments[::-1]):
        if not (isinstance(own, ir.Load) and isinstance(held, ir.Load)):
            continue
        if own.sprite and own.field.role is Role.ID and is_world_field(held, Role.AVATAR):
            return own.sprite, held.field
    return None


def controller(sprite: ir.Local, body: ir.Block) -> ir.Field | None:
    """The world's field that picks the one sprite for which a loop's body does anything."""
    if len(body) != 1 or not isinstance(guard := body[0], ir.If) or guard.otherwise:
        return None
    test = guard.condition
    tested = player_tested(test.arguments[0]) if isinstance(test, ir.Op) and test.name == "and" else None
    return tested[1] if tested and tested[0] is sprite else None


def moves(statement: ir.Statement) -> ir.Local | None:
    """The sprite whose box a statement writes, if it writes one."""
    is_move = isinstance(statement, ir.Store) and statement.field in (ir.POSITION, ir.SIZE)
    return statement.sprite if isinstance(statement, ir.Store) and is_move else None


def moved_kinds(statements: Iterable[ir.Statement], *, besides: Iterable[ir.Local] = ()) -> set[str]:
    spared = set(besides)
    return {sprite.kind for each in statements if (sprite := moves(each)) and sprite not in spared}


def has_own_box(loop: ir.ForTouching) -> bool:
    """Whether a loop looks for what touches its subject itself, as opposed to a box near it."""
    # A size that has been folded is the one that the sprite's record holds.
    is_own_size = has_cell_sized_box(loop) or loop.size == ir.Load(loop.subject, ir.SIZE)
    return is_own_size and loop.position == ir.Load(loop.subject, ir.POSITION)


def has_cell_sized_box(loop: ir.ForTouching) -> bool:
    return isinstance(loop.size, ir.Load) and loop.size.field.per_level
