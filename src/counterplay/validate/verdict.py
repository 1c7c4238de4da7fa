"""What is known of one level."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from counterplay.validate.repairs.result import Repair
from counterplay.validate.witness import Witness
from counterplay.vgdl import Code, Diagnostic, Location, Severity

Winnable = Literal["yes", "no", "unknown"]
_RATES = ("random", "plan", "replanning")


class WinRate(NamedTuple):
    """How often a player won, on fresh seeds."""

    wins: int
    episodes: int

    @property
    def share(self) -> float:
        """From 0 to 1."""
        return self.wins / self.episodes

    def __str__(self) -> str:
        return f"{self.wins} of {self.episodes}"


class PlayerVerdict(NamedTuple):
    """Whether one player can win, if the other helps."""

    winnable: Winnable
    reason: str
    witness: Witness | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"witness": self.witness and self.witness.to_json()}


@dataclass(frozen=True)
class Verdict:
    """Whether a level can be won, with the evidence and the measures."""

    level: str
    winnable: Winnable
    reason: str
    """How the win was found, the proof that there is none, or what ran out."""
    witness: Witness | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    width: int | None = None
    height: int | None = None
    random: WinRate | None = None
    plan: WinRate | None = None
    """How the witness's actions do on fresh seeds, in a game with chance."""
    replanning: WinRate | None = None
    """How `SearchPolicy` does on fresh seeds, in a game with chance."""
    rules_fired: tuple[int, ...] = ()
    """Their lines: in the witness or, without one, in a few random episodes."""
    rules_needed: tuple[int, ...] = ()
    """The lines without which the witness no longer wins."""
    steps: int = 0
    seconds: float = 0.0
    players: tuple[PlayerVerdict, ...] = ()
    """In a game for two, a verdict for each."""
    cells: tuple[tuple[int, int], ...] = ()
    """The column and row of each sprite that is in a dead end."""
    repair: Repair | None = None
    """From a screening that was asked to repair, for a level that is not won."""
    dialect: str = "gvgai"
    """The rules by which it was played."""

    @property
    def ok(self) -> bool:
        """Whether the level could be read and built."""
        return self.width is not None and all(
            each.severity is not Severity.ERROR for each in self.diagnostics
        )

    @property
    def solution_length(self) -> int | None:
        """The ticks that the witness takes, if there is one."""
        return len(self.witness.actions) if self.witness else None

    def to_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "level": self.level,
            "winnable": self.winnable,
            "reason": self.reason,
            "ok": self.ok,
            "width": self.width,
            "height": self.height,
            "solution_length": self.solution_length,
            "witness": self.witness and self.witness.to_json(),
        }
        for name in _RATES:
            rate = getattr(self, name)
            entry |= {f"{name}_win_rate": rate and rate.share, f"{name}_episodes": rate and rate.episodes}
        extras = {
            "players": [each.to_json() for each in self.players],
            "cells": [list(each) for each in self.cells],
            "repair": self.repair and self.repair.to_json(),
            "dialect": None if self.dialect == Verdict.dialect else self.dialect,
        }
        entry |= {name: value for name, value in extras.items() if value}
        return entry | {
            "rules_fired": list(self.rules_fired),
            "rules_needed": list(self.rules_needed),
            "diagnostics": [each.to_json() for each in self.diagnostics],
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
        }

    @classmethod
    def _from_json(cls, entry: dict[str, Any]) -> "Verdict":
        if entry["winnable"] not in get_args(Winnable):
            raise ValueError(f"{entry['winnable']!r} is not yes, no or unknown")
        random, plan, replanning = (
            WinRate(round(entry[f"{name}_win_rate"] * count), count)
            if (count := entry[f"{name}_episodes"])
            else None
            for name in _RATES
        )
        return cls(
            level=entry["level"],
            winnable=entry["winnable"],
            reason=entry["reason"],
            witness=Witness.from_json(entry["witness"]),
            diagnostics=tuple(map(_diagnostic, entry["diagnostics"])),
            width=entry["width"],
            height=entry["height"],
            random=random,
            plan=plan,
            replanning=replanning,
            rules_fired=tuple(entry["rules_fired"]),
            rules_needed=tuple(entry["rules_needed"]),
            steps=int(entry["steps"]),
            seconds=float(entry["seconds"]),
            players=tuple(
                PlayerVerdict(each["winnable"], each["reason"], Witness.from_json(each["witness"]))
                for each in entry.get("players") or ()
            ),
            cells=tuple((column, row) for column, row in entry.get("cells") or ()),
            repair=Repair.from_json(entry["repair"]) if entry.get("repair") else None,
            dialect=str(entry.get("dialect") or cls.dialect),
        )


def tally(verdicts: Iterable[Verdict]) -> dict[str, int]:
    """How many levels have each verdict, with those that could not be played set apart."""
    counts = Counter(each.winnable if each.ok else "broken" for each in verdicts)
    return {name: counts[name] for name in (*get_args(Winnable), "broken")}


def _diagnostic(entry: dict[str, Any]) -> Diagnostic:
    return Diagnostic(
        Severity(entry["severity"]),
        Code(entry["code"]),
        entry["message"],
        Location(entry["file"], entry["line"], entry["column"], entry["text"]),
        suggestion=entry["suggestion"],
        repeats=tuple(Location(entry["file"], each["line"], each["column"]) for each in entry["repeats"]),
    )
