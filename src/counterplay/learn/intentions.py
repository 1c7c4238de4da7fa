"""Making a plan in an imagined game, and following it in the real one."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from counterplay.engine.situation import Situation
from counterplay.errors import CounterplayError
from counterplay.ir.roles import Role
from counterplay.learn.catalogue import OTHER
from counterplay.learn.endings import is_win
from counterplay.learn.imagination import Imagined
from counterplay.learn.induction import Induction
from counterplay.learn.scenes import Aspect, Pair
from counterplay.learn.theory import Rule, Theory, unordered
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.player import Intent, Player
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed

STEPS_FOR_A_CONTACT, STEPS_FOR_A_WIN = 20_000, 100_000
_STEPS_FOR_TRIMMING, _STEPS_IN_A_TICK = 6_000, 1_500
_TICKS_BETWEEN_CHECKS, _TICKS_TO_SPARE = 8, 12
_GAMES_KEPT, _LEAST_CROWD = 6, 32


@dataclass
class Intention:
    """A plan, and the imagined game that it is kept up to date in, until some tick at the latest."""

    plan: bytes
    until: int
    game: Imagined | None = None
    contacts: Sequence[Pair] = ()
    """Those that end that game."""
    is_certain: bool = False
    """Whether the plan reaches that game's goal, and chance has no say in it."""
    aim: Pair | None = None
    """The contact that the plan was to end in."""
    intent: Intent | None = None
    """The search player's own, where chance keeps it busy."""
    has_failed: bool = False
    """Whether a certain plan has turned out not to be."""

    @property
    def explores(self) -> bool:
        return bool(self.game and not any(map(is_win, self.game.theory.endings)))

    def take(self) -> int | None:
        code, self.plan = next(iter(self.plan), None), self.plan[1:]
        return code


class Planner:
    """It plans from the latest frame of the history."""

    def __init__(self, induction: Induction, chance: random.Random) -> None:
        self._induction, self._chance = induction, chance
        self._games: dict[object, Imagined | None] = {}

    @property
    def _time(self) -> int:
        return self._induction.history.episodes[-1].last.t

    def imagined(
        self, theory: Theory, pairs: Sequence[Pair] = (), movers: Mapping[str, Rule] | None = None
    ) -> Imagined | None:
        """Compiling takes a moment, so it is done only for a theory that is planned on, and once."""
        crowds = self._crowds(theory)
        key = tuple(theory.types.items()), theory.rules, theory.endings, theory.scenery, tuple(pairs), crowds
        if key not in self._games:
            self._games = dict(list(self._games.items())[-_GAMES_KEPT:])
            try:
                self._games[key] = Imagined(self._induction.library, theory, pairs, movers, crowds=crowds)
            except CounterplayError:
                self._games[key] = None
        return self._games[key]

    def _crowds(self, theory: Theory) -> tuple[tuple[str, int], ...]:
        """A theory that lacks a death can heap sprites up, until one imagined tick takes seconds."""
        effects, most = self._induction.search.effects, self._induction.history.most
        kinds: set[str] = set()
        for rule in theory.rules:
            writes = effects[rule.effect.name].writes
            if (OTHER, Aspect.BORN) in writes and all(aspect is not Aspect.DIED for _, aspect in writes):
                kinds.update(rule.effect.names or (rule.first,))
        return tuple(
            (kind, max(_LEAST_CROWD, 4 << most[kind].bit_length())) for kind in sorted(kinds & most.keys())
        )

    def situated(self, game: Imagined | None, contacts: Sequence[Pair] = ()) -> Situation | None:
        """None if the game cannot be set going from here."""
        induction, scanner = self._induction, self._induction.scanner
        hidden = {number: belief[0][1] for number, belief in scanner.beliefs.items()} if scanner else {}
        frame = induction.history.episodes[-1].last
        try:
            return game.situated(frame, hidden, induction.actions, contacts) if game else None
        except CounterplayError:
            return None

    def solve(self, game: Imagined, contacts: Sequence[Pair], steps: int) -> Intention | Exhaustion | None:
        game.steps += steps // 4
        if not (situation := self.situated(game, contacts)):
            return None
        board, meter = Board(situation), Meter(Budget(steps=steps))
        result = Solver(board, meter, self._chance.getrandbits(31), situation.start).run()
        game.steps += meter.steps - steps // 4
        if not isinstance(result, Win):
            return result
        future, plan = board.reseeded(situation.start, result.seed), result.script
        if not result.is_shortest:
            plan = trimmed(board, future, plan, _STEPS_FOR_TRIMMING)
        board.play(future, plan)
        number = board.read(Role.COUNTER.of(0)) if contacts else 0
        until = self._time + 2 * len(plan) + _TICKS_TO_SPARE
        return Intention(
            plan, until, game, contacts, not board.has_chance, game.pairs[number - 1] if number else None
        )

    def follow(self, intention: Intention, is_fresh: bool = False) -> int | None:
        """The code of the next action, or None when it is time to think again."""
        latest, game = self._induction.evidence.latest, intention.game
        has_touched = not is_fresh and any(unordered(*pair) in latest for pair in intention.contacts)
        if has_touched or self._time >= intention.until:
            return None
        needs_no_check = intention.plan and (is_fresh or self._time % _TICKS_BETWEEN_CHECKS)
        if not game or (intention.is_certain and needs_no_check):
            return intention.take()
        if not (situation := self.situated(game, intention.contacts)):
            return None
        board = Board(situation)
        if intention.is_certain:
            board.play(situation.start, intention.plan)
            intention.has_failed = not board.is_won
            return None if intention.has_failed else intention.take()
        player = Player(board, STEPS_FOR_A_CONTACT, _STEPS_IN_A_TICK)
        if not (intent := intention.intent):
            plan = intention.plan
            intention.intent = intent = (
                player.opening(situation.start, plan) if plan else Intent(improved_at=self._time)
            )
            intent.savings = 0 if board.guide.is_restless else STEPS_FOR_A_WIN
            intent.was_quick = intention.explores
        move = player.move(situation.start, intent)
        game.steps += board.steps + _STEPS_IN_A_TICK
        return None if intent.is_lost else move[0]
