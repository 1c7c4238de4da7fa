"""The true game's transitions that candidates are asked to predict."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from counterplay.errors import PlayError
from counterplay.ir import journal
from counterplay.ir.evaluator import Snapshot
from counterplay.model import Episode, Model
from counterplay.validate.grader.changes import Change, changes
from counterplay.validate.reconstruction.scenes import Aim, Director
from counterplay.vgdl import Rule

_EPISODES, _TICKS = 12, 300
_SCENES_FOR_AN_AIM = 24
_MOST_SCENES = 600

_Place = tuple[Episode, int]


@dataclass(frozen=True)
class Transition:
    before: Snapshot
    actions: bytes
    changes: Counter[Change]

    @classmethod
    def of(cls, episode: Episode, tick: int) -> "Transition":
        before, after = (episode.states[each].snapshot() for each in (tick, tick + 1))
        players = episode.model.players
        actions = episode.timeline.script[tick * players : (tick + 1) * players]
        return cls(before, actions, changes(before, after))


def observed(model: Model, count: int, seed: int) -> list[Transition]:
    """An even sample of random play."""
    chance, episodes = random.Random(seed), []
    for _ in range(_EPISODES):
        own_seed, ticks = chance.getrandbits(32), _TICKS
        while ticks:
            try:
                episodes.append(model.run(seed=own_seed, policy="random", ticks=ticks))
                break
            except PlayError:
                ticks //= 2
    places = [(episode, tick) for episode in episodes for tick in range(len(episode.states) - 1)]
    chosen = sorted(chance.sample(range(len(places)), min(count, len(places))))
    return [Transition.of(*places[index]) for index in chosen]


def intervened(model: Model, count: int, seed: int) -> list[Transition]:
    """Transitions just after an intervention. Each rule and termination gets its turn, in varied cases."""
    aims: list[Aim] = [*model.game.rules, *model.game.terminations]
    scenes = min(_MOST_SCENES, max(2 * count, min(_SCENES_FOR_AN_AIM, count) * len(aims)))
    hits: dict[int, dict[object, list[_Place]]] = defaultdict(lambda: defaultdict(list))
    misses: list[_Place] = []
    for aim, scene, episode in Director(model, seed).scenes(aims, scenes):
        if not scene.do or (start := scene.do[-1].first) >= len(episode.states) - 1:
            continue
        line = aim.location.line if aim else 0
        firings = episode.timeline.journal(journal.FIRING).tolist()
        ticks = [tick for _, tick, fired, *_ in firings if fired == line and start <= tick <= start + 1]
        if not ticks and isinstance(aim, Rule):
            misses.append((episode, start))
            continue
        tick = min(ticks, default=start)
        before, after = episode.states[tick], episode.states[tick + 1]
        held = tuple(each and (each.type, each.health, *each.resources.items()) for each in before.avatars)
        hits[line][held, after.outcomes, after.scores != before.scores].append((episode, tick))
    places = itertools.chain(_in_turn([list(_in_turn(cases.values())) for cases in hits.values()]), misses)
    return [Transition.of(*each) for each in itertools.islice(places, count)]


def _in_turn(groups: Iterable[Sequence[_Place]]) -> Iterator[_Place]:
    return (each for row in itertools.zip_longest(*groups) for each in row if each)
