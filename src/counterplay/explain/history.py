"""An episode as explanations read it: values by variable and state, the journal, and traced ticks."""

import functools
from collections import defaultdict, deque
from functools import cached_property

import numpy as np

from counterplay.engine.names import name_of, short_name
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Timeline
from counterplay.errors import InterventionError
from counterplay.explain.tracer import Replay, Tracer
from counterplay.explain.versions import WORLD, Firing, Variable, count_of
from counterplay.explain.write_sets import WriteSets
from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Edit, Operation
from counterplay.ir.evaluator import Record
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.scm.variables import variable_of

_STATES_IN_A_RUN = 64
_BYTES_KEPT = 2**27
_TRACES_KEPT = 32


class History:
    """State `t` is `episode.states[t]`, and tick `t` leads from it to state `t + 1`."""

    def __init__(self, timeline: Timeline, *, short_names: bool = False) -> None:
        self._has_short_names = short_names
        self.timeline, self.simulator = timeline, timeline.simulator
        self.program, self._machine = self.simulator.program, self.simulator.machine
        self.last = len(self.timeline) - 1
        self.last_tick = self.simulator.compiled.dialect.limits.ticks
        self._lives = self._machine.layout.sprite.reader([Role.LINEAGE, Role.ALIVE])
        self.block = self.simulator.arena.plan.block
        self._write_sets = WriteSets()
        runs_kept = _BYTES_KEPT // (_STATES_IN_A_RUN * len(self.timeline[-1].data)) + 2
        self._run = functools.lru_cache(runs_kept)(self._read_run)
        self.trace = functools.lru_cache(_TRACES_KEPT)(self._trace)

    def state(self, tick: int) -> State:
        if tick >= self.last:
            return self.timeline[-1]
        return self._run(tick // _STATES_IN_A_RUN)[tick % _STATES_IN_A_RUN]

    def _read_run(self, index: int) -> list[State]:
        first = index * _STATES_IN_A_RUN
        states = [self.timeline[first]]
        cursor = Cursor(self.simulator, self.timeline.setting, states[0])
        for tick in range(first, min(first + _STATES_IN_A_RUN, self.last) - 1):
            cursor.play(self.actions(tick))
            states.append(self.timeline.state_of(cursor))
        return states

    def actions(self, tick: int) -> bytes:
        players = self.simulator.players
        return self.timeline.script[tick * players : (tick + 1) * players]

    @cached_property
    def _journal(self) -> np.ndarray:
        return self.timeline.journal(journal.DRAW | journal.BIRTH | journal.FIRING)

    def rows(self, sort: int) -> np.ndarray:
        """The journal's rows of one sort, without that column, as unsigned numbers."""
        return self._journal[self._journal[:, 0] == sort, 1:].view(np.uint64)

    def rows_at(self, sort: int, tick: int) -> list[list[int]]:
        first, last = np.searchsorted(self._journal[:, 1], (tick, tick + 1))
        rows = self._journal[first:last]
        return rows[rows[:, 0] == sort, 1:].view(np.uint64).tolist()

    @cached_property
    def firings(self) -> list[tuple[int, Firing]]:
        """Each with its tick."""
        return [(tick, Firing(*rest)) for tick, *rest in self.rows(journal.FIRING)[:, :4].tolist()]

    @property
    def firing_count(self) -> int:
        return int((self._journal[:, 0] == journal.FIRING).sum())

    @cached_property
    def _draws(self) -> np.ndarray:
        return self.rows(journal.DRAW)

    def last_draw(self, owner: int, before: int) -> int | None:
        """The last tick before state `before` in which the sprite drew."""
        ticks = self._draws[(self._draws[:, 2] == owner) & (self._draws[:, 0] < before), 0]
        return int(ticks[-1]) if len(ticks) else None

    @cached_property
    def kinds(self) -> dict[int, list[str]]:
        """For every sprite of the episode, the kinds that it ever has."""
        found: dict[int, list[str]] = defaultdict(list)
        for kind in self._machine.kinds:
            for lineage in self.members(kind.name, 0, living=False):
                found[lineage].append(kind.name)
        for index, lineage in self.rows(journal.BIRTH)[:, 1:3].tolist():
            if self._machine.kinds[index].name not in found[lineage]:
                found[lineage].append(self._machine.kinds[index].name)
        return dict(found)

    @cached_property
    def parents(self) -> dict[int, int]:
        births = self.rows(journal.BIRTH)[:, 2:4].tolist()
        return {child: parent for child, parent in births if parent not in (child, WORLD)}

    def name(self, sprite: int) -> str:
        return short_name(self.full_name(sprite), sprite) if self._has_short_names else self.full_name(sprite)

    def full_name(self, sprite: int) -> str:
        """As states and the instance graph have it."""
        return self.timeline.names.get(sprite) or name_of({}, sprite, self.kinds.get(sprite, [""])[0])

    def called(self, sprite: int, kind: str | None) -> str:
        """Its name, which tells what it started as, with the kind that it has if that is another."""
        is_changed = kind and kind != self.kinds.get(sprite, [kind])[0]
        return f"{self.name(sprite)} (now {kind})" if is_changed else self.name(sprite)

    def called_at(self, sprite: int, tick: int) -> str:
        return self.called(sprite, self.value(Variable(sprite, "type"), tick))

    def born_in(self, sprite: int) -> int | None:
        """The tick of its first birth, unless it is there from the start."""
        births = self.rows(journal.BIRTH)
        ticks = births[(births[:, 2] == sprite) & (births[:, 3] != sprite), 0]
        return int(ticks[0]) if len(ticks) else None

    def births(self, kind: str, before: int) -> int:
        """How many of a kind are born before a state, though they may be gone before any state shows them."""
        births = self.rows(journal.BIRTH)
        return int(((births[:, 1] == self.program.kinds[kind].index) & (births[:, 0] < before)).sum())

    def is_avatar(self, sprite: int) -> bool:
        types = self.simulator.game.types
        return any(kind in types and types[kind].is_avatar for kind in self.kinds.get(sprite, ()))

    def can_move(self, sprite: int) -> bool:
        return not self._machine.layout.mobile.isdisjoint(self.kinds.get(sprite, ()))

    def is_sprite(self, owner: int) -> bool:
        return any(self.program.kinds[kind].is_sprite for kind in self.kinds.get(owner, ()))

    def label(self, variable: Variable) -> str:
        """Such as `enemy#0.position`, `goal.count` or `score`."""
        if variable.owner == WORLD and variable.role is Role.COUNT and " " in variable.key:
            families = self.simulator.targets.families.items()
            return next(f"{name}.count" for name, kinds in families if " ".join(kinds) == variable.key)
        if variable.owner == WORLD:
            return variable_of(("", variable.field), self.simulator.players).name
        return f"{self.name(variable.owner)}.{variable.field}"

    def node(self, variable: Variable, tick: int) -> str:
        """As the instance graph has it."""
        is_own = variable.owner != WORLD
        return (
            f"{self.full_name(variable.owner)}.{variable.field}@{tick}"
            if is_own
            else f"{self.label(variable)}@{tick}"
        )

    def is_observed(self, variable: Variable) -> bool:
        layout = self._machine.layout
        field = (layout.world if variable.owner == WORLD else layout.sprite).fields.get(variable.field)
        return variable.role in (Role.TYPE, Role.COUNT, Role.ACTION) or bool(field and field.observed)

    def members(self, kinds: str, tick: int, *, living: bool = True) -> list[int]:
        """`kinds` is the key of a count."""
        state, infos = self.state(tick), [self.program.kinds[each] for each in kinds.split(" ")]
        rows = (row for kind in infos for row in state.rows(kind, self._lives))
        lineage, alive = (self._lives.places[each] for each in (Role.LINEAGE, Role.ALIVE))
        return [row[lineage] for row in rows if row[alive] or not living]

    def value(self, variable: Variable, tick: int) -> ir.Value:
        """In a state, or in the last if that comes sooner. An absent sprite has None, and is not alive."""
        layout, name = self._machine.layout, variable.field
        if variable.axis is not None:
            pair = self.value(variable.whole, tick)
            return pair and pair[variable.axis]
        if variable.owner == WORLD:
            if variable.role is Role.COUNT:
                return len(self.members(variable.key, tick))
            if variable.role is Role.ACTION:
                return self.actions(tick)[int(variable.key)] if tick < self.last else None
            return layout.world.read(self.state(tick).data, 0, name)
        state = self.state(tick)
        for kind, offset in self._records(state, variable.owner):
            if name == Role.TYPE:
                return kind.name
            if any(each.name == name for each in kind.fields):
                return layout.sprite.read(state.data, offset, name)
        return False if name == Role.ALIVE else None

    def box(self, sprite: int, tick: int) -> tuple[ir.Value, ir.Value] | None:
        """Its position and size in a state, if it is there."""
        data, read = self.state(tick).data, self._machine.layout.sprite.read
        boxes = (
            (read(data, at, "position"), read(data, at, "size"))
            for _, at in self._records(self.state(tick), sprite)
        )
        return next(boxes, None)

    def values(self, tick: int) -> dict[Variable, ir.Value]:
        """Every variable that carries something out of a state, with the actions taken there."""
        snapshot = self.state(tick).snapshot()
        found = {
            Variable(WORLD, each.name): self.value(Variable(WORLD, each.name), tick)
            for each in self.program.globals
            if each.causal and not (each.per_level or each.transient)
        }
        for kind, group in snapshot.groups.items():
            found[count_of(kind)] = sum(each.values["alive"] for each in group)
            fields = self.program.kinds[kind].fields
            names = [each.name for each in fields if each.causal and not each.transient]
            for sprite in group:
                owner = sprite.values["lineage"]
                found[Variable(owner, "type")] = kind
                found.update(
                    {Variable(owner, name): sprite.values[name] for name in names if name != Role.PRESENT}
                )
        return found

    def shown(self, variable: Variable, value: ir.Value) -> ir.Value:
        """As users write it: places in cells, and actions by name."""
        if value is None:
            return None
        if variable.role is Role.ACTION:
            return ACTIONS[value]
        if variable.axis is not None:
            return self.shown(variable.whole, (value, value))[0]
        field = self._machine.layout.sprite.fields.get(variable.field) if variable.owner != WORLD else None
        is_point = field and field.type is ir.Type.POINT
        return (value[0] / self.block, value[1] / self.block) if is_point else value

    def _records(self, state: State, sprite: int) -> list[tuple[ir.KindInfo, int]]:
        """The living first: an avatar that has become something else leaves a dead form behind."""
        read, kinds = self._machine.layout.sprite.read, self.kinds.get(sprite, ())
        data = state.data
        found = [
            (kind, at)
            for kind in map(self.program.kinds.__getitem__, kinds)
            for at in state.offsets(kind)
            if read(data, at, "lineage") == sprite
        ]
        return sorted(found, key=lambda each: not read(data, each[1], "alive"))

    def last_change(self, variable: Variable, tick: int) -> int:
        """The first state of the run, up to `tick`, in which the variable has its value there."""
        value = repr(self.value(variable, tick))
        while tick and repr(self.value(variable, tick - 1)) == value:
            tick -= 1
        return tick

    def span(self, start: int, stop: int | None) -> range:
        """The ticks that lead from state `start` to state `stop`."""
        stop = self.last if stop is None else stop
        if not 0 <= start <= stop <= self.last:
            raise InterventionError(f"this episode has states 0 to {self.last}, not {start} to {stop}")
        return range(start, stop)

    def replay(self, tick: int) -> Replay:
        sites = self._machine.layout.sites
        pending: dict[tuple[ir.Site, int, int], deque[int]] = defaultdict(deque)
        for _, site, owner, partner, value, _ in self.rows_at(journal.DRAW, tick):
            pending[sites[site], owner, partner].append(
                bool(value) if sites[site].law is ir.Law.FLIP else value
            )
        return Replay(
            self.program,
            self._write_sets,
            self.state(tick).snapshot(),
            self.simulator.arena.routes,
            self.actions(tick),
            lambda *draw: pending[draw].popleft(),
            functools.partial(self._welcome, tick),
        )

    def _welcome(self, tick: int, sprite: Record) -> None:
        for edit in self.timeline.setting.edits:
            selects = edit.kind in (None, sprite.kind) and edit.lineage in (None, sprite.values["lineage"])
            if not (selects and edit.first <= tick < edit.last):
                continue
            if edit.operation is Operation.SET_SPRITES:
                field = self._machine.layout.sprite.fields[edit.field]
                if edit.holds_from_birth(field):
                    luck = edit.luck(self.timeline[-1].seed_key, sprite.values["lineage"])
                    sprite.values[edit.field] = edit.result(field, sprite.values.get(edit.field), luck)
                    sprite.locked.add(edit.field)
            elif edit.operation is Operation.KILL:
                sprite.values["alive"] = False

    def _trace(self, tick: int, possible: bool = False) -> Tracer:
        return Tracer(self.replay(tick), possible=possible).follow()

    def is_set(self, variable: Variable, tick: int) -> bool:
        """Whether an intervention gives the variable its value in this state."""
        for edit in self.timeline.setting.edits:
            if not edit.first <= tick <= edit.last:
                continue
            if edit.operation in (Operation.SET_WORLD, Operation.SET_ACTION):
                if variable == (WORLD, edit.field):
                    return True
            elif variable.owner != WORLD and self._edits_sprite(edit, variable, tick):
                return True
        return False

    def _edits_sprite(self, edit: Edit, variable: Variable, tick: int) -> bool:
        if edit.operation is Operation.CLEAR_CELL:
            return variable.role is Role.ALIVE and self._is_cleared(variable.owner, tick)
        if edit.lineage not in (None, variable.owner):
            return False
        # A sprite that the edit has killed is no longer there to ask.
        kinds = (self.value(Variable(variable.owner, "type"), each) for each in (tick, max(tick - 1, 0)))
        if edit.kind not in (None, next(filter(None, kinds), None) or self._first_kind(variable.owner)):
            return False
        return edit.operation is Operation.PLACE or variable.field == (edit.field or "alive")

    def _first_kind(self, sprite: int) -> str:
        placed = (each.kind for each in self.simulator.placements if each.lineage == sprite)
        return self.kinds[sprite][0] if sprite in self.kinds else next(placed, "")

    def _is_cleared(self, sprite: int, tick: int) -> bool:
        """Whether the sprite is missing from a state, though the rules or the level left it alive."""
        if self.value(Variable(sprite, "alive"), tick):
            return False
        if not tick:
            return sprite in self.simulator.level_names
        return self.trace(tick - 1).lives(sprite) is not None
