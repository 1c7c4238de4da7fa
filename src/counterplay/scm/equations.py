"""A game's structural equations, as data, text and LaTeX."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import fill
from typing import overload

from counterplay._support.words import citing
from counterplay.scm.clauses import Assignment, Birth, Clause, EquationStep, Item, descend
from counterplay.scm.dependence import Structure
from counterplay.scm.glossary import CONVENTIONS, ORDERED, glossary
from counterplay.scm.notation import Notation
from counterplay.scm.spelling import BRIEF, LATEX, TEXT, Text, escape_latex
from counterplay.scm.typesetting import Passage, Row, passages
from counterplay.scm.variables import Variable, variable_of

_WIDTH = 110
DIALECTS = (TEXT, BRIEF, LATEX)
_SYMBOLS = "P is position, O orientation, Vel speed, A alive, R a resource, H health, T time and U noise."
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
    """For maths mode, with amsmath and graphicx."""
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


class Equations(Sequence[Equation]):
    """The equations of one tick, in the order in which they are worked out."""

    def __init__(
        self, equations: Sequence[Equation], conventions: Sequence[str], words: Sequence[tuple[str, str]]
    ) -> None:
        self._equations = tuple(equations)
        self.conventions = tuple(conventions)
        self.glossary = dict(words)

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
        return Equations(list(filter(test, self)), self.conventions, list(self.glossary.items()))

    def _sections(self, dialect: Text) -> Iterator[tuple[str, list[Row]]]:
        for (step, mechanism), run in groupby(self, key=lambda each: (each.step, each.mechanism)):
            equations = list(run)
            lines = sorted({line for each in equations for line in each.lines})
            where = citing(lines)
            yield f"Step {step}: {mechanism}{where}" if step else _UNCHANGED, rows_of(equations, dialect)

    def __str__(self) -> str:
        sections = [
            f"{title}\n{TEXT.block([(depth + 1, row) for depth, row in rows])}"
            for title, rows in self._sections(TEXT)
        ]
        notes = [*self.conventions, *(f"{word}: {meaning}" for word, meaning in self.glossary.items())]
        wrapped = (fill(note, _WIDTH, initial_indent="  ", subsequent_indent="    ") for note in notes)
        return "\n\n".join([*sections, "\n".join(["Notation", *wrapped])])

    def __repr__(self) -> str:
        return str(self)

    def latex(self) -> str:
        """Paragraphs for the body of a document that loads amsmath and graphicx."""
        sections = [
            f"\\noindent\\textbf{{{escape_latex(title)}}}\n"
            f"\\begin{{align*}}\n{LATEX.aligned(rows)}\n\\end{{align*}}"
            for title, rows in self._sections(LATEX)
        ]
        symbols = _SYMBOLS
        notes = [escape_latex(note) for note in (symbols, *self.conventions)]
        for word, meaning in self.glossary.items():
            notes.append(f"\\emph{{{escape_latex(word)}}}: {escape_latex(meaning)}".translate(_PLAIN_DIGITS))
        items = "\n".join(f"\\item {note}" for note in notes)
        return "\n\n".join(
            [*sections, f"\\noindent\\textbf{{Notation}}\n\\begin{{itemize}}\n{items}\n\\end{{itemize}}"]
        )

    def to_json(self) -> list[dict[str, object]]:
        return [each.to_json() for each in self]


_PLAIN_DIGITS = str.maketrans({chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)})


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
    equations = []
    for step in structure.steps:
        for spelt in zip(*(passages(notation, step) for notation in notations), strict=True):
            variables, lines = _written(structure, step, spelt[0].parts)
            equations.append(make_equation(variables, step.number, step.name, lines, spelt))
    for variable in structure.variables.values():
        if variable not in structure.writers and not variable.is_exogenous:
            same = [_unchanged(variable, dialect) for dialect in DIALECTS]
            equations.append(make_equation([variable.name], 0, "", [structure.line_of(variable)], same))
    is_ordered = any(step.is_ordered for step in structure.steps)
    return Equations(equations, [*CONVENTIONS, *[ORDERED] * is_ordered], list(glossary(notations[0])))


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
