"""Effects that decide which other effects run."""

from counterplay.ir.language import staged
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import EffectName, Kind, Target
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_LONGEST_WAIT = 2**30


def shield_name(first: Kind, second: Kind, effect_name: str) -> str:
    return f"{first}:{second}:{effect_name}"


@effect("shieldFrom")
def shield_from(world: World, first: Sprite, *, stype: Target, ftype: EffectName) -> None:
    """For the rest of the tick, skips the effect `ftype` between the first sprite's type and `stype`."""
    world.shield[shield_name(first.kind, stype, ftype)] = True


@staged
def due_after(world: World, ticks: int) -> int:
    """The reference counts these in 64 bits, so a long wait must not wrap round into the past."""
    return world.time + min(ticks, _LONGEST_WAIT)


@staged
def enqueue(world: World, queue: Kind, due: int) -> None:
    parent = world.scene.actor.lineage if world.scene.actor else None
    world.allocate(queue, parent, world.birth_tag(0), id=world.next_timer, due=due)
    world.next_timer += 1


@effect("addTimer", delays=True)
def add_timer(world: World, *, ftype: EffectName, timer: int = -1) -> None:
    """Runs the effect `ftype`, on no sprites, `timer` ticks from now. Its parameters go on the same line."""
    delayed = world.current_rule.delayed
    if delayed is None or delayed.queue is None:
        world.fault("addTimer cannot queue another addTimer")
        return
    enqueue(world, delayed.queue, due_after(world, timer))
