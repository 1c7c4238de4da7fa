"""A program as machine code. One serves every level of a game."""

import functools
import os
from dataclasses import dataclass

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.noise import flip_threshold, text_key
from counterplay.native.layout import Layout
from counterplay.native.library import Library, library
from counterplay.native.runtime import batch, chance, edits, index, journal, memory, play, pools, routing
from counterplay.native.runtime import records as r
from counterplay.native.toolchain import LoadedObject, compile_object

_RUNTIME = (
    *(memory.copy_world, memory.free_blocks, memory._grow, index.gather, index.gather_touched, index.refile),
    *(chance.set_seed, chance.draw_with_care, chance.pick, chance._stream_bits, journal.note_firing),
    *(pools.birth, pools.welcome, pools.drop_doomed, routing.first_step, edits.unlock),
    *(play.build_level, play.restart, play.apply_edits, play.play),
    *(batch.next_episode, batch.serve, batch.dispatch),
)
_OPTIMISED_UP_TO = 3_000
"""In statements. LLVM's optimiser would take many seconds over a larger program."""
_LAWS = {ir.Law.FLIP: chance.FLIP, ir.Law.UNIFORM: chance.UNIFORM, ir.Law.OFFERED: chance.OFFERED}


def wants_checks() -> bool:
    """Whether to build code that checks the bounds of every sprite and cell that it touches."""
    return os.environ.get("COUNTERPLAY_CHECKED", "0") not in ("", "0")


@dataclass(frozen=True)
class Build:
    """What the cache keeps of a game."""

    program: ir.Program
    layout: Layout
    code: bytes
    checked: bool

    @classmethod
    def of(cls, program: ir.Program, *, checked: bool) -> "Build":
        from counterplay.native.codegen import generate

        layout = Layout.of(program)
        size = sum(1 for procedure in program.tick for _ in walk.statements(procedure.body))
        effort = 1 if size <= _OPTIMISED_UP_TO and not checked else 0
        return cls(
            program, layout, compile_object(generate(program, layout, checked=checked), effort), checked
        )


class Machine:
    def __init__(self, build: Build) -> None:
        self.program, self.layout, self.checked = build.program, build.layout, build.checked
        self.runtime: Library = library(*_RUNTIME, checked=build.checked)
        self._object = LoadedObject(build.code, self.runtime.addresses)
        self.entries = {name: self._object.address(name) for name in ("tick", *self.program.services)}
        self.kinds = tuple(self.program.kinds.values())
        self.kind_keys = np.array([text_key(kind.name) for kind in self.kinds], dtype=np.uint64)
        self.sites = np.array([_site_row(site) for site in self.layout.sites], dtype=np.uint64)

    @functools.cached_property
    def newborns(self) -> np.ndarray:
        record = self.layout.sprite
        records = np.zeros((len(self.kinds), record.size), dtype=np.uint8)
        for kind, row in zip(self.kinds, records, strict=True):
            row[r.KIND.offset : r.KIND.offset + 2].view(np.uint16)[0] = kind.index
            for field in kind.fields:
                record.write(row.data, 0, field.name, kind.start_value(field))
        return records

    def fault(self, code: int) -> tuple[str, int]:
        """The message and line behind a world's FAULT."""
        if code == r.OUT_OF_BOUNDS:
            raise AssertionError("native code went out of bounds")
        if code == r.OUT_OF_MEMORY:
            raise MemoryError("a world could not grow")
        if code == r.TOO_MANY_SPRITES:
            return f"there are more than the limit of {r.MAX_SPRITES:,} sprites at once", 0
        return self.layout.faults[code - 1]


def _site_row(site: ir.Site) -> tuple[int, ...]:
    bound = flip_threshold(site.probability, 53) if site.law is ir.Law.FLIP else site.options
    return (
        site.key,
        _LAWS[site.law],
        site.seeded,
        bound,
        flip_threshold(site.probability, site.bits),
        site.bits,
    )
