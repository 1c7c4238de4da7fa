"""Going through an observed episode tick by tick, with every account of it that still fits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from counterplay._progress import Progress
from counterplay.causal.abduction.parts import Case, Division, Doubt, Option, Past
from counterplay.causal.abduction.traces import Look, Sight, alike
from counterplay.causal.abduction.trials import TIMERS, Bench, Draw, Key, Patch, Reference, Tick
from counterplay.causal.state import State
from counterplay.causal.timeline import Setting
from counterplay.errors import CounterplayError, LimitError
from counterplay.ir import nodes as ir

if TYPE_CHECKING:
    from counterplay.causal.model import Model

MAX_ACCOUNTS = 256


@dataclass(frozen=True)
class Account:
    """Worlds that differ only in hidden values. Unseen timers, say, call for a second account."""

    log_weight: float
    reference: Reference
    doubts: tuple[Doubt, ...] = ()
    settled: tuple[Past, ...] = ()


def accounts_of(
    model: "Model",
    setting: Setting,
    sights: Sequence[Sight],
    script: bytes,
    progress: Progress | None,
) -> list[Account]:
    bench, players = Bench(model, setting), model.players
    accounts, meeting = [Account(0.0, _start(bench, sights[0]))], _meeting_kinds(model)
    for time, seen in enumerate(sights[1:], 1):
        if sights[time - 1].result[2]:
            raise _impossible(time, "the game has already ended")
        following: list[Account] = []
        for account in accounts:
            tick = Tick(bench, account.reference, script[(time - 1) * players : time * players], seen)
            division = Division(tick, account.doubts, meeting)
            try:
                if division.find_fit():
                    following += _successors(account, tick, division)
            except LimitError as error:
                raise LimitError(f"cannot infer the noise that leads to state {time}: {error}") from None
        reason = "" if following else _misfit(bench, division, seen)
        for account in following[:1]:
            reason = _other_difference(bench, account.reference.data, sights[time - 1], seen)
        if reason:
            raise _impossible(time, reason)
        if len(accounts := following) > MAX_ACCOUNTS:
            raise LimitError(
                f"by state {time}, unseen timers allow more than the limit of {MAX_ACCOUNTS} worlds"
            )
        if progress:
            progress(time, len(sights) - 1)
    return accounts


def _impossible(time: int, reason: str) -> CounterplayError:
    return CounterplayError(f"the rules cannot produce this trace: tick {time} is impossible, since {reason}")


def _meeting_kinds(model: "Model") -> set[tuple[str, str]]:
    passes = model._compiled.book.collision_passes
    pairs = {
        (first.name, second.name)
        for each in passes
        for first, second in product(each.first.family, each.second.family if each.second else ())
    }
    return pairs | {(second, first) for first, second in pairs}


def _start(bench: Bench, seen: Sight) -> Reference:
    data = bench.cursor.save()
    own = Sight.of(State(bench.model, data, {}))
    pairs = list(zip(sorted(own.sprites), sorted(seen.sprites), strict=False))
    is_same = all(alike(own.sprites[mine], seen.sprites[theirs]) for mine, theirs in pairs)
    if not is_same or len(own.sprites) != len(seen.sprites) or own.result != seen.result:
        raise _impossible(0, "the level starts otherwise: is the trace of another game or level?")
    theirs, sprites = dict(pairs), bench.sprites(data)
    keys: dict[int, Key] = {number: theirs.get(number, (number, 0)) for number, _, _ in sprites}
    return Reference(data, keys, {keys[number]: offset for number, offset, _ in sprites})


def _successors(account: Account, tick: Tick, division: Division) -> Iterator[Account]:
    layouts = []
    for part in division.independent_parts():
        grouped = defaultdict(list)
        for case in part.fits:
            grouped[frozenset(case.trial.rows), case.trial.rows[TIMERS]].append(case)
        layouts.append(list(grouped.values()))
    for chosen in product(*layouts):
        log_weight, doubts, settled = account.log_weight, [], []
        for cases in chosen:
            total, options = _options(tick.bench, cases)
            log_weight += math.log(total)
            if len(options) > 1:
                doubts.append(Doubt(frozenset(entry[0] for each in options for entry in each.patch), options))
            elif total < 1 - 1e-12 or cases[0].options:
                settled.append(options[0].past)
        patch: Patch = frozenset().union(*(each.patch for cases in chosen for each in cases[0].options))
        choices = {draw.address: draw.choice for cases in chosen for draw in cases[0].draws}
        trial = tick.play(patch, choices)
        if trial.misfits:
            raise LimitError(
                "three or more sprites' draws depend on each other in a way that no two of them show"
            )
        yield Account(log_weight, trial.after, tuple(doubts), (*account.settled, *settled))


def _options(bench: Bench, cases: Sequence[Case]) -> tuple[float, tuple[Option, ...]]:
    """The chance of these cases, and their hidden values as changes to those of the first."""
    ways = defaultdict(list)
    for case in cases:
        weight = math.prod(
            [*(each.weight for each in case.options), *(_chance(bench, d) for d in case.draws)]
        )
        pasts = tuple(each.past for each in case.options)
        ways[bench.patch_between(cases[0].trial, case.trial)].append((weight, case.draws, pasts))
    weights = {patch: sum(way[0] for way in each) for patch, each in ways.items()}
    total = sum(weights.values())
    return total, tuple(
        Option(weights[patch] / total, patch, Past(tuple(each))) for patch, each in ways.items()
    )


def _chance(bench: Bench, draw: Draw) -> float:
    site = bench.sites[draw.site]
    if site.law is ir.Law.FLIP:
        return site.probability if draw.choice else 1 - site.probability
    return 1 / len(draw.options)


def _described(look: Look | None) -> str:
    if look is None:
        return "absent"
    kind, x, y, across, down, speed, health, held = look
    return (
        f"{kind} at pixel ({x:g},{y:g}), facing ({across:g},{down:g}), speed {speed:g}, health {health:g}"
        + "".join(f", {name} {amount}" for name, amount in held)
    )


def _misfit(bench: Bench, division: Division, seen: Sight) -> str:
    base = division.base
    key = min(base.misfits, key=lambda each: (not isinstance(each, int), str(each)))
    if isinstance(key, str):
        return f"{key} would be {base.rows[key]:g}" if key in base.rows else f"it leads to {key}"
    nearest = _described(bench.look(base.rows[key]) if key in base.rows else None)
    if isinstance(key, tuple):
        return f"there would be a new sprite: {nearest}"
    return f"no draw makes sprite {key} {_described(seen.sprites.get(key))} (the best fit has it {nearest})"


def _other_difference(bench: Bench, data: bytes, before: Sight, seen: Sight) -> str:
    """What no draw bears on: sprites that no rule writes, and the outcome, which follows from the rest."""
    for key, look in before.sprites.items() ^ seen.sprites.items():
        if look[0] not in bench.watched and not alike(before.sprites.get(key), seen.sprites.get(key)):
            return f"no rule can create, change or remove a {look[0]}, as sprite {key} is"
    state = State(bench.model, data, {})
    if (state.outcomes, state.ended) != seen.result[1:]:
        return (
            f"the game would {'' if state.ended else 'not '}have ended, with outcomes {list(state.outcomes)}"
        )
    return ""
