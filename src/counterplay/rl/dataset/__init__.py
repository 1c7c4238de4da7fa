"""Transitions as Parquet, with the true causal graph and masks."""

from counterplay.rl.dataset.dataset import open_dataset
from counterplay.rl.dataset.writing import write_dataset

__all__ = ["open_dataset", "write_dataset"]
