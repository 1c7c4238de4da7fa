"""One tick of a few sprites, such as the avatar and a box, whatever all the others do.

The IR is cut down to what bears on them, and what each procedure does to them is worked out only once.
"""

from collections import defaultdict
from collections.abc import Iterable

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.evaluator import Snapshot
from counterplay.ir.idioms import is_world_field
from counterplay.ir.roles import Role
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.boxes import Cell
from counterplay.planning.static.partial_interpreter import (
    KIND,
    PLAYER,
    WORLD,
    Facts,
    Key,
    PartialInterpreter,
)
from counterplay.planning.static.pieces import LostTrackError, Piece, Pieces, Tick
from counterplay.planning.static.relevance import Relevance
from counterplay.planning.static.slicing import Slice

_POSE = (Role.POSITION, Role.SIZE, Role.LAST_POSITION, Role.LAST_SIZE, Role.ORIENTATION, Role.SPEED)
_EXISTENCE = (Role.ALIVE, Role.PRESENT, Role.ID)
_LONGEST_CLOCK = 3

_Frozen = frozenset[tuple[Key, ir.Value]]


class Focus:
    """For a game of one player, who has the one avatar."""

    def __init__(
        self, possible: AbstractRun, relevance: Relevance, start: Snapshot, avatars: set[str]
    ) -> None:
        self._possible, self._relevance, self._avatars = possible, relevance, avatars
        self._program = possible.program
        self._running = list(filter(possible.can_run, walk.tick_statements(self._program)))
        self._written = {ir.slot_of(each) for each in self._running if isinstance(each, ir.Store)}
        births = (each for each in self._running if isinstance(each, ir.Create))
        self._heirs = [(each.succeeds.kind, each.sprite.kind) for each in births if each.succeeds]
        self._interpreter = PartialInterpreter(possible, start, avatars, self._written, self._is_tracked)
        self.for_at_most = self._interpreter.for_at_most
        self._bodies: dict[frozenset[str], list[tuple[ir.Block, bool]]] = {}
        self._ticks: dict[tuple[Pieces, int], Tick | None] = {}
        self._procedures: dict[object, tuple[list[_Frozen], set[tuple[str, Cell]]]] = {}
        """How a procedure can end, and the cells covered on the way, by the facts that it starts with."""

    def family(self, kinds: Iterable[str]) -> frozenset[str]:
        """With all that they can become, or come from."""
        found = set(kinds)
        while more := {kind for pair in self._heirs if not found.isdisjoint(pair) for kind in pair} - found:
            found |= more
        return frozenset(found)

    def _is_tracked(self, kind: str, field: ir.Field) -> bool:
        is_clock = self._relevance.caps.get((kind, field.name), _LONGEST_CLOCK + 1) <= _LONGEST_CLOCK
        return is_clock or field.role in (*_POSE, *_EXISTENCE) or (kind, field.name) not in self._written

    def piece(self, kind: str, values: dict[str, ir.Value]) -> Piece:
        """Without what the next tick does not read, so that like sprites are equal."""
        relevance, kept = self._relevance, {}
        for field in dict.fromkeys((*self._program.kinds[kind].fields, ir.SIZE)):
            slot, value = (kind, field.name), values.get(field.name)
            is_read = slot in relevance.slots and (
                slot not in relevance.idle_only or not values.get(Role.ALIVE)
            )
            is_wanted = (is_read and field.causal) or field.role in (Role.ALIVE, Role.PRESENT, Role.SIZE)
            if (is_wanted or slot in relevance.caps) and value is not None and self._is_tracked(kind, field):
                kept[field.name] = min(value, relevance.caps[slot]) if slot in relevance.caps else value
        kept.pop(Role.POSITION, None)
        return Piece(kind, values[Role.POSITION], tuple(kept.items()))

    def tick(self, pieces: Pieces, action: int) -> Tick:
        """If the avatar is not among the pieces, this holds only so long as it touches none of them."""
        if (pieces, action) not in self._ticks:
            stop_if_abandoned()
            try:
                self._ticks[pieces, action] = self._tick(pieces, action)
            except LostTrackError:
                self._ticks[pieces, action] = None
        if (known := self._ticks[pieces, action]) is None:
            raise LostTrackError
        return known

    def _tick(self, pieces: Pieces, action: int) -> Tick:
        interpreter = self._interpreter
        paths = {frozenset(interpreter.begin_tick(pieces, action).items())}
        covered, kinds = interpreter.covered, self.family(each.kind for each in pieces if each)
        for index, (body, reads_action) in enumerate(self._pruned_tick(kinds)):
            following = set()
            for path in paths:
                key = kinds, index, path, len(pieces), reads_action and action
                if key not in self._procedures:
                    interpreter.covered = set()
                    ends = [_without_locals(each) for each in interpreter.run(body, [dict(path)])]
                    self._procedures[key] = ends, interpreter.covered
                following.update(self._procedures[key][0])
                covered |= self._procedures[key][1]
            paths = following
        outcomes = frozenset(self._between_ticks(dict(each), len(pieces)) for each in paths)
        return Tick(outcomes, frozenset(covered), frozenset(cell for _, cell in covered))

    def _between_ticks(self, facts: Facts, width: int) -> Pieces:
        records: dict[int, dict[str, ir.Value]] = defaultdict(dict)
        for key, value in facts.items():
            if isinstance(key, tuple) and key[0] != WORLD:
                records[key[0]][key[1]] = value
        pieces: list[Piece | None] = [None] * width
        for number, values in records.items():
            is_usurped = values[KIND] in self._avatars and facts.get(PLAYER) != number
            if pieces[number % width] or is_usurped:
                raise LostTrackError
            pieces[number % width] = self.piece(values[KIND], values)
        return tuple(pieces)

    def _pruned_tick(self, kinds: frozenset[str]) -> list[tuple[ir.Block, bool]]:
        """What can run and bears on sprites of these kinds, and whether it reads the action."""
        if kinds not in self._bodies:
            roots = {id(each): each for each in self._running if self._concerns(each, kinds)}
            needed = Slice(
                self._program, roots.values(), follows=lambda _: False, can_run=self._possible.can_run
            )

            def pruned(block: ir.Block) -> ir.Block:
                kept: list[ir.Statement] = []
                for each in block:
                    if walk.blocks(each) and any(walk.blocks(inner := walk.with_blocks(each, pruned))):
                        kept.append(inner)
                    elif id(each) in roots or (isinstance(each, ir.Assign | ir.Draw) and each in needed):
                        kept.append(each)
                return tuple(kept)

            bodies = filter(None, (pruned(each.body) for each in self._program.tick))
            self._bodies[kinds] = [(each, _reads_action(each)) for each in bodies]
        return self._bodies[kinds]

    def _concerns(self, statement: ir.Statement, kinds: frozenset[str]) -> bool:
        match statement:
            case ir.Store(ir.Local(kind=kind), field):
                return kind in kinds and self._is_tracked(kind, field)
            case ir.Store():
                return is_world_field(statement, Role.AVATAR) and not kinds.isdisjoint(self._avatars)
            case ir.Create(sprite):
                return sprite.kind in kinds
        return isinstance(statement, ir.Sweep)


def _reads_action(body: ir.Block) -> bool:
    return any(is_world_field(each, Role.ACTION) for each in walk.leaves_in(body))


def _without_locals(facts: Facts) -> _Frozen:
    return frozenset(each for each in facts.items() if type(each[0]) is tuple)
