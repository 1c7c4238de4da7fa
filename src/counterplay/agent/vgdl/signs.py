"""How a write in the IR looks to the player. The view and the truth must agree on it."""

from counterplay.agent.mechanics import (
    APPEARS,
    BECOMES,
    CHANGES_SPEED,
    EDGE,
    MOVED,
    NOTHING,
    PUT_BACK,
    TURNS,
    VANISHES,
    Effect,
)
from counterplay.agent.vgdl.names import PLAYER, Names
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase, Role

OWN_PHASES = ("act", "update")
RULE_PHASES = ("timed", "edge", "collision")
SCORE_FIELD = Role.SCORE.of(PLAYER)
SUCCESSION_FIELD = "successors"
"""Written just before the sprite that replaces this one is created."""

_VERBS = {"alive": VANISHES, "present": VANISHES, "orientation": TURNS, "speed": CHANGES_SPEED}


def verb_of(store: ir.Store) -> str | None:
    """None for health, resources and all that cannot be seen."""
    if store.field.role is not Role.POSITION:
        return _VERBS.get(store.field.name)
    undoes = isinstance(store.value, ir.Load) and store.value.field.role is Role.LAST_POSITION
    return PUT_BACK if undoes else MOVED


def birth(names: Names, new: str, old: str = "") -> Effect | None:
    """How it looks when a `new` is created, in the place of an `old` if one is given."""
    if not names.shows(old):
        return Effect(names[new], APPEARS) if names.shows(new) else None
    if not names.shows(new):
        return Effect(names[old], VANISHES)
    return None if new == old else Effect(names[old], BECOMES, names[new])


def parties(names: Names, first: str, second: str, phase: str) -> tuple[str, str]:
    """Who is seen to touch, a visible sprite first. '' stands for no sprite."""
    one, other = names.seen(first), names.seen(second)
    if one == NOTHING:
        return other, NOTHING
    return one, EDGE if phase is Phase.EDGE else other
