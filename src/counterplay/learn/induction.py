"""From a history to a theory: the cast, then the classes, the interactions and the terminations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from counterplay._support.interruption import stop_if_abandoned
from counterplay._support.progress import Progress
from counterplay.learn.analogy import Kinship
from counterplay.learn.casting import Parentage, find_avatars
from counterplay.learn.catalogue import catalogue, pointers, resource_class
from counterplay.learn.classes import ClassFit, ClassSearch, Guess, starting, with_guess
from counterplay.learn.clues import Clues, commonest, spread
from counterplay.learn.endings import EndingSearch, Moment, holds, is_win
from counterplay.learn.frames import CLOCK
from counterplay.learn.history import History
from counterplay.learn.interactions import RuleSearch
from counterplay.learn.library import Library
from counterplay.learn.proposals import SCORE_CHANGE, TIMING
from counterplay.learn.scanning import Evidence, Scanner
from counterplay.learn.scenes import Aspect, Pair
from counterplay.learn.theory import Clause, Rule, Theory, Types, unordered
from counterplay.mechanisms.dialect import Dialect

_ROOMY_LIMITS = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 10**4, 10**6, 2**31 - 1)
_RESOURCE_LIMIT, _HEALTH_LIMIT = "limit", "limitHealthPoints"
_SETTLING_EVENTS = 40
_ENOUGH_EVENTS, _GROWTH, _GROWTH_IF_WRONG = 300, 5, 2.5
_WORK_FOR_RECORDINGS = 24_000
_FIRST_SCENES, _MOST_RIVALS = 16, 3


@dataclass(frozen=True)
class Conclusion:
    """A theory, with the grounds of those lines that no scene shows."""

    theory: Theory
    families: Sequence[Types]
    analogies: dict[Rule, Rule]
    explained: dict[Clause, int]
    """By termination, the ends of episodes that it explains. The others are assumed."""
    conjectures: Sequence[Clause]
    """Unrefuted ways of winning, if no win has been explained."""
    met: frozenset[Pair]

    @cached_property
    def knows_a_win(self) -> bool:
        return any(map(is_win, self.explained))


class Induction:
    def __init__(self, dialect: Dialect, actions: Sequence[str], history: History | None = None) -> None:
        self.library, self.history, self.actions = Library(dialect), history or History(), actions
        self.fits: dict[str, ClassFit] = {}
        self.evidence = Evidence()
        self.search = RuleSearch(self.library, Theory(), self.history)
        self.scanner: Scanner | None = None
        self._classes = Theory()
        self._rivals: dict[Rule, list[Rule]] = {}
        self._events_at: dict[str, int] = {}
        self._ceilings: dict[str, int] = {}
        self._fitted_at: dict[str, float] = {}
        self._scanned, self._taken = 0, (0, 0)

    @property
    def has_strangers(self) -> bool:
        """Whether there is a type or a resource that the theory lacks."""
        return len(self.fits) < len(self.history.tracks) or len(self._classes.resources) < len(
            self.history.most_held
        )

    def has_outlasted(self, conclusion: Conclusion) -> bool:
        """Whether the game has gone on past one of the theory's terminations."""
        frame = self.history.episodes[-1].last
        moment = Moment({kind: len(numbers) for kind, numbers in frame.groups.items()}, frame.t - 1)
        return (
            frame.t > 0
            and not frame.ended
            and any(
                holds(self.library, each, moment) for each in (*conclusion.explained, *conclusion.conjectures)
            )
        )

    def rivals(self, rule: Rule) -> list[Rule]:
        if rule not in self._rivals:
            self._rivals[rule] = self.search.rivals(rule, _MOST_RIVALS)
        return self._rivals[rule]

    def forget_rivals(self) -> None:
        """They are costly to find, so they are kept until an episode ends, or until they are asked for."""
        self._rivals = {}

    def _wrong(self) -> set[str]:
        return {each.kind for errors in self.search.blame.values() for each in errors}

    def stale(self) -> list[str]:
        """The types that are new, or of which much more has been seen since their class was chosen."""
        wrong = self._wrong()
        return [
            kind
            for kind in self.history.tracks
            if (kind in self.history.most_held and kind not in self._classes.resources)
            or self._news(kind)
            >= self._fitted_at.get(kind, 0) * (_GROWTH_IF_WRONG if kind in wrong else _GROWTH)
        ]

    def _news(self, kind: str) -> float:
        history = self.history
        has_died = any(each.end for each in history.tracks[kind][:40])
        return (1 + min(history.events[kind], _ENOUGH_EVENTS)) * _GROWTH**has_died

    def fit_classes(self, kinds: Sequence[str], progress: Progress | None = None) -> bool:
        """Whether any class has changed in a way that calls for going through the episodes again."""
        history, library, old = self.history, self.library, self._classes
        avatars = find_avatars(history)
        parentage = Parentage(history, avatars)
        clues = {kind: Clues(history, kind, avatars, parentage) for kind in history.tracks}
        kinds = [
            *kinds,
            *(set(avatars) ^ set(old.avatars)),
            *(kind for kind in history.most_held if kind in clues and kind not in old.resources),
        ]
        kinds += [parent for kind in kinds for parent in parentage.parents_of(kind)]
        types = {kind: old.types.get(kind) or self._provisional(clues[kind]) for kind in clues}
        goods = resource_class(library) or library.still
        types |= {name: goods for name in history.most_held if name not in clues}
        theory = Theory(types, avatars=avatars, resources=tuple(history.most_held))
        wrong = self._wrong()
        lone = [kind for kind in clues if history.most[kind] == 1]
        aimed = [kind for kind in clues if clues[kind].is_aimed]
        # A child's first update depends on who made it, so parents go first.
        order = sorted(
            set(kinds),
            key=lambda kind: (
                kind not in avatars,
                clues[kind].tracks[0].start > 0,
                not clues[kind].offspring,
                kind,
            ),
        )
        for done, kind in enumerate(order):
            stop_if_abandoned()
            parents = [
                each
                for each, fit in self.fits.items()
                if kind in fit.guess.clause.names and kind in clues[each].offspring
            ]
            early = [True] if set(parents) & set(avatars) else [True, False] if parents else [False]
            early = [False, True][: 1 + bool(parents)] if library.dialect.python else early
            search = ClassSearch(
                library, theory, clues[kind], actions=self.actions, early=early, lone=lone, aimed=aimed
            )
            incumbent = self.fits[kind].guess if kind in self.fits else None
            is_quiet = kind not in wrong and not (wrong | set(kinds)) & set(clues[kind].offspring) - set(
                incumbent.clause.names if incumbent else ()
            )
            is_settled = (
                is_quiet and self._events_at.get(kind, 0) >= _SETTLING_EVENTS and not clues[kind].lifetime
            )
            self.fits[kind] = search.run(incumbent, is_settled)
            self._events_at[kind] = history.events[kind]
            self._fitted_at[kind] = self._news(kind)
            theory = theory.with_types({kind: self.fits[kind].guess.clause})
            if progress:
                progress(done + 1, len(order) + 2)
        theory = theory.with_types({kind: fit.guess.clause for kind, fit in self.fits.items()})
        for kind, fit in self.fits.items():
            theory = with_guess(theory, kind, Guess(theory.types[kind], fit.guess.alone))
        late = (kind for kind, fit in self.fits.items() if not fit.guess.is_early)
        self._classes = replace(
            theory, late=tuple(late), scenery=tuple(kind for kind in types if not history.events[kind])
        )
        return avatars != old.avatars or any(
            _moves_otherwise(each, self._classes.types[kind]) for kind, each in old.types.items()
        )

    def _provisional(self, clues: Clues) -> Clause:
        """Enough for a parent's class to create it as it is seen to start."""
        library = self.library
        if clues.is_avatar:
            return library.walker
        clause = (
            starting(library.vocabulary.sprite_classes[library.still.name], clues.starts) or library.still
        )
        can_face = "is_oriented" in library.vocabulary.sprite_classes[clause.name].parameters
        return clause.given(is_oriented=True) if clues.is_aimed and can_face else clause

    def _with_resources(self, theory: Theory) -> Theory:
        """The limit is the most that was ever held, which fits whether or not it was reached."""
        for name, most in self.history.most_held.items():
            theory = self._with_values(theory, name, {_RESOURCE_LIMIT: most, "value": self._yield_of(name)})
        return theory

    def _with_values(self, theory: Theory, name: str, values: Mapping[str, int | None]) -> Theory:
        signature = self.library.vocabulary.sprite_classes[theory.types[name].name]
        accepted = [
            each for each in signature.parameters.values() if each.name in values and signature.is_resource
        ]
        written = {
            each.name: None if values[each.name] == each.default else values[each.name] for each in accepted
        }
        return theory.with_types({name: theory.types[name].given(**written)})

    def _with_room(self, theory: Theory) -> Theory:
        """A limit that nothing has shown is raised to a round number, if there is more to be had."""
        history, search = self.history, self.search
        for name, most in history.most_held.items():
            if most > 1 or len(history.tracks.get(name, ())) > len(history.episodes):
                roomy = {_RESOURCE_LIMIT: next(each for each in _ROOMY_LIMITS if each > most)}
                full = [
                    each
                    for each in search.verdicts
                    if any((name, most) in look.held for look in each.tick.before.sprites.values())
                ]
                if search.compare(self._with_values(search.theory, name, roomy), full)[0] > -0.1:
                    theory = self._with_values(theory, name, roomy)
        return theory

    def _yield_of(self, name: str) -> int | None:
        gains = []
        for track in [each for each in self.history.tracks.get(name, ()) if each.end][:40]:
            tick = track.ticks[-1]
            for number in tick.changed:
                before, after = (
                    dict(each.sprites[number].held).get(name, 0) for each in (tick.before, tick.after)
                )
                gains += [after - before] if after > before else []
        return next(iter(commonest(gains)), None)

    def digest(self, progress: Progress | None = None) -> None:
        """Learn from the whole history."""
        self.fit_classes(list(self.history.tracks), progress)
        self.rescan()
        self.fit_rules(_WORK_FOR_RECORDINGS)
        self.search.tidy()

    def rescan(self) -> None:
        """Make the scenes anew, under the present classes."""
        self.evidence, self.scanner, self._scanned, self._taken = Evidence(), None, 0, (0, 0)
        self.search = RuleSearch(self.library, self._retyped(self.search.theory), self.history)
        self.scan()

    def _retyped(self, theory: Theory) -> Theory:
        """The rules with the present classes. One that a rule has chosen stays."""
        partners = {catalogue(self.library.dialect)[rule.effect.name].partner for rule in theory.rules}
        kept = {kind: each for kind, each in theory.types.items() if each.name in partners}
        types = self._with_resources(self._classes).with_types(kept)
        for kind, value in self._ceilings.items():
            if _HEALTH_LIMIT in self.library.vocabulary.sprite_classes[types.types[kind].name].parameters:
                types = types.with_types({kind: types.types[kind].given(**{_HEALTH_LIMIT: value})})
        return replace(types, rules=theory.rules)

    def scan(self) -> None:
        """Go through what is new."""
        theory = self._retyped(self.search.theory)
        if theory != self.search.theory:
            self.search.adopt(
                theory,
                [] if self.search.theory.types.items() <= theory.types.items() else self.search.verdicts,
            )
            if self.scanner:
                self.scanner.learn_of(self._classes, self.fits)
        episodes = self.history.episodes
        if self._scanned < len(episodes):
            self.forget_rivals()
            self.evidence.appointments = self.history.appointments()
        timed = (rule.effect for rule in theory.rules if rule.second == CLOCK)
        self.evidence.appointments.update(each.get(TIMING[0]) for each in timed)
        while True:
            if self.scanner:
                stop_if_abandoned()
                self.scanner.catch_up()
            if self._scanned == len(episodes):
                break
            self.scanner = Scanner(
                self.library, self._classes, self.fits, episodes[self._scanned], self.evidence
            )
            self._scanned += 1

    def fit_rules(self, work: int) -> None:
        """Take in the new scenes, and mend the rules where they are wrong."""
        search, evidence = self.search, self.evidence
        scenes, reserve = evidence.scenes[self._taken[0] :], evidence.reserve[self._taken[1] :]
        self._taken = len(evidence.scenes), len(evidence.reserve)
        if not search.verdicts and len(scenes) > 3 * _FIRST_SCENES:
            # The commonest rules show in any few scenes, and once known they make the rest cheaper.
            search.add(spread(scenes, _FIRST_SCENES))
            search.improve(work // 4, least_cases=4)
        is_fresh, before = bool(scenes) and self._taken[0] == len(scenes), search.errors
        search.add(scenes)
        if is_fresh:
            search.prune()
            self._mend(work // 2)
            before = search.errors
        search.add_if_wrong(reserve)
        if search.errors > before or (is_fresh and before):
            self._mend(work // 2)
            search.tidy()

    def _mend(self, work: int) -> None:
        self._lower_ceilings()
        self.search.improve(work)
        if self._lower_ceilings():
            self.search.prune()
            self.search.improve(work // 4)

    def _lower_ceilings(self) -> bool:
        """Where health goes wrong, try the most that was seen as a class's limit."""
        search, has_changed = self.search, False
        wrong = {
            each.kind
            for verdict in search.verdicts.values()
            for each in verdict.errors
            if each.aspect is Aspect.HEALTH
        }
        for kind in sorted(wrong):
            frames = (scene.tick.after for scene in search.verdicts)
            most = max(frame.sprites[each].health for frame in frames for each in frame.groups.get(kind, ()))
            clause = search.theory.types[kind]
            for value in (
                (most + 1, most)
                if _HEALTH_LIMIT in self.library.vocabulary.sprite_classes[clause.name].parameters
                else ()
            ):
                if search.retype(kind, clause.given(**{_HEALTH_LIMIT: value})):
                    self._ceilings[kind], has_changed = value, True
        return has_changed

    def conclude(self) -> Conclusion:
        theory = self._with_room(self.search.theory)
        met = frozenset(self.evidence.met) | {
            unordered(*pair) for each in self.search.verdicts.values() for pair in each.pairs
        }
        kinship = Kinship(theory, met, self.search.is_harmless)
        analogies = kinship.extended()
        rules = [
            each
            for rule in theory.rules
            for each in (rule, *(new for new, old in analogies.items() if old == rule))
        ]
        endings = EndingSearch(self.library, self.history, theory.avatars, kinship.families)
        explained = endings.seen()
        conjectures = [] if any(map(is_win, explained)) else endings.conjectures(self._merits(theory))
        theory = replace(theory.with_rules(rules), endings=(*explained, *conjectures[:1]))
        return Conclusion(
            theory.with_types(self._exits(theory)), kinship.families, analogies, explained, conjectures, met
        )

    def _exits(self, theory: Theory) -> dict[str, Clause]:
        """A lone, still sprite whose going wins the game gets the class that agents see as an exit."""
        classes = self.library.dialect.mechanisms.sprite_classes.values()
        doors = [
            each.name
            for each in classes
            if each.defaults.get("portal") and not pointers(self.library, each.name)
        ]
        goals = (
            each.names[0]
            for each in theory.endings
            if is_win(each) and len(each.names) == 1 and not each.get("limit")
        )
        return {
            kind: Clause(doors[0])
            for kind in goals
            if doors and theory.types[kind] == self.library.still and self.history.most[kind] == 1
        }

    def _merits(self, theory: Theory) -> dict[str, float]:
        """For each type that rules get rid of, how much that looks like the aim of the game."""
        merits: dict[str, float] = {}
        victims: Counter[tuple[str, Rule]] = Counter()
        for scene, verdict in self.search.verdicts.items():
            gone = {number: scene.tick.before.sprites[number].kind for number in scene.tick.gone}
            victims.update((gone[each], rule) for rule, *ids in verdict.fired for each in ids if each in gone)
        effects = catalogue(self.library.dialect)
        for kind, rule in victims:
            role = "first" if kind == rule.first else "second"
            if (role, Aspect.DIED) in effects[rule.effect.name].writes:
                score = rule.effect.get(SCORE_CHANGE, 0)
                merit = (
                    (score > 0)
                    - 2 * (score < 0)
                    + 1 / (1 + self.history.most[kind])
                    + 0.5 * (not self.history.tracks[kind][0].start)
                )
                merits[kind] = max(merits.get(kind, merit), merit)
        return {kind: merit for kind, merit in merits.items() if merit > 0.4}


def _moves_otherwise(old: Clause, new: Clause) -> bool:
    """A change of odds alone leaves the scenes as they were."""

    def certain(clause: Clause) -> list[object]:
        return [each for each in clause.parameters if not isinstance(each[1], float) or each[0] == "speed"]

    return old.name != new.name or certain(old) != certain(new)
