"""The figures of a study's report, each as SVG."""

import io
from collections.abc import Callable
from typing import Any

from counterplay._support.extras import require
from counterplay.study.report.tables import ARM_NAMES, Document, within_range

# Okabe and Ito's colours, with a marker each so that colour is never the only sign.
_ARM_STYLES = {
    "A0": ("#000000", "o"),
    "A0p": ("#999999", "s"),
    "A1": ("#0072b2", "^"),
    "A2": ("#d55e00", "D"),
    "A3": ("#009e73", "v"),
}
_MEASURE_STYLES = {"p": ("#0072b2", "o", -0.12), "q": ("#d55e00", "s", 0.12)}
_GUIDE = {"color": "#777777", "linewidth": 0.9}
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "counterplay", "font.size": 10}
_UNIT = (-0.04, 1.04)


def figures(run: Document, thresholds: Document) -> dict[str, bytes]:
    """Nothing, if the run has too few complete pairs to compare."""
    drawings = {"arms": _arms, "forest": _forest, "calibration": _calibration, "states": _states}
    return {name: _svg(draw, run, thresholds) for name, draw in drawings.items() if run["contrasts"]}


def _svg(draw: Callable[[Any, Document, Document], None], run: Document, thresholds: Document) -> bytes:
    with require("matplotlib", "study").rc_context(_SETTINGS):
        figure = require("matplotlib.figure", "study").Figure(figsize=(7.6, 3.3))
        axes = figure.add_axes((0.17, 0.15, 0.55, 0.82))
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, run, thresholds)
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1.02, 1))
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return image.getvalue()


def _arms(axes: Any, run: Document, thresholds: Document) -> None:
    _interval_rows(axes, {ARM_NAMES[arm]: rates for arm, rates in run["arms"].items()})
    axes.axvline(0.5, linestyle=":", label="guessing", **_GUIDE)
    axes.set(xlim=_UNIT, xlabel="Accuracy on interventions, with 95% intervals")


def _forest(axes: Any, run: Document, thresholds: Document) -> None:
    _interval_rows(axes, {f"{arm} - A0": contrast for arm, contrast in run["contrasts"].items()})
    axes.axvline(0, **_GUIDE)
    axes.axvline(thresholds["minimum_gain"], linestyle="--", label="gain needed", **_GUIDE)
    axes.set_xlabel("Gain over observation, with Holm intervals")


def _interval_rows(axes: Any, rows: dict[str, Document]) -> None:
    for measure, (colour, marker, shift) in _MEASURE_STYLES.items():
        heights = [position + shift for position in range(len(rows))]
        values, lows, highs = zip(*(within_range(row[measure]) for row in rows.values()), strict=True)
        axes.hlines(heights, lows, highs, color=colour)
        axes.plot(values, heights, marker, color=colour, markersize=5, label=measure)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(len(rows) - 0.5, -0.5)


def _calibration(axes: Any, run: Document, thresholds: Document) -> None:
    axes.plot((0, 1), (0, 1), linestyle=":", label="perfect calibration", **_GUIDE)
    for arm, rates in run["arms"].items():
        if bins := rates["calibration"]["bins"]:
            _mark(axes, arm, [each["confidence"] for each in bins], [each["accuracy"] for each in bins])
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel=f"Confidence ({run['confidence']})", ylabel="Share correct")


def _states(axes: Any, run: Document, thresholds: Document) -> None:
    for arm, rates in run["arms"].items():
        if state := rates["state"]:
            q, colour = rates["q"], _ARM_STYLES[arm][0]
            axes.hlines(q["value"], state["low"], state["high"], color=colour, linewidth=0.8)
            axes.vlines(state["value"], q["low"], q["high"], color=colour, linewidth=0.8)
            _mark(axes, arm, [state["value"]], [q["value"]])
    for name, style in (("majority", ":"), ("bayes", "-.")):
        if (baseline := run["state_baselines"][name]) is not None:
            axes.axvline(baseline, linestyle=style, label=f"{name.capitalize()} predictor", **_GUIDE)
    axes.axhline(
        thresholds["weak_accuracy"], linestyle="--", label=f"q = {thresholds['weak_accuracy']}", **_GUIDE
    )
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Next-observation accuracy", ylabel="Intervention accuracy (q)")


def _mark(axes: Any, arm: str, across: list[float], up: list[float]) -> None:
    colour, marker = _ARM_STYLES[arm]
    axes.plot(across, up, marker=marker, color=colour, linewidth=1, fillstyle="none", label=ARM_NAMES[arm])
