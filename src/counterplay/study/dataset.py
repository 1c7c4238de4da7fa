"""What a source of environments hands to the study.

Every later stage reads only these records, so it does not matter what simulated the environments.
`Environment` is stored in the clear and `Truth` is sealed.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from counterplay.study.documents import Record
from counterplay.study.errors import StudyError

ARMS = ("A0", "A0p", "A1", "A2", "A3")
PASSIVE_ARMS = ARMS[:2]
INFORMED_ARMS = ARMS[2:]
EXPLORATION_STEPS = 4

Option = Literal["A", "B"]


class Question(Record):
    """A question with its options A and B. The prompt adds C, "cannot be determined"."""

    text: str
    a: str
    b: str


class Text(Record):
    """An environment in one wording.

    `additions` holds the evidence of A0p, A1 and A2. `experiments[variable][value][step]` is the
    result of each choice open to A3. `prose` is what came from no template, for the contamination
    check.
    """

    passive: str
    additions: dict[str, str]
    queries: tuple[Question, ...]
    states: tuple[Question, ...] = ()
    experiments: dict[str, dict[str, tuple[str, ...]]] = Field(default_factory=dict)
    prose: str = ""


class Environment(Record):
    """What collection sees. Twins share a `group`; neither name may tell which twin this is."""

    id: str
    group: str
    arms: tuple[str, ...] = ARMS
    development: bool = False
    texts: dict[str, Text]


class StateTruth(Record):
    """A next-observation label, and the scores of two predictors: 1, 0, or 0.5 for a tie."""

    label: Option
    bayes: float
    majority: float


class Truth(Record):
    """What analysis sees. `labels[arm]` are the queries' answers; `family` is the cluster.

    `candidates` reaches only the scripted Bayesian, and must be the same for both twins.
    """

    kind: Literal["twin", "identifiable", "random-label"]
    family: str
    held_out: bool = False
    twin: Literal["a", "b"] | None = None
    labels: dict[str, tuple[Option, ...]]
    states: tuple[StateTruth, ...] = ()
    candidates: Any = None


class Equivalence(Record):
    """How alike one pair's observations are, in theory and in the records shown.

    Twins with `shared_records` are shown one sample, so there is nothing to compare. Otherwise
    `sample_distance` is the total variation between their two samples, `chance_distance` is what sampling
    alone would give, and `sample_p` is from a two-sample test.
    """

    group: str
    equal_distributions: bool
    smallest_gap: float
    sample_distance: float | None = None
    sample_p: float | None = None
    shared_records: bool = True
    chance_distance: float = 0.0


@dataclass(frozen=True)
class Dataset:
    """Environments with their ground truth. Only the protocol's own are not `exploratory`.

    `entropy` regenerates the labels, so it is sealed with them. `notes` say how the data differ
    from the protocol's, and appear in the report.
    """

    source: str
    environments: list[Environment]
    truths: dict[str, Truth]
    equivalence: list[Equivalence]
    entropy: int
    exploratory: bool = True
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if sorted(environment.id for environment in self.environments) != sorted(self.truths):
            raise StudyError("each environment needs its own id, and one truth")
        twins: dict[str, list[str]] = {}
        for environment in self.environments:
            truth = self.truths[environment.id]
            _check(environment, truth)
            if truth.kind == "twin":
                twins.setdefault(environment.group, []).append(truth.twin or "")
        proved = {pair.group for pair in self.equivalence}
        for group, members in twins.items():
            if sorted(members) != ["a", "b"] or group not in proved:
                raise StudyError(f"group {group} needs twins a and b, and an equivalence entry")
        for pair in self.equivalence:
            if not pair.shared_records and None in (pair.sample_distance, pair.sample_p):
                raise StudyError(f"group {pair.group} has records drawn apart, and needs their comparison")
        tested = (self.truths[each.id] for each in self.environments if not each.development)
        if len({truth.family for truth in tested if truth.kind == "twin"}) < 2:
            raise StudyError("inference needs twins from at least two families")


def _check(environment: Environment, truth: Truth) -> None:
    arms = set(environment.arms)
    if "neutral" not in environment.texts or not arms <= set(ARMS):
        raise StudyError(f"environment {environment.id} needs a neutral text, and arms among {ARMS}")
    if truth.kind != "identifiable" and arms != set(ARMS):
        raise StudyError(f"environment {environment.id} must be in every arm")
    for text in environment.texts.values():
        draws = [len(steps) for values in text.experiments.values() for steps in values.values()]
        if not arms - {"A0", "A3"} <= set(text.additions):
            raise StudyError(f"environment {environment.id} lacks the evidence of one of its arms")
        if "A3" in arms and set(draws) != {EXPLORATION_STEPS}:
            raise StudyError(
                f"environment {environment.id} needs {EXPLORATION_STEPS} draws of each experiment"
            )
        counts = {len(truth.labels.get(arm, ())) for arm in arms}
        if counts != {len(text.queries)} or not text.queries or len(truth.states) != len(text.states):
            raise StudyError(f"environment {environment.id} needs queries, and one label for each question")
