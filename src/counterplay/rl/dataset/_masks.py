"""Each transition's mask, as packed bits."""

import numpy as np

from counterplay.causal.episode import Episode
from counterplay.causal.model import Model
from counterplay.causal.structure.quick_masks import QuickMasks
from counterplay.causal.timeline import Timeline
from counterplay.rl.dataset._walking import Transition


def exact_mask(model: Model, transition: Transition) -> bytes:
    episode = Episode(model, Timeline(model, transition.setting, transition.after.script))
    tick = transition.before.tick
    return np.packbits(episode.masks(tick, tick + 1)[tick]).tobytes()


def quick_mask(masks: QuickMasks, transition: Transition) -> bytes:
    return np.packbits(masks(line for line, _, _ in transition.firings)).tobytes()
