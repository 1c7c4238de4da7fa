"""`counterplay study`: the twin-environment study, stage by stage or all at once."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from counterplay.cli.output import JsonFlag, print_json, print_table, progress

if TYPE_CHECKING:
    from counterplay.study import Limits, Listener, Pause, Study

_SUBJECTS = "openai:MODEL, local:MODEL, codex:MODEL, cmd:COMMAND or scripted:NAME."


class _Twins(StrEnum):
    FINITE = "finite"
    VGDL = "vgdl"


Twins = Annotated[
    _Twins | None, Option(help="The protocol's finite models (the default), or pairs of games (exploratory).")
]
Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]
Subject = Annotated[str, Option(help=_SUBJECTS)]
Subjects = Annotated[list[str], Option("--subject", help=f"{_SUBJECTS} Repeat it for a second run.")]
Seed = Annotated[int | None, Option(min=0, help="Make the data repeatable; it also regenerates the labels.")]
Key = Annotated[Path | None, Option(help="The secret's file, outside DIR. Default: your data folder.")]
Families = Annotated[list[Path] | None, Option(help="A JSON file of further families.")]
Arabic = Annotated[bool, Option("--arabic", help="Add a run of each subject in Arabic business wording.")]
Schema = Annotated[bool, Option("--schema", help="Hold replies to a JSON schema. For small models.")]
MaxTokens = Annotated[int | None, Option(min=1, help="The longest reply, where the back end has a limit.")]
Corpus = Annotated[list[Path] | None, Option(help="Text, JSON or JSON Lines to check for contamination.")]
Embedder = Annotated[str | None, Option(help="An embedding model for that check.")]
Provisional = Annotated[bool, Option("--provisional", help="Unseal after one run, and never add a second.")]
MaxCalls = Annotated[int | None, Option(min=0, help="Pause after this many calls; 0 only prints the cost.")]
Concurrency = Annotated[int, Option(min=1, max=64, help="Calls in flight at once.")]
Wait = Annotated[bool, Option("--wait", help="Sleep until a quota resets, instead of pausing.")]
AcceptVersion = Annotated[bool, Option("--accept-version", help="Go on with the model's changed version.")]
BaseUrl = Annotated[str | None, Option(help="An OpenAI-compatible server. Default: OPENAI_BASE_URL.")]
Timeout = Annotated[float, Option(min=0.01, help="Seconds to wait for one reply.")]


def register(app: typer.Typer) -> None:
    study = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    commands = (
        all_,
        generate,
        pilot,
        register_,
        run,
        status,
        close,
        unseal,
        analyse,
        report,
        export,
        power,
        arabic,
    )
    for command in commands:
        study.command(command.__name__.rstrip("_"))(command)
    summary = "Test whether a language model can predict what an action does."
    example = "Example: counterplay study all demo --subject scripted:bayesian --provisional"
    app.add_typer(study, name="study", help=f"{summary}\n\n{example}")


def all_(
    folder: Folder,
    subjects: Subjects,
    seed: Seed = None,
    provisional: Provisional = False,
    key: Key = None,
    twins: Twins = None,
    families: Families = None,
    arabic: Arabic = False,
    schema: Schema = False,
    max_tokens: MaxTokens = None,
    corpus: Corpus = None,
    embedder: Embedder = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 4,
    wait: Wait = False,
    accept_version: AcceptVersion = False,
    base_url: BaseUrl = None,
    timeout: Timeout = 300,
    json: JsonFlag = False,
) -> None:
    """Do every stage that is still to do. It unseals once two runs have closed.

    Example: counterplay study all demo --subject scripted:bayesian --seed 1 --provisional
    """
    from counterplay import study as stages
    from counterplay.study import _chain

    limits = stages.Limits(max_calls, concurrency, wait, accept_version)
    vgdl = None if twins is None else twins is _Twins.VGDL
    if vgdl:
        _refuse("--twins finite", {"--families": families, "--arabic": arabic})
    with progress("pairs") as made:
        study = _chain.open_or_create(folder, subjects, seed, families or (), key, vgdl=vgdl, progress=made)
    with study:
        names = _register(study, subjects, arabic, schema, max_tokens, corpus, embedder)
        pauses = _collect(study, names, subjects, _Calling(limits, base_url, timeout))
        if obstacle := _chain.unseal_if_ready(study, names, provisional=provisional):
            _say(f"Stopped before unsealing: {obstacle}")
            undecided: dict[str, Any] = {
                "run_result": None,
                "study_verdict": "INSUFFICIENT",
                "p": {},
                "gates": {},
            }
            _print_status(study, json, {**undecided, "reasons": [f"Not unsealed: {obstacle}"]})
            _exit_after(pauses)
        else:
            _print_analysis(_write_report(study), json, brief=True)


def generate(
    folder: Folder,
    seed: Seed = None,
    key: Key = None,
    twins: Twins = None,
    pairs: Annotated[int | None, Option(min=1, help="Pairs of games for each template. Default: 4.")] = None,
    families: Families = None,
    trials: Annotated[int, Option(help="Trials in A2, and records in all of A3.")] = 20,
    distractor: Annotated[bool, Option(help="Give twins an unrelated coin variable.")] = True,
    explicit_mechanisms: Annotated[
        bool, Option("--explicit-mechanisms", help="In A1, also say what each intervention can reach.")
    ] = False,
    after: Annotated[list[Path] | None, Option(help="An earlier attempt's folder, to be reported.")] = None,
    json: JsonFlag = False,
) -> None:
    """Draw the environments and seal their labels.

    Example: counterplay study generate my-study
    """
    from counterplay import study as stages

    if twins is _Twins.VGDL:
        remedies = {"--trials": trials != 20, "--no-distractor": not distractor}
        _refuse(
            "--twins finite",
            {"--families": families, "--explicit-mechanisms": explicit_mechanisms, **remedies},
        )
        with progress("pairs") as advance:
            dataset = stages.generate_vgdl(seed, pairs=pairs or 4, progress=advance)
    else:
        _refuse("--twins vgdl", {"--pairs": pairs})
        dataset = stages.generate(
            seed,
            families=families or (),
            trials=trials,
            distractor=distractor,
            explicit_mechanisms=explicit_mechanisms,
        )
    with stages.Study.create(folder, dataset, key=key, after=after or ()) as study:
        made = {
            "environments": len(dataset.environments),
            "pairs": len(dataset.equivalence),
            "key": str(study.key_file),
        }
    _print(
        made, json, "Wrote {environments} environments. Keep the key, which alone opens their labels: {key}"
    )


def pilot(
    folder: Folder,
    subject: Subject,
    pairs: Annotated[
        int | None, Option(min=1, help="Use only this many pairs, and as many controls.")
    ] = None,
    arabic: Annotated[bool, Option("--arabic", help="Use the Arabic business wording.")] = False,
    schema: Schema = False,
    max_tokens: MaxTokens = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 4,
    wait: Wait = False,
    accept_version: AcceptVersion = False,
    base_url: BaseUrl = None,
    timeout: Timeout = 300,
    json: JsonFlag = False,
) -> None:
    """Try a subject on the development environments. A pilot gives no verdict.

    Example: counterplay study pilot my-study --subject scripted:correlation --pairs 2
    """
    from counterplay.report import study_tables
    from counterplay.study import Limits, Study, _pilot

    calling = _Calling(Limits(max_calls, concurrency, wait, accept_version), base_url, timeout)
    with Study(folder) as study, calling.options("pilot") as options:
        wording = "arabic" if arabic else "neutral"
        outcome, result = _pilot.pilot(
            study, subject, pairs=pairs, wording=wording, use_schema=schema, max_tokens=max_tokens, **options
        )
    _print(
        result, json, "Pilot of {subject}. Complete pairs: {pairs}. Spent steps: {spent_steps}. No verdict."
    )
    if not json:
        print_table(*study_tables.pilot(result))
    _exit_after(_announced(result["run"], outcome.pause))


def register_(
    folder: Folder,
    subjects: Subjects,
    arabic: Arabic = False,
    schema: Schema = False,
    max_tokens: MaxTokens = None,
    corpus: Corpus = None,
    embedder: Embedder = None,
    json: JsonFlag = False,
) -> None:
    """Freeze code, thresholds, prompts and data by their hashes, and name the runs.

    Example: counterplay study register my-study --subject scripted:bayesian --subject scripted:coin
    """
    from counterplay.study import Study

    with Study(folder) as study:
        _register(study, subjects, arabic, schema, max_tokens, corpus, embedder)
        _say(f"Publish {folder / 'registration.json'} before you collect.")
        _print_status(study, json)


def run(
    folder: Folder,
    subjects: Annotated[list[str] | None, Option("--subject", help="Only this subject's runs.")] = None,
    key: Key = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 4,
    wait: Wait = False,
    accept_version: AcceptVersion = False,
    base_url: BaseUrl = None,
    timeout: Timeout = 300,
    json: JsonFlag = False,
) -> None:
    """Collect the registered runs, or resume them.

    Example: counterplay study run my-study --max-calls 500
    """
    from counterplay.study import Limits, Study, _chain

    calling = _Calling(Limits(max_calls, concurrency, wait, accept_version), base_url, timeout)
    with Study(folder, key=key) as study:
        pauses = _collect(study, _chain.runs_to_collect(study, subjects or ()), subjects or (), calling)
        _print_status(study, json)
    _exit_after(pauses)


def status(folder: Folder, json: JsonFlag = False) -> None:
    """Show progress, and nothing that would unblind.

    Example: counterplay study status my-study
    """
    from counterplay.study import Study

    with Study(folder) as study:
        _print_status(study, json)


def close(
    folder: Folder, run: Annotated[str, Option(help="The run's name.")], json: JsonFlag = False
) -> None:
    """End a run that cannot be finished. Pairs with a missing call are dropped.

    Example: counterplay study close my-study --run run-2
    """
    from counterplay.study import Study, close_run

    with Study(folder) as study:
        close_run(study, run)
        _print_status(study, json)


def unseal(
    folder: Folder,
    provisional: Provisional = False,
    key: Key = None,
    despite_changes: Annotated[
        bool, Option("--despite-changes", help="Go on though a hash differs; the integrity gate fails.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Open the labels, once. This ends collection for good.

    Example: counterplay study unseal my-study
    """
    from counterplay import study as stages

    with stages.Study(folder, key=key) as study:
        stages.unseal(study, provisional=provisional, despite_changes=despite_changes)
        _print_status(study, json)


def analyse(folder: Folder, json: JsonFlag = False) -> None:
    """Compute the measures, gates and verdict, and write report.json.

    Example: counterplay study analyse my-study
    """
    from counterplay import study as stages

    with stages.Study(folder) as study:
        _print_analysis(stages.analyse(study), json, brief=False)


def report(folder: Folder, json: JsonFlag = False) -> None:
    """Write report.html and report.json.

    Example: counterplay study report my-study
    """
    from counterplay.study import Study

    with Study(folder) as study:
        document = _write_report(study)
    if json:
        print_json(document)
    else:
        _print_verdict(document)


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
    from counterplay.study import Study, _export

    output = output or folder / "calls.csv"
    with Study(folder) as study:
        _print(
            {"rows": _export.export(study, output), "file": str(output)},
            json,
            "Wrote {rows:,} rows to {file}",
        )


def power(
    simulations: Annotated[int, Option(help="Simulated studies in each cell.")] = 20_000,
    seed: Annotated[int, Option(min=0, help="The simulation's seed.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Simulate the design's power and false-positive rate.

    Example: counterplay study power --simulations 2000
    """
    from counterplay.report import study_tables
    from counterplay.study._power import power_table

    with progress("scenarios") as advance:
        table = power_table(simulations, seed, advance)
    document = {"simulations": simulations, "rows": table}
    _print(document, json, "{simulations:,} simulations in each cell. Cells read mirrored / independent.")
    if not json:
        print_table(*study_tables.power(table))


def arabic(
    folder: Annotated[Path, Argument(metavar="DIR", help="A study's folder, or any folder for the replies.")],
    subject: Annotated[str, Option(help="openai:MODEL, local:MODEL, codex:MODEL or cmd:COMMAND.")],
    items: Annotated[Path | None, Option(help="JSON Lines. Default: six model-written examples.")] = None,
    field: Annotated[
        list[str] | None, Option(help="FIELD=NAME, where your file calls a field otherwise.")
    ] = None,
    max_tokens: MaxTokens = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 4,
    wait: Wait = False,
    accept_version: AcceptVersion = False,
    base_url: BaseUrl = None,
    timeout: Timeout = 300,
    json: JsonFlag = False,
) -> None:
    """Score a subject on a file of Arabic business items.

    Example: counterplay study arabic my-study --subject openai:my-model --items ar_biz_eval_v1.jsonl
    """
    from counterplay.report import study_tables
    from counterplay.study import Limits, _chain

    if not all("=" in each for each in field or ()):
        raise typer.BadParameter("write FIELD=NAME, such as prompt=question", param_hint="--field")
    fields = dict(each.split("=", 1) for each in field or ())
    calling = _Calling(Limits(max_calls, concurrency, wait, accept_version), base_url, timeout)
    with calling.options("items") as options:
        outcome, result = _chain.score_arabic_set(
            folder, items, fields, subject, max_tokens=max_tokens, **options
        )
    _print(result, json, "Items: {items}. Not yet answered: {missing}.")
    if not json:
        print_table(*study_tables.arabic_set([result]))
    _exit_after(_announced("the set", outcome.pause))


@dataclass(frozen=True)
class _Calling:
    limits: "Limits"
    base_url: str | None
    timeout: float

    @contextmanager
    def options(self, label: str) -> Iterator[dict[str, Any]]:
        with _listening(label) as listener:
            yield {
                "limits": self.limits,
                "listener": listener,
                "base_url": self.base_url,
                "timeout": self.timeout,
            }

    def after(self, calls: int) -> "_Calling":
        left = None if self.limits.max_calls is None else self.limits.max_calls - calls
        return replace(self, limits=replace(self.limits, max_calls=left))


def _refuse(needed: str, options: dict[str, object]) -> None:
    for name, is_given in options.items():
        if is_given:
            raise typer.BadParameter(f"it needs {needed}", param_hint=name)


@contextmanager
def _listening(label: str) -> Iterator["Listener"]:
    from counterplay.study import Listener

    with progress(label) as advance:
        yield Listener(_say, advance)


def _register(
    study: "Study",
    subjects: list[str],
    arabic: bool,
    schema: bool,
    max_tokens: int | None,
    corpora: list[Path] | None,
    embedder_name: str | None,
) -> list[str]:
    from counterplay import study as stages
    from counterplay.llm.embedding import open_embedder
    from counterplay.study._contamination import check_corpus, read_corpus

    if embedder_name and not corpora:
        raise typer.BadParameter("an embedder needs a --corpus to compare with", param_hint="--embedder")
    documents = [(path.name, read_corpus(path)) for path in corpora or ()]
    embedder = open_embedder(embedder_name) if embedder_name else None
    names = stages.register(study, subjects, arabic=arabic, use_schema=schema, max_tokens=max_tokens)
    for name, texts in documents:
        with _listening("passages") as listener:
            check_corpus(study, name, texts, embedder, listener)
    return names


def _collect(
    study: "Study", names: Sequence[str], subjects: Sequence[str], calling: _Calling
) -> list["Pause"]:
    from counterplay.llm import redact
    from counterplay.study import collect

    # The stored name of a command has had its keys taken out, so the one just typed is used.
    typed = {redact(subject): subject for subject in subjects}
    pauses = []
    for name in names:
        with calling.options(name) as options:
            outcome = collect(study, name, typed.get(study._run(name).subject), **options)
        pauses += _announced(name, outcome.pause)
        calling = calling.after(outcome.calls)
    return pauses


def _announced(name: str, pause: "Pause | None") -> list["Pause"]:
    from counterplay.study._caller import local_time

    if pause is None:
        return []
    when = f" after {local_time(pause.until)}" if pause.until else ""
    sleep = ", or add --wait" if pause.until or pause.cause == "quota" else ""
    _say(f"Paused {name}: {pause.message}\nEvery reply is stored. Repeat the command{when} to resume{sleep}.")
    return [pause]


def _exit_after(pauses: Sequence["Pause"]) -> None:
    if any(pause.cause in ("quota", "outage", "version") for pause in pauses):
        raise typer.Exit(1)


def _write_report(study: "Study") -> dict[str, Any]:
    from counterplay._files import write_text
    from counterplay.report.study import study_page
    from counterplay.study import analyse

    document = analyse(study)
    write_text(study.folder / "report.html", study_page(document))
    _say(f"Wrote {study.folder / 'report.html'} and report.json.")
    return document


def _print_analysis(document: dict[str, Any], json: bool, *, brief: bool) -> None:
    from counterplay.report import study_tables

    if json:
        # With no times or hashes, `all` prints the same document for the same seed.
        print_json(
            {key: value for key, value in document.items() if not brief or key not in ("log", "hashes")}
        )
        return
    _print_verdict(document)
    for run in document["runs"]:
        print(f"\n{run['name']} ({run['subject']}, {run['wording']} wording): {run['run_result']}")
        print(*(f"  {reason}" for reason in run["reasons"]), sep="\n", end="\n\n")
        tables = (
            [study_tables.arms] if brief else [study_tables.arms, study_tables.contrasts, study_tables.gates]
        )
        for table in tables:
            print_table(*table(run))


def _print_verdict(document: dict[str, Any]) -> None:
    print(f"Study verdict: {document['study_verdict']}. {document['meaning']}")
    print(*(f"  {reason}" for reason in document["reasons"]), sep="\n")
    if document["not_run"]:
        print(f"  Not run: {', '.join(document['not_run'])}.")


def _print_status(study: "Study", json: bool, leading: dict[str, Any] | None = None) -> None:
    from counterplay import study as stages
    from counterplay.report import study_tables

    document = stages.status(study)
    _print({**(leading or {}), **document}, json, "The study is {stage}.")
    if not json and document["runs"]:
        print_table(*study_tables.progress(document))
        for run in document["runs"]:
            if run["pause"]:
                print(f"{run['name']} paused: {run['pause']}")


def _print(document: dict[str, Any], json: bool, sentence: str) -> None:
    if json:
        print_json(document)
    else:
        print(sentence.format_map(document))


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
