"""`counterplay check`: what is wrong with a game, and whether its levels can be won."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.commands.check.printing import print_findings, print_verdicts
from counterplay.cli.episode_options import EpisodeOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameArgument, GameOptions, SchedulerOption, SearchSeedOption, parse_budget
from counterplay.cli.output import JsonFlag, print_json, progress, say, say_written
from counterplay.errors import CounterplayError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from counterplay.mechanisms.choosing import Choice
    from counterplay.validate import Budget
    from counterplay.vgdl import Diagnostic

_LEVELS_HELP = "A level file, a folder of them, a glob, or the number N of the game's own NAME_lvlN.txt."
_ACTIONS_HELP = "Check from the state after these actions, such as RIGHT,UP*3."
_TICK_HELP = (
    "Check from this state of those actions, or of a .json episode given as GAME. [default: the last]"
)


def register(app: typer.Typer) -> None:
    app.command()(check)


@with_option_groups
def check(
    game: GameArgument,
    levels: Annotated[list[str] | None, typer.Argument(metavar="LEVEL", help=_LEVELS_HELP)] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help="Processor time for each level's search. [default: 5, without --steps]"),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Simulated ticks for each level's search: repeatable.")
    ] = None,
    measure: Annotated[
        bool, typer.Option(help="Also find the win rates, and the rules that fired and were needed.")
    ] = True,
    repair: Annotated[
        bool, typer.Option("--repair", help="Also find the fewest edits for each level that is not won.")
    ] = False,
    actions: Annotated[str | None, typer.Option("--actions", metavar="LIST|FILE", help=_ACTIONS_HELP)] = None,
    tick: Annotated[int | None, typer.Option("--tick", min=0, metavar="N", help=_TICK_HELP)] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv or .jsonl file. Rows that it has are kept.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="A summary as .png or .svg. [default: OUTPUT.summary.png]")
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Levels at a time. [default: the cores]")] = None,
    scheduler: SchedulerOption = None,
    *,
    game_options: GameOptions,
    seed: SearchSeedOption = 0,
    json: JsonFlag = False,
) -> None:
    """Find a game's faults, and whether each level can be won.

    A level's verdict is yes, no or unknown.

    Exits with 1 if there is an error, or a level is proved unwinnable.

    Example: counterplay check heist 0 1
    """
    from counterplay._support.executors import open_executor
    from counterplay.engine.compiled import CompiledGame
    from counterplay.model import Model
    from counterplay.validate import check_game, screen
    from counterplay.validate.level_files import level_texts
    from counterplay.validate.plots import check_plot_path, plot_screening
    from counterplay.validate.screening import read_level, unchecked, unreadable
    from counterplay.validate.verdict import tally
    from counterplay.vgdl import Reading, Severity

    budget = parse_budget(seconds, steps)
    if actions is not None or tick is not None or game.lower().endswith(".json"):
        if len(levels or ()) > 1 or output or plot or repair:
            raise CounterplayError(
                "a check from a state takes one level, and no --output, --plot or --repair"
            )
        level, luck = next(iter(levels or ()), None), seed or None
        source = EpisodeOptions(game, level, actions, seed=luck, **vars(game_options))
        _check_state(source, tick, budget, measure, json)
        return
    if (output or plot) and not levels:
        raise typer.BadParameter("give some levels to write about", param_hint="--output or --plot")
    plot = plot or (output.parent / f"{output.stem}.summary.png" if output else None)
    dialect, reason, reading = _read_game(game, game_options, seed)
    lenient = game_options.lenient
    rules, found, verdicts = reading.value, list(reading.diagnostics), []
    findings: tuple[Diagnostic, ...] = ()
    if rules is None:
        verdicts = [unchecked(name, Reading(None, ()), "the game cannot be read") for name in levels or ()]
    elif reading.errors:
        texts = level_texts(levels or (), Path(rules.file)).items()
        verdicts = [
            unchecked(n, read_level(rules, n, text, lenient), "the game has errors") for n, text in texts
        ]
    else:
        try:
            model = Model(CompiledGame(rules, dialect, lenient=lenient, reason=reason), None)
            findings = check_game(model)
            if plot:
                check_plot_path(plot)
            if levels:
                with open_executor(scheduler, threads) as pool, progress("levels") as report:
                    verdicts = screen(
                        model,
                        level_texts(levels, Path(rules.file)),
                        budget,
                        seed=seed,
                        measure=measure,
                        repair=repair,
                        executor=pool,
                        output=output,
                        progress=report,
                    )
            if plot:
                plot_screening(verdicts, Path(rules.file).stem, plot)
            say_written(output, plot)
        except CounterplayError as error:
            found.append(unreadable(game, error))
    faults = (fault for each in verdicts for fault in each.diagnostics if fault.severity is Severity.ERROR)
    # What follows from an error in the game is no news.
    if rules and all(fault.location.file != rules.file for fault in faults):
        found += findings
    diagnostics = _merged([found, *(each.diagnostics for each in verdicts)])
    has_errors = any(each.severity is Severity.ERROR for each in diagnostics)
    is_ok = not has_errors and all(each.winnable != "no" for each in verdicts)
    if json:
        print_json(
            {
                "ok": is_ok,
                "diagnostics": [each.to_json() for each in diagnostics],
                "dialect": dialect.name if rules else None,
                "dialect_reason": reason if rules else None,
                "settings": dict(rules.settings) if rules else {},
                "summary": tally(verdicts),
                "levels": [each.to_json() for each in verdicts],
            }
        )
    else:
        print_findings(game, diagnostics, len(found), verdicts)
        if not levels:
            say("No level was checked: give level files, or their numbers, after the game.")
    if not is_ok:
        raise typer.Exit(1)


def _check_state(
    source: EpisodeOptions, tick: int | None, budget: Budget | None, measure: bool, json: bool
) -> None:
    from dataclasses import replace

    from counterplay.validate import check_level
    from counterplay.validate.verdict import tally

    if source.actions is None and not source.is_episode_file:
        raise CounterplayError("--tick needs an episode: give --actions, or a .json episode as GAME")
    episode = replace(source, seed=None if source.is_episode_file else source.seed).play().episode
    if tick is not None and tick >= len(episode.states):
        raise CounterplayError(f"this episode has states 0 to {len(episode.states) - 1}, not {tick}")
    state = episode.states[-1 if tick is None else tick]
    verdict = check_level(episode.model, budget, seed=source.seed or 0, measure=measure, state=state)
    is_ok, counts = verdict.winnable != "no", tally([verdict])
    if json:
        print_json({"ok": is_ok, "tick": state.tick, "summary": counts, "levels": [verdict.to_json()]})
    else:
        print_verdicts([replace(verdict, level=f"{verdict.level}, from state {state.tick}")])
    if not is_ok:
        raise typer.Exit(1)


def _read_game(game: str, options: GameOptions, seed: int) -> Choice:
    from counterplay._support.files import read_text
    from counterplay.mechanisms.choosing import Choice, Request, read_game
    from counterplay.mechanisms.gvgai import GVGAI
    from counterplay.validate.screening import unreadable
    from counterplay.vgdl import Reading, resolve_game
    from counterplay.vgdl.limits import MAX_GAME_SIZE

    try:
        path = resolve_game(game)
        text = read_text(path, max_bytes=MAX_GAME_SIZE)
    except CounterplayError as error:
        return Choice(GVGAI, "", Reading(None, (unreadable(game, error),)))
    request = Request.of(options.dialect, options.mechanisms, options.tick_limit)
    choice = read_game(text, str(path), request, lenient=options.lenient, settings=options.fixed, seed=seed)
    options.tell(choice.dialect.name, choice.reason)
    return choice


def _merged(groups: Iterable[Iterable[Diagnostic]]) -> list[Diagnostic]:
    """Each fault once: a level that meets a fault of the game turns the warning about it into an error."""
    merged: dict[object, Diagnostic] = {}
    earlier: dict[object, object] = {}
    for group in groups:
        keys = {(found, earlier.get((found.code, found.location), found)): None for found in group}
        for found, key in keys:
            if key not in merged or found.severity == "error":
                merged[key] = found
        earlier |= {(found.code, found.location): key for found, key in keys if not found.repeats}
    return list(merged.values())
