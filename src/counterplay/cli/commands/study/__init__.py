"""`counterplay study`: the twin-environment study, stage by stage or all at once."""

from typing import Any

import typer

from counterplay.cli.commands.study import after, before, during
from counterplay.cli.commands.study.options import (
    Calling,
    Families,
    Folder,
    Key,
    Provisional,
    Registering,
    Seed,
    Subjects,
    Twins,
    TwinsOption,
    refuse,
)
from counterplay.cli.commands.study.printing import exit_after, print_analysis, print_status, write_report
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.output import JsonFlag, progress, say


def register(app: typer.Typer) -> None:
    study = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    commands = (
        all_,
        before.generate,
        before.pilot,
        before.register_,
        during.run,
        during.status,
        during.close,
        after.unseal,
        after.analyse,
        after.report,
        after.export,
        before.power,
        during.arabic,
    )
    for command in commands:
        study.command(command.__name__.rstrip("_"))(command)
    summary = "Test whether a language model can predict what an action does."
    example = "Example: counterplay study all demo --subject scripted:bayesian --provisional"
    app.add_typer(study, name="study", help=f"{summary}\n\n{example}")


@with_option_groups
def all_(
    *,
    folder: Folder,
    subjects: Subjects,
    seed: Seed = None,
    provisional: Provisional = False,
    key: Key = None,
    twins: TwinsOption = None,
    families: Families = None,
    registering: Registering,
    calling: Calling,
    json: JsonFlag = False,
) -> None:
    """Do every stage that is still to do. It unseals once two runs have closed.

    Example: counterplay study all demo --subject scripted:bayesian --seed 1 --provisional
    """
    from counterplay.study import stages

    vgdl = None if twins is None else twins is Twins.VGDL
    if vgdl:
        refuse("--twins finite", {"--families": families, "--arabic": registering.arabic})
    with progress("pairs") as made:
        study = stages.open_or_create(folder, subjects, seed, families or (), key, vgdl=vgdl, progress=made)
    with study:
        names = registering.register(study, subjects, calling)
        pauses = calling.collect(study, names, subjects)
        if obstacle := stages.unseal_if_ready(study, names, provisional=provisional):
            say(f"Stopped before unsealing: {obstacle}")
            undecided: dict[str, Any] = {
                "run_result": None,
                "study_verdict": "INSUFFICIENT",
                "p": {},
                "gates": {},
            }
            print_status(study, json, {**undecided, "reasons": [f"Not unsealed: {obstacle}"]})
            exit_after(pauses)
        else:
            print_analysis(write_report(study), json, brief=True)
