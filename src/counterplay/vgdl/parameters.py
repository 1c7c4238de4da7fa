"""Checks the parameters of a line against the signature of its class, effect or termination."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from counterplay.vgdl import values
from counterplay.vgdl.codes import Code
from counterplay.vgdl.game import Value
from counterplay.vgdl.game_space import Setting
from counterplay.vgdl.limits import MAX_LIST_ENTRIES
from counterplay.vgdl.lines import Assignment, Assignments
from counterplay.vgdl.reporter import Fault, Reporter, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.vocabulary import Kind, Parameter, Signature, Vocabulary

NAME_KINDS = (Kind.TYPE, Kind.TYPES, Kind.RESOURCE, Kind.RESOURCES)

_INTEGER_LISTS = (*values.SCORE_KEYS, "counter", "counterElse", "limits")
_READERS_NAMED = 4
_WANTED = {
    Kind.INT: "a whole number",
    Kind.REAL: "a number",
    Kind.WHOLE_REAL: "a whole number",
    Kind.BOOL: "True or False",
    Kind.DIRECTION: "UP, DOWN, LEFT or RIGHT",
    Kind.COLOUR: "one of GVGAI's colours",
}


@dataclass
class Scope:
    """What the lines of a game are read against."""

    vocabulary: Vocabulary
    settings: Mapping[str, Setting]
    report: Reporter
    types: Collection[str] = ()
    ignored_types: dict[str, str] = field(default_factory=dict)
    """Why a name that the SpriteSet seems to define is not defined."""

    def undefined(self, name: Word) -> Fault:
        suggestion = (
            self.ignored_types.get(name.text)
            or self.report.did_you_mean(name.text, self.types)
            or "define it in the SpriteSet"
        )
        return Code.UNDEFINED_TYPE, name, f"undefined sprite type {quote(name.text)}", suggestion


@dataclass
class Checked:
    """The parameters that take effect, with the words that they were read from."""

    signature: Signature
    values: dict[str, Value] = field(default_factory=dict)
    words: dict[str, Word] = field(default_factory=dict)
    unknown: list[Word] = field(default_factory=list)

    def missing(self) -> list[Parameter]:
        return [p for p in self.signature.parameters.values() if p.required and p.name not in self.values]

    def undefined_names(self, types: Collection[str]) -> Iterator[tuple[str, Word]]:
        for key, word in self.words.items():
            kind = self.signature.parameters[key].kind
            if kind in NAME_KINDS:
                names = entry_words(word) if kind in (Kind.TYPES, Kind.RESOURCES) else [word]
                yield from ((key, name) for name in names if name.text not in types)


def check_parameters(written: Assignments, signature: Signature, report: Reporter) -> Checked:
    """Keep the known parameters whose values are of the right kind. Unknown keys are left to the caller."""
    checked = Checked(signature)
    for key, pair in written.items():
        if _stands_for_stype(key, written, signature) and not report.lenient:
            message = f"{quote(key)} is read as {quote('s' + key)}; GVGAI would not know it"
            report.warn(Code.TYPE_FOR_STYPE, pair.key, message)
            key = f"s{key}"
        parameter = signature.parameters.get(key)
        if parameter is None:
            checked.unknown.append(pair.key)
            continue
        report.check_limit(pair.value.text.count(",") + 1, MAX_LIST_ENTRIES, "entries in a list", pair.value)
        value = values.stored_value(key, pair.value.text, parameter.kind)
        if value is None:
            _warn_of_kind(pair, parameter, report)
            continue
        checked.values[key], checked.words[key] = value, pair.value
        _check_list(key, pair.value, parameter.kind, report)
    return checked


def warn_of_unknown(keys: list[Word], signature: Signature, report: Reporter) -> None:
    for key in keys:
        message = f"{signature.name} has no parameter {quote(key.text)}, so it is ignored"
        known = [name for name in signature.parameters if name not in signature.unread]
        report.warn(Code.UNKNOWN_PARAMETER, key, message, report.did_you_mean(key.text, known))


def warn_of_unread(
    written: Assignments, signature: Signature, peers: Mapping[str, Signature], report: Reporter
) -> None:
    """`peers` are all the classes, effects or terminations."""
    for key in (key for key in written if key in signature.unread):
        readers = [name for name, each in peers.items() if key in each.parameters and key not in each.unread]
        named = ", ".join(readers[:_READERS_NAMED]) + " and others" * (len(readers) > _READERS_NAMED)
        message = f"{signature.name} accepts {quote(key)} and never reads it, so it does nothing"
        suggestion = f"it is read by {named}" if readers else "leave it out"
        report.warn(Code.UNREAD_PARAMETER, written[key].key, message, suggestion)


def missing_parameter(signature: Signature, key: str, at: Word) -> Fault:
    kind = signature.parameters[key].kind
    wanted = "value" if kind is Kind.TEXT else kind.value
    return Code.MISSING_PARAMETER, at, f"{signature.name} needs {quote(key)}", f"add {key}= and the {wanted}"


def entry_words(word: Word) -> list[Word]:
    entries, start = [], 0
    for entry in values.list_entries(word.text):
        entries.append(word.part(start, start + len(entry)))
        start += len(entry) + 1
    return entries


def _stands_for_stype(key: str, written: Assignments, signature: Signature) -> bool:
    """Some printings of arXiv 2609.05459 lose the first letter of `stype`."""
    meant = f"s{key}"
    return key.startswith("type") and meant in signature.parameters and meant not in written


def _warn_of_kind(pair: Assignment, parameter: Parameter, report: Reporter) -> None:
    key, text = parameter.name, pair.value.text
    wanted = _WANTED.get(parameter.kind, "a name")
    suggestion = None
    if key == "physicstype":
        wanted = "GRID or CONT"
    elif key in values.PER_PLAYER_FLAGS:
        wanted = "True or False for each player"
    elif key in _INTEGER_LISTS:
        wanted, suggestion = "a comma list of whole numbers", f"a lone number needs a comma: {key}={text},"
    elif parameter.kind in (Kind.DIRECTION, Kind.COLOUR):
        names = values.COLOURS if parameter.kind is Kind.COLOUR else values.DIRECTIONS
        suggestion = report.did_you_mean(text, names)
    elif parameter.kind is Kind.REAL and values.parse_real(text.replace(",", ".")) is not None:
        suggestion = f"write {text.replace(',', '.')}"
    message = f"{quote(key)} takes {wanted}, so {quote(text)} is ignored"
    report.warn(Code.WRONG_KIND, pair.value, message, suggestion)


def _check_list(key: str, word: Word, kind: Kind, report: Reporter) -> None:
    if kind is not Kind.TEXT:
        return
    for entry in entry_words(word):
        if key in _INTEGER_LISTS and values.parse_int(entry.text) is None:
            message = f"{quote(key)} takes whole numbers, so {quote(entry.text)} counts as 0"
            report.warn(Code.WRONG_KIND, entry, message)
        elif key in values.PER_PLAYER_FLAGS and values.parse_bool(entry.text) is None:
            message = f"{quote(key)} takes True or False, so {quote(entry.text)} counts as False"
            report.warn(Code.WRONG_KIND, entry, message)
