"""`diff`: are two rule sets the same game?"""

from collections.abc import Mapping

from counterplay import vgdl
from counterplay._support.progress import Progress
from counterplay._support.words import choices
from counterplay.engine.compiled import CompiledGame
from counterplay.errors import CounterplayError, LimitError
from counterplay.model import Model
from counterplay.validate.differences.identity import are_identical
from counterplay.validate.differences.result import GameDiff
from counterplay.validate.differences.search import Search
from counterplay.validate.differences.structure import edges_apart, equations_apart, starts_apart
from counterplay.validate.reconstruction.facts import used_types
from counterplay.validate.reconstruction.matching import match_names
from counterplay.validate.reconstruction.renaming import renamed

DEFAULT_BUDGET = 12_000


def diff(
    first: Model,
    second: Model,
    *,
    names: Mapping[str, str] | None = None,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    progress: Progress | None = None,
) -> GameDiff:
    """Compare two games, and search for the shortest actions or interventions that tell them apart.

    A `second` with no level plays that of `first`. `names` gives its sprite types by those of `first`.
    `budget` is the most pairs of states that the search compares.
    """
    if budget < 1:
        raise LimitError(f"the budget is 1 or more, not {budget}")
    level = first.level or second.level
    if level is None:
        raise CounterplayError("comparing games needs a level: give one to compile")
    first = first if first.level else first.with_level_text(level.text, file=level.file)
    second = second if second.level else second.with_level_text(level.text, file=level.file)
    if names:
        game = renamed(second.game, _new_names(first.game, second.game, names))
        second = Model(
            CompiledGame(game, second.compiled.dialect, lenient=second.compiled.lenient), second.level
        )
    files = first.game.file, second.game.file
    if first.dialect != second.dialect:
        files = f"{files[0]} ({first.dialect})", f"{files[1]} ({second.dialect})"
    if are_identical(first, second):
        return GameDiff(files, equal=True)
    search = Search(first, second, budget, seed, progress)
    witness = search.run()
    return GameDiff(
        files,
        equal=False,
        edges=edges_apart(first, second),
        equations=equations_apart(first, second),
        starts=starts_apart(first, second),
        witness=witness,
        compared=search.compared,
        proposed_names={} if names else _proposed(first.game, second.game),
    )


def _new_names(first: vgdl.Game, second: vgdl.Game, names: Mapping[str, str]) -> dict[str, str]:
    """By old name in `second`. A pair that makes sense only the other way round is read that way."""
    new: dict[str, str] = {}
    ours, theirs = ({*used_types(game)} for game in (first, second))
    for left, right in names.items():
        fits, fits_reversed = left in ours and right in theirs, right in ours and left in theirs
        mine, other = (right, left) if fits_reversed and not fits else (left, right)
        for name, game in ((mine, first), (other, second)):
            if name not in game.types:
                raise CounterplayError(
                    f"{game.file} has no sprite type {name!r}: {choices(name, game.types)}"
                )
        if new.get(other, mine) != mine or (other not in new and mine in new.values()):
            raise CounterplayError(f"{left}={right} pairs a sprite type for the second time")
        new[other] = mine
    return new


def _proposed(first: vgdl.Game, second: vgdl.Game) -> dict[str, str]:
    if set(used_types(second)) <= set(used_types(first)):
        return {}
    return {mine: other for other, mine in match_names(first, second).items() if mine != other}
