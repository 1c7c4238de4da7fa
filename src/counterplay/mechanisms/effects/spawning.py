"""Effects that create sprites."""

from counterplay.ir.language import Vector, quotient, staged, trunc
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import DOWN, LEFT, RIGHT, UP, Kind, Offspring, Resource, Target
from counterplay.mechanisms.life import headcount, try_create
from counterplay.mechanisms.physics import has_vacated
from counterplay.mechanisms.rules import Gates
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks

_RETARGETABLE = ("SpawnPoint", "Bomber", "RandomBomber", "BomberRandomMissile")
_LATE = Quirks(looked_up_late=("stype",))


@effect("spawn")
def spawn(world: World, first: Sprite, *, stype: Offspring, prob: float = 1.0) -> None:
    """Creates `stype` at the first sprite, with chance `prob`."""
    if world.flip("spawn", prob):
        try_create(world, stype, first.position)


@effect("spawnIfHasMore")
def spawn_if_has_more(
    world: World,
    first: Sprite,
    *,
    stype: Offspring,
    resource: Resource,
    limit: int = 0,
    spend: int = 0,
    prob: float = 1.0,
) -> Gates:
    """As `spawn`, if the first sprite holds `limit` or more of `resource`. It then loses `spend`."""
    spawns = world.flip("spawn", prob) and first.resource[resource] >= limit
    if spawns:
        try_create(world, stype, first.position)
        first.resource[resource] = max(first.resource[resource] - spend, 0)
    return Gates(pay=spawns)


@effect("spawnIfHasLess")
def spawn_if_has_less(
    world: World, first: Sprite, *, stype: Offspring, resource: Resource, limit: int = 0, prob: float = 1.0
) -> Gates:
    """As `spawn`, if the first sprite holds `limit` or less of `resource`."""
    spawns = world.flip("spawn", prob) and first.resource[resource] <= limit
    if spawns:
        try_create(world, stype, first.position)
    return Gates(pay=spawns)


@effect("spawnBehind")
def spawn_behind(world: World, first: Sprite, second: Sprite, *, stype: Offspring, prob: float = 1.0) -> None:
    """Creates `stype` on the spot that the second sprite has just left, with chance `prob`."""
    if world.flip("spawn", prob) and has_vacated(second):
        try_create(world, stype, second.last_position)


@staged
def _spawn_beside(
    world: World, second: Sprite, side: Vector, stype: Kind, from_vacated: bool, prob: float
) -> None:
    if world.flip("spawn", prob) and (not from_vacated or has_vacated(second)):
        origin = second.last_position if from_vacated else second.position
        try_create(world, stype, origin + trunc(side) * world.block)


@effect("spawnAbove", quirks=_LATE)
def spawn_above(
    world: World, second: Sprite, *, stype: Offspring, stepBack: bool = False, prob: float = 1.0
) -> None:
    """Creates `stype` a cell above the second sprite or, with `stepBack`, above the spot it has left."""
    _spawn_beside(world, second, UP, stype, stepBack, prob)


@effect("spawnBelow", quirks=_LATE)
def spawn_below(
    world: World, second: Sprite, *, stype: Offspring, stepBack: bool = False, prob: float = 1.0
) -> None:
    """As `spawnAbove`, a cell below."""
    _spawn_beside(world, second, DOWN, stype, stepBack, prob)


@effect("spawnLeft", quirks=_LATE)
def spawn_left(
    world: World, second: Sprite, *, stype: Offspring, stepBack: bool = False, prob: float = 1.0
) -> None:
    """As `spawnAbove`, a cell to the left."""
    _spawn_beside(world, second, LEFT, stype, stepBack, prob)


@effect("spawnRight", quirks=_LATE)
def spawn_right(
    world: World, second: Sprite, *, stype: Offspring, stepBack: bool = False, prob: float = 1.0
) -> None:
    """As `spawnAbove`, a cell to the right."""
    _spawn_beside(world, second, RIGHT, stype, stepBack, prob)


@effect("cloneSprite")
def clone_sprite(world: World, first: Sprite) -> None:
    """Creates a fresh sprite of the first one's type, where it stands."""
    try_create(world, first.kind, first.position)


@staged
def kinds_present(world: World, family: tuple[Kind, ...]) -> int:
    """The types of a family that have sprites of their own, and living ones in their own families."""
    present = 0
    for kind in family:
        present += 1 if world.population(kind) > 0 and headcount(world, kind.family) > 0 else 0
    return present


@effect("spawnIfCounterSubTypes")
def spawn_if_counter_sub_types(
    world: World,
    first: Sprite,
    *,
    stype: Offspring,
    estype: Offspring,
    stypeCount: Target,
    limit: int = 0,
    subTypesNum: int = -1,
) -> Gates:
    """Creates `stype` if `stypeCount` has `limit` sprites, of twice `subTypesNum` types; else `estype`."""
    family = stypeCount.family
    matches = headcount(world, family) == limit and quotient(kinds_present(world, family), 2) == subTypesNum
    if matches:
        try_create(world, stype, first.position)
    else:
        try_create(world, estype, first.position)
    return Gates(pay=matches, count=matches)


@effect("updateSpawnType")
def update_spawn_type(world: World, second: Sprite | None, *, spawnPoint: Target, stype: Offspring) -> None:
    """Makes every existing spawner of the family `spawnPoint` create `stype` from now on."""
    for spawner in world.sprites(spawnPoint.family):
        if spawner.kind.sprite_class.name in _RETARGETABLE:
            _retarget(world, spawner, second, stype)


@staged
def _retarget(world: World, spawner: Sprite, second: Sprite | None, stype: Kind) -> None:
    if second is None:
        world.fault("updateSpawnType needs a second sprite")
    elif spawner.kind.sprite_class.name != "BomberRandomMissile":
        spawner.product = stype.id
    else:
        for slot in range(len(spawner.kind.own["stypeMissile"])):
            if spawner.missile[slot] == second.kind.id:
                spawner.missile[slot] = stype.id
                return
