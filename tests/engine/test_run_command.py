import hashlib
import json
from pathlib import Path

import pytest
from PIL import Image

import counterplay as cp

SAMPLE = Path(__file__).parent / "samples" / "episode-v1.json"
REPLAYS = [
    *(f"gridphysics/{name}_lvl0" for name in ("bait", "boulderdash", "camelRace")),
    *(f"gridphysics/{name}_lvl2" for name in ("butterflies", "catapults", "portals", "survivezombies")),
    *("gridphysics/frogs_lvl1", "contphysics/lander_lvl0", "2player/tron_lvl0"),
]


@pytest.mark.parametrize("name", REPLAYS)
def test_an_action_file_gives_its_result_and_is_written_back_alike(cli, shared, tmp_path, name):
    game, _, level = name.rpartition("_lvl")
    source, copy = shared / "gvgai" / "replays" / f"{name.partition('/')[2]}.txt", tmp_path / "copy.txt"
    done = cli(
        "run", shared / "gvgai/games" / f"{game}.txt", level, "--actions", source, "-o", copy, "--json"
    )
    assert done.status == 0
    assert json.loads(done.out)["matches_record"]
    assert copy.read_text() == source.read_text()


def test_a_wrong_recorded_result_fails(cli, tmp_path):
    (file := tmp_path / "actions.txt").write_text("0 1 9.0 0\nACTION_NIL\n")
    done = cli("run", "paper", 1, "--actions", file, "--json")
    assert (done.status, json.loads(done.out)["matches_record"]) == (1, False)
    assert "score 0, recorded as 9" in done.err


def test_the_stored_sample_still_gives_the_same_episode(tmp_path):
    episode = cp.load_episode(SAMPLE)
    places = repr([[(s.name, s.x, s.y) for s in state.sprites] for state in episode.states])
    assert hashlib.sha256(places.encode()).hexdigest()[:16] == "2763efdcd612f556"
    episode.save(tmp_path / "again.json")
    assert cp.load_episode(tmp_path / "again.json").states == episode.states


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 3}, "version 3"), ({"seed": "x"}, "seed must"), ({"actions": []}, "records the result")],
)
def test_a_damaged_episode_file_is_refused(tmp_path, change, message):
    (file := tmp_path / "episode.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(cp.FileError, match=message):
        cp.load_episode(file)


def test_bad_input_gives_one_message(cli, tmp_path):
    model = cp.compile("paper")
    (empty := tmp_path / "empty.txt").touch()
    (broken := tmp_path / "broken.txt").write_text(model.game.text.replace("avatar wall ", "avatar fence "))
    for arguments, message in [
        ((tmp_path / "none.txt", model.level.file, "--ticks", 1), "cannot read"),
        ((empty, model.level.file, "--ticks", 1), "empty"),
        ((model.level.file, model.game.file, "--ticks", 1), "level"),
        (("paper", 0, "--actions", "JUMP"), "unknown action"),
        ((broken, model.level.file, "--ticks", 1), "fence"),
        (("paper", 0, "--policy", "nowhere:act"), "cannot import"),
        (("paper", 0, "--ticks", 1, "-o", "a.avi"), ".gif"),
    ]:
        done = cli("run", *arguments)
        assert (done.status, done.out) == (1, "")
        assert message in done.err


def test_whatif_gives_both_worlds_and_draws_them(cli, tmp_path):
    saved, one, two = (tmp_path / name for name in ("episode.json", "one.gif", "two.gif"))
    hit = "--do", "enemy#0.noise.direction=LEFT@0"
    assert cli("run", "paper", 0, "--actions", "nil, right*2", *hit, "-o", saved, "-o", one).status == 0
    answer = json.loads(
        cli("whatif", saved, "--do", "enemy.alive=false@0", "--ticks", 4, "-o", two, "--json").out
    )
    assert (answer["factual"]["outcomes"], answer["counterfactual"]["outcomes"]) == ([0], [-1])
    assert answer["divergence"]["tick"] == 0
    with Image.open(one) as single, Image.open(two) as double:
        assert (single.n_frames, double.n_frames, double.width) == (2, 5, 2 * single.width)


def test_a_users_agent_has_keyed_noise(cli, tmp_path):
    (agent := tmp_path / "dicey.py").write_text(
        "import random\ndef act(state):\n    return random.choice(['UP', 'DOWN', 'LEFT'])\n"
    )
    runs = [cli("run", "heist", "--policy", f"{agent}:act", "--ticks", 20, "--json").out for _ in range(2)]
    assert runs[0] == runs[1]
    assert len(set(json.loads(runs[0])["actions"])) > 1
