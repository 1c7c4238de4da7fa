"""Any VGDL game as an environment, with the agent's memory graded against the compiled rules.

game = VgdlGame(counterplay.compile("heist"), hide_names=True)
run = play(game, open_brain("rules"), measure=game.audit)
"""

from counterplay.agent.vgdl.environment import VgdlGame

__all__ = ["VgdlGame"]
