"""The stretches of a type's tracks on which classes race: short, but with a few of each sort of event."""

from collections.abc import Mapping

from counterplay.learn.clues import Clues, spread
from counterplay.learn.history import Track

Sample = list[tuple[Track, int]]
"""Tracks, each with how many of its ticks count."""

_MOVES, _AVATAR_MOVES, _BIRTHS, _DEATHS = 50, 150, 8, 3
_TICKS, _LONG, _SHORT, _GLANCE = 500, 450, 150, 4


def sample_of(clues: Clues) -> Sample:
    tracks = [each for each in clues.tracks if each.length]
    lengths: dict[Track, int] = {}
    if clues.lifetime and clues.lifetime < _LONG:
        oldest = sorted(tracks, key=lambda each: (-each.length, not each.end))[:_DEATHS]
        is_slow = not clues.is_avatar and len(oldest) > 1 and oldest[0].length > _SHORT
        lengths = {each: each.length for each in oldest[: len(oldest) - is_slow]}
    births = {each: clues.births[each] for each in tracks if clues.births[each] and clues.offspring}
    moves = {each: each.moves for each in tracks if each.moves or clues.is_avatar}
    _lengthen(lengths, births, _BIRTHS, _LONG)
    _lengthen(lengths, moves, *((_AVATAR_MOVES, _LONG) if clues.is_avatar else (_MOVES, _SHORT)))
    return list(lengths.items()) or [(each, min(each.length, _GLANCE)) for each in tracks[:2]]


def _lengthen(lengths: dict[Track, int], times: Mapping[Track, list[int]], wanted: int, longest: int) -> None:
    """Until so many of these events are in. A newborn's track comes first, since it starts in its own way."""
    tracks = list(times)
    born = [each for each in tracks if each.start][:1]
    events = ticks = 0
    for track in dict.fromkeys((*born, *spread(tracks, 3), *spread(tracks, 7), *tracks)):
        later = times[track][wanted // 2 :]
        length = min(later[0] - track.start if later else track.length, longest)
        lengths[track] = max(lengths.get(track, 0), length)
        events += sum(time < track.start + length for time in times[track])
        ticks += length
        if events >= wanted or ticks >= _TICKS:
            return
