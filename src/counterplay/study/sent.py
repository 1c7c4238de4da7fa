"""What really reached the subject, which may be less than the run asked for."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from counterplay.study.runs import Transcript


def what_was_sent(transcript: Transcript) -> dict[str, Any]:
    """Each distinct setting with its number of replies. The canary, which has no schema, is left out."""
    rows = [row for row in transcript.counted.values() if row.kind != "canary"]
    settings = Counter(row.sent for row in rows if row.sent)
    return {
        "sent": [{**json.loads(sent), "replies": count} for sent, count in sorted(settings.items())],
        "sent_unrecorded": sum(row.sent is None for row in rows),
        "cut_off": sum(row.cut_off or 0 for row in rows),
    }


def notes_on_calls(name: str, run: Mapping[str, Any]) -> list[str]:
    """`run` holds a run's registered settings and its usage."""
    if run["subject"].startswith("scripted:"):
        return [f"{name} is scripted: it tests the study, and says nothing of any model."]
    sent, unrecorded = run["sent"], run["sent_unrecorded"]
    total = unrecorded + sum(each["replies"] for each in sent)

    def count(setting: str, value: object) -> int:
        return sum(each["replies"] for each in sent if each[setting] == value)

    held, without_temperature = count("schema", "enforced"), count("temperature", None)
    unheld = total - unrecorded - held if run["use_schema"] else 0
    servers = sorted({each["server"] or "the default" for each in sent})
    limit = (
        f"The registered limit is {run['max_tokens']} tokens."
        if run["max_tokens"]
        else "No limit is registered."
    )
    applying = {
        f"{name} mixes versions: {', '.join(run['versions'])}.": len(run["versions"]) > 1,
        f"{name} mixes servers: {', '.join(servers)}.": len(servers) > 1,
        f"{name} was held to a JSON schema in {held:,} of {total:,} replies, "
        "where it could not reason aloud.": held,
        f"{name} asked for a JSON schema, which was not enforced in {unheld:,} of {total:,} replies.": unheld,
        f"{name} had the model's default temperature, since 0 could not be set, "
        f"in {without_temperature:,} of {total:,} replies.": without_temperature,
        f"{name} asked for the reasoning effort {run['reasoning']}, which was passed on "
        f"in {count('reasoning', run['reasoning']):,} of {total:,} replies.": run["reasoning"],
        f"{name} had {run['cut_off']:,} replies cut off. {limit}": run["cut_off"] or run["max_tokens"],
        f"{name} has {unrecorded:,} replies from a release that did not record their schema, their "
        "temperature or whether they were cut off.": unrecorded,
    }
    return [note for note, applies in applying.items() if applies]
