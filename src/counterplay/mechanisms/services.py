"""What happens outside a tick: building a level, and following up an intervention."""

from collections.abc import Iterator

from counterplay.ir.language import staged
from counterplay.ir.roles import Phase
from counterplay.mechanisms.effects.scheduling import enqueue
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.life import add_sprite, kill, may_create, warn
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import Ending
from counterplay.mechanisms.starts import first_due
from counterplay.mechanisms.tick import Stage, count, sweep_away, try_ending
from counterplay.mechanisms.world import World


def services() -> Iterator[Stage]:
    for function in (place, start, kill_one, derive):
        yield Stage(function.__name__.removesuffix("_one"), Phase.SERVICE, 0, function)


@staged
def place(world: World) -> None:
    """Put the requested sprite into the level. Avatars beyond the number of players are dropped."""
    for index, kind in enumerate(world.book.sprite_kinds):
        if world.request_kind == index and may_create(world, kind):
            with world.within(line=kind.line):
                new = add_sprite(world, kind, world.request_position, world.request_lineage, -1)
            if kind.is_avatar:
                world.avatars_placed += 1
                if world.avatars_placed > len(world.book.players):
                    new.present = False


def _playable(book: Rulebook) -> list[Kind]:
    # Quirk of Game.createAvatars: the search for avatars skips the first type in the order.
    return [kind for kind in book.order if kind.is_avatar and kind.name != book.game.type_order[0]]


@staged
def start(world: World) -> None:
    """Number the players, by type order and then newest first, and queue the timed rules."""
    if world.avatars_placed > len(world.book.players):
        warn(world)
    world.sweep()
    numbered = 0
    for kind in _playable(world.book):
        numbered += world.population(kind)
        number = numbered
        for avatar in world.sprites(kind):
            number -= 1
            avatar.player = number
            for player in world.book.players:
                if number == player:
                    world.avatar[player] = avatar.id
    if numbered < len(world.book.players):
        world.fault("the level has no avatar for some player")
    for rule in world.book.timers:
        if rule.timed and rule.queue:
            with world.within(line=rule.line, site=rule.site):
                enqueue(world, rule.queue, first_due(rule.traits.timer, rule.traits.nextExecution))


@staged
def kill_one(world: World) -> None:
    """Kill the requested sprite as `killSprite` does."""
    for index, kind in enumerate(world.book.sprite_kinds):
        if world.request_kind == index:
            for sprite in world.sprites(kind):
                if sprite.lineage == world.request_lineage:
                    kill(world, sprite)
    sweep_away(world)


def _follow_the_counts(book: Rulebook) -> list[tuple[int, Ending]]:
    """The terminations that depend on this state alone: one above a StopCounter obeys the last tick's."""
    names = [ending.test.name for ending in book.endings]
    first = names.index("StopCounter") if "StopCounter" in names else 0
    return [(index, book.endings[index]) for index in range(first, len(names)) if names[index] != "Timeout"]


@staged
def derive(world: World) -> None:
    """Bring the counts and terminals into line with the sprites. Only a tick ends the game."""
    for kind in world.book.sprite_kinds:
        count(world, kind)
    if not world.ended:
        may_end = world.may_end
        for index, ending in _follow_the_counts(world.book):
            try_ending(world, index, ending)
        world.may_end = may_end
