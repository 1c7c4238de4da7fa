"""A run: one subject in one wording, and what it has answered so far."""

from typing import Literal

from counterplay.llm import Message, Request
from counterplay.study.dataset import Environment
from counterplay.study.documents import Record
from counterplay.study.parser import Answer, parse_answer, parse_step
from counterplay.study.prompts import Call, Prompts, Step, question_calls, step_calls
from counterplay.study.store import Store, Stored


class Run(Record):
    """Only confirmatory runs decide the verdict; a cross-check repeats one in Arabic wording."""

    name: str
    role: Literal["confirmatory", "cross-check", "pilot", "arabic-set"]
    subject: str
    wording: str = "neutral"
    use_schema: bool = False
    max_tokens: int | None = None
    reasoning: str | None = None

    @property
    def registered(self) -> bool:
        return self.role in ("confirmatory", "cross-check")


def all_runs(store: Store) -> list[Run]:
    return [Run.model_validate(event.body) for event in store.events("run")]


def closing_time(store: Store, run: Run) -> float | None:
    return next((event.time for event in store.events("close", run.name)), None)


class Transcript:
    """The replies that count. One from a version of the model that was never accepted does not."""

    def __init__(self, store: Store | None, run: Run) -> None:
        self.run = run
        self.rows = store.replies(run.name) if store else []
        accepted = [event.body for event in store.events("accept-version", run.name)] if store else []
        self.versions = list(dict.fromkeys([row.version for row in self.rows[:1]] + accepted))
        self.counted: dict[Call, Stored] = {}
        for version in self.versions:
            for row in self.rows:
                if row.version == version:
                    self.counted.setdefault(row.call, row)

    def add(self, row: Stored) -> bool:
        """Take a new reply, and say whether it counts."""
        self.rows.append(row)
        self.versions = self.versions or [row.version]
        if row.version in self.versions:
            self.counted[row.call] = row
        return row.version in self.versions

    def due(self, call: Call) -> Call | None:
        """The attempt still to be made at a question or step, if any."""
        first = self.counted.get(call)
        if first is None:
            return call
        if call.kind not in ("query", "state") or first.used_tools or parse_answer(first.text):
            return None
        reminded = call._replace(attempt=1)
        return None if reminded in self.counted else reminded

    def final(self, call: Call) -> Stored:
        return self.counted.get(call._replace(attempt=1)) or self.counted[call]

    def steps(self, environment: Environment) -> list[Step]:
        choices = environment.texts[self.run.wording].experiments
        rows = [self.counted[call] for call in step_calls(environment) if call in self.counted]
        return [None if row.used_tools else parse_step(row.text, choices) for row in rows]

    def request(self, prompts: Prompts, environment: Environment, call: Call) -> Request:
        """All that the subject is given for a question or a step."""
        prompt = prompts.prompt(environment, call, self.steps(environment) if call.arm == "A3" else ())
        history: tuple[Message, ...] = ()
        if call.attempt:
            malformed = self.counted[call._replace(attempt=0)].text
            history = (Message("user", prompt), Message("assistant", malformed or "..."))
        return Request(
            prompts.reminder if call.attempt else prompt,
            history=history,
            schema=prompts.schema(environment, call) if self.run.use_schema else None,
            max_tokens=self.run.max_tokens,
            reasoning=self.run.reasoning,
            logprobs=call.kind == "query",
        )

    def outstanding(self, environment: Environment) -> list[Call]:
        return [call for call in (*step_calls(environment), *question_calls(environment)) if self.due(call)]


def answer_in(row: Stored) -> Answer | None:
    """None is an invalid answer: unreadable, or given with the help of a tool."""
    return None if row.used_tools else parse_answer(row.text)
