"""Taping some variables, so that one world can take every value that they had in another.

`taped(key, owner, partner, value)` gives the value that a forcing has for that place in that tick, or else
its own, and notes the result in the journal. Only native code runs it.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from counterplay.ir import expressions, walk
from counterplay.ir import nodes as ir
from counterplay.ir.noise import text_key
from counterplay.ir.roles import Phase

_NOBODY = ir.Const(0, ir.Type.KEY)


def tape(program: ir.Program, slots: Collection[ir.Slot]) -> ir.Program:
    """Each write is taped, and so is each variable as a tick starts and after a procedure that may write it.

    A write that the other world did not make is not made, unless that world lacked the sprite or had ended.
    """
    seen: Counter[str] = Counter()
    fields = {(name, each.name): each for name, kind in program.kinds.items() for each in kind.fields}
    fields |= {("", each.name): each for each in program.globals}
    taped = {slot: fields[slot] for slot in slots if slot in fields}

    def key(place: str) -> str:
        """It must be the same in variants of the game, whose other statements differ."""
        seen[place] += 1
        return f"{place} {seen[place]}"

    def aligned(slot: ir.Slot, place: str, is_start: bool = False) -> ir.Block:
        sprite = ir.Local("sprite", ir.Type.SPRITE, slot[0]) if slot[0] else None
        value = _taped(key(f"{place} leaves {slot}"), sprite, None, ir.Load(sprite, taped[slot]))
        if is_start:
            is_there = _taped(f"{slot} is there", sprite, None, expressions.TRUE)
            value = ir.Op("select", (is_there, value, value), value.type)
        store = ir.Store(sprite, taped[slot], value, 0)
        return (ir.ForEach(sprite, (store,)),) if sprite else (store,)

    def rewritten(block: ir.Block, place: str, around: tuple[ir.Local, ...]) -> ir.Block:
        return tuple(statement(each, place, around) for each in block)

    def statement(old: ir.Statement, place: str, around: tuple[ir.Local, ...]) -> ir.Statement:
        match old:
            case ir.Store(sprite, field, value) if (slot := ir.slot_of(old)) in taped:
                others = [each for each in around if each is not sprite]
                owner = sprite or (others.pop(0) if others else None)
                is_there = _taped(f"{slot} is there", sprite, None, expressions.FALSE)
                kept = ir.Op("select", (is_there, ir.Load(sprite, field), value), field.type)
                partner = others[-1] if others else None
                return replace(old, value=_taped(key(f"{place} writes {slot}"), owner, partner, kept))
            case ir.ForTouching(arms=arms):
                inner = (
                    ir.Arm(arm.sprite, rewritten(arm.body, place, (*around, arm.sprite))) for arm in arms
                )
                return replace(old, arms=tuple(inner))
            case ir.ForEach(sprite):
                around = (*around, sprite)
        return walk.with_blocks(old, lambda block: rewritten(block, place, around))

    start = tuple(each for slot in taped for each in aligned(slot, "the start", is_start=True))
    tick = [ir.Procedure("tape", Phase.CLEAR, 0, start)]
    for procedure in program.tick:
        place, statements = f"{procedure.name} {procedure.line}", list(walk.statements(procedure.body))
        written = {ir.slot_of(each) for each in statements if isinstance(each, ir.Store)}
        born = {each.sprite.kind for each in statements if isinstance(each, ir.Create)}
        ends = (aligned(slot, place) for slot in taped if slot in written or slot[0] in born)
        body = (*rewritten(procedure.body, place, ()), *(each for end in ends for each in end))
        tick.append(replace(procedure, body=body))
    return replace(program, tick=tuple(tick), is_confined=False)


def _taped(place: str, owner: ir.Local | None, partner: ir.Local | None, value: ir.Expr) -> ir.Expr:
    who = (ir.Load(each, ir.LINEAGE) if each else _NOBODY for each in (owner, partner))
    return ir.Op("taped", (ir.Const(text_key(place), ir.Type.KEY), *who, value), value.type)
