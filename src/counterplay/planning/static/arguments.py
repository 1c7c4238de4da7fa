"""Why a level cannot be won, in words. The proof is that `AbstractRun` holds no win; this only tells it."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from counterplay._support import words
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.planning.static import goals
from counterplay.planning.static import values as v
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.vgdl import Code, Game, Kind

_MOST_LISTED = 3
_DEEPEST = 3


class Obstacle(NamedTuple):
    code: Code
    line: int
    words: str
    cells: tuple[tuple[int, int], ...] = ()


class Bound(NamedTuple):
    """A dead end: how many, why, and where."""

    amount: int
    words: str
    cells: tuple[tuple[int, int], ...] = ()


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    return words.listed([f"`{name}`" for name in dict.fromkeys(names)], conjunction)


def demand(game: Game, terminal: goals.Terminal) -> str:
    """What a counter asks for, in the names that its line uses."""
    assert terminal.counter is not None
    ending = next(each for each in game.terminations if each.location.line == terminal.line)
    counted = ending.signature.of_kind(Kind.TYPE) if ending.signature else []
    names = [str(value) for name, value in ending.parameters.items() if name in counted]
    _, test, limit = terminal.counter
    amount = {"le": "at most", "ge": "at least", "eq": "exactly"}[test] + f" {limit}"
    return f"{'no' if test != 'ge' and limit == 0 else amount} {listed(names or terminal.counter.kinds)}"


class Argument:
    def __init__(
        self,
        book: Rulebook,
        possible: AbstractRun,
        apart: Collection[tuple[str, str]],
        floors: Mapping[str, Bound] | None = None,
        ceilings: Mapping[str, Bound] | None = None,
        confined: Mapping[str, Bound] | None = None,
    ) -> None:
        """The bounds are those of `DeadEnds`."""
        self._floors, self._ceilings, self._confined = floors or {}, ceilings or {}, confined or {}
        self._cells: dict[tuple[int, int], None] = {}
        self._game, self._most_ticks = book.game, book.limits.ticks
        self._possible, self._apart = possible, apart
        self._contacts = list(goals.contacts(possible.program))
        self._code = Code.UNREACHABLE_LIMIT

    def obstacles(self, player: int | None = None) -> list[Obstacle]:
        """One for each termination that could make a winner: of one player, or of any."""
        terminals = goals.terminals(self._possible.program, player)
        found = [self._obstacle(each, terminals) for each in terminals if each.can_win]
        who = "a player" if player is None else f"player {player}"
        return found or [Obstacle(Code.NO_WIN, 0, f"no termination makes {who} the winner")]

    def _obstacle(self, terminal: goals.Terminal, terminals: list[goals.Terminal]) -> Obstacle:
        possible, win = self._possible, f"the win on line {terminal.line}"
        self._code, self._cells = Code.UNREACHABLE_LIMIT, {}
        if possible.may_hold(terminal.name):
            earlier = [
                each for each in terminals[: terminals.index(terminal)] if possible.always_holds(each.name)
            ]
            if earlier:
                words = (
                    f"{win} is never tried, because line {earlier[0].line} ends the game in the first tick"
                )
                return Obstacle(Code.ENDS_AT_ONCE, earlier[0].line, words)
            words = f"line {terminal.line} can end the game, but no score or counter can make a winner of it"
        elif terminal.counter:
            words = f"{win} needs {demand(self._game, terminal)}, but {self._shortfall(terminal.counter)}"
        elif terminal.reads_time:
            words = f"{win} comes after the built-in limit of {self._most_ticks:,} ticks"
        else:
            words = f"the condition of {win} never holds"
        return Obstacle(self._code, terminal.line, words, tuple(self._cells))

    def _told(self, bound: Bound) -> str:
        self._code = Code.DEAD_END
        self._cells |= dict.fromkeys(bound.cells)
        return bound.words

    def _shortfall(self, counter: goals.Counter) -> str:
        possible = self._possible
        least = int(sum(possible.population(kind).low for kind in counter.kinds))
        most = int(sum(possible.population(kind).high for kind in counter.kinds))
        if counter.test != "ge" and least > counter.limit:
            stuck = [kind for kind in counter.kinds if possible.population(kind).low]
            if bounds := [self._floors[kind] for kind in stuck if kind in self._floors]:
                return "; ".join(map(self._told, bounds))
            rules = [each for each in self._contacts if each.removes.intersection(stuck)]
            return f"nothing can remove the level's {least} {listed(stuck)}{self._excuses(rules, 0)}"
        if counter.test != "le" and most < counter.limit:
            rules = [each for each in self._contacts if each.creates.intersection(counter.kinds)]
            return f"the level has {most or 'none'} and nothing can make more{self._excuses(rules, 0)}"
        return "no play can bring that about"

    def _excuses(self, contacts: list[goals.Contact], depth: int) -> str:
        # A line is excused by the pair of kinds that comes nearest to firing it.
        ranked = sorted(
            contacts, key=lambda each: sum(map(self._possible.can_exist, (each.first, each.second)))
        )
        nearest = sorted({each.line: each for each in ranked}.items())
        excuses = [f"line {line} {self._excuse(each, depth)}" for line, each in nearest[:_MOST_LISTED]]
        if len(nearest) > _MOST_LISTED:
            excuses.append(f"nor can {len(nearest) - _MOST_LISTED} more")
        return f" ({'; '.join(excuses)})" if excuses and depth < _DEEPEST else ""

    def _excuse(self, contact: goals.Contact, depth: int) -> str:
        possible = self._possible
        for kind in (contact.first, contact.second):
            if not possible.can_exist(kind):
                makers = [each for each in self._contacts if kind in each.creates] if depth < _DEEPEST else []
                absence = "never appears" if makers else "is not in the level"
                return f"needs `{kind}`, which {absence}{self._excuses(makers, depth + 1)}"
        if (contact.first, contact.second) in self._apart:
            mover, other = sorted(
                (contact.first, contact.second), key=lambda kind: kind not in possible.moved
            )
            if mover not in possible.moved:
                return f"needs `{mover}` and `{other}` to touch, and neither can be moved"
            if mover in self._confined:
                return f"needs `{mover}` to reach `{other}`, and {self._told(self._confined[mover])}"
            self._code = Code.WALLED_OFF
            return f"needs `{mover}` to reach `{other}`, which is walled off"
        for kind, name in sorted(filter(goals.is_resource, contact.reads)):
            givers = [each for each in self._contacts if (kind, name) in each.writes and each != contact]
            most = v.hull(possible.fields[kind, name]).high
            excuses = self._excuses(givers, depth + 1) if most == 0 and depth < _DEEPEST else ""
            if name in self._ceilings and most == self._ceilings[name].amount:
                excuses = f": {self._told(self._ceilings[name])}"
            held = "any" if most == 0 else f"more than {most:,.0f}"
            return f"depends on `{name.removeprefix('resource.')}`, and `{kind}` never has {held}{excuses}"
        return "has a condition that never holds"
