"""The causal model's variables and edges, read off the steps of a tick."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Role, family_of, role_of
from counterplay.scm.cases import CaseSplitter
from counterplay.scm.clauses import Birth, descend
from counterplay.scm.derivation import derive_steps
from counterplay.scm.lineups import avatars_only_replace
from counterplay.scm.paths import Parent, PathFinder
from counterplay.scm.type_families import TypeFamilies
from counterplay.scm.variables import (
    BIRTHS,
    EXISTENCE,
    NOISE,
    Variable,
    is_state,
    players_of,
    unused_slots,
    variable_of,
)
from counterplay.scm.versions import Version, Versions
from counterplay.vgdl import Game

NOW, NEXT = "@t", "@t+1"


class Edge(NamedTuple):
    source: str
    target: str
    lines: tuple[int, ...]


class Surgery(NamedTuple):
    """What some interventions do to a model. It keeps its variables."""

    intact: "Structure"
    rules_off: Collection[int]
    held: Collection[ir.Slot]
    """Fields that no rule can write."""
    cut: Collection[Variable]
    """Variables whose value at t+1 is set from outside."""
    touched: Collection[Variable]
    """Every variable that is set, if only for one sprite."""


class Structure:
    """A game's structural causal model: its steps of equations, its variables and their edges."""

    def __init__(
        self, program: ir.Program, game: Game, surgery: Surgery | None = None, absent: Collection[str] = ()
    ) -> None:
        """The model leaves out the `absent` kinds, so it holds only for as long as none of them is born."""
        self.program, self.game, self.surgery = program, game, surgery
        self.absent: frozenset[str] = frozenset(surgery.intact.absent if surgery else absent)
        self.kinds = tuple(kind for kind in program.kinds if kind not in self.absent)
        self.families = TypeFamilies(game, self.kinds)
        self.players = players_of(program)
        self.steps = derive_steps(
            program, self.absent, *((surgery.rules_off, surgery.held) if surgery else ())
        )
        self.versions = Versions(program, self.steps)
        self._cut = surgery.cut if surgery else ()
        self.slots: dict[ir.Slot, Variable] = (
            surgery.intact.slots
            if surgery
            else {slot: variable_of(slot, self.players) for slot in self._state_slots()}
        )
        """Every field that could be a variable, used or not."""
        self.unused: set[ir.Slot] = surgery.intact.unused if surgery else unused_slots(program, self.steps)

    def starting_with(self, kinds: Iterable[str]) -> "Structure":
        """The model of the worlds that start with these kinds: it has only them, and what can arise."""
        started = walk.statements(self.program.services["start"].body)
        present = {*kinds, *(each.sprite.kind for each in started if isinstance(each, ir.Create))}
        while True:
            structure = Structure(self.program, self.game, absent=self.program.kinds.keys() - present)
            if present.issuperset(structure.lines_creating):
                return structure
            present.update(structure.lines_creating)

    def _state_slots(self) -> Iterator[ir.Slot]:
        world = [each.name for each in self.program.globals if is_state(each)]
        yield from (("", name) for name in world if role_of(name) is Role.ACTION)
        for kind in self.kinds:
            yield from [(kind, NOISE)] if (kind, NOISE) in self.versions.first else []
            names = [each.name for each in self.program.kinds[kind].fields if is_state(each)]
            yield from ((kind, name) for name in sorted([*names, EXISTENCE, BIRTHS], key=_rank))
            yield from [("", Role.COUNT.of(kind))] if Role.COUNT.of(kind) in world else []
        rest = [name for name in world if role_of(name) not in (Role.ACTION, Role.COUNT)]
        yield from (("", name) for name in sorted(rest, key=_rank))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The variables of the two-slice graph, by name: what the game uses and carries between ticks."""
        return {variable.name: variable for variable in self._parents}

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        """The two-slice edges."""
        order = {name: index for index, name in enumerate(self.variables)}
        slots = {slot: each for slot, each in self.slots.items() if slot not in self.unused}
        intact = self.surgery.intact if self.surgery else self
        splitter = CaseSplitter(self.program, self.steps, slots, self.source)
        possible = splitter.possible(intact.avatars_are_bounded)
        return tuple(
            Edge(source.name + (NEXT if is_next else NOW), target.name + NEXT, tuple(sorted(lines)))
            for target, parents in self._parents.items()
            for (source, is_next), lines in sorted(parents.items(), key=lambda item: order[item[0][0].name])
            if target.is_verdict or (source, target) in possible
        )

    @property
    def ruled_out(self) -> list[tuple[str, str]]:
        """The edges that the equations read, and that can never make a difference."""
        kept = {edge[:2] for edge in self.edges}
        read = (
            (source.name + (NEXT if is_next else NOW), target.name + NEXT)
            for target, parents in self._parents.items()
            for source, is_next in parents
        )
        return [edge for edge in read if edge not in kept]

    @cached_property
    def avatars_are_bounded(self) -> bool:
        """Whether no state has more avatars than players, and a lone player steers the only one."""
        return avatars_only_replace(self.program, self.steps)

    @cached_property
    def _parents(self) -> dict[Variable, dict[Parent, set[int]]]:
        """What each variable's equations read, whether or not their guards can hold together."""
        finals: dict[Variable, list[Version]] = defaultdict(list)
        for slot, variable in self.slots.items():
            if slot not in self.unused:
                finals[variable].append(self.versions.current(slot))
        tracers = {
            is_verdict: PathFinder(
                self.program,
                self.source,
                {variable: found for variable, found in finals.items() if variable.is_verdict is is_verdict},
                self._stops(finals) if is_verdict else {},
            )
            for is_verdict in (False, True)
        }
        parents: dict[Variable, dict[Parent, set[int]]] = {}
        for variable in finals:
            is_given = variable.is_exogenous or variable in self._cut
            parents[variable] = {} if is_given else tracers[variable.is_verdict].parents(variable)
            for (source, _), lines in parents[variable].items():
                if source == variable or not lines:
                    lines |= self._lines_writing[variable] or {self.line_of(variable)}
        return self._without_scratch(parents)

    def _stops(self, finals: dict[Variable, list[Version]]) -> dict[Version, Variable]:
        """What a verdict may read in its own slice."""
        return {
            version: variable
            for variable, versions in finals.items()
            for version in versions
            if (variable.is_verdict and variable.role is not Role.OUTCOME)
            or variable.role in (Role.ALIVE, Role.SCORE, Role.COUNTER)
        }

    def _without_scratch(
        self, parents: dict[Variable, dict[Parent, set[int]]]
    ) -> dict[Variable, dict[Parent, set[int]]]:
        """Leave out the hidden fields that are set anew before anything reads them."""
        observed = {
            self.slots.get(slot) for slot, field in self._fields() if field.observed or field == ir.SIZE
        }
        kept = {each for each in parents if each in observed or each.is_exogenous or each.is_verdict}
        kept |= set(self.surgery.intact.variables.values() if self.surgery else ())
        pending = list(kept)
        while pending:
            fresh = {source for source, _ in parents[pending.pop()]} - kept
            kept |= fresh
            pending += fresh
        return {variable: found for variable, found in parents.items() if variable in kept}

    def _fields(self) -> Iterator[tuple[ir.Slot, ir.Field]]:
        yield from ((("", each.name), each) for each in self.program.globals)
        yield from (
            ((name, each.name), each) for name, kind in self.program.kinds.items() for each in kind.fields
        )

    def _variable(self, version: Version) -> Variable | None:
        key = version.key
        return self.slots.get(key) if isinstance(key, tuple) and key not in self.unused else None

    def source(self, version: Version) -> Variable | None:
        # Nobody has been born when a tick starts.
        return (
            None if isinstance(version.key, tuple) and version.key[1] == BIRTHS else self._variable(version)
        )

    @cached_property
    def _lines_writing(self) -> dict[Variable | None, set[int]]:
        lines: dict[Variable | None, set[int]] = defaultdict(set)
        for version in self.versions.all:
            lines[self._variable(version)] |= version.lines
        return lines

    def line_of(self, variable: Variable) -> int:
        """The line that declares a variable's type. The engine's own belong to the game's first line."""
        declared = self.program.kinds[variable.type].line if variable.type else 0
        lines = enumerate(self.game.text.split("\n"), 1)
        return declared or next((number for number, text in lines if text.partition("#")[0].strip()), 1)

    @cached_property
    def writers(self) -> dict[Variable, list[int]]:
        """For each variable that a tick can change, the numbers of the steps that write it."""
        steps: dict[Variable, dict[int, None]] = defaultdict(dict)
        for version in self.versions.all:
            if version.step and (variable := self._variable(version)) and not _is_departure(version):
                steps[variable][version.step] = None
        return {variable: list(numbers) for variable, numbers in steps.items()}

    def phased_name(self, variable: Variable, step: int) -> str:
        """The node for a variable's value after a step that writes it, or at the start for step 0."""
        if step == 0:
            return variable.name + NOW
        return variable.name + (NEXT if step == self.writers[variable][-1] else f"{NOW}:{step}")

    @cached_property
    def phased_edges(self) -> tuple[Edge, ...]:
        lines: dict[tuple[str, str], set[int]] = defaultdict(set)
        for version in self.versions.all:
            variable = self._variable(version)
            if variable and version.step and not _is_departure(version):
                target = self.phased_name(variable, version.step)
                for source in self._inputs(version):
                    if source != target:
                        lines[source, target] |= version.lines
        for variable in self.variables.values():
            if variable not in self.writers and not variable.is_exogenous:
                lines[variable.name + NOW, variable.name + NEXT].add(self.line_of(variable))
        cut = {variable.name + NEXT for variable in self._cut}
        lines = {ends: found for ends, found in lines.items() if ends[1] not in cut}
        first_line = {self.line_of(Variable("", "", ""))}
        return tuple(Edge(*ends, tuple(sorted(found or first_line))) for ends, found in sorted(lines.items()))

    @cached_property
    def lines_creating(self) -> dict[str, set[int]]:
        """By type, the lines on which one of its sprites can be born during play."""
        lines: dict[str, set[int]] = defaultdict(set)
        for birth in (part for step in self.steps for part in descend(step.body) if isinstance(part, Birth)):
            lines[birth.sprite.kinds[0]].add(birth.line)
        return dict(lines)

    @cached_property
    def lines_among_kin(self) -> dict[str, set[int]]:
        """By type, the lines on which one of its sprites can affect another."""
        lines: dict[str, set[int]] = defaultdict(set)
        for version in self.versions.all:
            variable = self._variable(version)
            if variable and variable.type and not variable.is_verdict:
                others = (self._variable(each) for each in version.other)
                if any(other and other.type == variable.type for other in others):
                    lines[variable.type] |= version.lines
        return lines

    def _inputs(self, version: Version) -> Iterator[str]:
        """The nodes of earlier steps that a version is computed from."""
        pending, seen = [version], {version}
        while pending:
            at = pending.pop()
            own = {each for each in at.own if not (isinstance(each.key, tuple) and each.key[1][0] == "#")}
            for link in (own | at.other | at.kept) - seen:
                seen.add(link)
                variable = self.source(link) if link.step == 0 else self._variable(link)
                if variable and link.step != version.step and not _is_departure(link):
                    yield self.phased_name(variable, link.step)
                elif variable is None or variable != self._variable(version) or _is_departure(link):
                    pending.append(link)


def _is_departure(version: Version) -> bool:
    return version.step > 0 and isinstance(version.key, tuple) and version.key[1] == EXISTENCE


_FIRST = (
    Role.POSITION,
    Role.ORIENTATION,
    Role.SPEED,
    Role.ALIVE,
    Role.RESOURCE,
    Role.HEALTH,
    Role.SCORE,
    Role.COUNTER,
)
_LAST = (Role.TIME, Role.TERMINAL, Role.OUTCOME)


def _rank(name: str) -> int:
    family = family_of(name)
    order = (*_FIRST, "", *_LAST)
    return order.index(family if family in order else "")
