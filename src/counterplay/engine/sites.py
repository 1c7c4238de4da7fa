"""Draws by name: `OWNER.noise.SITE`, then `.with.PARTNER` for one that is made in a collision."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from counterplay._support.words import choices
from counterplay.engine.grammar import Value, spell, truth
from counterplay.engine.targets import Targets
from counterplay.errors import InterventionError
from counterplay.ir import journal, walk
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Forcing
from counterplay.ir.noise import MASK, address, text_key
from counterplay.native.machine import Machine

MARK = ".noise."
_PARTNER = ".with."


class Sites:
    """The places in a game's rules where chance enters, with their names and the words for their values."""

    def __init__(self, machine: Machine, targets: Targets) -> None:
        self._targets, self.all = targets, machine.layout.sites
        draws = (each for each in walk.all_statements(machine.program) if isinstance(each, ir.Draw))
        self._partnered = {each.site.key for each in draws if each.partner}

    @cached_property
    def names(self) -> dict[int, str]:
        """By key. A sprite's own draw is known by its label, and a rule's by its label and line."""
        sharing: dict[str, dict[int, None]] = defaultdict(dict)
        for site in self.all:
            is_own = site.key == text_key(f"/{site.label}")
            sharing[site.label if is_own else f"{site.label}-{site.line}"][site.key] = None
        return {
            key: f"{name}-{place}" if place > 1 else name
            for name, keys in sharing.items()
            for place, key in enumerate(keys, 1)
        }

    def draw_name(self, site: ir.Site, owner: str, partner: str | None) -> str:
        return f"{owner}{MARK}{self.names[site.key]}" + (f"{_PARTNER}{partner}" if partner else "")

    def word(self, site: ir.Site, value: int, option: str) -> Value:
        """A drawn value as users see it. `option` names the sprite, if the draw is among sprites."""
        if site.law is ir.Law.FLIP:
            return bool(value)
        if site.among_sprites:
            return option
        return site.labels[value] if site.labels else value

    def forcings(self, name: str, value: Value, ticks: range) -> tuple[ir.Site, list[Forcing]]:
        targets = self._targets
        owner_name, _, rest = name.partition(MARK)
        label, _, partner_name = rest.partition(_PARTNER)
        owner = targets.sprite(owner_name)
        named = [site for site in self.all if self.names[site.key] == label]
        if not named:
            own = [site for site in self.all if site.kind in owner.kinds]
            valid = choices(label, (self.names[site.key] for site in own))
            raise InterventionError(f"{owner_name} has no draw named {label!r}: {valid}")
        site = next((each for each in named if each.kind in owner.kinds), named[0])
        if bool(partner_name) != (site.key in self._partnered):
            wanted = self.draw_name(site, owner_name, None if partner_name else "PARTNER")
            raise InterventionError(f"this draw is named {wanted}")
        partner = targets.sprite(partner_name).lineage if partner_name else 0
        choice = self._choice(site, value)
        return site, [
            Forcing(address(site.key, owner.lineage or 0, partner or 0, tick), choice) for tick in ticks
        ]

    def choices(self, rows: np.ndarray) -> Iterator[tuple[int, int]]:
        """The address and choice of each draw in a journal, in the terms of a `Forcing`."""
        for sort, tick, site, owner, partner, _, choice in rows.tolist():
            if sort == journal.DRAW:
                mask = 3 if self.all[site].labels else MASK
                yield address(self.all[site].key, owner, partner, tick), choice & mask

    def _choice(self, site: ir.Site, value: Value) -> int:
        if site.law is ir.Law.FLIP:
            return truth(value)
        if site.among_sprites:
            return self._targets.sprite(spell(value)).lineage or 0
        words = site.labels or tuple(map(str, range(site.options)))
        if spell(value).upper() not in words:
            raise InterventionError(f"this draw cannot be {spell(value)!r}: choose from {', '.join(words)}")
        return words.index(spell(value).upper())
