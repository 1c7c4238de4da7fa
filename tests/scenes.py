"""Tiny games, ten pixels to a cell, in which each letter of a level is the type of that name."""

import warnings

import counterplay as cp

KEYS = {"L": "LEFT", "R": "RIGHT", "U": "UP", "D": "DOWN", "!": "USE", ".": "NIL"}
STANDARD = {
    "avatar": "MovingAvatar",
    "a": "Immovable",
    "b": "Immovable",
    "c": "Immovable",
    "g": "Resource limit=3",
}


def scene(level, rules="", endings="", header="", **types):
    """Rows of the level, and lines of the rules and endings, are separated by semicolons."""
    sections = {
        "SpriteSet": [f"{name} > {line}" for name, line in (STANDARD | types).items()],
        "InteractionSet": filter(None, rules.split(";")),
        "TerminationSet": filter(None, endings.split(";")),
        "LevelMapping": [f"{name} > {name}" for name in "abcg"],
    }
    text = f"BasicGame square_size=10 {header}\n" + "".join(
        f"  {title}\n" + "".join(f"    {line.strip()}\n" for line in lines)
        for title, lines in sections.items()
    )
    with warnings.catch_warnings(action="ignore"):
        return cp.compile_text(text, level.replace(";", "\n"), lenient=True)


def play(model, keys, seed=0, noise="keyed"):
    return model.run([KEYS[key] for key in keys], seed, noise).states[-1]


def facts(state):
    """What a test may expect: a type's corners, and `type_field` of its first sprite."""
    found = {name: [(s.x, s.y) for s in state.sprites if s.type == name] for name in STANDARD}
    for sprite in reversed(state.sprites):
        found[f"{sprite.type}_facing"] = tuple(round(part, 3) for part in sprite.orientation)
        found[f"{sprite.type}_speed"] = round(sprite.speed, 3)
        found[f"{sprite.type}_health"] = sprite.health
        found[f"{sprite.type}_gems"] = sprite.resources.get("g", 0)
    return found | {
        "score": state.scores[0],
        "outcome": state.outcomes[0],
        "tick": state.tick,
        "counters": state.counters,
    }


def case(level, keys, expect, *settings, **types):
    return level, keys, expect, settings, types


def check(level, keys, expect, settings, types):
    found = facts(play(scene(level, *settings, **types), keys))
    assert {name: found[name] for name in expect} == expect
