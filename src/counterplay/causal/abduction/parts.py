"""Dividing one tick's unknowns into independent parts, and listing every way in which each part fits.

A part starts as one sprite's draws and hidden values. Two parts are joined if one alters the other while
fitting, or if they are near and their joint fits are not the product of their own.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

from counterplay.causal.abduction.trials import Draw, Key, Patch, Tick, Trial
from counterplay.errors import LimitError

MAX_TRIALS = 20_000
"""For one part of one tick."""
_ALL_AT_ONCE = 64
"""A tick with no more cases than this is also gone through whole."""

Keys = frozenset[Key]


@dataclass(frozen=True, eq=False)
class Past:
    """Ways to one set of hidden values: each a weight, its last tick's draws, and the pasts before them."""

    ways: tuple[tuple[float, tuple[Draw, ...], tuple["Past", ...]], ...]


@dataclass(frozen=True)
class Option:
    weight: float
    patch: Patch
    past: Past


@dataclass(frozen=True)
class Doubt:
    """Hidden values that the observations have not yet settled. The weights sum to 1."""

    keys: Keys
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Case:
    options: tuple[Option, ...]
    draws: tuple[Draw, ...]
    trial: Trial


class Part:
    """Every case of some sprites' draws and hidden values, with all the others as they are in `base`."""

    def __init__(self, tick: Tick, doubts: Sequence[Doubt], base: Trial, keys: Keys) -> None:
        self.keys, self._tick, self._base = keys, tick, base
        self.cases: list[Case] = []
        others = {draw.address: draw.choice for draw in base.draws if draw.owner not in keys}
        kept = frozenset(entry for entry in base.patch if entry[0] not in keys)
        for options in product(*(doubt.options for doubt in doubts if doubt.keys & keys)):
            patch = kept.union(*(option.patch for option in options))
            pending: list[dict[int, int]] = [{}]
            while pending:
                fixed = pending.pop()
                trial = tick.play(patch, others | fixed)
                own = tuple({draw.address: draw for draw in trial.draws if draw.owner in keys}.values())
                self.cases.append(Case(options, own, trial))
                for draw in (each for each in own if each.address not in fixed):
                    pending += [fixed | {draw.address: each} for each in draw.options if each != draw.choice]
                    fixed[draw.address] = draw.choice
                if len(self.cases) > MAX_TRIALS:
                    raise LimitError(
                        f"the draws of {len(keys)} sprites depend on each other, in more than the limit of "
                        f"{MAX_TRIALS:,} combinations"
                    )
        self.fits = [case for case in self.cases if not case.trial.misfits]

    def reach(self, cases: Iterable[Case]) -> set[Key]:
        """What these cases alter, the draws of others included."""
        found = set(self.keys)
        for case in cases:
            found |= case.trial.changed_from(self._base)
            found.update(draw.owner for draw in set(case.trial.draws).symmetric_difference(self._base.draws))
        return found

    @cached_property
    def touched(self) -> set[Key]:
        return self.reach(self.cases).union(*(case.trial.met ^ self._base.met for case in self.cases))

    @cached_property
    def _boxes(self) -> dict[str, tuple[int, ...]]:
        """By kind, the bounds of the sprites that it touches, over all its cases."""
        found = defaultdict(list)
        for key, case in product((key for key in self.touched if not isinstance(key, str)), self.cases):
            if row := case.trial.rows.get(key):
                x, y, width, height = self._tick.bench.box(row)
                found[row[0]].append((x, y, x + width, y + height))
        return {
            kind: tuple(
                pick(side) for pick, side in zip((min, min, max, max), zip(*boxes, strict=True), strict=True)
            )
            for kind, boxes in found.items()
        }

    def is_near(self, other: "Part", meeting: set[tuple[str, str]], margin: int) -> bool:
        return bool(self.touched & other.touched) or any(
            (kind, second) in meeting
            and max(box[0] - far[2], far[0] - box[2], box[1] - far[3], far[1] - box[3]) <= margin
            for (kind, box), (second, far) in product(self._boxes.items(), other._boxes.items())
        )

    def effects(self) -> set[frozenset[object]]:
        """Each fit as its causes and results, so that those of independent parts are simply united."""
        return {
            frozenset((*(each.past for each in case.options), *case.draws))
            | (case.trial.rows.items() - self._base.rows.items())
            for case in self.fits
        }


class Division:
    def __init__(self, tick: Tick, doubts: Sequence[Doubt], meeting: set[tuple[str, str]]) -> None:
        self._tick, self._doubts, self._meeting = tick, doubts, meeting
        self._known: dict[Keys, Part] = {}
        self.base = tick.play(frozenset(), {})

    def _part(self, keys: Iterable[Key]) -> Part:
        whole = frozenset(keys)
        whole = whole.union(*(doubt.keys for doubt in self._doubts if doubt.keys & whole))
        if whole not in self._known:
            self._known[whole] = Part(self._tick, self._doubts, self.base, whole)
        return self._known[whole]

    def _units(self) -> list[Keys]:
        doubted = [doubt.keys for doubt in self._doubts]
        owners = dict.fromkeys(draw.owner for draw in self.base.draws if len(draw.options) > 1)
        return doubted + [frozenset([key]) for key in owners if not any(key in each for each in doubted)]

    def _are_near(self, one: Part, other: Part) -> bool:
        return one.is_near(other, self._meeting, self._tick.bench.model._arena.plan.block)

    def _improves(self, part: Part) -> bool:
        best = min((case.trial for case in part.cases), key=lambda trial: len(trial.misfits))
        if len(best.misfits) >= len(self.base.misfits):
            return False
        self.base, self._known = best, {}
        return True

    def find_fit(self) -> bool:
        """Change one part at a time while that helps, then pairs, then all that lies around a misfit."""
        while self.base.misfits:
            units = self._units()
            if sum(self._improves(self._part(unit)) for unit in units if unit & self.base.misfits):
                continue
            if not any(self._improves(self._part(unit)) for unit in units) and not self._widen(units):
                return False
        return True

    def _widen(self, units: list[Keys]) -> bool:
        parts = list(map(self._part, units))
        blamed = [part for part in parts if part.touched & self.base.misfits]
        if len(parts) <= 4:
            return bool(parts) and self._improves(self._part(frozenset().union(*units)))
        for one, other in product(blamed, parts):
            if (
                one is not other
                and self._are_near(one, other)
                and self._improves(self._part(one.keys | other.keys))
            ):
                return True
        for part in blamed:
            while near := [
                each for each in parts if not each.keys <= part.keys and self._are_near(part, each)
            ]:
                part = self._part(part.keys | next((each for each in near if each in blamed), near[0]).keys)
                if self._improves(part):
                    return True
        return False

    def _are_independent(self, parts: Sequence[Part]) -> bool:
        united = {frozenset().union(*each) for each in product(*(part.effects() for part in parts))}
        return self._part(key for part in parts for key in part.keys).effects() == united

    def independent_parts(self) -> list[Part]:
        """Call this once a fit is found."""
        parts, apart = list(map(self._part, self._units())), set()
        while True:
            grown = next((reach for part in parts if (reach := part.reach(part.fits)) != part.keys), None)
            for one, other in () if grown else combinations(parts, 2):
                is_suspect = (one.keys, other.keys) not in apart and self._are_near(one, other)
                if is_suspect and not self._are_independent([one, other]):
                    grown = set(one.keys | other.keys)
                    break
                apart.add((one.keys, other.keys))
            is_small = len(parts) > 1 and math.prod(len(part.cases) for part in parts) <= _ALL_AT_ONCE
            if not grown and is_small and not self._are_independent(parts):
                grown = set().union(*(part.keys for part in parts))
            if not grown:
                return parts
            joined = self._part(grown.union(*(part.keys for part in parts if part.keys & grown)))
            parts = [joined, *(part for part in parts if not part.keys & joined.keys)]
