import pytest

import counterplay as cp

DUEL = """BasicGame no_players=2
    SpriteSet
        coin > Immovable
        bat > RandomNPC
        avatar > MovingAvatar
            first >
            second >
    InteractionSet
        avatar wall > stepBack
        bat wall > stepBack
        coin first > killSprite scoreChange=1,0
        coin second > killSprite scoreChange=0,1
    LevelMapping
        A > first
        B > second
        c > coin
        b > bat
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True,True
        Timeout limit=40 win=False,False
"""


@pytest.fixture(scope="session")
def duel():
    return cp.compile_text(DUEL, "wwwwwww\nwAc cBw\nw  b  w\nwwwwwww\n")
