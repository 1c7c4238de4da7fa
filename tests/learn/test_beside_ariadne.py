import json

import counterplay as cp
from counterplay.agent.vgdl import VgdlGame, remember_theory
from counterplay.memory import Memory


def test_a_theory_in_memory_is_graded_as_mechanics_and_a_later_one_replaces_it():
    model = cp.compile("paper")
    wrong = model.game.text.replace("killSprite", "stepBack")
    with Memory(embedder="hashing") as memory:
        memory.observe("A note.", facts=[("Ana", "likes", "tea")])
        remember_theory(memory, wrong)
        assert VgdlGame(model).audit(memory)["invented"] > 0
        remember_theory(memory, model.game.text)
        graded = VgdlGame(model).audit(memory)
        assert (graded["invented"], graded["missed"]) == (0, 0)
        assert "tea" in {each.object for each in memory.facts()}


def test_it_is_compared_with_ariadne(cli):
    options = (
        "--brain",
        "rules",
        "--embedder",
        "hashing",
        "--episodes",
        4,
        "--runs",
        1,
        "--hide-names",
        "--json",
    )
    done = cli("agent", "compare", "paper", "--agent", "ariadne", "--agent", "learner", *options)
    ariadne, learner = json.loads(done.out)["standings"]
    assert (ariadne["agent"], learner["agent"]) == ("ariadne", "learner")
    assert learner["scores"][0] >= 0.5
    assert learner["mechanics"]["found"] > 0
    assert learner["mechanics"]["invented"] == 0
    assert learner["all_runs"]["prompt_tokens_per_step"] == 0
