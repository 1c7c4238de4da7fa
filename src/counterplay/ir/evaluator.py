"""The meaning of the IR, in plain Python with no index. It is the oracle for native code.

Subclasses follow a tick as it runs, by overriding `execute`, `load`, `store`, `touching` or `draw`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from counterplay.ir import nodes as ir
from counterplay.ir import noise
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.roles import Role
from counterplay.ir.routes import Routes


@dataclass(eq=False)
class Record:
    """The fields of one sprite, or of the world, whose kind is ''."""

    kind: str
    values: dict[str, ir.Value]
    locked: set[str] = field(default_factory=set)

    def copy(self) -> "Record":
        return Record(self.kind, dict(self.values), set(self.locked))


@dataclass
class Snapshot:
    """A whole world between ticks."""

    world: Record
    groups: dict[str, list[Record]]
    seed_key: int = 0
    stream: noise.JavaRandom | None = None
    """The reference's generator, or None for keyed noise."""
    fault: ir.Fault | None = None

    @classmethod
    def empty(cls, program: ir.Program) -> "Snapshot":
        values = {each.name: each.default for each in program.globals}
        return cls(Record("", values), {name: [] for name in program.kinds})

    def copy(self) -> "Snapshot":
        groups = {kind: [each.copy() for each in group] for kind, group in self.groups.items()}
        stream = self.stream and noise.JavaRandom(self.stream.state, self.stream.steps)
        return Snapshot(self.world.copy(), groups, self.seed_key, stream, self.fault)


Offered = tuple[int, int | None]
"""An option's value, and the lineage of its sprite if it has one."""


class Evaluator:
    """Changes `state` in place."""

    def __init__(self, program: ir.Program, state: Snapshot, routes: Routes | None = None) -> None:
        self.program = program
        self.state = state
        self.routes = routes or Routes([[False]])
        self.locals: dict[ir.Local, ir.Value] = {}
        self._offers: list[Offered] = []

    def tick(self, actions: Sequence[int]) -> None:
        for player, action in enumerate(actions):
            self.state.world.values[Role.ACTION.of(player)] = action
        for procedure in self.program.tick:
            self.run(procedure)

    def run(self, procedure: ir.Procedure) -> None:
        self.locals = {}
        self.block(procedure.body)

    def block(self, block: ir.Block) -> None:
        for statement in block:
            self.execute(statement)

    def execute(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign():
                self.locals[statement.target] = self.value(statement.value)
            case ir.If():
                self.block(statement.then if self.value(statement.condition) else statement.otherwise)
            case ir.Store():
                self.store(self.record(statement.sprite), statement, self.value(statement.value))
            case ir.ForEach():
                for sprite in self.members(statement.sprite.kind, statement.before):
                    self.locals[statement.sprite] = sprite
                    self.block(statement.body)
            case ir.ForTouching():
                for arm, sprite in self.touching(statement):
                    self.locals[arm.sprite] = sprite
                    self.block(arm.body)
            case ir.While():
                while self.value(statement.condition):
                    self.block(statement.body)
            case ir.Create():
                self.locals[statement.sprite] = self.create(statement)
            case ir.Sweep():
                for name, group in self.state.groups.items():
                    presence = self.program.kinds[name].presence.name
                    group[:] = [sprite for sprite in group if sprite.values[presence]]
            case ir.Draw():
                self.locals[statement.target] = self.draw(statement, self._take_offers(statement.site))
            case ir.Offer(value, identity):
                self._offers.append((self.value(value), self.lineage(identity) if identity else None))
            case ir.Skip() if self.state.stream:
                for _ in range(statement.steps):
                    self.state.stream.bits(1)
            case ir.Fault():
                self.state.fault = self.state.fault or statement

    def value(self, expression: ir.Expr) -> ir.Value:
        if isinstance(expression, ir.Load):
            return self.load(self.record(expression.sprite), expression.field)
        if isinstance(expression, ir.Local):
            return self.locals[expression]
        if isinstance(expression, ir.Const):
            return expression.value
        if isinstance(expression, ir.Op):
            operation = self.routes.first_step if expression.name == "route" else OPERATIONS[expression.name]
            return operation(*map(self.value, expression.arguments))
        if isinstance(expression, ir.Lookup):
            index = self.value(expression.index)
            return expression.table[index if 0 <= index < len(expression.table) else -1]
        return len(self.state.groups[expression.kind])

    def record(self, sprite: ir.Local | None) -> Record:
        return self.locals[sprite] if sprite else self.state.world

    def lineage(self, sprite: ir.Local | None) -> int:
        return self.locals[sprite].values["lineage"] if sprite else 0

    def load(self, record: Record, field: ir.Field) -> ir.Value:
        return record.values[field.name]

    def store(self, record: Record, statement: ir.Store, value: ir.Value) -> None:
        if statement.field.name not in record.locked:
            record.values[statement.field.name] = value

    def members(self, kind: str, before: ir.Expr | None) -> list[Record]:
        if before is None:
            return list(self.state.groups[kind])
        bound = self.value(before)
        return [sprite for sprite in self.state.groups[kind] if sprite.values["id"] < bound]

    def touching(self, loop: ir.ForTouching) -> list[tuple[ir.Arm, Record]]:
        overlap, subject = OPERATIONS["overlap"], self.locals[loop.subject]
        corner, size = self.value(loop.position), self.value(loop.size)
        return [
            (arm, sprite)
            for arm in loop.arms
            for sprite in self.members(arm.sprite.kind, loop.before)
            if overlap(corner, size, sprite.values["position"], sprite.values["size"])
            and sprite is not subject
        ]

    def create(self, statement: ir.Create) -> Record:
        kind = self.program.kinds[statement.sprite.kind]
        values = {each.name: kind.start_value(each) for each in kind.fields}
        values.update({each.name: self.value(value) for each, value in statement.values})
        parent, tag = self.value(statement.parent), self.value(statement.tag)
        values["lineage"] = noise.child_lineage(parent, kind.name, self.state.world.values["time"], tag)
        sprite = Record(kind.name, values)
        self.state.groups[kind.name].append(sprite)
        return sprite

    def address(self, draw: ir.Draw) -> int:
        time = self.state.world.values["time"]
        return noise.address(draw.site.key, self.lineage(draw.owner), self.lineage(draw.partner), time)

    def draw(self, draw: ir.Draw, offers: Sequence[Offered]) -> ir.Value:
        site = draw.site
        stream = self.state.stream if site.seeded else None
        random = noise.mix(self.address(draw) + self.state.seed_key)
        if site.law is ir.Law.FLIP:
            chance = self.value(draw.chance) if draw.chance else site.probability
            return stream.flip(chance, site.bits) if stream else noise.keyed_flip(random, chance)
        if site.law is ir.Law.UNIFORM:
            return stream.below(site.options) if stream else noise.keyed_uniform(random, site.options)
        if not offers:
            return -1
        index = (
            stream.below(len(offers)) if stream else noise.keyed_pick(random, noise.option_identities(offers))
        )
        return offers[index][0]

    def _take_offers(self, site: ir.Site) -> list[Offered]:
        if site.law is not ir.Law.OFFERED:
            return []
        offers, self._offers = self._offers, []
        return offers
