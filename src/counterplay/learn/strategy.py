"""Choosing what to do next: win, try a contact, run an experiment, wander, or give the episode up."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from counterplay.learn.casting import avatar_in
from counterplay.learn.conclusions import Conclusion
from counterplay.learn.contacts import Contacts, Urgency, strangers
from counterplay.learn.endings import ROUND_TIME, EndingSearch, is_win
from counterplay.learn.experiments import rival_theories, scripts_for, telling
from counterplay.learn.frames import Frame, Held
from counterplay.learn.history import Episode
from counterplay.learn.induction import Induction
from counterplay.learn.intentions import STEPS_FOR_A_CONTACT, STEPS_FOR_A_WIN, Intention, Planner
from counterplay.learn.scenes import Pair
from counterplay.learn.theory import Theory, unordered
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.planning.solver import Exhaustion

_MOST_STEPS = 3_000_000
_FIRST_REST, _LONGEST_REST = 12, 100
"""The ticks between searches that fail."""
_TICKS_AT_STAKE = 250
_PATIENCE, _VIGIL = 300, 1_600
"""The ticks that it waits for anything new; and those for which it lasts once, in case that wins."""
_MOST_CONJECTURES, _MOST_EXPERIMENTS, _EXPERIMENTS_AT_ONCE = 4, 8, 2
_FAILURES_BEFORE_LONG_SEARCHES, _LONG_SEARCH = (1, 4, 12), 15
_SETBACKS_BORNE, _RESIGNATIONS_BEFORE_A_VIGIL = 2, 4


class Strategy:
    def __init__(self, induction: Induction, chance: random.Random, experiments: bool, resigns: bool) -> None:
        self._induction, self._chance, self._planner = induction, chance, Planner(induction, chance)
        self._actions, self._experiments, self._resigns = induction.actions, experiments, resigns
        self._conclusion: Conclusion
        self._frame: Frame
        self._intention: Intention | None = None
        self._attempts: Counter[tuple[Pair, Held]] = Counter()
        self._refereed: set[object] = set()
        self._failures = 0
        """The deliberations in a row that found nothing to do."""
        self._setbacks = 0
        """The certain plans for a win that came to nothing."""
        self._resignations = self._hard_starts = self._last_news = 0
        self._standing: object = None
        self._is_lost = self._began_lost = False

    def choose(self, conclusion: Conclusion, frame: Frame) -> str | None:
        """None gives the episode up."""
        is_revised = frame.t == 0 or not self._intention or conclusion.theory != self._conclusion.theory
        self._conclusion, self._frame = conclusion, frame
        self._note_news(is_revised)
        if avatar_in(frame, conclusion.theory.avatars) is None:
            has_waited = frame.t - self._last_news > _FIRST_REST
            return None if self._resigns and has_waited else self._chance.choice(self._actions)
        code = None
        if self._intention and not is_revised:
            code = self._planner.follow(self._intention)
            self._setbacks += self._intention.has_failed and not self._intention.explores
        if code is None:
            self._intention = self._deliberate()
            if not self._intention:
                self._resignations += 1
                return None
            code = self._planner.follow(self._intention, is_fresh=True)
        return self._chance.choice(self._actions) if code is None else ACTIONS[code]

    def _note_news(self, is_revised: bool) -> None:
        frame = self._frame
        number = avatar_in(frame, self._conclusion.theory.avatars)
        own = number is not None and (frame.sprites[number].kind, frame.sprites[number].held)
        standing = frame.score, own, len(self._conclusion.met)
        if is_revised or standing != self._standing:
            self._standing, self._last_news = standing, frame.t
        if is_revised:
            self._failures = self._failures // 2 if frame.t else 0
            self._setbacks //= 2

    def _deliberate(self) -> Intention | None:
        conclusion, frame = self._conclusion, self._frame
        if self._setbacks > _SETBACKS_BORNE and self._intention and self._intention.game:
            # The theory keeps promising what does not come, so other evidence is needed.
            return self._wander(min(2 * self._setbacks, _LONGEST_REST))
        self._is_lost = False
        if not frame.t or self._failures in _FAILURES_BEFORE_LONG_SEARCHES[1:]:
            self._forget_failed_attempts()
        if intention := next(filter(None, self._options()), None):
            self._failures = 0
            return intention
        self._failures += 1
        if frame.t and self._resigns and self._gives_up():
            return None
        rest = min(_FIRST_REST * self._failures, _LONGEST_REST)
        if self._is_restless() and (self._experiments or conclusion.knows_a_win):
            # If no conjecture leads anywhere, the aim may be to last.
            theory = self._hopeful(conclusion, may_last=not conclusion.knows_a_win)
            return Intention(b"", frame.t + rest, self._planner.imagined(theory))
        return self._wander(rest)

    def _forget_failed_attempts(self) -> None:
        """They may have failed for a fault of the theory that has since been mended, or by bad luck."""
        met = self._induction.evidence.met
        for pair, held in [key for key in self._attempts if unordered(*key[0]) not in met]:
            self._attempts[pair, held] //= 2

    def _options(self) -> Iterator[Intention | None]:
        """In order of preference. Each is searched for only if those before it were not found."""
        knows_a_win = self._conclusion.knows_a_win
        if knows_a_win:
            yield self._win()
        if not self._experiments:
            return
        yield self._seek(Urgency.FIRST)
        if not knows_a_win and self._conclusion.conjectures:
            yield self._win()
        if self._has_much_at_stake():
            return
        if self._failures or self._is_lost or not knows_a_win:
            yield self._seek(Urgency.LAST_RESORT)
        if self._failures > self._is_restless() and len(self._refereed) < _MOST_EXPERIMENTS:
            yield self._referee()

    def _has_much_at_stake(self) -> bool:
        """Whether it is far into an episode that lasting may win, so that a death would waste many steps."""
        is_far_in = self._frame.t > _TICKS_AT_STAKE and self._is_restless()
        return is_far_in and not (self._conclusion.knows_a_win or self._has_lasted())

    def _has_lasted(self) -> bool:
        return any(map(_has_lasted, self._induction.history.episodes))

    def _is_restless(self) -> bool:
        """Whether anything but the avatar and its missiles moves or creates by itself."""
        theory, fits = self._conclusion.theory, self._induction.fits
        own = theory.around(theory.avatars)
        return any(fits[kind].is_lively for kind in self._frame.groups if kind not in own)

    def _gives_up(self) -> bool:
        """Some games are won by lasting, so one episode is sat out."""
        is_restless = self._is_restless()
        is_time_to_last = is_restless or self._resignations >= _RESIGNATIONS_BEFORE_A_VIGIL
        if is_time_to_last and not (self._has_lasted() or self._conclusion.knows_a_win):
            return False
        is_bored = self._frame.t - self._last_news > (_PATIENCE if is_restless else _PATIENCE // 4)
        # Starting again is no use if the start looked as hopeless.
        return is_bored or (self._is_lost and not self._began_lost)

    def _hopeful(self, conclusion: Conclusion, may_last: bool = False) -> Theory:
        """With every likely way of winning, and with death as a loss even before that is seen."""
        theory, induction = conclusion.theory, self._induction
        endings = [*conclusion.explained, *conclusion.conjectures[:_MOST_CONJECTURES]]
        search = EndingSearch(induction.library, induction.history, theory, ())
        if may_last or not any(map(is_win, endings)):
            endings += filter(None, [search.when_time_is_up()])
        if not any(set(each.names) == set(theory.avatars) and not is_win(each) for each in endings):
            endings += filter(None, [search.when_none_left(tuple(sorted(theory.avatars)), wins=False)])
        return replace(theory, endings=tuple(endings))

    def _win(self) -> Intention | None:
        """Once a way of winning is known, it keeps clear of what it has never touched, if it can."""
        conclusion, frame = self._conclusion, self._frame
        strange = strangers(conclusion, frame) if conclusion.knows_a_win else []
        if not (game := self._planner.imagined(self._hopeful(conclusion), strange)):
            return None
        if self._is_restless() and not any(each.names for each in game.theory.endings if is_win(each)):
            return Intention(b"", frame.t + _LONGEST_REST, game, strange)
        steps = STEPS_FOR_A_WIN
        if not self._is_restless() and self._failures < 2:
            steps = min(steps * 4 * 2**self._hard_starts, _MOST_STEPS)
        for avoided in dict.fromkeys((tuple(strange), ())):
            result = self._planner.solve(game, avoided, STEPS_FOR_A_WIN if avoided else steps)
            if isinstance(result, Intention):
                return result
        self._is_lost = isinstance(result, Exhaustion)
        if frame.t == 0:
            self._began_lost = self._is_lost
            self._hard_starts += result is None
        return None

    def _seek(self, urgency: Urgency) -> Intention | None:
        contacts = Contacts(self._induction, self._conclusion, self._attempts)
        wanted = contacts.wanted(self._frame, urgency)
        if self._has_much_at_stake():
            wanted = [pair for pair in wanted if not contacts.is_risky(pair)]
        if not wanted:
            return None
        theory = self._hopeful(self._conclusion)
        theory = replace(theory, endings=tuple(each for each in theory.endings if not is_win(each)))
        if not (game := self._planner.imagined(theory, contacts.pairs, contacts.movers)):
            return None
        is_due_a_long_search = urgency is Urgency.FIRST and self._failures in _FAILURES_BEFORE_LONG_SEARCHES
        effort = _LONG_SEARCH if is_due_a_long_search else 1 if self._failures else 2
        result = self._planner.solve(game, wanted, effort * STEPS_FOR_A_CONTACT)
        if not isinstance(result, Intention):
            return None
        if result.aim:
            self._attempts[result.aim, contacts.held(self._frame)] += 1
        return result

    def _referee(self) -> Intention | None:
        """A few actions after which the theory and one of its rivals cannot both be right."""
        theory, planner = self._hopeful(self._conclusion), self._planner
        if not (own := planner.situated(planner.imagined(theory))):
            return None
        rivals = (each for each in rival_theories(self._induction, theory) if each[0] not in self._refereed)
        for key, rival in itertools.islice(rivals, _EXPERIMENTS_AT_ONCE):
            self._refereed.add(key)
            other = planner.situated(planner.imagined(rival))
            if other and (script := telling(own, other, scripts_for(self._actions, self._chance))):
                return Intention(script, self._frame.t + len(script))
        return None

    def _wander(self, ticks: int) -> Intention:
        return Intention(wandering(self._actions, self._chance, ticks), self._frame.t + ticks)


def _has_lasted(episode: Episode) -> bool:
    """For long, or until what looks like a time limit."""
    last = episode.last
    return last.t >= _VIGIL or (last.ended and last.t > 1 and last.t % ROUND_TIME <= 1)


def wandering(actions: Sequence[str], chance: random.Random, ticks: int) -> bytes:
    """Random actions, each kept up for a moment, since some avatars spend a tick on turning."""
    runs = (bytes([ACTIONS.index(chance.choice(actions))]) * chance.randint(1, 3) for _ in range(ticks))
    return b"".join(runs)[:ticks]
