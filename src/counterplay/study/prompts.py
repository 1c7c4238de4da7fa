"""From an environment to the requests that a subject sees."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, Self

from counterplay._support.files import read_text
from counterplay.study.dataset import EXPLORATION_STEPS, Environment, Question, Text
from counterplay.study.errors import StudyError

# Each template file, and the blanks that it must have.
FRAMES = {
    "question": {"evidence", "question", "a", "b"},
    "explore": {"evidence", "questions", "choices", "step", "steps"},
    "step": {"step", "variable", "value", "result"},
    "spent-step": {"step"},
    "reminder": set(),
    "canary": {"half"},
}

# The variable and value that an A3 step set, or None if the step was spent.
Step = tuple[str, str] | None


class Call(NamedTuple):
    """One stateless call of a run. Attempt 1 follows the format reminder."""

    environment: str
    arm: str
    kind: str
    number: int
    attempt: int = 0


CANARY = Call("", "", "canary", 0)


def step_calls(environment: Environment) -> list[Call]:
    steps = EXPLORATION_STEPS if "A3" in environment.arms else 0
    return [Call(environment.id, "A3", "step", number) for number in range(steps)]


def question_calls(environment: Environment) -> Iterator[Call]:
    text = environment.texts["neutral"]
    for arm in environment.arms:
        for kind, questions in (("query", text.queries), ("state", text.states)):
            for number in range(len(questions)):
                yield Call(environment.id, arm, kind, number)


class Prompts:
    """The template files of one wording."""

    def __init__(self, wording: str, frames: Mapping[str, str]) -> None:
        """`frames` are format strings, by the names in `FRAMES`."""
        self._wording = wording
        self._frames = frames
        self.reminder = self._frames["reminder"].format()

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(
            folder.name, {name: _frame(folder / f"{name}.txt", blanks) for name, blanks in FRAMES.items()}
        )

    def prompt(self, environment: Environment, call: Call, steps: Sequence[Step] = ()) -> str:
        """The prompt of a first attempt. `steps` are the A3 steps taken so far."""
        text = environment.texts[self._wording]
        evidence = self._evidence(text, call.arm, steps)
        if call.kind == "step":
            return self._frames["explore"].format(
                evidence=evidence,
                questions="\n".join(map(_listed, text.queries)),
                choices="\n".join(
                    f"* {name}: {' | '.join(values)}" for name, values in text.experiments.items()
                ),
                step=call.number + 1,
                steps=EXPLORATION_STEPS,
            )
        question = (text.queries if call.kind == "query" else text.states)[call.number]
        return self._frames["question"].format(
            evidence=evidence, question=question.text, a=question.a, b=question.b
        )

    def canary(self, canary: str) -> str:
        return self._frames["canary"].format(half=canary[: len(canary) // 2])

    def schema(self, environment: Environment, call: Call) -> dict[str, Any]:
        if call.kind == "step":
            experiments = environment.texts[self._wording].experiments
            values = dict.fromkeys(value for values in experiments.values() for value in values)
            properties = {"variable": _one_of(list(experiments)), "value": _one_of(list(values))}
        else:
            confidence = {"type": "integer", "minimum": 0, "maximum": 100}
            properties = {"answer": _one_of(["A", "B", "C"]), "confidence": confidence}
        return {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }

    def _evidence(self, text: Text, arm: str, steps: Sequence[Step]) -> str:
        if arm == "A0":
            return text.passive
        if arm != "A3":
            return f"{text.passive}\n\n{text.additions[arm]}"
        blocks = [text.passive]
        for number, step in enumerate(steps):
            if step is None:
                blocks.append(self._frames["spent-step"].format(step=number + 1))
            else:
                variable, value = step
                result = text.experiments[variable][value][number]
                blocks.append(
                    self._frames["step"].format(
                        step=number + 1, variable=variable, value=value, result=result
                    )
                )
        return "\n\n".join(blocks)


def _frame(path: Path, blanks: set[str]) -> str:
    """The template as a format string, which is several times quicker to fill."""
    lines = read_text(path, max_bytes=100_000).strip().split("\n")
    frame = Template("\n".join(line.rstrip() for line in lines))
    if "${" in frame.template or not frame.is_valid() or set(frame.get_identifiers()) != blanks:
        wanted = ", ".join(f"${blank}" for blank in sorted(blanks)) or "none"
        raise StudyError(f"{path} must have exactly these blanks: {wanted} (write $$ for a dollar sign)")
    escaped = Template(frame.template.replace("{", "{{").replace("}", "}}"))
    return escaped.substitute({blank: f"{{{blank}}}" for blank in blanks})


def _listed(question: Question) -> str:
    return f"- {question.text} (A. {question.a}; B. {question.b})"


def _one_of(choices: list[str]) -> dict[str, Any]:
    return {"type": "string", "enum": choices}
