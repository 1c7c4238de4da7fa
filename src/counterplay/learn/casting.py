"""Who is who, before any hypothesis: which sprite is the avatar, and who seems to create whom."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from counterplay.learn.frames import Frame, Look, Point
from counterplay.learn.history import Episode, History, Tick, Track
from counterplay.vgdl.values import DIRECTIONS

_MOST_TICKS, _MOST_BIRTHS, _SHARE_SHOT = 600, 400, 0.8
_BESIDE = 0.3
"""The weight of a birth next to a sprite, against one on it."""

_Near = dict[str, tuple[float, int, Look]]
"""By type, the weight, the id and the look of the nearest sprite to a birth."""


def gap(one: Point, other: Point) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def _information(pairs: Counter[tuple[object, object]]) -> float:
    """The evidence in nats that the two sides depend on each other, less what chance would give."""
    total, lefts, rights = pairs.total(), Counter[object](), Counter[object]()
    for (left, right), count in pairs.items():
        lefts[left] += count
        rights[right] += count
    gain = sum(count * math.log(count * total / (lefts[a] * rights[b])) for (a, b), count in pairs.items())
    return gain - 0.5 * (len(lefts) - 1) * (len(rights) - 1)


def _obedience(tracks: Iterable[Track]) -> float:
    """How far a type's doings follow the action."""
    pairs: Counter[tuple[object, object]] = Counter()
    agreement = 0
    for track in tracks:
        for tick in track.ticks[: _MOST_TICKS - pairs.total()]:
            was, now = tick.before.sprites[track.number], tick.after.sprites.get(track.number)
            if now:
                step = tuple((a > b) - (a < b) for a, b in zip(now.position, was.position, strict=True))
                turn = now.orientation if now.orientation != was.orientation else None
                bears = any(
                    gap(tick.after.sprites[each].position, now.position) <= tick.after.block
                    for each in tick.born
                )
                pairs[tick.action, (turn or step, bears)] += 1
                agreement += _agreement(tick.action, turn or step)
    return _information(pairs) + agreement if pairs else 0.0


def _agreement(action: str, step: tuple[float, ...]) -> int:
    return 0 if not any(step) else 1 if DIRECTIONS.get(action) == step else -1


def find_avatars(history: History) -> tuple[str, ...]:
    """The types that the player starts as, and then those that it becomes."""
    lone = list(filter(history.is_lone, history.tracks))
    merits = {
        kind: (_obedience(history.tracks[kind]) if history.events[kind] else 0)
        + bool(history.tracks[kind][0].look.speed)
        for kind in lone
    }
    avatars: list[str] = []
    for episode in history.episodes:
        present = [kind for kind in lone if kind in episode.first.groups]
        if present and not set(present) & set(avatars):
            avatars.append(max(present, key=merits.__getitem__))
    for kind in avatars:
        for track in history.tracks[kind]:
            if track.end and (heir := _heir(track, lone, merits)) and heir not in avatars:
                avatars.append(heir)
    return tuple(avatars)


def _heir(track: Track, lone: list[str], merits: dict[str, float]) -> str | None:
    assert track.end
    tick = track.episode.ticks[track.end - 1]
    was = tick.before.sprites[track.number]
    born = [look for number in tick.born if (look := tick.after.sprites[number]).kind in lone and look.speed]
    near = [look.kind for look in born if gap(look.position, was.position) <= 2 * tick.after.block]
    is_lost = tick.after.ended and tick.after.winner != 1
    return max(near, key=merits.__getitem__) if near and not is_lost else None


def avatar_in(frame: Frame, avatars: Iterable[str]) -> int | None:
    return next((frame.groups[kind][0] for kind in avatars if kind in frame.groups), None)


@dataclass
class Circumstances:
    """Of the births of one type that are put down to another, how many came with each."""

    births: int = 0
    replaced: int = 0
    """The parent went."""
    prompted: int = 0
    """A third sprite changed or went there."""
    converted: int = 0
    """A third sprite went from the very place."""

    def note(self, child: Track, parent: int) -> None:
        tick = child.birth
        assert tick
        self.births += 1
        self.replaced += parent not in tick.after.sprites
        self.prompted += is_stirred(tick, child.look, parent)
        others = (tick.before.sprites[each] for each in tick.gone if each != parent)
        self.converted += any(each.position == child.look.position for each in others)


class Parentage:
    """Each birth is put down to the type near it whose sprites most often have such a birth near them."""

    def __init__(self, history: History, avatars: tuple[str, ...]) -> None:
        self.offspring: dict[str, Counter[str]] = defaultdict(Counter)
        """By parent's type, the estimated births of each type."""
        self.births: dict[tuple[Episode, int], list[int]] = defaultdict(list)
        """By parent, the ticks."""
        self.circumstances: dict[tuple[str, str], Circumstances] = defaultdict(Circumstances)
        """By parent's and child's type."""
        self.inherited: Counter[str] = Counter()
        """By type, the share of its newborns that face as their parents do."""
        self._avatars, self._shots = avatars, set[Tick | None]()
        self._exposure = {
            kind: 2 + sum(each.length for each in tracks) for kind, tracks in history.tracks.items()
        }
        for kind, tracks in sorted(history.tracks.items(), key=lambda each: -len(each[1])):
            born = [each for each in tracks if each.start]
            if born and kind not in avatars:
                self._attribute(kind, born[:_MOST_BIRTHS], len(born))

    def _attribute(self, child: str, born: list[Track], total: int) -> None:
        nearby = [_neighbours(each) for each in born]
        shooters = [self._shooters(track, near) for track, near in zip(born, nearby, strict=True)]
        if sum(map(bool, shooters)) >= _SHARE_SHOT * len(born):
            nearby = shooters
            self._shots.update(each.birth for each in born)
        closeness: Counter[str] = Counter()
        for near in nearby:
            closeness.update({kind: weight for kind, (weight, _, _) in near.items()})  # type: ignore[misc]
        for track, near in zip(born, nearby, strict=True):
            if near:
                kind = max(near, key=lambda each: near[each][0] ** 2 * closeness[each] / self._exposure[each])
                _, number, look = near[kind]
                self.offspring[kind][child] += total / len(born)  # type: ignore[assignment]
                self.circumstances[kind, child].note(track, number)
                self.births[track.episode, number].append(track.start - 1)
                self.inherited[child] += (look.orientation == track.look.orientation) / len(born)  # type: ignore[assignment]

    def _shooters(self, track: Track, near: _Near) -> _Near:
        """The avatar beside a birth, if its action is one that does not move, and explains no other birth."""
        tick = track.birth
        is_shot = tick and tick.action not in (*DIRECTIONS, "NIL") and tick not in self._shots
        return {kind: near[kind] for kind in self._avatars if kind in near and is_shot}

    def parents_of(self, child: str) -> list[str]:
        return [kind for kind, children in self.offspring.items() if child in children]


def is_stirred(tick: Tick, at: Look, but: int) -> bool:
    """Whether a sprite of another type changes or goes there, so that a contact may cause what happens."""

    def is_near(frame: Frame, numbers: list[int], reach: int) -> bool:
        looks = (frame.sprites[each] for each in numbers if each != but)
        return any(each.kind != at.kind and gap(each.position, at.position) <= reach for each in looks)

    block = tick.before.block
    return is_near(tick.before, tick.gone, block) or is_near(tick.after, tick.changed, block - 1)


def _neighbours(track: Track) -> _Near:
    tick: Tick = track.episode.ticks[track.start - 1]
    before, at, found = tick.before, track.look.position, _Near()
    column, row = at[0] // before.block, at[1] // before.block
    cells = ((column + x, row + y) for x in (-1, 0, 1, 2) for y in (-1, 0, 1, 2))
    for number in sorted({each for cell in cells for each in before.cells.get(cell, ())}):
        look = before.sprites[number]
        apart = min(gap(look.position, at), gap(tick.after.sprites.get(number, look).position, at))
        weight = 1.0 if not apart else _BESIDE if apart <= before.block else 0.0
        if weight > found.get(look.kind, (0.0,))[0]:
            found[look.kind] = weight, number, look
    return found
