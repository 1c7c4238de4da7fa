"""Playing the learner on levels in order, and keeping a record of how its theory grew."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from counterplay._support.interruption import stop_if_abandoned
from counterplay.errors import CounterplayError, LimitError, PlayError
from counterplay.learn import Findings, Learner
from counterplay.model import Model
from counterplay.validate.grader import grade
from counterplay.validate.learning.frames import frame_of, require_one_player

LIVES, STEPS = 15, 5_000
_MOST_GRADED, _GRADED_STATES = 30, 20


@dataclass(frozen=True)
class Attempt:
    """One episode. `model.run(actions, seed)` plays it again."""

    level: int
    """Its place among the levels that were given."""
    life: int
    seed: int
    first_step: int
    actions: tuple[str, ...]
    outcome: str
    """`won`, `lost`, `gave up`, or `cut short` when the steps ran out."""
    score: float

    @property
    def last_step(self) -> int:
        """The steps of the whole run when it ended."""
        return self.first_step + len(self.actions)


@dataclass(frozen=True)
class Revision:
    """The theory from one step on."""

    step: int
    life: int
    level: int
    wins: int
    theory: str
    grade: float | None = None


@dataclass
class LearningRun:
    """What came of some play. A win costs no life."""

    learner: Learner
    levels: int
    names: Mapping[str, str] = field(default_factory=dict)
    """The true names, by those that the learner was shown."""
    attempts: list[Attempt] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    steps: int = 0
    lives: int = 1
    """The life that it was on at the end."""
    wins: int = 0
    """The levels that it has won, which are the first so many."""

    @property
    def won(self) -> bool:
        """Whether it won every level."""
        return self.wins == self.levels

    @property
    def theory(self) -> str:
        """The last theory, in the true game's names and characters."""
        return self.revisions[-1].theory

    def findings(self) -> Findings:
        """The learner's, in the true names."""
        return self.learner.findings(self.names)

    def to_json(self) -> dict[str, object]:
        """The same as plain data."""
        totals = {"theory": self.theory, "won": self.won, "steps": self.steps, "lives": self.lives}
        lists = {"episodes": list(map(asdict, self.attempts)), "revisions": list(map(asdict, self.revisions))}
        return totals | {"wins": self.wins, "grade": self.revisions[-1].grade} | lists


def learn_by_play(
    levels: Model | Sequence[Model],
    *,
    lives: int = LIVES,
    steps: int = STEPS,
    seed: int = 0,
    experiments: bool = True,
    graded: bool = True,
    watcher: Callable[[LearningRun], object] | None = None,
) -> LearningRun:
    """Let a new learner play each level until it wins it, or its lives or its steps run out.

    It is shown meaningless names, and the theories in the record have the true ones put back. `graded` grades
    up to 30 of them, on the first level. `watcher` is called at each step, and ends the run by giving True.
    """
    models = [levels] if isinstance(levels, Model) else list(levels)
    if not models:
        raise CounterplayError("learning by play needs a level")
    if min(lives, steps) < 1:
        raise LimitError(f"lives and steps must be 1 or more, not {lives} and {steps}")
    require_one_player(models[0])
    actions = list(dict.fromkeys(name for model in models for name in model.actions[0]))
    learner = Learner(actions, seed, dialect=models[0].compiled.dialect, experiments=experiments)
    run = _Referee(LearningRun(learner, len(models)), models, seed, watcher).play(lives, steps)
    if graded:
        count = len(run.revisions)
        chosen = sorted({(count - 1) * index // (_MOST_GRADED - 1) for index in range(_MOST_GRADED)})
        *earlier, last = (run.revisions[index].theory for index in chosen)
        # The last gets the very figure that `grade` would give it.
        grades = [*grade(models[0], earlier, states=_GRADED_STATES), *grade(models[0], [last])]
        for index, each in zip(chosen, grades, strict=True):
            run.revisions[index] = replace(run.revisions[index], grade=each.score)
    return run


class _Referee:
    def __init__(
        self,
        run: LearningRun,
        models: Sequence[Model],
        seed: int,
        watcher: Callable[[LearningRun], object] | None,
    ) -> None:
        self._run, self._models, self._watcher = run, models, watcher
        self._chance = random.Random(f"episodes {seed}")
        game = models[0].game
        names = sorted({*game.types, *models[0].compiled.book.resources})
        self._disguise = {
            name: f"x{index}" for index, name in enumerate(self._chance.sample(names, len(names)))
        }
        run.names = {shown: name for name, shown in self._disguise.items()}
        self._characters = {
            key: [self._disguise.get(name, name) for name in each.types]
            for key, each in game.mappings.items()
        }
        self._is_stopped = False
        self._noted: str | None = None

    def play(self, lives: int, steps: int) -> LearningRun:
        run = self._run
        while True:
            attempt = self._episode(steps)
            run.attempts.append(attempt)
            run.wins += attempt.outcome == "won"
            is_over = (
                run.won
                or run.steps >= steps
                or self._is_stopped
                or (attempt.outcome != "won" and run.lives >= lives)
            )
            self._note(attempt.level, is_last=is_over)
            if is_over:
                return run
            run.lives += attempt.outcome != "won"

    def _episode(self, steps: int) -> Attempt:
        run, seed, played = self._run, self._chance.getrandbits(31), list[str]()
        model, first_step = self._models[run.wins], run.steps
        state = model.run(seed=seed).states[0]
        outcome = "gave up"
        while (action := run.learner.act(frame_of(state, self._disguise))) is not None:
            stop_if_abandoned()
            self._note(run.wins)
            self._is_stopped = bool(self._watcher and self._watcher(run))
            if run.steps >= steps or self._is_stopped:
                outcome = "cut short"
                break
            action = action if action in model.actions[0] else "NIL"
            run.steps += 1
            try:
                state = model.step(state, action)
            except PlayError:
                outcome = "lost"
                break
            played.append(action)
        if state.ended:
            outcome = "won" if state.outcomes[0] == 1 else "lost"
        return Attempt(run.wins, run.lives, seed, first_step, tuple(played), outcome, state.scores[0])

    def _note(self, level: int, is_last: bool = False) -> None:
        run, learner = self._run, self._run.learner
        if (learner.has_theory and learner.theory != self._noted) or is_last:
            self._noted = learner.theory
            text = learner.written(self._characters, run.names)
            if not run.revisions or text != run.revisions[-1].theory or run.revisions[-1].wins != run.wins:
                run.revisions.append(Revision(run.steps, run.lives, level, run.wins, text))
