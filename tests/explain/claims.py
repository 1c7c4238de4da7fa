"""Reads every sentence of an explanation, and checks it against a replay that knows nothing of explaining."""

import dataclasses
import functools
import re
from collections import defaultdict

from counterplay.engine.names import short_name
from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Evaluator
from counterplay.mechanisms.kinds import ACTIONS

NAME = r"[^\s,;(]+[#~][^\s,;(]*?"
WHO = rf"{NAME}(?: \(now \S+\))?"
VALUE = r"\([^)]*\)|[^\s,]+"
RELATION = "other than |below |at most |above |at least "
OUTCOMES = {-1: "undecided", 0: "lost", 1: "won"}


class Watched(Evaluator):
    """One tick, with every firing and every value that any variable passes through."""

    def __init__(self, replay, tick):
        model = replay.episode.model
        super().__init__(model.program, replay.states[tick].snapshot(), model.arena.routes)
        self.replay, self.drawn = replay, replay.episode.noise.at(tick)
        self.firings, self.born, self.values = [], [], defaultdict(list)
        self.forms = defaultdict(set)
        for record in (self.state.world, *(each for group in self.state.groups.values() for each in group)):
            self.note(record)
        for kind, group in self.state.groups.items():
            self.values[f"{kind}.count"] += [len(group), sum(each.values["alive"] for each in group)]
        codes = [ACTIONS.index(each) for each in replay.actions(tick)]
        self.values |= {replay.label(None, f"action.{player}"): [code] for player, code in enumerate(codes)}
        self.tick(codes)

    def who(self, record):
        return self.replay.called(self.replay.names.get(record.values["lineage"]), record.kind)

    def note(self, record, names=None):
        owner = self.replay.names.get(record.values["lineage"]) if record.kind else None
        self.forms[owner].add(record.kind)
        for name in names or record.values:
            self.values[self.replay.label(owner, name)].append(record.values[name])

    def run(self, procedure):
        self.phase = procedure.phase
        super().run(procedure)

    def execute(self, statement):
        if isinstance(statement, ir.Fire):
            sprites = [self.who(self.locals[each]) for each in (statement.first, statement.second) if each]
            self.firings.append((statement.line, self.phase, sprites))
        super().execute(statement)

    def store(self, record, statement, value):
        super().store(record, statement, value)
        self.note(record, [statement.field.name])

    def create(self, statement):
        record = super().create(statement)
        self.note(record)
        self.born.append(record.kind)
        self.values[f"{record.kind}.count"].append(len(self.state.groups[record.kind]))
        return record


class Replay:
    def __init__(self, episode):
        self.episode, self.states, self.names = episode, list(episode.states), episode.timeline.names
        self.block, self.players = episode.model.level.block_size, episode.model.players
        self.during = functools.cache(lambda state: Watched(self, state - 1))
        self.sprites = functools.cache(lambda tick: {each.name: each for each in self.states[tick].sprites})

    def actions(self, tick):
        action = self.episode.actions[tick]
        return [action] if isinstance(action, str) else action

    @staticmethod
    def called(name, kind):
        if name is None:
            return None
        first = re.split("[#:]", name.rpartition("/")[2])[0]
        return name if kind == first else f"{name} (now {kind})"

    def label(self, owner, field):
        if owner:
            return f"{owner}.{field}"
        family, _, key = field.partition(".")
        if family == "count":
            return f"{key}.count"
        return family if self.players == 1 and family in ("score", "outcome", "action") else field

    def text(self, label, value):
        if isinstance(value, str):
            return value
        if isinstance(value, tuple):
            unit = self.block if isinstance(value[0], int) else 1
            return f"({','.join(self.text('', each / unit) for each in value)})"
        if label.startswith(("outcome", "action")):
            return OUTCOMES[value] if label.startswith("outcome") else ACTIONS[value]
        return str(value).lower() if isinstance(value, bool) else f"{round(value, 3) + 0:.12g}"

    def passed(self, label, state):
        """The values that a variable has in the tick that leads to a state."""
        return [self.text(label, each) for each in self.during(state).values[label]]

    def value(self, label, tick):
        snapshot = self.states[tick].snapshot()
        found = {self.label(None, name): value for name, value in snapshot.world.values.items()}
        for kind, group in snapshot.groups.items():
            found[f"{kind}.count"] = sum(each.values["alive"] for each in group)
            for record in group:
                name = self.names.get(record.values["lineage"])
                if label.startswith(f"{name}.") and not found.get(f"{name}.alive"):
                    found |= {f"{name}.{field}": value for field, value in record.values.items()}
                    found[f"{name}.type"] = kind
        if label not in found:
            return "false" if label.endswith(".alive") else "absent"
        return self.text(label, found[label])

    def holds(self, fact, tick):
        if found := re.fullmatch(r"(?:player (\d) )?(won|lost|undecided)", fact):
            return OUTCOMES[self.states[tick].outcomes[int(found[1] or 0)]] == found[2]
        if found := re.fullmatch(r"(\S+) (not )?alive", fact):
            return (found[1] in self.sprites(tick)) != bool(found[2])
        label, value = re.split(" = | is ", fact)
        return self.value(label, tick) == value

    def is_so(self, who, tick):
        """Whether a sprite is written as what it is in a state. One that is not there has no form."""
        name = who.partition(" ")[0]
        return (kind := self.value(f"{name}.type", tick)) == "absent" or who == self.called(name, kind)

    def line(self, number):
        return " ".join(self.episode.model.game.text.splitlines()[number - 1].partition("#")[0].split())

    def firings(self, last):
        """From the engine's own journal: the state that shows each, its line, and its sprites' names."""
        rows = self.episode.timeline.journal(journal.FIRING).tolist()
        named = ((row[1] + 1, row[2], {self.names.get(each % 2**64) for each in row[3:5]}) for row in rows)
        return [each for each in named if each[0] <= last]


def bare(who):
    return who.partition(" ")[0]


class Claims:
    """The sentences of one step. Each method is a pattern, and says whether its claim holds."""

    def __init__(self, replay, step, asked):
        self.replay, self.step, self.tick, self.asked = replay, step, step.tick, asked
        self.line = step.lines[0] if step.lines else 0
        self.patterns = [(getattr(self, name).__doc__, getattr(self, name)) for name in PATTERNS]

    def check(self):
        rest = self.step.text.replace(self.replay.line(self.line), "RULE") if self.line else self.step.text
        while rest:
            for pattern, holds in self.patterns:
                pattern = pattern.replace("WHO", WHO).replace("VALUE", VALUE).replace("RELATION", RELATION)
                if found := re.match(rf"{pattern}(?:$|, but |, and |, last when |[:;,] | and )", rest):
                    assert holds(*found.groups()), f"false: {found[0]!r} in {self.step}"
                    rest = rest[found.end() :]
                    break
            else:
                raise AssertionError(f"no check reads {rest!r} in {self.step}")

    @property
    def during(self):
        return self.replay.during(self.tick)

    def has_form(self, who):
        return any(self.replay.called(bare(who), kind) == who for kind in self.during.forms[bare(who)])

    def touched(self, one, other):
        """(WHO) touched (WHO)"""
        return any(line == self.line and {one, other} == set(met) for line, _, met in self.during.firings)

    def at_edge(self, who):
        """(WHO) reached the edge"""
        return (self.line, "edge", [who]) in self.during.firings

    def timed(self, who):
        """a timer fired(?: on (WHO))?"""
        return (self.line, "timed", [who] if who else []) in self.during.firings

    def timer_set(self):
        """a timer was set"""
        return any(not self.during.program.kinds[kind].is_sprite for kind in self.during.born)

    def killed(self, who):
        """(WHO) was killed"""
        lived = self.replay.passed(f"{bare(who)}.alive", self.tick)[0] == "true"
        return lived and self.has_form(who) and bare(who) not in self.replay.sprites(self.tick)

    def became(self, who, verb, kind):
        r"""(WHO) (became|had become) ([^\s,]+)"""
        return kind in self.during.forms[bare(who)] and (verb != "became" or kind in self.during.born)

    def appeared(self, who, place):
        """(WHO) appeared at (VALUE)"""
        return self.has_form(who) and place in self.replay.passed(f"{bare(who)}.position", self.tick)

    def moved(self, who, old, new):
        """(WHO) (?:moved|was put back) from (VALUE) to (VALUE)"""
        return self.has_form(who) and self.went(f"{bare(who)}.position", old, new)

    def went(self, label, old, new):
        r"""(\S+) went from (VALUE) to (VALUE)"""
        values = self.replay.passed(label, self.tick)
        return old != new and old in values and new in values[values.index(old) :]

    def parent(self, who):
        """from (WHO)"""
        born = f"{bare(who)}/"
        return self.has_form(who) and any(name.startswith(born) for name in self.step.sprites)

    def acted(self, action):
        r"""by the action (\w+)"""
        return action in self.replay.actions(self.tick - 1)

    def drew(self, tick):
        r"""(?:by a random draw|with \S+ as its only choice)(?: at tick (\d+))?"""
        return bool(self.replay.episode.noise.at(int(tick or self.tick - 1)))

    def draw_failed(self, label, value):
        r"""the draw '(\w+)' came out (\w+)"""
        return any(
            f".noise.{label}" in name and str(each).lower() == value
            for name, each in self.during.drawn.items()
        )

    def held(self, no_longer, _):
        """RULE (no longer )?held(, but did not decide it)?"""
        lines = [each.location.line for each in self.replay.episode.model.game.terminations]
        return (
            self.replay.value(f"terminal.{lines.index(self.line)}", self.tick) == str(not no_longer).lower()
        )

    def limit_reached(self):
        """the game reached the built-in limit of 2,000 ticks"""
        return self.tick == 2001

    def only_the_limit(self, limit):
        """(?:no termination|only the built-in (limit) of 2,000 ticks) gives this outcome"""
        endings = self.replay.episode.model.game.terminations
        wins = {"win=true" in self.replay.line(each.location.line).lower() for each in endings}
        return self.replay.players > 1 or (not limit) not in wins

    def worked_out(self, labels):
        r"""a value worked out from (.+?) was (?:VALUE), (?:and had to be|not) (?:[a-z ]+ )?(?:VALUE)"""
        return all(self.replay.passed(each, self.tick) for each in re.split(", | and ", labels))

    def fell_short(self, labels, value, test, bound):
        r"""(\S+(?: \+ \S+)*) was (VALUE), (?:and had to be|not) (RELATION)?(VALUE)"""
        passed = [self.replay.passed(each, self.tick) for each in labels.split(" + ")]
        if passed[1:]:
            ranges = [[float(each) for each in values] for values in passed]
            was = sum(map(min, ranges)) <= float(value) <= sum(map(max, ranges))
        else:
            was = value in passed[0]
        if test in (None, "other than "):
            return was and (value == bound) == bool(test)
        name = {"below ": "lt", "at most ": "le", "above ": "gt", "at least ": "ge"}[test]
        return was and not OPERATIONS[name](float(value), float(bound))

    def was(self, label, value):
        r"""(\S+) was (true|false)"""
        return value in self.replay.passed(label, self.tick)

    def overlap(self):
        """they (?:no longer )?overlapped"""
        return any(line == self.line for line, *_ in self.during.firings) or bool(self.step.lines)

    def pair(self, one, other):
        """for (WHO) and (WHO)"""
        return any(
            self.replay.is_so(one, at) and self.replay.is_so(other, at) for at in (self.tick - 1, self.tick)
        )

    def never_touched(self, one, other, cells):
        r"""(WHO) never touched (WHO); they came no nearer than (\S+) cells?"""
        replay, gaps = self.replay, {}
        for tick in range(self.asked + 1):
            a, b = (replay.sprites(tick).get(bare(each)) for each in (one, other))
            if a and b:
                assert not OPERATIONS["overlap"]((a.x, a.y), a.size, (b.x, b.y), b.size)
                gaps[tick] = (abs(a.x - b.x) + abs(a.y - b.y)) / replay.block
        met = any({bare(one), bare(other)} == names for *_, names in replay.firings(self.asked))
        is_nearest = gaps[self.tick] == min(gaps.values()) and replay.text("", gaps[self.tick]) == cells
        return is_nearest and not met and replay.is_so(one, self.tick) and replay.is_so(other, self.tick)

    def never_joined(self, one, other):
        """this rule never joined (WHO) and (WHO)"""
        fired = [names for _, line, names in self.replay.firings(self.asked) if line == self.line]
        return {bare(one), bare(other)} not in fired and self.replay.is_so(one, self.tick)

    def did_meet(self):
        """they did meet, under RULE"""
        return (self.tick, self.line, set(self.step.sprites)) in self.replay.firings(self.asked)

    def fired(self, who, times):
        r"""the rule fired(?: on (WHO))? (once|[\d,]+ times)"""
        ticks = self._fired(who)
        return ticks[-1] == self.tick and times == ("once" if len(ticks) == 1 else f"{len(ticks):,} times")

    def never_fired(self, who):
        """RULE never fired(?: on (WHO))?"""
        return not self._fired(who)

    def _fired(self, who):
        firings = self.replay.firings(self.asked)
        return [tick for tick, line, names in firings if line == self.line and (not who or who in names)]

    def nearest(self, who, place):
        r"""(WHO) came no nearer than (VALUE), \S+ cells? away"""
        return (
            self.replay.is_so(who, self.tick)
            and self.replay.value(f"{bare(who)}.position", self.tick) == place
        )

    def never_was(self, kinds):
        """RULE needs a (.+?), and there never was one"""
        kinds = set(re.split(", | or ", kinds))
        seen = {each.type for state in self.replay.states[: self.asked + 1] for each in state.sprites}
        named = {re.split("[#:]", name.rpartition("/")[2])[0] for name in self._born()}
        return kinds.isdisjoint(seen | named)

    def _born(self):
        ticks = ((name, re.search(r":(\d+)(~\w+)?$", name)) for name in self.replay.names.values())
        return [name for name, tick in ticks if tick and int(tick[1]) < self.asked]

    def was_none(self, kind):
        r"""RULE needs a (\S+), and there was none"""
        return self.replay.value(f"{kind}.count", self.tick) == "0"

    def unborn(self, who):
        """(WHO) was not born until then"""
        return bool(re.search(rf":{self.tick - 1}(~\w+)?$", who))

    def in_no_state(self, who):
        """(WHO) was in no state so far"""
        return all(who not in self.replay.sprites(tick) for tick in range(self.asked + 1))

    def no_maker(self, kind):
        r"""no rule creates a (\S+)"""
        return not any(f"/{kind}:" in name for name in self.replay.names.values())

    def no_change(self, label):
        r"""no rule makes that change to ([^\s,]+)(?:, as a .+)?"""
        before, after = (self.replay.value(label, each) for each in (0, self.tick))
        return before == after or "absent" in (before, after) or not self.step.text.endswith("alive")

    def did_not(self):
        """(?:RULE did not bring it about|the sprites of RULE were in no state together)"""
        return not self._fired(None) or len(self.step.sprites) == 0


PATTERNS = [name for name, each in vars(Claims).items() if callable(each) and each.__doc__]


def check(replay, answer):
    """Every claim of an answer, or an AssertionError that names the one that fails."""
    printed, answer = answer, _spelled_out(replay, answer)
    _check_headline(replay, answer)
    check_turning_point(replay, printed.turning_point)
    _check_tallies(replay, answer)
    for step in answer.chain:
        Claims(replay, step, answer.tick).check()
    for cause, shown in zip(answer.causes, printed.causes, strict=True):
        other = Replay(replay.episode.counterfactual([*shown.do, *shown.given]))
        tick = int(str(cause).rpartition(" at tick ")[2])
        assert other.holds(cause.result, tick), cause
        if cause.ends is not None or cause.result.endswith(("won", "lost")):
            assert tick == len(other.states) - 1, cause
        _check_cause_text(replay, other, cause.text)
    for text in answer.idle:
        _check_cause_text(replay, None, text)


def _spelled_out(replay, answer):
    """With each short name replaced by the one that states have."""
    full = {short_name(name, lineage): name for lineage, name in replay.names.items()}

    def spelled(part):
        if isinstance(part, str):
            return re.sub(r"[^\s.,;(=]+~[0-9a-f]{16}", lambda found: full.get(found[0], found[0]), part)
        if isinstance(part, tuple):
            return tuple(map(spelled, part))
        if dataclasses.is_dataclass(part):
            return dataclasses.replace(part, **{name: spelled(each) for name, each in vars(part).items()})
        return part

    return spelled(answer)


def check_turning_point(replay, point):
    if point is None:
        return
    episode = replay.episode
    for step in _spelled_out(replay, point).events:
        Claims(replay, step, step.tick).check()
    if point.action:
        assert episode.actions[point.last_winnable] == point.action
    if point.remedy:
        other = episode.counterfactual(point.remedy)
        assert all(each.startswith("action=") for each in point.remedy)
        assert other.actions == episode.actions[: point.parts_at] + point.plan
        assert (other.states[-1].outcomes, other.states[-1].tick) == ((1,), point.wins_at)
        assert point.parts_at <= point.last_winnable


def _check_tallies(replay, answer):
    """A variable's tallies add up to all its change, and each speaks of a rule that fired then."""
    firings = [(tick, line) for tick, line, _ in replay.firings(answer.tick)] if answer.tallies else []
    for label in {each.variable for each in answer.tallies}:
        tallies = [each for each in answer.tallies if each.variable == label]
        ends = min(each.first for each in tallies) - 1, max(each.last for each in tallies)
        first, last = (float(replay.value(label, tick)) for tick in ends)
        assert abs(first + sum(each.change for each in tallies) - last) < 0.01, tallies
        assert replay.value(label, 0) in ("absent", replay.value(label, ends[0]))
        assert label != answer.variable or last == round(answer.value, 3)
    for tally in answer.tallies:
        assert tally.change
        if tally.line and not tally.text.endswith(" acted"):
            assert {(tally.first, tally.line), (tally.last, tally.line)} <= set(firings), tally
            fired = sum(line == tally.line for _, line in firings)
            assert tally.times <= fired or tally.variable.endswith(".count"), tally
        if found := re.fullmatch(r"(.+) touched (\S+)", tally.text):
            names = [found[2], *re.split(", | or ", found[1])]
            assert names == replay.line(tally.line).partition(">")[0].split()


def _check_headline(replay, answer):
    if found := re.fullmatch(r"why not (.+?): (.+) at tick (\d+)", answer.headline):
        assert replay.holds(found[2], int(found[3]))
        assert not replay.holds(found[1], int(found[3]))
        return
    fact, word, tick, rest = re.fullmatch(r"(.+) (at|since) tick (\d+)(.*)", answer.headline).groups()
    first = 0 if rest else int(tick)
    assert all(
        replay.holds(fact, each) for each in {first, int(tick), (first + answer.tick) // 2, answer.tick}
    )
    assert word == "at" or not replay.holds(fact, first - 1) or not first, answer.headline


def _check_cause_text(replay, other, text):
    for action, player, tick in re.findall(r"the action (\w+)(?: of player (\d))? at tick (\d+)", text):
        assert replay.actions(int(tick))[int(player or 0)] == action
    for name, value, tick in re.findall(r"the draw (\S+) = (\S+) at tick (\d+)", text):
        assert str(replay.episode.noise[name, int(tick)]).lower() == value.lower()
    events = re.findall(rf"({WHO}) touched ({WHO}) at tick (\d+) \(line (\d+)\)", text)
    for world, (one, two, tick, line) in zip((replay, other), events if events[1:] else (), strict=False):
        assert (int(tick), int(line), {bare(one), bare(two)}) in world.firings(int(tick))
