"""Checking, comparing and grading games."""

from counterplay.planning.budget import Budget
from counterplay.planning.policy import SearchPolicy
from counterplay.validate.differences import diff
from counterplay.validate.findings import check_game
from counterplay.validate.grader import grade
from counterplay.validate.grader.candidates import Candidate, read_candidates
from counterplay.validate.grader.result import write_grades
from counterplay.validate.level import check_level
from counterplay.validate.repairs.repairing import repair
from counterplay.validate.screening import screen

__all__ = [
    "Budget",
    "Candidate",
    "SearchPolicy",
    "check_game",
    "check_level",
    "diff",
    "grade",
    "read_candidates",
    "repair",
    "screen",
    "write_grades",
]
