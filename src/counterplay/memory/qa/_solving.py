"""One question, from its text and paragraphs alone. No label reaches this module."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.llm import LanguageModel
from counterplay.llm._embedding import Embedder
from counterplay.memory._asking import TEXT, Call, ReplyError, listing, record
from counterplay.memory._memory import Memory
from counterplay.memory._reader import ModelReader
from counterplay.memory.qa._chains import rank_by_chains
from counterplay.memory.qa._lexical import bm25_terms
from counterplay.memory.qa._mentions import mentions
from counterplay.memory.qa._questions import Paragraph

_CALLS_AT_ONCE = 4
_EPISODIC_WEIGHT = 0.5
_FACTS_SHOWN = 60
_PARAGRAPHS_SHOWN = 5

_ENTITIES = Call(
    "lookups",
    "Name the things to look up to answer the question, each with the number of hops to follow from it, 1 to "
    '3. Reply in JSON: {"lookups": [{"name": "...", "depth": 2}]}',
    record(lookups=listing(record(name=TEXT, depth={"type": "integer", "enum": [1, 2, 3]}), 6)),
    expected_tokens=250,
)
_ANSWER = Call(
    "answer",
    "Answer the question from the facts and paragraphs. Reason briefly, then give the answer alone in as few "
    'words as will do, or "unknown". Reply in JSON: {"reasoning": "...", "answer": "..."}',
    record(reasoning={"type": "string", "maxLength": 600}, answer=TEXT),
    expected_tokens=400,
)


@dataclass
class Solution:
    """`rankings` holds each method's order of the paragraphs. `faults` are calls with no usable reply."""

    rankings: dict[str, list[int]]
    answer: str | None = None
    faults: list[str] = field(default_factory=list)

    def tolerate(self, call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except ReplyError as error:
            self.faults.append(str(error))
            return None


def solve(
    question: str, paragraphs: Sequence[Paragraph], model: LanguageModel | None, embedder: Embedder
) -> Solution:
    texts = [str(paragraph) if str(paragraph).strip() else "(empty)" for paragraph in paragraphs]
    vectors = embedder.embed([question, *texts])
    cosines, terms = (vectors[1:] @ vectors[0]).astype(float), bm25_terms(question, texts)
    solution = Solution({"bm25": _best_first(terms.sum(axis=1)), "dense": _best_first(cosines)})
    with Memory(embedder=embedder) as memory:
        facts, lookups = _read(question, texts, model, solution) if model else (mentions(paragraphs), {})
        for text, stated in zip(texts, facts, strict=True):
            memory.observe(text, facts=stated)
        recalled = memory.recall(lookups, episodes=len(texts))
        episodes = [memory.episode(step) for step in range(1, len(texts) + 1)]
    episodic = np.zeros(len(texts))
    for episode in recalled.episodes:
        episodic[episode.step - 1] = episode.score
    ranking = rank_by_chains(
        question, episodes, _scaled(cosines) + _EPISODIC_WEIGHT * _scaled(episodic), terms
    )
    solution.rankings["arigraph" if model else "mentions"] = ranking
    if model:
        evidence = {
            "facts": "\n".join(map(str, recalled.facts[:_FACTS_SHOWN])),
            "paragraphs": "\n\n".join(texts[index] for index in ranking[:_PARAGRAPHS_SHOWN]),
        }
        reply = solution.tolerate(_ANSWER.ask, model, {**evidence, "question": question})
        solution.answer = reply["answer"] if reply else ""
    return solution


def _read(
    question: str, texts: Sequence[str], model: LanguageModel, solution: Solution
) -> tuple[Sequence[Any], dict[str, int]]:
    """Each text's facts, and the question's entities with their depths. None of the calls needs another."""
    reader = ModelReader(model, "The first line is the title. Write names, not pronouns.")
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        facts = pool.map(lambda text: solution.tolerate(reader.extract, text, ()) or [], texts)
        try:
            reply = solution.tolerate(_ENTITIES.ask, model, {"question": question}) or {"lookups": []}
            lookups = {item["name"]: int(item["depth"]) for item in reply["lookups"] if item["name"].strip()}
            return list(facts), lookups or {question: 2}
        finally:
            pool.shutdown(cancel_futures=True)


def _best_first(scores: NDArray[np.float64]) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()


def _scaled(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return (scores - scores.min()) / (np.ptp(scores) or 1)
