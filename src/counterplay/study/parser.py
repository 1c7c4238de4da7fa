"""Reading a subject's replies."""

import functools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import expit, logsumexp

from counterplay.llm import Reply, Token

_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")
_LATEX_TEXT = re.compile(r"\\(?:text|texttt|mathrm)\{([^{}]*)\}")
_QUOTE = "\"'“”"
_FIELD = re.compile(rf"(\w{{1,20}})\\?[{_QUOTE}]?\s*:\s*\\?(?:[{_QUOTE}]([^{_QUOTE}\\]*)|([^,}}\\]+))")
_LETTER = re.compile(r"\(?(?:OPTION )?([ABC])(?:[.):].*| [(-].*)?")
_PERCENTAGE = re.compile(r"(\d{1,3}|\d{0,3}\.\d+) ?(%?)")
_BEFORE_LETTER = re.compile(r"""["']answer["']\s*:\s*["']?""")
_DEEPEST_NESTING = 3


@dataclass(frozen=True)
class Answer:
    letter: str
    confidence: float


@functools.lru_cache(maxsize=1024)
def parse_answer(text: str) -> Answer | None:
    """The reply's last object that tries to answer, if it names one option and a confidence."""
    fields = _final_fields(text, "answer")
    option = str(fields.get("answer")).strip().upper()
    letter = _LETTER.fullmatch("C" if option == "CANNOT BE DETERMINED" else option)
    confidence = _confidence(fields.get("confidence"))
    return Answer(letter[1], confidence) if letter and confidence is not None else None


def _confidence(given: object) -> float | None:
    """A percentage is asked for, but a decimal fraction up to 1.0 can only be meant as a probability."""
    found = _PERCENTAGE.fullmatch(f"{given:.12f}" if isinstance(given, float) else str(given).strip())
    if found is None or (number := float(found[1])) > 100:
        return None
    is_probability = number <= 1 and "." in found[1] and not found[2]
    return number if is_probability else number / 100


def parse_step(text: str, choices: Mapping[str, Mapping[str, Any]]) -> tuple[str, str] | None:
    fields = _final_fields(text, "variable")
    variable, value = (str(fields.get(name)).strip() for name in ("variable", "value"))
    return (variable, value) if value in choices.get(variable, ()) else None


def chance_of_a(tokens: Sequence[Token]) -> float | None:
    """P(A) at the answer's token, renormalised over A and B; None unless both were listed."""
    openings = list(_BEFORE_LETTER.finditer("".join(token.text for token in tokens)))
    if not openings:
        return None
    offset = openings[-1].end()
    for token in tokens:
        if offset < len(token.text):
            # The letter may share its token with the quotation mark before or after it.
            spelled = re.escape(token.text[:offset]) + r"{}\W*"
            a, b = (
                [
                    value
                    for text, value in token.alternatives.items()
                    if re.fullmatch(spelled.replace("{}", letter), text)
                ]
                for letter in "AB"
            )
            return float(expit(logsumexp(a) - logsumexp(b))) if a and b else None
        offset -= len(token.text)
    return None


def _final_fields(text: str, key: str) -> dict[str, Any]:
    """Those of the last object that has `key`. A draft in the reasoning is no answer."""
    text = _LATEX_TEXT.sub(r"\1", Reply(text).answer)
    for _ in range(_DEEPEST_NESTING):
        objects = map(_fields, reversed(_FLAT_OBJECT.findall(text)))
        if found := next((fields for fields in objects if key in fields), {}):
            return found
        text = _FLAT_OBJECT.sub("0", text)
    return {}


def _fields(flat_object: str) -> dict[str, Any]:
    """As JSON or, failing that, with quotation marks that are missing, single or escaped."""
    try:
        fields = json.loads(flat_object)
    except (ValueError, RecursionError):
        fields = {name: quoted or bare for name, quoted, bare in _FIELD.findall(flat_object)}
    return {name.lower(): value for name, value in fields.items()}
