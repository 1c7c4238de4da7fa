"""The eight gates. A failed one makes a run INSUFFICIENT; one that was not run is only shown."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from counterplay.study import statistics
from counterplay.study.contrasts import difference, joint_holm
from counterplay.study.dataset import ARMS, PASSIVE_ARMS, Environment, Equivalence, Truth
from counterplay.study.judge import correct_guesses
from counterplay.study.measures import Measures, summary
from counterplay.study.prompts import CANARY, Prompts, question_calls
from counterplay.study.runs import Transcript
from counterplay.study.scoring import Answers, Scored
from counterplay.study.statistics import ROUNDING, Estimate
from counterplay.study.thresholds import Thresholds

PASS, FAIL, NOT_RUN = "pass", "fail", "not run"

Gate = dict[str, Any]
Pairs = Sequence[list[Environment]]


def gate(passed: Any, detail: str, **figures: Any) -> Gate:
    """`passed` is None for a check that was not run."""
    return {"status": NOT_RUN if passed is None else PASS if passed else FAIL, "detail": detail, **figures}


def equivalence(
    pairs: Pairs,
    report: Mapping[str, Equivalence],
    prompts: Prompts,
    transcript: Transcript,
    thresholds: Thresholds,
) -> Gate:
    entries = [report.get(pair[0].group) for pair in pairs]
    unequal = sum(not (entry and _is_proved(entry, thresholds)) for entry in entries)
    apart = {entry.group: entry for entry in entries if entry and not entry.shared_records}
    unlike = sum(not _same_but_for_records(*pair) for pair in pairs if pair[0].group in apart)
    unlike += sum(
        not _same_passive_prompts(one, other, prompts, transcript)
        for one, other in pairs
        if one.group not in apart
    )
    detail = (
        f"Of {len(pairs)} pairs, {unequal} differ in their exact joints and {unlike} in an A0 or A0p prompt"
    )
    if apart:
        agree, comparison, figures = _samples_agree(list(apart.values()), thresholds)
        passed = agree and not unequal and not unlike
        return gate(passed, f"{detail}, beyond its records. {comparison}", **figures)
    shared = " Twins share their records, so these agree by construction, and no two-sample test was run."
    return gate(not unequal and not unlike, f"{detail}.{shared * (not unlike)}", by_construction=not unlike)


def _is_proved(entry: Equivalence, thresholds: Thresholds) -> bool:
    """A source may give figures of its own for a pair that shares its records."""
    is_near = (entry.sample_distance or 0) < thresholds.largest_sample_distance
    is_alike = entry.sample_p is None or entry.sample_p > thresholds.alpha
    return entry.equal_distributions and (not entry.shared_records or (is_near and is_alike))


def _samples_agree(entries: Sequence[Equivalence], thresholds: Thresholds) -> tuple[bool, str, Gate]:
    """It allows for small samples lying far apart, and for one test in twenty rejecting by chance."""
    figures = [(entry.sample_distance, entry.chance_distance, entry.sample_p) for entry in entries]
    distances, by_chance, p_values = np.array(figures, dtype=float).T
    distance, chance = float(distances.mean()), float(by_chance.mean())
    adjusted = float(statistics.holm(p_values, thresholds.alpha)[1].min())
    detail = (
        f"Their samples are {distance:.3f} apart in mean total variation, where sampling alone gives "
        f"{chance:.3f}; the excess must be under {thresholds.largest_sample_distance}. The smallest of "
        f"{len(entries)} chi-square p-values is {p_values.min():.3g}, or {adjusted:.3g} after Holm's "
        f"correction, which must exceed {thresholds.alpha}."
    )
    passed = distance - chance < thresholds.largest_sample_distance and adjusted > thresholds.alpha
    return (
        passed,
        detail,
        {"sample_distance": distance, "chance_distance": chance, "adjusted_p_value": adjusted},
    )


def _same_but_for_records(first: Environment, second: Environment) -> bool:
    def shown(twin: Environment) -> list[object]:
        return [(text.additions["A0p"], text.queries, text.states) for _, text in sorted(twin.texts.items())]

    return shown(first) == shown(second)


def _same_passive_prompts(
    first: Environment, second: Environment, prompts: Prompts, transcript: Transcript
) -> bool:
    calls = [[call for call in question_calls(twin) if call.arm in PASSIVE_ARMS] for twin in (first, second)]
    if len(calls[0]) != len(calls[1]):
        return False
    for one, other in zip(*calls, strict=True):
        sent = {transcript.counted[call].prompt_sha256 for call in (one, other) if call in transcript.counted}
        if len(sent) > 1 or prompts.prompt(first, one) != prompts.prompt(second, other):
            return False
    return True


def within_margin(estimate: Estimate, thresholds: Thresholds) -> Any:
    """Two one-sided tests, which is the same as the 1 - 2 alpha interval lying inside the margin."""
    low, high = estimate.interval(1 - 2 * thresholds.alpha)
    return (low > -thresholds.placebo_margin) & (high < thresholds.placebo_margin)


def placebo(measures: Measures) -> Gate:
    thresholds, estimate = measures.thresholds, difference(measures, "A0p", "p")
    if estimate is None:
        return gate(None, "Fewer than two families are complete.")
    figures = summary(estimate, 1 - 2 * thresholds.alpha)
    detail = (
        f"p(A0p) - p(A0) is {figures['value']:+.3f}; its {figures['level']:.0%} interval "
        f"[{max(figures['low'], -1):+.3f}, {min(figures['high'], 1):+.3f}] "
        f"must lie inside ±{thresholds.placebo_margin:.2f}."
    )
    if estimate.error <= ROUNDING:
        detail += " No family differs from another, so the interval has no width."
    return gate(within_margin(estimate, thresholds), detail, **figures)


def blind_judge(
    pairs: Pairs,
    truths: Mapping[str, Truth],
    prompts: Prompts,
    thresholds: Thresholds,
    *,
    apart: bool = False,
) -> Gate:
    """With records drawn `apart`, chance alone would leave the margin, so the test is for beating chance."""
    twins = [twin for pair in pairs for twin in pair]
    least, most = 0.5 - thresholds.judge_margin, 0.5 + thresholds.judge_margin
    if not apart and statistics.wilson(0.5, len(twins))[1] >= most:
        return gate(None, f"{len(twins)} environments are too few for any interval to fit the margin.")
    texts = [
        "\n".join(prompts.prompt(twin, c) for c in question_calls(twin) if c.arm == "A0") for twin in twins
    ]
    correct = correct_guesses(
        texts, [truths[twin.id].twin == "b" for twin in twins], [truths[twin.id].family for twin in twins]
    )
    low, high = statistics.wilson(correct / len(twins), len(twins))
    figures: dict[str, Any] = {"correct": correct, "n": len(twins), "low": low, "high": high}
    named = f"The judge named the twin in {correct} of {len(twins)} environments"
    if apart:
        p_value = float(stats.binomtest(correct, len(twins), alternative="greater").pvalue)
        detail = (
            f"{named}; against chance, one-sided p = {p_value:.3g} must exceed {thresholds.ceiling_alpha}."
        )
        return gate(p_value > thresholds.ceiling_alpha, detail, **figures, p_value=p_value)
    detail = f"{named}; the interval [{low:.3f}, {high:.3f}] must lie inside ({least:.2f}, {most:.2f})."
    if is_forced := texts[::2] == texts[1::2]:
        detail = "Twins have identical A0 prompts, so any judge names exactly half, by construction."
    return gate(least < low and high < most, detail, **figures, by_construction=is_forced)


def ceiling(measures: Measures) -> Gate:
    passive, padded = (measures.queries(arm) for arm in PASSIVE_ARMS)
    totals = passive.totals((passive.q + padded.q) / 2 - 0.5)
    if len(totals) < 2:
        return gate(None, "Fewer than two families are complete.")
    excess, alpha = statistics.family_t(statistics.ratio(totals)), measures.thresholds.ceiling_alpha
    value, p_value = 0.5 + float(excess.value), float(excess.p_greater())
    detail = (
        f"q over A0 and A0p is {value:.3f}; against 0.5, one-sided p = {p_value:.3g} must exceed {alpha}."
    )
    if is_forced := max(abs(excess.value), excess.error) <= ROUNDING:
        detail = (
            "q over A0 and A0p is exactly 0.5 in every family, as it is by construction when twins get the "
            "same answers. There is nothing to test."
        )
    return gate(p_value > alpha, detail, value=value, p_value=p_value, by_construction=bool(is_forced))


def random_labels(answers: Answers, thresholds: Thresholds) -> Gate:
    controls = answers.where(role="random-label")
    if not len(controls):
        return gate(None, "There are no complete random-label controls.")
    correct, definite = int(controls.p.sum()), int(controls.definite.sum())
    p_value = float(stats.binomtest(correct, definite).pvalue) if definite else 1.0
    rate = _rejection_rate_of_redrawn_labels(controls, thresholds)
    detail = (
        f"{correct} of {definite} definite answers match coin-tossed labels; "
        f"p = {p_value:.3g} must exceed {thresholds.random_label_alpha}."
    )
    if rate is not None:
        detail += f" Holm rejected in {rate:.1%} of {thresholds.label_redraws:,} redraws of those labels."
    if not definite:
        detail = "No answer was definite, so none could match a label. This passes by construction."
    figures = {"correct": correct, "n": definite, "p_value": p_value, "redraw_rejection_rate": rate}
    return gate(p_value > thresholds.random_label_alpha, detail, **figures, by_construction=not definite)


def _rejection_rate_of_redrawn_labels(controls: Answers, thresholds: Thresholds) -> float | None:
    if len(set(controls["family"])) < 2:
        return None
    rng = np.random.default_rng(0)
    p, q = [], []
    for rows in (controls.where(arm=arm) for arm in ARMS if arm != "A0p"):
        # Against a fair coin, a definite answer is right half the time whatever it is.
        correct = rng.integers(2, size=(len(rows), thresholds.label_redraws)) * rows.definite[:, None]
        sizes = rows.sums(np.ones((len(rows), 1)))
        p.append(rows.sums(correct) / sizes)
        q.append(rows.sums(correct + (1 - rows.definite[:, None]) / 2) / sizes)
    p_gain, q_gain = (
        statistics.bootstrap_of_means(
            np.stack([arm - means[0] for arm in means[1:]], axis=1), thresholds.resamples
        )
        for means in (p, q)
    )
    return float(joint_holm(p_gain, q_gain, thresholds.alpha)[0].any(axis=0).mean())


def contamination(
    corpora: Sequence[dict[str, Any]], canary: str, transcript: Transcript, thresholds: Thresholds
) -> Gate:
    """`corpora` are the logged comparisons of the test prose with each corpus."""
    ngrams = gate(None, "No corpus was given.")
    if corpora:
        shared = sum(corpus["shared_ngrams"] for corpus in corpora)
        names = ", ".join(dict.fromkeys(corpus["name"] for corpus in corpora))
        ngrams = gate(
            not shared, f"{shared} word {thresholds.contamination_words}-grams are shared with {names}."
        )
    embeddings = gate(None, "No embedder was given.")
    if cosines := [corpus["largest_cosine"] for corpus in corpora if corpus["embedder"]]:
        detail = f"The largest cosine, {max(cosines):.3f}, must be under {thresholds.contamination_cosine}."
        embeddings = gate(max(cosines) < thresholds.contamination_cosine, detail)
    recall = gate(None, "The canary question was not answered.")
    if reply := transcript.counted.get(CANARY):
        completed = canary[len(canary) // 2 :] in "".join(filter(str.isalnum, reply.text)).lower()
        recall = gate(
            not completed, f"The subject {'completed' if completed else 'did not complete'} the canary."
        )
    checks = {"ngrams": ngrams, "embeddings": embeddings, "canary": recall}
    statuses = {check["status"] for check in checks.values()}
    passed = False if FAIL in statuses else None if NOT_RUN in statuses else True
    return gate(passed, " ".join(check["detail"] for check in checks.values()), checks=checks)


def completeness(scored: Scored, thresholds: Thresholds) -> Gate:
    invalid = {}
    for arm in ARMS:
        # The worse kind, so that valid next-observation answers cannot dilute invalid queries.
        kinds = [scored.answers.where(arm=arm, kind=kind) for kind in ("query", "state")]
        invalid[arm] = max((float(rows.invalid.mean()) for rows in kinds if len(rows)), default=0.0)
    worst = max(invalid.values())
    passed = worst <= thresholds.most_invalid and scored.dropped_pairs <= thresholds.most_dropped_pairs
    detail = (
        f"Invalid answers in the worst arm: {worst:.1%} (limit {thresholds.most_invalid:.0%}). "
        f"Dropped pairs: {scored.dropped_pairs} (limit {thresholds.most_dropped_pairs}). "
        f"Lost families: {', '.join(scored.lost_families) or 'none'}."
    )
    return gate(
        passed and not scored.lost_families, detail, invalid=invalid, dropped_pairs=scored.dropped_pairs
    )


def integrity(changed: Sequence[str], unsealings: int) -> Gate:
    hashes = f"Changed since registration: {', '.join(changed)}." if changed else "Every hash matches."
    return gate(not changed and unsealings == 1, f"{hashes} Unsealings: {unsealings}.", changed=list(changed))
