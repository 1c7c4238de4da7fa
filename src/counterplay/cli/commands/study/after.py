"""The stages from unsealing on."""

from pathlib import Path
from typing import Annotated

from typer import Option

from counterplay.cli.commands.study.options import Folder, Key, Provisional
from counterplay.cli.commands.study.printing import (
    print_analysis,
    print_result,
    print_status,
    print_verdict,
    write_report,
)
from counterplay.cli.output import JsonFlag, print_json, say


def unseal(
    folder: Folder,
    provisional: Provisional = False,
    key: Key = None,
    despite_changes: Annotated[
        bool, Option("--despite-changes", help="Go on though a file was edited; the integrity gate fails.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Open the labels, once. This ends collection for good.

    Example: counterplay study unseal my-study
    """
    from counterplay import study as stages
    from counterplay.study.behaviour import changed_parts, describe
    from counterplay.study.integrity import changes

    with stages.Study(folder, key=key) as study:
        stages.unseal(study, provisional=provisional, despite_changes=despite_changes)
        for part in changed_parts(study, changes(study, ())):
            say(f"Since registration, {describe(part)}. The report will say so.")
        print_status(study, json)


def analyse(folder: Folder, json: JsonFlag = False) -> None:
    """Compute the measures, gates and verdict, and write report.json.

    Example: counterplay study analyse my-study
    """
    from counterplay import study as stages

    with stages.Study(folder) as study:
        print_analysis(stages.analyse(study), json, brief=False)


def report(folder: Folder, json: JsonFlag = False) -> None:
    """Write report.html and report.json.

    Example: counterplay study report my-study
    """
    from counterplay.study import Study

    with Study(folder) as study:
        document = write_report(study)
    if json:
        print_json(document)
    else:
        print_verdict(document)


def export(
    folder: Folder,
    output: Annotated[
        Path | None, Option("--output", "-o", help=".csv or .jsonl. Default: DIR/calls.csv.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Write one row for each call.

    Example: counterplay study export my-study -o calls.csv
    """
    from counterplay.study import Study
    from counterplay.study.export import export as write_calls

    output = output or folder / "calls.csv"
    with Study(folder) as study:
        print_result(
            {"rows": write_calls(study, output), "file": str(output)},
            json,
            "Wrote {rows:,} rows to {file}",
        )
