"""The twin-environment study: can a frozen model predict what an action does?

with Study.create("my-study", generate(seed=1)) as study:
    (run,) = register(study, ["scripted:bayesian"])
    collect(study, run)
    unseal(study, provisional=True)
    analyse(study)["run_result"]
"""

# ruff: noqa: E402

from counterplay._extras import require

# Before the imports below, so that a missing extra is named.
require("pydantic", "study")
require("cryptography", "study")

from counterplay.study._analysis import analyse
from counterplay.study._caller import Limits, Pause
from counterplay.study._collection import Listener, Outcome, collect
from counterplay.study._dataset import (
    Dataset,
    Environment,
    Equivalence,
    Question,
    StateTruth,
    Text,
    Truth,
)
from counterplay.study._engine import FiniteModel
from counterplay.study._errors import FamilyError, StudyError
from counterplay.study._folder import Study
from counterplay.study._generator import generate
from counterplay.study._registration import close_run, register, unseal
from counterplay.study._status import status
from counterplay.study._vgdl.dataset import generate_vgdl
from counterplay.study._vgdl.proof import TwinQuery, prove_twins

__all__ = [
    "Dataset",
    "Environment",
    "Equivalence",
    "FamilyError",
    "FiniteModel",
    "Limits",
    "Listener",
    "Outcome",
    "Pause",
    "Question",
    "StateTruth",
    "Study",
    "StudyError",
    "Text",
    "Truth",
    "TwinQuery",
    "analyse",
    "close_run",
    "collect",
    "generate",
    "generate_vgdl",
    "prove_twins",
    "register",
    "status",
    "unseal",
]
