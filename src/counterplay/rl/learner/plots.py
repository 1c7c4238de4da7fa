"""Learning curves: the mean return of each learner against simulator steps, with its interval."""

from collections.abc import Mapping
from pathlib import Path

from counterplay._support.plots import new_figure, require_plot_path, save_figure
from counterplay.rl.learner.comparison import Comparison

_STYLES = ("-", "--", "-.", ":")


def plot_learning(comparisons: Mapping[str, Comparison], path: Path) -> None:
    """A panel for each comparison, by its title, and each task that it was measured on."""
    require_plot_path(path)
    panels = [
        (f"{title}: {trial}", comparison, trial)
        for title, comparison in comparisons.items()
        for trial in next(iter(comparison.curves.values()))
    ]
    figure = new_figure(4 * len(panels) + 1.8, 3.4)
    all_axes = figure.subplots(1, len(panels), sharey=len(comparisons) == 1, squeeze=False)[0]
    for axes, (title, comparison, trial) in zip(all_axes, panels, strict=True):
        axes.set_title(title, parse_math=False)
        axes.set_xlabel("simulator steps")
        axes.locator_params("x", nbins=5)
        for order, (learner, curves) in enumerate(comparison.curves.items()):
            means, lows, highs = zip(*curves[trial].intervals(), strict=True)
            (line,) = axes.plot(
                comparison.steps, means, label=learner, linestyle=_STYLES[order % len(_STYLES)]
            )
            if len(comparison.seeds) > 1:
                axes.fill_between(
                    comparison.steps, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0
                )
    seeds = len(panels[0][1].seeds)
    all_axes[0].set_ylabel(f"mean return of {seeds} seeds, 95% interval" if seeds > 1 else "return")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center")
    save_figure(figure, path)
