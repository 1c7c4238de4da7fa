"""What to look up and what to do next, for each of the three tasks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from counterplay.agent.rule_based.beliefs import Beliefs
from counterplay.agent.rule_based.reading import ASPECTS, COOKINGS, CUTS, ON_FLOOR

EXPLORE = "explore"
REVISIT = "revisit"

_APPLIANCES = {"fried": "stove", "roasted": "oven", "grilled": "bbq"}
_VERBS = {done: verb for verb, done in (CUTS | COOKINGS).items()}
_SHORTEST_TELLING_WORD = 3


@dataclass(frozen=True)
class Strategy:
    """`lookups` maps names to depths. `sub_goals` gives (sub-goal, note), most urgent first."""

    lookups: Callable[[Beliefs], dict[str, int]]
    sub_goals: Callable[[Beliefs], Iterator[tuple[str, str]]]


def strategy_for(goal: str) -> Strategy:
    if re.search(r"recipe|cookbook|meal", goal):
        return Strategy(_cook_lookups, _cook)
    if re.search(r"tidy|clean|belong", goal):
        return Strategy(_clean_lookups, _clean)
    return Strategy(_hunt_lookups, _hunt)


def _newest_key(beliefs: Beliefs) -> str:
    return next((thing for thing in beliefs.carried if "key" in thing.split()), "")


def _hunt_lookups(beliefs: Beliefs) -> dict[str, int]:
    key = _newest_key(beliefs) or "key"
    return {key: 2, **dict.fromkeys(beliefs.objects(key, "unlocks"), 1), key.replace("key", "note"): 2}


def _hunt(beliefs: Beliefs) -> Iterator[tuple[str, str]]:
    for thing in beliefs.placed():
        if {"key", "treasure"} & set(thing.split()) and thing not in beliefs.carried:
            yield f"take {thing}", ""
        elif beliefs.last_action.startswith(f"unlock {thing} with "):
            yield f"open {thing}", ""
    key = _newest_key(beliefs)
    locks = beliefs.objects(key, "unlocks")
    if key == "golden key":
        locks = locks or ["golden locker"]
    if key and not locks:
        notes = [thing for thing in beliefs.placed() if "note" in thing.split()]
        numbered = [note for note in notes if note.split()[-1] == key.split()[-1]]
        near = [note for note in notes if beliefs.room_of(note) == beliefs.here]
        for note in numbered or near[-1:]:
            if beliefs.last_action != f"examine {note}":
                yield f"examine {note}", f"to learn what {key} unlocks"
    for lock in locks:
        if beliefs.state(lock, "openness") != "open":
            yield f"open {lock}", f"{key} unlocks it"
        elif beliefs.room_of(lock) == beliefs.here:
            yield f"empty {lock}", ""
        else:
            yield f"visit {lock}", "it should hold the next key"


def _cook_lookups(beliefs: Beliefs) -> dict[str, int]:
    return {"recipe": 3, "knife": 2, **dict.fromkeys(_APPLIANCES.values(), 1), "cookbook": 2}


def _cook(beliefs: Beliefs) -> Iterator[tuple[str, str]]:
    foods = beliefs.objects("recipe", "requires")
    if "meal" in beliefs.carried:
        yield "eat meal", ""
    elif not foods:
        yield "examine cookbook", "for the recipe"
    else:
        yield from _follow_recipe(beliefs, foods)


def _follow_recipe(beliefs: Beliefs, foods: list[str]) -> Iterator[tuple[str, str]]:
    def pending(aspect: str) -> dict[str, str]:
        """Cutting or cooking a thing twice spoils it, so any state but raw counts as done."""
        return {
            food: state
            for food in foods
            for state in beliefs.objects(food, "must be")
            if ASPECTS.get(state) == aspect and beliefs.state(food, aspect) in ("", "raw")
        }

    to_cook, to_cut = pending("cooking"), pending("cut")
    lying = [food for food in foods if food not in beliefs.carried]
    here = [food for food in lying if beliefs.room_of(food) == beliefs.here]
    cookings = {
        f"{_VERBS[state]} {food} with {_APPLIANCES[state]}": beliefs.room_of(_APPLIANCES[state])
        for food, state in to_cook.items()
        if food in beliefs.carried and state in _APPLIANCES
    }
    cuttings = [f"{_VERBS[state]} {food} with knife" for food, state in to_cut.items() if food not in lying]
    has_knife = "knife" in beliefs.carried
    yield from ((cooking, "") for cooking, room in cookings.items() if room == beliefs.here)
    yield from ((cutting, "") for cutting in cuttings if has_knife)
    # The knife comes last: with full hands an ingredient must be put down for it, and that is then near.
    if to_cut and not to_cook and lying == here and (has_knife or beliefs.room_of("knife") == beliefs.here):
        if not has_knife:
            yield "take knife", ""
        yield from ((f"take {food}", "to cut it") for food in here if food in to_cut)
        return
    for food in sorted(lying, key=lambda food: (food not in here, not beliefs.room_of(food))):
        yield f"take {food}", ""
        if not beliefs.room_of(food):
            # One search will turn up the rest too.
            break
    yield from ((cooking, "") for cooking in cookings)
    if cuttings and not has_knife:
        yield "take knife", ""
    if not (lying or to_cook or to_cut):
        yield "prepare meal", "in the kitchen"
        yield "examine cookbook", "if that fails"


def _loose_things(beliefs: Beliefs) -> list[str]:
    """What is carried, or lies on or in something in this room."""
    return [
        fact.subject
        for fact in beliefs.facts
        if fact.object == beliefs.holder(fact.subject)
        and beliefs.room_of(fact.subject) == beliefs.here
        and (fact.object != beliefs.here or fact.relation == ON_FLOOR)
    ]


def _clean_lookups(beliefs: Beliefs) -> dict[str, int]:
    planned = [goal.removeprefix("take ") for goal in beliefs.plan if goal.startswith("take ")]
    homes = [goal.partition(" in its place: ")[2] for goal in beliefs.plan if goal.startswith("put ")]
    return dict.fromkeys([*homes, *beliefs.carried, *planned, *_loose_things(beliefs)], 1) | dict.fromkeys(
        planned, 2
    )


def _likeness(thing: str, furniture: str) -> int:
    """How many of a thing's words start the furniture's name or qualify it: `towel` and `towel rack`."""
    words = [word.removesuffix("s") for word in thing.split() if len(word) >= _SHORTEST_TELLING_WORD]
    telling = furniture.split()[:-1] or [furniture]
    return sum(any(other.startswith(word) for other in telling) for word in words)


def _clean(beliefs: Beliefs) -> Iterator[tuple[str, str]]:
    """With no knowledge of households, a thing's home is the one piece of furniture named after it."""
    furniture = [
        subject
        for subject, relation, room in beliefs.facts
        if relation == "is in"
        and room != "inventory"
        and not beliefs.holder(room)
        and not beliefs.state(room, "openness")
    ]
    deliveries = []
    for thing in _loose_things(beliefs):
        likeness = {piece: _likeness(thing, piece) for piece in furniture}
        homes = [piece for piece in furniture if likeness[piece] == max(likeness.values()) > 0]
        if len(homes) != 1:
            continue
        if thing in beliefs.carried:
            deliveries.append((beliefs.room_of(homes[0]) != beliefs.here, thing, homes[0]))
        elif not likeness.get(beliefs.holder(thing)):
            yield f"take {thing}", f"it may belong with the {homes[0]}"
    yield from ((f"put {thing} in its place: {home}", "") for _, thing, home in sorted(deliveries))


def search_goals(beliefs: Beliefs, unexplored: str) -> Iterator[tuple[str, str]]:
    """Explore; once no exit is left, go round the rooms again, crossing them off in the plan."""
    yield EXPLORE, ""
    under_way = [goal.removeprefix(REVISIT) for goal in beliefs.plan if goal.startswith(REVISIT)]
    visited = unexplored.lower().partition("none. visited:")[2]
    if under_way or visited:
        rooms = [room.strip() for room in (under_way[0] if under_way else visited).split(",")]
        yield f"{REVISIT} {', '.join(room for room in rooms if room not in ('', beliefs.here))}", ""
