"""How an agent brings its past to mind. Ariadne does it through the graph."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from counterplay.agent.asker import Asker
from counterplay.agent.calls import FOCUS
from counterplay.agent.settings import Settings
from counterplay.agent.working_memory import RECENT_STEPS, Moment, within_budget
from counterplay.memory import Memory, Triplet
from counterplay.memory.names import clean_triplets, key_of
from counterplay.memory.records import Fact

_WORDING_EXAMPLES = 4


class Recollection(Protocol):
    def recall(self, moment: Moment, passages: Sequence[Triplet]) -> tuple[dict[str, str], Any]:
        """Take in the present. Return sections for the prompt, and a note to keep with this step."""
        ...


class GraphRecollection:
    """With `revising`, the reader is offered every belief, and not just a few for their wording."""

    def __init__(self, memory: Memory, asker: Asker, settings: Settings, *, revising: bool) -> None:
        self.dropped: list[str] = []
        self._revising = revising
        self._memory = memory
        self._asker = asker
        self._settings = settings

    def recall(self, moment: Moment, passages: Sequence[Triplet]) -> tuple[dict[str, str], Any]:
        retrieving = self._settings.agent != "no-retrieval" and bool(moment.past)
        with ThreadPoolExecutor(1) as pool:
            focus = pool.submit(self._lookups, moment) if retrieving else None
            stated = self.observe(moment, passages)
        recalled = self._memory.recall(
            focus.result() if focus else {},
            episodes=0 if self._settings.agent == "no-episodes" else 2,
            skip_recent=RECENT_STEPS + 1,
        )
        # The observation is shown anyway. Map facts are not in it.
        shown = {key_of(fact.triplet) for fact in stated} - set(clean_triplets(passages))
        facts = [fact for fact in recalled.facts if key_of(fact.triplet) not in shown]
        sections = within_budget(self._settings.token_budget, moment, facts, recalled.episodes)
        return sections, [list(fact.triplet) for fact in facts[:_WORDING_EXAMPLES]]

    def observe(self, moment: Moment, passages: Sequence[Triplet]) -> tuple[Fact, ...]:
        text = moment.observation
        known = (moment.past[-1].note or ()) if moment.past else ()
        if self._revising:
            known = [fact.triplet for fact in self._memory.facts()]
        update = self._asker.attempt(lambda: self._memory.observe(text, pinned=passages, known=known))
        update = update or self._memory.observe(text, facts=(), outdated=(), pinned=passages)
        self.dropped = list(map(str, update.dropped))
        return update.stated

    def _lookups(self, moment: Moment) -> dict[str, int]:
        reply = self._asker.ask(FOCUS, moment.sections())
        if reply is None:
            return {moment.plan or moment.goal: 2}
        return {item["name"]: int(item["depth"]) for item in reply["lookups"] if item["name"].strip()}
