"""The last state of an episode from which a win was found, and moves that would have won."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from counterplay.engine import sites
from counterplay.engine.actions import action_code, require_player
from counterplay.engine.playing import counterfactual
from counterplay.engine.resolution import resolve
from counterplay.engine.timeline import Timeline
from counterplay.errors import PlayError
from counterplay.explain import wording
from counterplay.explain.answers import Step, TurningPoint
from counterplay.explain.history import History
from counterplay.explain.versions import Firing, Variable, Version
from counterplay.ir.edits import FOREVER, Edit, Forcing, Operation
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.mechanisms.terminations import WON
from counterplay.planning.board import Board
from counterplay.planning.frontier import Frontier, frontier_of
from counterplay.planning.proofs import analyse
from counterplay.planning.solver import trimmed

_STEPS_WITHOUT_CHANCE, _STEPS_WITH_CHANCE = 10_000_000, 500_000
"""For the state beyond the frontier. Chance seldom leaves few enough states for a proof."""
_EVENTS_TOLD = 2


class Hindsight:
    """Searches for one player's win from the states of an episode, whose interventions stay in force.

    Those on actions do not: what they made the player do is what the player did. Another player does what it
    did in each tick, whatever this one does, and then waits.
    """

    def __init__(self, history: History, player: int = 0) -> None:
        self.history, self._timeline, self.player = history, history.timeline, player
        simulator, setting = history.simulator, history.timeline.setting
        require_player(simulator.players, player)
        self.played = self.own_part(self._timeline.script)
        self.named = player if simulator.players > 1 else None
        """The player, unless there is no other."""
        self._edits = [each for each in setting.edits if each.operation is not Operation.SET_ACTION]
        self._other_moves = [] if self.named is None else _as_edits(self._timeline.script, 1 - player)
        draws = resolve(simulator, [each for each in setting.interventions if sites.MARK in each.target])
        self.board = self._board([each for change in draws for each in change.forcings])
        """For play under fresh luck."""
        final = self._timeline[-1]
        self.is_won = final.outcomes[player] == WON
        self.last_open = history.last - final.ended
        """The last state from which a tick can be played."""
        self._steps = _STEPS_WITH_CHANCE if self.board.has_chance else _STEPS_WITHOUT_CHANCE

    def _board(self, forcings: Sequence[Forcing]) -> Board:
        return Board(self.history.simulator, [*self._edits, *self._other_moves], forcings, player=self.named)

    def own_part(self, script: bytes) -> bytes:
        """The player's codes alone."""
        return script[self.player :: self.history.simulator.players]

    def state_at(self, tick: int) -> bytes:
        return self.history.state(tick).data

    def can_prove(self, tick: int) -> bool:
        """Whether states that a search from here takes for the same have the same futures."""
        return not any(
            (each.is_drawn and each.last > tick) or self._singles_out(each, tick) for each in self._edits
        )

    def _singles_out(self, edit: Edit, tick: int) -> bool:
        """A search tells two sprites of a kind apart only by what the rules read and write."""
        if edit.lineage is None or edit.operation is Operation.PLACE:
            return False
        kinds = set(self.history.kinds.get(edit.lineage, ()))
        rivals = [each for each, own in self.history.kinds.items() if not kinds.isdisjoint(own)]
        if self.history.is_avatar(edit.lineage) or (len(rivals) == 1 and not self._can_be_born(kinds)):
            return False
        if edit.operation is Operation.KILL:
            return edit.first > tick or edit.lineage not in self.history.simulator.level_names
        return edit.last > tick or edit.field != Role.POSITION

    def _can_be_born(self, kinds: set[str]) -> bool:
        descent = self.history.simulator.compiled.descent
        return any(not kinds.isdisjoint(descent.children(each)) for each in self.history.program.kinds)

    def turning_point(self, settled: Frontier | None = None) -> TurningPoint:
        """`settled` is the frontier under any luck, if that is known."""
        history = self.history
        if self.is_won:
            return TurningPoint(history.last, False, None, (), (), (), history.last, history.last)
        found = settled or self.frontier
        tick, (start, plan) = found.last, self._plan
        is_played = tick is not None and tick < history.last
        remedy, wins_at = self._remedy(start, plan)
        return TurningPoint(
            last_winnable=tick,
            is_proved=found.is_closed and tick != history.last,
            action=ACTIONS[self.played[tick]] if tick is not None and is_played else None,
            events=self.events(tick) if tick is not None and is_played else (),
            remedy=remedy,
            plan=tuple(ACTIONS[code] for code in plan) if remedy else (),
            parts_at=start if remedy else None,
            wins_at=wins_at,
        )

    @cached_property
    def frontier(self) -> Frontier:
        """Under any luck."""
        found = self._own[0]
        if self.board.has_chance:
            found = frontier_of(
                self.board, self.state_at, self.last_open, self._steps, keeps_luck=False, known=found.last
            )
        beyond = 0 if found.last is None else found.last + 1
        is_closed = found.is_closed and (beyond > self.last_open or self.can_prove(beyond))
        return Frontier(found.last, found.win, is_closed or self._is_a_dead_end(beyond))

    def _is_a_dead_end(self, state: int) -> bool:
        """Whether a sprite was pushed on the way to a state, and the rules alone show that it is lost."""
        history = self.history
        if not state or any(each.last >= state for each in self._edits):
            return False
        writes = (each for each in history.trace(state - 1).versions if each.firing)
        pushed = {each.variable.owner for each in writes if each.variable.role is Role.POSITION}
        others = (each for each in pushed if not history.is_avatar(each))
        is_moved = any(history.box(each, state) != history.box(each, state - 1) for each in others)
        snapshot = history.state(state).snapshot
        return is_moved and bool(analyse(history.simulator, snapshot(), self.named).obstacles)

    @cached_property
    def _own(self) -> tuple[Frontier, Board, History]:
        """The frontier under the episode's own luck, with the board and the states that have that luck."""
        history, board = self.history, self.board
        if board.has_chance:
            setting = self._timeline.keyed_setting
            board = self._board(setting.forcings)
            if setting is not self._timeline.setting:
                history = History(Timeline(history.simulator, setting, self._timeline.script))
        found = frontier_of(
            board, lambda tick: history.state(tick).data, self.last_open, self._steps, keeps_luck=True
        )
        return found, board, history

    @cached_property
    def _plan(self) -> tuple[int, bytes]:
        found, board, history = self._own
        if found.last is None or found.win is None:
            return 0, b""
        root, script = history.state(found.last).data, found.win.script
        return found.last, self.own_part(script if found.win.is_shortest else trimmed(board, root, script))

    def _remedy(self, start: int, plan: bytes) -> tuple[tuple[str, ...], int | None]:
        """The interventions, and the state in which they win, if their counterfactual does."""
        target = Role.ACTION if self.named is None else Role.ACTION.of(self.player)
        if remedy := _as_interventions(target, self.played, start, plan) if plan else ():
            try:
                final = counterfactual(self._timeline, remedy)[-1]
            except PlayError:
                return (), None
            if final.outcomes[self.player] == WON:
                return remedy, final.tick
        return (), None

    def events(self, tick: int) -> tuple[Step, ...]:
        """What the rules did in a tick to the player's sprite, and to what it touched."""
        history = self.history
        by_firing: dict[Firing, list[Version]] = {}
        for version in history.trace(tick).versions:
            if version.firing and any(self._is_own(each, tick) for each in version.firing.sprites):
                by_firing.setdefault(version.firing, []).append(version)
        steps = [wording.event(history, *each, tick) for each in by_firing.items()]
        return tuple(each for each in steps if each)[:_EVENTS_TOLD]

    def _is_own(self, sprite: int, tick: int) -> bool:
        if self.named is None or not self.history.is_avatar(sprite):
            return self.history.is_avatar(sprite)
        return self.history.value(Variable(sprite, Role.PLAYER), tick) != 1 - self.player


def _as_edits(script: bytes, player: int) -> list[Edit]:
    """One of two players' moves, with NIL after them."""
    field, nil, first = Role.ACTION.of(player), action_code("NIL"), 0
    codes = script[player::2].rstrip(bytes([nil]))
    edits = [Edit(Operation.SET_ACTION, 0, FOREVER, field, nil)]
    for code, run in groupby(codes):
        ticks = len(list(run))
        edits += [Edit(Operation.SET_ACTION, first, first + ticks - 1, field, code)] * (code != nil)
        first += ticks
    # This tells a board from which state on nothing changes.
    return [*edits, Edit(Operation.SET_ACTION, len(codes), FOREVER, field, nil)]


def _as_interventions(target: str, played: Sequence[int], start: int, plan: bytes) -> tuple[str, ...]:
    """Past the episode's end every tick is named, from its last on, so that a counterfactual plays them."""
    end, goes_on = len(played), start + len(plan) > len(played)
    moves = dict(enumerate(plan, start))
    if goes_on and end:
        moves = {end - 1: played[-1]} | moves
    changed = [
        (tick, code) for tick, code in moves.items() if (goes_on and tick >= end - 1) or code != played[tick]
    ]
    runs = groupby(enumerate(changed), key=lambda each: (each[1][0] - each[0], each[1][1], each[1][0] >= end))
    texts = []
    for (_, code, _), run in runs:
        ticks = [tick for _, (tick, _) in run]
        texts.append(f"{target}={ACTIONS[code]}@{ticks[0]}" + f"..{ticks[-1]}" * (len(ticks) > 1))
    return tuple(texts)
