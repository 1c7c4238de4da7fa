"""Setting the learner to play a true game. It is handed frames, and all else stays here."""

from counterplay.validate.learning.frames import frame_of, recording_of
from counterplay.validate.learning.playing import LearningRun, learn_by_play
from counterplay.validate.learning.plots import plot_learning

__all__ = ["LearningRun", "frame_of", "learn_by_play", "plot_learning", "recording_of"]
