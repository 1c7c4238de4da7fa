"""Choosing what to do next: win, try a contact, run an experiment, wander, or give the episode up."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from counterplay.engine.situation import Situation
from counterplay.errors import CounterplayError
from counterplay.ir.roles import Role
from counterplay.learn.casting import avatar_in
from counterplay.learn.endings import EndingSearch, is_win
from counterplay.learn.experiments import Contacts, Urgency, rival_theories, scripts_for, strangers, telling
from counterplay.learn.frames import Frame, Held
from counterplay.learn.imagination import Imagined
from counterplay.learn.induction import Conclusion, Induction
from counterplay.learn.scenes import Pair
from counterplay.learn.theory import Rule, Theory, unordered
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.player import Intent, Player
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed

_STEPS_FOR_A_CONTACT, _STEPS_FOR_A_WIN, _MOST_STEPS = 20_000, 100_000, 3_000_000
_TICKS_BETWEEN_CHECKS, _STEPS_IN_A_TICK = 8, 1_500
_FIRST_REST, _LONGEST_REST = 12, 100
_STEPS_FOR_TRIMMING = 6_000
_GAMES_KEPT = 6
_PATIENCE, _VIGIL = 300, 1_100
_MOST_CONJECTURES, _MOST_EXPERIMENTS, _EXPERIMENTS_AT_ONCE = 4, 8, 2


@dataclass
class Intention:
    """A plan, and the imagined game that it is kept up to date in."""

    plan: bytes
    until: int
    game: Imagined | None = None
    wanted: Sequence[Pair] = ()
    wins: bool = False
    """Whether the plan reached that game's goal when it was made."""
    has_chance: bool = True
    intent: Intent | None = None
    """The search player's own, where chance keeps it busy."""

    @property
    def explores(self) -> bool:
        return bool(self.game and not any(map(is_win, self.game.theory.endings)))

    def take(self) -> int | None:
        code, self.plan = next(iter(self.plan), None), self.plan[1:]
        return code


class Strategy:
    def __init__(
        self,
        induction: Induction,
        actions: Sequence[str],
        chance: random.Random,
        experiments: bool,
        resigns: bool,
    ) -> None:
        self._induction, self._actions, self._chance, self._experiments = (
            induction,
            actions,
            chance,
            experiments,
        )
        self._resigns = resigns
        self._games: dict[object, Imagined | None] = {}
        self._attempts: Counter[tuple[Pair, Held]] = Counter()
        self._refereed: set[object] = set()
        self._intention: Intention | None = None
        self._conclusion: Conclusion
        self._frame: Frame
        self._failures = self._setbacks = self._resignations = self._hard_starts = self._last_news = 0
        self._standing: object = None
        self._is_lost = self._began_lost = False

    def choose(self, conclusion: Conclusion, frame: Frame) -> str | None:
        is_revised = frame.t == 0 or not self._intention or conclusion.theory != self._conclusion.theory
        self._conclusion, self._frame = conclusion, frame
        self._note_news(is_revised)
        if avatar_in(frame, conclusion.theory.avatars) is None:
            return (
                None
                if self._resigns and frame.t - self._last_news > _FIRST_REST
                else self._chance.choice(self._actions)
            )
        code = None if is_revised else self._next_move()
        if code is None:
            self._intention = self._deliberate()
            if not self._intention:
                self._resignations += 1
                return None
            code = self._next_move(is_fresh=True)
        return self._chance.choice(self._actions) if code is None else ACTIONS[code]

    def _note_news(self, is_revised: bool) -> None:
        frame, theory = self._frame, self._conclusion.theory
        number = avatar_in(frame, theory.avatars)
        own = number is not None and (frame.sprites[number].kind, frame.sprites[number].held)
        standing = frame.score, own, len(self._conclusion.met)
        if is_revised or standing != self._standing:
            self._standing, self._last_news = standing, frame.t
        if is_revised:
            self._failures, self._setbacks = self._failures // 2 if frame.t else 0, self._setbacks // 2

    def _next_move(self, is_fresh: bool = False) -> int | None:
        """None when it is time to think again."""
        intention, frame = self._intention, self._frame
        if not intention or frame.t >= intention.until:
            return None
        if not is_fresh and any(
            unordered(*pair) in self._induction.evidence.latest for pair in intention.wanted
        ):
            return None
        is_blind = not intention.has_chance and intention.wins
        if not intention.game or (
            is_blind and intention.plan and (is_fresh or frame.t % _TICKS_BETWEEN_CHECKS)
        ):
            return intention.take()
        if not (situation := self._situated(intention.game, intention.wanted)):
            return None
        board = Board(situation)
        if is_blind:
            board.play(situation.start, intention.plan)
            self._setbacks += not board.is_won and not intention.explores
            return intention.take() if board.is_won else None
        player = Player(board, _STEPS_FOR_A_CONTACT, _STEPS_IN_A_TICK)
        if not intention.intent:
            intention.intent = (
                player.opening(situation.start, intention.plan)
                if intention.plan
                else Intent(improved_at=frame.t)
            )
            intention.intent.savings, intention.intent.was_quick = (
                _STEPS_FOR_A_WIN * (not board.guide.is_restless),
                intention.explores,
            )
        move = player.move(situation.start, intention.intent)
        intention.game.steps += board.steps + _STEPS_IN_A_TICK
        return None if intention.intent.is_lost else move[0]

    def _deliberate(self) -> Intention | None:
        conclusion, frame = self._conclusion, self._frame
        if self._setbacks > 2 and self._intention and self._intention.game:
            # The theory keeps promising what does not come, so other evidence is needed.
            return self._wander(min(2 * self._setbacks, _LONGEST_REST))
        self._is_lost = False
        steps: list[Callable[[], Intention | None]] = [
            lambda: self._seek(Urgency.FIRST),
            self._win,
            lambda: (
                self._seek(Urgency.LAST_RESORT)
                if self._failures or self._is_lost or not conclusion.knows_a_win
                else None
            ),
            self._referee,
        ]
        if conclusion.knows_a_win:
            steps[:2] = steps[1::-1]
        for step in steps:
            if intention := step():
                self._failures = 0
                return intention
        self._failures += 1
        if frame.t and self._resigns and self._gives_up():
            return None
        rest = min(_FIRST_REST * self._failures, _LONGEST_REST)
        if self._is_restless() and (self._experiments or conclusion.knows_a_win):
            # If no conjecture leads anywhere, the aim may be to last.
            aims = replace(conclusion, conjectures=()) if self._failures % 3 != 1 else conclusion
            return Intention(b"", frame.t + rest, self._imagined(self._hopeful(aims)))
        return self._wander(rest)

    def _is_restless(self) -> bool:
        """Whether anything but the avatar acts by itself."""
        theory, fits = self._conclusion.theory, self._induction.fits
        return any(not fits[kind].is_inert for kind in self._frame.groups if kind not in theory.avatars)

    def _gives_up(self) -> bool:
        """Some games are won by lasting, so now and then an episode is sat out."""
        conclusion, episodes = self._conclusion, self._induction.history.episodes
        has_lasted = any(
            len(each.ticks) >= _VIGIL or (each.last.ended and each.last.t % 50 <= 1 < each.last.t)
            for each in episodes
        )
        if not conclusion.knows_a_win and not has_lasted and (self._is_restless() or self._resignations >= 4):
            return False
        # Starting again is no use if the start looked as hopeless.
        return (self._is_lost and not self._began_lost) or self._frame.t - self._last_news > (
            _PATIENCE if self._is_restless() else _PATIENCE // 4
        )

    def _hopeful(self, conclusion: Conclusion) -> Theory:
        """With every likely way of winning, and with death as a loss even before that is seen."""
        theory, induction = conclusion.theory, self._induction
        endings = [*conclusion.explained, *conclusion.conjectures[:_MOST_CONJECTURES]]
        search = EndingSearch(induction.library, induction.history, theory.avatars, ())
        if not any(map(is_win, endings)):
            endings += filter(None, [search.when_time_is_up()])
        if not any(set(each.names) == set(theory.avatars) and not is_win(each) for each in endings):
            endings += filter(None, [search.when_none_left(tuple(sorted(theory.avatars)), wins=False)])
        return replace(theory, endings=tuple(endings))

    def _imagined(
        self, theory: Theory, pairs: Sequence[Pair] = (), movers: Mapping[str, Rule] | None = None
    ) -> Imagined | None:
        """Compiling takes a moment, so it is done only for a theory that is planned on, and once."""
        key = tuple(theory.types.items()), theory.rules, theory.endings, theory.scenery, tuple(pairs)
        if key not in self._games:
            self._games = dict(list(self._games.items())[-_GAMES_KEPT:])
            try:
                self._games[key] = Imagined(self._induction.library, theory, pairs, movers)
            except CounterplayError:
                self._games[key] = None
        return self._games[key]

    def _situated(self, game: Imagined, wanted: Sequence[Pair] = ()) -> Situation | None:
        scanner = self._induction.scanner
        hidden = {number: belief[0][1] for number, belief in scanner.beliefs.items()} if scanner else {}
        try:
            return game.situated(self._frame, hidden, self._actions, wanted)
        except CounterplayError:
            return None

    def _solve(
        self, game: Imagined, wanted: Sequence[Pair], steps: int
    ) -> tuple[Intention | Exhaustion | None, int]:
        """Also the number of the contact that the plan ends in, if it does."""
        game.steps += steps // 4
        if not (situation := self._situated(game, wanted)):
            return None, 0
        board, meter = Board(situation), Meter(Budget(steps=steps))
        result = Solver(board, meter, self._chance.getrandbits(31), situation.start).run()
        game.steps += meter.steps - steps // 4
        if not isinstance(result, Win):
            return result, 0
        future = board.reseeded(situation.start, result.seed)
        plan = (
            result.script
            if result.is_shortest
            else trimmed(board, future, result.script, _STEPS_FOR_TRIMMING)
        )
        board.play(future, plan)
        until = self._frame.t + 2 * len(plan) + _FIRST_REST
        return Intention(plan, until, game, wanted, True, board.has_chance), board.read(
            Role.COUNTER.of(0)
        ) if wanted else 0

    def _win(self) -> Intention | None:
        """Once a way of winning is known, it keeps clear of what it has never touched, if it can."""
        conclusion, frame = self._conclusion, self._frame
        if not (conclusion.knows_a_win or (self._experiments and conclusion.conjectures)):
            return None
        strange = strangers(conclusion, frame) if conclusion.knows_a_win else []
        if not (game := self._imagined(self._hopeful(conclusion), strange)):
            return None
        if all(not each.names for each in game.theory.endings if is_win(each)) and self._is_restless():
            return Intention(b"", frame.t + _LONGEST_REST, game, strange)
        steps = _STEPS_FOR_A_WIN
        if not self._is_restless() and self._failures < 2:
            steps = min(steps * 4 * 2**self._hard_starts, _MOST_STEPS)
        for avoided in dict.fromkeys((tuple(strange), ())):
            result, _ = self._solve(game, avoided, min(steps, _STEPS_FOR_A_WIN) if avoided else steps)
            if isinstance(result, Intention):
                return result
        self._is_lost = isinstance(result, Exhaustion)
        self._began_lost = self._is_lost if frame.t == 0 else self._began_lost
        self._hard_starts += result is None and frame.t == 0
        return None

    def _seek(self, urgency: Urgency) -> Intention | None:
        if not self._experiments:
            return None
        contacts = Contacts(self._induction, self._conclusion, self._attempts)
        if not (wanted := contacts.wanted(self._frame, urgency)):
            return None
        theory = self._hopeful(self._conclusion)
        game = self._imagined(
            replace(theory, endings=tuple(each for each in theory.endings if not is_win(each))),
            contacts.pairs,
            contacts.movers,
        )
        if not game:
            return None
        result, number = self._solve(game, wanted, _STEPS_FOR_A_CONTACT * (1 if self._failures else 2))
        if number:
            self._attempts[game.pairs[number - 1], contacts.held(self._frame)] += 1
        return result if isinstance(result, Intention) else None

    def _referee(self) -> Intention | None:
        """A few actions after which the theory and one of its rivals cannot both be right."""
        if not (self._experiments and self._failures) or len(self._refereed) >= _MOST_EXPERIMENTS:
            return None
        theory, tried = self._hopeful(self._conclusion), 0
        own = (game := self._imagined(theory)) and self._situated(game)
        for key, rival in rival_theories(self._induction, theory) if own else ():
            if key not in self._refereed and tried < _EXPERIMENTS_AT_ONCE:
                tried += 1
                other = (game := self._imagined(rival)) and self._situated(game)
                self._refereed.add(key)
                if (
                    own
                    and other
                    and (script := telling(own, other, scripts_for(self._actions, self._chance)))
                ):
                    return Intention(script, self._frame.t + len(script))
        return None

    def _wander(self, ticks: int) -> Intention:
        return Intention(wandering(self._actions, self._chance, ticks), self._frame.t + ticks)


def wandering(actions: Sequence[str], chance: random.Random, ticks: int) -> bytes:
    """Random actions, each kept up for a moment, since some avatars spend a tick on turning."""
    runs = (bytes([ACTIONS.index(chance.choice(actions))]) * chance.randint(1, 3) for _ in range(ticks))
    return b"".join(runs)[:ticks]
