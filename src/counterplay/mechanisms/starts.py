"""What starts from a parameter: the variables of a new sprite, and the first wait of a timed rule."""

from collections.abc import Mapping
from typing import Any, cast

from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.language import Point, Vector, as_vector, lift, operate, trunc
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import NONE
from counterplay.mechanisms.parameters import Place
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.state import STARTS_AS, Sprite, starting_values
from counterplay.mechanisms.world import World

READ_AT_THE_START = frozenset(
    {*STARTS_AS.values(), "maxHealthPoints", "lastmove", "wMult", "hMult", "timer", "nextExecution"}
)
"""The parameters that `first_state` depends on."""


def size_of(cell: Point, across: float, down: float) -> Point:
    return trunc(operate("mul", as_vector(cell), Vector(across, down)))


def first_due(timer: int, next_execution: int) -> int:
    """Quirk of TimeEffect.TimeEffect: nextExecution only says whether to wait; `timer` says for how long."""
    return operate("select", operate("eq", next_execution, -1), -1, timer)


def start_from_open_parameters(world: World, new: Sprite) -> None:
    for name, value in starting_values({**vars(new.traits), **new.own}).items():
        if not isinstance(lift(value), ir.Const) and name not in new.kind.open:
            world.store(getattr(new, name), value)


def as_read(book: Rulebook, place: Place, value: Any) -> Any:
    """A type that has an orientation is oriented, whatever it says."""
    return (
        value or book.kinds[place.owner].traits.orientation != NONE if place.name == "is_oriented" else value
    )


def first_state(book: Rulebook, owner: str, values: Mapping[str, Any], block: int) -> dict[ir.Slot, ir.Value]:
    """What a level starts with, if a type or a line has these values in the place of the text's."""
    starts: dict[ir.Slot, Any] = {}
    if kind := book.kinds.get(owner):
        given = {**vars(kind.traits), **kind.own, **values}
        size = size_of(Point(block, block), given["wMult"], given["hMult"])
        if cast(ir.Const, size).value[1] == 0 and "hMult" in values:
            raise InterventionError(f"that leaves each {owner} less than a pixel high")
        starts = {(owner, name): each for name, each in {**starting_values(given), Role.SIZE: size}.items()}
    for rule in book.timers:
        if rule.timed and rule.queue and Role.SWITCH.of(rule.line) == owner:
            given = {**rule.written, **values}
            starts[rule.queue.name, Role.DUE] = first_due(given["timer"], given["nextExecution"])
    return {slot: cast(ir.Const, lift(value)).value for slot, value in starts.items()}
