"""A batch's step as a built-in function, since no thread can share the time that Python spends on a call.

It uses Python's stable ABI.
"""

from counterplay.native.lowlevel import copy, inline, narrow_below, native, python_api
from counterplay.native.runtime import shards
from counterplay.native.runtime import tables as b
from counterplay.native.runtime.arrays import DATA, is_like

_call, _let_go = python_api("PyObject_CallNoArgs", 1), python_api("Py_DecRef", 1)
_new_tuple, _hand_over = python_api("PyTuple_New", 1), python_api("PyTuple_SetItem", 3)
_length = python_api("PyList_Size", 1)
_clear_error, _out_of_memory = python_api("PyErr_Clear", 0), python_api("PyErr_NoMemory", 0)
_boolean = python_api("PyBool_FromLong", 1)
_release_gil, _acquire_gil = python_api("PyEval_SaveThread", 0), python_api("PyEval_RestoreThread", 1)


@inline
def _narrow_actions(batch: int, entries: int) -> int:
    """Fill CHOICES, and say whether every action is valid. Both arrays have zeros to spare at their ends."""
    first, last, is_valid = b.MENU_SIZES[batch], b.MENU_SIZES[batch + 8 * b.PLAYERS[batch] - 8], 1
    for place in range(0, entries, 16):
        is_valid &= narrow_below(b.CHOICES[batch] + place, b.ACTIONS[batch] + 8 * place, first, last)
    return is_valid


@inline
def _step(batch: int, actions: int) -> int:
    """Gives 0, with no exception set, if memory is out."""
    if not is_like(actions, b.ACTIONS_OBJECT[batch]):
        return _boolean(False)
    team, entries = b.TEAM[batch], b.SIZE[batch] * b.PLAYERS[batch]
    copy(b.ACTIONS[batch], DATA[actions], 8 * entries)
    if not _narrow_actions(batch, entries):
        return _boolean(False)
    shards.begin(team, b.STEP[batch])
    rewards = _call(b.NEW_REWARDS[batch])  # The workers have started meanwhile.
    done = _call(b.NEW_DONE[batch]) if rewards else 0
    results = _new_tuple(2) if done else 0
    thread = _release_gil()
    shards.finish(team)
    shards.rebalance(team)
    _acquire_gil(thread)
    if not results:
        _clear_error()
        _let_go(rewards)
        _let_go(done)
        return 0
    copy(DATA[rewards], b.REWARDS[batch], 8 * entries)
    copy(DATA[done], b.DONE[batch], b.SIZE[batch])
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
    batch = DATA[words]
    if _length(shards.SLEEPERS[b.TEAM[batch]]) and not _succeeds(shards.WAKE[b.TEAM[batch]]):
        return 0
    if not _succeeds(b.LOCK[batch]):
        return 0
    results = _step(batch, actions)
    _succeeds(b.UNLOCK[batch])
    return results if results else _out_of_memory()
