import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import counterplay as cp
from counterplay import rl

ID = "counterplay/Game-v0"


def test_the_lamp_is_no_ancestor_and_what_acts_slowly_is():
    kept = rl.reward_ancestors(cp.compile("lure"))
    assert not [name for name in kept if name.startswith("lamp")]
    assert {"ruby.position", "red.position", "wall.position", "time"} <= set(kept)
    # A grave harms nobody until its ghost has walked over.
    assert {"grave.position", "oil.position"} <= set(rl.reward_ancestors(cp.compile("vigil")))


@pytest.mark.parametrize("observation", ["grid", "objects", "variables", "pixels"])
def test_a_pruned_observation_shows_a_cause_and_not_the_cue(observation):
    plain = gymnasium.make(ID, game="lure", observation=observation)
    pruned = rl.CausalObservation(gymnasium.make(ID, game="lure", observation=observation))

    def shows(env, do):
        return not np.array_equal(env.reset(seed=0)[0], env.reset(seed=0, options={"do": do})[0])

    assert shows(plain, "lamp.position=4,0@0")
    assert not shows(pruned, "lamp.position=4,0@0")
    assert shows(pruned, "ruby.position=2,2@0")
    assert pruned.intervene("lamp.position=3,0") in pruned.observation_space


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrappers_pass_gymnasiums_checker():
    env = rl.CausalObservation(gymnasium.make(ID, game="vigil"))
    check_env(rl.InteractionMasks(rl.CounterfactualTransitions(env)))


@pytest.mark.parametrize("exact", [False, True])
def test_masks_are_those_of_the_episode(exact):
    env = rl.InteractionMasks(gymnasium.make(ID, game="heist"), exact)
    env.reset(seed=0, options={"do": "gem#0.position=2,1@0"})
    infos = [env.step(action)[4] for action in ("DOWN", "UP", "RIGHT", "UP")]
    expected = env.unwrapped.episode().masks(exact=exact)
    assert env.mask_names == expected.names
    assert all(np.array_equal(info["mask"], mask) for info, mask in zip(infos, expected, strict=True))
    place = env.mask_names.index("gem.position"), env.mask_names.index("score")
    assert [info["mask"][place] for info in infos] == [False, False, True, False]
    assert [15 in info["rules"] for info in infos] == [False, False, True, False]


def test_a_counterfactual_transition_is_the_episodes_counterfactual():
    env = rl.CounterfactualTransitions(
        rl.GameEnv("vigil", observation="variables", do="avatar.health=5@0..20")
    )
    judge, names = rl.GameEnv("vigil", observation="variables"), env.unwrapped.action_names
    env.reset(seed=3)
    for tick, action in enumerate(np.random.default_rng(0).integers(len(names), size=35)):
        others, episode = env.step(action)[4]["counterfactuals"], env.unwrapped.episode()
        assert sorted([action, *others["action"]]) == list(range(len(names)))
        for row, other in enumerate(others["action"]):
            before, after = episode.counterfactual(f"action={names[other]}@{tick}").states[-2:]
            assert np.array_equal(others["next_observation"][row], judge.set_state(after))
            assert others["reward"][row] == after.scores[0] - before.scores[0]
            assert others["terminated"][row] == after.ended


@pytest.mark.parametrize(("noise", "keeps_luck"), [("same", True), ("fresh", False)])
def test_only_fresh_noise_moves_a_bystander(duel, noise, keeps_luck):
    env, plain = rl.CounterfactualTransitions(rl.GameEnv(duel), noise), rl.GameEnv(duel)
    bat, alike = plain.sprite_types.index("bat"), []
    env.reset(seed=0)
    plain.reset(seed=0)
    for _ in range(6):
        seen, *_, info = env.step("NIL")
        assert np.array_equal(seen, plain.step("NIL")[0])
        alike.append((info["counterfactuals"]["next_observation"][:, bat] == seen[bat]).all())
    assert all(alike) == keeps_luck


def test_the_vector_wrappers_equal_a_vector_of_the_single_ones():
    options = {"game": "lure", "level": range(4), "num_envs": 3}
    native = rl.VectorCausalObservation(gymnasium.make_vec(ID, **options))
    native = rl.VectorInteractionMasks(rl.VectorCounterfactualTransitions(native))
    wrappers = [rl.CausalObservation, rl.CounterfactualTransitions, rl.InteractionMasks]
    singles = [gymnasium.make(ID, game="lure", level=range(4)) for _ in range(3)]
    for wrapper in wrappers:
        singles = [wrapper(each) for each in singles]
    assert data_equivalence(
        list(native.reset(seed=0)[0]), [each.reset(seed=n)[0] for n, each in enumerate(singles)]
    )
    over, resets = [False] * 3, 0
    for actions in np.random.default_rng(0).integers(5, size=(50, 3)):
        seen, _, terminated, _, infos = native.step(actions)
        assert (~infos["_counterfactuals"]).tolist() == (~infos["_mask"]).tolist() == over
        for index, env in enumerate(singles):
            own, *_, info = env.reset() if over[index] else env.step(actions[index])
            assert np.array_equal(own, seen[index])
            if not over[index]:
                assert np.array_equal(info["mask"], infos["mask"][index])
                for name, column in info["counterfactuals"].items():
                    assert np.array_equal(column, infos["counterfactuals"][name][index])
        over, resets = terminated.tolist(), resets + terminated.sum()
    assert resets >= 6


def test_a_wrapper_in_the_wrong_place_is_refused():
    env = gymnasium.make(ID, game="lure")
    for wrap, inner, message in [
        (rl.CausalObservation, gymnasium.wrappers.FlattenObservation(env), "inside those that change"),
        (rl.CausalObservation, rl.CounterfactualTransitions(env), "inside the one that adds"),
        (rl.InteractionMasks, gymnasium.make("CartPole-v1"), "needs a GameEnv"),
        (rl.VectorInteractionMasks, gymnasium.make_vec(ID, 2, "sync", game="lure"), "needs a GameVectorEnv"),
        (rl.VectorCausalObservation, rl.GameVectorEnv("lure", autoreset_mode="SameStep"), "next-step"),
    ]:
        with pytest.raises(cp.CounterplayError, match=message):
            wrap(inner)
