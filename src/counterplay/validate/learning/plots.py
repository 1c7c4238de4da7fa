"""The plot of a run by play."""

from pathlib import Path

from counterplay._support.files import StrPath
from counterplay._support.plots import new_figure, save_figure
from counterplay.validate.learning.playing import LearningRun

_MARKS = {"won": ("o", "tab:green"), "lost": ("x", "tab:red"), "gave up": ("s", "0.5")}


def plot_learning(run: LearningRun, path: StrPath) -> None:
    """Draw the theory's grade and the wins against steps, with the end of each episode."""
    figure = new_figure(6.4, 4.4)
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    graded = [(each.step, each.grade) for each in run.revisions if each.grade is not None]
    if graded:
        upper.step(*zip(*graded, (run.steps, graded[-1][1]), strict=True), where="post")
    upper.set(ylabel="grade of the theory", ylim=(0, 1.03))
    wins, ends = 0, []
    for attempt in run.attempts:
        wins += attempt.outcome == "won"
        ends.append((attempt.last_step, wins, attempt.outcome))
    lower.step([0, *(end[0] for end in ends)], [0, *(end[1] for end in ends)], where="post", color="0.3")
    for outcome, (marker, colour) in _MARKS.items():
        if points := [end[:2] for end in ends if end[2] == outcome]:
            lower.plot(*zip(*points, strict=True), marker, color=colour, label=outcome, clip_on=False)
    lower.set(xlabel="steps", ylabel="levels won", xlim=(0, None), ylim=(-0.2, run.levels + 0.2))
    lower.yaxis.get_major_locator().set_params(integer=True)
    if any(end[2] in _MARKS for end in ends):
        lower.legend(frameon=False, loc="upper left", ncols=3)
    save_figure(figure, Path(path))
