"""One level of a compiled game: its first state, and the contexts that play it."""

import ctypes
import threading
import time
import weakref
from collections.abc import Sequence

import numpy as np

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir.edits import Edit, Forcing
from counterplay.ir.journal import ROW
from counterplay.ir.routes import Routes
from counterplay.native.axis_tables import axis_tables
from counterplay.native.blank import BlankWorld, Plan
from counterplay.native.changes import edit_table, forcing_table, needs_holding
from counterplay.native.lowlevel import Word
from counterplay.native.machine import Machine
from counterplay.native.runtime import edits, memory, play, rosters
from counterplay.native.runtime import records as r
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds, address_of

_CACHE_LINE = 64
_ENTRIES = {
    r.OPTIMISED_TICK: "optimised_tick",
    r.HOLDING_TICK: "holding_tick",
    r.BASELINE_TICK: "baseline_tick",
    r.RUN_PLACE: "place",
    r.RUN_START: "start",
    r.RUN_KILL: "kill",
    r.RUN_DERIVE: "derive",
}
_HIT_SLOTS = r.MAX_SPRITES + 64
CONTEXT_BYTES = 8 * _HIT_SLOTS + r.CONTEXT.size
_TRIAL_STRETCHES, _TRIAL_STRETCH, _TRIAL_SECONDS = 256, 16, 0.1


class Arena:
    def __init__(self, machine: Machine, plan: Plan) -> None:
        self.machine, self.plan = machine, plan
        self.axis_tables = axis_tables(plan.columns, plan.rows, plan.block)
        self.offer_actions([])
        self.routes: Routes | None = None
        self.route_map: np.ndarray | None = None
        self.template = b""
        blank = BlankWorld(machine, plan)
        self.ranges, placements = blank.ranges, blank.placements
        worlds, context = Worlds(machine, 1), Context(self, long_work=False)
        worlds.load(0, blank.data())
        machine.runtime[play.build_level](
            context.address, worlds.address, placements.ctypes.data, len(placements)
        )
        self.template = worlds.save(0)

    def optimise(self, *, holding: bool = False) -> None:
        """All levels of a game share the result, which is fitted to the first that asks."""
        self.machine.optimise(self.trial, holding=holding)

    def trial(self) -> list[int]:
        """How often each procedure of the tick runs in some random play."""
        worlds, context = Worlds(self.machine, 1), Context(self, long_work=False)
        context[r.OPTIMISED_TICK] = self.machine.entries["baseline_tick"]
        script = bytes([play.RANDOM]) * (_TRIAL_STRETCH * len(self.menus))
        deadline, is_over = time.thread_time() + _TRIAL_SECONDS, True
        for seed in range(_TRIAL_STRETCHES):
            if is_over:
                context.restart(worlds, 0, seed)
            is_over = len(context.play(worlds, 0, script)) < len(script)
            if time.thread_time() > deadline:
                break
        return context.runs.tolist()

    def offer_actions(self, menus: Sequence[Sequence[int]]) -> None:
        """Give the codes of each player's actions. Call this before making a context."""
        self.menus = menus
        self.menu = b"".join(bytes(menu).ljust(r.MENU_ROW, b"\0") for menu in menus)

    def allow_routes(self, routes: Routes) -> None:
        """Call this before making a context."""
        free = np.array(routes.free, dtype=np.uint8)
        tables = np.zeros(free.size, dtype=np.int64)
        self.routes = routes
        self.route_map = np.array(
            [free.ctypes.data, routes.sideways_only, tables.ctypes.data], dtype=np.int64
        )
        release = self.machine.runtime[memory.free_blocks]
        weakref.finalize(self, lambda *kept: release(tables.ctypes.data, len(tables)), free).atexit = False


class Context:
    """Plays the worlds of one arena. Threads that share it take turns."""

    def __init__(self, arena: Arena, *, long_work: bool = True) -> None:
        if long_work:
            arena.optimise()
        self.arena, self.machine, self._long_work = arena, arena.machine, long_work
        machine, self._runtime, self._lock = arena.machine, arena.machine.runtime, threading.RLock()
        # The slack keeps two threads' contexts off each other's cache lines.
        self._words = np.zeros(r.CONTEXT.size // 8 + 16, dtype=np.int64)
        self.address = self._words.ctypes.data
        self._hits = np.empty((2, _HIT_SLOTS), dtype=np.uint32)
        self._tables = _rows(b""), b""
        self[r.HITS], self[r.FIRSTS] = (row.ctypes.data for row in self._hits)
        self._rosters = np.zeros(len(machine.kinds) * rosters.ROSTER.size, dtype=np.uint8)
        self[r.ROSTERS] = self._rosters.ctypes.data
        self.runs = np.zeros(len(machine.program.tick), dtype=np.int64)
        self._fired = np.zeros(machine.layout.firing_words + 32, dtype=np.int64)[16:]
        self[r.RUNS], self[r.FIRED] = self.runs.ctypes.data, self._fired.ctypes.data
        for word, name in _ENTRIES.items():
            self[word] = machine.entries[name]
        self[r.SITES], self[r.KIND_KEYS] = machine.sites.ctypes.data, machine.kind_keys.ctypes.data
        self[r.NEWBORNS], self[r.CHANGING_KINDS] = (
            machine.newborns.ctypes.data,
            machine.changing_kinds.ctypes.data,
        )
        self[r.STRIDE], self[r.EXTENT] = machine.layout.sprite.size, machine.layout.sprite.extent
        self[r.KINDS], self[r.PLAYERS] = sum(kind.is_sprite for kind in machine.kinds), len(arena.menus)
        self[r.TEMPLATE], self[r.MENU] = address_of(arena.template), address_of(arena.menu)
        for word, offset in arena.ranges.items():
            self[word] = offset
        self[r.TABLE_ACROSS], self[r.TABLE_DOWN] = (each.ctypes.data for each in arena.axis_tables)
        self[r.MARKS_ACROSS], self[r.MARKS_DOWN] = map(len, arena.axis_tables)
        self[r.HEADER_SIZE] = machine.layout.world.size
        self[r.FETCH_STEP] = (
            machine.layout.sprite.size if machine.layout.updates_reach <= _CACHE_LINE else _CACHE_LINE
        )
        self[r.ROUTES] = 0 if arena.route_map is None else arena.route_map.ctypes.data
        for player, menu in enumerate(arena.menus):
            self._words[r.MENU_SIZES.offset // 8 + player] = len(menu)
        release = self._runtime[memory.free_blocks]
        for buffer in (r.OFFERS, r.JOURNAL):
            data = self.address + buffer.offset
            weakref.finalize(self, lambda _, slot: release(slot, 1), self._words, data).atexit = False

    def __setitem__(self, word: Word, value: int) -> None:
        self._words[word.offset // 8] = value

    def optimise(self, changes: Sequence[Edit] = ()) -> None:
        """Go over to optimised code, once the work has turned out to be long."""
        self.arena.optimise()
        self._long_work, self[r.OPTIMISED_TICK] = True, self.machine.entries["optimised_tick"]
        self.expect(changes)

    def change(self, changes: Sequence[Edit] = (), forcings: Sequence[Forcing] = ()) -> None:
        """Set the edits and forced draws of whatever is played from now on."""
        self.expect(changes)
        self.use_tables(edit_table(self.machine, changes), forcing_table(forcings))

    def expect(self, changes: Sequence[Edit]) -> None:
        """For long work, load the optimised tick that these edits need."""
        if self._long_work and any(needs_holding(self.machine, each) for each in changes):
            self.expect_holding()

    def expect_holding(self) -> None:
        self.arena.optimise(holding=True)
        self[r.HOLDING_TICK] = self.machine.entries["holding_tick"]

    def use_tables(self, edit_rows: bytes, forcing_rows: bytes) -> None:
        with self._lock:
            self[r.EDIT_COUNT] = self[r.FORCED_COUNT] = 0  # Ctrl-C may strike between the lines below.
            self._tables = (own := _rows(edit_rows)), forcing_rows
            self[r.EDITS], self[r.EDIT_COUNT] = own.ctypes.data, len(own)
            self[r.FORCED], self[r.FORCED_COUNT] = address_of(forcing_rows), len(forcing_rows) // 32

    def take_applied(self) -> list[int]:
        """The indices of the edits that have found something to set since this was last called."""
        rows, applied = self._tables[0], edits.APPLIED.offset // 8
        sources = rows[rows[:, applied] != 0, edits.SOURCE.offset // 8].tolist()
        rows[:, applied] = 0
        return sources

    def restart(self, worlds: Worlds, index: int, seed: int, *, uses_stream: bool = False) -> None:
        with worlds.lock, self._lock:
            worlds.keep(self.arena.template)
            if not self._runtime[play.restart](self.address, worlds.slot(index), signed(seed), uses_stream):
                raise MemoryError("there is no room for another world")

    def copy(self, worlds: Worlds, index: int, data: bytes) -> None:
        """Load a saved world of this level, whole or its own part. It shares the scenery if it can."""
        with worlds.lock:
            worlds.keep(self.arena.template)
            if not self._runtime[memory.copy_world](self.address, worlds.slot(index), address_of(data)):
                raise MemoryError("there is no room for another world")

    def apply_edits(self, worlds: Worlds, index: int) -> None:
        """Release what was held, and apply the edits that are in force in the world's present state."""
        with worlds.lock, self._lock:
            self._runtime[play.apply_edits](self.address, worlds.slot(index))

    def play(self, worlds: Worlds, index: int, script: bytes) -> bytes:
        """Play action codes, one for each tick and player, until the game ends. Gives those played."""
        players, record, done = len(self.arena.menus), ctypes.create_string_buffer(len(script)), 0
        with worlds.lock, self._lock:
            while True:
                stop_if_abandoned()
                rest = (
                    address_of(script) + done,
                    (len(script) - done) // players,
                    ctypes.addressof(record) + done,
                )
                done += players * self._runtime[play.play](self.address, worlds.slot(index), *rest)
                if self._words[r.EFFORT.offset // 8] < r.STRETCH:
                    return record.raw[:done]

    def keep_journal(self, sorts: int) -> None:
        """Record the sorts of `runtime.journal` that are in this mask."""
        with self._lock:
            self[r.JOURNALING] = sorts

    def take_journal(self) -> np.ndarray:
        """The rows recorded since this was last called."""
        place = r.JOURNAL.offset // 8
        with self._lock:
            data, length = map(int, self._words[place : place + 2])
            self._words[place + 1] = 0
            rows = ctypes.string_at(data, 8 * length)
        return np.frombuffer(rows, dtype=np.int64).reshape(-1, ROW)


def _rows(edit_rows: bytes) -> np.ndarray:
    """A copy, which native code may mark."""
    return np.frombuffer(edit_rows, dtype=np.int64).reshape(-1, edits.EDIT.size // 8).copy()
