"""A view is a table that says what goes where in an observation of one level.

The scenery is drawn once, into BACKGROUND, and copied from there unless the world has been edited.
"""

from counterplay.native.lowlevel import I32, I64, U8, Struct, copy, inline
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at, pool_of

VIEW = Struct()
WRITE, SIZE, WIDTH, BLANK, BACKGROUND = (VIEW.add() for _ in range(5))
"""WRITE is a function of the view, a world and where to write. It gives whether a sprite was left out.
SIZE is that of one observation, and WIDTH that of a row of cells or pixels or of one object, in bytes."""
GROUPS, GROUPS_END, FOREGROUND, FOREGROUND_END = (VIEW.add() for _ in range(4))
"""The groups to write, and those among them that the background lacks."""
TEMPLATE, CHANGING_KINDS, AVATAR_KINDS, AVATAR_KINDS_END, CENTRE, OTHER_CENTRE = (
    VIEW.add() for _ in range(6)
)
"""The centres are where the world keeps the ids of the avatars. A window follows the first."""
HOMES, HOMES_MASK, WORLD_GROUP, BACKGROUND_SIZE = (VIEW.add() for _ in range(4))
"""For objects and variables."""
ORIENTATION, AREA, VALUE_PLANES, WHOLE_VIEW, SCENIC_PLANES, SCENIC_PLANES_END = (VIEW.add() for _ in range(6))
"""For planes. A window copies those planes that have scenery from the background of its WHOLE_VIEW."""
SCALE, PIXELS_ACROSS, PIXELS_DOWN, STAMPS = (VIEW.add() for _ in range(4))
"""For pixels."""

# A group: the sprites of one kind.
GROUP = Struct()
KIND, ALIVE, TARGET, TARGET_END, FIELDS, FIELDS_END, HAS_PLACE, IS_CELL_SIZED, ONLY_DIES, PEAK = (
    GROUP.add() for _ in range(10)
)
"""TARGET is a channel's place, an object's label, the place of the first slot for a spawned sprite, or
whether a stamp turns. A kind that ONLY_DIES is never born or moved, and leaves its list when it is dead.
PEAK is written: the most bytes that spawned sprites have needed at once."""

FIELD = Struct()
OFFSET, FORM = FIELD.add(), FIELD.add()
FLAG, WHOLE, REAL, PIXELS = range(4)


@inline
def holder(view: int, world: int, kind: int) -> int:
    """The world that holds the sprites of a kind."""
    return world if r.EDITED[world] | U8[CHANGING_KINDS[view] + kind] else TEMPLATE[view]


@inline
def first_group(view: int, world: int) -> int:
    return GROUPS[view] if r.EDITED[world] else FOREGROUND[view]


@inline
def groups_end(view: int, world: int) -> int:
    return GROUPS_END[view] if r.EDITED[world] else FOREGROUND_END[view]


@inline
def lay_background(view: int, world: int, out: int) -> None:
    copy(out, BLANK[view] if r.EDITED[world] else BACKGROUND[view], SIZE[view])


@inline
def avatar(view: int, world: int, centre: int) -> int:
    for entry in range(AVATAR_KINDS[view], AVATAR_KINDS_END[view], 8):
        home = holder(view, world, I64[entry])
        offset = r.HEAD[pool_of(home, I64[entry])]
        while offset:
            sprite = at(home, offset)
            if r.ID[sprite] == I32[world + centre]:
                return sprite
            offset = r.NEXT[sprite]
    return 0
