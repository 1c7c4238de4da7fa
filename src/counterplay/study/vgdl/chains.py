"""A game as a Markov chain with exact probabilities: every outcome of every draw is played."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from counterplay.engine.actions import action_code
from counterplay.errors import LimitError
from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Evaluator, Offered, Record, Snapshot
from counterplay.model import Model

MAX_OUTCOMES = 20_000


class Frame(NamedTuple):
    """All that can be seen of a state."""

    sprites: tuple[tuple[str, float, float], ...]
    """Each type, column and row, sorted."""
    score: float
    outcome: int


Trace = tuple[Frame, ...]
_Belief = dict[int, Fraction]
_Touches = dict[object, list[tuple[ir.Arm, Record]]]


@dataclass(frozen=True)
class Experiment:
    """The first actions, after which the player does nothing; or where the sprites of one type start."""

    actions: tuple[str, ...] = ()
    type: str = ""
    cell: tuple[int, int] | None = None
    """None removes them."""

    @property
    def do(self) -> tuple[str, ...]:
        if not self.type:
            return ()
        setting = f"position={self.cell[0]},{self.cell[1]}" if self.cell else "alive=false"
        return (f"{self.type}.{setting}@0",)

    def action(self, tick: int) -> str:
        return self.actions[tick] if tick < len(self.actions) else "NIL"


PASSIVE = Experiment()


class Chain:
    """States are numbered as they are met."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._states: list[Snapshot] = []
        self._frames: list[Frame] = []
        self._numbers: dict[object, int] = {}
        self._starts: dict[tuple[str, ...], int] = {}
        self._successors: dict[tuple[int, str], _Belief] = {}
        self._played = 0
        self._changing = model.machine.layout.changing
        self._still: dict[object, list[Record]] = {}
        self._touches: _Touches = {}

    def start(self, experiment: Experiment = PASSIVE) -> Frame:
        return self._frames[self._start(experiment)]

    def traces(self, experiment: Experiment, ticks: int) -> dict[Trace, Fraction]:
        """The probability of each sequence of frames."""
        start = self._start(experiment)
        paths: dict[Trace, _Belief] = {(self._frames[start],): {start: Fraction(1)}}
        for tick in range(ticks):
            longer: dict[Trace, _Belief] = defaultdict(dict)
            for trace, belief in paths.items():
                for state, chance in self._advanced(belief, experiment.action(tick)).items():
                    longer[*trace, self._frames[state]][state] = chance
            _require_few(len(longer))
            paths = longer
        return {trace: sum(belief.values(), Fraction()) for trace, belief in paths.items()}

    def frames(self, experiment: Experiment, ticks: int) -> Iterator[dict[Frame, Fraction]]:
        """The probability of each frame, after each tick in turn."""
        belief = {self._start(experiment): Fraction(1)}
        for tick in range(ticks):
            belief = self._advanced(belief, experiment.action(tick))
            seen: dict[Frame, Fraction] = defaultdict(Fraction)
            for state, chance in belief.items():
                seen[self._frames[state]] += chance
            yield seen

    def sample(self, experiment: Experiment, ticks: int, chance: random.Random) -> Trace:
        states = [self._start(experiment)]
        for tick in range(ticks):
            following = self._after(states[-1], experiment.action(tick))
            states += chance.choices(list(following), list(map(float, following.values())))
        return tuple(self._frames[state] for state in states)

    def likelihood(self, experiment: Experiment, trace: Sequence[Frame]) -> Fraction:
        belief = {self._start(experiment): Fraction(1)}
        for tick, frame in enumerate(trace):
            belief = self._advanced(belief, experiment.action(tick - 1)) if tick else belief
            belief = {state: chance for state, chance in belief.items() if self._frames[state] == frame}
        return sum(belief.values(), Fraction())

    def _start(self, experiment: Experiment) -> int:
        if experiment.do not in self._starts:
            state = self.model.run(do=experiment.do).states[0].snapshot()
            for kind in state.groups.keys() - self._changing:
                group = state.groups[kind]
                state.groups[kind] = self._still.setdefault((kind, _contents(group)), group)
            self._starts[experiment.do] = self._number(state)
        return self._starts[experiment.do]

    def _advanced(self, belief: _Belief, action: str) -> _Belief:
        following: _Belief = defaultdict(Fraction)
        for state, chance in belief.items():
            for successor, step in self._after(state, action).items():
                following[successor] += chance * step
        return following

    def _after(self, state: int, action: str) -> _Belief:
        if (state, action) not in self._successors:
            successors: _Belief = defaultdict(Fraction)
            for snapshot, chance in self._outcomes(self._states[state], action):
                successors[self._number(snapshot)] += chance
            self._successors[state, action] = successors
        return self._successors[state, action]

    def _outcomes(self, state: Snapshot, action: str) -> Iterator[tuple[Snapshot, Fraction]]:
        if state.world.values["ended"] or state.fault:
            yield state, Fraction(1)
            return
        pending: list[list[int]] = [[]]
        while pending:
            self._played += 1
            _require_few(self._played)
            branch = _Branch(self.model, self._forked(state), pending.pop(), self._touches)
            branch.tick([action_code(action)])
            pending += branch.untaken
            yield branch.state, branch.chance

    def _forked(self, state: Snapshot) -> Snapshot:
        """A copy that shares the sprites that no rule can change."""
        copies = {kind: [each.copy() for each in state.groups[kind]] for kind in self._changing}
        return replace(state, world=state.world.copy(), groups=state.groups | copies)

    def _number(self, state: Snapshot) -> int:
        groups = (
            _contents(group) if kind in self._changing else id(group) for kind, group in state.groups.items()
        )
        key = _contents([state.world]), bool(state.fault), *groups
        if key not in self._numbers:
            self._numbers[key] = len(self._states)
            world = state.world.values
            seen = sorted(
                (each.kind, place[0] / world["block"], place[1] / world["block"])
                for group in state.groups.values()
                for each in group
                if each.values["alive"] and (place := each.values.get("position"))
            )
            self._states.append(state)
            self._frames.append(Frame(tuple(seen), world["score.0"], world["outcome.0"]))
        return self._numbers[key]


def _contents(records: list[Record]) -> object:
    return tuple(tuple(each.values.values()) for each in records)


def _require_few(outcomes: int) -> None:
    if outcomes > MAX_OUTCOMES:
        raise LimitError(
            f"chance has more than the limit of {MAX_OUTCOMES:,} outcomes here: "
            "use a shorter horizon, or fewer random sprites"
        )


class _Branch(Evaluator):
    """One tick whose first draws are given. Each later draw takes its first option, and notes the others."""

    def __init__(self, model: Model, state: Snapshot, given: list[int], touches: _Touches) -> None:
        super().__init__(model.program, state, model.arena.routes)
        self._given, self._taken = given, list[int]()
        self.chance, self.untaken = Fraction(1), list[list[int]]()
        self._changing, self._touches = model.machine.layout.changing, touches

    def touching(self, loop: ir.ForTouching) -> list[tuple[ir.Arm, Record]]:
        """Searches among the walls take most of a tick, and always give the same answers."""
        kinds = [arm.sprite.kind for arm in loop.arms]
        if loop.subject.kind in kinds or not self._changing.isdisjoint(kinds):
            return super().touching(loop)
        groups = (id(self.state.groups[kind]) for kind in kinds)
        key = id(loop), self.value(loop.position), self.value(loop.size), *groups
        if key not in self._touches:
            self._touches[key] = super().touching(loop)
        return self._touches[key]

    def draw(self, draw: ir.Draw, offers: Sequence[Offered]) -> ir.Value:
        site = draw.site
        options: list[tuple[ir.Value, Fraction]]
        if site.law is ir.Law.FLIP:
            heads = Fraction(str(min(max(site.probability, 0), 1)))
            options = [each for each in ((True, heads), (False, 1 - heads)) if each[1]]
        else:
            values = (
                range(site.options) if site.law is ir.Law.UNIFORM else [each[0] for each in offers] or [-1]
            )
            options = [(value, Fraction(1, len(values))) for value in values]
        if len(self._taken) < len(self._given):
            self._taken.append(self._given[len(self._taken)])
        else:
            self.untaken += ([*self._taken, index] for index in range(1, len(options)))
            self._taken.append(0)
        value, chance = options[self._taken[-1]]
        self.chance *= chance
        return value
