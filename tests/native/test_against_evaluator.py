import contextlib
import random

import pytest
from generated import random_game, random_grid_game, random_level, wild_game, wild_level
from hypothesis import given, settings
from hypothesis import strategies as st

import counterplay as cp
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir.evaluator import Evaluator
from counterplay.ir.verifier import verify
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.native.worlds import decode

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

MOST_SPRITES = 250


def contents(snapshot):
    groups = {
        kind: [sorted(each.values.items()) for each in group] for kind, group in snapshot.groups.items()
    }
    stream = snapshot.stream and (snapshot.stream.state, snapshot.stream.steps)
    return repr((sorted(snapshot.world.values.items()), groups, stream))


def assert_agreement(model, seed, uses_stream, codes):
    cursor = Cursor(model, Setting(seed, uses_stream))
    oracle = Evaluator(model.program, decode(model.machine, cursor.save()), model.arena.routes)
    for tick, code in enumerate(codes):
        cursor.context.play(cursor.worlds, 0, bytes([code] * model.players))
        oracle.tick([code] * model.players)
        native = decode(model.machine, cursor.save())
        assert native.fault == oracle.state.fault
        if native.fault:
            return
        assert contents(native) == contents(oracle.state), f"tick {tick}"
        if native.world.values["ended"] or sum(map(len, native.groups.values())) > MOST_SPRITES:
            return


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.lists(st.integers(0, 5), min_size=10, max_size=20))
def test_native_code_and_the_evaluator_agree_on_generated_games(seed, codes):
    generator = random.Random(seed)
    rules = cp.compile_text(random_game(generator), lenient=True)
    verify(rules.program)
    for uses_stream in (False, True):
        model = rules.with_level_text(random_level(generator))
        model.arena.optimise()
        assert_agreement(model, seed, uses_stream, codes)


def check_wild_game(seed):
    """Whether the level could be built, and so was compared."""
    generator = random.Random(seed)
    rules = cp.compile_text(wild_game(generator), lenient=True)
    verify(rules.program)
    try:
        model = rules.with_level_text(wild_level(generator, rules.players))
    except (cp.VgdlError, cp.PlayError):
        return False
    model.arena.optimise()
    for uses_stream in (False, True):
        assert_agreement(model, seed, uses_stream, generator.choices(range(6), k=12))
    return True


def test_they_agree_on_every_parameter_and_on_odd_values():
    assert sum(map(check_wild_game, range(30))) >= 20


def random_interventions(random, model):
    sprites = [each for each in model.run([]).states[0].sprites if "avatar" not in each.name]
    for tick in (3, 7, 11)[: len(sprites)]:
        cell = (
            random.randrange(model.level.width) + random.choice([0, 0.5]),
            random.randrange(model.level.height),
        )
        change = random.choice(["position={},{}".format(*cell)] * 2 + ["alive=false"])
        yield f"{sprites.pop(random.randrange(len(sprites))).name}.{change}@{tick}"


def assert_each_tick_agrees(model, episode):
    """The evaluator starts afresh from each state, so it meets what an intervention has left."""
    for state, action in zip(episode.states, episode.actions, strict=False):
        if len(state.sprites) > MOST_SPRITES:
            return
        oracle = Evaluator(model.program, decode(model.machine, state.data), model.arena.routes)
        oracle.tick([ACTIONS.index(action)])
        cursor = Cursor(model, Setting(0), state)
        cursor.play(bytes([ACTIONS.index(action)]))
        assert contents(decode(model.machine, cursor.save())) == contents(oracle.state), f"tick {state.tick}"


def check_grid_game(seed):
    generator = random.Random(seed)
    rules = cp.compile_text(random_grid_game(generator), lenient=True)
    for noise in ("keyed", "keyed", "gvgai"):
        model = rules.with_level_text(random_level(generator))
        model.arena.optimise()
        actions = generator.choices(model.actions[0], k=16)
        # An intervention is refused if its sprite has gone, and a game may stop where GVGAI would crash.
        with contextlib.suppress(cp.InterventionError, cp.PlayError):
            assert_each_tick_agrees(model, model.run(actions, seed, noise))
            do = list(random_interventions(generator, model))
            assert_each_tick_agrees(model, model.run(actions, seed, noise, do=do))


@pytest.mark.parametrize("seed", range(12))
def test_no_contact_is_missed_as_fixtures_come_go_and_are_moved(seed):
    check_grid_game(seed)
