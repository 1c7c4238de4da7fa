"""A multi-hop question as a series of simple ones, for a reader that can follow only one hop."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from counterplay.llm import LanguageModel
from counterplay.memory.answering import Span, read_article
from counterplay.memory.names import words
from counterplay.memory.qa.bm25 import bm25_terms
from counterplay.memory.qa.descriptions import descriptions
from counterplay.memory.qa.mentions import names_it, plain, proper_names
from counterplay.memory.qa.questions import Paragraph
from counterplay.memory.terms import STOP_WORDS

_MOST_SUBQUESTIONS = 4
_MOST_WORDS_IN_A_BRIDGE = 8
_WORDS_IN_AN_EXCERPT = 90
_LETTERS_IN_A_STEM = 5
_SURE = 0.5
_NO_ANSWER = "unanswerable"  # what a reader tuned on SQuAD 2.0 writes
_SENTENCE_END = re.compile(r'(?<=[a-z0-9)"]{2}[.!?])\s+(?=[A-Z"])')


class HopReader:
    """Each hop shows the `model` so many `shown` of the `paragraphs`, the best by `rank` for that hop.

    A *bridge* is the answer to one hop, which the next hop asks about.
    """

    def __init__(
        self,
        model: LanguageModel,
        paragraphs: Sequence[Paragraph],
        rank: Callable[[str], list[int]],
        shown: int,
    ) -> None:
        self._model = model
        self._paragraphs = paragraphs
        self._texts = [" ".join(words(str(paragraph))) for paragraph in paragraphs]
        self._titles = [plain(paragraph.title) for paragraph in paragraphs]
        self._rank = rank
        self._shown = shown

    def answer(self, question: str) -> str:
        """Puts a name in place of each description, from the innermost out, and answers what is left."""
        onward: dict[str, set[int]] = {}
        asked: set[str] = set()
        while len(asked) < _MOST_SUBQUESTIONS:
            unasked = [each for each in descriptions(question, self._titles) if each.phrase not in asked]
            if not unasked:
                break
            description = unasked[0]
            asked.add(description.phrase)
            reply, read = self._hop(description.question, onward)
            if bridge := self._bridge(reply, question):
                onward[bridge] = self._onward(bridge, description.phrase, read)
                question = description.replaced_by(bridge)
        return self._hop(question, onward)[0]

    def _hop(self, question: str, onward: dict[str, set[int]]) -> tuple[str, list[int]]:
        """The answer, and the paragraphs read for it. `onward` holds those to which each bridge leads."""
        ranking = self._rank(question)
        led_to = {index for bridge in onward if bridge in question for index in onward[bridge]}
        # A choice needs the paragraphs of both sides, and its answer is in the question.
        if not led_to or " or " in question:
            return self._read(question, ranking[: self._shown]).text, ranking[: self._shown]
        chosen = [index for index in ranking if index in led_to][: self._shown]
        others = [index for index in ranking if index not in chosen][: self._shown]
        known = " ".join([question, *onward])
        # Further paragraphs distract, so they are read only if the best leaves the reader unsure.
        span = self._read(question, read := chosen[:1])
        if len(chosen) > 1 and not (span.probability >= _SURE and _is_news(span.text, known)):
            span = self._read(question, read := chosen)
        if others and not _is_news(span.text, known):
            span = self._read(question, read := others)
        return span.text, read

    def _onward(self, bridge: str, description: str, read: Sequence[int]) -> set[int]:
        """The paragraphs that name `bridge`, but for those that only say again what led to it."""
        holders = self._holders(bridge)
        source = set([index for index in read if index in holders][:1])
        names = [self._holders(name) for name in proper_names(description)]
        about = {index for index in holders if self._titles[index] == plain(bridge)}
        repeats = holders.intersection(*names) - about if names else set()
        return holders - source - repeats or holders - source

    def _read(self, question: str, chosen: Sequence[int]) -> Span:
        paragraphs = [self._paragraphs[index] for index in chosen]
        excerpts = zip(paragraphs, _excerpts(question, paragraphs), strict=True)
        article = "\n\n".join(f"{paragraph.title}. {excerpt}" for paragraph, excerpt in excerpts)
        return read_article(self._model, question, article)

    def _bridge(self, reply: str, question: str) -> str | None:
        """The part of `reply` that leads to another paragraph or, failing that, a reply that is a name."""
        news = [
            name
            for name in (reply, *proper_names(reply))
            if len(name.split()) <= _MOST_WORDS_IN_A_BRIDGE and _is_news(name, question)
        ]
        shared = [name for name in news if len(self._holders(name)) > 1]
        return next(iter(shared or [name for name in news if name == reply and name[0].isupper()]), None)

    def _holders(self, name: str) -> set[int]:
        key = plain(name)
        return {index for index, text in enumerate(self._texts) if names_it(text, key)}


def _is_news(answer: str, known: str) -> bool:
    return answer != _NO_ANSWER and not set(words(answer)) <= set(words(known))


def _excerpts(question: str, paragraphs: Sequence[Paragraph]) -> list[str]:
    """Each paragraph's sentences that best match `question`, in their order."""
    split = [_SENTENCE_END.split(paragraph.text) for paragraph in paragraphs]
    stems = [_stems(sentence) for sentences in split for sentence in sentences]
    scores = bm25_terms(_stems(question), stems).sum(axis=1)
    excerpts = []
    for sentences in split:
        own, scores = scores[: len(sentences)], scores[len(sentences) :]
        kept: list[int] = []
        for index in np.argsort(-own, kind="stable"):
            if sum(len(sentences[each].split()) for each in kept) < _WORDS_IN_AN_EXCERPT:
                kept.append(index)
        excerpts.append(" ".join(sentences[index] for index in sorted(kept)))
    return excerpts


def _stems(text: str) -> str:
    return " ".join(word[:_LETTERS_IN_A_STEM] for word in words(text) if word not in STOP_WORDS)
