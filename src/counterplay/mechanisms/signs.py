"""Telling a game's dialect from its text. No file declares one, but most use a word that only one has."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from counterplay.vgdl.lines import ROOTS, Line, game_lines
from counterplay.vgdl.python.outline import sides
from counterplay.vgdl.reporter import Reporter, UnusableError
from counterplay.vgdl.source import Word

EMPA = "EMPA"

_PY_VGDL_EFFECTS = "NullEffect|SpendResource|SpendAvatarResource|AvatarCollectResource"
_PY_VGDL_EFFECTS += "|KillIfAvatarWithoutResource|KillOthers|TransformOthersTo"
# The first that is present decides: EMPA's files keep GVGAI's `square_size`, and infer-vgdl's may have a
# `block_size`.
_SIGNS = (
    (EMPA, "effect", "nothing|changeScore"),
    (EMPA, "parameter", "(bonus|spawnCooldown)=.*"),
    ("infer-vgdl", "parameter", "img=colors/.*"),
    ("infer-vgdl", "effect", "addResource|removeResource|killBothIfBHasLess"),
    ("py-vgdl", "setting", "(block_size|title)=.*"),
    ("py-vgdl", "class", "Immutable|ShootEverywhereAvatar"),
    ("py-vgdl", "termination", "ResourceCounter"),
    ("py-vgdl", "partner", "ANY"),
    ("py-vgdl", "effect", _PY_VGDL_EFFECTS),
    ("gvgai-gym", "effect", "killIfScoreNegative"),
    ("gvgai", "setting", "GameSpace|(square_size|key_handler|no_players|no_counters|obs)=.*"),
    ("gvgai", "partner", "TIME"),
    ("gvgai", "parameter", "physicstype=(GRID|CONT)"),
)


class Sign(NamedTuple):
    dialect: str
    word: Word


def first_sign(text: str, file: str, own_names: Collection[str] = ()) -> Sign | None:
    """`own_names` are those of the user's mechanisms and of their parameters, which are no signs."""
    try:
        words = list(_words(game_lines(text, Reporter(file, lenient=False))))
    except UnusableError:
        return None
    types = {word.text for role, word in words if role == "type"}
    for dialect, wanted, pattern in _SIGNS:
        for role, word in words:
            is_own = word.text.partition("=")[0] in own_names or (role == "partner" and word.text in types)
            if role == wanted and not is_own and re.fullmatch(pattern, word.text):
                return Sign(dialect, word)
    return None


def _words(lines: list[Line]) -> Iterator[tuple[str, Word]]:
    section = None
    for line in lines:
        left, *rest = sides(line)
        right = [word for side in rest for word in side]
        if line.header:
            section = line.header
        elif section is None and line.first.text in ROOTS:
            yield from (("setting", word) for word in line.words)
        elif section == "TerminationSet":
            yield "termination", line.first
        elif section == "SpriteSet":
            yield from (("type", word) for word in left[:1])
            yield from (("class", word) for word in right[:1])
        elif section == "InteractionSet":
            yield from (("partner", word) for word in left)
            yield from (("effect", word) for word in right[:1])
        if section in ("SpriteSet", "InteractionSet", "TerminationSet"):
            yield from (("parameter", word) for word in (*left, *right) if "=" in word.text)
