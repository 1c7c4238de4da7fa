"""The LevelMapping: the sprite types that each level character stands for."""

from counterplay.vgdl.codes import Code
from counterplay.vgdl.game import CharacterMapping
from counterplay.vgdl.lines import Line
from counterplay.vgdl.parameters import Scope
from counterplay.vgdl.reporter import quote

_FORM = "write `character > type`"


def built_in_mappings(scope: Scope) -> dict[str, CharacterMapping]:
    location, built_in = scope.report.whole_file.location, scope.vocabulary.built_in
    return {each.character: CharacterMapping((name,), location) for name, each in built_in.items()}


def read_mapping(line: Line, mappings: dict[str, CharacterMapping], scope: Scope) -> None:
    """Add the line to `mappings`. An undefined type is an error only in a level that uses the character."""
    key, report = line.first, scope.report
    if len(line.words) == 1:
        report.warn(Code.MISSING_ARROW, key, "the mapping has no `>` and is ignored", _FORM)
        return
    character, names = key.text[0], line.words[2:]
    if len(key.text) > 1:
        message = "a level character is one character, so only the first of this word counts"
        report.warn(Code.LONG_KEY, key, message, f"the line maps {quote(character)}")
    if line.arrow != 1:
        message = f"the mapping has no `>` in second place, so {quote(line.words[1].text)} is skipped"
        report.warn(Code.MISSING_ARROW, line.words[1], message, _FORM)
    earlier = mappings.get(character)
    types = tuple(name.text for name in names)
    if earlier and earlier.location.line and earlier.types != types:
        message = f"{quote(character)} is mapped again, which replaces line {earlier.location.line}"
        report.warn(Code.DEFINED_TWICE, key, message)
    for name in names:
        if name.text not in scope.types:
            code, at, message, suggestion = scope.undefined(name)
            report.warn(code, at, f"{message} in a mapping", suggestion)
    mappings[character] = CharacterMapping(types, key.location, tuple(name.location for name in names))
