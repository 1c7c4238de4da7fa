"""A theory is a VGDL game, held as plain values that are cheap to vary and to compare."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from counterplay.learn.frames import CLOCK, EDGE

Types = tuple[str, ...]


class Named(tuple[str, ...]):
    """The value of a parameter that names types or resources. Several are one family, or a list."""

    __slots__ = ()


def named(*names: str) -> Named:
    return Named(names)


class Clause(NamedTuple):
    """A class, an effect or a termination, with the parameters that are written."""

    name: str
    parameters: tuple[tuple[str, Any], ...] = ()

    def get(self, key: str, default: Any = None) -> Any:
        return next((value for name, value in self.parameters if name == key), default)

    def given(self, **values: Any) -> "Clause":
        """None takes a parameter out."""
        merged = dict(self.parameters) | values
        return Clause(self.name, tuple(sorted(each for each in merged.items() if each[1] is not None)))

    def renamed(self, names: Mapping[str, str]) -> "Clause":
        changed = {
            key: Named(names[each] for each in value)
            for key, value in self.parameters
            if isinstance(value, Named)
        }
        return self.given(**changed) if changed else self

    @property
    def names(self) -> list[str]:
        """The types and resources that it names."""
        return [name for _, value in self.parameters if isinstance(value, Named) for name in value]


class Rule(NamedTuple):
    first: str
    second: str
    """A type, `EDGE` or `CLOCK`."""
    effect: Clause

    @property
    def pair(self) -> tuple[str, str]:
        return self.first, self.second

    @property
    def kinds(self) -> list[str]:
        return [each for each in self.pair if each not in (EDGE, CLOCK)]


@dataclass(frozen=True)
class Theory:
    types: Mapping[str, Clause] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    endings: tuple[Clause, ...] = ()
    avatars: Types = ()
    resources: Types = ()
    late: Types = ()
    """The types whose newborns have no update in the tick of their birth."""
    scenery: Types = ()
    """The types to which nothing has ever happened."""

    def with_types(self, changed: Mapping[str, Clause]) -> "Theory":
        return replace(self, types={**self.types, **changed}) if changed else self

    def with_rules(self, rules: Iterable[Rule]) -> "Theory":
        """The engines run a pair's rules where the pair is first mentioned, and so they are kept."""
        by_pair: dict[tuple[str, str], list[Rule]] = {}
        for rule in rules:
            by_pair.setdefault(rule.pair, []).append(rule)
        return replace(self, rules=tuple(rule for group in by_pair.values() for rule in group))

    def around(self, names: Iterable[str]) -> dict[str, Clause]:
        """These types, and all that their classes name."""
        reached = list(dict.fromkeys(names))
        for name in reached:
            reached += [each for each in self.types[name].names if each not in reached]
        return {name: self.types[name] for name in reached}


def unordered(first: str, second: str) -> tuple[str, str]:
    is_in_order = second in (EDGE, CLOCK) or first <= second
    return (first, second) if is_in_order else (second, first)
