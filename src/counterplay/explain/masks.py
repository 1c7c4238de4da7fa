"""For each transition, which variables really acted on which."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from counterplay._support.progress import Progress
from counterplay.errors import InterventionError
from counterplay.explain.history import History
from counterplay.explain.instances import traces
from counterplay.explain.tracer import Tracer
from counterplay.explain.versions import WORLD, Origin, Variable, Version
from counterplay.ir import journal
from counterplay.ir.roles import Role
from counterplay.scm.quick_masks import QuickMasks
from counterplay.scm.variables import variable_of

GRAINS = ("type", "sprite", "variable")
_Edge = tuple[int, str, str]


@dataclass(frozen=True, eq=False)
class Masks:
    """`masks[t][i, j]` is true if `names[i]` at t acted on `names[j]` at t + 1."""

    names: tuple[str, ...]
    ticks: range
    edges: np.ndarray
    """The true entries, as sorted rows of (t, i, j)."""

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, tick: int) -> np.ndarray:
        if tick not in self.ticks:
            raise IndexError(
                f"these masks are of ticks {self.ticks.start} to {self.ticks.stop - 1}, not {tick}"
            )
        first, last = np.searchsorted(self.edges[:, 0], (tick, tick + 1))
        mask = np.zeros((len(self.names),) * 2, dtype=bool)
        mask[self.edges[first:last, 1], self.edges[first:last, 2]] = True
        return mask

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[tick] for tick in self.ticks)

    def __repr__(self) -> str:
        return f"<masks of {len(self):,} ticks over {len(self.names):,} names>"


def masks(history: History, ticks: range, by: str, exact: bool, progress: Progress | None) -> Masks:
    if by not in GRAINS:
        raise InterventionError(f"there are no masks by {by!r}: choose from {', '.join(GRAINS)}")
    if by == "type":
        return _by_type(history, ticks, exact, progress)
    if exact:
        return _collect(ticks, set(_traced(history, ticks, by, progress)))
    if by == "variable":
        raise InterventionError(
            "masks by variable are always exact: leave out exact=False, or ask by type or sprite"
        )
    return _collect(ticks, set(_contacts(history, ticks)))


def _collect(ticks: range, edges: set[_Edge], names: tuple[str, ...] = ()) -> Masks:
    names = names or tuple(sorted({name for edge in edges for name in edge[1:]}))
    place = {name: index for index, name in enumerate(names)}
    rows = sorted((tick, place[source], place[target]) for tick, source, target in edges)
    return Masks(names, ticks, np.array(rows, dtype=np.int32).reshape(-1, 3))


def _influences(trace: Tracer) -> Iterator[tuple[Version, Version]]:
    """Each variable's last version with each value from the start of the tick that it depends on."""
    for target in (each for versions in trace.results.values() for each in versions):
        pending, seen = [target], set[Version]()
        while pending:
            for source in pending.pop().inputs().keys() - seen:
                seen.add(source)
                if source.origin is Origin.SETTLED and source.previous:
                    pending.append(source.previous)
                elif source.variable.role is not Role.SWITCH:
                    yield source, target


def _traced(history: History, ticks: range, by: str, progress: Progress | None) -> Iterator[_Edge]:
    def name(variable: Variable) -> str:
        return (
            history.name(variable.owner)
            if by == "sprite" and variable.owner != WORLD
            else history.label(variable)
        )

    met: dict[Variable, None] = {}
    untouched = []
    for tick, trace in traces(history, ticks, progress):
        for source, target in _influences(trace):
            if target.variable.role is not Role.ACTION and not history.is_set(target.variable, tick + 1):
                met.update({each.variable: None for each in (source, target)})
                yield tick, name(source.variable), name(target.variable)
        untouched.append((tick, set(trace.results)))
    for tick, touched in untouched:
        for variable in (met.keys() & history.values(tick).keys()) - touched:
            if variable.role is not Role.ACTION and not history.is_set(variable, tick + 1):
                yield tick, name(variable), name(variable)


def _contacts(history: History, ticks: range) -> Iterator[_Edge]:
    """Sprites that met under a rule, both ways round, and parents with their children."""
    for tick, firing in history.firings:
        if tick in ticks:
            yield from (
                (tick, history.name(one), history.name(other))
                for one in firing.sprites
                for other in firing.sprites
            )
    for tick, _, child, parent, *_ in history.rows(journal.BIRTH).tolist():
        if tick in ticks and parent != WORLD:
            yield tick, history.name(parent), history.name(child)


def _by_type(history: History, ticks: range, exact: bool, progress: Progress | None) -> Masks:
    quick = QuickMasks(history.simulator.structure)
    if not exact:
        return _from_firings(history, ticks, quick)
    names = quick.names
    allowed = [(names[source], names[target]) for source, target in np.argwhere(quick.possible)]
    edges: set[_Edge] = set()
    for tick, trace in traces(history, ticks, progress):
        found = {
            (_type_name(history, source), _type_name(history, target))
            for source, target in _influences(trace)
        }
        found |= {
            (name.removesuffix("count") + "alive", target)
            for name, target in found
            if name.endswith(".count")
        }
        edges.update((tick, *edge) for edge in allowed if edge in found or edge[0] == edge[1])
    return _collect(ticks, edges, names)


def _type_name(history: History, version: Version) -> str:
    field = "alive" if version.variable.role is Role.TYPE else version.variable.field
    return variable_of((version.kind, field), history.simulator.players).name


def _from_firings(history: History, ticks: range, quick: QuickMasks) -> Masks:
    fired: dict[int, set[int]] = {tick: set() for tick in ticks}
    for tick, line in np.unique(history.rows(journal.FIRING)[:, :2], axis=0).tolist():
        if tick in ticks:
            fired[tick].add(line)
    rows = [np.insert(np.argwhere(quick(lines)), 0, tick, axis=1) for tick, lines in fired.items()]
    return Masks(quick.names, ticks, np.concatenate([np.zeros((0, 3), int), *rows], dtype=np.int32))
