"""Which agent plays, and how."""

from dataclasses import dataclass

from counterplay.errors import CounterplayError

GRAPH_AGENTS = ("ariadne", "no-episodes", "no-exploration", "no-retrieval")
BASELINES = ("full-history", "summary", "rag", "simulacra", "reflexion")
AGENTS = GRAPH_AGENTS + BASELINES
LEARNER = "learner"
"""Not one of Ariadne's kind: it learns a VGDL game's rules from frames, with no language model."""

_SMALLEST_BUDGET = 200


class AgentError(CounterplayError):
    """An agent, a game or a logged run is not one that can be played."""


@dataclass(frozen=True)
class Settings:
    """How an agent plays. `agent` is `ariadne`, one of its ablations or a baseline.

    `token_budget` bounds the working memory of those that use the graph.
    `paper_setup` takes go-to and the list of exits from the baselines, and has them act at temperature 1.
    `drop` and `garble` are the shares of extracted facts that are lost or misnamed, drawn from `seed`.
    `list_exits` takes the environment's own list of exits, where the agent would read them in the text.
    A call with no usable reply stops the run, unless no more than `max_failures` calls have failed.
    """

    agent: str = "ariadne"
    step_limit: int | None = None
    token_budget: int = 800
    paper_setup: bool = False
    drop: float = 0.0
    garble: float = 0.0
    seed: int = 0
    list_exits: bool = False
    max_failures: int = 0

    def __post_init__(self) -> None:
        if self.agent not in AGENTS:
            raise AgentError(f"there is no agent {self.agent!r}: choose from {', '.join(AGENTS)}")
        if self.step_limit is not None and self.step_limit < 1:
            raise AgentError("the step limit must be at least 1")
        if self.max_failures < 0:
            raise AgentError("the number of calls that may fail cannot be negative")
        if self.token_budget < _SMALLEST_BUDGET:
            raise AgentError(f"the token budget must be at least {_SMALLEST_BUDGET}")
        if not (0 <= self.drop <= 1 and 0 <= self.garble <= 1):
            raise AgentError("drop and garble are shares, from 0 to 1")

    @property
    def handicapped(self) -> bool:
        return self.paper_setup and self.agent in BASELINES
