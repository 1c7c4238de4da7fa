"""Cleaning: a house in which some things have strayed from their homes."""

from random import Random
from typing import Any

from counterplay.agent.textworld.generators.house import House

# Rooms, misplaced things and closed doors.
_SIZES = ((9, 11, 0), (12, 14, 0), (12, 18, 4))
# Each room's furniture, with what belongs there. Some names give the home away, and most do not.
_HOMES: dict[str, dict[str, tuple[str, ...]]] = {
    "kitchen": {"spice rack": ("spice jar", "nutmeg"), "crockery cupboard": ("saucer", "soup bowl")},
    "bathroom": {"washbasin": ("razor", "soap"), "medicine cabinet": ("cough medicine", "bandage")},
    "bedroom": {"dresser": ("pyjamas", "hairbrush"), "double bed": ("duvet",)},
    "study": {"writing desk": ("stapler", "writing pad"), "filing cabinet": ("tax return",)},
    "hallway": {"shoe rack": ("running shoe", "slipper"), "coat stand": ("winter coat",)},
    "garage": {"workbench": ("spanner", "drill"), "tool chest": ("screwdriver",)},
    "lounge": {"couch": ("cushion",), "record shelf": ("jazz record", "headphones")},
    "laundry": {"ironing board": ("steam iron",), "linen basket": ("linen sheet", "dirty sock")},
    "nursery": {"cot": ("teddy bear", "rattle"), "changing table": ("nappy",)},
    "greenhouse": {"potting bench": ("trowel", "seed packet"), "hose reel": ("garden hose",)},
    "cellar": {"wine rack": ("wine bottle", "corkscrew"), "freezer": ("frozen peas",)},
    "music room": {"piano": ("metronome", "songbook"), "guitar stand": ("bass guitar",)},
}
_CONTAINERS = ("cupboard", "cabinet", "chest", "basket", "freezer")


def clean(difficulty: int, luck: Random) -> Any:
    room_count, misplaced_count, doors = _SIZES[difficulty]
    rooms = luck.sample(list(_HOMES), room_count)
    house = House(rooms, luck, doors=doors)
    for door in house.doors:
        door.add_property("closed")
    surfaces = {room: [room] for room in rooms}
    homes: dict[str, tuple[str, str]] = {}
    for room in rooms:
        for piece, things in _HOMES[room].items():
            if piece.endswith(_CONTAINERS):
                house.add("c", piece, room, "closed")
            else:
                house.add("s", piece, room)
                surfaces[room].append(piece)
            homes |= dict.fromkeys(things, (piece, room))
    misplaced = luck.sample(list(homes), misplaced_count)
    for thing, (piece, room) in homes.items():
        elsewhere = luck.choice([other for other in rooms if other != room])
        house.add("o", thing, luck.choice(surfaces[elsewhere]) if thing in misplaced else piece)
    return house.build(luck.choice(rooms), homes={thing: homes[thing][0] for thing in misplaced})
