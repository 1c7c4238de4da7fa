"""A transpiled tick against the evaluator, which is the meaning of the IR."""

import pytest

import counterplay as cp
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Evaluator
from counterplay.ir.roles import INTERACTIONS, OWN_TURNS
from counterplay.learn.runs import Run
from counterplay.learn.transpiler import transpile


class Recorder(Evaluator):
    def draw(self, draw, offers):
        self.draws.append(value := super().draw(draw, offers))
        return value


class Replay(Run):
    """Has every sprite, and makes the evaluator's draws."""

    def __init__(self, snapshot, draws):
        super().__init__(snapshot.world.values)
        self.born = [plain(each) for group in snapshot.groups.values() for each in group]
        self.flip = self.uniform = self.pick = lambda *_: draws.pop(0)

    def touching(self, subject, position, size, kind):
        others = (each for each in self.members(kind) if each is not subject)
        return [
            each for each in others if OPERATIONS["overlap"](position, size, each["position"], each["size"])
        ]

    def create(self, record):
        return super().create({"size": self.world["cell"], "lineage": 0} | record)


def plain(record):
    held = {
        name.partition(".")[2]: value for name, value in record.values.items() if name.startswith("resource.")
    }
    return {
        "kind": record.kind,
        "present": True,
        **record.values,
        "held": tuple(sorted(each for each in held.items() if each[1])),
    }


def looks(records):
    names = ("id", "kind", "position", "orientation", "speed", "health", "held", "alive")
    return sorted(tuple(each[name] for name in names) for each in records if "position" in each)


@pytest.mark.parametrize("name", ["heist", "embers", "orchard", "causeway", "vigil"])
def test_it_does_what_the_evaluator_does(name):
    model = cp.compile(name)
    steps = [each for each in model.program.tick if each.phase in (*OWN_TURNS, *INTERACTIONS)]
    assert any(isinstance(each, ir.Store) for step in steps for each in walk.statements(step.body))
    procedure = transpile(model.program, [each.body for each in steps], None)
    episode = model.run(seed=1, policy="random", ticks=40)
    for state, code in zip(episode.states, episode.timeline.script, strict=False):
        before = state.snapshot()
        before.world.values["action.0"] = code
        evaluator = Recorder(model.program, before.copy())
        evaluator.draws = []
        for step in steps:
            evaluator.run(step)
        procedure(run := Replay(before, evaluator.draws), {})
        assert looks(run.born) == looks(
            plain(each) for group in evaluator.state.groups.values() for each in group
        )
        assert run.world["score.0"] == evaluator.state.world.values["score.0"]
