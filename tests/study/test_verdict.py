import pytest

from counterplay.study.thresholds import Thresholds
from counterplay.study.verdict import TWO_TIME_POINTS, Finding, run_result, study_verdict

DAY = 86_400
S, R, I = "SUPPORTED", "REFUTED", "INSUFFICIENT"  # noqa: E741


def contrasts(*, gains=False, held_out=0.2, high=0.4):
    measure = {"held_out": held_out, "simultaneous": {"high": high}}
    return {"A1": {"gains": gains, "p": measure, "q": measure}}


@pytest.mark.parametrize(
    ("gate", "baseline", "held_out", "summaries", "expected", "reason"),
    [
        ("pass", 0.5, 0.5, contrasts(gains=True), S, "held-out families agree"),
        ("not run", 0.5, 0.5, contrasts(gains=True), S, "below 0.65"),
        ("fail", 0.5, 0.5, contrasts(gains=True), I, "Gate 2 (placebo) failed"),
        ("pass", 0.65, 0.5, contrasts(gains=True), I, "not below 0.65"),
        ("pass", 0.5, 0.5, contrasts(gains=True, held_out=0), I, "not in the held-out"),
        ("pass", 0.5, 0.5, contrasts(), I, "positive controls failed"),
        ("pass", 0.8, 0.8, contrasts(high=0.149), R, "at least 0.8"),
        ("pass", 0.9, 0.79, contrasts(high=0.1), I, "the lower is 0.790"),
        ("pass", 0.9, 0.9, contrasts(high=0.15), I, "the highest is 0.150"),
    ],
)
def test_the_table(gate, baseline, held_out, summaries, expected, reason):
    gates = {"placebo": {"number": 2, "status": gate, "detail": ""}}
    result, reasons = run_result(gates, baseline, held_out, summaries, Thresholds())
    assert result == expected
    assert reason in " ".join(reasons)


def finding(subject, result, day=0, version=None):
    return Finding("run", subject, [version or subject], result, day * DAY, (day + 1) * DAY)


@pytest.mark.parametrize(
    ("findings", "expected", "replication"),
    [
        ([finding("openai:a", S)], I, None),
        ([finding("openai:a", S), finding("codex:b", S)], S, "two models"),
        ([finding("openai:a", R), finding("codex:b", R)], R, "two models"),
        ([finding("openai:a", S), finding("codex:b", I)], I, None),
        ([finding("openai:a", S), finding("codex:b", S), finding("codex:c", R)], I, None),
        ([finding("openai:a", S), finding("openai:a", S, day=8)], S, TWO_TIME_POINTS),
        ([finding("openai:a", S), finding("openai:a", S, day=7.9)], I, None),
        ([finding("openai:a", R), finding("openai:a", R, day=8)], I, None),
        ([finding("openai:a", S), finding("codex:a", S)], I, None),
        ([finding("openai:a", S, version="a-1"), finding("openai:a-1", S, version="a-1")], I, None),
        ([finding("openai:a", S), finding("scripted:bayesian", S)], I, None),
    ],
)
def test_replication(findings, expected, replication):
    verdict, reasons, kind = study_verdict(findings, Thresholds())
    assert (verdict, kind) == (expected, replication)
    assert len(reasons) == len(findings) + 1
