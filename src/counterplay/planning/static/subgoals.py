"""What a win needs, what provides that, and what threatens it, as the rules' collisions tell.

This is a relaxation, which ignores whatever is lost on the way. It guides searches, and proves nothing.
"""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from itertools import product
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Phase, Role
from counterplay.planning.kernel import estimate
from counterplay.planning.kernel.distances import WALL
from counterplay.planning.static import goals
from counterplay.planning.static.goals import Contact, Need

_DUG, _OPENED, _SHOVED, _RISKED, DODGED = 3, 10, 2, 6, 12
"""What it takes to get past an obstacle, in steps."""


class Manner(IntEnum):
    """How two sprites come to touch."""

    WALK = estimate.WALK
    """The avatar goes to one of them."""
    PUSH = estimate.PUSH
    DRIFT = estimate.DRIFT
    """One moves by itself."""


class Absence(NamedTuple):
    """No sprite of a kind may be left: the last shot must be fetched back before the next, say."""

    kind: str


Subgoal = str | Need | Absence
"""A name stands for a sprite of that kind."""


class Achiever(NamedTuple):
    """A collision that brings a subgoal about, with what fires or spawns a sprite in that sprite's place."""

    kinds: tuple[str, str]
    """These must be there. The first goes to the second."""
    manner: Manner
    traveller: str
    """The kind that has to get past what is in the way."""
    needs: Need | Absence | None


class Aim(NamedTuple):
    kind: str
    """If it is not empty, the aim is to remove sprites of this kind."""
    achievers: tuple[Achiever, ...]


class Subgoals:
    def __init__(self, program: ir.Program, player: int | None = None) -> None:
        self._contacts = list(goals.contacts(program))
        self.avatars = {name for name, kind in program.kinds.items() if kind.is_avatar}
        self.moved: dict[Phase, set[str]] = defaultdict(set)
        self.created: dict[Phase, set[str]] = defaultdict(set)
        self._makers: dict[str, dict[str, Need | Absence | None]] = defaultdict(dict)
        self._read_turns(program)
        self.terminals = goals.terminals(program, player)
        # For a win of either of two players, the other's death is no guide to anything.
        self.counters = [
            each.counter
            for each in self.terminals
            if each.can_win
            and each.counter
            and (player is not None or not self.avatars.issuperset(each.counter.kinds))
        ]
        losses = [each.counter for each in self.terminals if each.counter and not each.can_win]
        self.protected = _counted_down(losses) - self.avatars
        """The game is lost without them."""
        self._fatal, self._unwanted = _counted_up(losses), _counted_down(self.counters)
        self.shots = self._own_kinds() - self.avatars
        self.threats = sorted(set(self._threats()))
        """What moves by itself, and what it must not get to."""
        self.hazards = sorted(
            {kind for each in self._contacts if self._harms(each, self.avatars) for kind in each.pair}
            & self.moved[Phase.UPDATE] - self.avatars - self.shots
        )
        self.helpers = self._helpers()
        """What the player can set up, to fire on its own at a threat."""
        self.aims = [each for each in self._aims(player or 0) if each.achievers]
        self.achievers: dict[Subgoal, tuple[Achiever, ...]] = {}
        """By kind or need, for all that the aims depend on."""
        self._regress(achiever for each in self.aims for achiever in each.achievers)

    @property
    def lasting_hazards(self) -> set[str]:
        """The hazards that collisions make, and that none removes."""
        removed = {kind for each in self._contacts for kind in each.removes}
        return self.created[Phase.COLLISION].intersection(self.hazards) - removed

    @property
    def supplies(self) -> set[str]:
        """The kinds that give a resource which the win needs, and of which no more are made."""
        achievers = (
            achiever
            for subgoal, each in self.achievers.items()
            if isinstance(subgoal, Need)
            for achiever in each
        )
        made = {kind for kinds in self.created.values() for kind in kinds}
        return {kind for achiever in achievers for kind in achiever.kinds} - made - self.avatars

    @property
    def involved(self) -> set[str]:
        """The kinds that have a part in some route to the win."""
        return {each for each in self.achievers if isinstance(each, str)}

    def _read_turns(self, program: ir.Program) -> None:
        for procedure in program.tick:
            for statement in walk.statements(procedure.body):
                match statement:
                    case ir.Create(sprite):
                        self.created[procedure.phase].add(sprite.kind)
                        if procedure.kind and procedure.phase in (Phase.ACT, Phase.UPDATE):
                            self._makers[sprite.kind][procedure.kind] = goals.need_of(procedure.body)
                    case ir.Store(ir.Local(kind=kind), ir.POSITION, ir.Op()):
                        self.moved[procedure.phase].add(kind)

    def _own_kinds(self) -> set[str]:
        """The avatars, what they fire, and what that makes of itself."""
        shots = self.created[Phase.ACT] - self.avatars
        for each in self._contacts:
            if shots.issuperset(each.pair):
                spent = min(each.counts - shots - each.creates, default=None)
                for kind, (maker, need) in product(each.creates, list(self._makers[each.first].items())):
                    self._makers[kind][maker] = Absence(spent) if spent else need
                shots |= each.creates
        return shots | self.avatars

    def _is_own(self, contact: Contact) -> bool:
        return not (self.avatars | self.shots).isdisjoint(contact.pair)

    def _harms(self, contact: Contact, kinds: set[str]) -> bool:
        return not kinds.isdisjoint(contact.removes) and kinds.isdisjoint(contact.creates)

    def _is_ruinous(self, contact: Contact) -> bool:
        return self._harms(contact, self.protected) or not self._fatal.isdisjoint(contact.creates)

    def _threats(self) -> Iterable[tuple[str, str]]:
        for each in self._contacts:
            if self._is_ruinous(each) and not self._is_own(each):
                for mover, other in (each.pair, each.pair[::-1]):
                    if mover in self.moved[Phase.UPDATE] and mover not in self.protected:
                        yield mover, other

    def _helpers(self) -> set[str]:
        built = {kind for each in self._contacts if self._is_own(each) for kind in each.creates}
        attackers = {mover for mover, _ in self.threats}
        weapons = {kind for each in self._contacts if self._harms(each, attackers) for kind in each.pair}
        return built & {maker for kind in weapons - attackers - self.shots for maker in self._makers[kind]}

    def _aims(self, player: int) -> Iterable[Aim]:
        """Where no counter wins, the aims are to fend off what loses, or else to score."""
        unwanted, wanted, usable = self._unwanted, _counted_up(self.counters), self._contacts
        if not self.counters:
            unwanted, wanted = {mover for mover, _ in self.threats}, self.protected | self.helpers
            usable = list(filter(self._is_own, usable))
        removing = [each for each in usable if unwanted.isdisjoint(each.creates)]
        aims = [
            Aim(kind, self._achievers([each for each in removing if kind in each.removes], kind))
            for kind in sorted(unwanted)
        ]
        aims.append(
            Aim("", self._achievers([each for each in usable if not wanted.isdisjoint(each.creates)]))
        )
        if any(each.achievers for each in aims):
            return aims
        score = ("", Role.SCORE.of(player))
        return [
            Aim("", self._achievers([each for each in usable if score in each.raises and self._is_own(each)]))
        ]

    def _regress(self, achievers: Iterable[Achiever]) -> None:
        for achiever in list(achievers):
            subgoals: list[Subgoal | None] = [*achiever.kinds, achiever.needs]
            for subgoal in subgoals:
                if subgoal and subgoal not in self.achievers:
                    self.achievers[subgoal] = self._achievers(
                        [each for each in self._contacts if _provides(each, subgoal)]
                    )
                    self._regress(self.achievers[subgoal])

    def _achievers(self, contacts: list[Contact], aim: str = "") -> tuple[Achiever, ...]:
        """Collisions that do damage, or in which nothing moves, count only where there is no other."""
        survived = [each for each in contacts if aim in self.avatars or not self._harms(each, self.avatars)]
        harmless = [each for each in survived if not self._is_ruinous(each)] or survived * bool(aim)
        moving = [each for each in harmless if min(map(self._mobility, each.pair)) < len(Manner)] or harmless
        return tuple(dict.fromkeys(achiever for each in moving for achiever in self._achievers_by(each, aim)))

    def _achievers_by(self, contact: Contact, aim: str) -> Iterable[Achiever]:
        mover, target = sorted(contact.pair, key=lambda kind: (self._mobility(kind), kind == aim))
        manner = Manner(self._mobility(mover) % len(Manner))
        for kind, ammunition in self._stand_ins(mover, aim).items():
            for other in self._stand_ins(target, aim) if target in self.shots else (target,):
                yield Achiever((kind, other), manner, mover, contact.needs or ammunition)

    def _mobility(self, kind: str) -> int:
        """The manner in which it gets about; or, if it never does, the number after the last manner."""
        spawned = self.created[Phase.UPDATE] | self.moved[Phase.UPDATE]
        groups = (self.avatars | self.shots, self.moved[Phase.COLLISION] - spawned, spawned)
        return next((rank for rank, each in enumerate(groups) if kind in each), len(Manner))

    def _stand_ins(self, kind: str, aim: str) -> dict[str, Need | Absence | None]:
        if kind == aim or kind in self.avatars:
            return {kind: None}
        if kind in self.shots:
            return self._makers[kind]
        sources = (each for maker in list(self._makers[kind]) for each in (maker, *self._makers[maker]))
        return dict.fromkeys((kind, *(each for each in sources if each not in self.avatars)))

    def terrain(self, kind: str, target: str = "") -> dict[str, int]:
        """By kind, the price of what stops or removes a sprite on its way."""
        prices: dict[str, int] = {}
        passing = self.moved[Phase.UPDATE] | self.avatars | self.shots | {kind, target}
        if kind not in self.avatars:
            passing |= self.moved[Phase.COLLISION]
        for each in (each for each in self._contacts if kind in each.pair):
            other = each.pair[each.first == kind]
            if other not in passing and (kind in each.stops or (kind in each.removes and not each.creates)):
                prices[other] = max(prices.get(other, 0), self._price(other, each))
        return prices

    def _price(self, kind: str, stop: Contact) -> int:
        removers = [each for each in self._contacts if kind in each.removes]
        if any(self._is_own(each) and not each.needs for each in removers):
            return _DUG
        if kind in self.moved[Phase.COLLISION]:
            return _SHOVED
        return _RISKED if stop.is_conditional else _OPENED if removers else WALL


def _provides(contact: Contact, subgoal: Subgoal) -> bool:
    if isinstance(subgoal, str):
        return subgoal in contact.creates
    if isinstance(subgoal, Absence):
        return subgoal.kind in contact.removes and not contact.creates
    return not contact.creates and any(name == subgoal.resource for _, name in contact.raises)


def _counted_down(counters: Iterable[goals.Counter]) -> set[str]:
    return {kind for each in counters if each.test == "le" or each.limit == 0 for kind in each.kinds}


def _counted_up(counters: Iterable[goals.Counter]) -> set[str]:
    return {kind for each in counters if each.test != "le" and each.limit > 0 for kind in each.kinds}
