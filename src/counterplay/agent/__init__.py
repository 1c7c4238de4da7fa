"""Ariadne, an agent that plans with an AriGraph memory, and its baselines.

run = play(environment, open_brain("openai:my-model"))
run.normalised_score, run.steps
"""

from counterplay.agent._brain import open_brain
from counterplay.agent._compare import Standing, compare
from counterplay.agent._environment import Environment, Exit, Task, View
from counterplay.agent._loop import play
from counterplay.agent._run import Run, Step
from counterplay.agent._settings import AGENTS, AgentError, Settings

__all__ = [
    "AGENTS",
    "AgentError",
    "Environment",
    "Exit",
    "Run",
    "Settings",
    "Standing",
    "Step",
    "Task",
    "View",
    "compare",
    "open_brain",
    "play",
]
