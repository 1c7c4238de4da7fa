"""The proof that two games are one: the same equations, constants and start, whatever their lines.

It compares the IR, of which the printed equations are a summary.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass

from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Record
from counterplay.ir.roles import Phase
from counterplay.mechanisms.line_names import line_free
from counterplay.model import Model


def are_identical(first: Model, second: Model) -> bool:
    return _start(first) == _start(second) and _tick(first) == _tick(second)


def _start(model: Model) -> object:
    spell, routes = line_free(model.game), model.arena.routes
    state = model.first_snapshot()

    def spelt(record: Record) -> dict[str, ir.Value]:
        return {spell(name): value for name, value in record.values.items() if name != "request_kind"}

    world = spelt(state.world)
    groups = {spell(kind): list(map(spelt, group)) for kind, group in state.groups.items()}
    # A timer's lineage spells its line, and keys no draw.
    for kind in (kind for kind in model.program.kinds.values() if not kind.is_sprite):
        groups[spell(kind.name)] = [each | {"lineage": 0} for each in groups[spell(kind.name)]]
    return world, groups, model.actions, routes and (routes.free, routes.sideways_only)


def _tick(model: Model) -> object:
    spell, program = line_free(model.game), model.program
    numbers: dict[ir.Local, int] = {}
    spelt_fields: dict[ir.Field, object] = {}

    def parts(node: object) -> object:
        assert is_dataclass(node)
        values = (getattr(node, each.name) for each in fields(node) if each.name != "line")
        return type(node), *map(plain, values)

    def plain(node: object) -> object:
        match node:
            case ir.Local():
                return numbers.setdefault(node, len(numbers)), spell(node.kind)
            case ir.Field():
                return spelt_fields.get(node) or spelt_fields.setdefault(node, parts(node))
            case str():
                return spell(node)
            case float():
                return node.hex()
            case tuple():
                return tuple(map(plain, node))
            case Mapping():
                return plain(tuple(node.items()))
        return parts(node) if is_dataclass(node) else node

    def procedure(step: ir.Procedure) -> object:
        numbers.clear()
        return plain(step.body)

    return (
        [procedure(step) for step in program.tick if step.phase is not Phase.COUNT],
        # Each count reads and writes only its own type, so their order does not matter.
        {procedure(step) for step in program.tick if step.phase is Phase.COUNT},
        {plain((name, kind.presence, kind.initial)) for name, kind in program.kinds.items()},
    )
