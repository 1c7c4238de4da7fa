"""Words in any script: what a text is indexed by, and whether it mentions a name."""

import re
import unicodedata
from collections.abc import Iterator

# Thai, Lao, Burmese, Khmer, kana and Han have no spaces between words; Hangul has none before its particles.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
# Python does not count the vowel signs of Indic scripts as letters.
_LETTER = rf"(?:(?![{_UNSPACED}_])[\w\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]").match
# Accents, Hebrew points, and Arabic vowel marks, hamza and tatweel are all optional in writing.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]"
)
# Keyboards and word processors write these in several ways.
_APOSTROPHE = re.compile("['’‘ʼ`]")
_GAP = re.compile(r"[\s|]+|(?<=\w)[-\u2010-\u2015](?=\w)")
# Arabic and Hebrew join these conjunctions, prepositions and articles to the next word.
_CLITICS = "[وفبكلاובכלמשה]{0,4}"
_FIRST_NON_LATIN = "\u0370"
_MOST_WORDS_IN_A_NAME = 6
_MOST_CHARACTERS_IN_A_NAME = 8

_FUNCTION_WORDS = (
    "a after also an and are as at be been before but by did do does during for from had has have he her his "
    "how in is it its not of on or she that the their there these they this those to was were what when "
    "where which while who why with"
)
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def fold(text: str) -> str:
    """`text` without the differences that do not change a word: case, width and optional marks."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def folded_words(text: str) -> list[str]:
    """A run of an unspaced script counts as one word."""
    return _WORD.findall(fold(text))


def is_latin(word: str) -> bool:
    return word[0] < _FIRST_NON_LATIN


def search_terms(text: str) -> list[str]:
    """Latin words whole, for SQLite to stem. Other scripts also in pieces, which need no grammar."""
    terms: list[str] = []
    for word in folded_words(text):
        if _IS_UNSPACED(word):
            terms += [*_pieces(word, 1), *_pieces(word, 2)]
        else:
            terms += [word] if is_latin(word) else [word, *_pieces(word, 3)]
    return list(dict.fromkeys(terms))


def _pieces(word: str, length: int) -> Iterator[str]:
    return (word[start : start + length] for start in range(len(word) - length + 1))


def mention_of(name: str) -> re.Pattern[str]:
    """What finds `name` as whole words in a folded text."""
    name = fold(name)
    before = "" if _IS_UNSPACED(name[:1]) else f"(?<!{_LETTER}){_CLITICS}"
    after = "" if _IS_UNSPACED(name[-1:]) else f"(?!{_LETTER})"
    parts = (_APOSTROPHE.pattern.join(map(re.escape, _APOSTROPHE.split(part))) for part in _GAP.split(name))
    return re.compile(before + f"(?:{_GAP.pattern})".join(parts) + after)


def name_form(name: str) -> str:
    """A name as `phrases` would give it."""
    return " ".join(folded_words(name))


def phrases(text: str) -> list[str]:
    """Every stretch of `text` that could be a name, the longest first."""
    said = folded_words(text)
    found = [
        " ".join(said[start : start + length])
        for length in range(_MOST_WORDS_IN_A_NAME, 0, -1)
        for start in range(len(said) - length + 1)
    ]
    for word in said:
        if _IS_UNSPACED(word):
            found += [piece for n in range(_MOST_CHARACTERS_IN_A_NAME, 0, -1) for piece in _pieces(word, n)]
        elif not is_latin(word):
            found += [word[n:] for n in range(1, len(word) - 1) if re.fullmatch(_CLITICS, word[:n])]
    return list(dict.fromkeys(found))
