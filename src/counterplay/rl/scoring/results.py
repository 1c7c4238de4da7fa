"""How a learned graph compares with the true one."""

from collections.abc import Mapping, Set
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Figures:
    """The measures of one set of edges. `correct`, `learned` and `true` count edges."""

    shd: int
    """The pairs of nodes that are joined differently, so a reversed edge counts once."""
    precision: float
    recall: float
    f1: float
    correct: int
    learned: int
    true: int

    @classmethod
    def of(cls, learned: Set[tuple[str, str]], true: Set[tuple[str, str]]) -> "Figures":
        correct, shd = len(learned & true), len({frozenset(edge) for edge in learned ^ true})

        def share(part: int, whole: int) -> float:
            return part / whole if whole else 0.0

        f1 = share(2 * correct, len(learned) + len(true))
        precision, recall = share(correct, len(learned)), share(correct, len(true))
        return cls(shd, precision, recall, f1, correct, len(learned), len(true))


@dataclass(frozen=True)
class Mistake:
    """An edge that is wrong or missing."""

    source: str
    target: str
    lines: tuple[int, ...]
    """The VGDL lines of the true edge. For a false one, those of the true path that it was taken for."""
    note: str = ""


@dataclass(frozen=True, repr=False)
class Score:
    """How near a learned graph is to the true one."""

    skill: float | None
    """1 for the truth, and 0 for a graph made without the data. None if names alone give the truth."""
    baselines: Mapping[str, float | None]
    """The skill of the `empty` graph, the `complete` one, and `self_edges` alone."""
    average_precision: float | None
    """For a graph with weights, the area under precision and recall, without self-edges."""
    chance_precision: float | None
    """That of equal weights."""
    constant: tuple[str, ...]
    """A dataset's nodes that have one value throughout, which `skill` sets apart."""
    grain: str
    """`columns`, `variables` or `types`."""
    has_slices: bool
    with_self_edges: Figures
    without_self_edges: Figures
    witnessed_only: Figures | None
    """With no regard to the true edges that were not seen to act. None if no trials were made."""
    missing: tuple[Mistake, ...]
    """True edges that were not learned, but for the reversed and the unwitnessed."""
    missing_unwitnessed: tuple[Mistake, ...]
    reversed: tuple[Mistake, ...]
    """As they were learned."""
    extra: tuple[Mistake, ...]
    unwitnessed: int | None
    """How many true edges are, learned or not."""
    unknown_names: Mapping[str, str | None]
    """Each with a suggestion."""
    lines: Mapping[int, str]
    """The text of the lines that the mistakes cite."""

    def __repr__(self) -> str:
        every, others = self.with_self_edges, self.without_self_edges
        skill = "undefined" if self.skill is None else f"{self.skill:.2f}"
        return (
            f"skill {skill}, SHD {every.shd:,}, precision {every.precision:.2f}, recall {every.recall:.2f}, "
            f"F1 {every.f1:.2f} ({others.f1:.2f} without self-edges)"
        )

    def to_json(self) -> dict[str, object]:
        return asdict(self)
