from dataclasses import replace

import pytest
from scenes import scene

import counterplay as cp
from counterplay.ir import nodes as ir
from counterplay.ir import noise
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.builder import Builder
from counterplay.ir.language import staged
from counterplay.ir.printer import format_procedure, format_program
from counterplay.ir.staging import Stager
from counterplay.ir.verifier import InvalidProgram, verify


@staged
def doubled_if_large(number: int, threshold: int) -> int:
    if threshold < 0:
        return 0
    if number > threshold:
        return number * 2
    return number


@staged
def uses_a_set(number: int) -> list[int]:
    return {number}


def stage(function, *arguments):
    builder = Builder()
    with builder.block() as body:
        result = Stager(builder).call(function, *arguments)
    return result, format_procedure(ir.Procedure("test", "phase", 0, tuple(body)))


def test_what_is_known_at_compile_time_leaves_no_code():
    assert stage(doubled_if_large, 5, 3) == (10, "phase 'test':")
    assert stage(doubled_if_large, ir.Local("n", ir.Type.INT), -1) == (0, "phase 'test':")


def test_an_early_return_becomes_a_selection():
    result, _ = stage(doubled_if_large, ir.Local("n", ir.Type.INT), 3)
    assert (result.name, [each.name for each in result.arguments]) == ("select", ["gt", "mul", "n"])


def test_syntax_outside_the_subset_is_named():
    with pytest.raises(TypeError, match=r"uses_a_set: cannot stage `\{number\}`"):
        stage(uses_a_set, 1)


def test_a_rule_prints_in_the_games_names():
    assert """
collision 'goal avatar > killSprite'""" in format_program(cp.compile("paper").program)


def test_stepping_a_still_sprite_back_is_no_write():
    program = scene("Aa", "a a > stepBack; avatar a > undoAll").program
    assert "a a > stepBack" not in [each.name for each in program.tick]
    assert "last_position" not in [field.name for field in program.kinds["a"].fields]


def test_a_still_sprite_that_an_intervention_moves_stays_where_it_is_put():
    model = scene("Aa  ", "a avatar > stepBack; avatar a > undoAll")
    last = model.run(["RIGHT"] * 3, do=["a#0.position=3,0@0"]).states[-1]
    assert [sprite.position for sprite in last.sprites] == [(2, 0), (3, 0)]


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        (ir.Store(None, ir.TIME, ir.Const(1.0, ir.Type.REAL), 0), "another type"),
        (ir.Store(None, ir.TIME, ir.Local("unset", ir.Type.INT), 0), "may have no value"),
        (
            ir.Store(None, ir.TIME, ir.Op("quotient", (ir.Load(None, ir.TIME),) * 2, ir.Type.INT), 0),
            "unsafe divisor",
        ),
        (ir.Store(None, ir.Field("new", ir.Type.INT, 0), ir.Const(1, ir.Type.INT), 0), "not declared"),
    ],
)
def test_the_verifier_refuses(statement, complaint):
    program = replace(cp.compile("paper").program, tick=(ir.Procedure("bad", "update", 0, (statement,)),))
    with pytest.raises(InvalidProgram, match=complaint):
        verify(program)


def test_arithmetic_is_javas():
    assert OPERATIONS["add"](2**31 - 1, 1) == -(2**31)
    assert (OPERATIONS["quotient"](-7, 2), OPERATIONS["remainder"](-7, 2)) == (-3, -1)
    assert [OPERATIONS["trunc"](each) for each in (-1.9, 1e20, float("nan"))] == [-1, 2**31 - 1, 0]
    assert OPERATIONS["div"](1.0, -0.0) == float("-inf")


def test_the_stream_is_java_util_random():
    # new Random(42) gives nextInt(10) = 0, 3, 8, 4, 0.
    stream = noise.JavaRandom.seeded(42)
    assert [stream.below(10) for _ in range(5)] == [0, 3, 8, 4, 0]
