"""An episode is searched in passages, so that a recall can quote the right part of a long one."""

from datetime import datetime

from counterplay.llm.splitting import split_text
from counterplay.memory.terms import search_terms

_BYTES_PER_PASSAGE = 1000


def passage_spans(text: str) -> list[tuple[int, int]]:
    """The start and length of each passage."""
    spans, end = [], 0
    for passage in split_text(text, _BYTES_PER_PASSAGE):
        start = text.index(passage, end)
        spans.append((start, len(passage)))
        end = start + len(passage)
    return spans


def spoken(text: str, speaker: str | None) -> str:
    return f"{speaker}: {text}" if speaker else text


def passage_terms(passage: str, speaker: str | None, time: str | None) -> list[str]:
    return search_terms(f"{spoken(passage, speaker)} {_in_words(time or '')}")


def _in_words(time: str) -> str:
    """Questions say "8 May", where a program says 2023-05-08."""
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return time
    return f"{moment:%Y-%m-%d %A %B} {moment.day}"
