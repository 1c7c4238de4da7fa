"""Where a program's fields lie in a world, and which kinds are worth an index."""

import functools
import itertools
import operator
import struct
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from counterplay.ir import idioms, walk
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase
from counterplay.native import shapes
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import ground
from counterplay.native.runtime import records as r

FORMATS = {
    ir.Type.BOOL: struct.Struct("=?"),
    ir.Type.INT: struct.Struct("=i"),
    ir.Type.REAL: struct.Struct("=d"),
    ir.Type.KEY: struct.Struct("=Q"),
    ir.Type.POINT: struct.Struct("=ii"),
    ir.Type.VECTOR: struct.Struct("=dd"),
}

# The fields that the runtime reads too.
_SPRITE_WORDS = {"id": r.ID, "position": r.X, "size": r.WIDTH, "lineage": r.LINEAGE, "alive": r.ALIVE}
_WORLD_WORDS = {
    "time": r.TIME,
    "action.0": r.ACTION,
    "action.1": r.SECOND_ACTION,
    "block": r.BLOCK,
    "screen": r.SCREEN_WIDTH,
    "score.0": r.SCORE,
    "score.1": r.SECOND_SCORE,
    "outcome.0": r.OUTCOME,
    "outcome.1": r.SECOND_OUTCOME,
    "ended": r.ENDED,
    "truncated": r.TRUNCATED,
    "request_kind": r.REQUEST_KIND,
    "request_position": r.REQUEST_X,
    "request_lineage": r.REQUEST_LINEAGE,
}
_STIR_BITS = 63


def rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def packed(field: ir.Field, value: ir.Value) -> bytes:
    return FORMATS[field.type].pack(*(value if isinstance(value, tuple) else (value,)))


class Reader(struct.Struct):
    """Reads several fields of a record at once. `places` says where each starts in the result."""

    places: dict[str, int]
    widths: dict[str, int]

    def span(self, name: str) -> range:
        """Where in a row the parts of a field are."""
        return range(self.places[name], self.places[name] + self.widths[name])


@dataclass(frozen=True)
class Record:
    """The layout of the world's header, or of every sprite."""

    fields: dict[str, ir.Field]
    offsets: dict[str, int]
    locks: dict[str, int]
    """The bit that holds each field against the rules' writes."""
    extent: int
    """The bytes in use, in whole words."""

    @property
    def size(self) -> int:
        """In whole cache lines."""
        return rounded_up(self.extent, 64)

    @classmethod
    def of(cls, offsets: dict[ir.Field, int], size: int, locks: Word) -> "Record":
        lockable = [each for each in offsets if each.causal and not (each.given or each.transient)]
        lockable = [each for each in lockable if not each.is_parameter]
        lockable.sort(key=lambda field: not field.observed)
        return cls(
            {field.name: field for field in offsets},
            {field.name: offset for field, offset in offsets.items()},
            {field.name: 1 << bit for bit, field in enumerate(lockable[: 8 * locks.size - 1])},
            rounded_up(
                max(size, *(offset + FORMATS[field.type].size for field, offset in offsets.items())), 8
            ),
        )

    def read(self, data: bytes | memoryview, base: int, name: str) -> ir.Value:
        parts = FORMATS[self.fields[name].type].unpack_from(data, base + self.offsets[name])
        return parts if len(parts) == 2 else parts[0]

    def reader(self, names: Iterable[str]) -> Reader:
        codes, places, end, count = "=", {}, 0, 0
        for name in sorted(names, key=self.offsets.__getitem__):
            shape = FORMATS[self.fields[name].type]
            codes += f"{self.offsets[name] - end}x{shape.format[1:]}"
            places[name], end, count = count, self.offsets[name] + shape.size, count + len(shape.format) - 1
        reader = Reader(codes)
        reader.places = places
        reader.widths = {name: len(FORMATS[self.fields[name].type].format) - 1 for name in places}
        return reader

    def write(self, data: bytearray | memoryview, base: int, name: str, value: ir.Value) -> None:
        raw, start = packed(self.fields[name], value), base + self.offsets[name]
        data[start : start + len(raw)] = raw


@dataclass(frozen=True)
class Layout:
    world: Record
    sprite: Record
    mobile: frozenset[str]
    """The kinds that a rule can move or resize."""
    changing: frozenset[str]
    """The kinds that a rule can write, create or kill."""
    created: frozenset[str]
    """The kinds that play, or the start of a level, can create."""
    restless: frozenset[str]
    """Those of them that move, or have something to do in every tick."""
    indexed: frozenset[str]
    cell_sized: frozenset[str]
    tracked: frozenset[str]
    """The kinds whose sprites have occupancies."""
    grounded: frozenset[str]
    """Those of them that meet a fixture."""
    ground_bits: dict[str, int]
    """The kinds of fixture, with their bits in the ground map."""
    updates_reach: int
    """How far into a sprite's record the updates of a crowd read or write."""
    stirs: dict[tuple[int, str], int]
    """The bit of STIRRED for the collision loop over a kind, in a procedure of the tick."""
    stirred_by: dict[str, int]
    """The bits that a move or a birth of each kind sets."""
    sites: tuple[ir.Site, ...]
    rule_lines: tuple[int, ...]
    """Those of the rules that can fire."""
    faults: tuple[tuple[str, int], ...]
    """Each message, with its line."""

    @property
    def firing_words(self) -> int:
        """How many words have a bit for each rule."""
        return len(self.rule_lines) // 64 + 1

    @property
    def ground_changes(self) -> bool:
        """If so, the ground map follows the header. If not, it lies with what no rule writes."""
        return not self.changing.isdisjoint(self.ground_bits)

    @classmethod
    def of(cls, program: ir.Program) -> "Layout":
        in_tick = list(walk.tick_statements(program))
        at_start = walk.statements(program.services["start"].body)
        everywhere = list(walk.all_statements(program))
        mobile = idioms.moved_kinds(in_tick)
        writes = (each for each in in_tick if isinstance(each, ir.Store | ir.Create))
        changing = frozenset(each.sprite.kind for each in writes if each.sprite)
        loops = (each for each in in_tick if isinstance(each, ir.ForTouching))
        meetings = [(loop.subject.kind, arm.sprite.kind) for loop in loops for arm in loop.arms]
        indexed = _worth_indexing(program, meetings, mobile)
        cell_sized = frozenset(name for name, kind in program.kinds.items() if ir.SIZE not in kind.fields)
        tracked = (mobile | ({each for pair in meetings for each in pair} - indexed)) & cell_sized & changing
        both_ways = [*meetings, *(pair[::-1] for pair in meetings)]
        groundings = [
            (one, other) for one, other in both_ways if one in tracked and other in indexed - mobile
        ]
        fixtures = Counter(fixture for _, fixture in groundings).most_common()
        uses = _uses_in_updates(program, in_tick)
        sprite = _sprite_record(program, uses)
        return cls(
            _world_record(program),
            sprite,
            frozenset(mobile),
            changing,
            frozenset(each.sprite.kind for each in (*in_tick, *at_start) if isinstance(each, ir.Create)),
            changing & (mobile | _updated_kinds(program)),
            frozenset(indexed),
            cell_sized,
            frozenset(tracked),
            frozenset(mover for mover, _ in groundings),
            {kind: 1 << min(rank, ground.OWN_BITS) for rank, (kind, _) in enumerate(fixtures)},
            max((sprite.offsets[each.name] + FORMATS[each.type].size for each in uses), default=0),
            *_stir_bits(program),
            tuple(dict.fromkeys(each.site for each in everywhere if isinstance(each, ir.Draw))),
            tuple(sorted({each.line for each in everywhere if isinstance(each, ir.Fire)})),
            tuple(
                dict.fromkeys((each.message, each.line) for each in everywhere if isinstance(each, ir.Fault))
            ),
        )


def _world_record(program: ir.Program) -> Record:
    offsets, end = {}, r.POOLS + len(program.kinds) * r.POOL_SIZE
    for field in sorted(program.globals, key=lambda each: -FORMATS[each.type].size):
        if field.name in _WORLD_WORDS:
            offsets[field] = _WORLD_WORDS[field.name].offset
        else:
            offsets[field], end = end, end + FORMATS[field.type].size
    return Record.of(offsets, end, r.WORLD_LOCKS)


def _updated_kinds(program: ir.Program) -> set[str]:
    updates = (procedure.body for procedure in program.tick if procedure.phase is Phase.UPDATE)
    return {loop.sprite.kind for body in updates for loop in shapes.outer_loops(body)}


def _uses_in_updates(program: ir.Program, in_tick: list[ir.Statement]) -> Counter[ir.Field]:
    """It leaves out what no rule writes, which the optimised tick takes as constant."""
    written = {ir.slot_of(each) for each in in_tick if isinstance(each, ir.Store)}
    return Counter(
        access.field
        for procedure in program.tick
        for statement in (walk.statements(procedure.body) if procedure.phase is Phase.UPDATE else ())
        for access in (statement, *walk.leaves(*walk.operands(statement)))
        if isinstance(access, ir.Load | ir.Store) and access.sprite and ir.slot_of(access) in written
    )


def _sprite_record(program: ir.Program, uses: Counter[ir.Field]) -> Record:
    """The fields that updates use most come first, and fields that no kind has together share their bytes."""
    owners: dict[ir.Field, list[str]] = {ir.POSITION: [], ir.SIZE: []}
    for name, kind in program.kinds.items():
        for field in kind.fields:
            owners.setdefault(field, []).append(name)
    # An edit that kills reads a presence field without knowing the sprite's kind.
    owners.update({kind.presence: list(program.kinds) for kind in program.kinds.values()})
    runtime_bytes = sum(1 << byte for byte in range(r.SPRITE.size) if byte not in r.HOT_ROOM)
    taken = dict.fromkeys(program.kinds, runtime_bytes)
    offsets = {}
    for field in sorted(
        owners, key=lambda each: (each not in uses, -len(owners[each]), -FORMATS[each.type].size)
    ):
        if field.name in _SPRITE_WORDS:
            offsets[field] = _SPRITE_WORDS[field.name].offset
            continue
        shape = FORMATS[field.type]
        span, busy = (
            (1 << shape.size) - 1,
            functools.reduce(operator.or_, map(taken.__getitem__, owners[field])),
        )
        aligned = itertools.count(0, struct.calcsize(shape.format[:2]))
        offsets[field] = next(offset for offset in aligned if not busy & (span << offset))
        for name in owners[field]:
            taken[name] |= span << offsets[field]
    return Record.of(offsets, r.SPRITE.size, r.LOCKS)


def _worth_indexing(program: ir.Program, meetings: list[tuple[str, str]], mobile: set[str]) -> set[str]:
    """An index costs nothing to keep for what stays put. For what moves, it pays only against a crowd."""
    indexed = {each for pair in meetings for each in pair} - mobile
    indexed |= {second for first, second in meetings if not program.kinds[first].few}
    return {kind for kind in indexed if not program.kinds[kind].few}


def _stir_bits(program: ir.Program) -> tuple[dict[tuple[int, str], int], dict[str, int]]:
    stirs: dict[tuple[int, str], int] = {}
    stirred_by: dict[str, int] = {}
    for index, procedure in enumerate(program.tick):
        loops = [each for each in walk.statements(procedure.body) if isinstance(each, ir.ForEach)]
        searches = [
            (loop.sprite.kind, partners) for loop in loops if (partners := shapes.only_partners(loop))
        ]
        born = {each.sprite.kind for each in walk.statements(procedure.body) if isinstance(each, ir.Create)}
        for kind, partners in searches:
            # A loop without a bit always runs. One that passes over newborns proves nothing about them.
            is_alone = [each for each, _ in searches].count(kind) == 1
            if len(stirs) < _STIR_BITS and is_alone and born.isdisjoint([kind, *partners]):
                stirs[index, kind] = 1 << len(stirs)
                for each in (kind, *partners):
                    stirred_by[each] = stirred_by.get(each, 0) | stirs[index, kind]
    return stirs, stirred_by


def pool_offset(kind: ir.KindInfo) -> int:
    return r.POOLS + kind.index * r.POOL_SIZE


def baseline_name(index: int) -> str:
    """The symbol of a procedure of the baseline tick."""
    return f"baseline{index}"
