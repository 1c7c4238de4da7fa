"""Finding what an English question describes and does not name, such as "the author of Emma".

Each word is tagged with a letter, by its spelling or as a function word. A phrase is a pattern of tags.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

_WORDS_IN_A_TITLE = 3
_TOKEN = re.compile(r"""["“][^"“”]+["”]|\([^()]*\)|['’]s\b|\w+(?:(?:[-.,/&]|['’](?!s\b))\w+)*|[,;?]""")
_WORDS_BY_TAG = {
    "t": "the",
    "a": "a an",
    "r": "that who whom whose which",
    "e": "where when",
    "q": "what how why",
    "o": "of",
    "p": "about after against as at before between by during for from in into near on over to under up with",
    "x": "is are was were be been has have had can could will would",
    "d": "do does did",
    "m": "same",
    "c": "and or",
    "s": "'s ’s",
    ",": ", ;",
    "?": "?",
}
_TAGS = {word: tag for tag, listed in _WORDS_BY_TAG.items() for word in listed.split()}
_PARTICIPLE = re.compile(r"(?!sibling)\w{3,}(?:ed|ing)|born|known")
_PERSON = re.compile(
    r"who|person|(?:wo)?man|spouse|wife|husband|child|son|sibling"
    r"|(?!river|water|center|border|number|order)\w{3,}(?:er|or|ist|ress)"
)

# The other tags are N for a word of a name, g for a participle and w for any other word.
_NAME = "N(?:(?:[opc,]?[ta]?|s)N)*"
_MODIFIERS = f"(?:[op][ta]?(?:[wg]+[op])?[wg]*{_NAME})*"
_NOUN = "tm?N*[wg]{0,2}w"
_VERB = f"(?:(?:x+[ta]?)?[wg](?:g|(?<=xw)w)?|x(?=[op])){_MODIFIERS}[op]?"
_CLAUSES = (
    f"{_NOUN}p?[re](?:t[wg]+[op])?t?{_NAME}(?:s?w+(?=[xg]))?{_VERB}",  # the city where Ada was born
    f"{_NOUN}[reg][^N,?q]*(?:{_NAME}{_MODIFIERS}|(?=[,?]|$))",  # the man who wrote Emma
    f"tw{_NAME}(?:sw)?{_VERB}",  # the river the Old Bridge crosses
)
_PHRASE = re.compile(
    f"(?P<clause>{'|'.join(_CLAUSES)})"
    f"|{_NOUN}(?:ow+)?o[ta]?w*{_NAME}{_MODIFIERS}"  # the author of Emma
    f"|tmwp{_NAME}"  # the same county as Kora
    f"|{_NAME}s(?:wow|w+?(?=w[op]?[?]|[^w]|$))"  # Ada's mother
    f"|(?P<compound>t{_NAME}w)"  # the Emma author
)
# A phrase after these is a subject, so the words that follow it are its verb's.
_AWAITS_VERB = re.compile(r"(?:^|[re,]|(?<!^[rq])x)(?:tN*[wg]+[op])*$|d")
_NAMES_ALREADY = re.compile(
    r"the (?:name|city|town|village|state|province|island|battle) of [A-Z]|the same name"
)
# All that is left of "Who is the author of Emma?", which has no further hop.
_BARE_QUESTION = re.compile(
    r"\W*(?:who|what|which)(?: (?:is|are|was|were|did)|['’]s)(?: the name of)?\W*", re.I
)


@dataclass(frozen=True)
class Description:
    """A phrase of a question, with the text on either side."""

    before: str
    phrase: str
    after: str

    @property
    def question(self) -> str:
        """The question that asks for what is described."""
        phrase = self.phrase if self.before else re.sub("^The ", "the ", self.phrase)
        phrase = re.sub(r"^the same (\w+) as ", r"the \1 of ", phrase)
        head = [word for word in phrase.split() if word.islower()][:3]
        return f"{'Who' if any(map(_PERSON.fullmatch, head)) else 'What'} is {phrase}?"

    def replaced_by(self, name: str) -> str:
        return f"{self.before}{name}{self.after}"


def descriptions(question: str, titles: Collection[str] = ()) -> list[Description]:
    """The last to begin comes first, since English nests to the right. `titles` are names, as bare words."""
    tokens = list(_TOKEN.finditer(question))
    titled = _spans_of(titles, question)
    tags = "".join(
        "N" if any(token.start() in span for span in titled) else _tag(token[0], opens=index == 0)
        for index, token in enumerate(tokens)
    )
    found = []
    for first in reversed(range(len(tags))):
        match = _PHRASE.match(tags, first)
        if not match or (tags[first] == "N" and re.search("(?:N[opc,]?[ta]?|tw?)$", tags[:first])):
            continue
        last = match.end() - 1
        if match["compound"] and not _PERSON.fullmatch(tokens[last][0]):
            continue
        rest = re.fullmatch("([wgNopta]*)[?]?", tags[last + 1 :])
        if match["clause"] and rest and not _AWAITS_VERB.search(tags[:first]):
            last += len(rest[1])
        start, end = tokens[first].start(), tokens[last].end()
        before, phrase, after = question[:start], question[start:end], question[end:]
        if not (_BARE_QUESTION.fullmatch(before + after) or _NAMES_ALREADY.match(phrase)):
            found.append(Description(before, phrase, after))
    return found


def _spans_of(titles: Collection[str], question: str) -> list[range]:
    """Where the titles stand. One of a word or two may be there as everyday words."""
    patterns = [
        r"\W+".join(map(re.escape, parts))
        for title in titles
        if len(parts := title.split()) >= _WORDS_IN_A_TITLE
    ]
    return [
        range(*found.span()) for each in patterns for found in re.finditer(rf"\b{each}\b", question, re.I)
    ]


def _tag(word: str, *, opens: bool) -> str:
    if tag := _TAGS.get(word.lower() if opens else word):
        return tag
    if not word[0].islower():
        return "N"
    return "g" if _PARTICIPLE.fullmatch(word) else "w"
