"""A model's answer to a question, from what a memory recalls."""

import math
import re
from typing import NamedTuple

from counterplay.llm import LanguageModel, ModelError, Request
from counterplay.memory.asking import write_sections
from counterplay.memory.records import Recall

_INSTRUCTION = (
    "Answer the question briefly, in its language, from the memory alone. A later step overrides an earlier "
    "one. If the memory does not say, say so."
)
_TOKENS_IN_AN_ANSWER = 200
_TOKENS_IN_A_SPAN = 8
_DROPPED = "[\u00c0-\u024f\u1e00-\u1eff]{0,3}"  # accented Latin letters


class Span(NamedTuple):
    """A reader's answer, and the probability that it gave those words: 0 if it does not tell."""

    text: str
    probability: float


def answer(model: LanguageModel, question: str, recall: Recall) -> str:
    if getattr(model, "writes_json", True):
        prompt = write_sections({"memory": str(recall), "question": question})
        text = model.complete(Request(prompt, _INSTRUCTION, expected_tokens=_TOKENS_IN_AN_ANSWER)).answer
    else:
        text = read_article(model, question, str(recall)).text
    if not text:
        raise ModelError(f"{model.name} gave an empty answer")
    return text


def read_article(model: LanguageModel, question: str, article: str) -> Span:
    """For a sequence-to-sequence model, which does best with a bare wording like those it was tuned on."""
    # Asked to "answer this question based on the article", Flan-T5 writes nothing in place of a date.
    prompt = f"Answer a question about this article:\n{article}\n{question}"
    reply = model.complete(Request(prompt, expected_tokens=_TOKENS_IN_A_SPAN, logprobs=True))
    # Decoding is greedy, so each token is the likeliest in its place.
    logprob = sum(max(token.alternatives.values(), default=0) for token in reply.tokens)
    return Span(_respelled(reply.answer, article), math.exp(logprob) if reply.tokens else 0)


def _respelled(span: str, article: str) -> str:
    """`span` as the article has it. T5 drops the letters that its vocabulary lacks, and writes "Dvoák"."""
    if not span or re.search(rf"(?<!\w){re.escape(span)}(?!\w)", article):
        return span
    letters = _DROPPED.join(map(re.escape, span))
    found = re.search(rf"(?<!\w){_DROPPED}{letters}{_DROPPED}(?!\w)", article)
    return found[0] if found else span
