"""`grade`: how well does a reconstruction match the true game?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

from counterplay._support.progress import Progress
from counterplay.errors import CounterplayError, LimitError
from counterplay.model import Model
from counterplay.validate.grader import transitions
from counterplay.validate.grader.candidates import Candidate
from counterplay.validate.grader.prediction import Predictor
from counterplay.validate.grader.result import Accuracy, Agreement, Grade
from counterplay.validate.grader.salvage import Salvage, playable, salvage
from counterplay.validate.grader.transitions import Transition
from counterplay.validate.reconstruction.facts import Facts, facts_of, members_of
from counterplay.validate.reconstruction.matching import match_names
from counterplay.validate.reconstruction.renaming import renamed
from counterplay.vgdl import Game, read_level

MAX_STATES = 2_000


def grade(
    truth: Model,
    candidates: Iterable[Candidate | str],
    *,
    states: int = 40,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Grade]:
    """Score each candidate, or each game text, against the true game and its level.

    All predict the same transitions: `states` of random play, and as many that follow an intervention.
    """
    if isinstance(candidates, str):
        raise CounterplayError("give a list of candidates, such as [text], not one string")
    if not 1 <= states <= MAX_STATES:
        raise LimitError(f"states is from 1 to {MAX_STATES:,}, not {states:,}")
    if truth.level is None:
        raise CounterplayError("grading needs a level of the true game: give one to compile")
    examiner, listed, grades = _Examiner(truth, states, seed), list(candidates), list[Grade]()
    for number, each in enumerate(listed, 1):
        grades.append(
            examiner.grade(Candidate(f"candidate {number}", each) if isinstance(each, str) else each)
        )
        if progress:
            progress(number, len(listed))
    return grades


class _Examiner:
    def __init__(self, truth: Model, states: int, seed: int) -> None:
        self._truth, self._states, self._seed = truth, states, seed
        self._facts, self._members = facts_of(truth.game), members_of(truth.game)

    @cached_property
    def _questions(self) -> list[list[Transition]]:
        return [
            draw(self._truth, self._states, self._seed)
            for draw in (transitions.observed, transitions.intervened)
        ]

    def grade(self, candidate: Candidate) -> Grade:
        truth, facts, names = self._truth, Facts(Counter(), Counter(), Counter()), {}
        found, accuracies = Salvage(None, (), Counter()), [Accuracy(), Accuracy()]
        if not candidate.problem:
            found = salvage(
                candidate.text,
                truth.game,
                truth.compiled.dialect,
                file=candidate.name,
                lenient=truth.compiled.lenient,
            )
        errors = [candidate.problem] if candidate.problem else []
        errors += [
            f"line {each.location.line}: {each.message}" if each.location.line else each.message
            for each in found.errors
        ]
        if found.game:
            names = match_names(truth.game, found.game)
            game = renamed(found.game, names)
            facts = facts_of(game, self._members)
            predictor = Predictor(truth, playable(game))
            accuracies = [_accuracy(predictor, each) for each in self._questions]
        return Grade(
            candidate.name,
            candidate.target or truth.game.file,
            compiles=found.game is not None and not errors,
            loads_level=found.game is not None and not errors and self._loads_level(found.game),
            readable=found.game is not None,
            sprites=Agreement.of(self._facts.sprites, facts.sprites, found.invalid["SpriteSet"]),
            rules=Agreement.of(self._facts.rules, facts.rules, found.invalid["InteractionSet"]),
            terminations=Agreement.of(
                self._facts.terminations, facts.terminations, found.invalid["TerminationSet"]
            ),
            observed=accuracies[0],
            intervened=accuracies[1],
            names={old: new for old, new in names.items() if old != new},
            errors=tuple(errors),
        )

    def _loads_level(self, game: Game) -> bool:
        truth, level = self._truth, self._truth.level
        assert level is not None
        unmapped = (set(level.text) & truth.game.mappings.keys()) - game.mappings.keys()
        return not unmapped and not read_level(level.text, game, lenient=truth.compiled.lenient).errors


def _accuracy(predictor: Predictor, questions: Sequence[Transition]) -> Accuracy:
    if not questions:
        return Accuracy()
    overlaps = []
    for each in questions:
        predicted = predictor.predict(each)
        either = (predicted | each.changes).total()
        overlaps.append((predicted & each.changes).total() / either if either else 1.0)
    return Accuracy(overlaps.count(1.0) / len(overlaps), fmean(overlaps), len(overlaps))
