"""Who answers: a language model, or a script with a known result."""

from collections.abc import Callable
from dataclasses import replace

from counterplay.llm import LanguageModel, Reply, Request, open_model, redact
from counterplay.llm.managed import require_answer
from counterplay.study.dataset import Truth
from counterplay.study.errors import StudyError
from counterplay.study.prompts import Call
from counterplay.study.scripted import SCRIPTS, ScriptedSubject

Subject = LanguageModel | ScriptedSubject


def check_subject(name: str) -> None:
    kind, _, model = name.partition(":")
    if kind == "scripted" and model not in SCRIPTS:
        raise StudyError(f"there is no scripted subject {model!r}; choose from {', '.join(SCRIPTS)}")
    if kind not in ("openai", "local", "codex", "cmd", "scripted") or not model.strip():
        raise StudyError(
            f"{redact(name)!r} is not a subject: write openai:MODEL, local:MODEL, codex:MODEL, "
            "cmd:COMMAND or scripted:NAME"
        )


def open_subject(
    name: str,
    truths: Callable[[], dict[str, Truth]],
    seed: str,
    *,
    base_url: str | None,
    timeout: float | None,
    concurrency: int,
) -> Subject:
    check_subject(name)
    kind, _, model = name.partition(":")
    if kind == "scripted":
        return ScriptedSubject(model, truths, seed)
    return open_model(name, base_url=base_url, timeout=timeout, concurrency=concurrency)


def ask(subject: Subject, call: Call, request: Request) -> Reply:
    """A real model is given the request alone, and never learns which call it is answering."""
    if isinstance(subject, ScriptedSubject):
        return subject.answer(call, request)
    reply = subject.complete(request)
    require_answer(subject.name, reply)
    # A command that prints its own environment must not get a key into the store.
    return replace(reply, text=redact(reply.text))
