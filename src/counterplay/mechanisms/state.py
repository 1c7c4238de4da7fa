"""Every variable that a sprite or the world can have. A game keeps only those that its rules use."""

from counterplay.ir import nodes as ir
from counterplay.ir.language import Entity, Point, Table, Variable
from counterplay.mechanisms.kinds import NONE, RIGHT, Kind

ORIGIN = Point(0, 0)
NEVER = 2**31 - 1


class Sprite(Entity):
    """A sprite of a kind that is known at compile time."""

    local: ir.Local

    position = Variable[Point](ir.POSITION)
    size = Variable[Point](ir.SIZE)
    id = Variable[int](ir.ID)
    lineage = Variable[int](ir.LINEAGE)
    alive = Variable(True, observed=True)
    present = Variable(True, observed=True)
    """An avatar stays present when it is killed; only being removed or replaced ends that."""
    orientation = Variable(NONE, observed=True)
    speed = Variable(0.0, observed=True)
    health = Variable(0, observed=True)
    resource = Table(0, observed=True)

    last_position = Variable(ORIGIN)
    last_size = Variable(ORIGIN)
    since_move = Variable(0, minimum=0)
    """Updates since the last move, counted from the `lastmove` parameter if that is negative."""
    is_new = Variable(True)
    is_oriented = Variable(False)
    time_to_live = Variable(-1)
    gravity = Variable(0.0)
    rotation = Variable(0.0)
    on_ground = Variable(False)
    pulled = Table(False, transient=True)

    age = Variable(0)
    first_update = Variable(-1)
    spawned = Variable(0, minimum=0)
    product = Variable(-1)
    """The id of the type that `stype` means now."""
    missile = Table(-1)

    held_direction = Variable(NONE)
    held_for = Variable(0, minimum=0)
    has_quarry = Variable(False)
    quarry = Variable(-1, causal=False)
    quarry_position = Variable(ORIGIN)
    quarry_size = Variable(ORIGIN)
    has_seen = Variable(False)
    last_seen = Variable(ORIGIN)

    facing = Variable(0.0)
    facing_direction = Variable(RIGHT)
    last_cast = Variable(0)
    is_copy = Variable(False, causal=False)
    player = Variable(0, causal=False)
    successors = Variable(0, causal=False)

    due = Variable(0)
    """When an entry of the timer queue fires."""

    def __init__(self, kind: Kind, name: str = "sprite") -> None:
        self.kind = kind
        self.traits = kind.traits
        self.local = ir.Local(name, ir.Type.SPRITE, kind.name)


STARTS_AS = {
    **{name: name for name in ("orientation", "speed", "is_oriented", "gravity", "rotation", "on_ground")},
    **{name: name for name in ("age", "facing")},
    "health": "healthPoints",
    "is_new": "isFirstTick",
    "time_to_live": "timeToLive",
    "facing_direction": "facing_dir",
    "last_cast": "last_block_time",
}
"""The parameter from which each of these variables starts, if the sprite's class has it."""


def initial_values(kind: Kind) -> dict[str, object]:
    """The variables that start from a parameter."""
    parameters = {**vars(kind.traits), **kind.own}
    return {
        **{variable: parameters[name] for variable, name in STARTS_AS.items() if name in parameters},
        "since_move": max(kind.traits.lastmove, 0),
        "product": kind.stype.id if kind.stype else -1,
        **{f"missile.{slot}": each.id for slot, each in enumerate(kind.own.get("stypeMissile") or ())},
    }


class Globals(Entity):
    time = Variable[int](ir.TIME)
    action = Table(0, given=True)
    rule = Table(True, given=True)
    block = Variable(1, given=True, per_level=True)
    """Pixels to a cell."""
    cell = Variable[Point](ir.CELL)
    """The size of a cell: `block` by `block`."""
    screen = Variable[Point](ir.SCREEN)

    score = Table(0.0, observed=True)
    outcome = Table(-1, observed=True)
    counter = Table(0, observed=True)
    count = Table(0, minimum=0)
    terminal = Table(False, observed=True)
    may_end = Variable(True)
    shield = Table(False, transient=True)
    interrupted = Table(False, transient=True)
    gate_flipped = Table(False)
    """Whether a rule's gate differs from its parameter: a firing that warns keeps the last one's."""

    ended = Variable(False, observed=True, causal=False)
    truncated = Variable(False, observed=True, causal=False)
    escaped = Variable(False, observed=True, causal=False)
    played = Table(0, observed=True, causal=False)
    """The action after the availability filter."""
    log = Variable(0, observed=True, causal=False)
    crowded = Variable(False, observed=True, causal=False)
    """Whether the reference's limit on sprites has refused one."""
    avatar = Table(-1, observed=True, causal=False)
    """The id of each player's avatar."""
    vacant_from = Table(NEVER, causal=False)
    """The tick from which a player has no avatar, not even a dead one."""
    next_id = Variable(0, observed=True, causal=False)
    next_timer = Variable(0, causal=False)
    total = Variable(0, causal=False)
    kills = Variable(0, causal=False)
    made = Table(False, causal=False)
    avatars_placed = Variable(0, causal=False)

    # The arguments of the services.
    request_kind = Variable(0, given=True, causal=False)
    request_position = Variable(ORIGIN, given=True, causal=False)
    request_lineage = Variable[int](ir.Field("request_lineage", ir.Type.KEY, 0, causal=False, given=True))
