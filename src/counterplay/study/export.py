"""One row for each call. While the labels are sealed, a registered run's answers stay blank."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from counterplay._support.files import write_text
from counterplay._support.tables import csv_text
from counterplay.study.analysis import unsealed_truths
from counterplay.study.dataset import Truth
from counterplay.study.errors import StudyError
from counterplay.study.folder import Study
from counterplay.study.runs import Transcript, all_runs, answer_in
from counterplay.study.scoring import label_of
from counterplay.study.store import Stored

_VERSION = 1
_COLUMNS = (
    *("format_version", "run", "role", "subject", "wording", "time", "model_version"),
    *("group", "environment", "arm", "kind", "number", "attempt", "scored"),
    *(
        "environment_kind",
        "family",
        "held_out",
        "twin",
        "label",
        "answer",
        "correct",
        "confidence",
        "chance_of_a",
    ),
    *("used_tools", "prompt_tokens", "reply_tokens", "tokens_estimated", "prompt_sha256", "reply"),
    *("sent", "cut_off"),
)


def export(study: Study, path: Path) -> int:
    """Write CSV or JSON Lines, by the extension, and return the number of rows."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise StudyError(f"cannot export to {path}: its name must end in .csv or .jsonl")
    rows = list(_rows(study))
    if suffix == ".jsonl":
        write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    else:
        # The byte-order mark is what makes a spreadsheet read Arabic as UTF-8.
        write_text(path, "\ufeff" + csv_text([_COLUMNS, *(row.values() for row in rows)], "\r\n"))
    return len(rows)


def _rows(study: Study) -> Iterator[dict[str, Any]]:
    unsealed = unsealed_truths(study)
    truths = unsealed or study._development_truths()
    groups = {environment.id: environment.group for environment in study._environments}
    for run in all_runs(study._store):
        transcript = Transcript(study._store, run)
        dropped = {each.group for each in study._environments if transcript.outstanding(each)}
        for reply in transcript.rows:
            row: dict[str, Any] = {
                "format_version": _VERSION,
                "run": run.name,
                **run.model_dump(),
                **reply._asdict(),
                "time": datetime.fromtimestamp(reply.time, UTC).isoformat(timespec="milliseconds"),
                "model_version": reply.version,
                "group": groups.get(reply.environment),
                "chance_of_a": None,
            }
            if unsealed or not run.registered:
                row |= _revealed(reply, truths)
                row["scored"] = (
                    "label" in row
                    and row["group"] not in dropped
                    and transcript.final(reply.call._replace(attempt=0)) is reply
                )
            yield {column: row.get(column) for column in _COLUMNS}


def _revealed(reply: Stored, truths: Mapping[str, Truth]) -> dict[str, Any]:
    row: dict[str, Any] = {"reply": reply.text, "chance_of_a": reply.chance_of_a}
    if truth := truths.get(reply.environment):
        row |= {
            "environment_kind": truth.kind,
            "family": truth.family,
            "held_out": truth.held_out,
            "twin": truth.twin,
        }
    if truth and reply.kind in ("query", "state"):
        answer, label = answer_in(reply), label_of(truth, reply.call)
        row |= {
            "label": label,
            "answer": answer.letter if answer else "invalid",
            "correct": answer is not None and answer.letter == label,
            "confidence": answer and answer.confidence,
        }
    return row
