"""A theory's lines, each with its evidence and its rivals, and what the theory does not know."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

from counterplay.learn.conclusions import Conclusion
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.induction import Induction
from counterplay.learn.theory import unordered
from counterplay.learn.writing import Writer


@dataclass(frozen=True)
class Finding:
    """One claim of a theory."""

    line: str
    """As VGDL, about single types."""
    basis: str
    """`seen`; `analogy`, from kindred types; or `conjecture`, a way of winning that nothing has refuted."""
    evidence: int
    """A class's changes, a rule's contacts, or the ends of episodes that a termination explains."""
    rivals: tuple[str, ...] = ()
    """Other lines that explain all that was seen just as well."""


@dataclass(frozen=True)
class Findings:
    """What stands behind a theory."""

    types: tuple[Finding, ...]
    rules: tuple[Finding, ...]
    terminations: tuple[Finding, ...]
    unknown: tuple[tuple[str, str], ...]
    """The pairs that never met, although one of the two moves or is created."""
    unexplained: int
    """Of the ticks that were kept as examples, those that the theory has wrong."""
    examples: int

    def to_json(self) -> dict[str, object]:
        """The same as plain data."""
        return asdict(self)


def findings_of(induction: Induction, conclusion: Conclusion, writer: Writer) -> Findings:
    theory, history, search = conclusion.theory, induction.history, induction.search
    induction.forget_rivals()
    types = (
        Finding(
            writer.type(kind, clause),
            "seen",
            history.events[kind],
            tuple(writer.type(kind, each.clause) for each in fit.rivals)
            if (fit := induction.fits.get(kind))
            else (),
        )
        for kind, clause in theory.types.items()
    )
    rules = []
    for rule in theory.rules:
        if rule in conclusion.analogies:
            rules.append(Finding(writer.rule(rule), "analogy", 0))
            continue
        fired = sum(any(each[0] == rule for each in verdict.fired) for verdict in search.verdicts.values())
        contacts = max(induction.evidence.met[unordered(*rule.pair)], fired)
        rules.append(
            Finding(writer.rule(rule), "seen", contacts, tuple(map(writer.rule, induction.rivals(rule))))
        )
    others = tuple(map(writer.ending, conclusion.conjectures[1:]))
    endings = (
        Finding(writer.ending(each), "seen", conclusion.explained[each])
        if each in conclusion.explained
        else Finding(writer.ending(each), "conjecture", 0, others)
        for each in theory.endings
    )
    unknown = ((writer.spell((one,)), writer.spell((other,))) for one, other in _unmet(induction, conclusion))
    return Findings(
        tuple(types), tuple(rules), tuple(endings), tuple(unknown), search.errors, len(search.verdicts)
    )


def _unmet(induction: Induction, conclusion: Conclusion) -> Iterator[tuple[str, str]]:
    history, avatars = induction.history, conclusion.theory.avatars
    lively = {
        kind for kind, tracks in history.tracks.items() if any(each.moves or each.start for each in tracks)
    }
    lively |= set(avatars)
    for one, other in itertools.combinations_with_replacement([*history.tracks, EDGE], 2):
        is_possible = (one != other or history.most[one] > 1) and not (one in avatars and other in avatars)
        if is_possible and {one, other} & lively and unordered(one, other) not in conclusion.met:
            yield one, other


def notes_on(conclusion: Conclusion) -> Mapping[object, str]:
    """Comments for the lines that nothing has shown."""
    notes: dict[object, str] = {each: "by analogy" for each in conclusion.analogies if each.second != CLOCK}
    return notes | dict.fromkeys(conclusion.conjectures[:1], "a conjecture: no win has shown it")
