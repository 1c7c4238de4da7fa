"""What kept a variable from a value: guards that failed, and sprites that never met or never were."""

from collections.abc import Sequence
from functools import cached_property

from counterplay._support.words import listed
from counterplay.engine.grammar import spell
from counterplay.explain import wording
from counterplay.explain.answers import Step
from counterplay.explain.approaches import Approaches, Miss, Side
from counterplay.explain.guards import GuardedWrite, GuardWatcher, Unmet, guarded_writes
from counterplay.explain.history import History
from counterplay.explain.story import MAX_STEPS, Story, other_actions
from counterplay.explain.versions import WORLD, Firing, Variable
from counterplay.ir import nodes as ir
from counterplay.ir.roles import INTERACTIONS, Role
from counterplay.mechanisms.terminations import LOST, WON

_SPRITES_NAMED = 3


class WhyNot:
    def __init__(self, history: History, variable: Variable, wanted: ir.Value, tick: int) -> None:
        self._history, self._tick = history, min(tick, history.last)
        self._steps: dict[Step, None] = {}
        self.remedies: list[tuple[str, str, tuple[str, ...]]] = []
        """What might remove an obstacle: words, a subject, and interventions to try one at a time."""
        self._seen: set[object] = set()
        self._approaches = Approaches(history, self._tick)
        born = history.born_in(variable.owner) if variable.owner != WORLD else None
        if born is not None and born >= self._tick:
            self._say(
                born + 1, f"{history.name(variable.owner)} was not born until then", 0, [variable.owner]
            )
        elif variable.role in (Role.OUTCOME, Role.COUNT) or not self._was_undone(variable, wanted):
            self._wish(variable, wanted)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self._steps)[:MAX_STEPS]

    @cached_property
    def _writes(self) -> list[GuardedWrite]:
        return list(guarded_writes(self._history.program))

    def _say(self, tick: int, text: str, line: int = 0, sprites: Sequence[int] = ()) -> None:
        names = tuple(self._history.full_name(each) for each in sprites if each != WORLD)
        self._steps[Step(tick, text, (line,) if line else (), names)] = None

    def _wish(self, variable: Variable, wanted: ir.Value) -> None:
        if variable in self._seen or len(self._steps) >= MAX_STEPS:
            return
        self._seen.add(variable)
        history = self._history
        if variable.owner == WORLD and variable.role is Role.COUNT:
            self._wish_count(variable.key, wanted - history.value(variable, self._tick))
        elif variable.owner == WORLD and variable.role is Role.OUTCOME:
            self._wish_outcome(variable, wanted)
        elif history.is_set(variable, self._tick):
            self._say(self._tick, f"an intervention set {history.label(variable)}")
        elif variable.role is Role.POSITION:
            self._wish_position(variable, wanted)
        elif variable.role is Role.TYPE:
            self._wish_birth(wanted)
        else:
            found = [way for way in self._writes if self._could_give(way, variable, wanted)]
            if not found:
                kinds = history.kinds.get(variable.owner)
                whose = f", as a {listed(kinds, 'or')}" if kinds else ""
                self._say(self._tick, f"no rule makes that change to {history.label(variable)}{whose}")
            self._try_writes(found, variable.owner)

    def _was_undone(self, variable: Variable, wanted: ir.Value) -> bool:
        """Tell what took the value away, if the variable had it or its sprite is gone."""
        history, tick = self._history, self._tick
        if variable.role is Role.ALIVE and not wanted:
            return False
        if history.value(variable, tick) is not None:
            held = (each for each in range(tick - 1, -1, -1) if history.value(variable, each) == wanted)
            if (last := next(held, None)) is None:
                return False
            tick = last + 1
        story = Story(history, variable, tick, limit=3)
        self._steps.update(dict.fromkeys(story.steps))
        self.remedies += [
            (f"{'without' if each.sprite else 'a change to'} {each.text}", each.subject, each.trials)
            for each in story.suspects.values()
        ]
        return bool(story.steps)

    def _wish_outcome(self, outcome: Variable, wanted: int) -> None:
        history = self._history
        if history.value(outcome, self._tick) != -1:
            self._steps.update(dict.fromkeys(Story(history, outcome, self._tick, limit=2).steps))
        tests = [
            Variable(WORLD, guard.condition.field.name)
            for way in self._writes
            if self._could_give(way, outcome, wanted)
            for guard, block in way.around
            if isinstance(guard, ir.If) and block is guard.then and isinstance(guard.condition, ir.Load)
        ]
        for terminal in (each for each in tests if each.role is Role.TERMINAL):
            if history.value(terminal, self._tick):
                line = history.simulator.game.terminations[int(terminal.key)].location.line
                self._say(
                    self._tick, f"{wording.source_line(history, line)} held, but did not decide it", line
                )
            else:
                self._wish(terminal, True)
        if not tests and wanted == LOST:
            self._say(
                self._tick, f"only the built-in limit of {history.last_tick:,} ticks gives this outcome"
            )
        elif not tests and wanted == WON:
            self._say(self._tick, "no termination gives this outcome")

    def _wish_count(self, kinds: str, change: int) -> None:
        if change > 0:
            for kind in kinds.split(" "):
                self._wish_birth(kind)
            return
        for sprite in self._history.members(kinds, self._tick)[: min(-change, _SPRITES_NAMED)]:
            self._wish(Variable(sprite, "alive"), False)

    def _wish_birth(self, kind: str) -> None:
        if kind in self._seen:
            return
        self._seen.add(kind)
        found = [
            way
            for way in self._writes
            if isinstance(way.statement, ir.Create) and way.statement.sprite.kind == kind
        ]
        if not found:
            self._say(self._tick, f"no rule creates a {kind}")
        self._try_writes(found, WORLD)

    def _wish_position(self, variable: Variable, wanted: tuple[int, int]) -> None:
        history, sprite = self._history, variable.owner
        places = {tick: history.value(variable, tick) for tick in range(self._tick + 1)}
        gaps = {tick: abs(at[0] - wanted[0]) + abs(at[1] - wanted[1]) for tick, at in places.items() if at}
        if not gaps:
            self._say(self._tick, f"{history.name(sprite)} was in no state so far")
            return
        nearest = min(gaps, key=lambda tick: (gaps[tick], -tick))
        where, gap = wording.value_text(history, variable, places[nearest]), self._cells(gaps[nearest])
        self._say(
            nearest,
            f"{history.called_at(sprite, nearest)} came no nearer than {where}, {gap} away",
            sprites=[sprite],
        )
        bumps = [tick for tick, firing in history.firings if tick < self._tick and sprite in firing.sprites]
        for tick in [each for each in dict.fromkeys(reversed(bumps)) if gaps.get(each) == gaps[nearest]][:8]:
            writes = history.trace(tick).writes(variable)
            for write in (
                each for each in writes if each.firing and each.previous and each.previous.value == wanted
            ):
                assert write.firing is not None
                met, moved = (
                    wording.meeting(history, write.firing, tick),
                    wording.change(history, write, write, tick),
                )
                text = f"{met}: {moved}" if moved else met
                self._say(tick + 1, text, write.line, write.firing.sprites)
                name = Role.SWITCH.of(write.line)
                self.remedies.append(
                    (f"without the rule on line {write.line}", name, (f"{name}=off@{tick}..",))
                )
                return
        self._suggest_actions(min(nearest, self._tick - 1))

    def _could_give(self, way: GuardedWrite, variable: Variable, wanted: ir.Value) -> bool:
        store = way.statement
        if not isinstance(store, ir.Store) or (
            isinstance(store.value, ir.Const) and store.value.value != wanted
        ):
            return False
        kind, name = ir.slot_of(store)
        kinds = [""] if variable.owner == WORLD else self._history.kinds.get(variable.owner, [])
        return (Role.ALIVE.value if name == Role.PRESENT else name) == variable.field and kind in kinds

    def _try_writes(self, found: Sequence[GuardedWrite], owner: int) -> None:
        by_line: dict[int, list[GuardedWrite]] = {}
        for way in found:
            by_line.setdefault(way.statement.line, []).append(way)
        for line, group in by_line.items():
            if len(self._steps) < MAX_STEPS and (line, owner) not in self._seen:
                self._seen.add((line, owner))
                self._try_line(line, group, owner)

    def _try_line(self, line: int, group: Sequence[GuardedWrite], owner: int) -> None:
        history, way = self._history, group[0]
        if way.procedure.phase not in INTERACTIONS:
            if self._tick and not self._watch(self._tick - 1, group, owner, ""):
                self._miss_actor(line, way)
            return
        takes_part = owner != WORLD and (way.pair is None or way.statement.sprite in way.pair)
        fired = [
            (tick, firing)
            for tick, firing in history.firings
            if firing.line == line and tick < self._tick and (not takes_part or owner in firing.sprites)
        ]
        on = f" on {history.name(owner)}" if takes_part else ""
        if fired:
            tick, firing = fired[-1]
            met = wording.meeting(history, firing, tick)
            if not self._watch(tick, group, owner, f"{met}, but ", firing.sprites):
                times = "once" if len(fired) == 1 else f"{len(fired):,} times"
                self._say(tick + 1, f"the rule fired{on} {times}, last when {met}", line, firing.sprites)
        if way.pair:
            self._find_miss(line, group, owner, {firing for _, firing in fired})
        elif not fired:
            self._say(self._tick, f"{wording.source_line(history, line)} never fired{on}", line)

    def _miss_actor(self, line: int, way: GuardedWrite) -> None:
        """A sprite's own rule was not held back by a guard, so perhaps there was no sprite to follow it."""
        history, rule = self._history, wording.source_line(self._history, line)
        kind = next((each.sprite.kind for each, _ in way.around if isinstance(each, ir.ForEach)), None)
        if kind is None or history.members(kind, self._tick):
            self._say(self._tick, f"{rule} did not bring it about", line)
            return
        self._say(self._tick, f"{rule} needs a {kind}, and there was none", line)
        self._wish_birth(kind)

    def _watch(
        self, tick: int, group: Sequence[GuardedWrite], owner: int, lead: str, pair: Sequence[int] = ()
    ) -> bool:
        """Tell of the guards that failed in a tick, if any did. In a collision, only those of the `pair`."""
        history, line = self._history, group[0].statement.line
        failed = GuardWatcher(history, tick, group, owner, pair).unmet
        unmet = list({each.variables or each.text: each for each in failed}.values())[:_SPRITES_NAMED]
        if unmet:
            self._say(tick + 1, lead + listed([each.text for each in unmet]), line, [owner])
        for each in unmet:
            self._pursue(each, tick)
        return bool(unmet)

    def _pursue(self, unmet: Unmet, tick: int) -> None:
        history = self._history
        for variable in unmet.variables if unmet.wanted is not None else ():
            label = history.label(variable)
            if variable.owner == WORLD and variable.role is Role.COUNT:
                self._wish(variable, history.value(variable, self._tick) + unmet.wanted - unmet.actual)
            elif variable.role not in (Role.TIME, Role.ALIVE):
                value = spell(history.shown(variable, unmet.wanted))
                self.remedies.append(
                    (f"{label} = {value} at tick {tick}", label, (f"{label}={value}@{tick}",))
                )
                if history.is_observed(variable) and variable.role is not Role.ACTION:
                    self._wish(variable, unmet.wanted)

    def _find_miss(self, line: int, group: Sequence[GuardedWrite], owner: int, fired: set[Firing]) -> None:
        history, pairs = self._history, [(way, way.pair) for way in group if way.pair]
        (way, pair), rule = pairs[0], wording.source_line(history, line)
        sides: list[Side] = [
            (
                list(dict.fromkeys(each[side].kind for _, each in pairs)),
                owner if way.statement.sprite is pair[side] else None,
            )
            for side in (0, 1)
        ]
        for kinds, _ in sides:
            if not any(self._approaches.ever_has(each) or history.births(each, self._tick) for each in kinds):
                self._say(
                    self._tick,
                    f"{rule} needs a {listed(kinds, 'or')}, and there never was one",
                    line,
                )
                for kind in kinds:
                    self._wish_birth(kind)
                return
        miss = self._approaches.nearest(sides, {(each.first, each.second) for each in fired})
        if not miss:
            if not fired:
                self._say(
                    self._tick,
                    f"the sprites of {rule} were in no state together",
                    line,
                )
            return
        tick = min(miss.tick, self._tick - 1)
        first, second = (history.called_at(each, miss.tick) for each in miss.sprites)
        if tick >= 0 and self._watch(tick, group, owner, f"for {second} and {first}, ", miss.sprites):
            return
        self._tell_miss(line, miss)
        if tick >= 0:
            self._suggest_meeting(miss, tick)

    def _tell_miss(self, line: int, miss: Miss) -> None:
        """The rule never joined these two, though they may have touched under another, or in other forms."""
        history = self._history
        closest = (
            self._approaches.nearest([(history.kinds[each], each) for each in miss.sprites], set()) or miss
        )
        first, second = (history.called_at(each, closest.tick) for each in miss.sprites)
        met = [
            (at, each)
            for at, each in history.firings
            if at < self._tick and {*each.sprites} == {*miss.sprites}
        ]
        if met or self._approaches.ever_overlap(*miss.sprites):
            self._say(closest.tick, f"this rule never joined {second} and {first}", line, miss.sprites)
        else:
            text = f"{second} never touched {first}; they came no nearer than {self._cells(closest.distance)}"
            self._say(closest.tick, text, line, miss.sprites)
        for at, firing in met[-1:]:
            rule = wording.source_line(history, firing.line)
            self._say(at + 1, f"they did meet, under {rule}", firing.line, miss.sprites)

    def _suggest_meeting(self, miss: Miss, tick: int) -> None:
        history = self._history
        mover, target = sorted(
            miss.sprites, key=lambda each: (not history.is_avatar(each), not history.can_move(each))
        )
        if history.is_avatar(mover):
            self._suggest_actions(tick)
        place = Variable(target, "position")
        when = tick + 1 if history.value(place, tick + 1) else tick
        if at := history.value(place, when):
            name, cell = (
                f"{history.name(mover)}.position",
                ",".join(map(wording.number, history.shown(place, at))),
            )
            text = (
                f"{history.called_at(mover, when)} where {history.called_at(target, when)} was at tick {when}"
            )
            self.remedies.append((text, name, (f"{name}={cell}@{tick}..{tick + 1}",)))

    def _suggest_actions(self, tick: int) -> None:
        for player in range(self._history.simulator.players if tick >= 0 else 0):
            suspect = other_actions(self._history, player, tick)
            self.remedies.append((f"another action at tick {tick}", suspect.subject, suspect.trials))

    def _cells(self, pixels: float) -> str:
        cells = pixels / self._history.block
        return f"{wording.number(cells)} cell{'s' * (cells != 1)}"
