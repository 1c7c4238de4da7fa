"""The whole theory: the classes and rules that were found, with analogies and terminations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from counterplay.learn.analogy import Kinship
from counterplay.learn.casebook import Casebook
from counterplay.learn.catalogue import FIRST, SECOND, pointers
from counterplay.learn.endings import EndingSearch, Moment, holds, is_win
from counterplay.learn.frames import Frame
from counterplay.learn.history import History
from counterplay.learn.induction import Induction
from counterplay.learn.library import Library
from counterplay.learn.proposals import SCORE_CHANGE
from counterplay.learn.scenes import Aspect, Pair
from counterplay.learn.theory import Clause, Rule, Theory, Types, unordered

_LEAST_MERIT, _WITHOUT_THE_PLAYER = 0.4, 0.6


@dataclass(frozen=True)
class Conclusion:
    """A theory, with the grounds of those lines that no scene shows."""

    theory: Theory
    families: Sequence[Types]
    analogies: dict[Rule, Rule]
    explained: dict[Clause, int]
    """By termination, the ends of episodes that it explains."""
    conjectures: Sequence[Clause]
    """Unrefuted ways of winning, if no win has been explained. The theory has the first."""
    met: frozenset[Pair]

    @cached_property
    def knows_a_win(self) -> bool:
        return any(map(is_win, self.explained))

    def is_outlasted(self, library: Library, frame: Frame) -> bool:
        """Whether the game has gone on past one of its terminations."""
        moment = Moment({kind: len(numbers) for kind, numbers in frame.groups.items()}, frame.t - 1)
        endings = (*self.explained, *self.conjectures) if frame.t and not frame.ended else ()
        return any(holds(library, each, moment) for each in endings)


def conclude(induction: Induction) -> Conclusion:
    library, history, book = induction.library, induction.history, induction.search
    theory = induction.stocks.roomy(book)
    imagined = {unordered(*pair) for verdict in book.verdicts.values() for pair in verdict.pairs}
    met = frozenset(induction.evidence.met) | imagined
    kinship = Kinship(theory, met, book.is_harmless)
    analogies, rules = kinship.extended(), []
    for rule in theory.rules:
        rules += [rule, *(new for new, model in analogies.items() if model == rule)]
    endings = EndingSearch(library, history, theory, kinship.families)
    explained = endings.seen()
    conjectures = [] if any(map(is_win, explained)) else endings.conjectures(_merits(book, history))
    theory = replace(theory.with_rules(rules), endings=(*explained, *conjectures[:1]))
    theory = theory.with_types(_exits(theory, library, history))
    return Conclusion(theory, kinship.families, analogies, explained, conjectures, met)


def _exits(theory: Theory, library: Library, history: History) -> dict[str, Clause]:
    """A lone, still sprite whose going wins the game gets the class that agents see as an exit."""
    portals = (
        each for each in library.dialect.mechanisms.sprite_classes.values() if each.defaults.get("portal")
    )
    doors = [Clause(each.name) for each in portals if not pointers(library, each.name)]
    wins = (each for each in theory.endings if is_win(each) and not each.get("limit"))
    goals = (each.names[0] for each in wins if len(each.names) == 1 and doors)
    return {
        kind: doors[0] for kind in goals if theory.types[kind] == library.still and history.most[kind] == 1
    }


def _merits(book: Casebook, history: History) -> dict[str, float]:
    """For each type that rules get rid of, how much that looks like the aim: it pays, or it is rare."""
    victims: dict[tuple[str, Rule], None] = {}
    for scene, verdict in book.verdicts.items():
        gone = {number: scene.tick.before.sprites[number].kind for number in scene.tick.gone}
        victims |= {(gone[each], rule): None for rule, *ids in verdict.fired for each in ids if each in gone}
    merits, own = dict[str, float](), set(book.theory.around(book.theory.avatars))
    own |= {rule.first for rule in book.theory.rules if rule.second in own}
    for kind, rule in victims:
        if (FIRST if kind == rule.first else SECOND, Aspect.DIED) in book.effects[rule.effect.name].writes:
            score, is_in_level = rule.effect.get(SCORE_CHANGE, 0), not history.tracks[kind][0].start
            merit = (score > 0) - 2 * (score < 0) + 1 / (1 + history.most[kind]) + 0.5 * is_in_level
            merit -= _WITHOUT_THE_PLAYER * (rule.first not in own and rule.second not in own and score <= 0)
            merits[kind] = max(merits.get(kind, merit), merit)
    return {kind: merit for kind, merit in merits.items() if merit > _LEAST_MERIT}
