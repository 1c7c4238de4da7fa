"""Single changes to a game's text, tried until one lets the level be won."""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest

from counterplay import vgdl
from counterplay._support.interruption import stop_if_abandoned
from counterplay._support.progress import Progress
from counterplay.engine.compiled import CompiledGame
from counterplay.errors import CounterplayError
from counterplay.ir import nodes as ir
from counterplay.mechanisms.level import occupants
from counterplay.model import Model
from counterplay.planning.budget import Meter
from counterplay.planning.static import goals
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.values import Range
from counterplay.validate.repairs.result import RuleEdit
from counterplay.validate.repairs.trials import Success, attempt, counted_kinds
from counterplay.vgdl.game import Rule
from counterplay.vgdl.text import split_lines

_COST_OF_STAGING, _STEPS = 20_000, 300_000
_MOST_EFFECTS = 3
_TRUTH = re.compile(r"(?<=[=,])(true|false)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<==)-?\d+(?![\d.])")


def can_any_level_win(game: Model, level: vgdl.Level, program: ir.Program | None = None) -> bool:
    """False proves that none can, of those that keep this level's sprites of the kinds that a win counts."""
    program, book = program or game.program, game.compiled.book
    mappings = (*game.game.mappings.values(), *level.mappings.values())
    run = AbstractRun.of_game(program, {kind for each in mappings for kind in each.types} & {*program.kinds})
    for kind in {each.kind for each in occupants(book, level)} & counted_kinds(game) & {*run.placed}:
        run.placed[kind] = Range(1, run.placed[kind].high)
    return run.settle().can_be_won()


class RuleSearch:
    def __init__(
        self, game: Model, level: vgdl.Level, meter: Meter, seed: int, progress: Progress | None
    ) -> None:
        self._game, self._level, self._meter, self._seed = game, level, meter, seed
        self._progress = progress
        self._lines = split_lines(game.game.text)
        self._avatars = [kind.name for kind in game.compiled.book.avatars]
        placed = {each.kind for each in occupants(game.compiled.book, level)}
        self._counted = sorted((counted_kinds(game) - set(self._avatars)) & placed)
        self._placed = sorted(placed, key=lambda kind: (kind not in self._avatars, kind))
        self.tried = 0

    def run(self) -> tuple[RuleEdit, Success] | None:
        for edit in self._changes():
            stop_if_abandoned()
            if self._meter.spent:
                break
            if self._progress:
                self._progress(*self._meter.progress)
            self.tried += 1
            if success := self._try(edit):
                return edit, success
        return None

    def _text(self, *edits: RuleEdit) -> str:
        lines = list(self._lines)
        for line, old, new in edits:
            if old:
                lines[line - 1] = lines[line - 1].replace(old, new, 1) if new else ""
            else:
                above = self._lines[line - 2]
                lines.insert(line - 1, above[: len(above) - len(above.lstrip())] + new)
        return "\n".join(lines) + "\n"

    def _staged(self, text: str) -> tuple[vgdl.Game, ir.Program] | None:
        old, dialect = self._game.game, self._game.compiled.dialect
        self._meter.steps += _COST_OF_STAGING
        lenient = self._game.compiled.lenient
        reading = vgdl.read_game(
            text, dialect.vocabulary, file=old.file, lenient=lenient, settings=old.settings
        )
        if reading.value is None or reading.errors:
            return None
        return reading.value, dialect.stage(dialect.rulebook(reading.value))

    def _try(self, edit: RuleEdit) -> Success | None:
        compiled = self._game.compiled
        try:
            staged = self._staged(self._text(edit))
            if not staged or not can_any_level_win(self._game, self._level, staged[1]):
                return None
            level = vgdl.read_level(
                self._level.text, staged[0], file=self._level.file, lenient=compiled.lenient
            )
            with self._meter.excusing():
                model = Model(
                    CompiledGame(staged[0], compiled.dialect, lenient=compiled.lenient), level.unwrap()
                )
                model.arena.optimise()
        except CounterplayError:
            return None
        result = attempt(model, self._meter, self._seed, _STEPS)
        return result if isinstance(result, Success) else None

    def _written(self, line: int) -> str:
        return self._lines[line - 1].partition("#")[0].strip()

    def _changes(self) -> Iterator[RuleEdit]:
        """The sorts of change take turns, and each starts with the lines that name what the win counts."""
        game = self._game.game
        if not any(each.can_win for each in goals.terminals(self._game.program)):
            yield from self._new_endings()
            return
        family = {name for kind in self._counted for name in (kind, *game.types[kind].ancestors)}
        rules = sorted(game.rules, key=lambda each: family.isdisjoint((each.first, *each.seconds)))
        lines = list(dict.fromkeys(each.location.line for each in rules))
        removers = self._removing_effects()
        sorts = (
            self._swaps(lines),
            self._other_effects(rules, family, removers),
            self._other_numbers([*lines, *(each.location.line for each in game.terminations)]),
            self._other_partners(rules),
            self._additions(removers),
            (RuleEdit(line, self._written(line), "") for line in lines),
            self._new_endings(),
        )
        yield from dict.fromkeys(each for each in chain.from_iterable(zip_longest(*sorts)) if each)

    def _new_endings(self) -> Iterator[RuleEdit]:
        """A loss becomes a win, unless it is the loss of the avatar."""
        counters = {
            each.line: each.counter for each in goals.terminals(self._game.program) if not each.can_win
        }
        for ending in self._game.game.terminations:
            line, counter = ending.location.line, counters.get(ending.location.line)
            if line not in counters or (counter and set(counter.kinds) <= set(self._avatars)):
                continue
            old = self._written(line)
            for found in _TRUTH.finditer(old):
                yield RuleEdit(line, old, _spliced(old, found, str(found[0].lower() == "false")))
            for name in ending.signature.parameters if ending.signature else ():
                if name not in ending.parameters:
                    yield RuleEdit(line, old, f"{old} {name}=True")

    def _swaps(self, lines: list[int]) -> Iterator[RuleEdit]:
        for line in lines:
            names, arrow, effect = (old := self._written(line)).partition(">")
            if len(pair := names.split()) == len(set(pair)) == 2:
                yield RuleEdit(line, old, f"{pair[1]} {pair[0]} {arrow}{effect}")

    def _other_numbers(self, lines: list[int]) -> Iterator[RuleEdit]:
        for line in lines:
            for found in _NUMBER.finditer(old := self._written(line)):
                number = int(found[0])
                for other in dict.fromkeys((number - 1, number + 1, number // 2, 1, 0)):
                    if other != number and other >= min(number, 0):
                        yield RuleEdit(line, old, _spliced(old, found, str(other)))

    def _other_partners(self, rules: list[Rule]) -> Iterator[RuleEdit]:
        for rule in (each for each in rules if len(each.seconds) == 1):
            _, arrow, effect = (old := self._written(rule.location.line)).partition(">")
            for other in self._placed:
                if other not in (rule.first, *rule.seconds):
                    yield RuleEdit(rule.location.line, old, f"{rule.first} {other} {arrow}{effect}")

    def _other_effects(self, rules: list[Rule], family: set[str], effects: list[str]) -> Iterator[RuleEdit]:
        for rule in (each for each in rules if each.first in family):
            old = self._written(rule.location.line)
            for effect in effects:
                yield RuleEdit(rule.location.line, old, f"{old.partition('>')[0]}> {effect}")

    def _addition(self, kind: str, other: str, effect: str) -> RuleEdit:
        after = max(each.location.line for each in self._game.game.rules)
        return RuleEdit(after + 1, "", f"{kind} {other} > {effect}")

    def _additions(self, effects: list[str]) -> Iterator[RuleEdit]:
        types = self._game.game.types
        heads = [
            next((up for up in types[each].ancestors if types[up].is_avatar), each) for each in self._avatars
        ]
        for effect in effects[:1]:
            for other in dict.fromkeys((*heads, *self._placed)):
                yield from (self._addition(kind, other, effect) for kind in self._counted if kind != other)

    def _removing_effects(self) -> list[str]:
        """Those that remove their first sprite, plainest first. A game that has them all is staged to see."""
        if not (self._counted and self._avatars and self._game.game.rules):
            return []
        signatures = self._game.compiled.dialect.vocabulary.effects.values()
        effects = [each.name for each in signatures if not any(p.required for p in each.parameters.values())]
        probes = [self._addition(self._counted[0], self._avatars[0], each) for each in effects]
        try:
            staged = self._staged(self._text(*probes[::-1]))
        except CounterplayError:
            staged = None
        removing = [
            each
            for each in (goals.contacts(staged[1]) if staged else ())
            if 0 <= each.line - probes[0].line < len(effects) and each.removes == {self._counted[0]}
        ]
        plainness = {effects[each.line - probes[0].line]: len(each.reads | each.writes) for each in removing}
        return sorted(plainness, key=lambda name: (plainness[name], len(name)))[:_MOST_EFFECTS]


def _spliced(text: str, found: re.Match[str], new: str) -> str:
    return text[: found.start()] + new + text[found.end() :]
