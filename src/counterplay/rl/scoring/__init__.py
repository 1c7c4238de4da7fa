"""Grading a learned causal graph against the true one."""

from counterplay.rl.scoring.grading import score_graph

__all__ = ["score_graph"]
