"""The learner: frames in, actions and a VGDL theory out."""

import random
from collections.abc import Iterable, Mapping, Sequence

from counterplay._support.progress import Progress
from counterplay.errors import CounterplayError
from counterplay.learn.conclusions import Conclusion, conclude
from counterplay.learn.experiments import design, scripts_for
from counterplay.learn.findings import Findings, findings_of, notes_on
from counterplay.learn.frames import Frame, FrameError, FrameReader, PlainFrame
from counterplay.learn.induction import Induction
from counterplay.learn.recordings import Recording
from counterplay.learn.strategy import Strategy, wandering
from counterplay.learn.writing import Legend, Writer, header_for
from counterplay.mechanisms.choosing import dialect_named
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.kinds import ACTIONS

_FIRST_LOOK = 16
"""The ticks of random play before there is a theory to plan on."""
_TICKS_BETWEEN_REFITS = 6


def _plain(action: str) -> str:
    name = str(action).removeprefix("ACTION_")
    if name not in ACTIONS:
        raise CounterplayError(f"{action!r} is not an action: the actions are {', '.join(ACTIONS)}")
    return name


class Learner:
    """Finds out a game's rules from its frames, and plays to win by them.

    Args:
        actions: The names of the player's actions, `NIL` included.
        seed: The same seed and the same frames give the same play.
        dialect: Whose classes, effects and terminations the hypotheses are made of.
        experiments: If false it explores at random, and plans only once it has seen a win.
        resigns: If false it never gives an episode up, for a world that cannot be restarted.
    """

    def __init__(
        self,
        actions: Sequence[str],
        seed: int = 0,
        *,
        dialect: str | Dialect = "gvgai",
        experiments: bool = True,
        resigns: bool = True,
    ) -> None:
        if isinstance(actions, str) or not actions:
            raise CounterplayError(
                "give the names of the player's actions as a list, such as ['LEFT', 'RIGHT', 'NIL']"
            )
        dialect = dialect_named(dialect) if isinstance(dialect, str) else dialect
        self._spelling = {"NIL": "NIL"} | {_plain(each): each for each in actions}
        self._actions = [*(each for each in self._spelling if each != "NIL"), "NIL"]
        self._dialect, self._chance, self._reader = dialect, random.Random(seed), FrameReader()
        self._induction = Induction(dialect, self._actions)
        self._strategy = Strategy(self._induction, self._chance, experiments, resigns)
        self._opening = list(_first_actions(self._actions, self._chance))
        self._action: str | None = None
        self._conclusion: Conclusion | None = None
        self._concluded_on: object = None
        self._text: tuple[Conclusion, str] | None = None

    def act(self, frame: PlainFrame) -> str | None:
        """The action for this state. It is None once the episode has ended, or to give the episode up."""
        seen, history = self._reader.read(frame), self._induction.history
        if not seen.t:
            history.start(seen)
        elif self._action is None:
            raise FrameError(f"a frame has t={seen.t} where an episode has to start, with t=0")
        else:
            history.extend(self._action, seen)
        if self._opening and not self._conclusion and not seen.ended:
            self._action = self._opening.pop(0)
        else:
            conclusion = self._revised(seen)
            self._action = None if seen.ended else self._strategy.choose(conclusion, seen)
        return self._action and self._spelling[self._action]

    def watch(self, recordings: Iterable[Recording], progress: Progress | None = None) -> None:
        """Learn from episodes that someone else played."""
        self._action = None
        for recording in recordings:
            try:
                self._take_in(recording)
            except FrameError as error:
                if not recording.origin:
                    raise
                raise FrameError(f"in the episode that starts at {recording.origin}, {error}") from None
        if not self._induction.history.tracks:
            raise FrameError("there is no sprite to learn from")
        self._induction.digest(progress)
        self._conclusion = conclude(self._induction)

    def _take_in(self, recording: Recording) -> None:
        history = self._induction.history
        if len(recording.frames) != len(recording.actions) + 1:
            raise FrameError("a recording needs one frame more than it has actions")
        history.start(self._reader.read(recording.frames[0]))
        for action, frame in zip(recording.actions, recording.frames[1:], strict=True):
            name = _plain(action)
            history.extend(name if name in self._actions else "NIL", self._reader.read(frame))

    def _revised(self, frame: Frame) -> Conclusion:
        induction = self._induction
        induction.revise(may_reclassify=frame.ended or not frame.t % _TICKS_BETWEEN_REFITS)
        grounds = (
            induction.search.theory,
            len(induction.evidence.met),
            len(induction.history.episodes),
            frame.ended,
        )
        if (
            not self._conclusion
            or grounds != self._concluded_on
            or self._conclusion.is_outlasted(induction.library, frame)
        ):
            self._conclusion, self._concluded_on = conclude(induction), grounds
        return self._conclusion

    def _concluded(self) -> Conclusion:
        history = self._induction.history
        if not history.episodes:
            raise CounterplayError("the learner has seen nothing yet: call act or watch first")
        if self._conclusion:
            return self._conclusion
        # Asking must not change how it goes on to play, so another induction looks at the first few ticks.
        induction = Induction(self._dialect, self._actions, history)
        induction.digest()
        return conclude(induction)

    def _writer(self, conclusion: Conclusion, names: Mapping[str, str] | None) -> Writer:
        spelt = {own: (names or {}).get(name, name) for own, name in self._reader.names.spelt.items()}
        return Writer(conclusion.theory, self._dialect.vocabulary, spelt, conclusion.families)

    def _legend(self, conclusion: Conclusion) -> Legend:
        firsts = [each.first for each in self._induction.history.episodes]
        return Legend(firsts, self._reader.names.spelt, conclusion.theory.avatars)

    @property
    def theory(self) -> str:
        """The best theory so far, as a VGDL game."""
        conclusion = self._concluded()
        if not self._text or self._text[0] is not conclusion:
            self._text = conclusion, self.written()
        return self._text[1]

    @property
    def has_theory(self) -> bool:
        """False during its first few random steps, when `theory` has to be worked out each time."""
        return self._conclusion is not None

    def written(
        self, characters: Mapping[str, Sequence[str]] | None = None, names: Mapping[str, str] | None = None
    ) -> str:
        """The theory, with these characters in its LevelMapping and these names for those it was shown."""
        conclusion = self._concluded()
        mapping = {character: stack for stack, character in self._legend(conclusion).characters.items()}
        if characters is not None:
            stacks = (
                (key, tuple(filter(None, map(self._reader.names.known, kinds))))
                for key, kinds in characters.items()
            )
            mapping = {
                key: stack for key, stack in stacks if stack and set(stack) <= conclusion.theory.types.keys()
            }
        header = header_for(self._dialect, [each.first for each in self._induction.history.episodes])
        return self._writer(conclusion, names).text(mapping, header, notes_on(conclusion))

    @property
    def levels(self) -> list[str]:
        """Each level that it has seen, in the characters of `theory`."""
        return self._legend(self._concluded()).levels()

    def findings(self, names: Mapping[str, str] | None = None) -> Findings:
        """Each line's evidence and remaining rivals, and the pairs that never met."""
        if not self._conclusion:
            self.watch([])
        conclusion = self._concluded()
        return findings_of(self._induction, conclusion, self._writer(conclusion, names))

    def experiment(self, starts: Sequence[PlainFrame]) -> tuple[int, list[str]] | None:
        """One of these first frames, and actions from it that would refute a rival or try a contact."""
        if not self._conclusion:
            self.watch([])
        frames = [self._reader.read_apart(each) for each in starts]
        if not (
            found := design(
                self._induction, self._concluded(), frames, scripts_for(self._actions, self._chance)
            )
        ):
            return None
        return found[0], [self._spelling[ACTIONS[code]] for code in found[1]]


def _first_actions(actions: Sequence[str], chance: random.Random) -> Iterable[str]:
    """Each action twice running, which shows who the avatar is and how it moves."""
    shuffled = chance.sample(list(actions), len(actions))
    yield from (each for each in shuffled for _ in range(2))
    yield from (ACTIONS[code] for code in wandering(actions, chance, max(_FIRST_LOOK - 2 * len(actions), 0)))
