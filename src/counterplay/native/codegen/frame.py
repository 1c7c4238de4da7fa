"""What generated code knows about memory: the module's constants, and one procedure's view of the world."""

import struct
from collections import Counter
from collections.abc import Iterator

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import OWN_TURNS
from counterplay.native.layout import Layout, pool_offset
from counterplay.native.lowering import Routine, symbol
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at
from counterplay.native.text import FunctionText, signed

Parts = tuple[str, ...]
"""An LLVM value for a scalar, or two for a pair."""

SCALARS = {
    ir.Type.BOOL: "i1",
    ir.Type.INT: "i32",
    ir.Type.POINT: "i32",
    ir.Type.REAL: "double",
    ir.Type.VECTOR: "double",
    ir.Type.KEY: "i64",
}
_PART_OFFSETS = {ir.Type.POINT: (0, 4), ir.Type.VECTOR: (0, 8)}
_FIRST_FREE_METADATA = 1


def part_offsets(kind: ir.Type) -> tuple[int, ...]:
    return _PART_OFFSETS.get(kind, (0,))


def literal(value: ir.Value, kind: ir.Type) -> Parts:
    parts = value if isinstance(value, tuple) else (value,)
    if SCALARS[kind] == "double":
        return tuple(f"0x{struct.pack('>d', part).hex()}" for part in parts)
    return tuple(str(signed(int(part))) for part in parts)


class Module:
    def __init__(
        self, program: ir.Program, layout: Layout, *, checked: bool, optimised: bool, holding: bool
    ) -> None:
        self.program, self.layout, self.checked, self.optimised = program, layout, checked, optimised
        self.holding, self.may_saturate = holding, holding or not program.is_confined
        self.routines: dict[Routine, None] = {}
        self.sites = {site: index for index, site in enumerate(layout.sites)}
        self.rules = {line: index for index, line in enumerate(layout.rule_lines)}
        self.faults = {fault: index for index, fault in enumerate(layout.faults)}
        self._tables: dict[str, int] = {}
        self._aliases: dict[object, int] = {}

    def table(self, scalar: str, entries: list[str]) -> str:
        text = f"[{len(entries)} x {scalar}] [{', '.join(f'{scalar} {entry}' for entry in entries)}]"
        return f"@table{self._tables.setdefault(text, len(self._tables))}"

    def alias(self, key: object) -> str:
        """Tells LLVM that accesses with different keys never touch the same memory."""
        if not self.optimised:
            return ""
        return f", !tbaa !{self._aliases.setdefault(key, _FIRST_FREE_METADATA + 2 * len(self._aliases)) + 1}"

    def definitions(self) -> Iterator[str]:
        for text, number in self._tables.items():
            yield f"@table{number} = private unnamed_addr constant {text}"
        yield '!0 = !{!"fields"}'
        for number in self._aliases.values():
            yield f'!{number} = !{{!"field{number}", !0}}'
            yield f"!{number + 1} = !{{!{number}, !{number}, i64 0}}"


class Frame:
    """A sprite is held as its offset in the world, because a birth can move the world."""

    def __init__(
        self, module: Module, procedure: ir.Procedure, procedure_index: int, *, may_move: bool = False
    ) -> None:
        self.module, self.layout, self.text = module, module.layout, FunctionText()
        self.procedure_index, self.is_update = procedure_index, procedure.phase in OWN_TURNS
        statements = list(walk.statements(procedure.body))
        self.created = {each.sprite.kind for each in statements if isinstance(each, ir.Create)}
        assigned = Counter(each.target for each in statements if isinstance(each, ir.Assign))
        self._variables = {
            local: [self.text.variable(SCALARS[local.type]) for _ in part_offsets(local.type)]
            for local, times in assigned.items()
            if times > 1
        }
        self._values: dict[ir.Local, Parts] = {}
        self.found_at: dict[ir.Local, Parts] = {}
        """For a sprite that stays put, the corner of a cell-sized box that it is known to overlap."""
        self._pointers: dict[ir.Local | None, str] = {}
        self._world = self.text.variable("i64") if self.created or may_move else None
        if self._world:
            self.move_world("%world")
        else:
            self._pointers[None] = self.text.value("inttoptr i64 %world to ptr")
        self._context = self.text.value("inttoptr i64 %context to ptr")
        self.block_size = self.load(None, self.layout.world.fields["block"])[0]
        self._is_edited = self.is_nonzero(self.word(None, r.EDITED))
        self._template = self.context_word(r.TEMPLATE)
        self._scenery = None if self._world else self._find_scenery()

    def _find_scenery(self) -> str:
        return self.text.value(f"select i1 {self._is_edited}, i64 {self.world}, i64 {self._template}")

    def home(self, kind: str) -> str:
        """The world to read a kind from: for scenery, the template, until an edit has touched it."""
        return self.world if kind in self.layout.changing else self._scenery or self._find_scenery()

    def home_and_pool(self, kind: str) -> tuple[str, str]:
        """What a search among the sprites of a kind takes."""
        home = self.home(kind)
        return home, self.pool(kind, home)

    def pool(self, kind: str, world: str | None = None) -> str:
        return self.text.value(
            f"add i64 {world or self.world}, {pool_offset(self.module.program.kinds[kind])}"
        )

    @property
    def world(self) -> str:
        if self._world and self._world not in self.text.at_hand:
            self.text.at_hand[self._world] = self.text.value(f"load i64, ptr {self._world}")
        return self.text.at_hand[self._world] if self._world else "%world"

    def move_world(self, address: str) -> None:
        self.text.emit(f"store i64 {address}, ptr {self._world}")
        self.text.at_hand.clear()

    def call(self, routine: Routine, *arguments: str | int) -> str:
        self.module.routines[routine] = None
        return self.text.value(
            f"call i64 @{symbol(routine)}({', '.join(f'i64 {each}' for each in arguments)})"
        )

    def wide(self, value: str) -> str:
        return self.text.value(f"sext i32 {value} to i64")

    def is_nonzero(self, value: str) -> str:
        return self.text.value(f"icmp ne i64 {value}, 0")

    def get(self, local: ir.Local) -> Parts:
        if local in self._variables:
            return tuple(
                self.text.value(f"load {SCALARS[local.type]}, ptr {each}") for each in self._variables[local]
            )
        return self._values[local]

    def set(self, local: ir.Local, value: Parts) -> None:
        if local in self._variables:
            for variable, part in zip(self._variables[local], value, strict=True):
                self.text.emit(f"store {SCALARS[local.type]} {part}, ptr {variable}")
            return
        self._values[local] = value
        self.text.at_hand.pop(local, None)
        if local.type is ir.Type.SPRITE and not self._world:
            self._pointers[local] = self._locate(local)

    def offset(self, sprite: ir.Local | None) -> str:
        return self._values[sprite][0] if sprite else "0"

    def address(self, sprite: ir.Local) -> str:
        return self.text.value(f"ptrtoint ptr {self._base(sprite)} to i64")

    def _base(self, sprite: ir.Local | None) -> str:
        if sprite in self._pointers:
            return self._pointers[sprite]
        if sprite not in self.text.at_hand:
            self.text.at_hand[sprite] = self._locate(sprite)
        return self.text.at_hand[sprite]

    def _locate(self, sprite: ir.Local | None) -> str:
        if sprite is None:
            return self.text.value(f"inttoptr i64 {self.world} to ptr")
        if self.module.checked:
            address = self.call(at, self.home(sprite.kind), self.offset(sprite))
            return self.text.value(f"inttoptr i64 {address} to ptr")
        if sprite.kind in self.layout.changing:
            start = self._base(None)
        else:
            start = self.text.value(f"inttoptr i64 {self.home(sprite.kind)} to ptr")
        return self.text.value(f"getelementptr i8, ptr {start}, i64 {self.offset(sprite)}")

    def _access(self, sprite: ir.Local | None, offset: int) -> str:
        pointer = self.text.value(f"getelementptr i8, ptr {self._base(sprite)}, i64 {offset}")
        return f"ptr {pointer}{self.module.alias((sprite is None, offset))}"

    def word(self, sprite: ir.Local | None, word: Word, base: int = 0) -> str:
        """An unsigned word of the runtime's, as 64 bits."""
        value = self.text.value(f"load i{8 * word.size}, {self._access(sprite, base + word.offset)}")
        return value if word.size == 8 else self.text.value(f"zext i{8 * word.size} {value} to i64")

    def set_word(self, sprite: ir.Local | None, word: Word, value: int | str, base: int = 0) -> None:
        self.text.emit(f"store i{8 * word.size} {value}, {self._access(sprite, base + word.offset)}")

    def pool_word(self, kind: str, word: Word) -> str:
        return self.word(None, word, pool_offset(self.module.program.kinds[kind]))

    def set_pool_word(self, kind: str, word: Word, value: str) -> None:
        self.set_word(None, word, value, pool_offset(self.module.program.kinds[kind]))

    def variable(self, value: str) -> str:
        """A new variable of 64 bits."""
        variable = self.text.variable("i64")
        self.text.emit(f"store i64 {value}, ptr {variable}")
        return variable

    def context_word(self, word: Word) -> str:
        pointer = self.text.value(f"getelementptr i8, ptr {self._context}, i64 {word.offset}")
        return self.text.value(f"load i64, ptr {pointer}{self.module.alias('context')}")

    def flag_firing(self, line: int) -> None:
        text, (word, bit) = self.text, divmod(self.module.rules[line], 64)
        flags = text.value(f"inttoptr i64 {self.context_word(r.FIRED)} to ptr")
        access = (
            f"ptr {text.value(f'getelementptr i64, ptr {flags}, i64 {word}')}{self.module.alias('fired')}"
        )
        known = text.value(f"load i64, {access}")
        text.emit(f"store i64 {text.value(f'or i64 {known}, {signed(1 << bit)}')}, {access}")

    def load(self, sprite: ir.Local | None, field: ir.Field) -> Parts:
        start = (self.layout.sprite if sprite else self.layout.world).offsets[field.name]
        if field.type is ir.Type.BOOL:
            byte = self.text.value(f"load i8, {self._access(sprite, start)}")
            return (self.text.value(f"icmp ne i8 {byte}, 0"),)
        scalar = SCALARS[field.type]
        return tuple(
            self.text.value(f"load {scalar}, {self._access(sprite, start + part)}")
            for part in part_offsets(field.type)
        )

    def store(self, sprite: ir.Local | None, field: ir.Field, value: Parts) -> None:
        start, scalar = (
            (self.layout.sprite if sprite else self.layout.world).offsets[field.name],
            SCALARS[field.type],
        )
        if field.type is ir.Type.BOOL:
            scalar, value = "i8", (self.text.value(f"zext i1 {value[0]} to i8"),)
        for offset, part in zip(part_offsets(field.type), value, strict=True):
            self.text.emit(f"store {scalar} {part}, {self._access(sprite, start + offset)}")
