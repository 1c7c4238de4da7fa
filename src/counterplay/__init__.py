"""Exact causal models of VGDL games."""

import importlib
from typing import TYPE_CHECKING, Any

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
    "Batch": "engine.batch",
    "Episode": "model",
    "Explanation": "explain.answers",
    "Intervention": "engine.interventions",
    "Model": "model",
    "Policy": "engine.policies",
    "Sprite": "engine.sprites",
    "State": "engine.state",
    "VgdlError": "vgdl",
    "VgdlWarning": "vgdl",
    "compile": "model",
    "compile_text": "model",
    "draw_state": "engine.rendering",
    "load_episode": "model",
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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
