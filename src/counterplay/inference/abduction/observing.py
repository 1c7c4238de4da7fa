"""Requiring that the sprites of a symbolic tick come out as they were seen."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from counterplay.inference.abduction.diagrams import Diagram, Node, values_of
from counterplay.inference.abduction.evidence import Evidence
from counterplay.inference.abduction.lineages import OpenLineage
from counterplay.inference.abduction.symbolic import NewId, SymbolicTick
from counterplay.inference.abduction.traces import TOLERANCE, Appearance, Frame, described
from counterplay.inference.abduction.worlds import EXISTS, OpenRecord
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, key_of, role_of

_NOBODY = -1


@dataclass(frozen=True)
class Arrival:
    """A sprite that is seen for the first time, and which of the possible births it is."""

    record: OpenRecord
    births: Sequence[OpenRecord]
    source: Diagram
    """An index into `births`."""


class Matcher:
    def __init__(self, tick: SymbolicTick, evidence: Evidence, visible: dict[int, OpenRecord]) -> None:
        """`visible` has the sprites of the state before, by their ids in the observations."""
        self._tick, self._worlds, self._diagrams = tick, tick.worlds, tick.diagrams
        self._evidence, self._visible, self._kinds = evidence, visible, tick.rules.program.kinds
        self.arrivals: list[Arrival] = []

    def observe(self, before: Frame, seen: Frame) -> None:
        """From here on, each sprite is plainly there or not."""
        changed = {key for key, _ in before.sprites.items() ^ seen.sprites.items()}
        born = set(self._tick.births)
        known = [self._visible[key] for key in sorted(changed) if key in self._visible]
        for record in dict.fromkeys((*known, *self._worlds.written)):
            if record.kind and self._kinds[record.kind].is_sprite and record not in born:
                self._observe_old(record, seen)
        looks, births = defaultdict(list), defaultdict(list)
        for key in sorted(changed - self._visible.keys()):
            looks[seen.sprites[key][0]].append((key, seen.sprites[key]))
        for record in self._tick.births:
            births[record.kind].append(record)
        for kind in dict.fromkeys((*looks, *births)):
            self._observe_new(births[kind], looks[kind])
        self._rename()
        self._worlds.drop_absent()

    def _is_visible(self, record: OpenRecord) -> Diagram:
        values, both = record.values, self._diagrams.both
        return both(values[EXISTS], both(values["alive"], values[self._kinds[record.kind].presence.name]))

    def _agreements(self, record: OpenRecord, look: Appearance) -> Iterator[Diagram]:
        kind, x, y, across, down, speed, health, held = look
        values, apply, amounts = record.values, self._diagrams.apply, dict(held)
        yield kind == record.kind
        yield self._is_visible(record)
        yield apply(operator.eq, values["position"], (x, y))
        yield apply(
            lambda facing: _is_close(facing[0], across) and _is_close(facing[1], down), values["orientation"]
        )
        yield apply(_is_close, values["speed"], speed)
        yield apply(operator.eq, values["health"], health)
        for name in values:
            if role_of(name) is Role.RESOURCE:
                yield apply(operator.eq, values[name], amounts.pop(key_of(name), 0))
        yield not amounts

    def _observe_old(self, record: OpenRecord, seen: Frame) -> None:
        key, require = record.seen_as, self._evidence.require
        if key is not None and (look := seen.sprites.get(key)):
            for agrees in self._agreements(record, look):
                require(agrees, lambda: f"no draw makes sprite {key} {described(look)}")
            self._show(record)
            return
        name = f"sprite {key}" if key is not None else f"a dead {record.kind}"
        require(self._diagrams.negated(self._is_visible(record)), lambda: f"no draw makes {name} absent")
        self._hide(record)
        record.seen_as = None

    def _show(self, record: OpenRecord) -> None:
        for name in (EXISTS, "alive", self._kinds[record.kind].presence.name):
            self._worlds.write(record, name, True)

    def _hide(self, record: OpenRecord) -> None:
        """A dead avatar stays in the world, unseen."""
        stays = record.values[self._kinds[record.kind].presence.name]
        exists = self._diagrams.both(self._diagrams.negated(record.values["alive"]), stays)
        self._worlds.write(record, EXISTS, self._diagrams.both(record.values[EXISTS], exists))
        self._worlds.write(record, "alive", False)

    def _observe_new(self, births: Sequence[OpenRecord], looks: Sequence[tuple[int, Appearance]]) -> None:
        """The births that are visible are, oldest first, the new sprites in the order of their ids."""
        diagrams, require = self._diagrams, self._evidence.require
        by_place, twins = defaultdict(list), defaultdict(list)
        for index, record in enumerate(births):
            for place in values_of(record.values["position"]):
                by_place[place].append(index)
        for key, look in looks:
            twins[look].append(key)
        claimed: list[Diagram] = [False] * len(births)
        sources: dict[int, Diagram] = {}
        for look, keys in twins.items():
            taken: Diagram = 0
            sources.update(dict.fromkeys(keys, _NOBODY))
            for index in by_place[look[1:3]]:
                fits = diagrams.negated(claimed[index])
                for agrees in self._agreements(births[index], look):
                    fits = diagrams.both(fits, agrees)
                for place, key in enumerate(keys):
                    is_next = diagrams.both(fits, diagrams.apply(operator.eq, taken, place))
                    sources[key] = diagrams.select(is_next, index, sources[key])
                taken = diagrams.apply(min, diagrams.apply(operator.add, taken, fits), len(keys) + 1)
                claimed[index] = diagrams.either(claimed[index], fits)
            require(diagrams.apply(operator.eq, taken, len(keys)), partial(_unborn, keys, look))
        for record, is_claimed in zip(births, claimed, strict=True):
            is_unseen = diagrams.negated(self._is_visible(record))
            require(diagrams.either(is_claimed, is_unseen), partial(_unseen, record))
        for (older, _), (newer, _) in pairwise(looks):
            in_order = diagrams.apply(
                lambda *each: _NOBODY in each or each[0] < each[1], sources[older], sources[newer]
            )
            require(in_order, partial("sprite {} would be born before sprite {}".format, newer, older))
        self.arrivals += [
            Arrival(self._merged(births, sources[key], key), births, sources[key]) for key, _ in looks
        ]
        for record in births:
            self._hide(record)

    def _merged(self, births: Sequence[OpenRecord], source: Diagram, key: int) -> OpenRecord:
        diagrams = self._diagrams
        first, *others = sorted(index for index in values_of(source) if index != _NOBODY)
        values = dict(births[first].values)
        for index in others:
            is_it = diagrams.apply(operator.eq, source, index)
            values = {
                name: diagrams.select(is_it, births[index].values[name], each)
                for name, each in values.items()
            }
        lineage = values["lineage"]
        values["lineage"] = OpenLineage(int, (lineage,)) if type(lineage) is Node else lineage
        counters, serial = self._worlds.world.values, self._tick.rules.serials[births[first].kind]
        values["id"] = counters[serial]
        counters[serial] += 1
        record = self._worlds.add(births[first].kind, values)
        record.seen_as, record.locked = key, set(births[first].locked)
        self._show(record)
        return record

    def _rename(self) -> None:
        """Where a value is the id of a birth, make it that of the sprite which the birth turned out to be."""
        diagrams = self._diagrams
        heirs = defaultdict(list)
        for arrival in self.arrivals:
            for index in (each for each in values_of(arrival.source) if each != _NOBODY):
                heirs[arrival.births[index].values["id"]].append((arrival, index))

        def renamed(value: ir.Value) -> Diagram:
            if type(value) is not NewId:
                return value
            result: Diagram = int(value)
            for arrival, index in heirs[value]:
                is_it = diagrams.apply(operator.eq, arrival.source, index)
                result = diagrams.select(is_it, arrival.record.values["id"], result)
            return result

        for record in self._worlds.written if self._tick.births else ():
            for name, value in record.values.items():
                if NewId in map(type, values_of(value)) and record.values.get(EXISTS) is not False:
                    self._worlds.write(record, name, diagrams.substituted(value, renamed))


def _is_close(one: float, other: float) -> bool:
    return one == other or abs(one - other) <= TOLERANCE or (one != one and other != other)


def _unborn(keys: Sequence[int], look: Appearance) -> str:
    return f"no draw gives {len(keys)} new {described(look)}, as sprite {keys[-1]} is"


def _unseen(record: OpenRecord) -> str:
    return f"there would be a new {record.kind}"
