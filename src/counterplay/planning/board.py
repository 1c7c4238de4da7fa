"""A level as the planners see it: where play starts, which moves there are, and whose win counts."""

import itertools
from collections.abc import Sequence

import numpy as np

from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir.edits import FOREVER, Edit, Forcing, Operation
from counterplay.ir.evaluator import Snapshot
from counterplay.ir.roles import Role, key_of
from counterplay.native.runtime import records as r
from counterplay.native.worlds import decode, sprite_offsets
from counterplay.planning.distance_cache import distance_cache
from counterplay.planning.guide import Guide, guide_for

_SLOW_SPEEDS = (0.5, 0.25, 0.15)
"""In cells a tick."""
_OUTCOMES = (r.OUTCOME, r.SECOND_OUTCOME)


class Board:
    """It has one cursor to try things on, and so belongs to one thread."""

    def __init__(
        self,
        simulator: Simulator,
        edits: Sequence[Edit] = (),
        forcings: Sequence[Forcing] = (),
        *,
        root: bytes | None = None,
        player: int | None = None,
    ) -> None:
        """The edits and forced draws are in force in all that it plays.

        Play starts from `root`, or else as the level does. A win is that of `player`, or else anyone's.
        """
        self.simulator, self.players, self.root = simulator, simulator.players, root
        self.edits, self.forcings, self.player = edits, forcings, player
        self.winners = tuple(range(self.players)) if player is None else (player,)
        self.steady_from = max(
            (each.first if each.last == FOREVER else each.last for each in edits), default=0
        )
        """From this state on, no edit starts or stops."""
        self.guide: Guide = guide_for(simulator.arena, player)
        self.has_chance = self.guide.has_chance or any(each.is_drawn and each.last for each in edits)
        setting = Setting(0, edits=tuple(edits), forcings=tuple(forcings))
        self.cursor = Cursor(simulator, setting, long_work=True)
        self.context = self.cursor.context
        self.distances = distance_cache(simulator.arena.plan.columns, simulator.arena.plan.rows)
        self.steps = 0
        """The ticks that `play` has taken."""
        # NIL comes first, so that among equal plans the one that does least is found.
        menus = [[menu[-1], *menu[:-1]] for menu in simulator.arena.menus]
        for each in edits:
            if each.operation is Operation.SET_ACTION and (each.first, each.last) == (0, FOREVER):
                del menus[int(key_of(each.field))][1:]
        joint = itertools.product(*menus)
        self.moves = np.array([int.from_bytes(bytes(move), "little") for move in joint], np.uint16)

    def script_of(self, move: int) -> bytes:
        """One of `moves`, as a code for each player."""
        return move.to_bytes(self.players, "little")

    def start(self, seed: int) -> bytes:
        self._go_to(seed)
        return self.state

    def reseeded(self, state: bytes, seed: int) -> bytes:
        """The same state with other luck to come, and nothing held but by the board's own edits."""
        self._reseed(state, seed)
        return self.state

    def _reseed(self, state: bytes, seed: int) -> None:
        self.cursor.go_to(state)
        if not self.edits:
            self.context.apply_edits(self.cursor.worlds, 0)
        self.cursor.reseed(seed)

    def _go_to(self, start: bytes | int) -> None:
        if isinstance(start, int) and self.root is not None:
            self._reseed(self.root, start)
        else:
            self.cursor.go_to(start)

    def play(self, start: bytes | int, script: bytes) -> bytes:
        """Play from a state, or from the board's start under a seed. Gives the part that was played."""
        self._go_to(start)
        played = self.cursor.advance(script)
        self.steps += len(played) // self.players
        return played

    @property
    def state(self) -> bytes:
        """Where the last play ended."""
        return self.cursor.save()

    def snapshot(self, state: bytes) -> Snapshot:
        return decode(self.simulator.machine, state)

    def stride(self, state: bytes) -> int:
        """For how many ticks a move is best held: more than one for an avatar that is slow."""
        machine = self.simulator.machine
        kinds = (machine.program.kinds[each] for each in self.guide.avatars)
        places = (offset for kind in kinds for offset in sprite_offsets(state, kind))
        speed = max((machine.layout.sprite.read(state, each, Role.SPEED) for each in places), default=0)
        return 1 + sum(0 < speed <= each for each in _SLOW_SPEEDS)

    def read(self, name: str) -> int:
        return self.simulator.machine.layout.world.read(self.cursor.worlds.save_own(0), 0, name)

    @property
    def fault(self) -> int:
        return self.cursor.worlds.read(0, r.FAULT)

    @property
    def is_over(self) -> bool:
        return bool(self.cursor.worlds.read(0, r.ENDED) or self.fault)

    @property
    def is_won(self) -> bool:
        read = self.cursor.worlds.read
        return any(read(0, _OUTCOMES[each]) == 1 for each in self.winners) and not self.fault
