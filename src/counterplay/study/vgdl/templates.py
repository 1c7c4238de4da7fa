"""The three kinds of pair. Each also has a wanderer in a pen, so that no two runs need be alike."""

import random
from collections.abc import Callable
from dataclasses import dataclass

HORIZON = 5

_PEN_WIDTHS = (2, 3)


@dataclass(frozen=True)
class Rules:
    """Besides the walls, the avatar and the wanderer. Each type is placed by its first letter."""

    sprites: dict[str, str]
    interactions: tuple[str, ...]

    def text(self, *, mapped: bool = True) -> str:
        sprites = {"wall": "Immovable", **self.sprites, "rover": "RandomNPC", "avatar": "MovingAvatar"}
        sections = {
            "SpriteSet": [f"{name} > {definition}" for name, definition in sprites.items()],
            "InteractionSet": ["avatar wall > stepBack", "rover wall > stepBack", *self.interactions],
            "LevelMapping": [f"{name[0]} > {name}" for name in (*self.sprites, "rover") if mapped],
            "TerminationSet": ["Timeout limit=100 win=False"],
        }
        blocks = ("\n        ".join([f"    {name}", *lines]) for name, lines in sections.items() if lines)
        return "\n".join(["BasicGame", *blocks])


@dataclass(frozen=True)
class Draft:
    """A pair that is yet to be proved."""

    rules: tuple[Rules, Rules]
    level: str


def _level(chance: random.Random, *rows: str) -> str:
    width = max(map(len, rows))
    pen = ["r"] + [" "] * (chance.choice(_PEN_WIDTHS) - 1)
    chance.shuffle(pen)
    penned = ("w" * chance.randint(0, width - len(pen)) + "".join(pen)).ljust(width, "w")
    parts = [[row.ljust(width) for row in rows], ["w" * width], [penned]]
    inside = [row for part in (parts if chance.random() < 0.5 else parts[::-1]) for row in part]
    return "\n".join(f"w{row}w" for row in ("w" * width, *inside, "w" * width))


def _untouched_rule(chance: random.Random) -> Draft:
    """A tile kills the avatar, or only a sprite that can never reach it."""
    deadly, harmless = (
        Rules({"tile": "Immovable"}, (f"{victim} tile > killSprite",)) for victim in ("avatar", "rover")
    )
    width = chance.choice((3, 4))
    cells = ["A", "t", "t"] + [" "] * (2 * width - 3)
    chance.shuffle(cells)
    return Draft((deadly, harmless), _level(chance, "".join(cells[:width]), "".join(cells[width:])))


def _coincidence(chance: random.Random) -> Draft:
    """A door goes when a runner reaches a switch, or by a timer in that very tick."""
    distance = chance.choice((2, 3))
    sprites = {"door": "Immovable", "switch": "Immovable", "npc": "Missile orientation=RIGHT"}
    shared = "npc wall > stepBack", "avatar door > stepBack"
    # A missile rests in its first tick, so it arrives in the tick whose number is the distance.
    switched = Rules(sprites, (*shared, "npc switch > killAll stype=door"))
    timed = Rules(sprites, (*shared, f"door TIME > killSprite timer={distance} nextExecution=1"))
    track = " " * chance.randint(0, 1) + "n" + " " * (distance - 1) + "s" + " " * chance.randint(0, 1)
    hall = ["A", "d"] + [" "] * (len(track) - 2)
    chance.shuffle(hall)
    return Draft((switched, timed), _level(chance, track, "w" * len(track), "".join(hall)))


def _mimicry(chance: random.Random) -> Draft:
    """What comes down the corridor is chasing the avatar, or only flying its way."""
    interactions = ("npc wall > stepBack",)
    chaser, missile = (
        Rules({"npc": definition}, interactions)
        for definition in ("Chaser stype=avatar", "Missile orientation=LEFT isFirstTick=False")
    )
    gap = " " * (HORIZON - 1 + chance.randint(0, 1))
    corridor = " " * chance.randint(0, 1) + "A" + gap + "n" + " " * chance.randint(2, 3)
    return Draft((chaser, missile), _level(chance, corridor))


TEMPLATES: dict[str, Callable[[random.Random], Draft]] = {
    "untouched rule": _untouched_rule,
    "coincidence": _coincidence,
    "mimicry": _mimicry,
}
