"""What `diff` finds."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from textwrap import indent
from typing import NamedTuple

from counterplay._support.words import citing
from counterplay.engine.actions import Action
from counterplay.engine.grammar import spell
from counterplay.scm.equations import Equation

_MOST_SHOWN = 12
_SIDES = ("first", "second")


class Edge(NamedTuple):
    """An edge of the two-slice graph, with its VGDL lines."""

    source: str
    target: str
    lines: tuple[int, ...]


class Start(NamedTuple):
    """A variable's value in each game, for a new sprite."""

    variable: str
    first: object
    second: object


@dataclass(frozen=True)
class Distinction:
    """`model.run(actions, seed, do=do)` ends in different states in the two games."""

    seed: int
    actions: tuple[Action, ...]
    do: tuple[str, ...]
    differences: tuple[str, ...]
    """How the last states differ, in words."""

    def __str__(self) -> str:
        if not (self.actions or self.do):
            return "\n".join(["The games differ as the level starts:", *_listed(self.differences)])
        words = (each if isinstance(each, str) else "+".join(each) for each in self.actions)
        runs = ((word, len(list(run))) for word, run in itertools.groupby(words))
        actions = " ".join(f"{word} (x{n})" if n > 3 else " ".join([word] * n) for word, n in runs)
        return "\n".join(
            [
                f"With seed {self.seed}:",
                *(f"  do {each}" for each in self.do),
                f"  actions: {actions or 'none'}",
                f"state {len(self.actions)} differs:",
                *_listed(self.differences),
            ]
        )


@dataclass(frozen=True)
class GameDiff:
    """Each pair holds what only the first game has, and then what only the second has."""

    files: tuple[str, str]
    equal: bool
    """Proved: the equations and the start are the same."""
    edges: tuple[tuple[Edge, ...], tuple[Edge, ...]] = ((), ())
    equations: tuple[tuple[Equation, ...], tuple[Equation, ...]] = ((), ())
    starts: tuple[Start, ...] = ()
    witness: Distinction | None = None
    compared: int = 0
    """Pairs of states."""
    proposed_names: Mapping[str, str] = field(default_factory=dict)
    """Types of the second game that seem to be the first's under another name, by the first's."""

    @property
    def distinguished(self) -> bool:
        """Whether a play was found that tells the games apart."""
        return self.witness is not None

    @property
    def verdict(self) -> str:
        """The result, in a few words."""
        if self.equal:
            return "equal"
        return "distinguished" if self.witness else "not distinguished within this budget"

    def to_json(self) -> dict[str, object]:
        return {
            "distinguished": self.distinguished,
            "verdict": self.verdict,
            "games": list(self.files),
            "witness": self.witness and asdict(self.witness),
            "edges": {
                side: [each._asdict() for each in edges]
                for side, edges in zip(_SIDES, self.edges, strict=True)
            },
            "equations": {
                side: [each.to_json() for each in equations]
                for side, equations in zip(_SIDES, self.equations, strict=True)
            },
            "starts": [each._asdict() for each in self.starts],
            "compared": self.compared,
            "proposed_names": dict(self.proposed_names),
        }

    def __str__(self) -> str:
        if self.equal:
            return "Equal: the two games have the same equations and the same start."
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        yield f"first:  {self.files[0]}\nsecond: {self.files[1]}"
        for side, edges in zip(_SIDES, self.edges, strict=True):
            if edges:
                rows = [f"{each.source} → {each.target}{citing(each.lines)}" for each in edges]
                yield "\n".join([f"Edges only in the {side}:", *_listed(rows)])
        for side, equations in zip(_SIDES, self.equations, strict=True):
            if equations:
                rows = [
                    f"{each.mechanism}{citing(each.lines)}\n{indent(each.text, '  ')}" for each in equations
                ]
                yield "\n".join([f"Equations only in the {side}:", *_listed(rows)])
        if self.starts:
            rows = [
                f"{name}: {spell(ours)} in the first, {spell(theirs)} in the second"
                for name, ours, theirs in self.starts
            ]
            yield "\n".join(["Starting values:", *_listed(rows)])
        if self.proposed_names:
            pairs = " ".join(f"--map {ours}={theirs}" for ours, theirs in self.proposed_names.items())
            yield f"Some types seem only to have other names. To pair them: {pairs}"
        if self.witness:
            yield f"Distinguished. {self.witness}"
        else:
            yield f"The games are {self.verdict}: {self.compared:,} pairs of states agree."


def _listed(rows: tuple[str, ...] | list[str]) -> Iterator[str]:
    yield from (indent(row, "  ") for row in rows[:_MOST_SHOWN])
    if len(rows) > _MOST_SHOWN:
        yield f"  and {len(rows) - _MOST_SHOWN:,} more; --json has all"
