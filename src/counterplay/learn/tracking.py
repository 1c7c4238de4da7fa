"""Following one sprite under a class: a filter over its hidden variables, and the cost of what it does.

The interactions are not known yet, so anything that the class does not predict is a disturbance. It has a
price in nats, which is low where a contact could be to blame.
"""

import math
import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from counterplay.learn.casting import gap, is_stirred
from counterplay.learn.frames import EDGE, Frame, Look, Point
from counterplay.learn.history import Tick
from counterplay.learn.library import FAILURES, Runnable
from counterplay.learn.runs import Run, is_living, look_of, record_of, world_of
from counterplay.learn.transpiler import Record

BIRTH, DEATH = 10.0, 4.0
"""What it costs to leave each to an interaction."""
_BLOCKED, _DEFLECTED, _JOSTLED, _UNPROVOKED = 0.05, 2.0, 4.0, 7.0
_STOPPED, _STRUCK, _REPLACED = 1.0, 0.1, 1.0
_SURVIVAL, _STILLBIRTH, _STRAYED, _SPENT = 9.0, 2.5, 1.5, 3.0
_MOST_BRANCHES, _MOST_BELIEFS = 24, 6
_NEGLIGIBLE = 2e-3

Belief = list[tuple[float, Record]]


_chance = operator.itemgetter(0)


class Outcome(NamedTuple):
    """One way that an update can go."""

    chance: float
    me: Record
    born: Sequence[Record]


@dataclass(frozen=True)
class Habitat:
    """The types that a type's sprites have been seen on: at all, and most of the time."""

    passable: frozenset[str] = frozenset()
    ground: frozenset[str] = frozenset()


class Turn(Run):
    """One tick as the updates see it: everyone else stands as the tick starts, but for an avatar's move."""

    def __init__(self, frame: Frame, action: str, avatar: int | None, moved: Record | None = None) -> None:
        super().__init__(world_of(frame, action, avatar))
        self.frame, self.moved = frame, moved
        self._me: tuple[Record, ...] = ()
        self._groups: dict[str, list[Record]] = {}

    def subjects(self, kind: str) -> Sequence[Record]:
        return self._me

    def members(self, kind: str) -> Sequence[Record]:
        if self.moved and self.moved["kind"] == kind:
            return (self.moved,)
        if kind not in self._groups:
            frame = self.frame
            numbers = frame.groups.get(kind, ())
            self._groups[kind] = [record_of(each, frame.sprites[each], frame.block) for each in numbers]
        return self._groups[kind]

    def population(self, kind: str) -> int:
        return len(self.frame.groups.get(kind, ()))

    def outcomes(self, update: Runnable, belief: Belief) -> list[Outcome]:
        found, procedure, given = [], update.procedure, update.given
        for weight, record in belief:
            for _ in self.branches(_MOST_BRANCHES):
                self._me = (me := record.copy(),)
                procedure(self, given)
                for name in update.staged.transients:
                    me.pop(name, None)
                found.append(Outcome(weight * self.chance, me, self.born))
        return found


def seen_as(record: Record, look: Look) -> Record:
    """The record's hidden variables, with what is seen."""
    if look_of(record) == look and is_living(record):
        return record
    return record | dict(zip(Look._fields, look, strict=True)) | {"alive": True, "present": True}


def first_belief(update: Runnable, number: int, look: Look, frame: Frame, is_early: bool) -> Belief:
    """An early sprite had an update in the tick of its birth, which is the one before `frame`."""
    fresh = [(1.0, record_of(number, look, frame.block))]
    if not is_early:
        return fresh
    turn = Turn(frame, "NIL", None)
    turn.start["time"] -= 1
    try:
        return _merged([(each.chance, seen_as(each.me, look)) for each in turn.outcomes(update, fresh)])
    except FAILURES:
        return fresh


def _merged(belief: Belief) -> Belief:
    if len(belief) == 1:
        return [(1.0, belief[0][1])]
    distinct: list[list] = []
    for weight, record in belief:
        for entry in distinct:
            if entry[1] == record:
                entry[0] += weight
                break
        else:
            distinct.append([weight, record])
    kept = sorted(distinct, key=_chance, reverse=True)[:_MOST_BELIEFS]
    total = sum(map(_chance, kept))
    return [(weight / total, record) for weight, record in kept]


def newborn_for(birth: Record, tick: Tick, taken: Sequence[int] = ()) -> tuple[int | None, bool]:
    """The newborn that a predicted birth can be, and whether it is just there. It may have taken a step."""
    (x, y), found = birth["position"], None
    for number in tick.born:
        look = tick.after.sprites[number]
        if look.kind == birth["kind"] and number not in taken:
            gap = abs(look.position[0] - x) + abs(look.position[1] - y)
            if not gap:
                return number, True
            found = number if gap <= look.speed * tick.after.block else found
    return found, False


def _is_between(start: Point, middle: Point, end: Point) -> bool:
    return all(min(a, c) <= b <= max(a, c) for a, b, c in zip(start, middle, end, strict=True))


class Follower:
    """Follows the sprites of one type."""

    def __init__(self, update: Runnable, habitat: Habitat, aimed: Collection[str] = ()) -> None:
        """`aimed` are the offspring whose orientation at birth is their parent's doing."""
        self.update, self._habitat, self._aimed = update, habitat, aimed

    def step(
        self, belief: Belief, turn: Turn, tick: Tick, number: int
    ) -> tuple[float, list[Outcome], Belief]:
        """The cost of what the sprite did, the outcomes that can lie behind it, and the next belief."""
        outcomes, seen = turn.outcomes(self.update, belief), tick.after.sprites.get(number)
        if len(outcomes) == 1:
            _, me, born = outcomes[0]
            if not born and look_of(me) == seen and me["alive"]:
                return 0.0, outcomes, [(1.0, me)]
        if seen and seen.position != tick.before.sprites[number].position:
            outcomes = [each for each in outcomes if look_of(each.me) == seen] or outcomes
        weighed = [
            Outcome(chance * math.exp(-self._cost(me, born, tick, number, seen)), me, born)
            for chance, me, born in outcomes
        ]
        weighed.sort(key=_chance, reverse=True)
        total = sum(map(_chance, weighed))
        likely = [
            (chance, seen_as(me, seen)) for chance, me, _ in weighed if seen and chance > _NEGLIGIBLE * total
        ]
        return -math.log(total), weighed, _merged(likely) if seen else []

    def _cost(self, me: Record, born: Sequence[Record], tick: Tick, number: int, seen: Look | None) -> float:
        was, habitat = tick.before.sprites[number], self._habitat
        if not seen:
            return self._cost_of_going(me, born, tick, number)
        cost = self._births(born, tick, number, BIRTH) if born else 0.0
        if not me["alive"]:
            return cost + _SURVIVAL
        if me["held"] != seen.held:
            cost += _SPENT
        if me["speed"] not in (was.speed, seen.speed) or me["orientation"] not in (
            was.orientation,
            seen.orientation,
        ):
            cost += _SPENT
        if me["position"] == seen.position and me["orientation"] == seen.orientation:
            return cost
        met = tick.before.kinds_at(me["position"], number)
        if seen.position == was.position != me["position"]:
            if met - habitat.passable:
                return cost + _BLOCKED
            if (met | tick.after.kinds_at(me["position"], number)) - habitat.ground:
                return cost + _STOPPED
        if EDGE in met or (met - habitat.ground and me["position"] == seen.position != was.position):
            return cost + _DEFLECTED
        if met - habitat.passable and me["position"] != was.position:
            if _is_between(was.position, seen.position, me["position"]):
                return cost + _STOPPED
            met = set()
        met |= tick.after.kinds_at(was.position, number)
        return cost + (_JOSTLED if met - habitat.ground else _UNPROVOKED)

    def _cost_of_going(self, me: Record, born: Sequence[Record], tick: Tick, number: int) -> float:
        """A sprite that is touched, and goes as another appears, has most likely been turned into it."""
        look, after = tick.before.sprites[number], tick.after
        places = (after.sprites[each].position for each in tick.born)
        is_touched = me["position"] != look.position or is_stirred(tick, look, number)
        is_replaced = is_touched and any(gap(each, look.position) <= after.block for each in places)
        cost = self._births(born, tick, number, _REPLACED if is_replaced else BIRTH)
        if not me["alive"]:
            return cost
        if tick.before.kinds_at(me["position"], number) - self._habitat.passable and not born:
            return _STRUCK
        return cost + (_REPLACED if is_replaced and not born else DEATH)

    def _births(self, born: Sequence[Record], tick: Tick, number: int, credit: float) -> float:
        cost, taken = 0.0, list[int]()
        for birth in born:
            newborn, is_exact = newborn_for(birth, tick, taken)
            if newborn is None:
                met = tick.before.kinds_at(birth["position"], number) - self._habitat.ground
                cost += _STILLBIRTH if met else BIRTH
                continue
            taken.append(newborn)
            cost -= credit - (0 if is_exact else _STRAYED)
            if (
                birth["kind"] in self._aimed
                and birth["orientation"] != tick.after.sprites[newborn].orientation
            ):
                cost += _STRAYED
        return cost
