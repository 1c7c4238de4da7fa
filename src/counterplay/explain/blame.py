"""`blame`: the chance of a win along an episode, and how much of each change was the player's or luck's."""

import math
import operator
from dataclasses import dataclass, field, replace

import numpy as np

from counterplay._support.intervals import Estimate, margin_of_error
from counterplay._support.progress import Progress
from counterplay.engine.policies import AnyPolicy, is_random
from counterplay.errors import LimitError
from counterplay.explain.blame_answer import MISTAKES_SHOWN, Blame, Mistake
from counterplay.explain.history import History
from counterplay.explain.turning_points import Hindsight
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.planning.enumeration import exact_chances
from counterplay.planning.frontier import Frontier
from counterplay.planning.playouts import player_for
from counterplay.planning.sampling import Arrival, Sampler

DEFAULT_STEPS = 15_000_000
_BYTES_OF_A_LIGHT_WORLD, _BYTES_OF_AN_EDIT = 16_384, 128
_ROUNDING = 1e-12


@dataclass
class _Chances:
    """Of a win. A state or a tick that is left out has not been measured."""

    method: str
    frontier: Frontier
    states: dict[int, Estimate] = field(default_factory=dict)
    actions: dict[int, Estimate] = field(default_factory=dict)
    """By tick: once its action is chosen, and before its draws are made."""
    best: dict[int, int] = field(default_factory=dict)
    """By tick, the code of the action that gives the state its value."""
    margin: float = 0.0


def blame(
    history: History,
    policy: AnyPolicy | None,
    player: int,
    steps: int | None,
    seed: int,
    progress: Progress | None,
) -> Blame:
    if steps is not None and operator.index(steps) < 1:
        raise LimitError(f"steps is 1 or more, not {steps}")
    at_random, hindsight = policy is not None and is_random(policy), Hindsight(history, player)
    has_chance = hindsight.board.has_chance
    chances = _enumerated(hindsight, at_random) if at_random or (policy is None and has_chance) else None
    if chances is None and policy is None and not has_chance:
        chances = _searched(hindsight)
    elif chances is None:
        chances = _sampled(
            hindsight, policy, steps or _default_steps(hindsight), operator.index(seed), progress
        )
    if policy is None:
        judge = "a player that searches" if chances.method == "playouts" else "the best play"
    else:
        judge = "random play" if at_random else "the given policy"
    return _answer(hindsight, chances, judge)


def _default_steps(hindsight: Hindsight) -> int:
    """A tick of a large world takes longer. Counting time itself would not give the same answer twice."""
    weight = max(len(hindsight.history.state(0).own), _BYTES_OF_AN_EDIT * len(hindsight.board.edits))
    return DEFAULT_STEPS * _BYTES_OF_A_LIGHT_WORLD // max(weight, _BYTES_OF_A_LIGHT_WORLD)


def _exactly(value: float) -> Estimate:
    return Estimate(value, value, value, 0)


def _frontier(hindsight: Hindsight) -> Frontier:
    return Frontier(hindsight.history.last, None, True) if hindsight.is_won else hindsight.frontier


def _enumerated(hindsight: Hindsight, at_random: bool) -> _Chances | None:
    history, board, script = hindsight.history, hindsight.board, hindsight.played
    moves = hindsight.own_part(b"".join(map(board.script_of, board.moves.tolist())))
    if hindsight.last_open < 0 or not hindsight.can_prove(0) or not set(script) <= set(moves):
        return None
    table = exact_chances(board, hindsight.state_at, hindsight.last_open, at_random=at_random)
    if table is None:
        return None
    values = (table.mean(axis=1) if at_random else table.max(axis=1)).tolist()
    values += [float(hindsight.is_won)] * (history.last - hindsight.last_open)
    last = max((tick for tick, value in enumerate(values) if value), default=None)
    return _Chances(
        "enumeration",
        Frontier(last, None, True),
        dict(enumerate(map(_exactly, values))),
        {tick: _exactly(float(table[tick, moves.index(code)])) for tick, code in enumerate(script)},
        {tick: moves[index] for tick, index in enumerate(table.argmax(axis=1).tolist())},
    )


def _searched(hindsight: Hindsight) -> _Chances:
    """Without chance, the best play wins for certain or not at all."""
    found, last = _frontier(hindsight), hindsight.history.last
    chances = _Chances("search", found)
    for tick in range(last + 1):
        if found.last is not None and tick <= found.last:
            chances.states[tick] = _exactly(1.0)
        else:
            is_lost = found.is_closed or tick > hindsight.last_open
            chances.states[tick] = Estimate(0.0, 0.0, float(not is_lost), 0)
    chances.actions = {tick: chances.states[tick + 1] for tick in range(last)}
    if found.last is not None and found.win:
        chances.best[found.last] = found.win.script[hindsight.player]
    return chances


def _sampled(
    hindsight: Hindsight, policy: AnyPolicy | None, steps: int, seed: int, progress: Progress | None
) -> _Chances:
    history, board, found = hindsight.history, hindsight.board, _frontier(hindsight)
    last, result = history.last, hindsight.is_won if hindsight.last_open < history.last else None
    if found.is_closed and found.last != history.last:
        last, result = 0 if found.last is None else found.last + 1, False
    player = player_for(board, policy, history.timeline.names)
    sampler = Sampler(board, player, hindsight.state_at, history.timeline.script, last, result, seed)
    arrivals = sampler.run(steps, progress) if last or result is None else {}
    won = max((tick for tick, each in arrivals.items() if any(each.wins)), default=None)
    if won is not None and (found.last is None or won > found.last):
        found = Frontier(won, None, won == hindsight.last_open)
    chances = _Chances("playouts", found, margin=_margin_of_luck(arrivals))
    for tick, arrival in arrivals.items():
        chances.states[tick], by_action = arrival.estimates
        if tick:
            chances.actions[tick - 1] = by_action
        if arrival.opening:
            chances.best[tick] = arrival.opening[hindsight.player]
    if result is not None:
        chances.states |= dict.fromkeys(range(last, history.last + 1), _exactly(float(result)))
        chances.actions |= dict.fromkeys(range(last, history.last), _exactly(0.0))
    return chances


def _margin_of_luck(arrivals: dict[int, Arrival]) -> float:
    """The nth playouts of all states share their luck, so their errors are added before they are squared."""
    errors = np.zeros(max((len(each.wins) for each in arrivals.values()), default=0))
    for each in arrivals.values():
        gains = np.array(each.wins, float) - np.array(each.wins_by_action, float)
        errors[: len(gains)] += (gains - gains.mean()) / math.sqrt(len(gains) * (len(gains) - 1))
    return margin_of_error(math.sqrt(errors @ errors))


def _answer(hindsight: Hindsight, chances: _Chances, judge: str) -> Blame:
    history, states, actions = hindsight.history, chances.states, chances.actions
    measured, ticks = sorted(states), range(history.last + 1)
    values = np.interp(ticks, measured, [states[each].value for each in measured]).tolist()
    player = math.fsum(actions[tick].value - values[tick] for tick in actions if tick in states)
    luck = math.fsum(values[tick + 1] - actions[tick].value for tick in actions)
    unsplit = 0.0 if len(states) == len(ticks) else values[-1] - values[0] - player - luck
    turning_point = hindsight.turning_point(chances.frontier)
    return Blame(
        values=tuple(values),
        intervals=tuple((states[t].low, states[t].high) if t in states else (0.0, 1.0) for t in ticks),
        action_values=tuple(actions[tick].value if tick in actions else None for tick in ticks[:-1]),
        playouts=tuple(states[tick].count if tick in states else 0 for tick in ticks),
        mistakes=_mistakes(hindsight, chances),
        player=player,
        luck=luck,
        unsplit=unsplit,
        margin=chances.margin,
        method=chances.method,
        judge=judge,
        outcome=history.timeline[-1].outcomes[hindsight.player],
        turning_point=turning_point,
        side=hindsight.named,
    )


def _mistakes(hindsight: Hindsight, chances: _Chances) -> tuple[Mistake, ...]:
    """Worst first. Of estimates, only those whose cost stands out from the noise."""
    found = []
    for tick, after in chances.actions.items():
        if (before := chances.states.get(tick)) is None:
            continue
        cost, played = before.value - after.value, hindsight.played[tick]
        # Newcombe's interval for a difference of two shares.
        low = cost - math.hypot(before.value - before.low, after.high - after.value)
        high = cost + math.hypot(before.high - before.value, after.value - after.low)
        if (low if chances.method == "playouts" else cost) > _ROUNDING:
            better = ACTIONS[code] if (code := chances.best.get(tick, played)) != played else None
            found.append(Mistake(tick, ACTIONS[played], cost, low, high, before.value, after.value, better))
    found.sort(key=lambda each: (-round(each.cost, 9), each.tick))
    told = [replace(each, events=hindsight.events(each.tick)) for each in found[:MISTAKES_SHOWN]]
    return (*told, *found[MISTAKES_SHOWN:])
