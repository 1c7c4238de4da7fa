"""Walking back from a value through the writes that fed it."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from counterplay._support.words import listed
from counterplay.engine.grammar import spell
from counterplay.explain import wording
from counterplay.explain.answers import Step
from counterplay.explain.history import History
from counterplay.explain.versions import WORLD, Firing, Origin, Variable, Version
from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS, COMPASS

MAX_STEPS = 10
_ACCUMULATING = (Role.RESOURCE, Role.HEALTH, Role.COUNTER)
"""Each earlier change of these is part of the story. A position's earlier changes are not."""


@dataclass(frozen=True)
class Suspect:
    """Something that fed the value, and the interventions that would each have changed it."""

    subject: str
    text: str
    tick: int
    trials: tuple[str, ...]
    sprite: int | None = None
    """The lineage, if the trial is to remove a sprite."""
    took_part: bool = True


def removal(history: History, sprite: int, tick: int) -> Suspect:
    name = history.name(sprite)
    return Suspect(name, history.called_at(sprite, tick), tick, (f"{name}.alive=false@{tick}",), sprite)


def other_actions(history: History, player: int, tick: int, *, took_part: bool = True) -> Suspect:
    played = ACTIONS[history.actions(tick)[player]]
    name = history.label(Variable(WORLD, Role.ACTION.of(player)))
    trials = tuple(
        f"{name}={each}@{tick}" for each in reversed(history.simulator.actions[player]) if each != played
    )
    whose = f" of player {player}" if history.simulator.players > 1 else ""
    return Suspect(name, f"the action {played}{whose} at tick {tick}", tick, trials, took_part=took_part)


class Story:
    """Breadth first, so that the nearest events are the ones that fit into a short chain."""

    def __init__(
        self,
        history: History,
        variable: Variable,
        tick: int,
        limit: int = MAX_STEPS,
        *,
        up_to_culprit: bool = False,
    ) -> None:
        self._history = history
        self._steps: dict[object, Step] = {}
        self.suspects: dict[tuple[str, int | None], Suspect] = {}
        self.fed: dict[str, None] = {}
        self.cast: set[int] = {variable.owner} - {WORLD}
        """The sprites of the story."""
        self.events: set[tuple[int, Firing]] = set()
        self.totals: dict[Variable, int] = {}
        """The counts and stocks that it read, each with the last state in which it did."""
        self.is_timeout = False
        self._victims = {variable.owner}
        self._seen: set[object] = set()
        self._pending: deque[Callable[[], object]] = deque()
        self.since = self._follow(variable, tick, deciding=True)
        """The state in which the variable took its value."""
        while self._pending and len(self._steps) < limit and not (up_to_culprit and self.culprit):
            self._pending.popleft()()

    @property
    def culprit(self) -> Suspect | None:
        """The sprite that took part last."""
        return next((each for each in self.suspects.values() if each.sprite is not None), None)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(sorted(self._steps.values(), key=lambda step: -step.tick))

    def _follow(self, variable: Variable, tick: int, *, deciding: bool = False) -> int:
        history = self._history
        since = history.last_change(variable, tick)
        self._note_total(variable, tick)
        if (variable, since) in self._seen:
            return since
        self._seen.add((variable, since))
        if history.is_set(variable.whole, since):
            text = "an intervention made it so: " + wording.fact(
                history, variable, history.value(variable, since)
            )
            self._steps[variable, since] = Step(since, text, (), self._names(variable.owner))
        elif since and variable.owner == WORLD and variable.role is Role.COUNT:
            before, after = (set(history.members(variable.key, each)) for each in (since - 1, since))
            for sprite in sorted(before ^ after, key=history.name):
                is_alive = history.value(Variable(sprite, "alive"), since)
                self._follow(Variable(sprite, "type" if is_alive else "alive"), since, deciding=deciding)
        elif since and history.value(variable, since) is None:
            self._follow(Variable(variable.owner, "alive"), since, deciding=deciding)
        elif since:
            self._victims.update([variable.owner] if variable.role is Role.ALIVE else [])
            writes = reversed(history.trace(since - 1).writes(variable.whole))
            self._pending.extend(partial(self._visit, each, since - 1, deciding) for each in writes)
        return since

    def _note_total(self, variable: Variable, tick: int) -> None:
        if variable.role in (Role.SCORE, Role.COUNT, *_ACCUMULATING):
            self.totals[variable] = max(tick, self.totals.get(variable, 0))

    def _visit(self, write: Version, tick: int, deciding: bool) -> None:
        if (key := (write.variable, write.firing, write.line, repr(write.value), tick)) in self._seen:
            return
        self._seen.add(key)
        if write.variable.owner == WORLD and write.variable.role in (Role.OUTCOME, Role.TERMINAL):
            self._visit_verdict(write, tick)
            return
        history, means = self._history, []
        self._note_total(write.variable, tick + 1)
        if deciding:
            inputs = (each.variable for each in write.inputs() if each.variable.role is not Role.SWITCH)
            self.fed.update(dict.fromkeys(sorted(history.node(each, tick) for each in inputs)))
        if write.firing:
            self._accuse_those_in(write.firing, tick, deciding)
        elif write.origin is Origin.BORN and write.variable.owner in history.parents:
            parent = history.parents[write.variable.owner]
            means.append(f"from {history.called_at(parent, tick)}")
            self._accuse_sprite(parent, tick)
        for source in self._reads(write):
            means += self._go_on(write, source, tick)
        if write.variable.role is Role.POSITION and write.previous and not write.previous.actual.is_input:
            self._pending.append(partial(self._visit, write.previous.actual, tick, False))
        event = tick, write.firing or (write.variable.owner, write.line)
        if event not in self._steps and (step := self._step(write, tick, list(dict.fromkeys(means)))):
            self._steps[event] = step

    def _visit_verdict(self, write: Version, tick: int) -> None:
        history = self._history
        sources = sorted((each.actual for each in write.sources), key=lambda each: each.variable)
        if write.variable.role is Role.TERMINAL:
            holds = "held" if write.value else "no longer held"
            self._steps[write] = Step(
                tick + 1, f"{wording.source_line(history, write.line)} {holds}", (write.line,)
            )
            counts = [each.variable for each in sources if each.variable.role is Role.COUNT]
            self.totals.update(dict.fromkeys(counts, tick + 1))
            self.is_timeout |= bool(write.value) and any(each.variable.role is Role.TIME for each in sources)
            changes = {each: history.last_change(each, tick + 1) for each in counts}
            for count in (each for each in counts if changes[each] == max(changes.values())):
                self._follow(count, tick + 1, deciding=True)
            self.fed.update({f"time@{tick}": None for each in sources if each.variable.role is Role.TIME})
        elif not write.line:
            self.is_timeout = True
            self._steps[write] = Step(
                tick + 1, f"the game reached the built-in limit of {history.last_tick:,} ticks"
            )
        for variable in (
            each.variable for each in sources if each.variable.role is not Role.TERMINAL or each.value
        ):
            if variable.role in (Role.TERMINAL, Role.SCORE, Role.COUNTER):
                self._follow(variable, tick + 1, deciding=True)

    def _reads(self, write: Version) -> Iterator[Version]:
        """Its sources, seen through its own event and hidden variables, but not through failed guards."""
        pending, seen = [write], set[Version]()
        while pending:
            sources = {each.actual for each in pending.pop().sources} - seen
            seen |= sources
            for source in sorted(sources, key=lambda each: (each.variable, each.origin.value, each.line)):
                is_part = (source.firing, source.line) == (write.firing, write.line)
                if source.origin is Origin.WRITTEN and (
                    is_part or not self._history.is_observed(source.variable)
                ):
                    pending.append(source)
                else:
                    yield source

    def _go_on(self, write: Version, source: Version, tick: int) -> Iterator[str]:
        """Queue what lies behind a source, and give the words for a draw or an action."""
        history, variable = self._history, source.variable
        if source.origin is Origin.DRAWN:
            yield self._accuse_draw(source, tick)
        elif variable.role is Role.ACTION:
            suspect = other_actions(history, int(variable.key), tick)
            self.suspects[suspect.subject, tick] = suspect
            yield f"by the action {ACTIONS[source.value]}"
        elif not history.is_observed(variable):
            yield from self._earlier_draw(variable, tick)
        elif not self._is_of_interest(write, variable):
            return
        elif source.origin is Origin.START:
            self._pending.append(partial(self._follow, variable, tick))
        else:
            self._pending.append(partial(self._visit, source, tick, False))

    def _is_of_interest(self, write: Version, variable: Variable) -> bool:
        if variable.role is Role.POSITION and write.firing:
            return variable != write.variable and variable.owner in write.firing.sprites
        if variable.owner == WORLD or variable == write.variable:
            return variable.role in _ACCUMULATING
        if write.firing:
            return variable.role is not Role.ALIVE
        # A sprite's own turn: what it is and has counts, but not all that it looks at.
        is_own = variable.owner in (write.variable.owner, self._history.parents.get(write.variable.owner))
        is_steered = variable.role is Role.ORIENTATION and variable.owner == write.variable.owner
        is_steered &= self._history.is_avatar(variable.owner)
        return is_own and not is_steered and variable.role not in (Role.POSITION, Role.ALIVE)

    def _earlier_draw(self, variable: Variable, tick: int) -> Iterator[str]:
        """The draw that a hidden variable still holds."""
        drew = self._history.last_draw(variable.owner, tick) if variable.owner != WORLD else None
        if drew is None or self._history.last_change(variable, tick) > drew + 1:
            return
        for write in self._history.trace(drew).writes(variable)[-1:]:
            for source in (each for each in write.sources if each.origin is Origin.DRAWN):
                yield f"{self._accuse_draw(source, drew)} at tick {drew}"

    def _accuse_draw(self, drawn: Version, tick: int) -> str:
        assert drawn.draw is not None
        history, (site, partner), sites = self._history, drawn.draw, self._history.simulator.sites
        name = sites.draw_name(
            site, history.name(drawn.variable.owner), history.name(partner) if partner else None
        )
        key = [tick, sites.all.index(site), drawn.variable.owner, partner]

        def words(sort: int) -> list[str]:
            rows = (row for row in history.rows_at(sort, tick) if row[:4] == key)
            return [spell(sites.word(site, row[4], history.name(row[5]))) for row in rows]

        if site.law is ir.Law.OFFERED:
            options = words(journal.OPTION)
        else:
            options = [spell(sites.word(site, each, "")) for each in range(site.options or 2)]
        chosen = words(journal.DRAW)[0]
        trials = tuple(f"{name}={each}@{tick}" for each in dict.fromkeys(options) if each != chosen)
        if not trials:
            return f"with {chosen} as its only choice"
        text = f"the draw {name} = {chosen} at tick {tick}"
        self.suspects[name, tick] = Suspect(name, text, tick, trials[: 2 * len(COMPASS)])
        return "by a random draw"

    def _accuse_those_in(self, firing: Firing, tick: int, deciding: bool) -> None:
        history = self._history
        self.events.add((tick, firing))
        accused = [self._accuse_sprite(each, tick) for each in reversed(firing.sprites)]
        if not any(accused):
            name = Role.SWITCH.of(firing.line)
            suspect = Suspect(name, f"the rule on line {firing.line}", tick, (f"{name}=off@{tick}..",))
            self.suspects.setdefault((name, None), suspect)
        if deciding and any(map(history.is_avatar, firing.sprites)):
            # Standing still feeds nothing, and yet it can make all the difference.
            for player in range(history.simulator.players):
                suspect = other_actions(history, player, tick, took_part=False)
                self.suspects.setdefault((suspect.subject, tick), suspect)

    def _accuse_sprite(self, sprite: int, tick: int) -> bool:
        """An avatar is represented by its actions, and a newborn by what made it."""
        history = self._history
        self.cast.add(sprite)
        if sprite in self._victims or history.is_avatar(sprite):
            return False
        if history.value(Variable(sprite, "alive"), tick):
            self.suspects.setdefault((history.name(sprite), None), removal(history, sprite, tick))
        return True

    def _step(self, write: Version, tick: int, means: list[str]) -> Step | None:
        history, owner = self._history, write.variable.owner
        versions = history.trace(tick).versions
        if write.firing:
            together = [
                each
                for each in versions
                if each.firing == write.firing and each.firing.kinds == write.firing.kinds
            ]
        else:
            together = [each for each in versions if each.variable.owner == owner and each.line == write.line]
            together = [
                each for each in together if each.variable == write.variable or each.origin is Origin.BORN
            ]
        phrases = wording.changes(history, together, tick)
        if not history.is_observed(write.variable):
            phrases.append(wording.change(history, write, write, tick))
        text = listed([each for each in phrases if each])
        if write.firing:
            text = wording.meeting(history, write.firing, tick) + (f": {text}" if text else "")
        if not text:
            return None
        sprites = self._names(*(write.firing.sprites if write.firing else (owner,)))
        return Step(tick + 1, ", ".join([text, *means]), (write.line,) if write.line else (), sprites)

    def _names(self, *owners: int) -> tuple[str, ...]:
        return tuple(self._history.full_name(each) for each in owners if each != WORLD)
