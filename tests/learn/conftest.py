import random

import pytest

import counterplay as cp
from counterplay.learn import Learner
from counterplay.validate.learning import recording_of


@pytest.fixture(scope="session")
def watched():
    """A learner that has watched some random play of a model."""

    def watch(model, episodes=6, ticks=80, **options):
        chance, recordings = random.Random(0), []
        for seed in range(episodes):
            runs = ([chance.choice(model.actions[0])] * chance.randint(1, 3) for _ in range(ticks))
            recordings.append(recording_of(model.run([each for run in runs for each in run][:ticks], seed)))
        learner = Learner(model.actions[0], dialect=model.compiled.dialect, **options)
        learner.watch(recordings)
        return learner

    return watch


@pytest.fixture(scope="session")
def game():
    """A model from lines of VGDL. Each type is placed by its first letter, and walls stop the avatar."""

    def build(sprites, rules, level, endings=("Timeout limit=500 win=False",), **options):
        names = [line.split()[0] for line in sprites]
        sections = {
            "SpriteSet": [
                "wall > Immovable",
                *sprites,
                *(() if "avatar" in names else ["avatar > MovingAvatar"]),
            ],
            "LevelMapping": [
                *(f"{name[0]} > {name}" for name in names if name != "avatar"),
                *["* > tile raft"] * ("raft" in names),
            ],
            "InteractionSet": ["avatar wall > stepBack", *rules],
            "TerminationSet": endings,
        }
        blocks = ("\n        ".join([f"    {name}", *lines]) for name, lines in sections.items() if lines)
        return cp.compile_text(
            "\n".join(["BasicGame", *blocks]), "\n".join(level.split()).replace(".", " "), **options
        )

    return build
