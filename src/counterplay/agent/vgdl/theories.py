"""The learner among the agents: its theory as a memory's facts, and its play as a run."""

import warnings

from counterplay._support.progress import Progress
from counterplay.agent.loop import Measure
from counterplay.agent.run import Run, Step
from counterplay.agent.settings import LEARNER, Settings
from counterplay.agent.vgdl.briefing import given_mechanics
from counterplay.agent.vgdl.environment import VgdlGame
from counterplay.agent.vgdl.names import Names
from counterplay.agent.vgdl.truth import true_mechanics
from counterplay.learn import Learner
from counterplay.mechanisms.choosing import Request
from counterplay.mechanisms.dialect import Dialect
from counterplay.memory import Memory, Triplet
from counterplay.model import Model
from counterplay.validate.learning.frames import require_one_player
from counterplay.vgdl import VgdlWarning

_SPEAKER = "the learner"


def remember_theory(memory: Memory, theory: str, *, dialect: str | Dialect | None = None) -> list[Triplet]:
    """Write a VGDL game's rules into a memory as mechanics, in Ariadne's words, and give those facts.

    The theory's text is the observation. What an earlier theory said, and this one does not, is closed.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", VgdlWarning)
        model = Model.of_text(theory, "<theory>", False, None, dialect=Request(dialect))
    facts = list(given_mechanics(true_mechanics(model.program, Names(model.compiled.book, None))))
    own = {each.step for each in memory.episodes() if each.speaker == _SPEAKER}
    earlier = [each.triplet for each in memory.facts() if each.opened in own]
    memory.observe(theory, speaker=_SPEAKER, facts=facts, outdated=earlier)
    return facts


def play_learner(game: VgdlGame, settings: Settings, measure: Measure | None, progress: Progress) -> Run:
    """With the episodes and the steps that the other agents get. It makes no call to a language model."""
    require_one_player(game.model)
    dialect, limit = game.model.compiled.dialect, settings.step_limit or game.task.step_limit
    learner = Learner(game.model.actions[0], settings.seed, dialect=dialect, resigns=False)
    view, history = game.reset(), list[Step]()
    choice = learner.act(game.frame)
    while not view.done and len(history) < limit:
        # At the end of an episode the only action is to play again.
        action, seen = choice.lower() if choice else view.actions[0], view.text
        view = game.step(action)
        history.append(Step(len(history) + 1, seen, "", False, "", action, view.score, 0, 0, 0))
        choice = learner.act(game.frame)
        progress(len(history), limit)
    with Memory(embedder="hashing") as memory:
        remember_theory(memory, learner.theory, dialect=dialect)
        measures = dict(measure(memory)) if measure else {}
    return Run(
        LEARNER,
        "none",
        view.score,
        game.task.max_score,
        tuple(history),
        0,
        0,
        0,
        len(history),
        measures=measures,
    )
