"""Two mechanisms that the learner adds to its own theory, so that trying a contact wins the imagined game."""

from counterplay.mechanisms.declarations import effect, termination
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
