"""In a game too large to optimise whole, the optimiser's budget goes to what random play runs."""

import re

import numpy as np
import pytest
from scenes import scene

from counterplay.native import codegen
from counterplay.native.codegen import budget
from counterplay.native.codegen.frame import Module
from counterplay.native.codegen.statements import ProcedureWriter

LEVEL = "bbbbbb;bAaa b;b aa b;bbbbbb"
NEVER, OFTEN = "c avatar > killSprite", "a b > turnAround"


def crowded_room():
    return scene(LEVEL, f"avatar b > stepBack;{NEVER};{OFTEN};a EOS > wrapAround", a="RandomNPC", c="Passive")


def index_of(model, rule):
    line = next(number for number, text in enumerate(model.game.text.splitlines(), 1) if rule in text)
    return next(index for index, each in enumerate(model.program.tick) if each.line == line)


def optimised(model, trial):
    machine = model.machine
    text = codegen.optimised_module(machine.program, machine.layout, trial, checked=False, holding=False)
    return {int(index) for index in re.findall(r"define internal i64 @step(\d+)", text)}


def test_a_trial_counts_the_procedures_that_have_work():
    model = crowded_room()
    runs = model.arena.trial()
    assert runs[index_of(model, OFTEN)] > 0
    assert runs[index_of(model, NEVER)] == 0


def test_a_small_game_is_optimised_whole_without_a_trial():
    model = crowded_room()
    assert optimised(model, pytest.fail) == set(range(len(model.program.tick)))


def test_a_long_procedure_that_runs_goes_before_a_short_one_that_does_not(monkeypatch):
    model = crowded_room()
    often, never = index_of(model, OFTEN), index_of(model, NEVER)
    sizes = [budget.size(each) for each in model.program.tick]
    assert sizes[never] < sizes[often]
    runs = [int(index == often) for index in range(len(sizes))]
    monkeypatch.setattr(budget, "BUDGET", sizes[often] + sum(sizes) // budget.BASELINE_TIMES_QUICKER)
    chosen = optimised(model, lambda: runs)
    assert often in chosen
    assert never not in chosen


def test_a_tick_that_is_optimised_in_part_is_exact(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET", 60)
    model = scene(
        LEVEL, "avatar b > stepBack;a b > stepBack;a avatar > stepBack scoreChange=7", a="RandomNPC"
    )
    assert 0 < len(optimised(model, model.arena.trial)) < len(model.program.tick)
    batch, choices = model.batch(1), np.random.default_rng(0).integers(len(model.actions[0]), size=50)
    for choice in choices:
        batch.step([choice])
    assert (
        batch.state(0) == model.run([model.actions[0][each] for each in choices], batch.seeds[0]).states[-1]
    )


def test_size_follows_the_code_that_loops_and_moves_become():
    model = scene(LEVEL, "a b > undoAll;a avatar > killSprite scoreChange=1", a="RandomNPC", c="Missile")
    machine = model.machine
    module = Module(machine.program, machine.layout, checked=False, optimised=False, holding=True)
    for index in (index_of(model, "undoAll"), index_of(model, "killSprite")):
        procedure = machine.program.tick[index]
        assert 6 < len(ProcedureWriter(module, procedure, index).write()) / budget.size(procedure) < 12
