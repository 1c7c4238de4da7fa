"""What the parts of a program mean, so that nothing outside the mechanisms goes by a name of theirs."""

from enum import StrEnum


class Phase(StrEnum):
    """In the order of a tick."""

    CLEAR = "clear"  # transient fields go back to their defaults
    ACT = "act"  # an avatar's turn
    UPDATE = "update"  # any other sprite's turn
    TIMED = "timed"
    EDGE = "edge"
    COLLISION = "collision"
    SETTLE = "settle"  # the dead leave
    COUNT = "count"
    TERMINAL = "terminal"
    OUTCOME = "outcome"
    CLOCK = "clock"
    SERVICE = "service"  # outside a tick


OWN_TURNS = (Phase.ACT, Phase.UPDATE)
INTERACTIONS = (Phase.TIMED, Phase.EDGE, Phase.COLLISION)


class Role(StrEnum):
    """A meaning that holds in every dialect. The IR names such a field, as its role and then any key."""

    POSITION = "position"
    SIZE = "size"
    ID = "id"
    LINEAGE = "lineage"
    ALIVE = "alive"
    PRESENT = "present"  # still in the world, for a sprite that stays there when it is killed
    ORIENTATION = "orientation"
    ROTATION = "rotation"  # where it points, in radians, which need not be the way that it moves
    SPEED = "speed"
    HEALTH = "health"
    RESOURCE = "resource"  # by name
    LAST_POSITION = "last_position"  # where undoing its move puts it
    LAST_SIZE = "last_size"
    PLAYER = "player"
    DUE = "due"  # when a timer fires

    TIME = "time"
    ACTION = "action"  # by player, as are the next four
    PLAYED = "played"
    SCORE = "score"
    OUTCOME = "outcome"
    AVATAR = "avatar"  # its id
    SWITCH = "rule"  # by line
    COUNTER = "counter"  # by number, as is the next
    TERMINAL = "terminal"
    COUNT = "count"  # by kind
    ENDED = "ended"
    TRUNCATED = "truncated"
    CROWDED = "crowded"  # a limit on sprites has refused one
    KILLS = "kills"  # since the last sweep
    PARAMETER = "parameter"  # of a rule or a termination, named after it: `rule.12.prob`

    # Variables of the causal model that no field stores.
    TYPE = "type"
    NOISE = "noise"

    def of(self, key: object) -> str:
        """The name of one entry, such as `score.0`."""
        return f"{self}.{key}"


_BY_FAMILY = {role.value: role for role in Role}


def family_of(name: str) -> str:
    """A field's name without its key: `resource` for `resource.key`."""
    return name.partition(".")[0]


def key_of(name: str) -> str:
    return name.partition(".")[2]


def role_of(name: str) -> Role | None:
    """For code that holds only a field's name."""
    role = _BY_FAMILY.get(family_of(name))
    return Role.PARAMETER if role in (Role.SWITCH, Role.TERMINAL) and "." in key_of(name) else role
