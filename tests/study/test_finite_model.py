import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay.errors import CounterplayError, LimitError
from counterplay.study import FiniteModel
from counterplay.study.errors import FamilyError
from counterplay.study.families import answer, load_families

ECHO = {
    "id": "U01",
    "a": "X = u; Y = not X",
    "b": "X = u; Y = not u",
    "state_target": "Y",
    "queries": [["X", x, "Y", y] for x in (0, 1) for y in (0, 1)] + [["X", 0, "Z", 1], ["X", 1, "Z", 1]],
}
ECHO |= {twin: f"{ECHO[twin]}; Z = Y" for twin in "ab"}


def test_seeing_is_not_doing():
    confounded = FiniteModel("X = u; Y = u", {"u": 0.3})
    assert confounded.joint() == {(0, 0): Fraction(7, 10), (1, 1): Fraction(3, 10)}
    assert confounded.joint({"X": 1}) == {(1, 0): Fraction(7, 10), (1, 1): Fraction(3, 10)}
    assert confounded.probability("Y", 1, do={"X": 1}, flip=0.1) == Fraction(34, 100)
    assert confounded.probability("X", 1, do={"X": 1}, flip=0.1) == 1


def test_samples_follow_the_exact_answer_and_spare_what_was_set():
    model = FiniteModel("X = u; Y = X and v", {"u": 0.5, "v": 0.8})
    x, y = model.sample(20_000, np.random.default_rng(0), do={"X": 1}, flip=0.1).T
    assert x.all()
    assert y.mean() == pytest.approx(0.74, abs=0.01)


# Each is a text with its meaning, built side by side.
expressions = st.recursive(
    st.sampled_from([(name, lambda bits, i=i: bits[i]) for i, name in enumerate("uvw")]),
    lambda parts: st.one_of(
        st.builds(lambda a: (f"(not {a[0]})", lambda r: 1 - a[1](r)), parts),
        st.builds(lambda a, b: (f"({a[0]} and {b[0]})", lambda r: a[1](r) * b[1](r)), parts, parts),
        st.builds(lambda a, b: (f"({a[0]} or {b[0]})", lambda r: max(a[1](r), b[1](r))), parts, parts),
        st.builds(lambda a, b: (f"({a[0]} != {b[0]})", lambda r: (a[1](r) + b[1](r)) % 2), parts, parts),
    ),
    max_leaves=6,
)


@given(expressions)
def test_an_expression_means_what_it_says(expression):
    text, meaning = expression
    model = FiniteModel(f"A = u; B = v; C = w; D = {text}", dict.fromkeys("uvw", 0.5))
    assert set(model.joint()) == {(*bits, meaning(bits)) for bits in itertools.product((0, 1), repeat=3)}


@pytest.mark.parametrize(
    ("equations", "cause"),
    [
        ("X = print(1)", "not allowed"),
        ("X = u.real", "not allowed"),
        ("X = 9 ** 9 ** 9", "not allowed"),
        ("X = Y; Y = u", "reads Y"),
        ("X = u; X = u", "assigned twice"),
        ("X = u + u", "other than 0 or 1"),
        ("X == u", "not an equation"),
        ("", "at least one"),
    ],
)
def test_a_bad_model_is_refused(equations, cause):
    with pytest.raises(FamilyError, match=cause):
        FiniteModel(equations, {"u": 0.5})


def test_a_large_model_is_refused():
    with pytest.raises(LimitError):
        FiniteModel(";".join(f"X{n} = u" for n in range(30)), {"u": 0.5})


def test_the_twenty_families_give_the_published_answers(shared):
    published = json.loads((shared / "study/families.json").read_text())["families"]
    families = load_families()
    assert [family.definition.id for family in families if family.definition.held_out] == [
        "F05",
        "F10",
        "F16",
        "F20",
    ]
    for family, expected in zip(families, published, strict=True):
        answers = [
            [float(answer(twin, query)) for twin in family.twins(0)] for query in family.definition.queries
        ]
        assert answers == expected["check"]


def test_the_state_baselines_are_the_protocols():
    bayes, majority = [], []
    for family in load_families():
        for model in (family.twins(setting)[0] for setting in range(3)):
            axis = model.variables.index(family.definition.state_target)
            table = np.moveaxis(model.recorded(flip=0.1), axis, 0).reshape(2, -1)
            bayes.append(table.max(axis=0).sum())
            majority.append(table.sum(axis=1).max())
    assert (np.mean(bayes), np.mean(majority)) == pytest.approx((0.837, 0.565), abs=0.001)


def written(tmp_path, **changes):
    path = tmp_path / "mine.json"
    text = json.dumps({"families": [ECHO | changes]}, indent=1)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    return path


def test_a_user_adds_a_family(tmp_path):
    assert [family.definition.id for family in load_families([written(tmp_path)])][19:] == ["F20", "U01"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"b": "X = u; Y = v; Z = Y"}, "U01: not twins: observation tells a from b"),
        ({"b": ECHO["a"]}, "less than 0.2 apart"),
        ({"b": "X = u; Y = not u"}, "different variables"),
        ({"check": [[0.5, 0.5]] * 6}, "its check says"),
        ({"state_target": "Q"}, "state target"),
        ({"queries": [["Q", 0, "Y", 1], *ECHO["queries"][1:]]}, "Q=0 is not a value"),
        ({"queries": ECHO["queries"][:2]}, "queries"),
        ({"id": "F01"}, "already a different family"),
    ],
)
def test_twins_that_are_not_twins_are_rejected(tmp_path, changes, cause):
    with pytest.raises(CounterplayError, match=cause):
        load_families([written(tmp_path, **changes)])
