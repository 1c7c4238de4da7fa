"""`counterplay learn`: find out a game's rules from recordings, or by playing it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay._support.files import write_text
from counterplay._support.guard import before_writing
from counterplay._support.progress import Progress
from counterplay._support.words import printable
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameOptions
from counterplay.cli.output import JsonFlag, print_json, print_table, progress, say
from counterplay.errors import CounterplayError

if TYPE_CHECKING:
    from counterplay.learn import Findings, Learner
    from counterplay.validate.learning import LearningRun

_SOURCES_HELP = "A game and its levels, in order; or, with --trace, traces and episode files."


def register(app: typer.Typer) -> None:
    app.command()(learn)


@with_option_groups
def learn(
    *,
    sources: Annotated[list[str], typer.Argument(metavar="GAME LEVEL...", help=_SOURCES_HELP)],
    trace: Annotated[bool, typer.Option("--trace", help="Learn from the recordings that are named.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="THEORY", help="Write the theory, as VGDL.")
    ] = None,
    levels: Annotated[
        bool, typer.Option("--levels", help="With --trace, write the recorded levels beside the theory.")
    ] = False,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="List each line's evidence and rivals, and the unknown pairs.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot wins and the theory's grade against steps.")
    ] = None,
    lives: Annotated[int, typer.Option(min=1, help="The episodes that it may lose or give up.")] = 15,
    steps: Annotated[int, typer.Option(min=1, help="The ticks that it may play in all.")] = 5_000,
    seed: Annotated[int, typer.Option(help="Seeds the learner, and the episodes that it plays.")] = 0,
    at_random: Annotated[
        bool, typer.Option("--at-random", help="Explore at random, for comparison.")
    ] = False,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Find out a game's rules from recordings, or by playing it.

    The learner sees the sprites and the score, and nothing else. Its theory is a VGDL game.

    Example: counterplay learn heist 0 1 -o theory.txt --plot learning.svg
    """
    from counterplay._support.plots import require_plot_path

    if trace and plot:
        raise typer.BadParameter("only a run by play has a plot", param_hint="--plot")
    if levels and not (trace and output):
        raise typer.BadParameter("it needs --trace and --output", param_hint="--levels")
    if plot:
        require_plot_path(plot)
    if trace:
        learner = _watched([Path(each) for each in sources], seed, game_options)
        document: dict[str, object] = {"theory": learner.theory, "levels": learner.levels}
    else:
        from counterplay.validate.learning import learn_by_play, plot_learning

        first = game_options.playable(sources[0], next(iter(sources[1:]), None), seed)
        models = [first, *map(first.with_level, sources[2:])]
        with progress("steps") as report:
            commentary = _Commentary(steps, report)
            run = learn_by_play(
                models, lives=lives, steps=steps, seed=seed, experiments=not at_random, watcher=commentary
            )
        commentary.finish(run)
        learner, document = run.learner, run.to_json()
        if plot:
            plot_learning(run, plot)
            say(f"wrote {plot}")
    if output:
        _write(output, str(document["theory"]), learner.levels if levels else [])
    findings = (learner.findings() if trace else run.findings()) if json or evidence else None
    if json and findings:
        print_json(document | findings.to_json())
        return
    if not output:
        sys.stdout.write(str(document["theory"]))
    if findings:
        _print_findings(findings)


def _watched(paths: list[Path], seed: int, options: GameOptions) -> "Learner":
    from counterplay.learn import Learner, Recording, read_recordings
    from counterplay.mechanisms.choosing import Request, dialect_named
    from counterplay.model import load_episode
    from counterplay.validate.learning import recording_of

    recordings: list[Recording] = []
    for path in paths:
        if path.suffix.lower() == ".json":
            recordings.append(recording_of(load_episode(path, mechanisms=options.mechanisms or ())))
        else:
            recordings += read_recordings(path)
    if not any(each.actions for each in recordings):
        raise CounterplayError("the recordings hold no tick to learn from")
    names = (name for each in recordings for name in (*each.available, *each.actions))
    named = {options.dialect} if options.dialect else {each.dialect for each in recordings}
    if len(named) > 1:
        raise CounterplayError(f"the recordings are of different dialects: {' and '.join(sorted(named))}")
    dialect = dialect_named(named.pop()).with_files(Request.of(None, options.mechanisms, None).files)
    learner = Learner(list(dict.fromkeys(names)), seed, dialect=dialect)
    with progress("types") as report:
        learner.watch(recordings, report)
    return learner


class _Commentary:
    """Reports the steps, and how each episode ended."""

    def __init__(self, steps: int, report: Progress) -> None:
        self._steps, self._report, self._told = steps, report, 0

    def __call__(self, run: "LearningRun") -> None:
        for each in run.attempts[self._told :]:
            where = f"level {each.level + 1} of {run.levels}, life {each.life}"
            say(f"{where}: {each.outcome} at step {each.last_step:,}, score {each.score:g}")
        self._told = len(run.attempts)
        self._report(run.steps, self._steps)

    def finish(self, run: "LearningRun") -> None:
        self(run)
        say(f"won {run.wins} of {run.levels}; steps: {run.steps:,}; lives: {run.lives}")
        say(f"the theory's grade is {run.revisions[-1].grade:.2f}")


def _write(output: Path, theory: str, levels: list[str]) -> None:
    files = {output: theory} | {
        output.with_name(f"{output.stem}_lvl{n}.txt"): text for n, text in enumerate(levels)
    }
    for path in files:
        before_writing(path)
    for path, text in files.items():
        write_text(path, text)
        say(f"wrote {path}")


def _print_findings(findings: "Findings") -> None:
    lines = (*findings.types, *findings.rules, *findings.terminations)
    rows = (
        (printable(each.line), each.basis, each.evidence, printable("; ".join(each.rivals))) for each in lines
    )
    print_table(("Line", "Basis", "Evidence", "Rivals"), rows)
    print(printable("Never met: " + (", ".join(" and ".join(pair) for pair in findings.unknown) or "none")))
    print(f"The theory has {findings.unexplained} of its {findings.examples} example ticks wrong.")
