import itertools
import json

import planted
import pytest

import counterplay as cp
from counterplay import validate

GAME = """BasicGame
    SpriteSet
        avatar > MovingAvatar
        trap > Immovable
        coin > Resource limit=5
        bat > RandomNPC
    InteractionSet
        avatar wall > stepBack
        bat wall > stepBack
        coin avatar > collectResource
        avatar trap > killSprite
    LevelMapping
        t > trap
        c > coin
        b > bat
    TerminationSet
        SpriteCounter stype=avatar win=False
        Timeout limit=1500 win=True
"""
OPEN = "wwwwwwwww\nwA  w b w\nw  tw  cw\nwwwwwwwww"
WALLED = "wwwwwwwww\nwA  w b w\nw   wt cw\nwwwwwwwww"
HARMLESS = GAME.replace("        avatar trap > killSprite\n", "")


def compared(text, level=OPEN, **options):
    return validate.diff(cp.compile_text(GAME, level), cp.compile_text(text), **options)


def last_states(text, level, actions, seed=0, do=()):
    def seen(game):
        state = cp.compile_text(game, level).run(actions, seed, do=do).states[-1]
        return state.outcomes, state.scores, sorted((each.type, each.position) for each in state.sprites)

    return seen(GAME), seen(text)


def test_the_witness_is_as_short_as_brute_force_finds():
    witness = compared(HARMLESS).witness
    assert (len(witness.actions), witness.do) == (3, ())
    first, second = last_states(HARMLESS, OPEN, witness.actions, witness.seed)
    assert first != second
    for actions in itertools.product(["UP", "LEFT", "DOWN", "RIGHT"], repeat=2):
        first, second = last_states(HARMLESS, OPEN, actions)
        assert first == second


def test_the_edges_and_equations_of_a_missing_rule_are_shown():
    found = compared(HARMLESS)
    assert ("trap.position@t", "avatar.alive@t+1", (11,)) in found.edges[0]
    assert found.edges[1] == ()
    assert "avatar trap > killSprite" in {each.mechanism for each in found.equations[0]}
    assert all("bat" not in each.text for side in found.equations for each in side)


@pytest.mark.parametrize("level", [WALLED, WALLED.replace("t", " ")], ids=["walled off", "absent"])
def test_a_rule_out_of_reach_takes_one_intervention(level):
    witness = compared(HARMLESS, level, budget=1500).witness
    assert (len(witness.actions), len(witness.do)) == (1, 1)
    first, second = last_states(HARMLESS, level, witness.actions, witness.seed, witness.do)
    assert first != second


def test_a_late_timeout_is_reached():
    witness = compared(GAME.replace("1500", "1501"), budget=1500).witness
    assert witness.actions == ("NIL",) * 1501


def test_a_starting_value_differs_in_no_equation():
    found = compared(GAME.replace("RandomNPC", "RandomNPC speed=0.5"))
    assert found.distinguished
    assert ("bat.speed", 1.0, 0.5) in found.starts


def test_other_comments_colours_and_spacing_are_proved_equal():
    named_by_line = "        coin TIME > killSprite timer=9\n        avatar bat > pullWithIt\n"
    text = GAME.replace("    LevelMapping", f"{named_by_line}    LevelMapping")
    found = validate.diff(cp.compile_text(text, OPEN), cp.compile_text(planted.restyled(text)))
    assert (found.verdict, found.distinguished) == ("equal", False)


def test_games_that_only_behave_alike_are_not_called_equal():
    padded = GAME.replace("    LevelMapping", "        avatar trap > killSprite\n    LevelMapping")
    found = compared(padded, budget=400)
    assert not found.equal
    assert "not distinguished within this budget" in str(found)
    assert 400 <= found.compared < 600


def test_names_are_paired_before_noise_is_keyed():
    text, names = planted.with_other_names(cp.compile_text(GAME).game)
    unpaired = compared(text)
    assert unpaired.distinguished
    assert unpaired.proposed_names == names
    assert compared(text, names=names).equal
    assert compared(text, names={new: old for old, new in names.items()}).equal


def test_two_names_can_be_swapped():
    swapped = (
        GAME.replace("bat", "x").replace("trap", "bat").replace(" x ", " trap ").replace("> x", "> trap")
    )
    assert compared(swapped, names={"bat": "trap", "trap": "bat"}).equal


@pytest.mark.parametrize(
    ("names", "message"),
    [({"bat": "batt"}, "did you mean bat"), ({"bat": "bat", "trap": "bat"}, "second time")],
)
def test_a_bad_pairing_is_refused(names, message):
    with pytest.raises(cp.CounterplayError, match=message):
        compared(GAME, names=names)


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_a_fault_in_one_game_is_a_difference():
    found = compared(GAME.replace("trap > Immovable", "trap > SpawnPoint cooldown=2 stype=trap"))
    assert found.witness.differences[0].startswith("the second stops")


def test_the_second_player_is_searched_too():
    game = (
        "BasicGame no_players=2\n SpriteSet\n  avatar > MovingAvatar\n   red >\n   blue >\n"
        "  pit > Immovable\n"
        " LevelMapping\n  R > red\n  B > blue\n  p > pit\n InteractionSet\n  {} pit > killSprite\n"
        " TerminationSet\n  Timeout limit=9 win=True,True"
    )
    first, second = (cp.compile_text(game.format(who), "R p   B") for who in ("avatar", "blue"))
    assert [len(pair) for pair in validate.diff(first, second).witness.actions] == [2, 2]


def test_the_command(cli, tmp_path):
    (tmp_path / "a.txt").write_text(GAME)
    (tmp_path / "b.txt").write_text(HARMLESS)
    (tmp_path / "a_lvl0.txt").write_text(OPEN)
    arguments = "diff", tmp_path / "a.txt", tmp_path / "b.txt", 0
    document = json.loads(cli(*arguments, "--json").out)
    assert document["distinguished"] is True
    assert len(document["witness"]["actions"]) == 3
    assert "outcome is lost in the first, undecided in the second" in cli(*arguments).out
    assert cli(*arguments, "--map", "bat").status == 2
    assert cli("diff", tmp_path / "a.txt", tmp_path / "none.txt", 0).status == 1


def test_zelda_is_told_from_a_copy_whose_door_pays_more(shared):
    zelda = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt", 0)
    text = next(text for _, way, text in planted.faults(zelda.game) if "goal withkey" in way and "=2" in way)
    assert validate.diff(zelda, cp.compile_text(text), budget=3000).distinguished
