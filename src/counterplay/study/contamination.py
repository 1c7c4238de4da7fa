"""Comparing the test environments' own prose with a corpus that a subject may have seen."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from counterplay._support.files import StrPath, read_text
from counterplay.errors import FileError, LimitError
from counterplay.llm.embedding import Embedder
from counterplay.study.collection import Listener
from counterplay.study.documents import canonical
from counterplay.study.errors import StudyError
from counterplay.study.folder import Study, refuse_if_unsealed
from counterplay.study.store import sha256
from counterplay.study.text_scores import ngrams, words

_MOST_BYTES = 50_000_000
# An embedder reads only a few hundred tokens at a time.
_WORDS_IN_A_PASSAGE = 120
_MOST_PASSAGES = 20_000
_PASSAGES_AT_ONCE = 64


def read_corpus(path: StrPath) -> list[str]:
    """A text file's paragraphs, or every string in a JSON or JSON Lines file."""
    text = read_text(path, max_bytes=_MOST_BYTES)
    suffix = Path(path).suffix.lower()
    try:
        if suffix in (".json", ".jsonl"):
            lines = text.split("\n") if suffix == ".jsonl" else [text]
            documents = list(_strings([json.loads(line) for line in lines if line.strip()]))
        else:
            documents = text.split("\n\n")
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not valid {suffix[1:].upper()}: {error}") from None
    if "\0" in text or not any(document.strip() for document in documents):
        raise FileError(f"{path} holds no UTF-8 text to compare with")
    return documents


def check_corpus(
    study: Study, name: str, documents: Sequence[str], embedder: Embedder | None, listener: Listener
) -> dict[str, Any]:
    """Log the comparison for the contamination gate. It needs no labels, so it can precede any spending."""
    store = study._store
    if not store.events("registration"):
        raise StudyError("register the study before checking it against a corpus")
    identity = {"name": name, "sha256": sha256(canonical(documents)), "embedder": embedder and embedder.name}
    for event in store.events("corpus"):
        if identity.items() <= event.body.items():
            return dict(event.body)
    refuse_if_unsealed(store, "add a corpus")
    tested = (each for group in study._groups().values() for each in group)
    prose = list(dict.fromkeys(text.prose for each in tested for text in each.texts.values() if text.prose))
    length = study._thresholds().contamination_words
    ours = {gram for text in prose for gram in ngrams(words(text), length)}
    # Joined, since a copied passage may have been broken into paragraphs.
    theirs = words("\n".join(documents))
    shared = ours.intersection(zip(*(theirs[start:] for start in range(length)), strict=False))
    cosine = _largest_cosine(prose, documents, embedder, listener) if embedder else None
    result = {**identity, "shared_ngrams": len(shared), "largest_cosine": cosine}
    store.log("corpus", result)
    similarity = "" if cosine is None else f"; the largest cosine is {cosine:.3f}"
    listener.say(f"{name} shares {len(shared)} word {length}-grams with the test environments{similarity}.")
    return result


def _largest_cosine(
    prose: Sequence[str], documents: Sequence[str], embedder: Embedder, listener: Listener
) -> float:
    ours, theirs = _passages(prose), _passages(documents)
    if len(theirs) > _MOST_PASSAGES:
        raise LimitError(
            f"the corpus has {len(theirs):,} passages, and at most {_MOST_PASSAGES:,} are embedded"
        )
    passages, batches = [*ours, *theirs], []
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        listener.advance(start, len(passages))
        batches.append(embedder.embed(passages[start : start + _PASSAGES_AT_ONCE]))
    vectors = np.concatenate(batches)
    return float((vectors[: len(ours)] @ vectors[len(ours) :].T).max(initial=0))


def _passages(texts: Sequence[str]) -> list[str]:
    pieces = (
        " ".join(split[start : start + _WORDS_IN_A_PASSAGE])
        for split in map(str.split, texts)
        for start in range(0, len(split), _WORDS_IN_A_PASSAGE)
    )
    return list(dict.fromkeys(pieces))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
