"""Ariadne, an agent that plans with an AriGraph memory, and its baselines.

run = play(environment, open_brain("openai:my-model"))
run.normalised_score, run.steps
"""

from counterplay.agent._brain import open_brain
from counterplay.agent._compare import compare
from counterplay.agent._environment import Environment, Exit, Task, View
from counterplay.agent._loop import play
from counterplay.agent._settings import AgentError, Settings

__all__ = [
    "AgentError",
    "Environment",
    "Exit",
    "Settings",
    "Task",
    "View",
    "compare",
    "open_brain",
    "play",
]
