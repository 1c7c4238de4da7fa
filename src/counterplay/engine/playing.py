"""Playing under interventions: whole episodes, and their counterfactuals."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence

from counterplay.engine import checks
from counterplay.engine.actions import Action, encode_actions
from counterplay.engine.interventions import Do
from counterplay.engine.names import Names, with_births
from counterplay.engine.policies import AnyPolicy, is_random, plain_form
from counterplay.engine.resolution import Change, bind, resolve, with_changes
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting, Timeline, require_noise
from counterplay.errors import LimitError
from counterplay.ir import journal
from counterplay.ir.edits import RANDOM


def horizon(simulator: Simulator, ticks: int | None, default: int | None = None) -> int:
    """With neither number, as many ticks as the game can have."""
    if ticks is not None and operator.index(ticks) < 0:
        raise LimitError(f"ticks is 0 or more, not {ticks}")
    wanted = default if ticks is None else ticks
    return simulator.last_state if wanted is None else min(wanted, simulator.last_state)


def play(
    simulator: Simulator, setting: Setting, script: bytes, policy: AnyPolicy | None, ticks: int
) -> Timeline:
    """The script, and then the policy or else NIL, for at most `ticks` in all."""
    players = simulator.players
    script = script[: ticks * players]
    if policy is None or is_random(policy):
        return Timeline(
            simulator, setting, script.ljust(ticks * players, bytes([0 if policy is None else RANDOM]))
        )
    decide, cursor = plain_form(policy, simulator), Cursor(simulator, setting)
    names: Names = {**simulator.level_names, **setting.names}
    cursor.context.keep_journal(journal.BIRTH)
    played = bytearray(cursor.play(script))
    while True:
        state = State(
            simulator,
            cursor.save(),
            with_births(names, cursor.context.take_journal(), simulator.machine.kinds),
        )
        if state.ended or state.tick >= ticks:
            return Timeline(simulator, setting, bytes(played))
        names = state.names
        played += cursor.play(encode_actions([decide(state)], players))


def _state_finder(timeline: Callable[[], Timeline]) -> Callable[[int], State | None]:
    cached = functools.cache(timeline)
    return lambda tick: cached()[tick] if tick < len(cached()) else None


def run(
    simulator: Simulator,
    plain: Setting,
    actions: Iterable[Action] = (),
    do: Do | None = None,
    policy: AnyPolicy | None = None,
    ticks: int | None = None,
) -> Timeline:
    simulator, changes = bind(simulator, do)
    script = encode_actions(actions, simulator.players)
    ticks = horizon(simulator, ticks, len(script) // simulator.players if policy is None else None)
    checks.require_in_range(changes, ticks)
    checks.require_possible(simulator, changes)
    checks.require_in_domain(
        simulator, changes, _state_finder(lambda: play(simulator, plain, script, policy, ticks))
    )
    timeline = play(simulator, with_changes(plain, changes), script, policy, ticks)
    checks.require_met(simulator, changes, timeline)
    return timeline


def for_every_episode(simulator: Simulator, plain: Setting, do: Do | None, ticks: int | None) -> Setting:
    """For episodes that are yet to be played. In one that lacks the sprite named, nothing is set."""
    require_noise(simulator, plain)
    changes = resolve(simulator, do)
    checks.require_in_range(changes, simulator.last_state if ticks is None else max(ticks, 1))
    checks.require_possible(simulator, changes)
    checks.require_in_domain(simulator, changes)
    checks.require_speeds_in_domain(simulator, changes)
    return with_changes(plain, changes)


def counterfactual(
    factual: Timeline,
    do: Do | None,
    actions: Iterable[Action] | None = None,
    policy: AnyPolicy | None = None,
    ticks: int | None = None,
) -> Timeline:
    """Refuses an intervention that misses this episode."""
    simulator, changes = bind(factual.simulator, do, factual.setting.interventions)
    timeline = other_world(factual, simulator, changes, actions, policy, ticks)
    checks.require_met(simulator, changes, timeline, factual)
    for change in changes:
        if change.intervention.first < len(timeline) and not checks.was_applied(simulator, change, timeline):
            # It may be another of these interventions that leaves this one nothing to set.
            alone = (
                other_world(factual, simulator, [change], actions, policy, ticks) if changes[1:] else timeline
            )
            checks.require_applied(
                [change], [checks.was_applied(simulator, change, alone)], "nowhere in this episode"
            )
    return timeline


def other_world(
    factual: Timeline,
    simulator: Simulator,
    changes: Sequence[Change],
    actions: Iterable[Action] | None,
    policy: AnyPolicy | None,
    ticks: int | None,
) -> Timeline:
    script = factual.script if actions is None else encode_actions(actions, simulator.players)
    plays_on = policy is not None and factual[-1].ended
    ticks = horizon(
        simulator, ticks, None if plays_on else _scripted(len(script) // simulator.players, changes)
    )
    checks.require_in_range(changes, ticks)
    checks.require_in_domain(simulator, changes, _state_finder(lambda: factual.alike_in(simulator)))
    setting = with_changes(factual.keyed_setting, changes)
    if not changes and script == factual.script and ticks == len(factual) - 1:
        setting = factual.setting
    timeline = play(simulator, setting, script, None, ticks)
    if policy is not None:
        # Up to where the worlds part, the player has seen the same and so has done the same.
        parting = first_difference(
            factual.alike_in(simulator),
            timeline,
            min((each.intervention.first for each in changes), default=ticks),
        )
        kept = len(factual) - 1 if parting is None else parting
        timeline = play(simulator, setting, script[: kept * simulator.players], policy, ticks)
    checks.require_in_range(changes, max(len(factual), len(timeline)) - 1)
    return timeline


def _scripted(recorded: int, changes: Sequence[Change]) -> int:
    """The recorded ticks, and those over which `action=` interventions go on from the last with no gap."""
    given = (each.intervention for each in changes if each.sort == "action")
    spans = sorted((each.first, each.last) for each in given if each.last is not None)
    end = max(recorded - 1, 0)
    for first, last in spans if spans and spans[-1][0] >= recorded else ():
        end = max(end, last + 1) if first <= end else end
    return max(end, recorded)


def first_difference(one: Timeline, other: Timeline, start: int = 0) -> int | None:
    """The first state, from `start` on and among those that both have, in which any variable differs."""
    return next((tick for tick in range(start, min(len(one), len(other))) if one[tick] != other[tick]), None)
