"""Keeping classes and rules up to date with a history: the classes make the scenes, and those the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from counterplay._support.interruption import stop_if_abandoned
from counterplay._support.progress import Progress
from counterplay.learn.classes import ClassFit
from counterplay.learn.evidence import Evidence
from counterplay.learn.frames import CLOCK
from counterplay.learn.history import History
from counterplay.learn.interactions import RuleSearch
from counterplay.learn.library import Library
from counterplay.learn.proposals import TIMING
from counterplay.learn.rivals import rivals_of
from counterplay.learn.scanning import Scanner
from counterplay.learn.stocks import Stocks
from counterplay.learn.taxonomy import Puzzles, Taxonomy
from counterplay.learn.theory import Rule, Theory
from counterplay.mechanisms.dialect import Dialect

_WORK_FOR_RECORDINGS, _WORK_OF_A_REVISION = 24_000, 8_000
_RARE_WORK_AT_FIRST, _RARE_WORK_A_TICK = 10_000, 25
"""In play, what no effect explains would otherwise take most of the time."""


class Induction:
    def __init__(self, dialect: Dialect, actions: Sequence[str], history: History | None = None) -> None:
        self.library, self.history, self.actions = Library(dialect), history or History(), actions
        self.stocks = Stocks(self.library, self.history)
        self.evidence = Evidence()
        self.search = RuleSearch(self.library, Theory(), self.history, self.evidence.met)
        self.scanner: Scanner | None = None
        """That of the latest episode."""
        self._taxonomy = Taxonomy(self.library, self.history, actions)
        self._rivals: dict[Rule, list[Rule]] = {}
        self._episodes_scanned = self._scenes_taken = self._reserves_taken = self._rare_work = 0

    @property
    def fits(self) -> Mapping[str, ClassFit]:
        return self._taxonomy.fits

    def digest(self, progress: Progress | None = None) -> None:
        """Learn from the whole history."""
        self._taxonomy.fit(list(self.history.tracks), self._wrong(), progress)
        self._start_afresh()
        self._scan()
        self._fit_rules(_WORK_FOR_RECORDINGS)
        # What no rule explains may be a class's doing, in ticks that its race left out.
        if (wrong := self._wrong()) and self._taxonomy.fit(
            [each for each in wrong if each in self.fits], wrong
        ):
            self._start_afresh()
            self._scan()
            self._fit_rules(_WORK_FOR_RECORDINGS)
        self.search.tidy()

    def revise(self, may_reclassify: bool) -> None:
        """Learn from the latest ticks. A new type gets a class in any case."""
        taxonomy = self._taxonomy
        if may_reclassify or taxonomy.has_strangers:
            stale = taxonomy.stale(wrong := self._wrong())
            if (stale or taxonomy.has_strangers) and taxonomy.fit(stale, wrong):
                self._start_afresh()
        self._scan()
        self._fit_rules(_WORK_OF_A_REVISION)

    def rivals(self, rule: Rule) -> list[Rule]:
        if rule not in self._rivals:
            self._rivals[rule] = rivals_of(self.search, rule)
        return self._rivals[rule]

    def forget_rivals(self) -> None:
        """They are costly to find, so they are kept until an episode ends, or until they are asked for."""
        self._rivals = {}

    def _wrong(self) -> Puzzles:
        """A rule can always be found to do away with a stillbirth, so those count in any case."""
        found = {kind: dict(noted) for kind, noted in self.evidence.stillbirths.items()}
        for scene, errors in self.search.blame.items():
            for error in errors:
                found.setdefault(error.kind, {}).setdefault(scene.tick, error.number)
        return {kind: list(puzzles.items()) for kind, puzzles in found.items()}

    def _start_afresh(self) -> None:
        """Drop the scenes, which were made under other classes. The rules stay."""
        self.evidence, self.scanner = Evidence(), None
        self._episodes_scanned = self._scenes_taken = self._reserves_taken = 0
        self.search = RuleSearch(self.library, self._retyped(), self.history, self.evidence.met)

    def _retyped(self) -> Theory:
        """The rules with the present classes. A class that a rule has chosen stays."""
        old = self.search.theory
        partners = {self.search.effects[rule.effect.name].partner for rule in old.rules}
        kept = {kind: each for kind, each in old.types.items() if each.name in partners}
        return replace(self.stocks.limited(self._taxonomy.theory).with_types(kept), rules=old.rules)

    def _scan(self) -> None:
        theory, classes, episodes = self._retyped(), self._taxonomy.theory, self.history.episodes
        if theory != self.search.theory:
            has_only_grown = self.search.theory.types.items() <= theory.types.items()
            self.search.adopt(theory, [] if has_only_grown else self.search.verdicts)
            if self.scanner:
                self.scanner.learn_of(classes, self.fits)
        if self._episodes_scanned < len(episodes):
            self.forget_rivals()
            self.evidence.appointments = self.history.appointments()
        timed = (rule.effect for rule in theory.rules if rule.second == CLOCK)
        self.evidence.appointments.update(each.get(TIMING[0]) for each in timed)
        if self.scanner:
            self.scanner.catch_up()
        for episode in episodes[self._episodes_scanned :]:
            stop_if_abandoned()
            self.scanner = Scanner(self.library, classes, self.fits, episode, self.evidence)
            self.scanner.catch_up()
            self._episodes_scanned += 1

    def _fit_rules(self, work: int) -> None:
        """Take in the new scenes, and mend the rules where they are wrong."""
        search, evidence = self.search, self.evidence
        scenes, reserve = evidence.scenes[self._scenes_taken :], evidence.reserve[self._reserves_taken :]
        is_fresh = bool(scenes) and not self._scenes_taken
        self._scenes_taken, self._reserves_taken = len(evidence.scenes), len(evidence.reserve)
        search.keep_in_reserve(reserve)
        before = search.errors
        search.add(scenes)
        if is_fresh:
            search.prune()
            self._mend(work // 2)
            before = search.errors
        search.add_if_wrong(reserve)
        if search.errors > before or (before and (is_fresh or search.is_unfinished)):
            self._mend(work // 2)
            search.tidy()

    def _mend(self, work: int) -> None:
        self.stocks.cap_health(self.search)
        self._improve(work)
        if self.stocks.cap_health(self.search):
            self.search.prune()
            self._improve(work // 4)

    def _improve(self, work: int) -> None:
        earned = _RARE_WORK_AT_FIRST + _RARE_WORK_A_TICK * self.history.ticks
        self._rare_work += self.search.improve(work, rare_work=earned - self._rare_work)
