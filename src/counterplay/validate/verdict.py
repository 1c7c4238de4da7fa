"""What is known of one level."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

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


@dataclass(frozen=True)
class Witness:
    """`model.run(actions, seed=seed)` ends in a win."""

    seed: int
    actions: tuple[str | tuple[str, ...], ...]
    shortest: bool = False
    """Whether it is proved that no win comes sooner."""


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
        witness = self.witness
        entry: dict[str, Any] = {
            "level": self.level,
            "winnable": self.winnable,
            "reason": self.reason,
            "ok": self.ok,
            "width": self.width,
            "height": self.height,
            "solution_length": self.solution_length,
            "witness": witness
            and {
                "seed": witness.seed,
                "actions": [each if isinstance(each, str) else list(each) for each in witness.actions],
                "shortest": witness.shortest,
            },
        }
        for name in _RATES:
            rate = getattr(self, name)
            entry |= {f"{name}_win_rate": rate and rate.share, f"{name}_episodes": rate and rate.episodes}
        return entry | {
            "rules_fired": list(self.rules_fired),
            "rules_needed": list(self.rules_needed),
            "diagnostics": [each.to_json() for each in self.diagnostics],
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
        }

    @classmethod
    def _from_json(cls, entry: dict[str, Any]) -> "Verdict":
        if entry["winnable"] not in ("yes", "no", "unknown"):
            raise ValueError(f"{entry['winnable']!r} is not yes, no or unknown")
        if witness := entry["witness"]:
            actions = tuple(each if isinstance(each, str) else tuple(each) for each in witness["actions"])
            witness = Witness(witness["seed"], actions, witness["shortest"])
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
            witness=witness,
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
        )


def _diagnostic(entry: dict[str, Any]) -> Diagnostic:
    return Diagnostic(
        Severity(entry["severity"]),
        Code(entry["code"]),
        entry["message"],
        Location(entry["file"], entry["line"], entry["column"], entry["text"]),
        suggestion=entry["suggestion"],
        repeats=tuple(Location(entry["file"], each["line"], each["column"]) for each in entry["repeats"]),
    )
