"""No public call crashes the process, whichever threads make it. Each case has a process of its own."""

import subprocess
import sys
import sysconfig

import pytest

from counterplay.native import cache

PRELUDE = """
import contextlib, sys, threading, warnings
import numpy as np
import counterplay as cp
from counterplay import rl

warnings.simplefilter("ignore")
sys.setswitchinterval(1e-5)
model = cp.compile_text('''BasicGame
    SpriteSet
        bug > RandomNPC
        nest > SpawnPoint stype=bug
    InteractionSet
        bug wall > stepBack
    LevelMapping
        n > nest
    TerminationSet
        Timeout limit=150 win=True
''', "wwwwwwww\\nwAnnnnnw\\nwnnnnnnw\\nwwwwwwww")
idle = np.zeros(16, int)

def race(main, *others):
    done, failures = threading.Event(), []
    threading.excepthook = failures.append

    def repeat(call):
        while not done.wait(1e-4):
            with contextlib.suppress(cp.CounterplayError):
                call()

    threads = [threading.Thread(target=repeat, args=(call,), daemon=True) for call in others]
    for thread in threads:
        thread.start()
    for _ in range(160):
        main()
    done.set()
    for thread in threads:
        thread.join()
    assert not failures, failures
"""
CASES = {
    "batch": """
for threads in (1, 2, 1, 2):
    batch = model.batch(16, threads=threads)
    race(
        lambda: batch.step(idle),
        lambda: batch.observe("grid"),
        lambda: batch.observe("objects"),
        lambda: batch.observer("objects")(batch.state(3)),
        lambda: (batch.seeds, batch.faults, batch.outcomes, batch.truncated),
    )
race(lambda: batch.step(idle), batch.reset, lambda: batch.step(idle))
""",
    "environments": """
for _ in range(3):
    env = rl.GameVectorEnv(model, num_envs=16)
    env.reset(seed=0)
    race(lambda: env.step(idle), lambda: env.step(idle), lambda: env.set_state(env.get_state()))
env.close()
race(lambda: env.step(idle), lambda: env.reset(options={"do": ["score=1@2"]}))
one = rl.CounterfactualTransitions(rl.GameEnv(model))
one.reset(seed=0)
race(lambda: one.step(0), lambda: one.step(1), lambda: one.reset(options={"do": ["score=1@2"]}))
""",
    "models and episodes": """
episode = model.run(ticks=20)
race(
    lambda: model.step(episode.states[5], "UP"),
    lambda: episode.states[7].sprites,
    lambda: episode.counterfactual(["score=1@2"]),
    lambda: model.batch(2).observe("grid"),
)
""",
}


@pytest.mark.parametrize("case", CASES)
def test_threads_can_share_anything(case):
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + CASES[case]], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("differs", ["get_config_var", "get_platform"])
def test_code_is_not_shared_with_another_abi_or_platform(differs, monkeypatch, tmp_path):
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path))
    assert [cache.cached("key", lambda built=built: built) for built in ("first", "second")] == ["first"] * 2
    monkeypatch.setattr(sysconfig, differs, lambda *_: "another")
    assert cache.cached("key", lambda: "third") == "third"
