"""Twins look alike to a passive watcher, so only an experiment can say which is being played."""

import random

import pytest

import counterplay as cp
from counterplay.learn import Learner, Recording
from counterplay.study.vgdl.templates import HORIZON, TEMPLATES
from counterplay.validate.learning import frame_of, recording_of

# By template, what each twin's theory must say, and the other's must not.
MARKS = {
    "untouched rule": ("avatar tile > killSprite", None),
    "coincidence": ("killAll stype=door", "door TIME > killSprite"),
}


def lines(findings):
    return [*findings.types, *findings.rules]


def set_ups(model):
    """The level as it is, without each of its types, and with the avatar in each free cell."""
    first = model.run().states[0]
    taken = {each.position for each in first.sprites}
    cells = [
        (x, y) for x in range(model.level.width) for y in range(model.level.height) if (x, y) not in taken
    ]
    removals = [
        f"{kind}.alive=false@0" for kind in sorted({each.type for each in first.sprites} - {"avatar", "wall"})
    ]
    return [[], *([each] for each in removals), *([f"avatar.position={x},{y}@0"] for x, y in cells)]


def experiment(learner, model):
    options = set_ups(model)
    if chosen := learner.experiment([frame_of(model.run(do=each).states[0]) for each in options]):
        episode = model.run(chosen[1], do=options[chosen[0]])
        learner.watch([Recording([frame_of(each) for each in episode.states], list(episode.actions))])
    return chosen


@pytest.mark.parametrize("template", MARKS)
def test_it_is_undecided_until_it_has_experimented(template):
    draft, passive = TEMPLATES[template](random.Random(1)), []
    for twin, rules in enumerate(draft.rules):
        model = cp.compile_text(rules.text(), draft.level)
        learner = Learner(model.actions[0])
        learner.watch(recording_of(model.run(["NIL"] * HORIZON, seed)) for seed in range(4))
        passive.append(learner.theory)
        findings = learner.findings()
        open_lines = "\n".join(text for each in lines(findings) for text in (each.line, *each.rivals))
        if template == "untouched rule":
            assert {"avatar", "tile"} in map(set, findings.unknown)
        else:
            assert all(mark in open_lines for mark in MARKS[template])

        for _ in range(3):
            if not experiment(learner, model):
                break
        findings = learner.findings()
        claims = "\n".join(each.line for each in lines(findings))
        left_open = "\n".join(text for each in lines(findings) for text in (each.line, *each.rivals))
        own, other = MARKS[template][twin], MARKS[template][1 - twin]
        assert own is None or own in claims
        assert other is None or other not in left_open
        assert template != "untouched rule" or {"avatar", "tile"} not in map(set, findings.unknown)
    assert passive[0] == passive[1]


def test_the_missile_that_mimics_a_chaser_is_unmasked():
    """A frame shows orientation, so the chaser itself needs no experiment."""
    draft = TEMPLATES["mimicry"](random.Random(1))
    for rules, line in zip(draft.rules, ("npc > Chaser stype=avatar", "npc > Missile"), strict=True):
        model = cp.compile_text(rules.text(), draft.level)
        learner = Learner(model.actions[0])
        learner.watch(recording_of(model.run(["NIL"] * HORIZON, seed)) for seed in range(2))
        if line == "npc > Missile":
            (npc,) = (each for each in learner.findings().types if each.line.startswith("npc"))
            assert {"Chaser", "Missile"} <= {text.split()[2] for text in (npc.line, *npc.rivals)}
            assert any(experiment(learner, model) and line in learner.theory for _ in range(3))
        assert line in learner.theory
