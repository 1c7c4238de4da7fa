"""Where a program's fields lie in a world, and which kinds are worth an index."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

from counterplay.ir import nodes as ir
from counterplay.ir import walk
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
_LOCK_BITS = 63


def rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def packed(field: ir.Field, value: ir.Value) -> bytes:
    return FORMATS[field.type].pack(*(value if isinstance(value, tuple) else (value,)))


class Reader(struct.Struct):
    """Reads several fields of a record at once. `places` says where each starts in the result."""

    places: dict[str, int]


@dataclass(frozen=True)
class Record:
    """The layout of the world's header, or of every sprite."""

    fields: dict[str, ir.Field]
    offsets: dict[str, int]
    locks: dict[str, int]
    """The bit that holds each field against the rules' writes."""
    size: int

    @classmethod
    def of(cls, fields: Iterable[ir.Field], fixed: dict[str, int], start: int) -> "Record":
        named = {each.name: each for each in fields}
        offsets = {name: offset for name, offset in fixed.items() if name in named}
        for each in sorted(named.values(), key=lambda field: -FORMATS[field.type].size):
            if each.name not in offsets:
                offsets[each.name] = start
                start += FORMATS[each.type].size
        lockable = [each for each in named.values() if each.causal and not (each.given or each.transient)]
        lockable.sort(key=lambda field: not field.observed)
        locks = {each.name: 1 << bit for bit, each in enumerate(lockable[:_LOCK_BITS])}
        return cls(named, offsets, locks, rounded_up(start, 64))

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
    indexed: frozenset[str]
    sites: tuple[ir.Site, ...]
    faults: tuple[tuple[str, int], ...]
    """Each message, with its line."""

    @classmethod
    def of(cls, program: ir.Program) -> "Layout":
        in_tick = [statement for procedure in program.tick for statement in walk.statements(procedure.body)]
        mobile = moved_kinds(in_tick)
        written = {
            each.sprite.kind for each in in_tick if isinstance(each, ir.Store | ir.Create) and each.sprite
        }
        indexed = set()
        for loop in (each for each in in_tick if isinstance(each, ir.ForTouching)):
            first = loop.subject.kind
            for second in (arm.sprite.kind for arm in loop.arms):
                # An index costs nothing to keep for what stays put, and pays only against a crowd otherwise.
                indexed |= {first, second} - mobile
                if not (program.kinds[first].few or program.kinds[second].few):
                    indexed.add(second)
        everywhere = list(walk.all_statements(program))
        sprite_fields = [
            ir.POSITION,
            ir.SIZE,
            *(field for kind in program.kinds.values() for field in kind.fields),
        ]
        after_pools = r.POOLS + len(program.kinds) * r.POOL_SIZE
        return cls(
            Record.of(
                program.globals, {name: word.offset for name, word in _WORLD_WORDS.items()}, after_pools
            ),
            Record.of(
                sprite_fields, {name: word.offset for name, word in _SPRITE_WORDS.items()}, r.SPRITE.size
            ),
            frozenset(mobile),
            frozenset(written),
            frozenset(kind for kind in indexed if not program.kinds[kind].few),
            tuple(dict.fromkeys(each.site for each in everywhere if isinstance(each, ir.Draw))),
            tuple(
                dict.fromkeys((each.message, each.line) for each in everywhere if isinstance(each, ir.Fault))
            ),
        )


def moved_kinds(statements: Iterable[ir.Statement]) -> set[str]:
    return {
        each.sprite.kind
        for each in statements
        if isinstance(each, ir.Store) and each.sprite and each.field.name in ("position", "size")
    }


def pool_offset(kind: ir.KindInfo) -> int:
    return r.POOLS + kind.index * r.POOL_SIZE
