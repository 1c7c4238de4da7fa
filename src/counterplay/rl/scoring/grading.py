"""Comparing the aligned edges with the true ones."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import networkx as nx
import numpy as np

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.rl.scoring.alignment import align, refusal, unknown_names
from counterplay.rl.scoring.claims import Claims, claims_of_graph, claims_of_pairs
from counterplay.rl.scoring.files import read_claims
from counterplay.rl.scoring.matrices import FORMATS, LINK, claims_of_array
from counterplay.rl.scoring.results import Figures, Mistake, Score
from counterplay.rl.scoring.skill import Contest
from counterplay.rl.scoring.tables import claims_of_table
from counterplay.rl.scoring.truths import Pair, as_seen, bare, grains_of
from counterplay.scm.projection import select
from counterplay.vgdl.text import split_lines

if TYPE_CHECKING:
    from counterplay.rl.dataset.dataset import Dataset

Learned: TypeAlias = StrPath | nx.Graph | np.ndarray | Iterable[Sequence[str]]


def score_graph(
    learned: Learned,
    truth: "Model | Dataset",
    *,
    format: str | None = None,
    names: Sequence[str] | None = None,
    variables: Iterable[str] | None = None,
    only_named: bool = False,
    aliases: Mapping[str, str] | None = None,
    unknown: str = "error",
    threshold: float = 0.0,
    trials: int = 5_000,
    progress: Progress | None = None,
) -> Score:
    """Grade a file, a networkx graph, a matrix or pairs of names against a model's graph or a dataset's.

    A matrix's `format` is adjacency, lingam, causal-learn or tigramite, and `names` label one without labels.
    The truth is projected onto `variables` and, with `only_named`, onto those that `learned` names.
    `aliases` renames the learner's nodes; any left unknown are an `error`, or `wrong`. An edge with a weight
    counts if its size is above `threshold`. `trials` look for the edges that act: in a dataset's rows, or by
    `verify` if there is a level.
    """
    if unknown not in ("error", "wrong"):
        raise CounterplayError(f"unknown names are an 'error' or 'wrong', not {unknown!r}")
    if format not in (None, *FORMATS):
        raise CounterplayError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    names = None if names is None else [str(name).strip() for name in names]
    claims = _claims_of(learned, format, names)
    model, dataset = (truth, None) if isinstance(truth, Model) else (truth.model, truth)
    aligned = align(claims.named(names) if names else claims, grains_of(model, dataset), aliases or {})
    grain, has_slices = aligned.grain, aligned.has_slices
    visible = set(grain.groups) if variables is None else select(variables, grain.groups)
    if dataset and grain.name == "variables":
        visible &= set(dataset.columns.values())
    strangers = unknown_names(aligned, visible)
    if strangers and unknown == "error":
        raise refusal(strangers, grain, visible)
    if only_named:
        visible &= {end.name for end in aligned.ends.values()}
    weights = aligned.edges(has_slices=has_slices)
    edges = {edge for edge, weight in weights.items() if weight > threshold}
    true, evidence = as_seen(grain.graph(), visible, has_slices=has_slices), grain.evidence(trials, progress)
    idle: set[Pair] | None = None
    if evidence.edges is not None:
        idle = set(true.edges - as_seen(evidence.edges, visible, has_slices=has_slices).edges)
    varying = {node if has_slices else bare(node) for node in evidence.varying or ()}
    constant = set() if evidence.varying is None else true.nodes - varying
    outside = {end for edge in weights for end in edge if end not in true}
    contest = Contest(true.nodes - constant, outside, set(true.edges), idle or set())
    ranking = contest.ranking(weights) or (None, None)
    mistakes = _mistakes(edges, true, idle or set(), strangers)
    cited = sorted({line for group in mistakes.values() for each in group for line in each.lines})
    text, true_edges = split_lines(model.game.text), set(true.edges)
    return Score(
        skill=contest.skill(edges),
        baselines=contest.baselines(),
        average_precision=ranking[0],
        chance_precision=ranking[1],
        constant=tuple(sorted(constant)),
        grain=grain.name,
        has_slices=has_slices,
        with_self_edges=Figures.of(edges, true_edges),
        without_self_edges=Figures.of(_between_variables(edges), _between_variables(true_edges)),
        witnessed_only=None if idle is None else Figures.of(edges - idle, true_edges - idle),
        **mistakes,
        unwitnessed=None if idle is None else len(idle),
        unknown_names=strangers,
        lines={line: " ".join(text[line - 1].split()) for line in cited if 0 < line <= len(text)},
    )


def _claims_of(learned: Learned, format: str | None, names: Sequence[str] | None) -> Claims:
    if isinstance(learned, str | os.PathLike):
        return read_claims(learned, format, names)
    if hasattr(learned, "to_csv"):
        return claims_of_table(learned.to_csv(), "the table", format, names)
    if isinstance(learned, np.ndarray) and not _holds_names(learned):
        return claims_of_array(learned, names, format, "the array")
    return claims_of_graph(learned) if isinstance(learned, nx.Graph) else claims_of_pairs(learned)


def _holds_names(array: np.ndarray) -> bool:
    return array.dtype.kind in "OU" and any(each and not LINK.fullmatch(str(each)) for each in array.flat)


def _between_variables(edges: set[Pair]) -> set[Pair]:
    return {(source, target) for source, target in edges if bare(source) != bare(target)}


def _mistakes(
    learned: set[Pair], true: nx.DiGraph, idle: set[Pair], strangers: Collection[str]
) -> dict[str, tuple[Mistake, ...]]:
    absent = {edge: tuple(true.edges[edge]["lines"]) for edge in true.edges if edge not in learned}
    turned, extra = [], []
    for source, target in sorted(learned - true.edges):
        if (target, source) in absent:
            turned.append(Mistake(source, target, absent.pop((target, source))))
        else:
            extra.append(_false_edge(source, target, true, strangers))
    missing = [Mistake(source, target, lines) for (source, target), lines in absent.items()]
    return {
        "missing": tuple(each for each in missing if (each.source, each.target) not in idle),
        "missing_unwitnessed": tuple(each for each in missing if (each.source, each.target) in idle),
        "reversed": tuple(turned),
        "extra": tuple(extra),
    }


def _false_edge(source: str, target: str, true: nx.DiGraph, strangers: Collection[str]) -> Mistake:
    """With what the learner may have seen in its place."""

    def citing(edges: Iterable[Pair], note: str) -> Mistake:
        lines = {line for edge in edges for line in true.edges[edge]["lines"]}
        return Mistake(source, target, tuple(sorted(lines)), note)

    for end in (source, target):
        if end not in true:
            is_unknown = end in strangers or bare(end) in strangers
            return citing([], f"{bare(end)} is unknown" if is_unknown else f"the true graph has no {end}")
    if true.has_edge(target, source):
        return citing([(target, source)], "it runs only the other way")
    with suppress(nx.NetworkXNoPath):
        if source != target:
            path = nx.shortest_path(true, source, target)
            return citing(pairwise(path), f"only through {', '.join(path[1:-1])}")
    if shared := [node for node in true.pred[source] if node in true.pred[target] and source != target]:
        return citing([(shared[0], source), (shared[0], target)], f"both follow from {shared[0]}")
    return citing([], "")
