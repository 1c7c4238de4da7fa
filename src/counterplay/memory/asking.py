"""Model calls whose replies are checked against a schema, and asked for again when they fail."""

import functools
import json
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from counterplay._support.extras import require
from counterplay.errors import CounterplayError
from counterplay.llm import LanguageModel, Message, Reply, Request, Usage

_ATTEMPTS = 3
_LONGEST_QUOTED_REPLY = 400
_OPENING = re.compile(r'\{(?=\s*")')

Schema = Mapping[str, Any]
TEXT: Schema = {"type": "string"}


class ReplyError(CounterplayError):
    """A model kept replying in a form that cannot be used."""


def record(**fields: Schema) -> Schema:
    """An object with exactly these fields, which is what strict servers accept."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def listing(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


@dataclass(frozen=True)
class Call:
    """One kind of question for a model. `accepted` is a looser schema than the `reply` that is asked for."""

    name: str
    instruction: str
    reply: Schema
    expected_tokens: int
    temperature: float = 0.0
    accepted: Schema | None = None

    @functools.cached_property
    def _validator(self) -> Any:
        return require("jsonschema", "memory").Draft202012Validator(self.accepted or self.reply)

    def ask(
        self,
        model: LanguageModel,
        sections: Mapping[str, str],
        *,
        temperature: float | None = None,
        objection: Callable[[Any], str | None] = lambda _: None,
        stricter: Schema | None = None,
    ) -> Any:
        """The model's reply. `objection` may refuse one of the right shape, by saying what is wrong.

        `stricter` is a longer schema, worth its tokens only once a reply has failed.
        """
        prompt = question = write_sections(sections)
        history: tuple[Message, ...] = ()
        for _ in range(_ATTEMPTS):
            text = model.complete(
                Request(
                    prompt,
                    system=self.instruction,
                    history=history,
                    schema={"title": self.name, **(stricter if stricter and history else self.reply)},
                    expected_tokens=self.expected_tokens,
                    temperature=self.temperature if temperature is None else temperature,
                )
            ).answer
            reply, fault = self._read(text)
            fault = fault or objection(reply)
            if not fault:
                return reply
            history = (Message("user", question), Message("assistant", text[:_LONGEST_QUOTED_REPLY]))
            prompt = f"That reply cannot be used: {fault}. Reply again, with the JSON object alone."
        raise ReplyError(f"{model.name} gave no usable reply to {self.name!r} in {_ATTEMPTS} tries: {fault}")

    def _read(self, text: str) -> tuple[Any, str | None]:
        """The last object of the right shape, wherever prose or code fences put it; or the fault."""
        replies, faults = self._objects_in(text)
        # A model may repeat the instruction's example, before its answer or after it.
        examples = [example for example in self._objects_in(self.instruction)[0] if any(example.values())]
        if replies := [reply for reply in replies if reply not in examples] or replies:
            return replies[-1], None
        return None, faults[0] if faults else "it holds no complete JSON object"

    def _objects_in(self, text: str) -> tuple[list[Any], list[str]]:
        replies, faults, position = [], [], 0
        while opening := _OPENING.search(text, position):
            position = opening.end()
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            value = _conformed(value, self.accepted or self.reply)
            if error := next(self._validator.iter_errors(value), None):
                faults.append(f"{error.json_path}: {error.message[-160:]}")
            else:
                replies.append(value)
                position = end
        return replies, faults


def _conformed(value: Any, schema: Schema) -> Any:
    """`value` with the slips mended that leave no doubt: a number for a text or the reverse, and extras."""
    match value, schema:
        case dict(), {"properties": fields}:
            return {name: _conformed(value[name], fields[name]) for name in fields if name in value}
        case list(), {"items": item}:
            return [_conformed(each, item) for each in value]
        case int() | float(), {"type": "string"}:
            return json.dumps(value)
        case str(), {"type": "string", "maxLength": longest}:
            return value[:longest]
        case str(), {"type": "integer"} if re.fullmatch(r"-?\d{1,18}", value.strip()):
            return int(value)
    return value


def write_sections(sections: Mapping[str, str]) -> str:
    """Each text that is not empty between tags, which no text can close or forge."""
    defused = {name: re.sub(r"<(?=/?\w+>)", "‹", text) for name, text in sections.items() if text}
    return "\n".join(f"<{name}>{text}</{name}>" for name, text in defused.items())


def read_sections(prompt: str) -> dict[str, str]:
    return dict(re.findall(r"<(\w+)>(.*?)</\1>", prompt, re.DOTALL))


class Meter:
    """A model that counts its calls and tokens: by `count` if given, else as the back end reports them."""

    def __init__(self, model: LanguageModel, count: Callable[[str], int] | None = None) -> None:
        self.name = model.name
        self.versions: set[str] = set()
        self._model = model
        self._count = count
        self._lock = threading.Lock()
        self._calls = 0
        self._usage = Usage()

    def complete(self, request: Request) -> Reply:
        reply = self._model.complete(request)
        with self._lock:
            self._calls += 1
            self.versions.add(reply.version)
            if self._count:
                self._usage += Usage(self._count(whole_prompt(request)), self._count(reply.text))
            else:
                self._usage += reply.usage
        return reply

    def take(self) -> tuple[int, Usage]:
        """The calls and tokens since the last reading."""
        with self._lock:
            reading = self._calls, self._usage
            self._calls, self._usage = 0, Usage()
        return reading


def whole_prompt(request: Request) -> str:
    """All that a model may be shown, the schema included."""
    earlier = [message.text for message in request.history]
    return "\n".join([request.system or "", *earlier, request.prompt, json.dumps(request.schema)])
