import json
import shutil

import pytest

from counterplay.validate import conformance as conformance


def test_bench_reports_each_combination(cli):
    done = cli(
        "bench",
        "paper",
        0,
        "--seconds",
        0.01,
        "--worlds",
        1,
        "--worlds",
        4,
        "--scale",
        4,
        "--observe",
        "grid",
        "--json",
    )
    report = json.loads(done.out)
    assert [(row["worlds"], row["scale"], row["observation"]) for row in report["rows"]] == [
        (1, 4, "grid"),
        (4, 4, "grid"),
    ]
    assert report["ticks_per_second"] > 0
    assert 0 < report["compile_seconds_to_run"] < report["compile_seconds"]


@pytest.fixture
def checkout(shared, tmp_path):
    folder = tmp_path / "examples" / "gridphysics"
    folder.mkdir(parents=True)
    for game in ("zelda", "sokoban"):
        for file in (shared / "gvgai" / "games" / "gridphysics").glob(f"{game}[._]*"):
            shutil.copyfile(file, folder / file.name)
    return tmp_path


def test_conform_agrees_with_a_checkout_and_skips_what_was_edited(cli, checkout):
    game, edited = (checkout / "examples" / "gridphysics" / name for name in ("sokoban.txt", "zelda.txt"))
    game.write_bytes(game.read_text().replace("\n", "\r\n").encode())
    edited.write_text(edited.read_text() + "# edited\n")
    done = cli("conform", checkout, "--json")
    sokoban, zelda = json.loads(done.out)["games"]
    assert (done.status, sokoban["differ"], sokoban["skipped"], zelda["agree"]) == (0, 0, 0, 0)
    assert sokoban["agree"] > 0
    assert zelda["skipped"] > 0


def test_conform_fails_when_an_episode_differs(cli, checkout, monkeypatch):
    shipped = conformance._shipped()
    shipped["gridphysics/zelda.txt"][0]["seed"] += 1
    monkeypatch.setattr(conformance, "_shipped", lambda: shipped)
    done = cli("conform", checkout, "--game", "zelda", "--json")
    assert (done.status, json.loads(done.out)["differ"]) == (1, 1)


def test_conform_names_a_folder_with_no_games(cli, tmp_path):
    done = cli("conform", tmp_path)
    assert done.status == 1
    assert "none of the recorded games" in done.err
