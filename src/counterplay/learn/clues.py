"""What a type's tracks suggest: how its sprites start, and the values worth trying for a parameter."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from counterplay.ir.roles import Role
from counterplay.learn.casting import Parentage, avatar_in, gap, is_stirred
from counterplay.learn.history import History, Track
from counterplay.learn.library import sort_of
from counterplay.learn.theory import Named, named
from counterplay.learn.tracking import Habitat
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter

_T = TypeVar("_T")
CHANCES = tuple(
    each / 1000 for each in (1, 2, 5, 10, 20, 30, 40, 50, 80, 100, 150, 200, 250, *range(300, 1000, 100))
)
_SMALL = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 0)
_DISTANCES = (500.0, 250.0, 150.0, 100.0)
_RAREST_BIRTHS, _RAREST_PROMPTED_BIRTHS = 0.0006, 0.03
_FEWEST_PROMPTED_BIRTHS, _FEW_DEATHS = 3, 16
_SELDOM, _MOSTLY, _NEARLY_ALWAYS = 0.3, 0.6, 0.85
_SAMPLED_MOVES, _MOST_TARGETS, _FEW_GAPS = 40, 40, 10


def commonest(values: Iterable[_T]) -> list[_T]:
    """The mode, or nothing."""
    return [value for value, _ in Counter(values).most_common(1)]


def spread(items: Sequence[_T], most: int) -> Sequence[_T]:
    """So many of them, evenly apart."""
    return items if len(items) <= most else [items[index * len(items) // most] for index in range(most)]


def _gaps(times: Sequence[int]) -> list[int]:
    return [later - earlier for earlier, later in itertools.pairwise(times) if later > earlier]


def _period(gaps: list[int]) -> list[int]:
    """The longest that divides nearly all the gaps."""
    options = sorted({*gaps[:50], math.gcd(*gaps)} - {0}, reverse=True)
    return [each for each in options if sum(not gap % each for gap in gaps) >= 0.9 * len(gaps)][:1]


class Clues:
    def __init__(self, history: History, kind: str, avatars: tuple[str, ...], parentage: Parentage) -> None:
        self._history, self.kind, self._avatars, self._parentage = history, kind, avatars, parentage
        self.tracks = history.tracks[kind]
        self.is_avatar = kind in avatars
        self.moves = sum(len(each.moves) for each in self.tracks)
        children = parentage.offspring.get(kind, Counter())
        if self.is_avatar:
            children = sum((parentage.offspring.get(each, Counter()) for each in avatars), Counter[str]())
        self.brood = children
        self.offspring = [
            child
            for child, _ in children.most_common(3)
            if child not in avatars and self._bears(child, children[child])
        ]
        self.births = {each: self.births_of(each) for each in self.tracks}

    def births_of(self, track: Track) -> list[int]:
        return sorted(self._parentage.births.get((track.episode, track.number), []))

    def _bears(self, child: str, births: float) -> bool:
        """Whether its class may create the child, and not some contact."""
        parentage = self._parentage
        seen = parentage.circumstances[self.kind, child]
        if self.is_avatar:
            return seen.replaced < _MOSTLY * births
        is_prompted = seen.prompted > _NEARLY_ALWAYS * seen.births
        is_borrowed = sum(parentage.offspring.get(each, Counter())[child] for each in self._avatars) > births
        rarest = _RAREST_PROMPTED_BIRTHS if is_prompted or is_borrowed else _RAREST_BIRTHS
        least = max(rarest * sum(each.length for each in self.tracks), _FEWEST_PROMPTED_BIRTHS * is_prompted)
        if births < least or seen.converted > _NEARLY_ALWAYS * seen.births:
            return False
        # A class that creates one sprite and dies shows itself by doing so at a fixed age, or untouched.
        is_spontaneous = seen.prompted < _SELDOM * seen.births and not self.moves
        return seen.replaced < _MOSTLY * seen.births or is_spontaneous or bool(self.lifetime)

    @cached_property
    def is_aimed(self) -> bool:
        """Whether its sprites get their orientation from whatever creates them."""
        if not all(each.start for each in self.tracks):
            return False
        facings = Counter(each.look.orientation for each in self.tracks)
        is_varied = max(facings.values()) < 0.9 * len(self.tracks)
        is_inherited = (
            all(map(self._faces_as_before, self.tracks[:20]))
            if self.is_avatar
            else self._parentage.inherited[self.kind] > 0.95
        )
        return is_varied or (is_inherited and (0.0, 0.0) not in facings)

    def _faces_as_before(self, heir: Track) -> bool:
        frame = heir.episode.ticks[heir.start - 1].before
        number = avatar_in(frame, self._avatars)
        return number is None or frame.sprites[number].orientation == heir.look.orientation

    @cached_property
    def starts(self) -> dict[str, Any]:
        """The visible variables, as its sprites start."""
        looks = [each.look for each in self.tracks if not each.start] or [each.look for each in self.tracks]
        starts: dict[str, Any] = {Role.SPEED: commonest(each.speed for each in looks)[0]}
        if self.is_avatar and self.tracks[0].start:
            looks = [self._history.tracks[self._avatars[0]][0].look]
        starts[Role.HEALTH] = commonest(each.health for each in looks)[0]
        if not self.is_aimed:
            starts[Role.ORIENTATION] = commonest(each.orientation for each in looks)[0]
        return starts

    @cached_property
    def lifetime(self) -> int | None:
        """An age at which its sprites die, and that none outlives."""
        if (
            not any(each.start or each.moves for each in self.tracks)
            and self.kind not in self._parentage.offspring
        ):
            # Its age is then the time, and rules on timers compete with contacts to explain that.
            return None
        oldest = max(each.length + (not each.end) for each in self.tracks)
        deaths = {each.death for each in self.tracks if each.death}
        aged = {each.death: each for each in self.tracks if each.death and each.length >= oldest - 1}
        if len(aged) == 1:
            return oldest if len(deaths) < _FEW_DEATHS and self._died_of_age(*aged.values()) else None
        least = 2 if any(each.start for each in aged.values()) else 3
        return oldest if len(aged) >= max(least, len(deaths) // 8) else None

    def _died_of_age(self, track: Track) -> bool:
        """One death can be anything's doing, unless it came with a last birth, soon, or with nothing else."""
        tick, births = track.death, self.births_of(track)
        assert tick
        look = tick.before.sprites[track.number]
        is_quiet = not is_stirred(tick, look, track.number)
        if tick.before.t in births:
            return is_quiet or len(births) > 1
        is_young = all(each.start for each in self.tracks)
        return is_young and (track.length <= max(_SMALL) or (is_quiet and not tick.born))

    @cached_property
    def _steps(self) -> Sequence[tuple[Track, int]]:
        return spread([(track, time) for track in self.tracks for time in track.moves], _SAMPLED_MOVES)

    @cached_property
    def habitat(self) -> Habitat:
        seen: Counter[str] = Counter()
        frames = [(track.episode.ticks[time].after, track.number) for track, time in self._steps]
        frames += [
            (each.birth.after if each.birth else each.episode.first, each.number)
            for each in spread(self.tracks, 4)
        ]
        for frame, number in frames:
            seen.update(frame.kinds_at(frame.sprites[number].position, number))
        return Habitat(
            *(frozenset(kind for kind in seen if seen[kind] > share * len(frames)) for share in (0.06, 0.4))
        )

    @cached_property
    def periods(self) -> list[int]:
        moves = [each for track in self.tracks for each in _gaps(track.moves)]
        births = [each for times in self.births.values() for each in _gaps(times)]
        ages = [time - track.start for track, times in self.births.items() for time in times[:1]]
        births += list(filter(None, ages)) if len(births) < _FEW_GAPS and not self.moves else []
        found = [*(_period(births) if births else ()), *commonest(moves), *(_period(moves) if moves else ())]
        return list(dict.fromkeys(found))

    @cached_property
    def _counts(self) -> list[int]:
        broods = [len(times) for track, times in self.births.items() if track.end]
        found = commonest(filter(None, broods))
        found += [self.lifetime - less for less in (1, 2, 0)] if self.lifetime else []
        waits = [each.moves[0] - each.start for each in self.tracks if each.moves]
        found += [min(waits)] if waits and min(waits) <= 2 * max(_SMALL) else []
        return [each for each in dict.fromkeys((*found, *self._prices)) if each >= 0]

    @property
    def _prices(self) -> list[int]:
        """What it has paid for a birth, and the least that it has held at one."""
        paid, least = list[int](), dict[str, int]()
        for track, times in self.births.items():
            for tick in (track.episode.ticks[time] for time in times if self.is_avatar):
                was = tick.before.sprites[track.number]
                now = dict(tick.after.sprites.get(track.number, was).held)
                for name, amount in (each for each in was.held if each[1] > now.get(each[0], 0)):
                    paid.append(amount - now.get(name, 0))
                    least[name] = min(least.get(name, amount), amount)
        return [*commonest(paid), *(amount - less for amount in least.values() for less in (1, 0))]

    def _rates(self, period: int) -> list[float]:
        births = sum(self._parentage.offspring[self.kind][child] for child in self.offspring[:1])
        rate = births * period / max(sum(each.length for each in self.tracks), 1)
        return sorted((*CHANCES, 1.0), key=lambda each: abs(math.log(each / rate)))[:2] if rate else [0.2]

    @cached_property
    def targets(self) -> list[Named]:
        """The types that its moves most steadily lead towards, or away from."""
        pulls: Counter[Named] = Counter()
        for track, time in self._steps:
            tick = track.episode.ticks[time]
            was, now = (each.sprites[track.number].position for each in (tick.before, tick.after))
            for kind, numbers in tick.after.groups.items():
                if kind != self.kind and len(numbers) <= _MOST_TARGETS:
                    nearest = min(
                        (tick.after.sprites[each].position for each in numbers), key=lambda at: gap(at, was)
                    )
                    target = Named(sorted(self._avatars)) if kind in self._avatars else named(kind)
                    pulls[target] += 1 if gap(nearest, now) < gap(nearest, was) else -1
        steady = [each for each in pulls if abs(pulls[each]) >= 0.4 * len(self._steps)]
        best = sorted(steady, key=lambda each: (-abs(pulls[each]), each[0] not in self._avatars))[:3]
        # It may be after the nearest of a family.
        others = (each for each in (Named(self._avatars), *best[1:2]) if best and set(each) != set(best[0]))
        return list(dict.fromkeys((*best, *(Named(sorted((*best[0], *each))) for each in others))))

    def values(self, parameter: Parameter, period: int, is_thorough: bool) -> list[Any]:
        """A thorough list adds round numbers to those that the tracks suggest."""
        match sort_of(parameter):
            case Holds.TYPE | Holds.TYPES if parameter.creates:
                all_of_them = [Named(self.offspring)] if len(self.offspring) > 1 else []
                is_a_choice = parameter.kind is Holds.TYPES and not self.is_avatar
                singles = [] if is_a_choice else list(map(named, self.offspring))
                return singles + (all_of_them if parameter.kind is Holds.TYPES else [])
            case Holds.TYPE | Holds.TYPES:
                return list(self.targets)
            case Holds.RESOURCE | Holds.RESOURCES:
                return list(map(named, self._history.most_held))
            case Holds.INT:
                return list(dict.fromkeys((*self._counts, *(_SMALL if is_thorough else ()))))
            case Holds.REAL:
                return self._rates(period)
            case Holds.WHOLE_REAL:
                return list(_DISTANCES) if is_thorough else []
            case Holds.BOOL:
                return [True, False] if is_thorough else []
            case Holds.DIRECTION:
                children = (each for child in self.offspring for each in self._history.tracks[child])
                return [
                    each
                    for each in dict.fromkeys(each.look.orientation for each in children)
                    if is_thorough and abs(each[0] + each[1]) == 1
                ]
        return []
