"""Reading a subject's replies."""

import functools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import expit, logsumexp

from counterplay.llm import Token

_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")
_BEFORE_LETTER = re.compile(r'"answer"\s*:\s*"')


@dataclass(frozen=True)
class Answer:
    letter: str
    confidence: float


@functools.lru_cache(maxsize=1024)
def parse_answer(text: str) -> Answer | None:
    """The reply's last JSON object, if it is an answer with a confidence from 0 to 100."""
    match _final_object(text):
        case {"confidence": bool()}:
            return None
        case {"answer": str(letter), "confidence": int(confidence) | float(confidence)}:
            letter = letter.strip().upper()
            if letter in ("A", "B", "C") and 0 <= confidence <= 100:
                return Answer(letter, confidence / 100)
    return None


def parse_step(text: str, choices: Mapping[str, Mapping[str, Any]]) -> tuple[str, str] | None:
    match _final_object(text):
        case {"variable": str(variable), "value": str(value)} if value in choices.get(variable, ()):
            return variable, value
    return None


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


def _final_object(text: str) -> Any:
    objects = _FLAT_OBJECT.findall(text)
    try:
        return json.loads(objects[-1]) if objects else None
    except (ValueError, RecursionError):
        return None
