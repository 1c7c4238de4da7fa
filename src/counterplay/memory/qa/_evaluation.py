"""Many questions: solving, keeping the results, and scoring them."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from counterplay._files import StrPath
from counterplay._progress import Progress
from counterplay.errors import FileError
from counterplay.llm import LanguageModel
from counterplay.llm._embedding import DEFAULT_EMBEDDER, Embedder, embedder_beside
from counterplay.memory._asking import Meter
from counterplay.memory._journal import Journal
from counterplay.memory.qa._metrics import exact_match, f1, recall_at
from counterplay.memory.qa._questions import Question
from counterplay.memory.qa._solving import solve

_FORMAT = {"format": "counterplay-qa", "version": 1}


@dataclass(frozen=True)
class Result:
    """`rankings` holds each method's order of the paragraphs. `answer` is None without a language model."""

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
    log: StrPath | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """Rank each question's paragraphs and, with a `model`, answer it. Results in `log` are reused."""
    embedder = embedder_beside(model, embedder)
    meter = Meter(model) if model else None
    header = {**_FORMAT, "brain": model.name if model else None, "embedder": embedder.name}
    journal = Journal(None if log is None else Path(log), header)
    logged = {entry.get("digest"): entry for entry in journal.entries}
    results = []
    for question in questions:
        digest = hashlib.sha256(repr((question.text, question.paragraphs)).encode()).hexdigest()[:24]
        if digest not in logged:
            solution = asdict(solve(question.text, question.paragraphs, meter, embedder))
            usage = meter.take()[1] if meter else None
            solution["prompt_tokens"] = usage.prompt_tokens if usage else 0
            solution["reply_tokens"] = usage.reply_tokens if usage else 0
            logged[digest] = {"id": question.id, "digest": digest, "result": solution}
            journal.add(logged[digest])
        try:
            results.append(Result(question, **logged[digest]["result"]))
        except (KeyError, TypeError) as error:
            raise FileError(f"{log} has a damaged result for question {question.id}: {error}") from error
        if progress:
            progress(len(results), len(questions))
    return results


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    """Means over the questions that have labels: recall at 2 and 5 by method, EM and F1."""
    supported = [result for result in results if result.question.supporting]
    answered = [
        (r.answer, r.question.answers) for r in results if r.answer is not None and r.question.answers
    ]
    summary: dict[str, Any] = {"questions": len(results), "questions_with_support": len(supported)}
    for count in (2, 5):
        summary[f"recall_at_{count}"] = {
            method: fmean(recall_at(count, r.rankings[method], r.question.supporting) for r in supported)
            for method in (supported[0].rankings if supported else ())
        }
    return summary | {
        "em": fmean(exact_match(*pair) for pair in answered) if answered else None,
        "f1": fmean(f1(*pair) for pair in answered) if answered else None,
        "failed_calls": sum(len(result.faults) for result in results),
        "prompt_tokens": sum(result.prompt_tokens for result in results),
        "reply_tokens": sum(result.reply_tokens for result in results),
    }
