"""The dialects of py-vgdl and infer-vgdl."""

from counterplay.mechanisms.declarations import Mechanisms
from counterplay.mechanisms.dialect import OUR_LIMITS, Dialect
from counterplay.mechanisms.python import (
    avatars,
    effects,
    infer_effects,
    infer_tick,
    py_effects,
    py_tick,
    sprites,
    terminations,
    tick,
)
from counterplay.mechanisms.python.rulebook import InferRulebook, PyRulebook
from counterplay.vgdl.vocabulary import PythonSyntax

_SHARED = Mechanisms().including(sprites, avatars, effects, terminations)

_USUAL = frozenset(
    {
        *("Immovable", "Passive", "Resource", "ResourcePack", "Missile", "Flicker", "SpawnPoint", "Bomber"),
        *("RandomNPC", "Chaser", "Fleeing"),
        *("killSprite", "killBoth", "killIfOtherHasMore", "transformTo", "collectResource", "changeResource"),
        *("stepBack", "bounceForward", "undoAll", "reverseDirection", "wrapAround"),
    }
)

PY_VGDL = Dialect(
    "py-vgdl",
    _SHARED.including(py_effects),
    py_tick.stages,
    tick.services,
    OUR_LIMITS,
    usual=_USUAL,
    book=PyRulebook,
    python=PythonSyntax("py-vgdl", None, (("w", "wall"), ("A", "avatar")), has_any=True, needs_avatar=True),
)

INFER_VGDL = Dialect(
    "infer-vgdl",
    _SHARED.including(infer_effects),
    infer_tick.stages,
    tick.services,
    OUR_LIMITS,
    usual=_USUAL | {"addResource"},
    book=InferRulebook,
    python=PythonSyntax(
        "infer-vgdl", 100, needs_image_folder=True, forgives_stray_words=True, forgives_edge_rules=True
    ),
)
