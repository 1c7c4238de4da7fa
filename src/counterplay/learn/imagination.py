"""A theory compiled to machine code, and set going from what the learner sees now."""

import functools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from counterplay import vgdl
from counterplay.engine.compiled import CompiledGame, Variant
from counterplay.engine.situation import Situation
from counterplay.ir.roles import Role
from counterplay.learn import probes
from counterplay.learn.endings import is_win
from counterplay.learn.frames import CLOCK, Frame
from counterplay.learn.library import Library
from counterplay.learn.runs import SCORE, record_of
from counterplay.learn.scenes import Pair
from counterplay.learn.theory import Clause, Rule, Theory, named
from counterplay.learn.transpiler import Record
from counterplay.learn.writing import Writer
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.parameters import Place

_SPRITE_TICKS_WORTH_OPTIMISING = 20_000_000
_TRY, _TRIED, _OVERRUN = Clause("tryContact"), Clause("ContactTried"), Clause("Overrun")


@functools.lru_cache(maxsize=8)
def _with_probes(dialect: Dialect) -> Dialect:
    return dialect.including(probes)


def _probed(theory: Theory, pairs: Sequence[Pair], movers: Mapping[str, Rule]) -> Theory:
    """Each probe comes before any rule that could part its pair, and after the rule that pushes its type."""
    rules = list(theory.rules)
    for pair in pairs:
        own = [index for index, rule in enumerate(rules) if rule.pair == pair]
        rules.insert(
            own[0] if own else rules.index(movers[pair[0]]) + 1 if pair[0] in movers else 0, Rule(*pair, _TRY)
        )
    is_the_goal = not any(map(is_win, theory.endings))
    return replace(theory.with_rules(rules), endings=(_TRIED.given(win=is_the_goal or None), *theory.endings))


class Imagined:
    def __init__(
        self,
        library: Library,
        theory: Theory,
        pairs: Sequence[Pair] = (),
        movers: Mapping[str, Rule] | None = None,
        *,
        is_whole: bool = False,
        crowds: Sequence[tuple[str, int]] = (),
    ) -> None:
        """With `pairs`, any of them can be made to end the game: as a win, unless the theory has another.

        Types that no line names are left out of it, unless it is whole and something has happened to them.
        It is lost once a type in `crowds` has more than so many sprites.
        """
        self._library, self.theory, self.pairs = library, theory, pairs
        self.steps = 0
        """The ticks that have been played in it, or are about to be."""
        dialect = _with_probes(library.dialect) if pairs or crowds else library.dialect
        theory = _probed(theory, pairs, movers or {}) if pairs else theory
        overruns = (_OVERRUN.given(stype=named(kind), limit=most) for kind, most in crowds)
        theory = replace(theory, endings=(*theory.endings, *overruns))
        names = {name: name for name in theory.types}
        text = Writer(theory, dialect.vocabulary, names).text({"0": tuple(theory.types)}, shares_lines=False)
        game = vgdl.read_game(text, dialect.vocabulary, file="<theory>", lenient=True).unwrap()
        self._switches = {
            rule.pair: Place(Role.SWITCH.of(line.location.line), "number")
            for rule, line in zip(theory.rules, game.rules, strict=True)
            if rule.effect == _TRY
        }
        self.compiled = CompiledGame(
            game, dialect, lenient=True, variant=Variant(tuple(self._switches.values()))
        )
        mentioned = [
            name
            for each in (*theory.types.values(), *theory.endings, *(rule.effect for rule in theory.rules))
            for name in each.names
        ]
        self._cast = {*mentioned, *theory.avatars, *(kind for rule in theory.rules for kind in rule.kinds)}
        self._cast |= {
            kind
            for kind, clause in theory.types.items()
            if clause.names or (is_whole and kind not in theory.scenery)
        }

    def situated(
        self,
        frame: Frame,
        hidden: Mapping[int, Record],
        actions: Sequence[str],
        wanted: Collection[Pair] = (),
    ) -> Situation:
        """`hidden` has the likeliest hidden variables of some sprites."""
        world = {Role.TIME: frame.t, SCORE: frame.score}
        world |= {str(self._switches[pair]): self.pairs.index(pair) + 1 for pair in wanted}
        size = frame.width, frame.height, frame.block
        return Situation(
            self.compiled,
            size,
            self._sprites(frame, hidden),
            world,
            actions,
            self._timers(frame.t),
            long_work=self.steps * len(frame.sprites) > _SPRITE_TICKS_WORTH_OPTIMISING,
        )  # type: ignore[arg-type]

    def _sprites(self, frame: Frame, hidden: Mapping[int, Record]) -> Iterable[Record]:
        for number in sorted(each for kind in self._cast for each in frame.groups.get(kind, ())):
            look = frame.sprites[number]
            if look.kind in self.theory.scenery:
                yield {"kind": look.kind, "id": number, "position": look.position}
            else:
                record = hidden.get(number) or record_of(number, look, frame.block)
                yield record | {Role.RESOURCE.of(name): amount for name, amount in look.held}

    def _timers(self, time: int) -> list[int | None]:
        runnables = (
            self._library.rule(self.theory, rule) for rule in self.theory.rules if rule.second == CLOCK
        )
        return [
            next((each[Role.DUE] for each in runnable.timers(time)), None) if runnable else None
            for runnable in runnables
        ]
