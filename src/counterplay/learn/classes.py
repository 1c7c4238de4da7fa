"""Finding a type's class and parameters: every class of the dialect races on the type's tracks.

A hypothesis costs the length of its line, plus the surprise of the tracks under it, both in nats.
"""

import contextlib
import itertools
import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from counterplay.ir.language import Vector
from counterplay.ir.roles import Role
from counterplay.learn.casting import avatar_in
from counterplay.learn.clues import CHANCES, Clues
from counterplay.learn.history import Tick
from counterplay.learn.library import FAILURES, Library, own_parameters, sort_of
from counterplay.learn.samples import Puzzle, Sample, sample_of
from counterplay.learn.syntax import DIRECTION_NAMES
from counterplay.learn.theory import Clause, Named, Theory
from counterplay.learn.tracking import BIRTH, Follower, Habitat, Turn, first_belief
from counterplay.learn.transpiler import Record
from counterplay.mechanisms.state import STARTS_AS
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Signature

_PERIOD, _ALONE = "cooldown", "singleton"
_TRAITS = ("rotateInPlace", "isFirstTick")
"""Of the parameters that all classes share, those besides the period that change a move on the grid."""
_PER_PARAMETER, _PER_START, _PER_ACTION = 2.5, 0.7, 4.0
_PER_LETTER, _PER_NAME, _PER_SINGLETON = 0.03, 0.5, 1.0
_PER_ODD_NUMBER, _LAST_DIGIT = 0.3, 9
_LEAD = 14.0
"""A hypothesis drops out of the race when it is so far behind the best."""
_TICKS_FOR_ODDS, _FEW_TICKS = 56, 40
_FINALISTS, _RIVALRY = 4, 1.5


@dataclass(frozen=True)
class Guess:
    clause: Clause
    alone: tuple[str, ...] = ()
    """Those of its offspring of which there can be only one."""
    is_early: bool = False
    """Whether a newborn is updated in the tick of its birth, which is up to the order of the types."""


@dataclass
class Result:
    guess: Guess
    prior: float
    surprise: float
    marks: list[float] = field(default_factory=list)
    """The surprise up to each tick. If the hypothesis dropped out it is empty, and `surprise` a forecast."""

    @property
    def cost(self) -> float:
        return self.prior + self.surprise


_cost = operator.attrgetter("cost")


@dataclass(frozen=True)
class ClassFit:
    guess: Guess
    habitat: Habitat
    is_inert: bool
    """Whether its updates never show."""
    is_lively: bool = False
    """Whether they move it, or create something."""
    rivals: tuple[Guess, ...] = ()


def starting(signature: Signature, starts: Mapping[str, Any]) -> Clause | None:
    """The class with the parameters that make a sprite start so, if it can be written."""
    values = {}
    for variable, value in starts.items():
        parameter = signature.parameters.get(STARTS_AS[variable])
        default = parameter and parameter.default
        if (
            parameter
            and value != ((default.x, default.y) if isinstance(default, Vector) else default)
            and (default is not None or value != (0, 0))
        ):
            if variable == Role.ORIENTATION and value not in DIRECTION_NAMES:
                return None
            values[parameter.name] = value
    return Clause(signature.name).given(**values)


def with_guess(theory: Theory, kind: str, guess: Guess) -> Theory:
    lone = {child: theory.types[child].given(**{_ALONE: True}) for child in guess.alone}
    return theory.with_types(lone | {kind: guess.clause})


class ClassSearch:
    def __init__(
        self,
        library: Library,
        theory: Theory,
        clues: Clues,
        *,
        actions: Sequence[str],
        early: Sequence[bool],
        lone: Sequence[str],
        aimed: Sequence[str],
        puzzles: Sequence[Puzzle],
    ) -> None:
        """`lone` types never had two sprites at once. `early` has the likelier `Guess.is_early` first."""
        self._library, self._theory, self._clues, self._kind = library, theory, clues, clues.kind
        self._classes, self._actions = library.vocabulary.sprite_classes, set(actions) - {"NIL"}
        self._early, self._lone, self._aimed = early, lone, aimed
        self._is_lively = bool(clues.moves or clues.offspring or clues.is_avatar)
        self._sample = sample_of(clues, puzzles)
        self._ticks = sum(length for _, length in self._sample)
        births = sum(
            0 <= time - track.start < length
            for track, length in self._sample
            for time in clues.births_of(track)
        )
        self._least_surprise = -BIRTH * births * bool(clues.offspring)
        self._results: dict[Guess, Result] = {}
        self._best: Result | None = None
        self._turns: dict[Tick, Turn] = {}

    @property
    def grounds(self) -> object:
        """Another search on the same grounds would only find the same."""
        clues, types = self._clues, self._theory.types
        stretches = [(track.episode, track.number, track.start, length) for track, length in self._sample]
        offspring = [(each, types[each], clues.brood[each]) for each in clues.offspring]
        return stretches, offspring, clues.starts, self._theory.avatars, self._theory.resources, self._early

    def run(self, incumbent: Guess | None = None, is_settled: bool = False) -> ClassFit:
        """A settled incumbent has only its parameters looked at."""
        clues = self._clues
        if incumbent and self._suits(self._classes[incumbent.clause.name]):
            self._race(
                replace(incumbent, alone=tuple(each for each in incumbent.alone if each in self._lone))
            )
        finalists = []
        for opening in () if is_settled and self._best else sorted(self._openings(), key=self._prior):
            finalists.append(self._improved(self._race(opening, is_opening=True), is_thorough=False))
            if self._best and not self._is_lively and not clues.lifetime:
                break
        if not self._best:
            usual = self._library.walker if clues.is_avatar else self._library.still
            return ClassFit(Guess(usual), clues.habitat, is_inert=not clues.is_avatar)
        # Classes that are just as surprised are most likely one mechanism, so the shortest stands for them.
        leaders = {round(each.surprise, 3): each for each in sorted(finalists, key=lambda each: -each.cost)}
        for each in sorted(leaders.values(), key=_cost)[: _FINALISTS * self._is_lively]:
            self._improved(each, is_thorough=True)
        # The shortest class is worth a thorough look even if it started badly.
        for each in finalists[: self._is_lively]:
            self._improved(each, is_thorough=True)
        best = self._improved(self._best, is_thorough=self._is_lively)
        guess = best.guess
        with contextlib.suppress(*FAILURES):
            guess = self._with_exact_odds(guess)
        is_inert = self._is_inert(guess)
        return ClassFit(guess, clues.habitat, is_inert, self._is_lively and not is_inert, self._rivals(best))

    def _suits(self, signature: Signature) -> bool:
        """What is held under a type's name is of a resource's class, unless the type moves or creates."""
        is_held = self._kind in self._theory.resources
        is_in_keeping = signature.is_resource == is_held or (is_held and self._is_lively)
        return signature.is_avatar == self._clues.is_avatar and is_in_keeping and not signature.quirks.fatal

    def _openings(self) -> Iterator[Guess]:
        """Each class that could do what the type has been seen to do, with the types that it must name."""
        clues = self._clues
        for name, signature in self._classes.items():
            clause = starting(signature, clues.starts)
            if not clause or not self._suits(signature):
                continue
            own = self._searched(name)
            needed = [each for each in own if each.required or each.name in signature.quirks.expected]
            needed = needed or [each for each in own if each.kind is Holds.TYPE][:1]
            periods = clues.periods if self._is_lively else []
            for values in itertools.product(*(clues.values(each, 1, False) for each in needed)):
                settings = dict(zip((each.name for each in needed), values, strict=True))
                for period in periods[:2] or [1]:
                    timed = clause.given(**settings, **{_PERIOD: period if period > 1 else None})
                    # An age at death fits another limit if the first update comes a tick sooner.
                    yield from (
                        Guess(timed, is_early=each) for each in self._early[: 1 + bool(clues.lifetime)]
                    )

    def _searched(self, name: str) -> list[Any]:
        signature = self._classes[name]
        own = own_parameters(self._library.dialect.mechanisms.sprite_classes[name])
        found = [signature.parameters[key] for key in own if key not in signature.unread]
        found.sort(key=lambda each: sort_of(each) is not Holds.REAL)
        # What a resource's parameters do shows only when it is collected.
        return [] if signature.is_resource else found

    def _improved(self, result: Result, is_thorough: bool) -> Result:
        """One parameter at a time."""
        signature = self._classes[result.guess.clause.name]
        parameters = self._searched(signature.name)
        if is_thorough:
            parameters += [
                signature.parameters[each] for each in (_PERIOD, *_TRAITS) if each in signature.parameters
            ]
        for child in result.guess.clause.names:
            if child in self._lone and child in self._clues.offspring:
                result = min(result, self._race(replace(result.guess, alone=(child,))), key=_cost)
        for parameter in parameters:
            clause, ties = result.guess.clause, 0
            values = self._clues.values(parameter, clause.get(_PERIOD, 1), is_thorough)
            if parameter.name == _PERIOD:
                values = [*self._clues.periods, 1]
            for value in values if parameter.required else (*values, None):
                written = None if value == parameter.default else value
                other = self._race(replace(result.guess, clause=clause.given(**{parameter.name: written})))
                ties += other is not result and other.surprise == result.surprise
                result = min(result, other, key=_cost)
                if ties == 2:
                    break
        others = (self._race(replace(result.guess, is_early=each)) for each in self._early)
        return min(result, *others, key=_cost)

    def _prior(self, guess: Guess) -> float:
        """The length of its line, with a little for or against what a person would write."""
        clause, clues, library = guess.clause, self._clues, self._library
        mechanism = library.dialect.mechanisms.sprite_classes[clause.name]
        visible = {STARTS_AS[each] for each in clues.starts}
        cost = _PER_LETTER * len(clause.name) + _PER_SINGLETON * len(guess.alone)
        for key, value in clause.parameters:
            cost += _PER_ODD_NUMBER * (type(value) is int and value > _LAST_DIGIT and value % 5 != 0)
            cost += (
                _PER_START
                if key in visible
                else _PER_NAME * len(value)
                if isinstance(value, Named)
                else _PER_PARAMETER
            )
        avatars = self._theory.avatars
        is_heir = clues.is_avatar and self._kind != avatars[0]
        leanings = (
            (-3.0, self._classes[clause.name].is_resource),
            (-1.0, is_heir and clause.name == self._theory.types[avatars[0]].name),
            (-0.3, clause.name in (library.still.name, library.walker.name)),
            (0.2, guess.is_early != self._early[0]),
            (0.5, clues.moves and mechanism.defaults.get("is_static")),
            (
                1.0,
                clues.offspring
                and not (clues.moves or clues.is_avatar or mechanism.defaults.get("is_static")),
            ),
            (1.0, not clues.is_avatar and clause.name not in library.dialect.usual),
            (1.5, clues.is_aimed and not mechanism.defaults.get("is_oriented")),
            (3.0, mechanism.defaults.get("physicstype") or mechanism.walks),
            (4.0, clause.get(STARTS_AS[Role.SPEED]) == 0),
        )
        cost += sum(weight for weight, applies in leanings if applies)
        if clues.is_avatar:
            own = set(mechanism.actions) - {"NIL"}
            cost += _PER_ACTION * (len(own - self._actions) + 0.5 * len(self._actions - own))
        return cost

    def _race(self, guess: Guess, is_opening: bool = False) -> Result:
        """A guess that would lose even with a perfect fit is not run, unless it could be a rival."""
        if guess not in self._results:
            prior, best = self._prior(guess), self._best
            grace = 3 * _RIVALRY * (is_opening or self._ticks < _FEW_TICKS)
            if best and prior + min(self._least_surprise, best.surprise) > best.cost + grace:
                return Result(guess, prior, best.surprise)
            self._results[guess] = result = self._scored(guess, self._sample, self._best)
            has_finished = len(result.marks) == self._ticks
            if has_finished and result.cost < (self._best.cost if self._best else math.inf):
                self._best = result
        return self._results[guess]

    def _scored(self, guess: Guess, sample: Sample, rival: Result | None) -> Result:
        prior, surprise, marks = self._prior(guess), 0.0, list[float]()
        try:
            for cost in self._surprises(guess, sample):
                surprise += cost
                if rival and surprise - rival.marks[len(marks)] > _LEAD:
                    behind = surprise - rival.marks[len(marks)]
                    return Result(guess, prior, rival.surprise + behind * len(rival.marks) / (len(marks) + 1))
                marks.append(surprise)
        except FAILURES:
            return Result(guess, prior, math.inf)
        return Result(guess, prior, surprise, marks)

    def _follower(self, guess: Guess) -> Follower:
        theory = with_guess(self._theory, self._kind, guess)
        if not (update := self._library.update(theory, self._kind)):
            raise ValueError("the dialect does not take this line")
        return Follower(update, self._clues.habitat, self._aimed)

    def _surprises(self, guess: Guess, sample: Sample) -> Iterator[float]:
        follower, is_avatar = self._follower(guess), self._clues.is_avatar
        for track, length in sample:
            ticks, number = track.ticks[:length], track.number
            belief = first_belief(
                follower.update, number, track.look, ticks[0].before, guess.is_early and track.start > 0
            )
            for tick in ticks:
                if tick not in self._turns:
                    moved = None if is_avatar else self._avatar_move(tick)
                    self._turns[tick] = Turn(tick.before, tick.action, number if is_avatar else None, moved)
                cost, _, belief = follower.step(belief, self._turns[tick], tick, number)
                yield cost

    def _avatar_move(self, tick: Tick) -> Record | None:
        """Where the avatar tried to go, since that is where a chaser sees it."""
        frame = tick.before
        if not self._clues.targets or (number := avatar_in(frame, self._theory.avatars)) is None:
            return None
        look = frame.sprites[number]
        if not (update := self._library.update(self._theory, look.kind)):
            return None
        belief = first_belief(update, number, look, frame, True)
        return Turn(frame, tick.action, number).outcomes(update, belief)[0].me

    def _with_exact_odds(self, guess: Guess) -> Guess:
        """The race chose tracks for their births, and was too short for a chance: that takes all the births.

        The number of trials comes from running the class with a chance of 1.
        """
        reals = [each.name for each in self._searched(guess.clause.name) if sort_of(each) is Holds.REAL]
        clues = self._clues
        births = sum(clues.brood[child] for child in guess.clause.names)
        if len(reals) != 1 or not births or guess.alone or not guess.clause.get(reals[0]):
            return guess
        update = self._follower(replace(guess, clause=guess.clause.given(**{reals[0]: 1.0}))).update
        track = max(clues.tracks, key=lambda each: each.length)
        ticks, possible = track.ticks[: max(_TICKS_FOR_ODDS, 4 * guess.clause.get(_PERIOD, 1))], 0
        belief = first_belief(update, track.number, track.look, ticks[0].before, False)
        for tick in ticks:
            _, me, born = Turn(tick.before, tick.action, None).outcomes(update, belief)[0]
            belief, possible = [(1.0, me)], possible + len(born)
            if not me["alive"]:
                return guess
        trials = max(possible * sum(each.length for each in clues.tracks) / len(ticks), births)

        def cost(chance: float) -> float:
            return _oddness(chance) - births * math.log(chance) - (trials - births) * math.log(1 - chance)

        return replace(guess, clause=guess.clause.given(**{reals[0]: min(CHANCES, key=cost)}))

    def _is_inert(self, guess: Guess) -> bool:
        clause = guess.clause
        mechanism = self._library.dialect.mechanisms.sprite_classes[clause.name]
        acts = any(track.look.speed for track in self._clues.tracks[:50]) or self._clues.is_avatar
        return not acts and (self._classes[clause.name].is_resource or not own_parameters(mechanism))

    def _rivals(self, best: Result) -> tuple[Guess, ...]:
        """Those that fit as well, with other code and other types to name."""
        mechanisms = self._library.dialect.mechanisms.sprite_classes
        chosen = [best]

        def is_like(one: Clause, other: Clause) -> bool:
            names_the_same = not set(one.names).isdisjoint(other.names)
            return names_the_same or mechanisms[one.name].function is mechanisms[other.name].function

        for each in sorted(self._results.values(), key=_cost) if self._is_lively else ():
            is_close = each.surprise <= best.surprise + _RIVALRY and each.cost <= best.cost + 3 * _RIVALRY
            if (
                each.marks
                and is_close
                and not any(is_like(each.guess.clause, old.guess.clause) for old in chosen)
            ):
                chosen.append(each)
        return tuple(each.guess for each in chosen[1:4])


def _oddness(chance: float) -> float:
    """People write 0.05 and 0.2 more often than 0.04 and 0.15."""
    return 0.0 if f"{chance:g}".lstrip("0.") in ("1", "2", "5") else 0.6
