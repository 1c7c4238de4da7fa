"""The stages that collect replies."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from counterplay.cli.commands.study.options import Calling, Folder, Key
from counterplay.cli.commands.study.printing import announce, exit_after, print_result, print_status
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.output import JsonFlag, print_table


@with_option_groups
def run(
    *,
    folder: Folder,
    subjects: Annotated[list[str] | None, Option("--subject", help="Only this subject's runs.")] = None,
    key: Key = None,
    calling: Calling,
    json: JsonFlag = False,
) -> None:
    """Collect the registered runs, or resume them.

    Example: counterplay study run my-study --max-calls 500
    """
    from counterplay.study import Study, stages

    with Study(folder, key=key) as study:
        pauses = calling.collect(study, stages.runs_to_collect(study, subjects or ()), subjects or ())
        print_status(study, json)
    exit_after(pauses)


def status(folder: Folder, json: JsonFlag = False) -> None:
    """Show progress, and nothing that would unblind.

    Example: counterplay study status my-study
    """
    from counterplay.study import Study

    with Study(folder) as study:
        print_status(study, json)


def close(
    folder: Folder, run: Annotated[str, Option(help="The run's name.")], json: JsonFlag = False
) -> None:
    """End a run that cannot be finished. Pairs with a missing call are dropped.

    Example: counterplay study close my-study --run run-2
    """
    from counterplay.study import Study
    from counterplay.study.registration import close_run

    with Study(folder) as study:
        close_run(study, run)
        print_status(study, json)


@with_option_groups
def arabic(
    *,
    folder: Annotated[Path, Argument(metavar="DIR", help="A study's folder, or any folder for the replies.")],
    subject: Annotated[str, Option(help="openai:MODEL, local:MODEL, codex:MODEL or cmd:COMMAND.")],
    items: Annotated[Path | None, Option(help="JSON Lines. Default: six model-written examples.")] = None,
    field: Annotated[
        list[str] | None, Option(help="FIELD=NAME, where your file calls a field otherwise.")
    ] = None,
    calling: Calling,
    json: JsonFlag = False,
) -> None:
    """Score a subject on a file of Arabic business items.

    Example: counterplay study arabic my-study --subject openai:my-model --items ar_biz_eval_v1.jsonl
    """
    from counterplay.study import stages
    from counterplay.study.report import tables

    if not all("=" in each for each in field or ()):
        raise typer.BadParameter("write FIELD=NAME, such as prompt=question", param_hint="--field")
    fields = dict(each.split("=", 1) for each in field or ())
    with calling.keywords("items") as options:
        outcome, result = stages.score_arabic_set(
            folder,
            items,
            fields,
            subject,
            max_tokens=calling.max_tokens,
            reasoning=calling.reasoning,
            **options,
        )
    print_result(result, json, "Items: {items}. Not yet answered: {missing}.")
    if not json:
        print_table(*tables.arabic_set([result]))
    exit_after(announce("the set", outcome.pause))
