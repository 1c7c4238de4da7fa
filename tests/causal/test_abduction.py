import itertools
import json
import math

import pytest

import counterplay as cp
from counterplay.causal.abduction import parts
from counterplay.causal.abduction.traces import Sight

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
WAYS = ("UP", "LEFT", "DOWN", "RIGHT")


def seen(episode):
    return [Sight.of(state) for state in episode.states]


@pytest.mark.parametrize("whole", [64, 0], ids=["whole ticks", "in parts"])
@pytest.mark.parametrize(("parameters", "ticks"), [("", 2), ("cons=3 cooldown=2", 4)])
def test_the_posterior_equals_exact_enumeration(monkeypatch, whole, parameters, ticks):
    monkeypatch.setattr(parts, "_ALL_AT_ONCE", whole)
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


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
@pytest.mark.parametrize("name", ["zelda", "aliens", "portals"])
def test_samples_reproduce_a_recording_of_the_reference(shared, name, tmp_path):
    import lzma

    from counterplay.causal.abduction.traces import read_trace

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
