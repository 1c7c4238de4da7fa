"""Checking, comparing and grading games."""

from counterplay.validate._budget import Budget
from counterplay.validate._findings import check_game
from counterplay.validate._level import check_level
from counterplay.validate._policy import SearchPolicy
from counterplay.validate._screening import screen
from counterplay.validate._verdict import Verdict, WinRate, Witness

__all__ = [
    "Budget",
    "SearchPolicy",
    "Verdict",
    "WinRate",
    "Witness",
    "check_game",
    "check_level",
    "screen",
]
