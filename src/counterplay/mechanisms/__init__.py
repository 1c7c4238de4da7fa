"""The rules of VGDL, each stated once, and the dialects that are made of them.

The names here are those with which you write mechanisms of your own.
"""

from typing import TYPE_CHECKING

from counterplay._support.lazy import on_first_use

if TYPE_CHECKING:
    from counterplay.ir.language import Point, Variable, Vector
    from counterplay.mechanisms.declarations import avatar, effect, sprite_class, termination
    from counterplay.mechanisms.kinds import DOWN, LEFT, RIGHT, UP, Offspring, Resource, Target
    from counterplay.mechanisms.physics import overlapping, random_direction
    from counterplay.mechanisms.sprites.controls import Keys
    from counterplay.mechanisms.state import Sprite
    from counterplay.mechanisms.verbs import (
        change_resource,
        count,
        drift,
        is_alive,
        kill,
        move,
        spawn,
        sprites_of,
        step_back,
    )
    from counterplay.mechanisms.world import World

# Each is imported on first use, so that a game of GVGAI's loads no other dialect.
_HOMES = {
    "ir.language": ("Point", "Variable", "Vector"),
    "mechanisms.declarations": ("avatar", "effect", "sprite_class", "termination"),
    "mechanisms.kinds": ("DOWN", "LEFT", "RIGHT", "UP", "Offspring", "Resource", "Target"),
    "mechanisms.physics": ("overlapping", "random_direction"),
    "mechanisms.sprites.controls": ("Keys",),
    "mechanisms.state": ("Sprite",),
    "mechanisms.verbs": (
        *("change_resource", "count", "drift", "is_alive", "kill"),
        *("move", "spawn", "sprites_of", "step_back"),
    ),
    "mechanisms.world": ("World",),
}

__all__ = [
    "DOWN",
    "LEFT",
    "RIGHT",
    "UP",
    "Keys",
    "Offspring",
    "Point",
    "Resource",
    "Sprite",
    "Target",
    "Variable",
    "Vector",
    "World",
    "avatar",
    "change_resource",
    "count",
    "drift",
    "effect",
    "is_alive",
    "kill",
    "move",
    "overlapping",
    "random_direction",
    "spawn",
    "sprite_class",
    "sprites_of",
    "step_back",
    "termination",
]

__getattr__ = on_first_use(__name__, _HOMES)
