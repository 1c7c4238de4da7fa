import random

import numpy as np
import pytest
from recordings import GVGAI, episodes
from scipy.stats import chi2_contingency

import counterplay as cp
from counterplay.engine.policies import random_policy

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

GAMES = [
    *("paper", "causeway", "embers", "heist", "orchard", "vigil", "2player/aliens", "contphysics/lander"),
    *(f"gridphysics/{name}" for name in ("aliens", "zelda", "portals", "survivezombies")),
]
MODES = ["keyed", "gvgai"]


@pytest.fixture
def game(request):
    def compiled(name):
        if "/" not in name:
            return cp.compile(name)
        return cp.compile(request.getfixturevalue("shared") / "gvgai" / "games" / f"{name}.txt", 0)

    return compiled


def paths(episode, keep):
    return [{s.name: s.position for s in state.sprites if keep(s)} for state in episode.states]


@pytest.mark.parametrize(
    "text", ["action.1=USE@4", "a#0.position=3,1.5@5", "a.speed=0.5@10..", "rule.12=off@0..9", "cell.3,1=@@0"]
)
def test_the_text_form_round_trips(text):
    assert str(cp.Intervention.parse(text)) == text
    assert cp.Intervention.parse(f" {text.replace('=', ' = ')} ") == cp.Intervention.parse(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("enemy.speed=1", "TARGET=VALUE@WHEN"),
        ("enemi.speed=1@0", "did you mean enemy"),
        ("enemy#1.alive=false@0", "only enemy#0"),
        ("enemy.cooldwn=2@0", "not a variable of enemy"),
        ("enemy.alive=maybe@0", "true or false"),
        ("enemy.speed=-1@0", "0 or more"),
        ("avatar.position=9,1@0", "columns 0 to 6"),
        ("action=JUMP@0", "UP, LEFT"),
        ("action=UP@2", "actions 0 to 1"),
        ("score=1@3", "states 0 to 2"),
        ("rule.2=off@0", "9, 10, 11"),
        ("cell.1,2=?@0", "choose from"),
        ("enemy#0/goal:1.alive=false@2", "is born"),
        ("enemy#0.noise.direction=BACK@0", "UP, LEFT"),
    ],
)
def test_bad_interventions_are_refused_with_the_choices(text, message):
    with pytest.raises(cp.InterventionError, match=message):
        cp.compile("paper", 1).run(["NIL", "NIL"], do=[text])


def test_each_sort_of_intervention_acts():
    model = cp.compile("paper", 1)

    def walk(*do):
        episode = model.run(["RIGHT"] * 6, do=["enemy.alive=false@0", *do])
        return [state.avatars[0].position[0] for state in episode.states]

    assert walk() == [1, 2, 3, 4, 5, 5, 5]
    assert walk("action=LEFT@1") == [1, 2, 1, 2, 3, 4, 5]
    assert walk("avatar#0.position=1,1@2") == [1, 2, 1, 2, 3, 4, 5]
    assert walk("avatar#0.position=1,1@2..4") == [1, 2, 1, 1, 1, 2, 3]
    assert walk("cell.3,1=w@0") == [1, 2, 2, 2, 2, 2, 2]
    assert walk("cell.3,1=w@0", "cell.3,1/wall:0.alive=false@3") == [1, 2, 2, 2, 3, 4, 5]
    assert walk("cell.3,1=w@0", "rule.9=off@0..2") == [1, 2, 3, 4, 5, 5, 5]
    assert walk("wall#0.position=3,1@1") == [1, 2, 2, 2, 2, 2, 2]
    assert walk("rule.9=off@0..1", "rule.9=off@1..") == [1, 2, 3, 4, 5, 6, 7]


def test_a_held_value_blocks_the_rules_and_the_dead_stay_dead():
    model, collide = cp.compile("paper", 0), ["enemy.position=2,1@0.."]
    assert model.run(["RIGHT"], do=collide).states[-1].outcomes == (0,)
    assert model.run(["RIGHT"] * 2, do=[*collide, "avatar.alive=true@0.."]).states[-1].outcomes == (1,)
    with pytest.raises(cp.InterventionError, match="is gone"):
        model.run(ticks=3, do=["enemy#0.alive=false@0", "enemy#0.alive=true@2"])


@pytest.mark.parametrize("noise", MODES)
@pytest.mark.parametrize("name", GAMES)
def test_what_changes_nothing_reproduces_the_episode_and_the_past_never_changes(game, name, noise):
    model, choose = game(name), random.Random(name)
    episode = model.run(policy="random", seed=5, noise=noise, ticks=24)
    states = list(episode.states)
    assert episode.counterfactual([]).states == states
    tick = choose.randrange(len(states) - 1)
    s = choose.choice([each for each in states[tick].sprites if each.speed] or states[tick].sprites)
    same = {"position": s.position, "orientation": s.orientation, "speed": s.speed, "alive": True}
    do = [cp.Intervention(f"{s.name}.{field}", value, tick) for field, value in same.items()]
    do += [f"{draw}={value}@{tick}" for draw, value in list(episode.noise.at(tick).items())[:3]]
    assert episode.counterfactual(do).states == states
    other = episode.counterfactual([f"{s.name}.alive=false@{tick}"])
    assert other.states[:tick] == states[:tick]
    assert s.name not in {each.name for each in other.states[tick].sprites}
    start = episode.counterfactual(do).states[tick]
    assert model.step(start, episode.actions[tick], noise=episode.noise) == states[tick + 1]


@pytest.mark.parametrize("name", GAMES[:6])
def test_nothing_outside_the_descendants_changes(game, name):
    import networkx

    model = game(name)
    episode, graph = model.run(policy="random", seed=2, ticks=30), networkx.DiGraph()
    graph.add_edges_from((a.partition("@")[0], b.partition("@")[0]) for a, b in model.graph().edges)
    for kind in {s.type for s in episode.states[0].sprites}:
        other = episode.counterfactual([f"{kind}.speed=0.001@0"])
        reached = networkx.descendants(graph, f"{kind}.speed") if f"{kind}.speed" in graph else set()

        def is_outside(s, reached=reached):
            return not reached & {f"{s.type}.position", f"{s.type}.alive"}

        assert all(a == b for a, b in zip(paths(episode, is_outside), paths(other, is_outside), strict=False))


@pytest.mark.parametrize("noise", MODES)
def test_no_bystander_drifts_in_portals(game, noise):
    episode = game("gridphysics/portals").run(ticks=150, seed=3, noise=noise, do=["avatar.alive=true@0.."])
    other = episode.counterfactual(["random#0.alive=false@0"])
    kept = paths(other, lambda s: s.type == "random")
    assert kept == paths(episode, lambda s: s.type == "random" and s.name != "random#0")
    assert kept[0] != kept[-1]


@pytest.mark.parametrize("noise", MODES)
def test_the_other_aliens_drop_the_same_bombs(game, noise):
    episode = game("gridphysics/aliens").run(ticks=400, seed=3, noise=noise, do=["avatar.alive=true@0.."])
    victim = next(s.name for s in episode.states[1].sprites if s.type.startswith("alien"))
    other = episode.counterfactual([f"{victim}.alive=false@1"])
    factual, changed = (set().union(*paths(each, lambda s: s.type == "bomb")) for each in (episode, other))
    assert changed == {name for name in factual if not name.startswith(f"{victim}/")}
    assert len(changed) > 5


def test_a_held_kill_takes_the_newborn_too(game):
    episode = game("gridphysics/aliens").run(ticks=100, do=["alien.alive=false@0..40"])
    counts = [len(each) for each in paths(episode, lambda s: s.type.startswith("alien"))]
    assert not any(counts[:41])
    assert counts[-1] > 0


def test_conditioned_noise_replays_a_recording_with_offered_draws(shared):
    header, lines = next(episodes("gridphysics/chase"))
    model = cp.compile(GVGAI / "games" / header["game"], GVGAI / "games" / header["level"])
    episode = model.run([line["actions"] for line in lines[1:]], header["seed"], "gvgai")
    assert episode.counterfactual(["score=0@0"]).noise == episode.noise


def test_keyed_noise_keeps_the_odds_by_a_test_that_a_biased_draw_fails():
    model = cp.compile("paper", 1)

    def tallies(noise, bias=lambda seed: ()):
        moves, outcomes = np.zeros(4), np.zeros(3)
        for seed in range(1500):
            spread = random.Random(seed).getrandbits(31)
            episode = model.run(
                ["NIL", "RIGHT", "DOWN", "RIGHT", "DOWN", "RIGHT", "RIGHT"], spread, noise, bias(seed)
            )
            outcomes[episode.states[-1].outcomes[0]] += 1
            moves[["UP", "LEFT", "DOWN", "RIGHT"].index(episode.noise["enemy#0.noise.direction", 0])] += 1
        return moves, outcomes[:2]

    reference = tallies("gvgai")
    assert all(chi2_contingency(pair).pvalue > 0.01 for pair in zip(reference, tallies("keyed"), strict=True))
    biased = tallies("keyed", lambda seed: ["enemy#0.noise.direction=LEFT@0..2"] * (seed % 5 == 0))
    assert chi2_contingency([reference[0], biased[0]]).pvalue < 0.001


def test_a_batch_under_interventions_plays_as_single_runs_do():
    model, do = cp.compile("embers"), ["avatar.position=3,3@2", "action=UP@3..4"]
    batch = model.batch(3, do=do)
    for _ in range(6):
        batch.step([0, 0, 0])
    for index, seed in enumerate(batch.seeds):
        assert batch.state(index) == model.run([model.actions[0][0]] * 6, seed, do=do).states[-1]


def test_policies_play_alike_in_every_form_and_react_once_the_worlds_part():
    class Batched:
        def act(self, batch):
            return [batch.model.actions[0].index(random_policy(batch.state(i))) for i in range(len(batch))]

    model = cp.compile("paper", 1)
    episode = model.run(policy="random", seed=3)
    for policy in (lambda state: random_policy(state), Batched()):
        assert model.run(policy=policy, seed=3).actions == episode.actions
        assert model.effect("enemy.speed=0.001@0..", "length", policy, 20, ticks=20) == model.effect(
            "enemy.speed=0.001@0..", "length", "random", 20, ticks=20
        )
    other = episode.counterfactual("enemy.alive=false@4", policy=lambda state: "UP", ticks=7)
    assert other.actions == (*episode.actions[:4], "UP", "UP", "UP")


def test_a_type_with_a_slash_in_its_name_can_be_named():
    rules = """BasicGame
        SpriteSet
            nest/a > SpawnPoint stype=egg/b cooldown=2 total=1
            egg/b > Immovable
        InteractionSet
            avatar wall > stepBack
        LevelMapping
            n > nest/a
        TerminationSet
            Timeout limit=50
    """
    episode = cp.compile_text(rules, "An").run(ticks=5)
    (egg,) = (each.name for each in episode.states[-1].sprites if each.type == "egg/b")
    assert egg.startswith("nest/a#0/egg/b:")
    for do in ("nest/a#0.alive=false@0", f"{egg}.alive=false@4", "egg/b.alive=false@4"):
        assert "egg/b" not in [each.type for each in episode.counterfactual(do).states[-1].sprites]
    assert episode.why(f"{egg}.alive").value is True


def test_a_held_difference_is_traced_to_where_it_starts():
    episode = cp.compile("heist").run(policy="random", seed=1)
    parting = episode.divergence(episode.counterfactual("pacer#0.position=5,1@3.."))
    assert (parting.tick, parting.chain[0].tick, parting.chain[0].intervened) == (3, 3, True)


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda model: model.run("RIGHT,UP"), r"such as \['RIGHT', 'UP'\]"),
        (lambda model: model.run(policy="search"), "SearchPolicy"),
        (lambda model: model.run().save("episode.gif"), "Save it as .json"),
        (lambda model: cp.compile(model.game.text), "use compile_text"),
    ],
)
def test_a_likely_slip_gets_advice(slip, advice):
    with pytest.raises(cp.CounterplayError, match=advice):
        slip(cp.compile("paper"))
