"""From what a theory has wrong to the pairs of types that may be to blame."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from counterplay.learn.catalogue import FIRST, OTHER, SECOND
from counterplay.learn.frames import CLOCK, EDGE
from counterplay.learn.scenes import Aspect, Error, Pair, Scene, Verdict
from counterplay.learn.theory import unordered
from counterplay.learn.transpiler import Record

UNDONE = {Aspect.SURVIVED: Aspect.DIED, Aspect.UNBORN: Aspect.BORN}
"""What a rule must have done to cause these errors."""
_LEAST_PRECISION, _LEAST_PLAIN_PRECISION, _LEAST_REMOTE_PRECISION = 0.06, 0.3, 0.5
_WEIGHT_OF_REMOTE, _MERIT_OF_A_TIMER = 0.2, 0.02


class Complaint(NamedTuple):
    """One sort of error, put down to one unordered pair of types."""

    kind: str
    aspect: Aspect
    pair: Pair


Cases = list[tuple[Scene, Error]]


def pairs_in(scene: Scene, verdict: Verdict) -> set[Pair]:
    return {unordered(*pair) for pair in (*scene.contacts, *verdict.pairs)}


def _touched(scene: Scene, verdict: Verdict, record: Record) -> set[Pair]:
    kinds = {each["kind"] for each in scene.grid.touching(record, record["position"])}
    kinds |= verdict.met.get(record["id"], set())
    kinds |= {EDGE} if scene.tick.before.is_outside(record["position"]) else set()
    return {unordered(record["kind"], each) for each in kinds}


def record_in(scene: Scene, error: Error) -> Record | None:
    return next((each for each in scene.groups.get(error.kind, ()) if each["id"] == error.number), None)


def suspects(scene: Scene, verdict: Verdict, error: Error) -> set[Pair]:
    """The contacts at the place of an error."""
    if error.aspect in (Aspect.SCORE, Aspect.UNBORN):
        return {unordered(*rule.pair) for rule, _, _ in verdict.fired}
    if record := record_in(scene, error):
        found = _touched(scene, verdict, record)
        moved = (each for each in scene.anomalies if each["id"] in verdict.met and each is not record)
        beside = [each for each in moved if unordered(each["kind"], error.kind) in found]
        return found.union(*(_touched(scene, verdict, each) for each in beside))
    (x, y), reach = scene.tick.after.sprites[error.number].position, scene.grid.block
    near = scene.grid.touching(None, (x, y))
    if not any(each["id"] not in scene.tick.after.sprites for each in near):
        around = ((x + dx * reach, y + dy * reach) for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0)))
        near += [each for at in around for each in scene.grid.touching(None, at)]
    return set().union(*(_touched(scene, verdict, each) for each in near))


def _precision(complaint: Complaint, cases: Cases, scenes: Collection[Scene]) -> float:
    """The share of the pair's contacts that have the error."""
    pair = complaint.pair if complaint.pair[0] == complaint.kind else complaint.pair[::-1]

    def count(scene: Scene, pair: Pair) -> int:
        """A contact that only a rule brings about counts as one."""
        return len(scene.contacts.get(pair, ())) or 1

    if pair[0] == complaint.kind and complaint.aspect not in (Aspect.BORN, Aspect.UNBORN):
        wrong, contacts = len(cases), sum(count(scene, pair) for scene in scenes)
    else:
        wrong = len({scene for scene, _ in cases})
        contacts = sum(min(count(scene, pair), count(scene, pair[::-1])) for scene in scenes)
    return min(wrong / max(contacts, 1), 1.0)


def complaints(
    blame: Mapping[Scene, Mapping[Error, set[Pair]]],
    pairs: Mapping[Scene, set[Pair]],
    scenes_of: Mapping[Pair, Collection[Scene]],
    is_wide: bool,
) -> list[tuple[Complaint, Cases]]:
    """The likeliest first: a pair is the more suspect the fewer of its scenes are without the error."""
    near: dict[Complaint, Cases] = defaultdict(list)
    scenes: dict[tuple[str, Aspect], dict[Scene, Error]] = defaultdict(dict)
    for scene, errors in blame.items():
        for error, suspected in errors.items():
            scenes[error[:2]].setdefault(scene, error)
            for pair in sorted(suspected):
                near[Complaint(error.kind, error.aspect, pair)].append((scene, error))
    ranked, least = [], _LEAST_PRECISION if is_wide else _LEAST_PLAIN_PRECISION
    for complaint, cases in near.items():
        count = len({scene for scene, _ in cases})
        if (precision := _precision(complaint, cases, scenes_of.get(complaint.pair, ()))) >= least:
            # Of two types that are equally suspect, the rarer is the likelier.
            crowd = sum(len(cases[0][0].groups.get(each, ())) for each in complaint.pair)
            ranked.append((precision**2 * (1 + math.log(count)) - 1e-6 * crowd, complaint, cases))
    for (kind, aspect), found in scenes.items():
        if aspect in UNDONE:
            continue
        for pair, count in sorted(Counter(pair for scene in found for pair in pairs[scene]).items()):
            complaint = Complaint(kind, aspect, pair)
            if (
                complaint not in near
                and (precision := count / len(scenes_of[pair])) >= _LEAST_REMOTE_PRECISION
            ):
                cases = [each for each in found.items() if pair in pairs[each[0]]]
                ranked.append((_WEIGHT_OF_REMOTE * precision**2 * (1 + math.log(count)), complaint, cases))
        if is_wide and aspect not in (Aspect.POSITION, Aspect.ORIENTATION, Aspect.SCORE, Aspect.BORN):
            ranked.append((_MERIT_OF_A_TIMER, Complaint(kind, aspect, (kind, CLOCK)), list(found.items())))
    # A score is the last thing to mend, since the rule that pays it may not be known yet.
    ranked.sort(key=lambda each: (each[1].aspect is Aspect.SCORE, -each[0]))
    return [(complaint, cases) for _, complaint, cases in ranked]


def roles_of(kind: str, aspect: Aspect, pair: Pair) -> set[str]:
    roles = {role for role, each in zip((FIRST, SECOND), pair, strict=True) if each == kind}
    return {OTHER} if aspect is Aspect.BORN or not roles else roles
