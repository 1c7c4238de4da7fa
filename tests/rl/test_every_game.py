"""Gymnasium's and PettingZoo's own checkers, on every recorded game. The kinds of observation take turns."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from recordings import recorded_games

from counterplay import rl

KINDS = ["grid", "objects", "grid", "variables", "grid", "pixels"]


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("game", recorded_games())
def test_the_checkers_pass(shared, game):
    observation = KINDS[recorded_games().index(game) % len(KINDS)]
    # Read as the test of the recordings reads it, so that both use one compile.
    lenient = game == "gridphysics/invest"
    options = {"game": shared / f"gvgai/games/{game}.txt", "lenient": lenient, "observation": observation}
    env = gymnasium.make("counterplay/Game-v0", **options, cell=2).unwrapped
    # The render and close checks only build the environment three times more.
    check_env(env, skip_render_check=True, skip_close_check=True)
    if env.levels[0].players == 2:
        parallel_api_test(rl.GameParallelEnv(env.levels[0]), 20)
        parallel_seed_test(lambda: rl.GameParallelEnv(env.levels[0]), 10)
