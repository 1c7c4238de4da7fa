"""Passes over the IR. They remove work and false dependences alike, and know nothing of VGDL."""

from counterplay.ir import nodes as ir
from counterplay.ir.passes.copies import remove_copies
from counterplay.ir.passes.invariants import Invariants
from counterplay.ir.passes.liveness import remove_dead_code
from counterplay.ir.passes.simplify import simplify
from counterplay.ir.passes.variables import declare_variables


def optimise(program: ir.Program) -> ir.Program:
    program = remove_dead_code(simplify(program, Invariants(program)))
    shorter = remove_copies(program)
    return declare_variables(program if shorter is program else remove_dead_code(shorter))
