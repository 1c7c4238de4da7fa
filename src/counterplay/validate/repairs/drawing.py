"""A level's text as cells that can be edited, and the edits that are worth trying, likeliest first."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from random import Random

from counterplay import vgdl
from counterplay._support.words import choices
from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.planning.static import goals
from counterplay.planning.static.subgoals import Subgoals
from counterplay.validate.repairs.result import CellEdit
from counterplay.validate.repairs.trials import counted_kinds
from counterplay.vgdl.generated_level import split_off_mapping
from counterplay.vgdl.limits import MAX_LEVEL_SIZE
from counterplay.vgdl.reporter import Reporter
from counterplay.vgdl.text import read_lines

Cell = tuple[int, int]
Edits = tuple[CellEdit, ...]
_EMPTY = " "
_BORDER_PENALTY = 2


class Drawing:
    def __init__(
        self, game: Model, level: vgdl.Level, characters: str | None, cells: Iterable[Sequence[int]] | None
    ) -> None:
        """Only the `characters` are written, and only into the `cells`."""
        report = Reporter(level.file, lenient=True)
        own, lines = split_off_mapping(read_lines(level.text, MAX_LEVEL_SIZE, report), report)
        self._header, self._rows = "", level.rows
        if own is not None:
            mappings = (f"    {key} > {' '.join(each.types)}\n" for key, each in own.items())
            self._header = f"LevelMapping\n{''.join(mappings)}\nLevelDescription\n"
            drawn = [each.text for each in lines if each.text.strip()]
            self._rows = tuple(each[: len(drawn[0])].ljust(len(drawn[0])) for each in drawn)
        self._kinds = defaultdict(
            tuple, {key: each.types for key, each in (own or game.game.mappings).items()}
        )
        self._avatars = {kind.name for kind in game.compiled.book.avatars}
        self.counted = counted_kinds(game) - self._avatars
        self._players = game.players
        self._cells = {(x, y): each for y, row in enumerate(self._rows) for x, each in enumerate(row)}
        self._census = Counter(self._cells.values())
        contacts = list(goals.contacts(game.program))
        self._active = self._avatars | self.counted | {kind for each in contacts for kind in each.pair}
        self._helpful = Subgoals(game.program).involved
        self._alphabet = self._checked_characters(characters)
        self._floor = min(self._alphabet, key=self._weight, default=_EMPTY)
        self._open = self._checked_cells(cells)

    def _checked_characters(self, given: str | None) -> list[str]:
        mapped = list(self._kinds)
        if given is None:
            has_floor = any(self._active.isdisjoint(each) for each in self._kinds.values())
            return mapped + [_EMPTY] * (_EMPTY in self._census or not has_floor)
        for each in given:
            if each not in mapped and each != _EMPTY and each not in self._census:
                raise CounterplayError(f"{each!r} is not a character of this game: {choices(each, mapped)}")
        return list(dict.fromkeys(given))

    def _checked_cells(self, given: Iterable[Sequence[int]] | None) -> list[Cell]:
        if given is None:
            return list(self._cells)
        cells = set()
        for each in map(tuple, given):
            cells.add(each)
            if each not in self._cells:
                last = len(self._rows[0]) - 1, len(self._rows) - 1
                raise CounterplayError(
                    f"{each} is no cell of the level: (column, row) goes from (0, 0) to {last}"
                )
        return [each for each in self._cells if each in cells]

    def _weight(self, character: str) -> tuple[bool, int, int]:
        """Least for the character that is most like bare floor."""
        kinds = self._kinds[character]
        is_actor = not (self._avatars | self.counted).isdisjoint(kinds)
        return is_actor, len(self._active.intersection(kinds)), -self._census[character]

    def text(self, edits: Edits) -> str:
        rows = [list(row) for row in self._rows]
        for each in edits:
            rows[each.row][each.column] = each.new
        return self._header + "".join("".join(row) + "\n" for row in rows)

    def census(self, edits: Edits) -> frozenset[tuple[str, int]]:
        """How many of each character there are."""
        counts = self._census + Counter(each.new for each in edits) - Counter(each.old for each in edits)
        return frozenset(counts.items())

    def _avatars_in(self, character: str) -> int:
        return sum(kind in self._avatars for kind in self._kinds[character])

    def allows(self, edits: Edits) -> bool:
        """No cell is edited twice, and no avatar is added beyond the players."""
        before = sum(self._avatars_in(each) * count for each, count in self._census.items())
        after = before + sum(self._avatars_in(each.new) - self._avatars_in(each.old) for each in edits)
        is_apart = len({each[:2] for each in edits}) == len(edits)
        return is_apart and self._players <= after <= max(before, self._players)

    def _keeps_the_task(self, old: str, new: str) -> bool:
        return self.counted.isdisjoint(Counter(self._kinds[old]) - Counter(self._kinds[new]))

    def options(self, trouble: Collection[Cell]) -> list[CellEdit]:
        """Every single edit. Each pair of characters takes its turn, and starts near the trouble."""
        spots = trouble or self._holding(self.counted) or self._holding(self._avatars) or [(0, 0)]
        right, bottom = len(self._rows[0]) - 1, len(self._rows) - 1

        def remoteness(cell: Cell) -> int:
            (x, y), is_border = cell, cell[0] in (0, right) or cell[1] in (0, bottom)
            return min(abs(x - column) + abs(y - row) for column, row in spots) + _BORDER_PENALTY * is_border

        by_pair: dict[tuple[str, str], list[CellEdit]] = defaultdict(list)
        for cell in sorted(self._open, key=remoteness):
            old = self._cells[cell]
            for new in self._alphabet:
                if self._kinds[new] != self._kinds[old] and self._keeps_the_task(old, new):
                    by_pair[old, new].append(CellEdit(*cell, old, new))
        ranked = (
            (self._oddness(*pair) * (place + 1), edit)
            for pair, edits in by_pair.items()
            for place, edit in enumerate(edits)
        )
        return [edit for _, edit in sorted(ranked, key=lambda each: each[0])]

    def _holding(self, kinds: set[str]) -> list[Cell]:
        return [cell for cell, each in self._cells.items() if not kinds.isdisjoint(self._kinds[each])]

    def _helps(self, character: str) -> bool:
        return not (self._helpful - self._avatars - self.counted).isdisjoint(self._kinds[character])

    def _oddness(self, old: str, new: str) -> int:
        """Least for clearing a cell, and for putting what the win needs on bare floor."""
        if self._avatars_in(old) != self._avatars_in(new):
            return 30
        if new == self._floor:
            return 8 if self._helps(old) else 1
        is_wanted = self._helps(new) or not self.counted.isdisjoint(self._kinds[new])
        return (1 if self._helps(new) else 4 if is_wanted else 12) * (1 if old == self._floor else 3)

    def loosenings(self, options: Sequence[CellEdit], seed: int) -> Iterator[Edits]:
        """Generous sets of edits, without end: most of what is in the way goes, and what helps is added."""
        random, right, bottom = Random(seed), len(self._rows[0]) - 1, len(self._rows) - 1
        plain = [
            each for each in options if not self._avatars_in(each.old) and not self._avatars_in(each.new)
        ]
        inner = [each for each in plain if 0 < each.column < right and 0 < each.row < bottom]
        avatars = [each for each in options if self._avatars_in(each.new) and each.old == self._floor]
        lacks_avatar = not self.allows(())
        for turn in itertools.count():
            pool = plain if turn % 2 or not inner else inner
            clearable = sorted(
                {each.old for each in pool if each.new == self._floor and not self._helps(each.old)}
            )
            cleared = [each for each in clearable if turn < 4 or random.random() < 0.7]
            chosen = {each[:2]: each for each in pool if each.new == self._floor and each.old in cleared}
            for character in filter(self._helps, self._alphabet):
                spots = [each for each in inner or plain if each.new == character and each.old == self._floor]
                copies = min(len(spots), turn // 2 if turn < 4 else random.choice((0, 1, 2, 4, 8, 16)))
                chosen |= {each[:2]: each for each in random.sample(spots, copies)}
            if lacks_avatar and avatars:
                chosen |= {each[:2]: each for each in [random.choice(avatars)]}
            yield tuple(chosen.values())
