"""Exact inference in finite causal models over bits."""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from counterplay.errors import LimitError
from counterplay.study.errors import FamilyError
from counterplay.study.expressions import parse_equation

Forced = Mapping[str, int]

_MOST_HIDDEN_BITS = 8
_MOST_VARIABLES = 8


@dataclass(frozen=True)
class Equation:
    """A variable is 1 exactly when its parents' values are among `true_for`."""

    variable: str
    parents: tuple[str, ...]
    true_for: frozenset[tuple[int, ...]]


class FiniteModel:
    """Visible bits computed in order from independent hidden bits.

    >>> model = FiniteModel("X = u; Y = X", {"u": 0.5})
    >>> model.probability("Y", 1, do={"X": 1}, flip=0.1)
    Fraction(9, 10)

    Every outcome lists `variables` in alphabetical order, so two models' joints can be compared.
    """

    def __init__(self, equations: str, hidden: Mapping[str, float]) -> None:
        self.text = equations
        self._equations = tuple(_tabulated(equations, hidden))
        self.variables = tuple(sorted(equation.variable for equation in self._equations))
        if not self.variables:
            raise FamilyError("a model needs at least one equation")
        read = {parent for equation in self._equations for parent in equation.parents}
        self.hidden = {name: chance for name, chance in hidden.items() if name in read}
        if len(self.hidden) > _MOST_HIDDEN_BITS:
            raise LimitError(f"a model may have at most {_MOST_HIDDEN_BITS} hidden bits")
        for name, chance in self.hidden.items():
            if not 0 <= chance <= 1:
                raise FamilyError(f"the probability of {name} is {chance}, not between 0 and 1")
        self._joints: dict[frozenset[tuple[str, int]], dict[tuple[int, ...], Fraction]] = {}

    def joint(self, do: Forced | None = None) -> dict[tuple[int, ...], Fraction]:
        """The exact probability of each possible outcome, under an intervention if given."""
        do = do or {}
        key = frozenset(do.items())
        if key not in self._joints:
            self._check(do)
            self._joints[key] = self._enumerate(do)
        return dict(self._joints[key])

    def probability(
        self, variable: str, value: int, *, do: Forced | None = None, flip: float = 0
    ) -> Fraction:
        """P(recorded `variable` = `value`), when recording flips any value that was not set."""
        self._check({variable: value})
        column = self.variables.index(variable)
        true = sum((chance for row, chance in self.joint(do).items() if row[column] == value), Fraction())
        error = Fraction() if variable in (do or {}) else exact(flip)
        return true * (1 - error) + (1 - true) * error

    def recorded(self, *, do: Forced | None = None, flip: float = 0) -> NDArray[np.float64]:
        """The distribution of noisy records, with one axis for each variable."""
        table = np.zeros((2,) * len(self.variables))
        for row, chance in self.joint(do).items():
            table[row] = chance
        for axis, variable in enumerate(self.variables):
            if variable not in (do or {}):
                table = (1 - flip) * table + flip * np.flip(table, axis)
        return table

    def sample(
        self, count: int, rng: np.random.Generator, *, do: Forced | None = None, flip: float = 0
    ) -> NDArray[np.int64]:
        """`count` independent records, one to a row."""
        table = self.recorded(do=do, flip=flip)
        drawn = rng.choice(table.size, size=count, p=table.ravel())
        return np.stack(np.unravel_index(drawn, table.shape), axis=1)

    @functools.cached_property
    def _worlds(self) -> list[tuple[tuple[int, ...], Fraction]]:
        """Each possible setting of the hidden bits, with its probability."""
        chances = [enumerate((1 - exact(chance), exact(chance))) for chance in self.hidden.values()]
        worlds = (
            (tuple(bit for bit, _ in world), math.prod((chance for _, chance in world), start=Fraction(1)))
            for world in itertools.product(*chances)
        )
        return [(bits, weight) for bits, weight in worlds if weight]

    def _enumerate(self, do: Forced) -> dict[tuple[int, ...], Fraction]:
        joint: dict[tuple[int, ...], Fraction] = {}
        for bits, weight in self._worlds:
            values = dict(zip(self.hidden, bits, strict=True))
            for equation in self._equations:
                natural = tuple([values[parent] for parent in equation.parents]) in equation.true_for
                values[equation.variable] = do.get(equation.variable, int(natural))
            row = tuple([values[variable] for variable in self.variables])
            joint[row] = joint[row] + weight if row in joint else weight
        return joint

    def _check(self, values: Forced) -> None:
        for variable, value in values.items():
            if variable not in self.variables or value not in (0, 1):
                raise FamilyError(
                    f"{variable}={value} is not a value of the model, whose variables "
                    f"{', '.join(self.variables)} are 0 or 1"
                )


@functools.lru_cache(maxsize=256)
def exact(number: float) -> Fraction:
    """The decimal that was written, not the nearest binary fraction."""
    return Fraction(str(number))


def equations_of(model: FiniteModel) -> tuple[Equation, ...]:
    return model._equations


def _tabulated(equations: str, hidden: Mapping[str, float]) -> Iterator[Equation]:
    lines = [line for line in re.split(r"[;\n]", equations) if line.strip()]
    if len(lines) > _MOST_VARIABLES:
        raise LimitError(f"a model may have at most {_MOST_VARIABLES} visible variables")
    known = set(hidden)
    for line in lines:
        variable, parents, function = parse_equation(line)
        if variable in known:
            raise FamilyError(f"{variable} is assigned twice, or is also a hidden bit")
        if unknown := [parent for parent in parents if parent not in known]:
            raise FamilyError(
                f"{line.strip()!r} reads {unknown[0]}, which is not hidden or assigned before it"
            )
        if len(parents) > _MOST_VARIABLES:
            raise LimitError(f"an equation may read at most {_MOST_VARIABLES} names")
        rows = itertools.product((0, 1), repeat=len(parents))
        table = {row: function(dict(zip(parents, row, strict=True))) for row in rows}
        if not set(table.values()) <= {0, 1}:
            raise FamilyError(f"{line.strip()!r} can give a value other than 0 or 1")
        known.add(variable)
        yield Equation(variable, parents, frozenset(row for row, value in table.items() if value))
