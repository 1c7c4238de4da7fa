"""Which of the things that fed a value made a difference to it (after Halpern and Pearl)."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from counterplay._support.words import listed
from counterplay.engine import sites
from counterplay.explain import wording
from counterplay.explain.answers import Cause
from counterplay.explain.counterfactuals import Counterfactuals
from counterplay.explain.history import History
from counterplay.explain.story import Story, Suspect, removal
from counterplay.explain.versions import Firing, Variable

MAX_CONTINGENCY = 5
MAX_SEARCHES = 30
"""The most counterfactual worlds that one question searches for a backup."""
MAX_BYSTANDERS = 40
_MAX_PREVENTERS = 2


class Inquiry:
    def __init__(self, trials: Counterfactuals, story: Story) -> None:
        self._trials, self._history, self._story = trials, trials.history, story
        found: list[tuple[Suspect, Cause]] = []
        self.idle: list[str] = []
        self._searches_left = MAX_SEARCHES
        self._contingencies: list[list[Suspect]] = []
        # Sprites come first, since they find the contingencies under which draws and actions are tried.
        suspects = sorted(story.suspects.values(), key=lambda each: each.sprite is None)
        for suspect in suspects:
            cause = self._judge(suspect)
            if cause:
                found.append((suspect, cause))
            elif suspect.took_part:
                self.idle.append(suspect.text)
            if cause and cause.role == "joint" and suspect.sprite is not None:
                known = {each.sprite for each in suspects}
                peers = (each for each in self._contingencies[-1] if each.tick == suspect.tick)
                suspects.extend(each for each in peers if each.sprite not in known)
        found.sort(key=lambda each: self._rank(each[0]))
        self.causes = [*(cause for _, cause in found), *islice(self._preventers(), _MAX_PREVENTERS)]

    def _rank(self, suspect: Suspect) -> tuple[bool, int, int]:
        """What happened comes before what merely stood there, and the later before the earlier.

        Within a tick, a sprite comes before the player's action, and that before a draw.
        """
        if suspect.sprite is None:
            return False, -suspect.tick, 2 if sites.MARK in suspect.subject else 1
        is_struck = self._story.since <= suspect.tick + 1
        return not (is_struck or self._is_active(suspect.sprite)), -suspect.tick, 0

    def _is_active(self, sprite: int) -> bool:
        history = self._history
        is_gone = not history.value(Variable(sprite, "alive"), self._story.since)
        return is_gone or history.can_move(sprite) or sprite in history.parents.values()

    def _judge(self, suspect: Suspect) -> Cause | None:
        for trial in suspect.trials:
            if self._trials.changes([trial]):
                return self._trials.cause(suspect.text, suspect.subject, "but-for", [trial])
        for backups in self._contingencies if suspect.sprite is None else self._find_backups(suspect):
            given = _removals(backups)
            for trial in (each for each in suspect.trials if self._trials.changes([each, *given])):
                names = listed([each.subject for each in backups])
                if min(each.tick for each in backups) <= suspect.tick:
                    role, text = "joint", f"{suspect.text}, together with {names}"
                else:
                    role, text = "pre-empting", f"{suspect.text}, ahead of {names}"
                return self._trials.cause(text, suspect.subject, role, [trial], given)
        return None

    def _find_backups(self, suspect: Suspect) -> Iterator[list[Suspect]]:
        """Remove, one by one, the sprites that bring the value about without the suspect."""
        backups: list[Suspect] = []
        question = self._trials.question
        while len(backups) < MAX_CONTINGENCY and self._searches_left:
            world = self._trials.world_to_search([*suspect.trials, *_removals(backups)])
            if not world:
                return
            self._searches_left -= 1
            tick = min(question.tick, world.last)
            if not (culprit := Story(world, question.variable, tick, limit=4, up_to_culprit=True).culprit):
                return
            backups.append(culprit)
            parts = (part for size in range(len(backups)) for part in combinations(backups[:-1], size))
            if any(self._trials.changes(_removals([*part, backups[-1]])) for part in parts):
                return
            if self._trials.changes([*suspect.trials, *_removals(backups)]):
                self._contingencies.append(backups)
                yield backups
                return

    def _preventers(self) -> Iterator[Cause]:
        """Sprites that fed nothing, but stopped another that would have come between."""
        history, story = self._history, self._story
        met: dict[int, tuple[int, Firing]] = {}
        for tick, firing in history.firings:
            if tick < story.since and (tick, firing) not in story.events:
                for sprite in firing.sprites:
                    met.setdefault(sprite, (tick, firing))
        bystanders = [each for each in met if each not in story.cast and not history.is_avatar(each)]
        bystanders.sort(key=lambda each: (not self._was_fatal(*met[each]), -met[each][0]))
        for sprite in bystanders[:MAX_BYSTANDERS]:
            tick, firing = met[sprite]
            # A sprite that strikes in the tick of its birth can only be stopped through its rule.
            exists = history.value(Variable(sprite, "alive"), tick)
            do = removal(history, sprite, tick).trials if exists else (f"rule.{firing.line}=off@{tick}..",)
            world = self._trials.world_to_search(do) if self._trials.changes(do) else None
            threat = world and self._threat(world, tick, firing)
            if world and threat:
                text = f"{_event(history, tick, firing)}, or else {_event(world, *threat)}"
                yield self._trials.cause(text, history.name(sprite), "preventing", do)

    def _was_fatal(self, tick: int, firing: Firing) -> bool:
        return not all(self._history.value(Variable(each, "alive"), tick + 1) for each in firing.sprites)

    def _threat(self, world: History, tick: int, stop: Firing) -> tuple[int, Firing] | None:
        """The cast's first new meeting, if it is with a sprite that `stop` held or killed, or its child."""
        factual, cast = set(self._history.firings), self._story.cast

        def was_stopped(sprite: int) -> bool:
            lives = [self._history.value(Variable(sprite, "alive"), each) for each in (tick, tick + 1)]
            return sprite not in cast and (sprite in stop.sprites or lives == [True, False])

        for at, firing in world.firings:
            if (at, firing) not in factual and not cast.isdisjoint(firing.sprites):
                involved = {*firing.sprites, *(world.parents.get(each, each) for each in firing.sprites)}
                return (at, firing) if any(map(was_stopped, involved)) else None
        return None


def _event(history: History, tick: int, firing: Firing) -> str:
    return f"{wording.meeting(history, firing, tick)} at tick {tick + 1} (line {firing.line})"


def _removals(suspects: Sequence[Suspect]) -> list[str]:
    return [trial for each in suspects for trial in each.trials]
