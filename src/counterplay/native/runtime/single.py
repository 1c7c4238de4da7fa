"""One tick from a saved world to another, as a built-in function. It holds the GIL, and so needs no lock."""

from counterplay.native.lowlevel import I64, Struct, native, python_api
from counterplay.native.runtime import records as r
from counterplay.native.runtime.arrays import DATA
from counterplay.native.runtime.chance import set_seed
from counterplay.native.runtime.memory import copy_world
from counterplay.native.runtime.play import advance, is_over

SINGLE = Struct()
CONTEXT, SLOT = SINGLE.add(), SINGLE.add()

_item, _items = python_api("PyTuple_GetItem", 2), python_api("PyTuple_Size", 1)
_new_tuple, _hand_over = python_api("PyTuple_New", 1), python_api("PyTuple_SetItem", 3)
_start_of, _new_bytes = python_api("PyBytes_AsString", 1), python_api("PyBytes_FromStringAndSize", 2)
_word_of, _boolean = python_api("PyLong_AsUnsignedLongLongMask", 1), python_api("PyBool_FromLong", 1)
_let_go, _out_of_memory = python_api("Py_DecRef", 1), python_api("PyErr_NoMemory", 0)


@native
def step(words: int, arguments: int) -> int:
    """Takes a world's bytes, an int with a byte for each player's action, and perhaps a new seed.

    Gives the next world's own part and the journal; or False, for a world that is over or has been
    intervened on, and for a tick that faults.
    """
    context, slot, source = CONTEXT[DATA[words]], SLOT[DATA[words]], _start_of(_item(arguments, 0))
    if is_over(source) or r.INTERVENED[source]:
        return _boolean(False)
    if not copy_world(context, slot, source):
        return _out_of_memory()
    world, codes, journal = I64[slot], _word_of(_item(arguments, 1)), context + r.JOURNAL.offset
    if _items(arguments) > 2:
        set_seed(world, _word_of(_item(arguments, 2)), False)
    r.ACTION[world], r.SECOND_ACTION[world], r.LENGTH[journal] = codes & 255, codes >> 8, 0
    world = I64[slot] = advance(context, world)
    if r.FAULT[world]:
        return _boolean(False)
    after = _new_bytes(world, r.OWN_END[world] if r.SHARED_FROM[world] else r.USED[world])
    rows = _new_bytes(r.DATA[journal], 8 * r.LENGTH[journal]) if after else 0
    results = _new_tuple(2) if rows else 0
    if not results:
        _let_go(after)
        _let_go(rows)
        return 0
    _hand_over(results, 0, after)
    _hand_over(results, 1, rows)
    return results
