"""A user's Arabic business items: loading, asking and scoring. They never touch the hypotheses."""

import functools
import json
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from counterplay._support.files import StrPath, read_text
from counterplay.errors import FileError
from counterplay.llm import Reply, Request, open_model, redact
from counterplay.study.caller import Caller, Limits, accept_latest_version
from counterplay.study.collection import Listener, Outcome
from counterplay.study.documents import canonical
from counterplay.study.errors import StudyError
from counterplay.study.prompts import Call
from counterplay.study.runs import Run, Transcript, all_runs
from counterplay.study.store import Store, sha256
from counterplay.study.text_scores import chrf, exact_match, token_f1, words

EXAMPLE = Path(__file__).with_name("arabic_example.jsonl")

_FIELDS = ("id", "task", "prompt", "references")
_EXPECTED_ITEMS = 41
_SCORERS = {
    "intent": ("exact match", exact_match),
    "qa": ("token F1", token_f1),
    "translation": ("chrF", chrf),
}
_TASK_NAMES = {"question answering": "qa", "intent classification": "intent", "translate": "translation"}


@dataclass(frozen=True)
class Item:
    id: str
    task: str
    prompt: str
    references: tuple[str, ...]


def load_items(path: StrPath, fields: Mapping[str, str] | None = None) -> list[Item]:
    """Read JSON Lines. `fields` gives the file's own name for id, task, prompt or references."""
    names = {**{field: field for field in _FIELDS}, **(fields or {})}
    if unknown := set(names) - set(_FIELDS):
        raise StudyError(f"there is no field {min(unknown)!r} to map; the fields are {', '.join(_FIELDS)}")
    items: dict[str, Item] = {}
    for number, line in enumerate(read_text(path, max_bytes=20_000_000).split("\n"), 1):
        if not line.strip():
            continue
        try:
            item = _item(json.loads(line), names)
        except (json.JSONDecodeError, RecursionError):
            raise FileError(
                f"{path}, line {number}: not JSON; the file needs one object on each line"
            ) from None
        except ValueError as error:
            raise FileError(f"{path}, line {number}: {error}") from None
        if items.setdefault(item.id, item) is not item:
            raise FileError(f"{path}, line {number}: the id {item.id!r} appears twice")
    if not items:
        raise FileError(f"{path} holds no items")
    if len(items) != _EXPECTED_ITEMS:
        message = (
            f"warning: {Path(path).name} has {len(items)} items, and the protocol's set has {_EXPECTED_ITEMS}"
        )
        warnings.warn(message, stacklevel=2)
    return list(items.values())


def _item(record: Any, names: Mapping[str, str]) -> Item:
    if not isinstance(record, dict):
        raise ValueError("not a JSON object; the file needs one on each line")
    for field, name in names.items():
        if record.get(name) is None:
            raise ValueError(f"no {name!r}; if it has another name, pass --field {field}=NAME")
    identifier, task, prompt, references = (record[names[field]] for field in _FIELDS)
    spelled = " ".join(words(str(task).replace("_", " ")))
    if (task_name := _TASK_NAMES.get(spelled, spelled)) not in _SCORERS:
        raise ValueError(f"the task {task!r} is not one of {', '.join(_SCORERS)}")
    if not isinstance(prompt, str) or not prompt.strip():
        raise ValueError("the prompt must be text")
    references = references if isinstance(references, list) else [references]
    if not references or not all(type(each) in (str, int, float) and words(str(each)) for each in references):
        raise ValueError("the references must be one or more texts")
    return Item(str(identifier).strip(), task_name, prompt, tuple(map(str, references)))


def score_items(items: Sequence[Item], replies: Mapping[str, str]) -> dict[str, Any]:
    """Each reply against its best reference. An item with no reply is missing, not wrong."""
    scores = {
        item.id: max(_SCORERS[item.task][1](replies[item.id], reference) for reference in item.references)
        for item in items
        if item.id in replies
    }
    tasks = {}
    for task, (metric, _) in _SCORERS.items():
        if values := [scores[item.id] for item in items if item.task == task and item.id in scores]:
            tasks[task] = {"metric": metric, "n": len(values), "score": fmean(values)}
    return {"items": len(items), "missing": len(items) - len(scores), "tasks": tasks, "scores": scores}


def run_items(
    folder: Path,
    name: str,
    items: Sequence[Item],
    subject: str,
    *,
    max_tokens: int | None,
    limits: Limits,
    listener: Listener,
    base_url: str | None = None,
    timeout: float | None = None,
    reasoning: str | None = None,
) -> tuple[Outcome, dict[str, Any]]:
    """Ask what is not yet stored in `folder`, and score all that is."""
    model = open_model(
        subject, concurrency=limits.concurrency, base_url=base_url, timeout=timeout, reasoning=reasoning
    )
    asked = [redact(subject), max_tokens, [(item.id, item.prompt) for item in items]]
    identity = sha256(canonical([*asked, reasoning] if reasoning else asked))
    run = Run(
        name=f"items-{identity[:8]}",
        role="arabic-set",
        subject=redact(subject),
        wording="arabic",
        max_tokens=max_tokens,
        reasoning=reasoning,
    )
    calls = [Call("", "", "item", number) for number in range(len(items))]
    with closing(Store(folder)) as store, store.locked(run.name):
        if run not in all_runs(store):
            store.log("run", run.model_dump(), run.name)
        transcript = Transcript(store, run)
        if limits.accept_version:
            transcript = accept_latest_version(store, transcript)
        caller = Caller(store, transcript, model, limits, listener.say)

        def ask(call: Call) -> None:
            if transcript.due(call) and caller.make(
                call, Request(items[call.number].prompt, max_tokens=max_tokens)
            ):
                listener.advance(len(transcript.counted), len(calls))

        listener.say(f"{run.subject}: {len(calls) - len(transcript.counted):,} calls to make")
        caller.finish(functools.partial(ask, call) for call in calls)
        caller.log_pause()
        replies = {
            items[call.number].id: "" if row.used_tools else Reply(row.text).answer
            for call, row in transcript.counted.items()
        }
        result = {
            "file": name,
            "subject": run.subject,
            "versions": transcript.versions,
            **score_items(items, replies),
        }
        store.log("arabic-set", result, run.name)
    return Outcome(caller.calls, caller.pause), result
