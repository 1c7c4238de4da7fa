"""Games of our own that combine every class, effect and odd value, against the reference engine."""

import pytest
from recordings import CORNERS, GENERATED, episodes, first_difference, recorded_games

import counterplay as cp

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

DEPENDS_ON_THE_JVMS_SINE = "gen/trig_last_bit"


def assert_equals_recording(game, folder):
    rules = cp.compile(folder / "games" / f"{game}.txt", lenient=True)
    for header, lines in episodes(game, folder):
        model = rules.with_level(folder / "games" / header["level"])
        episode = model.run([line["actions"] for line in lines[1:]], header["seed"], "gvgai")
        assert first_difference(episode, lines) is None, f"seed {header['seed']}"


@pytest.mark.parametrize("game", recorded_games(CORNERS))
def test_each_quirk_plays_as_recorded(game):
    assert_equals_recording(game, CORNERS)


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("game", sorted(set(recorded_games(GENERATED)) - {DEPENDS_ON_THE_JVMS_SINE}))
def test_every_tick_of_a_generated_game_equals_the_recording(game):
    assert_equals_recording(game, GENERATED)
