"""A hash table of byte strings, which Python makes when native code first asks for them."""

from counterplay.native.lowlevel import I64, Struct, call, inline, load_shared
from counterplay.native.runtime.chance import mix

MEMO = Struct()
SLOTS, MAKE = MEMO.add(), MEMO.add()
SLOT_COUNT = 4096
VALUE = 64
"""An entry starts with its key, and has its value at this offset."""


@inline
def look_up(memo: int, key: int, detail: int) -> int:
    """The address of a key's value; 0 if it could not be made. Python is told `detail` as well."""
    place = mix(key)
    while True:
        entry = load_shared(SLOTS[memo] + 8 * (place % SLOT_COUNT))
        if not entry:
            return call(MAKE[memo], key, detail)
        if I64[entry] == key:
            return entry + VALUE
        place += 1
