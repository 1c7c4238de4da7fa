"""Grading a learned causal graph against the true one."""

from counterplay.rl.scoring._grading import score_graph
from counterplay.rl.scoring._results import Figures, Mistake, Score

__all__ = ["Figures", "Mistake", "Score", "score_graph"]
