"""What a repair gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from PIL import Image, ImageDraw

from counterplay._support.embedding import figure, sheet
from counterplay._support.words import printable
from counterplay.engine.rendering import draw_state
from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.report.panels import captioned, panel_cell_size
from counterplay.validate.witness import Witness

_MARK, _PATH = (255, 70, 70), (255, 224, 102)


class CellEdit(NamedTuple):
    """Columns and rows count from 0, at the top left."""

    column: int
    row: int
    old: str
    new: str

    def __str__(self) -> str:
        return printable(f"({self.column}, {self.row}): {self.old!r} becomes {self.new!r}")


class RuleEdit(NamedTuple):
    """`old` is empty for a line that is added, and `new` for one that is removed."""

    line: int
    old: str
    new: str

    def __str__(self) -> str:
        change = f"`{self.old}` becomes `{self.new}`" if self.new else f"remove `{self.old}`"
        return printable(f"line {self.line}: {change if self.old else f'add `{self.new}`'}")


@dataclass(frozen=True)
class Repair:
    """A level that can be won, with the edits that made it so; or the reason why none was found."""

    level: str | None
    """Its text. None if no repair was found."""
    reason: str
    edits: tuple[CellEdit | RuleEdit, ...] = ()
    witness: Witness | None = None
    fewest: bool = False
    """Whether it is proved that fewer edits, of those that were allowed, cannot do."""
    game: str | None = None
    """The game's new text, if the edit is to a rule."""
    model: Model | None = field(default=None, compare=False, repr=False)
    """The repaired level, on which the witness wins. A screening does not keep it."""
    original: Model | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        lines = [self.reason, *(f"  {each}" for each in self.edits)]
        return "\n".join(lines + [f"  witness: {self.witness}"] * bool(self.witness))

    def to_json(self) -> dict[str, Any]:
        return {
            "level": self.level,
            "edits": [each._asdict() for each in self.edits],
            "witness": self.witness and self.witness.to_json(),
            "fewest": self.fewest,
            "reason": self.reason,
            "game": self.game,
        }

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Repair":
        edits = tuple(RuleEdit(**each) if "line" in each else CellEdit(**each) for each in entry["edits"])
        witness = Witness.from_json(entry["witness"])
        return cls(entry["level"], entry["reason"], edits, witness, entry["fewest"], entry["game"])

    def picture(self) -> Image.Image:
        """The level before and after, with the edited cells outlined and the witness's path drawn in."""
        if self.model is None:
            raise CounterplayError("there is no repaired level to draw")
        cell = panel_cell_size(self.model)
        panels = {"before": self._marked(self.original, cell)} if self.original and self.edits else {}
        panels["after, with a winning path"] = after = self._marked(self.model, cell)
        self._draw_path(self.model, after, cell)
        return captioned(((title,), panel) for title, panel in panels.items())

    def _marked(self, model: Model, cell: int) -> Image.Image:
        panel = draw_state(model.run([]).states[0], cell)
        pen = ImageDraw.Draw(panel)
        for edit in self.edits:
            if isinstance(edit, CellEdit):
                x, y = edit.column * cell, edit.row * cell
                pen.rectangle((x, y, x + cell - 1, y + cell - 1), outline=_MARK, width=max(cell // 10, 1))
        return panel

    def _draw_path(self, model: Model, panel: Image.Image, cell: int) -> None:
        assert self.witness
        states, pen = model.run(self.witness.actions, seed=self.witness.seed).states, ImageDraw.Draw(panel)
        scale = cell / model.arena.plan.block
        for path in zip(*(each.avatars for each in states), strict=True):
            points = [(each.x * scale + cell / 2, each.y * scale + cell / 2) for each in path if each]
            pen.line(points, fill=_PATH, width=max(cell // 14, 1))

    def _repr_html_(self) -> str:
        return sheet([figure(self.picture(), "the repair", 900)] if self.model else [], str(self))
