"""Any VGDL game as an environment, with the agent's memory graded against the compiled rules.

game = VgdlGame(counterplay.compile("heist"), hide_names=True)
run = play(game, open_brain("rules"), measure=game.audit)
"""

from counterplay.agent.vgdl.environment import VgdlGame
from counterplay.agent.vgdl.theories import remember_theory

__all__ = ["VgdlGame", "remember_theory"]
