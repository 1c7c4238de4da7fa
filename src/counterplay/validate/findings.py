"""What the causal model shows to be wrong with a game, whatever its level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import is_world_field
from counterplay.ir.roles import Role, role_of
from counterplay.model import Model
from counterplay.planning.static import goals
from counterplay.planning.static import values as v
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.arguments import demand, listed
from counterplay.planning.static.slicing import Slice
from counterplay.vgdl import Code, Diagnostic, Game, Location, Severity
from counterplay.vgdl.text import split_lines


def check_game(model: Model) -> tuple[Diagnostic, ...]:
    """Warnings that hold for every level that the game's LevelMapping can write."""
    return tuple(sorted(_Inspection(model).findings(), key=lambda each: each.location.line))


def finding(
    game: Game, code: Code, lines: Sequence[int], message: str, advice: str | None = None
) -> Diagnostic:
    """A warning on whole lines of the game. With no line, it is about the file."""
    texts = ["", *split_lines(game.text)]
    first, *rest = (
        Location(game.file, line, len(texts[line]) - len(texts[line].lstrip()) + 1, texts[line])
        for line in lines or (0,)
    )
    length = len(first.text.partition("#")[0].strip())
    return Diagnostic(Severity.WARNING, code, message, first, length, advice, tuple(rest))


class _Inspection:
    def __init__(self, model: Model) -> None:
        self._game, self._program, self._book = model.game, model.program, model.compiled.book
        self._cells = [set(each.types) for each in self._game.mappings.values()]
        self._mapped = {kind for cell in self._cells for kind in cell if kind in self._program.kinds}
        self._possible = AbstractRun.of_game(self._program, self._mapped).settle()
        self._terminals = goals.terminals(self._program)

    def findings(self) -> Iterator[Diagnostic]:
        yield from self._avatars()
        yield from self._endings()
        yield from self._absent_sprites()
        yield from self._dead_rules()
        yield from self._missing_resources()

    def _avatars(self) -> Iterator[Diagnostic]:
        avatars = {kind.name: kind.line for kind in self._book.avatars}
        if not self._mapped.intersection(avatars):
            message = "no level can have an avatar: no character maps to a type with an avatar's class"
            yield finding(self._game, Code.AVATAR_COUNT, list(avatars.values()), message)
        if self._book.all_avatars_obey:
            return
        for procedure in self._program.tick:
            statements = list(filter(self._possible.can_run, walk.statements(procedure.body)))
            made = [each.sprite.kind for each in statements if isinstance(each, ir.Create)]
            hands_over = any(is_world_field(each, Role.AVATAR) for each in statements)
            if not hands_over and (extra := [kind for kind in made if kind in avatars]):
                message = f"this creates a second avatar, {listed(extra)}, which no player controls"
                yield finding(self._game, Code.AVATAR_COUNT, [procedure.line], message)

    def _endings(self) -> Iterator[Diagnostic]:
        game, winning = self._game, [each for each in self._terminals if each.can_win]
        flaws = {each.name: flaw for each in self._terminals if (flaw := self._flaw(each))}
        yield from flaws.values()
        if not winning:
            lines = [each.location.line for each in game.terminations]
            yield finding(
                game, Code.NO_WIN, lines, "no termination makes a player the winner", "add win=True"
            )
        elif any(each.code is Code.ENDS_AT_ONCE for each in flaws.values()):
            return
        elif any(each.name not in flaws for each in winning) and not self._is_influenced():
            message = "the player's actions cannot influence the outcome: no chain of rules leads to it"
            yield finding(game, Code.NO_INFLUENCE, [each.line for each in winning], message)

    def _is_influenced(self) -> bool:
        awards = (each for each in walk.tick_statements(self._program) if is_world_field(each, Role.OUTCOME))
        causes = Slice(
            self._program, awards, follows=lambda field: field.causal, can_run=self._possible.can_run
        )
        return any(not kind and role_of(name) is Role.ACTION for kind, name in causes.slots)

    def _flaw(self, terminal: goals.Terminal) -> Diagnostic | None:
        game, possible, counter = self._game, self._possible, terminal.counter
        ending = "win" if terminal.can_win else "loss"
        if possible.always_holds(terminal.name):
            message = f"the game ends at once: this {ending} holds from the first tick of every level"
            return finding(game, Code.ENDS_AT_ONCE, [terminal.line], message)
        if terminal.reads_time and terminal.can_win and not possible.may_hold(terminal.name):
            message = f"this win comes after the built-in limit of {self._book.limits.ticks:,} ticks"
            return finding(game, Code.UNREACHABLE_LIMIT, [terminal.line], message)
        if not counter:
            return None
        kinds = [kind for kind in counter.kinds if possible.can_exist(kind)]
        stuck = [kind for kind in kinds if not self._can_die(kind)]
        can_fall, can_rise = len(stuck) < len(kinds), not possible.created.isdisjoint(kinds)
        wants_none = counter.test != "ge" and counter.limit == 0
        may_fall_to_it = can_fall or (can_rise and counter.test == "eq")
        may_rise_to_it = can_rise or (can_fall and counter.test == "eq")
        if counter.test != "ge" and stuck and (wants_none or not may_fall_to_it):
            reason = f"nothing removes {listed(stuck, 'or')}"
        elif counter.test != "le" and counter.limit > 0 and not may_rise_to_it:
            reason = "nothing creates any"
        else:
            return None
        # A game in which the avatar cannot die usually keeps the customary line all the same.
        if not terminal.can_win and all(self._book.kinds[kind].is_avatar for kind in counter.kinds):
            return None
        message = f"this {ending} needs {demand(game, terminal)}, but {reason}"
        return finding(game, Code.UNREACHABLE_LIMIT, [terminal.line], message)

    def _can_die(self, kind: str) -> bool:
        return kind in self._possible.removed or v.may_be(self._possible.fields[kind, "alive"], False)

    def _appears(self, name: str) -> bool:
        return any(self._possible.can_exist(kind.name) for kind in self._book.kind(name).family)

    def _absent_sprites(self) -> Iterator[Diagnostic]:
        types = self._game.types.values()
        inner = {name for each in types for name in each.ancestors}
        # A type that only names a resource is held, and need never be placed.
        absent = [
            each
            for each in types
            if each.location.line
            and not (each.name in inner or each.fault or each.name in self._book.resources)
            and not self._appears(each.name)
        ]
        if absent:
            verb = "appear" if len(absent) > 1 else "appears"
            names = listed(each.name for each in absent)
            message = f"{names} never {verb}: not in the LevelMapping, and never created"
            yield finding(self._game, Code.NEVER_APPEARS, [each.location.line for each in absent], message)

    def _dead_rules(self) -> Iterator[Diagnostic]:
        by_reason: dict[str, list[int]] = defaultdict(list)
        for rule in self._game.rules:
            if rule.first is None or not all(
                name in self._game.types for name in (rule.first, *rule.seconds)
            ):
                continue
            if not self._appears(rule.first):
                by_reason[f"`{rule.first}` never appears"].append(rule.location.line)
            elif rule.timed or rule.edges:
                continue
            elif not any(map(self._appears, rule.seconds)):
                by_reason[f"{listed(rule.seconds, 'or')} never appears"].append(rule.location.line)
            elif not any(self._can_meet(rule.first, second) for second in rule.seconds):
                reason = f"`{rule.first}` and {listed(rule.seconds)} never move, and no character has both"
                # Keeping what stands still out of what stands still is harmless, and common.
                if rule.first not in rule.seconds and self._changes_something(rule.location.line):
                    by_reason[reason].append(rule.location.line)
        for reason, lines in by_reason.items():
            yield finding(self._game, Code.DEAD_RULE, lines, f"this rule can never fire: {reason}")

    def _changes_something(self, line: int) -> bool:
        return any(
            isinstance(each, ir.Fire) and each.line == line for each in walk.tick_statements(self._program)
        )

    def _can_meet(self, first: str, second: str) -> bool:
        possible = self._possible
        firsts, seconds = ({kind.name for kind in self._book.kind(name).family} for name in (first, second))
        kinds = [self._program.kinds[name] for name in firsts | seconds if possible.can_exist(name)]
        return any(
            kind.name in possible.moved | possible.created or ir.SIZE in kind.fields for kind in kinds
        ) or any(cell & firsts and cell & seconds for cell in self._cells)

    def _missing_resources(self) -> Iterator[Diagnostic]:
        readers: dict[str, list[int]] = defaultdict(list)
        for procedure in self._program.tick:
            for statement in filter(self._possible.can_run, walk.statements(procedure.body)):
                for leaf in walk.leaves(*walk.operands(statement)):
                    is_copy = isinstance(statement, ir.Store) and statement.field.role is Role.RESOURCE
                    if isinstance(leaf, ir.Load) and goals.is_resource(ir.slot_of(leaf)) and not is_copy:
                        readers[leaf.field.name].append(procedure.line)
        fields = self._possible.fields
        given = {name for (_, name), values in fields.items() if values and v.hull(values).high > 0}
        for name in (each for each in readers if each not in given):
            message = (
                f"the resource `{name.removeprefix('resource.')}` is needed here, and nothing ever gives it"
            )
            yield finding(self._game, Code.NEVER_GIVEN, sorted(set(readers[name])), message)
