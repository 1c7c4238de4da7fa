"""Following each variable's last version back to the slice before, with the lines on the way."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from enum import IntEnum

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.scm.variables import BIRTHS, EXISTENCE, Variable
from counterplay.scm.versions import Version

Parent = tuple[Variable, bool]
"""A variable, and whether it is read in slice t+1."""


class _Asked(IntEnum):
    """In which sprites a version's value is asked for."""

    ALL = 0
    SEEN = 1
    """Those that are in the game before the tick or after it."""
    SURVIVORS = 2


_State = tuple[Version, _Asked]


class PathFinder:
    def __init__(
        self,
        program: ir.Program,
        variable_of: Callable[[Version], Variable | None],
        finals: Mapping[Variable, Collection[Version]],
        stops: Mapping[Version, Variable],
    ) -> None:
        """Traces from each variable's `finals` to the start of the tick, or to `stops` in slice t+1."""
        self._kinds, self._finals, self._stops = program.kinds, finals, stops
        self.found: list[Parent] = []
        self._bits: dict[Parent, int] = {}
        self.sources: dict[_State, int] = defaultdict(int)
        self.links: dict[_State, tuple[list[_State], list[_State]]] = {}
        roots = {state for variable in finals for state in self.roots(variable)}
        pending, seen = list(roots), set(roots)
        while pending:
            version, _ = state = pending.pop()
            if variable := stops.get(version) or (variable_of(version) if version.step == 0 else None):
                self.sources[state] = self._bit((variable, version in stops))
            if version.step and (version not in stops or state in roots):
                read, kept = self.links[state] = self._follow(*state)
                fresh = {*read, *kept} - seen
                seen |= fresh
                pending += fresh
        self._propagate()

    def roots(self, variable: Variable) -> list[_State]:
        asked = _Asked.SURVIVORS if variable.type and variable.role is not Role.COUNT else _Asked.ALL
        asked = _Asked.SEEN if variable.role is Role.ALIVE else asked
        return [(version, asked) for version in self._finals[variable]]

    def _bit(self, parent: Parent) -> int:
        if parent not in self._bits:
            self._bits[parent] = 1 << len(self.found)
            self.found.append(parent)
        return self._bits[parent]

    def _follow(self, version: Version, asked: _Asked) -> tuple[list[_State], list[_State]]:
        """What a version reads, and what it merely keeps."""
        if version.is_doomed and asked is not _Asked.ALL:
            return [], [(each, asked) for each in version.kept]
        survives = asked is _Asked.SURVIVORS
        own = [each for each in version.own if not self._goes_without_saying(each, survives)]
        earlier = {each for each in version.other if each.key == version.key and _is_of_world(each)}
        read = [(each, _Asked.ALL) for each in version.other - earlier]
        read += [(each, asked) for each in own if each.key != version.key]
        kept = [*version.kept, *earlier, *(each for each in own if each.key == version.key)]
        return read, [(each, asked) for each in kept]

    def _goes_without_saying(self, own: Version, survives: bool) -> bool:
        """A sprite that has a value exists, and one that survives has not been killed."""
        if not isinstance(own.key, tuple):
            return False
        kind, name = own.key
        return name in (EXISTENCE, BIRTHS) or (survives and name == self._kinds[kind].presence.name)

    def _propagate(self) -> None:
        sources = self.sources
        pending = [(state, [*read, *kept]) for state, (read, kept) in self.links.items()]
        pending = [(state, links) for state, links in pending if links and state[0] not in self._stops]
        pending.sort(key=lambda entry: entry[0][0].serial)
        has_grown = True
        while has_grown:
            has_grown = False
            for state, links in pending:
                found = before = sources[state]
                for link in links:
                    found |= sources[link]
                if found != before:
                    sources[state], has_grown = found, True

    def reaching(self, variable: Variable) -> list[Variable]:
        """A variable's parents alone, for a finder with no stops."""
        bits = 0
        for state in self.roots(variable):
            bits |= self.sources[state]
        return [self.found[index][0] for index in _indices(bits)]

    def parents(self, variable: Variable) -> dict[Parent, set[int]]:
        """A variable's parents, each with the lines on its paths."""
        found = 0
        by_line: dict[int, int] = defaultdict(int)
        finals, pending = self._finals[variable], self.roots(variable)
        seen = set(pending)
        while pending:
            state = pending.pop()
            version = state[0]
            if version.step == 0 or (version in self._stops and version not in finals):
                found |= self.sources[state]
                continue
            read, kept = self.links[state]
            if version.lines:
                through = 0
                for link in read:
                    through |= self.sources[link]
                for line in version.lines:
                    by_line[line] |= through
            for link in (*read, *kept):
                if link not in seen:
                    seen.add(link)
                    pending.append(link)
        lines: dict[Parent, set[int]] = {self.found[index]: set() for index in _indices(found)}
        for line, bits in by_line.items():
            for index in _indices(bits):
                lines[self.found[index]].add(line)
        return lines


def _is_of_world(version: Version) -> bool:
    return isinstance(version.key, tuple) and not version.key[0]


def _indices(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
