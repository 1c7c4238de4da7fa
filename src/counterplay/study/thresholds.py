"""The numbers that decide a study. They freeze at registration."""

from typing import Annotated, Literal

from pydantic import Field

from counterplay.study.documents import Record

DAY = 86_400

_Share = Annotated[float, Field(gt=0, lt=1)]


class Thresholds(Record):
    version: Literal[1] = 1
    strong_accuracy: _Share = 0.80
    weak_accuracy: _Share = 0.65
    minimum_gain: _Share = 0.15
    alpha: _Share = 0.05
    false_discovery_rate: _Share = 0.10
    placebo_margin: _Share = 0.10
    judge_margin: _Share = 0.10
    state_margin: _Share = 0.10
    ceiling_alpha: _Share = 0.01
    random_label_alpha: _Share = 0.01
    largest_sample_distance: _Share = 0.05
    contamination_cosine: _Share = 0.95
    contamination_words: int = Field(default=13, ge=2, le=100)
    most_invalid: _Share = 0.05
    most_dropped_pairs: int = Field(default=3, ge=0)
    design_effect: float = Field(default=2.5, ge=1)
    resamples: int = Field(default=10_000, ge=100, le=100_000)
    label_redraws: int = Field(default=1_000, ge=10, le=10_000)
    days_between_time_points: int = Field(default=7, ge=0, le=3650)
