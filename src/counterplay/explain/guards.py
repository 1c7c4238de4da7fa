"""The places in the IR that could give a variable a value, and the guards that stood before them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from counterplay._support.words import listed
from counterplay.explain.history import History
from counterplay.explain.tracer import Sources, Tracer, owner_of
from counterplay.explain.versions import WORLD, Variable, count_of
from counterplay.explain.wording import number, value_text
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Phase, Role

_WORDS = {"eq": "", "ne": "other than ", "lt": "below ", "le": "at most ", "gt": "above ", "ge": "at least "}
_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_BEYOND = {"lt": -1, "gt": 1, "ne": 1}


@dataclass(frozen=True, eq=False)
class GuardedWrite:
    procedure: ir.Procedure
    statement: ir.Store | ir.Create
    around: tuple[tuple[ir.Statement, ir.Block], ...]
    """The statements that enclose it, outermost first, each with the block that does."""

    @property
    def pair(self) -> tuple[ir.Local, ir.Local] | None:
        """The sprites that have to touch."""
        for statement, block in self.around:
            if isinstance(statement, ir.ForTouching) and self.procedure.phase is Phase.COLLISION:
                return statement.subject, next(arm.sprite for arm in statement.arms if arm.body is block)
        return None


def guarded_writes(program: ir.Program) -> Iterator[GuardedWrite]:
    def within(
        procedure: ir.Procedure, block: ir.Block, around: tuple[tuple[ir.Statement, ir.Block], ...]
    ) -> Iterator[GuardedWrite]:
        for statement in block:
            if isinstance(statement, ir.Store | ir.Create):
                yield GuardedWrite(procedure, statement, around)
            for inner in walk.blocks(statement):
                yield from within(procedure, inner, (*around, (statement, inner)))

    for procedure in program.tick:
        yield from within(procedure, procedure.body, ())


@dataclass(frozen=True)
class Unmet:
    """One failed condition of a guard."""

    text: str
    variables: tuple[Variable, ...] = ()
    wanted: ir.Value = None
    """The nearest value of their sum that would have passed."""
    actual: ir.Value = None


class GuardWatcher(Tracer):
    """Notes why, in one tick, some ways were not taken for a sprite, or why a test came out false."""

    def __init__(
        self, history: History, tick: int, group: Sequence[GuardedWrite], owner: int, pair: Sequence[int]
    ) -> None:
        super().__init__(history.replay(tick))
        self._history, self._group, self._owner, self._pair = history, group, owner, set(pair)
        self._definitions: dict[ir.Local, ir.Expr | None] = {}
        self.unmet: dict[Unmet, None] = {}
        self.follow()

    def execute(self, statement: ir.Statement) -> None:
        if isinstance(statement, ir.Assign | ir.Draw):
            self._definitions[statement.target] = (
                statement.value if isinstance(statement, ir.Assign) else None
            )
        elif isinstance(statement, ir.Store) and any(statement is way.statement for way in self._group):
            is_test = statement.field.type is ir.Type.BOOL and not statement.sprite
            self.unmet.update(dict.fromkeys(self._failures(statement.value, True) if is_test else ()))
        super().execute(statement)

    def skip(self, block: ir.Block, guard: Sources, choice: ir.If | None = None) -> None:
        if choice and any(self._keeps_from(way, block) for way in self._group):
            self.unmet.update(dict.fromkeys(self._failures(choice.condition, block is choice.then)))
        super().skip(block, guard, choice)

    def _keeps_from(self, way: GuardedWrite, block: ir.Block) -> bool:
        if not any(block is inner for _, inner in way.around):
            return False
        outside = [each for each, _ in takewhile(lambda around: around[1] is not block, way.around)]
        is_in_collision = way.pair and any(isinstance(each, ir.ForTouching) for each in outside)
        if is_in_collision and way.pair and self._pair and set(map(self.lineage, way.pair)) != self._pair:
            return False
        statement = way.statement
        is_chosen = (
            isinstance(statement, ir.Store)
            and (statement.sprite, statement.field) in self._write_sets[block].stores
        )
        return not is_chosen or self.lineage(statement.sprite) == self._owner

    def _failures(self, condition: ir.Expr, wanted: bool, is_needed: bool = True) -> Iterator[Unmet]:
        """A condition is not needed if another would have done instead."""
        if bool(self.value(condition)) == wanted:
            return
        match condition:
            case ir.Local() if definition := self._definitions.get(condition):
                if all(map(self._is_at_hand, walk.leaves(definition))):
                    yield from self._failures(definition, wanted, is_needed)
            case ir.Local():
                yield Unmet(f"the draw '{condition.name}' came out {number(not wanted)}")
            case ir.Load() if condition.field.causal:
                (variable,) = self._variables(condition, set())
                text = f"{self._history.label(variable)} was {number(not wanted)}"
                if variable.role is Role.ALIVE and wanted and (heir := self.lives(variable.owner)):
                    yield Unmet(f"{self._history.name(variable.owner)} had become {heir.kind}")
                else:
                    yield Unmet(text, (variable,), wanted, not wanted)
            case ir.Op("not", (operand,)):
                yield from self._failures(operand, not wanted, is_needed)
            case ir.Op("and" | "or" as name, operands):
                for operand in operands:
                    yield from self._failures(operand, wanted, is_needed and wanted == (name == "and"))
            case ir.Op("overlap"):
                yield Unmet("they no longer overlapped" if wanted else "they overlapped")
            case ir.Op(name, (left, right)) if name in _WORDS:
                yield from self._comparison(name if wanted else _NEGATED[name], left, right, is_needed)

    def _is_at_hand(self, leaf: ir.Expr) -> bool:
        """A value may have been worked out from the sprite of a loop that is over."""
        return not (isinstance(leaf, ir.Load) and leaf.sprite) or self.locals.get(leaf.sprite) is not None

    def _comparison(self, name: str, left: ir.Expr, right: ir.Expr, is_needed: bool) -> Iterator[Unmet]:
        if not any(True for _ in self._variables(left, set())):
            name, left, right = _MIRRORED[name], right, left
        variables = tuple(dict.fromkeys(self._variables(left, set())))
        actual, bound = self.value(left), self.value(right)
        labels = [self._history.label(each) for each in variables]
        if not variables:
            return
        if not self._is_sum(left, set()):
            need = (
                f"{number(actual)}, {'and had to be' if is_needed else 'not'} {_WORDS[name]}{number(bound)}"
            )
            yield Unmet(f"a value worked out from {listed(labels)} was {need}")
            return
        was, need = (value_text(self._history, variables[0], each) for each in (actual, bound))
        wanted = None if isinstance(bound, tuple) else bound + _BEYOND.get(name, 0)
        text = (
            f"{' + '.join(labels)} was {was}, {'and had to be' if is_needed else 'not'} {_WORDS[name]}{need}"
        )
        yield Unmet(text, variables, wanted, actual)

    def _variables(self, expression: ir.Expr, seen: set[ir.Local]) -> Iterator[Variable]:
        for leaf in filter(self._is_at_hand, list(walk.leaves(expression))[::-1]):
            if isinstance(leaf, ir.Population):
                yield count_of(leaf.kind)
            elif isinstance(leaf, ir.Load) and leaf.field.causal and not leaf.field.per_level:
                name = "alive" if leaf.field.role is Role.PRESENT else leaf.field.name
                yield Variable(owner_of(self.record(leaf.sprite)) if leaf.sprite else WORLD, name)
            elif (
                isinstance(leaf, ir.Local)
                and leaf not in seen
                and (definition := self._definitions.get(leaf))
            ):
                seen.add(leaf)
                yield from self._variables(definition, seen)

    def _is_sum(self, expression: ir.Expr, seen: set[ir.Local]) -> bool:
        if isinstance(expression, ir.Local):
            definition = None if expression in seen else self._definitions.get(expression)
            return definition is not None and self._is_sum(definition, seen | {expression})
        if isinstance(expression, ir.Op):
            return expression.name == "add" and all(self._is_sum(each, seen) for each in expression.arguments)
        return isinstance(expression, ir.Load | ir.Population) or (
            isinstance(expression, ir.Const) and not expression.value
        )
