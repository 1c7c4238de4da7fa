"""The dialect of GVGAI_GYM, a fork of GVGAI with one more effect and no limit on ticks."""

from dataclasses import replace

from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.dialect import OUR_LIMITS
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.life import kill
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World


@effect("killIfScoreNegative")
def kill_if_score_negative(world: World, first: Sprite) -> None:
    """Kills the first sprite if the first player's score is below 0. Always pays."""
    if world.score[0] < 0:
        kill(world, first)


GVGAI_GYM = replace(
    GVGAI,
    name="gvgai-gym",
    mechanisms=GVGAI.mechanisms.including(kill_if_score_negative),
    limits=replace(OUR_LIMITS, log=GVGAI.limits.log),
)
