import ctypes
import pickle
import re
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import scene

import counterplay as cp
from counterplay.engine import compiled
from counterplay.native import cache
from counterplay.native.runtime import shards
from counterplay.native.worlds import sprite_offsets


def two_players():
    game = """BasicGame no_players=2
      SpriteSet
        coin > Immovable
        avatar > MovingAvatar
          red >
          blue >
      InteractionSet
        coin red > killSprite scoreChange=1,0
        coin blue > killSprite scoreChange=0,1
      LevelMapping
        r > red
        b > blue
        c > coin
      TerminationSet
        SpriteCounter stype=coin win=True,True
    """
    return cp.compile_text(game, "ccccc\ncrcbc\nccccc")


def history(batch, steps=200):
    random = np.random.default_rng(0)
    rows = [batch.step(random.integers(len(batch.model.actions[0]), size=len(batch))) for _ in range(steps)]
    return np.array(rows).tolist(), batch.seeds, [batch.state(index) for index in range(len(batch))]


@pytest.mark.parametrize("noise", ["keyed", "gvgai"])
def test_threads_change_nothing(noise):
    model = cp.compile("paper")
    alone, *shared = (history(model.batch(7, 3, threads, noise=noise)) for threads in (1, 2, 5, 9))
    assert all(each == alone for each in shared)
    assert np.array(alone[0])[:, 1].sum() > 7


@pytest.mark.parametrize(("lag", "ends"), [(10**6, [5, 8, 9]), (-(10**6), [1, 4, 9])])
def test_worlds_pass_between_threads_and_none_is_lost(lag, ends):
    model = cp.compile("paper")
    alone, shared = model.batch(9, 3), model.batch(9, 3, threads=3)
    for _ in range(5):
        shared.runner.team[shards.LAG][1:] = 0, lag
        assert history(shared, 1) == history(alone, 1)
    assert shared.runner.team[shards.END].tolist() == ends


def test_worlds_that_outgrow_their_slab_stay_exact():
    model = scene(
        "Aa", "b EOS > killSprite", a="SpawnPoint stype=b prob=0.9", b="RandomNPC speed=0.1 cooldown=50"
    )
    batch = model.batch(3, threads=2)
    for _ in range(400):
        batch.step(np.full(3, model.actions[0].index("NIL")))
    for index, seed in enumerate(batch.seeds):
        assert len(batch.state(index).sprites) > 60
        assert batch.state(index) == model.run(["NIL"] * 400, seed).states[-1]


@pytest.mark.parametrize(
    "indices", [[0], [0, 5], [0, -1], [0, 256], [0.0, 1.0], ["UP", "UP"], [[0, 0], [0, 0]], [[0], [0, 1]]]
)
def test_bad_indices_are_refused_and_move_nothing(indices):
    batch = cp.compile("paper").batch(2)
    with pytest.raises(cp.ActionError):
        batch.step(indices)
    assert batch.state(0).tick == 0


FORMS = {
    "list": np.ndarray.tolist,
    "int32": lambda row: row.astype(np.int32),
    "uint8": lambda row: row.astype(np.uint8),
    "long long": lambda row: row.astype("q"),
    "big-endian": lambda row: row.astype(">i8"),
    "strided": lambda row: np.repeat(row, 2, axis=0)[::2],
    "reversed": lambda row: row[::-1].copy()[::-1],
    "by columns": np.asfortranarray,
    "a column a player": lambda row: row.reshape(len(row), -1),
    "subclass": np.ma.array,
    "unpickled": lambda row: pickle.loads(pickle.dumps(row)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("players", [1, 2])
def test_indices_in_any_form_play_alike(form, players):
    model = cp.compile("paper") if players == 1 else two_players()
    plain, other = model.batch(19), model.batch(19)
    for row in np.random.default_rng(0).integers(3, size=(30, 19, 2)[: players + 1]):
        np.testing.assert_array_equal(other.step(FORMS[form](row))[0], plain.step(row)[0])
    assert [other.state(index) for index in range(19)] == [plain.state(index) for index in range(19)]


@pytest.mark.parametrize("shape", [(), (0,), (2,), (2, 1), (1, 2), (2, 3), (3, 2), (2, 2, 2)])
def test_an_array_of_another_shape_is_refused(shape):
    with pytest.raises(cp.ActionError, match=r"shape \(2, 2\)"):
        two_players().batch(2).step(np.zeros(shape, dtype=np.int64))


def test_a_step_keeps_neither_its_indices_nor_its_results():
    batch, indices = cp.compile("paper").batch(2), np.zeros(2, dtype=np.int64)
    references = sys.getrefcount(indices)
    results = [weakref.ref(each) for each in batch.step(indices)]
    assert [each() for each in results] == [None, None]
    assert sys.getrefcount(indices) == references


def test_steps_from_several_threads_take_turns():
    model = scene("Aa", a="RandomNPC")
    alone, shared, idle = model.batch(64), model.batch(64, threads=2), np.zeros(64, dtype=np.int64)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [shared.step(idle) for _ in range(200)], range(4)))
    for _ in range(800):
        alone.step(idle)
    assert [shared.state(index) for index in range(64)] == [alone.state(index) for index in range(64)]


def test_an_interrupt_leaves_every_world_at_the_same_tick():
    def interrupt(_, event, function):
        if event == "c_return" and function is batch.runner.step:
            raise KeyboardInterrupt

    batch = scene("Aa").batch(8, threads=2)
    sys.setprofile(interrupt)
    with pytest.raises(KeyboardInterrupt):
        batch.step(np.zeros(8, np.int64))
    batch.step([0] * 8)
    assert {batch.state(index).tick for index in range(8)} == {2}


def test_results_are_not_overwritten_by_the_next_step():
    batch = cp.compile("paper").batch(2)
    assert not np.shares_memory(batch.step([0, 0])[0], batch.step([0, 0])[0])


def test_a_model_and_its_states_pickle():
    state = cp.compile("paper").run(["NIL"], seed=4).states[-1]
    copy = pickle.loads(pickle.dumps(state))
    assert (copy, copy.sprites) == (state, state.sprites)


def test_a_warm_start_skips_staging_and_a_damaged_entry_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path))
    compiled._machine.cache_clear()
    expected = cp.compile("paper").run(["UP"]).states[-1].sprites
    with monkeypatch.context() as patch:
        compiled._machine.cache_clear()
        patch.setattr("counterplay.mechanisms.program.stage", None)
        assert cp.compile("paper").run(["UP"]).states[-1].sprites == expected
    for entry in cache.folder().iterdir():
        entry.write_bytes(entry.read_bytes()[:-20])
    compiled._machine.cache_clear()
    assert cp.compile("paper").run(["UP"]).states[-1].sprites == expected


def test_a_newborn_in_a_packed_record_leaves_its_neighbours_alone():
    rules = "b avatar > killSprite;c wall > stepBack"
    model = scene("Abbbg;a    ", rules, a="SpawnPoint stype=c", c="RandomNPC cons=3")
    layout = model.machine.layout
    first, second, _ = sprite_offsets(model.arena.template, model.program.kinds["b"])
    assert second - first == layout.sprite.extent < layout.sprite.size
    last = model.run(["RIGHT", "NIL", "NIL"]).states[-1]
    assert [(each.x, each.y) for each in last.sprites if each.type == "b"] == [(20, 0), (30, 0)]
    assert sum(each.type == "c" for each in last.sprites) == 3


def test_a_worlds_bytes_do_not_depend_on_what_its_memory_held_before():
    model = scene("Aa", a="SpawnPoint stype=b", b="Missile")
    assert model.machine.layout.sprite.extent < model.machine.layout.sprite.size
    grown = []
    for litter in (0, 255):
        batch = model.batch(1)
        worlds = batch.runner.worlds
        ctypes.memset(int(worlds.table[0]) + len(worlds.save_own(0)), litter, 1024)
        batch.step([0])
        grown.append(worlds.save_own(0))
    assert len(grown[0]) > len(model.batch(1).runner.worlds.save_own(0))
    assert grown[0] == grown[1]


def test_the_limit_counts_all_that_a_batch_asks_for(monkeypatch):
    model, limit = cp.compile("heist"), 2**24
    model.batch(1)
    monkeypatch.setattr("counterplay.engine.runner.MAX_BYTES", limit)
    with pytest.raises(cp.LimitError, match="each takes") as refusal:
        model.batch(10**9, threads=2)
    most = int(re.search(r"to ([\d,]+) worlds", str(refusal.value))[1].replace(",", ""))
    tracemalloc.start()
    model.batch(most, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak == pytest.approx(limit, rel=0.005)
