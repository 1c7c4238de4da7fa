"""A world that is not TextWorld, and a brain for it."""

from memory.scripts import ScriptedModel

from counterplay.agent import Exit, Task, View
from counterplay.memory.asking import read_sections

FLOORS = ("cellar", "hall", "attic")


class Tower:
    """A bell hangs in the attic. Slamming the hatch blocks the way down from the hall."""

    task = Task("Ring the bell.", max_score=1, step_limit=8)

    def reset(self):
        self.floor, self.hatch_open, self.played = 0, True, []
        return self.view()

    def view(self, text="", rung=False):
        place = FLOORS[self.floor]
        exits = [Exit("up", "climb", "down")] * (self.floor < 2) + [Exit("down", "descend", "up")] * (
            self.floor > 0
        )
        actions = [way.action for way in exits if self.hatch_open or (way.name, place) != ("down", "hall")]
        actions += ["wait", "slam hatch", *["Ring bell"] * (place == "attic")]
        text = text or f"The {place} is dusty."
        return View(text, tuple(actions), float(rung), rung, place=place, exits=tuple(exits))

    def step(self, action):
        self.played.append(action)
        self.floor += {"climb": 1, "descend": -1}.get(action, 0)
        self.hatch_open &= action != "slam hatch"
        return self.view("The bell rings." if action == "Ring bell" else "", action == "Ring bell")


def brain(*actions, **replies):
    """Plays `actions` by step number, the last of them from then on."""

    def decide(request):
        sections = read_sections(request.history[0].text if request.history else request.prompt)
        number = int(sections["observation"].partition(":")[0].removeprefix("Step "))
        action = actions[min(number, len(actions)) - 1]
        return action if isinstance(action, Exception) else {"reason": "scripted", "action": action}

    usual = {
        "facts": [{"facts": [[floor, "is", "dusty"] for floor in FLOORS]}],
        "outdated": [{"outdated": []}],
        "lookups": [{"lookups": [{"name": "cellar", "depth": 2}]}],
        "plan": [{"plan": ["find the bell (upstairs)"], "explore": True}],
        "summary": [{"summary": "Dust everywhere."}],
        "importance": [{"importance": 9}],
        "insights": [{"insights": ["Waiting is useless."]}],
        "lessons": [{"lessons": ["Climb."]}],
    }
    return ScriptedModel(**{**usual, "action": decide, **replies})
