"""A game that starts from sprites in any state, and not from a level's text."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

from counterplay.engine.compiled import CompiledGame
from counterplay.engine.simulator import Simulator
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.native.arena import Arena, Context
from counterplay.native.blank import Placement, Plan
from counterplay.native.runtime import chance
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds, sprite_offsets

Values = Mapping[str, Any]
"""By the names of fields. Those that the game does not keep are ignored."""

_GIVEN_BY_THE_LEVEL = {Role.POSITION, Role.SIZE, Role.ID, Role.LINEAGE, Role.ALIVE, Role.PRESENT}
_NEVER = 2**30


class _HastyArena(Arena):
    """Plays on whatever code the game already has."""

    def optimise(self, *, holding: bool = False) -> None:
        pass


class Situation(Simulator):
    """For one player. `start` is its state, from which searches and scripts can go on."""

    def __init__(
        self,
        compiled: CompiledGame,
        size: tuple[int, int, int],
        sprites: Iterable[Values],
        world: Values,
        actions: Sequence[str],
        timers: Sequence[int | None] = (),
        *,
        long_work: bool = True,
    ) -> None:
        """`size` is the columns, the rows and the pixels of a cell. Each sprite has a `kind`, an `id` and a
        `position`. `timers` says when each timed rule is next due. Only `long_work` waits for the optimiser.
        """
        super().__init__(compiled, None)
        self._actions, by_lineage = tuple(actions), {each["id"] + 1: each for each in sprites}
        placements = [self._placed(each, lineage, *size) for lineage, each in by_lineage.items()]
        self._arena = (Arena if long_work else _HastyArena)(self.machine, Plan(*size, placements, 0))
        compiled.raise_fault(self._arena.template)
        self._arena.offer_actions([[ACTIONS.index(name) for name in actions]])
        data, layout = bytearray(self._arena.template), self.machine.layout
        for kind in (each for each in self.machine.kinds if each.is_sprite and each.name in layout.changing):
            names = {each.name for each in kind.fields} - _GIVEN_BY_THE_LEVEL
            for offset in sprite_offsets(self._arena.template, kind):
                values = by_lineage[layout.sprite.read(self._arena.template, offset, Role.LINEAGE)]
                for name in names & values.keys():
                    layout.sprite.write(data, offset, name, values[name])
        for kind, due in zip(
            (each for each in self.machine.kinds if not each.is_sprite), timers, strict=False
        ):
            is_kept = any(each.role is Role.DUE for each in kind.fields)
            for offset in sprite_offsets(self._arena.template, kind) if is_kept else ():
                layout.sprite.write(data, offset, Role.DUE, _NEVER if due is None else due)
        for name in world.keys() & layout.world.fields.keys():
            layout.world.write(data, 0, name, world[name])
        self.start = bytes(data)

    def _placed(self, sprite: Values, lineage: int, columns: int, rows: int, block: int) -> Placement:
        x, y = sprite[ir.POSITION.name]
        if sprite["kind"] in self.machine.layout.mobile and (x % block or y % block):
            return Placement(
                sprite["kind"], cast(int, Fraction(x, block)), cast(int, Fraction(y, block)), lineage
            )
        # What no rule moves is filed by its cell, so it must lie on one.
        column, row = (
            min(max((at + block // 2) // block, 0), cells - 1) for at, cells in ((x, columns), (y, rows))
        )
        return Placement(sprite["kind"], column, row, lineage)

    @property
    def arena(self) -> Arena:
        return self._arena

    @property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        return (self._actions,)

    def after(self, scripts: Iterable[bytes], seed: int) -> list[bytes]:
        """The state that each script of action codes leads to."""
        context, worlds, states = Context(self._arena, long_work=False), Worlds(self.machine, 1), []
        for script in scripts:
            worlds.load(0, self.start)
            self.machine.runtime[chance.set_seed](int(worlds.table[0]), signed(seed), False)
            context.play(worlds, 0, script)
            states.append(worlds.save(0))
        return states
