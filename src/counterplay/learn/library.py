"""Stages one line of a theory at a time, in the smallest game that can hold it."""

import re
from collections.abc import Iterable, Mapping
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
from counterplay.mechanisms.declarations import Declared, Mechanism, declared_by
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.parameters import Place, holds, shapes_the_game
from counterplay.vgdl.vocabulary import Signature

FAILURES = (Unplayable, ArithmeticError, ValueError)
"""How a procedure ends if its hypothesis is absurd."""
_STAND_IN = re.compile(r"\bu[0-9]{3}\b")
_OPEN_TRAITS = ("cooldown", "scoreChange", "timer")


@dataclass(eq=False)
class Staged:
    """Its types have stand-ins for names, so that it serves all types of the same classes."""

    program: ir.Program
    bodies: list[ir.Block]
    subject: str | None
    phase: Phase

    @cached_property
    def procedure(self) -> Procedure:
        return transpile(self.program, self.bodies, self.subject)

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


class Library:
    """None stands for a line that the dialect does not accept."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.vocabulary = dialect, dialect.vocabulary
        self.stagings = 0
        self._staged: dict[object, Staged | None] = {}
        self._runnables: dict[object, Runnable | None] = {}
        classes = self.vocabulary.sprite_classes
        usual = {
            classes[each.class_name].is_avatar: each.class_name for each in self.vocabulary.built_in.values()
        }
        simplest = sorted(classes.values(), key=lambda each: (len(each.parameters), len(each.name)))
        self.still, self.walker = (
            Clause(
                usual.get(is_avatar) or next(each.name for each in simplest if each.is_avatar == is_avatar)
            )
            for is_avatar in (False, True)
        )
        """The classes of the dialect's own wall and avatar."""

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
        types = theory.around([*rule.kinds, *others, *theory.resources])
        if (key := (rule, *types.items())) not in self._runnables:
            shape, given = _split(
                rule.effect, self.vocabulary.effects[mechanism.name], own_parameters(mechanism)
            )
            self._runnables[key] = self._runnable(types, given, rule=rule._replace(effect=shape))
        return self._runnables[key]

    def ending(self, clause: Clause) -> Runnable | None:
        """It reads the world's counts, and sets its first terminal."""
        if clause not in self._runnables:
            mechanism = self.dialect.mechanisms.terminations[clause.name]
            shape, given = _split(
                clause, self.vocabulary.terminations[clause.name], own_parameters(mechanism)
            )
            self._runnables[clause] = self._runnable(
                dict.fromkeys(clause.names, self.still), given, ending=shape
            )
        return self._runnables[clause]

    def _runnable(
        self,
        types: Mapping[str, Clause],
        given: Mapping[str, Any],
        subject: str | None = None,
        rule: Rule | None = None,
        ending: Clause | None = None,
    ) -> Runnable | None:
        stand_ins = {name: f"u{index:03}" for index, name in enumerate(types)}
        types = {stand_ins[name]: each.renamed(stand_ins) for name, each in types.items()}
        subject, ending = subject and stand_ins[subject], ending and ending.renamed(stand_ins)
        rule = rule and Rule(
            stand_ins[rule.first], stand_ins.get(rule.second, rule.second), rule.effect.renamed(stand_ins)
        )
        if (key := (subject, rule, ending, *types.values())) not in self._staged:
            self._staged[key] = self._stage(types, given, subject, rule, ending)
        staged = self._staged[key]
        return Runnable(staged, {own: name for name, own in stand_ins.items()}, given) if staged else None

    def _stage(
        self,
        types: Mapping[str, Clause],
        opened: Iterable[str],
        subject: str | None,
        rule: Rule | None,
        ending: Clause | None,
    ) -> Staged | None:
        self.stagings += 1
        try:
            game = vgdl.read_game(self._text(types, rule, ending), self.vocabulary, lenient=True).unwrap()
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
            stages = [
                each
                for each in self.dialect.tick(book)
                if each.phase in phases and (each.phase is Phase.TIMED if is_timed else each.line == line)
            ]
            services = [each for each in self.dialect.services() if is_timed and each.name == "start"]
            program = programs.stage(book, stages, services)
        except (CounterplayError, LookupError):
            return None
        if not stages:
            return None
        first = subject or (rule.first if rule and not is_timed else None)
        return Staged(program, [each.body for each in program.tick], first, stages[0].phase)

    def _text(self, types: Mapping[str, Clause], rule: Rule | None, ending: Clause | None) -> str:
        words = self.vocabulary
        used = [(each, words.sprite_classes[each.name]) for each in types.values()]
        used += [(rule.effect, words.effects[rule.effect.name])] if rule else []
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
                "InteractionSet": [syntax.rule_text(rule, words.effects, spell)] if rule else [],
                "TerminationSet": [syntax.clause_text(ending, words.terminations, spell)] if ending else [],
            },
        )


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
