"""The SpriteSet. Only its leaves are types; an inner name is a group, which stands for those below it."""

from collections.abc import Iterator
from dataclasses import replace

from counterplay.vgdl.codes import Code
from counterplay.vgdl.definitions import Definition, missing_class, unbuildable
from counterplay.vgdl.game import SpriteType
from counterplay.vgdl.limits import MAX_NESTING, MAX_TYPES
from counterplay.vgdl.lines import Assignments, Line
from counterplay.vgdl.parameters import Scope, warn_of_unknown
from counterplay.vgdl.python.outline import two_sides
from counterplay.vgdl.python.parameters import read_parameters, written_on
from counterplay.vgdl.reporter import Fault, quote


def read_sprite_set(lines: list[Line], scope: Scope) -> tuple[dict[str, SpriteType], tuple[str, ...]]:
    """Every name, and those of the types in file order."""
    definitions, report = list(_definitions(lines, None, scope)), scope.report
    leaves: dict[str, Definition] = {}
    for each in (each for each in definitions if each.is_leaf):
        if (first := leaves.setdefault(each.name.text, each)) is not each:
            message = f"{quote(each.name.text)} is already defined, on line {first.name.location.line}"
            report.error(Code.DEFINED_TWICE, each.name, message)
    # A name that a type shares with a group means the type.
    named = {each.name.text: leaves.get(each.name.text, each) for each in definitions}
    report.check_limit(len(named), MAX_TYPES, "sprite types", report.whole_file)
    scope.types, types = named, {}
    for id_, (name, each) in enumerate(named.items()):
        ancestors = tuple(other for other in each.ancestors if other not in leaves)
        below = () if each.is_leaf else (leaf for leaf in leaves if name in leaves[leaf].ancestors)
        family = (*ancestors, name, *below)
        blank = SpriteType(id_, name, None, {}, ancestors, family, False, 0, each.name.location)
        types[name] = _typed(blank, each, scope) if each.is_leaf else unbuildable(blank, _group_fault(each))
    return types, tuple(leaves)


def _group_fault(group: Definition) -> Fault:
    message = f"{quote(group.name.text)} is a group, and only its types can be made"
    return Code.MISSING_CLASS, group.name, message, None


def _definitions(lines: list[Line], above: Definition | None, scope: Scope) -> Iterator[Definition]:
    report, classes = scope.report, scope.vocabulary.sprite_classes
    for line in lines:
        if not (found := two_sides(line, "name > Class", report)):
            continue
        (name, *strays), words = found
        if strays:
            report.error(Code.STRAY_WORD, strays[0], "a type's name is one word")
        class_word = words.pop(0) if words and "=" not in words[0].text else None
        if class_word and class_word.text not in classes:
            suggestion = (
                report.did_you_mean(class_word.text, classes) or "write it, and pass --mechanisms FILE"
            )
            report.error(
                Code.UNKNOWN_CLASS, class_word, f"unknown class {quote(class_word.text)}", suggestion
            )
        own = Definition(name, class_word, written_on(words, scope), (), not line.children)
        if above:
            inherited = {key: pair for key, pair in above.written.items() if key != "singleton"}
            ancestors = (*above.ancestors, above.name.text)
            own = replace(
                own,
                class_word=class_word or above.class_word,
                written=inherited | own.written,
                ancestors=ancestors,
            )
        report.check_limit(len(own.ancestors) + 1, MAX_NESTING, "levels of nesting", name)
        if not own.is_leaf and "singleton" in own.written:
            message = "`singleton` does nothing on a group"
            report.warn(Code.UNREAD_PARAMETER, own.written["singleton"].key, message, "write it on each type")
        yield own
        yield from _definitions(line.children, own, scope)


def _typed(blank: SpriteType, definition: Definition, scope: Scope) -> SpriteType:
    name, class_word, report = definition.name, definition.class_word, scope.report
    if class_word is None:
        report.error(*missing_class(name))
    if class_word is None or not (signature := scope.vocabulary.sprite_classes.get(class_word.text)):
        return blank
    read = read_parameters(definition.written, signature, name, scope)
    warn_of_unknown([key for key in read.unknown if key.text != "id"], signature, report)
    if signature.quirks.fatal:
        message = f"{report.engine} crashes when a {signature.name} is {signature.quirks.fatal}"
        read.faults.insert(0, (Code.FATAL_CLASS, class_word, message, "use another class"))
    read.faults += _fatal_keys(definition.written, scope)
    for fault in read.faults:
        report.warn(*fault)
    sprite = replace(
        blank,
        class_name=signature.name,
        parameters=read.values,
        singleton=bool(read.values.get("singleton")),
        is_avatar=signature.is_avatar,
        signature=signature,
    )
    return unbuildable(sprite, read.faults[0]) if read.faults else sprite


def _fatal_keys(written: Assignments, scope: Scope) -> Iterator[Fault]:
    syntax, engine = scope.vocabulary.python, scope.report.engine
    if "id" in written:
        yield Code.BAD_VALUE, written["id"].key, f"{engine} crashes on the parameter `id`", "leave it out"
    if syntax and syntax.needs_image_folder and "img" in written and "/" not in written["img"].value.text:
        message = f"{engine} crashes on an `img` with no folder"
        yield Code.BAD_VALUE, written["img"].value, message, "write it as in img=colors/RED"
