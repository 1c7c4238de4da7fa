"""The stages before collection."""

from pathlib import Path
from typing import Annotated

from typer import Option

from counterplay.cli.commands.study.options import (
    Calling,
    Families,
    Folder,
    Key,
    Registering,
    Schema,
    Seed,
    Subject,
    Subjects,
    Twins,
    TwinsOption,
    refuse,
)
from counterplay.cli.commands.study.printing import announce, exit_after, print_result, print_status
from counterplay.cli.model_options import ModelOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.output import JsonFlag, print_table, progress, say


def generate(
    folder: Folder,
    seed: Seed = None,
    key: Key = None,
    twins: TwinsOption = None,
    pairs: Annotated[int | None, Option(min=1, help="Pairs of games for each template. Default: 4.")] = None,
    families: Families = None,
    trials: Annotated[int, Option(help="Trials in A2, and records in all of A3.")] = 20,
    distractor: Annotated[bool, Option(help="Give twins an unrelated coin variable.")] = True,
    explicit_mechanisms: Annotated[
        bool, Option("--explicit-mechanisms", help="In A1, also say what each intervention can reach.")
    ] = False,
    independent_records: Annotated[
        bool,
        Option("--independent-records", help="Draw each twin's records apart, and test that they agree."),
    ] = False,
    after: Annotated[list[Path] | None, Option(help="An earlier attempt's folder, to be reported.")] = None,
    json: JsonFlag = False,
) -> None:
    """Draw the environments and seal their labels.

    Example: counterplay study generate my-study
    """
    from counterplay import study as stages

    if twins is Twins.VGDL:
        remedies = {
            "--trials": trials != 20,
            "--no-distractor": not distractor,
            "--independent-records": independent_records,
        }
        refuse(
            "--twins finite",
            {"--families": families, "--explicit-mechanisms": explicit_mechanisms, **remedies},
        )
        with progress("pairs") as advance:
            dataset = stages.generate_vgdl(seed, pairs=pairs or 4, progress=advance)
    else:
        refuse("--twins vgdl", {"--pairs": pairs})
        dataset = stages.generate(
            seed,
            families=families or (),
            trials=trials,
            distractor=distractor,
            explicit_mechanisms=explicit_mechanisms,
            independent_records=independent_records,
        )
    with stages.Study.create(folder, dataset, key=key, after=after or ()) as study:
        made = {
            "environments": len(dataset.environments),
            "pairs": len(dataset.equivalence),
            "key": str(study.key_file),
        }
    print_result(
        made, json, "Wrote {environments} environments. Keep the key, which alone opens their labels: {key}"
    )


@with_option_groups
def pilot(
    *,
    folder: Folder,
    subject: Subject,
    pairs: Annotated[
        int | None, Option(min=1, help="Use only this many pairs, and as many controls.")
    ] = None,
    arabic: Annotated[bool, Option("--arabic", help="Use the Arabic business wording.")] = False,
    schema: Schema = False,
    calling: Calling,
    json: JsonFlag = False,
) -> None:
    """Try a subject on the development environments. A pilot gives no verdict.

    Example: counterplay study pilot my-study --subject scripted:correlation --pairs 2
    """
    from counterplay.study import Study
    from counterplay.study.pilot import pilot as run_pilot
    from counterplay.study.report import tables

    with Study(folder) as study, calling.keywords("pilot") as options:
        wording = "arabic" if arabic else "neutral"
        outcome, result = run_pilot(
            study,
            subject,
            pairs=pairs,
            wording=wording,
            use_schema=schema,
            max_tokens=calling.max_tokens,
            reasoning=calling.reasoning,
            **options,
        )
    print_result(
        result, json, "Pilot of {subject}. Complete pairs: {pairs}. Spent steps: {spent_steps}. No verdict."
    )
    if not json:
        print_table(*tables.pilot(result))
        for note in result["notes"]:
            print(note)
    exit_after(announce(result["run"], outcome.pause))


@with_option_groups
def register_(
    *,
    folder: Folder,
    subjects: Subjects,
    registering: Registering,
    model: ModelOptions,
    json: JsonFlag = False,
) -> None:
    """Freeze the study by its hashes, and name the runs.

    The hashes are of thresholds, prompts, data, and what the code does.

    Example: counterplay study register my-study --subject scripted:bayesian --subject scripted:coin
    """
    from counterplay.study import Study

    with Study(folder) as study:
        registering.register(study, subjects, model)
        say(f"Publish {folder / 'registration.json'} before you collect.")
        print_status(study, json)


def power(
    simulations: Annotated[int, Option(help="Simulated studies in each cell.")] = 20_000,
    seed: Annotated[int, Option(min=0, help="The simulation's seed.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Simulate the design's power and false-positive rate.

    Example: counterplay study power --simulations 2000
    """
    from counterplay.study.power import power_table
    from counterplay.study.report import tables

    with progress("scenarios") as advance:
        table = power_table(simulations, seed, advance)
    document = {"simulations": simulations, "rows": table}
    print_result(
        document, json, "{simulations:,} simulations in each cell. Cells read mirrored / independent."
    )
    if not json:
        print_table(*tables.power(table))
