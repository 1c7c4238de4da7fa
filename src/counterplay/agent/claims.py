"""What a remembered fact claims of a game's mechanics, in whatever plain English it is put."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from counterplay.agent.mechanics import (
    APPEARS,
    BECOMES,
    CHANGES_SPEED,
    FALLS,
    GAINS,
    HEALTH,
    LOSES,
    MOVED,
    PUT_BACK,
    RISES,
    SCORE,
    TURNS,
    VANISHES,
    Bound,
    Condition,
    Effect,
    Mechanic,
    read_effect,
)

ANYTHING = Effect("", "")
"""What "no change" denies."""

_IS = "(?:is|are|gets?|be)"
_BACK = "(?:put|pushed|moved|sent|set|knocked) back"
# What happens to the sprite that is named before the verb.
_INTRANSITIVE = {
    VANISHES: rf"vanish(?:es)?|disappears?|dies?|{_IS} (?:killed|destroyed|removed|collected|consumed|eaten"
    r"|picked up|deleted)",
    APPEARS: rf"appears?|spawns?|{_IS} (?:created|spawned)",
    PUT_BACK: rf"{_IS} (?:{_BACK}|blocked|stopped)|(?:steps?|moves?) back|stops?"
    r"|(?:cannot|can not) (?:pass|move|enter)(?: through| into)?",
    MOVED: rf"moves?|{_IS} (?:moved|pushed|teleported|pulled|carried)|teleports?",
    TURNS: r"turns?(?: around| round| back)?|reverses?(?: direction)?|changes? direction"
    r"|bounces?(?: back| off)?",
    CHANGES_SPEED: r"changes? speed|speeds? up|slows?(?: down)?",
    RISES: rf"rises?|increases?|go(?:es)? up|grows?|{_IS} (?:increased|raised)",
    FALLS: rf"falls?|decreases?|go(?:es)? down|drops?|{_IS} (?:decreased|reduced|lowered)",
}
# The same, with a type or a quantity after the verb.
_WITH_COMPLEMENT = {
    BECOMES: rf"becomes?|(?:turns?|changes?|transforms?|{_IS} (?:turned|changed|transformed)) (?:into|to)",
    GAINS: r"gains?|gets?|receives?|obtains?|earns?",
    LOSES: r"loses?|spends?|uses? up",
}
# What happens to the sprite that is named after the verb.
_TRANSITIVE = {
    VANISHES: r"kills?|destroys?|removes?|collects?|consumes?|eats?|picks? up",
    APPEARS: r"spawns?|creates?",
    PUT_BACK: r"blocks?|stops?",
    MOVED: r"pushes|push|teleports?|moves?|pulls?",
    RISES: r"raises?|increases?",
    FALLS: r"lowers?|decreases?|reduces?",
}
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SCORE_WORDS = (SCORE, "points", "point")
_HEDGE = re.compile(r"\b(?:sometimes|may|might|can(?! not)|occasionally|randomly|often|usually)\b")
_FILLER = re.compile(r"\b(?:the|an?|its|then|always|also|will|only|(?:up)?on (?:contact|touch))\b|'s\b")
_NEGATION = re.compile(r"\b(?:(?:does|do) not|not|never)\b")
_NO_EFFECT = re.compile(
    r"(?:has |causes )?no (?:change|effect)(?: on)?|nothing (?:happens|changes)|does nothing"
)
_ON_CONTACT = re.compile(r"(?:it |\w+ )?(?:is )?(?:touch(?:es|ed|ing)?|hits?)(?: by)?(?: \w+)?")
_BOUND = re.compile(
    r"(?:(\w+) )?(?:has|holds|carries) (at least|at most|more than|fewer than|less than|exactly)? ?"
    r"(-?\d{1,10}|no)( or more| or fewer| or less)? (\w+)"
)
# Whether each wording bounds an amount from below, and by how much it is strict.
_SIDES = {
    "at most": (False, 0),
    "or fewer": (False, 0),
    "or less": (False, 0),
    "more than": (True, 1),
    "fewer than": (False, -1),
    "less than": (False, -1),
}


class Claim(NamedTuple):
    mechanic: Mechanic
    is_denial: bool = False


def read_claims(fact: Sequence[str]) -> list[Claim | None]:
    """One for each clause of a fact in lower case: None where it is not understood."""
    first, relation, second = fact
    if mechanic := _in_view_wording(first, relation, second):
        return [Claim(mechanic)]
    text = relation.replace("can't", "cannot").replace("n't", " not")
    is_hedged = bool(_HEDGE.search(text))
    text = " ".join(_FILLER.sub(" ", _HEDGE.sub(" ", text)).split())
    text = re.sub(rf"\b({'|'.join(_NUMBERS)})(?= \w)", lambda word: str(_NUMBERS.index(word[1])), text)
    claims: list[Claim | None] = []
    for sentence in text.split(";"):
        # A leading condition is moved to the end.
        sentence = re.sub(r"^ ?((?:if|when) [^,]+), (.+)", r"\2 \1", sentence)
        stated, *tests = re.split(r",? (?:if|when|whenever|once) ", sentence, maxsplit=1)
        condition, subject = _condition(tests, first, is_hedged), first
        for clause in filter(str.strip, re.split(r",|\band\b|\bbut\b", stated)):
            is_denial = bool(_NEGATION.search(clause)) and "can not" not in clause
            words = " ".join((_NEGATION.sub(" ", clause) if is_denial else clause).split())
            if _NO_EFFECT.fullmatch(words):
                claims.append(Claim(Mechanic(first, second, ANYTHING, condition), is_denial=True))
            elif effect := next(_effects(words, subject, first, second), None):
                claims.append(Claim(Mechanic(first, second, effect, condition), is_denial))
                subject = effect.subject if words.startswith(effect.subject) else subject
            else:
                claims.append(None)
    return claims or [None]


def read_mechanics(fact: Sequence[str]) -> list[Mechanic]:
    """Those that a fact affirms."""
    return [claim.mechanic for claim in read_claims(fact) if claim and not claim.is_denial]


def _in_view_wording(first: str, relation: str, second: str) -> Mechanic | None:
    """There any word can be a name, even one that means something in English."""
    stated, _, tests = relation.partition(" if ")
    effect = read_effect(stated)
    if effect is None or (effect.verb in (RISES, FALLS) and effect.subject != SCORE):
        return None
    is_name = effect.subject in (first, second) or not (_HEDGE.match(stated) or _FILLER.match(stated))
    condition = _condition([tests] * bool(tests), first, stated.endswith(" sometimes"))
    mechanic = Mechanic(first, second, effect, condition)
    is_plain = is_name and effect.subject != "it" and effect.object not in _SCORE_WORDS
    return mechanic if is_plain and mechanic.triplet.relation == relation else None


def _effects(clause: str, subject: str, first: str, second: str) -> Iterator[Effect]:
    """Its readings, the likeliest first. A sprite that it leaves out is the fact's own."""
    clause = re.sub(r" by -?[\d.]+(?: points?)?$", "", clause)
    for verb, pattern in _INTRANSITIVE.items():
        if found := re.fullmatch(rf"(?:(\w+) )??(?:(\w+) )??(?:{pattern})(?: by(?: \w+)?)?", clause):
            names = [name for name in found.groups() if name and name != "it"]
            if verb in (RISES, FALLS):
                yield from _change(verb == RISES, names, first)
            elif len(names) < 2 and not (len(names) == 0 and _is_transitive(clause)):
                yield Effect(names[0] if names else subject, verb)
    for verb, pattern in _WITH_COMPLEMENT.items():
        if found := re.fullmatch(rf"(?:(\w+) )??(?:{pattern})(?: [\d.]+)?(?: (\w+))?(?: points?)?", clause):
            complement = found[2] or (SCORE if clause.endswith(_SCORE_WORDS) else second)
            if verb != BECOMES and complement in _SCORE_WORDS:
                yield Effect(SCORE, RISES if verb == GAINS else FALLS)
            else:
                yield Effect(found[1] or subject, verb, complement)
    for verb, pattern in _TRANSITIVE.items():
        if found := re.fullmatch(rf"(?:(\w+) )??(?:{pattern})(?: (\w+))?", clause):
            target = found[2] or (first if found[1] == second else second)
            if verb in (RISES, FALLS):
                yield from _change(verb == RISES, [target], second)
            else:
                yield Effect(target, verb)


def _is_transitive(verb: str) -> bool:
    return any(re.fullmatch(pattern, verb) for pattern in _TRANSITIVE.values())


def _change(is_up: bool, names: Sequence[str], holder: str) -> Iterator[Effect]:
    """The rise or fall of the score, or of a sprite's quantity. `names` ends with what changes."""
    if names and names[-1] in _SCORE_WORDS:
        yield Effect(SCORE, RISES if is_up else FALLS)
    elif len(names) == 2 or names == [HEALTH]:
        yield Effect(names[0] if len(names) == 2 else holder, GAINS if is_up else LOSES, names[-1])


def _condition(tests: Sequence[str], holder: str, is_hedged: bool) -> Condition:
    """A test that is no bound on a quantity makes the effect one that follows only sometimes."""
    bounds, sometimes = set(), is_hedged
    for test in (part.strip() for each in tests for part in each.split(" and ")):
        if found := _BOUND.fullmatch(test):
            name, side, amount, trailing_side, quantity = found.groups()
            holder = name if name not in (None, "it") else holder
            at_least, strict = _SIDES.get(side or (trailing_side or "").strip(), (amount != "no", 0))
            bounds.add(Bound(holder, quantity, at_least, strict + (0 if amount == "no" else int(amount))))
        elif not _ON_CONTACT.fullmatch(test):
            sometimes = True
    return Condition(frozenset(bounds), sometimes)
