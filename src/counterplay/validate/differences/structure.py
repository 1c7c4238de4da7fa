"""The edges, equations and starting values that only one of two games has."""

import re
from difflib import SequenceMatcher

from counterplay.mechanisms.line_names import line_free
from counterplay.model import Model
from counterplay.scm.equations import Equation
from counterplay.validate.differences.result import Edge, Start

# A rule that is added renumbers the later steps, and changes which version of a variable is the last.
_VERSIONS = re.compile(r"⁽[⁰¹²³⁴⁵⁶⁷⁸⁹]+⁾|'|\s")


def edges_apart(first: Model, second: Model) -> tuple[tuple[Edge, ...], tuple[Edge, ...]]:
    def edges(model: Model) -> dict[tuple[str, str], Edge]:
        spell = line_free(model.game)
        return {
            (spell(source), spell(target)): Edge(source, target, tuple(lines))
            for source, target, lines in model.graph().edges(data="lines")
        }

    ours, theirs = edges(first), edges(second)
    return (
        tuple(edge for ends, edge in ours.items() if ends not in theirs),
        tuple(edge for ends, edge in theirs.items() if ends not in ours),
    )


def equations_apart(first: Model, second: Model) -> tuple[tuple[Equation, ...], tuple[Equation, ...]]:
    """An equation that has moved to another place in the tick is listed for both games."""

    def equations(model: Model) -> tuple[list[Equation], list[str]]:
        spell = line_free(model.game)
        in_steps = [each for each in model.equations() if each.step]
        # The order in which types are counted means nothing.
        in_steps.sort(key=lambda each: each.mechanism if each.mechanism.endswith(" is counted") else "")
        return in_steps, [spell(f"{each.variables} {_VERSIONS.sub('', each.text)}") for each in in_steps]

    (ours, our_texts), (theirs, their_texts) = equations(first), equations(second)
    matcher = SequenceMatcher(None, our_texts, their_texts, autojunk=False)
    spans = [span for span in matcher.get_opcodes() if span[0] != "equal"]
    return (
        tuple(each for _, start, stop, _, _ in spans for each in ours[start:stop]),
        tuple(each for _, _, _, start, stop in spans for each in theirs[start:stop]),
    )


def starts_apart(first: Model, second: Model) -> tuple[Start, ...]:
    """Speed, health and the like are variables, so a change to one shows in no equation."""
    ours, theirs = first.program.kinds, second.program.kinds
    return tuple(
        Start(f"{name}.{field.name}", kind.start_value(field), theirs[name].start_value(field))
        for name, kind in ours.items()
        if name in theirs
        for field in kind.fields
        if field.observed
        and field in theirs[name].fields
        and kind.start_value(field) != theirs[name].start_value(field)
    )
