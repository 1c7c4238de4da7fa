"""Grading a mask for each transition against a dataset's own."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from counterplay._support.files import StrPath
from counterplay.errors import FileError
from counterplay.rl.scoring.files import read_array
from counterplay.rl.scoring.skill import average_precision, correlation

if TYPE_CHECKING:
    from counterplay.rl.dataset.dataset import Dataset


@dataclass(frozen=True, repr=False)
class MaskScore:
    """How near learned masks are to the true ones, over all rows and pairs of variables."""

    skill: float | None
    """1 for the true masks, and 0 for any that are the same in every row. None if the true ones are."""
    baselines: dict[str, float | None]
    precision: float
    recall: float
    f1: float
    average_precision: float | None
    """For masks with weights, the area under precision and recall."""
    chance_precision: float
    """The share of entries that are true."""
    rows: int

    def __repr__(self) -> str:
        skill = "undefined" if self.skill is None else f"{self.skill:.2f}"
        return f"skill {skill}, precision {self.precision:.2f}, recall {self.recall:.2f}, F1 {self.f1:.2f}"

    def to_json(self) -> dict[str, object]:
        return asdict(self)


def score_masks(learned: StrPath | np.ndarray, dataset: "Dataset", *, threshold: float = 0.0) -> MaskScore:
    """Grade an array or a `.npy` file, shaped as `dataset.masks()` or as the `coda` export's `local_masks`.

    An entry claims an edge if its size is above `threshold`.
    """
    if isinstance(learned, str | os.PathLike):
        given, what = read_array(Path(learned)), str(learned)
    else:
        given, what = np.asarray(learned), "the array"
    true = _shaped_as(given, dataset, what)
    if given.dtype.kind not in "biuf" or np.isnan(given).any():
        raise FileError(f"{what} must hold numbers or truth values, with 0 where there is no edge")
    weights = given if given.dtype.kind in "bu" else np.abs(given)
    claimed, rows = weights > threshold, len(true)
    positives, claims, hits = (each.sum(axis=0) for each in (true, claimed, true & claimed))
    pairs = np.full(positives.shape, rows)
    blind = {
        "empty": np.zeros(positives.shape, bool),
        "complete": np.ones(positives.shape, bool),
        "whole_graph": positives > 0,
    }
    is_weighted = bool(((weights != 0) & (weights != weights.max())).any()) and true.any()
    return MaskScore(
        correlation(pairs, positives, claims, hits),
        {name: correlation(pairs, positives, pairs * each, positives * each) for name, each in blind.items()},
        float(hits.sum() / max(claims.sum(), 1)),
        float(hits.sum() / max(positives.sum(), 1)),
        float(2 * hits.sum() / max(claims.sum() + positives.sum(), 1)),
        average_precision(weights.ravel().astype(np.float32), true.ravel()) if is_weighted else None,
        float(true.mean()),
        rows,
    )


def _shaped_as(given: np.ndarray, dataset: "Dataset", what: str) -> np.ndarray:
    true = dataset.masks()
    if given.shape == true.shape:
        return true
    sources, targets = ([dataset.mask_names.index(name) for name in side] for side in dataset.factors())
    if given.shape == (len(true), len(sources), len(targets)):
        return true[:, sources][:, :, targets]
    raise FileError(
        f"{what} has the shape {list(given.shape)}: this dataset's masks are {list(true.shape)} over its "
        f"mask_names, or {[len(true), len(sources), len(targets)]} in the coda export"
    )
