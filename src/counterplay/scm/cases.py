"""Ruling edges out by cases: an edge is real only if it is there in some case of each split.

Speed matters on an arrow and a sword is born on USE, so no action has a path from one to the other. Two
states that differ in one variable fall in the same case, unless it is the variable that the cases fix.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.scm.clauses import EquationStep, descend, terms_of
from counterplay.scm.facts import Case
from counterplay.scm.lineups import avatar_kinds, lineups
from counterplay.scm.newborns import Newborns
from counterplay.scm.paths import PathFinder
from counterplay.scm.specialisation import specialised
from counterplay.scm.terms import FALSE, TRUE, const
from counterplay.scm.thresholds import underlying, with_thresholds
from counterplay.scm.variables import NOISE, Variable, players_of
from counterplay.scm.versions import Version, Versions

Pair = tuple[Variable, Variable]
"""A variable at t, and one at t+1."""

_MOST_LINEUPS = 24
"""Each costs a few passes over the equations. A game with more is not split by its avatars."""


class CaseSplitter:
    def __init__(
        self,
        program: ir.Program,
        steps: Sequence[EquationStep],
        slots: Mapping[ir.Slot, Variable],
        source: Callable[[Version], Variable | None],
    ) -> None:
        """`slots` are the fields whose parents are wanted."""
        self._program, self._slots, self._source = program, slots, source
        self._steps = with_thresholds(steps)
        self._newborns = Newborns(program, steps)
        self._traced: dict[object, set[Pair]] = {}

    def possible(self, avatars_are_bounded: bool) -> set[Pair]:
        avatars = avatar_kinds(self._program)
        every = lineups(avatars, players_of(self._program))
        if not avatars_are_bounded or len(every) > _MOST_LINEUPS:
            return self._split(Case(), set())
        pairs: set[Pair] = set()
        for lineup in every:
            alone = frozenset(kind for kind in lineup if lineup.count(kind) == 1)
            pairs |= self._split(
                Case(frozenset(avatars).difference(lineup), {}, len(lineup) == 1, alone), pairs
            )
        return pairs

    def _split(self, case: Case, settled: set[Pair]) -> set[Pair]:
        """The pairs of a case that are not known to be possible already."""
        pairs = self._pairs(case) - settled
        for slots, cases in self._splits(case):
            fixed = [self._source(Version(slot, 0)) for slot in slots]
            unfound = {pair for pair in pairs if pair[0] not in fixed}
            for each in cases:
                unfound -= self._pairs(each) if unfound else set()
            pairs -= unfound
        return pairs

    def _splits(self, case: Case) -> Iterator[tuple[Sequence[ir.Slot], Sequence[Case]]]:
        """By each player's action, by whether an avatar lives if it is alone of its kind, and by both."""
        actions = [("", each.name) for each in self._program.globals if each.role is Role.ACTION]
        codes = [const(code) for code in range(len(self._program.actions))]
        for action in actions:
            yield [action], [case.given(action, code) for code in codes]
        for life in ((kind, Role.ALIVE) for kind in case.alone):
            living, dead = case.given(life, TRUE), case.given(life, FALSE)
            yield [life], [living, dead]
            if case.is_steered:
                yield [life, *actions], [dead, *(living.given(actions[0], code) for code in codes)]

    def _pairs(self, case: Case) -> set[Pair]:
        steps = list(specialised(self._steps, case))
        # The four arrows give different equations, but mostly the same reads.
        key = case.absent, tuple(map(_reads, steps))
        if key not in self._traced:
            self._traced[key] = self._trace(steps, case.absent)
        return self._traced[key]

    def _trace(self, steps: Sequence[EquationStep], absent: Collection[str]) -> set[Pair]:
        def source(version: Version) -> Variable | None:
            if not isinstance(version.key, tuple):
                return None
            kind, name = underlying(version.key)
            # A kind that is absent at first may be born, and then draw.
            return None if kind in absent and name != NOISE else self._source(Version((kind, name), 0))

        versions = Versions(self._program, steps, self._newborns)
        finals: dict[Variable, list[Version]] = {}
        for slot, variable in self._slots.items():
            finals.setdefault(variable, []).append(versions.current(slot))
        finder = PathFinder(self._program, source, finals, {})
        return {(parent, variable) for variable in finals for parent in finder.reaching(variable)}


def _reads(step: EquationStep) -> object:
    """All that the versions of a step depend on."""
    return (
        step.absent,
        step.is_steered,
        tuple(
            (
                type(part),
                getattr(part, "target", None) or getattr(part, "sprite", None),
                getattr(part, "idle", None) or getattr(part, "is_single", None),
                len(getattr(part, "body", ())),
                len(getattr(part, "otherwise", ())),
                *((term is TRUE, term.atoms) for term in terms_of(part)),
            )
            for part in descend(step.body)
        ),
    )
