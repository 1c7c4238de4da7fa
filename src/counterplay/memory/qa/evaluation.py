"""Many questions: solving, keeping the results, and scoring them."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from counterplay._support.files import StrPath
from counterplay._support.logs import Journal
from counterplay._support.progress import Progress
from counterplay.errors import FileError
from counterplay.llm import LanguageModel, Usage, redact
from counterplay.llm.embedding import DEFAULT_EMBEDDER, Embedder, embedder_beside
from counterplay.memory.asking import Meter, ReplyError
from counterplay.memory.qa.metrics import exact_match, f1, recall_at
from counterplay.memory.qa.questions import Question
from counterplay.memory.qa.solving import Solver
from counterplay.memory.records import MemoryUseError

_FORMAT = {"format": "counterplay-qa", "version": 1}
_FAILURES_IN_A_ROW = 3
_PARAGRAPHS_SHOWN = 5
_PARAGRAPHS_SHOWN_TO_AN_ENCODER = 3


@dataclass(frozen=True)
class Result:
    """`rankings` holds each method's order of the paragraphs. `answer` is None without a language model.

    A question with `faults` had a call with no usable reply. It has no answer, and is never scored.
    """

    question: Question
    rankings: dict[str, list[int]]
    answer: str | None
    faults: list[str]
    prompt_tokens: int
    reply_tokens: int


def evaluate(
    questions: Sequence[Question],
    model: LanguageModel | None = None,
    *,
    embedder: Embedder | str = DEFAULT_EMBEDDER,
    extract: Literal["model", "mentions"] = "model",
    baseline: Literal["bm25", "dense"] | None = None,
    paragraphs: int | None = None,
    log: StrPath | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """Rank each question's paragraphs and, with a `model`, answer it. Results in `log` are reused.

    The graph's facts come from the model, or from the paragraphs' `mentions` of names. The model reads the
    best `paragraphs` by that graph, or by a `baseline`. Three failed questions in a row end the run.
    """
    if extract not in ("model", "mentions") or baseline not in (None, "bm25", "dense"):
        raise MemoryUseError("extract is model or mentions, and a baseline is bm25 or dense")
    if paragraphs is not None and paragraphs < 1:
        raise MemoryUseError("the model must be shown at least one paragraph")
    meter = Meter(model) if model else None
    in_json = getattr(model, "writes_json", True)
    shown = paragraphs or (_PARAGRAPHS_SHOWN if in_json else _PARAGRAPHS_SHOWN_TO_AN_ENCODER)
    solver = Solver(meter, embedder_beside(model, embedder), extract, baseline, shown, in_json)
    journal = _open_log(log, model, solver)
    logged = {entry.get("digest"): entry for entry in journal.entries}
    versions = {version for entry in journal.entries for version in entry.get("versions", ())}
    results: list[Result] = []
    for question in questions:
        digest = hashlib.sha256(repr((question.text, question.paragraphs)).encode()).hexdigest()[:24]
        result = _logged_result(question, logged[digest], log) if digest in logged else None
        if result is None or result.faults:
            solution = asdict(solver.solve(question.text, question.paragraphs))
            usage = meter.take()[1] if meter else Usage()
            solution |= {"prompt_tokens": usage.prompt_tokens, "reply_tokens": usage.reply_tokens}
            used = sorted(meter.versions) if meter else []
            if versions and versions.isdisjoint(used):
                raise FileError(
                    f"{log} logs answers by {min(versions)}, but {min(used)} answers now: "
                    "log to another place"
                )
            logged[digest] = {"id": question.id, "digest": digest, "versions": used, "result": solution}
            journal.add(logged[digest])
            result = Result(question, **solution)
        results.append(result)
        if sum(bool(each.faults) for each in results[-_FAILURES_IN_A_ROW:]) == _FAILURES_IN_A_ROW:
            raise ReplyError(f"{_FAILURES_IN_A_ROW} questions in a row failed: {result.faults[0]}")
        if progress:
            progress(len(results), len(questions))
    return results


def _open_log(log: StrPath | None, model: LanguageModel | None, solver: Solver) -> Journal:
    """Its header holds all that decides a result, but for the question itself."""
    server = getattr(solver.embedder, "base_url", None)
    header = {
        **_FORMAT,
        "brain": model.name if model else None,
        "embedder": solver.embedder.name,
        "embedder_server": server and redact(server).rstrip("/"),
    }
    if model:
        header |= {"extract": solver.extract, "baseline": solver.baseline, "paragraphs": solver.paragraphs}
        header |= getattr(model, "settings", {})
    if not solver.in_json:
        header["reading"] = "hop by hop"
    # The first release had these settings alone, and did not record its servers.
    first = {"extract": "model", "baseline": None, "paragraphs": 5, "max_tokens": None, "reasoning": None}
    unrecorded = {key: header.get(key) for key in ("embedder_server", "server", "model_version")}
    return Journal(None if log is None else Path(log), header, first | unrecorded)


def _logged_result(question: Question, entry: dict[str, Any], log: StrPath | None) -> Result:
    try:
        return Result(question, **entry["result"])
    except (KeyError, TypeError) as error:
        raise FileError(f"{log} has a damaged result for question {question.id}: {error}") from error


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    """Means over the questions that have labels and did not fail: recall at 2 and 5 by method, EM and F1."""
    sound = [result for result in results if not result.faults]
    supported = [result for result in sound if result.question.supporting]
    answered = [(r.answer, r.question) for r in sound if r.answer is not None and r.question.answers]
    summary: dict[str, Any] = {"questions": len(results), "questions_with_support": len(supported)}
    for count in (2, 5):
        summary[f"recall_at_{count}"] = {
            method: fmean(recall_at(count, r.rankings[method], r.question.supporting) for r in supported)
            for method in (supported[0].rankings if supported else ())
        }
    return summary | {
        "em": fmean(exact_match(answer, q.answers) for answer, q in answered) if answered else None,
        "f1": fmean(f1(answer, q.answers, q.dataset) for answer, q in answered) if answered else None,
        "questions_scored": len(answered),
        "failed_questions": len(results) - len(sound),
        "failed_calls": sum(len(result.faults) for result in results),
        "prompt_tokens": sum(result.prompt_tokens for result in results),
        "reply_tokens": sum(result.reply_tokens for result in results),
    }
