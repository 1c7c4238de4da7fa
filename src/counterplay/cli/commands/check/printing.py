"""What `check` finds, in words. Of many levels, only the first few without a win are told."""

from __future__ import annotations

import sys
import textwrap
from typing import TYPE_CHECKING

from counterplay._support.words import counted, printable

if TYPE_CHECKING:
    from collections.abc import Iterator

    from counterplay.validate.verdict import Verdict
    from counterplay.vgdl import Diagnostic

_MOST_TOLD_IN_FULL = 10


def print_findings(game: str, diagnostics: list[Diagnostic], of_game: int, verdicts: list[Verdict]) -> None:
    """The first `of_game` diagnostics are the game's own, and are never left out."""
    is_brief = len(verdicts) > _MOST_TOLD_IN_FULL
    _print_diagnostics(diagnostics, of_game + _MOST_TOLD_IN_FULL if is_brief else None)
    print_verdicts(verdicts)
    errors = sum(each.severity == "error" for each in diagnostics)
    counts = {"error": errors, "warning": len(diagnostics) - errors}
    totals = [counted(count, noun) if count else f"no {noun}s" for noun, count in counts.items()]
    if lost := sum(each.winnable == "no" for each in verdicts):
        totals.append(f"{counted(lost, 'level')} that cannot be won")
    print(f"{game}: {', '.join(totals)}")


def _print_diagnostics(diagnostics: list[Diagnostic], most: int | None) -> None:
    for found in diagnostics[:most]:
        print(found, end="\n\n", file=sys.stderr)
    if most is not None and len(diagnostics) > most:
        print(f"and {len(diagnostics) - most:,} more: see --json or --output\n", file=sys.stderr)


def print_verdicts(verdicts: list[Verdict]) -> None:
    from counterplay.validate.verdict import tally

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
        counts = ", ".join(f"{count:,} {name}" for name, count in tally(verdicts).items())
        print(f"{len(verdicts):,} levels: {counts}")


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
