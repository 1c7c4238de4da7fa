"""Sprites' names. A name spells out a lineage, so it means the same sprite in every world.

`alien#2` is the third alien of the level. `alien#2/bomb:40` is the bomb that it drops in tick 40, and
a suffix such as `~3fa2c1` tells apart the births of one parent and tick. A state that comes from a
batch has no history, so there a spawned sprite is `bomb~` and its lineage in hexadecimal. That form names
any sprite anywhere, and explanations use it for one that has many ancestors.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.ir.noise import MASK, child_lineage
from counterplay.native.blank import Placement

Names = Mapping[int, str]
"""By lineage."""

# A type's name may hold a slash, so a birth is known by the tick that ends it.
_BIRTH = re.compile(r"/([^#]+?):([0-9]{1,9})(?:~([0-9a-f]{1,6}))?(?=[/.]|$)")
_ROOT = re.compile(r"cell\.[0-9]+,[0-9]+(?=/)|[^#~]*~[0-9a-f]{16}|[^#]+#[0-9]+")
_MOST_BIRTHS_SPELLED, _LONGEST_SPELLED = 2, 36


class Birth(NamedTuple):
    kind: str
    tick: int
    tag: int


class SpriteName(NamedTuple):
    text: str
    root: str
    """A sprite of the level, a cell, or a sprite with no history."""
    births: tuple[Birth, ...]

    def lineage(self, of_root: int) -> int:
        for birth in self.births:
            of_root = child_lineage(of_root, *birth)
        return of_root


def leading_name(text: str) -> SpriteName | None:
    """The sprite's name that is all of `text`, or all of it up to a dot."""
    if not (root := _ROOT.match(text)):
        return None
    births, end = [], root.end()
    while birth := _BIRTH.match(text, end):
        births.append(Birth(birth[1], int(birth[2]), int(birth[3] or "0", 16)))
        end = birth.end()
    return SpriteName(text[:end], root[0], tuple(births)) if text[end : end + 1] in ("", ".") else None


def level_names(placements: Iterable[Placement]) -> dict[int, str]:
    seen: Counter[str] = Counter()
    names = {}
    for each in placements:
        names[each.lineage] = f"{each.kind}#{seen[each.kind]}"
        seen[each.kind] += 1
    return names


def name_of(names: Names, lineage: int, kind: str) -> str:
    return names.get(lineage) or f"{kind}~{lineage:016x}"


def short_name(name: str, lineage: int) -> str:
    """Another name of the same sprite, if this one has grown too long to read."""
    births = parts.births if (parts := leading_name(name)) else ()
    is_long = len(births) > _MOST_BIRTHS_SPELLED or (len(births) > 1 and len(name) > _LONGEST_SPELLED)
    return name_of({}, lineage, births[-1].kind) if is_long else name


def with_births(names: Names, rows: np.ndarray, kinds: Sequence[ir.KindInfo]) -> Names:
    """`names`, and those of the sprites that are born in these rows of a journal."""
    births = rows[(rows[:, 0] == journal.BIRTH) & (rows[:, 5] >= 0)].tolist()
    if not births:
        return names
    known = dict(names)
    for _, tick, kind, lineage, parent, tag, _ in births:
        if kinds[kind].is_sprite:
            suffix = f"~{tag:x}" if tag else ""
            known[lineage & MASK] = f"{name_of(known, parent & MASK, '')}/{kinds[kind].name}:{tick}{suffix}"
    return known
