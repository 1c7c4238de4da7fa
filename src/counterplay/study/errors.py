"""The study's exceptions."""

from counterplay.errors import CounterplayError


class StudyError(CounterplayError):
    """A stage of the study cannot go ahead."""


class FamilyError(StudyError):
    """A causal model is badly written, or two models are not twins."""
