"""Reading HotpotQA and MuSiQue files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from counterplay._support.files import StrPath
from counterplay.errors import FileError, LimitError
from counterplay.memory.json_records import json_records
from counterplay.memory.names import storable

_LARGEST_FILE = 1_000_000_000
_MOST_PARAGRAPHS = 500


@dataclass(frozen=True)
class Paragraph:
    """One of the texts from which a question is answered."""

    title: str
    text: str

    def __str__(self) -> str:
        return f"{self.title}\n{self.text}"


@dataclass(frozen=True)
class Question:
    """`answers` and `supporting` (indices of paragraphs) are labels, and are empty in a test set.

    `dataset` says whose rules score an answer.
    """

    id: str
    text: str
    paragraphs: tuple[Paragraph, ...]
    answers: tuple[str, ...] = ()
    supporting: frozenset[int] = frozenset()
    dataset: Literal["hotpotqa", "musique"] = field(default="hotpotqa", compare=False)


def read_questions(path: StrPath) -> list[Question]:
    """The questions of a HotpotQA or MuSiQue file, which may be a JSON list or JSON Lines."""
    questions = []
    for number, record in enumerate(json_records(path, max_bytes=_LARGEST_FILE), 1):
        try:
            questions.append(_question(record, number))
        except (KeyError, TypeError, ValueError) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else error
            raise FileError(f"record {number} of {path} is not HotpotQA or MuSiQue: {fault}") from error
    if not questions:
        raise FileError(f"{path} holds no questions")
    return questions


def _question(record: Any, number: int) -> Question:
    if not isinstance(record, dict):
        raise TypeError("it is not an object")
    paragraphs, supporting = _musique(record) if "paragraphs" in record else _hotpot(record)
    if len(paragraphs) > _MOST_PARAGRAPHS:
        raise LimitError(f"question {number} has more than the limit of {_MOST_PARAGRAPHS} paragraphs")
    if not paragraphs or not _text(record["question"]):
        raise ValueError("it needs a question and at least one paragraph")
    aliases = record.get("answer_aliases") or []
    if not isinstance(aliases, list):
        raise TypeError("answer_aliases is not a list")
    answers = [str(answer) for answer in (record.get("answer"), *aliases) if answer not in (None, "")]
    return Question(
        str(record.get("_id", record.get("id", number))),
        _text(record["question"]),
        tuple(paragraphs),
        tuple(answers) if _flag(record, "answerable", True) else (),
        frozenset(supporting),
        "musique" if "paragraphs" in record else "hotpotqa",
    )


def _musique(record: Mapping[str, Any]) -> tuple[list[Paragraph], list[int]]:
    entries = record["paragraphs"]
    paragraphs = [Paragraph(_title(entry["title"]), _text(entry["paragraph_text"])) for entry in entries]
    return paragraphs, [index for index, entry in enumerate(entries) if _flag(entry, "is_supporting", False)]


def _hotpot(record: Mapping[str, Any]) -> tuple[list[Paragraph], list[int]]:
    context, facts = record["context"], record.get("supporting_facts") or []
    # The copy on Hugging Face holds columns where the original holds pairs.
    if isinstance(context, dict):
        context = zip(context["title"], context["sentences"], strict=True)
    titles = {
        _title(title) for title in (facts["title"] if isinstance(facts, dict) else [t for t, _ in facts])
    }
    paragraphs = [
        Paragraph(_title(title), _text(text) if isinstance(text, str) else " ".join(map(_text, text)))
        for title, text in context
    ]
    supporting = [index for index, paragraph in enumerate(paragraphs) if paragraph.title in titles]
    # In the full-wiki setting a supporting paragraph may be absent, and then cannot be recalled.
    absent = titles - {paragraph.title for paragraph in paragraphs}
    return paragraphs, [*supporting, *range(len(paragraphs), len(paragraphs) + len(absent))]


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{str(value)[:40]} is not a text")
    return storable(value).strip()


def _title(value: object) -> str:
    return " ".join(_text(value).split())


def _flag(record: Mapping[str, Any], key: str, default: bool) -> bool:
    value = record.get(key)
    if value not in (None, True, False):
        raise TypeError(f"{key} is {value!r}, not true or false")
    return default if value is None else bool(value)
