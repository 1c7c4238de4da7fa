"""Levels as GVGAI's generators save them: a LevelMapping of their own, and then a LevelDescription."""

from itertools import count

from counterplay.vgdl.codes import Code
from counterplay.vgdl.game import CharacterMapping, Game
from counterplay.vgdl.reporter import Reporter, quote
from counterplay.vgdl.source import Word

_MAPPING, _DESCRIPTION = "LevelMapping", "LevelDescription"
_SPARE = 0xE000
"""Where Unicode's characters for private use begin."""

Mappings = dict[str, CharacterMapping]


def split_off_mapping(lines: list[Word], report: Reporter) -> tuple[Mappings | None, list[Word]]:
    """The level's own mappings, if it has any, and its rows."""
    texts = [line.text.strip().lstrip("\ufeff") for line in lines]
    if next(filter(None, texts), "") != _MAPPING:
        return None, lines
    start = texts.index(_MAPPING)
    if _DESCRIPTION not in texts:
        report.give_up(
            Code.WRONG_FILE, lines[start], f"a level's own {_MAPPING} needs a {_DESCRIPTION} after it"
        )
    end, mappings = texts.index(_DESCRIPTION), {}
    for line, text in zip(lines[start + 1 : end], texts[start + 1 : end], strict=True):
        if not text:
            continue
        if not text[1:].lstrip().startswith(">"):
            report.give_up(Code.MISSING_ARROW, line, "this is no mapping", "write `character > type`")
        names = tuple(text[1:].partition(">")[2].split())
        mappings[text[0]] = CharacterMapping(names, line.location, (line.location,) * len(names))
    if not any(texts[end + 1 :]):
        report.give_up(Code.EMPTY_FILE, lines[end], f"no row follows {quote(_DESCRIPTION)}")
    return mappings, lines[end + 1 :]


def in_the_games_characters(
    rows: tuple[str, ...], own: Mappings, game: Game
) -> tuple[tuple[str, ...], Mappings]:
    """The rows again, and the mappings of the spare characters that stand for what the game has none for."""
    known = {each.types: key for key, each in reversed(list(game.mappings.items()))} | {(): " "}
    spare = (each for each in map(chr, count(_SPARE)) if each not in game.mappings)
    added: Mappings = {}
    for each in own.values():
        if each.types not in known:
            known[each.types] = next(spare)
            added[known[each.types]] = each
    written = {key: known[each.types] for key, each in own.items()}
    return tuple("".join(written.get(each, " ") for each in row) for row in rows), added
