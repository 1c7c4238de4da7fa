"""Every recorded game, against the reference engine and against itself."""

import numpy as np
import pytest
from fast_paths import assert_all_paths_agree
from recordings import GVGAI, episodes, first_difference, recorded_games

import counterplay as cp
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir.verifier import verify

pytestmark = [
    pytest.mark.usefixtures("shared"),
    pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning"),
]

GAMES = GVGAI / "games"


@pytest.mark.parametrize("game", recorded_games())
def test_every_tick_equals_the_recording(game):
    rules = cp.compile(GAMES / f"{game}.txt", lenient=game == "gridphysics/invest")
    verify(rules.program)
    for header, lines in episodes(game):
        actions = [line["actions"] for line in lines[1:]]
        episode = rules.with_level(GAMES / header["level"]).run(actions, header["seed"], "gvgai")
        assert first_difference(episode, lines) is None, f"{header['level']}, seed {header['seed']}"
    model = rules.with_level(0)
    assert_batch_equals_runs(model)
    assert_all_paths_agree(model)


def assert_batch_equals_runs(model, worlds=3, steps=150):
    """The batch plays the optimised tick, and a run that keeps a journal plays the baseline one."""
    options = [len(names) for names in model.actions]
    indices = np.random.default_rng(0).integers(options, size=(steps, worlds, model.players))
    batch = model.batch(worlds, seed=1, threads=2, max_ticks=60)
    runs = [(seed, []) for seed in batch.seeds]
    rewards = np.zeros((worlds, model.players))
    for row in indices:
        reward, done = batch.step(row)
        rewards += reward.reshape(rewards.shape)
        for world, (seed, actions) in enumerate(runs):
            actions.append([names[index] for names, index in zip(model.actions, row[world], strict=True)])
            if done[world]:
                last = model.run(actions, seed).states[-1]
                assert (last.tick, last.scores) == (len(actions), tuple(rewards[world]))
                assert last.outcomes == tuple(batch.outcomes.reshape(rewards.shape)[world])
                assert batch.truncated[world] == (not last.ended)
                runs[world], rewards[world] = (batch.seeds[world], []), 0
    for world, (seed, actions) in enumerate(runs):
        baseline = Cursor(model, Setting(seed))
        baseline.context.keep_journal(1)
        baseline.play(model.run(actions, seed).timeline.script)
        assert batch.state(world) == cp.State(model, baseline.save(), {})
