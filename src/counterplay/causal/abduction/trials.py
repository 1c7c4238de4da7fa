"""Playing one tick again and again, with chosen draws and hidden values, against what was seen."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from counterplay.causal.abduction.traces import Look, Sight, alike
from counterplay.causal.timeline import Cursor, Setting
from counterplay.ir import nodes as ir
from counterplay.ir.noise import MASK, address
from counterplay.native.changes import Forcing, edit_table, forcing_table
from counterplay.native.runtime import journal, records
from counterplay.native.worlds import read_word, sprite_offsets

if TYPE_CHECKING:
    from counterplay.causal.model import Model

Key = int | str | tuple[int, int]
"""A sprite, by its id in the observations; a variable of the world; or a newborn that was not seen."""
Patch = frozenset[tuple[Key, str, ir.Value]]
"""Hidden values, each with its holder and field."""

TIMERS = "the timers"
_DERIVED = ("count.", "terminal.", "outcome.", "time")


class Draw(NamedTuple):
    address: int
    site: int
    choice: int
    options: tuple[int, ...]
    owner: Key
    """The sprite that draws or, for a newborn, its forebear at the start of the tick."""


@dataclass(frozen=True)
class Reference:
    """One world that fits so far."""

    data: bytes
    keys: Mapping[int, Key]
    """By the world's own ids."""
    offsets: Mapping[Key, int]


@dataclass(frozen=True)
class Trial:
    after: Reference
    patch: Patch
    draws: tuple[Draw, ...]
    rows: dict[Key, Any]
    """Every variable that can change: a sprite's kind and fields, or a value of the world."""
    misfits: frozenset[Key]
    met: frozenset[Key]
    """The sprites that a rule was applied to."""

    def changed_from(self, other: "Trial") -> set[Key]:
        return {key for key, _ in self.rows.items() ^ other.rows.items()}


class Bench:
    def __init__(self, model: "Model", setting: Setting) -> None:
        self.model, self.cursor = model, Cursor(model, setting)
        machine = model._machine
        self.layout, self.sites = machine.layout, machine.layout.sites
        self.known = {each.address & MASK: each for each in setting.forcings}
        self._edits = edit_table(machine, setting.edits)
        self.cursor.context.keep_journal(journal.DRAW | journal.BIRTH | journal.FIRING)
        self._timers = [kind for kind in machine.kinds if not kind.is_sprite]
        self._kinds = [
            kind
            for kind in machine.kinds
            if kind.is_sprite and (setting.edits or kind.name in self.layout.changing)
        ]
        self.watched = {kind.name for kind in self._kinds}
        fields = self.layout.sprite.fields
        shown = [name for name, field in fields.items() if field.observed and name not in ("id", "present")]
        self._fields = {
            kind.name: {*shown, "size", *(each.name for each in kind.fields if not each.transient)} - {"id"}
            for kind in self._kinds
        }
        self._readers = {kind: self.layout.sprite.reader(names) for kind, names in self._fields.items()}
        self._id = self.layout.sprite.reader(["id"])
        self._resources = sorted(name for name in fields if name.startswith("resource."))
        self._world = [
            name
            for name, field in self.layout.world.fields.items()
            if field.causal and not (field.given or field.transient or name.startswith(_DERIVED))
        ]

    def sprites(self, data: bytes) -> list[tuple[int, int, tuple[str, tuple[Any, ...]]]]:
        """The id, offset, kind and fields of each sprite that can change."""
        readers, number = self._readers, self._id.unpack_from
        return [
            (number(data, offset)[0], offset, (kind.name, readers[kind.name].unpack_from(data, offset)))
            for kind in self._kinds
            for offset in sprite_offsets(data, kind)
        ]

    def look(self, row: tuple[str, tuple[Any, ...]]) -> Look | None:
        (kind, values), at = row, self._readers[row[0]].places
        if not values[at["alive"]]:
            return None
        held = tuple(
            (name.partition(".")[2], values[at[name]]) for name in self._resources if values[at[name]]
        )
        place, facing = (values[at[name] : at[name] + 2] for name in ("position", "orientation"))
        return kind, *place, *facing, values[at["speed"]], values[at["health"]], held

    def box(self, row: tuple[str, tuple[Any, ...]]) -> tuple[int, ...]:
        at = self._readers[row[0]].places
        return row[1][at["position"] : at["position"] + 2] + row[1][at["size"] : at["size"] + 2]

    def patch_between(self, old: Trial, new: Trial) -> Patch:
        """What turns one fitting world into another of the same sprites and timers."""
        patch = []
        for key in new.changed_from(old):
            if isinstance(key, str):
                patch.append((key, key, new.rows[key]))
                continue
            for name in self._fields[new.rows[key][0]]:
                was, now = (
                    self.layout.sprite.read(t.after.data, t.after.offsets[key], name) for t in (old, new)
                )
                patch += [(key, name, now)] if was != now else []  # type: ignore[list-item]
        return frozenset(patch)


class Tick:
    def __init__(self, bench: Bench, start: Reference, codes: bytes, seen: Sight) -> None:
        self.bench, self.start, self._codes = bench, start, codes
        self._seen = {key: look for key, look in seen.sprites.items() if look[0] in bench.watched}
        self._scores = {f"score.{player}": score for player, score in enumerate(seen.result[0])}
        self._newborn = sorted(self._seen.keys() - start.offsets.keys())
        self._fits: dict[object, bool] = {}
        self._patched: dict[Patch, tuple[bytes, dict[int, Key]]] = {}

    def _before(self, patch: Patch) -> tuple[bytes, dict[int, Key]]:
        if patch not in self._patched:
            layout, data, offsets = self.bench.layout, bytearray(self.start.data), self.start.offsets
            for key, name, value in patch:
                (layout.world if isinstance(key, str) else layout.sprite).write(
                    data, offsets.get(key, 0), name, value
                )
            owners = {
                layout.sprite.read(memoryview(data), offset, "lineage"): key
                for key, offset in offsets.items()
            }
            self._patched[patch] = bytes(data), owners
        return self._patched[patch]

    def play(self, patch: Patch, choices: Mapping[int, int]) -> Trial:
        bench, (before, owners) = self.bench, self._before(patch)
        worlds, context = bench.cursor.worlds, bench.cursor.context
        worlds.load(0, before)
        for key, name, _ in patch:
            if name in ("position", "size"):
                worlds.note_new_box(0, self.start.offsets[key])
        forcings = [*(Forcing(*each) for each in choices.items()), *bench.known.values()]
        context.use_tables(bench._edits, forcing_table(forcings))
        context.play(worlds, 0, self._codes)
        draws, met = self._journal(dict(owners))
        after, rows = self._read(worlds.save(0))
        misfits: set[Key] = {key for key in self._seen if key not in rows}
        for key in after.offsets:
            if (entry := (key, rows[key])) not in self._fits:
                self._fits[entry] = alike(bench.look(rows[key]), self._seen.get(key))  # type: ignore[arg-type]
            if not self._fits[entry]:
                misfits.add(key)
        misfits.update(name for name, score in self._scores.items() if abs(rows[name] - score) > 1e-9)
        if read_word(after.data, records.FAULT):
            misfits.add("a fault of the rules")
        return Trial(after, patch, draws, rows, frozenset(misfits), met)

    def _journal(self, owners: dict[int, Key]) -> tuple[tuple[Draw, ...], frozenset[Key]]:
        draws, offered, met = [], [], set[int]()
        for sort, tick, index, first, second, _, last in self.bench.cursor.context.take_journal().tolist():
            if sort == journal.FIRING:
                met.update((first, second))
            elif sort == journal.OPTION:
                offered.append(last)
            elif sort == journal.BIRTH:
                owners.setdefault(first & MASK, owners.get(second & MASK, TIMERS))
            else:
                site = self.bench.sites[index]
                where = address(site.key, first, second, tick)
                options = tuple(offered or range(2 if site.law is ir.Law.FLIP else site.options))
                known = self.bench.known.get(where)
                if not (known and known.choice & MASK == last & MASK):
                    draws.append(Draw(where, index, last, options, owners.get(first & MASK, f"{first:x}")))
                offered = []
        return tuple(draws), frozenset(owners[each & MASK] for each in met if each & MASK in owners)

    def _read(self, data: bytes) -> tuple[Reference, dict[Key, Any]]:
        bench, keys, offsets, known = self.bench, {}, {}, self.start.keys
        rows: dict[Key, Any] = {name: bench.layout.world.read(data, 0, name) for name in bench._world}
        unclaimed, strays = list(self._newborn), defaultdict[int, int](int)
        for number, offset, row in sorted(bench.sprites(data)):
            key = known.get(number)
            if key is None:
                look = bench.look(row)
                key = next((each for each in unclaimed if alike(look, self._seen[each])), None)
                if key is None:
                    lineage = bench.layout.sprite.read(data, offset, "lineage")
                    strays[lineage] += 1
                    key = lineage, strays[lineage]
                else:
                    unclaimed.remove(key)
            keys[number], offsets[key], rows[key] = key, offset, row
        read = bench.layout.sprite.read
        rows[TIMERS] = tuple(
            (kind.name, read(data, offset, "due"))
            for kind in bench._timers
            for offset in sprite_offsets(data, kind)
        )
        return Reference(data, keys, offsets), rows
