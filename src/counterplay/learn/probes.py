"""Mechanisms that the learner adds to its own theory, to end an imagined game at a contact or in a crowd."""

from counterplay.mechanisms.declarations import effect, termination
from counterplay.mechanisms.kinds import Target
from counterplay.mechanisms.terminations import living_among
from counterplay.mechanisms.world import World


@effect("tryContact")
def try_contact(world: World, *, number: int = 0) -> None:
    """Notes `number`, unless it is 0."""
    if number != 0:
        world.counter[0] = number


@termination("ContactTried")
def contact_tried(world: World) -> bool:
    """Holds once a contact has been noted."""
    return world.counter[0] != 0


@termination("Overrun")
def overrun(world: World, *, stype: Target, limit: int = 0) -> bool:
    """Holds once there are more than `limit` sprites of `stype`."""
    return living_among(world, stype) > limit
