"""One function is all that a new rule takes."""

import pytest

import counterplay as cp
from counterplay.ir.language import Variable
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.kinds import Offspring
from counterplay.mechanisms.life import try_create
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.validate import check_level


@effect("yieldAfter", keeps={"knocks": Variable(0, description="how often a sprite has been knocked.")})
def yield_after(world: World, first: Sprite, second: Sprite, *, prize: Offspring, knocks: int = 2) -> None:
    """Puts a `prize` on the second sprite at the first's last knock."""
    first.knocks += 1
    if first.knocks == knocks:
        try_create(world, prize, second.last_position)


GAME = """BasicGame
    SpriteSet
        tree > Immovable
        nut > Immovable
        avatar > MovingAvatar
    InteractionSet
        tree avatar > yieldAfter prize=nut knocks=3
        avatar tree > stepBack
    LevelMapping
        t > tree
    TerminationSet
        SpriteCounterMore stype=nut limit=1 win=True
        Timeout limit=6 win=False
"""
DIALECT = GVGAI.including(yield_after)


def compiled(game=GAME, dialect=DIALECT):
    return cp.Model.of_text(game, "<game>", False, None, dialect=dialect).with_level_text("At")


def test_it_belongs_to_its_dialect_alone():
    with pytest.raises(cp.VgdlError, match="unknown effect `yieldAfter`"):
        compiled(dialect=GVGAI)
    assert DIALECT.digest != GVGAI.digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("prize=nut", "", "prize"),
        ("prize=nut", "prize=nutt", "undefined sprite type `nutt`"),
        ("nut > Immovable", "nut >", "`nut` has no class"),
    ],
)
@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_it_gets_diagnostics(old, new, message):
    with pytest.raises(cp.VgdlError, match=message):
        compiled(GAME.replace(old, new))


def test_a_bad_value_is_warned_of():
    with pytest.warns(cp.VgdlWarning, match="a whole number"):
        compiled(GAME.replace("knocks=3", "knocks=many"))


def test_it_gets_a_graph_and_equations():
    model = compiled()
    assert model.graph().edges["tree.knocks@t", "nut.alive@t+1"]["lines"] == [7]
    assert model.verify(1000).ok
    assert "how often a sprite has been knocked." in str(model.equations())


def test_it_is_solved_and_explained():
    model = compiled()
    assert check_level(model).witness.actions == ("RIGHT",) * 3
    assert "avatar#0 touched tree#0" in str(model.run(["RIGHT"] * 3).why("win"))
    assert "had to be 3" in str(model.run(["RIGHT"], ticks=7).why_not("win"))
    assert model.run(["RIGHT"], do="tree.knocks=2@0").states[1].outcomes == (1,)


def test_an_agent_is_graded_on_it():
    vgdl = pytest.importorskip("counterplay.agent.vgdl")
    game = vgdl.VgdlGame(compiled())
    game.reset()
    for _ in range(3):
        game.step("RIGHT")
    (rule,) = (each for each in game.grade([("avatar", "nut appears", "tree")]).rules if each.line == 7)
    assert (rule.met, rule.found) == (True, True)
    assert not any(each.found for each in game.grade([]).rules)
