"""Checking, comparing and grading games."""

from counterplay.validate._budget import Budget
from counterplay.validate._differences import diff
from counterplay.validate._findings import check_game
from counterplay.validate._grader import grade
from counterplay.validate._grader.candidates import Candidate, read_candidates
from counterplay.validate._grader.result import write_grades
from counterplay.validate._level import check_level
from counterplay.validate._policy import SearchPolicy
from counterplay.validate._screening import screen

__all__ = [
    "Budget",
    "Candidate",
    "SearchPolicy",
    "check_game",
    "check_level",
    "diff",
    "grade",
    "read_candidates",
    "screen",
    "write_grades",
]
