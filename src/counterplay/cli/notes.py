"""Notes on interventions that are valid, but do not do what was probably meant."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from counterplay.cli.output import say
from counterplay.errors import CounterplayError

if TYPE_CHECKING:
    from counterplay.causal.model import Model

_TICKS_WATCHED = 30


def note_zero_speeds(model: "Model", do: Iterable[str] | None) -> None:
    """Whether a speed of 0 stops a sprite depends on its class, so a short episode is played to see."""
    from counterplay.causal.interventions import as_interventions

    for given in as_interventions(do):
        if not (given.target.endswith(".speed") and given.value == 0):
            continue
        with suppress(CounterplayError):
            chosen, _ = model._targets.split(given.target)
            episode = model.run(policy="random", ticks=given.first + _TICKS_WATCHED, do=given)
            places: dict[str, tuple[float, float]] = {}
            moved = (
                sprite
                for state in list(episode.states)[given.first :]
                for sprite in state.sprites
                if sprite.type in chosen.kinds and sprite.speed == 0
                if places.setdefault(sprite.name, sprite.position) != sprite.position
            )
            if sprite := next(moved, None):
                column, row = places[sprite.name]
                say(
                    f"note: {sprite.name} still moves under {given}: as in GVGAI, a sprite that chooses its "
                    "moves takes a speed of 0 for 1. To keep it still, hold its position, as in "
                    f"{sprite.name}.position={column:g},{row:g}@{given.first}.."
                )
