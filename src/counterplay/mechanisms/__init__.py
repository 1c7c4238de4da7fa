"""The rules of VGDL, each stated once, and the order of a tick. Private."""

import functools

from counterplay.mechanisms import effects, registry, sprites, terminations
from counterplay.mechanisms.kinds import Traits
from counterplay.mechanisms.rules import EndingTraits, RuleTraits
from counterplay.mechanisms.usage import unread_parameters
from counterplay.vgdl.vocabulary import Signature, Vocabulary

__all__ = ["effects", "sprites", "terminations", "vocabulary"]


@functools.cache
def vocabulary() -> Vocabulary:
    """Every name that a game may use, read from the mechanisms' signatures."""

    def signatures(table: dict[str, registry.Mechanism], common: type) -> dict[str, Signature]:
        return {
            name: Signature(
                name,
                each.parameters(common),
                each.summary,
                bool(each.actions),
                unread_parameters(each, common),
            )
            for name, each in sorted(table.items())
        }

    return Vocabulary(
        signatures(registry.SPRITE_CLASSES, Traits),
        signatures(registry.EFFECTS, RuleTraits),
        signatures(registry.TERMINATIONS, EndingTraits),
    )
