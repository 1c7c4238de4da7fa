"""Exact causal models of VGDL games."""

from typing import TYPE_CHECKING

from counterplay._support.lazy import on_first_use
from counterplay.errors import (
    ActionError,
    CounterplayError,
    FileError,
    InterventionError,
    LimitError,
    MechanismError,
    MissingExtraError,
    PlayError,
)
from counterplay.rl.registration import register_with_gymnasium

if TYPE_CHECKING:
    from counterplay.engine.batch import Batch
    from counterplay.engine.interventions import Intervention
    from counterplay.engine.policies import Policy
    from counterplay.engine.rendering import draw_state
    from counterplay.engine.sprites import Sprite
    from counterplay.engine.state import State
    from counterplay.explain.answers import Explanation
    from counterplay.model import Episode, Model, compile, compile_text, load_episode
    from counterplay.vgdl import VgdlError, VgdlWarning

__version__ = "0.1.0"

# Each is imported on first use, so that the command starts quickly.
_HOMES = {
    "engine.batch": ("Batch",),
    "engine.interventions": ("Intervention",),
    "engine.policies": ("Policy",),
    "engine.rendering": ("draw_state",),
    "engine.sprites": ("Sprite",),
    "engine.state": ("State",),
    "explain.answers": ("Explanation",),
    "model": ("Episode", "Model", "compile", "compile_text", "load_episode"),
    "vgdl": ("VgdlError", "VgdlWarning"),
}

__all__ = [
    "ActionError",
    "Batch",
    "CounterplayError",
    "Episode",
    "Explanation",
    "FileError",
    "Intervention",
    "InterventionError",
    "LimitError",
    "MechanismError",
    "MissingExtraError",
    "Model",
    "PlayError",
    "Policy",
    "Sprite",
    "State",
    "VgdlError",
    "VgdlWarning",
    "compile",
    "compile_text",
    "draw_state",
    "load_episode",
]


register_with_gymnasium()

__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
