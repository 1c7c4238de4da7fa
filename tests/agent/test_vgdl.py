import json
import random
import re
import sys

import pytest
from agent.worlds import brain

import counterplay as cp
from counterplay.agent import AgentError, Settings, open_brain, play
from counterplay.agent.rule_based.observer import Observer
from counterplay.agent.settings import AGENTS
from counterplay.agent.vgdl import VgdlGame
from counterplay.memory.asking import read_sections

VAULT = """
BasicGame
    SpriteSet
        carpet > Immovable hidden=True
        trap   > Immovable invisible=True
        statue > Immovable
        key    > Resource limit=5
        door   > Immovable
        lever  > Immovable
        gate   > Immovable
        rubble > Immovable
        avatar > MovingAvatar healthPoints=9
    InteractionSet
        avatar EOS   > stepBack
        key avatar   > collectResource scoreChange=1
        door avatar  > killIfOtherHasMore resource=key limit=2
        avatar trap  > subtractHealthPoints value=2
        trap avatar  > killSprite
        lever avatar > transformToAll stype=gate stypeTo=rubble
        avatar TIME  > subtractHealthPoints timer=11 nextExecution=11 repeating=True
        avatar gate  > killSprite
    LevelMapping
        A > carpet avatar
        t > carpet trap
        s > statue
        k > key
        d > door
        l > lever
        g > gate
    TerminationSet
        SpriteCounter stype=avatar limit=0 win=False
"""
EDGE, KEY, DOOR, TRAP, TRAP_SPENT, LEVER, TIMER, GATE = range(14, 22)


@pytest.fixture(scope="module")
def vault():
    return cp.compile_text(VAULT, "Atsdkkl\n      g")


def tour(game):
    """To the door with no key, past it to both keys, back to it, and on to the lever."""
    actions = ["left", *["right"] * 4, "left", "right", "right", "left", "left", *["right"] * 3]
    return [game.reset().text, *(game.step(action).text for action in actions)]


def observed(texts):
    observer = Observer()
    for text in texts:
        observer.read(text)
    return [mechanic.triplet for mechanic in observer.mechanics]


def lines(grade, quality):
    return {rule.line for rule in grade.rules if getattr(rule, quality)}


def wander(game, steps):
    luck, view = random.Random(0), game.reset()
    while steps and not view.done:
        view, steps = game.step(luck.choice(view.actions)), steps - 1
        yield view.text


def test_the_view_tells_what_happened_and_what_is_where(vault):
    texts = tour(VgdlGame(vault))
    assert texts[5] == (
        "Episode 1, tick 5. Score 1.\n"
        "- avatar at 4,0 (has 7 health) touches key at 4,0: "
        "avatar gains 1 key; key vanishes; score rises by 1\n"
        "You (@) are avatar at 4,0 (has 7 health, 1 key)\n"
        "Map:\n..sd@kl\n......g\n"
        "d = door at 3,0\ng = gate at 6,1\nk = key at 5,0\nl = lever at 6,0\ns = statue at 2,0"
    )
    assert "touches edge: avatar is put back" in texts[1]
    assert "touches nothing: avatar loses 2 health\n" in texts[2]
    assert "gate becomes rubble" in texts[-1]


def test_the_view_shows_no_rule_and_no_unseen_sprite(vault):
    game = VgdlGame(vault)
    texts = tour(game)
    told = " ".join([game.task.goal, game.task.guidance, *texts])
    assert not re.search("trap|carpet|stepBack|kill|collect|transform|subtract|limit", told)
    # The statue has no rule, and the door's condition fails. They must look alike.
    assert texts[3].splitlines()[1].endswith("touches statue at 2,0: no change")
    assert texts[4].splitlines()[1].endswith("touches door at 3,0: no change")


def test_hidden_names_are_hidden_everywhere_and_change_no_grade(vault):
    plain, hidden = VgdlGame(vault), VgdlGame(vault, hide_names=True, knows_rules=True)
    texts = tour(hidden)
    told = " ".join([hidden.task.goal, *texts, *map(str, hidden.task.facts)])
    assert not re.search(r"\b(key|door|lever|gate|rubble|statue|avatar|trap|carpet)\b", told)
    assert hidden.grade(observed(texts)).rules == plain.grade(observed(tour(plain))).rules
    assert VgdlGame(vault, hide_names=True, seed=1).reset().text != texts[0]


def test_the_observer_finds_conditions_timers_and_distant_effects(vault):
    game = VgdlGame(vault)
    facts = observed(tour(game))
    grade = game.grade(facts)
    assert ("avatar", "door vanishes if avatar has at least 2 key", "door") in facts
    assert lines(grade, "met") == lines(grade, "found") == {EDGE, KEY, DOOR, TRAP, LEVER, TIMER}
    assert lines(grade, "fired") - lines(grade, "met") == {TRAP_SPENT}
    assert lines(grade, "found") - lines(grade, "exact") == {KEY}  # its limit of 5 was never reached
    assert (grade.invented, grade.counts()["missed"], grade.counts()["missed_of_met"]) == ((), 2, 0)


@pytest.mark.parametrize("name", ["causeway", "embers", "heist", "lure", "orchard", "paper", "vigil"])
def test_the_observer_finds_every_rule_that_it_meets(name):
    game = VgdlGame(cp.compile(name), episodes=20, hide_names=True)
    facts = observed(wander(game, 200))
    grade = game.grade(facts)
    assert len(lines(grade, "met")) >= 2
    assert lines(grade, "met") <= lines(grade, "found")
    assert not grade.invented
    assert game.grade([]).counts()["missed_of_met"] == len(lines(grade, "met"))


@pytest.mark.parametrize("path", ["gridphysics/zelda", "2player/gotcha"])
def test_the_observer_finds_every_rule_that_it_meets_in_gvgai(shared, path):
    game = VgdlGame(cp.compile(shared / "gvgai" / "games" / f"{path}.txt", 0, lenient=True), episodes=9)
    grade = game.grade(observed(wander(game, 40)))
    assert set() < lines(grade, "met") <= lines(grade, "found")
    assert not grade.invented


@pytest.mark.parametrize("name", ["causeway", "embers", "vigil"])
def test_a_rule_is_met_if_switching_it_off_would_have_shown(name):
    model = cp.compile(name)
    episode = model.run(policy="random", seed=3, ticks=80)
    game = VgdlGame(model, seed=3)
    for action in episode.actions:
        game.step(action.lower())

    def looks(played):
        return [
            (state.scores, [(s.type, s.position, s.health, s.resources) for s in state.sprites])
            for state in played.states
        ]

    grade = game.grade([])
    mattered = {
        rule.line
        for rule in grade.rules
        if looks(episode.counterfactual([f"rule.{rule.line}=off@0.."])) != looks(episode)
    }
    assert set() < mattered <= lines(grade, "met")


@pytest.mark.parametrize(
    "planted",
    [
        ("avatar", "avatar vanishes", "statue"),
        ("avatar", "avatar vanishes", "door"),
        ("avatar", "avatar loses key", "key"),
        ("avatar", "score falls", "key"),
        ("avatar", "gate becomes door", "lever"),
        ("avatar", "door vanishes if avatar has at most 2 key", "door"),
        ("avatar", "door vanishes if avatar has at least 2 health", "door"),
        ("dragon", "avatar vanishes", "avatar"),
    ],
)
def test_a_planted_false_rule_counts_as_invented(vault, planted):
    game = VgdlGame(vault)
    facts = observed(tour(game))
    grade = game.grade([*facts, planted])
    assert grade.invented == (" | ".join(planted),)
    assert lines(grade, "found") == lines(game.grade(facts), "found")


def test_what_counts_as_found_exact_and_unscored(vault):
    game = VgdlGame(vault)
    tour(game)
    assert not lines(game.grade([("key", "score rises", "avatar")]), "found")
    loose = game.grade([("The door", "Door vanishes, if avatar has at least 1 key", "avatar")])
    assert (lines(loose, "found"), lines(loose, "exact"), loose.invented) == ({DOOR}, set(), ())
    unmet = game.grade([("gate", "avatar vanishes", "avatar"), ("key", "is at", "4,0")])
    assert (lines(unmet, "exact"), unmet.counts()["found_of_met"]) == ({GATE}, 0)
    assert unmet.unscored == ("key | is at | 4,0",)
    assert not game.grade(
        [("avatar", "avatar loses health if avatar has at least 1 health", "nothing")]
    ).invented
    spawning = VgdlGame(cp.compile("embers")).grade([("fire", "spark appears", "nothing")])
    assert (len(spawning.unscored), spawning.invented) == (1, ())


def test_a_models_false_fact_is_graded_through_the_memory(vault):
    game = VgdlGame(vault)
    false = {
        "sprite": "avatar",
        "touches": "statue",
        "subject": "avatar",
        "effect": "vanishes",
        "always": True,
    }
    odd = {"sprite": "key", "touches": "avatar", "subject": "key", "effect": "glitters"}
    facts = [false, false | {"touches": "edge", "effect": "is put back", "object": "edge"}, odd, {"rule": 1}]
    model = brain("left", facts=[{"facts": facts}])
    run = play(game, model, Settings(step_limit=2), embedder="hashing", measure=game.audit)
    assert [(step.measures["found"], step.measures["invented"]) for step in run.history] == [(0, 0), (1, 1)]
    assert run.measures["invented_facts"] == ["avatar | avatar vanishes | statue"]
    assert run.measures["unscored_facts"] == [
        "key | key glitters | avatar",
        'nothing | unreadable: {"rule": 1} | nothing',
    ]


@pytest.fixture(scope="module")
def heist():
    return VgdlGame(cp.compile("heist"))


@pytest.mark.parametrize(
    ("fact", "counts"),
    [
        ("avatar | is put back | wall", "found exact"),
        ("wall | blocks | player", "found exact"),
        ("The avatar | can't pass through | walls", "found exact"),
        ("pacer | kills | avatar", "found exact"),
        ("avatar | is killed by | pacer", "found exact"),
        ("avatar | may die | pacer", "found"),
        ("pacer | reverses direction | wall", "found exact"),
        ("avatar | avatar gains a gem | gem", "found"),
        ("avatar | collects | gem", "found"),
        ("avatar | gem disappears and score increases by 1 | gem", "found"),
        ("avatar | van vanishes when avatar has three gems | van", "found exact"),
        ("avatar | if avatar has more than 2 gems, the van disappears | van", "found exact"),
        ("avatar | van vanishes if avatar has at least 999 gem | van", "found"),
        ("avatar | gem vanishes; avatar vanishes | gem", "found invented"),
        ("avatar | gem vanishes and sparkles | gem", "found unscored"),
        ("avatar | is killed | wall", "invented"),
        ("avatar | score goes down | gem", "invented"),
        ("avatar | no change | wall", "invented"),
        ("avatar | does not die | pacer", "invented"),
        ("avatar | does not die | wall", "unscored"),
        ("avatar | no change | van", "unscored"),
        ("avatar | gains 1 point | gem", "partial"),
    ],
)
def test_a_rule_is_graded_by_its_meaning(heist, fact, counts):
    grade = heist.grade([fact.split(" | ")])
    found = grade.counts() | {"partial": len(grade.partial)}
    kinds = ("found", "exact", "invented", "unscored", "partial")
    assert {kind: found[kind] for kind in kinds if found[kind]} == dict.fromkeys(counts.split(), 1)


def test_a_sprite_may_be_named_as_an_english_word():
    text = VAULT.replace("door", "can").replace("key", "one")
    game = VgdlGame(cp.compile_text(text, "Atsdkkl\n      g"))
    grade = game.grade(observed(tour(game)))
    assert (DOOR in lines(grade, "exact"), grade.invented, grade.unscored) == (True, (), ())


def test_only_a_contact_costs_an_extraction_and_only_a_change_ends_a_commitment(vault):
    model = brain(
        action=[{"reason": "", "action": "nil", "then": ["nil", "right", "right", "right"]}],
        facts=[{"facts": []}],
    )
    run = play(VgdlGame(vault), model, Settings(step_limit=4), embedder="hashing")
    # The third move springs the trap.
    assert [step.action for step in run.history] == ["nil", "nil", "right", "nil"]
    assert [step.calls for step in run.history] == [2, 0, 0, 4]
    (extraction,) = model.asked("facts")
    assert "Map:" not in extraction.prompt
    assert "is put back" in extraction.schema["properties"]["facts"]["items"]["properties"]["effect"]["enum"]


def test_knowing_the_rules_puts_them_in_the_briefing_and_the_memory(vault):
    game, model = (
        VgdlGame(vault, knows_rules=True),
        brain("nil", lookups=[{"lookups": [{"name": "door", "depth": 1}]}]),
    )
    run = play(game, model, Settings(step_limit=2), embedder="hashing", measure=game.audit)
    prompt = read_sections(model.asked("action")[-1].prompt)
    assert "When door (first) touches avatar (second): Kills the first sprite if" in prompt["goal"]
    assert "resource = key; limit = 2" in prompt["goal"]
    assert "door | door vanishes if avatar has at least 2 key | avatar" in prompt["facts"]
    assert set(range(EDGE, GATE + 1)) - set(run.measures["exact_lines"]) == {TRAP_SPENT}
    assert run.measures["invented"] == 0


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_plays_with_the_rules_brain(agent):
    game = VgdlGame(cp.compile("lure"), episodes=2)
    run = play(game, open_brain("rules"), Settings(agent, step_limit=10), embedder="hashing")
    assert run.steps > 2
    assert all(step.action and not step.faults for step in run.history)


def test_bad_arguments_are_refused(vault):
    with pytest.raises(AgentError, match="needs a level"):
        VgdlGame(cp.compile_text(VAULT))
    with pytest.raises(AgentError, match="at least 1"):
        VgdlGame(vault, episodes=0)


RULES = ("--brain", "rules", "--embedder", "hashing")


def test_the_command_grades_over_time_and_resumes_without_textworld(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "textworld", None)
    command = ("agent", "play", "heist", 0, *RULES, "--episodes", 3, "--hide-names", "--log", tmp_path)
    assert json.loads(cli(*command, "--steps", 8, "--json").out)["steps"] == 8
    played = json.loads(cli(*command, "--steps", 25, "--json").out)
    mechanics = played["mechanics"]
    assert (mechanics["over_time"][0]["found"], mechanics["over_time"][-1]["step"]) == (0, played["steps"])
    assert all(row["missed_of_met"] == row["invented"] == 0 for row in mechanics["over_time"])
    assert mechanics["found"] == sum(rule["found"] for rule in mechanics["by_rule"]) >= 4
    assert f"found {mechanics['found']} of 6 rules" in cli(*command, "--steps", 25).out


def test_compare_reports_play_with_and_without_the_rules(cli):
    options = ("--knows-rules", "--runs", 1, "--steps", 3, "--agent", "ariadne", "--json")
    without, knowing = json.loads(cli("agent", "compare", "heist:1", *RULES, *options).out)["standings"]
    assert (without["game"], knowing["game"]) == ("heist:1", "heist:1, knowing the rules")
    assert without["mechanics"]["found"] < knowing["mechanics"]["found"] == 6


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("heist", 7), 1, "no level 7"),
        (("hiest",), 1, "did you mean heist"),
        (("heist", "--task", "cook"), 2, "for TextWorld games"),
        (("hunt", "--knows-rules"), 2, "for VGDL games"),
        (("hunt", 0), 2, "no levels"),
    ],
)
def test_the_command_names_what_is_wrong(cli, arguments, status, cause):
    finished = cli("agent", "play", *arguments, *RULES)
    assert (finished.status, cause in finished.err) == (status, True)
