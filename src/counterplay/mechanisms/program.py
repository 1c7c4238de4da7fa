"""Staging a whole game."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from counterplay.ir import nodes as ir
from counterplay.ir.builder import Builder
from counterplay.ir.language import Place, lift
from counterplay.ir.staging import Stager
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.state import Sprite, initial_values
from counterplay.mechanisms.tick import Stage
from counterplay.mechanisms.world import World


def stage(book: Rulebook, stages: Iterable[Stage], services: Iterable[Stage]) -> ir.Program:
    """The game's rules as IR, before any pass."""
    builder = Builder()
    world, stager = World(book, builder), Stager(builder)

    def procedure(step: Stage) -> ir.Procedure:
        with builder.block() as body, world.within(line=step.line):
            stager.call(step.function, world, *step.arguments)
        return ir.Procedure(
            step.name, step.phase, step.line, tuple(body), step.kind.name if step.kind else ""
        )

    kinds = (*book.sprite_kinds, *book.records)
    shown = [world.time, world.block, world.cell, world.screen, world.log, world.crowded, world.next_id]
    for table in (world.action, world.played, world.score, world.outcome, world.avatar):
        shown += [table[player] for player in book.players]
    shown += [world.counter[counter] for counter in book.counters]
    shown += [world.rule[rule.line] for rule in book.rules]
    tick = tuple(map(procedure, stages))
    described = [_describe(kind, index, book) for index, kind in enumerate(kinds)]
    return ir.Program(
        kinds={each.name: replace(each, misread=tuple(world.misread[each.name])) for each in described},
        globals=(*_fields(*shown), *book.open_fields),
        tick=tick,
        services={step.name: procedure(step) for step in services},
        is_confined=book.is_confined,
        actions=book.action_codes,
        last_tick=book.limits.last_tick,
    )


def _fields(*places: object) -> tuple[ir.Field, ...]:
    return tuple(cast(Place, place).field for place in places)


def _describe(kind: Kind, index: int, book: Rulebook) -> ir.KindInfo:
    sprite = Sprite(kind)
    (presence,) = _fields(sprite.present if kind.is_avatar and book.keeps_dead_avatars else sprite.alive)
    info = ir.KindInfo(
        kind.name, index, kind.line, presence, {}, _fields(sprite.id, sprite.lineage, sprite.alive)
    )
    if not kind.is_sprite:
        return replace(info, is_sprite=False)
    amounts = [sprite.resource[name] for name in book.resources]
    shown = _fields(sprite.position, sprite.orientation, sprite.speed, sprite.health, *amounts)
    return replace(
        info,
        initial={name: cast(ir.Const, lift(value)).value for name, value in initial_values(kind).items()},
        fields=tuple(dict.fromkeys((*info.fields, presence, *shown, *kind.open.values()))),
        open=frozenset(kind.open),
        is_avatar=kind.is_avatar,
        few=kind.is_avatar or bool(kind.singletons),
    )
