"""The text that the agent is shown: what has just happened, then what is where."""

import math
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from counterplay.agent.mechanics import HEALTH, SCORE, Effect
from counterplay.agent.vgdl.events import Contact, Party
from counterplay.agent.vgdl.names import PLAYER, Names
from counterplay.engine.sprites import Sprite
from counterplay.engine.state import State
from counterplay.mechanisms.terminations import WON
from counterplay.vgdl import Level

_MOST_LISTED = 12
_EMPTY, _YOU, _OUT_OF_SYMBOLS = ".", "@", "?"
_SYMBOLS = string.ascii_letters + string.digits
_FACINGS = {(0, -1): "up", (0, 1): "down", (-1, 0): "left", (1, 0): "right"}


class Narrator:
    """Sprites are told by type and place. Their own names would give away their parents."""

    def __init__(self, names: Names, level: Level) -> None:
        self._names, self._level = names, level
        self._symbols: dict[str, str] = {}

    def tell(self, episode: int, state: State, contacts: Sequence[Contact]) -> str:
        you = state.avatars[PLAYER]
        you = you if you and self._names.shows(you.type) else None
        by_type: defaultdict[str, list[Sprite]] = defaultdict(list)
        for sprite in state.sprites:
            if self._names.shows(sprite.type) and sprite is not you:
                by_type[self._names[sprite.type]].append(sprite)
        lines = [f"Episode {episode}, tick {state.tick}. Score {state.scores[PLAYER]:g}."]
        if state.ended:
            lines.append("You have won." if state.outcomes[PLAYER] == WON else "The game is over, not won.")
        lines += _events(contacts)
        lines.append(
            f"You ({_YOU}) are {self._names[you.type]} at {self._details(you)}"
            if you
            else "You are not in sight."
        )
        lines += ["Map:", *self._map(by_type, you)]
        lines += [self._legend(word, sprites) for word, sprites in sorted(by_type.items())]
        return "\n".join(lines)

    def _symbol(self, word: str) -> str:
        if word not in self._symbols:
            options = (each for each in word[0] + word[0].upper() + _SYMBOLS if each in _SYMBOLS)
            free = (each for each in options if each not in self._symbols.values())
            self._symbols[word] = next(free, _OUT_OF_SYMBOLS)
        return self._symbols[word]

    def _map(self, by_type: dict[str, list[Sprite]], you: Sprite | None) -> list[str]:
        """Where sprites share a cell the rarer type is drawn, since the commoner is usually the ground."""
        commonest_first = sorted(by_type, key=lambda word: (-len(by_type[word]), word))
        cells = {_cell(sprite): self._symbol(word) for word in commonest_first for sprite in by_type[word]}
        cells |= {_cell(you): _YOU} if you else {}
        columns, rows = range(self._level.width), range(self._level.height)
        return ["".join(cells.get((x, y), _EMPTY) for x in columns) for y in rows]

    def _legend(self, word: str, sprites: Sequence[Sprite]) -> str:
        if len(sprites) > _MOST_LISTED:
            return f"{self._symbol(word)} = {word}, {len(sprites)} of them"
        return f"{self._symbol(word)} = {word} at {'; '.join(map(self._details, sprites))}"

    def _details(self, sprite: Sprite) -> str:
        held = [(HEALTH, sprite.health)] * bool(sprite.health)
        held += [(self._names[name], amount) for name, amount in sprite.resources.items()]
        text = _point(sprite.position)
        if any(sprite.orientation):
            x, y = sprite.orientation
            named = _FACINGS.get((int(x), int(y))) if x.is_integer() and y.is_integer() else None
            text += f" facing {named or _point(sprite.orientation)}"
            text += f" with speed {sprite.speed:.2g}" if sprite.speed not in (0, 1) else ""
        return text + _holdings(held)


def _cell(sprite: Sprite) -> tuple[int, int]:
    return math.floor(sprite.position[0] + 0.5), math.floor(sprite.position[1] + 0.5)


def _point(point: tuple[float, float]) -> str:
    return ",".join(f"{round(each, 1) + 0.0:g}" for each in point)


def _holdings(held: Iterable[tuple[str, int]]) -> str:
    listed = ", ".join(f"{amount} {word}" for word, amount in held)
    return f" (has {listed})" if listed else ""


def _party(party: Party) -> str:
    return (
        party.word + (f" at {_point(party.position)}" if party.position else "") + _holdings(party.holdings)
    )


def _effect(effect: Effect, amount: float) -> str:
    if not amount:
        return str(effect)
    if effect.subject == SCORE:
        return f"{effect} by {amount:g}"
    return f"{effect.subject} {effect.verb} {amount:.0f} {effect.object}"


def _events(contacts: Sequence[Contact]) -> Iterator[str]:
    """Contacts that differ only in their place are told once."""
    alike: defaultdict[object, list[Contact]] = defaultdict(list)
    for contact in contacts:
        sides = [(side.word, side.holdings) for side in (contact.first, contact.second)]
        alike[*sides, *contact.effects.items()].append(contact)
    for contact, *others in alike.values():
        effects = "; ".join(_effect(*each) for each in contact.effects.items()) or "no change"
        repeats = f" [and {len(others)} more like it]" if others else ""
        yield f"- {_party(contact.first)} touches {_party(contact.second)}: {effects}{repeats}"
