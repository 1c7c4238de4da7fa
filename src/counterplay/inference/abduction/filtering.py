"""Going through an observed episode tick by tick, with every world that still fits."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from counterplay.errors import CounterplayError, LimitError
from counterplay.inference.abduction import edits
from counterplay.inference.abduction.diagrams import Diagram, Diagrams, Node, TooEntangled, Unknown
from counterplay.inference.abduction.evidence import Evidence, Factor, Impossible
from counterplay.inference.abduction.lineages import OpenLineage
from counterplay.inference.abduction.observing import Arrival, Matcher
from counterplay.inference.abduction.symbolic import OpenDraw, Semantics, SymbolicTick
from counterplay.inference.abduction.tallies import Tally
from counterplay.inference.abduction.traces import TOLERANCE, Frame, alike
from counterplay.inference.abduction.worlds import EXISTS, OpenRecord, OpenWorld
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.edits import Edit
from counterplay.ir.evaluator import Snapshot
from counterplay.ir.roles import Role

MAX_CASES = 50_000
"""For one value in one tick: the combinations of unknowns that it tells apart."""
_QUICK_CASES = 300
_LOOSE_PASSES = 2


@dataclass(frozen=True)
class InferredTick:
    """What was inferred of one tick."""

    log_chance: float
    factors: Sequence[Factor]
    draws: Sequence[OpenDraw]


def impossible(time: int, reason: object) -> CounterplayError:
    return CounterplayError(f"the rules cannot produce this trace: tick {time} is impossible, since {reason}")


class Filter:
    def __init__(
        self, rules: Semantics, start: Snapshot, own: Frame, seen: Frame, changes: Sequence[Edit]
    ) -> None:
        """`own` is what `start` shows, and `seen` the first of the observations."""
        self._rules, self._edits, self._seen = rules, changes, seen
        self._worlds = OpenWorld(start, start.world.values["block"])
        self.names_sprites_born = False
        """Whether an intervention names a sprite by its birth, so that its lineage cannot be left open."""
        pairs = dict(zip(sorted(own.sprites), sorted(seen.sprites), strict=False))
        is_same = all(alike(own.sprites[mine], seen.sprites[theirs]) for mine, theirs in pairs.items())
        if not is_same or len(own.sprites) != len(seen.sprites) or own.result != seen.result:
            raise impossible(0, "the level starts otherwise: is the trace of another game or level?")
        self._visible: dict[int, OpenRecord] = {}
        for record in self._worlds.records():
            if rules.program.kinds[record.kind].is_sprite and record.values["id"] in pairs:
                record.seen_as = pairs[record.values["id"]]
                self._visible[record.seen_as] = record
        self._carried: list[Unknown] = []
        """The unknowns of the hidden values."""
        self._last_word = _last_to_change_sprites(rules.program)

    def advance(self, codes: bytes, seen: Frame) -> InferredTick:
        """Take in the next actions, and the state that followed."""
        time = self._worlds.world.values["time"] + 1
        try:
            if self._seen.result[2]:
                raise Impossible("the game has already ended")
            self._worlds.begin_tick()
            transition = self._infer(codes, seen)
        except Impossible as reason:
            raise impossible(time, reason) from None
        except TooEntangled:
            raise LimitError(
                f"cannot infer the noise that leads to state {time}: draws and hidden values bear on one "
                f"another there in more than the limit of {MAX_CASES:,} combinations"
            ) from None
        except LimitError as error:
            raise LimitError(f"cannot infer the noise that leads to state {time}: {error}") from None
        self._seen = seen
        return transition

    def _infer(self, codes: bytes, seen: Frame) -> InferredTick:
        """In a crowd, loose passes first rule out most outcomes, so that the exact one has little left."""
        unknowns: dict[object, Unknown] = {}
        for passes_left in reversed(range(_LOOSE_PASSES + 1)):
            diagrams = Diagrams(_QUICK_CASES if passes_left else MAX_CASES)
            tick = SymbolicTick(self._rules, self._worlds, diagrams, unknowns)
            try:
                evidence, arrivals = self._play(tick, codes, seen)
            except TooEntangled:
                if not passes_left:
                    raise
                self._worlds.undo_tick()
                self._narrow_loosely(codes, seen, unknowns)
            else:
                diagrams.budget = MAX_CASES
                return self._conclude(tick, evidence, arrivals, seen, list(unknowns.values()))
        raise AssertionError

    def _narrow_loosely(self, codes: bytes, seen: Frame, unknowns: dict[object, Unknown]) -> None:
        tick = SymbolicTick(self._rules, self._worlds, Diagrams(MAX_CASES), unknowns, loosely=True)
        with contextlib.suppress(TooEntangled):
            self._play(tick, codes, seen)[0].narrow()
        self._worlds.undo_tick()

    def _play(self, tick: SymbolicTick, codes: bytes, seen: Frame) -> tuple[Evidence, list[Arrival]]:
        world, evidence = self._worlds.world, Evidence(tick.diagrams)
        world.values.update({f"action.{player}": code for player, code in enumerate(codes)})
        time, matcher = world.values["time"], Matcher(tick, evidence, self._visible)
        observe = partial(matcher.observe, self._seen, seen)
        held = [each for each in edits.in_force(self._edits, time) if time < each.last]
        due = edits.in_force(self._edits, time + 1)
        tick.welcome = partial(edits.welcome, tick, held) if held else None
        # Sprites are best observed before they are counted, since a count joins all that it counts.
        early = None if due else self._last_word
        for procedure in self._rules.program.tick:
            tick.before_sweep = observe if procedure is early else None
            tick.run(procedure)
        if not early:
            tick.welcome = partial(edits.welcome, tick, [each for each in due if time + 1 < each.last])
            edits.intervene(tick, due)
            observe()
        for guard, fault in tick.faults:
            evidence.require(
                tick.diagrams.negated(guard), partial("it leads to a fault: {}".format, fault.message)
            )
        _, outcomes, ended = seen.result
        result = {f"outcome.{player}": each for player, each in enumerate(outcomes)} | {"ended": ended}
        for name, value in result.items():
            reason = (
                f"the game would {'not ' * ended}have ended"
                if name == "ended"
                else "the outcome would differ"
            )
            evidence.require(tick.diagrams.apply(OPERATIONS["eq"], world.values[name], value), reason.__str__)
            world.values[name] = value
        return evidence, matcher.arrivals

    def _conclude(
        self,
        tick: SymbolicTick,
        evidence: Evidence,
        arrivals: Sequence[Arrival],
        seen: Frame,
        drawn: Sequence[Unknown],
    ) -> InferredTick:
        worlds, diagrams = self._worlds, tick.diagrams
        evidence.solve()
        for player, score in enumerate(seen.result[0]):
            name = Role.SCORE.of(player)
            total = self._settled_sum(evidence, diagrams, worlds.world.values[name]).whole(diagrams)
            agrees = diagrams.apply(lambda each, score=score: abs(each - score) <= TOLERANCE, total)
            evidence.require(agrees, partial(_other_score, name, total))
            worlds.world.values[name] = score if type(total) is Node else total
        evidence.gather()
        self._welcome(evidence, arrivals)
        cells = self._hidden(evidence, diagrams)
        restated, factors = evidence.conclude([record.values[name] for record, name in cells])
        worlds.open = {}
        for (record, name), value in zip(cells, restated, strict=True):
            worlds.write(record, name, value)
        log_chance = evidence.log_chance + sum(each.log_share for each in (*drawn, *self._carried))
        self._carried = [factor.successor for factor in factors]
        return InferredTick(log_chance, factors, tick.draws)

    def _welcome(self, evidence: Evidence, arrivals: Sequence[Arrival]) -> None:
        for arrival in arrivals:
            record, sources = arrival.record, evidence.values(arrival.source)
            lineages = {arrival.births[index].values["lineage"] for index in sources}
            record.rank = arrival.births[min(sources)].rank
            if len(lineages) == 1:
                record.values["lineage"] = lineages.pop()
            lineage = record.values["lineage"]
            if isinstance(lineage, OpenLineage) and lineage.function is int:
                settled = evidence.settled(lineage.arguments[0])
                record.values["lineage"] = lineage if type(settled) is Node else settled
            if self.names_sprites_born and isinstance(record.values["lineage"], OpenLineage):
                raise LimitError(
                    f"an intervention names a sprite by its birth, and sprite {record.seen_as} "
                    "could have either of two parents"
                )
        for kind in {arrival.record.kind for arrival in arrivals}:
            self._worlds.groups[kind].sort(key=lambda record: record.rank)
        gone = [key for key, record in self._visible.items() if record.seen_as is None]
        for key in gone:
            del self._visible[key]
        self._visible.update({each.record.seen_as: each.record for each in arrivals})  # type: ignore[misc]

    def _hidden(self, evidence: Evidence, diagrams: Diagrams) -> list[tuple[OpenRecord, str]]:
        """Make plain every value that the observations settle, and give the others."""
        worlds, program = self._worlds, self._rules.program
        for record, name in list(worlds.open):
            if name == EXISTS:
                worlds.write(record, name, evidence.settled(record.values[name]))
        worlds.drop_absent()
        cells = []
        for record, name in list(worlds.open):
            value, exists = record.values[name], record.values.get(EXISTS, True)
            if exists is False or type(value) not in (Node, Tally):
                continue
            fields = program.kinds[record.kind].fields if record.kind else program.globals
            field = next((each for each in fields if each.name == name), None)
            if type(value) is Tally:
                assert field is not None
                value = self._settled_sum(evidence, diagrams, value)
                value = value.whole(diagrams) if field.causal or field.observed else _bounded(evidence, value)
            if field and field.transient:
                value = field.default
            elif type(value) is Node:
                # Where a record is absent its values mean nothing, and must not count as further cases.
                known = evidence.values(diagrams.select(exists, value, None))
                value = diagrams.narrowed(diagrams.select(exists, value, known[0])) if known[1:] else known[0]
            if name == EXISTS:
                value = exists
            worlds.write(record, name, value)
            cells += [(record, name)] * (type(value) is Node)
        return cells

    @staticmethod
    def _settled_sum(evidence: Evidence, diagrams: Diagrams, value: Diagram | Tally) -> Tally:
        """With one term for each group that leaves its share open."""
        tally = value if type(value) is Tally else Tally(0.0, [value])
        shares: dict[frozenset[object], Diagram] = defaultdict(int)
        for term in map(evidence.settled, tally.terms):
            groups = frozenset(evidence.groups_of([term]))
            shares[groups] = diagrams.apply(OPERATIONS["add"], shares[groups], term)
        settled = Tally(tally.known, spread=tally.forgotten, forgotten=tally.forgotten)
        for share in shares.values():
            settled.add(evidence.settled(share))
        return settled


def _bounded(evidence: Evidence, tally: Tally) -> Tally | float:
    """A count of the engine's own is only ever tested against a far limit, so its bounds are enough."""
    low, high = tally.forgotten
    for values in map(evidence.values, tally.terms):
        low, high = low + min(values), high + max(values)
    return Tally(tally.known, spread=(low, high), forgotten=(low, high)) if low < high else tally.known + low


def _other_score(name: str, total: Diagram) -> str:
    return f"no draw gives that {name}" if type(total) is Node else f"{name} would be {total:g}"


def _last_to_change_sprites(program: ir.Program) -> ir.Procedure | None:
    """The procedure that opens with the tick's sweep, if nothing changes a sprite after that."""
    for procedure in reversed(program.tick):
        for statement in reversed(list(walk.statements(procedure.body))):
            if isinstance(statement, ir.Sweep):
                return procedure if statement is procedure.body[0] else None
            if isinstance(statement, ir.Create) or (isinstance(statement, ir.Store) and statement.sprite):
                return None
    return None
