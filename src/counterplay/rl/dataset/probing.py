"""Which edges acted in a dataset's rows: a row is played again with one column changed, on the same luck."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from counterplay._support.progress import Progress
from counterplay.engine.actions import action_code, encode_actions
from counterplay.engine.resolution import bind, resolve, with_changes
from counterplay.engine.tape import Tape
from counterplay.engine.timeline import Setting
from counterplay.ir import nodes as ir
from counterplay.ir.edits import RANDOM, Edit, Operation, Source
from counterplay.ir.roles import Role
from counterplay.rl.dataset.blocks import Rows, Steps
from counterplay.rl.dataset.columns import WORLD, Column, plan_columns, room_in
from counterplay.rl.dataset.folder import Folder
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.survey import Survey, matrix_of
from counterplay.rl.dataset.walking import Start, Stretch, Walker
from counterplay.scm.dependence import NOW

_LONGEST_STRETCH = 256


def acted(
    dataset: Folder, survey: Survey, edges: Sequence[tuple[str, str]], probes: int, progress: Progress | None
) -> list[bool]:
    """For each edge of the true graph, whether some probe showed an effect along it.

    A probe counts only if it sets off no rule that the row did not: what never happened shows nothing.
    """
    prober = _Prober(dataset, survey)
    place = {name: index for index, name in enumerate(survey.names)}
    sources, targets = np.array([(place[one], place[other]) for one, other in edges], int).reshape(-1, 2).T
    is_lagged = np.array([name.endswith(NOW) for name in survey.names])[sources]
    within = np.flatnonzero(~is_lagged)
    by_source = np.argsort(sources, kind="stable")
    bounds = np.searchsorted(sources[by_source], np.arange(len(place) + 1))
    found, rows = np.zeros(len(edges), bool), survey.telling_rows(probes)
    for done, (probed, changed) in enumerate(prober.probe(rows), 1):
        for source, effects in zip(probed, changed, strict=True):
            own = by_source[bounds[source] : bounds[source + 1]]
            found[own] |= effects[targets[own]]
        found[within] |= (changed[:, sources[within]] & changed[:, targets[within]]).any(axis=0)
        if progress:
            progress(done, len(rows))
    return (found & survey.varies[sources] & survey.varies[targets]).tolist()


class _Prober:
    def __init__(self, dataset: Folder, survey: Survey) -> None:
        stored, self._dataset, self._survey = dataset._manifest["recipe"], dataset, survey
        model, changes = bind(dataset.model, stored.get("do", ()))
        columns = plan_columns(model, changes, set(dataset.columns.values()), None, room_in(dataset.columns))
        active = tuple(name for name in model.program.kinds if name in columns.homes)
        self._model, self._do, self._is_random = model, changes, stored.get("policy") == "random"
        self._recipe = Recipe(
            model=model,
            kind="observational",
            policy="random",
            seed=0,
            ticks=model.last_state,
            masks="none",
            do=Setting(0),
            variables_set=(),
            columns=columns,
            active=active,
            sprite_fields={},
            compiler=b"",
        )
        self._tapes = [Tape(model, active, columns.homes) for _ in range(2)]
        self._walker, self._twin, self._chance = Walker(self._recipe), Walker(self._recipe), random.Random(0)
        named = {column.name: column for column in columns.all}
        self._sources = {
            index: named[name]
            for index, name in enumerate(survey.names)
            if name.endswith(NOW) and survey.varies[index]
        }

    def probe(self, rows: Sequence[int]) -> Iterator[tuple[list[int], np.ndarray]]:
        """For each row, the columns that were probed, and for each probe the columns that it changed."""
        wanted, offset = set(rows), 0
        for shard in self._dataset._shards("transitions"):
            names = [name for name in shard.column_names if name.partition(".")[0] == Role.ACTION]
            listed = shard.select(["episode", "world", "seed", "tick", "interventions", *names]).to_pylist()
            for index, row in enumerate(listed, offset):
                row |= {"is_wanted": index in wanted, "actions": tuple(row[name] for name in names)}
            offset += len(listed)
            for _, episode in groupby(listed, lambda row: row["episode"]):
                yield from self._probe_episode(list(episode))

    def _probe_episode(self, rows: list[dict]) -> Iterator[tuple[list[int], np.ndarray]]:
        """With `do` there are two worlds to follow. Without, each twin branches off the observed one."""
        plain = Setting(rows[0]["seed"])
        worlds = {"factual": plain} | ({"intervened": with_changes(plain, self._do)} if self._do else {})
        for world, setting in worlds.items():
            own = [row for row in rows if row["world"] == world] if self._do else rows
            if not any(row["is_wanted"] for row in own):
                continue
            script = self._script(own)
            self._tapes[0].clear()
            self._walker.begin(self._tapes[0], setting)
            for row in (row for row in own if row["is_wanted"]):
                if not (start := self._go_to(row["tick"], script)):
                    break
                extra = () if self._do else resolve(self._model, row["interventions"])
                actions = encode_actions(
                    [row["actions"] if self._model.players > 1 else row["actions"][0]], self._model.players
                )
                yield self._probe_row(start, with_changes(setting, extra), actions)

    def _script(self, rows: list[dict]) -> bytes:
        """A twin whose action was set does not say what the policy chose, so the script ends there."""
        players = self._model.players
        if self._is_random:
            return bytes([RANDOM]) * (players * (rows[-1]["tick"] + 1))
        known = {
            row["tick"]: row["actions"]
            for row in rows
            if self._do or not any(each.startswith(Role.ACTION) for each in row["interventions"])
        }
        ticks = next(tick for tick in range(len(known) + 1) if tick not in known)
        return bytes(action_code(name) for tick in range(ticks) for name in known[tick])

    def _go_to(self, tick: int, script: bytes) -> Start | None:
        walker, players = self._walker, self._model.players
        while (done := len(walker.here().script)) < tick * players:
            self._forget_the_past()
            part = script[done : min(tick * players, done + _LONGEST_STRETCH * players)]
            if not part or not walker.follow(self._tapes[0], part).moments:
                return None
        self._forget_the_past()
        return walker.here()

    def _forget_the_past(self) -> None:
        old, new = self._tapes
        new.clear()
        assert self._walker.moment is not None
        self._walker.moment, self._tapes = new.carry_over(old, self._walker.moment), [new, old]

    def _probe_row(self, start: Start, setting: Setting, actions: bytes) -> tuple[list[int], np.ndarray]:
        tape, nothing = self._tapes[0], np.zeros((0, len(self._survey.names)), bool)
        base = self._twin.branch(tape, start, setting, [], actions)
        if not base.moments:
            return [], nothing
        living = tape.sprites_at(int(tape.earlier(np.array(base.moments))[0]))
        kinds = self._model.machine.kinds
        seats = zip(living.kinds.tolist(), living.slots.tolist(), living.lineages.tolist(), strict=True)
        lineages = {(kinds[kind].name, slot): lineage for kind, slot, lineage in seats}
        values, twins = self._table([base])[0], dict[int, Stretch]()
        for index, column in self._sources.items():
            if edit := self._edit(column, index, values[index], lineages, start.state.tick):
                changed = replace(setting, edits=(*setting.edits, edit))
                if (twin := self._twin.branch(tape, start, changed, [], actions)).moments:
                    twins[index] = twin
        fired = tape.fired(np.array([each.moments[0] for each in (base, *twins.values())]))
        kept = [index for index, flags in zip(twins, fired[1:], strict=True) if not (flags & ~fired[0]).any()]
        return kept, self._table([twins[index] for index in kept]) != values if kept else nothing

    def _table(self, stretches: Sequence[Stretch]) -> np.ndarray:
        steps = [Steps(0, 0, {"factual": each}) for each in stretches]
        return matrix_of(Rows(self._recipe, self._tapes[0], steps, None).table().select(self._survey.names))

    def _edit(
        self, column: Column, index: int, now: float, lineages: Mapping[tuple[str, int], int], tick: int
    ) -> Edit | None:
        """Gives the column another of the values that it takes."""
        lineage, layout = lineages.get((column.owner, column.slot)), self._model.machine.layout
        if column.owner != WORLD and lineage is None:
            return None
        edit = Edit(Operation.SET_SPRITES, tick, tick, column.field, kind=column.owner, lineage=lineage)
        if column.field == Role.ALIVE:
            return replace(edit, operation=Operation.KILL, field="")
        others = sorted(self._survey.values[index] - {now}, key=lambda value: (abs(value - now), value))
        if not others:
            return None
        # A near value mostly keeps a sprite clear of new contacts, and a far one ends those that it has.
        value = self._chance.choice(others[:2] if self._chance.random() < 0.5 else others)
        field = (layout.sprite if column.owner else layout.world).fields[column.field]
        if field.role is Role.ACTION:
            code = action_code(self._model.actions[int(field.key)][int(value)])
            return Edit(Operation.SET_ACTION, tick, tick, column.field, code)
        if column.owner == WORLD:
            edit = Edit(Operation.SET_WORLD, tick, tick, column.field)
        if field.type in (ir.Type.POINT, ir.Type.VECTOR):
            value *= self._model.arena.plan.block if field.type is ir.Type.POINT else 1
            pair, scale = ((0, value), (1, 0)) if column.part else ((value, 0), (0, 1))
            return replace(edit, source=Source.SCALED, value=pair, scale=scale)
        return replace(edit, value=type(field.default)(value))
