"""Reads a level, and checks that the game can build it."""

from collections import Counter
from dataclasses import replace

from counterplay.vgdl.codes import Code
from counterplay.vgdl.creation import created_types
from counterplay.vgdl.diagnostics import Reading
from counterplay.vgdl.game import Game, Level
from counterplay.vgdl.generated_level import in_the_games_characters, split_off_mapping
from counterplay.vgdl.level_margins import without_margins
from counterplay.vgdl.limits import MAX_LEVEL_CELLS, MAX_LEVEL_SIDE, MAX_LEVEL_SIZE, MAX_LEVEL_SPRITES
from counterplay.vgdl.lines import starts_game
from counterplay.vgdl.python.rows import even_rows
from counterplay.vgdl.reporter import REFERENCE_LOG_LIMIT, Reporter, UnusableError, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.text import fenced_blocks, only_block, read_lines, without_pasted_characters

_UNMAPPED_HELP = {
    "#": "`#` starts a comment, and cannot be mapped",
    ".": "use a space for an empty cell, or map it to a type: `. > floor`",
}
_LOG_HELP = (
    "map every character, and remove unknown parameters. Another dialect would allow it: "
    "--dialect py-vgdl takes an unmapped character for an empty cell"
)
_SCREEN_PIXELS = 800
_REFERENCE_SPRITE_LIMIT = 10_000


def usual_block_size(columns: int, rows: int) -> int:
    """The pixels to a cell in GVGAI, where the game does not say."""
    return max(2, _SCREEN_PIXELS // max(columns, rows))


def read_level(text: str, game: Game, *, file: str = "<level>", lenient: bool = False) -> Reading[Level]:
    """Read a level of `game`. A fault of the game that this level would meet is an error here."""
    report = Reporter(file, lenient=lenient, engine=game.python.engine if game.python else "GVGAI")
    try:
        own, lines = split_off_mapping(read_lines(text, MAX_LEVEL_SIZE, report), report)
        written, game = game, game if own is None else replace(game, mappings=own)
        lines = _cleaned(lines, game, report)
        if game.python:
            lines = even_rows(lines, report)
        elif not lenient:
            lines = without_margins(lines, report)
        rows = _rows(lines, report)
    except UnusableError:
        return report.reading(None)
    cells = _Cells(lines, rows)
    unmapped = 0 if game.python else _count_unmapped(cells, game, report)
    placed = _placed_types(cells, game, report)
    if placed.total() > MAX_LEVEL_SPRITES:
        message = f"more than the limit of {MAX_LEVEL_SPRITES:,} sprites in a level"
        report.error(Code.PAST_LIMIT, report.whole_file, message)
        return report.reading(None)
    if not lenient:
        _check_created_types(placed, game, report)
    if not game.python:
        _check_population(placed, unmapped, lines[0], game, report)
    elif not _has_avatar(tuple(placed), game):
        report.warn(Code.AVATAR_COUNT, lines[0], "the level has no avatar, so no action does anything")
    block_size = game.square_size or usual_block_size(len(rows[0]), len(rows))
    rows, added = (rows, {}) if own is None else in_the_games_characters(rows, own, written)
    return report.reading(Level(file, text, rows, block_size, unmapped, added))


class _Cells:
    """How often each character occurs, and where it first does."""

    def __init__(self, lines: list[Word], rows: tuple[str, ...]) -> None:
        self._lines, self._width = lines, len(rows[0])
        joined = "".join(rows)
        self.counts = Counter(joined.replace(" ", ""))
        self._first = dict(zip(reversed(joined), range(len(joined) - 1, -1, -1), strict=True))

    def first(self, character: str) -> Word:
        row, column = divmod(self._first[character], self._width)
        return self._lines[row].part(column, column + 1)


def _cleaned(lines: list[Word], game: Game, report: Reporter) -> list[Word]:
    if heading := next((line for line in lines if starts_game(line.text)), None):
        report.give_up(
            Code.WRONG_FILE, heading, "this is a game, not a level", "give the game first, then the level"
        )
    if report.lenient:
        return lines
    blocks = [block for block in fenced_blocks(lines) if block[0].text.strip()[0] not in game.mappings]
    blocks = [block for block in blocks if "".join(line.text for line in block[1]).strip()]
    lines = only_block(blocks, "level", report) if blocks else lines
    mapped = "".join(game.mappings)
    lines = [without_pasted_characters(line, report, keep=mapped) for line in lines]
    if not any(line.text.strip() for line in lines):
        report.give_up(Code.EMPTY_FILE, report.whole_file, "the file is empty")
    return lines


def _rows(lines: list[Word], report: Reporter) -> tuple[str, ...]:
    width = len(lines[0].text)
    if width == 0:
        report.give_up(Code.EMPTY_ROW, lines[0], "the first row is empty, so the level has no width")
    report.check_limit(max(width, len(lines)), MAX_LEVEL_SIDE, "rows or columns", report.whole_file)
    report.check_limit(width * len(lines), MAX_LEVEL_CELLS, "cells", report.whole_file)
    for line in lines:
        if line.text[width:].strip():
            message = f"the row is cut to the first row's width of {width}"
            report.warn(Code.CUT_ROW, line.part(width), message, "make every row as long as the first")
        elif not line.text:
            report.warn(Code.EMPTY_ROW, line, "an empty line counts as a row of empty cells")
    return tuple(line.text[:width].ljust(width) for line in lines)


def _count_unmapped(cells: _Cells, game: Game, report: Reporter) -> int:
    total = 0
    for character, count in cells.counts.items():
        if report.lenient and ord(character) > 0xFFFF:
            message = f"GVGAI reads {quote(character)} as two cells"
            report.error(Code.WIDE_CHARACTER, cells.first(character), message, "use another character")
        if character not in game.mappings:
            total += count
            shown = quote(character) if character.isprintable() else f"U+{ord(character):04X}"
            cell_count = "1 cell is" if count == 1 else f"{count:,} cells are"
            message = f"{shown} is not in the LevelMapping, so {cell_count} empty"
            suggestion = _UNMAPPED_HELP.get(character)
            report.warn(Code.UNMAPPED_CHARACTER, cells.first(character), message, suggestion)
    return total


def _placed_types(cells: _Cells, game: Game, report: Reporter) -> Counter[str]:
    placed: Counter[str] = Counter()
    for character, count in cells.counts.items():
        mapping = game.mappings.get(character)
        if mapping is None:
            continue
        use = f"used by {quote(character)} at {cells.first(character).location}"
        for index, name in enumerate(mapping.types):
            sprite = game.types.get(name)
            placed[name] += count
            if sprite is None:
                at = Word(name, mapping.type_locations[index])
                suggestion = report.did_you_mean(name, game.types) or "define it in the SpriteSet"
                report.error(
                    Code.UNDEFINED_TYPE, at, f"undefined sprite type {quote(name)}, {use}", suggestion
                )
            elif sprite.fault:
                report.add(replace(sprite.fault, message=f"{sprite.fault.message}, {use}"))
    return placed


def _check_created_types(placed: Counter[str], game: Game, report: Reporter) -> None:
    for name, creator in created_types(game, placed).items():
        if fault := game.types[name].fault:
            report.add(
                replace(fault, message=f"{fault.message}, and line {creator.line} creates {quote(name)}")
            )


def _check_population(placed: Counter[str], unmapped: int, top: Word, game: Game, report: Reporter) -> None:
    if placed.total() > _REFERENCE_SPRITE_LIMIT + 1:
        message = f"the level has {placed.total():,} sprites, and none is created after the first 10,001"
        report.warn(Code.SPRITE_LIMIT, top, message)
    if any(name not in game.types or game.types[name].fault for name in placed):
        return
    avatars = _count_avatars(placed, game)
    # The reference looks for players in the type order, from its second entry.
    playable = sum(avatars[name] for name in game.type_order[1:])
    if playable < game.players:
        keys = [key for key, mapping in game.mappings.items() if _has_avatar(mapping.types, game)]
        suggestion = f"place one with {quote(keys[0])}" if keys else "map a character to an avatar class"
        message = f"the level has {playable} avatar(s) for {game.players} player(s)"
        if avatars.total() > playable:
            suggestion = "a player's type must be `avatar`, or a leaf that is not the first type defined"
        report.error(Code.AVATAR_COUNT, top, message, suggestion)
    elif avatars.total() > game.players:
        message = f"the level has {avatars.total()} avatars, and only the first {game.players} will be kept"
        report.warn(Code.AVATAR_COUNT, top, message)
    logged = game.logged + unmapped + sum(game.types[name].logged for name in placed)
    logged += avatars.total() > game.players
    if logged > REFERENCE_LOG_LIMIT:
        message = f"the game ends after one tick: loading logs {logged:,} faults, and more than 25 end a game"
        report.warn(Code.LOG_LIMIT, top, message, _LOG_HELP if unmapped else "remove unknown parameters")


def _has_avatar(names: tuple[str, ...], game: Game) -> bool:
    return any(name in game.types and game.types[name].is_avatar for name in names)


def _count_avatars(placed: Counter[str], game: Game) -> Counter[str]:
    """The avatars that are created: a singleton refuses all after the first."""
    made: Counter[str] = Counter()
    for name, count in placed.items():
        sprite = game.types[name]
        if sprite.is_avatar:
            marked = [game.types[other] for other in (*sprite.ancestors, name) if game.types[other].singleton]
            if not any(made[member] for other in marked for member in other.family):
                made[name] = 1 if marked else count
    return made
