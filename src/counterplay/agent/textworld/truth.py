"""The engine's true state, which only the host reads: to score a game and to grade a graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from counterplay.memory.names import clean_name

INVENTORY = "inventory"
STATES = frozenset(
    {"open", "closed", "locked", "sliced", "diced", "chopped", "raw", "fried", "roasted", "grilled", "burned"}
)


@dataclass(frozen=True)
class Truth:
    """Where each thing is and what state it is in, by lower-case name."""

    room: str
    holders: dict[str, str]
    states: frozenset[tuple[str, str]]
    doors_here: frozenset[str]

    @classmethod
    def of(cls, facts: Iterable[Sequence[str]]) -> "Truth":
        """From the engine's facts, each as a predicate and its arguments."""
        holders, states, doors = {}, set(), []
        for predicate, *arguments in facts:
            # Recipes are modelled as hidden things.
            if not all(arguments) or any(a == "RECIPE" or a.startswith("ingredient_") for a in arguments):
                continue
            names = [
                INVENTORY if name == "I" else name if name == "P" else clean_name(name) for name in arguments
            ]
            if predicate in ("at", "in", "on"):
                holders[names[0]] = names[1]
            elif predicate == "link":
                doors.append(names[:2])
            elif predicate in STATES:
                states.add((names[0], predicate))
            elif predicate == "needs_cooking":
                states.add((names[0], "raw"))
        room = holders.pop("P")
        return cls(room, holders, frozenset(states), frozenset(door for side, door in doors if side == room))

    def surroundings(self, thing: str) -> list[str]:
        """What holds `thing`, what holds that, and so on out to a room."""
        chain: list[str] = []
        # A thing may share its name with its room.
        while thing in self.holders and self.holders[thing] not in chain:
            thing = self.holders[thing]
            chain.append(thing)
        return chain

    def in_view(self) -> set[str]:
        def shut(holder: str) -> bool:
            return (holder, "closed") in self.states or (holder, "locked") in self.states

        chains = {thing: self.surroundings(thing) for thing in self.holders}
        near = {thing for thing, chain in chains.items() if chain[-1] in (self.room, INVENTORY)}
        return {thing for thing in near if not any(map(shut, chains[thing]))} | self.doors_here
