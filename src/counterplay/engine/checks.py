"""Refusing an intervention that is well formed, but misses the episode that it is aimed at."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from counterplay._support.words import choices, listed
from counterplay.engine.domains import outside_domain
from counterplay.engine.draws import Noise
from counterplay.engine.interventions import Intervention
from counterplay.engine.resolution import Change
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.targets import Selection, Target
from counterplay.engine.timeline import Timeline
from counterplay.errors import InterventionError
from counterplay.ir import journal, walk
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Operation, Source
from counterplay.ir.noise import address
from counterplay.ir.roles import Role
from counterplay.native.worlds import sprite_offsets


def values_of(state: State, sprites: Selection, field: str) -> list[ir.Value]:
    """A field of each of these sprites, dead avatars included."""
    world, machine = state.data, state.simulator.machine
    read, named = machine.layout.sprite.read, sprites.lineage is not None
    return [
        read(world, offset, field)
        for kind in machine.kinds
        if kind.is_sprite and (named or kind.name in sprites.kinds)
        if machine.layout.sprite.fields[field].observed or any(each.name == field for each in kind.fields)
        for offset in sprite_offsets(world, kind)
        if not named or read(world, offset, "lineage") == sprites.lineage
    ]


def _reach(change: Change, ticks: int) -> tuple[str, int]:
    return (f"{change.sort}s", ticks - 1) if change.sort in ("action", "draw") else ("states", ticks)


def is_in_range(change: Change, ticks: int) -> bool:
    return change.intervention.first <= _reach(change, ticks)[1]


def require_in_range(changes: Sequence[Change], ticks: int) -> None:
    for change in changes:
        given, (what, last) = change.intervention, _reach(change, ticks)
        if given.first > last:
            valid = f"{what} 0 to {last}" if last >= 0 else f"no {what}"
            raise InterventionError(f"{given}: tick {given.first} is out of range: this episode has {valid}")


def require_in_domain(
    simulator: Simulator, changes: Sequence[Change], state_at: Callable[[int], State | None] = lambda _: None
) -> None:
    """A value outside the domain is allowed only where play itself has led to it, in `state_at(tick)`."""
    for change in changes:
        given, target = change.intervention, change.target
        if not (target and target.sprites) or change.sort == "parameter":
            continue
        if not given.is_plain:
            _require_known_ends_in_domain(simulator, change, target)
            continue
        if not (reason := outside_domain(simulator, target, change.value)):
            continue
        state = state_at(given.first)
        found = values_of(state, target.sprites, target.field.name) if state else []
        if {each if target.axis is None else each[target.axis] for each in found} != {change.value}:
            raise InterventionError(f"{given}: {reason}")


def _require_known_ends_in_domain(simulator: Simulator, change: Change, target: Target) -> None:
    for edit in change.edits[:1]:
        is_zeroed = edit.source is Source.SCALED and edit.scale[0] == 0 and target.type is ir.Type.REAL
        ends = edit.value if edit.source is Source.UNIFORM else (0.0,) * is_zeroed
        for reason in filter(None, (outside_domain(simulator, target, each) for each in ends)):
            raise InterventionError(f"{change.intervention}: {reason}")


def _require_result_in_domain(simulator: Simulator, change: Change, world: Timeline) -> None:
    """A relative value is known only once the episode is played."""
    given, target = change.intervention, change.target
    if change.sort == "variable" and given.relation not in ("=", "~") and target and target.sprites:
        whole = Target(target.field, target.sprites)
        for value in values_of(world[given.first], target.sprites, target.field.name):
            if reason := outside_domain(simulator, whole, value):
                raise InterventionError(f"{given}: {reason}")


def require_speeds_in_domain(simulator: Simulator, changes: Sequence[Change]) -> None:
    """For episodes yet to be played, a relative speed is tried on the one that each type starts with."""
    speeds: dict[str, ir.Value] = {}
    for change in sorted(changes, key=lambda each: each.intervention.first):
        target = change.target
        if not (target and target.sprites and target.field.role is Role.SPEED):
            continue
        for kind in target.sprites.kinds:
            old = speeds.get(kind, simulator.program.kinds[kind].start_value(target.field))
            speeds[kind] = change.edits[0].result(target.field, old)
            own = Target(target.field, replace(target.sprites, kinds=(kind,)))
            if change.edits[0].source is Source.SCALED and (
                reason := outside_domain(simulator, own, speeds[kind])
            ):
                raise InterventionError(f"{change.intervention}: {reason}")


def require_possible(simulator: Simulator, changes: Sequence[Change]) -> None:
    """Refuse what could apply in no episode of the level, whatever is played."""
    placed = {edit.kind for change in changes for edit in change.edits if edit.operation is Operation.PLACE}
    present = {each.kind for each in simulator.placements} | {kind for kind in placed if kind}
    descent = simulator.compiled.descent
    for change in changes:
        given, sprites = change.intervention, change.target and change.target.sprites
        if change.is_read_at_birth and given.first > 0:
            _require_later_birth(simulator, change, placed)
        if not sprites:
            continue
        if sprites.lineage is not None:
            for parent, birth in zip(sprites.parents, sprites.births, strict=True):
                if parent and birth.kind not in descent.children(parent):
                    can = listed(descent.children(parent) or ["nothing"])
                    raise InterventionError(
                        f"{given}: no such sprite is born, since no rule lets any {parent} create any "
                        f"{birth.kind}; it creates {can}"
                    )
        elif descent.reachable(present).isdisjoint(sprites.kinds):
            raise InterventionError(f"{given}: this level has no {sprites.name}, and no rule can create one")
        elif given.last == 0 and present.isdisjoint(sprites.kinds):
            raise InterventionError(
                f"{given}: there is no {sprites.name} in state 0; @0.. reaches those born later"
            )


def _require_later_birth(simulator: Simulator, change: Change, placed: set[str | None]) -> None:
    given, sprites = change.intervention, change.target and change.target.sprites
    statements = walk.tick_statements(simulator.program)
    born = {each.sprite.kind for each in statements if isinstance(each, ir.Create)} | placed
    if not sprites or born.isdisjoint(sprites.kinds) or not given.is_held:
        what = f"each {sprites.name} is born" if sprites else "the game starts"
        raise InterventionError(
            f"{given}: this is read only as {what}, which cannot happen then: set it @0.., or set the "
            "variable that starts from it, such as health or size"
        )


def was_applied(simulator: Simulator, change: Change, world: Timeline) -> bool:
    """Whether the intervention found anything to set there."""
    if change.forcings:
        wanted = {each.address: each.choice for each in change.forcings}
        return any(wanted.get(where) == choice for where, choice in world.choices())
    return not change.edits or not world.applied.isdisjoint(change.edits)


def partly_applied(given: Sequence[Intervention], counts: Sequence[int], total: int, what: str) -> list[str]:
    """A sentence for each intervention that missed some of the episodes."""
    return [
        f"{each} applied in {count:,} of the {total:,} {what}; the others count as they are."
        for each, count in zip(given, counts, strict=True)
        if count < total
    ]


def require_applied(changes: Sequence[Change], counts: Sequence[int], where: str) -> None:
    """`counts` says in how many episodes each applied."""
    for change, count in zip(changes, counts, strict=True):
        if not count:
            sprites = change.target and change.target.sprites
            missing = f"there is no {sprites.name}" if sprites else "that draw is not made"
            missing += " or no free cell" * any(each.source is Source.FREE for each in change.edits)
            cause = f"{missing} then, or " * bool(sprites or change.site) + "the game is over"
            raise InterventionError(f"{change.intervention} applies {where}: {cause} by then")


def require_met(simulator: Simulator, changes: Sequence[Change], world: Timeline, *others: Timeline) -> None:
    """Each sprite and draw that is named must be there to be set, in the world played or in another."""
    for change in changes:
        given, sprites = change.intervention, change.target and change.target.sprites
        if given.first >= len(world):
            continue
        _require_result_in_domain(simulator, change, world)
        if change.sort == "draw" and not given.is_held:
            _require_drawn(simulator, change, (world, *others))
        elif sprites and sprites.lineage is not None:
            _require_born(change, sprites, (world, *others))
            _require_present(change, sprites, world, others)


def _require_born(change: Change, sprites: Selection, worlds: Sequence[Timeline]) -> None:
    if sprites.births and all(sprites.lineage not in world.names for world in worlds):
        born = (name for world in worlds for name in world.names.values() if "/" in name)
        raise InterventionError(
            f"{change.intervention}: no {sprites.name} is born in this episode: {choices(sprites.name, born)}"
        )


def _require_present(change: Change, sprites: Selection, world: Timeline, others: Sequence[Timeline]) -> None:
    given = change.intervention
    is_life = change.target is not None and change.target.field.role is Role.ALIVE
    births = sprites.births
    # What an intervention puts into a cell is there at once; what a rule spawns, in the next state.
    is_placed = sprites.name.startswith("cell.") and len(births) == 1
    appears = births[-1].tick + (not is_placed) if births else 0
    if given.last is not None and given.last < appears:
        raise InterventionError(f"{given}: {sprites.name} first appears in state {appears}")
    # Without a second world, play may just have gone otherwise: only a revival is then refused.
    if given.first < appears or not (change.value if is_life else others):
        return
    worlds = (world,) if is_life else (world, *others)
    states = [each[given.first] for each in worlds if given.first < len(each)]
    if not any(values_of(state, sprites, "id") for state in states):
        advice = "; to keep it alive, hold alive=true from an earlier state" if is_life else ""
        raise InterventionError(f"{given}: {sprites.name} is gone by state {given.first}{advice}")


def _require_drawn(simulator: Simulator, change: Change, worlds: Sequence[Timeline]) -> None:
    given, (forcing,), sites = change.intervention, change.forcings, simulator.sites.all
    for world in worlds:
        rows = world.journal(journal.DRAW)
        options = [
            identity % 2**64
            for _, tick, site, owner, partner, _, identity in rows[rows[:, 1] == given.first].tolist()
            if address(sites[site].key, owner, partner, tick) == forcing.address
        ]
        if options and change.site and change.site.law is ir.Law.OFFERED and forcing.choice not in options:
            words = (
                str(simulator.sites.word(change.site, each % 4, world.names.get(each, "")))
                for each in options
            )
            raise InterventionError(f"{given}: that is not among the options then: {choices('', words)}")
        if options:
            return
    made = choices(given.target, Noise(worlds[0]).at(given.first))
    raise InterventionError(
        f"{given}: this draw is not made in tick {given.first}; of those that are, {made}"
    )
