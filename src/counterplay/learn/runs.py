"""What a transpiled procedure runs on, and going through every outcome of its draws."""

import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from counterplay.ir.roles import Role
from counterplay.learn.frames import FIRST_NEW_ID, Frame, Look
from counterplay.learn.transpiler import Record
from counterplay.mechanisms.kinds import ACTIONS

SCORE = Role.SCORE.of(0)
look_of = operator.itemgetter(*Look._fields)
"""A record's visible fields, as a tuple that is equal to its `Look`."""


def record_of(number: int, look: Look, block: int) -> Record:
    """A sprite that has had no update yet."""
    record = dict(zip(Look._fields, look, strict=True))
    record["size"] = record[Role.LAST_SIZE.value] = (block, block)
    return record | {"id": number, "alive": True, "present": True, Role.LAST_POSITION.value: look.position}


def world_of(frame: Frame, action: str, avatar: int | None) -> Record:
    block = frame.block
    return {
        "time": frame.t,
        "block": block,
        "cell": (block, block),
        "screen": (frame.width * block, frame.height * block),
        "next_id": FIRST_NEW_ID,
        SCORE: frame.score,
        Role.ACTION.of(0): ACTIONS.index(action),
        Role.AVATAR.of(0): avatar,
    }


def is_living(record: Record) -> bool:
    return record["alive"] and record["present"]


class Run:
    """On its own it has no sprites but those that it creates."""

    def __init__(self, world: Record) -> None:
        self.start, self.world = world, dict(world)
        self.born: list[Record] = []
        self.offers: list[int] = []
        self.chance = 1.0
        self._script: tuple[int, ...] = ()
        self._taken: list[int] = []
        self._pending: list[tuple[int, ...]] = []

    def branches(self, most: int) -> Iterator[None]:
        """Run something in each round: its draws go a way that they have not gone before."""
        self._pending = [()]
        while self._pending and most:
            self._script, self._taken, self.chance = self._pending.pop(0), [], 1.0
            self.world, self.born = self.start.copy(), []
            most -= 1
            yield

    def _choose(self, options: Sequence[tuple[Any, float]]) -> Any:
        taken = self._taken
        if len(taken) < len(self._script):
            index = self._script[len(taken)]
        else:
            index = 0
            self._pending += [(*taken, other) for other in range(1, len(options))]
        taken.append(index)
        value, chance = options[index]
        self.chance *= chance
        return value

    def flip(self, chance: float) -> bool:
        return self._choose(((False, 1 - chance), (True, chance))) if 0 < chance < 1 else chance >= 1

    def uniform(self, options: int) -> int:
        return self._choose([(each, 1 / options) for each in range(options)])

    def pick(self) -> int:
        offers, self.offers = self.offers, []
        if len(offers) < 2:
            return offers[0] if offers else -1
        return self._choose([(value, count / len(offers)) for value, count in Counter(offers).items()])

    store = staticmethod(operator.setitem)

    def create(self, record: Record) -> Record:
        self.born.append(record)
        return record

    def members(self, kind: str) -> Sequence[Record]:
        return [each for each in self.born if each["kind"] == kind]

    def subjects(self, kind: str) -> Sequence[Record]:
        return self.members(kind)

    def population(self, kind: str) -> int:
        return len(self.members(kind))

    def touching(self, subject: Record, position: Any, size: Any, kind: str) -> Sequence[Record]:
        return ()

    def fire(self, first: Record | None, second: Record | None) -> None:
        pass
