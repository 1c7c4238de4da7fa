"""The stretches of a type's tracks on which classes race: short, but with a few of each sort of event."""

from collections.abc import Mapping, Sequence

from counterplay.learn.clues import Clues, spread
from counterplay.learn.history import Tick, Track

Sample = list[tuple[Track, int]]
"""Tracks, each with how many of its ticks count."""

Puzzle = tuple[Tick, int]
"""A tick that no rule explains, and the sprite that is wrong in it: one of the type's, or an offspring."""

_PUZZLES, _LEAD_IN = 4, 3
_MOVES, _AVATAR_MOVES, _BIRTHS, _DEATHS = 50, 150, 8, 3
_TICKS, _LONG, _SHORT, _GLANCE = 500, 450, 150, 4


def sample_of(clues: Clues, puzzles: Sequence[Puzzle]) -> Sample:
    tracks = [each for each in clues.tracks if each.length]
    lengths: dict[Track, int] = {}
    if clues.lifetime and clues.lifetime < _LONG:
        deaths = max(_DEATHS, min(_SHORT // clues.lifetime, 3 * _DEATHS))
        oldest = sorted(tracks, key=lambda each: (-each.length, not each.end))[:deaths]
        is_slow = not clues.is_avatar and len(oldest) > 1 and oldest[0].length > _SHORT
        lengths = {each: each.length for each in oldest[: len(oldest) - is_slow]}
    births = {each: clues.births[each] for each in tracks if clues.births[each] and clues.offspring}
    moves = {each: each.moves for each in tracks if each.moves or clues.is_avatar}
    _lengthen(lengths, births, _BIRTHS, _LONG)
    _lengthen(lengths, moves, *((_AVATAR_MOVES, _LONG) if clues.is_avatar else (_MOVES, _SHORT)))
    moments = [(track, time) for track, times in births.items() for time in times] if clues.is_avatar else []
    for track, time in (
        *spread(moments, _PUZZLES),
        *_placed(spread(puzzles, _PUZZLES), tracks, clues.is_avatar),
    ):
        if time - track.start < lengths.get(track, 0):
            continue
        if clues.is_avatar:
            # It hides so little that it can be picked up in mid-life.
            start = max(time - _LEAD_IN, track.start)
            look = track.episode.ticks[start].before.sprites[track.number]
            lengths[Track(track.episode, track.number, look, start, track.end)] = time + 1 - start
        elif time - track.start < _LONG and sum(lengths.values()) < 2 * _TICKS:
            lengths[track] = time + 1 - track.start
    return list(lengths.items()) or [(each, min(each.length, _GLANCE)) for each in tracks[:2]]


def _placed(puzzles: Sequence[Puzzle], tracks: list[Track], is_avatar: bool) -> list[tuple[Track, int]]:
    return [
        (track, tick.before.t)
        for tick, number in puzzles
        for track in tracks
        if (is_avatar or track.number == number) and track.has(tick)
    ]


def _lengthen(lengths: dict[Track, int], times: Mapping[Track, list[int]], wanted: int, longest: int) -> None:
    """Until so many of these events are in. A newborn's track comes first, since it starts in its own way."""
    tracks = list(times)
    born = [each for each in tracks if each.start][:1]
    events = ticks = 0
    for track in dict.fromkeys((*born, *spread(tracks, 3), *spread(tracks, 7), *tracks)):
        later = times[track][wanted // 2 :]
        length = min(max(later[0] - track.start, 1) if later else track.length, longest)
        lengths[track] = max(lengths.get(track, 0), length)
        events += sum(time < track.start + length for time in times[track])
        ticks += length
        if events >= wanted or ticks >= _TICKS:
            return
