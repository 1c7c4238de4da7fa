"""A parameter that is set from the start is the same as one that is written in the text."""

import os
import pickle
import random
import re

import numpy as np
import pytest
from generated import wild_game, wild_level
from recordings import GVGAI, recorded_games

import counterplay as cp
from counterplay.engine.checks import values_of
from counterplay.engine.parameters import parameter_of, settable_on, under
from counterplay.ir.verifier import verify
from counterplay.mechanisms import parameters

GAME = """BasicGame
    SpriteSet
        enemy > RandomNPC cooldown=2
            slow > cooldown=5
            quick > cons=2
        nest > SpawnPoint stype=egg prob=0.2
        egg > Flicker limit=3
        gem > Resource limit=9
        avatar > MovingAvatar
    InteractionSet
        enemy wall > stepBack
        avatar wall > stepBack
        gem avatar > collectResource scoreChange=1
    LevelMapping
        s > slow
        q > quick
        n > nest
        g > gem
    TerminationSet
        Timeout limit=40 win=False
"""
LEVEL = "wwwwwwwww\nwAggg..nw\nw.s...q.w\nw..q....w\nwwwwwwwww".replace(".", " ")
RIGHT = ["RIGHT"] * 3
FATAL = ("singleton", "is_resource", "repeating")
"""These often end a game in an error, which would hide what the others do."""


@pytest.fixture(scope="module")
def model():
    return cp.compile_text(GAME, LEVEL)


def seen(episode):
    return [(state.sprites, state.scores, state.outcomes, state.counters) for state in episode.states]


def path(episode, name):
    return [next(each.position for each in state.sprites if each.name == name) for state in episode.states]


def births(episode):
    return sorted({each.name for state in episode.states for each in state.sprites if each.type == "egg"})


def with_value(text, line, name, value):
    """The text, with a parameter written at the end of a line."""
    lines = text.splitlines()
    kept = re.sub(rf"\s{name}=\S*", "", lines[line - 1].partition("#")[0])
    lines[line - 1] = f"{kept} {name}={value}"
    return "\n".join(lines)


def other_value(declared, start, rng):
    sort = parameters.holds(declared)
    if sort is bool:
        return str(start).lower().partition(",")[0] != "true"
    if declared.name == "physicstype":
        return 1 - start
    if declared.name == "hMult":
        return 1.5 if start != 1.5 else 2.0
    if sort is int or declared.kind.name == "WHOLE_REAL":
        return rng.choice([each for each in (0, 1, 2, 3, 7) if str(each) != str(start)])
    return rng.choice([each for each in (0.3, 0.7, 1.0, 1.5) if each != start])


def candidates(model):
    """Each parameter of a line that no other inherits from, with the line."""
    game = model.game
    lines = {
        name: each for name, each in game.types.items() if each.family[-1] == name and each.location.line
    }
    possible = model.compiled.descent.reachable(each.kind for each in model.placements)
    lines = {name: each for name, each in lines.items() if name in possible}
    lines |= {f"rule.{each.location.line}": each for each in game.rules}
    lines |= {f"terminal.{index}": each for index, each in enumerate(game.terminations)}
    for owner, line in lines.items():
        for name in settable_on(line):
            found = parameter_of(model, f"{owner}.{name}")
            # A variable that is held differs from one that only starts there, if the rules write it.
            is_parameter = found and (not found.is_variable or name == "gravity")
            if is_parameter and (game.counters or not name.startswith("counter")):
                yield f"{owner}.{name}", line.location.line, found


def outcome_of(play):
    try:
        return seen(play())
    except cp.PlayError as error:
        return re.search(r"error: (.*)", str(error))[1]


def assert_as_if_written(model, rng, count, ticks=60):
    """Many at once, since each set of them costs a compilation."""
    text, do = model.game.text, []

    def choose(target, line, found):
        value = other_value(found.declared, next(iter(found.written.values())), rng)
        do.append(f"{target}={value}@0..")
        # GVGAI drops a counter's list unless it has a comma.
        comma = "," * found.declared.name.startswith("counter")
        return with_value(text, line, found.declared.name, f"{value}{comma}")

    # A value that is compiled in can leave a type that nothing creates, so it comes first.
    compiled = [each for each in candidates(model) if each[2].shapes_the_start]
    if compiled and rng.random() < 0.25:
        text = choose(*rng.choice(compiled))
    others = [each for each in candidates(under(model, do)) if not each[2].shapes_the_start]
    for each in rng.sample(others, min(count, len(others))):
        if each[2].declared.name not in FATAL or rng.random() < 0.2:
            text = choose(*each)
    verify(under(model.plain, do).program)
    for seed, noise in enumerate(("keyed", "keyed", "gvgai")):
        actions = [tuple(map(rng.choice, model.actions)) for _ in range(ticks)]
        options = {"seed": seed, "noise": noise}
        written = outcome_of(
            lambda: cp.compile_text(text, model.level.text, lenient=True).run(actions, **options)  # noqa: B023
        )
        assert outcome_of(lambda: model.run(actions, do=do, **options)) == written, do  # noqa: B023


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("name", recorded_games()[:: 1 if os.environ.get("COUNTERPLAY_ALL_GAMES") else 3])
def test_setting_from_the_start_is_editing_the_text(shared, name):
    """Each game is compiled twice more for this, so all of them take minutes: see CONTRIBUTING.md."""
    model = cp.compile(GVGAI / "games" / f"{name}.txt", 0, lenient=True)
    assert_as_if_written(model, random.Random(name), 16)


def check_wild_game(seed):
    """Whether the level could be built, and so was compared."""
    rng = random.Random(seed)
    rules = cp.compile_text(wild_game(rng), lenient=True)
    try:
        model = rules.with_level_text(wild_level(rng, rules.players))
        assert_as_if_written(model, rng, 150, ticks=10)
    except (cp.VgdlError, cp.PlayError):
        return False
    return True


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_so_it_is_for_every_class_effect_and_termination():
    assert sum(map(check_wild_game, range(12))) >= 6


@pytest.mark.parametrize(
    ("do", "old", "new"),
    [
        ("nest.prob=0.9@0..", "prob=0.2", "prob=0.9"),
        ("nest.prob*=0@0..", "prob=0.2", "prob=0"),
        ("egg.limit+=4@0..", "limit=3", "limit=7"),
        ("slow.cooldown=0@0..", "cooldown=5", "cooldown=0"),
        ("rule.13.scoreChange=-5@0..", "scoreChange=1", "scoreChange=-5"),
        ("terminal.0.limit=9@0..", "limit=40", "limit=9"),
        ("terminal.0.win=true@0..", "win=False", "win=True"),
        ("gem.limit=2@0..", "limit=9", "limit=2"),
        ("avatar.healthPoints=4@0..", "> MovingAvatar", "> MovingAvatar healthPoints=4"),
        ("egg.singleton=true@0..", "limit=3", "limit=3 singleton=True"),
    ],
)
def test_each_sort_of_parameter(model, do, old, new):
    written = cp.compile_text(GAME.replace(old, new), LEVEL).run(RIGHT, seed=4, ticks=50)
    plain = model.run(RIGHT, seed=4, ticks=50)
    assert seen(model.run(RIGHT, seed=4, ticks=50, do=do)) == seen(written) != seen(plain)
    other = plain.counterfactual(do)
    assert seen(other) == seen(written)
    assert plain.divergence(other).tick is not None


def health(episode):
    return {
        each.name: each.health for state in episode.states for each in state.sprites if each.type == "egg"
    }


def test_a_parameter_that_is_read_at_birth_reaches_those_born_in_its_range(model):
    episode = model.run(seed=4, ticks=39, do="egg.healthPoints=7@10..25")
    born = {name: int(name.rpartition(":")[2]) for name in health(episode)}
    assert health(episode) == {name: 7 * (10 <= tick < 25) for name, tick in born.items()}
    assert set(health(episode).values()) == {0, 7}


def test_starting_values_combine_for_a_type_and_for_one_sprite(model):
    do = ["quick#1.healthPoints=9@0..", "quick#0.healthPoints=2@0..", "enemy.maxHealthPoints=5@0.."]
    first = model.run(ticks=1, do=do).states[0]
    found = {each.name: each.health for each in first.sprites if each.type in ("slow", "quick")}
    assert found == {"slow#0": 0, "quick#0": 2, "quick#1": 5}


def test_a_drawn_starting_value_is_the_parameter_of_each_sprite(model):
    drawn = set()
    for seed in range(8):
        episode = model.run(seed=seed, ticks=1, do="enemy.healthPoints~uniform(1,9)@0..")
        first = episode.states[0]
        for each in (each for each in first.sprites if each.type == "quick"):
            sprite, _ = episode.model.targets.split(f"{each.name}.health")
            assert values_of(first, sprite, "healthPoints") == [each.health]
            drawn.add(each.health)
    assert len(drawn) > 4


def test_a_limit_a_singleton_and_a_rule_change_in_mid_episode(model):
    assert model.run(RIGHT, ticks=5, do="gem.limit=1@1..").states[-1].scores == (1,)
    assert model.run(RIGHT, ticks=5, do="rule.13.enabled=false@2..").states[-1].scores == (2,)
    eggs = [
        [sum(each.type == "egg" for each in state.sprites) for state in episode.states[15:]]
        for episode in (
            model.run(ticks=39, do=["nest.prob=1@0..", *more]) for more in ([], ["egg.singleton=true@9.."])
        )
    ]
    assert (min(eggs[0]) > 1, max(eggs[1])) == (True, 1)


def test_a_singleton_from_the_start_may_end_and_be_drawn(model):
    written = cp.compile_text(GAME.replace("cons=2", "cons=2 singleton=True"), LEVEL).run(ticks=9)
    assert seen(model.run(ticks=9, do="quick.singleton=true@0..5")) == seen(written)
    nested = cp.compile_text(GAME.replace("g > gem", "g > gem\n        e > egg"), LEVEL.replace("Ag", "Ae"))

    def most_eggs(do, seed=0):
        states = nested.run(seed=seed, ticks=12, do=["nest.prob=1@0..", do]).states
        return [
            max(sum(each.type == "egg" for each in state.sprites) for state in part)
            for part in (states[:6], states[6:])
        ]

    assert most_eggs("egg.singleton=true@0..5") == [1, most_eggs("egg.singleton=false@1..")[1]] != [1, 1]
    assert {most_eggs("egg.singleton~random@0..", seed)[1] == 1 for seed in range(8)} == {True, False}


def test_a_rule_repeats_as_often_as_a_text_could_say():
    model = cp.compile_text(
        GAME.replace("gem avatar > collectResource", "avatar gem > addHealthPoints"), LEVEL
    )
    once = model.run(RIGHT).states[-1].scores[0]
    assert model.run(RIGHT, do=["rule.13.repeat=3@0..", "rule.13.repeat*=4@0.."]).states[-1].scores == (
        12 * once,
    )
    drawn = {
        model.run(RIGHT, seed, do="rule.13.repeat~uniform(9,10)@0..").states[-1].scores for seed in range(8)
    }
    assert drawn == {(9 * once,), (10 * once,)} != {(0,)}


def test_a_twin_rule_is_switched_for_a_range_or_by_a_draw_and_the_other_keeps_its_luck():
    rules = "enemy wall > stepBack\n        slow gem > flipDirection\n        slow gem > flipDirection"
    model = cp.compile_text(GAME.replace("enemy wall > stepBack", rules), LEVEL)
    for when in ("=false@0..20", "~random@0.."):
        assert not under(model, f"rule.12.enabled{when}").compiled.variant.written
    switched = model.run(ticks=30, do="rule.12.enabled=false@0..20")
    assert seen(switched) == seen(model.run(ticks=30, do="rule.12=off@0..20"))


@pytest.mark.parametrize("dialect", ["py-vgdl", "infer-vgdl"])
def test_singleton_is_data_in_the_python_dialects(dialect):
    text = GAME.replace("prob=0.2", "prob=1").replace("cons=2", "\n        wall > Immovable")
    text = text.replace("g > gem", "g > gem\n        A > avatar")
    model, written = (
        cp.compile_text(each, LEVEL, dialect=dialect, lenient=True)
        for each in (text, text.replace("limit=3", "limit=3 singleton=True"))
    )
    assert not under(model, "egg.singleton=true@0..").compiled.variant.written
    assert seen(model.run(ticks=20, do="egg.singleton=true@0..")) == seen(written.run(ticks=20))
    assert seen(model.run(ticks=20, do="egg.singleton=false@0..")) == seen(model.run(ticks=20))
    states = model.run(ticks=20, do="egg.singleton=true@9..").states
    eggs = [sum(each.type == "egg" for each in state.sprites) for state in states]
    assert (max(eggs[:9]) > 1, max(eggs[14:])) == (True, 1)


def test_starting_values_and_limits_differ_between_the_worlds_of_a_batch(model):
    do = ["gem.limit~uniform(1,3)@0..", "avatar.healthPoints~uniform(5,6)@0.."]
    batch = model.batch(40, do=do)
    for _ in RIGHT:
        batch.step(np.full(40, model.actions[0].index("RIGHT")))
    states = [batch.state(index) for index in range(40)]
    assert {each.scores[0] for each in states} == {1, 2, 3}
    assert {each.avatars[0].health for each in states} == {5, 6}
    assert states[7] == model.run(RIGHT, batch.seeds[7], do=do).states[-1]


def test_no_bystander_drifts(model):
    for noise in ("keyed", "gvgai"):
        plain = model.run(seed=1, ticks=30, noise=noise)
        other = plain.counterfactual(["quick#0.cooldown=7@3..", "nest.prob=0.6@0.."])
        assert path(other, "quick#0") != path(plain, "quick#0")
        assert [path(other, name) for name in ("slow#0", "quick#1")] == [
            path(plain, name) for name in ("slow#0", "quick#1")
        ]
        assert set(births(other)) > set(births(plain))


def test_a_parameter_goes_back_when_its_range_ends(model):
    episode = model.run(ticks=20, do=["nest.prob=0@0..", "nest.prob=1@5..7"])
    assert births(episode) == [f"nest#0/egg:{tick}" for tick in (5, 6, 7)]
    assert model.run(RIGHT, do="rule.13.scoreChange=10@1").states[-1].scores == (12,)


def test_values_are_data(model):
    assert under(model, "nest.prob=0.1@0..") is under(model, ["nest#0.prob~uniform(0,1)@4..", "score=1@0"])
    assert under(model, "enemy.speed=2@0") is model


def test_a_batch_plays_as_a_run_does_and_each_world_has_its_own_value(model):
    do = [
        "nest.prob~uniform(0,1)@0..",
        "enemy.cooldown~uniform(1,4)@0..",
        "rule.13.scoreChange~uniform(1,99)@0..",
    ]
    batch = model.batch(16, seed=2, threads=2, do=do)
    for _ in range(20):
        batch.step(np.full(16, model.actions[0].index("RIGHT")))
    for index, seed in enumerate(batch.seeds):
        assert batch.state(index) == model.run(["RIGHT"] * 20, seed, do=do).states[-1]
    assert len({batch.state(index).scores for index in range(16)}) > 10


def test_a_step_sets_a_parameter_in_a_state_of_a_plain_episode(model):
    plain = model.run(seed=3, ticks=12)
    state = model.step(plain.states[10], "NIL", do="nest.prob=1@10")
    wanted = plain.counterfactual("nest.prob=1@10")
    assert state.sprites == wanted.states[11].sprites
    assert model.step(state, "NIL").sprites == wanted.states[12].sprites
    with pytest.raises(cp.InterventionError, match="was a constant up to this state"):
        model.step(model.step(plain.states[0], "NIL"), "NIL", do="nest.prob=1@1")


def test_it_is_a_node_and_a_symbol(model):
    do = ["nest.prob=0.5@0..", "rule.13.scoreChange=2@0.."]
    graph = model.graph(do=do)
    assert any("egg.alive" in child for node in graph if "nest.prob" in node for child in graph[node])
    assert any("score" in child for node in graph if "rule.13.scoreChange" in node for child in graph[node])
    assert "prob" in str(model.equations(do=do))
    assert "prob" not in str(model.equations())


def test_a_divergence_starts_at_the_parameter(model):
    plain = model.run(RIGHT, seed=3)
    chain = plain.divergence(plain.counterfactual("rule.13.scoreChange=4@1.."), "score").chain
    assert [link.variable for link in chain] == ["rule.13.scoreChange", "score"]
    plain = model.run(seed=3, ticks=4)
    chain = plain.divergence(plain.counterfactual("nest.prob=1@0..")).chain
    assert chain[0].variable == "nest#0.prob"


def test_a_datasets_truth_has_the_parameter(model, tmp_path):
    pytest.importorskip("pyarrow")
    from counterplay.rl.dataset import write_dataset

    dataset = write_dataset(model, tmp_path / "data", 100, do="nest.prob~uniform(0,1)@0..")
    drawn = dataset.table()["nest#0.prob@t"]
    assert drawn.between(0, 1).all()
    assert drawn.nunique() > 1
    assert "nest#0.prob@t" in dataset.graph()


def test_it_is_saved_explained_and_inferred(model, tmp_path):
    episode = model.run(RIGHT, seed=3, ticks=15, do="nest.prob=0.7@0..").counterfactual("egg.limit=9@2..")
    episode.save(tmp_path / "episode.json")
    again = cp.load_episode(tmp_path / "episode.json")
    assert again.states == episode.states
    assert again.model.run(ticks=15).states == model.run(ticks=15).states
    assert pickle.loads(pickle.dumps(episode.states[9])) == episode.states[9]
    assert episode.why("egg.count").chain
    assert seen(model.abduct(episode).sample(5)) == seen(episode)


def test_effects_take_parameters(model):
    assert model.effect("terminal.0.limit=10@0..", "length", episodes=20).difference.value == -30
    assert model.effect("avatar.healthPoints=3@0..", "avatar.health", episodes=20).difference.value == 3


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ("rule.11.prob=0.5@0..", "no number or truth value that the rules read"),
        ("rule.3.prob=0.5@0..", "there is no rule.3"),
        ("nest.stype=1@0..", "no number or truth value"),
        ("nest.shrinkfactor=1@0..", "no number or truth value"),
        ("enemy.cooldown=1.5@0..", "a whole number"),
        ("avatar.healthPoints=3@5..", "read only as each avatar is born"),
        ("slow#0.singleton=true@0..", "whole type"),
        ("rule.13.scoreChange=1,2@0..", "give one value"),
        ("avatar.mass=0@0..", "so extreme"),
        ("slow.hMult=0@0..", "less than a pixel high"),
        ("rule.13.repeat=1000@0..", "up to 100 times"),
        ("quick.singleton~random@0..", "starts with 1 or 2 of quick"),
        ("slow.wMult~uniform(0.5,2)@0..", "cannot be drawn in state 0"),
    ],
)
def test_what_cannot_be_set_is_refused(model, do, message):
    with pytest.raises(cp.InterventionError, match=message):
        model.run(ticks=10, do=do)
