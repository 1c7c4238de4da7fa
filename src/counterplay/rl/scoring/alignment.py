"""Putting a learner's edges into the names and the slices of the true graph."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from counterplay._support.words import choices
from counterplay.errors import CounterplayError
from counterplay.rl.scoring.claims import Claim, Claims
from counterplay.rl.scoring.names import End, Vocabulary, renamed, split_slice
from counterplay.rl.scoring.truths import Grain, Pair

_MOST_LISTED, _MOST_SUGGESTED = 20, 200


@dataclass(frozen=True)
class Aligned:
    grain: Grain
    ends: dict[str, End]
    """By the learner's name. Those that are mapped to nothing are left out."""
    claims: list[Claim]

    @property
    def names(self) -> list[str]:
        used = dict.fromkeys(end for claim in self.claims for end in claim[:2])
        return list(dict.fromkeys(self.ends[name].name for name in used))

    @property
    def has_slices(self) -> bool:
        timed = {
            claim.lag is not None or self.ends[name].offset is not None
            for claim in self.claims
            for name in claim[:2]
        }
        if len(timed) > 1:
            warnings.warn("only some names have a slice, such as @t+1, so slices are ignored", stacklevel=3)
        return self.grain.name != "types" and False not in timed

    def edges(self, *, has_slices: bool) -> dict[Pair, float]:
        """With their weights. Time directs an undirected edge where it can, or else it counts both ways."""
        offsets = {end.offset for end in self.ends.values()} - {None}
        shift = -1 in offsets and 1 not in offsets
        edges, undirected = defaultdict[Pair, float](float), 0
        for claim in self.claims:
            one, other = self.ends[claim.source], self.ends[claim.target]
            times = (one.offset or 0) + shift, (other.offset or 0) + shift
            if claim.lag is not None and None in (one.offset, other.offset):
                times = 1 - claim.lag, 1
            source, target = (
                str(End(end.name, time if has_slices else None))
                for end, time in zip((one, other), times, strict=True)
            )
            if claim.is_directed or times[0] <= times[1]:
                edges[source, target] = max(edges[source, target], claim.weight)
            if not claim.is_directed and times[0] >= times[1]:
                edges[target, source] = max(edges[target, source], claim.weight)
                undirected += times[0] == times[1] and source != target
        if undirected:
            warnings.warn(f"{undirected:,} undirected edges count as claims both ways", stacklevel=3)
        return dict(edges)


def align(claims: Claims, grains: list[Grain], aliases: Mapping[str, str]) -> Aligned:
    """The grain is the finest of those that know the most names."""
    mapped = renamed(claims.names, aliases)
    if aliases and not mapped:
        warnings.warn(
            "the map has none of the learned names: in each pair, the learner's comes first", stacklevel=3
        )
    ends = {name: end for name in claims.names if (end := mapped.get(name) or split_slice(name)).name}
    vocabularies = [Vocabulary(grain.groups) for grain in grains]
    known = [sum(each.find(end.name) is not None for end in ends.values()) for each in vocabularies]
    grain, vocabulary = grains[known.index(max(known))], vocabularies[known.index(max(known))]
    for name, (meant, _) in mapped.items():
        if meant and not any(each.find(meant) for each in vocabularies):
            raise CounterplayError(
                f"{name} is mapped to {meant!r}, which the game lacks: {choices(meant, vocabulary.names)}"
            )
    ends = {name: End(vocabulary.find(end.name) or end.name, end.offset) for name, end in ends.items()}
    return Aligned(
        grain, ends, [each for each in claims.edges if each.source in ends and each.target in ends]
    )


def unknown_names(aligned: Aligned, visible: Collection[str]) -> dict[str, str | None]:
    vocabulary, known = Vocabulary(sorted(visible)), aligned.grain.groups
    unknown = [name for name in aligned.names if name not in visible]
    return {
        name: vocabulary.suggest(name) if index < _MOST_SUGGESTED and name not in known else None
        for index, name in enumerate(unknown)
    }


def refusal(unknown: Mapping[str, str | None], grain: Grain, visible: Collection[str]) -> CounterplayError:
    def hint(name: str) -> str:
        if name in grain.groups:
            return "it is not among the variables chosen"
        return f"did you mean {unknown[name]}?" if unknown[name] else "no name is like it"

    rows = [f"  {name[:80]}: {hint(name)}" for name in list(unknown)[:_MOST_LISTED]]
    rows += [f"  and {len(unknown) - _MOST_LISTED:,} more"] if len(unknown) > _MOST_LISTED else []
    return CounterplayError(
        "\n".join(
            [
                f"the learned graph has names that are not among the true graph's {grain.name}:",
                *rows,
                "Align each with --map NAME=VARIABLE, or count their edges as wrong with --unknown wrong.",
                "If two of them head a table's columns, call them source and target.",
                f"For the {grain.name}, {choices('', (name for name in grain.groups if name in visible))}.",
            ]
        )
    )
