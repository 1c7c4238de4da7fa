"""The player that searches, as a policy."""

import threading
from functools import partial
from typing import Any

from counterplay.engine.actions import Action, action_code, require_player
from counterplay.engine.policies import AnyPolicy, is_random
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.errors import ActionError
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget
from counterplay.planning.player import Intent, Player
from counterplay.planning.rivals import Rival

DEFAULT_STEPS, DEFAULT_STEPS_PER_TICK = 1_000_000, 10_000
_MOST_REMEMBERED = 20_000


class SearchPolicy:
    """A player that plans on the game's own rules. It never sees the episode's luck.

    It may simulate `steps` ticks for its first plan, and `steps_per_tick` in each tick; what it does not
    spend, it saves. With two players it moves both, unless it is given one `player`. The `opponent` then
    plays the other side: a policy, or None to stand still.
    """

    def __init__(
        self,
        steps: int = DEFAULT_STEPS,
        *,
        steps_per_tick: int = DEFAULT_STEPS_PER_TICK,
        player: int | None = None,
        opponent: AnyPolicy | None = "random",
    ) -> None:
        for amount in (steps, steps_per_tick):
            Budget(steps=amount)  # It refuses what is no amount.
        if (opponent is None or not is_random(opponent)) and player is None:
            raise ActionError("against an opponent, say which side to play: player=0 or player=1")
        self._steps, self._steps_per_tick = steps, steps_per_tick
        self._player, self._opponent = player, opponent
        self._own = threading.local()

    def __call__(self, state: State) -> Action:
        seat: _Seat | None = getattr(self._own, "seat", None)
        if seat is None or seat.simulator is not state.simulator:
            seat = self._own.seat = self._seat(state.simulator)
        names = [ACTIONS[code] for code in seat.move(state)]
        return names[0] if len(names) == 1 else names

    def _seat(self, simulator: Simulator) -> "_Seat":
        player, rival = self._player, None
        require_player(simulator.players, player or 0)
        if player is not None and simulator.players == 2:
            # To be asked about imagined states would upset another search's plans.
            rival = Rival(
                simulator,
                1 - player,
                self._opponent,
                can_be_asked=not isinstance(self._opponent, SearchPolicy),
            )
        board = Board(simulator, [rival.edit], player=player) if rival else Board(simulator)
        return _Seat(board, Player(board, self._steps, self._steps_per_tick), rival)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_own"}

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(values, _own=threading.local())


class _Seat:
    """One thread's player for one level, with its intent in each episode that is going on."""

    def __init__(self, board: Board, player: Player, rival: Rival | None) -> None:
        self.simulator, self._board, self._player, self._rival = board.simulator, board, player, rival
        self._intents: dict[tuple[int, int], Intent] = {}

    def move(self, state: State) -> bytes:
        board, rival, foresee = self._board, self._rival, None
        if state.ended or state.is_faulted:
            return bytes([action_code("NIL")]) * board.players
        if rival and rival.can_be_foreseen:
            board.context.change(board.edits)
            foresee = partial(rival.foresee, board, state)
        intent = self._intents.pop((state.seed_key, state.tick), None) or self._player.opening(state.data)
        move = bytearray(self._player.move(state.data, intent, foresee))
        if len(self._intents) >= _MOST_REMEMBERED:
            del self._intents[next(iter(self._intents))]
        self._intents[state.seed_key, state.tick + 1] = intent
        if rival:
            move[1 - board.winners[0]] = rival.code(state)
        return bytes(move)
