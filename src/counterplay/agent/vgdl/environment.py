"""A compiled game behind the agent's `Environment` protocol."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from counterplay.agent.environment import Task, View
from counterplay.agent.mechanics import Effect
from counterplay.agent.mechanics_reader import MechanicsReader
from counterplay.agent.settings import AgentError
from counterplay.agent.vgdl.briefing import HOW_TO_PLAY, UNKNOWN_RULES, given_mechanics, rules_in_words
from counterplay.agent.vgdl.events import Contact, SlowMotion
from counterplay.agent.vgdl.grading import Grade, Grader
from counterplay.agent.vgdl.names import PLAYER, Names
from counterplay.agent.vgdl.truth import true_mechanics
from counterplay.agent.vgdl.view import Narrator
from counterplay.engine.actions import encode_actions
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir import journal
from counterplay.llm.interface import estimate_tokens
from counterplay.mechanisms.terminations import WON
from counterplay.memory import Memory
from counterplay.model import Model
from counterplay.validate.learning import frame_of

_STEPS_PER_EPISODE = 150
_MOST_MOVES = 8
_PLAY_AGAIN = "restart"
_LINE_COLUMN = 2


class VgdlGame:
    """The level is played `episodes` times, from `seed` upwards, and each win is worth 1.

    The agent is player 0; a second player stands still. `hide_names` puts made-up words in the place of
    the names of types and resources. `knows_rules` adds the rules to the briefing and to the memory.
    """

    def __init__(
        self,
        model: Model,
        *,
        seed: int = 0,
        episodes: int = 1,
        hide_names: bool = False,
        knows_rules: bool = False,
        briefing: str | None = None,
    ) -> None:
        if model.level is None:
            raise AgentError(f"playing {model.game.file} needs a level: name one after the game")
        if episodes < 1:
            raise AgentError("the number of episodes must be at least 1")
        if not 0 <= seed <= 2**63 - episodes:
            raise AgentError(f"a game's seed is from 0 to 2**63, not {seed}")
        book = model.compiled.book
        self._model, self._level, self._seed, self._episodes = model, model.level, seed, episodes
        self._names = Names(book, seed if hide_names else None)
        self._avatars = {self._names[kind.name] for kind in book.avatars}
        truth = true_mechanics(model.program, self._names)
        self._grader = Grader(book, self._names, truth)
        rules = f"\n{rules_in_words(book, self._names)}" if knows_rules else ""
        goal = (briefing or (HOW_TO_PLAY if knows_rules else f"{HOW_TO_PLAY} {UNKNOWN_RULES}")) + rules
        self.task = Task(
            goal,
            max_score=episodes,
            step_limit=_STEPS_PER_EPISODE * episodes,
            facts=given_mechanics(truth) if knows_rules else (),
            allowance=estimate_tokens(goal + self.reset().text),
            most_moves=_MOST_MOVES,
            reader=MechanicsReader,
            fingerprint=_fingerprint(
                model, model.level.text.splitlines(), seed, episodes, hide_names, knows_rules
            ),
        )

    def reset(self) -> View:
        """Start the first episode again."""
        self._narrator = Narrator(self._names, self._level)
        self._fired: set[int] = set()
        self._shown: dict[int, set[Effect]] = {}
        self._finished: list[State] = []
        return self._start()

    def step(self, action: str) -> View:
        """Play one of the last view's actions."""
        before = self._state
        if before.ended:
            self._finished.append(before)
            return self._start()
        codes = encode_actions([[action, *["NIL"] * (self._model.players - 1)]], self._model.players)
        self._cursor.play(codes)
        fired = set(self._cursor.context.take_journal()[:, _LINE_COLUMN].tolist())
        tick = SlowMotion(before, codes, fired, self._names)
        self._fired |= fired
        for line, effects in tick.shown.items():
            self._shown.setdefault(line, set()).update(effects)
        return self._view(tick.contacts)

    def grade(self, facts: Iterable[Sequence[str]]) -> Grade:
        """Grade triplets against all the rules, and against those met since `reset`."""
        return self._grader.grade(facts, self._fired, self._shown)

    def audit(self, memory: Memory) -> dict[str, Any]:
        """The `grade` of what `memory` believes, as JSON data. Pass it to `play` as `measure`."""
        grade = self.grade(fact.triplet for fact in memory.facts())
        return {
            **grade.counts(),
            "found_lines": [rule.line for rule in grade.rules if rule.found],
            "exact_lines": [rule.line for rule in grade.rules if rule.exact],
            "invented_facts": list(grade.invented),
            "unscored_facts": list(grade.unscored),
            "partial_facts": list(grade.partial),
        }

    @property
    def points(self) -> tuple[float, ...]:
        """The game's own score, in each episode so far."""
        return tuple(state.scores[PLAYER] for state in (*self._finished, self._state))

    @property
    def frame(self) -> dict[str, Any]:
        """The present state as the learner takes it, in the words of the view."""
        return frame_of(self._state, self._names.words)

    @property
    def model(self) -> Model:
        return self._model

    def _start(self) -> View:
        self._cursor = Cursor(self._model, Setting(self._seed + len(self._finished)))
        self._cursor.context.keep_journal(journal.FIRING)
        return self._view([])

    def _view(self, contacts: Sequence[Contact]) -> View:
        self._state = state = State(self._model, self._cursor.save(), {})
        played = [*self._finished, state]
        done = state.ended and len(played) == self._episodes
        moves = tuple(name.lower() for name in self._model.actions[PLAYER])
        return View(
            self._narrator.tell(len(played), state, contacts),
            actions=() if done else (_PLAY_AGAIN,) if state.ended else moves,
            score=sum(each.ended and each.outcomes[PLAYER] == WON for each in played),
            done=done,
            interrupts=state.ended or any(map(self._changes_the_player, contacts)),
        )

    def _changes_the_player(self, contact: Contact) -> bool:
        return bool(contact.effects) and not self._avatars.isdisjoint(
            (contact.first.word, contact.second.word)
        )


def _fingerprint(model: Model, *options: object) -> str:
    world = repr([model.game.text.splitlines(), sorted(dict(model.game.settings).items()), *options])
    return hashlib.sha256(world.encode(errors="replace")).hexdigest()[:16]
