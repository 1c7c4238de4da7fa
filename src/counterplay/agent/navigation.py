"""The map that an agent draws as it walks: unexplored exits, and go-to."""

from dataclasses import replace

import networkx as nx

from counterplay.agent.environment import Environment, Exit, View
from counterplay.memory import Triplet

GO_TO = "go to "


class Navigator:
    """Plays actions in an environment. The map is kept outside the graph, so baselines get the same aid."""

    def __init__(self, environment: Environment, *, go_to: bool) -> None:
        self._environment = environment
        self._go_to = go_to
        self._exits: dict[str, dict[str, Exit]] = {}
        self._leads_to: dict[tuple[str, str], str] = {}
        self.passages = [Triplet(*fact) for fact in environment.task.facts]
        self.view = self._note(environment.reset())

    def _note(self, view: View) -> View:
        if view.place:
            self._exits.setdefault(view.place, {}).update((way.name, way) for way in view.exits)
        return view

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
        way = next((way for way in self._exits.get(origin, {}).values() if way.action == action), None)
        target = self.view.place
        if way is None or target in ("", origin) or self._leads_to.get((origin, way.name)) == target:
            return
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
