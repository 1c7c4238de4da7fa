"""`why` and `why_not`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from counterplay.errors import InterventionError
from counterplay.explain import wording
from counterplay.explain.answers import Cause, Explanation, TurningPoint
from counterplay.explain.causes import Inquiry
from counterplay.explain.counterfactuals import Counterfactuals
from counterplay.explain.history import History
from counterplay.explain.questions import Question, read_question
from counterplay.explain.story import Story
from counterplay.explain.tallies import Ledger
from counterplay.explain.turning_points import Hindsight
from counterplay.explain.versions import WORLD, Variable
from counterplay.explain.why_not import WhyNot
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, role_of
from counterplay.mechanisms.terminations import LOST, WON

MAX_REPAIRS = 3
"""The most interventions in one remedy."""
_REMEDIES_SHOWN, _REMEDIES_SOUGHT = 2, 4
_REMEDIES_EXTENDED = 2
_LASTING = (Role.OUTCOME, Role.TERMINAL, Role.COUNT, Role.ALIVE, Role.TYPE)
"""To put one of these off is not to prevent it. Any other variable is judged where it changed."""


def why(history: History, text: str, tick: int | None) -> Explanation:
    question = read_question(history, text, tick)
    variable, value = question.variable, history.value(question.variable, question.tick)
    if question.value is not None and not question.accepts(value):
        raise InterventionError(f"{text}: {_so(history, question, value)}, so ask why-not")
    if variable.role is Role.TIME:
        return why(history, Role.OUTCOME, question.tick)
    story = Story(history, variable, question.tick)
    judged = question if variable.role in _LASTING else replace(question, tick=story.since)
    inquiry = Inquiry(Counterfactuals(history, judged), story)
    fact = wording.fact(history, variable, value)
    if (
        variable.role is Role.OUTCOME
        and value == -1
        and not story.since
        and not _has_held(history, question.tick)
    ):
        headline = f"{fact} at tick {question.tick}: no termination has held"
    elif story.since or story.steps:
        headline = f"{fact} {'at' if story.since == question.tick else 'since'} tick {story.since}"
    else:
        headline = f"{fact} at tick {question.tick}, as it has been from the start"
    ledger, is_timeout = Ledger(history), variable.role is Role.OUTCOME and value == LOST and story.is_timeout
    return Explanation(
        headline,
        history.label(variable),
        question.tick,
        history.shown(variable, value),
        story.steps,
        tuple(story.fed),
        tuple(inquiry.causes),
        tuple(inquiry.idle),
        tuple(each for total in story.totals.items() for each in ledger.tallies(*total)),
        _turning_point(history, question) if is_timeout else None,
        history.timeline,
    )


def why_not(history: History, text: str, tick: int | None) -> Explanation:
    question = read_question(history, text, tick)
    variable, value = question.variable, history.value(question.variable, question.tick)
    if question.value is None and variable.role is Role.OUTCOME:
        question = replace(question, value=WON)
    elif question.value is None and isinstance(value, bool):
        question = replace(question, value=not value)
    elif question.value is None:
        raise InterventionError(
            f"{text}: say which value you expected, as in {history.label(variable)}=VALUE"
        )
    if question.accepts(value):
        raise InterventionError(f"{text}: {_so(history, question, value)}, so ask why")
    obstacles, trials = _obstacles(history, question), Counterfactuals(history, question)
    wanted = wording.fact(history, variable, question.value).replace(" = ", f" {question.relation} ")
    is_win = variable.role is Role.OUTCOME and question.accepts(WON) and not question.accepts(LOST)
    point = _turning_point(history, question) if is_win else None
    found = islice(_remedies(trials, obstacles, (), ()), _REMEDIES_SOUGHT)
    remedies = sorted(found, key=lambda each: not _is_playable(each))
    if point and point.wins_at is not None and not any(map(_is_playable, remedies)):
        ends = point.wins_at if point.wins_at < question.tick else None
        remedies.insert(
            0, Cause(point.moves, "action", "remedy", point.remedy, (), point.wins_at, "won", ends)
        )
    return Explanation(
        f"why not {wanted}: {_so(history, question, value)}",
        history.label(variable),
        question.tick,
        history.shown(variable, value),
        obstacles.steps,
        causes=tuple(remedies[:_REMEDIES_SHOWN]),
        turning_point=point,
        _timeline=history.timeline,
    )


def _turning_point(history: History, question: Question) -> TurningPoint | None:
    """For a question about the whole of one player's episode."""
    is_whole = history.simulator.players == 1 and question.tick == history.last
    return Hindsight(history).turning_point() if is_whole else None


def _is_playable(remedy: Cause) -> bool:
    return all(role_of(each.partition("=")[0]) is Role.ACTION for each in remedy.do)


def _obstacles(history: History, question: Question) -> WhyNot:
    variable, wanted = question.variable, question.nearest
    if variable.axis is not None:
        x, y = history.value(variable.whole, question.tick) or (wanted, wanted)
        wanted = (x, wanted) if variable.axis else (wanted, y)
    return WhyNot(history, variable.whole, wanted, question.tick)


def _has_held(history: History, tick: int) -> bool:
    """Whether any termination has, as one can while the player gives up or the outcome is held."""
    terminals = [
        Variable(WORLD, Role.TERMINAL.of(index)) for index in range(len(history.simulator.game.terminations))
    ]
    return any(history.value(each, state) for state in range(1, tick + 1) for each in terminals)


def _so(history: History, question: Question, value: ir.Value) -> str:
    variable = question.variable
    return (
        f"{history.label(variable)} is {wording.value_text(history, variable, value)} at tick {question.tick}"
    )


def _remedies(
    trials: Counterfactuals, obstacles: WhyNot, done: tuple[str, ...], told: tuple[str, ...]
) -> Iterator[Cause]:
    """Remove an obstacle and, if that is not enough, look for the next in the world that follows."""
    found, accepts = False, trials.question.accepts
    for text, subject, options in obstacles.remedies:
        for do in islice(((*done, each) for each in options if accepts(trials.value((*done, each)))), 1):
            found = True
            if any(accepts(trials.value(do[:index] + do[index + 1 :])) for index in range(len(done))):
                continue
            yield trials.cause(", then ".join((*told, text)), subject, "remedy", do)
    if found or len(done) + 1 >= MAX_REPAIRS:
        return
    sure = [
        (text, options[0])
        for text, _, options in obstacles.remedies
        if len(options) == 1 and options[0] not in done
    ]
    for text, step in sure[:_REMEDIES_EXTENDED]:
        if world := trials.world_to_search((*done, step)):
            further = _obstacles(world, trials.question)
            if cause := next(_remedies(trials, further, (*done, step), (*told, text)), None):
                yield cause
                return
