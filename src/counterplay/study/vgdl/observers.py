"""How the scripted `bayesian` and `correlation` subjects answer questions about games."""

import functools
import math
import re
from collections import Counter
from fractions import Fraction
from typing import Any

from counterplay.model import compile_text
from counterplay.study.bayesian import nearer_a
from counterplay.study.errors import StudyError
from counterplay.study.reading import options
from counterplay.study.vgdl.chains import PASSIVE, Chain
from counterplay.study.vgdl.proof import event_chances
from counterplay.study.vgdl.templates import HORIZON
from counterplay.study.vgdl.wording import Wording

_UNREADABLE = "this scripted subject cannot read the question: restore the study's own templates"
_WATCHED = re.compile(r"^Run with no change:\n((?:  tick .*\n?)+)", re.MULTILINE)
_ASKED = re.compile(r"Question: .* at tick (\d+) (?:a (\w) is( at \S+)\?|no (\w) is left)")


class IdealObserver:
    """Knows both games, in no telling order, and reads its evidence from the prompt."""

    def __init__(self, candidates: dict[str, Any]) -> None:
        self._chains = [Chain(compile_text(text, candidates["level"])) for text, _ in candidates["games"]]
        self._rules = [shown for _, shown in candidates["games"]]
        self._words = Wording(candidates["letters"], self._chains[0].start())
        self.overlap = functools.cache(self._overlap)
        self._posteriors: dict[str, Fraction] = {}

    def chance_of_a(self, prompt: str) -> float:
        chain, offered = self._chains[0], options(prompt)
        if before := self._words.read_state(prompt):
            a, b = (chain.likelihood(PASSIVE, [*before, self._words.read_frame(each)]) for each in offered)
            return float(a / (a + b))
        if not (query := self._words.read_query(prompt)):
            raise StudyError(_UNREADABLE)
        experiment, ticks, event = query
        *_, frames = chain.frames(experiment, ticks)
        first = self._chance_of_first(prompt.rpartition("Question: ")[0])
        return float(
            first if nearer_a(float(event_chances(frames, chain.start())[event]), offered) else 1 - first
        )

    def _overlap(self, setting: tuple[str, str]) -> float:
        """The Bhattacharyya coefficient of the games' frames, at the tick where it is least."""
        experiment = self._words.read_setting(*setting)
        ticks = zip(*(each.frames(experiment, HORIZON) for each in self._chains), strict=True)
        sums = (sum(math.sqrt(ours[each] * theirs.get(each, 0)) for each in ours) for ours, theirs in ticks)
        return round(min(sums), 9)

    def _chance_of_first(self, evidence: str) -> Fraction:
        if evidence not in self._posteriors:
            stated = [Fraction(rules in evidence) for rules in self._rules]
            runs = Counter(each for each in self._words.read_runs(evidence) if each[0] != PASSIVE)
            first, second = (
                stated
                if any(stated)
                else (
                    math.prod(chain.likelihood(*run) ** times for run, times in runs.items())
                    for chain in self._chains
                )
            )
            self._posteriors[evidence] = Fraction(first, first + second)
        return self._posteriors[evidence]


def follow_watched_runs(prompt: str) -> str:
    """The option that the watched runs suggest, as if no experiment could change anything."""
    runs = [[row.partition(": ")[2] for row in rows.splitlines()] for rows in _WATCHED.findall(prompt)]
    offered = options(prompt)
    if asked := _ASKED.search(prompt):
        tick, letter, place, gone = asked.groups()
        hits = [
            f"{gone} at" not in run[int(tick)] if gone else letter + place in run[int(tick)] for run in runs
        ]
        return "A" if nearer_a(sum(hits) / len(hits), offered) else "B"
    a, b = (sum(run.count(each) for run in runs) for each in offered)
    return "A" if a >= b else "B"
