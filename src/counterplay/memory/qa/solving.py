"""One question, from its text and paragraphs alone. No label reaches this module."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from counterplay.llm import Embedder, LanguageModel
from counterplay.memory.asking import TEXT, Call, ReplyError, listing, record
from counterplay.memory.extraction import ModelReader
from counterplay.memory.memory import Memory
from counterplay.memory.qa.hops import HopReader
from counterplay.memory.qa.mentions import mentions
from counterplay.memory.qa.questions import Paragraph
from counterplay.memory.qa.ranking import Ranker
from counterplay.memory.records import Fact

_CALLS_AT_ONCE = 4
_FACTS_SHOWN = 60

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
    accepted=record(answer=TEXT),
)

_Scores = NDArray[np.float64]


@dataclass
class Solution:
    """`rankings` holds each method's order of the paragraphs. `faults` are calls with no usable reply."""

    rankings: dict[str, list[int]]
    answer: str | None = None
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Solver:
    """The `model` answers from so many `paragraphs`: the best by the graph, or else by a `baseline`."""

    model: LanguageModel | None
    embedder: Embedder
    extract: Literal["model", "mentions"]
    baseline: str | None
    paragraphs: int
    in_json: bool

    def solve(self, question: str, paragraphs: Sequence[Paragraph]) -> Solution:
        ranker = Ranker(self.embedder, paragraphs)
        rankings = {"bm25": ranker.by_words(question), "dense": ranker.by_meaning(question)}
        recalled: Sequence[Fact] = ()
        try:
            if self.model and self.extract == "model":
                stated, recalled, episodic = self._remember(self.model, question, ranker.texts)
                method, by_graph = "arigraph", partial(ranker.by_chains, stated=stated, episodic=episodic)
            else:
                method, by_graph = "mentions", partial(ranker.by_chains, stated=mentions(paragraphs))
            rankings[method] = by_graph(question)
            if self.model is None:
                return Solution(rankings)
            if self.in_json:
                shown = [paragraphs[index] for index in rankings[self.baseline or method][: self.paragraphs]]
                answer = _answer(self.model, question, () if self.baseline else recalled, shown)
            else:
                baselines = {"bm25": ranker.by_words, "dense": ranker.by_meaning}
                rank = baselines[self.baseline] if self.baseline else by_graph
                answer = HopReader(self.model, paragraphs, rank, self.paragraphs).answer(question)
            return Solution(rankings, answer)
        except ReplyError as error:
            return Solution(rankings, None, [str(error)])

    def _remember(
        self, model: LanguageModel, question: str, texts: Sequence[str]
    ) -> tuple[list[Any], Sequence[Fact], _Scores]:
        """Each text's facts, the facts that the question recalls, and each text's episodic score."""
        reader = ModelReader(model, "The first line is the title. Write names, not pronouns.")
        reply = _ENTITIES.ask(model, {"question": question})
        lookups = {item["name"]: int(item["depth"]) for item in reply["lookups"] if item["name"].strip()}
        # Unlike an executor, this pool does not hold up Ctrl-C or an error for the calls in flight.
        with ThreadPool(_CALLS_AT_ONCE) as pool:
            stated = list(pool.imap(lambda text: reader.extract(text, ()), texts))
        with Memory(embedder=self.embedder, method="arigraph") as memory:
            for text, facts in zip(texts, stated, strict=True):
                memory.observe(text, facts=facts)
            recalled = memory.recall(lookups or question, episodes=len(texts))
        episodic = np.zeros(len(texts))
        for episode in recalled.episodes:
            episodic[episode.step - 1] = episode.score
        return stated, recalled.facts, episodic


def _answer(
    model: LanguageModel, question: str, facts: Sequence[Fact], paragraphs: Sequence[Paragraph]
) -> str:
    evidence = {
        "facts": "\n".join(map(str, facts[:_FACTS_SHOWN])),
        "paragraphs": "\n\n".join(map(str, paragraphs)),
    }
    return _ANSWER.ask(model, {**evidence, "question": question})["answer"]
