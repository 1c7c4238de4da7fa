"""Rooms on a grid, joined at random so that all can be reached."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import networkx as nx

from counterplay._support.extras import require

_SHARE_OF_SHORTCUTS = 0.15
_DOORS = ("oak door", "glass door", "iron door", "swing door", "painted door")


class House:
    """A TextWorld `GameMaker` with its rooms in place. `knowledge` replaces the standard rules."""

    def __init__(self, names: Sequence[str], luck: Random, *, doors: int = 0, knowledge: Any = None) -> None:
        self._textworld = require("textworld", "textworld")
        options = self._textworld.GameOptions()
        options.seeds = luck.randrange(2**31)
        if knowledge is not None:
            options.kb = knowledge
        self.maker = self._textworld.GameMaker(options)
        self.maker.grammar = self._textworld.generator.make_grammar(
            options.grammar, rng=options.rngs["grammar"]
        )
        self.rooms = {name: self.maker.new_room(name) for name in names}
        self.things: dict[str, Any] = {}
        self.doors = [
            self.maker.new_door(path, name)
            for path, name in zip(luck.sample(self._join(luck), doors), _DOORS, strict=False)
        ]

    def _join(self, luck: Random) -> list[Any]:
        rows = math.isqrt(len(self.rooms))
        grid = nx.grid_2d_graph(rows, len(self.rooms) // rows)
        room_at = dict(zip(grid, luck.sample(list(self.rooms.values()), len(self.rooms)), strict=True))
        joined = nx.utils.UnionFind()
        paths = []
        for first, second in luck.sample(list(grid.edges), len(grid.edges)):
            if joined[first] != joined[second] or luck.random() < _SHARE_OF_SHORTCUTS:
                joined.union(first, second)
                a, b = room_at[first], room_at[second]
                sides = (a.east, b.west) if first[0] == second[0] else (a.south, b.north)
                paths.append(self.maker.connect(*sides))
        return paths

    def add(self, kind: str, name: str, holder: str, *properties: str, text: str | None = None) -> Any:
        """A new thing of a TextWorld type, in a room or with a thing. `text` is what examining it shows."""
        thing = self.things[name] = self.maker.new(type=kind, name=name, desc=text)
        for state in properties:
            thing.add_property(state)
        (self.rooms.get(holder) or self.things[holder]).add(thing)
        return thing

    def quest(self, win: Sequence[Any] | None, *losses: Sequence[Any]) -> None:
        """A point when the fact `win` comes true; the game is lost if any of `losses` does."""
        game = self._textworld.generator.game
        wins, fails = (
            [game.Event(conditions={self.maker.new_fact(*fact)}) for fact in facts]
            for facts in ([win] if win else [], losses)
        )
        self.maker.quests.append(game.Quest(win_events=wins, fail_events=fails))

    def build(self, start: str, **metadata: object) -> Any:
        self.maker.set_player(self.rooms[start])
        game = self.maker.build()
        game.objective = ""
        game.metadata = metadata
        return game
