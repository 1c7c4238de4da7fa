"""A stored seed must go on giving the same episode. If this fails, undo the change: never update the hash."""

from scenes import scene

from counterplay.validate.conformance import hash_states

RULES = (
    "a wall > stepBack; a b > cloneSprite; a b > killSprite; c a > flipDirection;"
    "c wall > teleportToExit; avatar g > spawn stype=a prob=0.5; g c > transformTo stype=a"
)


def test_a_keyed_episode_with_every_sort_of_draw_and_birth():
    model = scene(
        "wwwwwww;wa b cw;w g A w;wb   gw;wwwwwww",
        RULES,
        a="RandomNPC cons=1",
        b="SpawnPoint stype=c prob=0.1 total=2",
        c="Fleeing stype=avatar",
        wall="Portal stype=b",
    )
    episode = model.run(policy="random", seed=12345, ticks=40)
    assert len({name.rpartition(".")[2] for name, _ in episode.noise}) >= 4
    assert hash_states(episode.states) == "3345a2fc29adca8180d75bce5dd4a224"
