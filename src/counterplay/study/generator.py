"""The protocol's dataset: which twins, controls and development environments it has."""

import secrets
from collections.abc import Sequence

import numpy as np

from counterplay._support.files import StrPath
from counterplay.study.builder import Builder
from counterplay.study.dataset import (
    EXPLORATION_STEPS,
    Dataset,
)
from counterplay.study.errors import StudyError
from counterplay.study.families import load_families

_TRIALS = 20
_MOST_TRIALS = 400
_IDENTIFIABLE_CONTROLS = 30
_DEVELOPMENT_PAIRS = 5
_DEVELOPMENT_CONTROLS = 5


def generate(
    seed: int | None = None,
    *,
    families: Sequence[StrPath] = (),
    trials: int = _TRIALS,
    distractor: bool = True,
    explicit_mechanisms: bool = False,
    independent_records: bool = False,
) -> Dataset:
    """The 185 environments of the protocol, and seven more for each family in the `families` files.

    `trials`, `distractor` and `explicit_mechanisms` are the protocol's remedies for failed positive controls.
    With `independent_records`, each twin is shown its own sample.
    """
    if not _TRIALS <= trials <= _MOST_TRIALS or trials % EXPLORATION_STEPS:
        raise StudyError(f"trials must be a multiple of {EXPLORATION_STEPS} from {_TRIALS} to {_MOST_TRIALS}")
    if seed is not None and seed < 0:
        raise StudyError("the seed must not be negative")
    entropy = secrets.randbits(128) if seed is None else seed
    rng = np.random.default_rng(entropy)
    loaded = load_families(families)
    builder = Builder(rng, trials, distractor, explicit_mechanisms, independent_records)
    for family in loaded:
        for setting in range(len(family.settings)):
            builder.add_twins(family, setting, development=False)
        builder.add_random_label(family)
    builder.add_controls(_IDENTIFIABLE_CONTROLS, development=False)
    open_families = [family for family in loaded if not family.definition.held_out]
    for index in rng.permutation(len(open_families))[:_DEVELOPMENT_PAIRS]:
        builder.add_twins(open_families[index], int(rng.integers(3)), development=True)
    builder.add_controls(_DEVELOPMENT_CONTROLS, development=True)

    notes = {
        "The seed was chosen by hand, so anyone who knows it can regenerate the labels.": seed is not None,
        f"A2 and A3 have {trials} trials, not {_TRIALS}.": trials != _TRIALS,
        "Twins have no distractor.": not distractor,
        "A1 also says which variables each intervention can reach.": explicit_mechanisms,
        "Each twin's records were drawn apart, so gates 1 and 3 test for a difference.": independent_records,
    }
    # Sorted by their random names, since the order of making would reveal family and twin.
    return Dataset(
        source="finite causal models",
        environments=sorted(builder.environments, key=lambda each: (each.group, each.id)),
        truths=dict(sorted(builder.truths.items())),
        equivalence=sorted(builder.equivalence, key=lambda each: each.group),
        entropy=entropy,
        exploratory=False,
        notes=added_families_note(families) + [note for note, applies in notes.items() if applies],
    )


def added_families_note(files: Sequence[StrPath]) -> list[str]:
    added = load_families(files)[len(load_families()) :] if files else []
    names = ", ".join(family.definition.id for family in added)
    return [f"Families added to the protocol's twenty: {names}."] if added else []
