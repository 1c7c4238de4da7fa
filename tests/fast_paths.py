"""Each fast path beside the plain one that it must equal."""

from functools import partial

import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv

from counterplay import rl
from counterplay.engine.rendering import draw_state


def on_scenery(model):
    """Interventions that remove one sprite that no rule writes, and move another off the cells."""
    changing, sprites = model.machine.layout.changing, model.run().states[0].sprites
    scenery = [each.name for each in sprites if each.type not in changing]
    if len(scenery) < 2:
        return []
    return [f"{scenery[0]}.alive=false@0", f"{scenery[-1]}.position=1.5,1@0"]


def random_indices(model, *shape):
    options = [len(names) for names in model.actions]
    return np.random.default_rng(0).integers(options, size=(*shape, model.players))


def named(model, row):
    return [names[index] for names, index in zip(model.actions, row, strict=True)]


def assert_vector_equals_singles(model, do=(), mode="NextStep", steps=30, **options):
    options |= {"do": do, "max_ticks": 12}
    native = rl.GameVectorEnv(model, num_envs=3, threads=2, autoreset_mode=mode, **options)
    plain = SyncVectorEnv([partial(rl.GameEnv, model, **options)] * 3, autoreset_mode=mode)
    assert data_equivalence(native.reset(seed=5), plain.reset(seed=5), exact=True)
    for row in np.random.default_rng(0).integers(native.single_action_space.n, size=(steps, 3)):
        assert data_equivalence(native.step(row), plain.step(row), exact=True)


def planes_of(state, observer):
    """From the sprites that users see."""
    plan = state.simulator.arena.plan
    planes = np.zeros((len(observer.names), plan.rows, plan.columns), int)
    for each in state.sprites:
        column, row = (each.x + each.size[0] // 2) // plan.block, (each.y + each.size[1] // 2) // plan.block
        across, down = each.orientation
        amounts = {"facing.up": down < 0, "facing.left": across < 0, "facing.down": down > 0}
        amounts |= {"facing.right": across > 0, "health": each.health}
        amounts |= {f"resource.{name}": amount for name, amount in each.resources.items()}
        if 0 <= column < plan.columns and 0 <= row < plan.rows:
            planes[observer.types.index(each.type), row, column] += 1
            for name, amount in amounts.items():
                planes[observer.names.index(name, len(observer.types)), row, column] += max(amount, 0)
    return planes.clip(0, 255)


def window_of(planes, state, radius, player=0):
    avatar, block = state.avatars[player], state.simulator.arena.plan.block
    column, row = (avatar.x + avatar.size[0] // 2) // block, (avatar.y + avatar.size[1] // 2) // block
    rows, columns = np.arange(-radius, radius + 1) + row, np.arange(-radius, radius + 1) + column
    inside = ((rows >= 0) & (rows < planes.shape[1]))[:, None] & (columns >= 0) & (columns < planes.shape[2])
    return planes.take(rows, 1, mode="clip").take(columns, 2, mode="clip") * inside


def assert_observations_equal_the_sprites(model, do=(), cell=5, steps=40):
    batch = model.batch(2, seed=2, threads=2, do=do)
    batch.observer("pixels", cell=cell)
    batch.observer("egocentric", radius=3)
    for row in random_indices(model, steps, 2):
        batch.step(row)
    seen = {kind: batch.observe(kind) for kind in ("grid", "planes", "egocentric", "pixels")}
    for index in range(2):
        state = batch.state(index)
        planes = planes_of(state, batch.observer("planes"))
        np.testing.assert_array_equal(seen["pixels"][index], draw_state(state, cell))
        np.testing.assert_array_equal(seen["planes"][index], planes)
        np.testing.assert_array_equal(seen["grid"][index], planes[: seen["grid"].shape[1]])
        if state.avatars[0]:
            np.testing.assert_array_equal(seen["egocentric"][index], window_of(planes, state, 3))


def assert_forks_equal_steps(model, do=(), steps=25):
    """`model.step` is asked for no draws, which makes it take the baseline tick."""
    start, rows = model.run(seed=3, do=do).states[0], random_indices(model, steps, 2)
    batch = model.batch(2)
    batch.load([model.run().states[0], start])
    batch.fork([1, 1])
    ahead, plain, quick = batch.rollout(rows), [start, start], [start, start]
    for tick, row in enumerate(rows):
        done = batch.step(row)[1]
        if done.any():
            assert (ahead.ticks[done] == tick + 1).all()
            return
        for index in range(2):
            action = named(model, row[index])
            plain[index] = model.step(plain[index], action, noise={})
            quick[index] = model.step(quick[index], action)
    for index in range(2):
        assert batch.state(index) == plain[index] == quick[index]
        assert quick[index].sprites == plain[index].sprites
        gains = np.subtract(plain[index].scores, start.scores)
        np.testing.assert_array_equal(ahead.rewards[index].ravel(), gains)


def assert_masks_follow_the_journal(model, steps=20):
    env = rl.InteractionMasks(rl.GameEnv(model))
    vector = rl.VectorInteractionMasks(rl.GameVectorEnv(model, num_envs=2))
    env.reset(seed=1)
    vector.reset(seed=1)
    masks = []
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps):
        *_, terminated, _, info = env.step(action)
        np.testing.assert_array_equal(vector.step(np.full(2, action))[4]["mask"][0], info["mask"])
        masks += [] if "fault" in info else [info["mask"]]
        if terminated:
            break
    episode = model.run(env.unwrapped.episode().actions, 1)
    expected = episode.masks(exact=False)
    for tick, mask in enumerate(masks):
        np.testing.assert_array_equal(mask, expected[tick])


def assert_all_paths_agree(model):
    for do in ((), on_scenery(model)):
        assert_vector_equals_singles(model, do)
        assert_observations_equal_the_sprites(model, do)
        assert_forks_equal_steps(model, do)
