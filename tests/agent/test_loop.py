import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from agent.worlds import Tower, brain
from hypothesis import given
from hypothesis import strategies as st

from counterplay.agent import AgentError, Exit, Settings, View, compare, play
from counterplay.agent.calls import read_actions, write_actions
from counterplay.agent.comparison import Standing
from counterplay.agent.settings import AGENTS
from counterplay.agent.working_memory import Moment, within_budget
from counterplay.errors import FileError
from counterplay.llm import OutageError
from counterplay.llm.interface import estimate_tokens
from counterplay.memory import Memory
from counterplay.memory.asking import read_sections
from counterplay.memory.records import Episode, Fact

SAMPLES = Path(__file__).with_name("samples")
WINNING = ("climb", "climb", "ring BELL")


def run(model, agent="ariadne", world=None, log=None, **settings):
    return play(world or Tower(), model, Settings(agent, **settings), log=log, embedder="hashing")


def shown(model, call="action"):
    return [read_sections(request.prompt) for request in model.asked(call)]


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_plays_any_world(agent):
    model = brain(*WINNING)
    result = run(model, agent)
    assert (result.normalised_score, result.steps, result.history[-1].action) == (1, 3, "Ring bell")
    assert (result.calls, result.prompt_tokens) == (len(model.requests), 10 * len(model.requests))


def test_a_world_needs_no_places_and_a_forced_action_needs_no_call():
    class Button:
        task = Tower.task

        def reset(self):
            return View("A button.", ("press",))

        def step(self, action):
            return View("Click.", (), score=1)

    model = brain()
    assert run(model, world=Button()).score == 1
    assert not model.asked("action") + model.asked("lookups")


def test_go_to_is_one_step_and_exits_are_listed_until_tried():
    world, model = Tower(), brain("climb", "climb", "go to cellar", "wait")
    result = run(model, world=world, step_limit=4)
    assert world.played == ["climb", "climb", "descend", "descend", "wait"]
    assert result.history[3].observation == "(cellar) The cellar is dusty."
    assert [sections["unexplored"] for sections in shown(model)[:3]] == [
        "cellar: up",
        "hall: up",
        "None. Visited: attic, hall, cellar",
    ]
    assert "hall | is up of | cellar" in shown(model)[3]["facts"]


def test_go_to_stops_at_a_closed_door_and_says_so():
    result = run(brain("climb", "climb", "slam hatch", "go to cellar", "wait"), step_limit=5)
    assert result.history[4].observation == (
        "(hall) The hall is dusty.\nYou did not reach cellar: the way down from hall is blocked."
    )


def test_an_unlisted_action_is_never_played():
    world, model = Tower(), brain("fly", "climb")
    result = run(model, world=world, step_limit=2, max_failures=1)
    assert world.played == ["climb"]
    assert result.history[0].action is None
    assert "'fly' is not in the list" in result.history[0].faults[0]
    assert model.asked("action")[1].schema["properties"]["action"]["enum"] == ["climb", "wait", "slam hatch"]


@pytest.mark.parametrize("call", ["facts", "lookups", "plan", "action"])
def test_a_failed_call_stops_the_run_which_can_be_resumed(tmp_path, call):
    with pytest.raises(AgentError, match=f"no usable reply to '{call}'(?s:.*)has no score"):
        run(brain(*WINNING, **{call: ["?"]}), log=tmp_path)
    assert run(brain(*WINNING), log=tmp_path) == run(brain(*WINNING))


def test_failed_calls_that_were_allowed_are_counted(tmp_path):
    failing = {"facts": ["?"], "lookups": ["?"], "plan": ["?"]}
    with pytest.raises(AgentError, match="has no score"):
        run(brain(*WINNING, **failing), log=tmp_path, max_failures=8)
    result = run(brain(*WINNING, **failing), log=tmp_path, max_failures=9)
    assert (result.score, len(result.history[1].faults), len(result.faults)) == (1, 3, 9)
    with Memory(tmp_path / "memory.db") as memory:
        assert memory.episode(4).text == "(attic) The bell rings."


def test_extraction_and_the_choice_of_lookups_run_together():
    meeting = threading.Barrier(2, timeout=20)

    def extract(request):
        if "(hall)" in request.prompt:
            meeting.wait()
        return {"facts": []}

    def look_up(request):
        meeting.wait()
        return {"lookups": []}

    assert run(brain("climb", facts=extract, lookups=look_up), step_limit=2).steps == 2
    assert not meeting.broken


@pytest.mark.parametrize(
    ("agent", "paper_setup", "aided", "temperature"),
    [("rag", False, True, 0.2), ("rag", True, False, 1.0), ("ariadne", True, True, 0.2)],
)
def test_baselines_get_the_same_aids_unless_the_papers_setup_is_asked_for(
    agent, paper_setup, aided, temperature
):
    model = brain(*WINNING)
    run(model, agent, paper_setup=paper_setup)
    assert ("go to" in shown(model)[1]["actions"], "unexplored" in shown(model)[1]) == (aided, aided)
    assert model.asked("action")[1].temperature == temperature


@pytest.mark.parametrize(
    ("agent", "sections"),
    [
        ("ariadne", {"facts", "episodes", "unexplored"}),
        ("no-episodes", {"facts", "unexplored"}),
        ("no-exploration", {"facts", "episodes"}),
        ("no-retrieval", {"unexplored"}),
        ("full-history", {"unexplored"}),
        ("summary", {"summary", "unexplored"}),
        ("rag", {"episodes", "unexplored"}),
        ("simulacra", {"episodes", "unexplored"}),
        ("reflexion", {"episodes", "lessons", "unexplored"}),
    ],
)
def test_each_agent_is_shown_its_own_memory(agent, sections):
    model = brain("climb", "wait")
    result = run(model, agent)
    last = shown(model)[-1]
    assert set(last) == sections | {"goal", "recent", "observation", "plan", "actions"}
    assert ("Step 1:" in last["recent"]) == (agent == "full-history")
    assert ("Waiting is useless." in last.get("episodes", "")) == (agent == "simulacra")
    assert result.attempts == (2 if agent == "reflexion" else 1)


@given(st.integers(200, 900))
def test_working_memory_keeps_to_its_budget(budget):
    step = run(brain("wait"), "full-history", step_limit=1).history[0]
    past = [replace(step, number=n, observation="word " * 90) for n in range(1, 9)]
    moment = Moment(9, "goal", "seen", "", "plan", past)
    facts = [Fact(f"thing {n}", "is in", "box", 1) for n in range(300)]
    recalled = within_budget(budget, moment, facts, [Episode(1, "long ago " * 20, ())])
    assert 0.7 * budget < sum(map(estimate_tokens, (moment.sections() | recalled).values())) <= budget
    assert recalled["facts"].startswith("thing 0 |")


WORDS = st.sampled_from(["put", "go", "to", "on", "with", "key", "red box"])


@given(st.sets(st.lists(WORDS, min_size=1, max_size=5).map(" ".join), max_size=30))
def test_the_short_list_of_actions_means_the_same(actions):
    assert sorted(read_actions(write_actions(actions))) == sorted(actions)


@pytest.mark.parametrize("agent", ["ariadne", "summary", "simulacra", "reflexion"])
def test_a_stopped_run_resumes_as_if_never_stopped(tmp_path, agent):
    actions = ("climb", "go to cellar", "climb", "wait")
    with pytest.raises(OutageError):
        run(brain(*actions[:2], OutageError("down")), agent, log=tmp_path)
    with (tmp_path / "run.jsonl").open("a") as log:
        log.write('{"number": 3, "obser')
    model = brain(*actions)
    resumed = run(model, agent, log=tmp_path)
    assert shown(model)[0]["observation"].startswith("Step 3:")
    assert resumed == run(brain(*actions), agent)
    idle = brain()
    assert run(idle, agent, log=tmp_path) == resumed
    assert not idle.requests


def test_log_format_1_resumes_and_another_runs_log_is_refused(tmp_path):
    log = shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    with pytest.raises(FileError, match="agent is 'ariadne', not 'rag'"):
        run(brain(), "rag", log=log)
    other = Tower()
    other.reset = lambda: View("Elsewhere.", ("climb",))
    with pytest.raises(AgentError, match="step 1 differs"):
        run(brain(), world=other, log=log)
    result = run(brain("wait", "wait", "Ring bell"), log=log)
    assert [step.action for step in result.history] == ["climb", "climb", "Ring bell"]
    assert run(brain(), log=log) == result
    with pytest.raises(FileError, match="game is '', not 'new'"):
        run(brain(), world=tower(fingerprint="new"), log=log)


@pytest.mark.parametrize("version", [1, 2])
def test_each_log_format_opens_whole(tmp_path, version):
    log = shutil.copytree(SAMPLES / f"run-v{version}", tmp_path / "run")
    stored = (log / "run.jsonl").read_text()
    result = run(brain(), log=log, step_limit=2)
    steps = list(map(json.loads, stored.splitlines()[1:3]))
    assert [
        {key: getattr(step, key) for key in old} for step, old in zip(result.history, steps, strict=True)
    ] == steps
    assert (log / "run.jsonl").read_text() == stored


def tower(**task):
    world = Tower()
    world.task = replace(Tower.task, **task)
    return world


def test_exits_are_read_in_the_text_and_a_passage_corrects_the_reading(tmp_path):
    def stairs():
        world = tower(directions=(Exit("up", "climb", "down"), Exit("down", "descend", "up")))
        usual = world.view
        world.view = lambda text="", rung=False: usual(text or "Dust.\nStairs go up, or down.", rung)
        return world

    model = brain("climb", "wait", exits=[{"exits": ["Down"]}, {"exits": []}])
    run(model, world=stairs(), step_limit=2, log=tmp_path)
    run(model, world=stairs(), step_limit=3, log=tmp_path)
    assert [each["text"] for each in shown(model, "exits")] == ["Stairs go up, or down."] * 2
    assert [each["unexplored"] for each in shown(model)] == ["cellar: down"] * 3
    assert "go to cellar" in shown(model)[2]["actions"]
    listed = brain("wait")
    run(listed, world=stairs(), step_limit=1, list_exits=True)
    assert shown(listed)[0]["unexplored"] == "cellar: up"


def test_committed_moves_cost_no_decision_and_end_when_one_cannot_be_played(tmp_path):
    then = ["slam hatch", "descend", "wait"]
    choices = [
        {"reason": "", "action": "climb", "then": ["wait"]},
        {"reason": "", "action": "wait", "then": then},
    ]
    model = brain(action=[*choices, {"reason": "", "action": "climb"}])
    run(model, world=tower(most_moves=4), step_limit=3, log=tmp_path)
    result = run(model, world=tower(most_moves=4), step_limit=5, log=tmp_path)
    assert [step.action for step in result.history] == ["climb", "wait", "wait", "slam hatch", "climb"]
    assert (len(model.asked("plan")), len(model.asked("action")), len(model.asked("lookups"))) == (3, 3, 2)


def test_noise_loses_and_garbles_facts_at_the_set_rate():
    def believed(**noise):
        graphs = []
        facts = [[f"dusty {word}", "is", "dusty cellar"] for word in ("cellar", "is", "the")]
        model = brain("wait", facts=[{"facts": facts}])
        options = {"embedder": "hashing", "measure": lambda memory: graphs.append(memory.facts()) or {}}
        play(Tower(), model, Settings(step_limit=1, **noise), **options)
        return {fact.triplet for fact in graphs[0]}

    assert (len(believed()), believed(drop=1)) == (3, set())
    assert believed(garble=1).isdisjoint(believed())
    assert sum(len(believed(drop=0.3, seed=seed)) for seed in range(40)) == pytest.approx(84, abs=12)


def test_a_comparison_gives_the_mean_and_the_best_three_of_five():
    (standing,) = compare({"tower": Tower()}, brain(*WINNING), ["rag"], embedder="hashing")
    runs = tuple(replace(run, score=n / 4) for n, run in enumerate(standing.runs))
    spread = Standing("tower", "rag", runs)
    assert (spread.means()["normalised_score"], spread.means(best=True)["normalised_score"]) == (0.5, 0.75)
