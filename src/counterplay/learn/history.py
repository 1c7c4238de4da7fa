"""All that the learner has seen, as ticks and as the life of each sprite."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from counterplay.learn.frames import Frame, FrameError, Look

_MOST_DOUBLES = 4


@dataclass(eq=False)
class Tick:
    before: Frame
    action: str
    after: Frame
    changed: list[int]
    born: list[int]
    gone: list[int]

    @classmethod
    def between(cls, before: Frame, action: str, after: Frame) -> "Tick":
        old, new = before.sprites, after.sprites
        different = [number for number, look in new.items() if old.get(number) != look]
        changed = [number for number in different if number in old]
        born = [number for number in different if number not in old]
        gone = [number for number in old if number not in new] if len(old) + len(born) > len(new) else []
        return cls(before, action, after, changed, born, gone)


@dataclass(eq=False)
class Episode:
    first: Frame
    ticks: list[Tick] = field(default_factory=list)

    @property
    def last(self) -> Frame:
        return self.ticks[-1].after if self.ticks else self.first


@dataclass(eq=False)
class Track:
    """One sprite's life. It is first seen in state `start`, and is gone in state `end`."""

    episode: Episode
    number: int
    look: Look
    start: int
    end: int | None = None
    moves: list[int] = field(default_factory=list)
    """The ticks in which its position changed."""

    @property
    def ticks(self) -> list[Tick]:
        return self.episode.ticks[self.start : self.end]

    @property
    def length(self) -> int:
        return (self.end or len(self.episode.ticks)) - self.start

    def has(self, tick: Tick) -> bool:
        time = tick.before.t
        return 0 <= time - self.start < self.length and self.episode.ticks[time] is tick

    @property
    def death(self) -> Tick | None:
        return self.episode.ticks[self.end - 1] if self.end else None

    @property
    def birth(self) -> Tick | None:
        return self.episode.ticks[self.start - 1] if self.start else None


class History:
    def __init__(self) -> None:
        self.episodes: list[Episode] = []
        self.tracks: dict[str, list[Track]] = defaultdict(list)
        self.events: Counter[str] = Counter()
        """By type, how often a sprite has changed, come or gone."""
        self.most: Counter[str] = Counter()
        """By type, the most sprites in one state."""
        self.most_held: Counter[str] = Counter()
        """By resource."""
        self.counts: dict[tuple[tuple[str, int], ...], set[int]] = defaultdict(set)
        """For each census of a state in which the game went on, the earliest and the latest such tick."""
        self.census: Counter[str] = Counter()
        self.ticks = 0
        self._living: dict[int, Track] = {}
        self._counted: tuple[tuple[str, int], ...] = ()

    def start(self, frame: Frame) -> None:
        self.episodes.append(Episode(frame))
        self._living, self.census = {}, Counter()
        frame.index(None, frame.sprites, True)
        self._welcome(frame, list(frame.sprites))

    def extend(self, action: str, frame: Frame) -> Tick:
        if not self.episodes or self.episodes[-1].last.ended or frame.t != self.episodes[-1].last.t + 1:
            raise FrameError(f"a frame has t={frame.t}: an episode starts at 0, and goes on tick by tick")
        episode = self.episodes[-1]
        tick = Tick.between(episode.last, action, frame)
        episode.ticks.append(tick)
        self.ticks += 1
        frame.index(tick.before, (*tick.changed, *tick.born, *tick.gone), bool(tick.born or tick.gone))
        for number in tick.changed:
            track, look = self._living[number], frame.sprites[number]
            if look.kind != track.look.kind:
                raise FrameError(f"the sprite {number} has another type at t={frame.t}: give it a new id")
            self.events[look.kind] += 1
            self._note_held(look)
            if look.position != tick.before.sprites[number].position:
                track.moves.append(tick.before.t)
        for number in tick.gone:
            track = self._living.pop(number)
            track.end = frame.t
            self.census[track.look.kind] -= 1
            self.events[track.look.kind] += 1
        if tick.born or tick.gone:
            self._welcome(frame, tick.born)
            self.events.update(frame.sprites[number].kind for number in tick.born)
        if not frame.ended:
            times = self.counts[self._counted] | {tick.before.t}
            self.counts[self._counted] = {min(times), max(times)}
        return tick

    def is_lone(self, kind: str) -> bool:
        """Whether it has one sprite, but for the odd moment in which two rules have both replaced that."""
        if self.most[kind] == 1 or self.most[kind] > _MOST_DOUBLES:
            return self.most[kind] == 1
        counts = [count for census in self.counts for each, count in census if each == kind]
        starts = (len(each.first.groups.get(kind, ())) for each in self.episodes)
        return max(starts) == 1 and counts.count(1) >= 0.7 * len(counts)

    def appointments(self) -> set[int]:
        """The ticks in which all the deaths of some type have fallen, as if by a timer."""
        ends = ({each.end for each in tracks if each.end} for tracks in self.tracks.values())
        return {times.pop() - 1 for times in ends if len(times) == 1}

    def outlives(self, kind: str, time: int) -> bool:
        """Whether a sprite of the type has lived through that tick."""
        lasts = ((each.start, each.start + each.length - bool(each.end)) for each in self.tracks[kind])
        return any(first <= time < last for first, last in lasts)

    def _welcome(self, frame: Frame, numbers: list[int]) -> None:
        for number in numbers:
            look = frame.sprites[number]
            self._living[number] = track = Track(self.episodes[-1], number, look, frame.t)
            self.tracks[look.kind].append(track)
            self.census[look.kind] += 1
            self._note_held(look)
        self.most |= self.census
        self._counted = tuple(sorted((+self.census).items()))

    def _note_held(self, look: Look) -> None:
        for name, amount in look.held:
            self.most_held[name] = max(self.most_held[name], amount)
