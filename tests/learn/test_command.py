import json

import pytest

import counterplay as cp


def test_by_play_it_gives_the_record_and_a_game_that_others_take(cli, tmp_path):
    theory = tmp_path / "theory.txt"
    done = cli("learn", "paper", 0, "-o", theory, "--plot", tmp_path / "plot.svg", "--json")
    document = json.loads(done.out)
    assert document["won"] is True
    assert document["theory"] == theory.read_text() == document["revisions"][-1]["theory"]
    assert document["steps"] == sum(len(each["actions"]) for each in document["episodes"])
    assert document["lives"] == document["episodes"][-1]["life"]
    assert "levels won" in (tmp_path / "plot.svg").read_text()
    assert cli("check", theory, cp.compile("paper").level.file).status == 0


def test_it_learns_from_episodes_and_traces_alike(cli, tmp_path):
    for seed in range(3):
        outputs = ("-o", tmp_path / f"{seed}.json", "-o", tmp_path / f"{seed}.jsonl")
        assert (
            cli("run", "heist", 0, "--policy", "random", "--ticks", 40, "--seed", seed, *outputs).status == 0
        )
    theory = tmp_path / "theory.txt"
    stored = cli("learn", "--trace", *sorted(tmp_path.glob("*.json")), "--json")
    traced = cli(
        "learn", "--trace", *sorted(tmp_path.glob("*.jsonl")), "-o", theory, "--levels", "--evidence"
    )
    assert json.loads(stored.out)["theory"] == theory.read_text()
    assert "avatar wall > stepBack" in traced.out
    assert "Never met: " in traced.out
    assert cli("run", theory, 0, "--ticks", 5).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--trace", "absent.jsonl"], "cannot read absent.jsonl"),
        (["--trace", "a.jsonl", "--plot", "a.svg"], "only a run by play"),
        (["paper", "--levels"], "needs --trace"),
        (["paper", "--plot", "a.txt"], "a plot is saved as"),
    ],
)
def test_a_mistake_is_named(cli, arguments, message):
    done = cli("learn", *arguments)
    assert done.status != 0
    assert message in done.err
