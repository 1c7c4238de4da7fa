"""The valid lines of a game, however broken the rest is."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from counterplay import vgdl
from counterplay.mechanisms.dialect import Dialect
from counterplay.validate.reconstruction.facts import members_of
from counterplay.validate.reconstruction.renaming import Statement
from counterplay.vgdl.limits import MAX_GAME_SIZE

_SECTIONS = ("SpriteSet", "LevelMapping", "InteractionSet", "TerminationSet")
_HEADER = re.compile(rf"\W*({'|'.join(_SECTIONS)})\W*", re.IGNORECASE)
_MOST_DROPPED = 50


@dataclass(frozen=True)
class Salvage:
    game: vgdl.Game | None
    errors: tuple[vgdl.Diagnostic, ...]
    invalid: Counter[str]
    """By section, the lines that say nothing valid."""


def salvage(text: str, truth: vgdl.Game, dialect: Dialect, *, file: str, lenient: bool) -> Salvage:
    def read(source: str, *, lenient: bool = False) -> vgdl.Reading[vgdl.Game]:
        # A GameSpace is played with the true game's values.
        shared = {
            name: value for name, value in truth.settings.items() if f"{name} >" in " ".join(source.split())
        }
        return vgdl.read_game(source, dialect.vocabulary, file=file, lenient=lenient, settings=shared)

    reading = read(text, lenient=lenient)
    errors, game = reading.errors, reading.value
    rows = _reframed(text) if errors and len(text) <= MAX_GAME_SIZE else []
    for _ in range(_MOST_DROPPED if rows else 0):
        second = read("\n".join(rows))
        fatal = [each.location.line for each in second.errors if _is_entry(rows, each.location.line)]
        if second.value or not fatal:
            if len(_valid_lines(second.value)) > len(_valid_lines(game)):
                game, text = second.value, "\n".join(_reframed(text))
            break
        rows[fatal[-1] - 1] = ""
    return Salvage(game, errors, _invalid_lines(text, game) if game else Counter())


def _is_entry(rows: list[str], line: int) -> bool:
    return 1 < line <= len(rows) and bool(rows[line - 1]) and not _HEADER.fullmatch(rows[line - 1])


def _sections(text: str) -> dict[str, list[tuple[int, str]]]:
    """The lines under each header, by number, as far as they are indented or the next header."""
    sections: dict[str, list[tuple[int, str]]] = {}
    current: list[tuple[int, str]] = []
    for number, row in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        code = row.partition("#")[0].rstrip()
        if header := _HEADER.fullmatch(code):
            name = next(each for each in _SECTIONS if each.lower() == header[1].lower())
            current = sections.setdefault(name, [])
        elif code.lstrip().startswith("```") or code.strip() == "ParameterSet":
            current = []
        elif any(map(str.isalnum, code)):
            current.append((number, code))
    return sections


def _reframed(text: str) -> list[str]:
    """The known sections under a proper heading. Only the SpriteSet keeps its nesting."""
    sections = _sections(text)
    if "SpriteSet" not in sections:
        return []
    rows = ["BasicGame"]
    for name in _SECTIONS:
        rows.append(f" {name}")
        for _, code in sections.get(name, ()):
            if name == "SpriteSet" and ">" in code:
                rows.append(f"  {code.expandtabs(4)}")
            elif name != "SpriteSet":
                rows.append(f"  {code.strip()}")
    return rows


def _valid_lines(game: vgdl.Game | None) -> set[int]:
    statements: list[Statement] = [*game.types.values(), *game.rules, *game.terminations] if game else []
    return {each.location.line for each in statements} - {0}


def _invalid_lines(text: str, game: vgdl.Game) -> Counter[str]:
    valid, sections = _valid_lines(game), _sections(text)
    return Counter(name for name, rows in sections.items() for number, _ in rows if number not in valid)


def playable(game: vgdl.Game) -> vgdl.Game:
    """Every concrete type can be placed. One that cannot be built just stands there."""
    concrete = [name for name, members in members_of(game).items() if name in members]
    types = {
        name: replace(each, class_name="Immovable", parameters={}, fault=None, is_avatar=False)
        if name in concrete and (each.fault or not each.class_name)
        else each
        for name, each in game.types.items()
    }
    everyone = vgdl.CharacterMapping(tuple(concrete), vgdl.Location(game.file, 0))
    return replace(game, types=types, mappings={**game.mappings, "": everyone})
