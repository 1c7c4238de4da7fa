"""Reads a game description as py-vgdl and its forks do. What is fatal there is an error here."""

from collections.abc import Collection, Iterator

from counterplay.vgdl.codes import Code
from counterplay.vgdl.diagnostics import Reading
from counterplay.vgdl.game import CharacterMapping, Game, Rule, Termination
from counterplay.vgdl.limits import MAX_RULES, MAX_SQUARE_SIZE, MAX_TERMINATIONS
from counterplay.vgdl.lines import Line
from counterplay.vgdl.parameters import Scope
from counterplay.vgdl.python.outline import entries, outline, sides, two_sides
from counterplay.vgdl.python.parameters import read_strictly, written_on
from counterplay.vgdl.python.sprite_set import read_sprite_set
from counterplay.vgdl.python.values import value_of
from counterplay.vgdl.reporter import Reporter, UnusableError, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.vocabulary import PythonSyntax, Vocabulary

EDGE, ANYWHERE = "EOS", "ANY"
_RULE = "first second > effect"


def read_python_game(
    text: str, vocabulary: Vocabulary, file: str, lenient: bool, settings: Collection[str]
) -> Reading[Game]:
    syntax = vocabulary.python
    assert syntax is not None
    report = Reporter(file, lenient=lenient, engine=syntax.engine)
    try:
        root = outline(text, report)
        for name in settings:
            message = f"there is no setting {quote(name)}, since {syntax.engine} has no GameSpace"
            report.error(Code.BAD_SETTING, root.first, message)
        return report.reading(_game(text, root, syntax, Scope(vocabulary, {}, report)))
    except UnusableError:
        return report.reading(None)


def _game(text: str, root: Line, syntax: PythonSyntax, scope: Scope) -> Game:
    report = scope.report
    if not (lines := entries(root, "SpriteSet", report)):
        report.give_up(Code.MISSING_SECTION, root.first, "the game has no SpriteSet")
    types, order = read_sprite_set(lines, scope)
    is_sound = all(types[name].class_name for name in order)
    if syntax.needs_avatar and is_sound and not any(each.is_avatar for each in types.values()):
        message = f"{syntax.engine} takes its actions from an avatar class, and the game has none"
        report.error(Code.AVATAR_COUNT, lines[0].first, message, "define `avatar > MovingAvatar`")
    rules = [rule for line in entries(root, "InteractionSet", report) for rule in _rule(line, syntax, scope)]
    report.check_limit(sum(len(rule.partners) for rule in rules), MAX_RULES, "rules", report.whole_file)
    endings = [each for line in entries(root, "TerminationSet", report) for each in _termination(line, scope)]
    report.check_limit(len(endings), MAX_TERMINATIONS, "terminations", report.whole_file)
    if not entries(root, "TerminationSet", report):
        message = "the game has no terminations, so it never ends by itself"
        report.warn(Code.MISSING_SECTION, root.first, message, "add a TerminationSet")
    nowhere = report.whole_file.location
    mappings = {key: CharacterMapping((name,), nowhere, (nowhere,)) for key, name in syntax.mappings}
    for line in entries(root, "LevelMapping", report):
        _read_mapping(line, mappings, scope)
    return Game(
        file=nowhere.file,
        text=text,
        types=types,
        type_order=order,
        rules=tuple(rules),
        terminations=tuple(endings),
        mappings=mappings,
        players=1,
        counters=0,
        square_size=_block_size(root, syntax, scope),
        obstacles=None,
        settings={},
        logged=0,
        python=syntax,
    )


def _block_size(root: Line, syntax: PythonSyntax, scope: Scope) -> int:
    pair = written_on(root.words[1:], scope).get("block_size")
    if syntax.block_size or not pair:
        return syntax.block_size or 1
    if isinstance(size := value_of(pair.value.text), int) and 1 <= size <= MAX_SQUARE_SIZE:
        return int(size)
    scope.report.error(Code.BAD_VALUE, pair.value, f"`block_size` must be from 1 to {MAX_SQUARE_SIZE:,}")
    return 1


def _rule(line: Line, syntax: PythonSyntax, scope: Scope) -> Iterator[Rule]:
    report, effects = scope.report, scope.vocabulary.effects
    if len(sides(line)) == 1:
        report.warn(Code.MISSING_ARROW, line.first, "the rule has no `>` and is ignored", f"write `{_RULE}`")
        return
    if not (found := two_sides(line, _RULE, report)):
        return
    (first, *seconds), words = found
    if not words or "=" in words[0].text:
        report.error(
            Code.BAD_RULE, line.first, "the first word after `>` must be an effect", f"write `{_RULE}`"
        )
        return
    effect, *rest = words
    if not (signature := effects.get(effect.text)):
        suggestion = report.did_you_mean(effect.text, effects)
        report.error(Code.UNKNOWN_EFFECT, effect, f"unknown effect {quote(effect.text)}", suggestion)
        return
    read = read_strictly(written_on(rest, scope), signature, effect, scope)
    if not seconds:
        report.warn(Code.BAD_RULE, first, "the rule names one type, so it does nothing", f"write `{_RULE}`")
    partners = tuple(word.text for word in seconds if _is_partner(word, syntax, scope))
    if not _is_defined(first, scope):
        return
    forgiven = {ANYWHERE, EDGE} if syntax.forgives_edge_rules else {ANYWHERE}
    for fault in read.faults:
        (report.warn if forgiven.issuperset(partners) else report.refuse)(*fault)
    if partners:
        yield Rule(
            effect.text,
            read.values,
            first.text,
            tuple(name for name in partners if name not in (EDGE, ANYWHERE)),
            partners.count(EDGE),
            False,
            line.first.location,
            signature,
            partners,
            read.faults[0][2] if read.faults else "",
        )


def _is_partner(word: Word, syntax: PythonSyntax, scope: Scope) -> bool:
    if word.text == ANYWHERE and not syntax.has_any:
        scope.report.error(Code.BAD_RULE, word, f"{syntax.engine} crashes on a rule with `{ANYWHERE}`")
    return word.text in (EDGE, ANYWHERE) or _is_defined(word, scope)


def _is_defined(name: Word, scope: Scope) -> bool:
    if name.text not in scope.types:
        code, at, message, suggestion = scope.undefined(name)
        scope.report.warn(code, at, f"{message}, which matches no sprite", suggestion)
    return name.text in scope.types


def _termination(line: Line, scope: Scope) -> Iterator[Termination]:
    name, report, known = line.first, scope.report, scope.vocabulary.terminations
    if not (signature := known.get(name.text)):
        suggestion = report.did_you_mean(name.text, known) or f"the terminations are {', '.join(known)}"
        report.error(Code.UNKNOWN_TERMINATION, name, f"unknown termination {quote(name.text)}", suggestion)
        return
    read = read_strictly(written_on(line.words[1:], scope), signature, name, scope)
    for fault in read.faults:
        report.error(*fault)
    if not read.faults:
        yield Termination(name.text, read.values, name.location, signature)


def _read_mapping(line: Line, mappings: dict[str, CharacterMapping], scope: Scope) -> None:
    """An undefined type is an error only in a level that uses the character."""
    report = scope.report
    if not (found := two_sides(line, "character > type", report)):
        return
    (key, *strays), names = found
    if strays or len(key.text) > 1:
        report.error(Code.LONG_KEY, key, "a level character is one character")
        return
    types = tuple(name.text for name in names)
    if (earlier := mappings.get(key.text)) and earlier.location.line and earlier.types != types:
        message = f"{quote(key.text)} is mapped again, which replaces line {earlier.location.line}"
        report.warn(Code.DEFINED_TWICE, key, message)
    for name in (name for name in names if name.text not in scope.types):
        code, at, message, suggestion = scope.undefined(name)
        report.warn(code, at, f"{message} in a mapping", suggestion)
    mappings[key.text] = CharacterMapping(types, key.location, tuple(name.location for name in names))
