"""Transitions as Parquet, with the true causal graph and masks."""

from counterplay.rl.dataset._folder import open_dataset
from counterplay.rl.dataset._writing import write_dataset

__all__ = ["open_dataset", "write_dataset"]
