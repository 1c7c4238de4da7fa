"""What the questions give back. Each prints as text, and `to_json` gives it as JSON."""

from dataclasses import asdict, dataclass, field, replace
from itertools import groupby
from typing import Any

from counterplay._support.words import citing
from counterplay.engine.timeline import Timeline
from counterplay.explain.layout import Section, in_full, on_one_screen

_MOST_SPELLED, _MOST_RUNS = 3, 8


@dataclass(frozen=True)
class Step:
    """One link of a chain."""

    tick: int
    """The first state that shows it."""
    text: str
    lines: tuple[int, ...] = ()
    """Of the game's VGDL."""
    sprites: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"tick {self.tick}: {self.text}{citing(self.lines)}"


@dataclass(frozen=True)
class Cause:
    """Something that made a difference. `episode.counterfactual([*do, *given])` shows it."""

    text: str
    subject: str
    """The sprite, action, draw, rule or variable that `do` changes."""
    role: str
    """`but-for`, `joint` (others acted in the same tick), `pre-empting` (others would have acted later),
    `preventing` (it stopped what would have come between) or `remedy` (it brings what was missing)."""
    do: tuple[str, ...]
    given: tuple[str, ...]
    """The contingency: alone, these interventions make no difference."""
    tick: int
    """The state in which the two worlds are compared."""
    result: str
    """What comes about there instead."""
    ends: int | None = None
    """The other world's last state, if its game is over before the state in question."""

    def __str__(self) -> str:
        given = f", given {' '.join(self.given)}" if self.given else ""
        when = self.tick if self.ends is None else self.ends
        do = " ".join(self.do) if len(self.do) <= _MOST_SPELLED else f"{len(self.do)} interventions"
        return f"{self.text}: with {do}{given}, {self.result} at tick {when}"


@dataclass(frozen=True)
class Tally:
    """All that one rule added to a score, a count or a stock, or all that it took away."""

    variable: str
    change: float
    text: str
    """What happened each time."""
    times: int
    """For a count, the number of sprites."""
    first: int
    last: int
    """The first states that show the earliest and the latest."""
    line: int
    """0 for interventions."""

    def __str__(self) -> str:
        times = f" {self.times:,} times" * (self.times > 1 and not self.variable.endswith(".count"))
        when = f"at tick {self.first}" if self.first == self.last else f"in ticks {self.first} to {self.last}"
        where = citing([self.line] if self.line else [])
        return f"{self.variable} {round(self.change, 3):+.12g}: {self.text}{times}, {when}{where}"


@dataclass(frozen=True)
class TurningPoint:
    """Where a game that was not won slipped away, and moves that would have won it."""

    last_winnable: int | None
    """The last state from which a win was found, under some luck."""
    is_proved: bool
    """Whether the state after it, or the first if there is none, is lost under all actions and all luck."""
    action: str | None
    """What was played there."""
    events: tuple[Step, ...]
    """What then befell the player's sprite."""
    remedy: tuple[str, ...]
    """`action=` interventions whose counterfactual wins, if any were found."""
    plan: tuple[str, ...]
    """The remedy's actions, one for each tick from `parts_at` on."""
    parts_at: int | None
    wins_at: int | None
    """The last state of the remedy's counterfactual."""

    @property
    def verdict(self) -> str:
        """What the search found, as a sentence."""
        if self.last_winnable is None:
            unknown = "No win was found from any state, though none is ruled out."
            return "The game is proved lost from the start." if self.is_proved else unknown
        if self.action is None:
            return "The game can still be won from its last state."
        after = "the game is proved lost" if self.is_proved else "none was found, though none is ruled out"
        found = f"The last state from which a win was found is {self.last_winnable}."
        return f"{found} After {self.action} there, {after}."

    @property
    def moves(self) -> str:
        """The start of the plan, in words."""
        runs = [(name, len(list(run))) for name, run in groupby(self.plan)]
        spelled = ",".join(name + f"*{count}" * (count > 1) for name, count in runs[:_MOST_RUNS])
        more = sum(count for _, count in runs[_MOST_RUNS:])
        return f"playing {spelled}{f' and {more:,} more' * bool(more)} from tick {self.parts_at}"

    @property
    def advice(self) -> str:
        """The remedy, as a sentence."""
        if not self.remedy:
            return "No moves were found that win with this episode's luck."
        return f"With the same luck, {self.moves} wins at tick {self.wins_at}."


@dataclass(frozen=True)
class Explanation:
    """The answer to `why` or `why_not`. It prints as text, and a notebook shows it in pictures."""

    headline: str
    variable: str
    tick: int
    """The state that was asked about."""
    value: Any
    """What the variable is there."""
    chain: tuple[Step, ...]
    """What led up to it, latest first; for `why_not`, what stood in the way, nearest first."""
    fed: tuple[str, ...] = ()
    """The variables that the deciding writes read, as nodes of the instance graph."""
    causes: tuple[Cause, ...] = ()
    """Each confirmed by a counterfactual, the most telling first."""
    idle: tuple[str, ...] = ()
    """What took part, but made no difference in any counterfactual that was tried."""
    tallies: tuple[Tally, ...] = ()
    """Every change of the scores, counts and stocks behind the value, grouped by rule."""
    turning_point: TurningPoint | None = None
    """For a timeout, and for a win that did not come."""
    _timeline: Timeline | None = field(default=None, compare=False)

    def to_json(self) -> dict[str, Any]:
        document = asdict(replace(self, _timeline=None))
        del document["_timeline"]
        return document

    def in_full(self) -> str:
        """As it prints, but with nothing left out to fit one screen."""
        return in_full(*self._parts())

    def __str__(self) -> str:
        return on_one_screen(*self._parts())

    def _parts(self) -> tuple[list[str], list[Section]]:
        remedies, head = any(each.role == "remedy" for each in self.causes), [self.headline]
        if point := self.turning_point:
            head += [point.verdict, *(f"  {each}" for each in point.events if each not in self.chain)]
            head += [point.advice] * bool(point.remedy and not remedies)
        return head, [
            Section("What happened:" if point else "", self.chain, 8),
            Section("In all:", self.tallies, 6),
            Section("It would have, had this been so:" if remedies else "Made a difference:", self.causes, 5),
            Section("Took part, but no difference was found:", self.idle, 2),
        ]

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """The states of the chain, in order, with the sprites that it names outlined."""
        from counterplay._support.embedding import MOST_FIGURES, sheet
        from counterplay.engine.rendering import figure_of

        assert self._timeline is not None
        named: dict[int, set[str]] = {} if self.chain else {self.tick: set()}
        for step in self.chain:
            named.setdefault(step.tick, set()).update(step.sprites)
        ticks = sorted(list(named)[:MOST_FIGURES])
        return sheet((figure_of(self._timeline[tick], named[tick]) for tick in ticks), str(self))


@dataclass(frozen=True)
class Link:
    """A variable that differs between two worlds from `tick` on, because the link before it did."""

    tick: int
    variable: str
    factual: str
    counterfactual: str
    lines: tuple[int, ...] = ()
    intervened: bool = False

    @property
    def text(self) -> str:
        """The difference, in words."""
        return (
            f"{self.variable} is {self.counterfactual}, not {self.factual}"
            + ", by intervention" * self.intervened
        )

    def __str__(self) -> str:
        return str(Step(self.tick, self.text, self.lines))


@dataclass(frozen=True)
class Divergence:
    """Where two episodes part, and what carries the difference."""

    tick: int | None
    """The first state that differs, or None if the worlds agree for as long as both last."""
    chain: tuple[Link, ...] = ()
    """From where the difference came in to the variable in which it ends, earliest first."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if self.tick is None:
            return "The worlds never part."
        return "\n".join([f"The worlds part at tick {self.tick}.", *(f"  {each}" for each in self.chain)])

    __repr__ = __str__
