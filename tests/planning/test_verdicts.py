from random import Random

import pytest
from brute_force import TINY, contradiction, game_text, shortest_win, tiny_level

import counterplay as cp
from counterplay.planning.proofs import analyse
from counterplay.validate import Budget, SearchPolicy, check_level

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

STEPS = Budget(steps=200_000)
REACH = "SpriteCounter stype=goal win=True"


def verdict_on(text, level, budget=STEPS, **options):
    return check_level(cp.compile_text(text, level), budget, **options)


@pytest.mark.parametrize("name", TINY)
def test_no_verdict_contradicts_brute_force(name):
    game, random = TINY[name], Random(0)
    rules = cp.compile_text(game.text)
    for _ in range(3 if name in ("herd", "store") else 8):
        model = rules.with_level_text(level := tiny_level(game, random))
        verdict, shortest = check_level(model, STEPS, measure=False), shortest_win(model, game.is_timed)
        assert contradiction(model, verdict, shortest) is None, level
        assert verdict.winnable == ("yes" if shortest else "no"), level
        assert not (shortest and analyse(model).obstacles), level


@pytest.mark.parametrize("name", ["causeway", "embers", "heist", "orchard", "paper", "vigil"])
def test_a_bundled_game_has_a_witness_that_replays_and_no_proof_against_it(name):
    model = cp.compile(name)
    witness = check_level(model, Budget(steps=500_000), measure=False).witness
    episode = model.run(witness.actions, seed=witness.seed)
    assert 1 in episode.states[-1].outcomes
    assert len(episode.states) == len(witness.actions) + 1
    assert analyse(model).obstacles == []


def test_a_budget_in_steps_repeats_and_is_named_when_it_runs_out():
    model = cp.compile("heist", 1)
    first, second = (check_level(model, STEPS, measure=False) for _ in range(2))
    assert (first.witness, first.steps) == (second.witness, second.steps)
    starved = check_level(model, Budget(steps=300), measure=False)
    assert (starved.winnable, starved.witness) == ("unknown", None)
    assert "300 steps" in starved.reason


@pytest.mark.parametrize("amounts", [{"steps": 0}, {"seconds": -1}, {"seconds": float("nan")}])
def test_a_senseless_budget_is_refused(amounts):
    with pytest.raises(cp.LimitError, match="above 0"):
        Budget(**amounts)


def test_a_deadline_is_met_to_the_tick():
    text = game_text("goal > Immovable", "goal avatar > killSprite", f"{REACH}; Timeout limit=3 win=False")
    assert verdict_on(text, "A   g").solution_length == 4
    assert "every action was tried" in verdict_on(text, "A    g").reason


def test_waiting_for_a_spawner_is_not_taken_for_standing_still():
    text = game_text(
        "goal > Immovable; nest > SpawnPoint stype=egg cooldown=40; _egg > Flicker limit=0",
        "avatar egg > killAll stype=goal",
        REACH,
    )
    assert verdict_on(text, "A     nwg").solution_length == 41


def test_a_rare_outcome_of_chance_is_never_a_no():
    text = game_text(
        "goal > Immovable; nest > SpawnPoint stype=egg prob=0.000000001 total=1; _egg > Immovable",
        "egg avatar > killAll stype=goal",
        REACH,
    )
    verdict = verdict_on(text, "Anwg", Budget(steps=60_000), measure=False)
    assert verdict.winnable == "unknown"
    assert "some outcomes of chance allow a win" in verdict.reason


def test_the_rules_that_a_solution_needs_are_among_those_that_fired():
    game = TINY["toll"].text
    verdict = verdict_on(game, "Acctg")
    effects = {line: game.split("\n")[line - 1].split()[3] for line in verdict.rules_fired}
    assert list(effects.values()) == ["collectResource", "killIfHasLess", "killIfOtherHasMore"]
    assert [effects[line] for line in verdict.rules_needed] == ["collectResource", "killIfOtherHasMore"]
    assert (verdict.plan, verdict.replanning) == (None, None)


def test_with_chance_the_plan_and_a_replanning_player_meet_fresh_seeds():
    verdict = verdict_on(TINY["portal"].text, "Apwegwe")
    assert verdict.plan.episodes == 100
    assert 30 < verdict.plan.wins < 70
    assert 0 < verdict.replanning.wins < verdict.replanning.episodes


def test_the_search_policy_beats_a_random_player_without_seeing_the_seed():
    model, policy = cp.compile("paper", 1), SearchPolicy(steps=50_000)
    episodes = [model.run(policy=policy, seed=seed, ticks=200) for seed in range(6)]
    by_chance = [model.run(policy="random", seed=seed, ticks=200) for seed in range(6)]
    wins, lucky = (sum(each.states[-1].outcomes == (1,) for each in group) for group in (episodes, by_chance))
    assert wins > lucky
    assert len({each.actions[0] for each in episodes}) == 1


def test_digdug_as_a_model_wrote_it_cannot_be_won(shared):
    verdict = check_level(
        cp.compile(shared / "wild/SCM_4_GVGAI/digdug_qwq-32b_nonscm_ctx4.txt", 0), Budget(steps=999)
    )
    assert verdict.winnable == "no"
    assert "nothing can remove" in verdict.reason


@pytest.mark.parametrize(
    ("row", "winnable", "words"),
    [
        ("w.+.2..g.w", "yes", "found a win"),
        ("w...2..g.w", "no", "needs `key`, which is not in the level"),
        ("w.+.2.wgww", "no", "to reach `goal`, which is walled off"),
        ("ww+w2..g.w", "no", "to reach `key`, which is walled off"),
    ],
)
def test_zelda_needs_its_key_and_a_way_to_the_door(shared, row, winnable, words):
    level = "\n".join(["wwwwwwwwww", "wA...1.www", "w.w..3.w.w", row, "wwwwwwwwww"])
    model = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt").with_level_text(level)
    verdict = check_level(model, STEPS, measure=False)
    assert verdict.winnable == winnable
    assert words in verdict.reason


def test_each_of_two_players_gets_a_verdict():
    text = game_text(
        "goal > Immovable",
        "goal avatar > killSprite",
        "SpriteCounter stype=goal win=True,False; Timeout limit=2 win=False,True",
    ).replace("BasicGame", "BasicGame no_players=2")
    near, far = (verdict_on(text, level, measure=False) for level in ("AA g", "AA    g"))
    assert [each.winnable for each in near.players] == ["yes", "yes"]
    assert (far.winnable, [each.winnable for each in far.players]) == ("yes", ["no", "yes"])
    for player, own in enumerate(near.players):
        assert cp.compile_text(text, "AA g").run(own.witness.actions).states[-1].outcomes[player] == 1


def test_a_check_can_start_from_any_state(cli):
    model = cp.compile_text(TINY["push"].text, "wwwwww\nwA   w\nwh b w\nw    w\nwwwwww")
    states = model.run(["RIGHT", "RIGHT", "DOWN"]).states
    witness, state = check_level(model, STEPS, state=states[2]).witness, states[2]
    for action in witness.actions:
        state = model.step(state, action, witness.seed)
    assert (state.outcomes, len(witness.actions)) == ((1,), 4)
    assert check_level(model, STEPS, state=state).reason == "it is already won"
    assert check_level(model, STEPS, state=states[3]).winnable == "no"
    assert "from state 1: winnable: yes" in cli("check", "heist", 0, "--actions", "UP*2", "--tick", 1).out
