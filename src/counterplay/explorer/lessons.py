"""A learner's run on one level: a film of all its lives, and its theory at each frame."""

import time
from itertools import accumulate
from typing import Any

from counterplay.explorer.films import board_of, reel
from counterplay.model import Model
from counterplay.validate.learning import learn_by_play

MOST_STEPS, MOST_SECONDS = 1_000, 20


def lesson(model: Model) -> dict[str, Any]:
    deadline = time.process_time() + MOST_SECONDS
    run = learn_by_play(model, steps=MOST_STEPS, watcher=lambda _: time.process_time() > deadline)
    episodes = [model.run(each.actions, each.seed).timeline for each in run.attempts]
    starts = list(accumulate(map(len, episodes), initial=0))

    def frame_at(life: int, step: int) -> int:
        """With one level, each life is one episode."""
        return min(starts[life - 1] + step - run.attempts[life - 1].first_step, starts[life] - 1)

    return {
        "board": board_of(model),
        "film": reel(episodes),
        "lives": [
            {"first": first, "last": following - 1, "outcome": each.outcome}
            for each, first, following in zip(run.attempts, starts, starts[1:], strict=False)
        ],
        "theories": [
            {"frame": frame_at(each.life, each.step), "text": each.theory, "grade": each.grade}
            for each in run.revisions
        ],
        "steps": run.steps,
        "won": run.won,
    }
