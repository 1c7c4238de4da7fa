"""Actions by name."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from counterplay.errors import ActionError
from counterplay.mechanisms.kinds import ACTIONS, SINGLE_KEYS

Action = str | Sequence[str]
"""A name, with or without `ACTION_` and in any case; with two players, a pair of names."""


_CODES = {name: code for code, name in enumerate(ACTIONS)}


def action_array(actions: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(actions)
    except ValueError as error:
        raise ActionError("the rows of these actions differ in length") from error


def require_player(players: int, player: int) -> None:
    if player not in range(players):
        raise ActionError(f"this game has {players} player(s), so there is no player {player!r}")


def action_code(name: object) -> int:
    code = _CODES.get(name.strip().upper().removeprefix("ACTION_")) if isinstance(name, str) else None
    if code is None:
        raise ActionError(f"unknown action {name!r}: the actions are {', '.join(SINGLE_KEYS[1:-1])} and NIL")
    return code


def encode_actions(actions: Iterable[Action], players: int) -> bytes:
    """One code for each tick and player."""
    if isinstance(actions, str):
        raise ActionError(
            f"give a list of actions, such as {actions.replace(',', ' ').split()}, not one string"
        )
    codes = bytearray()
    for action in actions:
        names = tuple(action) if isinstance(action, Iterable) and not isinstance(action, str) else (action,)
        if len(names) != players:
            wanted = "one action" if players == 1 else "a pair of actions"
            raise ActionError(f"this game takes {wanted} a tick, not {action!r}")
        codes.extend(map(action_code, names))
    return bytes(codes)


def decode_actions(codes: bytes, players: int) -> tuple[str | tuple[str, ...], ...]:
    names = [ACTIONS[code] for code in codes]
    return tuple(names) if players == 1 else tuple(zip(names[::2], names[1::2], strict=True))
