"""Every variable that a sprite or the world can have. A game keeps only those that its rules use."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from counterplay.ir import nodes as ir
from counterplay.ir.language import Entity, Place, Point, Table, Variable, operate
from counterplay.ir.roles import Role
from counterplay.mechanisms.declarations import Declared
from counterplay.mechanisms.kinds import CONT, NONE, RIGHT, Kind, Traits
from counterplay.mechanisms.parameters import Opened, sprite_field

ORIGIN = Point(0, 0)
NEVER = 2**31 - 1


class Sprite(Entity):
    """A sprite of a kind that is known at compile time."""

    local: ir.Local

    position = Variable[Point](ir.POSITION)
    size = Variable[Point](ir.SIZE)
    id = Variable[int](ir.ID)
    lineage = Variable[int](ir.LINEAGE)
    alive = Variable(True, observed=True, role=Role.ALIVE)
    present = Variable(
        True,
        observed=True,
        role=Role.PRESENT,
        description="false once an avatar has been replaced or removed, and not merely killed.",
    )
    orientation = Variable(NONE, observed=True, role=Role.ORIENTATION)
    speed = Variable(0.0, observed=True, role=Role.SPEED)
    health = Variable(0, observed=True, role=Role.HEALTH)
    resource = Table(0, observed=True, role=Role.RESOURCE)

    last_position = Variable(
        ORIGIN, role=Role.LAST_POSITION, description="where a sprite was when its latest update began."
    )
    last_size = Variable(
        ORIGIN, role=Role.LAST_SIZE, description="a sprite's size when its latest update began."
    )
    since_move = Variable(0, minimum=0, description="the updates since a sprite last moved.")
    """Updates since the last move, counted from the `lastmove` parameter if that is negative."""
    is_new = Variable(True, description="true until a sprite's first update, in which it does not drift.")
    is_oriented = Variable(False, description="whether a sprite drifts along its orientation.")
    time_to_live = Variable(
        -1, description="the updates that a sprite has left, or -1 if they are not counted."
    )
    gravity = Variable(0.0, description="how hard a sprite is pulled down.")
    rotation = Variable(
        0.0, role=Role.ROTATION, description="the angle at which a sprite points, in radians."
    )
    on_ground = Variable(False, description="whether a sprite stands on something solid.")
    pulled = Table(
        False,
        transient=True,
        description="whether the rule on that line has carried the sprite along in this tick.",
    )

    age = Variable(0, description="the updates that a sprite has had.")
    first_update = Variable(-1, description="the time of a spawner's first update, and -1 before it.")
    spawned = Variable(0, minimum=0, description="how many sprites a spawner has created.")
    product = Variable(
        -1, holds_type=True, description="the type that a spawner creates, or that a portal leads to."
    )
    missile = Table(-1, holds_type=True, description="one of the types that a spawner picks from.")

    held_direction = Variable(NONE, description="the direction that a sprite last chose at random.")
    held_for = Variable(
        0, minimum=0, description="the updates for which a sprite has kept its held_direction."
    )
    has_quarry = Variable(False, description="whether a chaser has picked a sprite to follow.")
    quarry = Variable(-1, causal=False, description="the sprite that a chaser follows.")
    quarry_position = Variable(ORIGIN, description="where a chaser's quarry last was.")
    quarry_size = Variable(ORIGIN, description="the size that a chaser's quarry last had.")
    has_seen = Variable(False, description="whether a chaser has ever had a route to its quarry.")
    last_seen = Variable(ORIGIN, description="where a chaser last had a route to.")

    facing = Variable(0.0, description="which way round a car drives.")
    facing_direction = Variable(RIGHT, description="the side on which an avatar casts.")
    last_cast = Variable(0, description="the time since an avatar last cast.")
    is_copy = Variable(False, causal=False, description="false for the first sprite of a type.")
    player = Variable(0, causal=False, role=Role.PLAYER, description="the player that an avatar belongs to.")
    successors = Variable(0, causal=False, description="how many sprites have taken a sprite's place.")

    is_newborn = Variable(
        False,
        transient=True,
        description="whether a sprite was created in this tick, before its type's turn.",
    )
    is_queued = Variable(
        False, transient=True, description="whether a sprite joins the game only as this tick ends."
    )
    spawns = Table(False, transient=True, description="whether a sprite has asked for a birth in this tick.")
    spawns_at = Table(ORIGIN, transient=True, description="where it has asked for that birth.")
    change = Table(0, transient=True, description="the sum of the changes of a resource that are queued.")
    floor = Table(0, transient=True, description="the least that those changes leave of the resource.")
    headroom = Table(0, transient=True, description="the least that they leave it short of its limit.")
    pusher = Variable(
        -1, transient=True, description="the id of the sprite that has pushed it in this tick, or -1."
    )
    has_shifted = Variable(
        False, transient=True, description="whether a sprite has left its last position in this tick."
    )
    has_teleported = Variable(
        False, transient=True, description="whether a sprite's latest move in this tick was to an exit."
    )
    has_had = Table(
        False, transient=True, description="whether a sprite has had that effect, which acts once a tick."
    )
    has_ammo_entry = Variable(False, description="whether a rule has ever looked at an avatar's ammunition.")
    is_airborne = Variable(False, description="whether a sprite has left the ground.")
    is_removed = Variable(
        False, transient=True, description="whether a sprite has been taken out in this tick, and not killed."
    )
    is_member = Table(
        False, transient=True, description="whether a sprite lived when this tick first listed that group."
    )
    noted = Variable(
        -1, transient=True, description="a sprite's index in its type's list if it is hit, and otherwise -1."
    )
    serial = Variable(0, description="a sprite's serial number, which it may share with others of its type.")

    due = Variable(0, role=Role.DUE, description="the time at which an entry of the timer queue fires.")

    def __init__(self, kind: Kind, name: str = "sprite") -> None:
        self.kind, self.local = kind, ir.Local(name, ir.Type.SPRITE, kind.name)
        self.traits, self.own = kind.traits, kind.own
        if loads := {name: ir.Load(self.local, field) for name, field in kind.open.items()}:
            self.traits = cast(Traits, Opened(kind.traits, loads))
            self.own = {name: loads.get(name, value) for name, value in kind.own.items()}

    @property
    def on_grid(self) -> bool:
        return operate("ne", self.traits.physicstype, CONT)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Place:
            if name not in self.kind.kept:
                raise AttributeError(
                    f"a sprite has no field {name!r}: a mechanism declares its own in `keeps`"
                )
            return Place(self.local, self.kind.kept[name])


ARE_VARIABLES = ("orientation", "speed", "gravity", "rotation", "on_ground", "age", "facing")
"""The parameters that are set as any variable is."""
STARTS_AS = {
    **{name: name for name in (*ARE_VARIABLES, "is_oriented")},
    "health": "healthPoints",
    "is_new": "isFirstTick",
    "time_to_live": "timeToLive",
    "facing_direction": "facing_dir",
    "last_cast": "last_block_time",
}
"""The parameter from which each of these variables starts, if the sprite's class has it."""


def field_of(parameter: Declared) -> ir.Field:
    """What holds an open parameter of a sprite. Some are variables anyway where a rule writes them."""
    variable = vars(Sprite).get(parameter.name)
    return variable.field if variable else sprite_field(parameter)


def starting_values(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The variables that start from a sprite's parameters, which are numbers or, if open, expressions."""
    points, most = parameters["healthPoints"], parameters["maxHealthPoints"]
    return {
        **{variable: parameters[name] for variable, name in STARTS_AS.items() if name in parameters},
        "health": operate("select", operate("eq", most, 0), points, operate("min", points, most)),
        "since_move": operate("max", parameters["lastmove"], 0),
    }


def initial_values(kind: Kind) -> dict[str, object]:
    """What a new sprite's fields hold, by the text."""
    parameters = {**vars(kind.traits), **kind.own}
    return {
        **starting_values(parameters),
        **{name: type(field.default)(parameters[name]) for name, field in kind.open.items()},
        "product": kind.stype.id if kind.stype else -1,
        **{f"missile.{slot}": each.id for slot, each in enumerate(kind.own.get("stypeMissile") or ())},
    }


class Globals(Entity):
    time = Variable[int](ir.TIME)
    action = Table(0, given=True, role=Role.ACTION)
    rule = Table(True, given=True, role=Role.SWITCH)
    block = Variable(1, given=True, per_level=True)
    """Pixels to a cell."""
    cell = Variable[Point](ir.CELL)
    """The size of a cell: `block` by `block`."""
    screen = Variable[Point](ir.SCREEN)

    score = Table(0.0, observed=True, role=Role.SCORE)
    outcome = Table(-1, observed=True, role=Role.OUTCOME)
    counter = Table(0, observed=True, role=Role.COUNTER)
    count = Table(0, minimum=0, role=Role.COUNT)
    terminal = Table(False, observed=True, role=Role.TERMINAL)
    may_end = Variable(
        True, description="false while a StopCounter keeps the other counters from ending the game."
    )
    shield = Table(
        False, transient=True, description="whether that effect is skipped for the rest of the tick."
    )
    interrupted = Table(
        False,
        transient=True,
        description="whether the edge rule on that line has created the type that it is going through.",
    )
    gate_flipped = Table(
        False,
        description="whether a rule's last firing left its score or counter switched from its parameter.",
    )

    is_wanted = Table(False, transient=True, description="whether a birth of that singleton is queued.")
    wanted_at = Table(ORIGIN, transient=True, description="where that singleton is to be born.")
    wanted_id = Table(0, transient=True, causal=False)
    enrolled = Table(0, description="how many sprites of that type there have been, less those that expired.")
    has_died = Table(False, description="whether an avatar of that type has been killed.")
    estate = Table(0, description="what the first avatar of that type to be killed holds of a resource.")
    appearance = Table(
        NEVER, causal=False, description="how many sprites come before the first of that type in the level."
    )

    ended = Variable(False, observed=True, causal=False, role=Role.ENDED)
    truncated = Variable(False, observed=True, causal=False, role=Role.TRUNCATED)
    escaped = Variable(False, observed=True, causal=False, at_rest=True)
    played = Table(0, observed=True, causal=False, role=Role.PLAYED)
    """The action after the availability filter."""
    log = Variable(0, observed=True, causal=False, at_rest=True)
    crowded = Variable(False, observed=True, causal=False, role=Role.CROWDED)
    """Whether the reference's limit on sprites has refused one."""
    avatar = Table(-1, observed=True, causal=False, role=Role.AVATAR)
    """The id of each player's avatar."""
    vacant_from = Table(NEVER, causal=False)
    """The tick from which a player has no avatar, not even a dead one."""
    next_id = Variable(0, observed=True, causal=False)
    next_timer = Variable(0, causal=False)
    total = Variable(0, causal=False, at_rest=True)
    kills = Variable(0, causal=False, role=Role.KILLS)
    made = Table(False, causal=False, description="whether there has ever been a sprite of that type.")
    avatars_placed = Variable(0, causal=False)

    # The arguments of the services.
    request_kind = Variable(0, given=True, causal=False)
    request_position = Variable(ORIGIN, given=True, causal=False)
    request_lineage = Variable[int](ir.Field("request_lineage", ir.Type.KEY, 0, causal=False, given=True))
