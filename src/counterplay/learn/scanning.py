"""Going through an episode under the classes, and keeping the ticks that show something new."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from counterplay.learn.casting import avatar_in
from counterplay.learn.classes import ClassFit
from counterplay.learn.evidence import Evidence, Rank
from counterplay.learn.frames import EDGE, FIRST_NEW_ID, Frame, Look, Point, cells_under
from counterplay.learn.history import Episode, Tick
from counterplay.learn.library import FAILURES, Library
from counterplay.learn.runs import is_living, look_of, record_of, world_of
from counterplay.learn.scenes import Grid, Pair, Scene
from counterplay.learn.theory import Theory, unordered
from counterplay.learn.tracking import Belief, Follower, Outcome, Turn, first_belief, newborn_for, seen_as
from counterplay.learn.transpiler import Record

_MOST_ALTERNATIVES = 3
_STALLS = (2.5, 5.0)
_UNLIKELY = 0.01
_ON_ITS_WAY = ("position", "orientation", "alive")


class Scanner:
    """Sprites of inert types keep one record, and are looked at only when they change."""

    def __init__(
        self,
        library: Library,
        theory: Theory,
        fits: Mapping[str, ClassFit],
        episode: Episode,
        evidence: Evidence,
    ) -> None:
        self._library, self._theory, self._fits = library, theory, fits
        self.episode, self._evidence, self._done = episode, evidence, 0
        self._followers: dict[str, Follower] = {}
        self._grid = Grid(episode.first.block)
        self._resting: dict[int, Record] = {}
        self._groups: dict[str, dict[int, Record]] = {}
        self._contacts: dict[Pair, dict[int, Record]] = {}
        self._pairs_of: dict[int, set[Pair]] = {}
        self.beliefs: dict[int, Belief] = {}
        """For the sprites that are not inert."""
        for number in episode.first.sprites:
            self._admit(number, episode.first, is_early=False)

    def learn_of(self, theory: Theory, fits: Mapping[str, ClassFit]) -> None:
        """Go on under other classes."""
        self._theory, self._fits, self._followers = theory, fits, {}

    def catch_up(self) -> None:
        for tick in self.episode.ticks[self._done :]:
            self._advance(tick)
            self._done += 1

    def _follower(self, kind: str) -> Follower:
        if kind not in self._followers:
            library, theory = self._library, self._theory
            plain = theory.with_types({kind: library.still})
            update = library.update(theory, kind) or library.update(plain, kind)
            assert update
            self._followers[kind] = Follower(update, self._fits[kind].habitat)
        return self._followers[kind]

    def _admit(self, number: int, frame: Frame, is_early: bool) -> None:
        look = frame.sprites[number]
        fit, update = self._fits[look.kind], self._follower(look.kind).update
        if not fit.is_inert:
            self.beliefs[number] = first_belief(update, number, look, frame, is_early and fit.guess.is_early)
            return
        self._resting[number] = record = first_belief(update, number, look, frame, True)[0][1]
        self._groups.setdefault(look.kind, {})[number] = record
        for other in self._grid.touching(record, look.position):
            for one, two in ((record, other), (other, record)):
                self._contacts.setdefault(pair := (one["kind"], two["kind"]), {})[one["id"]] = one
                self._pairs_of.setdefault(one["id"], set()).add(pair)
            self._evidence.met[unordered(look.kind, other["kind"])] += 1
        self._grid.add(record)

    def _dismiss(self, number: int) -> None:
        record = self._resting.pop(number)
        self._grid.remove(record)
        del self._groups[record["kind"]][number]
        for pair in self._pairs_of.pop(number, ()):
            del self._contacts[pair][number]

    def _updates(self, tick: Tick, avatar: int | None) -> dict[int, list[Outcome]]:
        """For each sprite that is not inert, the ways that its update can have gone, the likeliest first."""
        turn, updates, looks = Turn(tick.before, tick.action, avatar), {}, tick.before.sprites
        for number in sorted(self.beliefs, key=lambda each: each != avatar):
            follower = self._follower(looks[number].kind)
            try:
                _, outcomes, self.beliefs[number] = follower.step(self.beliefs[number], turn, tick, number)
            except FAILURES:
                outcomes = [Outcome(1.0, record_of(number, looks[number], tick.before.block), ())]
                seen = tick.after.sprites.get(number, looks[number])
                self.beliefs[number] = [(1.0, record_of(number, seen, tick.before.block))]
            updates[number] = self._pinned(tick, number, outcomes) if len(outcomes) > 1 else outcomes
            if number == avatar:
                turn.moved = outcomes[0].me
        return updates

    def _pinned(self, tick: Tick, number: int, outcomes: list[Outcome]) -> list[Outcome]:
        """One outcome, if it is time to conclude that it happens.

        Any one stall of a random walker may be the wall's doing. But if it has had many chances to step onto
        some other type, and never has, then it has tried.
        """
        was, seen, evidence = tick.before.sprites[number], tick.after.sprites.get(number), self._evidence
        if not seen or seen.position != was.position:
            return outcomes
        total = sum(each.chance for each in outcomes)
        for each in outcomes:
            if (place := each.me["position"]) != was.position:
                kinds = tick.before.kinds_at(place, number) & tick.after.kinds_at(place, number)
                barriers = [(was.kind, kind) for kind in kinds if (was.kind, kind) not in evidence.entered]
                if len(barriers) == 1:
                    old = evidence.shunned.get(barriers[0], 0.0)
                    evidence.shunned[barriers[0]] = new = old + each.chance / total
                    if any(old < mark <= new for mark in _STALLS):
                        return [each]
        return outcomes

    def _advance(self, tick: Tick) -> None:
        avatar = avatar_in(tick.before, self._theory.avatars)
        updates, seen = self._updates(tick, avatar), tick.after.sprites
        acting = [outcomes[0].me for outcomes in updates.values()]
        explained: list[int] = []
        for parent, birth in ((each, birth) for each in updates for birth in updates[each][0].born):
            number, _ = newborn_for(birth, tick, explained)
            if number is None:
                self._evidence.note_stillbirth(tick, parent)
                acting.append(birth | {"id": FIRST_NEW_ID - len(acting)})
            else:
                explained.append(number)
                acting.append(_as_seen(birth, number, tick.after))
        disturbed = [number for number in (*tick.changed, *tick.gone) if number in self._resting]
        anomalies = [
            each for each in acting if (look_of(each) if is_living(each) else None) != seen.get(each["id"])
        ]
        anomalies += [self._resting[number] for number in disturbed]
        births = [number for number in tick.born if number not in explained]
        grid = self._grid.copy()
        for record in acting:
            grid.add(record)
        ranks = self._ranks(tick, grid, acting, anomalies, births, avatar)
        if rank := max(ranks.values(), default=Rank.STALE):
            kept = self._evidence.scenes if rank is Rank.EXAMPLE else self._evidence.reserve
            focus = {number for number in ranks if ranks[number] is rank} | {avatar}
            kept.append(
                self._scene(
                    tick, avatar, _cast(tick, acting, updates, focus), acting, anomalies, updates, births
                )
            )
        for number in disturbed:
            self._dismiss(number)
        for number in tick.gone:
            self.beliefs.pop(number, None)
        for number in (*disturbed, *tick.born):
            if number in seen:
                self._admit(number, tick.after, number in explained)

    def _ranks(
        self,
        tick: Tick,
        grid: Grid,
        acting: list[Record],
        anomalies: list[Record],
        births: list[int],
        avatar: int | None,
    ) -> dict[int | None, Rank]:
        """By sprite, how new its situation is. Under None, that of the tick as a whole."""
        evidence, before, seen = self._evidence, tick.before, tick.after.sprites
        odd = {each["id"]: each for each in anomalies}
        was, evidence.latest = before.sprites, set()
        stirring = {
            each["id"]: each
            for each in acting
            if each["id"] not in was or each["position"] != was[each["id"]].position
        }
        ranks, gain = dict[int | None, Rank](), tick.after.score - before.score
        for number, record in (stirring | odd | {each["id"]: each for each in acting[:1]}).items():
            kind = record["kind"]
            touched = {each["kind"] for each in grid.touching(record, record["position"])}
            if before.is_outside(record["position"]):
                touched.add(EDGE)
            for other in touched:
                evidence.latest.add(pair := unordered(kind, other))
                if number == avatar:
                    evidence.tried.setdefault(pair, set()).add(record["held"])
            if number not in odd:
                evidence.entered.update((kind, other) for other in touched)
            change = _change(record, seen.get(number)) if number in odd else None
            has_stock = number == avatar or record["held"]
            amounts = dict(record["held"], health=record["health"]) if has_stock else {}
            ranks[number] = evidence.rank((kind, frozenset(touched), change), amounts)
        evidence.met.update(evidence.latest)
        if before.t in evidence.appointments:
            ranks[None] = evidence.rank((before.t, bool(tick.gone)), {})
        if births or gain:
            company = frozenset(each["kind"] for each in anomalies if each["id"] not in seen)
            newcomers = frozenset(seen[each].kind for each in births)
            ranks[None] = max(ranks.get(None, Rank.STALE), evidence.rank((newcomers, gain, company), {}))
        return ranks

    def _scene(
        self,
        tick: Tick,
        avatar: int | None,
        cast: set[int],
        acting: list[Record],
        anomalies: list[Record],
        updates: dict[int, list[Outcome]],
        births: list[int],
    ) -> Scene:
        """Those who act outside the cast stand as the tick leaves them, and touch nothing."""
        groups = {kind: list(group.values()) for kind, group in self._groups.items()}
        grid, extras = self._grid.copy(), {each["id"]: each for each in acting if each["id"] not in cast}
        for number, record in extras.items():
            groups.setdefault(record["kind"], []).append(seen_as(record, tick.after.sprites[number]))
        acting, anomalies = (
            [each for each in some if each["id"] not in extras] for some in (acting, anomalies)
        )
        for record in acting:
            grid.add(record)
        contacts = {pair: dict(firsts) for pair, firsts in self._contacts.items() if firsts}
        for record in acting:
            kind, number = record["kind"], record["id"]
            groups.setdefault(kind, []).append(record)
            for other in grid.touching(record, record["position"]):
                contacts.setdefault((kind, other["kind"]), {})[number] = record
                contacts.setdefault((other["kind"], kind), {})[other["id"]] = other
            if tick.before.is_outside(record["position"]):
                contacts.setdefault((kind, EDGE), {})[number] = record
        others = ((each, _alternatives(updates.get(each["id"], []))) for each in anomalies)
        alternatives = [(record, ways) for record, ways in others if ways]
        world = world_of(tick.before, tick.action, avatar)
        return Scene(tick, world, grid, groups, contacts, anomalies, alternatives, births)


def _cast(
    tick: Tick, acting: list[Record], updates: Mapping[int, list[Outcome]], focus: Collection[int | None]
) -> set[int]:
    """The sprites in focus or at a birth or a death, and all that a chain of contacts can link to those.

    In a crowd the rest are most, and would only repeat what other scenes show.
    """
    before, after, block = tick.before.sprites, tick.after.sprites, tick.before.block
    if tick.after.score != tick.before.score and not (tick.gone or tick.born):
        return {each["id"] for each in acting}

    def cells_of(number: int, *given: Point) -> set[Point]:
        places = {*given, *(frame[number].position for frame in (before, after) if number in frame)}
        places.update(each.me["position"] for each in updates.get(number, ()))
        return {cell for at in places for cell in cells_under(at, block)}

    cells = {each["id"]: cells_of(each["id"], each["position"]) for each in acting}
    users: dict[Point, list[int]] = defaultdict(list)
    for number, own in cells.items():
        for cell in own:
            users[cell].append(number)
    cast = {number for number in cells if number in focus or number not in before or number not in after}
    resting = (number for number in (*tick.changed, *tick.born, *tick.gone) if number not in cells)
    waiting = [cell for number in resting for cell in cells_of(number)]
    waiting += [cell for number in cast for cell in cells[number]]
    while waiting:
        for number in users.pop(waiting.pop(), ()):
            cast.add(number)
            waiting += cells[number]
    return cast


def _as_seen(birth: Record, number: int, frame: Frame) -> Record:
    """A newborn may have had an update since its birth."""
    look = frame.sprites[number]
    if birth["position"] != look.position:
        return birth | record_of(number, look, frame.block)
    return birth | {"id": number, "orientation": look.orientation, "speed": look.speed, "health": look.health}


def _change(record: Record, seen: Look | None) -> Hashable:
    if not seen:
        return "gone"
    is_back = seen.position == record["last_position"]
    return is_back, *(mine != theirs for mine, theirs in zip(look_of(record), seen, strict=True))


def _alternatives(outcomes: list[Outcome]) -> list[Record]:
    likely = (each.me for each in outcomes if each.chance >= _UNLIKELY * outcomes[0].chance)
    ways = dict.fromkeys(tuple(me[name] for name in _ON_ITS_WAY) for me in likely)
    return [dict(zip(_ON_ITS_WAY, way, strict=True)) for way in list(ways)[1 : 1 + _MOST_ALTERNATIVES]]
