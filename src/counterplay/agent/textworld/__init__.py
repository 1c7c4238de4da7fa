"""TextWorld as an environment: the three tasks of the AriGraph paper, from files or from our generators.

with TextWorld("cook-hard:3") as game:
    run = play(game, open_brain("rules"), measure=game.audit)
"""

from counterplay.agent.textworld.environment import TextWorld

__all__ = ["TextWorld"]
