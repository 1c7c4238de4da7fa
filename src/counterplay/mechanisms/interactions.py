"""Applying the InteractionSet: on timers, at the edge of the screen, and in collisions."""

from collections.abc import Callable
from typing import Any

from counterplay.ir.language import Point, overlap, staged
from counterplay.mechanisms.effects.bounces import merged_wall
from counterplay.mechanisms.effects.scheduling import due_after, shield_name
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.life import is_active, is_marked, require_avatars, warn
from counterplay.mechanisms.physics import falls_onto, is_empty, overlapping, step_back
from counterplay.mechanisms.rulebook import Pass
from counterplay.mechanisms.rules import Gates, Rule, entry
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_GROUND_PROBE = Point(0, 3)


def arguments_of(rule: Rule, **sprites: Sprite | None) -> dict[str, Any] | None:
    """What the effect is called with, or None if it lacks a sprite that it needs."""
    wanted = rule.effect.sprites
    if any(needed and sprites[name] is None for name, needed in wanted.items()):
        return None
    return {name: sprites[name] for name in wanted} | rule.effect.keywords(rule.values)


@staged
def _run_effect(world: World, rule: Rule, first: Sprite | None, second: Sprite | None) -> Gates:
    arguments = arguments_of(rule, first=first, second=second)
    with world.within(actor=first, partner=second):
        world.fire()
        if arguments is None:
            warn(world)
        gates = None if arguments is None else rule.effect.function(world, **arguments)
    return gates or Gates()


@staged
def _pay(world: World, amounts: str, times: int = 1) -> None:
    """Quirk of Game.executeEffect: every player is paid, whoever collided."""
    require_avatars(world, world.time, "a score is paid")
    for player in world.book.players:
        amount = entry(amounts, player)
        if amount is None:
            warn(world)
        elif amount != 0:
            world.score[player] += amount * times


@staged
def _count(world: World, amounts: str, times: int = 1) -> None:
    for counter in world.book.counters:
        amount = entry(amounts, counter)
        if amount is None:
            warn(world)
        elif amount != 0:
            world.counter[counter] += amount * times


@staged
def _gate(world: World, name: str, declared: bool, decided: bool | None) -> bool:
    """Quirk of Game.executeEffect: a firing that does not decide a gate finds it as the rule's last firing
    left it.
    """
    if decided is None:
        flipped = world.gate_flipped[f"{name}:{world.line}"]
        return not flipped if declared else flipped
    world.gate_flipped[f"{name}:{world.line}"] = not decided if declared else decided
    return decided


@staged
def _settle_accounts(world: World, rule: Rule, gates: Gates, times: int = 1) -> None:
    traits = rule.traits
    if _gate(world, "pay", traits.applyScore, gates.pay):
        if gates.lethal:
            _pay(world, rule.values["scoreChangeIfKilled"])
        else:
            _pay(world, traits.scoreChange, times)
    if world.book.counters:
        if _gate(world, "count", traits.count, gates.count):
            _count(world, traits.counter, times)
        if _gate(world, "countElse", traits.countElse, gates.count_else):
            _count(world, traits.counterElse, times)


@staged
def _fire_timer(world: World, rule: Rule) -> None:
    """Quirk of Game.eventHandling: a timer pays by its line's parameters, whatever its effect decides."""
    if rule.first is None:
        _run_effect(world, rule, None, None)
        if rule.traits.applyScore:
            _pay(world, rule.traits.scoreChange)
        return
    for sprite in world.sprites(rule.first.family):
        if is_active(sprite):
            with world.within(walking=(sprite.kind,)):
                _run_effect(world, rule, sprite, None)
            _settle_accounts(world, rule, Gates())


@staged
def _requeue(world: World, rule: Rule, timer: Sprite) -> None:
    if rule.traits.repeating and rule.traits.timer > 0:
        timer.due = due_after(world, rule.traits.timer)
        timer.id = world.next_timer
        world.next_timer += 1
    else:
        timer.alive = False
        if rule.traits.repeating and rule.traits.enabled:
            world.fault("a repeating timer needs timer=1 or more, or the tick never ends")


@staged
def _latest_rival(world: World, due: int, chosen: int) -> int:
    """The highest id among the timers of other rules than the chosen one's that are due with it."""
    rival = -1
    for rule in world.book.timers:
        latest = -1
        for timer in world.sprites(rule.queue or ()):
            if timer.alive and timer.due == due:
                latest = max(latest, timer.id)
        rival = rival if latest == chosen else max(rival, latest)
    return rival


@staged
def _is_in_run(timer: Sprite, due: int, rival: int, chosen: int) -> bool:
    """One rule's delays are all alike, so those that follow each other fire in one pass over its queue."""
    return timer.alive and timer.due == due and rival < timer.id <= chosen


@staged
def serve_timers(world: World) -> None:
    """Fire what is due, earliest first.

    Quirk of TimeEffect.compareTo: among equals, the one queued last goes first.
    """
    serving = True
    while serving:
        earliest, chosen = world.time, -1
        for rule in world.book.timers:
            for timer in world.sprites(rule.queue or ()):
                if timer.alive and (timer.due < earliest or (timer.due == earliest and timer.id > chosen)):
                    earliest, chosen = timer.due, timer.id
        serving = chosen >= 0
        rival = _latest_rival(world, earliest, chosen)
        for rule in world.book.timers:
            with world.within(line=rule.line, rule=rule, site=rule.site):
                for timer in world.sprites(rule.queue or ()):
                    if timer.id == chosen if rule.timed else _is_in_run(timer, earliest, rival, chosen):
                        if world.rule[rule.line] and rule.traits.enabled:
                            _fire_timer(world, rule)
                        _requeue(world, rule, timer)


@staged
def is_at_edge(world: World, sprite: Sprite) -> bool:
    """Quirk of Game.isAtEdge: a box with no area is at the edge wherever it is."""
    far = sprite.position + sprite.size
    return (
        is_empty(sprite)
        or sprite.position.x < 0
        or sprite.position.y < 0
        or far.x > world.screen.x
        or far.y > world.screen.y
    )


@staged
def edge_pass(world: World, sweep: Pass) -> None:
    for kind in sweep.first.family:
        with world.within(walking=(kind,), at_edge=True):
            for first in world.sprites(kind):
                if is_at_edge(world, first) and is_active(first) and not world.interrupted[world.line]:
                    _settle_accounts(world, sweep.rule, _run_effect(world, sweep.rule, first, None))
        # Quirk of Game.eventHandling: creating the type that is being gone through skips the rest of it, with
        # a message.
        if kind.can_exist and world.interrupted[world.line]:
            world.interrupted[world.line] = False
            warn(world)


def _may_be_solid(kinds: tuple[Kind, ...]) -> tuple[Kind, ...]:
    return tuple(kind for kind in kinds if kind.traits.solid or "solid" in kind.open)


@staged
def _feel_ground(walker: Sprite, ground: Sprite) -> None:
    """Quirk of Walker.intersects: for a walker, the overlap test also finds the ground."""
    if overlap(walker.position + _GROUND_PROBE, walker.size, ground.position, ground.size):
        walker.on_ground = walker.on_ground or falls_onto(walker, ground)


@staged
def _collide_in_batch(
    world: World, rule: Rule, react: Callable[..., None], first: Sprite, second: Kind
) -> None:
    position, size = first.position, first.size
    weight, corner, extent = merged_wall(world, first, second.family)
    if weight > 0:
        react(first, corner, extent)
        for wall in world.touching(first, position, size, second.family):
            with world.within(actor=first, partner=wall):
                world.fire()
            step_back(wall)
        _settle_accounts(world, rule, Gates(), weight)


@staged
def _collide_in_pairs(world: World, rule: Rule, first: Sprite, seconds: Kind, before: int) -> None:
    for second in world.touching(first, first.position, first.size, seconds.family, before=before):
        if first.kind.walks and second.traits.solid and not is_marked(first):
            _feel_ground(first, second)
        if not is_marked(first) and overlapping(first, second):
            _settle_accounts(world, rule, _run_effect(world, rule, first, second))


@staged
def collision_pass(world: World, sweep: Pass, seconds: Kind) -> None:
    """Sprites that are born during a pass take no part in it."""
    rule = sweep.rule
    if world.shield[shield_name(sweep.first, seconds, rule.effect.name)]:
        return
    before = world.next_id
    for first in world.sprites(sweep.first.family, before=before):
        if first.kind.walks:
            probe = first.position + _GROUND_PROBE
            grounds = _may_be_solid(seconds.family)
            for ground in world.touching(first, probe, first.size, grounds, before=before):
                if ground.traits.solid:
                    _feel_ground(first, ground)
        if not rule.traits.inBatch:
            _collide_in_pairs(world, rule, first, seconds, before)
        elif rule.effect.batch:
            _collide_in_batch(world, rule, rule.effect.batch, first, seconds)


@staged
def run_pass(world: World, sweep: Pass) -> None:
    with world.within(rule=sweep.rule, site=sweep.site):
        if world.rule[sweep.rule.line] and sweep.rule.traits.enabled:
            if sweep.second is None:
                edge_pass(world, sweep)
            elif sweep.repetition < sweep.rule.traits.repeat:
                collision_pass(world, sweep, sweep.second)
