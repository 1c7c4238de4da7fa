"""What the words in a game's equations mean. Only those that it uses are listed."""

from collections.abc import Iterator

from counterplay._support.words import OUTCOMES
from counterplay.mechanisms.kinds import SINGLE_KEYS
from counterplay.scm.notation import Notation

CONVENTIONS = (
    "The steps run in order. A plain variable is its value at t, a primed one its value at t+1, and a "
    "raised (k) marks its value after step k.",
    "An equation about a type holds for each of its sprites. What no equation sets keeps its value. "
    "A second sprite of a type is other_TYPE, and one that is being born is new_TYPE.",
    "A sprite that is killed still collides, and is still counted, until the step in which sprites leave. "
    "A killed avatar stays, but does not act. A newborn takes part from the next step on.",
    "Positions are top left corners in pixels, with x to the right and y downwards.",
)
ORDERED = (
    "Where the order of sprites matters, a starred variable starts as it was before the step, each left "
    "arrow changes it in place, and it ends as the value after the step. The order is by type as declared, "
    "then oldest first."
)

_STRIDE = "the pixels in one move: trunc(v * B), where a speed v of {} counts as 1. If that is 0, trunc(v)."
_WORDS = {
    "block": ("B", "the pixels in a cell's side, which the level fixes."),
    "cell": ("cell", "the size of a cell, (B, B)."),
    "screen": ("screen", "the width and height of the level in pixels."),
    "stride": ("stride(v)", _STRIDE.format(0)),
    "glide": ("glide(v)", _STRIDE.format(-1)),
    "trunc": ("trunc(x)", "x rounded towards zero, by components."),
    "touch": ("touch(p, q)", "the cells at p and q overlap: p and q are less than B apart along both axes."),
    "overlap": ("overlap(p, s, q, r)", "the box of size s at p shares some area with that of size r at q."),
    "off_screen": ("off_screen(p)", "some of the cell at p lies outside the level."),
    "outside": ("outside(p, s)", "some of the box of size s at p lies outside the level."),
    "unit": ("unit(v)", "v divided by its length, and (0, 0) if it has none."),
    "sign": ("sign(x)", "1, 0 or -1, as x is positive, zero or negative."),
    "distance": ("distance(p, q)", "the distance along x plus the distance along y."),
    "quotient": ("quotient(a, b)", "a / b, rounded towards zero."),
    "route": ("route(c, d)", "the first move of a shortest route from cell c to d: 0 to 3, or 4 if none."),
    "pick": ("pick(list, noise)", "an entry of the list, each as likely as another; -1 if it is empty."),
    "gather": ("Lists", "are in brackets, and a plus inside a cup joins them."),
    "count": ("#{...}", "the number of such sprites."),
    "abs": ("|x|", "the absolute value, by components."),
    "length": ("||v||", "the Euclidean length of v."),
    "remainder": ("a mod b", "the remainder of a / b, which has the sign of a."),
    "single": ("single(x)", "x rounded to a 32-bit float."),
    "atan2": ("atan2(y, x)", "the angle of (x, y), in radians."),
    ".action": ("action", f"what a player does in the tick: one of {', '.join(SINGLE_KEYS)}."),
    ".noise": ("noise", "a sprite's draws, each independent of all others; the word after it says which."),
    ".avatar": ("players_avatar", "the sprite that the player steers; with several, avatar_of_player."),
    ".size": ("size", "the width and height of a sprite in pixels."),
    ".score": ("score", "a player's points."),
    ".counter": ("counter", "a number that rules raise or lower; the number after it says which."),
    ".count": ("count", "how many sprites of a type are alive."),
    ".terminal": ("terminal", "whether a termination holds; they are numbered from 0."),
    ".outcome": ("outcome", f"how the game stands for a player: {', '.join(OUTCOMES.values())}."),
    ".id": ("id", "a number that rises with the order of creation."),
}


def glossary(notation: Notation) -> Iterator[tuple[str, str]]:
    """Each word, as plain text, with its meaning."""
    uses_block = not notation.used.isdisjoint({"stride", "glide", "touch", "cell"})
    used = notation.used | ({"block"} if uses_block else set())
    used |= {"trunc"} if used & {"stride", "glide"} else set()
    yield from (entry for word, entry in _WORDS.items() if word in used)
    yield from notation.described.items()
    for table, name in notation.tables.items():
        values = [notation.number(entry) for entry in table.entries]
        if table.labels:
            moves = [
                f"{value} for {key}"
                for key, value in zip(table.labels, values, strict=True)
                if value != "(0, 0)"
            ]
            yield f"{name}(action)", f"{', '.join(moves)}, and (0, 0) for any other action."
        else:
            yield f"{name}(k)", f"{', '.join(f'{value} for {key}' for key, value in enumerate(values))}."
