"""From a plan to one of the listed actions."""

import random
import re
from collections import deque
from collections.abc import Mapping

from counterplay.agent.calls import read_actions
from counterplay.agent.rule_based.beliefs import OPPOSITES, Beliefs
from counterplay.agent.rule_based.planning import EXPLORE, REVISIT
from counterplay.agent.rule_based.reading import COOKINGS


class Decision:
    """Each method returns the action that furthers its aim, or None if the prompt shows no way to."""

    def __init__(self, sections: Mapping[str, str]) -> None:
        self._beliefs = Beliefs(sections)
        self._actions = [action.lower() for action in read_actions(sections["actions"])]
        self._unexplored = sections.get("unexplored", "").lower()
        self._luck = random.Random(sections["observation"])

    def choose(self) -> tuple[str, str]:
        """A reason and an action."""
        if sure := self._listed(r"eat meal|take treasure.*|unlock .+"):
            return "This is a sure gain.", sure
        for goal in self._beliefs.plan:
            if action := self._pursue(goal):
                return f"The plan says to {goal}.", action
        if self._unexplored and (finish := self._listed("finish")):
            return "Nothing is left to do.", finish
        return "Nothing in the plan can be done here.", self._wander()

    def _listed(self, pattern: str) -> str | None:
        return next((action for action in self._actions if re.fullmatch(pattern, action)), None)

    def _pursue(self, goal: str) -> str | None:
        verb, _, rest = goal.partition(" ")
        if verb == "prepare" and self._beliefs.last_action == goal:
            return None
        if goal in self._actions:
            return goal
        if verb == EXPLORE:
            return self._explore()
        if verb == REVISIT:
            return next(filter(None, map(self._travel, rest.split(", "))), None)
        if verb == "take":
            return self._take(rest)
        if verb == "empty":
            return self._listed(rf"take .*key.* from {re.escape(rest)}")
        if verb == "put":
            thing, _, home = rest.partition(" in its place: ")
            put = self._listed(rf"(put|insert) {re.escape(thing)} (on|into) {re.escape(home)}")
            return put or self._listed(f"open {re.escape(home)}") or self._approach(home)
        if verb == "prepare":
            return self._travel("kitchen")
        thing, _, tool = rest.partition(" with ")
        return self._approach(tool or thing)

    def _approach(self, thing: str) -> str | None:
        room = self._beliefs.room_of(thing)
        if room == self._beliefs.here:
            return self._listed(f"open {re.escape(self._beliefs.holder(thing))}")
        if action := self._travel(room):
            return action
        return self._open_container() or self._explore()

    def _take(self, thing: str) -> str | None:
        if take := self._listed(rf"take {re.escape(thing)}( from .+)?"):
            return take
        # A thing in reach that cannot be taken means full hands.
        in_reach = f"examine {thing}" in self._actions and thing not in self._beliefs.carried
        return self._make_room() if in_reach else self._approach(thing)

    def _make_room(self) -> str | None:
        beliefs = self._beliefs
        foods = beliefs.objects("recipe", "requires")
        unfinished = [f for f in foods if set(beliefs.objects(f, "must be")) - set(beliefs.objects(f, "is"))]
        cutting = any(beliefs.room_of(food) == beliefs.here for food in unfinished)

        def worth(thing: str) -> int:
            if thing == "knife":
                return 3 if cutting and len(beliefs.carried) > 1 and not self._gathering(unfinished) else 1
            return 0 if thing not in foods else 4 if thing in unfinished else 2

        return self._listed(f"drop {re.escape(min(beliefs.carried, key=worth, default=''))}")

    def _gathering(self, unfinished: list[str]) -> bool:
        beliefs = self._beliefs
        return any(
            state in COOKINGS.values() and state not in beliefs.objects(food, "is")
            for food in unfinished
            for state in beliefs.objects(food, "must be")
        )

    def _doors(self) -> dict[str, str]:
        leading = (fact for fact in self._beliefs.facts if fact.object == self._beliefs.here)
        return {
            fact.relation.split()[1]: fact.subject for fact in leading if fact.relation.startswith("leads ")
        }

    def _open_container(self) -> str | None:
        doors = {f"open {door}" for door in self._doors().values()}
        opening = (action for action in self._actions if action.startswith("open ") and action not in doors)
        return next((action for action in opening if not action.endswith(("door", "oven"))), None)

    def _leave(self, direction: str) -> str | None:
        door = re.escape(self._doors().get(direction, "")) or ".*door"
        return self._listed(f"go {direction}") or self._listed(f"open {door}")

    def _travel(self, room: str) -> str | None:
        here = self._beliefs.here
        if room in ("", here):
            return None
        if blocked := re.search(r"the way (\w+) from .* is blocked", self._beliefs.observation):
            return self._leave(blocked[1])
        if f"go to {room}" in self._actions:
            return f"go to {room}"
        first_move = {here: ""}
        queue = deque([here])
        while queue and room not in first_move:
            origin = queue.popleft()
            for direction, target in self._beliefs.neighbours(origin).items():
                if target not in first_move:
                    first_move[target] = first_move[origin] or direction
                    queue.append(target)
        return self._leave(first_move[room]) if room in first_move else None

    def _explore(self) -> str | None:
        here = self._beliefs.here
        if not self._unexplored:
            known = self._beliefs.neighbours(here)
            moves = [f"go {direction}" for direction in OPPOSITES if direction not in known]
            untried = [move for move in moves if move in self._actions]
            return self._luck.choice(untried) if untried else self._listed("open .*door")
        for room, directions in re.findall(r"^(?!none\. )(.+): (.+)$", self._unexplored, re.MULTILINE):
            ways = map(self._leave, directions.split(", ")) if room == here else [self._travel(room)]
            if action := next(filter(None, ways), None):
                return action
        return None

    def _wander(self) -> str:
        moves = [action for action in self._actions if action.startswith("go ")]
        fresh = [move for move in moves if move.removeprefix("go to ") not in self._beliefs.visited[-6:]]
        return self._luck.choice(fresh or moves or [self._listed("look") or self._actions[0]])
