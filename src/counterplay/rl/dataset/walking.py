"""Playing one world onto a tape, some ticks at a time."""

from dataclasses import dataclass, replace

from counterplay.engine.actions import encode_actions
from counterplay.engine.names import Names, with_births
from counterplay.engine.policies import is_random, plain_form
from counterplay.engine.state import State
from counterplay.engine.tape import Tape
from counterplay.engine.timeline import Cursor, Setting
from counterplay.errors import PlayError
from counterplay.ir import journal
from counterplay.ir.edits import RANDOM
from counterplay.rl.dataset.recipe import Recipe


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive transitions of one world."""

    setting: Setting
    variables_set: tuple[list[str], ...]
    moments: range
    """On the tape, the end of each."""
    script: bytes
    """The action codes from the start of the episode to the end of the last."""
    names: Names


@dataclass(frozen=True, slots=True)
class Start:
    """Where a transition starts."""

    state: State
    moment: int
    script: bytes


class Walker:
    """It stops before a tick in which the reference would crash, and then has a `fault`."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._model = recipe, recipe.model
        self._cursor = Cursor(recipe.model, Setting(0))
        self._cursor.context.keep_journal(journal.BIRTH | journal.FIRING)
        self._decide = None if is_random(recipe.policy) else plain_form(recipe.policy, recipe.model)
        self.ticks_at_once = 1 if self._decide else 256
        """A policy may keep a plan, so worlds that it plays side by side take turns."""
        self._setting, self._variables_set = Setting(0), tuple[list[str], ...]()
        self._script, self._names = b"", recipe.model.level_names
        self.moment: int | None = None
        self.fault: PlayError | None = None
        self._is_stopped = False

    def begin(self, tape: Tape, setting: Setting, variables_set: tuple[list[str], ...] = ()) -> None:
        cursor, names = self._cursor, self._model.level_names
        self._use(setting, variables_set, b"", {**names, **setting.names} if setting.names else names)
        cursor.context.restart(cursor.worlds, 0, setting.seed)
        self.moment = tape.capture(cursor, tape.start)

    def branch(
        self, tape: Tape, start: Start, setting: Setting, variables: list[str], actions: bytes
    ) -> Stretch:
        """Another world's tick, with the same luck and actions, after an intervention."""
        cursor = self._cursor
        self._use(setting, (variables,), start.script, start.state.names)
        cursor.context.copy(cursor.worlds, 0, start.state.own)
        cursor.context.apply_edits(cursor.worlds, 0)
        self.moment = tape.capture(cursor, start.moment)
        return self._record(tape, actions, may_pause=False)

    def _use(
        self, setting: Setting, variables_set: tuple[list[str], ...], script: bytes, names: Names
    ) -> None:
        if (setting.edits, setting.forcings) != (self._setting.edits, self._setting.forcings):
            self._cursor.context.change(setting.edits, setting.forcings)
        self._setting, self._variables_set, self._script, self._names = setting, variables_set, script, names
        self._is_stopped, self.fault = False, None

    def here(self) -> Start:
        assert self.moment is not None
        return Start(
            State(self._model, self._cursor.worlds.save_own(0), self._names), self.moment, self._script
        )

    def play(self, tape: Tape, ticks: int, *, may_pause: bool = True) -> Stretch:
        """At most so many ticks, and none only if the episode is over."""
        players = self._model.players
        ticks = 0 if self._is_stopped else min(ticks, self._recipe.ticks - len(self._script) // players)
        script = bytes([RANDOM]) * (ticks * players)
        if self._decide and ticks and not (state := self.here().state).ended:
            script = encode_actions([self._decide(state)], players)
        return self._record(tape, script, may_pause=may_pause)

    def follow(self, tape: Tape, script: bytes) -> Stretch:
        """Play these action codes, whatever the policy."""
        return self._record(tape, script, may_pause=False)

    def stop_with(self, other: "Walker", latest: Stretch, ticks: int) -> Stretch:
        """End this episode as another has ended, so many ticks into the latest stretch. Gives that part."""
        self._is_stopped, self.fault = True, other.fault
        unplayed = (len(latest.moments) - ticks) * self._model.players
        return replace(latest, moments=latest.moments[:ticks], script=latest.script[:-unplayed])

    def _record(self, tape: Tape, script: bytes, *, may_pause: bool) -> Stretch:
        assert self.moment is not None
        moments, played = tape.record(self._cursor, self.moment, script, may_pause=may_pause)
        if len(played) < len(script):
            try:
                self._cursor.play(b"")
            except PlayError as error:
                self._is_stopped, self.fault = True, error
        self.moment, self._script = moments[-1] if moments else self.moment, self._script + played
        if len(births := tape.take_births()):
            self._names = with_births(self._names, births, self._model.machine.kinds)
        return Stretch(self._setting, self._variables_set, moments, self._script, self._names)
