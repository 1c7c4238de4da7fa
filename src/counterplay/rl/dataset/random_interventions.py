"""Random interventions: one of the table's variables, in one sprite, gets another value."""

import math
import random
from collections.abc import Iterator

import numpy as np

from counterplay.engine.domains import outside_domain
from counterplay.engine.grammar import Value
from counterplay.engine.interventions import Intervention
from counterplay.engine.resolution import Change, resolve
from counterplay.engine.tape import Tape
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.mechanisms.kinds import ACTIONS, COMPASS
from counterplay.rl.dataset.columns import WORLD, Column
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.walking import Start
from counterplay.scm.dependence import NOW

_FAMILIES = ("action", "alive", "position", "orientation", "speed", "health", "resource")
_ATTEMPTS = 100


def settable(recipe: Recipe) -> list[Column]:
    """One column for each variable that a random intervention can set."""
    kinds = recipe.model.program.kinds
    found = {
        column.variable: column
        for column in recipe.columns.all
        if column.slice == NOW
        and column.field.partition(".")[0] in _FAMILIES
        and (column.owner == WORLD or kinds[column.owner].is_sprite)
    }
    if not found:
        raise InterventionError(
            f"random interventions set {', '.join(_FAMILIES)}, and the table has none of these: "
            "add one to --variables, or give --do"
        )
    return list(found.values())


class RandomIntervener:
    """Only `random()` is drawn, since Python keeps that stream the same in every version."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self._model, self._columns = recipe.model, settable(recipe)
        self._table, self._chance = recipe.columns, random.Random(seed)

    def proposals(self, tape: Tape, start: Start, actions: bytes) -> Iterator[tuple[Change, str]]:
        """Interventions that change a transition's start or its action, each with its variable."""
        model, names = self._model, start.state.names
        for _ in range(_ATTEMPTS):
            column = self._columns[self._below(len(self._columns))]
            if column.owner == WORLD:
                player = int(column.field.removeprefix("action."))
                menu, target, now = model.actions[player], column.variable, actions[player]
                value: Value = menu[self._below(len(menu))]
                if value == ACTIONS[now]:
                    continue
            else:
                living = tape.sprites_at(start.moment)
                is_elastic = column.owner in self._table.elastic
                end = math.inf if is_elastic else self._table.slot_count(column.owner)
                is_seated = (living.kinds == model.program.kinds[column.owner].index) & (living.slots < end)
                rows = zip(
                    np.flatnonzero(is_seated).tolist(), living.lineages[is_seated].tolist(), strict=True
                )
                named = [(row, names[lineage]) for row, lineage in rows if lineage in names]
                if not named:
                    continue
                row, name = named[self._below(len(named))]
                now = living.value(row, column.field)
                target, value = f"{name}.{column.field}", self._other(column.field, now)
            try:
                (change,) = resolve(model, Intervention(target, value, start.state.tick))
            except InterventionError:
                continue
            if (
                change.target
                and change.value != now
                and not outside_domain(model, change.target, change.value)
            ):
                yield change, column.variable

    def _below(self, limit: int) -> int:
        return int(self._chance.random() * limit)

    def _other(self, field: str, now: ir.Value) -> Value:
        plan = self._model.arena.plan
        match field:
            case "alive":
                return False
            case "orientation":
                return COMPASS[self._below(len(COMPASS))]
            case "speed":
                return (0.0, now / 2, 2 * now)[self._below(3)] if now else 1.0
            case "position" if self._below(2):
                return self._below(plan.columns), now[1] / plan.block
            case "position":
                return now[0] / plan.block, self._below(plan.rows)
        return now + (-2, -1, 1, 2)[self._below(4)]
