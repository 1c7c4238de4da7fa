"""Choosing which procedures to optimise, so that a large game too compiles in a few seconds."""

from collections.abc import Callable, Sequence

from counterplay.ir import idioms, walk
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase

BUDGET = 2_000
"""In units of `size`, which LLVM optimises at one or two thousand a second."""
BASELINE_TIMES_QUICKER = 8
_BASELINE_SHARE = 0.7
"""The most of the budget that compiling the baseline tick counts for, so that some is always left."""


def size(procedure: ir.Procedure) -> int:
    """How much LLVM a procedure becomes, in units of about nine lines."""
    return sum(map(_weight, walk.statements(procedure.body)))


def _weight(statement: ir.Statement) -> int:
    if isinstance(statement, ir.ForTouching):
        return 1 + 4 * len(statement.arms)
    return 4 if isinstance(statement, ir.ForEach) or idioms.moves(statement) else 1


def within_budget(program: ir.Program, trial: Callable[[], Sequence[int]]) -> set[int]:
    """First what runs most for its size. Of what did not run, updates and then the smallest."""
    sizes = [size(procedure) for procedure in program.tick]
    chosen, spent = set(), min(sum(sizes) // BASELINE_TIMES_QUICKER, BUDGET * _BASELINE_SHARE)
    runs = trial() if spent + sum(sizes) > BUDGET else [0] * len(sizes)

    def rank(index: int) -> tuple[float, bool, int]:
        return (
            -runs[index] / max(sizes[index], 1),
            program.tick[index].phase is not Phase.UPDATE,
            sizes[index],
        )

    for index in sorted(range(len(sizes)), key=rank):
        if spent + sizes[index] <= BUDGET:
            chosen.add(index)
            spent += sizes[index]
    return chosen
