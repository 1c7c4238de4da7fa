"""The other side of a game for two, as the player imagines it: interventions on its actions."""

from itertools import groupby

from counterplay.engine.actions import Action, action_code
from counterplay.engine.policies import AnyPolicy, is_random, plain_form
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.ir.edits import FOREVER, Edit, Operation, Source
from counterplay.ir.noise import text_key
from counterplay.ir.roles import Role
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.planning.board import Board

_NIL = action_code("NIL")
_TICKS_FORESEEN = 24


class Rival:
    """A policy of None stands still."""

    def __init__(
        self, simulator: Simulator, player: int, policy: AnyPolicy | None, *, can_be_asked: bool
    ) -> None:
        self._player, self._field = player, Role.ACTION.of(player)
        self._decide = None if policy is None else plain_form(policy, simulator)
        self.can_be_foreseen = can_be_asked and policy is not None and not is_random(policy)
        menu = tuple(simulator.arena.menus[player])
        at_random = Edit(
            Operation.SET_ACTION, 0, FOREVER, self._field, menu, source=Source.ONE_OF, key=text_key("rival")
        )
        self.edit = at_random if self._decide else Edit(Operation.SET_ACTION, 0, FOREVER, self._field, _NIL)
        """What it is taken to do where nothing more is known."""

    def code(self, state: State) -> int:
        """What it does. Its policy may give its own action, or one for each player."""
        action: Action = self._decide(state) if self._decide else "NIL"
        return action_code(action if isinstance(action, str) else action[min(self._player, len(action) - 1)])

    def foresee(self, board: Board, state: State, future: bytes, plan: bytes) -> None:
        """Have the board play its answers to a plan. One who never varies is taken to go on so."""
        first, codes = read_word(future, records.TIME), bytearray()
        board.context.change()
        for tick in range(_TICKS_FORESEEN):
            codes.append(self.code(State(board.simulator, future, state.find_names)))
            move = bytearray(plan[2 * tick : 2 * tick + 2] or (_NIL, _NIL))
            move[self._player] = codes[-1]
            board.play(future, bytes(move))
            if board.is_over:
                break
            future = board.state
        edits, runs = [self.edit], [(code, len(list(run))) for code, run in groupby(codes)]
        for code, length in runs:
            last = FOREVER if len(runs) == 1 else first + length - 1
            edits.append(Edit(Operation.SET_ACTION, first, last, self._field, code))
            first += length
        board.context.change(edits)
