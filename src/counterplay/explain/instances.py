"""The graph of one episode: a node for each variable of each sprite in each state."""

from collections.abc import Iterator

import networkx as nx

from counterplay._support.progress import Progress
from counterplay.errors import LimitError
from counterplay.explain.history import History
from counterplay.explain.tracer import Tracer
from counterplay.explain.versions import GIVEN, WORLD, Origin, Variable, count_of
from counterplay.ir.roles import Role

_Node = tuple[Variable, int]

MAX_SPRITE_TICKS = 1_000_000


def traces(
    history: History, ticks: range, progress: Progress | None, *, possible: bool = False
) -> Iterator[tuple[int, Tracer]]:
    sprites = len(history.state(ticks.start).sprites)
    if sprites * len(ticks) > MAX_SPRITE_TICKS:
        raise LimitError(
            f"{len(ticks):,} ticks of {sprites:,} sprites are more than the limit of {MAX_SPRITE_TICKS:,} "
            "sprite-ticks: ask for a shorter range"
        )
    for done, tick in enumerate(ticks, 1):
        yield tick, history.trace(tick, possible)
        if progress:
            progress(done, len(ticks))


def instance_graph(
    history: History, ticks: range, *, possible: bool, progress: Progress | None
) -> nx.DiGraph:
    parents: dict[_Node, dict[_Node, frozenset[int]]] = {}
    values: dict[_Node, object] = {}
    for tick, trace in traces(history, ticks, progress, possible=possible):
        parents.update({(variable, tick + 1): trace.parents(variable, tick) for variable in trace.results})
        for noise in dict.fromkeys(each.variable for each in trace.versions if each.origin is Origin.DRAWN):
            values[noise, tick] = tuple(each.value for each in trace.writes(noise))
    touched = dict.fromkeys(variable for variable, _ in parents)
    entailed = []
    for tick in range(ticks.start, ticks.stop + 1):
        state = history.values(tick)
        if possible:
            entailed += [((alive, tick), (each, tick)) for alive, each in _entailed(state, touched)]
        for variable in touched:
            is_idle_switch = variable.role is Role.SWITCH and state[variable] and not possible
            if is_idle_switch or (variable.role is Role.ACTION and tick == ticks.stop):
                continue
            if variable in state or (variable.role is Role.ALIVE and (variable, tick) in parents):
                values[variable, tick] = history.shown(variable, state.get(variable, False))

    if possible:
        entailed += _first_terminals(parents, ticks.start)

    graph = nx.DiGraph(start=ticks.start, stop=ticks.stop)
    names = {(variable, tick): f"{history.label(variable)}@{tick}" for variable, tick in values}
    for (variable, tick), name in names.items():
        is_set = history.is_set(variable, tick)
        sprite = history.name(variable.owner) if variable.owner != WORLD else None
        label, value = history.label(variable), values[variable, tick]
        graph.add_node(name, variable=label, sprite=sprite, tick=tick, value=value, intervened=is_set)
        if not is_set and variable.role not in GIVEN:
            for parent, lines in parents.get((variable, tick), {(variable, tick - 1): frozenset()}).items():
                if parent in names and names[parent] != name:
                    graph.add_edge(names[parent], name, lines=tuple(sorted(lines)))
    graph.add_edges_from(((names[alive], names[each]) for alive, each in entailed), lines=())
    return graph


def _first_terminals(
    parents: dict[_Node, dict[_Node, frozenset[int]]], start: int
) -> list[tuple[_Node, _Node]]:
    """A terminal follows its counts in the first state as it does in the next."""
    return [
        ((source, start), (variable, start))
        for (variable, tick), sources in parents.items()
        if variable.role is Role.TERMINAL and tick == start + 1
        for source, _ in sources
        if source.role is Role.COUNT
    ]


def _entailed(
    state: dict[Variable, object], touched: dict[Variable, None]
) -> list[tuple[Variable, Variable]]:
    """To remove a sprite is to change its other variables, and its kind's count, in the same state."""
    counted = [(each.owner, count_of(str(kind))) for each, kind in state.items() if each.role is Role.TYPE]
    owned = [(each.owner, each) for each in state if each.owner != WORLD and each.role is not Role.ALIVE]
    found = [(Variable(owner, "alive"), each) for owner, each in (*counted, *owned) if each in touched]
    touched.update({alive: None for alive, _ in found})
    return found
