"""The twin-environment study: can a frozen model predict what an action does?

with Study.create("my-study", generate(seed=1)) as study:
    (run,) = register(study, ["scripted:bayesian"])
    collect(study, run)
    unseal(study, provisional=True)
    analyse(study)["run_result"]
"""

# ruff: noqa: E402

from counterplay._support.extras import require

# Before the imports below, so that a missing extra is named.
require("pydantic", "study")
require("cryptography", "study")

from counterplay.study.analysis import analyse
from counterplay.study.caller import Limits
from counterplay.study.collection import Listener, collect
from counterplay.study.dataset import (
    Dataset,
    Environment,
    Equivalence,
    Question,
    StateTruth,
    Text,
    Truth,
)
from counterplay.study.errors import StudyError
from counterplay.study.finite_model import FiniteModel
from counterplay.study.folder import Study
from counterplay.study.generator import generate
from counterplay.study.registration import register, unseal
from counterplay.study.vgdl.dataset import generate_vgdl
from counterplay.study.vgdl.proof import prove_twins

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
