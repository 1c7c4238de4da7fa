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

_call, _let_go = python_api("PyObject_CallNoArgs", 1), python_api("Py_DecRef", 1)
_new_tuple, _hand_over = python_api("PyTuple_New", 1), python_api("PyTuple_SetItem", 3)
_length = python_api("PyList_Size", 1)
_clear_error, _out_of_memory = python_api("PyErr_Clear", 0), python_api("PyErr_NoMemory", 0)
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


@inline
def _step(batch: int, actions: int) -> int:
    """Gives 0, with no exception set, if memory is out."""
    if not _is_like(actions, b.ACTIONS_OBJECT[batch]):
        return _boolean(False)
    copy(b.ACTIONS[batch], _DATA[actions], 8 * b.ENTRIES[batch])
    if not b.begin_step(batch):
        return _boolean(False)
    rewards = _call(b.NEW_REWARDS[batch])  # The workers have started meanwhile.
    done = _call(b.NEW_DONE[batch]) if rewards else 0
    results = _new_tuple(2) if done else 0
    thread = _release_gil()
    b.finish_step(batch)
    _acquire_gil(thread)
    if not results:
        _clear_error()
        _let_go(rewards)
        _let_go(done)
        return 0
    copy(_DATA[rewards], b.REWARDS[batch], 8 * b.ENTRIES[batch])
    copy(_DATA[done], b.DONE[batch], b.SIZE[batch])
    _hand_over(results, 0, rewards)
    _hand_over(results, 1, done)
    return results


@inline
def _succeeds(function: int) -> int:
    result = _call(function)
    _let_go(result)
    return result != 0


@native
def step(words: int, actions: int) -> int:
    """Gives the rewards and `done`; False, having done nothing, for bad actions or any not like ACTIONS.

    It takes the worlds' lock itself, since a `with` statement would take a third as long as a short step.
    """
    batch = _DATA[words]
    if _length(b.SLEEPERS[batch]) and not _succeeds(b.WAKE[batch]):
        return 0
    if not _succeeds(b.LOCK[batch]):
        return 0
    results = _step(batch, actions)
    _succeeds(b.UNLOCK[batch])
    return results if results else _out_of_memory()
