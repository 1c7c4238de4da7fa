"""Grading a learned causal graph against the true one."""

from counterplay.rl.scoring.grading import score_graph
from counterplay.rl.scoring.masks import score_masks

__all__ = ["score_graph", "score_masks"]
