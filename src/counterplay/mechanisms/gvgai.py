"""The dialect of GVGAI, the standard engine."""

from counterplay.mechanisms import terminations
from counterplay.mechanisms.declarations import Mechanisms
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.effects import (
    bounces,
    killing,
    movement,
    resources,
    scheduling,
    spawning,
    transforming,
)
from counterplay.mechanisms.rulebook import Limits
from counterplay.mechanisms.services import services
from counterplay.mechanisms.sprites import avatars, chasers, simple, spawners, vehicles, walkers
from counterplay.mechanisms.tick import stages
from counterplay.vgdl.vocabulary import BuiltIn

_SPRITES = avatars, chasers, simple, spawners, vehicles, walkers
_EFFECTS = bounces, killing, movement, resources, scheduling, spawning, transforming
_OF_PY_VGDL = frozenset(
    {
        *("OrientedSprite", "AStarChaser", "WalkJumper", "VGDLSprite", "ShootEverywhereAvatar"),
        *("RotatingAvatar", "RotatingFlippingAvatar", "NoisyRotatingFlippingAvatar", "AimedFlakAvatar"),
        *("InertialAvatar", "MarioAvatar", "conveySprite", "windGust", "slipForward", "killIfOtherHasLess"),
        *("SpendResource", "SpendAvatarResource", "KillOthers", "KillIfAvatarWithoutResource", "nothing"),
        *("AvatarCollectResource", "TransformOthersTo", "NullEffect", "ResourceCounter"),
    }
)

GVGAI = Dialect(
    "gvgai",
    Mechanisms().including(*_SPRITES, *_EFFECTS, terminations),
    stages,
    services,
    Limits(last_tick=2000, log=25),
    built_in={
        "wall": BuiltIn("Immovable", "w", {"color": "DARKGRAY", "solid": True}),
        "avatar": BuiltIn("MovingAvatar", "A", {}),
    },
    foreign=_OF_PY_VGDL,
    usual=frozenset(
        {
            *("Immovable", "Passive", "Resource", "Missile", "Flicker", "SpawnPoint", "Bomber"),
            *("RandomNPC", "Chaser", "Fleeing"),
            *("killSprite", "killBoth", "killIfOtherHasMore", "transformTo", "spawn"),
            *("stepBack", "bounceForward", "undoAll", "reverseDirection", "wrapAround"),
            *("collectResource", "changeResource", "subtractHealthPoints"),
        }
    ),
)
