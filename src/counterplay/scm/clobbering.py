"""Keeping a local's value when what it was computed from is about to change."""

from collections.abc import Collection, Iterable

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.scm import terms
from counterplay.scm.clauses import Assignment, Birth, Each, descend
from counterplay.scm.symbolic_state import OFFERS, SymbolicState
from counterplay.scm.terms import Binder, Sort, Term


class Disturbance:
    """What is about to change. The locals that read it must first be saved in running values."""

    def __init__(self, changing: Iterable[ir.Local]) -> None:
        self._locals = set(changing)
        self._slots: set[ir.Slot] = set()
        self._born: set[str] = set()

    def add_statements(self, block: ir.Block, sprites: dict[ir.Local | None, Binder]) -> None:
        for statement in walk.statements(block):
            if isinstance(statement, ir.Store):
                binder = sprites.get(statement.sprite)
                kinds = (ir.slot_of(statement)[0], *(binder.kinds if binder else ()))
                self._slots.update((kind, statement.field.name) for kind in kinds)
            elif isinstance(statement, ir.Create):
                self._born.add(statement.sprite.kind)

    def add_items(self, body: tuple[Assignment | Birth | Each, ...]) -> None:
        for part in descend(body):
            if isinstance(part, Assignment):
                self._slots.update(part.target.detail.slots)
            elif isinstance(part, Birth):
                self._born.update(part.sprite.kinds)

    def affects(self, term: Term) -> bool:
        return any(map(self._changes, term.atoms))

    def _changes(self, atom: Term) -> bool:
        match atom.op:
            case "read":
                return not self._slots.isdisjoint(atom.detail.slots)
            case "running":
                return atom.detail in self._locals
            case "population":
                return atom.detail in self._born
            case "members":
                return not self._born.isdisjoint(atom.detail.kinds)
        return False

    def save(self, frame: SymbolicState, results: Collection[ir.Local]) -> tuple[Assignment, ...]:
        saved = []
        for local in results:
            if (value := frame.locals.get(local)) and not (value.op == "running" and value.detail is local):
                frame.locals[local] = _running(local)
                saved.append(Assignment(frame.locals[local], value))
                self._locals.add(local)
        copies: dict[Term, Term] = {}
        for local, value in frame.locals.items():
            if value is not _running(local) and self.affects(value):
                if value not in copies:
                    copies[value] = terms.running(ir.Local(local.name, local.type), value.sort)
                    saved.append(Assignment(copies[value], value))
                frame.locals[local] = copies[value]
        frame.facts = {test: value for test, value in frame.facts.items() if not self.affects(test)}
        return tuple(saved)


def _running(local: ir.Local) -> Term:
    return terms.running(local, Sort.OPTIONS if local is OFFERS else terms.sort_of(local.type))
