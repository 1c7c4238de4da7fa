"""A batch's step as a built-in function, since no thread can share the time that Python spends on a call.

It uses Python's stable ABI, and the layout that arrays have throughout NumPy 2.
"""

from counterplay.native.lowlevel import I32, I64, Struct, copy, inline, native, python_api
from counterplay.native.runtime import batch as b

_ARRAY = Struct()
_ARRAY.size = object.__basicsize__ - 8
_TYPE, _DATA, _RANK, _SHAPE = _ARRAY.add(), _ARRAY.add(), _ARRAY.add(I32), _ARRAY.add()
_STRIDES, _BASE, _DTYPE, _FLAGS = _ARRAY.add(), _ARRAY.add(), _ARRAY.add(), _ARRAY.add(I32)
_IS_CONTIGUOUS = 1

_call, _item = python_api("PyObject_CallNoArgs", 1), python_api("PyTuple_GetItem", 2)
_boolean = python_api("PyBool_FromLong", 1)
_release_gil, _acquire_gil = python_api("PyEval_SaveThread", 0), python_api("PyEval_RestoreThread", 1)


@inline
def _is_like(given: int, array: int) -> int:
    """Whether an object is a contiguous array with the dtype and the shape of another, of rank 1 or 2."""
    if _TYPE[given] != _TYPE[array] or _DTYPE[given] != _DTYPE[array] or _RANK[given] != _RANK[array]:
        return False
    shape, wanted, last = _SHAPE[given], _SHAPE[array], 8 * _RANK[array] - 8
    return (
        I64[shape] == I64[wanted]
        and I64[shape + last] == I64[wanted + last]
        and (_FLAGS[given] & _IS_CONTIGUOUS)
    )


@native
def step(words: int, actions: int) -> int:
    """Gives the rewards and `done`; False, having done nothing, for bad actions or any not like ACTIONS."""
    batch = _DATA[words]
    if not _is_like(actions, b.ACTIONS_OBJECT[batch]):
        return _boolean(False)
    copy(b.ACTIONS[batch], _DATA[actions], 8 * b.ENTRIES[batch])
    if not b.begin_step(batch):
        return _boolean(False)
    results = _call(b.PREPARE[batch])  # The workers have started meanwhile.
    thread = _release_gil()
    b.finish_step(batch)
    _acquire_gil(thread)
    if results:
        copy(_DATA[_item(results, 0)], b.REWARDS[batch], 8 * b.ENTRIES[batch])
        copy(_DATA[_item(results, 1)], b.DONE[batch], b.SIZE[batch])
    return results
