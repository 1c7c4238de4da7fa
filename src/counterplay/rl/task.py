"""What an environment is made from: a game, its levels, and the interventions of every episode."""

import math
import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from counterplay._support.files import StrPath
from counterplay.engine import playing
from counterplay.engine.actions import action_code
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.parameters import require_written_alike, under
from counterplay.engine.runner import Stage
from counterplay.engine.timeline import Setting
from counterplay.errors import CounterplayError, LimitError
from counterplay.mechanisms.choosing import Files
from counterplay.model import GameSettings, Model, compile


@dataclass(frozen=True)
class Variation:
    """A level under interventions of its own. It is taken wherever an environment takes a level."""

    level: Model
    do: tuple[Intervention, ...] = ()
    won_in: int | None = None
    """The ticks that the solver's win took, if `randomise` made it."""


Level = StrPath | int | Model | Variation
Levels = Level | Iterable[Level] | None


class Task:
    """Episodes are drawn from the first `drawn` of `levels`. The rest are held out."""

    def __init__(
        self,
        game: StrPath | Model,
        level: Levels = None,
        *,
        held_out: Levels = None,
        do: Do = (),
        max_ticks: int | None = None,
        win_reward: float = 0.0,
        lenient: bool = False,
        settings: GameSettings | None = None,
        dialect: str | None = None,
        mechanisms: Files = (),
        tick_limit: int | None = None,
    ) -> None:
        rules: dict[str, Any] = {"dialect": dialect, "mechanisms": mechanisms, "tick_limit": tick_limit}
        model = (
            game if isinstance(game, Model) else compile(game, lenient=lenient, settings=settings, **rules)
        )
        given = _listed(level) if level is not None else [model if model.level else 0]
        if not given:
            raise CounterplayError("the list of levels is empty")
        if max_ticks is not None and operator.index(max_ticks) < 1:
            raise LimitError(f"max_ticks is at least 1, not {max_ticks}")
        if not (isinstance(win_reward, int | float | np.number) and math.isfinite(win_reward)):
            raise CounterplayError(f"win_reward is a number, not {win_reward!r}")
        self.win_reward = float(win_reward)
        self.drawn, self.players = len(given), model.players
        self.do, self.max_ticks = as_interventions(do), min(max_ticks or model.last_state, model.last_state)
        every = [_opened(model, each) for each in (*given, *_listed(held_out))]
        self._dos = [(*self.do, *as_interventions(each.do)) for each in every]
        # One variant of the game serves them all.
        named = [*self.do, *{each.target: each for do in self._dos for each in do[len(self.do) :]}.values()]
        variant_of = cache(lambda level: under(level, named))
        self.levels = tuple(variant_of(each.level) for each in every)
        self.variations = tuple(map(Variation, self.levels, self._dos[: self.drawn]))
        """The levels that episodes are drawn from, each with all its interventions."""
        self.actions = tuple(
            (*dict.fromkeys(name for each in self.levels for name in each.actions[player][:-1]), "NIL")
            for player in range(self.players)
        )
        self.codes = [np.array([action_code(name) for name in menu], np.uint8) for menu in self.actions]
        self.stages = [self._staged(index, do) for index, do in enumerate(self._dos)]

    def stage(self, level: int, do: Do | None = None) -> Stage:
        """With `do` as well as the task's own interventions."""
        if not (isinstance(level, int | np.integer) and 0 <= level < len(self.levels)):
            raise CounterplayError(
                f"the level option is a place in this environment's levels, held-out ones last: "
                f"from 0 to {len(self.levels) - 1}, not {level!r}"
            )
        return (
            self._staged(int(level), (*self._dos[level], *as_interventions(do))) if do else self.stages[level]
        )

    def draw_level(self, rng: np.random.Generator) -> int:
        return int(rng.integers(self.drawn)) if self.drawn > 1 else 0

    def _staged(self, level: int, do: Do) -> Stage:
        model = self.levels[level]
        require_written_alike(model, under(model, do))
        return Stage(level, model, playing.for_every_episode(model, Setting(0), do, self.max_ticks))


def _listed(levels: Levels) -> Sequence[Level]:
    if levels is None:
        return []
    if isinstance(levels, str | os.PathLike | Model) or not isinstance(levels, Iterable):
        return [levels]
    return list(levels)


def _opened(model: Model, level: Level) -> Variation:
    if isinstance(level, Model | Variation):
        found = level if isinstance(level, Variation) else Variation(level)
        if (found.level.game.text, found.level.game.settings) != (model.game.text, model.game.settings):
            raise CounterplayError(f"{found.level!r} is a level of another game")
        return found
    if not isinstance(level, str | os.PathLike | int | np.integer):
        raise CounterplayError(f"a level is a path, a number or a model, not {level!r}")
    return Variation(model.with_level(int(level) if isinstance(level, np.integer) else level))
