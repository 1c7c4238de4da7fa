"""A tick after its updates, on which rules can be run and judged."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from counterplay.ir.roles import Phase, Role
from counterplay.learn.frames import EDGE, FIRST_NEW_ID, Look, Point, cells_under
from counterplay.learn.history import Tick
from counterplay.learn.library import FAILURES, Runnable
from counterplay.learn.runs import SCORE, Run, is_living, look_of
from counterplay.learn.theory import Rule
from counterplay.learn.transpiler import Record

Pair = tuple[str, str]
Playbook = Sequence[tuple[Rule, Runnable]]

_MOST_BRANCHES = 8
_CROWDING, ERRORS_PER_NAT = 0.7, 0.25
_MOST_CHANGES = 2_000
_COST_OF_A_FAULT = 50.0
_AVATAR, _COST_OF_A_LIFE = Role.AVATAR.of(0), 1.5
_ABSENT: Any = object()


class Aspect(StrEnum):
    """What a prediction can have wrong. The first five are fields of a `Look`."""

    POSITION = "position"
    ORIENTATION = "orientation"
    SPEED = "speed"
    HEALTH = "health"
    HELD = "held"
    DIED = "died"
    SURVIVED = "survived"
    BORN = "born"
    UNBORN = "unborn"
    SCORE = "score"


_FIELDS = tuple(Aspect(name) for name in Look._fields[1:])
_WEIGHTS = {Aspect.SURVIVED: 2.5}
"""Or killing a sprite would be a cheap way to be rid of its other errors."""


class Error(NamedTuple):
    kind: str
    aspect: Aspect
    number: int
    is_fatal: bool = False
    """Whether it is an unforeseen death of the avatar, which in play costs a life each time."""


class Grid:
    """Sprites filed by the cells that they overlap."""

    def __init__(self, block: int, cells: dict[Point, tuple[Record, ...]] | None = None) -> None:
        self.block, self.cells = block, cells or {}

    def copy(self) -> "Grid":
        return Grid(self.block, self.cells.copy())

    def add(self, record: Record) -> None:
        for cell in cells_under(record["position"], self.block):
            self.cells[cell] = (*self.cells.get(cell, ()), record)

    def remove(self, record: Record) -> None:
        for cell in cells_under(record["position"], self.block):
            self.cells[cell] = tuple(each for each in self.cells[cell] if each is not record)

    def touching(self, subject: Record | None, position: Point, extra: "Grid | None" = None) -> list[Record]:
        """`extra` has those that have moved or been born since this one was filled."""
        (x, y), block, found = position, self.block, {}
        near: list[Record] = []
        for cell in cells_under(position, block):
            near += self.cells.get(cell, ())
            near += extra.cells.get(cell, ()) if extra else ()
        for other in near:
            at = other["position"]
            if -block < at[0] - x < block and -block < at[1] - y < block and other is not subject:
                found[other["id"]] = other
        return list(found.values())


@dataclass(eq=False)
class Scene:
    tick: Tick
    world: Record
    grid: Grid
    groups: dict[str, list[Record]]
    contacts: dict[Pair, dict[int, Record]]
    """By ordered pair of types, the sprites of the first that touch one of the second."""
    anomalies: list[Record]
    """The sprites that do not end the tick as their updates left them."""
    alternatives: list[tuple[Record, list[Record]]]
    """For each anomaly that chance has a hand in, the other ways that its update can have gone."""
    births: list[int]
    """The newborns that no update explains."""
    ways: dict[int, int] = field(default_factory=dict)
    """By id, the alternative to try first, counted from 1."""

    @cached_property
    def variants(self) -> int:
        return max((len(others) for _, others in self.alternatives), default=0) + (len(self.alternatives) > 1)

    @cached_property
    def doubts(self) -> dict[int, tuple[int, set[int]]]:
        """By sprite with alternatives, the number of its ways and the ids whose errors hang on them."""
        doubts, seen = {}, self.tick.after.sprites
        for record, others in self.alternatives:
            near = {
                each["id"] for way in (record, *others) for each in self.grid.touching(None, way["position"])
            }
            if not near <= seen.keys():
                near |= {*self.births, *range(FIRST_NEW_ID, FIRST_NEW_ID + 4), -1}
            doubts[record["id"]] = len(others) + 1, near
        return doubts

    @property
    def gain(self) -> float:
        return self.tick.after.score - self.tick.before.score


class Verdict(NamedTuple):
    errors: tuple[Error, ...]
    cost: float
    met: dict[int, set[str]]
    """By id, the types that a sprite touched once a rule or another outcome of chance had moved either."""
    pairs: set[Pair]
    """The same, by type. The scene has the other contacts."""
    fired: list[tuple[Rule, int, int]]
    """With the ids of the two sprites, or -1."""
    unpaid: float
    ways: dict[int, int]
    """The alternatives that put sprites right."""

    @property
    def is_absurd(self) -> bool:
        return self.cost == _COST_OF_A_FAULT


class Rehearsal(Run):
    """Runs rules on a scene's own sprites, and then undoes what they did."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene.world)
        self._scene = scene
        self._log: list[tuple[Record, str, Any]] = []
        self._moved = Grid(scene.grid.block)
        self._contacts: dict[Pair, dict[int, Record]] = {}
        self._rule: Rule
        self._queue: Sequence[Record] = ()
        self.met: dict[int, set[str]] = {}
        self.pairs: set[Pair] = set()
        self.fired: list[tuple[Rule, int, int]] = []

    def store(self, record: Record, name: str, value: Any) -> None:  # type: ignore[override]
        old = record.get(name, _ABSENT)
        if old != value:
            self._log.append((record, name, old))
            record[name] = value
            if name == "position":
                self._arrive(record)

    def create(self, record: Record) -> Record:
        if len(self.born) + len(self._log) > _MOST_CHANGES:
            raise OverflowError
        self.born.append(record)
        if "position" in record:
            self._arrive(record)
        return record

    def _arrive(self, record: Record) -> None:
        kind, number, contacts = record["kind"], record["id"], self._contacts
        met = self.met.setdefault(number, set())
        for other in self._scene.grid.touching(record, record["position"], self._moved):
            contacts.setdefault((kind, other["kind"]), {})[number] = record
            contacts.setdefault((other["kind"], kind), {})[other["id"]] = other
            met.add(other["kind"])
            self.met.setdefault(other["id"], set()).add(kind)
        if self._scene.tick.before.is_outside(record["position"]):
            contacts.setdefault((kind, EDGE), {})[number] = record
            met.add(EDGE)
        self._moved.add(record)

    def subjects(self, kind: str) -> Sequence[Record]:
        pair = self._rule.pair
        found = self._scene.contacts.get(pair, {}) | self._contacts.get(pair, {})
        return [found[number] for number in sorted(found)]

    def members(self, kind: str) -> Sequence[Record]:
        if self._queue and self._queue[0]["kind"] == kind:
            return self._queue
        return [*self._scene.groups.get(kind, ()), *super().members(kind)]

    def touching(self, subject: Record, position: Any, size: Any, kind: str) -> Sequence[Record]:
        found = [
            each for each in self._scene.grid.touching(subject, position, self._moved) if each["kind"] == kind
        ]
        return sorted(found, key=lambda each: each["id"]) if len(found) > 1 else found

    def fire(self, first: Record | None, second: Record | None) -> None:
        self.fired.append((self._rule, first["id"] if first else -1, second["id"] if second else -1))

    def errors(self, playbook: Playbook, ways: Mapping[int, int]) -> tuple[list[Error], float, float]:
        """Under the luckiest outcome of the rules' draws. Also the unpaid score, and the chance."""
        best: tuple[list[Error], float, float] | None = None
        for _ in self.branches(_MOST_BRANCHES):
            self.fired = []
            try:
                self._play(playbook, ways)
                unpaid = self._scene.tick.after.score - self.world[SCORE]
                errors = [*self._errors(), *([Error("", Aspect.SCORE, -1)] if unpaid else ())]
            finally:
                self._undo()
            if not best or len(errors) < len(best[0]):
                best = errors, unpaid, self.chance
            if not errors:
                break
        assert best
        return best

    def _play(self, playbook: Playbook, ways: Mapping[int, int]) -> None:
        for record, others in self._scene.alternatives:
            if way := ways.get(record["id"]):
                for name, value in others[way - 1].items():
                    self.store(record, name, value)
        known, found = self._scene.contacts, self._contacts
        for rule, runnable in playbook:
            if rule[:2] in known or rule[:2] in found:
                self._rule = rule
                runnable.procedure(self, runnable.given)
            elif runnable.staged.phase is Phase.TIMED:
                self._rule, self._queue = rule, runnable.timers(self._scene.tick.before.t)
                runnable(self)

    def _undo(self) -> None:
        for record, name, old in reversed(self._log):
            if old is _ABSENT:
                del record[name]
            else:
                record[name] = old
        self.pairs.update(self._contacts)
        self._log, self._moved.cells, self._contacts = [], {}, {}

    def _errors(self) -> Iterator[Error]:
        scene = self._scene
        seen, born = scene.tick.after.sprites, {each["id"] for each in self.born}
        avatar = scene.world[_AVATAR]
        changed = {
            each["id"]: each
            for each in (*scene.anomalies, *(entry[0] for entry in self._log))
            if "position" in each
        }
        for number, record in changed.items():
            if number not in born:
                for error in _differences(record, seen.get(number), number):
                    yield (
                        error._replace(is_fatal=True)
                        if number == avatar and error.aspect is Aspect.DIED
                        else error
                    )
        waiting = list(scene.births)
        for record in self.born:
            if "position" in record and is_living(record):
                place = record["kind"], record["position"]
                number = next((each for each in waiting if seen[each][:2] == place), None)
                if number is None:
                    yield Error(record["kind"], Aspect.UNBORN, record["id"])
                else:
                    waiting.remove(number)
                    yield from _differences(record, seen[number], number, _FIELDS[3:])
        for number in waiting:
            yield Error(seen[number].kind, Aspect.BORN, number)


def _differences(
    record: Record, seen: Look | None, number: int, among: Sequence[Aspect] = _FIELDS
) -> list[Error]:
    kind = record["kind"]
    if not seen:
        return [Error(kind, Aspect.DIED, number)] if is_living(record) else []
    if not is_living(record):
        return [Error(kind, Aspect.SURVIVED, number)]
    if look_of(record) == seen:
        return []
    return [Error(kind, each, number) for each in among if record[each] != getattr(seen, each)]


def cost_of(errors: Sequence[Error]) -> float:
    """Errors of one sort in one tick mostly have one cause, so each further one adds less."""
    counts = Counter(each[:2] for each in errors) if len(errors) > 1 else {each[:2]: 1 for each in errors}
    cost = sum(_WEIGHTS.get(aspect, 1.0) * count**_CROWDING for (_, aspect), count in counts.items())
    return cost + _COST_OF_A_LIFE * any(each.is_fatal for each in errors)


def judge(scene: Scene, playbook: Playbook) -> Verdict:
    """A sprite that chance moves is right if any way that it can have gone makes it so."""
    rehearsal, ways = Rehearsal(scene), scene.ways
    try:
        errors, unpaid, chance = rehearsal.errors(playbook, ways)
        fired = rehearsal.fired
        for variant in range(1, 1 + scene.variants):
            wrong = {each.number for each in errors}
            if not (
                turning := {number: count for number, (count, near) in scene.doubts.items() if near & wrong}
            ):
                break
            # In the last round they go out of step.
            steps = [index * (variant == scene.variants) + variant for index in range(len(turning))]
            tried = ways | {
                each: (scene.ways.get(each, 0) + step) % turning[each]
                for each, step in zip(turning, steps, strict=True)
            }
            others, other_unpaid, _ = rehearsal.errors(playbook, tried)
            still_wrong = {each.number for each in others}
            cured = [
                each
                for each in turning
                if len(scene.doubts[each][1] & still_wrong) < len(scene.doubts[each][1] & wrong)
            ]
            if cured:
                ways = ways | {each: tried[each] for each in cured}
                affected = set().union(*(scene.doubts[each][1] for each in cured))
                errors = [each for each in errors if each.number not in affected] + [
                    each for each in others if each.number in affected
                ]
                unpaid, fired = other_unpaid if -1 in affected else unpaid, rehearsal.fired
    except FAILURES:
        return Verdict((), _COST_OF_A_FAULT, {}, rehearsal.pairs, [], 0.0, ways)
    cost = cost_of(errors) - ERRORS_PER_NAT * math.log(chance)
    return Verdict(tuple(errors), cost, rehearsal.met, rehearsal.pairs, fired, unpaid, ways)
