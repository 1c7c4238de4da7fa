"""The facts in TextWorld's sentences."""

import functools
import re
from collections.abc import Iterable, Iterator

from counterplay.memory import Triplet

INVENTORY = "inventory"
ON_FLOOR = "is on floor of"
PLACINGS = ("is in", "is on", ON_FLOOR)
CUTS = {"slice": "sliced", "dice": "diced", "chop": "chopped"}
COOKINGS = {"fry": "fried", "roast": "roasted", "grill": "grilled"}
ASPECTS = {
    **dict.fromkeys(("open", "closed", "locked"), "openness"),
    **dict.fromkeys(CUTS.values(), "cut"),
    **dict.fromkeys((*COOKINGS.values(), "raw", "burned"), "cooking"),
}

_ARTICLE = r"(?:an?|the|some) "
_NAME = r"[^.,!?\n]+?"
_LIST = r"[^.!?\n]+?"
_END = r"(?=[.!?\n]|, so there|, which|$)"
_WHERE = r"(?:here|in the room|nearby|close by|in the corner|right there by you)"
_INTRODUCED = re.compile(
    r"(?:you (?:can )?(?:even )?(?:see|make out|notice|find)|it's(?: just)?|here's|seeing|follow it to"
    rf"|fall onto|other than|over there[!,]|to reveal) an? ({_NAME})(?: {_WHERE})?{_END}"
    rf"|(?:^|(?<=[.!?] ))an? ((?:open|closed|locked){_NAME})(?:, which looks {_NAME},)? is {_WHERE}",
    re.MULTILINE,
)
_FLAVOUR = re.compile(r"\bgleam\b|\bin a room\b")
_WHAT_LIES_ON = re.compile(r"(?:^|(?<=[.!?] ))(?:on the |you see [^.!?\n]+ on the )[^.!?\n]+", re.MULTILINE)
_CONTENTS = [
    (
        re.compile(rf"on the (?P<holder>{_NAME}),? you (?:can )?(?:see|make out) (?P<things>{_LIST}){_END}"),
        "is on",
    ),
    (re.compile(rf"you see (?P<things>{_LIST}) on the (?P<holder>{_NAME}){_END}"), "is on"),
    (re.compile(rf"the (?P<holder>{_NAME}) contains (?P<things>{_LIST}){_END}"), "is in"),
    (re.compile(rf"you open the (?P<holder>{_NAME}), revealing (?P<things>{_LIST}){_END}"), "is in"),
]
_STATE_CHANGES = {
    "open": "open",
    "close": "closed",
    "unlock": "closed",
    "lock": "locked",
    "burned": "burned",
    **CUTS,
    **{done: done for done in COOKINGS.values()},
}


def place_of(observation: str) -> str:
    heading = re.match(r"\(([^)\n]+)\) ", observation)
    return heading[1].lower() if heading else ""


def describes_room(observation: str) -> bool:
    return bool(re.search(r"-= .+ =-", observation))


# A memo of a pure function: a long history is read again on every call.
@functools.lru_cache(maxsize=1024)
def read_observation(observation: str) -> tuple[Triplet, ...]:
    """The facts of one observation, which starts with its place in brackets."""
    room = place_of(observation)
    text = observation.lower().removeprefix(f"({room}) ")
    facts = _room(text, room) if describes_room(text) else _event(text, room)
    return tuple(dict.fromkeys([*facts, *_contents(text)]))


def read_inventory(text: str) -> list[Triplet]:
    """What is carried, newest first, and the state of each thing."""
    listed = re.search(r"carrying:\s*(.+)", text.lower(), re.DOTALL)
    return list(_placed(listed[1].strip(" .\n"), "is in", INVENTORY)) if listed else []


def read_exits(text: str) -> list[str]:
    return re.findall(r"(?:leading|exit to the|try going) (north|south|east|west)\b", text.lower())


def read_locks(text: str) -> Iterator[Triplet]:
    key = r"\b(key \w+|(?!the |an? )\w+ key)"
    for found in re.finditer(rf"{key}(?: you found[^.]*?)? (?:unlocks|opens) (?:the )?({_NAME}){_END}", text):
        yield Triplet(found[1], "unlocks", found[2])


def _room(text: str, room: str) -> Iterator[Triplet]:
    # The line after the heading introduces the room itself.
    body = re.split(r"-= .+ =-\n?.*", text)[-1]
    for found in _INTRODUCED.finditer(_WHAT_LIES_ON.sub("", body)):
        phrase = found[1] or found[2]
        if not _FLAVOUR.search(phrase):
            yield from _placed(re.sub(r"\S+ looking ", "", phrase), "is in", room, listed=False)
    for state, door, direction in re.findall(rf"there is an? (open|closed) ({_NAME}) leading (\w+)", body):
        yield Triplet(door, f"leads {direction} from", room)
        yield Triplet(door, "is", state)
    for things in re.findall(rf"there (?:is|are) ({_LIST}) on the floor", body):
        yield from _placed(things, ON_FLOOR, room)


def _contents(text: str) -> Iterator[Triplet]:
    for pattern, relation in _CONTENTS:
        for found in pattern.finditer(text):
            if re.match(_ARTICLE, found["things"]):
                yield from _placed(found["things"], relation, found["holder"])
                if relation == "is in":
                    yield Triplet(found["holder"], "is", "open")


def _event(text: str, room: str) -> Iterator[Triplet]:
    if "ingredients:" in text:
        yield from _recipe(text)
        return
    yield from read_locks(text)
    for thing in re.findall(rf"you (?:take|pick up) the ({_NAME})(?: from the {_NAME})?{_END}", text):
        yield Triplet(thing, "is in", INVENTORY)
    for thing in re.findall(rf"adding the ({_NAME}) to your inventory", text):
        yield Triplet(thing, "is in", INVENTORY)
    for thing in re.findall(rf"you drop the ({_NAME}) on the ground", text):
        yield Triplet(thing, ON_FLOOR, room)
    for thing, how, holder in re.findall(rf"you put the ({_NAME}) (on|into) the ({_NAME}){_END}", text):
        yield Triplet(thing, "is on" if how == "on" else "is in", holder)
    changes = rf"^you ({'|'.join(_STATE_CHANGES)}) (?:the )?({_NAME})(?=[.,!])"
    for verb, thing in re.findall(changes, text, re.MULTILINE):
        yield Triplet(thing, "is", _STATE_CHANGES[verb])


def _recipe(text: str) -> Iterator[Triplet]:
    ingredients, _, directions = text.partition("ingredients:")[2].partition("directions:")
    for line in ingredients.splitlines():
        if line.strip():
            yield Triplet("recipe", "requires", line.strip())
    treatments = CUTS | COOKINGS
    for verb, food in re.findall(rf"({'|'.join(treatments)}) the (.+)", directions):
        yield Triplet(food.strip(), "must be", treatments[verb])


def _placed(phrase: str, relation: str, holder: str, *, listed: bool = True) -> Iterator[Triplet]:
    # "a salt and pepper set" is one thing, so a list is split only before an article.
    for item in re.split(rf"(?:,? and |, |\n\s*)(?={_ARTICLE})", phrase) if listed else [phrase]:
        words = re.sub(rf"^{_ARTICLE}", "", item.strip()).replace("opened ", "open ").split()
        states = []
        while len(words) > 1 and words[0] in ASPECTS:
            states.append(words.pop(0))
        if words and holder:
            yield Triplet(" ".join(words), relation, holder)
            yield from (Triplet(" ".join(words), "is", state) for state in states)


def outdated_by(stated: Iterable[Triplet], old: Iterable[Triplet], described: str = "") -> list[Triplet]:
    """Those of `old` that conflict with `stated`, or that place in plain view what a described room lacks."""
    stated = set(stated)
    settled = {aspect_of(fact) for fact in stated}
    furniture = {fact.subject for fact in stated if fact[1:] == ("is in", described)}

    def missing(fact: Triplet) -> bool:
        if fact.relation == "is in":
            return fact.object in furniture and Triplet(fact.object, "is", "open") in stated
        return fact.object in furniture if fact.relation == "is on" else fact[1:] == (ON_FLOOR, described)

    return [fact for fact in old if fact not in stated and (aspect_of(fact) in settled or missing(fact))]


def aspect_of(fact: Triplet) -> tuple[str, ...]:
    """Facts with the same aspect cannot both hold."""
    if fact.relation in PLACINGS:
        return fact.subject, "place"
    if fact.relation == "is" and fact.object in ASPECTS:
        return fact.subject, ASPECTS[fact.object]
    return fact
