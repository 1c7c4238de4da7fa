"""Sprites' names. A name spells out a lineage, so it means the same sprite in every world.

`alien#2` is the third alien of the level. `alien#2/bomb:40` is the bomb that it drops in tick 40, and
a suffix such as `~3fa2c1` tells apart the births of one parent and tick. A state that comes from a
batch has no history, so there a spawned sprite is `bomb~` and its lineage in hexadecimal.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir.noise import MASK, child_lineage
from counterplay.native.arena import Placement
from counterplay.native.runtime import journal

Names = Mapping[int, str]
"""By lineage."""

_BIRTH = re.compile(r"/([^/]+):([0-9]{1,9})(?:~([0-9a-f]{1,6}))?")
_ANONYMOUS = re.compile(r"[^/]*~([0-9a-f]{16})")


def level_names(placements: Iterable[Placement]) -> dict[int, str]:
    seen: Counter[str] = Counter()
    names = {}
    for each in placements:
        names[each.lineage] = f"{each.kind}#{seen[each.kind]}"
        seen[each.kind] += 1
    return names


def name_of(names: Names, lineage: int, kind: str) -> str:
    return names.get(lineage) or f"{kind}~{lineage:016x}"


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


def lineage_of(name: str, roots: Mapping[str, int]) -> int | None:
    """The lineage that a name spells, given those of the level's sprites; None if it spells none."""
    root = name.partition("/")[0]
    anonymous = _ANONYMOUS.fullmatch(root)
    lineage = int(anonymous[1], 16) if anonymous else roots.get(root)
    if lineage is None or _BIRTH.sub("", name[len(root) :]):
        return roots.get(name)
    for kind, tick, tag in _BIRTH.findall(name[len(root) :]):
        lineage = child_lineage(lineage, kind, int(tick), int(tag or "0", 16))
    return lineage
