"""What the planner and the decision are shown, cut to a budget of tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from counterplay.agent.run import Step
from counterplay.llm.interface import estimate_tokens
from counterplay.memory.records import Episode, Fact

RECENT_STEPS = 5

# Facts are the densest, so they go first; but they leave this share for episodes and recent steps.
_SHARE_KEPT_FROM_FACTS = 0.15


@dataclass(frozen=True)
class Moment:
    """The present, as every agent sees it. `plan` is the one made on the step before."""

    number: int
    goal: str
    observation: str
    inventory: str
    plan: str
    past: Sequence[Step]

    def sections(self) -> dict[str, str]:
        return {
            "goal": self.goal,
            "observation": f"Step {self.number}: {self.observation}",
            "inventory": self.inventory,
            "plan": self.plan,
        }


def write_step(step: Step, *, brief: bool = False) -> str:
    choice = f"You chose: {step.action or 'no valid action'}"
    return f"Step {step.number}: {choice}" if brief else f"Step {step.number}: {step.observation}\n{choice}"


def write_steps(steps: Iterable[Step]) -> str:
    return "\n".join(map(write_step, steps))


def within_budget(
    budget: int, moment: Moment, facts: Sequence[Fact], episodes: Sequence[Episode]
) -> dict[str, str]:
    """What fits beside `moment`, which is never cut. A recent step that does not fit keeps its action."""
    left = budget - sum(map(estimate_tokens, moment.sections().values()))

    def fits(text: str, *, reserve: float = 0, instead_of: str = "") -> bool:
        nonlocal left
        cost = estimate_tokens(text + "\n") - estimate_tokens(instead_of)
        if cost > left - reserve:
            return False
        left -= cost
        return True

    newest_first = moment.past[: -RECENT_STEPS - 1 : -1]
    recent = {step.number: text for step in newest_first if fits(text := write_step(step, brief=True))}
    reserve = left * _SHARE_KEPT_FROM_FACTS
    shown: list[Fact] = []
    for fact in facts:
        if not fits(str(fact), reserve=reserve):
            break
        shown.append(fact)
    recalled = [episode for episode in episodes if fits(str(episode))]
    for step in newest_first:
        if step.number in recent and fits(write_step(step), instead_of=recent[step.number]):
            recent[step.number] = write_step(step)
    return {
        "facts": "\n".join(map(str, shown)),
        "episodes": "\n".join(map(str, recalled)),
        "recent": "\n".join(reversed(recent.values())),
    }
