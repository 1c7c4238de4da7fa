"""Playing a sample of the posterior in native code, to see that it gives the trace."""

from collections.abc import Sequence

from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting
from counterplay.errors import LimitError
from counterplay.inference.abduction.traces import TOLERANCE, Frame, alike
from counterplay.ir.roles import Role


class TraceCheck:
    def __init__(self, simulator: Simulator, frames: Sequence[Frame]) -> None:
        self._simulator, self._sights = simulator, frames
        layout = simulator.machine.layout
        shown = [name for name, field in layout.sprite.fields.items() if field.observed and field.causal]
        self._sprite = layout.sprite.reader([name for name in shown if name != Role.PRESENT])
        self._world = layout.world.reader(
            [name for name, field in layout.world.fields.items() if field.observed]
        )
        self._passed: list[set[int]] = [set() for _ in frames]
        """For each state, digests of the worlds that were found to look like it."""

    def require_same(self, setting: Setting, script: bytes) -> None:
        simulator, cursor = self._simulator, Cursor(self._simulator, setting)
        changing = simulator.machine.layout.changing
        kinds = [
            each
            for each in simulator.machine.kinds
            if each.is_sprite and (setting.edits or each.name in changing)
        ]
        for time in range(1, len(self._sights)):
            cursor.play(script[(time - 1) * simulator.players : time * simulator.players])
            state = State(simulator, cursor.save(), {})
            rows = (tuple(state.rows(kind, self._sprite)) for kind in kinds)
            digest = hash((self._world.unpack_from(state.data, 0), *rows))
            if digest not in self._passed[time]:
                if not _is_same(Frame.of(state), self._sights[time]):
                    raise LimitError(
                        f"cannot infer the noise that leads to state {time}: it turns on which of several "
                        "unseen sprites came first, or on two draws that share one address"
                    )
                self._passed[time].add(digest)


def _is_same(one: Frame, other: Frame) -> bool:
    """Ids can differ, since unseen births use some up."""
    mine, theirs = (
        sorted((each.sprites[key] for key in sorted(each.sprites)), key=lambda look: look[0])
        for each in (one, other)
    )
    scores = zip(one.result[0], other.result[0], strict=True)
    return (
        len(mine) == len(theirs)
        and all(map(alike, mine, theirs))
        and one.result[1:] == other.result[1:]
        and all(abs(own - seen) <= TOLERANCE for own, seen in scores)
    )
