"""What a tick changes, in a form that two games can share."""

from collections import Counter
from collections.abc import Mapping

from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.roles import Role, role_of

_SEEN = (Role.POSITION, Role.ORIENTATION, Role.SPEED, Role.HEALTH)
_TOTALS = (Role.SCORE, Role.COUNTER)

Change = tuple[object, ...]
"""What changes, the sprite's lineage or type, and the new value."""


def _living(state: Snapshot) -> dict[int, Record]:
    return {
        each.values["lineage"]: each
        for group in state.groups.values()
        for each in group
        if "position" in each.values and each.values["alive"]
    }


def changes(before: Snapshot, after: Snapshot) -> Counter[Change]:
    """A newborn is known by its type and place, since its lineage tells which rule made it."""
    found: Counter[Change] = Counter()
    old, new = _living(before), _living(after)
    for lineage in old.keys() - new.keys():
        found["removed", lineage] += 1
    for lineage, sprite in new.items():
        if (was := old.get(lineage)) is None:
            found["born", sprite.kind, sprite.values["position"]] += 1
        elif was.kind != sprite.kind or was.values != sprite.values:
            found.update({("type", lineage, sprite.kind): 1} if was.kind != sprite.kind else {})
            seen = (name for name in sprite.values if name in _SEEN or role_of(name) is Role.RESOURCE)
            found.update(
                (name, lineage, sprite.values[name])
                for name in seen
                if _moved(name, was.values, sprite.values)
            )
    start, end = before.world.values, after.world.values
    for name in end:
        if name.startswith(_TOTALS) and _moved(name, start, end):
            found[name, end[name] - start[name]] += 1
        elif (name == "ended" or role_of(name) is Role.OUTCOME) and _moved(name, start, end):
            found[name, end[name]] += 1
    if after.fault:
        found[("fault",)] += 1
    return found


def _moved(name: str, before: Mapping[str, ir.Value], after: Mapping[str, ir.Value]) -> bool:
    return before.get(name) != after[name]
