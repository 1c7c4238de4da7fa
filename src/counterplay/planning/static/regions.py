"""Where sprites can ever be, so that some collisions can be ruled out."""

from counterplay.ir.evaluator import Snapshot
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.avatar_range import AvatarRange
from counterplay.planning.static.boxes import Boxes


def confine(
    possible: AbstractRun, start: Snapshot, avatars: set[str]
) -> tuple[set[tuple[str, str]], dict[str, Boxes]]:
    """Settle the abstract run, letting kinds touch only once they can meet.

    Gives the pairs that never do, and by kind, where that is known, all the boxes that its sprites can have.
    """
    block = start.world.values["block"]
    placed = {
        kind: Boxes(((each.values["position"], each.values["size"]) for each in group), block)
        for kind, group in start.groups.items()
        if possible.program.kinds[kind].is_sprite
    }
    meeting: set[tuple[str, str]] = set()
    apart: set[tuple[str, str]] = set()
    avatar_range = AvatarRange(possible, start, placed, avatars)

    def may_touch(*pair: str) -> bool:
        if pair not in meeting:
            apart.add((pair[0], pair[1]))
        return pair in meeting

    def can_meet(regions: dict[str, Boxes], first: str, second: str) -> bool:
        if first not in regions or second not in regions or first == second:
            return True
        return any(map(regions[second].touching, regions[first].all))

    possible.may_touch = may_touch
    while True:
        possible.settle()
        still = {kind: each for kind, each in placed.items() if kind not in possible.moved | possible.created}
        # Following the avatars is slow, so all that can be decided without it comes first.
        found = {pair for pair in apart if not avatars.intersection(pair) and can_meet(still, *pair)}
        if not found:
            regions = still | avatar_range.regions(still)
            if not (found := {pair for pair in apart if can_meet(regions, *pair)}):
                return apart, regions
        meeting |= found
        apart -= found
