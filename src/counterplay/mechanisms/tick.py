"""The order of a tick."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from counterplay.ir.language import staged
from counterplay.ir.roles import Phase
from counterplay.mechanisms.interactions import run_pass, serve_timers
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.life import headcount, require_avatars
from counterplay.mechanisms.physics import begin_update
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import Ending
from counterplay.mechanisms.sprites.controls import Keys
from counterplay.mechanisms.terminations import LOST, WON, award
from counterplay.mechanisms.world import World


class Stage(NamedTuple):
    """One procedure of the program: a staged function, and what it is called with after the world."""

    name: str
    phase: Phase
    line: int
    function: Callable[..., None]
    arguments: tuple[Any, ...] = ()
    kind: Kind | None = None


def stages(book: Rulebook) -> Iterator[Stage]:
    for player in book.players:
        for kind in book.avatars:
            name = f"{kind} acts" + (f" for player {player}" if len(book.players) > 1 else "")
            yield Stage(name, Phase.ACT, kind.line, _act, (kind, player), kind)
    movers = [kind for kind in reversed(book.order) if not kind.is_avatar]
    for kind in movers:
        yield Stage(f"{kind} updates", Phase.UPDATE, kind.line, _update, (kind,), kind)
    if book.timers:
        yield Stage("timers", Phase.TIMED, 0, serve_timers)
    for sweep in book.passes:
        name = f"{sweep.first} {sweep.second or 'EOS'} > {sweep.rule.effect.name}"
        yield Stage(
            name, Phase.COLLISION if sweep.second else Phase.EDGE, sweep.rule.line, run_pass, (sweep,)
        )
    for kind in movers:
        if watch := kind.sprite_class.after_effects:
            yield Stage(f"{kind} looks on", Phase.SETTLE, kind.line, _look_on, (kind, watch))
    yield Stage("sweep", Phase.SETTLE, 0, sweep_away)
    yield from closing_stages(book, _conclude)


def closing_stages(book: Rulebook, conclude: Callable[[World], None]) -> Iterator[Stage]:
    """What follows once the dead have left, in any dialect."""
    for kind in book.sprite_kinds:
        yield Stage(f"{kind} is counted", Phase.COUNT, kind.line, count, (kind,), kind)
    for index, ending in enumerate(book.endings):
        yield Stage(f"terminal.{index}", Phase.TERMINAL, ending.line, try_ending, (index, ending))
    yield Stage("outcome", Phase.OUTCOME, 0, conclude)
    yield Stage("time", Phase.CLOCK, 0, _advance_clock)


@staged
def _act(world: World, kind: Kind, player: int) -> None:
    mechanism = kind.sprite_class
    keys = Keys(world.action[player], kind.actions)
    for me in world.sprites(kind):
        if me.id == world.avatar[player] and me.alive:
            world.played[player] = keys.played
            world.escaped = world.escaped or keys.pressed("ESCAPE")
            with world.within(actor=me):
                begin_update(world, me)
                mechanism.function(world, me, keys, **mechanism.keywords(me.own))


@staged
def _update(world: World, kind: Kind) -> None:
    mechanism = kind.sprite_class
    for me in world.sprites(kind):
        with world.within(actor=me, walking=(kind,)):
            begin_update(world, me)
            mechanism.function(world, me, **mechanism.keywords(me.own))


@staged
def _look_on(world: World, kind: Kind, watch: Callable[..., None]) -> None:
    for me in world.sprites(kind):
        watch(world, me)


@staged
def sweep_away(world: World) -> None:
    world.sweep()
    # Quirk of Game.clearAll: a sprite that is killed twice lowers the total twice.
    world.total -= world.kills
    world.kills = 0


@staged
def count(world: World, kind: Kind) -> None:
    world.count[kind] = headcount(world, (kind,))


@staged
def try_ending(world: World, index: int, ending: Ending) -> None:
    world.terminal[index] = ending.test.function(world, **ending.test.keywords(ending.values))


@staged
def end_by_first_terminal(world: World, settle: Callable[[World, Ending], None]) -> None:
    for index, ending in enumerate(world.book.endings):
        if world.terminal[index]:
            with world.within(line=ending.line):
                settle(world, ending)
            world.ended = True
            return


@staged
def _conclude(world: World) -> None:
    if world.escaped:
        world.ended = True
    else:
        end_by_first_terminal(world, award)
    if world.log > world.book.limits.log:
        world.ended = True
    stop_at_the_limit(world)


@staged
def stop_at_the_limit(world: World) -> None:
    if world.time >= world.book.limits.last_tick:
        world.truncated = not world.ended
        world.ended = True
        if not world.book.limits.is_ours:
            for player in world.book.players:
                world.outcome[player] = WON if world.outcome[player] == WON else LOST
            require_avatars(world, world.time + 1, "the game reaches its last tick")


@staged
def _advance_clock(world: World) -> None:
    world.time += 1
