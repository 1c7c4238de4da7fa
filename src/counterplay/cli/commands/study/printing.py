"""What the stages print, and how they exit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import typer

from counterplay.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from counterplay.study import Study
    from counterplay.study.caller import Pause


def print_result(document: dict[str, Any], json: bool, sentence: str) -> None:
    if json:
        print_json(document)
    else:
        print(sentence.format_map(document))


def print_status(study: "Study", json: bool, leading: dict[str, Any] | None = None) -> None:
    from counterplay.study.report import tables
    from counterplay.study.status import status

    document = status(study)
    print_result({**(leading or {}), **document}, json, "The study is {stage}.")
    if not json and document["runs"]:
        print_table(*tables.progress(document))
        for run in document["runs"]:
            if run["pause"]:
                print(f"{run['name']} paused: {run['pause']}")


def print_analysis(document: dict[str, Any], json: bool, *, brief: bool) -> None:
    from counterplay.study.report import tables

    if json:
        # With no times or hashes, `all` prints the same document for the same seed.
        print_json(
            {key: value for key, value in document.items() if not brief or key not in ("log", "hashes")}
        )
        return
    print_verdict(document)
    for run in document["runs"]:
        print(f"\n{run['name']} ({run['subject']}, {run['wording']} wording): {run['run_result']}")
        print(*(f"  {reason}" for reason in run["reasons"]), sep="\n", end="\n\n")
        for table in [tables.arms] if brief else [tables.arms, tables.contrasts, tables.gates]:
            print_table(*table(run))


def print_verdict(document: dict[str, Any]) -> None:
    from counterplay.study.report import tables

    print(f"Study verdict: {document['study_verdict']}. {document['meaning']}")
    print(*(f"  {reason}" for reason in document["reasons"]), sep="\n")
    for caution in tables.cautions(document):
        print(f"  {caution}")
    if document["not_run"]:
        print(f"  Not run: {', '.join(document['not_run'])}.")


def write_report(study: "Study") -> dict[str, Any]:
    from counterplay._support.files import write_text
    from counterplay.study import analyse
    from counterplay.study.report.page import study_page

    document = analyse(study)
    write_text(study.folder / "report.html", study_page(document))
    say(f"Wrote {study.folder / 'report.html'} and report.json.")
    return document


def announce(name: str, pause: "Pause | None") -> list["Pause"]:
    from counterplay.study.caller import local_time

    if pause is None:
        return []
    when = f" after {local_time(pause.until)}" if pause.until else ""
    sleep = ", or add --wait" if pause.until or pause.cause == "quota" else ""
    say(f"Paused {name}: {pause.message}\nEvery reply is stored. Repeat the command{when} to resume{sleep}.")
    return [pause]


def exit_after(pauses: Sequence["Pause"]) -> None:
    if any(pause.cause in ("quota", "outage", "version") for pause in pauses):
        raise typer.Exit(1)
