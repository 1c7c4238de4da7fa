"""A program as machine code. One serves every level of a game."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir.noise import text_key
from counterplay.native.cache import cached
from counterplay.native.layout import Layout, baseline_name
from counterplay.native.library import Library, library
from counterplay.native.lowering import Routine
from counterplay.native.runtime import (
    chance,
    edits,
    index,
    journal,
    memory,
    occupancies,
    play,
    pools,
    rosters,
    routing,
    squares,
)
from counterplay.native.runtime import records as r
from counterplay.native.toolchain import LoadedObject, compile_object

_RUNTIME = (
    *(memory.copy_whole, memory.copy_world, memory.made_whole, memory.divide_slab),
    *(memory.free_worlds, memory.free_blocks),
    *(index.gather, index.gather_touched, index.refile, index.refile_all),
    *(occupancies.measure, occupancies.locate, occupancies.locate_all),
    *(squares.gather_loose, squares.gather_tiles, squares.touched),
    *(rosters.call_roll, rosters.gather),
    *(chance.set_seed, chance.draw, chance.pick, chance.skip, chance.offer, chance.offer_sprite),
    *(chance.birth_tag, chance.taped),
    *(pools.birth, pools.welcome, pools.doom, pools.drop_doomed, journal.note_firing, routing.first_step),
    *(play.build_level, play.restart, play.apply_edits, play.play, edits.unlock),
    *(edits.intervene, edits.replace_actions),
)
_LAWS = {ir.Law.FLIP: chance.FLIP, ir.Law.UNIFORM: chance.UNIFORM, ir.Law.OFFERED: chance.OFFERED}


def wants_checks() -> bool:
    """Whether to build code that checks the bounds of every sprite and cell that it touches."""
    return os.environ.get("COUNTERPLAY_CHECKED", "0") not in ("", "0")


@contextmanager
def _without_collections() -> Iterator[None]:
    """Compiling makes many objects and no cycles, and Python would search them for cycles again and again."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collections()
def _build(stage: Callable[[], ir.Program], checked: bool) -> tuple[ir.Program, Layout, bytes]:
    from counterplay.native import codegen

    program = stage()
    layout = Layout.of(program)
    return (
        program,
        layout,
        compile_object(codegen.baseline_module(program, layout, checked=checked), effort=0),
    )


class Machine:
    def __init__(self, key: object, stage: Callable[[], ir.Program], *, checked: bool) -> None:
        """`stage` is called only if the cache has nothing under `key`."""
        self._key, self.checked = key and (key, checked), checked
        self.program, self.layout, code = cached(self._key, lambda: _build(stage, checked))
        self.runtime: Library = library(*_RUNTIME, checked=checked)
        self._baseline_code = code
        self._baseline = LoadedObject(code, self.runtime.addresses)
        self._optimised: dict[str, LoadedObject] = {}
        self.entries = {
            name: self._baseline.address(name) for name in ("baseline_tick", *self.program.services)
        }
        self.entries["optimised_tick"] = self.entries["holding_tick"] = self.entries["baseline_tick"]
        self.kinds = tuple(self.program.kinds.values())
        self.kind_keys = np.array([text_key(kind.name) for kind in self.kinds], dtype=np.uint64)
        self.sites = np.array([_site_row(site) for site in self.layout.sites], dtype=np.uint64)
        self.changing_kinds = np.array([kind.name in self.layout.changing for kind in self.kinds], np.uint8)
        self.newborns = self._newborns()

    def optimise(self, trial: Callable[[], Sequence[int]], *, holding: bool = False) -> None:
        """Load the optimised or the holding tick, for contexts made from now on."""
        name = "holding_tick" if holding else "optimised_tick"
        if name in self._optimised:
            return

        @_without_collections()
        def build() -> bytes:
            from counterplay.native import codegen

            text = codegen.optimised_module(
                self.program, self.layout, trial, checked=self.checked, holding=holding
            )
            return compile_object(text, effort=0 if self.checked else 1)

        names = map(baseline_name, range(len(self.program.tick)))
        imports = self.runtime.addresses | {each: self._baseline.address(each) for each in names}
        loaded = LoadedObject(cached(self._key and (self._key, name), build), imports)
        # If two threads get here at once, contexts must not be left pointing at code that is unloaded.
        self.entries[name] = self._optimised.setdefault(name, loaded).address("optimised_tick")

    def _newborns(self) -> np.ndarray:
        record = self.layout.sprite
        records = np.zeros((len(self.kinds), record.size), dtype=np.uint8)
        for kind, row in zip(self.kinds, records, strict=True):
            row[r.KIND.offset : r.KIND.offset + 2].view(np.uint16)[0] = kind.index
            for field in kind.fields:
                record.write(row.data, 0, field.name, kind.start_value(field))
        return records

    def library(self, *routines: Routine) -> Library:
        """More of the runtime, which is compiled when it is first wanted."""
        return library(*routines, checked=self.checked, base=self.runtime)

    def relinked(self, routines: dict[str, int]) -> LoadedObject:
        """A copy of the baseline code that calls other addresses for some of the runtime's routines."""
        return LoadedObject(self._baseline_code, self.runtime.addresses | routines)

    def fault(self, code: int) -> tuple[str, int]:
        """The message and line behind a world's FAULT."""
        if code == r.OUT_OF_BOUNDS:
            raise AssertionError("native code went out of bounds")
        if code == r.OUT_OF_MEMORY:
            raise MemoryError("a world could not grow")
        if code == r.TOO_MANY_SPRITES:
            return f"there are more than the limit of {r.MAX_SPRITES:,} sprites at once", 0
        if code == r.TOO_LARGE:
            return (
                f"the sprites and waiting timers take more than the limit of {r.MAX_WORLD_BYTES:,} bytes",
                0,
            )
        if code == r.TOO_MUCH_WORK:
            limits = f"{r.MAX_WORK_IN_A_TICK:,} in a tick or {r.MAX_WORK:,} in all"
            return f"the rules compare more pairs of sprites than the limit of {limits}", 0
        return self.layout.faults[code - 1]


def _site_row(site: ir.Site) -> tuple[int, ...]:
    return site.key, _LAWS[site.law], site.seeded, site.bits
