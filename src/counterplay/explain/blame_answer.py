"""What `blame` gives back."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from counterplay._support.files import StrPath
from counterplay._support.plots import new_figure, require_plot_path, save_figure
from counterplay._support.words import OUTCOMES, counted
from counterplay.explain.answers import Step, TurningPoint
from counterplay.explain.layout import wrapped

MISTAKES_SHOWN = 5


@dataclass(frozen=True)
class Mistake:
    """An action that lowered the chance of a win."""

    tick: int
    """`episode.actions[tick]` is the action."""
    action: str
    cost: float
    """`before` less `after`."""
    low: float
    high: float
    """The ends of the cost's 95% interval, or its bounds where a search ran out."""
    before: float
    """The chance in the state where the action was chosen."""
    after: float
    """The chance once it was chosen, over all that luck could then do."""
    better: str | None
    """The best action there, or the one that the player that searches had in mind."""
    events: tuple[Step, ...] = ()
    """What then befell the player's sprite. Only the five worst mistakes have them."""

    def __str__(self) -> str:
        bounds = f" [{_percent(self.low)}, {_percent(self.high)}]" if self.low != self.high else ""
        instead = f", in place of {self.better}," if self.better else ""
        return (
            f"tick {self.tick}: {self.action}{instead} cost {_percent(self.cost)}{bounds}: "
            f"the chance went from {_percent(self.before)} to {_percent(self.after)}"
        )


@dataclass(frozen=True)
class Blame:
    """The answer to `blame`. `values[0] + player + luck + unsplit` is `values[-1]`."""

    values: tuple[float, ...]
    """For each state, the chance of a win from it, over fresh luck."""
    intervals: tuple[tuple[float, float], ...]
    """For each value, a 95% interval: of no width if it is exact, and (0, 1) if it was interpolated, or
    is 0 only because a search ran out."""
    action_values: tuple[float | None, ...]
    """For each tick, the chance once its action was chosen. None if that was not measured."""
    playouts: tuple[int, ...]
    """For each state, how many games its value was estimated from."""
    mistakes: tuple[Mistake, ...]
    """Worst first."""
    player: float
    """What all the actions did to the chance."""
    luck: float
    """What all the draws did to it."""
    unsplit: float
    """Its change over the stretches that the playouts did not suffice to measure."""
    margin: float
    """The half-width of a 95% interval for `luck`; 0 unless it is an estimate."""
    method: str
    """`enumeration`, `search` or `playouts`."""
    judge: str
    """Whose chance it is, in words."""
    outcome: int
    """The episode's: -1 undecided, 0 lost, 1 won."""
    turning_point: TurningPoint
    side: int | None = None
    """In a game for two, the player who is judged. The other's moves are taken as they were played."""

    @property
    def last_winnable(self) -> int | None:
        """The last state from which a win was found."""
        return self.turning_point.last_winnable

    @property
    def remedy(self) -> tuple[str, ...]:
        """`action=` interventions whose counterfactual wins. Empty after a win, or if none was found."""
        return self.turning_point.remedy

    @property
    def is_exact(self) -> bool:
        """Whether no value is an estimate, or rests on a search that ran out."""
        return all(low == high for low, high in self.intervals) and not self.margin

    def to_json(self) -> dict[str, Any]:
        derived = {"last_winnable": self.last_winnable, "remedy": self.remedy, "is_exact": self.is_exact}
        return asdict(self) | derived

    @property
    def summary(self) -> list[str]:
        """The chance at the start, how its change divides, and where a win slipped away, in sentences."""
        turning = [self.turning_point.verdict] if self.outcome != 1 else []
        premise = (
            []
            if self.side is None
            else [f"Player {1 - self.side} is taken to move as it did, and then to wait."]
        )
        return [*premise, f"{self._start()} {self._basis()}", self._split(), *turning]

    def __str__(self) -> str:
        who = "" if self.side is None else f"player {self.side}: "
        lines = [f"{who}{OUTCOMES[self.outcome]} at tick {len(self.values) - 1}", *self.summary]
        lines.append("Mistakes, worst first:" if self.mistakes else "No action was found to cost anything.")
        for mistake in self.mistakes[:MISTAKES_SHOWN]:
            lines += [f"  {mistake}", *(f"    {each}" for each in mistake.events)]
        if more := self.mistakes[MISTAKES_SHOWN:]:
            lines.append(f"  and {len(more):,} more, which cost {_percent(sum(each.cost for each in more))}")
        if self.outcome != 1 and self.last_winnable is not None:
            lines.append(self.turning_point.advice)
        return "\n".join(part for line in lines for part in wrapped(line))

    __repr__ = __str__

    def _start(self) -> str:
        (low, high), value = self.intervals[0], _percent(self.values[0])
        bounds = f" [{_percent(low)}, {_percent(high)}]" if low != high else ""
        return f"With {self.judge}, the chance of a win was {value}{bounds} at the start."

    def _basis(self) -> str:
        if self.is_exact:
            return "All figures are exact."
        if self.method == "search":
            return "It counts as 0 where the search ran out."
        guessed = sum(
            not count and low != high
            for count, (low, high) in zip(self.playouts, self.intervals, strict=True)
        )
        rest = f", which leave {counted(guessed, 'state')} interpolated" if guessed else ""
        return f"The figures are estimates from {counted(sum(self.playouts), 'playout')}{rest}."

    def _split(self) -> str:
        margin = f" (give or take {_percent(self.margin)})" if self.margin else ""
        rest = f"; {_percent(self.unsplit, '+')} fell where nothing was measured" if self.unsplit else ""
        return (
            f"It ended at {_percent(self.values[-1])}: the player's part is {_percent(self.player, '+')}, "
            f"and luck's {_percent(self.luck, '+')}{margin}{rest}."
        )

    def plot(self, path: StrPath) -> None:
        """Draw the chance of a win, and what actions and luck did to it, as .svg, .png or .pdf."""
        require_plot_path(Path(path))
        figure = new_figure(8, 4.8)
        above, below = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        self._draw_values(above)
        self._draw_changes(below)
        figure.legend(loc="outside lower center", ncols=5, frameon=False)
        save_figure(figure, Path(path))

    def _draw_values(self, axes: Any) -> None:
        states = range(len(self.values))
        axes.plot(states, self.values, color="black", linewidth=1.2)
        if not self.is_exact:
            label = "95% interval" if self.method == "playouts" else "not ruled out"
            axes.fill_between(states, *zip(*self.intervals, strict=True), color="0.88", label=label)
        if self.last_winnable is not None and self.outcome != 1:
            axes.axvline(self.last_winnable, color="tab:green", linestyle=":", label="last winnable state")
        for worst in self.mistakes[:1]:
            label = f"worst: {worst.action} at tick {worst.tick}"
            axes.plot([worst.tick], [worst.before], "v", color="tab:red", label=label)
        axes.set(ylim=(-0.04, 1.04), ylabel="chance of a win", title=f"The chance of a win with {self.judge}")

    def _draw_changes(self, axes: Any) -> None:
        known = {tick: value for tick, value in enumerate(self.action_values) if value is not None}
        judged = [tick for tick in known if self.playouts[tick] or self.method != "playouts"]
        parts = (
            ("the action", "tab:red", 0.3, {tick: known[tick] - self.values[tick] for tick in judged}),
            ("luck", "tab:blue", 0.7, {tick: self.values[tick + 1] - known[tick] for tick in known}),
        )
        for label, colour, offset, changes in parts:
            ticks = [tick + offset for tick in changes]
            axes.vlines(ticks, 0, list(changes.values()), color=colour, linewidth=2, label=label)
        axes.axhline(0, color="0.6", linewidth=0.6)
        axes.set(xlabel="tick", ylabel="change")
        axes.xaxis.get_major_locator().set_params(integer=True)


def _percent(share: float, sign: str = "") -> str:
    """Only what is certain, or impossible, is written as 100% or 0%."""
    if 1e-12 < abs(share) < 0.0005:
        return f"{100 * share:{sign}.1g}%"
    rounded = round(100 * share, 1) + 0
    if abs(rounded) == 100 and abs(share) < 1 - 1e-12:
        rounded = 99.9 * rounded / 100
    return f"{rounded:{sign if rounded else ''}g}%"
