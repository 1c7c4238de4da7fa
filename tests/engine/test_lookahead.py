import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fast_paths import assert_all_paths_agree, random_indices
from scenes import scene

import counterplay as cp
from counterplay.native.runtime import records


def states_of(batch):
    return [batch.state(index) for index in range(len(batch))]


@pytest.mark.parametrize("game", ["heist", "vigil", "paper"])
def test_every_fast_path_equals_the_plain_one(game):
    assert_all_paths_agree(cp.compile(game))


@pytest.mark.parametrize("indices", [[2, 0, 1, 1], [0, 0, 2, 2], 3, [3, 2, 1, 0]])
def test_a_fork_copies_the_worlds_as_they_were(indices):
    batch = cp.compile("heist").batch(4, threads=2)
    for _ in range(3):
        batch.step([0, 1, 2, 3])
        before, seeds = states_of(batch), batch.seeds
        batch.fork(indices)
        gc.collect()
        sources = np.broadcast_to(indices, 4)
        assert states_of(batch) == [before[each] for each in sources]
        assert batch.seeds == [seeds[each] for each in sources]


def test_copies_share_their_luck_unless_a_seed_is_given():
    model = scene("A  a  ;      ", a="RandomNPC")
    batch, start = model.batch(8), model.run(seed=4).states[0]

    def futures():
        for _ in range(12):
            batch.step([model.actions[0].index("NIL")] * 8)
        return states_of(batch)

    batch.load(start)
    assert set(futures()) == {model.run(ticks=12, seed=4).states[-1]}
    batch.load(start, seed=1)
    fresh = futures()
    assert fresh == [model.run(ticks=12, seed=seed).states[-1] for seed in batch.seeds]
    assert len(set(fresh)) > 4
    batch.load(start)
    batch.fork(0, seed=1)
    assert futures() == fresh


@pytest.mark.parametrize("threads", [1, 3])
def test_a_rollout_is_the_random_policys_episode_and_leaves_the_batch_alone(threads):
    model = cp.compile("heist")
    batch = model.batch(7, threads=threads)
    before, found = states_of(batch), batch.rollout()
    ends = [model.run(policy="random", seed=seed).states[-1] for seed in batch.seeds]
    assert found.ticks.tolist() == [end.tick for end in ends]
    assert found.rewards.tolist() == [end.scores[0] for end in ends]
    assert found.outcomes.tolist() == [end.outcomes[0] for end in ends]
    assert found.done.all()
    assert states_of(batch) == before
    assert (
        batch.rollout(seed=1).ticks.tolist() == batch.rollout(seed=1).ticks.tolist() != found.ticks.tolist()
    )


def test_a_rollout_plays_its_actions_and_then_at_random_across_pauses():
    model = scene(
        "A" + "a" * 30 + ";" + ";".join(["a" * 31] * 9), "a EOS > killSprite scoreChange=1", a="RandomNPC"
    )
    batch, rows = model.batch(5), random_indices(model, 3, 5)[..., 0]
    found = batch.rollout(rows, ticks=1500)
    assert found.ticks.sum() * 30 > records.STRETCH
    for index, seed in enumerate(batch.seeds):
        actions = [model.actions[0][each] for each in rows[:, index]]
        end = model.run(actions, seed, policy="random", ticks=1500).states[-1]
        assert (found.rewards[index], found.ticks[index]) == (end.scores[0], end.tick)
    assert batch.rollout(rows).ticks.tolist() == [3] * 5


def test_a_loaded_state_lets_go_of_what_was_held_and_keeps_its_names():
    model = scene(
        "Aa   ;b    ", a="SpawnPoint stype=c", b="Missile orientation=RIGHT speed=0.1", c="Immovable"
    )
    state = model.run(ticks=3, do="b.position=0,1@0..").states[-1]
    batch = model.batch(1)
    batch.load(state)
    assert batch.state(0).sprites == state.sprites
    batch.step([model.actions[0].index("NIL")])
    assert batch.state(0) == model.step(state, "NIL")
    assert next(each.x for each in batch.state(0).sprites if each.type == "b") > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.load([batch.state(0)]), "a list of 2, not 1"),
        (lambda batch: batch.load([1, 2]), "loads a state"),
        (lambda batch: batch.load(None), "loads a state"),
        (lambda batch: batch.load(cp.compile("heist", 1).run().states[0]), "another game or level"),
        (lambda batch: batch.fork([0, 2]), "worlds 0 to 1"),
        (lambda batch: batch.fork([0, -1]), "worlds 0 to 1"),
        (lambda batch: batch.fork([0.0, 1.0]), "index of a world"),
        (lambda batch: batch.rollout([0, 1]), "for each tick"),
        (lambda batch: batch.rollout([[0, 9]]), "outside model.actions"),
        (lambda batch: batch.rollout(ticks=-1), "0 or more"),
    ],
)
def test_a_bad_request_is_named_and_changes_nothing(call, message):
    batch = cp.compile("heist").batch(2)
    before = states_of(batch)
    with pytest.raises(cp.CounterplayError, match=message):
        call(batch)
    assert states_of(batch) == before


def test_steps_name_what_is_born_however_long_the_chain():
    model = scene("Aa", "b EOS > killSprite", a="SpawnPoint stype=b", b="Missile orientation=RIGHT speed=0.3")
    episode = model.run(ticks=1500)
    state = episode.states[0]
    for _ in range(1500):
        state = model.step(state, "NIL")
    assert state.sprites == episode.states[-1].sprites
    assert pickle.loads(pickle.dumps(state)).sprites == state.sprites


def test_threads_may_step_one_model():
    model = scene("A  a  ", a="RandomNPC")

    def last_state(seed):
        state = model.step(model.run().states[0], "NIL", seed)
        for _ in range(299):
            state = model.step(state, "NIL")
        return state

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(last_state, range(4))) == [
            model.run(ticks=300, seed=n).states[-1] for n in range(4)
        ]
