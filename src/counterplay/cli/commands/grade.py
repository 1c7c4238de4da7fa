"""`counterplay grade`: score reconstructions of a game."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay._support.words import printable
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameOptions, LevelArgument
from counterplay.cli.output import JsonFlag, print_json, print_table, progress, say
from counterplay.errors import FileError

if TYPE_CHECKING:
    from counterplay.validate import Candidate
    from counterplay.validate.grader.result import Grade

_GAME_HELP = "The true game; or a folder of games, among which each candidate's `target` chooses."
_CANDIDATE_HELP = "A game file, a folder of them, or JSON Lines with `game`, and perhaps `name` and `target`."
_MOST_SHOWN = 12
_COLUMNS = (
    "Candidate",
    "Compiles",
    "Score",
    "Rules P / R",
    "Terminations P / R",
    "Observed",
    "Intervened",
    "Names",
)


def register(app: typer.Typer) -> None:
    app.command()(grade)


@with_option_groups
def grade(
    game: Annotated[str, typer.Argument(metavar="GAME", help=_GAME_HELP)],
    level: LevelArgument,
    sources: Annotated[list[Path], typer.Argument(metavar="CANDIDATE", help=_CANDIDATE_HELP)],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the rows as .csv or .jsonl.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="Grade only the lines with this target.")
    ] = None,
    field: Annotated[
        str, typer.Option(metavar="KEY", help="The key of the game's text in JSON Lines.")
    ] = "game",
    states: Annotated[
        int, typer.Option(min=1, help="Observed transitions, and as many intervened ones.")
    ] = 40,
    seed: Annotated[int, typer.Option(help="Seeds the choice of transitions.")] = 0,
    *,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Score reconstructions of a game.

    Each candidate gets a row: whether it compiles, which rules it has, and how well it predicts a tick.

    Example: counterplay grade heist 0 attempts.jsonl -o grades.csv
    """
    from counterplay import validate
    from counterplay.validate.grader.result import require_format

    if output:
        require_format(output)
    candidates = _chosen(validate.read_candidates(sources, field=field), target)
    for each in candidates:
        if each.problem:
            say(f"warning: {each.problem}")
    by_game = _by_game(game, candidates)
    total = sum(map(len, by_game.values()))
    graded: dict[int, Grade] = {}
    with progress("candidates") as report:
        for path, places in by_game.items():
            grades = validate.grade(
                game_options.compile(path, level, seed),
                [candidates[place] for place in places],
                states=states,
                seed=seed,
                progress=lambda done, _: report(len(graded) + done, total),
            )
            graded.update(zip(places, grades, strict=True))
    rows = [graded[place] for place in sorted(graded)]
    if output:
        validate.write_grades(rows, output)
        say(f"wrote {output}")
    if json:
        print_json({"rows": [each.to_json() for each in rows]})
    else:
        print_table(_COLUMNS, map(_cells, rows))
        if len(rows) == 1:
            _print_faults(rows[0])


def _print_faults(row: "Grade") -> None:
    parts = row.sprites, row.rules, row.terminations
    missed = [fact for each in parts for fact in each.missed]
    invented = [fact for each in parts for fact in each.invented]
    for title, facts in (("Missed", missed), ("Invented", invented)):
        rest = [f"and {len(facts) - _MOST_SHOWN:,} more, which --json lists"] * (len(facts) > _MOST_SHOWN)
        if facts:
            print(f"{title}:", *map(printable, facts[:_MOST_SHOWN]), *rest, sep="\n  ")


def _chosen(candidates: "list[Candidate]", target: str | None) -> "list[Candidate]":
    chosen = [each for each in candidates if target in (None, each.target)]
    if not chosen:
        known = ", ".join(sorted({each.target for each in candidates} - {""})) or "not given"
        raise FileError(f"no candidate has the target {target!r}: the targets are {known}")
    return chosen


def _by_game(game: str, candidates: "list[Candidate]") -> dict[str, list[int]]:
    """The places of the candidates for each true game."""
    if not Path(game).is_dir():
        if len(targets := {each.target for each in candidates} - {""}) > 1:
            advice = "choose one with --target, or give a folder as GAME"
            say(f"warning: {len(targets)} targets are all graded against {game}: {advice}")
        return {game: list(range(len(candidates)))}
    files: dict[str, list[str]] = defaultdict(list)
    for file in sorted(Path(game).rglob("*.txt")):
        files[file.stem].append(str(file))
    places: dict[str, list[int]] = defaultdict(list)
    left_out: Counter[str] = Counter()
    for place, each in enumerate(candidates):
        found = files[each.target]
        if len(found) > 1:
            raise FileError(f"the target {each.target} may be {' or '.join(found)}: give a narrower folder")
        if found:
            places[found[0]].append(place)
        elif each.target:
            left_out[f"{game} has no {each.target}.txt"] += 1
        else:
            left_out["no `target` says which game is meant"] += 1
    if not places:
        raise FileError(f"no candidate can be graded: {next(iter(left_out))}")
    for reason, count in left_out.items():
        say(f"warning: {count} of {len(candidates)} candidates left out: {reason}")
    return places


def _cells(row: "Grade") -> tuple[str, ...]:
    return (
        printable(row.name),
        "yes" if row.compiles else "no",
        f"{row.score:.3f}",
        *(f"{each.precision:.2f} / {each.recall:.2f}" for each in (row.rules, row.terminations)),
        *(f"{each.exact:.2f}" for each in (row.observed, row.intervened)),
        " ".join(f"{old}={new}" for old, new in row.names.items()),
    )
