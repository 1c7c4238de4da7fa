"""py-vgdl and infer-vgdl against their engines' own episodes."""

from pathlib import Path

import pytest
from python_recordings import PYVGDL, first_difference, model_of
from recordings import episodes, recorded_games

import counterplay as cp
from counterplay.mechanisms.choosing import dialect_named

CORNERS = Path(__file__).with_name("corners")
"""Generated games of our own, each of which meets a corner that the other recordings miss."""

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")


@pytest.mark.parametrize("game", recorded_games(PYVGDL))
def test_every_tick_is_reproduced_given_its_choices(shared, game):
    for header, lines in episodes(game, PYVGDL):
        model = model_of(header)
        assert first_difference(model, lines) is None
        offered = {name.removeprefix("ACTION_") for name in header["actions_available"][0]}
        assert set(model.actions[0]) == {*offered, "NIL"}


@pytest.mark.parametrize("game", recorded_games(CORNERS))
def test_so_are_the_corners_and_where_the_engine_crashed_there_is_an_error(game):
    for header, lines in episodes(game, CORNERS):
        model = model_of(header, CORNERS)
        assert first_difference(model, lines) is None
        if crash := header.get("fatal"):
            with pytest.raises(cp.PlayError, match=r"\.txt:\d+: error"):
                first_difference(model, [*lines, crash])


def test_the_other_dialect_fails_the_comparison(shared):
    header, lines = next(episodes("micro-py-vgdl/push", PYVGDL))
    assert first_difference(model_of(header | {"dialect": "gvgai"}), lines)


@pytest.mark.parametrize("name", ["py-vgdl", "infer-vgdl"])
def test_the_recordings_have_every_mechanism_that_works(shared, name):
    words = {word for path in PYVGDL.glob(f"games/*{name}/*.txt") for word in path.read_text().split()}
    working = {each.name for each in dialect_named(name).mechanisms if not each.quirks.fatal}
    assert working - words == set()


@pytest.mark.parametrize(
    "game", [each for each in recorded_games(PYVGDL) if each.startswith(("micro", "miss"))]
)
def test_a_trace_is_abducted_as_it_is(shared, game):
    """`benchmarks/python_dialects.py` does every episode of every file."""
    found = list(episodes(game, PYVGDL))
    index = min(range(len(found)), key=lambda each: found[each][0]["ticks"])
    header, lines = found[index]
    posterior = model_of(header).abduct(PYVGDL / "traces" / f"{game}.jsonl.xz", episode=index)
    last = posterior.sample().states[-1]
    assert (last.tick, list(last.scores)) == (header["ticks"], lines[-1]["score"])
