"""The plot of a sweep."""

from pathlib import Path

from counterplay._support.plots import new_figure, save_figure
from counterplay.engine.grammar import spell
from counterplay.inference.sweeps import Curve


def plot_curve(curve: Curve, path: Path) -> None:
    figure, first = new_figure(6, 3.8), curve.effects[0]
    axes = figure.subplots()
    points = list(zip(curve.values, (each.treated for each in curve.effects), strict=True))
    if is_numeric := all(type(value) in (int, float) for value in curve.values):
        points.sort(key=lambda point: point[0])
    across = [value if is_numeric else spell(value) for value, _ in points]
    axes.axhspan(first.control.low, first.control.high, color="0.9")
    axes.axhline(first.control.value, color="0.5", linestyle="--", label="as it is")
    axes.errorbar(
        across,
        [each.value for _, each in points],
        [
            [max(each.value - each.low, 0) for _, each in points],
            [max(each.high - each.value, 0) for _, each in points],
        ],
        fmt="o-" if is_numeric else "o",
        capsize=3,
        label=f"set, with 95% intervals over {first.episodes:,} episodes",
    )
    axes.set_xlabel(curve.target, parse_math=False)
    axes.set_ylabel(first.measure_label, parse_math=False)
    axes.legend(frameon=False)
    save_figure(figure, path)
