"""Facts without a language model: which of the paragraphs' shared names each one mentions."""

import re
from collections.abc import Iterator, Sequence

from counterplay.memory.names import LONGEST_NAME, clean_name, words
from counterplay.memory.qa.questions import Paragraph
from counterplay.memory.records import Triplet
from counterplay.memory.terms import STOP_WORDS

_WORD = re.compile(r"\w[\w'’-]*|[^\w\s]")
_PARTICLES = frozenset({"of", "the", "de", "von", "van", "la"})
_SHORTEST_NAME = 3


def plain(name: str) -> str:
    """A name as bare words, without a title's bracketed qualifier."""
    return clean_name(" ".join(words(re.sub(r"(?<=\S) \([^()]*\)$", "", name))))[:LONGEST_NAME]


def names_it(text: str, name: str) -> bool:
    """Whether `text`, as bare words, holds the whole of `name`."""
    return bool(name) and f" {name} " in f" {text} "


def mentions(paragraphs: Sequence[Paragraph]) -> list[list[Triplet]]:
    """For each paragraph, (its title, mentions, name) for each title or name that another holds too."""
    titles = [plain(paragraph.title) for paragraph in paragraphs]
    texts = [" ".join(words(str(paragraph))) for paragraph in paragraphs]
    # A word that is also written in lower case was capitalised only to start a sentence.
    common = {word for paragraph in paragraphs for word in _WORD.findall(paragraph.text) if word.islower()}
    proper = {plain(name) for p in paragraphs for text in (p.title, p.text) for name in proper_names(text)}
    facts: list[list[Triplet]] = [[] for _ in paragraphs]
    for name in sorted((proper - common) | set(titles)):
        holders = [index for index, text in enumerate(texts) if names_it(text, name)]
        for index in holders if len(holders) > 1 else ():
            facts[index].append(Triplet(titles[index] or f"paragraph {index + 1}", "mentions", name))
    return facts


def proper_names(text: str) -> Iterator[str]:
    """The runs of capitalised words."""
    run: list[str] = []
    for word in [*_WORD.findall(text), "."]:
        if word[0].isupper() or (run and word in _PARTICLES):
            run.append(re.sub(r"['’]s$", "", word))
            continue
        while run and run[-1] in _PARTICLES:
            run.pop()
        while run and run[0].lower() in STOP_WORDS:
            run.pop(0)
        if len(plain(name := " ".join(run))) >= _SHORTEST_NAME:
            yield name
        run = []
