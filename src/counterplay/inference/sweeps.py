"""An effect as a curve over the values of one target."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from counterplay._support.progress import Progress
from counterplay.engine.grammar import Value, parse, parse_value, spell
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.resolution import bind
from counterplay.engine.simulator import Simulator
from counterplay.errors import InterventionError, LimitError
from counterplay.inference.effects import Effect

MAX_VALUES = 1_000


@dataclass(frozen=True)
class Curve:
    """All of its points share their seeds, so the difference between two is surer than their intervals."""

    target: str
    values: tuple[Value, ...]
    effects: tuple[Effect, ...]
    """One for each value. `treated` is the curve's height there."""

    def to_json(self) -> dict[str, Any]:
        effects = [each.to_json() for each in self.effects]
        return {"target": self.target, "values": list(self.values), "effects": effects}

    def __str__(self) -> str:
        first = self.effects[0]
        rows = [(self.target, first.measure_label, "effect"), ("as it is", str(first.control), "")]
        rows += [
            (spell(value), str(each.treated), str(each.difference))
            for value, each in zip(self.values, self.effects, strict=True)
        ]
        widths = [max(len(row[column]) for row in rows) for column in range(2)]
        lines = (f"  {a:<{widths[0]}}  {b:<{widths[1]}}  {c}".rstrip() for a, b, c in rows)
        return "\n".join(
            [f"Over {first.episodes:,} pairs of worlds for each value, with 95% intervals:", *lines]
        )


def read_sweep(text: str) -> tuple[str, list[Value]]:
    """The target and the values of `NAME=A,B,C` or `NAME=LOW:HIGH:COUNT`, perhaps with `@WHEN`."""
    rest, at, when = text.partition("@")
    name, _, listed = rest.partition("=")
    values = [parse_value(each) for each in re.split("[,:]", listed)]
    match values:
        case [int() | float() as low, int() | float() as high, int(count)] if listed.count(":") == 2:
            if not 2 <= count <= MAX_VALUES:
                raise LimitError(f"{text}: a range has from 2 to {MAX_VALUES:,} values")
            values = [parse_value(f"{low + (high - low) * step / (count - 1):.12g}") for step in range(count)]
        case _ if ":" in listed or "" in values:
            raise InterventionError(f"{text}: write NAME=A,B,C or NAME=LOW:HIGH:COUNT")
    return f"{name}{at}{when}", values


def sweep(
    simulator: Simulator,
    target: str,
    values: Iterable[Value],
    do: Do,
    effect: Callable[[Do, Progress | None], Effect],
    progress: Progress | None,
) -> Curve:
    phrase, others = parse(target if "@" in target else f"{target}@0.."), as_interventions(do)
    if phrase.relation or phrase.first is None:
        raise InterventionError(f"{target}: sweep a name, perhaps with its ticks, as in enemy.speed@10..")
    points = []
    for value in values:
        points.append(Intervention(phrase.name, value, phrase.first, phrase.last, hold=phrase.is_range))
        if len(points) > MAX_VALUES:
            break
    if not 1 <= len(points) <= MAX_VALUES:
        raise LimitError(f"a sweep takes from 1 to {MAX_VALUES:,} values")
    for point in points:
        # A bad value is refused before any work.
        bind(simulator, (*others, point))
    effects: list[Effect] = []

    def report(done: int, total: int) -> None:
        if progress:
            progress(len(effects) * total + done, len(points) * total)

    for point in points:
        effects.append(effect((*others, point), report))
    return Curve(phrase.name, tuple(each.value for each in points), tuple(effects))
