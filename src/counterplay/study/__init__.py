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
from counterplay.study._caller import Limits
from counterplay.study._collection import Listener, collect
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
from counterplay.study._errors import StudyError
from counterplay.study._folder import Study
from counterplay.study._generator import generate
from counterplay.study._registration import register, unseal
from counterplay.study._vgdl.dataset import generate_vgdl
from counterplay.study._vgdl.proof import prove_twins

__all__ = [
    "Dataset",
    "Environment",
    "Equivalence",
    "FiniteModel",
    "Limits",
    "Listener",
    "Question",
    "StateTruth",
    "Study",
    "StudyError",
    "Text",
    "Truth",
    "analyse",
    "collect",
    "generate",
    "generate_vgdl",
    "prove_twins",
    "register",
    "unseal",
]
