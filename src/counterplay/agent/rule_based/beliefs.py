"""What one prompt says about the world, pieced together."""

import re
from collections.abc import Iterable, Mapping

from counterplay.agent.rule_based.reading import (
    INVENTORY,
    aspect_of,
    describes_room,
    outdated_by,
    place_of,
    read_inventory,
    read_locks,
    read_observation,
)
from counterplay.memory import Triplet

OPPOSITES = {"north": "south", "south": "north", "east": "west", "west": "east"}


def read_facts(text: str) -> list[Triplet]:
    rows = (line.lower().strip().split(" | ") for line in text.splitlines())
    return [Triplet(*row) for row in rows if len(row) == 3]


class Beliefs:
    """Built afresh for each call, from the oldest evidence in the prompt to the newest."""

    def __init__(self, sections: Mapping[str, str]) -> None:
        self._facts: dict[tuple[str, ...], Triplet] = {}
        self.goal = sections.get("goal", "").lower()
        self.plan = [line.partition(" (")[0] for line in sections.get("plan", "").lower().splitlines()]
        self.visited: list[str] = []
        self.last_action = ""
        self._learn(read_locks(self.goal))
        self._learn(read_facts(sections.get("lessons", "")))
        self._read_steps(sections.get("episodes", "") + "\n" + sections.get("recent", ""))
        self._learn(read_facts(sections.get("summary", "") + "\n" + sections.get("facts", "")))
        self.observation = re.sub(r"^Step \d+: ", "", sections.get("observation", ""))
        self.here = place_of(self.observation)
        self._observe(self.observation)
        held = read_inventory(sections.get("inventory", ""))
        self.carried = [fact.subject for fact in held if fact.object == INVENTORY]
        # The inventory shows all of a carried thing's states, so nothing older may add to them.
        self._forget(
            fact
            for fact in self.facts
            if fact.object == INVENTORY or (fact.subject in self.carried and fact.relation == "is")
        )
        self._learn(held)

    def _read_steps(self, text: str) -> None:
        _, *parts = re.split(r"^Step (\d+): ", text, flags=re.MULTILINE)
        self._leaving: tuple[str, str] | None = None
        previous = 0
        for number, entry in sorted(zip(map(int, parts[::2]), parts[1::2], strict=True)):
            entry, _, stale = entry.partition("No longer true: ")
            observation, _, action = entry.partition("You chose: ")
            if number != previous + 1:
                self._leaving = None
            self._observe(observation.strip())
            self._learn(read_facts(observation))
            self._forget(read_facts(stale.replace("; ", "\n")))
            self.last_action = action.strip().lower()
            direction = self.last_action.removeprefix("go ")
            place = place_of(observation)
            self._leaving = (place, direction) if place and direction in OPPOSITES else None
            previous = number

    def _observe(self, observation: str) -> None:
        place, stated = place_of(observation), read_observation(observation)
        if describes_room(observation):
            self._forget(outdated_by(stated, self.facts, place))
        self._learn(stated)
        if place:
            self.visited.append(place)
        if self._leaving and place not in ("", self._leaving[0]):
            origin, direction = self._leaving
            ahead, behind = f"is {direction} of", f"is {OPPOSITES[direction]} of"
            self._learn([Triplet(place, ahead, origin), Triplet(origin, behind, place)])

    def _learn(self, facts: Iterable[Triplet]) -> None:
        for fact in facts:
            self._facts.pop(aspect_of(fact), None)
            self._facts[aspect_of(fact)] = fact

    def _forget(self, facts: Iterable[Triplet]) -> None:
        for fact in facts:
            if self._facts.get(aspect_of(fact)) == fact:
                del self._facts[aspect_of(fact)]

    @property
    def facts(self) -> list[Triplet]:
        """Oldest first."""
        return list(self._facts.values())

    def objects(self, subject: str, relation: str) -> list[str]:
        return sorted(fact.object for fact in self._facts.values() if fact[:2] == (subject, relation))

    def state(self, thing: str, aspect: str) -> str:
        fact = self._facts.get((thing, aspect))
        return fact.object if fact else ""

    def holder(self, thing: str) -> str:
        return self.state(thing, "place")

    def room_of(self, thing: str) -> str:
        """The outermost known holder: a room, unless the prompt leaves a container unplaced."""
        holder = self.holder(thing)
        room = self.holder(holder) or holder
        return self.here if room == INVENTORY else room

    def placed(self) -> list[str]:
        return [aspect[0] for aspect in self._facts if aspect[1:] == ("place",)]

    def neighbours(self, room: str) -> dict[str, str]:
        """The room that each known direction leads to."""
        found = {}
        for subject, relation, target in self._facts.values():
            direction = relation.removeprefix("is ").removesuffix(" of")
            if direction in OPPOSITES and target == room:
                found[direction] = subject
            elif direction in OPPOSITES and subject == room:
                found[OPPOSITES[direction]] = target
        return found
