"""Means and shares, with 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np

_Z = 1.959963984540054
_MOST_PLACES = 9


@dataclass(frozen=True)
class Estimate:
    """A mean or a share over `count` episodes. With none, its numbers are NaN."""

    value: float
    low: float
    high: float
    """The ends of a 95% interval."""
    count: int

    def to_json(self) -> dict[str, float | None]:
        return {name: number if math.isfinite(number) else None for name, number in vars(self).items()}

    def __str__(self) -> str:
        if not self.count:
            return "undefined"
        width = self.high - self.low
        places = min(math.ceil(-math.log10(width)) + 1, _MOST_PLACES) if 0 < width < 0.001 else 3
        return "{:z.{places}f} [{:z.{places}f}, {:z.{places}f}]".format(
            self.value, self.low, self.high, places=places
        )


_UNDEFINED = Estimate(math.nan, math.nan, math.nan, 0)


def margin_of_error(standard_error: float) -> float:
    """The half-width of a normal interval."""
    return _Z * standard_error


def share(flags: np.ndarray) -> Estimate:
    """With Wilson's interval."""
    if not (count := len(flags)):
        return _UNDEFINED
    value, slack = float(np.mean(flags)), _Z**2 / count
    centre = (value + slack / 2) / (1 + slack)
    radius = math.sqrt(slack * value * (1 - value) + slack**2 / 4) / (1 + slack)
    return Estimate(value, centre - radius if value else 0.0, centre + radius if value < 1 else 1.0, count)


def mean(values: np.ndarray) -> Estimate:
    """With Student's interval."""
    from scipy.special import stdtrit

    if not (count := len(values)):
        return _UNDEFINED
    value, radius = float(np.mean(values)), math.inf
    if count > 1:
        radius = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(count)
    return Estimate(value, value - radius, value + radius, count)


def difference_of_shares(differences: np.ndarray) -> Estimate:
    """Of paired flags, with Agresti and Min's interval, which has a width even if no pair differs."""
    if not len(differences):
        return _UNDEFINED
    up, down = (int(np.sum(differences == sign)) + 0.5 for sign in (1, -1))
    count = len(differences) + 2
    centre, radius = (up - down) / count, _Z * math.sqrt(up + down - (up - down) ** 2 / count) / count
    value = float(np.mean(differences))
    return Estimate(value, max(centre - radius, -1.0), min(centre + radius, 1.0), len(differences))
