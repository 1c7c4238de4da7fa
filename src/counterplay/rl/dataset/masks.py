"""Each transition's mask, as packed bits."""

import numpy as np

from counterplay.engine.timeline import Timeline
from counterplay.model import Episode, Model
from counterplay.rl.dataset.walking import Transition
from counterplay.scm.quick_masks import QuickMasks


def exact_mask(model: Model, transition: Transition) -> bytes:
    episode = Episode(Timeline(model, transition.setting, transition.after.script))
    tick = transition.before.tick
    return np.packbits(episode.masks(tick, tick + 1)[tick]).tobytes()


def quick_mask(masks: QuickMasks, transition: Transition) -> bytes:
    return np.packbits(masks(line for line, _, _ in transition.firings)).tobytes()
