"""The SpriteSet: ids, inheritance, families and the order of types."""

from dataclasses import dataclass, replace

from counterplay.vgdl.codes import Code
from counterplay.vgdl.definitions import Definition, missing_class, unbuildable
from counterplay.vgdl.foreign import unknown_name
from counterplay.vgdl.game import SpriteType
from counterplay.vgdl.game_space import substituted
from counterplay.vgdl.limits import MAX_NESTING, MAX_TYPES, MAX_WORDS_IN_LINE
from counterplay.vgdl.lines import Assignments, Line, assignments, last_bare_word
from counterplay.vgdl.parameters import (
    Checked,
    Scope,
    check_parameters,
    missing_parameter,
    warn_of_unknown,
    warn_of_unread,
)
from counterplay.vgdl.reporter import Fault, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.values import list_entries


@dataclass(frozen=True)
class SpriteSet:
    types: dict[str, SpriteType]
    order: tuple[str, ...]


def read_sprite_set(header: Line, scope: Scope) -> SpriteSet:
    tree = _Tree(scope)
    tree.define(header.children, (), None, {})
    scope.types = tree.definitions
    types = {
        name: _built_in(id_, name, scope) if definition is None else _sprite_type(id_, definition, tree)
        for id_, (name, definition) in enumerate(tree.definitions.items())
    }
    classes, built_in = scope.vocabulary.sprite_classes, scope.vocabulary.built_in
    last = [name for name, each in built_in.items() if classes[each.class_name].is_avatar]
    return SpriteSet(types, (*(name for name in tree.leaves if name not in last), *last))


class _Tree:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.definitions: dict[str, Definition | None] = dict.fromkeys(scope.vocabulary.built_in)
        self.leaves = dict.fromkeys(scope.vocabulary.built_in)
        self.singletons: set[str] = set()
        self.families: dict[Word, tuple[str, ...]] = {}
        """By the word that defines each, since a name can be defined again beneath itself."""

    def define(
        self, lines: list[Line], ancestors: tuple[str, ...], above: Word | None, inherited: Assignments
    ) -> list[str]:
        """Define sibling lines and their subtrees; return the names in file order."""
        report = self.scope.report
        names = []
        for index, line in enumerate(lines):
            name = line.first
            if line.section != "SpriteSet":
                report.give_up(Code.MISPLACED_SECTION, name, "the section header is inside the SpriteSet")
            if line.arrow is None:
                self._ignore(lines[index:])
                break
            report.check_limit(len(ancestors) + 1, MAX_NESTING, "levels of nesting", name)
            own_class = last_bare_word(line.words[1:], "class", report)
            if above and own_class and own_class.text != above.text:
                self._warn_of_masking(own_class, above)
            own = assignments(line.words[1:], report)
            if "singleton" in own and own["singleton"].value.text.lower() == "true":
                self.singletons.add(name.text)
            definition = Definition(name, above or own_class, inherited | own, ancestors, not line.children)
            report.check_limit(len(definition.written), MAX_WORDS_IN_LINE, "parameters of a type", name)
            self._register(definition)
            path = (*ancestors, name.text)
            below = self.define(line.children, path, own_class or above, definition.written)
            self.families[name] = (*path, *(each for each in dict.fromkeys(below) if each not in path))
            names += [name.text, *below]
        return names

    def _register(self, definition: Definition) -> None:
        name, report = definition.name, self.scope.report
        if earlier := self.definitions.get(name.text):
            message = f"{quote(name.text)} is defined again, which replaces line {earlier.name.location.line}"
            report.warn(Code.DEFINED_TWICE, name, message)
        self.definitions[name.text] = definition
        report.check_limit(len(self.definitions), MAX_TYPES, "sprite types", name)
        if definition.is_leaf:
            self.leaves.pop(name.text, None)
            self.leaves[name.text] = None

    def _warn_of_masking(self, own: Word, above: Word) -> None:
        self.scope.report.warn(
            Code.MASKED_CLASS,
            own,
            f"{quote(own.text)} is masked: the class is {quote(above.text)}, from line {above.location.line}",
            "an ancestor's class wins; leave it off the ancestor, or move this type out",
        )

    def _ignore(self, lines: list[Line]) -> None:
        first = lines[0].first
        lost = "it and the types after it at its depth are" if len(lines) > 1 else "it is"
        message = f"the line has no `>`, so {lost} ignored"
        self.scope.report.warn(Code.MISSING_ARROW, first, message, "write `name > Class`")
        pending = list(lines)
        while pending:
            line = pending.pop()
            pending += line.children
            reason = f"its definition is ignored, because line {first.location.line} has no `>`"
            self.scope.ignored_types[line.first.text] = reason


def _built_in(id_: int, name: str, scope: Scope) -> SpriteType:
    given, location = scope.vocabulary.built_in[name], scope.report.whole_file.location
    signature = scope.vocabulary.sprite_classes[given.class_name]
    sprite = SpriteType(id_, name, given.class_name, given.parameters, (), (name,), False, 0, location)
    return replace(sprite, is_avatar=signature.is_avatar, signature=signature)


def _sprite_type(id_: int, definition: Definition, tree: _Tree) -> SpriteType:
    scope = tree.scope
    name, class_word, report = definition.name, definition.class_word, scope.report
    classes = scope.vocabulary.sprite_classes
    family, singleton = tree.families[name], name.text in tree.singletons
    sprite = SpriteType(id_, name.text, None, {}, definition.ancestors, family, singleton, 0, name.location)
    if class_word is None:
        return _incomplete(sprite, missing_class(name), definition, scope)
    if class_word.text not in classes:
        suggestion = report.did_you_mean(class_word.text, classes)
        unknown = unknown_name(class_word, "class", Code.UNKNOWN_CLASS, suggestion, scope.vocabulary)
        report.refuse(*unknown)
        return unbuildable(sprite, unknown)

    signature = classes[class_word.text]
    checked = check_parameters(substituted(definition.written, scope.settings), signature, report)
    if definition.is_leaf:
        warn_of_unknown(checked.unknown, signature, report)
        warn_of_unread(definition.written, signature, classes, report)
    if signature.quirks.read_twice and not report.abandoned:
        report.logged += len(checked.unknown)
    _check_names(definition, checked, scope)
    sprite = replace(
        sprite,
        class_name=signature.name,
        parameters=checked.values,
        logged=len(checked.unknown),
        is_avatar=signature.is_avatar,
        signature=signature,
    )
    for parameter in checked.missing():
        lack = missing_parameter(signature, parameter.name, name)
        sprite = _incomplete(sprite, lack, definition, scope)
    return sprite


def _incomplete(sprite: SpriteType, fault: Fault, definition: Definition, scope: Scope) -> SpriteType:
    """A mere grouping of other types is not warned of."""
    if definition.is_leaf:
        scope.report.warn(*fault)
    return unbuildable(sprite, fault)


def _check_names(definition: Definition, checked: Checked, scope: Scope) -> None:
    report, signature, name = scope.report, checked.signature, definition.name
    for key, undefined in checked.undefined_names(scope.types):
        if key in signature.quirks.looked_up_early:
            report.abandon(*scope.undefined(undefined))
        else:
            is_harmless = key in signature.quirks.may_be_undefined
            (report.warn if is_harmless else report.refuse)(*scope.undefined(undefined))
    if not definition.is_leaf:
        return
    for key in (each for each in signature.quirks.expected if each not in checked.values):
        report.warn(*missing_parameter(signature, key, name))
    values = dict.fromkeys(signature.quirks.itself_by_default, name.text) | checked.values
    for key in (
        key for key, each in signature.parameters.items() if each.creates and not signature.is_avatar
    ):
        if name.text in list_entries(str(values.get(key, ""))):
            message = f"{quote(name.text)} creates its own type, which stops the game with a fault"
            report.warn(Code.SPAWNS_ITSELF, name, message, f"give it the `{key}` of another type")
