"""Progress that can be shown to a blind analyst: counts, and nothing about the answers."""

from typing import Any

from counterplay.study.folder import Study
from counterplay.study.prompts import CANARY, question_calls, step_calls
from counterplay.study.runs import Run, Transcript, closing_time
from counterplay.study.sent import what_was_sent


def status(study: Study) -> dict[str, Any]:
    store = study._store
    stage = (
        "unsealed"
        if store.events("unseal")
        else "registered"
        if store.events("registration")
        else "generated"
    )
    return {"stage": stage, "runs": [_progress(study, run) for run in study._registered_runs()]}


def usage_of(transcript: Transcript) -> dict[str, Any]:
    rows = transcript.rows
    return {
        "versions": transcript.versions,
        "replies": len(rows),
        "reminders": sum(row.attempt for row in rows),
        "tool_uses": sum(row.used_tools for row in rows),
        "prompt_tokens": sum(row.prompt_tokens for row in rows),
        "reply_tokens": sum(row.reply_tokens for row in rows),
        "tokens_estimated": any(row.tokens_estimated for row in rows),
        **what_was_sent(transcript),
    }


def _progress(study: Study, run: Run) -> dict[str, Any]:
    store, groups = study._store, list(study._groups().values())
    transcript = Transcript(store, run)
    left = [sum(len(transcript.outstanding(each)) for each in group) for group in groups]
    total = 1 + sum(len([*step_calls(each), *question_calls(each)]) for group in groups for each in group)
    pauses = [event.body for event in store.events("pause", run.name)]
    pause = pauses[-1] if pauses and pauses[-1]["replies"] == len(transcript.rows) else None
    closed = closing_time(store, run) is not None
    return {
        **run.model_dump(),
        "state": "closed" if closed else "paused" if pause else "open" if transcript.rows else "not started",
        "pause": pause["message"] if pause and not closed else None,
        "calls_done": total - sum(left) - bool(transcript.due(CANARY)),
        "calls": total,
        "pairs_done": sum(len(group) == 2 and not count for group, count in zip(groups, left, strict=True)),
        "pairs": sum(len(group) == 2 for group in groups),
        **usage_of(transcript),
    }
