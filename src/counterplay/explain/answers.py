"""What the questions give back. Each prints as text, and `to_json` gives it as JSON."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from counterplay._support.words import citing
from counterplay.engine.timeline import Timeline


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
        return f"{self.text}: with {' '.join(self.do)}{given}, {self.result} at tick {when}"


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
    """Each confirmed by a counterfactual."""
    idle: tuple[str, ...] = ()
    """What took part, but made no difference in any counterfactual that was tried."""
    _timeline: Timeline | None = field(default=None, compare=False)

    def to_json(self) -> dict[str, Any]:
        document = asdict(replace(self, _timeline=None))
        del document["_timeline"]
        return document

    def __str__(self) -> str:
        remedies = any(each.role == "remedy" for each in self.causes)
        sections = (
            ("", self.chain),
            ("It would have, had this been so:" if remedies else "Made a difference:", self.causes),
            ("Took part, but no difference was found:", self.idle),
        )
        lines = [self.headline]
        for title, items in sections:
            lines += [title] * bool(title and items) + [f"  {each}" for each in items]
        return "\n".join(lines)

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
