"""`repair`: from a level's text to one that can be won."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from counterplay import vgdl
from counterplay._support.progress import Progress
from counterplay._support.words import counted
from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.planning.budget import Budget, Meter
from counterplay.validate.level import check_level, require_seed
from counterplay.validate.repairs.cells import CellSearch
from counterplay.validate.repairs.drawing import Drawing
from counterplay.validate.repairs.result import Repair
from counterplay.validate.repairs.rules import RuleSearch, can_any_level_win
from counterplay.validate.verdict import Verdict
from counterplay.vgdl import Code

DEFAULT_SECONDS = 10.0
_SHARE_FOR_THE_ORIGINAL = 0.3


def repair(
    model: Model,
    level: str | None = None,
    budget: Budget | None = None,
    *,
    characters: str | None = None,
    cells: Iterable[Sequence[int]] | None = None,
    rules: bool | None = None,
    seed: int = 0,
    file: str = "<level>",
    progress: Progress | None = None,
) -> Repair:
    """The fewest edits of cells that make a level winnable. `level` is its text, or else the model's own.

    What the win counts stays where it is, and doing nothing does not win the result. Only the `characters`
    are written, and only into the `cells`, each a column and a row. If no level of the game can be won,
    single changes to the rules are tried instead; `rules` asks for that, or forbids it. `file` names the
    level in diagnostics.
    """
    require_seed(seed)
    game, budget = Model(model.plain.compiled, None), budget or Budget(DEFAULT_SECONDS)
    drawn, original = _read(model, game, level, file)
    drawing = Drawing(game, drawn, characters, cells)
    verdict = original and check_level(
        original, budget.scaled(_SHARE_FOR_THE_ORIGINAL), seed=seed, measure=False
    )
    if verdict and is_sound(verdict):
        return Repair(drawn.text, "the level can be won as it is", (), verdict.witness, True, model=original)
    meter = Meter(
        budget.scaled(1 - _SHARE_FOR_THE_ORIGINAL) if verdict and verdict.winnable == "unknown" else budget
    )
    is_hopeless = not can_any_level_win(game, drawn)
    if rules or (is_hopeless and rules is None):
        found = _by_a_rule(RuleSearch(game, drawn, meter, seed, progress), drawn, meter, is_hopeless)
    elif is_hopeless:
        found = Repair(None, "no level of this game can be won, so only a change to the rules can help")
    else:
        search = CellSearch(game, drawing, meter, seed, progress)
        search.run(verdict.cells if verdict else ())
        found = _by_cells(search, drawing)
    if found.level and verdict and verdict.winnable == "unknown":
        found = replace(found, fewest=False, reason=f"{found.reason}; the original was not proved lost")
    return replace(found, original=original)


def is_sound(verdict: Verdict) -> bool:
    """Whether a level is won, and not by doing nothing."""
    idle = (Code.NIL_WINS, Code.ENDS_AT_ONCE)
    return verdict.winnable == "yes" and all(each.code not in idle for each in verdict.diagnostics)


def _read(model: Model, game: Model, text: str | None, file: str) -> tuple[vgdl.Level, Model | None]:
    """A level that only lacks an avatar can be repaired, though not played."""
    if text is None and model.level:
        return model.level, model.plain
    if not isinstance(text, str):
        raise CounterplayError("repair takes a level's text, or a model that has a level")
    reading = vgdl.read_level(text, game.game, file=file, lenient=game.compiled.lenient)
    if reading.value and reading.errors and all(each.code is Code.AVATAR_COUNT for each in reading.errors):
        return reading.value, None
    level = reading.unwrap()
    return level, Model(game.compiled, level)


def _by_cells(search: CellSearch, drawing: Drawing) -> Repair:
    if search.is_exhausted:
        return Repair(None, "no edits that are allowed make the level winnable")
    if not search.best:
        known = f", and it takes more than {counted(search.ruled_out, 'edit')}" * bool(search.ruled_out)
        return Repair(None, f"the budget ran out before a repair was found{known}")
    edits, success = search.best
    is_fewest = len(edits) == search.ruled_out + 1
    doubt = ", and no fewer can" if is_fewest else "; the budget ran out before fewer were ruled out"
    reason = f"{counted(len(edits), 'edit')} can make the level winnable{doubt * (len(edits) > 1)}"
    in_order = tuple(sorted(edits, key=lambda each: (each.row, each.column)))
    return Repair(drawing.text(edits), reason, in_order, success.witness(), is_fewest, model=success.model)


def _by_a_rule(search: RuleSearch, level: vgdl.Level, meter: Meter, is_hopeless: bool) -> Repair:
    cause = "no level of this game can be won; " * is_hopeless
    if not (found := search.run()):
        rest = " before the budget ran out" * bool(meter.spent)
        return Repair(
            None, f"{cause}none of the {search.tried} changes to a rule that were tried{rest} helps"
        )
    edit, success = found
    reason = f"{cause}one change to the rules makes the level winnable"
    return Repair(
        level.text, reason, (edit,), success.witness(), True, success.model.game.text, success.model
    )
