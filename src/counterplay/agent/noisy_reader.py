"""A reader that errs as a weak model does, to measure what that costs."""

import random
from collections.abc import Iterable, Sequence

from counterplay.agent.settings import Settings
from counterplay.memory import Reader, Triplet


class NoisyReader:
    """Loses facts and garbles names. The same text always suffers the same faults."""

    def __init__(self, reader: Reader, settings: Settings) -> None:
        self._reader = reader
        self._settings = settings

    def extract(self, text: str, known: Sequence[Triplet]) -> Iterable[Sequence[str]]:
        for subject, relation, target in self._reader.extract(text, known):
            luck = random.Random(f"{self._settings.seed} {text} {subject} {relation} {target}")
            if luck.random() < self._settings.drop:
                continue
            ends = [subject, target]
            if luck.random() < self._settings.garble:
                which = luck.randrange(2)
                ends[which] = _garbled(ends[which], luck)
            yield ends[0], relation, ends[1]

    def outdated(self, text: str, new: Sequence[Triplet], old: Sequence[Triplet]) -> Iterable[Triplet]:
        return self._reader.outdated(text, new, old)


def _garbled(name: str, luck: random.Random) -> str:
    """`white locker` becomes `locker`; a single word doubles a letter."""
    if len(words := name.split()) > 1:
        return " ".join(words[1:])
    at = luck.randrange(len(name))
    return name[: at + 1] + name[at:]
