"""The protocol's power table, simulated with the tests that the analysis uses."""

import numpy as np

from counterplay._support.progress import Progress
from counterplay.errors import LimitError
from counterplay.study import statistics
from counterplay.study.contrasts import joint_holm, reaches
from counterplay.study.gates import within_margin
from counterplay.study.statistics import ROUNDING, Floats
from counterplay.study.thresholds import Thresholds

# The true gain, and its standard deviation between families.
_SCENARIOS = ((0.0, 0.0), (0.0, 0.10), (0.15, 0.0), (0.15, 0.10), (0.20, 0.0), (0.25, 0.0))
_FAMILIES, _HELD_OUT, _ENVIRONMENTS, _QUERIES = 20, 4, 6, 6
_CORRELATION = 0.3
_BATCH = 2_000
_MOST_SIMULATIONS = 1_000_000


def power_table(
    simulations: int, seed: int, advance: Progress = lambda done, total: None
) -> list[dict[str, object]]:
    rng = np.random.default_rng(seed)
    rows: list[dict[str, object]] = []
    for gain, spread in _SCENARIOS:
        designs = {
            name: simulate(gain, spread, simulations, rng, mirrored=name == "mirrored")
            for name in ("mirrored", "independent")
        }
        rows.append({"gain": gain, "family_sd": spread, **designs})
        advance(len(rows), len(_SCENARIOS))
    return rows


def simulate(
    gain: float, spread: float, simulations: int, rng: np.random.Generator, *, mirrored: bool
) -> dict[str, float]:
    """How often each thing happens when one arm gains. Mirrored twins score exactly a half in A0 and A0p."""
    if not 1 <= simulations <= _MOST_SIMULATIONS:
        raise LimitError(f"the number of simulations must be from 1 to {_MOST_SIMULATIONS:,}")
    sizes = [min(_BATCH, simulations - start) for start in range(0, simulations, _BATCH)]
    batches = [_batch(gain, spread, size, rng, mirrored) for size in sizes]
    return {name: float(np.concatenate([batch[name] for batch in batches]).mean()) for name in batches[0]}


def _batch(
    gain: float, spread: float, size: int, rng: np.random.Generator, mirrored: bool
) -> dict[str, Floats]:
    thresholds = Thresholds()
    chance = np.full((_FAMILIES, 2, size), 0.5)
    passive, padded = (chance if mirrored else _family_means(chance, rng)).swapaxes(0, 1)
    informed = 0.5 + np.array([gain, 0, 0])[:, None] + rng.normal(0, spread, (_FAMILIES, 3, size))
    differences = _family_means(informed, rng) - passive[:, None]

    # No simulated subject abstains, so p and q are one.
    estimate = statistics.bootstrap_of_means(differences, thresholds.resamples)
    rejected, _, _ = joint_holm(estimate, estimate, thresholds.alpha)
    held_out = differences[:_HELD_OUT].mean(axis=0) > ROUNDING
    gains = (rejected & reaches(estimate.value, thresholds) & held_out).any(axis=0)
    placebo = within_margin(statistics.bootstrap_of_means(padded - passive, thresholds.resamples), thresholds)
    ceiling = statistics.family_t((passive + padded) / 2 - 0.5).p_greater() > thresholds.ceiling_alpha
    random_labels = rng.random(size) > thresholds.random_label_alpha
    weak = passive.mean(axis=0) < thresholds.weak_accuracy
    return {
        "positive": (rejected & (estimate.value > 0)).any(axis=0),
        "any_rejection": rejected.any(axis=0),
        "placebo_passes": placebo,
        "supported": gains & weak & placebo & ceiling & random_labels,
    }


def _family_means(accuracy: Floats, rng: np.random.Generator) -> Floats:
    """Beta-binomial scores, averaged over each family's environments."""
    mean = np.clip(accuracy, 0.01, 0.99)
    concentration = 1 / _CORRELATION - 1
    skill = rng.beta(mean * concentration, (1 - mean) * concentration, (_ENVIRONMENTS, *mean.shape))
    return rng.binomial(_QUERIES, skill).mean(axis=0) / _QUERIES
