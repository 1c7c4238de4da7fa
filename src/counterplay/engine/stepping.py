"""One transition from any state: the structural function itself."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral

import numpy as np

from counterplay.engine import checks
from counterplay.engine.actions import Action, encode_actions
from counterplay.engine.draws import Noise
from counterplay.engine.grammar import Value
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.names import Names, with_births
from counterplay.engine.parameters import require_written_alike, under
from counterplay.engine.resolution import resolve, with_changes
from counterplay.engine.runner import STEPS_BEFORE_OPTIMISING
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting
from counterplay.errors import InterventionError, PlayError
from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Edit, Operation
from counterplay.ir.roles import Role
from counterplay.native.block import Block
from counterplay.native.runtime import records, single
from counterplay.native.worlds import read_word, write_word

StepNoise = int | Mapping[str, Value] | Mapping[tuple[str, int], Value]
_NameSource = Names | Callable[[], Names]


class Stepper:
    """Threads may share it. A step with no intervention and no forced draw is one native call."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._steps_to_optimise = simulator, STEPS_BEFORE_OPTIMISING
        self._cursor = cursor = Cursor(simulator, Setting(0))
        cursor.context.keep_journal(journal.BIRTH)
        self._block = Block(
            single.SINGLE, {single.CONTEXT: cursor.context.address, single.SLOT: cursor.worlds.address}
        )
        self._step = simulator.machine.library(single.step).method(single.step, self._block.words)
        self._codes: dict[Action, int] = {}

    def step(
        self, state: State, action: Action, noise: StepNoise | None = None, do: Do | None = None
    ) -> State:
        simulator = self._simulator
        if state.simulator is not simulator:
            simulator.require_same_level(state.simulator)
            if state.simulator.compiled.variant != simulator.compiled.variant:
                return self._step_with_changes(state, action, noise, do)
        if self._steps_to_optimise > 0:
            self._steps_to_optimise -= 1
            if self._steps_to_optimise <= 0:
                self._cursor.context.optimise()
        if (do is None or do == ()) and (noise is None or type(noise) is int):
            codes = self._encoded(action)
            if stepped := self._step((state.own, codes) if noise is None else (state.own, codes, noise)):
                world, births = stepped
                names = _Births(simulator, state.find_names, births) if births else state.find_names
                return State(simulator, world, names)
        return self._step_with_changes(state, action, noise, do)

    def _encoded(self, action: Action) -> int:
        key = tuple(action) if type(action) is list else action
        try:
            return self._codes[key]
        except (KeyError, TypeError):
            codes = int.from_bytes(encode_actions([action], self._simulator.players), "little")
        if isinstance(key, str | tuple):
            self._codes[key] = codes
        return codes

    def _step_with_changes(
        self, state: State, action: Action, noise: StepNoise | None, do: Do | None
    ) -> State:
        if state.ended:
            raise PlayError(f"the game has already ended, in state {state.tick}")
        do = as_interventions(do)
        state = state.alike_in(wanted := under(self._simulator, do))
        simulator = state.simulator
        require_written_alike(simulator, wanted)
        changes = resolve(simulator, do)
        checks.require_in_domain(simulator, changes, lambda _: state)
        draws = resolve(simulator, _draws(noise, state.tick)) if isinstance(noise, Mapping) else ()
        if wrong := [change.intervention.target for change in draws if change.sort != "draw"]:
            raise InterventionError(f"{wrong[0]} is not a draw: see episode.noise for their names")
        if not (noise is None or isinstance(noise, Mapping | Integral)):
            raise InterventionError(f"noise is a seed, or draws by name as in episode.noise, not {noise!r}")
        setting = with_changes(Setting(0), (*draws, *changes))
        cursor = Cursor(simulator, setting, released(state))
        if isinstance(noise, Integral):
            cursor.reseed(int(noise))
        cursor.context.apply_edits(cursor.worlds, 0)
        cursor.context.keep_journal(journal.BIRTH)
        cursor.play(encode_actions([action], simulator.players))
        names = {**state.names, **setting.names} if setting.names else state.find_names
        births = cursor.context.take_journal().tobytes()
        return State(
            simulator, cursor.worlds.save_own(0), _Births(simulator, names, births) if births else names
        )


def _parameters_put_back(program: ir.Program, tick: int) -> Iterator[Edit]:
    for field in (each for each in program.globals if each.role is Role.PARAMETER):
        yield Edit(Operation.SET_WORLD, tick, tick, field.name, field.default)
    for kind in program.kinds.values():
        for field in (each for each in kind.fields if each.is_parameter):
            yield Edit(Operation.SET_SPRITES, tick, tick, field.name, kind.start_value(field), kind.name)


def released(state: State) -> State:
    """The same state with nothing held, every rule switched on, and the parameters as they are written."""
    if not read_word(state.own, records.INTERVENED):
        return state
    simulator, tick = state.simulator, state.tick
    switches = dict.fromkeys(Role.SWITCH.of(rule.line) for rule in simulator.compiled.book.rules)
    edits = [Edit(Operation.SET_WORLD, tick, tick, name, True) for name in switches if not state.read(name)]
    edits += _parameters_put_back(simulator.program, tick)
    cursor = Cursor(simulator, replace(Setting(0), edits=tuple(edits)), state)
    cursor.context.apply_edits(cursor.worlds, 0)
    world = bytearray(cursor.save())
    write_word(world, records.INTERVENED, False)
    return State(simulator, bytes(world), state.find_names)


class _Births:
    """The names after a tick in which something was born. Most are never asked for."""

    def __init__(self, simulator: Simulator, earlier: _NameSource, rows: bytes) -> None:
        self._kinds, self._link = simulator.machine.kinds, (earlier, rows)

    def __call__(self) -> Names:
        ticks, source = [], self._link
        while isinstance(source[0], _Births):
            ticks.append(source[1])
            source = source[0]._link
        first = source[0]() if callable(source[0]) else source[0]
        rows = np.frombuffer(b"".join([source[1], *reversed(ticks)]), np.int64).reshape(-1, journal.ROW)
        names = with_births(first, rows, self._kinds)
        self._link = names, b""
        return names


def _draws(noise: Mapping[str, Value] | Mapping[tuple[str, int], Value], tick: int) -> list[Intervention]:
    listed = noise.at(tick) if isinstance(noise, Noise) else noise
    keyed = (((key, tick) if isinstance(key, str) else key, value) for key, value in listed.items())
    return [Intervention(name, value, tick) for (name, when), value in keyed if when == tick]
