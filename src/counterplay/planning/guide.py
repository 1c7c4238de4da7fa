"""A game's relevant state and its subgoals, as the tables that the kernel reads."""

import itertools
import struct
import threading
import weakref
from collections.abc import Iterable
from functools import cache, cached_property
from importlib import resources

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Phase, Role
from counterplay.native.arena import Arena
from counterplay.native.layout import FORMATS, Record, pool_offset
from counterplay.native.library import Library
from counterplay.native.lowering import symbol
from counterplay.native.lowlevel import Word
from counterplay.native.machine import Machine
from counterplay.native.runtime import chance
from counterplay.native.toolchain import LoadedObject
from counterplay.planning import kernel as kernel_package
from counterplay.planning.heuristic import Heuristic, Tables
from counterplay.planning.kernel import beam, exhaust, fingerprint, follow, guided, safety, tree
from counterplay.planning.kernel import tables as t
from counterplay.planning.static import goals
from counterplay.planning.static.relevance import Relevance
from counterplay.planning.static.slicing import EXISTENCE
from counterplay.planning.static.subgoals import Subgoals

_Row = tuple[int, int]
_SIGN_AND_SIZE = -1 << 52
_GUIDES: "weakref.WeakKeyDictionary[Machine, dict[int | None, Guide]]" = weakref.WeakKeyDictionary()
_LOCK = threading.Lock()


@cache
def kernel() -> Library:
    files = sorted(resources.files(kernel_package).iterdir(), key=str)
    source = b"".join(each.read_bytes() for each in files if each.name.endswith(".py"))
    searches = (
        exhaust.run,
        exhaust.draw,
        exhaust.pick,
        guided.run,
        beam.run,
        beam.survey,
        tree.save,
        tree.trace,
    )
    return Library((*searches, fingerprint.take, follow.run, safety.risk), checked=False, source=source)


def guide_for(arena: Arena, player: int | None = None) -> "Guide":
    """Towards a win of one player, or of any."""
    machine = arena.machine
    with _LOCK:
        guides = _GUIDES.setdefault(machine, {})
        if player not in guides:
            # Under the lock, so that threads do not each compile these.
            kernel()
            arena.optimise()
            guides[player] = Guide(machine, len(arena.menus), player)
        return guides[player]


class Guide:
    """One serves every level of a game, and every thread."""

    def __init__(self, machine: Machine, players: int, player: int | None) -> None:
        self._program, self._layout = program, layout = machine.program, machine.layout
        self._machine = weakref.ref(machine)
        self.relevance = Relevance(program, players)
        self.subgoals = subgoals = Subgoals(program, player)
        self.terminals, self.avatars = subgoals.terminals, subgoals.avatars
        self.has_chance = bool(self.relevance.sites)
        self.relevant_sites = np.array([site in self.relevance.sites for site in layout.sites], np.uint8)
        self._tables, self._created, self._moved = Tables(), subgoals.created, subgoals.moved
        self._varying = {
            ir.slot_of(each) for each in walk.tick_statements(program) if isinstance(each, ir.Store)
        }
        self._heuristic = Heuristic(program, layout, subgoals, self._varying & self.relevance.slots)
        kinds = [
            kind
            for name, kind in program.kinds.items()
            if name in layout.changing and ((name, EXISTENCE) in self.relevance.slots or name in self.avatars)
        ]
        self.endures = any(each.can_win and each.reads_time for each in self.terminals)
        """Whether time itself can win."""
        is_busy = self._moved[Phase.UPDATE] or self._created[Phase.UPDATE]
        self.is_restless = bool(self.endures or self.relevance.period > 1 or is_busy)
        """Whether waiting can change anything."""
        avatar_ids = [[layout.world.offsets[Role.AVATAR.of(each)]] for each in range(players)]
        avatar_pools = [[pool_offset(program.kinds[each])] for each in sorted(self.avatars)]
        self.words: dict[Word, int] = self._heuristic.words | {
            t.HEADER: self._tables.add([self._header()])[0],
            t.AVATAR_IDS: self._tables.add(avatar_ids)[0],
            t.ENDURES: self.endures,
            t.WINNERS: 2**players - 1 if player is None else 1 << player,
        }
        self.words[t.GROUPS], self.words[t.GROUPS_END] = self._tables.add(list(map(self._group, kinds)))
        self.words[t.AVATAR_POOLS], self.words[t.AVATAR_POOLS_END] = self._tables.add(avatar_pools)

    @cached_property
    def branching_tick(self) -> LoadedObject:
        """The game's code, with its draws read from a tape."""
        machine, addresses = self._machine(), kernel().addresses
        assert machine is not None
        swaps = ((chance.draw, exhaust.draw), (chance.pick, exhaust.pick))
        return machine.relinked({symbol(old): addresses[symbol(new)] for old, new in swaps})

    def _sections(self, *sections: list[_Row]) -> list[int]:
        start, _ = self._tables.add([row for section in sections for row in section])
        return list(itertools.accumulate((t.ROW.size * len(each) for each in sections), initial=start))

    def _fingerprinted(self, kind: str, record: Record, fields: Iterable[ir.Field]) -> list[list[_Row]]:
        relevance = self.relevance
        kept = [each for each in fields if (kind, each.name) in relevance.slots and not each.transient]
        clocks = [each for each in kept if (kind, each.name) in relevance.caps]
        idle = [each for each in kept if (kind, each.name) in relevance.idle_only and each not in clocks]
        return [
            _masks(record, [each for each in kept if each not in (*clocks, *idle)]),
            _masks(record, idle),
            [(record.offsets[each.name], relevance.caps[kind, each.name]) for each in clocks],
        ]

    def _header(self) -> list[int]:
        fields = [
            each
            for each in self._program.globals
            if ("", each.name) in self._varying and each.role is not Role.AVATAR
        ]
        return [0, 0, 0, 0, *self._sections(*self._fingerprinted("", self._layout.world, fields), [], [])]

    def _group(self, kind: ir.KindInfo) -> list[int]:
        name, record = kind.name, self._layout.sprite
        at_birth = {
            field
            for each in walk.all_statements(self._program)
            if isinstance(each, ir.Create) and each.sprite.kind == name
            for field, _ in each.values
        }
        stored = {
            ir.slot_of(each)
            for each in walk.statements(self._program.services["start"].body)
            if isinstance(each, ir.Store)
        }
        fields = [
            each for each in kind.fields if each in at_birth or (name, each.name) in self._varying | stored
        ]
        live = [each.name for each in fields if (name, each.name) in self.relevance.slots]
        stocks = [(record.offsets[each], 1) for each in live if goals.is_resource((name, each))]
        facing = [
            (record.offsets[each] + part, _SIGN_AND_SIZE)
            for each, parts in (("orientation", (0, 8)), ("speed", (0,)))
            for part in parts
            if each in live
        ]
        sections = self._sections(*self._fingerprinted(name, record, fields), stocks, facing)
        terrains = [
            self._heuristic.terrain(name, is_wary=each) if name in self.avatars else 0
            for each in (False, True)
        ]
        return [pool_offset(kind), self._role(kind), *terrains, *sections]

    def _role(self, kind: ir.KindInfo) -> int:
        name = kind.name
        if name in self.avatars:
            return t.IS_AVATAR
        is_restless = name in self._moved[Phase.UPDATE]
        is_passing = name in self._created[Phase.UPDATE] or (name in self._created[Phase.ACT] and is_restless)
        is_pushed = kind.is_sprite and name in self._moved[Phase.COLLISION] and not is_restless
        is_built = (
            kind.is_sprite and name in self._created[Phase.COLLISION] and not (is_restless or is_passing)
        )
        roles = {t.IS_LANDMARK: not is_passing, t.IS_PUSHED: is_pushed, t.IS_BUILT: is_built}
        return sum(role for role, holds in roles.items() if holds) | t.IS_SHOT * (name in self.subgoals.shots)


def _masks(record: Record, fields: Iterable[ir.Field]) -> list[_Row]:
    """The aligned words that hold the fields, each with a mask of their bytes."""
    mask = bytearray(record.size)
    for field in fields:
        start, size = record.offsets[field.name], FORMATS[field.type].size
        mask[start : start + size] = b"\xff" * size
    return [(8 * index, word) for index, (word,) in enumerate(struct.iter_unpack("=q", mask)) if word]
