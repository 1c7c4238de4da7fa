"""A tick in slow motion: what touched what, and what was seen to change at that moment."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from counterplay.agent.mechanics import FALLS, GAINS, LOSES, MOTIONS, RISES, SCORE, VANISHES, Effect
from counterplay.agent.vgdl import signs
from counterplay.agent.vgdl.names import Names
from counterplay.engine.state import State
from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Evaluator, Record
from counterplay.ir.roles import Phase, Role


@dataclass(frozen=True)
class Party:
    """One side of a contact, as it was before anything came of it. The edge has no position."""

    word: str
    position: tuple[float, float] | None = None
    holdings: tuple[tuple[str, int], ...] = ()


@dataclass
class Contact:
    """Each effect has its amount, or 0 if it has none."""

    first: Party
    second: Party
    effects: dict[Effect, float] = field(default_factory=dict)


@dataclass
class _Moment:
    """One firing of the rule on `line`, or with line 0 one sprite's own turn."""

    line: int
    key: frozenset[object]
    contact: Contact


class SlowMotion(Evaluator):
    """Repeats a tick that native code has played. Of the collision rules, it runs only those that `fired`."""

    def __init__(self, before: State, actions: Sequence[int], fired: Collection[int], names: Names) -> None:
        model = before.simulator
        super().__init__(model.program, before.snapshot(), model.arena.routes)
        self.shown: defaultdict[int, set[Effect]] = defaultdict(set)
        """What each rule was seen to do. It is for the grader, and never reaches the agent."""
        self._contacts: dict[frozenset[object], Contact] = {}
        self._names, self._block, self._phase = names, model.arena.plan.block, ""
        self._moment: _Moment | None = None
        self._written: dict[tuple[Record, str], tuple[ir.Value, ir.Store]] = {}
        self._born: dict[Record, Record | None] = {}
        self._succeeded: Record | None = None
        self._follow(actions, fired)

    @property
    def contacts(self) -> list[Contact]:
        return list(self._contacts.values())

    def _follow(self, actions: Sequence[int], fired: Collection[int]) -> None:
        for player, action in enumerate(actions):
            self.state.world.values[Role.ACTION.of(player)] = action
        starts = {sprite: sprite.values["position"] for sprite in self._visible()}
        for procedure in self.program.tick:
            if procedure.phase in signs.OWN_PHASES:
                self.run(procedure)
        self._note_overlaps(starts)
        for procedure in self.program.tick:
            if procedure.phase is Phase.TIMED or (
                procedure.phase in signs.RULE_PHASES and procedure.line in fired
            ):
                self.run(procedure)

    def _visible(self) -> Iterator[Record]:
        for kind, group in self.state.groups.items():
            if self._names.shows(kind):
                yield from (each for each in group if _is_there(each))

    def _note_overlaps(self, starts: dict[Record, ir.Value]) -> None:
        """Geometry alone decides these, so a pair with no rule looks like one whose rule did nothing."""
        overlap = OPERATIONS["overlap"]
        boxes = {each: (each.values["position"], each.values["size"]) for each in self._visible()}
        for mover, box in boxes.items():
            if starts.get(mover) != box[0]:
                for other, other_box in boxes.items():
                    if other is not mover and overlap(*box, *other_box):
                        met = self._meeting(0, mover, other)
                        self._contacts.setdefault(met.key, met.contact)

    def run(self, procedure: ir.Procedure) -> None:
        self._phase = procedure.phase
        super().run(procedure)
        self._close()

    def execute(self, statement: ir.Statement) -> None:
        if isinstance(statement, ir.Fire):
            self._close()
            first, second = (
                self.locals[each] if each else None for each in (statement.first, statement.second)
            )
            self._moment = self._meeting(statement.line, first, second)
        elif isinstance(statement, ir.ForEach) and self._phase in signs.OWN_PHASES and not self._moment:
            for sprite in self.members(statement.sprite.kind, statement.before):
                self.locals[statement.sprite], self._moment = sprite, self._meeting(0, sprite, None)
                self.block(statement.body)
                self._close()
        else:
            super().execute(statement)

    def touching(self, loop: ir.ForTouching) -> list[tuple[ir.Arm, Record]]:
        # A rule that runs in a batch acts before it fires: those writes belong to the next firing.
        if self._phase in signs.RULE_PHASES:
            self._close()
        return super().touching(loop)

    def store(self, record: Record, statement: ir.Store, value: ir.Value) -> None:
        key = record, statement.field.name
        if key[1] == signs.SUCCESSION_FIELD:
            self._succeeded = record
        if statement.field.observed or key[1] == signs.SCORE_FIELD:
            self._written[key] = self._written.get(key, (record.values[key[1]],))[0], statement
        super().store(record, statement, value)

    def create(self, statement: ir.Create) -> Record:
        new = super().create(statement)
        self._born[new], self._succeeded = self._succeeded, None
        return new

    def _meeting(self, line: int, first: Record | None, second: Record | None) -> _Moment:
        words = signs.parties(
            self._names, first.kind if first else "", second.kind if second else "", self._phase
        )
        seen = [each for each in (first, second) if each and self._names.shows(each.kind)]
        sides = [*map(self._party, seen), *map(Party, words[len(seen) :])]
        return _Moment(line, frozenset([*seen, *words[len(seen) :]]), Contact(sides[0], sides[1]))

    def _party(self, sprite: Record) -> Party:
        x, y = sprite.values["position"]
        held = ((self._names.quantity(name), amount) for name, amount in sprite.values.items())
        holdings = tuple((word, amount) for word, amount in held if word and amount)
        return Party(self._names[sprite.kind], (x / self._block, y / self._block), holdings)

    def _close(self) -> None:
        moment, self._moment = self._moment, None
        if moment is None:
            return
        for effect, amount in self._changes():
            if moment.line:
                self.shown[moment.line].add(effect)
            elif effect.verb in MOTIONS:
                continue
            effects = self._contacts.setdefault(moment.key, moment.contact).effects
            effects[effect] = effects.get(effect, 0) + amount
        self._written, self._born = {}, {}

    def _changes(self) -> Iterator[tuple[Effect, float]]:
        names, replaced = self._names, set(self._born.values())
        for new, old in self._born.items():
            if effect := signs.birth(names, new.kind, old.kind if old else ""):
                yield effect, 0
        for (record, name), (before, store) in self._written.items():
            after = record.values[name]
            if after == before or record in self._born:
                continue
            if name == signs.SCORE_FIELD:
                yield Effect(SCORE, RISES if after > before else FALLS), abs(after - before)
            elif not names.shows(record.kind):
                continue
            elif quantity := names.quantity(name):
                yield (
                    Effect(names[record.kind], GAINS if after > before else LOSES, quantity),
                    abs(after - before),
                )
            elif (verb := signs.verb_of(store)) and not (verb == VANISHES and record in replaced):
                yield Effect(names[record.kind], verb), 0


def _is_there(sprite: Record) -> bool:
    return sprite.values.get("alive", True) and sprite.values.get("present", True)
