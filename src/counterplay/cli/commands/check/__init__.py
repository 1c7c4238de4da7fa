"""`counterplay check`: what is wrong with a game, and whether its levels can be won."""

from __future__ import annotations

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay._support.words import counted, printable
from counterplay.cli.episode_options import EpisodeOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameArgument, GameOptions
from counterplay.cli.output import JsonFlag, print_json, progress, say
from counterplay.errors import CounterplayError

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from counterplay.mechanisms.choosing import Choice
    from counterplay.validate import Budget
    from counterplay.validate.verdict import Verdict
    from counterplay.vgdl import Diagnostic

_MOST_TOLD_IN_FULL = 10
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
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Check the levels on this Dask cluster.")
    ] = None,
    *,
    game_options: GameOptions,
    seed: Annotated[
        int, typer.Option(help="Seeds the search, and GameSpace parameters that are not set.")
    ] = 0,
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
    from counterplay.validate import Budget, check_game, screen
    from counterplay.validate.level_files import level_texts
    from counterplay.validate.plots import check_plot_path, plot_screening, tally
    from counterplay.validate.screening import read_level, unchecked, unreadable
    from counterplay.vgdl import Reading, Severity

    try:
        budget = Budget(seconds, steps)
    except CounterplayError as error:
        raise typer.BadParameter(str(error), param_hint="--seconds") from error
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
            for path in filter(None, (output, plot)):
                say(f"wrote {path}")
        except CounterplayError as error:
            found.append(unreadable(game, error))
    faults = (fault for each in verdicts for fault in each.diagnostics if fault.severity is Severity.ERROR)
    # What follows from an error in the game is no news.
    if rules and all(fault.location.file != rules.file for fault in faults):
        found += findings
    diagnostics = _merged([found, *(each.diagnostics for each in verdicts)])
    errors = sum(each.severity is Severity.ERROR for each in diagnostics)
    is_ok = not errors and all(each.winnable != "no" for each in verdicts)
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
        _print_diagnostics(
            diagnostics, len(found) + _MOST_TOLD_IN_FULL if len(verdicts) > _MOST_TOLD_IN_FULL else None
        )
        _print_verdicts(verdicts, tally(verdicts))
        found_of = {"error": errors, "warning": len(diagnostics) - errors}
        totals = [counted(count, noun) if count else f"no {noun}s" for noun, count in found_of.items()]
        if lost := sum(each.winnable == "no" for each in verdicts):
            totals.append(f"{counted(lost, 'level')} that cannot be won")
        print(f"{game}: {', '.join(totals)}")
        if not levels:
            say("No level was checked: give level files, or their numbers, after the game.")
    if not is_ok:
        raise typer.Exit(1)


def _check_state(source: EpisodeOptions, tick: int | None, budget: Budget, measure: bool, json: bool) -> None:
    from dataclasses import replace

    from counterplay.validate import check_level
    from counterplay.validate.plots import tally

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
        _print_verdicts([replace(verdict, level=f"{verdict.level}, from state {state.tick}")], counts)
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


def _print_diagnostics(diagnostics: list[Diagnostic], most: int | None) -> None:
    for found in diagnostics[:most]:
        print(found, end="\n\n", file=sys.stderr)
    if most is not None and len(diagnostics) > most:
        print(f"and {len(diagnostics) - most:,} more: see --json or --output\n", file=sys.stderr)


def _print_verdicts(verdicts: list[Verdict], counts: dict[str, int]) -> None:
    is_brief = len(verdicts) > _MOST_TOLD_IN_FULL
    told = [each for each in verdicts if each.winnable != "yes"] if is_brief else verdicts
    for verdict in told[:_MOST_TOLD_IN_FULL]:
        line = f"{verdict.level}: winnable: {verdict.winnable}: {verdict.reason}"
        print(printable(line))
        for detail in _repair_details(verdict) if is_brief else _details(verdict):
            print(textwrap.fill(detail, 100, initial_indent="  ", subsequent_indent="    "))
    if len(told) > _MOST_TOLD_IN_FULL:
        print(f"and {len(told) - _MOST_TOLD_IN_FULL:,} more without a win: see --json or --output")
    if len(verdicts) > 1:
        print(
            f"{len(verdicts):,} levels: " + ", ".join(f"{count:,} {name}" for name, count in counts.items())
        )


def _repair_details(verdict: Verdict) -> Iterator[str]:
    if verdict.repair:
        yield "; ".join((f"repair: {verdict.repair.reason}", *map(str, verdict.repair.edits)))


def _details(verdict: Verdict) -> Iterator[str]:
    if verdict.witness:
        yield f"witness: {verdict.witness}"
    for number, own in enumerate(verdict.players):
        yield printable(f"player {number}: {own.winnable}: {own.reason}")
        if own.witness and own.witness != verdict.witness:
            yield f"witness for player {number}: {own.witness}"
    yield from _repair_details(verdict)
    players = {
        "this plan": verdict.plan,
        "a replanning player": verdict.replanning,
        "a random player": verdict.random,
    }
    if rates := [f"{player} {rate}" for player, rate in players.items() if rate]:
        yield f"wins on fresh seeds: {'; '.join(rates)}"
    for name, lines in (("fired", verdict.rules_fired), ("it needs", verdict.rules_needed)):
        if lines:
            yield f"lines of the rules that {name}: {', '.join(map(str, lines))}"
