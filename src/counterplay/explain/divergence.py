"""Where two episodes of one level part, and which variables carry the difference."""

import operator
from collections.abc import Iterable, Iterator

from counterplay.engine.state import State
from counterplay.explain.answers import Divergence, Link
from counterplay.explain.history import History
from counterplay.explain.questions import read_question
from counterplay.explain.versions import GIVEN, WORLD, Variable
from counterplay.explain.wording import number, value_text
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role

_Node = tuple[Variable, int]

_MOST_TELLING_FIRST = (
    Role.OUTCOME,
    Role.SCORE,
    Role.ALIVE,
    Role.TYPE,
    Role.RESOURCE,
    Role.HEALTH,
    Role.POSITION,
)


def divergence(factual: History, other: History, variable: str | None) -> Divergence:
    factual.simulator.require_same_level(other.simulator)
    factual, other = (
        one if (alike := one.timeline.alike_in(two.simulator)) is one.timeline else History(alike)
        for one, two in ((factual, other), (other, factual))
    )
    return _Worlds(factual, other).divergence(
        read_question(factual, variable, None).variable.whole if variable else None
    )


def _carried(*lists: Iterable[ir.Field]) -> list[str]:
    """Those that are in every list: a parameter that shapes the game can change which are kept."""
    shared = set.intersection(*map(set, lists))
    return sorted(field.name for field in shared if field.causal and not (field.given or field.transient))


class _Worlds:
    def __init__(self, factual: History, other: History) -> None:
        self._both = factual, other
        self._last = min(factual.last, other.last)
        programs = factual.program, other.program
        self._of_world = _carried(*(each.globals for each in programs))
        self._of_kinds = {
            name: ["lineage", *_carried(*(each.kinds[name].fields for each in programs))]
            for name in factual.program.kinds
            if name in other.program.kinds
        }
        self._readers = {
            (history.simulator, kind): history.simulator.machine.layout.sprite.reader(names)
            for history in self._both
            for kind, names in self._of_kinds.items()
        }

    def divergence(self, variable: Variable | None) -> Divergence:
        first = next((tick for tick in range(self._last + 1) if self._part(tick)), None)
        if first is None:
            return Divergence(None)
        if variable is None:
            tick = next(tick for tick in range(self._last, first - 1, -1) if self._part(tick))
            end = self._most_telling(tick)
        else:
            ticks = (tick for tick in range(self._last, first - 1, -1) if self._differs((variable, tick)))
            end = next(((variable, tick) for tick in ticks), None)
        return Divergence(first, tuple(self._chain(end))[::-1] if end else ())

    def _part(self, tick: int) -> bool:
        factual, other = (history.state(tick) for history in self._both)
        if factual == other:
            return False
        one, two = self._contents(factual), self._contents(other)
        # The texts are equal where only NaN differs from itself.
        return one != two and repr(one) != repr(two)

    def _contents(self, state: State) -> list[object]:
        """Without ids, slots and the generator, which can differ between worlds that are the same."""
        contents: list[object] = [state.read(name) for name in self._of_world]
        for kind, names in self._of_kinds.items():
            reader = self._readers[state.simulator, kind]
            places = [place for name in names for place in reader.span(name)]
            rows = state.rows(state.simulator.program.kinds[kind], reader)
            contents.append(sorted(map(operator.itemgetter(*places), rows)))
        return contents

    def _most_telling(self, tick: int) -> _Node | None:
        factual, other = (history.values(tick) for history in self._both)
        differing = [
            variable
            for variable in factual | other
            if variable.role not in GIVEN and repr(factual.get(variable)) != repr(other.get(variable))
        ]
        nodes = ((variable, tick) for variable in sorted(differing, key=self._rank))
        return next(filter(self._differs, nodes), None)

    def _rank(self, variable: Variable) -> tuple[int, bool, bool, str]:
        order = (*_MOST_TELLING_FIRST, variable.family).index(variable.family)
        is_avatar = any(history.is_avatar(variable.owner) for history in self._both)
        return order, not self._both[0].is_observed(variable), not is_avatar, self._label(variable)

    def _label(self, variable: Variable) -> str:
        factual, other = self._both
        return (factual if variable.owner == WORLD or variable.owner in factual.kinds else other).label(
            variable
        )

    def _texts(self, node: _Node) -> list[str]:
        variable, tick = node
        if variable.role is Role.NOISE:
            drawn = (
                [number(each.value) for each in history.trace(tick).writes(variable)]
                for history in self._both
            )
            return [" ".join(each) or "absent" for each in drawn]
        return [value_text(history, variable, history.value(variable, tick)) for history in self._both]

    def _differs(self, node: _Node) -> bool:
        variable, tick = node
        if variable.role is Role.NOISE:
            # A draw that only one world makes is an effect of the difference, not its source.
            texts = self._texts(node)
            return len(set(texts)) == 2 and "absent" not in texts
        if variable.owner == WORLD and variable.role is Role.COUNT:
            factual, other = (set(history.members(variable.key, tick)) for history in self._both)
            return factual != other
        return len({repr(history.value(variable, tick)) for history in self._both}) == 2

    def _chain(self, end: _Node) -> Iterator[Link]:
        node: _Node | None = end
        while node:
            variable, tick = node
            while variable.role not in GIVEN and tick and not self._is_set((variable, tick)):
                if not self._differs((variable, tick - 1)):
                    break
                tick -= 1
            while variable.role not in GIVEN and tick and self._is_held_apart(variable, tick):
                tick -= 1
            is_source = variable.role in GIVEN or not tick or self._is_set((variable, tick))
            node, lines = (None, frozenset[int]()) if is_source else self._carrier(variable, tick)
            factual, other = self._texts((variable, tick))
            is_set = self._is_set((variable, tick))
            lines = frozenset() if variable.role is Role.COUNT else lines
            yield Link(tick, self._label(variable), factual, other, tuple(sorted(lines)), is_set)

    def _is_set(self, node: _Node) -> bool:
        """Whether the worlds are intervened on differently here."""
        factual, other = (history.is_set(*node) for history in self._both)
        return factual != other or (factual and self._differs(node))

    def _is_held_apart(self, variable: Variable, tick: int) -> bool:
        """Whether an intervention makes it differ in this state and in the one before."""
        return all(
            self._is_set((variable, each)) and self._differs((variable, each)) for each in (tick, tick - 1)
        )

    def _carrier(self, variable: Variable, tick: int) -> tuple[_Node | None, frozenset[int]]:
        """A parent that differs. A collision that fails to happen in both worlds is the last resort."""
        for possible in (False, True):
            parents: dict[_Node, frozenset[int]] = {}
            for history in self._both:
                for node, lines in history.trace(tick - 1, possible).parents(variable, tick - 1).items():
                    parents[node] = parents.get(node, lines) | lines
            if variable.owner == WORLD and variable.role is Role.COUNT:
                factual, other = (set(history.members(variable.key, tick)) for history in self._both)
                for node in (
                    (Variable(each, name), tick)
                    for each in factual ^ other
                    for name in (Role.ALIVE, Role.TYPE)
                ):
                    parents.setdefault(node, frozenset())
            parents.pop((variable, tick), None)
            for node in sorted(parents, key=lambda each: self._nearness(each[0])):
                if self._differs(node):
                    return node, parents[node]
        return None, frozenset()

    def _nearness(self, variable: Variable) -> tuple[object, ...]:
        """A sprite that one world lacks differs in everything, and its existence says that best."""
        return variable.role is Role.NOISE, variable.role is not Role.ALIVE, self._rank(variable)
