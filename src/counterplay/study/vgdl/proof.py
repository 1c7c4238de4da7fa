"""Proving that two games are twins, and finding the queries that tell them apart."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from counterplay.model import Model
from counterplay.study.errors import FamilyError
from counterplay.study.vgdl.chains import PASSIVE, Chain, Experiment, Frame

QUERIES = 6
LEAST_GAP = Fraction(1, 5)
MAX_HORIZON = 50

_LONGEST_SEQUENCE = 4

Event = tuple[str, tuple[float, float] | None]
"""A sprite of a type is in a cell or, with None, no sprite of that type is left."""


@dataclass(frozen=True)
class TwinQuery:
    """The probability of an event, in each twin, some ticks into an experiment."""

    experiment: Experiment
    ticks: int
    event: Event
    answers: tuple[Fraction, Fraction]

    @property
    def gap(self) -> Fraction:
        """How far apart the two answers are."""
        return abs(self.answers[0] - self.answers[1])


def prove_twins(first: Model, second: Model, horizon: int = 5) -> list[TwinQuery]:
    """Six queries whose answers differ by 0.20, for games that look exactly alike while the player waits.

    Any other pair is refused with a FamilyError.
    """
    if not 1 <= horizon <= MAX_HORIZON:
        raise FamilyError(f"the horizon is from 1 to {MAX_HORIZON} ticks, not {horizon}")
    if first.players > 1 or second.players > 1:
        raise FamilyError("twins are games for one player")
    return proved_queries((Chain(first), Chain(second)), horizon, random.Random(0))


def proved_queries(chains: tuple[Chain, Chain], horizon: int, chance: random.Random) -> list[TwinQuery]:
    for ticks in range(horizon + 1):
        ours, theirs = (chain.traces(PASSIVE, ticks) for chain in chains)
        if ours != theirs:
            none = Fraction()
            apart = (
                sum((abs(ours.get(each, none) - theirs.get(each, none)) for each in ours | theirs), none) / 2
            )
            raise FamilyError(
                f"the games differ under the passive policy by state {ticks}: "
                f"the total variation distance of their traces is {float(apart):.3g}"
            )
    found = (_query(chains, each, horizon) for each in experiments(chains[0], horizon, chance))
    queries = list(itertools.islice(filter(None, found), QUERIES))
    if len(queries) < QUERIES:
        raise FamilyError(
            f"only {len(queries)} experiments separate the games by {float(LEAST_GAP):.2f}, "
            f"and {QUERIES} are needed"
        )
    return queries


def experiments(chain: Chain, horizon: int, chance: random.Random) -> Iterator[Experiment]:
    """Breadth first: each single action or intervention, and then ever longer sequences of actions."""
    start, level = chain.start(), chain.model.level
    assert level is not None
    moves = [each for each in chain.model.actions[0] if each != "NIL"]
    walls = {(column, row) for name, column, row in start.sprites if name == "wall"}
    cells = [cell for cell in itertools.product(range(level.width), range(level.height)) if cell not in walls]
    by_variable = [[Experiment((move,)) for move in moves]]
    for name, count in Counter(each[0] for each in start.sprites if each[0] != "wall").items():
        places = [cell for cell in cells if count == 1 and (name, *cell) not in start.sprites]
        chance.shuffle(places)
        by_variable.append([Experiment(type=name, cell=cell) for cell in (None, *places)])
    yield from (each for row in itertools.zip_longest(*by_variable) for each in row if each)
    for length in range(2, min(horizon, _LONGEST_SEQUENCE) + 1):
        yield from map(Experiment, itertools.product(moves, repeat=length))


def event_chances(frames: Mapping[Frame, Fraction], start: Frame) -> dict[Event, Fraction]:
    chances: dict[Event, Fraction] = defaultdict(Fraction)
    for frame, chance in frames.items():
        gone = {each[0] for each in start.sprites} - {each[0] for each in frame.sprites}
        for name in sorted(gone):
            chances[name, None] += chance
        for name, column, row in dict.fromkeys(frame.sprites):
            chances[name, (column, row)] += chance
    return chances


def _query(chains: tuple[Chain, Chain], experiment: Experiment, horizon: int) -> TwinQuery | None:
    """At the first tick with a wide enough gap, the event with the widest."""
    for ticks, both in enumerate(zip(*(each.frames(experiment, horizon) for each in chains), strict=True), 1):
        if both[0] == both[1]:
            continue
        ours, theirs = (event_chances(frames, chains[0].start()) for frames in both)
        queries = [TwinQuery(experiment, ticks, each, (ours[each], theirs[each])) for each in ours | theirs]
        widest = max(queries, key=lambda each: (each.gap, each.event[1] is None))
        if widest.gap >= LEAST_GAP:
            return widest
    return None
