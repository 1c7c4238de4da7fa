"""Games, runs and questions in words that hide the sprites' names; and reading those words back."""

import functools
import re
from collections.abc import Mapping, Sequence

from counterplay.study.vgdl.chains import PASSIVE, Experiment, Frame, Trace
from counterplay.study.vgdl.proof import Event
from counterplay.study.vgdl.templates import Rules

OPENING = "A game is played on this grid."
LETTERS = "DEFGHJKMNPQRSTUVXYZ"

_ACTIONS, _START_OF, _ABSENT = "the first actions", "the start of ", "absent"
_CELL = r"\((-?[0-9.]+),(-?[0-9.]+)\)"
_SIGHT = re.compile(rf"(\w) at {_CELL}")
_RUN = re.compile(r"^Run with (?:no change|(.+?) set to (.+)):\n((?:  tick \d+: .*\n?)+)", re.MULTILINE)
_QUERY = re.compile(
    rf"Question: We set (.+?) to (.+?)\. What is the probability that at tick (\d+) "
    rf"(?:a (\w) is at {_CELL}|no (\w))"
)
_STATE = re.compile(r"Question: A new run with no change shows, from tick 0: (.+)\. What does the next")
_THEN = "; then "
_PLACEBO_LINES = ("{0} > Immovable", "{0} > Passive", "{0} > Flicker limit=2", "{0} > Resource limit=3")


class Wording:
    """`letters` are by type. Walls never change, so only the opening map shows them."""

    def __init__(self, letters: Mapping[str, str], start: Frame) -> None:
        self._letters, self._start = letters, start
        self._types = {letter: name for name, letter in letters.items()}
        self._walls = [each for each in start.sprites if each[0] == "wall"]
        self.frame, self.read_frame = functools.cache(self._spell_frame), functools.cache(self._parse_frame)

    def passive(self, traces: Sequence[Trace]) -> str:
        marks = {(column, row): self._letters.get(name, "#") for name, column, row in self._start.sprites}
        columns, rows = (int(max(cell[axis] for cell in marks)) + 1 for axis in (0, 1))
        grid = ["".join(marks.get((column, row), ".") for column in range(columns)) for row in range(rows)]
        legend = (
            f"{OPENING} # is a wall and each letter is a kind of sprite. A cell is (column,row), from (0,0) "
            f"at the top left. The player moves {self._letters['avatar']} one cell a tick with "
            "UP, DOWN, LEFT or RIGHT, and does nothing unless actions are given. "
            "The rules are the same in every run."
        )
        return "\n".join(
            [legend, *grid, "These runs were watched.", self.runs([(PASSIVE, each) for each in traces])]
        )

    def rules(self, rules: Rules) -> str:
        names = re.compile(rf"\b({'|'.join(self._letters)})\b")
        text = names.sub(lambda found: self._letters[found[1]], rules.text(mapped=False))
        return f"These are the game's rules, in VGDL.\n{text}"

    def placebo(self, length: int) -> str:
        """Another game's rules, of about this length."""
        heading = "These are another game's rules, in VGDL.\nBasicGame\n    SpriteSet"
        ending = "    InteractionSet\n        x1 x0 > killSprite\n"
        ending += "    TerminationSet\n        Timeout limit=50 win=True"
        texts, lines = list[str](), ["        x0 > MovingAvatar"]
        while not texts or len(texts[-1]) < length:
            lines.append(
                "        " + _PLACEBO_LINES[len(lines) % len(_PLACEBO_LINES)].format(f"x{len(lines)}")
            )
            texts.append("\n".join([heading, *lines, ending]))
        return min(texts, key=lambda text: abs(len(text) - length))

    def setting(self, experiment: Experiment) -> tuple[str, str]:
        """The variable and its value."""
        if not experiment.type:
            return _ACTIONS, " ".join(experiment.actions)
        return _START_OF + self._letters[experiment.type], _cell(
            experiment.cell
        ) if experiment.cell else _ABSENT

    def _spell_frame(self, frame: Frame) -> str:
        sights = (
            f"{self._letters[name]} at {_cell(cell)}" for name, *cell in frame.sprites if name != "wall"
        )
        return ", ".join(sorted(sights))

    def runs(self, runs: Sequence[tuple[Experiment, Trace]]) -> str:
        lines = []
        for experiment, trace in runs:
            change = "no change" if experiment == PASSIVE else " set to ".join(self.setting(experiment))
            lines += [
                f"Run with {change}:",
                *(f"  tick {tick}: {self.frame(each)}" for tick, each in enumerate(trace)),
            ]
        return "\n".join(lines)

    def query(self, experiment: Experiment, ticks: int, event: Event) -> str:
        letter, cell = self._letters[event[0]], event[1]
        outcome = f"a {letter} is at {_cell(cell)}" if cell else f"no {letter} is left"
        setting = " to ".join(self.setting(experiment))
        return f"We set {setting}. What is the probability that at tick {ticks} {outcome}?"

    def state(self, trace: Trace) -> str:
        shown = _THEN.join(map(self.frame, trace))
        return f"A new run with no change shows, from tick 0: {shown}. What does the next tick show?"

    def read_setting(self, variable: str, value: str) -> Experiment:
        if variable == _ACTIONS:
            return Experiment(tuple(value.split()))
        cell = re.fullmatch(_CELL, value)
        name = self._types[variable.removeprefix(_START_OF)]
        return Experiment(type=name, cell=(int(cell[1]), int(cell[2])) if cell else None)

    def _parse_frame(self, text: str) -> Frame:
        seen = [
            (self._types[letter], float(column), float(row)) for letter, column, row in _SIGHT.findall(text)
        ]
        return self._start._replace(sprites=tuple(sorted([*self._walls, *seen])))

    def read_runs(self, prompt: str) -> list[tuple[Experiment, Trace]]:
        return [
            (
                self.read_setting(variable, value) if variable else PASSIVE,
                tuple(map(self.read_frame, rows.splitlines())),
            )
            for variable, value, rows in _RUN.findall(prompt)
        ]

    def read_query(self, prompt: str) -> tuple[Experiment, int, Event] | None:
        if not (found := _QUERY.search(prompt)):
            return None
        variable, value, ticks, letter, column, row, gone = found.groups()
        event = (self._types[gone], None) if gone else (self._types[letter], (float(column), float(row)))
        return self.read_setting(variable, value), int(ticks), event

    def read_state(self, prompt: str) -> Trace | None:
        found = _STATE.search(prompt)
        return tuple(map(self.read_frame, found[1].split(_THEN))) if found else None


def _cell(cell: Sequence[float]) -> str:
    return f"({cell[0]:g},{cell[1]:g})"
