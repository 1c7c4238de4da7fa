"""The study's environments, from proved pairs of games."""

import hashlib
import itertools
import random
import secrets
from collections import defaultdict
from fractions import Fraction
from typing import Literal

from counterplay._support.progress import Progress
from counterplay.model import compile_text
from counterplay.study.dataset import (
    ARMS,
    EXPLORATION_STEPS,
    Dataset,
    Environment,
    Equivalence,
    Option,
    Question,
    StateTruth,
    Text,
    Truth,
)
from counterplay.study.errors import FamilyError, StudyError
from counterplay.study.vgdl.chains import PASSIVE, Chain, Experiment, Frame
from counterplay.study.vgdl.proof import experiments, proved_queries
from counterplay.study.vgdl.templates import HORIZON, TEMPLATES, Draft
from counterplay.study.vgdl.wording import LETTERS, Wording

SOURCE = "VGDL twins"
MAX_PAIRS = 30

_WATCHED_RUNS = 8
_TRIALS = 20
_STATE_QUESTIONS = 6
_MENU = 12
_MOST_DRAFTS = 200
_OPTIONS: tuple[Option, Option] = ("A", "B")
_TWINS: tuple[Literal["a", "b"], ...] = ("a", "b")


def generate_vgdl(seed: int | None = None, *, pairs: int = 4, progress: Progress | None = None) -> Dataset:
    """`pairs` pairs of games from each of the three templates, and one more of each for pilots."""
    if not 1 <= pairs <= MAX_PAIRS:
        raise StudyError(f"there can be 1 to {MAX_PAIRS} pairs for each template, not {pairs}")
    if seed is not None and seed < 0:
        raise StudyError("the seed must not be negative")
    entropy = secrets.randbits(128) if seed is None else seed
    chance, levels = random.Random(entropy), set[str]()
    environments, truths, proofs = [], {}, []
    for template, number in itertools.product(TEMPLATES, range(pairs + 1)):
        pair, group = _proved(template, chance, levels), _name("g", chance)
        for index in range(len(_TWINS)):
            name, texts = _name("e", chance), {"neutral": pair.text(index)}
            environments.append(Environment(id=name, group=group, development=number == pairs, texts=texts))
            truths[name] = pair.truth(index, template)
        gap = min(each.gap for each in pair.queries)
        proofs.append(Equivalence(group=group, equal_distributions=True, smallest_gap=float(gap)))
        if progress:
            progress(len(proofs), len(TEMPLATES) * (pairs + 1))
    notes = [
        f"Twins have equal distributions over visible traces for {HORIZON} ticks of doing nothing.",
        f"The clusters are the {len(TEMPLATES)} templates. There are no controls and no held-out families.",
        "State accuracy is that of predicting the next frame.",
    ]
    if seed is not None:
        notes.append("The seed was chosen by hand, so anyone who knows it can regenerate the labels.")
    # Sorted by their random names, since the order of making would reveal template and twin.
    return Dataset(
        SOURCE,
        sorted(environments, key=lambda each: (each.group, each.id)),
        dict(sorted(truths.items())),
        sorted(proofs, key=lambda each: each.group),
        entropy,
        notes=notes,
    )


def _name(prefix: str, chance: random.Random) -> str:
    return prefix + hashlib.sha256(chance.randbytes(16)).hexdigest()[:10]


def _proved(template: str, chance: random.Random, levels: set[str]) -> "_Pair":
    reason = "every level had been used"
    for _ in range(_MOST_DRAFTS):
        draft = TEMPLATES[template](chance)
        if draft.level not in levels:
            levels.add(draft.level)
            try:
                return _Pair(draft, chance)
            except FamilyError as error:
                reason = str(error)
    raise FamilyError(f"the template {template!r} gave no pair in {_MOST_DRAFTS} tries: {reason}")


class _Pair:
    """Everything that twins share is drawn once, here."""

    def __init__(self, draft: Draft, chance: random.Random) -> None:
        self._draft, self._chance = draft, chance
        first, second = (Chain(compile_text(each.text(), draft.level)) for each in draft.rules)
        self._chains = first, second
        self.queries = proved_queries(self._chains, HORIZON, chance)
        chance.shuffle(self.queries)
        types = [name for name in first.model.game.types if name != "wall"]
        self._letters = dict(zip(types, chance.sample(LETTERS, len(types)), strict=True))
        self._words = Wording(self._letters, first.start())
        # For each query, the twin whose value is option A.
        self._leading = [chance.randrange(2) for _ in self.queries]
        self._passive = self._words.passive(
            [first.sample(PASSIVE, HORIZON, chance) for _ in range(_WATCHED_RUNS)]
        )
        self._rules = [self._words.rules(each) for each in draft.rules]
        offered = dict.fromkeys([*(each.experiment for each in self.queries), *experiments(first, 1, chance)])
        self._menu = sorted(list(offered)[:_MENU], key=self._words.setting)
        self._states = self._state_questions()

    def _state_questions(self) -> list[tuple[Question, StateTruth]]:
        chain, chance, questions = self._chains[0], self._chance, []
        overall: dict[Frame, Fraction] = defaultdict(Fraction)
        for frames in chain.frames(PASSIVE, HORIZON):
            for frame, share in frames.items():
                overall[frame] += share
        for _ in range(_STATE_QUESTIONS):
            *before, actual = chain.sample(PASSIVE, chance.randint(1, HORIZON), chance)
            foil = chance.choice([each for each in overall if each != actual])
            likely = (chain.likelihood(PASSIVE, [*before, each]) for each in (actual, foil))
            place = chance.randrange(2)
            a, b = (self._words.frame(each) for each in ((foil, actual) if place else (actual, foil)))
            truth = StateTruth(
                label=_OPTIONS[place], bayes=_score(*likely), majority=_score(overall[actual], overall[foil])
            )
            questions.append((Question(text=self._words.state(tuple(before)), a=a, b=b), truth))
        return questions

    def text(self, twin: int) -> Text:
        words, chance = self._words, self._chance

        def runs(chosen: list[Experiment]) -> str:
            return words.runs([(each, self._chains[twin].sample(each, HORIZON, chance)) for each in chosen])

        trials = [self.queries[number % len(self.queries)].experiment for number in range(_TRIALS)]
        chance.shuffle(trials)
        results: dict[str, dict[str, tuple[str, ...]]] = {}
        for each in self._menu:
            variable, value = words.setting(each)
            steps = (runs([each] * (_TRIALS // EXPLORATION_STEPS)) for _ in range(EXPLORATION_STEPS))
            results.setdefault(variable, {})[value] = tuple(steps)
        return Text(
            passive=self._passive,
            additions={
                "A0p": words.placebo(sum(map(len, self._rules)) // 2),
                "A1": self._rules[twin],
                "A2": f"In each of these runs, one change was chosen at random.\n{runs(trials)}",
            },
            queries=tuple(
                Question(
                    text=words.query(each.experiment, each.ticks, each.event),
                    a=f"{float(each.answers[leading]):.3f}",
                    b=f"{float(each.answers[1 - leading]):.3f}",
                )
                for each, leading in zip(self.queries, self._leading, strict=True)
            ),
            states=tuple(question for question, _ in self._states),
            experiments=results,
            prose=self._passive.partition("\n")[2],
        )

    def truth(self, twin: int, template: str) -> Truth:
        # Sorted, so that their order says nothing of which twin this is.
        games = sorted(zip((each.text() for each in self._draft.rules), self._rules, strict=True))
        return Truth(
            kind="twin",
            family=template,
            twin=_TWINS[twin],
            labels=dict.fromkeys(ARMS, tuple(_OPTIONS[leading != twin] for leading in self._leading)),
            states=tuple(truth for _, truth in self._states),
            candidates={"games": games, "level": self._draft.level, "letters": self._letters},
        )


def _score(actual: Fraction, other: Fraction) -> float:
    return 0.5 if actual == other else float(actual > other)
