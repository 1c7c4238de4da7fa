"""What the ticks of the two dialects share: the updates, the end of a tick, and building a level."""

from collections.abc import Iterator

from counterplay.ir.language import lookup, staged
from counterplay.ir.roles import Phase
from counterplay.mechanisms.kinds import ACTIONS, SINGLE_KEYS, Kind
from counterplay.mechanisms.life import add_sprite
from counterplay.mechanisms.python import footprints
from counterplay.mechanisms.python.footprints import Footprint
from counterplay.mechanisms.python.life import enrol, leave_estate, may_create
from counterplay.mechanisms.python.motion import prelude
from counterplay.mechanisms.python.rulebook import PythonPass, PythonRulebook
from counterplay.mechanisms.rules import Ending, Rule
from counterplay.mechanisms.services import derive
from counterplay.mechanisms.sprites.controls import Keys
from counterplay.mechanisms.state import NEVER, Sprite
from counterplay.mechanisms.terminations import award
from counterplay.mechanisms.tick import Stage, closing_stages, end_by_first_terminal, stop_at_the_limit
from counterplay.mechanisms.world import World


def survey(book: PythonRulebook) -> list[Footprint]:
    """Those of the passes, in order. The book learns what they can move."""
    found = [footprints.of_rule(book, each) for each in book.passes]
    book.displaced = frozenset(book.kinds[name] for each in found for name in each.displaced)
    return found


def update_stages(book: PythonRulebook) -> Iterator[Stage]:
    """Types go in file order, and avatars are among the others."""
    yield Stage("action", Phase.ACT, 0, _take_action)
    for kind in book.order:
        if kind.is_avatar:
            yield Stage(f"{kind} acts", Phase.ACT, kind.line, _update_all, (kind,), kind)
        else:
            yield Stage(f"{kind} updates", Phase.UPDATE, kind.line, _update_all, (kind,), kind)


def phase_of(sweep: PythonPass) -> Phase:
    return Phase.COLLISION if sweep.second else Phase.EDGE


def last_stages(book: PythonRulebook) -> Iterator[Stage]:
    yield Stage("sweep", Phase.SETTLE, 0, _sweep)
    yield from closing_stages(book, _conclude)


@staged
def _take_action(world: World) -> None:
    world.played[0] = world.action[0]
    for code, name in enumerate(ACTIONS):
        if name not in ("NIL", *(world.book.offered or ())) and world.action[0] == code:
            world.fault(f"{name} is not among the game's actions")


def _keys(world: World, kind: Kind, action: int) -> tuple[Keys, ...]:
    """What an avatar's function takes, and another's does not."""
    if not kind.is_avatar:
        return ()
    offered = world.book.offered or ()
    if chords := [name for name in offered if name not in (*SINGLE_KEYS, *kind.actions)]:
        # Quirk of MovingAvatar._read_action: of two keys at once, a class takes the first that it knows.
        taken = {name: "USE" if "USE" in kind.actions else name.removeprefix("USE_") for name in chords}
        action = lookup("key", [ACTIONS.index(taken.get(name, name)) for name in ACTIONS], action)
    return (Keys(action, tuple(name for name in kind.actions if name in offered)),)


@staged
def update(world: World, me: Sprite) -> None:
    mechanism = me.kind.sprite_class
    with world.within(actor=me):
        if not mechanism.opens_itself:
            prelude(me)
        mechanism.function(world, me, *_keys(world, me.kind, world.action[0]), **mechanism.keywords(me.own))


@staged
def _update_all(world: World, kind: Kind) -> None:
    for me in world.sprites(kind):
        if not me.is_newborn:
            update(world, me)


@staged
def pay(world: World, rule: Rule) -> None:
    if pays(rule):
        world.score[0] += rule.values["scoreChange"]


def pays(rule: Rule) -> bool:
    """An open parameter is no number, and may."""
    return rule.values["scoreChange"] != 0


@staged
def _sweep(world: World) -> None:
    world.sweep()
    # Observations are centred on one avatar.
    oldest = -1
    for avatar in world.sprites(world.book.avatars):
        oldest = avatar.id if oldest < 0 else oldest
    world.avatar[0] = oldest


@staged
def _award_and_pay(world: World, ending: Ending) -> None:
    award(world, ending)
    if ending.values["scoreChange"] != 0:
        world.score[0] += ending.values["scoreChange"]


@staged
def _conclude(world: World) -> None:
    end_by_first_terminal(world, _award_and_pay)
    stop_at_the_limit(world)


def services() -> Iterator[Stage]:
    for name, function in (("place", _place), ("start", _sweep), ("kill", _kill_one), ("derive", _derive)):
        yield Stage(name, Phase.SERVICE, 0, function)


@staged
def _derive(world: World) -> None:
    """The engine tries no termination outside a tick, so nothing here may fail."""
    with world.within(forgives=True):
        derive(world)


@staged
def _place(world: World) -> None:
    for index, kind in enumerate(world.book.sprite_kinds):
        if world.request_kind == index and may_create(world, kind):
            if world.appearance[kind] == NEVER:
                world.appearance[kind] = world.next_id
            with world.within(line=kind.line):
                enrol(world, add_sprite(world, kind, world.request_position, world.request_lineage, -1))


@staged
def _kill_one(world: World) -> None:
    for index, kind in enumerate(world.book.sprite_kinds):
        if world.request_kind == index:
            for sprite in world.sprites(kind):
                if sprite.lineage == world.request_lineage:
                    sprite.alive = False
                    leave_estate(world, sprite)
    _sweep(world)
