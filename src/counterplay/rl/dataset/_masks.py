"""Each transition's mask, as packed bits."""

import numpy as np

from counterplay.causal.episode import Episode
from counterplay.causal.model import Model
from counterplay.causal.timeline import Timeline
from counterplay.rl.dataset._walking import Transition


def mask_names(model: Model) -> list[str]:
    return list(model.run([]).masks(exact=False).names)


class Masker:
    def __init__(self, model: Model, *, exact: bool) -> None:
        self._model, self._exact = model, exact
        self._by_rules: dict[frozenset[int], bytes] = {}

    def __call__(self, transition: Transition) -> bytes:
        if self._exact:
            return self._replayed(transition)
        # A quick mask goes by the rules that fired, and by nothing else.
        rules = frozenset(line for line, _, _ in transition.firings)
        if rules not in self._by_rules:
            self._by_rules[rules] = self._replayed(transition)
        return self._by_rules[rules]

    def _replayed(self, transition: Transition) -> bytes:
        episode = Episode(self._model, Timeline(self._model, transition.setting, transition.after.script))
        tick = transition.before.tick
        return np.packbits(episode.masks(tick, tick + 1, exact=self._exact)[tick]).tobytes()
