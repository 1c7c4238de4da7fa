"""One slice of a model: a whole world between two ticks."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from counterplay.engine.names import Names
from counterplay.engine.simulator import Simulator
from counterplay.engine.sprites import Sprite
from counterplay.errors import FileError, InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Snapshot
from counterplay.native.cache import compiler_digest
from counterplay.native.layout import Reader
from counterplay.native.runtime import records
from counterplay.native.worlds import decode, read_word, sprite_offsets, whole

_name = operator.attrgetter("name")


class State:
    """It holds hidden variables and the source of noise too, so `model.step` can go on from it."""

    def __init__(
        self,
        simulator: Simulator,
        data: bytes,
        names: Names | Callable[[], Names],
        replay: Callable[[Simulator], Sequence["State"]] | None = None,
    ) -> None:
        """`data` may leave out what the world shares with the level's first state."""
        self.simulator, self.own, self.find_names, self._replay = simulator, data, names, replay

    def alike_in(self, other: Simulator) -> "State":
        """The same state, in a variant that has the parameters of both open.

        It takes a replay, since the rules may then need variables that were not kept.
        """
        missing = set(other.compiled.variant.opened) - set(self.simulator.compiled.variant.opened)
        if missing and not self._replay:
            raise InterventionError(
                f"{min(missing)} was a constant up to this state: take the state from an episode, or name "
                "the parameter from the first step on"
            )
        return self._replay(other)[self.tick] if missing and self._replay else self

    @cached_property
    def data(self) -> bytes:
        return whole(self.own, self.simulator.arena.template)

    def read(self, name: str) -> Any:
        return self.simulator.machine.layout.world.read(self.own, 0, name)

    def _each(self, name: str, count: int) -> tuple[Any, ...]:
        return tuple(self.read(f"{name}.{index}") for index in range(count))

    @property
    def tick(self) -> int:
        """The number of ticks played, which is this state's index in its episode."""
        return self.read("time")

    @property
    def scores(self) -> tuple[float, ...]:
        """For each player."""
        return self._each("score", self.simulator.players)

    @property
    def outcomes(self) -> tuple[int, ...]:
        """For each player: -1 undecided, 0 lost, 1 won."""
        return self._each("outcome", self.simulator.players)

    @property
    def counters(self) -> tuple[int, ...]:
        """The game's counters, as many as its `no_counters`."""
        return self._each("counter", self.simulator.game.counters)

    @property
    def ended(self) -> bool:
        """Whether the game is over, so that no tick can follow."""
        return self.read("ended")

    @property
    def truncated(self) -> bool:
        """Whether only the limit on ticks has ended the game: GVGAI's 2,000, or `tick_limit`."""
        return self.read("truncated")

    @property
    def reached_limit(self) -> bool:
        """Whether the reference's limit on sprites or on log messages has acted. The graph has neither."""
        return self.read("crowded") or self.read("log") > self.simulator.compiled.dialect.limits.log

    @property
    def draws(self) -> int:
        """Steps of the reference's generator so far. Keyed noise takes none."""
        return read_word(self.own, records.STREAM_STEPS)

    @cached_property
    def sprites(self) -> tuple[Sprite, ...]:
        """The living sprites, by id."""
        return self.simulator.sprite_reader.read(self.data, self.names)

    @property
    def avatars(self) -> tuple[Sprite | None, ...]:
        """Each player's sprite, or None once it is dead."""
        by_id = {sprite.id: sprite for sprite in self.sprites}
        return tuple(by_id.get(number) for number in self._each("avatar", self.simulator.players))

    def rng(self) -> "np.random.Generator":
        """Keyed noise for a policy: it depends only on the seed and the tick, so paired worlds share it."""
        return np.random.default_rng([self.seed_key, self.tick])

    @cached_property
    def names(self) -> Names:
        return self.find_names() if callable(self.find_names) else self.find_names

    @property
    def is_faulted(self) -> bool:
        return bool(read_word(self.own, records.FAULT))

    @property
    def seed_key(self) -> int:
        """What its keyed noise comes from."""
        return read_word(self.own, records.SEED_KEY) % 2**64

    def offsets(self, kind: ir.KindInfo) -> Iterator[int]:
        """Where in `data` each sprite of a kind lies, oldest first."""
        return sprite_offsets(self.data, kind)

    def rows(self, kind: ir.KindInfo, reader: Reader) -> list[tuple[Any, ...]]:
        """Some fields of each sprite of a kind."""
        return [reader.unpack_from(self.data, offset) for offset in sprite_offsets(self.data, kind)]

    def snapshot(self) -> Snapshot:
        """A fresh copy of every variable, for the evaluator."""
        return decode(self.simulator.machine, self.data)

    def _contents(self, other: ir.Program) -> str:
        """The variables that another program has too."""
        snapshot = self.snapshot()
        world = [
            snapshot.world.values[each.name]
            for each in sorted({*self.simulator.program.globals} & {*other.globals}, key=_name)
            if each.causal and not each.given
        ]
        sprites = []
        for kind, group in snapshot.groups.items():
            theirs = other.kinds[kind].fields if kind in other.kinds else ()
            names = sorted(map(_name, {*self.simulator.program.kinds[kind].fields} & {*theirs}))
            sprites += [
                (kind, each.values.get("size"), [each.values[name] for name in names]) for each in group
            ]
        return repr((world, self.ended, sprites))

    def __eq__(self, other: object) -> bool:
        """States are equal if all the variables that both have are, hidden ones included."""
        return isinstance(other, State) and (
            self.data == other.data
            or self._contents(other.simulator.program) == other._contents(self.simulator.program)
        )

    def __hash__(self) -> int:
        return hash(repr((self.tick, self.scores, [(each.id, each.position) for each in self.sprites])))

    def __repr__(self) -> str:
        return f"State(tick={self.tick}, scores={self.scores}, outcomes={self.outcomes}, ended={self.ended})"

    def _repr_html_(self) -> str:
        from counterplay._support.embedding import sheet
        from counterplay.engine.rendering import figure_of

        return sheet([figure_of(self)], repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (compiler_digest(), self.simulator, self.data, self.names)


def require_same_compiler(digest: bytes) -> None:
    if digest != compiler_digest():
        raise FileError("this state was pickled by another version of Counterplay: save episodes instead")


def _unpickle(digest: bytes, simulator: Simulator, data: bytes, names: Names) -> State:
    require_same_compiler(digest)
    return State(simulator, data, names)
