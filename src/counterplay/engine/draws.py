"""The draws of one episode, by name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from counterplay.engine.grammar import Value
from counterplay.engine.names import name_of
from counterplay.engine.timeline import Timeline
from counterplay.ir import journal
from counterplay.ir.noise import MASK


class Noise(Mapping[tuple[str, int], Value]):
    """An episode's draws by `(name, tick)`. Those of tick t are made between `states[t]` and the next."""

    def __init__(self, timeline: Timeline) -> None:
        sites, names = timeline.simulator.sites, timeline.names
        self._by_tick: dict[int, dict[str, Value]] = defaultdict(dict)
        rows = timeline.journal(journal.DRAW)
        for _, tick, index, owner, partner, value, option in rows[rows[:, 0] == journal.DRAW].tolist():
            site = sites.all[index]
            who = name_of(names, owner & MASK, site.kind), names.get(partner & MASK)
            word = sites.word(site, value, names.get(option & MASK, ""))
            self._by_tick[tick][sites.draw_name(site, *who)] = word

    def at(self, tick: int) -> dict[str, Value]:
        """The draws of one tick, by name."""
        return dict(self._by_tick.get(tick, {}))

    def __getitem__(self, key: tuple[str, int]) -> Value:
        if not (isinstance(key, tuple) and len(key) == 2 and key[0] in self._by_tick.get(key[1], ())):
            raise KeyError(key)
        return self._by_tick[key[1]][key[0]]

    def __iter__(self) -> Iterator[tuple[str, int]]:
        return ((name, tick) for tick, draws in self._by_tick.items() for name in draws)

    def __len__(self) -> int:
        return sum(map(len, self._by_tick.values()))

    def __repr__(self) -> str:
        return f"<{len(self):,} draws>"
