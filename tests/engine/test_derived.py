"""Counts and terminals agree with the sprites in every state."""

import numpy as np
import pytest
from scenes import scene

import counterplay as cp

pytestmark = pytest.mark.filterwarnings("ignore:there are more sprites")

ENDINGS = "SpriteCounter stype=a win=True; SpriteCounter stype=avatar win=False"


def derived(model, state):
    observer = model.batch(1).observer("variables")
    values = dict(zip(observer.names, observer(state).tolist(), strict=True))
    return tuple(values[name] for name in ("a.count", "avatar.count", "terminal.0", "terminal.1"))


@pytest.mark.parametrize(
    ("do", "expected"),
    [
        ([], (2, 1, 0, 0)),
        (["a#0.alive=false"], (1, 1, 0, 0)),
        (["a.alive=false"], (0, 1, 1, 0)),
        (["avatar.alive=false"], (2, 0, 0, 1)),
        (["cell.1,0=a"], (3, 1, 0, 0)),
        (["cell.2,0="], (1, 1, 0, 0)),
    ],
)
@pytest.mark.parametrize("tick", [0, 2])
def test_an_intervention_reaches_them_in_its_own_state(do, expected, tick):
    model, dated = scene("A aa", "a avatar > killSprite", ENDINGS), [f"{each}@{tick}" for each in do]
    state = model.run(ticks=4, do=dated).states[tick]
    assert (derived(model, state), state.ended) == (expected, False)
    batch = model.batch(1, do=dated)
    for _ in range(tick):
        batch.step(np.array([model.actions[0].index("NIL")]))
    assert derived(model, batch.state(0)) == expected


def test_a_terminal_that_is_held_stays_held():
    model = scene("A aa", "a avatar > killSprite", ENDINGS)
    episode = model.run(ticks=4, do=["terminal.0=false@0..", "a.alive=false@2"])
    assert derived(model, episode.states[2]) == derived(model, episode.states[4]) == (0, 1, 0, 0)


def test_deriving_them_does_not_change_when_a_stop_counter_lets_the_game_end():
    model = scene("A ab", "", "SpriteCounter stype=a limit=1 win=True; StopCounter stype1=b limit=1")
    assert model.run(ticks=3).states[-1].tick == 1


def test_an_environment_sees_the_count_at_reset_and_after_an_intervention():
    from counterplay import rl

    env = rl.GameEnv(cp.compile("heist"), observation="variables")
    column = env.observation_names.index("van.count")
    assert env.reset(seed=0)[0][column] == 1
    assert env.intervene("van#0.alive=false")[column] == 0
