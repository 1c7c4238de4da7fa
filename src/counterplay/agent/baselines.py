"""The memories that Ariadne is compared with. What each needs to resume is in the steps' notes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.agent.asker import Asker
from counterplay.agent.calls import RATE, REFLECT, SUMMARISE
from counterplay.agent.retrieval import Recollection
from counterplay.agent.working_memory import RECENT_STEPS, Moment, write_step, write_steps
from counterplay.llm.embedding import Embedder, Vectors
from counterplay.memory import Triplet

_RETRIEVED_STEPS = 5
_DECAY_PER_STEP = 0.99
_IMPORTANCE_BETWEEN_REFLECTIONS = 50

_Recalled = tuple[dict[str, str], Any]


def open_baseline(agent: str, asker: Asker, embedder: Embedder) -> Recollection:
    if agent == "full-history":
        return _FullHistory()
    if agent == "summary":
        return _Summary(asker)
    return _Simulacra(asker, embedder) if agent == "simulacra" else _Rag(embedder)


def _recent(moment: Moment) -> dict[str, str]:
    return {"recent": write_steps(moment.past[-RECENT_STEPS:])}


class _FullHistory:
    def recall(self, moment: Moment, passages: Sequence[Triplet]) -> _Recalled:
        return {"recent": write_steps(moment.past)}, None


class _Summary:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker

    def recall(self, moment: Moment, passages: Sequence[Triplet]) -> _Recalled:
        summary = moment.past[-1].note if moment.past else ""
        reply = self._asker.ask(SUMMARISE, {"summary": summary, **moment.sections()})
        summary = reply["summary"] if reply else summary
        return {"summary": summary, **_recent(moment)}, summary


class _Similarity:
    """Cosines between texts and the present, each text embedded once."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}

    def to(self, moment: Moment, texts: Sequence[str]) -> NDArray[np.float32]:
        # The plan goes first, since the embedder reads only the start of a long text.
        query = f"{moment.plan}\n{moment.observation}"
        if missing := [text for text in dict.fromkeys([query, *texts]) if text not in self._vectors]:
            self._vectors.update(zip(missing, self._embedder.embed(missing), strict=True))
        return np.array([self._vectors[text] for text in texts]) @ self._vectors[query]


def _best(scores: NDArray[Any]) -> list[int]:
    return sorted(np.argsort(-scores, kind="stable")[:_RETRIEVED_STEPS].tolist())


class _Rag:
    def __init__(self, embedder: Embedder) -> None:
        self._similarity = _Similarity(embedder)

    def recall(self, moment: Moment, passages: Sequence[Triplet]) -> _Recalled:
        older = list({step.observation: step for step in moment.past[:-RECENT_STEPS]}.values())
        best = _best(self._similarity.to(moment, [step.observation for step in older])) if older else []
        return {"episodes": write_steps(older[index] for index in best), **_recent(moment)}, None


class _Simulacra:
    """Steps and reflections, ranked by recency, importance and relevance."""

    def __init__(self, asker: Asker, embedder: Embedder) -> None:
        self._asker = asker
        self._similarity = _Similarity(embedder)

    def recall(self, moment: Moment, passages: Sequence[Triplet]) -> _Recalled:
        rating = self._asker.ask(RATE, {"goal": moment.goal, "observation": moment.observation})
        note = {"importance": rating["importance"] if rating else 1, "insights": self._reflect(moment)}
        # Keyed by what is embedded, so a text seen twice counts once, at its newest.
        memories: dict[str, tuple[int, int, str]] = {}
        for step in moment.past:
            if step.number < moment.number - RECENT_STEPS:
                memories[step.observation] = step.number, step.note["importance"], write_step(step)
            if insights := step.note["insights"]:
                memories[insights] = step.number, 10, f"Step {step.number}: Reflection:\n{insights}"
        if not memories:
            return _recent(moment), note
        numbers, importances, texts = zip(*memories.values(), strict=True)
        recency = _DECAY_PER_STEP ** (moment.number - np.array(numbers))
        terms = recency, np.array(importances), self._similarity.to(moment, list(memories))
        scores = np.sum([(term - term.min()) / (np.ptp(term) or 1) for term in terms], axis=0)
        return {"episodes": "\n".join(texts[index] for index in _best(scores)), **_recent(moment)}, note

    def _reflect(self, moment: Moment) -> str | None:
        reflected = max(
            (step.number - 1 for step in moment.past if step.note["insights"] is not None), default=0
        )
        since = moment.past[reflected:]
        if sum(step.note["importance"] for step in since) < _IMPORTANCE_BETWEEN_REFLECTIONS:
            return None
        reply = self._asker.ask(REFLECT, {"goal": moment.goal, "recent": write_steps(since)})
        return "\n".join(reply["insights"]) if reply else ""
