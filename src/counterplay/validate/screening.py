"""Checking many levels of one game."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from counterplay import vgdl
from counterplay._support.executors import as_finished, open_executor
from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.errors import CounterplayError, LimitError
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.model import Model
from counterplay.planning.budget import Budget
from counterplay.validate.level import check_level, require_seed
from counterplay.validate.repairs import repairing
from counterplay.validate.results import ResultsFile, fingerprint
from counterplay.validate.verdict import Verdict
from counterplay.vgdl import Code, Diagnostic, Location, Severity

_MOST_IN_FLIGHT = 512


def screen(
    model: Model,
    levels: Iterable[str] | Mapping[str, str | CounterplayError],
    budget: Budget | None = None,
    *,
    seed: int = 0,
    measure: bool = True,
    repair: bool = False,
    executor: Executor | None = None,
    output: StrPath | None = None,
    progress: Progress | None = None,
) -> list[Verdict]:
    """A verdict for each level's text, in order. A mapping gives the levels names.

    With `repair`, a level that is not won, or is won by doing nothing, also gets a repair on the same
    budget. A broken level gives `unknown`, with its diagnostics. With `output`, a .csv or .jsonl file, each
    verdict is written as it comes, and those that it holds from the same inputs are not worked out again.
    """
    if isinstance(levels, str | bytes | os.PathLike):
        raise CounterplayError("screen takes a list of level texts: put a single level in a list")
    require_seed(seed)
    texts = (
        dict(levels)
        if isinstance(levels, Mapping)
        else {f"<level {n}>": each for n, each in enumerate(levels)}
    )
    for name, text in texts.items():
        if not isinstance(text, str | CounterplayError):
            raise CounterplayError(f"{name} is a {type(text).__name__}, and screen takes the levels' texts")
    budget, game = budget or Budget(), Model(model.compiled, None)
    setting = (
        game.game.text,
        sorted(game.game.settings.items()),
        game.compiled.lenient,
        budget,
        seed,
        measure,
        *(["repair"] if repair else []),
        # Rows that were stored before there were dialects are GVGAI's.
        *([game.compiled.dialect.record] if game.compiled.dialect.record != GVGAI.record else []),
    )
    keys = {name: fingerprint(setting, name, text) for name, text in texts.items()}
    results = ResultsFile(output, game.game.file) if output is not None else None
    verdicts = {
        name: known
        for name, key in keys.items()
        if results and (known := results.find(key, name))
        if results.is_of_this_build(key) or (not measure and _still_wins(game, texts[name], known))
    }
    jobs = {
        name: partial(_check_and_repair if repair else _check_text, game, name, text, budget, seed, measure)
        for name, text in texts.items()
        if name not in verdicts
    }
    with nullcontext(executor) if executor else open_executor() as pool:
        for _, found in as_finished(pool, jobs.items(), _MOST_IN_FLIGHT):
            verdict = verdicts[found.level] = replace(found, dialect=game.dialect)
            if results:
                results.add(keys[verdict.level], verdict)
            if progress:
                progress(len(verdicts), len(texts))
    if results:
        results.tidy(keys.values())
    return [verdicts[name] for name in texts]


def _still_wins(game: Model, text: str | CounterplayError, old: Verdict) -> bool:
    """Of another build's verdicts, only a win that makes no other claim can be checked without the work."""
    if not old.witness or old.witness.shortest or old.diagnostics or game.players > 1:
        return False
    reading = read_level(game.game, old.level, text, game.compiled.lenient)
    if reading.value is None or reading.diagnostics:
        return False
    try:
        episode = Model(game.compiled, reading.value).run(old.witness.actions, seed=old.witness.seed)
    except CounterplayError:
        return False
    return episode.states[-1].outcomes[0] == 1 and episode.states[-1].tick == old.solution_length


def unreadable(file: str, error: CounterplayError) -> Diagnostic:
    code = Code.PAST_LIMIT if isinstance(error, LimitError) else Code.UNREADABLE_FILE
    return Diagnostic(Severity.ERROR, code, str(error).removeprefix(f"{file} is "), Location(file, 0))


def unchecked(name: str, reading: vgdl.Reading[vgdl.Level], cause: str = "") -> Verdict:
    """The verdict on a level that cannot be played."""
    reason = f"not checked: {reading.errors[0].message if reading.errors else cause}"
    width, height = (reading.value.width, reading.value.height) if reading.value else (None, None)
    return Verdict(name, "unknown", reason, diagnostics=reading.diagnostics, width=width, height=height)


def read_level(
    game: vgdl.Game, name: str, text: str | CounterplayError, lenient: bool
) -> vgdl.Reading[vgdl.Level]:
    if isinstance(text, CounterplayError):
        return vgdl.Reading(None, (unreadable(name, text),))
    return vgdl.read_level(text, game, file=name, lenient=lenient)


def _check_and_repair(
    game: Model, name: str, text: str | CounterplayError, budget: Budget, seed: int, measure: bool
) -> Verdict:
    verdict = _check_text(game, name, text, budget, seed, measure)
    if repairing.is_sound(verdict) or not isinstance(text, str):
        return verdict
    try:
        found = repairing.repair(game, text, budget, seed=seed, file=name)
    except (CounterplayError, MemoryError):
        return verdict  # Its diagnostics have the cause.
    return replace(verdict, repair=replace(found, model=None, original=None))


def _check_text(
    game: Model, name: str, text: str | CounterplayError, budget: Budget, seed: int, measure: bool
) -> Verdict:
    reading = read_level(game.game, name, text, game.compiled.lenient)
    if reading.value is None or reading.errors:
        return unchecked(name, reading)
    try:
        verdict = check_level(Model(game.compiled, reading.value), budget, seed=seed, measure=measure)
    except (CounterplayError, MemoryError) as error:
        code = Code.PAST_LIMIT if isinstance(error, LimitError | MemoryError) else Code.FAULT_IN_PLAY
        message = str(error).partition("\n")[0].replace(": error: ", ": ") or "memory ran out"
        fault = Diagnostic(Severity.ERROR, code, message, Location(name, 0))
        return unchecked(name, replace(reading, diagnostics=(*reading.diagnostics, fault)))
    return replace(verdict, diagnostics=(*reading.diagnostics, *verdict.diagnostics))
