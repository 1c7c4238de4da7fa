"""Setting one step out as rows: cases, `where` lines, and the headings of its loops."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.expressions import COMPARISONS
from counterplay.ir.roles import Role
from counterplay.scm.algebra import all_of, as_update, conjuncts, negate, split_tests
from counterplay.scm.clauses import (
    Assignment,
    Birth,
    Clause,
    Departure,
    Each,
    EquationStep,
    Fold,
    Group,
    Item,
    Repeat,
    When,
    descend,
    terms_of,
)
from counterplay.scm.notation import Notation, Speller
from counterplay.scm.terms import FALSE, QUANTIFIERS, TRUE, Sort, Term, const, read, sprite

Row = tuple[int, str]
"""A depth of indentation, and what is written there."""

_WORTH_A_NAME, _TOO_LONG = 5, 14
_COMPARISON = 5
"""Puts a comparison in parentheses."""


class Passage(NamedTuple):
    """One equation, or one ordered fold, under the headings of the loops around it."""

    headings: tuple[Row, ...]
    rows: tuple[Row, ...]
    parts: tuple[Clause | Item, ...]


def passages(notation: Notation, step: EquationStep) -> list[Passage]:
    layout = _Layout(notation, step)
    if step.is_ordered or isinstance(step.body[0], Departure):
        return [Passage((), tuple(layout.clauses(step.body, 0)), step.body)]
    assert isinstance(step.body[0], Group)
    return list(layout.simultaneous(step.body[0].body, ()))


class _Layout:
    def __init__(self, notation: Notation, step: EquationStep) -> None:
        self._notation, self._step, self._dialect = notation, step, notation.dialect
        self._speller = Speller(notation, step)
        self._words = notation.dialect.words
        self._explained: set[Term] = set()

    def simultaneous(self, items: tuple[Item, ...], headings: tuple[Row, ...]) -> Iterator[Passage]:
        speller, outer = self._speller, dict(self._speller.named)
        for birth in (item for item in items if isinstance(item, Birth)):
            speller.enter(birth.sprite, "new_")
        # An equation may use the result of a shorter one.
        for item in sorted(items, key=lambda item: item.value.size if isinstance(item, Assignment) else inf):
            if isinstance(item, Each):
                heading = self._heading(item, len(headings))
                goes_without_saying = self._is_plain(item) and not headings
                yield from self.simultaneous(
                    item.body, headings if goes_without_saying else (*headings, *heading)
                )
                speller.leave(item.sprite)
                continue
            known, taken = dict(speller.named), speller.taken.copy()
            definitions = self._definitions(terms_of(item), _case_hints(item))
            rows = [*self._item(item, 0), *self._where(definitions, terms_of(item))]
            depth = headings[-1][0] + 1 if headings else 0
            yield Passage(headings, tuple((depth + inset, row) for inset, row in rows), (item,))
            speller.named, speller.taken = known, taken
            if isinstance(item, Assignment) and item.value.size > 3:
                speller.named[item.value] = speller.target(item.target)
        speller.named = outer

    def _is_plain(self, each: Each) -> bool:
        """An equation that names a type holds for each of its sprites, with no heading to say so."""
        has_births = any(isinstance(part, Birth) for part in descend(each.body))
        binder = each.sprite
        return each.condition is TRUE and len(binder.kinds) == 1 and not binder.control and not has_births

    def _heading(self, loop: Each | Fold, depth: int) -> list[Row]:
        binder, words = loop.sprite, self._words
        domain = self._speller.domain(binder, TRUE if binder.control else loop.condition)
        if binder.control:
            domain += "" if loop.condition is TRUE else words(", if ") + self._speller.spell(loop.condition)
            player = binder.control.key
            owner = "the player" if self._notation.structure.players == 1 else f"player {player}"
            return [(depth, words(f"for {owner}'s ") + domain + words(":"))]
        order = ", in order:" if isinstance(loop, Fold) else ":"
        return [(depth, f"{words('for each ')}{domain}{words(order)}")]

    def clauses(self, body: tuple[Clause, ...], depth: int) -> Iterator[Row]:
        words = self._words
        for clause in body:
            match clause:
                case Departure():
                    yield depth, words("The sprites that were killed or replaced leave the game.")
                case Group():
                    yield from self._group(clause.body, depth)
                case Fold():
                    yield from self._heading(clause, depth)
                    yield from self.clauses(clause.body, depth + 1)
                    self._speller.leave(clause.sprite)
                case Repeat():
                    yield depth, f"{words('while ')}{self._speller.spell(clause.condition)}{words(':')}"
                    yield from self.clauses(clause.body, depth + 1)
                case When():
                    definitions = self._definitions([clause.condition])
                    yield from self._let(definitions, [clause.condition], depth)
                    yield depth, f"{words('if ')}{self._speller.spell(clause.condition)}{words(':')}"
                    self._forget(definitions)
                    yield from self.clauses(clause.body, depth + 1)
                    if clause.otherwise:
                        yield depth, words("otherwise:")
                        yield from self.clauses(clause.otherwise, depth + 1)

    def _group(self, items: tuple[Item, ...], depth: int) -> Iterator[Row]:
        ordered = _readers_first(items)
        entries = _with_guards(ordered or items)
        terms = [term for _, item in entries if not isinstance(item, Each) for term in terms_of(item)]
        terms += dict.fromkeys(test for tests, _ in entries for test in tests)
        definitions = self._definitions(terms)
        yield from self._let(definitions, terms, depth)
        if ordered is None:
            yield depth, self._words("at once:")
            depth += 1
        # A newborn may be named before the row that creates it.
        births = [item.sprite for item in items if isinstance(item, Birth)]
        for new in births:
            self._speller.enter(new, "new_")
        yield from self._guarded(entries, depth)
        self._forget(definitions)

    def _guarded(self, entries: list[tuple[tuple[Term, ...], Item]], depth: int) -> Iterator[Row]:
        """Items that need the same test go under one `if`."""
        speller, words = self._speller, self._words
        while entries:
            shared, length = _shared_tests([tests for tests, _ in entries])
            run, item, entries = entries[:length], entries[0][1], entries[length:]
            if shared:
                yield depth, f"{words('if ')}{speller.spell(all_of(shared))}{words(':')}"
                rest = [(tuple(each for each in found if each not in shared), part) for found, part in run]
                yield from self._guarded(rest, depth + 1)
            elif isinstance(item, Each):
                yield from self._heading(item, depth)
                yield from self._group(item.body, depth + 1)
                speller.leave(item.sprite)
            else:
                yield from self._item(item, depth)

    def _item(self, item: Assignment | Birth, depth: int) -> Iterator[Row]:
        speller, words = self._speller, self._words
        if isinstance(item, Assignment):
            sign = self._dialect.signs["becomes"] if self._step.is_ordered else "="
            lead = f"{speller.target(item.target)} {sign}"
            yield from self._definition(lead, item.value, depth, item.target)
            return
        guard = (
            "" if item.condition is TRUE else f"{words('if ')}{speller.spell(item.condition)}{words(', ')}"
        )
        kind = item.sprite.kinds[0]
        yield depth, guard + words(f"a new {kind} is born, with")
        constants = []
        for field, value in item.values:
            if (kind, field.name) in self._notation.structure.unused or field.role in (
                Role.ALIVE,
                Role.PRESENT,
            ):
                continue
            lead, like = f"{speller.field(field)} =", read(None, field)
            if value.op == "const":
                constants.append(f"{lead} {speller.spell(value, like=like)}")
            else:
                yield from self._definition(lead, value, depth + 1, like)
        for start in range(0, len(constants), 4):
            yield depth + 1, words(", ").join(constants[start : start + 4])

    def _definition(self, lead: str, value: Term, depth: int, like: Term | None = None) -> Iterator[Row]:
        speller, cases, rest = self._speller, [], value
        while rest.op == "select" and rest not in speller.named and rest.sort is not Sort.OPTIONS:
            test, then, rest = rest.arguments
            if then.op == "select" and then not in speller.named:
                cases.append(
                    (
                        speller.spell(then.arguments[1], 1, like),
                        speller.spell(all_of([test, then.arguments[0]])),
                    )
                )
                then = then.arguments[2]
            cases.append((speller.spell(then, 1, like), speller.spell(test)))
        if not cases:
            yield depth, f"{lead} {speller.spell(value, _COMPARISON if value.op in COMPARISONS else 0, like)}"
        else:
            rows = self._dialect.cases(lead, [*cases, (speller.spell(rest, 1, like), "")])
            yield from ((depth, row) for row in rows)

    # Naming subterms

    def _definitions(
        self, roots: Sequence[Term], known: Mapping[Term, list[str]] | None = None
    ) -> list[Term]:
        """Name, inner first, the subterms that recur, choose in mid-formula or make a row too long."""
        speller, uses = self._speller, Counter[Term]()
        order: list[Term] = []
        inside: set[Term] = set()

        def visit(term: Term, is_a_case: bool) -> None:
            uses[term] += 1
            if not is_a_case:
                inside.add(term)
            if uses[term] == 1 and term not in speller.named:
                for place, argument in enumerate(term.arguments):
                    visit(argument, term.op == "select" and (place == 2 or (place == 1 and _splits(term))))
                order.append(term)

        for root in roots:
            visit(root, True)
        bound = {sprite(term.detail) for term in order if term.op in QUANTIFIERS}
        lengths: dict[Term, int] = {}
        chosen: dict[Term, None] = {}
        for term in order:
            nameable = [each for each in term.arguments if each in lengths and self._is_free(each, bound)]
            for part in sorted(nameable, key=lambda each: -lengths[each]):
                if _length(term, lengths) > _TOO_LONG and lengths[part] >= _WORTH_A_NAME:
                    chosen[part], lengths[part] = None, 1
            lengths[term] = _length(term, lengths)
            is_laborious = term.op in ("draw", "unit", "length") and term.size > 2
            recurs = uses[term] > 1 and (is_laborious or lengths[term] >= _WORTH_A_NAME)
            if (recurs or (term.op in ("select", "least") and term in inside)) and self._is_free(term, bound):
                chosen[term], lengths[term] = None, 1
        definitions = [term for term in order if term in chosen]
        hints = dict(known or {})
        for pair in (term for term in order if term.op == "pair"):
            for axis, part in zip("xy", pair.arguments, strict=True):
                hints[part] = [
                    f"{word}_{axis}" for word in self._step.names.get(pair, ()) if word != "choice"
                ]
        speller.named |= {term: speller.coin(term, hints.get(term, ())) for term in definitions}
        return definitions

    def _is_free(self, term: Term, bound: set[Term]) -> bool:
        """Whether a term means something outside the quantifiers around it."""
        own = {sprite(atom.detail) for atom in term.atoms if atom.op == "members"}
        return (term.atoms & bound) <= own and not any(
            atom.op == "sprite" and atom not in bound and not self._speller.knows(atom.detail)
            for atom in term.atoms
        )

    def _forget(self, definitions: Iterable[Term]) -> None:
        for term in definitions:
            self._speller.release(term)

    def _defined(self, term: Term, word: str, depth: int) -> list[Row]:
        name = self._speller.named.pop(term)
        rows = list(self._definition(f"{self._words(word)}{name} =", term, depth))
        self._speller.named[term] = name
        return rows

    def _let(self, definitions: list[Term], roots: Sequence[Term], depth: int) -> Iterator[Row]:
        yield from self._laws(roots, depth)
        for term in definitions:
            yield from self._defined(term, "let ", depth)

    def _where(self, definitions: list[Term], roots: Sequence[Term]) -> Iterator[Row]:
        for term in reversed(definitions):
            yield from self._defined(term, "where ", 1)
        yield from self._laws(roots, 1)

    def _laws(self, roots: Sequence[Term], depth: int) -> Iterator[Row]:
        draws = {atom for root in roots for atom in root.atoms if atom.op == "draw" and not atom.arguments}
        draws -= self._explained
        self._explained |= draws
        laws = set()
        for draw in draws:
            site, function = draw.detail.site, self._dialect.function
            if site.is_open:
                law = f"{function('Uniform')}[0, 1)"
            elif site.law is ir.Law.FLIP:
                odds = self._step.odds.get(site) or const(site.probability)
                law = f"{function('Bernoulli')}({self._speller.spell(odds)})"
            else:
                law = f"{function('Uniform')}(0, {self._words('...')}, {site.options - 1})"
            laws.add(f"{self._speller.noise(draw)} {self._dialect.signs['drawn']} {law}")
        return ((depth, law) for law in sorted(laws))


def _case_hints(item: Item) -> dict[Term, list[str]]:
    """A case of a variable's equation can be named after the variable."""
    if not isinstance(item, Assignment) or item.value.op != "select":
        return {}
    name = item.target.detail.field.family
    return {case: [f"new_{name}"] for case in item.value.arguments[1:]}


def _splits(choice: Term) -> bool:
    """Whether a choice's test is short enough to repeat for each case of its first branch."""
    return choice.arguments[0].size <= 3 and all(
        each.op != "select" for each in choice.arguments[1].arguments
    )


def _shared_tests(guards: Sequence[tuple[Term, ...]]) -> tuple[list[Term], int]:
    """The tests that the longest run of guards from the first has in common, and that run's length."""
    shared, length = list(guards[0]), 1
    while length < len(guards) and (common := [test for test in shared if test in guards[length]]):
        shared, length = common, length + 1
    return shared, length


def _with_guards(items: Iterable[Item]) -> list[tuple[tuple[Term, ...], Item]]:
    """Each item with the tests under which it does anything, and without them."""
    entries: list[tuple[tuple[Term, ...], Item]] = []
    for item in items:
        if isinstance(item, Birth):
            entries.append((conjuncts(item.condition), replace(item, condition=TRUE)))
        elif isinstance(item, Each):
            outer, inner = split_tests(item.sprite, item.condition)
            entries.append((conjuncts(outer), replace(item, condition=inner)))
        else:
            test, value = as_update(item.value, item.target)
            # Testing that a flag is about to change is harmless, and lets it join the `if` above.
            changes = item.target if value is FALSE else negate(item.target) if value is TRUE else None
            extra = [changes] if entries and changes and changes in entries[-1][0] else []
            entries.append((conjuncts(all_of([*extra, test])), replace(item, value=value)))
    return entries


def _length(term: Term, lengths: dict[Term, int]) -> int:
    """Roughly how many names and numbers a row needs for the term."""
    sizes = [lengths.get(each, 1) for each in term.arguments]
    if term.op == "select":
        return max(sizes[0] + sizes[1], sizes[2]) + 1
    if term.op in ("overlap", "stride", "glide", "outside"):
        return sum(sizes[::2]) + 1
    return sum(sizes) + (term.op in QUANTIFIERS) or 1


def _readers_first(items: tuple[Item, ...]) -> list[Item] | None:
    """An order in which no item reads what an earlier one has changed, if there is one."""

    def touched(item: Item) -> tuple[set[object], set[object]]:
        reads: set[object] = set()
        writes: set[object] = set()
        for part in descend((item,)):
            for atom in (atom for term in terms_of(part) for atom in term.atoms):
                reads.update(_keys(atom))
            if isinstance(part, Assignment):
                writes.update(_keys(part.target))
            elif isinstance(part, Birth):
                writes.update(part.sprite.kinds)
        return reads, writes

    waiting = [(item, *touched(item)) for item in sorted(items, key=lambda item: not isinstance(item, Birth))]
    ordered = []
    while waiting:
        harmless = (
            entry
            for entry in waiting
            if all(other is entry or entry[2].isdisjoint(other[1]) for other in waiting)
        )
        if (entry := next(harmless, None)) is None:
            return None
        ordered.append(entry[0])
        waiting = [other for other in waiting if other is not entry]
    return ordered


def _keys(atom: Term) -> Iterable[object]:
    match atom.op:
        case "read":
            return atom.detail.slots
        case "members":
            return atom.detail.kinds
        case "population":
            return [atom.detail]
    return [atom]
