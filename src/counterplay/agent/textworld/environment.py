"""A TextWorld game behind the environment protocol."""

import hashlib
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from counterplay._support.extras import require
from counterplay._support.files import StrPath
from counterplay.agent.environment import Exit, Task, View
from counterplay.agent.settings import AgentError
from counterplay.agent.textworld import tasks
from counterplay.agent.textworld.audit import Audit
from counterplay.agent.textworld.games import story_file
from counterplay.agent.textworld.truth import Truth
from counterplay.errors import ActionError, FileError
from counterplay.memory import Memory

_FINISH = "finish"
_OPPOSITES = {"north": "south", "south": "north", "east": "west", "west": "east"}
_DIRECTIONS = {name: Exit(name, f"go {name}", back) for name, back in _OPPOSITES.items()}
_COOKING_VERBS = {"stove": "fry", "oven": "roast", "toaster": "grill"}
_HEADING = re.compile(r"^-= (.+) =-$", re.MULTILINE)
_EXIT = re.compile(r"(?:leading|exit to the|try going) (north|south|east|west)\b")


class TextWorld:
    """`game` is a `.z8` or `.json` file, or one of `GENERATED_GAMES` with an optional seed (`hunt-hard:3`).

    `task` (`hunt`, `cook` or `clean`) picks the briefing and the score, and is recognised if left out. Any
    other game keeps its own objective and score. `homes` is a JSON file for scoring Cleaning.
    """

    def __init__(
        self,
        game: StrPath,
        task: str | None = None,
        *,
        briefing: str | None = None,
        homes: StrPath | None = None,
    ) -> None:
        if task is not None and task not in tasks.TASKS:
            raise AgentError(f"there is no task {task!r}: choose from {', '.join(tasks.TASKS)}")
        textworld = require("textworld", "textworld")
        story = story_file(game)
        wanted = textworld.EnvInfos(
            facts=True, admissible_commands=True, inventory=True, score=True, game=True
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                self._engine = textworld.start(str(story), wanted)
                state = self._engine.reset()
            except Exception as error:  # TextWorld lets whatever a bad definition causes escape
                raise FileError(f"TextWorld cannot start {game} ({type(error).__name__}: {error})") from error
        definition = state["game"]
        self._kind = task or tasks.recognise(definition)
        self._verbs = {
            i.name: _COOKING_VERBS[i.type] for i in definition.infos.values() if i.type in _COOKING_VERBS
        }
        self._tidiness: tasks.Tidiness | None = None
        try:
            if self._kind == "clean":
                table = tasks.find_homes(definition, Path(game), None if homes is None else Path(homes))
                self._tidiness = tasks.Tidiness(Truth.of(_facts(state)), table)
            self.task = self._describe(definition, _facts(state), briefing)
        except Exception:
            self.close()
            raise
        self._start(state)

    def _describe(self, definition: Any, facts: list[list[str]], briefing: str | None) -> Task:
        most, limit = definition.max_score, 150
        if self._tidiness:
            goal, most = briefing or tasks.CLEAN_BRIEFING, self._tidiness.best
        elif self._kind == "hunt":
            goal = briefing or tasks.hunt_briefing(facts, Truth.of(facts))
            most = sum(quest.reward > 0 for quest in definition.quests)
        elif self._kind == "cook":
            if tasks.recognise(definition) != "cook":
                raise AgentError("this is not a cooking game: it has no meal")
            goal = briefing or tasks.COOK_BRIEFING
            limit = 100 if any(info.type == "slot" for info in definition.infos.values()) else 60
        else:
            goal = briefing or definition.objective or "Score as many points as you can."
        homes = self._tidiness and self._tidiness.homes
        world = json.dumps([self._kind, sorted(facts), homes], sort_keys=True)
        fingerprint = hashlib.sha256(world.encode()).hexdigest()[:16]
        directions = tuple(_DIRECTIONS.values())
        return Task(goal, most, limit, tasks.GUIDANCE, directions=directions, fingerprint=fingerprint)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the game. Leaving a `with` block does so too."""
        self._engine.close()

    def reset(self) -> View:
        """Start the game again."""
        return self._start(self._engine.reset())

    def _start(self, state: Any) -> View:
        self._audit = Audit()
        self._view = View("", ())
        self._engine_score = 0
        # What comes before the first room is a banner and the objective.
        heading = _HEADING.search(state.feedback)
        return self._show(state, state.feedback[heading.start() if heading else 0 :])

    def step(self, action: str) -> View:
        """Play one of the last view's actions."""
        if action not in self._view.actions:
            raise ActionError(f"{action!r} cannot be played now")
        if action == _FINISH:
            self._view = replace(self._view, text="You stop tidying.", done=True)
            return self._view
        state, _, _ = self._engine.step(self._commands[action])
        return self._show(state, state.feedback)

    def _show(self, state: Any, feedback: str) -> View:
        truth = Truth.of(_facts(state))
        self._audit.witness(truth)
        text = _trimmed(feedback)
        self._commands = {self._shown(command): command for command in state["admissible_commands"]}
        score, done = state["score"], bool(state["won"] or state["lost"])
        if self._tidiness:
            score = self._tidiness.score(truth)
            done = score == self.task.max_score
        elif self._kind == "hunt":
            # The published games pay 3 for the treasure, and the AriGraph paper 1.
            score = self._view.score + (score > self._engine_score)
        self._engine_score = state["score"]
        headings = _HEADING.findall(text)
        directions = dict.fromkeys(_EXIT.findall(text) if headings else ())
        self._view = View(
            text=text,
            actions=(*self._commands, *([_FINISH] if self._tidiness else [])),
            score=score,
            done=done,
            inventory=_trimmed(state["inventory"] or ""),
            place=headings[-1].lower() if headings else self._view.place,
            exits=tuple(_DIRECTIONS[name] for name in directions) if headings else self._view.exits,
        )
        return self._view

    def _shown(self, command: str) -> str:
        """The engine has one verb for cooking, while recipes say fry, roast or grill."""
        verb = self._verbs.get(command.rpartition(" with ")[2])
        return re.sub(r"^cook ", f"{verb} ", command) if verb else command

    def audit(self, memory: Memory) -> dict[str, float | None]:
        """`precision`, `recall`, `stale` and `unscored` for the memory's facts, against the state now."""
        return self._audit.grade(fact.triplet for fact in memory.facts())


def _facts(state: Any) -> list[list[str]]:
    return [[fact.name, *(argument.name for argument in fact.arguments)] for fact in state["facts"]]


def _trimmed(feedback: str) -> str:
    """Without blank lines, and without the prompt and status line that end it."""
    text = re.split(r"^>", feedback, flags=re.MULTILINE)[0]
    return "\n".join(line.strip() for line in text.splitlines() if line.strip())
