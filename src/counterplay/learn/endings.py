"""Finding the TerminationSet: tests that hold as episodes end, and never before."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from counterplay.ir.roles import Role
from counterplay.learn.catalogue import TYPES
from counterplay.learn.frames import WON, Frame
from counterplay.learn.history import History
from counterplay.learn.library import FAILURES, Library, own_parameters
from counterplay.learn.runs import Run
from counterplay.learn.theory import Clause, Named, Theory, Types

_LIMIT, _WIN = "limit", "win"
_MOST_COUNTED = 6
_MERIT_OF_SOURCES, _COST_OF_AN_EXCEPTION = 0.45, 0.9
ROUND_TIME = 50


class Moment(NamedTuple):
    census: Mapping[str, int]
    time: int
    """The tick that led to it."""


class End(NamedTuple):
    moment: Moment
    is_win: bool
    changed: Types
    """The types whose number changed in the last tick."""


def _census(frame: Frame) -> dict[str, int]:
    return {kind: len(numbers) for kind, numbers in frame.groups.items()}


def _total(moment: Moment, kinds: Iterable[str]) -> int:
    return sum(moment.census.get(kind, 0) for kind in kinds)


def is_win(clause: Clause) -> bool:
    return bool(clause.get(_WIN))


def nests(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether both can be families of one SpriteSet."""
    mine, theirs = set(one), set(other)
    return mine <= theirs or theirs <= mine or not mine & theirs


def holds(library: Library, clause: Clause, moment: Moment) -> bool:
    if not (runnable := library.ending(clause.given(win=None))):
        return False
    run = Run({Role.COUNT.of(kind): count for kind, count in moment.census.items()} | {"time": moment.time})
    try:
        runnable(run)
    except FAILURES:
        return False
    return bool(run.world.get(Role.TERMINAL.of(0)))


class EndingSearch:
    def __init__(self, library: Library, history: History, theory: Theory, families: Sequence[Types]) -> None:
        self._library, self._history, self._avatars = library, history, tuple(sorted(theory.avatars))
        self._theory = theory
        self._families = [each for each in (self._avatars, *families) if len(each) > 1]
        self._needed = [self._avatars]
        self._ongoing = [
            Moment(dict(census), time) for census, times in history.counts.items() for time in sorted(times)
        ]
        self._ongoing.sort(key=lambda each: -each.time)
        self._mortal = [kind for kind, tracks in history.tracks.items() if any(each.end for each in tracks)]
        self._ends = []
        last_tick = library.dialect.limits.last_tick
        for tick in (each.ticks[-1] for each in history.episodes if each.ticks and each.last.ended):
            before, after = _census(tick.before), _census(tick.after)
            changed = tuple(kind for kind in history.tracks if before.get(kind) != after.get(kind))
            if tick.before.t < last_tick or tick.after.winner == WON:
                self._ends.append(End(Moment(after, tick.before.t), tick.after.winner == WON, changed))

    def _is_unrefuted(self, clause: Clause) -> bool:
        return not any(holds(self._library, clause, each) for each in self._ongoing)

    def seen(self) -> dict[Clause, int]:
        """The terminations that the ends of episodes show, with how many each explains."""
        lengths = {clause: length for end in self._ends for length, clause in self._candidates(end)}
        covers = {
            clause: {
                index
                for index, end in enumerate(self._ends)
                if end.is_win == is_win(clause) and holds(self._library, clause, end.moment)
            }
            for clause in lengths
        }
        found, left = dict[Clause, int](), set(range(len(self._ends)))
        overruled = {
            clause
            for clause in lengths
            if any(
                end.is_win != is_win(clause) and holds(self._library, clause, end.moment)
                for end in self._ends
            )
        }
        lengths |= {clause: lengths[clause] + _COST_OF_AN_EXCEPTION for clause in overruled}
        while options := [each for each in covers if covers[each] & left]:
            best = max(options, key=lambda each: len(covers[each] & left) - lengths[each])
            explained = covers.pop(best)
            is_contradicted = best.given(win=not is_win(best) or None) in found
            if not is_contradicted and self._fits_the_tree(best) and self._is_unrefuted(best):
                found[best] = len(explained & left)
                left -= explained
                self._needed += [tuple(value) for _, value in best.parameters if isinstance(value, Named)]
        return {
            each: found[each] for each in sorted(found, key=lambda each: (each in overruled, is_win(each)))
        }

    def _fits_the_tree(self, clause: Clause) -> bool:
        return all(
            nests(value, each)
            for _, value in clause.parameters
            if isinstance(value, Named)
            for each in self._needed
        )

    def _candidates(self, end: End) -> Iterator[tuple[float, Clause]]:
        win = end.is_win or None
        for time in (end.moment.time, end.moment.time + 1):
            for length, clause in self._clauses((), time):
                yield length + (0.3 if time % ROUND_TIME == 0 else 1.5), clause.given(win=win)
        starts = [(kind,) for kind in end.changed] + [
            each for each in self._families if set(each) & set(end.changed)
        ]
        if len(self._avatars) > 1:
            # What the avatar has become may decide whether an event wins.
            become = [each for each in self._avatars if end.moment.census.get(each)]
            starts += [(kind, own) for kind in end.changed for own in become if kind not in self._avatars]
        for start in starts:
            is_empty = not _total(end.moment, start)
            pool = [kind for kind in self._mortal if not end.moment.census.get(kind)] if is_empty else []
            for counted, merit in self._with_sources(
                self._completed(start, _total(end.moment, start), pool), pool
            ):
                is_own = bool(set(counted) & set(self._avatars))
                for length, clause in self._clauses(counted, total := _total(end.moment, counted)):
                    is_novelty = not any(_total(each, counted) for each in self._ongoing)
                    doubt = (
                        (0.0 if is_novelty else 0.5) * bool(total)
                        + 0.02 * min(total, 20)
                        + 0.2 * (is_own == end.is_win)
                    )
                    # Of two tests that fit, the narrower is the likelier.
                    beside = (Moment({counted[0]: each}, 0) for each in (total - 1, total + 1) if each >= 0)
                    doubt += 0.15 * any(holds(self._library, clause, each) for each in beside)
                    yield length + doubt - merit, clause.given(win=win)

    def _with_sources(self, counted: Types | None, pool: Sequence[str]) -> list[tuple[Types, float]]:
        """A game that ends when some sprites are gone mostly waits for what creates them to be gone too."""
        if not counted:
            return []
        types, known = self._theory.types, {*counted, *self._avatars}
        sources = [each for each in pool if each not in known and self._creates(types[each]) & set(counted)]
        return [(counted, 0.0), *[(tuple(sorted((*counted, *sources))), _MERIT_OF_SOURCES)] * bool(sources)]

    def _creates(self, clause: Clause) -> set[str]:
        words = self._library.vocabulary
        declared = (words.sprite_classes.get(clause.name) or words.effects[clause.name]).parameters
        return {
            name
            for key, value in clause.parameters
            if isinstance(value, Named) and declared[key].creates
            for name in value
        }

    def _ancestors(self, kinds: Types) -> list[str]:
        """The types that create these, or turn into them, directly or not."""
        makers = [*self._theory.types.items(), *((rule.first, rule.effect) for rule in self._theory.rules)]
        found = list(kinds)
        for kind in found:
            found += [each for each, clause in makers if each not in found and kind in self._creates(clause)]
        return found

    def _completed(self, start: Types, total: int, pool: Sequence[str]) -> Types | None:
        """With the fewest more types, so that no game went on with that many of them."""
        counted = self._avatars if not total and set(start) & set(self._avatars) else start
        while clashes := [each for each in self._ongoing if _total(each, counted) == total]:
            helps = Counter(
                kind
                for each in clashes
                for kind in pool
                if each.census.get(kind) and kind not in (*counted, *self._avatars)
            )
            if not helps or len(counted) >= _MOST_COUNTED:
                return None
            counted = (*counted, helps.most_common(1)[0][0])
        return tuple(sorted(counted))

    def _clauses(self, counted: Types, limit: int) -> Iterator[tuple[float, Clause]]:
        """Each termination that can count these types, with its length."""
        groups = self._grouped(counted)
        for name, mechanism in self._library.dialect.mechanisms.terminations.items():
            own = own_parameters(mechanism)
            slots = [each.name for each in own.values() if each.kind in TYPES]
            if bool(slots) != bool(counted) or _LIMIT not in own:
                continue
            parts = groups if len(groups) <= len(slots) else [counted]
            settings = {slot: Named(part) for slot, part in zip(slots, parts, strict=False)}
            length = (
                0.02 * len(own) + 0.001 * len(name) + 0.1 * len(groups) + 0.3 * (len(parts) < len(groups))
            )
            yield length, Clause(name).given(**settings, limit=limit or None)

    def _grouped(self, counted: Types) -> list[Types]:
        def family_of(kind: str) -> Types:
            return next((each for each in self._families if kind in each), (kind,))

        return [tuple(group) for _, group in itertools.groupby(sorted(counted, key=family_of), family_of)]

    def when_none_left(self, counted: Types, wins: bool) -> Clause | None:
        """The shortest termination for that, unless a game went on without them."""
        some = dict.fromkeys(counted[:1], 1)
        for _, clause in sorted(self._clauses(counted, 0)):
            if holds(self._library, clause, Moment({}, 0)) and not holds(
                self._library, clause, Moment(some, 0)
            ):
                is_possible = self._fits_the_tree(clause) and all(
                    _total(each, counted) for each in self._ongoing
                )
                return clause.given(win=wins or None) if is_possible else None
        return None

    def when_time_is_up(self) -> Clause | None:
        """A win for lasting as long as a game can."""
        clauses = sorted(self._clauses((), self._library.dialect.limits.last_tick))
        return clauses[0][1].given(win=True) if clauses else None

    def conjectures(self, merits: Mapping[str, float]) -> list[Clause]:
        """Ways of winning that nothing has refuted: to be rid of something that can be got rid of."""
        lost = [end.moment for end in self._ends if not end.is_win]
        found = []
        for kind in sorted(merits, key=lambda each: -merits[each]):
            family = next((each for each in self._families if kind in each), (kind,))
            sources = self._ancestors(family)
            pool = [each for each in self._mortal if each in sources]
            counted = self._completed(family, 0, pool) if set(sources).isdisjoint(self._avatars) else None
            if counted and all(_total(each, counted) for each in lost):
                found.append(self.when_none_left(counted, wins=True))
        return list(dict.fromkeys(filter(None, found)))
