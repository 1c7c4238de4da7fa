import random

import pytest
from generated import random_game, random_level
from hypothesis import given, settings
from hypothesis import strategies as st

import counterplay as cp
from counterplay.causal.timeline import Cursor, Setting
from counterplay.ir.evaluator import Evaluator
from counterplay.ir.verifier import verify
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
    oracle = Evaluator(model._program, decode(model._machine, cursor.save()), model._arena.routes)
    for tick, code in enumerate(codes):
        cursor.context.play(cursor.worlds, 0, bytes([code]))
        oracle.tick([code])
        native = decode(model._machine, cursor.save())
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
    verify(rules._program)
    rules._machine.optimise()
    for uses_stream in (False, True):
        assert_agreement(rules.with_level_text(random_level(generator)), seed, uses_stream, codes)
