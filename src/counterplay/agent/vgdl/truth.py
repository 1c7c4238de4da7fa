"""A game's true mechanics, read from its IR: what each rule can be seen to do, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from counterplay.agent.mechanics import (
    FALLS,
    GAINS,
    LOSES,
    RISES,
    SCORE,
    VANISHES,
    Bound,
    Condition,
    Effect,
    Mechanic,
)
from counterplay.agent.vgdl import signs
from counterplay.agent.vgdl.names import Names
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Phase

OWN_BEHAVIOUR = 0
"""The line of a mechanic that comes from a sprite's class, not from a rule."""

_CIRCUMSTANCES = ("position", "last_position", "orientation", "speed", "rotation")
# For `amount OP limit`: whether it bounds the amount from below, and by how much it is strict.
_COMPARISONS = {"ge": (True, 0), "gt": (True, 1), "le": (False, 0), "lt": (False, -1)}
_ALWAYS, _SOMETIMES = Condition(), Condition(sometimes=True)


class TrueMechanic(NamedTuple):
    line: int
    mechanic: Mechanic


@dataclass(frozen=True)
class _Amount:
    """What a sprite held of a quantity when the rule fired, or the score then, plus `offset`."""

    holder: str
    quantity: str
    offset: float = 0


_Meaning = _Amount | Condition


def true_mechanics(program: ir.Program, names: Names) -> list[TrueMechanic]:
    readings = [
        _Reading(procedure, names)
        for procedure in program.tick
        if procedure.phase in (*signs.OWN_PHASES, *signs.RULE_PHASES)
    ]
    found = dict.fromkeys(each for reading in readings for each in reading.found)
    # What a timer does later may be put down to the contact that set it.
    delayed = [each for reading in readings if reading.phase is Phase.TIMED for each in reading.found]
    for reading in readings:
        for line, first, second in reading.triggers if reading.phase is not Phase.TIMED else ():
            caused = (
                each.mechanic._replace(first=first, second=second) for each in delayed if each.line == line
            )
            found |= dict.fromkeys(TrueMechanic(line, mechanic) for mechanic in caused)
    return list(found)


class _Reading:
    """One procedure, followed along all its branches."""

    def __init__(self, procedure: ir.Procedure, names: Names) -> None:
        self.phase, self._names = procedure.phase, names
        self.found: list[TrueMechanic] = []
        self.triggers: dict[tuple[int, str, str], None] = {}
        self._meanings: dict[ir.Local | tuple[ir.Local | None, str], _Meaning] = {}
        self._newborn: set[ir.Local | None] = set()
        self._replaced: set[ir.Local | None] = set()
        self._succeeded = ""
        self._fires = [each for each in walk.statements(procedure.body) if isinstance(each, ir.Fire)]
        self._block(procedure.body, None, _ALWAYS)

    def _block(self, block: ir.Block, trigger: tuple[int, str, str] | None, guard: Condition) -> None:
        for statement in block:
            match statement:
                case ir.Fire(line, first, second):
                    trigger, guard = self._trigger(line, first, second), _ALWAYS
                    self._meanings = {k: v for k, v in self._meanings.items() if isinstance(k, ir.Local)}
                case ir.ForEach(sprite, body) if self.phase in signs.OWN_PHASES and not trigger:
                    self._block(body, self._trigger(OWN_BEHAVIOUR, sprite, None), _ALWAYS)
                case ir.If(condition, then, otherwise):
                    test = self._condition(condition)
                    self._block(then, trigger, _both(guard, test))
                    self._block(otherwise, trigger, _both(guard, _negated(test)))
                case ir.Assign(target, value):
                    self._meanings[target] = self._meaning(value)
                case ir.Draw(target):
                    self._meanings[target] = _SOMETIMES
                case ir.Store() | ir.Create():
                    # A rule that runs in a batch acts before it fires.
                    triggers = [trigger] if trigger else list(self._triggers_beside(statement))
                    for effect in self._effects(statement):
                        self.found += [TrueMechanic(n, Mechanic(a, b, effect, guard)) for n, a, b in triggers]
                case _:
                    for inner in walk.blocks(statement):
                        self._block(inner, trigger, guard)

    def _trigger(self, line: int, first: ir.Local | None, second: ir.Local | None) -> tuple[int, str, str]:
        kinds = first.kind if first else "", second.kind if second else ""
        trigger = (line, *signs.parties(self._names, *kinds, self.phase))
        self.triggers[trigger] = None
        return trigger

    def _triggers_beside(self, statement: ir.Store | ir.Create) -> Iterator[tuple[int, str, str]]:
        for fire in self._fires if self.phase is Phase.COLLISION else ():
            if statement.sprite is None or statement.sprite is fire.first:
                yield self._trigger(fire.line, fire.first, fire.second)

    def _effects(self, statement: ir.Store | ir.Create) -> list[Effect]:
        sprite, names = statement.sprite, self._names
        if isinstance(statement, ir.Create):
            effect, self._succeeded = signs.birth(names, statement.sprite.kind, self._succeeded), ""
            self._newborn.add(sprite)
            return [effect] if effect else []
        name = statement.field.name
        if sprite and name == signs.SUCCESSION_FIELD:
            self._succeeded = sprite.kind
            self._replaced.add(sprite)
        if name == signs.SCORE_FIELD:
            return [Effect(SCORE, verb) for verb in self._directions(statement, RISES, FALLS)]
        if sprite is None or sprite in self._newborn or not names.shows(sprite.kind):
            return []
        if quantity := names.quantity(name):
            return [
                Effect(names[sprite.kind], verb, quantity)
                for verb in self._directions(statement, GAINS, LOSES)
            ]
        verb = signs.verb_of(statement)
        if verb is None or (verb == VANISHES and sprite in self._replaced):
            return []
        return [Effect(names[sprite.kind], verb)]

    def _directions(self, store: ir.Store, up: str, down: str) -> list[str]:
        before, after = self._meaning(ir.Load(store.sprite, store.field)), self._meaning(store.value)
        if not (isinstance(before, _Amount) and isinstance(after, _Amount)):
            return [up, down]
        self._meanings[store.sprite, store.field.name] = after
        return [up] * (after.offset > before.offset) + [down] * (after.offset < before.offset)

    def _meaning(self, expression: ir.Expr) -> _Meaning:
        """An amount, or for anything else the condition under which it is true."""
        match expression:
            case ir.Local():
                return self._meanings.get(expression, _ALWAYS)
            case ir.Population():
                return _SOMETIMES
            case ir.Load(sprite, field):
                quantity = SCORE if field.name == signs.SCORE_FIELD else self._names.quantity(field.name)
                if quantity:
                    fresh = _Amount(self._names[sprite.kind] if sprite else "", quantity)
                    return self._meanings.get((sprite, field.name), fresh)
                return _SOMETIMES if field.name in _CIRCUMSTANCES else _ALWAYS
            case ir.Op():
                return self._operation(expression)
        return _ALWAYS

    def _operation(self, operation: ir.Op) -> _Meaning:
        name, meanings = operation.name, [self._meaning(each) for each in operation.arguments]
        match meanings[0], operation.arguments[-1]:
            case _Amount(holder, quantity, offset) as amount, ir.Const(number):
                if name in ("add", "sub"):
                    return _Amount(holder, quantity, offset + (number if name == "add" else -number))
                if name in ("min", "max"):
                    return amount
                if name in _COMPARISONS:
                    at_least, strict = _COMPARISONS[name]
                    return Condition(
                        frozenset([Bound(holder, quantity, at_least, int(number - offset + strict))])
                    )
        tests = [each if isinstance(each, Condition) else _SOMETIMES for each in meanings]
        if name == "not":
            return _negated(tests[0])
        if name == "and":
            return _both(*tests)
        return _ALWAYS if all(test == _ALWAYS for test in tests) else _SOMETIMES

    def _condition(self, expression: ir.Expr) -> Condition:
        meaning = self._meaning(expression)
        return meaning if isinstance(meaning, Condition) else _SOMETIMES


def _both(one: Condition, other: Condition) -> Condition:
    return Condition(one.bounds | other.bounds, one.sometimes or other.sometimes)


def _negated(test: Condition) -> Condition:
    if test.sometimes or len(test.bounds) > 1:
        return _SOMETIMES
    return Condition(
        frozenset(
            bound._replace(at_least=not bound.at_least, amount=bound.amount + (-1 if bound.at_least else 1))
            for bound in test.bounds
        )
    )
