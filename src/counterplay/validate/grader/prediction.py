"""Playing one tick of a candidate's rules from a state of the true game.

The Python evaluator does it: for a hundred ticks that is quicker than making machine code.
"""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Evaluator, Record, Snapshot
from counterplay.ir.idioms import moved_kinds
from counterplay.ir.roles import Role
from counterplay.ir.routes import Routes
from counterplay.mechanisms.line_names import line_free
from counterplay.model import Model
from counterplay.validate.grader.changes import Change, changes
from counterplay.validate.grader.transitions import Transition
from counterplay.vgdl import Game

_FEW = 4
_Cell = tuple[int, int]


class Predictor:
    """`game` must already use the true game's names."""

    def __init__(self, truth: Model, game: Game) -> None:
        self._truth, self._game, self._book = truth, game, truth.compiled.dialect.rulebook(game)
        self._program = program = truth.compiled.dialect.stage(self._book)
        self._mobile = moved_kinds(each for step in program.tick for each in walk.statements(step.body))
        plan, kinds = truth.arena.plan, program.kinds
        self._routes = truth.arena.routes or Routes([[True] * plan.columns] * plan.rows)
        # A type that the candidate lacks is played by the nearest ancestor that it has, or else not at all.
        self._stand_ins = {
            name: stand_in
            for name, each in truth.game.types.items()
            if (stand_in := next((kind for kind in (name, *each.ancestors[::-1]) if kind in kinds), None))
        }
        self._type_ids = {
            each.id: game.types[name].id for name, each in truth.game.types.items() if name in game.types
        }
        true_spelling, spelling = line_free(truth.game), line_free(game)
        true_names = {true_spelling(each.name): each.name for each in truth.program.globals}
        self._copied = {
            each.name: true_names[spelling(each.name)]
            for each in program.globals
            if spelling(each.name) in true_names and each.role is not Role.SWITCH
        }

    def predict(self, transition: Transition) -> Counter[Change]:
        before = self._transplanted(transition.before)
        after = before.copy()
        evaluator = _IndexedEvaluator(self._program, after, self._routes, self._mobile)
        evaluator.tick(transition.actions[: self._game.players])
        return changes(before, after)

    def _transplanted(self, true: Snapshot) -> Snapshot:
        state = Snapshot.empty(self._program)
        state.seed_key, world = true.seed_key, state.world.values
        world |= {name: true.world.values[source] for name, source in self._copied.items()}
        for name, group in true.groups.items():
            if kind := self._stand_ins.get(name):
                state.groups[kind] += (self._adopted(each, kind, world["time"]) for each in group)
        for group in state.groups.values():
            group.sort(key=lambda each: each.values["id"])
        state.groups |= dict(self._timers(true))
        return state

    def _adopted(self, sprite: Record, name: str, time: int) -> Record:
        """A variable that still has the true game's starting value gets the candidate's."""
        kind, true_kind, true = (
            self._program.kinds[name],
            self._truth.program.kinds[sprite.kind],
            sprite.values,
        )
        guesses = {"last_position": true["position"], "last_size": true["size"]}
        guesses |= {"is_new": False} if time else {}
        values = {"size": true["size"]}
        for field in kind.fields:
            key = field.name
            if key not in true:
                values[key] = guesses.get(key, kind.start_value(field))
            elif true[key] == true_kind.start_value(field):
                values[key] = kind.start_value(field)
            elif field.holds_type:
                values[key] = self._type_ids.get(true[key], kind.start_value(field))
            else:
                values[key] = true[key]
        return Record(name, values)

    def _timers(self, true: Snapshot) -> Iterator[tuple[str, list[Record]]]:
        """A timer that both games have goes on as it stands. Another has run since the level started."""
        shared = {(rule.site, rule.traits): rule.queue for rule in self._truth.compiled.book.timers}
        time = true.world.values["time"]
        for number, rule in enumerate(self._book.timers):
            assert rule.queue is not None
            kind = self._program.kinds[rule.queue.name]
            blank = {each.name: kind.start_value(each) for each in kind.fields}
            if queue := shared.get((rule.site, rule.traits)):
                yield kind.name, [Record(kind.name, blank | each.values) for each in true.groups[queue.name]]
            elif rule.timed:
                period = rule.traits.timer
                due = 0 if rule.traits.nextExecution == -1 else max(period, 0)
                if due < time and rule.traits.repeating and period > 0:
                    due = time + (due - time) % period
                entry = Record(kind.name, blank | {"id": 2**30 + number, "due": due})
                yield kind.name, [entry] if due >= time else []


class _IndexedEvaluator(Evaluator):
    """Finds the sprites that no rule moves by their cells, and not by trying all pairs."""

    def __init__(self, program: ir.Program, state: Snapshot, routes: Routes, mobile: set[str]) -> None:
        super().__init__(program, state, routes)
        self._mobile, self._block = mobile, state.world.values["block"]
        self._grid = functools.cache(self._build_grid)

    def _cells(self, corner: _Cell, size: _Cell) -> Iterator[tuple[int, ...]]:
        block = self._block
        return itertools.product(
            *(range(at // block, (at + side - 1) // block + 1) for at, side in zip(corner, size, strict=True))
        )

    def _build_grid(self, kind: str, population: int, newest: int) -> dict[tuple[int, ...], list[int]]:
        """`population` and `newest` only tell the cache when the sprites have changed."""
        grid = defaultdict(list)
        for index, sprite in enumerate(self.state.groups[kind]):
            for cell in self._cells(sprite.values["position"], sprite.values["size"]):
                grid[cell].append(index)
        return grid

    def touching(self, loop: ir.ForTouching) -> list[tuple[ir.Arm, Record]]:
        overlap, subject, found = OPERATIONS["overlap"], self.locals[loop.subject], []
        corner, size = self.value(loop.position), self.value(loop.size)
        for arm in loop.arms:
            kind = arm.sprite.kind
            near = group = self.state.groups[kind]
            if len(group) > _FEW and kind not in self._mobile:
                grid = self._grid(kind, len(group), group[-1].values["id"])
                indices = {index for cell in self._cells(corner, size) for index in grid.get(cell, ())}
                near = [group[index] for index in sorted(indices)]
            for sprite in near:
                values = sprite.values
                is_touched = sprite is not subject and overlap(
                    corner, size, values["position"], values["size"]
                )
                if is_touched and (loop.before is None or values["id"] < self.value(loop.before)):
                    found.append((arm, sprite))
        return found
