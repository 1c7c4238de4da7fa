"""All the changes of a score, a count or a stock, grouped by the rule that made them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from counterplay._support.words import listed
from counterplay.explain import wording
from counterplay.explain.answers import Tally
from counterplay.explain.guards import GuardedWrite, guarded_writes
from counterplay.explain.history import History
from counterplay.explain.versions import WORLD, Origin, Variable
from counterplay.ir import nodes as ir
from counterplay.ir.roles import INTERACTIONS, Phase, Role

_Change = tuple[int, float]
"""A line, which is 0 for an intervention, and what it added."""


class Ledger:
    """A tick is traced only where the rules that fired leave it open which of them made a change."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._writes = [each for each in guarded_writes(history.program) if each.statement.line]

    def tallies(self, variable: Variable, tick: int) -> list[Tally]:
        """Up to a state, largest first. Nothing, if the variable changed only once."""
        history = self._history
        changes = (
            self._of_count if variable.owner == WORLD and variable.role is Role.COUNT else self._of_stock
        )
        groups: dict[tuple[int, bool], list[tuple[int, float]]] = defaultdict(list)
        for state, (line, amount) in changes(variable, min(tick, history.last)):
            groups[line, amount > 0].append((state, amount))
        if sum(map(len, groups.values())) < 2:
            return []
        found = []
        for (line, _), events in groups.items():
            states, amounts = zip(*events, strict=True)
            label, change = history.label(variable), sum(amounts)
            found.append(Tally(label, change, self._event(line), len(events), states[0], states[-1], line))
        return sorted(found, key=lambda each: -abs(each.change))

    @cached_property
    def _fired(self) -> dict[int, list[int]]:
        """By tick, the line of each firing."""
        lines = defaultdict(list)
        for tick, firing in self._history.firings:
            lines[tick].append(firing.line)
        return dict(lines)

    def _suspects(self, writes: Sequence[GuardedWrite]) -> tuple[set[int], list[int]]:
        """The lines of interactions, and those that act without firing."""
        fired = {each.statement.line for each in writes if each.procedure.phase in INTERACTIONS}
        return fired, list({each.statement.line for each in writes} - fired)

    def _of_stock(self, variable: Variable, last: int) -> Iterator[tuple[int, _Change]]:
        history, after = self._history, self._history.value(variable, 0)
        stores = [
            each
            for each in self._writes
            if isinstance(each.statement, ir.Store) and each.statement.field.name == variable.field
        ]
        rules, others = self._suspects(stores)
        for tick in range(last):
            before, after = after, history.value(variable, tick + 1)
            if before is None or after is None:
                continue
            lines = [line for line in self._fired.get(tick, ()) if line in rules] + others
            is_set = history.is_set(variable, tick + 1)
            if len(lines) == 1 and not is_set and variable.owner == WORLD:
                changes = [(lines[0], after - before)]
            elif after != before or len(rules.intersection(lines)) > 1:
                changes = self._traced(variable, tick, before, after, is_set)
            else:
                changes = []
            yield from ((tick + 1, each) for each in changes if each[1])

    def _traced(
        self, variable: Variable, tick: int, value: float, after: float, is_set: bool
    ) -> list[_Change]:
        amounts: dict[tuple[int, object], float] = defaultdict(float)
        for write in self._history.trace(tick).writes(variable):
            amounts[write.line, write.firing] += write.value - value
            value = write.value
        # A sprite that has changed its type leaves a second record, which may be the last to be written.
        amounts[(0, None) if is_set else next(reversed(amounts), (0, None))] += after - value
        return [(line, amount) for (line, _), amount in amounts.items()]

    def _of_count(self, variable: Variable, last: int) -> Iterator[tuple[int, _Change]]:
        history, kinds = self._history, variable.key.split(" ")
        makers, removers = [], []
        for each in self._writes:
            match each.statement:
                case ir.Create(ir.Local(kind=kind)) if kind in kinds:
                    makers.append(each)
                case ir.Store(ir.Local(kind=kind), field) if kind in kinds:
                    removers += [each] * (field.role in (Role.ALIVE, Role.PRESENT))
        suspects = {1: self._suspects(makers), -1: self._suspects(removers)}
        after = set(history.members(variable.key, 0))
        for tick in range(last):
            before, after = after, set(history.members(variable.key, tick + 1))
            for sprite in sorted(before ^ after):
                amount = 1 if sprite in after else -1
                rules, others = suspects[amount]
                lines = {*rules.intersection(self._fired.get(tick, ())), *others}
                if history.is_set(Variable(sprite, "alive"), tick + 1):
                    lines = {0}
                line = lines.pop() if len(lines) == 1 else self._traced_life(sprite, kinds, tick, amount > 0)
                yield tick + 1, (line, amount)

    def _traced_life(self, sprite: int, kinds: Sequence[str], tick: int, is_birth: bool) -> int:
        writes = self._history.trace(tick).writes(Variable(sprite, "alive"))
        lines = (
            each.line
            for each in writes
            if each.kind in kinds and (each.origin is Origin.BORN if is_birth else not each.value)
        )
        return next(lines, 0)

    def _event(self, line: int) -> str:
        if not line:
            return "an intervention set it"
        first, *others = wording.source_line(self._history, line).partition(">")[0].split() or [""]
        phases = {each.procedure.phase for each in self._writes if each.statement.line == line}
        if phases == {Phase.COLLISION}:
            return f"{listed(others, 'or')} touched {first}"
        if phases == {Phase.EDGE}:
            return f"{first} reached the edge"
        return "the rule fired" if phases <= set(INTERACTIONS) else f"{first} acted"
