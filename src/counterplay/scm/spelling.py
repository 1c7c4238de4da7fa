"""How an equation is spelt, in plain text and in LaTeX."""

import re
from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import ClassVar

from counterplay.ir.roles import key_of
from counterplay.scm.variables import Variable

Mark = int | None
"""Which value of a variable: 0 at t, a step's number after that step, and None at t+1."""
RUNNING = -1
"""The mark of a value that a fold is changing in place."""

_WIDEST, _USUAL_INDENT = 140, 10
_WIDEST_BRACE = 110
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def _provided(test: str) -> str:
    return f"if {test}" if test else "otherwise"


def _stacked(lead: str, cases: Sequence[tuple[str, str]], gap: str) -> list[str]:
    return [lead, *(f"  {value}{gap}{_provided(test)}" for value, test in cases)]


class Text:
    signs: ClassVar[Mapping[str, str]] = {
        "or": "or",
        "and": "and",
        "not": "not ",
        "eq": "=",
        "ne": "≠",
        "lt": "<",
        "le": "≤",
        "gt": ">",
        "ge": "≥",
        "add": "+",
        "sub": "-",
        "mul": "·",
        "div": "/",
        "remainder": "mod",
        "join": "⊎",
        "in": "∈",
        "union": "∪",
        "becomes": "←",
        "drawn": "~",
        "infinity": "∞",
    }
    forms: ClassVar[Mapping[str, str]] = {
        "exists": "∃ {domain}: {body}",
        "count": "#{{{domain}}}",
        "sum": "Σ({body} for each {domain})",
        "least": "min({body} for each {domain})",
        "gather": "⊎({body} for each {domain})",
        "abs": "|{body}|",
        "length": "‖{body}‖",
        "such that": "{domain} with {body}",
    }

    def words(self, text: str) -> str:
        return text

    def name(self, name: str, number: int = 1) -> str:
        return name + (str(number).translate(_SUBSCRIPTS) if number > 1 else "")

    def function(self, name: str, number: int = 1) -> str:
        return self.name(name, number)

    def variable(self, variable: Variable, owner: str, mark: Mark) -> str:
        """`owner` is the spelt name of the sprite or type, or ''."""
        suffix = {None: "'", 0: "", RUNNING: "*"}.get(mark, f"⁽{mark}⁾".translate(_SUPERSCRIPTS))
        return (f"{owner}." if owner else "") + variable.field + suffix

    def part(self, whole: str, axis: str) -> str:
        return f"{whole}.{axis}"

    def cases(self, lead: str, cases: Sequence[tuple[str, str]]) -> list[str]:
        """The rows of a definition by cases. The last case has no condition."""
        width = max(len(value) for value, _ in cases)
        rows = [
            f"{' ' * len(lead) if index else lead} {value:{width}}   {_provided(test)}"
            for index, (value, test) in enumerate(cases)
        ]
        return rows if max(map(len, rows)) <= _WIDEST - _USUAL_INDENT else _stacked(lead, cases, "   ")

    def block(self, rows: Sequence[tuple[int, str]]) -> str:
        indented = ("  " * depth + row for depth, row in rows)
        return "\n".join(
            fill(
                row,
                _WIDEST,
                subsequent_indent=" " * (len(row) - len(row.lstrip()) + 6),
                break_long_words=False,
                break_on_hyphens=False,
            )
            for row in indented
        )


class Brief(Text):
    """With the letters of arXiv 2609.05459 and no padding, for a table's narrow column."""

    def variable(self, variable: Variable, owner: str, mark: Mark) -> str:
        return super().variable(Variable("", "", variable.short_field), owner, mark)

    def cases(self, lead: str, cases: Sequence[tuple[str, str]]) -> list[str]:
        return _stacked(lead, cases, " ")


class Latex(Text):
    signs: ClassVar[Mapping[str, str]] = {
        **Text.signs,
        "or": r"\lor",
        "and": r"\land",
        "not": r"\lnot ",
        "ne": r"\neq",
        "le": r"\leq",
        "ge": r"\geq",
        "mul": r"\cdot",
        "remainder": r"\bmod",
        "join": r"\uplus",
        "in": r"\in",
        "union": r"\cup",
        "becomes": r"\leftarrow",
        "drawn": r"\sim",
        "infinity": r"\infty",
    }
    forms: ClassVar[Mapping[str, str]] = {
        "exists": r"\exists\, {domain} : {body}",
        "count": r"\#\{{{domain}\}}",
        "sum": r"\sum({body} \text{{ for each }} {domain})",
        "least": r"\min({body} \text{{ for each }} {domain})",
        "gather": r"\biguplus({body} \text{{ for each }} {domain})",
        "abs": r"\lvert {body} \rvert",
        "length": r"\lVert {body} \rVert",
        "such that": r"{domain} \text{{ with }} {body}",
    }

    def words(self, text: str) -> str:
        return rf"\text{{{escape_latex(text)}}}"

    def name(self, name: str, number: int = 1) -> str:
        return f"{{{self.words(name)}_{{{number}}}}}" if number > 1 else self.words(name)

    def variable(self, variable: Variable, owner: str, mark: Mark) -> str:
        key = key_of(variable.field)
        letter = (
            variable.symbol if len(variable.symbol) == 1 else self.words(variable.symbol or variable.family)
        )
        below = ",".join(filter(None, [owner, key and self.words(key)]))
        return (
            letter
            + {None: "'", 0: "", RUNNING: "^{*}"}.get(mark, f"^{{({mark})}}")
            + (below and f"_{{{below}}}")
        )

    def part(self, whole: str, axis: str) -> str:
        return f"{{{whole}}}_{axis}" if whole.endswith(")") else f"({whole})_{axis}"

    def cases(self, lead: str, cases: Sequence[tuple[str, str]]) -> list[str]:
        """What is too wide for a brace, which cannot break, has a row for each case."""
        tests = [self.words("if ") + test if test else self.words("otherwise") for _, test in cases]
        values = [value for value, _ in cases]
        if _width(lead) + max(map(_width, values)) + max(map(_width, tests)) > _WIDEST_BRACE:
            pairs = zip(values, tests, strict=True)
            return [lead, *(rf"\quad {value} \quad\allowbreak {test}" for value, test in pairs)]
        rows = (f"{{{value}}} & {test}" for value, test in zip(values, tests, strict=True))
        return [lead + r" \begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"]

    def block(self, rows: Sequence[tuple[int, str]]) -> str:
        if len(rows) == 1:
            return rows[0][1]
        aligned = " \\\\\n".join("&" + r"\quad " * depth + row for depth, row in rows)
        return "\\begin{aligned}\n" + aligned + "\n\\end{aligned}"

    def breakable(self, row: str) -> str:
        """A row for running text, which can break after a comma or a word as well as after a sign."""
        return "$" + re.sub(r"(, (?![-\d])| \})", r"\1\\allowbreak ", row) + "$"

    def paragraphs(self, rows: Sequence[tuple[int, str]]) -> str:
        """A row that is wider than the line goes on in the next, so that none has to be shrunk."""
        return "\n".join(
            rf"\noindent\hangindent={depth + 4}em\hspace*{{{depth + 1}em}}{self.breakable(row)}\par"
            for depth, row in rows
        )


def _width(latex: str) -> int:
    """Roughly in letters."""
    signs = re.sub(r"\\[a-zA-Z]+", "xx", latex.replace(r"\text", ""))
    return len(re.sub(r"[{}_^ ]", "", signs))


TEXT, BRIEF, LATEX = Text(), Brief(), Latex()
