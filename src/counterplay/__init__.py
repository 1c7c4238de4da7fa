"""Exact causal models of VGDL games."""

import importlib
from typing import TYPE_CHECKING, Any

from counterplay._registration import register_with_gymnasium
from counterplay.causal.display import Displayed
from counterplay.errors import (
    ActionError,
    CounterplayError,
    FileError,
    InterventionError,
    LimitError,
    MissingExtraError,
    PlayError,
)

if TYPE_CHECKING:
    from counterplay.causal.actions import Policy
    from counterplay.causal.batch import Batch
    from counterplay.causal.episode import Episode
    from counterplay.causal.episode_file import load_episode
    from counterplay.causal.explain.answers import Explanation
    from counterplay.causal.frames import draw_state
    from counterplay.causal.interventions import Intervention
    from counterplay.causal.model import Model, compile, compile_text
    from counterplay.causal.sprites import Sprite
    from counterplay.causal.state import State
    from counterplay.vgdl import VgdlError, VgdlWarning

# Each is imported on first use, so that the command starts quickly.
_HOMES = {
    "Batch": "causal.batch",
    "Episode": "causal.episode",
    "Explanation": "causal.explain.answers",
    "Intervention": "causal.interventions",
    "Model": "causal.model",
    "Policy": "causal.actions",
    "Sprite": "causal.sprites",
    "State": "causal.state",
    "VgdlError": "vgdl",
    "VgdlWarning": "vgdl",
    "compile": "causal.model",
    "compile_text": "causal.model",
    "draw_state": "causal.frames",
    "load_episode": "causal.episode_file",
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


def _to_html(shown: object) -> str:
    from counterplay.report.notebook import html_of

    return html_of(shown)


Displayed._to_html = _to_html
register_with_gymnasium()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
