"""Reads a game description."""

from collections.abc import Mapping

from counterplay.vgdl.codes import Code
from counterplay.vgdl.diagnostics import Reading
from counterplay.vgdl.foreign import DISPLAY_KEYS, warn_of_py_vgdl
from counterplay.vgdl.game import Game, Rule, Termination
from counterplay.vgdl.game_space import Setting, choose_settings
from counterplay.vgdl.interaction_set import check_rules, read_rule
from counterplay.vgdl.level_mapping import built_in_mappings, read_mapping
from counterplay.vgdl.limits import MAX_COUNTERS, MAX_SQUARE_SIZE, MAX_TERMINATIONS
from counterplay.vgdl.lines import Line, assignments, game_lines, warn_of_bare_words
from counterplay.vgdl.outline import outline
from counterplay.vgdl.parameters import Checked, Scope, check_parameters, warn_of_unknown
from counterplay.vgdl.python.game_reader import read_python_game
from counterplay.vgdl.reporter import Reporter, UnusableError
from counterplay.vgdl.sections import entries, section_headers
from counterplay.vgdl.sprite_set import read_sprite_set
from counterplay.vgdl.termination_set import read_termination
from counterplay.vgdl.values import list_entries
from counterplay.vgdl.vocabulary import Kind, Parameter, Signature, Vocabulary

_ROOT_PARAMETERS = {
    name: Parameter(name, kind)
    for name, kind in {
        "square_size": Kind.INT,
        "no_players": Kind.INT,
        "no_counters": Kind.INT,
        "obs": Kind.TYPES,
        "key_handler": Kind.TEXT,
    }.items()
}


def read_game(
    text: str,
    vocabulary: Vocabulary,
    *,
    file: str = "<game>",
    lenient: bool = False,
    settings: Mapping[str, Setting | str] | None = None,
    seed: int = 0,
) -> Reading[Game]:
    """Read a game, and report every fault in it.

    `lenient` reads exactly as the reference engine does. `settings` fixes parameters of a GameSpace by
    name; the others are drawn from `seed`.
    """
    if vocabulary.python:
        return read_python_game(text, vocabulary, file, lenient, settings or {})
    report = Reporter(file, lenient=lenient)
    try:
        lines = game_lines(text, report)
        root = outline(lines, report)
        warn_of_py_vgdl(lines, vocabulary, report)
        headers = section_headers(root, report)
        parameter_sets = [header for header in headers if header.section == "ParameterSet"]
        chosen = choose_settings(root, parameter_sets, settings or {}, seed, report)
        return report.reading(_game(text, root, headers, Scope(vocabulary, chosen, report)))
    except UnusableError:
        return report.reading(None)


def _game(text: str, root: Line, headers: list[Line], scope: Scope) -> Game:
    report = scope.report
    start = next(index for index, header in enumerate(headers) if header.section == "SpriteSet")
    sprites = read_sprite_set(headers[start], scope)
    # The sections above the SpriteSet were read before it could stop the parse.
    stopped_by_sprites, report.abandoned = report.abandoned, False
    rules: list[Rule] = []
    terminations: list[Termination] = []
    mappings = built_in_mappings(scope)
    for index, header in enumerate(headers):
        if index == start:
            if report.abandoned:
                report.error(Code.MISSING_SECTION, header.first, "the SpriteSet is skipped")
            report.abandoned = report.abandoned or stopped_by_sprites
        if header.section in ("SpriteSet", "ParameterSet"):
            continue
        if index < start and _needs_sprite_set(header, scope.vocabulary):
            message = f"the {header.section} must come after the SpriteSet"
            report.error(Code.MISPLACED_SECTION, header.first, message)
        for line in entries(header, report):
            if header.section == "InteractionSet":
                rules += read_rule(line, scope)
            elif header.section == "LevelMapping":
                read_mapping(line, mappings, scope)
            elif termination := read_termination(line, scope):
                terminations.append(termination)
                report.check_limit(len(terminations), MAX_TERMINATIONS, "terminations", line.first)
    check_rules(rules, sprites.types, report)
    if not any(header.section == "TerminationSet" and header.children for header in headers):
        message = "the game has no terminations, so only the limit on ticks can end it"
        report.warn(Code.MISSING_SECTION, root.first, message, "add a TerminationSet")

    own = _root_parameters(root, scope)
    obstacles = own.words.get("obs")
    square_size = None
    if own.values.get("square_size", -1) != -1:
        square_size = _within(own, "square_size", 1, MAX_SQUARE_SIZE, report)
    return Game(
        file=report.whole_file.location.file,
        text=text,
        types=sprites.types,
        type_order=sprites.order,
        rules=tuple(rules),
        terminations=tuple(terminations),
        mappings=mappings,
        players=_within(own, "no_players", 1, 2, report),
        counters=_within(own, "no_counters", 0, MAX_COUNTERS, report),
        square_size=square_size,
        obstacles=tuple(list_entries(obstacles.text)) if obstacles else None,
        settings=scope.settings,
        logged=report.logged,
    )


def _needs_sprite_set(header: Line, vocabulary: Vocabulary) -> bool:
    if header.section != "TerminationSet":
        return header.section == "InteractionSet" and bool(header.children)
    pairs = (word.text.partition("=") for line in header.children for word in line.words)
    keys = {key for each in vocabulary.terminations.values() for key in each.of_kind(Kind.TYPE)}
    return any(key in keys and name not in vocabulary.built_in for key, _, name in pairs)


def _root_parameters(root: Line, scope: Scope) -> Checked:
    report = scope.report
    signature = Signature(root.first.text, _ROOT_PARAMETERS)
    warn_of_bare_words(root.words[1:], report)
    checked = check_parameters(assignments(root.words[1:], report), signature, report)
    # The warning about py-vgdl covers that dialect's display settings.
    warn_of_unknown([key for key in checked.unknown if key.text not in DISPLAY_KEYS], signature, report)
    report.logged += 2 * len(checked.unknown)
    for _, name in checked.undefined_names(scope.types):
        report.warn(*scope.undefined(name))
    return checked


def _within(checked: Checked, key: str, least: int, most: int, report: Reporter) -> int:
    """The parameter's value; `least` if it is absent or out of range."""
    value = checked.values.get(key, least)
    if isinstance(value, int) and least <= value <= most:
        return value
    report.error(Code.BAD_VALUE, checked.words[key], f"`{key}` must be from {least} to {most:,}")
    return least
