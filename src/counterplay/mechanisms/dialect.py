"""A dialect of VGDL: what one engine means by a game's text."""

import hashlib
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from counterplay.ir import nodes as ir
from counterplay.ir.passes import optimise
from counterplay.mechanisms import program
from counterplay.mechanisms.declarations import Mechanism, Mechanisms
from counterplay.mechanisms.kinds import Traits
from counterplay.mechanisms.parameters import Place
from counterplay.mechanisms.rulebook import Limits, Rulebook
from counterplay.mechanisms.rules import EndingTraits, RuleTraits
from counterplay.mechanisms.tick import Stage
from counterplay.mechanisms.usage import unread_parameters
from counterplay.vgdl import Game
from counterplay.vgdl.vocabulary import BuiltIn, Signature, Vocabulary


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    mechanisms: Mechanisms
    tick: Callable[[Rulebook], Iterable[Stage]]
    services: Callable[[], Iterable[Stage]]
    limits: Limits
    built_in: Mapping[str, BuiltIn]
    foreign: frozenset[str] = frozenset()
    """Names that only other dialects have."""
    digest: str = ""
    """Of the source of the mechanisms that were added to it. The code cache's key has that of the rest."""

    def including(self, *sources: ModuleType | Callable[..., Any]) -> "Dialect":
        """With the mechanisms that these functions or modules declare."""
        digest = hashlib.sha256(self.digest.encode())
        for source in sources:
            # A function may call anything else in its file.
            digest.update(source.__name__.encode() + Path(inspect.getfile(source)).read_bytes())
        return replace(self, mechanisms=self.mechanisms.including(*sources), digest=digest.hexdigest())

    def rulebook(self, game: Game, opened: Collection[Place] = ()) -> Rulebook:
        return Rulebook(game, self.mechanisms, self.limits, opened)

    def stage(self, book: Rulebook) -> ir.Program:
        """A game's rules as IR, without what its constants make pointless."""
        return optimise(program.stage(book, self.tick(book), self.services()))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Every name that a game may use, read from the mechanisms' signatures."""
        return Vocabulary(
            self._signatures(self.mechanisms.sprite_classes, Traits),
            self._signatures(self.mechanisms.effects, RuleTraits),
            self._signatures(self.mechanisms.terminations, EndingTraits),
            self.built_in,
            self.foreign,
        )

    def _signatures(self, table: Mapping[str, Mechanism], common: type) -> dict[str, Signature]:
        return {
            name: Signature(
                name,
                each.parameters(common),
                each.summary,
                is_avatar=bool(each.actions),
                unread=unread_parameters(each, common, self.mechanisms),
                quirks=each.quirks,
                delays=each.delays,
                collects=each.collects,
                walks=each.walks,
                is_resource=each.defaults.get("is_resource", False),
            )
            for name, each in sorted(table.items())
        }
