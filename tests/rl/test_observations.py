"""Native observations, held against the sprites that a state shows."""

import warnings

import numpy as np
import pytest

import counterplay as cp
from counterplay import rl
from counterplay.engine.observation.features import Objects, Variables
from counterplay.engine.observation.observers import CrowdedWarning
from counterplay.engine.observation.planes import Around

BUNDLED = ["causeway", "heist", "vigil"]


def cell_of(sprite, block):
    return (sprite.y + sprite.size[1] // 2) // block, (sprite.x + sprite.size[0] // 2) // block


def expected_grid(state, observer):
    grid = np.zeros(observer.shape, np.uint8)
    level = state.simulator.level
    for sprite in state.sprites:
        row, column = cell_of(sprite, level.block_size)
        if 0 <= row < level.height and 0 <= column < level.width:
            grid[observer.types.index(sprite.type), row, column] += 1
    return grid


def expected_objects(state, observer):
    resources = [name.removeprefix("resource.") for name in observer.names[7:]]
    rows = [
        [1 + observer.types.index(s.type), *s.position, *s.orientation, s.speed, s.health]
        + [s.resources.get(name, 0) for name in resources]
        for s in state.sprites
    ]
    return sorted(np.array(rows, np.float32).tolist())


def check_variables(state, observer, row):
    values, spawned = dict(zip(observer.names, row.tolist(), strict=True)), {}
    for sprite in state.sprites:
        slot = sprite.name
        if not slot.startswith(f"{sprite.type}#"):
            spawned[sprite.type] = spawned.get(sprite.type, -1) + 1
            slot = f"{sprite.type}+{spawned[sprite.type]}"
        fields = {"alive": 1, "speed": sprite.speed, "health": sprite.health}
        fields |= {f"resource.{name}": amount for name, amount in sprite.resources.items()}
        for axis, place, facing in zip("xy", sprite.position, sprite.orientation, strict=True):
            fields |= {f"position.{axis}": place, f"orientation.{axis}": facing}
        assert f"{slot}.alive" in values
        assert all(
            values.get(f"{slot}.{name}", np.float32(each)) == np.float32(each)
            for name, each in fields.items()
        )
    alive = [name for name, value in values.items() if name.endswith(".alive") and value]
    assert len([name for name in alive if name.startswith(observer.types)]) == len(state.sprites)
    assert values["time"] == state.tick


def check_batch(model, ticks, **options):
    batch, rng = model.batch(3, seed=5, **options), np.random.default_rng(0)
    for tick in range(ticks):
        batch.step(rng.integers([len(menu) for menu in model.actions], size=(3, model.players)))
        if tick % 20 == 0:
            state, (grid, objects, variables) = (
                batch.state(2),
                map(batch.observe, ("grid", "objects", "variables")),
            )
            assert np.array_equal(grid[2], expected_grid(state, batch.observer("grid")))
            listed = objects[2][: len(state.sprites)]
            assert sorted(listed.tolist()) == expected_objects(state, batch.observer("objects"))
            assert not objects[2][len(state.sprites) :].any()
            check_variables(state, batch.observer("variables"), variables[2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", BUNDLED)
def test_a_bundled_game_is_observed_as_its_sprites_are(game):
    check_batch(cp.compile(game), 100)


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("game", ["aliens", "zelda"])
def test_a_benchmark_game_is_too(shared, game):
    check_batch(cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt", 0), 100)


def test_an_edit_to_what_never_moves_is_seen():
    do = ["wall#0.position=4,3@0", "wall#5.alive=false@0", "van#0.position=3,1@1"]
    check_batch(cp.compile("heist"), 41, do=do)


def test_the_variables_are_those_of_the_graph():
    model = cp.compile("vigil")
    wanted = {data["variable"] for _, data in model.graph().nodes(data=True) if not data["exogenous"]}
    assert set(model.batch(1).observer("variables").variables) == wanted


def test_a_sprite_keeps_its_columns_when_another_dies():
    model = cp.compile("heist")
    observer = Variables([model])
    before, after = (observer(model.run(do=do).states[0]) for do in ([], ["gem#0.alive=false@0"]))
    changed = [name for name, differs in zip(observer.names, before != after, strict=True) if differs]
    assert changed == ["gem#0.alive", "gem#0.position.x", "gem#0.position.y"]
    assert not after[before != after].any()


def test_the_rim_of_the_view_around_has_what_lies_beyond():
    model = cp.compile("lure", 1)
    observer = Around([model], 2)
    seen = dict(zip(observer.types, observer(model.run(["LEFT"]).states[1]), strict=True))
    assert {
        name: np.argwhere(seen[name]).tolist() for name in ("red", "ruby", "sapphire", "lamp", "blue")
    } == {
        "red": [[2, 2]],
        "ruby": [[2, 4]],
        "sapphire": [[2, 0]],
        "lamp": [[0, 4]],
        "blue": [],
    }


@pytest.mark.parametrize("kind", ["grid", "objects", "variables"])
def test_the_callers_array_is_overwritten(kind):
    batch = cp.compile("heist").batch(4)
    fresh = batch.observe(kind)
    out = np.full_like(fresh, 7)
    assert batch.observe(kind, out) is out
    assert np.array_equal(out, fresh)
    frozen = out.copy()
    frozen.flags.writeable = False
    for wrong in (out[:3], out.astype(np.float64), np.asfortranarray(out), frozen, out.tolist()):
        with pytest.raises(cp.CounterplayError, match="C-contiguous array"):
            batch.observe(kind, wrong)


@pytest.mark.parametrize("sort", [Objects, Variables])
def test_a_sprite_that_is_left_out_is_reported_once(sort):
    model = cp.compile("vigil")
    state, observer = model.run(ticks=32, do=["avatar.health=9@0.."]).states[-1], sort([model], room=0)
    assert any(sprite.type == "ghost" for sprite in state.sprites)
    with pytest.warns(CrowdedWarning, match="larger room"):
        observer(state)
    with warnings.catch_warnings(action="error"):
        observer(state)
        sort([model], room={"ghost": 9})(state)


HIVE = """BasicGame
    SpriteSet
        bee > RandomNPC
        nest > SpawnPoint stype=bee prob=1 cooldown=1
        avatar > MovingAvatar
    InteractionSet
        bee wall > stepBack
        avatar wall > stepBack
    LevelMapping
        n > nest
    TerminationSet
        Timeout limit=30 win=True
"""


@pytest.fixture(scope="module")
def hive():
    return cp.compile_text(HIVE, "wwwwwwwww\nwn     nw\nw    A  w\nwwwwwwwww\n")


@pytest.mark.filterwarnings("ignore:there are more sprites")
def test_a_crowded_observation_keeps_the_sprites_nearest_the_avatar(hive):
    objects, variables = Objects([hive], room=3), Variables([hive], room=3)
    places = [[variables.names.index(f"bee+{slot}.position.{axis}") for axis in "xy"] for slot in range(3)]
    for state in list(hive.run(policy="random", seed=1).states)[3:]:
        centre = np.array(state.avatars[0].position)

        def distances(positions, centre=centre):
            return sorted(((np.array(positions) - centre) ** 2).sum(axis=1).tolist())

        rows = objects(state)
        assert distances(rows[:, 1:3]) == distances([each.position for each in state.sprites])[: len(rows)]
        assert objects.types[int(rows[0, 0]) - 1] == "avatar"
        bees = [each.position for each in state.sprites if each.type == "bee"]
        assert distances(variables(state)[places]) == distances(bees)[:3]


@pytest.mark.filterwarnings("ignore:there are more sprites")
@pytest.mark.parametrize("kind", ["objects", "variables"])
def test_info_flags_each_crowded_step(hive, kind):
    env, vector = rl.GameEnv(hive, observation=kind, room=4), rl.GameVectorEnv(hive, observation=kind, room=4)
    assert (env.reset(seed=0)[1]["crowded"], vector.reset(seed=0)[1]["crowded"][0]) == (False, False)
    for tick in range(1, 6):
        is_crowded = 2 * tick > 4
        assert (env.step(0)[4]["crowded"], vector.step([0])[4]["crowded"][0]) == (is_crowded, is_crowded)
    assert not env.reset()[1]["crowded"]


def test_the_advice_on_crowding_works_for_a_batch(hive):
    batch = hive.batch(2)
    for _ in range(5):
        batch.step([0, 0])
    small = batch.observer("objects", room=1)
    with pytest.warns(CrowdedWarning, match="batch.observer"):
        batch.observe("objects")
    large = batch.observer("objects", room=100)
    assert np.count_nonzero(batch.observe("objects")[0, :, 0]) == len(batch.state(0).sprites)
    assert (small.crowded.all(), large.crowded.any()) == (True, False)


def test_bad_requests_are_named():
    model = cp.compile("vigil")
    with pytest.raises(cp.CounterplayError, match="choose from grid, planes, egocentric"):
        model.batch(1).observe("pixel")
    with pytest.raises(cp.LimitError, match="room names 'gost'"):
        Variables([model], {"gost": 1})
    with pytest.raises(cp.LimitError, match="not -1"):
        Objects([model], -1)
