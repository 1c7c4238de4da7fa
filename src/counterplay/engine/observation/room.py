"""How many sprites of each type a fixed-size observation has room for."""

import numbers
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from counterplay.engine.observation.tables import FLOAT_SIZE, Group, View, addresses_of, life_field
from counterplay.engine.runner import SAME_STEP, Runner, Stage
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting
from counterplay.errors import LimitError
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.native.runtime import features, records

Room = int | Mapping[str, int] | None
"""Slots for the sprites that play creates: for each type that a rule can create, or by type."""

_TRIAL_WORLDS, _TRIAL_TICKS, _TRIAL_LEVELS, _LEAST_ROOM = 16, 512, 8, 4


def placed(levels: Sequence[Simulator]) -> Counter[str]:
    """By type, the most sprites that any of the levels starts with."""
    most: Counter[str] = Counter()
    for level in levels:
        most |= Counter(each.kind for each in level.arena.plan.placements)
    return most


def spare_slots(levels: Sequence[Simulator], room: Room) -> dict[str, int]:
    """By type. Where `room` does not say, twice what a fixed trial of random play has needed."""
    program, book = levels[0].program, levels[0].compiled.book
    # Timers are queued as the level starts.
    procedures = *program.tick, program.services["start"]
    statements = (each for procedure in procedures for each in walk.statements(procedure.body))
    born = {each.sprite.kind for each in statements if isinstance(each, ir.Create)}
    given = dict(room) if isinstance(room, Mapping) else {} if room is None else dict.fromkeys(born, room)
    for name, count in given.items():
        if name not in program.kinds:
            raise LimitError(f"room names {name!r}, and the types are {', '.join(program.kinds)}")
        if not isinstance(count, numbers.Integral) or not 0 <= count <= records.MAX_SPRITES:
            raise LimitError(f"room is a count from 0 to {records.MAX_SPRITES:,}, not {count!r}")
    unknown = [program.kinds[name] for name in sorted(born - given.keys())]
    peaks: Counter[str] = Counter()
    for level in levels[:_TRIAL_LEVELS] if unknown else ():
        peaks |= Counter(_peaks(level, unknown))
    single = {kind.name for kind in book.sprite_kinds if kind.is_avatar or kind.traits.singleton}
    for name in (kind.name for kind in unknown):
        is_alone = name in single and peaks[name] <= 1
        given[name] = levels[0].players if is_alone else max(_LEAST_ROOM, 2 * peaks[name])
    return {name: int(given.get(name, 0)) for name in program.kinds}


def _peaks(level: Simulator, kinds: Sequence[ir.KindInfo]) -> dict[str, int]:
    placements = level.arena.plan.placements
    groups = [
        Group(
            kind, 0, 0, [life_field(kind)], {each.lineage: 0 for each in placements if each.kind == kind.name}
        )
        for kind in kinds
    ]
    nothing = np.zeros((_TRIAL_WORLDS, 0), np.uint8)
    view = View(level, features.variables, nothing[0], groups, {})
    runner = Runner([Stage(0, level, Setting(0))], _TRIAL_WORLDS, resets=SAME_STEP)
    runner.start_over()
    runner.latest.aim(addresses_of([view]), nothing)
    runner.report_in_detail()
    counts = [len(menu) for menu in level.actions]
    # NumPy never changes this generator's stream, and the shape of an observation must not change either.
    script = np.random.RandomState(0).randint(0, counts, (_TRIAL_TICKS, _TRIAL_WORLDS, level.players))
    for actions in script:
        runner.step(actions.reshape(runner.actions.shape).astype(np.int64))
    return {name: size // FLOAT_SIZE for name, size in view.peaks().items()}
