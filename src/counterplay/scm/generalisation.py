"""One step for a family of types whose turns differ only in constants, by anti-unification."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from counterplay.ir import nodes as ir
from counterplay.ir.roles import OWN_TURNS
from counterplay.scm import terms
from counterplay.scm.clauses import Assignment, Birth, Departure, EquationStep, Group, Repeat, When, descend
from counterplay.scm.terms import QUANTIFIERS, Binder, Chance, Parameter, Sort, Term
from counterplay.vgdl import Game

_Part = TypeVar("_Part")


class Family(NamedTuple):
    members: tuple[EquationStep, ...]
    step: EquationStep
    """It stands for them all, and has the last one's number."""
    parameters: tuple[Parameter, ...]


class _UnlikeError(Exception):
    """The steps differ in more than constants."""


def families_of(steps: Sequence[EquationStep], program: ir.Program, game: Game) -> Iterator[Family]:
    """The longest runs of steps that one step can stand for."""
    start = 0
    while start < len(steps):
        family = None
        with suppress(_UnlikeError):
            for stop in range(start + 2, len(steps) + 1):
                family = _Generaliser(tuple(steps[start:stop]), program, game).family()
        yield from [family] if family else []
        start += len(family.members) if family else 1


def _same(values: Sequence[Any]) -> None:
    if any(each != values[0] for each in values):
        raise _UnlikeError


class _Generaliser:
    """Each method takes what stands at one place in each member, and gives what stands for all of them."""

    def __init__(self, members: tuple[EquationStep, ...], program: ir.Program, game: Game) -> None:
        self._members, self._game = members, game
        self._kinds = tuple(each.kind for each in members)
        self._fields = {each.family for kind in self._kinds if kind for each in program.kinds[kind].fields}
        self._binders: dict[tuple[Binder, ...], Binder] = {}
        self._terms: dict[tuple[Term, ...], Term] = {}
        self._running: dict[Term, tuple[Term, ...]] = {}
        self._parameters: dict[tuple[ir.Value, ...], Term] = {}
        self._odds: dict[ir.Site, Term] = {}
        self._own: Binder | None = None

    def family(self) -> Family:
        members = self._members
        _same([each.phase for each in members])
        if members[0].phase not in OWN_TURNS or len(set(self._kinds)) < len(members):
            raise _UnlikeError
        body = self._parts([each.body for each in members])
        self._require_independence(body)
        names = {
            term: members[0].names[each[0]]
            for each, term in self._terms.items()
            if each[0] in members[0].names
        }
        step = replace(members[-1], body=body, names=names, span=len(members), odds=self._odds)
        return Family(members, step, tuple(each.detail for each in self._parameters.values()))

    def _require_independence(self, body: tuple[Any, ...]) -> None:
        """No member may read what another has set, since one mark could not say which value that is."""
        written = {
            slot
            for part in descend(body)
            if isinstance(part, Assignment) and part.target.op == "read"
            for slot in part.target.detail.slots
        }
        for term in self._terms.values():
            if (
                term.op == "read"
                and term.detail.sprite is not self._own
                and written.intersection(term.detail.slots)
            ):
                raise _UnlikeError

    def _parts(self, bodies: Sequence[tuple[_Part, ...]]) -> tuple[_Part, ...]:
        _same([len(each) for each in bodies])
        return tuple(self._part(parts) for parts in zip(*bodies, strict=True))

    def _part(self, parts: tuple[Any, ...]) -> Any:
        _same([type(each) for each in parts])
        first = parts[0]

        def each(name: str) -> tuple[Any, ...]:
            return tuple(getattr(part, name) for part in parts)

        match first:
            case Departure():
                return first
            case Group():
                return Group(self._parts(each("body")))
            case Assignment():
                lines = frozenset[int]().union(*each("lines"))
                return Assignment(self._term(each("target")), self._term(each("value")), lines)
            case Birth():
                _same([[field.name for field, _ in values] for values in each("values")])
                new, condition = self._binder(each("sprite")), self._term(each("condition"))
                columns = zip(*each("values"), strict=True)
                values = (
                    (column[0][0], self._term(tuple(value for _, value in column))) for column in columns
                )
                return Birth(new, condition, first.line, tuple(values))
            case When():
                condition = self._term(each("condition"))
                return When(condition, self._parts(each("body")), self._parts(each("otherwise")))
            case Repeat():
                return Repeat(self._term(each("condition")), self._parts(each("body")))
        binder = self._binder(each("sprite"))
        return type(first)(binder, self._term(each("condition")), self._parts(each("body")))

    def _binder(self, binders: tuple[Binder, ...]) -> Binder:
        if binders not in self._binders:
            _same([(each.old_only, each.control, each.other_than is None) for each in binders])
            rivals = tuple(each.other_than for each in binders if each.other_than)
            binder = replace(binders[0], other_than=self._binder(rivals) if rivals else None)
            if self._own is None and [each.kinds for each in binders] == [(kind,) for kind in self._kinds]:
                binder = self._own = replace(binder, kinds=self._kinds)
            else:
                _same([each.kinds for each in binders])
            self._binders[binders] = binder
        return self._binders[binders]

    def _optional(self, binders: Sequence[Binder | None]) -> Binder | None:
        _same([each is None for each in binders])
        return binders[0] and self._binder(tuple(filter(None, binders)))

    def _term(self, alike: tuple[Term, ...]) -> Term:
        if alike not in self._terms:
            self._terms[alike] = self._general(alike)
        return self._terms[alike]

    def _general(self, alike: tuple[Term, ...]) -> Term:
        _same([(each.op, len(each.arguments)) for each in alike])
        first, details = alike[0], tuple(each.detail for each in alike)
        detail = first.detail
        if first.op == "const" and len(set(alike)) > 1:
            return self._parameter(
                details, Sort.REAL if Sort.REAL in {each.sort for each in alike} else first.sort
            )
        if first.op == "running":
            _same([self._running.setdefault(first, alike), alike])
        elif first.op == "read":
            _same([each.field.name for each in details])
            return terms.read(self._optional([each.sprite for each in details]), detail.field)
        elif first.op == "draw":
            detail = self._chance(details)
        elif first.op in QUANTIFIERS:
            detail = self._binder(details)
        else:
            _same(details)
        arguments = zip(*(each.arguments for each in alike), strict=True)
        return terms.make(first.op, tuple(map(self._term, arguments)), detail, first.sort)

    def _chance(self, chances: Sequence[Chance]) -> Chance:
        sites = [each.site for each in chances]
        _same([(each.label, each.law, each.options, each.is_open) for each in sites])
        if len(set(odds := tuple(each.probability for each in sites))) > 1:
            self._odds[sites[0]] = self._parameter(odds, Sort.REAL)
        owner = self._binder(tuple(each.owner for each in chances))
        return Chance(sites[0], owner, self._optional([each.partner for each in chances]))

    def _parameter(self, values: tuple[ir.Value, ...], sort: Sort) -> Term:
        """It is named after a VGDL parameter that has these values, if there is one."""
        if self._own is None or sort is Sort.OPTIONS:
            raise _UnlikeError
        if values not in self._parameters:
            written = [self._game.types[kind].parameters for kind in self._kinds]
            fitting = (name for name in written[0] if tuple(each.get(name) for each in written) == values)
            name = next(
                (each for each in fitting if each not in self._fields), f"c{len(self._parameters) + 1}"
            )
            self._parameters[values] = terms.make("parameter", (), Parameter(name, self._own, values), sort)
        return self._parameters[values]
