"""The rows of the table of arXiv 2609.05459, with every edge and equation.

That paper gives edges by a template for controlled, random and still sprites. An edge is `live` if it
is in both that template and the exact graph, `inert` if only in the first, `added` if only in the second.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from counterplay.ir.roles import OWN_TURNS, Role
from counterplay.scm.clauses import EquationStep, atoms_of
from counterplay.scm.dependence import NEXT, NOW, Structure
from counterplay.scm.equations import DIALECTS, Equation, equations_of, make_equation
from counterplay.scm.notation import Notation
from counterplay.scm.typesetting import Passage
from counterplay.scm.variables import Variable
from counterplay.vgdl import Level

LIVE, INERT, ADDED = "live", "inert", "added"
_CELL, START = "cell", "@0"
_MOTION = (Role.POSITION, Role.ORIENTATION, Role.SPEED)


class MarkedEdge(NamedTuple):
    source: str
    target: str
    status: str


@dataclass(frozen=True)
class Row:
    section: str
    """`sprite`, `interaction`, `termination`, `level` or `engine`."""
    element: str
    line: int
    nodes: tuple[str, ...]
    edges: tuple[MarkedEdge, ...]
    equations: tuple[Equation, ...]

    def to_json(self) -> dict[str, object]:
        return {
            "section": self.section,
            "element": self.element,
            "line": self.line,
            "nodes": list(self.nodes),
            "edges": [edge._asdict() for edge in self.edges],
            "equations": [each.text for each in self.equations],
        }


class RowBuilder:
    def __init__(self, structure: Structure) -> None:
        self._structure, self._game = structure, structure.game
        self._equations = equations_of(structure)
        self._exact = {(edge.source, edge.target): edge.lines for edge in structure.edges}
        self._into: dict[str, list[str]] = defaultdict(list)
        for source, target in self._exact:
            self._into[target].append(source)
        self._sprites = [name for name in structure.kinds if structure.program.kinds[name].is_sprite]
        self._template = {kind: list(self._template_of(kind)) for kind in self._sprites}
        self._text = self._game.text.split("\n")
        self._notations = [Notation(structure, dialect) for dialect in DIALECTS]

    def rows(self, level: Level | None) -> Iterator[Row]:
        rules = [self._interaction(rule.location.line) for rule in self._game.rules]
        endings = [self._termination(index) for index in range(len(self._game.terminations))]
        shown = {edge[:2] for row in (*rules, *endings) for edge in row.edges}
        by_line = sorted(self._sprites, key=lambda kind: self._structure.program.kinds[kind].line)
        sprites = [self._sprite(kind, shown) for kind in by_line]
        yield from (*sprites, *rules, *endings)
        mappings = self._game.mappings.items()
        characters = (key for key, each in mappings if self._structure.absent.isdisjoint(each.types))
        yield from (self._level(character, level) for character in characters)
        yield self._engine([*sprites, *rules, *endings])

    def _own_steps(self, kind: str) -> list[EquationStep]:
        return [each for each in self._structure.steps if each.phase in OWN_TURNS and each.kind == kind]

    def _template_of(self, kind: str) -> Iterator[tuple[str, str]]:
        steps = self._own_steps(kind)
        moving = self._structure.writers.get(Variable(f"{kind}.position", kind, "position"), [])
        wanders = any(
            step.number in moving and any(a.op == "draw" for a in atoms_of(step.body)) for step in steps
        )
        drivers = [f"{kind}.noise"] if wanders else []
        if self._game.types[kind].is_avatar:
            drivers = [name for name, each in self._structure.variables.items() if each.role is Role.ACTION]
        yield from ((driver + NOW, f"{kind}.{name}{NEXT}") for name in _MOTION for driver in drivers)
        for name in _MOTION if drivers else _MOTION[:1]:
            yield f"{kind}.{name}{NOW}", f"{kind}.position{NEXT}"
        yield f"{kind}.alive{NOW}", f"{kind}.alive{NEXT}"
        if not drivers and f"{kind}.count" in self._structure.variables:
            yield f"{kind}.alive{NEXT}", f"{kind}.count{NEXT}"

    def _added(self, variables: Iterable[str], line: int) -> Iterator[MarkedEdge]:
        """The exact edges into some variables that pass through a line, other than the template's."""
        for name in variables:
            variable = self._structure.variables.get(name)
            template = self._template.get(variable.type if variable else "", ())
            for source in self._into[name + NEXT]:
                edge = source, name + NEXT
                if line in self._exact[edge] and edge not in template and source != name + NOW:
                    yield MarkedEdge(*edge, ADDED)

    def _quoted(self, line: int) -> str:
        return " ".join(self._text[line - 1].partition("#")[0].split())

    def _sprite(self, kind: str, shown: set[tuple[str, str]]) -> Row:
        structure, line = self._structure, self._structure.program.kinds[kind].line
        nodes = [name for name, each in structure.variables.items() if each.type == kind]
        steps = {
            each.number for each in structure.steps if each.name.startswith(f"{kind} ") and each.line == line
        }
        equations = [
            each
            for each in self._equations
            if each.step in steps or (not each.step and each.variables[0] in nodes)
        ]
        edges = {edge: LIVE if edge in self._exact else INERT for edge in self._template[kind]}
        written = dict.fromkeys(name for each in equations for name in each.variables)
        edges |= {edge[:2]: ADDED for edge in self._added(written, line)}
        for edge in ((source, name + NEXT) for name in nodes for source in self._into[name + NEXT]):
            if edge not in shown and edge not in edges and not self._is_a_birth_elsewhere(edge, line):
                edges[edge] = ADDED
        marked = tuple(MarkedEdge(*edge, status) for edge, status in edges.items())
        element = f"{kind} > {self._game.types[kind].class_name}"
        return Row("sprite", element, line, tuple(nodes), marked, tuple(equations))

    def _is_a_birth_elsewhere(self, edge: tuple[str, str], line: int) -> bool:
        """Whether the row of another sprite, which creates this one, has the edge."""
        name = edge[1].removesuffix(NEXT)
        steps = (
            self._structure.steps[number - 1]
            for number in self._structure.writers.get(self._structure.variables[name], ())
        )
        makers = {step.line for step in steps if step.phase in OWN_TURNS} - {line}
        return edge[0] != name + NOW and not makers.isdisjoint(self._exact[edge])

    def _interaction(self, line: int) -> Row:
        equations = [each for each in self._equations if each.step and line in each.lines]
        written = dict.fromkeys(
            name for each in equations for name in each.variables if name in self._structure.variables
        )
        return Row(
            "interaction",
            self._quoted(line),
            line,
            tuple(written),
            tuple(self._added(written, line)),
            tuple(equations),
        )

    def _termination(self, index: int) -> Row:
        name, line = Role.TERMINAL.of(index), self._game.terminations[index].location.line
        edges = [
            MarkedEdge(source, name + NEXT, LIVE if source.endswith(f".count{NEXT}") else ADDED)
            for source in self._into[name + NEXT]
        ]
        equations = [each for each in self._equations if each.mechanism == name]
        return Row("termination", self._quoted(line), line, (name,), tuple(edges), tuple(equations))

    def _level(self, character: str, level: Level | None) -> Row:
        mapping = self._game.mappings[character]
        kinds = [kind for kind in dict.fromkeys(mapping.types) if kind in self._sprites]
        nodes = [f"{kind}.{name}" for kind in kinds for name in (Role.POSITION, Role.ALIVE)]
        cells = level and sum(row.count(character) for row in level.rows)
        heading = f"at each cell (c, r) with {character}" + ("" if level is None else f" ({cells} here)")
        spelt = [
            Passage(
                (),
                ((0, each.dialect.words(f"{heading}:")), *((1, self._start(each, kind)) for kind in kinds)),
                (),
            )
            for each in self._notations
        ]
        line = mapping.location.line
        edges = tuple(MarkedEdge(_CELL, node + START, LIVE) for node in nodes)
        equation = make_equation(nodes, 0, "level", [line], spelt)
        return Row(
            "level", f"{character} > {' '.join(mapping.types)}", line, (_CELL, *nodes), edges, (equation,)
        )

    def _start(self, notation: Notation, kind: str) -> str:
        dialect, info = notation.dialect, self._structure.program.kinds[kind]
        values = []
        for each in info.fields:
            if variable := self._structure.variables.get(f"{kind}.{each.name}"):
                value = notation.number(info.start_value(each))
                if each.role is Role.ALIVE:
                    continue
                if each.name in (Role.POSITION, Role.LAST_POSITION):
                    value = f"(c, r) {dialect.signs['mul']} B"
                elif each.name.endswith("size"):
                    value = dialect.words("as declared")
                values.append(f"{dialect.variable(variable, '', 0)} = {value}")
        return dialect.words(f"a new {kind}, with ") + dialect.words(", ").join(values)

    def _engine(self, rows: Sequence[Row]) -> Row:
        """The clock, the outcome, and whatever else no line of the game accounts for."""
        shown = {edge[:2] for row in rows for edge in row.edges}
        placed = {id(each) for row in rows for each in row.equations}
        variables = self._structure.variables.items()
        nodes = [
            name
            for name, each in variables
            if each.type not in self._sprites and each.role is not Role.TERMINAL
        ]
        edges = tuple(MarkedEdge(*edge, ADDED) for edge in self._exact if edge not in shown)
        equations = tuple(each for each in self._equations if id(each) not in placed)
        return Row("engine", "every game", 0, tuple(nodes), edges, equations)
