"""Writing a model to a file, in the format that its extension names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import networkx as nx

from counterplay._support.files import StrPath, replacing
from counterplay.engine.simulator import Simulator
from counterplay.engine.surgery import graph_under, structure_under
from counterplay.errors import FileError
from counterplay.report.graph_data import graph_json, graphml
from counterplay.report.table_formats import LEGEND, escape_markdown, latex_table, markdown_table
from counterplay.scm.dependence import Structure
from counterplay.scm.equations import Equations, equations_of
from counterplay.scm.graphs import causes_of
from counterplay.scm.spelling import escape_latex
from counterplay.scm.table import Table, table_of

PICTURES = ("svg", "png", "dot")
FORMATS = (*PICTURES, "graphml", "json", "md", "tex", "tikz")
_ALIASES = {"gv": "dot", "markdown": "md", "latex": "tex"}
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=18mm]{geometry}
\usepackage{amsmath,array,longtable}
\setlength{\parindent}{0pt}
\begin{document}
\small"""


def format_of(path: StrPath) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    if _ALIASES.get(extension, extension) not in FORMATS:
        raise FileError(f"cannot tell which format {path} is: end its name in .{', .'.join(FORMATS)}")
    return _ALIASES.get(extension, extension)


@dataclass
class ModelReport:
    """A model, or the part of it that leads to `focus`."""

    simulator: Simulator
    view: str | None = None
    """Left out, a picture of a whole game shows `types`, and all else is `two-slice`."""
    focus: str | None = None
    do: Sequence[str] = ()
    this_level: bool = False

    def graph(self, *, to_be_read: bool = False) -> nx.DiGraph:
        is_a_type = self.focus in self.simulator.program.kinds
        view = self.view or ("types" if is_a_type or (to_be_read and not self.focus) else "two-slice")
        graph = graph_under(self.simulator, view, self.do, this_level=self.this_level)
        return causes_of(graph, self.focus) if self.focus else graph

    def _structure(self, do: Sequence[str] = ()) -> Structure:
        return structure_under(self.simulator, do, this_level=self.this_level)

    @cached_property
    def equations(self) -> Equations:
        equations = equations_of(self._structure(self.do))
        if not self.focus:
            return equations
        graph = self.graph()
        data = graph.nodes[graph.graph["focus"]]
        if "variable" in data:
            return equations.of(data["variable"])
        return equations.of(*(f"{data['type']}.{name}".removeprefix(".") for name in data["fields"]))

    @property
    def changed_equations(self) -> Equations:
        """Those in which a parameter that `do` sets has become a symbol."""
        as_written = {each.text for each in equations_of(self._structure())}
        return self.equations.where(lambda each: bool(each.step) and each.text not in as_written)

    @property
    def table(self) -> Table:
        return table_of(self._structure(), self.simulator.level)

    def to_json(self) -> dict[str, object]:
        simulator = self.simulator
        return {
            "game": simulator.game.file,
            "level": simulator.level and simulator.level.file,
            **graph_json(self.graph()),
            "equations": self.equations.to_json(),
            "glossary": self.equations.glossary,
            **({} if self.focus else {"table": self.table.to_json()}),
        }

    def markdown(self) -> str:
        equations = str(self.equations)
        fence = "```"
        while fence in equations:
            fence += "`"
        table = [] if self.focus else [markdown_table(self.table), LEGEND]
        parts = [f"# {escape_markdown(self._title)}", *table, "## Structural equations"]
        return "\n\n".join([*parts, f"{fence}text\n{equations}\n{fence}\n"])

    def latex(self) -> str:
        table = [] if self.focus else [escape_latex(LEGEND), latex_table(self.table)]
        parts = [_PREAMBLE, rf"\subsection*{{{escape_latex(self._title)}}}", *table]
        return "\n\n".join(
            [*parts, r"\subsection*{Structural equations}", self.equations.latex(), "\\end{document}\n"]
        )

    @property
    def _title(self) -> str:
        name = Path(self.simulator.game.file).stem
        return f"{self.focus} in {name}" if self.focus else f"The causal model of {name}"

    def write(self, path: StrPath) -> None:
        data = self._contents(format_of(path))
        with replacing(path) as temporary:
            temporary.write_bytes(data)

    def _contents(self, extension: str) -> bytes:
        if extension in PICTURES:
            from counterplay.report.graph_picture import draw

            return draw(self.graph(to_be_read=True), self.simulator.game, extension)
        if extension == "tikz":
            from counterplay.report.graph_tikz import tikz

            return tikz(self.graph(to_be_read=True), self.simulator.game).encode()
        writers = {
            "graphml": lambda: graphml(self.graph()),
            "json": lambda: json.dumps(self.to_json(), indent=2, ensure_ascii=False) + "\n",
            "md": self.markdown,
            "tex": self.latex,
        }
        return writers[extension]().encode()
