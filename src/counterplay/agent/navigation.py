"""The map that an agent draws as it walks: unexplored exits, and go-to."""

from collections.abc import Iterable
from dataclasses import replace

import networkx as nx

from counterplay.agent.environment import Environment, Exit, View
from counterplay.memory import Triplet

GO_TO = "go to "


class Navigator:
    """Plays actions in an environment. The map is kept outside the graph, so baselines get the same aid."""

    def __init__(self, environment: Environment, *, go_to: bool, list_exits: bool) -> None:
        self._environment = environment
        self._go_to = go_to
        self._directions = {} if list_exits else {way.name: way for way in environment.task.directions}
        self._read: set[str] = set()
        self._exits: dict[str, dict[str, Exit]] = {}
        self._leads_to: dict[tuple[str, str], str] = {}
        self.passages = [Triplet(*fact) for fact in environment.task.facts]
        self.view = self._note(environment.reset())

    def _note(self, view: View) -> View:
        if view.place:
            listed = () if self._directions else view.exits
            self._exits.setdefault(view.place, {}).update((way.name, way) for way in listed)
        return view

    def directions_to_read(self) -> tuple[str, ...]:
        """Those to look for in the text, on the first visit to a place."""
        is_new = self.view.place and self.view.place not in self._read
        return tuple(self._directions) if is_new else ()

    def add_exits(self, names: Iterable[str]) -> None:
        """Take the exits that were read in this place's text."""
        self._read.add(self.view.place)
        self._exits[self.view.place].update((name, self._directions[name]) for name in names)

    def _routes(self) -> dict[str, list[Exit]]:
        """The shortest known way to each place that can be reached, nearest first."""
        if not self.view.place:
            return {}
        graph = nx.DiGraph()
        graph.add_node(self.view.place)
        for (place, name), target in self._leads_to.items():
            graph.add_edge(place, target, way=self._exits[place][name])
        paths = nx.single_source_shortest_path(graph, self.view.place)
        return {
            place: [graph.edges[edge]["way"] for edge in nx.utils.pairwise(path)]
            for place, path in paths.items()
        }

    def actions(self) -> list[str]:
        trips = [GO_TO + place for place, route in self._routes().items() if route] if self._go_to else []
        return list(dict.fromkeys([*self.view.actions, *trips]))

    def unexplored(self) -> str:
        """Each place's untried exits, nearest place first."""
        untried = {
            place: [name for name in self._exits[place] if (place, name) not in self._leads_to]
            for place in self._routes()
        }
        lines = [f"{place}: {', '.join(names)}" for place, names in untried.items() if names]
        return "\n".join(lines) or (f"None. Visited: {', '.join(untried)}" if untried else "")

    def perform(self, action: str | None) -> None:
        """Play one of `actions()`, or let a step pass. `passages` holds the map facts that it showed."""
        self.passages = []
        if action in self.view.actions:
            self._move(action)
        elif action is not None:
            self._travel(action.removeprefix(GO_TO))

    def _move(self, action: str) -> None:
        origin = self.view.place
        self.view = self._note(self._environment.step(action))
        ways = self._directions or self._exits.get(origin, {})
        way = next((way for way in ways.values() if way.action == action), None)
        target = self.view.place
        if not (way and origin) or target in ("", origin) or self._leads_to.get((origin, way.name)) == target:
            return
        # Walking a passage shows it, though the reading missed it.
        self._exits[origin][way.name] = way
        if way.back in self._directions:
            self._exits[target][way.back] = self._directions[way.back]
        self._leads_to[origin, way.name] = target
        self.passages.append(Triplet(target, f"is {way.name} of", origin))
        if way.back in self._exits[target] and (target, way.back) not in self._leads_to:
            self._leads_to[target, way.back] = origin
            self.passages.append(Triplet(origin, f"is {way.back} of", target))

    def _travel(self, destination: str) -> None:
        start = self.view
        for way in self._routes()[destination]:
            origin = self.view.place
            expected = self._leads_to[origin, way.name]
            if way.action in self.view.actions:
                self._move(way.action)
            if self.view.done:
                return
            if self.view.place != expected:
                cause = "is blocked" if self.view.place == origin else "led somewhere else"
                notice = f"You did not reach {destination}: the way {way.name} from {origin} {cause}."
                seen = "" if self.view is start else f"{self.view.text}\n"
                self.view = replace(self.view, text=seen + notice)
                return
