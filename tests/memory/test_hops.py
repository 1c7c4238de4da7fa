import math

import pytest

from counterplay.llm import Reply
from counterplay.llm.interface import Token
from counterplay.memory.answering import read_article
from counterplay.memory.qa import evaluate
from counterplay.memory.qa.descriptions import descriptions
from counterplay.memory.qa.questions import Paragraph, Question

PARAGRAPHS = (
    Paragraph("The Salt Orchard", "The Salt Orchard is a novel by Mirela Vant."),
    Paragraph("Book prizes", "Mirela Vant won a prize for The Salt Orchard."),
    Paragraph("Quillhaven", "Quillhaven is a port. It is the birthplace of Mirela Vant."),
    Paragraph("Ferries", "Ferries from Quillhaven sail down the Oster."),
    Paragraph("Tides", "The tide at Quillhaven is high."),
    Paragraph("Rivers", "A river flows through many a town."),
)
NESTED = "Which river flows through the town where the author of The Salt Orchard was born?"


class Reader:
    """Gives the replies to each question in turn, as (text, probability), and keeps what it was shown."""

    name, writes_json = "reader", False

    def __init__(self, replies):
        self._replies = {question: iter(each) for question, each in replies.items()}
        self.read = []

    def complete(self, request):
        question = request.prompt.splitlines()[-1]
        self.read.append({each.title for each in PARAGRAPHS if each.text in request.prompt})
        text, probability = next(self._replies[question])
        return Reply(text, tokens=(Token(text, {text: math.log(probability)}),))


def answer(text, reader, paragraphs=PARAGRAPHS, **options):
    question = Question("q", text, paragraphs)
    return evaluate([question], reader, embedder="hashing", extract="mentions", **options)[0].answer


@pytest.mark.parametrize(
    "marked",
    [
        "Who is the spouse of [the actor who voices Tam in the Red Fox movie]?",
        "When did the capital of [the state where Ada Lind was born] become a city?",
        "When was [the firm that built Kora 7] dissolved?",
        "How many people live in [the country Ada Lind is a citizen of]?",
        "When did [the country containing Lake Kora] gain independence?",
        "What county is [the birthplace of Ada Lind] located in?",
        "Where was [Ada Lind’s sibling] educated?",
        "Where did [the Blue Moon composer]'s father die?",
        '[The actor who plays Tam in "All of it"] won which prize?',
        "What other town is in [the same county as Kora]?",
        "Where did [the composer of Il sole di notte] work?",
    ],
)
def test_the_innermost_description_is_found(marked):
    first = descriptions(marked.replace("[", "").replace("]", ""), ["il sole di notte"])[0]
    assert f"{first.before}[{first.phrase}]{first.after}" == marked


@pytest.mark.parametrize(
    "question",
    [
        "Who is the author of Emma?",
        "Which is taller, Kora or Tilda?",
        "How old is the city of Kora?",
        "誰?",
        "?",
    ],
)
def test_a_simple_question_has_no_description(question):
    assert descriptions(question) == []


def test_a_long_name_is_one_phrase():
    name = " ".join(["Kora"] * 80)
    assert descriptions(f"Where is the town where {name}?")[0].phrase == f"the town where {name}"


@pytest.mark.parametrize("baseline", [None, "bm25", "dense"])
def test_each_answer_is_put_into_the_next_question_and_leads_to_its_paragraphs(baseline):
    reader = Reader(
        {
            "Who is the author of The Salt Orchard?": [("the novelist Mirela Vant", 0.9)],
            "What is the town where Mirela Vant was born?": [("Quillhaven", 0.9)],
            "Which river flows through Quillhaven?": [("Tides", 0.2), ("the Oster", 0.9)],
        }
    )
    assert answer(NESTED, reader, baseline=baseline) == "the Oster"
    assert reader.read[1] == {"Quillhaven"}
    assert reader.read[2] < reader.read[3] == {"Ferries", "Tides"}


@pytest.mark.parametrize("reply", ["unanswerable", "Salt Orchard", ""])
def test_a_hop_with_no_answer_leaves_the_question_whole(reply):
    text = "Where was the author of The Salt Orchard born?"
    reader = Reader({"Who is the author of The Salt Orchard?": [(reply, 0.9)], text: [("Quillhaven", 0.9)]})
    assert answer(text, reader) == "Quillhaven"


def test_an_answer_that_only_repeats_the_bridge_is_sought_in_other_paragraphs():
    reader = Reader(
        {
            "Who is the author of The Salt Orchard?": [("Mirela Vant", 0.9)],
            "Where did Mirela Vant sail?": [("Vant", 0.9), ("the Oster", 0.9)],
        }
    )
    assert answer("Where did the author of The Salt Orchard sail?", reader) == "the Oster"
    assert reader.read[1].isdisjoint(reader.read[2])


def test_a_long_paragraph_is_read_by_its_sentences_that_match():
    class Finder:
        name, writes_json = "finder", False

        def complete(self, request):
            assert len(request.prompt.split()) < 130
            return Reply("1884" if "founded in 1884" in request.prompt else "")

    long = Paragraph("Kora", "The weather is mild all year. " * 90 + "The port was founded in 1884.")
    assert answer("When was the port founded?", Finder(), (long,)) == "1884"


@pytest.mark.parametrize(
    ("written", "meant"), [("Vinko Dvoák", "Vinko Dvořák"), ("ód", "Łódź"), ("yes", "yes"), ("", "")]
)
def test_letters_that_a_vocabulary_lacks_are_restored_from_the_article(written, meant):
    span = read_article(Reader({"Who?": [(written, 0.5)]}), "Who?", "Vinko Dvořák went to Łódź.")
    assert span == (meant, pytest.approx(0.5))
