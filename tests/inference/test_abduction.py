import itertools
import json
import math
import random
import re
import sys
from collections import defaultdict

import pytest
from generated import random_game, random_grid_game

import counterplay as cp
from counterplay.inference.abduction import filtering
from counterplay.inference.abduction.traces import Frame
from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Evaluator

CROWD = """BasicGame
  SpriteSet
    avatar > MovingAvatar
    enemy > RandomNPC {}
  InteractionSet
    enemy wall > stepBack
    enemy enemy > stepBack
    avatar enemy > killSprite
  LevelMapping
    e > enemy
  TerminationSet
    SpriteCounter stype=avatar limit=0 win=False
"""
LEVEL = "wwwww\nwe ew\nwwwww\nwA  w"
SEEDS = range(6)
WAYS = ("UP", "LEFT", "DOWN", "RIGHT")


def seen(episode):
    return [Frame.of(state) for state in episode.states]


@pytest.mark.parametrize("quick", [300, 0], ids=["at once", "after loose passes"])
@pytest.mark.parametrize(("parameters", "ticks"), [("", 2), ("cons=3 cooldown=2", 4)])
def test_the_posterior_equals_exact_enumeration(monkeypatch, quick, parameters, ticks):
    monkeypatch.setattr(filtering, "_QUICK_CASES", quick)
    model = cp.compile_text(CROWD.format(parameters), LEVEL)
    draws, worlds = list(model.run(ticks=ticks).noise), {}
    for ways in itertools.product(WAYS, repeat=len(draws)):
        do = [f"{name}={way}@{tick}" for (name, tick), way in zip(draws, ways, strict=True)]
        episode = model.run(ticks=ticks, do=do)
        worlds.setdefault(repr(seen(episode)), []).append(episode)
    assert len(worlds) > 1
    for fitting in worlds.values():
        posterior = model.abduct((fitting[0].states, fitting[0].actions))
        assert math.exp(posterior.log_likelihood) == pytest.approx(len(fitting) / 4 ** len(draws))
    fitting, do = max(worlds.values(), key=len), ["cell.1,2=@0"]
    exact = sum(each.counterfactual(do).states[-1].outcomes == (0,) for each in fitting) / len(fitting)
    posterior = model.abduct((fitting[0].states, fitting[0].actions))
    assert posterior.counterfactual(do, samples=600).outcomes[0]["lost"].value == pytest.approx(
        exact, abs=3.5 * math.sqrt(exact * (1 - exact) / 600)
    )
    assert all(seen(posterior.sample(seed)) == seen(fitting[0]) for seed in range(20))


class Scripted(Evaluator):
    """Takes its draws from a list, and notes what else each could have been."""

    def draw(self, draw, offers):
        site = draw.site
        if site.law is ir.Law.FLIP:
            options = [(False, 1 - site.probability), (True, site.probability)]
        else:
            values = [value for value, _ in offers] if site.law is ir.Law.OFFERED else range(site.options)
            options = [(value, 1 / len(values)) for value in values] or [(-1, 1)]
        if self.address(draw) not in self.made:
            index = self.script[len(self.made)] if len(self.made) < len(self.script) else 0
            self.made[self.address(draw)] = index, len(options)
            self.chance *= options[index][1]
        return options[self.made[self.address(draw)][0]][0]


def looks(rows, scores):
    return repr((sorted(rows, key=lambda row: row[0]), scores))


def enumerated(model, ticks, most=3000):
    """The chance of each sequence of looks, from the evaluator alone. None if there are too many."""
    chances, pending, start = defaultdict(float), [()], model.run().states[0].snapshot()
    for _ in range(most):
        if not pending:
            return chances
        run = Scripted(model.program, start.copy(), model.arena.routes)
        run.script, run.made, run.chance, history = pending.pop(), {}, 1.0, []
        while len(history) < ticks and not run.state.world.values["ended"]:
            run.tick([0])
            rows = [
                (kind, *(each.values[name] for name in ("position", "health", "speed")), facing(each))
                for kind, group in run.state.groups.items()
                if model.program.kinds[kind].is_sprite
                for each in group
                if each.values["alive"]
            ]
            history.append(looks(rows, run.state.world.values["score.0"]))
        chances[tuple(history)] += run.chance
        made = list(run.made.values())
        for place in range(len(run.script), len(made)):
            pending += [(*(index for index, _ in made[:place]), other) for other in range(1, made[place][1])]
    return None


def facing(sprite):
    x, y = sprite.orientation if isinstance(sprite, cp.Sprite) else sprite.values["orientation"]
    return x + 0.0, y + 0.0


def history_of(episode):
    return tuple(
        looks([(s.type, (s.x, s.y), s.health, s.speed, facing(s)) for s in state.sprites], state.scores[0])
        for state in episode.states[1:]
    )


def one_event(generator, bystanders):
    """Three to six unseen sparks decide together what becomes of a lamp."""
    traps = generator.randint(3, 6)
    effect = generator.choice(
        [
            "lamp spark > killSprite scoreChange=1",
            f"lamp spark > subtractHealthPoints value=1 limit={6 - generator.randint(2, traps)}",
            "lamp spark > addTimer timer=1 ftype=killAll stype=lamp",
            "lamp spark > transformTo stype=ash",
            "lamp spark > spawn stype=ash prob=0.6",
            f"lamp spark > killIfOtherHasMore resource=ash limit=0 scoreChange={generator.randint(1, 3)}",
        ]
    )
    lines = ["BasicGame", "  SpriteSet", "    lamp > Immovable healthPoints=6", "    spark > Immovable"]
    lines += [
        "    ash > Resource singleton=True",
        "    walker > RandomNPC",
        "    trap > SpawnPoint stype=spark",
    ]
    lines += [
        f"      t{index} > cooldown=2 prob={generator.choice([0.2, 0.5, 0.7])}" for index in range(traps)
    ]
    lines += ["    avatar > MovingAvatar", "  InteractionSet", "    walker wall > stepBack", f"    {effect}"]
    lines += ["    spark trap > killSprite", "  LevelMapping", "    r > walker"]
    lines += [f"    L > lamp {' '.join(f't{index}' for index in range(traps))}"]
    pens = ["w" * 9, ("wr" * bystanders).ljust(9, "w"), "w" * 9]
    game = "\n".join([*lines, "  TerminationSet", "    Timeout limit=9 win=True"])
    return game, "\n".join(["wA L    w", *pens])


@pytest.mark.parametrize("seed", range(12))
def test_draws_that_decide_one_event_together_equal_enumeration(seed):
    game, level = one_event(random.Random(seed), 0)
    alone = cp.compile_text(game, level)
    crowded = alone.with_level_text(one_event(random.Random(seed), 4)[1])
    chances = enumerated(alone, 1)
    assert sum(chances.values()) == pytest.approx(1)
    for luck in range(12):
        # Penned walkers have one look whatever they draw, so they leave the likelihood as it is.
        exact = chances[history_of(alone.run(ticks=1, seed=luck))]
        for model in (alone, crowded):
            episode = model.run(ticks=1, seed=luck)
            posterior = model.abduct((episode.states, episode.actions))
            assert math.exp(posterior.log_likelihood) == pytest.approx(exact)
            assert all(history_of(posterior.sample(each)) == history_of(episode) for each in range(5))


def test_unseen_sparks_have_their_exact_posterior():
    game, level = one_event(random.Random(0), 3)
    game = re.sub(r"prob=\S+", "prob=0.3", re.sub(r"lamp spark > .*", "lamp spark > killSprite", game))
    model = cp.compile_text(game, level)
    episode = model.run(ticks=1, do="t1#0.noise.spawn=true@0")
    posterior = model.abduct((episode.states, episode.actions))
    traps = sum(name.startswith("t") for name, _ in episode.noise)
    share = sum(posterior.sample(seed).noise["t0#0.noise.spawn", 0] for seed in range(1500)) / 1500
    assert share == pytest.approx(0.3 / (1 - 0.7**traps), abs=0.04)


def playable(make, seed, level):
    generator = random.Random(seed)
    while True:
        try:
            model = cp.compile_text(make(generator), level(generator), lenient=True)
            model.run(policy="random", ticks=6)
        except cp.CounterplayError:
            continue
        return model


def tiny_level(generator):
    cells = generator.sample("Aaabbcdw    ", 12)
    return "\n".join("".join(cells[start : start + 4]) for start in (0, 4, 8))


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_likelihoods_of_generated_games_equal_enumeration(seed):
    for attempt in itertools.count():
        model = playable(random_grid_game, f"{seed} {attempt}", tiny_level)
        if (chances := enumerated(model, 2, 600)) and len(chances) > 1:
            break
    for luck in range(8):
        episode = model.run(ticks=2, seed=luck)
        posterior = model.abduct((episode.states, episode.actions))
        assert math.exp(posterior.log_likelihood) == pytest.approx(chances[history_of(episode)])


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_an_episode_of_any_game_is_accepted_with_its_interventions(seed):
    model = playable(random_game, seed, tiny_level)
    for do in ((), ("a.speed=0.5@1..3", "cell.1,1=b@2", "c.alive=false@1..2", "score=4@2")):
        try:
            episode = model.run(policy="random", ticks=6, do=do)
        except cp.CounterplayError:
            continue
        posterior = model.abduct(episode)
        assert all(history_of(posterior.sample(each)) == history_of(episode) for each in range(5))


def test_twice_the_independent_walkers_take_twice_the_calls():
    """Calls are counted, since time would vary."""

    def calls(walkers):
        rows = ["A", "", *[" e " * walkers, "", ""] * 2, "w"]
        model = cp.compile_text(CROWD.format(""), "\n".join(row.ljust(3 * walkers) for row in rows))
        episode, counter = model.run(ticks=1), itertools.count()
        model.abduct(episode)
        sys.setprofile(lambda *_: next(counter))
        try:
            model.abduct(episode)
        finally:
            sys.setprofile(None)
        return next(counter)

    assert calls(40) < 2.3 * calls(20)


def test_a_crowd_that_jostles_is_solved():
    level = "\n".join(
        ["w" * 10, *["w" + "e e e e "[row % 2 :][:7].ljust(8) + "w" for row in range(7)], "w" * 10, "wA"]
    )
    model = cp.compile_text(CROWD.format(""), level.replace("wA", "wA".ljust(10, "w")))
    episode = model.run(ticks=5)
    assert seen(model.abduct((episode.states, episode.actions)).sample(1)) == seen(episode)


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("name", ["zelda", "aliens", "portals"])
def test_samples_reproduce_a_recording_of_the_reference(shared, name, tmp_path):
    import lzma

    from counterplay.inference.abduction.traces import read_trace

    with lzma.open(shared / "gvgai" / "traces" / "gridphysics" / f"{name}.jsonl.xz", "rt") as file:
        header = json.loads(next(file))
        lines = list(itertools.islice(file, min(header["ticks"], 60) + 1))
    (trace := tmp_path / "trace.jsonl").write_text("{}\n" + "".join(lines))
    model = cp.compile(*(shared / "gvgai" / "games" / header[key] for key in ("game", "level")))
    assert seen(model.abduct(trace).sample(1)) == read_trace(trace)[0]


def test_an_impossible_trace_is_refused_at_its_first_impossible_tick(cli, tmp_path):
    trace = tmp_path / "seen.jsonl"
    cli("run", "paper", 1, "--policy", "random", "--seed", 3, "-o", trace)
    question = "whatif", "paper", 1, "--trace", trace, "--do", "enemy#0.alive=false@0", "--samples", 20
    assert json.loads(cli(*question, "--json").out)["distribution"]["outcomes"][0]["won"]["value"] == 1
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    next(row for row in lines[6]["set"] if row[1] == "enemy")[2] += 7
    trace.write_text("\n".join(map(json.dumps, lines)))
    refused = cli(*question)
    assert refused.status == 1
    assert "tick 5 is impossible" in refused.err
