"""`counterplay score`: grade a learned graph against the true one."""

from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from counterplay._support.files import is_file
from counterplay._support.words import numbered
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameOptions
from counterplay.cli.output import JsonFlag, print_json, print_table, progress

if TYPE_CHECKING:
    from counterplay.model import Model
    from counterplay.rl.dataset.dataset import Dataset
    from counterplay.rl.scoring.masks import MaskScore
    from counterplay.rl.scoring.results import Mistake, Score

_Unknown = StrEnum("_Unknown", ["error", "wrong"])
_Format = StrEnum("_Format", ["adjacency", "lingam", "causal-learn", "tigramite", "masks"])

_SOURCES_HELP = "A game or a dataset's folder, and the learned graph as a list of edges or a matrix."
_VARIABLES_HELP = "What the learner could see: variables, types or patterns with commas, or a file of them."
_FORMAT_HELP = (
    "How to read an array: adjacency has causes as rows, lingam effects, and masks one matrix for each row "
    "of a dataset. [default: detect]"
)
_NAMES_HELP = "The variables of a graph that only numbers them, in order: with commas, or a file of them."
_NAMED_HELP = "Take it that the learner saw only the variables that its graph names."
_MAP_HELP = "The game's name for one of the learner's, or a CSV or JSON file of them. May be repeated."
_TRIALS_HELP = "Trials that tell the true edges that act from the rest. 0 skips it."
_MOST_SHOWN = 20


def register(app: typer.Typer) -> None:
    app.command()(score)


@with_option_groups
def score(
    sources: Annotated[list[str], typer.Argument(metavar="GAME [LEVEL] GRAPH", help=_SOURCES_HELP)],
    format: Annotated[_Format | None, typer.Option(help=_FORMAT_HELP)] = None,
    names: Annotated[list[str] | None, typer.Option("--names", metavar="NAMES", help=_NAMES_HELP)] = None,
    variables: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=_VARIABLES_HELP)] = None,
    only_named: Annotated[bool, typer.Option("--only-named", help=_NAMED_HELP)] = False,
    maps: Annotated[list[str] | None, typer.Option("--map", metavar="NAME=VARIABLE", help=_MAP_HELP)] = None,
    unknown: Annotated[_Unknown, typer.Option(help="What a name that the game lacks is.")] = _Unknown.error,
    threshold: Annotated[float, typer.Option(min=0, help="An edge counts if its weight is larger.")] = 0,
    trials: Annotated[int, typer.Option(min=0, help=_TRIALS_HELP)] = 5_000,
    every: Annotated[bool, typer.Option("--all", help=f"List every wrong edge, not {_MOST_SHOWN}.")] = False,
    *,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Grade a learned causal graph against the true one.

    Gives its skill, which is 0 for a graph made without the data and 1 for the truth, and then the
    structural Hamming distance, precision, recall, F1 and the wrong edges.

    Example: counterplay score vigil learned.csv --map avatar_hp=avatar.health --variables avatar,ghost,action
    """
    if len(sources) not in (2, 3):
        raise typer.BadParameter("give a game or a dataset, perhaps a level, and then the learned graph")
    from counterplay.rl.scoring import score_graph, score_masks

    aliases, chosen = _aliases(maps or []), _variables(variables)
    truth = _truth(sources[0], sources[1] if len(sources) == 3 else None, game_options)
    if format is _Format.masks or (not format and _are_masks(sources[-1], truth)):
        if not hasattr(truth, "masks"):
            raise typer.BadParameter("masks are graded against a dataset: give its folder")
        found = score_masks(sources[-1], cast("Dataset", truth), threshold=threshold)
        return print_json(found.to_json()) if json else _print_masks(found)
    with progress("trials") as report:
        result = score_graph(
            sources[-1],
            truth,
            format=format and format.value,
            names=_variables(names),
            variables=chosen,
            only_named=only_named,
            aliases=aliases,
            unknown=unknown.value,
            threshold=threshold,
            trials=trials,
            progress=report,
        )
    return print_json(result.to_json()) if json else _print(result, None if every else _MOST_SHOWN)


def _are_masks(path: str, truth: "Model | Dataset") -> bool:
    """An array with a matrix for each row. One with a matrix for each lag has far fewer."""
    from counterplay.rl.scoring.files import read_array

    if not (hasattr(truth, "summary") and path.lower().endswith(".npy")):
        return False
    shape = read_array(Path(path)).shape
    return len(shape) == 3 and (shape[0] > shape[1] or shape[0] == truth.summary()["rows"] != shape[1])


def _truth(game: str, level: str | None, options: GameOptions) -> "Model | Dataset":
    if is_file(f"{game}/dataset.json"):
        from counterplay.rl.dataset import open_dataset

        if level or any(options.decided_by_a_file.values()):
            raise typer.BadParameter("a dataset brings its own level, dialect and settings")
        return open_dataset(game, mechanisms=options.mechanisms)
    import counterplay

    model = options.compile(game, level)
    # Only the search for witnesses needs a level, so any will do.
    with suppress(counterplay.FileError):
        return model if model.level else model.with_level(0)
    return model


def _aliases(texts: list[str]) -> dict[str, str]:
    from counterplay.rl.scoring.files import read_aliases

    aliases: dict[str, str] = {}
    for text in texts:
        if "=" not in text or is_file(text):
            aliases |= read_aliases(text)
            continue
        for name, _, meant in (pair.rpartition("=") for pair in text.split(",")):
            if not name.strip():
                raise typer.BadParameter(f"write NAME=VARIABLE, not {text!r}", param_hint="--map")
            aliases[name.strip()] = meant.strip()
    return aliases


def _variables(texts: list[str] | None) -> list[str] | None:
    from counterplay.rl.scoring.files import read_names

    lists = (read_names(text) if is_file(text) else text.split(",") for text in texts or ())
    return [name for names in lists for name in names if name.strip()] if texts else None


def _print_skill(result: "Score | MaskScore") -> None:
    if result.skill is None:
        print("Skill is undefined: there is nothing here that only the data could tell.")
    else:
        blind = ", ".join(f"{name.replace('_', ' ')} {each:.3f}" for name, each in result.baselines.items())
        print(f"Skill {result.skill:.3f}. The truth has 1; made without the data: {blind}.")
    if result.average_precision is not None:
        print(
            f"Area under precision and recall {result.average_precision:.3f}; "
            f"equal weights have {result.chance_precision:.3f}."
        )


def _print_masks(result: "MaskScore") -> None:
    _print_skill(result)
    print(
        f"Over the masks of {result.rows:,} rows: precision {result.precision:.3f}, "
        f"recall {result.recall:.3f}, F1 {result.f1:.3f}."
    )
    if result.average_precision is not None and result.recall == 1 and result.skill == 0:
        print("Any weight above --threshold counts as an edge: for probabilities, give --threshold 0.5.")


def _print(result: "Score", most: int | None) -> None:
    _print_skill(result)
    if result.constant or result.unwitnessed:
        idle = f"{result.unwitnessed or 0:,} true edges that were not seen to act"
        print(
            f"It sets apart {idle}{f', and {len(result.constant):,} constant nodes' * bool(result.constant)}."
        )
    print(f"Graded over {result.grain}, {'in two slices' if result.has_slices else 'without slices'}.\n")
    figures = {
        "with self-edges": result.with_self_edges,
        "without self-edges": result.without_self_edges,
        "witnessed only": result.witnessed_only,
    }
    print_table(
        ("Edges", "SHD", "Precision", "Recall", "F1", "Correct", "Learned", "True"),
        (
            (name, f.shd, *(f"{x:.3f}" for x in (f.precision, f.recall, f.f1)), f.correct, f.learned, f.true)
            for name, f in figures.items()
            if f
        ),
    )
    groups = {
        "Extra": result.extra,
        "Reversed": result.reversed,
        "Missing": result.missing,
        "Missing, but never witnessed": result.missing_unwitnessed,
    }
    for title, mistakes in groups.items():
        _print_mistakes(title, mistakes, most)
    if result.unknown_names:
        print("\nUnknown names:")
        for name, guess in list(result.unknown_names.items())[:most]:
            print(f"  {name}" + (f" (did you mean {guess}?)" if guess else ""))
    if cited := {line for mistakes in groups.values() for each in mistakes[:most] for line in each.lines}:
        print("\nLines:", *(f"  {n:>3} | {text}" for n, text in result.lines.items() if n in cited), sep="\n")
    if result.unwitnessed is None:
        print("\nNo witnesses were sought: that needs a level, and --trials above 0.")


def _print_mistakes(title: str, mistakes: Sequence["Mistake"], most: int | None) -> None:
    if mistakes:
        print(f"\n{title} ({len(mistakes):,}):")
    for each in mistakes[:most]:
        lines = each.lines and numbered("line", each.lines)
        details = "; ".join(part for part in (each.note, lines) if part)
        print(f"  {each.source} → {each.target}" + (f"  ({details})" if details else ""))
    if most and len(mistakes) > most:
        print(f"  and {len(mistakes) - most:,} more: --all lists them")
