"""Treasure Hunt: a locker in every room, and a chain of keys through some of them."""

from random import Random
from string import ascii_uppercase
from typing import Any

from counterplay.agent.textworld.generators.house import House

# Rooms, keys, and things that only clutter the memory.
_SIZES = ((12, 4, 0), (16, 5, 0), (36, 7, 24))
# In lower case, because TextWorld renames anything whose name starts with I or P.
_COLOURS = (
    "amber azure beige black blue bronze brown copper coral crimson cyan ebony emerald green grey indigo "
    "ivory jade khaki lilac lime magenta maroon navy ochre olive orange pink purple red scarlet silver teal "
    "violet white yellow"
)
_CLUTTER = (
    "anvil balloon broom bucket candle compass crayon feather flute glove hammer kettle ladder lantern "
    "magnet marble mirror pebble pillow ribbon rope shovel umbrella whistle"
)


def hunt(difficulty: int, luck: Random) -> Any:
    room_count, key_count, clutter = _SIZES[difficulty]
    labels = [*ascii_uppercase, *(f"Z{letter}" for letter in ascii_uppercase)]
    rooms = [f"Room {label}" for label in labels[:room_count]]
    house = House(rooms, luck)
    lockers = [f"{colour} locker" for colour in ("golden", *luck.sample(_COLOURS.split(), room_count - 1))]
    for locker, room in zip(lockers, rooms, strict=True):
        house.add("c", locker, room, "locked")
    holder = rooms[0]
    for number, locker in enumerate([*luck.sample(lockers[1:], key_count - 1), lockers[0]], 1):
        key = house.add("k", f"Key {number}" if number < key_count else "Golden key", holder)
        house.maker.add_fact("match", key, house.things[locker])
        house.quest(("in", key, house.maker.inventory))
        if 1 < number < key_count:
            house.add("o", f"Note {number}", holder, text=f"Key {number} unlocks the {locker}.")
        holder = locker
    house.quest(("in", house.add("o", "treasure", holder), house.maker.inventory))
    for name in luck.sample(_CLUTTER.split(), clutter):
        house.add("o", name, luck.choice(rooms))
    return house.build(rooms[0])
