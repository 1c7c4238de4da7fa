"""The instance graph, the masks and the chain between two worlds, against the running model."""

import random
import warnings

import networkx as nx
import numpy as np
import pytest

import counterplay as cp

BUNDLED = ["paper", "heist", "causeway", "embers", "orchard", "vigil"]
SHIPPED = ["zelda", "aliens", "sokoban", "portals"]


@pytest.fixture(params=BUNDLED + SHIPPED)
def model(request):
    if request.param in BUNDLED:
        return cp.compile(request.param)
    with warnings.catch_warnings(action="ignore"):
        return cp.compile(
            request.getfixturevalue("shared") / f"gvgai/games/gridphysics/{request.param}.txt", 0
        )


def random_interventions(episode, tick, rng, count):
    """Each with the node that it sets."""
    model, sprites = episode.model, episode.states[tick].sprites
    by_type = {}
    for sprite in sprites:
        by_type.setdefault(sprite.type, []).append(sprite)
    for _ in range(count):
        sprite, other = (rng.choice(rng.choice(list(by_type.values()))) for _ in range(2))
        line = rng.choice(model.game.rules).location.line
        target, value = rng.choice(
            [
                (f"{sprite.name}.alive", "false"),
                (f"{sprite.name}.position", f"{other.position[0]},{other.position[1]}"),
                (f"{sprite.name}.position", f"{other.position[0]},{other.position[1]}"),
                ("action", rng.choice(model.actions[0])),
                (f"rule.{line}", "off"),
            ]
        )
        try:
            yield f"{target}@{tick}", episode.counterfactual([f"{target}={value}@{tick}"])
        except cp.InterventionError:
            continue


def changed_nodes(graph, other):
    history = other._history()
    for tick in range(graph.graph["start"], min(graph.graph["stop"], history.last) + 1):
        values = {
            history.label(each): history.shown(each, value) for each, value in history.values(tick).items()
        }
        for node, data in graph.nodes(data=True):
            if data["tick"] == tick and not data["variable"].endswith(".noise"):
                absent = False if data["variable"].endswith(".alive") else None
                value = values.get(data["variable"], absent)
                if value != data["value"] and not (data["variable"] == "action" and value is None):
                    yield node


def check_descendants(model, seed, trials):
    episode, rng = model.run(policy="random", seed=seed, ticks=30), random.Random(seed)
    start = rng.randrange(max(len(episode.actions) - 3, 1))
    graph = episode.graph(start, min(start + 3, len(episode.actions)), possible=True)
    assert nx.is_directed_acyclic_graph(graph)
    changes = 0
    for node, other in random_interventions(episode, start, rng, trials):
        reached = {node} | (nx.descendants(graph, node) if node in graph else set())
        changed = set(changed_nodes(graph, other))
        assert changed <= reached, other.interventions
        assert len(reached) < len(graph)
        changes += len(changed)
    return changes


def test_nothing_outside_an_interventions_descendants_changes(model):
    assert check_descendants(model, seed=1, trials=12) > 0


def check_chains(model, seed, trials):
    episode, rng = model.run(policy="random", seed=seed, ticks=30), random.Random(seed)
    partings = 0
    for node, other in random_interventions(episode, len(episode.actions) // 3, rng, trials):
        found = episode.divergence(other)
        if found.tick is None:
            assert [each.sprites for each in episode.states] == [each.sprites for each in other.states]
            continue
        partings += 1
        assert episode.states[: found.tick] == other.states[: found.tick]
        assert episode.states[found.tick] != other.states[found.tick]
        assert f"{found.chain[0].variable}@{found.chain[0].tick}" == node, found
        assert found.chain[0].intervened
        assert [link.tick for link in found.chain] == sorted(link.tick for link in found.chain)
    return partings


def test_the_chain_between_two_worlds_starts_at_the_intervention(model):
    assert check_chains(model, seed=2, trials=5) > 0


def test_traced_ticks_repeat_the_native_ones():
    held = ["spark.speed=0.5@0..", "avatar.health=3@2..6"]
    episode = cp.compile("embers").run(policy="random", seed=4, ticks=25, noise="gvgai").counterfactual(held)
    history = episode._history()
    assert any(sprite.type == "spark" for state in episode.states for sprite in state.sprites)
    for tick in range(2, 25):
        traced, native = history.trace(tick).state, episode.states[tick + 1].snapshot()
        for kind, group in native.groups.items():
            assert [each.values for each in traced.groups[kind]] == [each.values for each in group]


@pytest.fixture(scope="module")
def caught():
    """The avatar waits, and the enemy steps onto it in the second tick."""
    do = ["enemy#0.noise.direction=RIGHT@0", "enemy#0.noise.direction=RIGHT@1"]
    return cp.compile("paper").with_level_text("wwwwww\nwe Agw\nwwwwww").run(ticks=2, do=do)


def test_the_graph_has_only_the_collisions_that_happened(caught):
    graph = caught.graph()
    assert list(graph.pred["avatar#0.alive@1"]) == ["avatar#0.alive@0"]
    assert 11 in graph.edges["enemy#0.position@1", "avatar#0.alive@2"]["lines"]
    assert nx.has_path(graph, "enemy#0.noise@0", "outcome@2")
    assert not nx.has_path(graph, "enemy#0.noise@0", "outcome@1")
    assert graph.nodes["enemy#0.position@1"]["value"] == (2, 1)
    assert caught.graph(possible=True).has_edge("enemy#0.position@0", "avatar#0.alive@1")


def test_an_intervention_cuts_its_nodes_edges(caught):
    graph = caught.counterfactual(["enemy#0.position=1,1@1"]).graph()
    assert graph.nodes["enemy#0.position@1"]["intervened"]
    assert not graph.pred["enemy#0.position@1"]


@pytest.mark.parametrize(
    ("by", "exact", "source", "target"),
    [
        ("variable", True, "enemy#0.position", "avatar#0.alive"),
        ("sprite", True, "enemy#0", "avatar#0"),
        ("sprite", False, "enemy#0", "avatar#0"),
        ("type", True, "enemy.position", "avatar.alive"),
        ("type", False, "enemy.position", "avatar.alive"),
    ],
)
def test_masks_show_the_tick_of_the_collision(caught, by, exact, source, target):
    masks = caught.masks(by=by, exact=exact)
    assert [mask[masks.names.index(source), masks.names.index(target)] for mask in masks] == [False, True]


def test_a_mask_names_every_variable_that_changes(model):
    episode = model.run(policy="random", seed=3, ticks=6)
    masks, history = episode.masks(by="variable"), episode._history()
    for tick, mask in zip(masks.ticks, masks, strict=True):
        before, after = history.values(tick), history.values(tick + 1)
        changed = {
            history.label(each) for each in before.keys() & after.keys() if before[each] != after[each]
        }
        assert changed - {"action"} <= {masks.names[each] for each in np.flatnonzero(mask.any(axis=0))}


def test_bad_ranges_and_grains_are_refused(caught):
    with pytest.raises(cp.InterventionError, match="states 0 to 2, not 1 to 5"):
        caught.graph(1, 5)
    with pytest.raises(cp.InterventionError, match="choose from type, sprite, variable"):
        caught.masks(by="cell")
    with pytest.raises(cp.InterventionError, match="always exact"):
        caught.masks(by="variable", exact=False)
    with pytest.raises(cp.CounterplayError, match="another game or level"):
        caught.divergence(cp.compile("paper").run(["NIL"]))


def test_a_huge_range_is_refused_at_once():
    level = "\n".join(["A" + "w" * 39, *["w" * 40] * 20, "g" + "w" * 39])
    with pytest.raises(cp.LimitError, match="shorter range"):
        cp.compile("paper").with_level_text(level).run(ticks=2000).graph()
