"""Interactions and terminations as mechanisms see them at compile time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from counterplay.mechanisms.declarations import PER_COUNTER, PER_PLAYER, WON_BY, Mechanism
from counterplay.mechanisms.kinds import BirthInt, Kind
from counterplay.vgdl.vocabulary import Kind as Holds

Scores = Annotated[str, Holds.TEXT, PER_PLAYER]
Counts = Annotated[str, Holds.TEXT, PER_COUNTER]
Winners = Annotated[str, Holds.TEXT, WON_BY]


@dataclass(frozen=True)
class RuleTraits:
    """The parameters that every effect takes."""

    scoreChange: Scores = "0"
    counter: Counts = "0"
    counterElse: Counts = "0"
    applyScore: bool = True
    count: bool = True
    countElse: bool = True
    repeat: int = 1
    enabled: bool = True
    prob: float = 1.0
    inBatch: bool = False
    timer: int = -1
    nextExecution: BirthInt = -1
    repeating: bool = False
    sequential: bool = False
    is_kill_effect: bool = False
    is_stochastic: bool = False


@dataclass(frozen=True)
class EndingTraits:
    """The parameters that every termination takes."""

    limit: int = 0
    win: Winners = ""
    count_score: bool = False


class Gates(NamedTuple):
    """Whether a firing pays its score and adds its counters. None leaves a gate as it was."""

    pay: bool | None = None
    count: bool | None = None  # type: ignore[assignment]
    count_else: bool | None = None
    lethal: bool = False
    """Pay `scoreChangeIfKilled` in place of `scoreChange`."""


@dataclass(eq=False)
class Rule:
    line: int
    effect: Mechanism
    traits: RuleTraits
    values: Mapping[str, Any]
    first: Kind | None
    seconds: tuple[Kind, ...] = ()
    edges: int = 0
    timed: bool = False
    delayed: "Rule | None" = None
    """What an `addTimer` line queues."""
    queue: Kind | None = None
    """The kind of this rule's entries in the timer queue."""
    site: str = ""
    """Keys its draws and births. It is made of names, never of a line number."""
    written: Mapping[str, Any] = field(default_factory=dict)
    """Its values by the text, of which `values` has the open ones as expressions."""


@dataclass(frozen=True)
class Ending:
    line: int
    test: Mechanism
    traits: EndingTraits
    values: Mapping[str, Any]


def entry(text: str | tuple[int, ...], index: int) -> int | None:
    """One number of a comma list, or its first if the list is too short; None if that is not an int.

    An open parameter is a tuple.
    """
    if isinstance(text, tuple):
        return text[index]
    entries = text.rstrip(",").split(",")
    chosen = entries[index if index < len(entries) else 0]
    return int(chosen) if re.fullmatch(r"[+-]?\d{1,10}", chosen) and -(2**31) <= int(chosen) < 2**31 else None


def is_true(text: str | tuple[bool, ...], index: int) -> bool:
    """Whether a comma list of flags has `true` at `index`."""
    if isinstance(text, tuple):
        return text[index]
    entries = text.lower().split(",")
    return index < len(entries) and entries[index] == "true"
