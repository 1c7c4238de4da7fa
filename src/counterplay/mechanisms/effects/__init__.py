"""The effects. Importing this package registers them."""

from counterplay.mechanisms.effects import (
    bounces,
    killing,
    movement,
    resources,
    scheduling,
    spawning,
    transforming,
)

__all__ = ["bounces", "killing", "movement", "resources", "scheduling", "spawning", "transforming"]
