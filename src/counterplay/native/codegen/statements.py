"""Statements as LLVM."""

from contextlib import nullcontext

from counterplay.ir import idioms, walk
from counterplay.ir import nodes as ir
from counterplay.ir.noise import flip_threshold
from counterplay.native.codegen.expressions import evaluate
from counterplay.native.codegen.frame import Frame, Module, Parts
from counterplay.native.codegen.loops import LoopWriter
from counterplay.native.codegen.touching import TouchWriter
from counterplay.native.runtime import chance, journal, pools
from counterplay.native.runtime import records as r
from counterplay.native.text import FunctionText, signed


class ProcedureWriter:
    def __init__(self, module: Module, procedure: ir.Procedure, index: int = -1) -> None:
        """`index` is the procedure's place in the tick."""
        self._module, self._procedure = module, procedure
        self._frame = Frame(module, procedure, index)
        self._text = self._frame.text
        self._loops = LoopWriter(self._frame, self._block)
        self._tallies: list[str] = []
        offers = [each for each in walk.statements(procedure.body) if isinstance(each, ir.Offer)]
        if (
            module.optimised
            and offers
            and all(isinstance(each.value, ir.Const) and not each.identity for each in offers)
        ):
            # Offers of directions are only counted, in registers.
            self._tallies = [self._text.variable("i64") for _ in range(4)]
            self._clear_tallies()

    def _clear_tallies(self) -> None:
        for tally in self._tallies:
            self._text.emit(f"store i64 0, ptr {tally}")

    def write(self) -> FunctionText:
        self._block(self._procedure.body)
        self._text.emit(f"ret i64 {self._frame.world}")
        return self._text

    def _block(self, block: ir.Block) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, statement: ir.Statement) -> None:
        frame, text = self._frame, self._text
        match statement:
            case ir.Assign(target, value):
                frame.set(target, evaluate(frame, value))
            case ir.Store():
                self._store(statement)
            case ir.If(condition, then, ()):
                with text.when(evaluate(frame, condition)[0]):
                    self._block(then)
            case ir.If(condition, then, otherwise):
                other, after = text.label(), text.label()
                text.proceed_if(evaluate(frame, condition)[0], other)
                self._block(then)
                text.jump(after)
                text.start(other)
                self._block(otherwise)
                text.enter(after)
            case ir.While(condition, body):
                top = text.label()
                text.enter(top)
                with text.when(evaluate(frame, condition)[0]):
                    self._block(body)
                    text.jump(top)
                    text.start(text.label())
            case ir.ForEach():
                self._loops.for_each(statement)
            case ir.ForTouching():
                TouchWriter(frame, self._loops, self._block, statement).write()
            case ir.Create():
                self._create(statement)
            case ir.Sweep():
                frame.call(pools.sweep, frame.world)
            case ir.Draw():
                self._draw(statement)
            case ir.Skip() if self._module.optimised:
                pass
            case ir.Offer(ir.Const(value)) if self._tallies:
                count = text.value(f"load i64, ptr {self._tallies[value]}")
                text.emit(f"store i64 {text.value(f'add i64 {count}, 1')}, ptr {self._tallies[value]}")
            case ir.Offer(value, None):
                frame.call(chance.offer, "%context", frame.world, frame.wide(evaluate(frame, value)[0]))
            case ir.Offer(value, sprite):
                number = frame.wide(evaluate(frame, value)[0])
                frame.call(chance.offer_sprite, "%context", frame.world, number, self._lineage(sprite))
            case ir.Skip(steps):
                frame.call(chance.skip, frame.world, steps)
            case ir.Fire():
                self._fire(statement)
            case ir.Fault(message, line):
                with text.when(text.value(f"icmp eq i64 {frame.word(None, r.FAULT)}, 0")):
                    frame.set_word(None, r.FAULT, self._module.faults[message, line] + 1)

    def _fire(self, fire: ir.Fire) -> None:
        frame = self._frame
        frame.flag_firing(fire.line)
        if not self._module.optimised:
            with self._text.when(frame.is_nonzero(frame.context_word(r.JOURNALING))):
                sprites = [frame.address(each) if each else "0" for each in (fire.first, fire.second)]
                frame.call(journal.note_firing, "%context", frame.world, fire.line, *sprites)

    def _store(self, store: ir.Store) -> None:
        frame, text, sprite = self._frame, self._text, store.sprite
        value = evaluate(frame, store.value)
        record = frame.layout.sprite if sprite else frame.layout.world
        lock = self._module.holding and record.locks.get(store.field.name)
        if lock:
            held = text.value(f"and i64 {frame.word(sprite, r.LOCKS if sprite else r.WORLD_LOCKS)}, {lock}")
        with text.when(text.value(f"icmp eq i64 {held}, 0")) if lock else nullcontext():
            if moved := idioms.moves(store):
                self._move(moved, store.field, value)
            else:
                frame.store(sprite, store.field, value)
            if sprite and store.field == self._module.program.kinds[sprite.kind].presence:
                with text.when(text.value(f"xor i1 {value[0]}, true")):
                    frame.call(pools.doom, frame.world, frame.offset(sprite))

    def _move(self, sprite: ir.Local, field: ir.Field, value: Parts) -> None:
        frame, differs = self._frame, "true"
        # An effect on all sprites, such as undoing their moves, mostly finds them where it puts them.
        if self._loops.depth > 1:
            pairs = zip(frame.load(sprite, field), value, strict=True)
            differs = self._loops.contacts.any(
                self._text.value(f"icmp ne i32 {old}, {new}") for old, new in pairs
            )
        with self._text.when(differs):
            frame.store(sprite, field, value)
            self._loops.note_move(sprite)

    def _create(self, create: ir.Create) -> None:
        frame, kind = self._frame, self._module.program.kinds[create.sprite.kind]
        values = [(field, evaluate(frame, value)) for field, value in create.values]
        (parent,), (tag,) = evaluate(frame, create.parent), evaluate(frame, create.tag)
        frame.move_world(
            frame.call(pools.birth, "%context", frame.world, kind.index, parent, frame.wide(tag))
        )
        frame.set(create.sprite, (frame.context_word(r.NEWEST),))
        for field, value in values:
            frame.store(create.sprite, field, value)
        frame.call(pools.welcome, "%context", frame.world, frame.offset(create.sprite))
        self._loops.contacts.locate(create.sprite, is_hot=False)

    def _lineage(self, sprite: ir.Local | None) -> str:
        return self._frame.load(sprite, ir.LINEAGE)[0] if sprite else "0"

    def _bound(self, draw: ir.Draw) -> int | str:
        if not draw.chance:
            site = draw.site
            return flip_threshold(site.probability, 53) if site.law is ir.Law.FLIP else site.options
        # As `flip_threshold`: scaled by a power of two, which is exact, and rounded up.
        (probability,), value = evaluate(self._frame, draw.chance), self._text.value
        scaled = value(f"fmul double {probability}, {float(2**53):.1f}")
        whole = value(f"call i64 @llvm.fptosi.sat.i64.f64(double {scaled})")
        is_short = value(f"fcmp olt double {value(f'sitofp i64 {whole} to double')}, {scaled}")
        is_chance = value(f"fcmp olt double {probability}, 1.0")
        rounded = value(f"add i64 {whole}, {value(f'zext i1 {is_short} to i64')}")
        return value(f"select i1 {is_chance}, i64 {rounded}, i64 {2**53}")

    def _draw(self, draw: ir.Draw) -> None:
        frame, site = self._frame, draw.site
        who = self._lineage(draw.owner), self._lineage(draw.partner)
        if site.law is ir.Law.OFFERED and self._tallies:
            tallies = [self._text.value(f"load i64, ptr {tally}") for tally in self._tallies]
            value = frame.call(chance.keyed_direction, frame.world, signed(site.key), *who, *tallies)
            self._clear_tallies()
        elif site.law is ir.Law.OFFERED:
            value = frame.call(chance.pick, "%context", frame.world, self._module.sites[site], *who)
        elif not self._module.optimised:
            index, bound = self._module.sites[site], self._bound(draw)
            value = frame.call(chance.draw, "%context", frame.world, index, *who, bound)
        else:
            law = chance.FLIP if site.law is ir.Law.FLIP else chance.UNIFORM
            value = frame.call(chance.keyed_draw, frame.world, signed(site.key), *who, law, self._bound(draw))
        scalar = "i1" if site.law is ir.Law.FLIP else "i32"
        frame.set(draw.target, (self._text.value(f"trunc i64 {value} to {scalar}"),))
