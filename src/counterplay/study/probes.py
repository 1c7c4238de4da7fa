"""What the study's code does on fixed inputs: the requests, the parser and each part of the analysis.

A registration holds these digests. A probe that is in a release must never change: add a new part instead.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from counterplay.llm import Token
from counterplay.study import contrasts, gates, verdict
from counterplay.study.dataset import Environment
from counterplay.study.documents import canonical
from counterplay.study.parser import chance_of_a, parse_answer, parse_step
from counterplay.study.probe_study import (
    PROBE_CANARY,
    PROBE_FRAMES,
    PROBE_THRESHOLDS,
    SUBJECTS,
    probe_replies,
    probe_study,
)
from counterplay.study.prompts import Prompts
from counterplay.study.run_analysis import RunAnalysis
from counterplay.study.runs import Run, Transcript
from counterplay.study.store import sha256
from counterplay.study.thresholds import DAY

IRREGULAR_REPLIES = "parser's reading of irregular replies"

_REGULAR = (
    *(
        f'{{"answer": "{letter}", "confidence": {n}}}'
        for letter in "ABC"
        for n in (0, 1, 2, 50, 62.5, 100, 101)
    ),
    'First {"answer": "A", "confidence": 9}, but no:\n```json\n{"answer":"B","confidence":70}\n```\nDone.',
    '<think>{"answer": "A", "confidence": 9}</think>{"answer": "B", "confidence": 70}',
    *(
        '{"variable": "x", "value": "on"}',
        '{"variable": "x", "value": "On"}',
        '{"variable": "y", "value": "on"}',
    ),
    *("", "A", "Answer: B, with 90% confidence.", r"\boxed{A}"),
)
_IRREGULAR = (
    *(f'{{"answer": "A", "confidence": {n}}}' for n in ("0.9", "1.0", '"90"', '"90%"', "-1", "true", "NaN")),
    *(f'{{"answer": {a}, "confidence": 90}}' for a in ("A", '"a"', '"A. 0.10"', '"A or B"', '"D"', "null")),
    *('{"confidence": 90, "answer": "B"}', "{'answer': 'B', 'confidence': 90}", '{"answer": "B"}'),
    *('{"answer": "A", "confidence": 90, "why": {"x": 1}}', r'\boxed{\{"answer": "A", "confidence": 90\}}'),
    *(r'{"answer": "A", "confidence": 90} So \boxed{A}', '<think>{"answer": "A", "confidence": 9}</think>B'),
    *("{variable: x, value: on}", '{"value": "on", "variable": "x"}'),
)
_AS_ASKED = re.compile(
    r'\{\s*(?:"answer"\s*:\s*"[ABC]"\s*,\s*"confidence"\s*:\s*(?:0|[1-9]\d*|[1-9]\d\.\d+)'
    r'|"variable"\s*:\s*"[^"\s](?:[^"]*[^"\s])?"\s*,\s*"value"\s*:\s*"[^"\s](?:[^"]*[^"\s])?")\s*\}'
)
# By part, the keys of a run's results that it covers.
_ANALYSIS = {
    "scoring of answers": ("p", "held_out_p_A0", "dropped_pairs", "dropped_controls", "spent_steps"),
    "rates and calibration": ("arms", "confidence", "state_baselines"),
    "primary contrasts": ("contrasts",),
    "secondary endpoints": ("secondary", "dissociation"),
    "gates": ("gates",),
    "registered rule": ("registered_rule",),
}
_PROSE = ("detail", "reasons", "by_construction")
_DECIMALS = 7


def is_irregular(reply: str) -> bool:
    """Whether it tries to answer with an object, but does not end with one in just the form asked for."""
    if not ("{" in reply and re.search("answer|variable", reply, re.IGNORECASE)):
        return False
    objects = re.findall(r"\{[^{}]*\}", reply.rpartition("</think>")[2].partition("<think>")[0])
    return not (objects and _AS_ASKED.fullmatch(objects[-1]))


@functools.cache
def current_behaviour() -> dict[str, str]:
    groups, truths, proofs = probe_study()
    environments = [environment for group in groups for environment in group]
    prompts = Prompts("neutral", PROBE_FRAMES)
    analysis = RunAnalysis(
        groups,
        truths,
        proofs,
        {"neutral": prompts},
        PROBE_THRESHOLDS,
        PROBE_CANARY,
        [],
        gates.integrity([], 1),
    )
    transcripts = []
    for subject in SUBJECTS:
        run = Run(name=subject, role="confirmatory", subject=subject, use_schema=True, max_tokens=99)
        transcripts.append(Transcript(None, run))
        for reply in probe_replies(subject, environments, truths):
            transcripts[-1].add(reply)
    runs, measures = zip(*map(analysis.of, transcripts), strict=True)
    outputs = {
        "requests": [prompts.canary(PROBE_CANARY), *_requests(transcripts[1], prompts, environments[1])],
        "parser": list(map(_reading, _REGULAR)),
        IRREGULAR_REPLIES: list(map(_reading, _IRREGULAR)),
        **{part: [[run[key] for key in keys] for run in runs] for part, keys in _ANALYSIS.items()},
        "comparison of wordings": contrasts.wording_effect(measures[0], measures[2]),
        "rule for the verdict": [*map(_results, runs), *_study_verdicts()],
    }
    return {part: sha256(canonical(_figures(output))) for part, output in outputs.items()}


def _requests(transcript: Transcript, prompts: Prompts, environment: Environment) -> Iterator[Sequence[Any]]:
    for call in (call for call in transcript.counted if call.environment == environment.id):
        request = transcript.request(prompts, environment, call)
        history = [(message.role, message.text) for message in request.history]
        settings = request.schema, request.max_tokens, request.temperature, request.logprobs
        yield request.system, history, request.prompt, *settings


def _reading(reply: str) -> Sequence[Any]:
    answer = parse_answer(reply)
    tokens = [Token(letter, {"A": -0.1 * place, "B": -2.0, "C": -3.0}) for place, letter in enumerate(reply)]
    step = parse_step(reply, {"x": {"on": ()}})
    return answer and (answer.letter, answer.confidence), step, chance_of_a(tokens)


def _results(run: dict[str, Any]) -> list[str]:
    """Without its gates too, or a leak would never reach the rule for REFUTED."""
    figures = run["p"]["A0"], run["held_out_p_A0"], run["contrasts"], PROBE_THRESHOLDS
    return [run["run_result"], verdict.run_result({}, *figures)[0]]


def _study_verdicts() -> Iterator[str]:
    results = verdict.SUPPORTED, verdict.REFUTED, verdict.INSUFFICIENT
    subjects = "openai:one", "openai:two", "scripted:coin"
    for first, second, subject, day in itertools.product(results, results, subjects, (1, 30)):
        findings = [
            verdict.Finding("run-1", subjects[0], [], first, 0, 0),
            verdict.Finding("run-2", subject, [], second, day * DAY, day * DAY),
        ]
        yield from (verdict.study_verdict(findings[:count], PROBE_THRESHOLDS)[0] for count in (1, 2))


def _figures(output: Any) -> Any:
    """Without prose, and rounded so that the last bits, which differ between libraries, do not count."""
    match output:
        case float():
            # The offset keeps round numbers away from the edge between two roundings.
            return round(output * 10**_DECIMALS + 1 / math.pi)
        case dict():
            return {key: _figures(value) for key, value in output.items() if key not in _PROSE}
        case list() | tuple():
            return list(map(_figures, output))
    return output
