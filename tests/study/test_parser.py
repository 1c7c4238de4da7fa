import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay.llm import Token
from counterplay.study.parser import Answer, chance_of_a, parse_answer, parse_step


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"answer":"A","confidence":80}', Answer("A", 0.8)),
        ('Thus:\r\n```json\r\n{"confidence": 12.5,\r\n "answer": "b"}\r\n```', Answer("B", 0.125)),
        ('{"answer":"A","confidence":9} No: {"answer":"C","confidence":100}', Answer("C", 1)),
        ('{"answer": "A", "confidence": 0.9}', Answer("A", 0.9)),
        ('{"answer": "A", "confidence": 1.0}', Answer("A", 1)),
        ('{"answer": "A", "confidence": 1}', Answer("A", 0.01)),
        ('{"answer": "A", "confidence": "90"}', Answer("A", 0.9)),
        ('{"answer": "A", "confidence": "0.5%"}', Answer("A", 0.005)),
        ("{'Answer': 'b', 'Confidence': 90%}", Answer("B", 0.9)),
        ('{"answer": A, "confidence": 90}', Answer("A", 0.9)),
        ('{"answer": "A. 0.10", "confidence": 90}', Answer("A", 0.9)),
        ('{"answer": "cannot be determined", "confidence": 90}', Answer("C", 0.9)),
        (r'\boxed{\{"answer": "A", "confidence": 90\}}', Answer("A", 0.9)),
        (r'\boxed{\{\text{"answer"}: \text{"B"}, \text{"confidence"}: 90\}}', Answer("B", 0.9)),
        (r'{"answer": "A", "confidence": 90} So $\boxed{A}$', Answer("A", 0.9)),
        ('{"why": {"x": 1}, "answer": "A", "confidence": 90}', Answer("A", 0.9)),
        ('<think>{"answer": "A", "confidence": 90}</think>No, B.', None),
        ('{"answer": "A or B", "confidence": 90}', None),
        ('{"answer": "A", "confidence": -1}', None),
        ("A", None),
        ('{"answer":"A"}', None),
        ('{"answer":"D","confidence":80}', None),
        ('{"answer":"AB","confidence":80}', None),
        ('{"answer":"A","confidence":101}', None),
        ('{"answer":"A","confidence":NaN}', None),
        ('{"answer":"A","confidence":true}', None),
        ('{"answer":"A","confidence":80} or {"answer": B}', None),
    ],
)
def test_only_the_final_object_counts(text, expected):
    assert parse_answer(text) == expected


@given(st.text('{}[]":,\\\n answerABC01'))
def test_any_reasoning_may_come_first(reasoning):
    assert parse_answer(reasoning + '{"answer": "B", "confidence": 50}') == Answer("B", 0.5)


def test_a_step_must_name_an_offered_setting():
    choices = {"dax": {"red": (), "blue": ()}}
    assert parse_step('{"variable": "dax", "value": "red"}', choices) == ("dax", "red")
    assert parse_step(r'\boxed{\{"variable": dax, "value": "red"\}}', choices) == ("dax", "red")
    assert parse_step('{"variable": "dax", "value": "oak"}', choices) is None
    assert parse_step('{"variable": ["dax"], "value": "red"}', choices) is None


@pytest.mark.parametrize(("before", "spelled"), [(' "', "{}"), ("", ' "{}'), (' "', '{}",')])
def test_log_probabilities_are_renormalised_over_a_and_b(before, spelled):
    chances = {
        spelled.format(word): math.log(p) for word, p in (("A", 0.3), ("B", 0.1), ("C", 0.5), ("All", 0.1))
    }
    opening = [Token('A first. {"answer":', {"A": -9, "B": -1}), Token(before, {})]
    assert chance_of_a([*opening, Token(spelled.format("C"), chances)]) == pytest.approx(0.75)
    del chances[spelled.format("B")]
    assert chance_of_a([*opening, Token(spelled.format("C"), chances)]) is None
