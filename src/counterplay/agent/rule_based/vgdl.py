"""The rule-based answers in a VGDL game: observe, and walk up to what is new or pays."""

import random
import re
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from counterplay.agent import calls
from counterplay.agent.claims import read_mechanics
from counterplay.agent.mechanics import (
    GAINS,
    HEALTH,
    LOSES,
    PUT_BACK,
    RISES,
    VANISHES,
    Effect,
    Mechanic,
)
from counterplay.agent.mechanics_reader import as_record
from counterplay.agent.rule_based.beliefs import read_facts
from counterplay.agent.rule_based.observer import Observer
from counterplay.memory.extraction import EXTRACT

_HEADING = re.compile(r"Episode (\d+), tick (\d+)\. Score ")
_STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_TICKS_PER_AIM = 12
_SHARE_OF_WHIMS = 0.15
_MOST_NOTES = 20

_Sections = Mapping[str, str]
_Cell = tuple[int, int]


class ArcadeRules:
    """Only extraction keeps anything between calls: the contacts that it has read since the run began."""

    def __init__(self) -> None:
        self._observer = Observer()

    @staticmethod
    def recognises(sections: _Sections) -> bool:
        view = sections.get("observation") or sections.get("recent", "")
        return "contacts" in sections or bool(_HEADING.search(view))

    def answer(self, schema: Mapping[str, Any], sections: _Sections) -> dict[str, Any]:
        call = schema["title"]
        if call == EXTRACT:
            mechanics = self._observer.read(sections["contacts"])
            return {call: [*map(as_record, mechanics)][: schema["properties"][call]["maxItems"]]}
        if sections.get("observation", "").startswith("Step 1:"):
            self._observer = Observer()
        scene = _Scene(sections)
        if call == calls.FOCUS.name:
            words = list(dict.fromkeys(filter(None, [scene.me, *scene.cells.values()])))
            return {call: [{"name": word, "depth": 1} for word in words[: calls.MOST_LOOKUPS]]}
        if call == calls.PLAN.name:
            return {call: [f"touch {scene.aim() or 'anything'}"], "explore": False}
        if call == calls.DECIDE:
            return scene.decide(calls.read_actions(sections["actions"]))
        if call == calls.RATE.name:
            return {call: min(1 + 2 * len(scene.mechanics), 10)}
        notes = list(dict.fromkeys(str(mechanic.triplet) for mechanic in scene.mechanics))[-_MOST_NOTES:]
        return {call: "\n".join(notes) if call == calls.SUMMARISE.name else notes}


def _stated(text: str) -> list[Mechanic]:
    return [mechanic for fact in read_facts(text) for mechanic in read_mechanics(fact)]


class _Scene:
    """The map in one prompt, and the mechanics that the same prompt recalls or shows."""

    def __init__(self, sections: _Sections) -> None:
        view, everything = sections.get("observation", ""), "\n".join(sections.values())
        self._observer = Observer()
        self._observer.read(everything)
        self.mechanics = _stated(everything) + self._observer.mechanics
        you = re.search(r"^You \(@\) are (\w+)", view, re.MULTILINE)
        self.me = you[1] if you else ""
        legend = dict(re.findall(r"^(\S) = (\w+)", view, re.MULTILINE))
        rows = [row for row in view.partition("\nMap:\n")[2].splitlines() if " " not in row]
        self._symbols = {(x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row)}
        self.cells = {cell: legend[symbol] for cell, symbol in self._symbols.items() if symbol in legend}
        heading = _HEADING.search(view)
        self._episode, self._tick = map(int, heading.groups()) if heading else (0, 0)
        self._plan = sections.get("plan", "")

    def _touching(self, word: str) -> list[Mechanic]:
        return [each for each in self.mechanics if each.pair == {self.me, word}]

    def _is_shunned(self, word: str) -> bool:
        bad = Effect(self.me, VANISHES), Effect(self.me, PUT_BACK), Effect(self.me, LOSES, HEALTH)
        return any(each.effect in bad for each in self._touching(word))

    def aim(self) -> str:
        """One of the types that are untried or rewarding, else of the harmless. It lasts for some ticks."""
        harmless = [word for word in sorted(set(self.cells.values())) if not self._is_shunned(word)]
        inviting = [
            word
            for word in harmless
            if any(each.effect.verb in (RISES, GAINS) for each in self._touching(word))
            or not (self._touching(word) or self._observer.has_seen(self.me, word))
        ]
        luck = random.Random(f"{self._episode} {self._tick // _TICKS_PER_AIM}")
        return luck.choice(inviting or harmless or [""])

    def decide(self, actions: Sequence[str]) -> dict[str, str]:
        luck, aim = random.Random(f"{self._episode} {self._tick}"), self._plan.removeprefix("touch ")
        shunned = {word for word in set(self.cells.values()) if self._is_shunned(word)}
        barred = {cell for cell, word in self.cells.items() if word in shunned}
        start = next((cell for cell, symbol in self._symbols.items() if symbol == "@"), None)
        if start and luck.random() > _SHARE_OF_WHIMS and (move := self._towards(aim, start, barred, actions)):
            return {"reason": f"It leads to {aim}.", "action": move}
        safe = [each for each in actions if not start or _after(start, each) not in barred]
        return {"reason": "It is worth a try.", "action": luck.choice(safe or actions)}

    def _towards(self, aim: str, start: _Cell, barred: Collection[_Cell], actions: Sequence[str]) -> str:
        first_move, queue = {start: ""}, deque([start])
        while queue:
            origin = queue.popleft()
            if self.cells.get(origin) == aim:
                return first_move[origin]
            for action in actions:
                cell = _after(origin, action)
                if cell in self._symbols and cell not in barred and cell not in first_move:
                    first_move[cell] = first_move[origin] or action
                    queue.append(cell)
        return ""


def _after(cell: _Cell, action: str) -> _Cell:
    across, down = _STEPS.get(action, (0, 0))
    return cell[0] + across, cell[1] + down
