"""Spelling terms in the game's own names."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from counterplay._support.words import OUTCOMES
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.scm.clauses import Assignment, EquationStep, descend
from counterplay.scm.dependence import Structure
from counterplay.scm.spelling import RUNNING, Mark, Text
from counterplay.scm.terms import NO_OPTIONS, TRUE, Binder, Sort, Table, Term, read
from counterplay.scm.variables import NOISE, Variable, variable_of

_LOOSEST, _NOT, _SUM, _ATOM = 0, 3, 5, 8
_LEVELS = {"or": 1, "and": 2, "add": _SUM, "sub": _SUM, "mul": 6, "div": 6, "remainder": 6}
_LEVELS |= dict.fromkeys(["eq", "ne", "lt", "le", "gt", "ge"], 4)
_CONSTANTS = {"block": "B", "cell": "cell", "screen": "screen"}
_PLAIN_NAMES = {Sort.TRUTH: "condition", Sort.OPTIONS: "options", Sort.WHOLE: "value", Sort.REAL: "value"}


class Notation:
    """What is spelt alike in all of a game's equations. It notes the words that need explaining."""

    def __init__(self, structure: Structure, dialect: Text) -> None:
        self.structure, self.dialect = structure, dialect
        self.used: set[str] = set()
        self.described: dict[str, str] = {}
        self.tables: dict[Table, str] = {}
        self._writers: dict[ir.Slot, list[int]] = defaultdict(list)
        for step in structure.steps:
            for part in descend(step.body):
                if isinstance(part, Assignment) and part.target.op == "read":
                    for slot in part.target.detail.slots:
                        self._writers[slot].append(step.number)
        self.departure = next(step.number for step in structure.steps if step.name == "sweep")

    def mark(self, slots: Iterable[ir.Slot], step: int) -> Mark:
        """The mark for the value that some fields have once a step is over."""
        numbers = [number for slot in slots for number in self._writers.get(slot, ())]
        latest = max((number for number in numbers if number <= step), default=0)
        return None if latest and max(numbers) <= step else latest

    def note(self, field: ir.Field) -> None:
        """Keep a field for the glossary."""
        self.used.add(f".{field.family}")
        if field.description:
            self.described[field.family] = field.description

    def writes(self, step: EquationStep, slots: Iterable[ir.Slot]) -> bool:
        return any(step.number in self._writers.get(slot, ()) for slot in slots)

    def family_of(self, binder: Binder) -> str | None:
        return self.structure.families.name(binder.kinds)

    def table(self, table: Table) -> str:
        if table not in self.tables:
            number = 1 + sum(each.name == table.name for each in self.tables)
            self.tables[table] = self.dialect.function(table.name, number)
        return self.tables[table]

    def number(self, value: ir.Value) -> str:
        if isinstance(value, bool):
            return self.dialect.words(str(value).lower())
        if isinstance(value, tuple):
            return f"({', '.join(map(self.number, value))})"
        if value == 2**31 - 1 or math.isinf(value):
            return ("-" if value < 0 else "") + self.dialect.signs["infinity"]
        return str(int(value)) if float(value).is_integer() and abs(value) < 1e15 else repr(value)


class Speller:
    """Spells the terms of one equation."""

    def __init__(self, notation: Notation, step: EquationStep) -> None:
        self._notation, self._dialect, self._step = notation, notation.dialect, step
        self.named: dict[Term, str] = {}
        """The terms that go by a name."""
        self._sprites: dict[Binder, str] = {}
        self.taken = {self._dialect.name(name) for name in notation.structure.game.types}

    def coin(self, term: Term, hints: Iterable[str] = ()) -> str:
        """A new name for a term: the mechanism's own word for it, where it has one."""
        words = (each.strip("_") for each in (*self._step.names.get(term, ()), *hints))
        word = next((each for each in words if each != "choice"), _plain_name(term))
        name = next(
            each for number in count(1) if (each := self._dialect.name(word, number)) not in self.taken
        )
        self.taken.add(name)
        return name

    def release(self, term: Term) -> None:
        self.taken.discard(self.named.pop(term))

    def enter(self, binder: Binder, prefix: str = "") -> str:
        """Name a binder after its type, and spell what it ranges over. `leave` frees the name."""
        dialect, family = self._dialect, self._notation.family_of(binder)
        union = f" {dialect.signs['union']} ".join(map(dialect.words, binder.kinds))
        stems = [prefix + family, f"other_{family}"] if family else ["sprite", "other"]
        choices = [
            dialect.name(stems[0]),
            *(dialect.name(stems[1], n) for n in range(1, len(self._sprites) + 2)),
        ]
        name = self._sprites[binder] = next(each for each in choices if each not in self._sprites.values())
        domain = name if family else f"{name} {dialect.signs['in']} {union}"
        rival = binder.other_than
        if rival in self._sprites and rival and not set(rival.kinds).isdisjoint(binder.kinds):
            domain += f" {dialect.signs['ne']} {self._sprites[rival]}"
        return domain

    def leave(self, binder: Binder) -> None:
        """Free a binder's name, and those of the sprites that were born inside its loop."""
        while self._sprites.popitem()[0] is not binder:
            pass

    def knows(self, binder: Binder) -> bool:
        return binder in self._sprites

    def _sprite(self, binder: Binder) -> str:
        return self._sprites.get(binder) or self._dialect.name(self._notation.family_of(binder) or "sprite")

    def field(self, field: ir.Field) -> str:
        """A field of the sprite under discussion."""
        self._notation.note(field)
        return self._dialect.variable(Variable("", "", field.name), "", 0)

    def target(self, place: Term) -> str:
        return self.spell(place) if place.op == "running" else self._read(place, self._step.number)

    def spell(self, term: Term, context: int = _LOOSEST, like: Term | None = None) -> str:
        """`like` is a variable whose kind of value this is, which gives a constant its name."""
        if term in self.named:
            return self.named[term]
        text, level = self.unfold(term, like)
        return f"({text})" if level < context else text

    def unfold(self, term: Term, like: Term | None = None) -> tuple[str, int]:
        """The term's outermost operation spelt out, with how tightly it binds."""
        dialect, signs, arguments = self._dialect, self._dialect.signs, term.arguments
        match term.op:
            case _ if term.sort is Sort.OPTIONS and term.op != "running":
                return self._options(term)
            case "const":
                return self._constant(term.detail, like), _ATOM
            case "read":
                return self._read(term, self._step.number - self._step.span), _ATOM
            case "running":
                self.named[term] = self.coin(term, [term.detail.name])
                return self.named[term], _ATOM
            case "parameter":
                name, owner, _ = term.detail
                return dialect.variable(Variable("", "", name), self._sprite(owner), 0), _ATOM
            case "population":
                return self._population(term.detail), _ATOM
            case "draw" if not arguments:
                return self.noise(term), _ATOM
            case "draw":
                return self._call("pick", [self.spell(arguments[0]), self.noise(term)]), _ATOM
            case "lookup":
                table, index = term.detail, arguments[0]
                if index.op == "read" and index.detail.field.role is Role.ACTION:
                    table = table._replace(labels=ACTIONS[: len(table.entries)])
                return f"{self._notation.table(table)}({self.spell(index)})", _ATOM
            case "exists" | "count" | "sum" | "least":
                return self._quantified(term)
            case "select":
                test, then, otherwise = (self.spell(each, 1, like) for each in arguments)
                return f"{then}{dialect.words(' if ')}{test}{dialect.words(' else ')}{otherwise}", _LOOSEST
            case "not" if arguments[0].op == "exists" and arguments[0] not in self.named:
                return signs["not"] + self.spell(arguments[0]), _LOOSEST
            case "not":
                return signs["not"] + self.spell(arguments[0], _ATOM), _NOT
            case "neg":
                return "-" + self.spell(arguments[0], _ATOM), _SUM
            case "x" | "y":
                return dialect.part(self.spell(arguments[0], _ATOM), term.op), _ATOM
            case "pair":
                return f"({', '.join(map(self.spell, arguments))})", _ATOM
            case "abs" | "length":
                self._notation.used.add(term.op)
                return dialect.forms[term.op].format(body=self.spell(arguments[0])), _ATOM
            case op if op in _LEVELS:
                return self._infix(term)
        return self._function(term), _ATOM

    def _constant(self, value: ir.Value, like: Term | None) -> str:
        field = like.detail.field if like and like.op == "read" else None
        by_role: dict[Role | None, dict[int, str]] = {
            Role.ACTION: dict(enumerate(ACTIONS)),
            Role.OUTCOME: OUTCOMES,
        }
        names = by_role.get(field and field.role, {})
        if field and field.holds_type:
            names = {each.id: name for name, each in self._notation.structure.game.types.items()}
        return self._dialect.words(names[value]) if value in names else self._notation.number(value)

    def _read(self, place: Term, step: int) -> str:
        binder, field = place.detail
        if field.per_level:
            self._notation.used.add(field.name)
            return (
                "B" if field.name == "block" else self._dialect.words(_CONSTANTS.get(field.name, field.name))
            )
        if field == ir.ID and self._notation.structure.program.kinds[binder.kinds[0]].is_sprite:
            return self._sprites[binder]
        variable = variable_of(("", field.name), self._notation.structure.players)
        self._notation.note(field)
        if binder:
            variable, owner = Variable("", "", field.name), self._sprites[binder]
        else:
            owner = variable.type and self._dialect.name(variable.type)
            if variable.role is Role.AVATAR:
                name = field.name.replace("avatar", "avatar_of_player")
                variable = Variable(
                    "", "", "players_avatar" if self._notation.structure.players == 1 else name
                )
        is_running = self._step.is_ordered and self._notation.writes(self._step, place.detail.slots)
        mark = RUNNING if is_running else self._notation.mark(place.detail.slots, step)
        return self._dialect.variable(variable, owner, mark)

    def noise(self, draw: Term) -> str:
        site, owner, partner = draw.detail
        self._notation.used.add(f".{NOISE}")
        name = self._dialect.variable(Variable("", "", f"{NOISE}.{site.label}"), self._sprite(owner), 0)
        return f"{name}({self._sprite(partner)})" if partner else name

    def _population(self, kind: str) -> str:
        domain = self._dialect.name(kind)
        if self._step.number > self._notation.departure:
            presence = self._notation.structure.program.kinds[kind].presence.name
            mark = self._notation.mark([(kind, presence)], self._step.number)
            stays = self._dialect.variable(Variable("", "", presence), domain, mark)
            domain = self._dialect.forms["such that"].format(domain=domain, body=stays)
        self._notation.used.add("count")
        return self._dialect.forms["count"].format(domain=domain)

    def domain(self, binder: Binder, condition: Term) -> str:
        domain = self.enter(binder)
        if condition is TRUE:
            return domain
        return self._dialect.forms["such that"].format(domain=domain, body=self.spell(condition, 1))

    def _quantified(self, term: Term) -> tuple[str, int]:
        condition, *rest = term.arguments
        form = "gather" if term.sort is Sort.OPTIONS else term.op
        self._notation.used.add(form)
        domain = self.domain(term.detail, TRUE if form == "exists" else condition)
        body = self.spell(rest[0] if rest else condition, 1) if form != "count" else ""
        self.leave(term.detail)
        text = self._dialect.forms[form].format(domain=domain, body=body)
        if form == "least" and not (rest[1].op == "const" and rest[1].detail >= 2**31 - 1):
            text = self._call("min", [self.spell(rest[1]), text])
        return text, _LOOSEST if form == "exists" else _ATOM

    def _options(self, term: Term) -> tuple[str, int]:
        pieces: list[str] = []
        singles: list[str] = []
        for part in (*self._joined(term), None):
            test, option = TRUE, part
            if part and part.op == "select" and part.arguments[2] is NO_OPTIONS:
                test, option = part.arguments[:2]
            if option and option.op == "option" and (part is term or part not in self.named):
                condition = "" if test is TRUE else self._dialect.words(" if ") + self.spell(test, 1)
                singles.append(self.spell(option.arguments[0], 1) + condition)
                continue
            if singles or (not part and not pieces):
                pieces.append(f"[{', '.join(singles)}]")
                singles = []
            if part:
                pieces.append(self._option_list(part) if part is term else self.spell(part, _ATOM))
        return f" {self._dialect.signs['join']} ".join(pieces), _ATOM if len(pieces) == 1 else _SUM

    def _option_list(self, term: Term) -> str:
        if term.op == "sum":
            condition, entry = term.arguments
            if condition is TRUE and entry.op == "option" and entry.arguments == (read(term.detail, ir.ID),):
                return f"[{self._dialect.words('every ' + ', then every '.join(term.detail.kinds))}]"
            return self._quantified(term)[0]
        test, then, otherwise = (self.spell(each, 1) for each in term.arguments)
        return f"({then}{self._dialect.words(' if ')}{test}{self._dialect.words(' else ')}{otherwise})"

    def _joined(self, term: Term) -> Iterator[Term]:
        for part in term.arguments if term.op == "add" else () if term is NO_OPTIONS else (term,):
            yield from self._joined(part) if part.op == "add" and part not in self.named else (part,)

    def _infix(self, term: Term) -> tuple[str, int]:
        op, (first, *rest) = term.op, term.arguments
        level = _LEVELS[op]
        self._notation.used.add(op)
        if op == "add" and (amount := _negated(rest[0])) and rest[0] not in self.named:
            factor = [self.spell(each, 7) for each in rest[0].arguments[1:]]
            scale = [] if amount == 1 and factor else [self._notation.number(amount)]
            product = f" {self._dialect.signs['mul']} ".join([*scale, *factor])
            return f"{self.spell(first, level)} - {product}", level
        # Logic is parenthesised in full, so that nobody has to recall whether `and` binds tighter.
        inner = _NOT if op in ("and", "or") else level
        texts = [
            self.spell(first, inner + (level == 4)),
            *(self.spell(each, inner + (level > _NOT), first) for each in rest),
        ]
        return f" {self._dialect.signs[op]} ".join(texts), level

    def _function(self, term: Term) -> str:
        name, arguments = term.op, term.arguments

        def is_cell(size: Term) -> bool:
            return size.op == "read" and size.detail.field.name == "cell"

        if name == "overlap" and is_cell(arguments[1]) and is_cell(arguments[3]):
            name, arguments = "touch", arguments[::2]
        elif name in ("stride", "glide"):
            arguments = arguments[:1]
        elif name == "outside":
            name, arguments = (
                ("off_screen", arguments[:1]) if is_cell(arguments[1]) else (name, arguments[:2])
            )
        return self._call(name, map(self.spell, arguments))

    def _call(self, name: str, arguments: Iterable[str]) -> str:
        self._notation.used.add(name)
        return f"{self._dialect.function(name)}({', '.join(arguments)})"


def _plain_name(term: Term) -> str:
    cases = term.arguments[1:] if term.op == "select" else ()
    return "direction" if any(each.op == "lookup" for each in cases) else _PLAIN_NAMES[term.sort]


def _negated(term: Term) -> float | None:
    """The size of a negative constant, or of a product's negative first factor."""
    factor = term.arguments[0] if term.op == "mul" else term
    is_negative = factor.op == "const" and not isinstance(factor.detail, tuple) and factor.detail < 0
    return -factor.detail if is_negative else None
