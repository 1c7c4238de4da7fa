import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import counterplay as cp
from counterplay import rl
from counterplay.rl.learner.comparison import Interval
from counterplay.rl.learner.network import Network, values_of
from counterplay.rl.learner.q_learning import QLearner
from counterplay.rl.learner.replay import Replay, Transitions
from counterplay.rl.task import Task

SAMPLE = Path(__file__).parent / "samples" / "policy-v1.json"
LEVELS, MOVED = range(4), "lamp.position=1,0@0"


def test_the_plain_learner_follows_the_cue_and_the_causal_one_does_not():
    plain, causal = (rl.train("lure", LEVELS, steps=40_000, **options) for options in ({"aids": []}, {}))
    returns = [
        [rl.evaluate(policy, "lure", LEVELS, do=do).mean_return for do in ((), MOVED)]
        for policy in (plain, causal)
    ]
    assert returns[1] == [1, 1]
    assert returns[0][0] == 1
    assert returns[0][1] <= 0.5


@pytest.mark.parametrize("aids", [[], ["masks"], ["counterfactual"], ["fresh-noise", "masks"]])
def test_every_learner_gets_the_same_steps_and_updates(aids):
    learner = QLearner(Task("vigil"), aids, 0, 1000)
    learner.run_to(5000)
    assert (learner.steps, len(learner._replay), learner._network._updates) == (1000, 1000, 31)


def test_a_seed_fixes_the_policy():
    first, again, other = (rl.train("vigil", steps=500, seed=seed).layers[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    network, inputs = Network(5, 4, 3, rng), rng.normal(size=(8, 5)).astype(np.float32)
    actions, targets = rng.integers(3, size=8), rng.normal(size=8) * 2

    def loss(layers):
        errors = abs(values_of(layers, inputs)[range(8), actions] - targets)
        return np.where(errors < 1, errors**2 / 2, errors - 0.5).mean()

    network._differentiate(inputs, actions, targets)
    for place, slopes in enumerate(network._slopes):
        direction, layers = rng.normal(size=slopes.shape), [each.astype(float) for each in network._layers]
        before = loss(layers)
        layers[place] += 1e-7 * direction
        assert (loss(layers) - before) / 1e-7 == pytest.approx((slopes * direction).sum(), rel=1e-3)


@pytest.mark.parametrize(("balanced", "share"), [(False, 0.01), (True, 0.255)])
def test_balanced_replay_favours_a_rare_interaction(balanced, share):
    replay, zeros = Replay(np.random.default_rng(0), balanced=balanced), np.zeros(100)
    replay.add(Transitions(*[zeros] * 5, 3 * (np.arange(100) == 40)))
    assert (replay.sample(20_000).pattern == 3).mean() == pytest.approx(share, abs=0.01)


def test_an_interval_is_students():
    assert Interval.of(np.array([1.0, 2, 3])) == pytest.approx((2, 2 - 2.4841, 2 + 2.4841), abs=1e-4)
    assert Interval.of(np.array([1.0])) == (1, None, None)


@pytest.mark.parametrize("two_players", [False, True])
def test_a_policy_plays_alike_alone_in_a_batch_saved_and_pickled(tmp_path, duel, two_players):
    model = duel if two_players else cp.compile("vigil", 1)
    policy = rl.train(model if two_players else "vigil", steps=2000)
    policy.save(tmp_path / "policy.json")
    batch = model.batch(4)
    seeds, played = batch.seeds, []
    for _ in range(12):
        played.append(policy.act(batch))
        batch.step(played[-1])
    for other in (rl.load_policy(tmp_path / "policy.json"), pickle.loads(pickle.dumps(policy))):
        actions = model.run(policy=other, seed=seeds[2], ticks=12).actions
        expected = [
            [menu[n] for menu, n in zip(model.actions, np.ravel(row[2]), strict=True)] for row in played
        ]
        assert [np.ravel(each).tolist() for each in actions] == expected[: len(actions)]


@pytest.mark.parametrize("version", [1, 2])
def test_the_sample_policy_still_wins_and_is_saved_whole(version, tmp_path):
    sample = SAMPLE.with_name(f"policy-v{version}.json")
    policy = rl.load_policy(sample)
    assert rl.evaluate(policy, "lure", LEVELS, do=MOVED).win_rate == 1
    policy.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(sample.read_text())


def test_a_policy_that_samples_draws_by_the_softmax_and_the_same_in_a_batch():
    sample = rl.load_policy(SAMPLE)
    chances = np.arange(1, len(sample.actions) + 1) / np.arange(1, len(sample.actions) + 1).sum()
    layers = *sample.layers[:2], np.zeros_like(sample.layers[2]), np.log(chances)
    policy, batch = replace(sample, layers=layers, samples=True), cp.compile("lure", 0).batch(1_000)
    chosen = policy.act(batch)
    assert np.bincount(chosen) / 1_000 == pytest.approx(chances, abs=0.05)
    assert [policy(batch.state(index)) for index in range(9)] == [policy.actions[each] for each in chosen[:9]]


def test_a_saved_policy_plays_in_commands(cli, tmp_path):
    assert json.loads(cli("run", "lure", 3, "--policy", SAMPLE, "--json").out)["outcomes"] == [1]
    assert cli("whatif", "lure", 3, "--policy", SAMPLE, "--do", MOVED).status == 0
    do = ["--do", "sapphire.position=4,0@0", "--episodes", 20, "--json"]
    assert cli("effect", "lure", 3, "--policy", SAMPLE, *do).status == 0
    assert cli("dataset", "lure", 3, "--policy", SAMPLE, "--rows", 20, "-o", tmp_path / "data").status == 0
    refused = cli("run", "heist", 0, "--policy", SAMPLE)
    assert refused.status == 1
    assert "trained on another game" in refused.err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a saved policy"),
        ({"version": 3}, "version 3"),
        ({"radius": 10**9}, "radius is from 1"),
        ({"radius": 2}, "hidden_weights must be"),
        ({"types": "wall"}, "types must be a list"),
        ({"actions": ["JUMP"]}, "actions from among"),
        ({"output_biases": [0.5] * 5}, "output_biases must be whole numbers"),
        ({"output_weights": [[1], [1, 2]]}, "output_weights must be"),
        ({"hidden_biases": None}, "hidden_biases must be"),
    ],
)
def test_a_damaged_policy_is_refused(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(cp.FileError, match=message):
        rl.load_policy(tmp_path / "bad.json")


def test_train_compares_saves_and_plots(cli, tmp_path):
    outputs = {"-o": "causal.json", "--plain-output": "plain.json", "--plot": "curves.svg"}
    files = [part for option, name in outputs.items() for part in (option, tmp_path / name)]
    ran = cli("train", "lure", 0, 1, "--test-level", 2, "--steps", 1000, "--seeds", 2, "--json", *files)
    found = json.loads(ran.out)
    assert (found["steps"][-1], found["seeds"]) == (1000, [0, 1])
    assert np.shape(found["learners"]["plain"]["test"]["returns"]) == (2, 10)
    assert found["learners"]["causal"]["aids"] == ["prune", "masks", "counterfactual"]
    sees_lamp = [
        "lamp" in rl.load_policy(tmp_path / name).inputs.types for name in ("causal.json", "plain.json")
    ]
    assert sees_lamp == [False, True]
    assert "simulator steps" in (tmp_path / "curves.svg").read_text()
    assert "training return" in cli("train", "lure", "--steps", 50, "--aid", "prune").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--aid", "magic"], "unknown aid 'magic'"),
        (["--aid", "counterfactual", "--aid", "fresh-noise"], "one or the other"),
        (["--test-do", "lump.alive=false@0"], "lump"),
        (["--plot", "curves.txt"], "saved as .svg"),
        (["-o", "same.json", "--plain-output", "same.json"], "another of the outputs"),
    ],
)
def test_train_refuses_before_it_starts(cli, arguments, message):
    ran = cli("train", "lure", "--steps", 10**9, *arguments)
    assert ran.status == 1
    assert message in ran.err
