"""Turning the steps on one tape into Arrow tables: `transitions`, `sprites` and the fixed-width `table`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from counterplay.engine.lookahead import lines_fired
from counterplay.engine.tape import Records, Route, Tape
from counterplay.engine.timeline import Timeline
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.model import Episode
from counterplay.rl.dataset.arrow import new_columns, pa
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.sprites import SpriteNames, sprite_table
from counterplay.rl.dataset.walking import Stretch
from counterplay.scm.dependence import NEXT, NOW
from counterplay.scm.quick_masks import QuickMasks

_MOST_CELLS, _MOST_SPRITES, _MOST_ROWS = 2**21, 2**16, 2**13
_SLICES = (NOW, NEXT)
_WORLDS = ("factual", "intervened")
_TEXTS = pa.list_(pa.string())


@dataclass(frozen=True)
class Steps:
    """Consecutive steps of an episode. Each has a row for each world."""

    first: int
    """Its place in the dataset."""
    episode: int
    """The first step of its episode."""
    worlds: Mapping[str, Stretch]
    is_last: bool = False

    def __len__(self) -> int:
        return len(next(iter(self.worlds.values())).moments)


class Block:
    """A tape of bounded size, so that memory does not grow with a shard."""

    def __init__(self, recipe: Recipe, tape: Tape | None = None) -> None:
        self.tape = tape or Tape(recipe.model, recipe.active, recipe.columns.homes)
        self.planned, self._width = 0, len(recipe.columns.all)
        """The rows that it has been given."""

    @property
    def is_full(self) -> bool:
        cells = self.planned * self._width
        return cells >= _MOST_CELLS or self.tape.sprite_count >= _MOST_SPRITES or self.planned >= _MOST_ROWS


class Rows:
    """Some steps of one tape, as columns."""

    def __init__(self, recipe: Recipe, tape: Tape, steps: Sequence[Steps], masks: QuickMasks | None) -> None:
        self._recipe, self._model, self._tape, self._steps, self._masks = (
            recipe,
            recipe.model,
            tape,
            steps,
            masks,
        )
        self._worlds, self._lengths = list(steps[0].worlds), np.array([len(each) for each in steps])
        self._within = np.arange(self._lengths.sum()) - (self._lengths.cumsum() - self._lengths).repeat(
            self._lengths
        )
        starts = [[each.moments.start for each in some.worlds.values()] for some in steps]
        self._moments = (np.repeat(starts, self._lengths, axis=0) + self._within[:, None]).ravel()
        self._headers = {NOW: tape.headers(tape.earlier(self._moments)), NEXT: tape.headers(self._moments)}
        self._step = self._of_steps([each.first for each in steps]) + self._within.repeat(len(self._worlds))
        self._world = np.tile([_WORLDS.index(name) for name in self._worlds], len(self._within))
        self._row = 2 * self._step + self._world if recipe.kind == "counterfactual" else self._step
        known = {id(each.names): each.names for some in steps for each in some.worlds.values()}
        self._names = SpriteNames(self._model, known.values())

        counts, self._pairs = tape.pairs(self._moments)
        self._owners, either = np.arange(len(self)).repeat(counts), np.maximum(*self._pairs.T)
        self._kinds, self._slots = tape.sprites.kinds[either], tape.sprites.slots[either]

    def __len__(self) -> int:
        return len(self._moments)

    def _of_steps(self, values: Sequence[int]) -> np.ndarray:
        """For each row, from one for each of the `Steps`."""
        return np.repeat(values, self._lengths * len(self._worlds))

    @cached_property
    def crowded(self) -> np.ndarray:
        columns, flags = self._recipe.columns, np.zeros(len(self), bool)
        ends = [
            columns.slot_count(name) if name in columns.homes else 2**32 for name in self._model.program.kinds
        ]
        flags[self._owners[self._slots >= np.array(ends)[self._kinds]]] = True
        return flags

    @property
    def room_needed(self) -> Counter[str]:
        """By kind, the slots after those of the level's own sprites."""
        kinds, ends = self._model.program.kinds, np.zeros(len(self._model.program.kinds), self._slots.dtype)
        np.maximum.at(ends, self._kinds, self._slots + 1)
        homes = self._recipe.columns.homes
        return Counter({name: int(ends[kinds[name].index]) - len(homes[name]) for name in homes})

    def tables(self) -> Iterator[tuple[str, pa.Table]]:
        fields, rows = self._recipe.sprite_fields, self._row[self._owners]
        yield "table", self.table()
        yield (
            "sprites",
            sprite_table(self._model, fields, self._names, self._tape, self._pairs, _SLICES, rows),
        )
        yield "transitions", pa.table(dict(self._transitions()))

    def table(self) -> pa.Table:
        columns, routes = self._recipe.columns, []
        cells = new_columns(len(columns.all), len(self))
        cells.fill(0)
        for (owner, when, name, part), indices in columns.by_number.items():
            if owner:
                slots = indices[0], indices[1] - indices[0] if indices[1:] else 0, len(indices)
                routes.append(
                    Route(self._model.program.kinds[owner], name, part, _SLICES.index(when), *slots)
                )
            else:
                cells[indices[0]] = self._of_world(self._headers[when], name, part)
        self._tape.scatter(self._pairs, self._owners, routes, cells)
        whole, rows = pa.array(cells.ravel()), len(self)
        return pa.Table.from_arrays(
            [whole.slice(start, rows) for start in range(0, cells.size, rows)], schema=columns.schema
        )

    def _of_world(self, headers: Records, name: str, part: int) -> np.ndarray:
        for player, menu in enumerate(self._model.actions):
            if name == Role.ACTION.of(player):
                indices = [menu.index(action if action in menu else "NIL") for action in ACTIONS]
                return np.array(indices)[self._headers[NEXT].stored(name)]
        return headers.numbers(name, part)

    def _transitions(self) -> Iterator[tuple[str, object]]:
        before, after, steps = self._headers[NOW], self._headers[NEXT], self._steps
        yield from (("row", self._row), ("step", self._step))
        yield "episode", self._of_steps([each.episode for each in steps])
        yield "seed", self._of_steps([each.worlds[self._worlds[0]].setting.seed for each in steps])
        yield "tick", np.array(before.stored("time"))
        yield "world", pa.array(_WORLDS).take(self._world)
        for player, suffix in enumerate([""] if self._model.players == 1 else [".0", ".1"]):
            score = Role.SCORE.of(player)
            yield "action" + suffix, pa.array(ACTIONS).take(np.array(after.stored(Role.ACTION.of(player))))
            yield "reward" + suffix, after.stored(score) - before.stored(score)
            yield "outcome" + suffix, after.stored(Role.OUTCOME.of(player)).astype(np.int8)
        terminated = after.stored("ended") > after.stored("truncated")
        is_last = self._step == self._of_steps(
            [each.first + len(each) - 1 if each.is_last else -1 for each in steps]
        )
        yield from (
            ("terminated", terminated),
            ("truncated", is_last & ~terminated),
            ("crowded", self.crowded),
        )
        yield from zip(("interventions", "intervened"), self._in_force(), strict=True)
        counts, firings = self._tape.firings(self._moments)
        names = [self._names.known(firings[:, place].view(np.uint64)) for place in (1, 2)]
        contacts = pa.StructArray.from_arrays(
            [firings[:, 0].astype(np.int32), *names], ["line", "first", "second"]
        )
        yield "contacts", pa.ListArray.from_arrays(np.append(0, counts.cumsum()).astype(np.int32), contacts)
        if self._recipe.masks != "none":
            yield "mask", self._quick_masks(self._masks) if self._masks else self._exact_masks()

    def _each_row(self) -> Iterator[tuple[Stretch, int]]:
        """With its tick."""
        stretches = (each for some in self._steps for _ in range(len(some)) for each in some.worlds.values())
        return zip(stretches, self._headers[NOW].stored("time").tolist(), strict=True)

    def _in_force(self) -> list[pa.Array]:
        if self._recipe.kind == "observational":
            return [pa.array([[]], _TEXTS).take(np.zeros(len(self), int))] * 2
        known: dict[tuple[int, int], int] = {}
        cells, places = list[tuple[list[str], list[str]]](), list[int]()
        for stretch, tick in self._each_row():
            if (key := (id(stretch.setting.interventions), tick)) not in known:
                known[key] = len(cells)
                cells.append(_in_force(stretch, tick))
            places.append(known[key])
        return [pa.array(each, _TEXTS).take(places) for each in zip(*cells, strict=True)]

    def _quick_masks(self, masks: QuickMasks) -> pa.Array:
        fired, lines = self._tape.fired(self._moments), self._model.machine.layout.rule_lines
        keys = (
            fired[:, 0]
            if fired.shape[1] == 1
            else np.ascontiguousarray(fired).view(f"V{8 * fired.shape[1]}")[:, 0]
        )
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        packed = [np.packbits(masks(lines_fired(lines, fired[row]))).tobytes() for row in firsts]
        return pa.array(packed, pa.binary()).take(places)

    def _exact_masks(self) -> pa.Array:
        packed, players = [], self._model.players
        for stretch, tick in self._each_row():
            episode = Episode(Timeline(self._model, stretch.setting, stretch.script[: (tick + 1) * players]))
            packed.append(np.packbits(episode.masks(tick, tick + 1)[tick]).tobytes())
        return pa.array(packed, pa.binary())


def _in_force(stretch: Stretch, tick: int) -> tuple[list[str], list[str]]:
    """The interventions that act on a transition, and the nodes of the two-slice graph that they set."""
    texts, nodes = dict[str, None](), list[str]()
    for given, variables in zip(stretch.setting.interventions, stretch.variables_set, strict=True):
        is_of_tick = given.target.partition(".")[0] in ("action", "rule") or ".noise." in given.target
        for state, when in enumerate(_SLICES[:1] if is_of_tick else _SLICES, tick):
            if given.first <= state <= (state if given.last is None else given.last):
                texts[str(given)] = None
                nodes += [name + when for name in variables]
    return list(texts), nodes
