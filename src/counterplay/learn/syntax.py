"""Clauses and whole theories as VGDL."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from counterplay.learn.theory import Clause, Named, Rule, Types
from counterplay.vgdl.values import DIRECTIONS
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Signature

Speller = Callable[[Types], str]
"""Gives the name of a type, or of the family of several."""

DIRECTION_NAMES = {pair: name for name, pair in reversed(DIRECTIONS.items())}
_LISTS = (Holds.TYPES, Holds.RESOURCES)


def _word(value: Any, is_list: bool, spell: Speller) -> str:
    if isinstance(value, Named):
        return ",".join(spell((each,)) for each in value) if is_list else spell(value)
    if isinstance(value, tuple):
        return DIRECTION_NAMES[value]
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def settings_text(clause: Clause, signature: Signature, spell: Speller) -> list[str]:
    """Those that name types come first."""
    ordered = sorted(clause.parameters, key=lambda each: not isinstance(each[1], Named))
    words = []
    for key, value in ordered:
        if key == signature.quirks.gathers:
            words += [
                f"{key.removesuffix('s')}{number}={spell((each,))}" for number, each in enumerate(value, 1)
            ]
        else:
            words.append(f"{key}={_word(value, signature.parameters[key].kind in _LISTS, spell)}")
    return words


def clause_text(clause: Clause, signatures: Mapping[str, Signature], spell: Speller) -> str:
    return " ".join([clause.name, *settings_text(clause, signatures[clause.name], spell)])


def rule_text(rule: Rule, effects: Mapping[str, Signature], spell: Speller) -> str:
    return f"{spell((rule.first,))} {spell((rule.second,))} > {clause_text(rule.effect, effects, spell)}"


def families_named(clauses: Iterable[tuple[Clause, Signature]]) -> list[Types]:
    """The sets of types that these clauses need one name for."""
    found = (
        tuple(value)
        for clause, signature in clauses
        for key, value in clause.parameters
        if isinstance(value, Named) and len(value) > 1 and signature.parameters[key].kind not in _LISTS
    )
    return list(dict.fromkeys(found))


def game_text(header: str, sections: Mapping[str, Sequence[str]]) -> str:
    blocks = ("\n        ".join([f"    {name}", *lines]) for name, lines in sections.items() if lines)
    return header + "\n" + "\n\n".join(blocks) + "\n"
