"""Learning a game's rules from its frames. Nothing here can reach a true game, or its events or seeds."""

from counterplay.learn.findings import Finding, Findings
from counterplay.learn.frames import FrameError
from counterplay.learn.learner import Learner
from counterplay.learn.recordings import Recording, read_recordings

__all__ = ["Finding", "Findings", "FrameError", "Learner", "Recording", "read_recordings"]
