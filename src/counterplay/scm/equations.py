"""A game's structural equations, as data, text and LaTeX."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import fill
from typing import NamedTuple, overload

from counterplay._support.words import citing
from counterplay.scm.clauses import Assignment, Birth, Clause, EquationStep, Item, descend
from counterplay.scm.dependence import Structure
from counterplay.scm.generalisation import Family, families_of
from counterplay.scm.glossary import CONVENTIONS, ORDERED, glossary
from counterplay.scm.notation import Notation
from counterplay.scm.spelling import BRIEF, LATEX, TEXT, Text, escape_latex
from counterplay.scm.typesetting import Passage, Row, passages
from counterplay.scm.variables import Variable, variable_of

_WIDTH = 110
DIALECTS = (TEXT, BRIEF, LATEX)
_SYMBOLS = (
    "P is position, O orientation, Vel speed, A alive, R a resource, H health, T time and U noise. "
    "A subscript says whose variable it is."
)
_UNCHANGED = "What no rule changes"


@dataclass(frozen=True)
class Equation:
    """How one step of a tick sets a variable. An ordered fold, or a birth, sets several."""

    variables: tuple[str, ...]
    step: int
    """From 1, as in the phased graph. 0 for a variable that no step changes."""
    mechanism: str
    lines: tuple[int, ...]
    text: str
    latex: str
    """For maths mode, with amsmath."""
    _passages: Mapping[Text, Passage] = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, object]:
        return {
            "variables": list(self.variables),
            "step": self.step,
            "mechanism": self.mechanism,
            "lines": list(self.lines),
            "text": self.text,
            "latex": self.latex,
        }


class _Section(NamedTuple):
    """What is shown of one step, or of the steps of a family of types."""

    title: str
    equations: Sequence[Equation]
    parameters: Sequence[Sequence[str]] = ()
    """A table, with its heading."""


_Families = Mapping[tuple[Equation, ...], _Section]
"""By the equations that each stands for."""


class Equations(Sequence[Equation]):
    """The equations of one tick, in the order in which they are worked out."""

    def __init__(
        self,
        equations: Sequence[Equation],
        conventions: Sequence[str],
        words: Sequence[tuple[str, str]],
        families: _Families | None = None,
    ) -> None:
        self._equations = tuple(equations)
        self.conventions = tuple(conventions)
        self.glossary = dict(words)
        self._families = families or {}

    @overload
    def __getitem__(self, index: int) -> Equation: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Equation]: ...
    def __getitem__(self, index: int | slice) -> Equation | Sequence[Equation]:
        return self._equations[index]

    def __len__(self) -> int:
        return len(self._equations)

    def of(self, *variables: str) -> "Equations":
        """The equations that set any of these variables."""
        names = {name.partition("@")[0] for name in variables}
        return self.where(lambda each: not names.isdisjoint(each.variables))

    def where(self, test: Callable[[Equation], bool]) -> "Equations":
        """The equations that pass a test."""
        return Equations(
            list(filter(test, self)), self.conventions, list(self.glossary.items()), self._families
        )

    def _sections(self) -> Iterator[_Section]:
        """A family is shown as one if all of its equations are here."""
        here = set(self)
        families = {
            members: section for members, section in self._families.items() if here.issuperset(members)
        }
        openings = {members[0].step: section for members, section in families.items()}
        covered = {each.step for members in families for each in members}
        for (step, mechanism), run in groupby(self, key=lambda each: (each.step, each.mechanism)):
            equations = list(run)
            if step in openings:
                yield openings[step]
            elif step not in covered:
                yield _Section(
                    f"Step {step}: {mechanism}{_citing(equations)}" if step else _UNCHANGED, equations
                )

    def __str__(self) -> str:
        sections = []
        for title, equations, parameters in self._sections():
            widths = [max(map(len, column)) for column in zip(*parameters, strict=True)]
            table = [(1, "  ".join(map(str.ljust, row, widths)).rstrip()) for row in parameters]
            rows = [(1 + depth, row) for depth, row in (*rows_of(equations, TEXT), *table)]
            sections.append(f"{title}\n{TEXT.block(rows)}")
        notes = [*self.conventions, *(f"{word}: {meaning}" for word, meaning in self.glossary.items())]
        wrapped = (fill(note, _WIDTH, initial_indent="  ", subsequent_indent="    ") for note in notes)
        return "\n\n".join([*sections, "\n".join(["Notation", *wrapped])])

    def __repr__(self) -> str:
        return str(self)

    def latex(self) -> str:
        """Paragraphs for the body of a document that loads amsmath. A long row breaks across lines."""
        paragraphs = []
        for title, equations, parameters in self._sections():
            rows = rows_of(equations, LATEX)
            if title == _UNCHANGED:
                rows = [(0, ", ".join(row.rpartition(" = ")[2] for _, row in rows))]
            paragraphs += [_latex_heading(title), LATEX.paragraphs(rows)]
            paragraphs += [_latex_parameters(parameters)] if parameters else []
        words = (
            rf"\emph{{{escape_latex(word)}}}: {escape_latex(text)}" for word, text in self.glossary.items()
        )
        notes = " ".join(map(escape_latex, (_SYMBOLS, *self.conventions)))
        paragraphs += [_latex_heading("Notation"), rf"\noindent {notes}\par\smallskip"]
        paragraphs += [r"\noindent " + "\n".join(words).translate(_PLAIN_DIGITS) + r"\par"]
        return "\n".join([r"{\raggedright", *paragraphs, "}"])

    def to_json(self) -> list[dict[str, object]]:
        return [each.to_json() for each in self]


_PLAIN_DIGITS = str.maketrans({chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)})


def _latex_heading(title: str) -> str:
    return rf"\medskip\noindent\textbf{{{escape_latex(title)}}}\par\nopagebreak"


def _latex_parameters(table: Sequence[Sequence[str]]) -> str:
    heading, *rows = (" & ".join("{}" + escape_latex(cell) for cell in row) + r" \\" for row in table)
    opening = rf"\smallskip\noindent\hspace*{{2em}}\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    return "\n".join([opening, heading + r" \hline", *rows, r"\end{tabular}\par"])


def _citing(equations: Sequence[Equation]) -> str:
    return citing(sorted({line for each in equations for line in each.lines}))


def rows_of(equations: Sequence[Equation], dialect: Text) -> list[Row]:
    """The rows of some equations, with a heading that they share written once."""
    rows: list[Row] = []
    shown: tuple[object, ...] = ()
    for equation in equations:
        headings, body, _ = equation._passages[dialect]
        rows += [*(headings if (equation.step, headings) != shown else ()), *body]
        shown = equation.step, headings
    return rows


def equations_of(structure: Structure) -> Equations:
    notations = [Notation(structure, dialect) for dialect in DIALECTS]
    by_step = {step.number: list(_equations_in(step, notations)) for step in structure.steps}
    equations = [each for found in by_step.values() for each in found]
    families = {}
    for family in families_of(structure.steps, structure.program, structure.game):
        members = tuple(each for step in family.members for each in by_step[step.number])
        families[members] = _family_section(family, members, notations)
    for variable in structure.variables.values():
        if variable not in structure.writers and not variable.is_exogenous:
            same = [_unchanged(variable, dialect) for dialect in DIALECTS]
            equations.append(make_equation([variable.name], 0, "", [structure.line_of(variable)], same))
    is_ordered = any(step.is_ordered for step in structure.steps)
    return Equations(
        equations, [*CONVENTIONS, *[ORDERED] * is_ordered], list(glossary(notations[0])), families
    )


def _equations_in(step: EquationStep, notations: Sequence[Notation]) -> Iterator[Equation]:
    for spelt in zip(*(passages(notation, step) for notation in notations), strict=True):
        variables, lines = _written(notations[0].structure, step, spelt[0].parts)
        yield make_equation(variables, step.number, step.name, lines, spelt)


def _family_section(family: Family, members: Sequence[Equation], notations: Sequence[Notation]) -> _Section:
    first, notation = family.members[0], notations[0]
    kinds = [each.kind for each in family.members]
    name = notation.structure.families.name(kinds) or f"of {', '.join(kinds)}"
    deed = first.name.removeprefix(first.kind)
    table = [["type", "step", *(each.name for each in family.parameters)]]
    for index, step in enumerate(family.members):
        values = (notation.number(each.values[index]) for each in family.parameters)
        table.append([step.kind, str(step.number), *values])
    title = f"Steps {first.number} to {family.step.number}: each {name}{deed}{_citing(members)}"
    return _Section(title, list(_equations_in(family.step, notations)), table if family.parameters else ())


def make_equation(
    variables: Sequence[str], step: int, mechanism: str, lines: Sequence[int], spelt: Sequence[Passage]
) -> Equation:
    """`spelt` holds a passage for each of `DIALECTS`."""
    by_dialect = dict(zip(DIALECTS, spelt, strict=True))
    text, latex = (each.block([*by_dialect[each].headings, *by_dialect[each].rows]) for each in (TEXT, LATEX))
    return Equation(tuple(variables), step, mechanism, tuple(lines), text, latex, by_dialect)


def _unchanged(variable: Variable, dialect: Text) -> Passage:
    owner = variable.type and dialect.name(variable.type)
    return Passage(
        (), ((0, f"{dialect.variable(variable, owner, None)} = {dialect.variable(variable, owner, 0)}"),), ()
    )


def _written(
    structure: Structure, step: EquationStep, parts: tuple[Clause | Item, ...]
) -> tuple[list[str], list[int]]:
    slots, lines = [], {step.line}
    for part in descend(parts):
        if isinstance(part, Assignment) and part.target.op == "read":
            slots += part.target.detail.slots
            lines |= part.lines
        elif isinstance(part, Birth):
            slots += [(part.sprite.kinds[0], each.name) for each, _ in part.values]
            lines.add(part.line)
    used = (slot for slot in slots if slot in structure.slots and slot not in structure.unused)
    return list(dict.fromkeys(variable_of(slot, structure.players).name for slot in used)), sorted(
        lines - {0}
    )
