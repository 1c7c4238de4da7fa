"""Checking, comparing and grading games."""

from counterplay.validate._budget import Budget
from counterplay.validate._findings import check_game
from counterplay.validate._level import check_level
from counterplay.validate._policy import SearchPolicy
from counterplay.validate._screening import screen
from counterplay.validate._verdict import Verdict, WinRate, Witness
from counterplay.validate.differences import diff
from counterplay.validate.differences.result import GameDiff
from counterplay.validate.grader import grade
from counterplay.validate.grader.candidates import Candidate, read_candidates
from counterplay.validate.grader.result import Grade, write_grades

__all__ = [
    "Budget",
    "Candidate",
    "GameDiff",
    "Grade",
    "SearchPolicy",
    "Verdict",
    "WinRate",
    "Witness",
    "check_game",
    "check_level",
    "diff",
    "grade",
    "read_candidates",
    "screen",
    "write_grades",
]
