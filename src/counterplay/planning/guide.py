"""A game's relevant state, goals and leads, as the tables that the kernel reads."""

import itertools
import struct
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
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
from counterplay.planning.kernel import exhaust, fingerprint, follow, guided, tree
from counterplay.planning.kernel import tables as t
from counterplay.planning.static import goals
from counterplay.planning.static.relevance import Relevance
from counterplay.planning.static.slicing import EXISTENCE, tick_statements

_Row = tuple[int, int]
_SIGN_AND_SIZE = -1 << 52
_GUIDES: "weakref.WeakKeyDictionary[Machine, dict[int | None, Guide]]" = weakref.WeakKeyDictionary()
_LOCK = threading.Lock()


@cache
def kernel() -> Library:
    files = sorted(resources.files(kernel_package).iterdir(), key=str)
    source = b"".join(each.read_bytes() for each in files if each.name.endswith(".py"))
    searches = exhaust.run, exhaust.draw, exhaust.pick, guided.run, tree.save, tree.trace
    return Library((*searches, fingerprint.take, follow.run), checked=False, source=source)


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
        self.terminals = goals.terminals(program, player)
        self.has_chance = bool(self.relevance.sites)
        self.relevant_sites = np.array([site in self.relevance.sites for site in layout.sites], np.uint8)
        self._arrays: list[np.ndarray] = []
        self._leads = goals.leads(program, self.terminals)
        self._created, self._moved = self._by_phase()
        self.avatars = {name for name, kind in program.kinds.items() if kind.is_avatar}
        self._varying = {ir.slot_of(each) for each in tick_statements(program) if isinstance(each, ir.Store)}
        kinds = [
            kind
            for name, kind in program.kinds.items()
            if name in layout.changing and ((name, EXISTENCE) in self.relevance.slots or name in self.avatars)
        ]
        endures = any(each.can_win and each.reads_time for each in self.terminals)
        self.is_restless = bool(
            endures or self.relevance.period > 1 or self._moved[Phase.UPDATE] or self._created[Phase.UPDATE]
        )
        """Whether waiting can change anything."""
        avatar_ids = [[layout.world.offsets[Role.AVATAR.of(each)]] for each in range(players)]
        self.words: dict[Word, int] = {
            t.HEADER: self._span([self._header()])[0],
            t.AVATAR_IDS: self._span(avatar_ids)[0],
            t.ENDURES: endures,
            t.WINNERS: 2**players - 1 if player is None else 1 << player,
        }
        self.words[t.GROUPS], self.words[t.GROUPS_END] = self._span(list(map(self._group, kinds)))
        self.words[t.GOALS], self.words[t.GOALS_END] = self._span(list(self._goal_rows()))
        self.words[t.LEADS], self.words[t.LEADS_END] = self._span(sorted(set(self._lead_rows())))

    @cached_property
    def branching_tick(self) -> LoadedObject:
        """The game's code, with its draws read from a tape."""
        machine, addresses = self._machine(), kernel().addresses
        assert machine is not None
        swaps = ((chance.draw, exhaust.draw), (chance.pick, exhaust.pick))
        return machine.relinked({symbol(old): addresses[symbol(new)] for old, new in swaps})

    def _by_phase(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        created: dict[str, set[str]] = defaultdict(set)
        moved: dict[str, set[str]] = defaultdict(set)
        for procedure in self._program.tick:
            for statement in walk.statements(procedure.body):
                match statement:
                    case ir.Create(sprite):
                        created[procedure.phase].add(sprite.kind)
                    case ir.Store(ir.Local(kind=kind), ir.POSITION, ir.Op()):
                        moved[procedure.phase].add(kind)
        return created, moved

    def _span(self, rows: Sequence[Sequence[int]]) -> tuple[int, int]:
        array = np.array(rows, dtype=np.int64)
        self._arrays.append(array)
        return array.ctypes.data, array.ctypes.data + array.nbytes

    def _sections(self, *sections: list[_Row]) -> list[int]:
        start, _ = self._span([row for section in sections for row in section])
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
        return [0, 0, *self._sections(*self._fingerprinted("", self._layout.world, fields), [], [])]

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
        needed = {slot[1] for stage in self._leads for each in stage for slot in each.reads}
        stocks = [
            (record.offsets[each], int(each in needed)) for each in live if goals.is_resource((name, each))
        ]
        facing = [
            (record.offsets[each] + part, _SIGN_AND_SIZE)
            for each, parts in (("orientation", (0, 8)), ("speed", (0,)))
            for part in parts
            if each in live
        ]
        sections = self._sections(*self._fingerprinted(name, record, fields), stocks, facing)
        return [pool_offset(kind), self._role(kind), *sections]

    def _role(self, kind: ir.KindInfo) -> int:
        name = kind.name
        if name in self.avatars:
            return t.IS_AVATAR
        is_restless = name in self._moved[Phase.UPDATE]
        is_passing = name in self._created[Phase.UPDATE] or (name in self._created[Phase.ACT] and is_restless)
        is_pushed = kind.is_sprite and name in self._moved[Phase.COLLISION] and not is_restless
        return t.IS_LANDMARK * (not is_passing) | t.IS_PUSHED * is_pushed

    def _pool(self, kind: str) -> int:
        return pool_offset(self._program.kinds[kind])

    def _goal_rows(self) -> Iterable[list[int]]:
        for each in self.terminals:
            # With two players one wins when the other dies, which is no guide to anything.
            if each.can_win and (counter := each.counter) and not set(counter.kinds) <= self.avatars:
                pools = self._span([[self._pool(kind)] for kind in counter.kinds])
                yield [counter.limit, counter.test != "ge", counter.test != "le", *pools]

    def _lead_rows(self) -> Iterable[tuple[int, ...]]:
        own, mobile = self.avatars | self._created[Phase.ACT], self._layout.mobile
        for stage, contacts in enumerate(self._leads):
            for each in contacts:
                mover, target = sorted(
                    (each.first, each.second), key=lambda k: (k not in own, k not in mobile)
                )
                if mover in own and mover not in self.avatars:
                    mover = target
                is_direct = mover in self.avatars or (mover == target and each.first != each.second)
                yield stage, self._pool(mover), self._pool(target), is_direct


def _masks(record: Record, fields: Iterable[ir.Field]) -> list[_Row]:
    """The aligned words that hold the fields, each with a mask of their bytes."""
    mask = bytearray(record.size)
    for field in fields:
        start, size = record.offsets[field.name], FORMATS[field.type].size
        mask[start : start + size] = b"\xff" * size
    return [(8 * index, word) for index, (word,) in enumerate(struct.iter_unpack("=q", mask)) if word]
