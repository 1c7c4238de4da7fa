"""py-vgdl lists types as they first appear in the level. One program serves all levels, so that is data."""

from collections.abc import Callable
from typing import Any

from counterplay.ir.language import staged
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.world import World


def _is_last(kind: Kind) -> bool:
    return kind.sprite_class.name == "Immutable"


@staged
def comes_before(world: World, one: Kind, other: Kind) -> bool:
    """Types that the level lacks follow in file order, and Immutable ones come last of all."""
    if _is_last(one) != _is_last(other):
        return _is_last(other)
    if one.line < other.line:
        return world.appearance[one] <= world.appearance[other]
    return world.appearance[one] < world.appearance[other]


@staged
def in_turn(
    world: World, kinds: tuple[Kind, ...], is_ranked: bool, visit: Callable[..., None], *arguments: Any
) -> None:
    """Call `visit(world, kind, *arguments)` for each kind: in the level's order, if that can matter."""
    if not is_ranked or len(kinds) < 2:
        for kind in kinds:
            visit(world, kind, *arguments)
        return
    places: tuple[int, ...] = ()
    for kind in kinds:
        place = 0
        for other in kinds:
            place += 1 if other is not kind and comes_before(world, other, kind) else 0
        places += (place,)
    turn = 0
    while turn < len(kinds):
        for index, member in enumerate(kinds):
            if places[index] == turn:
                visit(world, member, *arguments)
        turn += 1
