"""Ariadne, an agent that plans with an AriGraph memory, and its baselines.

run = play(environment, open_brain("openai:my-model"))
run.normalised_score, run.steps
"""

from counterplay.agent.brain import open_brain
from counterplay.agent.comparison import compare
from counterplay.agent.environment import Environment, Exit, Task, View
from counterplay.agent.loop import play
from counterplay.agent.settings import AgentError, Settings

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
