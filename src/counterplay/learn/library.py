"""Stages one line of a theory at a time, in the smallest game that can hold it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from counterplay import vgdl
from counterplay.errors import CounterplayError
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import INTERACTIONS, OWN_TURNS, Phase, Role
from counterplay.learn import syntax
from counterplay.learn.frames import CLOCK
from counterplay.learn.runs import Run
from counterplay.learn.theory import Clause, Rule, Theory, Types
from counterplay.learn.transpiler import Procedure, Record, Unplayable, renamed, transpile
from counterplay.mechanisms import program as programs
from counterplay.mechanisms.declarations import COUNTED, Declared, Mechanism, declared_by
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.kinds import COMPASS
from counterplay.mechanisms.parameters import Place, holds, shapes_the_game
from counterplay.vgdl.vocabulary import Kind as Holds
from counterplay.vgdl.vocabulary import Parameter, Signature

FAILURES = (Unplayable, ArithmeticError, ValueError)
"""How a procedure ends if its hypothesis is absurd."""
_STAND_IN = re.compile(r"\bu[0-9]{3}\b")
_LAST_SWEEP = 99
_OPEN_TRAITS = ("cooldown", "scoreChange", "timer")


@dataclass(eq=False)
class Staged:
    """Its types have stand-ins for names, so that it serves all types of the same classes."""

    program: ir.Program
    bodies: list[ir.Block]
    subject: str | None
    phase: Phase
    turns: tuple[int, ...]
    """When in the tick it runs, as against other lines."""

    @cached_property
    def procedure(self) -> Procedure:
        return transpile(self.program, self.bodies, self.subject)

    @cached_property
    def transients(self) -> list[str]:
        """The fields of sprites that a tick starts by clearing."""
        stores = (
            each for body in self.bodies for each in walk.statements(body) if isinstance(each, ir.Store)
        )
        return list({each.field.name for each in stores if each.sprite and each.field.transient})

    @cached_property
    def start(self) -> Procedure:
        return transpile(self.program, [_without_faults(self.program.services["start"].body)], None)


@dataclass(eq=False)
class Runnable:
    """A line's procedure. Its numbers are given as it runs, so that one serves for all their values."""

    staged: Staged
    names: Mapping[str, str]
    """By stand-in."""
    given: Mapping[str, Any]
    _queues: list[list[Record]] = field(default_factory=list)

    @cached_property
    def procedure(self) -> Procedure:
        return renamed(
            self.staged.procedure, lambda text: _STAND_IN.sub(lambda found: self.names[found[0]], text)
        )

    def __call__(self, run: Run) -> None:
        self.procedure(run, self.given)

    def timers(self, time: int) -> list[Record]:
        """A timed rule's queue as that tick starts, from playing the rule in an empty world."""
        while len(self._queues) <= time:
            run = Run({"time": max(len(self._queues) - 1, 0)})
            if self._queues:
                run.born = [dict(each) for each in self._queues[-1]]
                self(run)
            else:
                self.staged.start(run, self.given)
            self._queues.append([each for each in run.born if each["alive"] and Role.DUE in each])
        return [dict(each) for each in self._queues[time]]


def _without_faults(block: ir.Block) -> ir.Block:
    return tuple(walk.with_blocks(each, _without_faults) for each in block if not isinstance(each, ir.Fault))


def _completing(own: Sequence[ir.Block], later: Sequence[ir.Block]) -> list[ir.Block]:
    """Those of the tick's last stages that carry out what a line has only queued."""
    stores = (each for body in own for each in walk.statements(body) if isinstance(each, ir.Store))
    queued = {each.field for each in stores if each.field.transient}

    def reads(statement: ir.Statement) -> bool:
        loads = walk.leaves(*walk.operands(statement))
        return any(isinstance(each, ir.Load) and each.field in queued for each in loads)

    return [body for body in later if queued and any(map(reads, walk.statements(body)))]


class Library:
    """None stands for a line that the dialect does not accept."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.vocabulary = dialect, dialect.vocabulary
        self.stagings = 0
        self._staged: dict[object, Staged | None] = {}
        self._runnables: dict[object, Runnable | None] = {}
        classes = dialect.mechanisms.sprite_classes.values()
        plain = [each for each in classes if not own_parameters(each) and not each.quirks.fatal]
        plain.sort(key=lambda each: (len(each.defaults), -len(each.actions), len(each.name)))
        self.still = Clause(next(each.name for each in plain if each.defaults.get("is_static")))
        self.walker = Clause(next(each.name for each in plain if set(COMPASS) == set(each.actions)))
        self._pushing = {each.name for each in dialect.mechanisms.effects.values() if each.pushes}

    def context(self, theory: Theory) -> tuple[Rule, ...]:
        """The rules that change how others are staged: a chain of pushers is put back as a whole."""
        return (
            tuple(each for each in theory.rules if each.effect.name in self._pushing) if self._pushing else ()
        )

    def update(self, theory: Theory, kind: str) -> Runnable | None:
        """One update of one sprite."""
        clause = theory.types[kind]
        mechanism = self.dialect.mechanisms.sprite_classes[clause.name]
        shape, given = _split(clause, self.vocabulary.sprite_classes[clause.name], own_parameters(mechanism))
        return self._runnable(
            theory.with_types({kind: shape}).around([kind, *theory.resources]), given, subject=kind
        )

    def rule(self, theory: Theory, rule: Rule) -> Runnable | None:
        mechanism = self.dialect.mechanisms.effects[rule.effect.name]
        # An effect that takes no sprite and names no type may act on any.
        others = (
            rule.effect.names
            if mechanism.sprites or rule.effect.names
            else (each for each in theory.types if each not in theory.scenery)
        )
        context = tuple(each for each in self.context(theory) if each.pair != rule.pair)
        types = theory.around(
            [*rule.kinds, *others, *theory.resources, *(kind for each in context for kind in each.kinds)]
        )
        if (key := (rule, context, *types.items())) not in self._runnables:
            shape, given = _split(
                rule.effect, self.vocabulary.effects[mechanism.name], own_parameters(mechanism)
            )
            self._runnables[key] = self._runnable(types, given, rules=(rule._replace(effect=shape), *context))
        return self._runnables[key]

    def ending(self, clause: Clause) -> Runnable | None:
        """It reads the world's counts, and sets its first terminal."""
        if clause not in self._runnables:
            mechanism = self.dialect.mechanisms.terminations[clause.name]
            shape, given = _split(
                clause, self.vocabulary.terminations[clause.name], own_parameters(mechanism)
            )
            self._runnables[clause] = self._runnable(
                dict.fromkeys(clause.names, self.still), given, ending=shape.given(win=False)
            )
        return self._runnables[clause]

    def _runnable(
        self,
        types: Mapping[str, Clause],
        given: Mapping[str, Any],
        subject: str | None = None,
        rules: Sequence[Rule] = (),
        ending: Clause | None = None,
    ) -> Runnable | None:
        stand_ins = {name: f"u{index:03}" for index, name in enumerate(types)}
        types = {stand_ins[name]: each.renamed(stand_ins) for name, each in types.items()}
        subject, ending = subject and stand_ins[subject], ending and ending.renamed(stand_ins)
        rules = tuple(
            Rule(stand_ins[one], stand_ins.get(other, other), effect.renamed(stand_ins))
            for one, other, effect in rules
        )
        if (key := (subject, rules, ending, *types.values())) not in self._staged:
            self._staged[key] = self._stage(types, given, subject, rules, ending)
        staged = self._staged[key]
        return Runnable(staged, {own: name for name, own in stand_ins.items()}, given) if staged else None

    def _stage(
        self,
        types: Mapping[str, Clause],
        opened: Iterable[str],
        subject: str | None,
        rules: Sequence[Rule],
        ending: Clause | None,
    ) -> Staged | None:
        self.stagings += 1
        rule = rules[0] if rules else None
        try:
            game = vgdl.read_game(self._text(types, rules, ending), self.vocabulary, lenient=True).unwrap()
            phases: tuple[Phase, ...]
            if subject:
                owner, line, phases = subject, game.types[subject].location.line, OWN_TURNS
            elif rule:
                line = game.rules[0].location.line
                owner, phases = Role.SWITCH.of(line), INTERACTIONS
            else:
                owner, line, phases = (
                    Role.TERMINAL.of(0),
                    game.terminations[0].location.line,
                    (Phase.TERMINAL,),
                )
            book = self.dialect.rulebook(game, {Place(owner, name) for name in opened})
            is_timed = bool(rule and rule.second == CLOCK)
            tick = list(self.dialect.tick(book))
            stages = [
                each
                for each in tick
                if each.phase in phases and (each.phase is Phase.TIMED if is_timed else each.line == line)
            ]
            sweeps = self.dialect.mechanisms.effects[rule.effect.name].sweeps if rule else ()
            own = stages[:1] if sweeps else stages
            later = [each for each in tick if each.phase is Phase.SETTLE and not each.line and not ending]
            services = [each for each in self.dialect.services() if is_timed and each.name == "start"]
            program = programs.stage(book, own + later, services)
        except (CounterplayError, LookupError):
            return None
        if not stages:
            return None
        bodies = [each.body for each in program.tick]
        bodies = bodies[: len(own)] + _completing(bodies[: len(own)], bodies[len(own) :])
        first = subject or (rule.first if rule and not is_timed else None)
        phase = stages[0].phase
        turns = sweeps or (_LAST_SWEEP if self.dialect.python or not rule else INTERACTIONS.index(phase),)
        return Staged(program, bodies, first, phase, turns)

    def _text(self, types: Mapping[str, Clause], rules: Sequence[Rule], ending: Clause | None) -> str:
        words = self.vocabulary
        used = [(each, words.sprite_classes[each.name]) for each in types.values()]
        used += [(rule.effect, words.effects[rule.effect.name]) for rule in rules]
        used += [(ending, words.terminations[ending.name])] if ending else []
        families = syntax.families_named(used)

        def spell(names: Types) -> str:
            return "_".join(names)

        def line(name: str) -> str:
            return f"{name} > {syntax.clause_text(types[name], words.sprite_classes, spell)}"

        lines = [line(name) for name in types if not any(name in each for each in families)]
        for family in families:
            lines += [f"{spell(family)} >", *(f"    {line(name)}" for name in family)]
        return syntax.game_text(
            "BasicGame",
            {
                "SpriteSet": lines or [f"nothing > {self.still.name}"],
                "LevelMapping": [f"0 > {' '.join(types or ['nothing'])}"],
                "InteractionSet": [syntax.rule_text(rule, words.effects, spell) for rule in rules],
                "TerminationSet": [syntax.clause_text(ending, words.terminations, spell)] if ending else [],
            },
        )


def sort_of(parameter: Parameter) -> Holds:
    """A real that counts something is searched as the whole number that it is."""
    return Holds.INT if isinstance(parameter, Declared) and COUNTED in parameter.marks else parameter.kind


def own_parameters(mechanism: Mechanism) -> dict[str, Declared]:
    """Those that its function takes, and not those that every mechanism of its sort accepts."""
    return declared_by(mechanism.function)


def _split(clause: Clause, signature: Signature, own: Iterable[str]) -> tuple[Clause, dict[str, Any]]:
    """The clause without its open parameters, and the values of all those."""
    given = {}
    for name in (*own, *_OPEN_TRAITS):
        declared = signature.parameters.get(name)
        if not isinstance(declared, Declared) or declared.required or name in signature.unread:
            continue
        if (sort := holds(declared)) and not shapes_the_game(declared):
            given[name] = sort(clause.get(name, declared.default))
    return Clause(clause.name, tuple(each for each in clause.parameters if each[0] not in given)), given
