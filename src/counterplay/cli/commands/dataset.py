"""`counterplay dataset`: transitions as Parquet, with the true graph."""

import hashlib
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from counterplay._support.files import is_file
from counterplay._support.words import counted
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import (
    DoOption,
    GameArgument,
    GameOptions,
    LevelArgument,
    SchedulerOption,
    parse_pairs,
)
from counterplay.cli.output import JsonFlag, print_json, progress
from counterplay.cli.policies import PolicyOption, open_policy

_Kind = StrEnum("_Kind", ["observational", "interventional", "counterfactual"])
_Masks = StrEnum("_Masks", ["quick", "exact", "none"])
_Tool = StrEnum("_Tool", ["dowhy", "pgmpy", "tigramite", "causal-learn", "coda"])

_KIND_HELP = "Without --do, the last two draw an intervention for each row. [default: by --do]"
_VARIABLES_HELP = "The table's variables, types or patterns, with commas. [default: all that can vary]"
_ROOM_HELP = "The table's slots for spawned sprites: N for each type, or TYPE=N. May be repeated."
_VERSION_HELP = "Vouches for a MODULE:FUNCTION: under the same TEXT, resuming does not replay to check it."
_EXPORT_HELP = "Also write FOLDER/exports/TOOL. May be repeated."


def register(app: typer.Typer) -> None:
    app.command()(dataset)


@with_option_groups
def dataset(
    game: GameArgument,
    level: LevelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.")],
    rows: Annotated[int, typer.Option(min=1, help="Transitions, or counterfactual pairs.")] = 10_000,
    kind: Annotated[_Kind | None, typer.Option(help=_KIND_HELP)] = None,
    do: DoOption = None,
    policy: PolicyOption = "random",
    policy_version: Annotated[str | None, typer.Option(metavar="TEXT", help=_VERSION_HELP)] = None,
    seed: Annotated[int, typer.Option(help="Seeds play, and GameSpace parameters that are not set.")] = 0,
    ticks: Annotated[int | None, typer.Option(min=1, help="Cut each episode off after so many.")] = None,
    variables: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=_VARIABLES_HELP)] = None,
    room: Annotated[list[str] | None, typer.Option(metavar="N", help=_ROOM_HELP)] = None,
    masks: Annotated[_Masks, typer.Option(help="From the rules that fired, or traced.")] = _Masks.quick,
    export: Annotated[list[_Tool] | None, typer.Option(metavar="|".join(_Tool), help=_EXPORT_HELP)] = None,
    shard_rows: Annotated[int, typer.Option(min=1, help="Rows in each file.")] = 5_000,
    scheduler: SchedulerOption = None,
    threads: Annotated[int, typer.Option(min=1, max=256, help="Shards made at once on this machine.")] = 1,
    *,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Write transitions as Parquet, with masks and the true graph. The same command resumes or extends them.

    Example: counterplay dataset orchard 0 -o data --rows 2000 --kind counterfactual --export dowhy
    """
    from counterplay._support.executors import open_executor
    from counterplay.rl.dataset import write_dataset

    slots, policy = _parse_room(room), policy or "random"
    model = game_options.compile(game, level, seed)
    player, name = open_policy(policy, model), _identity(policy)
    workers = open_executor(scheduler, threads) if scheduler is not None or threads > 1 else nullcontext()
    with workers as executor, progress("rows") as report:
        written = write_dataset(
            model,
            output,
            rows,
            kind=kind and kind.value,
            do=do or (),
            policy=player,
            policy_name=name,
            policy_version=name if policy == "search" or is_file(policy) else policy_version,
            seed=seed,
            ticks=ticks,
            variables=variables and [name for text in variables for name in text.split(",") if name.strip()],
            room=slots,
            masks=masks.value,
            shard_rows=shard_rows,
            executor=executor,
            progress=report,
        )
    exports: list[Path] = []
    for tool in dict.fromkeys(export or ()):
        with progress(f"shards for {tool}") as report:
            exports += written.export(tool.value, progress=report)
    summary = written.summary()
    if json:
        print_json(summary | {"exports": [str(path) for path in exports]})
        return
    print(
        f"{output}: {summary['rows']:,} {summary['kind']} transitions in "
        f"{counted(summary['shards'], 'shard')}. The table has {summary['columns']:,} columns, "
        f"and its true graph {summary['edges']:,} edges.",
        *exports,
        sep="\n",
    )


def _identity(policy: str) -> str:
    """A saved policy is known by its contents, so that a retrained one cannot extend a dataset unnoticed."""
    if not is_file(policy):
        return policy
    return f"sha256:{hashlib.sha256(Path(policy).read_bytes()).hexdigest()}"


def _parse_room(texts: list[str] | None) -> int | dict[str, int] | None:
    if not texts:
        return None
    entries = [entry for text in texts for entry in text.split(",")]
    if len(entries) == 1 and "=" not in entries[0]:
        return _count(entries[0])
    pairs = parse_pairs(entries, "--room", "one number, or TYPE=N for each type")
    return {name: _count(count) for name, count in pairs.items()}


def _count(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise typer.BadParameter(f"{text[:80]!r} is not a whole number", param_hint="--room") from None
