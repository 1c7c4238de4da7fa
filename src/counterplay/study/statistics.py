"""The protocol's inference. Arrays have clusters on their first axis; further axes are a batch."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]

# Sums of thirds and sixths miss their exact values by rounding alone.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t. `value` and `error` may be arrays."""

    value: Any
    error: Any
    freedom: int

    def interval(self, level: float | Floats = 0.95) -> tuple[Any, Any]:
        margin = stats.t.ppf(0.5 + level / 2, self.freedom) * self.error
        return self.value - margin, self.value + margin

    def p_greater(self) -> Any:
        """One-sided, against zero."""
        return np.where(self.value <= ROUNDING, 1.0, 0.0) * self._certain() + self._tail(self.value)

    def p_two_sided(self) -> Any:
        size = np.abs(self.value)
        return np.where(size <= ROUNDING, 1.0, 0.0) * self._certain() + 2 * self._tail(size)

    def _certain(self) -> Any:
        return np.asarray(self.error) <= ROUNDING

    def _tail(self, distance: Any) -> Any:
        tail = stats.t.sf(distance / np.maximum(self.error, ROUNDING), self.freedom)
        return np.where(self._certain(), 0.0, tail)


@functools.lru_cache(maxsize=4)
def _resampled_counts(clusters: int, resamples: int) -> Floats:
    """How often each cluster is drawn. Every statistic shares these draws, and reanalysis repeats them."""
    chances = np.full(clusters, 1 / clusters)
    return np.random.default_rng(clusters).multinomial(clusters, chances, size=resamples).astype(float)


def resample(totals: Floats, statistic: Callable[[Floats], Floats], resamples: int) -> tuple[float, Floats]:
    """A statistic of summed cluster totals, and its bootstrap distribution where it is defined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        value = statistic(totals.sum(axis=0))
        draws = statistic(np.tensordot(_resampled_counts(len(totals), resamples), totals, axes=1))
    return float(value), draws[np.isfinite(draws)]


def cluster_bootstrap(
    totals: Floats, statistic: Callable[[Floats], Floats], resamples: int
) -> Estimate | None:
    """The estimate with its small-sample bootstrap error, or None if it is undefined."""
    clusters = len(totals)
    if clusters < 2:
        return None
    value, draws = resample(totals, statistic, resamples)
    if not np.isfinite(value) or len(draws) < 2:
        return None
    return Estimate(value, float(draws.std(ddof=1) * np.sqrt(clusters / (clusters - 1))), clusters - 1)


def bootstrap_of_means(means: Floats, resamples: int) -> Estimate:
    """`cluster_bootstrap` of equally large clusters, for a whole batch at once.

    A resampled mean is linear in the counts, so its variance follows from their covariance.
    """
    clusters = len(means)
    covariance = np.cov(_resampled_counts(clusters, resamples) / clusters, rowvar=False)
    centred = means - means.mean(axis=0)
    variance = np.maximum((centred * np.tensordot(covariance, centred, axes=1)).sum(axis=0), 0)
    return Estimate(means.mean(axis=0), np.sqrt(variance * clusters / (clusters - 1)), clusters - 1)


def family_t(means: Floats) -> Estimate:
    return Estimate(means.mean(axis=0), stats.sem(means, axis=0), len(means) - 1)


def ratio(totals: Floats) -> Floats:
    return totals[..., 0] / totals[..., 1]


def holm(p_values: Floats, alpha: float) -> tuple[NDArray[np.bool_], Floats, Floats]:
    """Along the first axis: which are rejected, the adjusted p-values, and each interval's level."""
    ranks = np.argsort(np.argsort(p_values, axis=0, kind="stable"), axis=0)
    remaining = len(p_values) - ranks
    ordered = np.take_along_axis(p_values * remaining, np.argsort(ranks, axis=0), axis=0)
    adjusted = np.take_along_axis(np.minimum(np.maximum.accumulate(ordered, axis=0), 1), ranks, axis=0)
    return adjusted <= alpha, adjusted, 1 - alpha / remaining


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    return stats.false_discovery_control(p_values, method="bh").tolist() if p_values else []


def wilson(rate: float, size: float, level: float = 0.95) -> tuple[float, float]:
    """SciPy's version takes only whole counts, and an effective sample size is fractional."""
    spread = stats.norm.ppf(0.5 + level / 2) ** 2 / size
    centre = (rate + spread / 2) / (1 + spread)
    margin = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return float(max(centre - margin, 0)), float(min(centre + margin, 1))


def design_effect(totals: Floats) -> float:
    """The variance of a rate across clusters of (successes, size), over its binomial variance."""
    successes, sizes = totals.T
    clusters, rate = len(totals), successes.sum() / sizes.sum()
    if clusters < 2 or not 0 < rate < 1:
        return 1.0
    between = clusters / (clusters - 1) * ((successes - rate * sizes) ** 2).sum()
    return float(between / (sizes.sum() * rate * (1 - rate)))


def two_sample_fit(first: Counter[Any], second: Counter[Any]) -> tuple[float, float, float]:
    """The total variation distance, its mean over all ways to split the pooled sample, and chi-square's p."""
    table = np.array([[sample[outcome] for outcome in first | second] for sample in (first, second)])
    sizes, pooled = table.sum(axis=1), table.sum(axis=0)
    distance = np.abs(table[0] / sizes[0] - table[1] / sizes[1]).sum() / 2
    in_first = np.arange(pooled.max() + 1)[:, None]
    chances = stats.hypergeom.pmf(in_first, sizes.sum(), pooled, sizes[0])
    by_chance = (chances * np.abs(in_first / sizes[0] - (pooled - in_first) / sizes[1])).sum() / 2
    return float(distance), float(by_chance), float(stats.chi2_contingency(table, correction=False).pvalue)
