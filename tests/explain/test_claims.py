"""Whatever `why` and `why_not` print is true."""

import random

import pytest
from explain.claims import Replay, check
from generated import random_game, random_grid_game, random_level

import counterplay as cp
from counterplay.validate import SearchPolicy

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

BUNDLED = ["paper", "heist", "causeway", "embers", "orchard", "vigil"]
RECORDED = ["zelda", "aliens", "sokoban", "missilecommand", "bait", "chase", "portals", "plants"]


def answers(episode, generator):
    """To the usual questions, and to some about sprites and ticks that are picked at random."""
    last = len(episode.actions)
    questions = [(ask, text, last) for ask in ("why", "why_not") for text in ("win", "lose")]
    questions += [("why", "outcome", last), ("why", "score", last), ("why_not", "score=77", last)]
    met = list({each.name: each for state in episode.states for each in state.sprites}.values())
    first = {each.name: each for each in episode.states[0].sprites}
    final = {each.name: each for each in episode.states[-1].sprites}
    busy = [each for each in met if first.get(each.name) != final.get(each.name) or each.name not in first]
    for sprite in generator.sample(busy, min(len(busy), 3)) + generator.sample(met, 1):
        tick = generator.choice([last, generator.randint(0, last)])
        questions += [("why", f"{sprite.name}.{field}", tick) for field in ("alive", "position", "type")]
        questions += [
            ("why_not", f"{sprite.name}.{wish}", tick) for wish in ("alive", "position=1,1", "health=9")
        ]
        questions += [("why", f"{sprite.type}.count", tick), ("why_not", f"{sprite.type}.count=200", tick)]
    for ask, text, tick in questions:
        try:
            yield getattr(episode, ask)(text, tick)
        except cp.InterventionError as error:
            if "so ask why" not in str(error):
                raise


def check_all(episode, seed):
    replay, checked = Replay(episode), 0
    for answer in answers(episode, random.Random(seed)):
        check(replay, answer)
        checked += 1 + len(answer.chain) + len(answer.causes)
    assert checked > 10


@pytest.mark.parametrize("game", BUNDLED)
def test_bundled_games(game):
    check_all(cp.compile(game).run(policy="random", seed=1, ticks=40), game)


@pytest.mark.parametrize("game", RECORDED)
def test_recorded_games(shared, game):
    model = cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt", 0)
    check_all(model.run(policy="random", seed=2, ticks=25), game)


@pytest.mark.parametrize("make", [random_game, random_grid_game])
@pytest.mark.parametrize("seed", range(8))
def test_generated_games(make, seed):
    generator = random.Random(seed)
    while True:
        try:
            level = random_level(generator)
            episode = cp.compile_text(make(generator), level, lenient=True).run(policy="random", ticks=8)
        except cp.CounterplayError:
            continue
        if len(episode.states[-1].sprites) < 60:
            break
    check_all(episode, seed)


def test_a_remedy_names_the_tick_at_which_it_wins():
    answer = cp.compile("heist").run(policy="random", seed=1).why_not("win")
    assert str(answer.causes[1]).endswith("won at tick 21")


def test_a_sprite_is_written_as_what_it_has_become(shared):
    model = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt").with_level_text("wA+gw")
    episode = model.run(policy=SearchPolicy())
    assert "nokey#0 (now withkey) touched goal#0" in str(episode.why("win"))
    check_all(episode, 0)


def test_the_tick_limit_is_a_way_to_lose(shared):
    model = cp.compile(shared / "gvgai/games/gridphysics/sokoban.txt").with_level_text("wA10w")
    answer = model.run(["RIGHT"]).why_not("lose")
    assert answer.chain[-1].text == "only the built-in limit of 2,000 ticks gives this outcome"


def test_a_sprite_that_no_state_shows_was_still_there():
    game = """BasicGame
      SpriteSet
        spark > Immovable
        lamp > Immovable
        trap > SpawnPoint stype=spark
        avatar > MovingAvatar
      InteractionSet
        lamp spark > killSprite
        spark trap > killSprite
      LevelMapping
        l > lamp
        t > trap
      TerminationSet
        SpriteCounter stype=lamp win=True"""
    assert "never was" not in str(cp.compile_text(game, "Atl").run(ticks=3).why_not("win"))
