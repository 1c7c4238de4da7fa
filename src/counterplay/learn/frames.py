"""What the learner sees of a state, under names of its own."""

import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from counterplay.errors import CounterplayError
from counterplay.vgdl.values import spelling
from counterplay.vgdl.vocabulary import Kind as Holds

Point = tuple[int, int]
Held = tuple[tuple[str, int], ...]
PlainFrame = Mapping[str, Any]
"""`t`, `block_size`, `width`, `height`, `score`, `winner`, `ended` and `sprites`, as in a trace."""

EDGE, CLOCK = "EOS", "TIME"
WON = 1
FIRST_NEW_ID = 2**28
"""Sprites that are only imagined are numbered from here."""
_MOST_TYPES = 200


class FrameError(CounterplayError):
    """A frame is not of the documented form, or does not follow the one before it."""


class Look(NamedTuple):
    """A living sprite."""

    kind: str
    position: Point
    orientation: tuple[float, float]
    speed: float
    health: int
    held: Held


def cells_under(position: Point, block: int) -> Sequence[Point]:
    (column, dx), (row, dy) = divmod(position[0], block), divmod(position[1], block)
    if not dx:
        return ((column, row), (column, row + 1)) if dy else ((column, row),)
    return [(column + x, row + y) for x in (0, 1) for y in range(1 + bool(dy))]


@dataclass(eq=False)
class Frame:
    t: int
    block: int
    width: int
    height: int
    score: float
    winner: int
    ended: bool
    sprites: dict[int, Look]
    groups: dict[str, list[int]] = field(default_factory=dict)
    """The ids of each type's sprites."""
    cells: dict[Point, tuple[int, ...]] = field(default_factory=dict)
    """The ids of the sprites that overlap each cell."""

    def index(self, before: "Frame | None", moved: Iterable[int], has_other_cast: bool) -> None:
        """Fill in `groups` and `cells` from the frame before. `moved` includes who has come and gone."""
        self.cells = cells = before.cells.copy() if before else {}
        for number in moved:
            if before and (look := before.sprites.get(number)):
                for cell in cells_under(look.position, self.block):
                    cells[cell] = tuple(each for each in cells[cell] if each != number)
            if look := self.sprites.get(number):
                for cell in cells_under(look.position, self.block):
                    cells[cell] = (*cells.get(cell, ()), number)
        if before and not has_other_cast:
            self.groups = before.groups
        for number, look in self.sprites.items() if has_other_cast else ():
            self.groups.setdefault(look.kind, []).append(number)

    def is_outside(self, position: Point) -> bool:
        x, y = position
        return not (0 <= x <= (self.width - 1) * self.block and 0 <= y <= (self.height - 1) * self.block)

    def kinds_at(self, position: Point, but: int) -> set[str]:
        """The types, and the edge, that a sprite there would touch. `but` is its own id."""
        (x, y), block, found = position, self.block, set()
        for cell in cells_under(position, block):
            for number in self.cells.get(cell, ()):
                kind, at = self.sprites[number][:2]
                if -block < at[0] - x < block and -block < at[1] - y < block and number != but:
                    found.add(kind)
        return found | {EDGE} if self.is_outside(position) else found


class Names:
    """Types and resources are numbered as they first appear, so that nothing can depend on a spelling."""

    def __init__(self) -> None:
        self._own: dict[str, str] = {}
        self.spelt: dict[str, str] = {}
        """By the learner's own name, the one that it was shown, made fit for VGDL."""

    def own(self, name: str) -> str:
        if name not in self._own:
            if len(self._own) >= _MOST_TYPES:
                raise FrameError(f"the frames have more than the limit of {_MOST_TYPES} types and resources")
            self._own[name] = own = f"t{len(self._own):03}"
            self.spelt[own] = self._fit(name)
        return self._own[name]

    def known(self, name: str) -> str | None:
        return self._own.get(name)

    def _fit(self, name: str) -> str:
        word = re.sub(r"[^\w-]", "_", name)
        if word in ("", EDGE, CLOCK) or word.endswith(("Set", "Mapping")) or _is_a_value(word):
            word = f"_{word}_"
        while word in self.spelt.values():
            word += "_"
        return word


def _is_a_value(word: str) -> bool:
    return spelling("", word)[0] is not Holds.TEXT


class FrameReader:
    """Few sprites change in a tick, so the rows already read are reused."""

    def __init__(self) -> None:
        self.names = Names()
        self._rows: dict[int, Sequence[Any]] = {}
        self._looks: dict[int, Look] = {}

    def read(self, plain: PlainFrame) -> Frame:
        try:
            block, width, height = (int(plain[key]) for key in ("block_size", "width", "height"))
            if min(block, width, height) < 1:
                raise ValueError("block_size, width and height must be 1 or more")
            if not plain["t"]:
                self._rows, self._looks = {}, {}
            sprites = self._sprites(plain["sprites"])
            score, winner = float(_only(plain["score"])), int(_only(plain["winner"]))
            if not math.isfinite(score):
                raise ValueError(f"the score must be a number, not {score}")
            return Frame(int(plain["t"]), block, width, height, score, winner, bool(plain["ended"]), sprites)
        except KeyError as error:
            raise FrameError(f"a frame lacks {error}") from None
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
            raise FrameError(f"this is not a frame: {error}") from None

    def read_apart(self, plain: PlainFrame) -> Frame:
        """A frame that is no part of the episode being read."""
        reader = FrameReader()
        reader.names = self.names
        frame = reader.read(plain)
        frame.index(None, frame.sprites, True)
        return frame

    def _sprites(self, rows: Sequence[Sequence[Any]]) -> dict[int, Look]:
        known, looks = self._rows, self._looks.copy()
        for row in sorted((row for row in rows if known.get(row[0]) != row), key=operator.itemgetter(0)):
            looks[row[0]] = self._look(row)
            # A copy, since the caller may change its own rows in place.
            known[row[0]] = (list if isinstance(row, list) else tuple)((*row[:-1], dict(row[-1])))
        for number in looks.keys() - {row[0] for row in rows} if len(looks) != len(rows) else ():
            del looks[number], known[number]
        self._looks = looks
        return looks

    def _look(self, row: Sequence[Any]) -> Look:
        number, kind, x, y, across, down, speed, health, resources = row
        if not 0 <= operator.index(number) < FIRST_NEW_ID // 2:
            raise ValueError(f"an id must be from 0 to {FIRST_NEW_ID // 2 - 1:,}, not {number}")
        own = self.names.own
        name = own(str(kind))
        held = tuple(sorted((own(str(key)), int(amount)) for key, amount in resources.items() if amount))
        return Look(name, (int(x), int(y)), (float(across), float(down)), float(speed), int(health), held)


def _only(values: Any) -> Any:
    """The one player's entry."""
    if not isinstance(values, list | tuple):
        return values
    if len(values) != 1:
        raise FrameError(f"the learner takes games for one player, and these frames have {len(values)}")
    return values[0]
