import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from counterplay.agent import AgentError, Settings, open_brain, play
from counterplay.agent.rule_based.reading import read_inventory, read_observation
from counterplay.agent.textworld import TextWorld
from counterplay.agent.textworld.audit import Audit
from counterplay.agent.textworld.games import save_game
from counterplay.agent.textworld.truth import Truth
from counterplay.errors import ActionError, FileError
from counterplay.llm import ModelError, Request
from counterplay.memory import Triplet

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def games(shared):
    return shared / "arigraph" / "games"


def with_rules(world, agent="ariadne", brain=None):
    brain = brain or open_brain("rules")
    return play(world, brain, Settings(agent), embedder="hashing", measure=world.audit)


@pytest.mark.parametrize(
    ("name", "points", "limit"),
    [("hunt", 5, 150), ("cook", 11, 60), ("cook_hardest_7", 17, 100), ("clean_3x3_mess_1", 22, 150)],
)
def test_the_papers_games_are_scored_as_in_the_paper(games, name, points, limit):
    commands = json.loads((games / "solutions.json").read_text())[name]["commands"]
    verbs = {"stove": "fry", "oven": "roast", "BBQ": "grill"}
    with TextWorld(games / f"{name}.json") as world:
        assert (world.task.max_score, world.task.step_limit) == (points, limit)
        view = world.reset()
        assert view.text.startswith("-= ")
        for command in commands:
            assert not view.done
            view = world.step(verbs[command.split()[-1]] + command[4:] if command[:5] == "cook " else command)
        assert (view.score, view.done) == (points, True)
        assert "The key 1 unlocks the white locker." in world.task.goal or name != "hunt"
        result = with_rules(world)
    assert result.normalised_score == 1 or name.startswith("clean")
    assert result.prompt_tokens_per_step < 3000
    assert result.history[-3].measures["precision"] > 0.95


def test_cleaning_charges_for_mess_and_needs_the_homes(games, tmp_path):
    alone = shutil.copy(games / "clean_3x3_mess_1.json", tmp_path)
    with pytest.raises(AgentError, match="--homes"):
        TextWorld(alone)
    (tmp_path / "homes.json").write_bytes('\ufeff{"Toothbrush": "bathroom sink"}\r\n'.encode())
    with TextWorld(alone, "clean", homes=tmp_path / "homes.json") as world:
        moves = ["take toothbrush from dining table", "drop toothbrush", "take candles from dining table"]
        assert [world.step(move).score for move in [*moves, "drop candles"]] == [1, 0, -1, -2]
        with pytest.raises(ActionError):
            world.step("dance")
        assert world.step("finish").done


@pytest.mark.parametrize(("name", "points"), [("hunt:1", 5), ("cook-hardest:1", 17)])
def test_rules_win_generated_games(name, points):
    with TextWorld(name) as world:
        result = with_rules(world)
    assert (result.score, result.max_score) == (points, points)


def test_the_memory_does_the_work():
    with TextWorld("cook-hardest:1") as world:
        assert with_rules(world, "no-retrieval").normalised_score < 1


def test_rules_see_only_prompts_and_keep_nothing():
    class Recorder:
        name = "recorder"

        def complete(self, request):
            exchanges.append((request, brain.complete(request)))
            return exchanges[-1][1]

    brain, exchanges = open_brain("rules"), []
    with TextWorld("clean:1") as world:
        assert world.task.max_score == 22
        assert with_rules(world, brain=Recorder()).score > 0
    read_observation.cache_clear()
    assert all(open_brain("rules").complete(request) == reply for request, reply in exchanges[::-1])
    with pytest.raises(ModelError, match="only plays TextWorld"):
        brain.complete(Request("What is the capital of France?"))


def test_rules_read_textworlds_wording_in_any_case():
    room = (
        "(galley) -= GALLEY =-\nYou've entered a Galley.\nAn opened Ice Box is nearby. The Ice Box "
        "contains a sliced raw cod and some Milk. You see a gleam over in a corner, where you can see a "
        "Bench. On the Bench you see a salt and pepper set.\nThere is a closed oak door leading east.\n"
        "There is a Mop on the floor."
    )
    assert set(map(str, read_observation(room))) == {
        "ice box | is in | galley",
        "ice box | is | open",
        "cod | is in | ice box",
        "cod | is | sliced",
        "cod | is | raw",
        "milk | is in | ice box",
        "bench | is in | galley",
        "salt and pepper set | is on | bench",
        "oak door | leads east from | galley",
        "oak door | is | closed",
        "mop | is on floor of | galley",
    }
    assert read_inventory("You are carrying nothing.") == []


def test_the_audit_tells_true_stale_false_and_unscored_apart():
    fixed = [["at", "P", "Hall"], ["at", "box", "Hall"], ["locked", "box"], ["in", "gem", "box"]]
    audit = Audit()
    audit.witness(Truth.of([*fixed, ["at", "Key", "Hall"]]))
    audit.witness(Truth.of([*fixed, ["in", "Key", "I"]]))
    facts = ["box|is in|hall", "key|is in|hall", "box|is|open", "gem|is in|box", "box|smells of|cedar"]
    assert audit.grade(Triplet(*fact.split("|")) for fact in facts) == {
        "facts": 5,
        "precision": pytest.approx(1 / 3),
        "recall": pytest.approx(1 / 3),
        "stale": 1,
        "unscored": 0.4,
    }


@pytest.mark.parametrize(
    ("name", "steps"), [("hunt", 36), ("cook", 27), ("cook_hardest", 100), ("clean", 150)]
)
def test_the_recorded_runs_replay_into_a_mostly_true_graph(shared, name, steps):
    replay = runpy.run_path(str(BENCHMARKS / "agent_recorded.py"))["replay"]
    grades = replay(shared / "arigraph" / "runs" / f"{name}.jsonl")
    assert len(grades) == steps
    assert min(grades[-1]["precision"], grades[-1]["recall"]) > 0.55


def test_a_seed_gives_the_same_game_in_any_process(tmp_path):
    script = (
        "from counterplay.agent.textworld.games import _generate\n"
        "game = _generate('cook', 1)\n"
        "print(sorted(map(str, game.world.facts)), sorted((i.id, i.desc) for i in game.infos.values()))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_saved_games_play_and_broken_ones_are_refused(tmp_path):
    story = tmp_path / "game.z8"
    save_game("hunt:1", story)
    with TextWorld(story, briefing="Find it.") as world:
        assert (world.task.goal, world.task.max_score) == ("Find it.", 5)
    story.with_suffix(".json").write_text('{"version": 1}')
    with pytest.raises(FileError, match="cannot start"):
        TextWorld(story)
    with pytest.raises(FileError, match="can compile"):
        TextWorld(story.with_suffix(".json"))
    story.with_suffix(".json").unlink()
    with pytest.raises(FileError, match=r"needs the game\.json"):
        TextWorld(story)
    story.write_bytes(story.read_bytes()[:5000])
    with pytest.raises(FileError, match="not a whole"):
        TextWorld(story)


def test_the_commands(cli, tmp_path):
    options = ("hunt:1", "--brain", "rules", "--embedder", "hashing")
    played = json.loads(cli("agent", "play", *options, "--task", "hunt", "--json").out)
    assert (played["normalised_score"], played["steps"]) == (1, len(played["history"]))
    assert "rule-based" in played["brain"]
    assert "rule-based" in cli("agent", "play", *options, "--steps", 2).out
    plot = tmp_path / "plot.svg"
    compared = cli("agent", "compare", *options, "--runs", 1, "--steps", 8, "-o", plot)
    assert all(word in compared.out for word in ("rule-based", "simulacra", "Best score"))
    assert "rule-based" in plot.read_text()
    assert "hunt-hardest" in cli("agent", "play", "hunts", "--brain", "rules").err
    assert "no agent 'x'" in cli("agent", "play", *options, "--agent", "x").err


@pytest.mark.parametrize(
    ("arguments", "module", "extra"),
    [
        (("agent", "play", "hunt", "--brain", "rules"), "textworld", "textworld"),
        (("qa", "any.json", "--retrieval-only"), "onnxruntime", "memory"),
    ],
)
def test_a_missing_extra_is_named(cli, monkeypatch, arguments, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    finished = cli(*arguments)
    assert finished.status == 1
    assert f"counterplay[{extra}]" in finished.err


def test_a_definition_that_inform_refuses_is_reported_by_its_problem(tmp_path):
    file = tmp_path / "game.json"
    save_game("hunt:1", file)
    definition = json.loads(file.read_text())
    definition["quests"][0]["reward"] = 0.5
    file.write_text(json.dumps(definition))
    with pytest.raises(FileError, match=r"\(The sentence 'The maximum score .* and not a number\.\)$"):
        TextWorld(file)
