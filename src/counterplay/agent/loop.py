"""The agent's loop: observe, recall, plan, decide, act."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.agent.baselines import open_baseline
from counterplay.agent.calls import DECIDE, LEARN, PLAN, write_actions, write_plan
from counterplay.agent.environment import Environment
from counterplay.agent.log import Ending, RunLog
from counterplay.agent.navigation import Navigator
from counterplay.agent.noisy_reader import NoisyReader
from counterplay.agent.retrieval import Asker, GraphRecollection, Recollection
from counterplay.agent.run import Run, Step
from counterplay.agent.settings import BASELINES, AgentError, Settings
from counterplay.agent.working_memory import Moment, write_steps
from counterplay.llm import LanguageModel
from counterplay.llm._embedding import DEFAULT_EMBEDDER, Embedder, embedder_beside
from counterplay.memory import Memory, ModelReader
from counterplay.memory._asking import TEXT, Meter, record

_PAPER_BASELINE_TEMPERATURE = 1.0

Measure = Callable[[Memory], Mapping[str, Any]]


def play(
    environment: Environment,
    brain: LanguageModel,
    settings: Settings | None = None,
    *,
    log: StrPath | None = None,
    embedder: Embedder | str = DEFAULT_EMBEDDER,
    count_tokens: Callable[[str], int] | None = None,
    measure: Measure | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play until the game ends or the step limit is reached.

    `log` is a folder that gets each step and the memory; a run found there is resumed. Tokens are counted
    by `count_tokens`, else by the back end. `measure` is called on the memory after every observation,
    before the environment moves on, and returns JSON data. `progress` gets the step and the limit.
    """
    settings = settings or Settings()
    player = _Player(
        environment,
        Meter(brain, count_tokens),
        settings,
        embedder_beside(brain, embedder),
        measure,
        progress,
    )
    folder = None if log is None else Path(log)
    attempts = [player.attempt(folder, lessons=None)]
    if lessons := attempts[0][1].lessons:
        attempts.append(player.attempt(folder and folder / "second-attempt", lessons))
    steps, ending = attempts[-1]
    costs: list[Step | Ending] = [end for _, end in attempts]
    costs += [step for played, _ in attempts for step in played]
    return Run(
        agent=settings.agent,
        brain=brain.name,
        score=steps[-1].score if steps else 0.0,
        max_score=environment.task.max_score,
        history=tuple(steps),
        calls=sum(cost.calls for cost in costs),
        prompt_tokens=sum(cost.prompt_tokens for cost in costs),
        reply_tokens=sum(cost.reply_tokens for cost in costs),
        steps_played=len(costs) - len(attempts),
        attempts=len(attempts),
        measures=ending.measures,
    )


@dataclass
class _Player:
    environment: Environment
    meter: Meter
    settings: Settings
    embedder: Embedder
    measure: Measure | None
    progress: Progress | None

    def attempt(self, folder: Path | None, lessons: str | None) -> tuple[list[Step], Ending]:
        task = self.environment.task
        header = {"goal": task.goal, "brain": self.meter.name, "embedder": self.embedder.name}
        header |= asdict(self.settings)
        del header["step_limit"]  # a run may be resumed with a higher one
        self._log = RunLog(folder, header)
        self._navigator = Navigator(self.environment, go_to=not self.settings.handicapped)
        self._asker = Asker(self.meter)
        self._replay(folder)
        limit = self.settings.step_limit or task.step_limit

        def playing() -> bool:
            view = self._navigator.view
            return len(self._log.steps) < limit and not view.done and bool(view.actions)

        if self._log.ending and not playing():
            return self._log.steps, self._log.ending
        with ExitStack() as stack:
            recollection = self._open_recollection(stack)
            while playing():
                self._log.add(self._step(recollection, lessons or ""))
                if self.progress:
                    self.progress(len(self._log.steps), limit)
            ending = self._end(recollection, may_retry=lessons is None)
        self._log.end(ending)
        return self._log.steps, ending

    def _replay(self, folder: Path | None) -> None:
        for step in self._log.steps:
            if step.observation != self._observation() or step.action not in (
                None,
                *self._navigator.actions(),
            ):
                raise AgentError(f"the run in {folder} is of another game: step {step.number} differs")
            self._navigator.perform(step.action)

    def _open_recollection(self, stack: ExitStack) -> Recollection:
        self._memory: Memory | None = None
        if self.settings.agent in BASELINES:
            return open_baseline(self.settings.agent, self._asker, self.embedder)
        reader = NoisyReader(ModelReader(self.meter, self.environment.task.guidance), self.settings)
        memory = stack.enter_context(
            Memory(self._log.memory_path, reader, embedder=self.embedder, method="arigraph")
        )
        if memory.step < len(self._log.steps):
            raise AgentError(f"{self._log.memory_path} lacks steps that are in the log, so it cannot resume")
        # An observation is stored before its step is logged.
        memory.rewind(len(self._log.steps))
        self._memory = memory
        budget = self.settings.token_budget + self.environment.task.allowance
        return GraphRecollection(memory, self._asker, replace(self.settings, token_budget=budget))

    def _observation(self) -> str:
        view = self._navigator.view
        text = view.text.strip() or "Nothing happens."
        return f"({view.place}) {text}" if view.place else text

    def _moment(self) -> Moment:
        past = self._log.steps
        plan = past[-1].plan if past else ""
        goal, inventory = self.environment.task.goal, self._navigator.view.inventory
        return Moment(len(past) + 1, goal, self._observation(), inventory, plan, past)

    def _measures(self) -> dict[str, Any]:
        return dict(self.measure(self._memory)) if self.measure and self._memory else {}

    def _step(self, recollection: Recollection, lessons: str) -> Step:
        moment = self._moment()
        recalled, note = recollection.recall(moment, self._navigator.passages)
        measures = self._measures()
        # The goal leads, since servers cache the start that prompts share.
        sections = {"goal": moment.goal, "lessons": lessons, **recalled, **moment.sections()}
        plan, explore = moment.plan, moment.past[-1].explore if moment.past else True
        if reply := self._asker.ask(PLAN, sections | self._exits(explore)):
            plan, explore = write_plan(reply["plan"]), reply["explore"]
        reason, action = self._decide(sections | {"plan": plan} | self._exits(explore))
        self._navigator.perform(action)
        calls, usage = self.meter.take()
        faults, self._asker.faults = self._asker.faults, []
        return Step(
            number=moment.number,
            observation=moment.observation,
            plan=plan,
            explore=explore,
            reason=reason,
            action=action,
            score=self._navigator.view.score,
            calls=calls,
            prompt_tokens=usage.prompt_tokens,
            reply_tokens=usage.reply_tokens,
            faults=faults,
            note=note,
            measures=measures,
        )

    def _exits(self, explore: bool) -> dict[str, str]:
        aided = explore and not self.settings.handicapped and self.settings.agent != "no-exploration"
        return {"unexplored": self._navigator.unexplored()} if aided else {}

    def _decide(self, sections: dict[str, str]) -> tuple[str, str | None]:
        actions = self._navigator.actions()
        if len(actions) == 1:
            return "It is the only action.", actions[0]
        by_spelling = {_spelling(action): action for action in actions}

        def named(reply: Mapping[str, str]) -> str | None:
            return (
                reply["action"] if reply["action"] in actions else by_spelling.get(_spelling(reply["action"]))
            )

        reply = self._asker.ask(
            DECIDE,
            sections | {"actions": write_actions(actions)},
            temperature=_PAPER_BASELINE_TEMPERATURE if self.settings.handicapped else None,
            objection=lambda reply: None if named(reply) else f"{reply['action'][:80]!r} is not in the list",
            stricter=record(reason=TEXT, action={"type": "string", "enum": actions}),
        )
        return (reply["reason"], named(reply)) if reply else ("", None)

    def _end(self, recollection: Recollection, *, may_retry: bool) -> Ending:
        if isinstance(recollection, GraphRecollection):
            recollection.observe(self._moment(), self._navigator.passages)
        task, lessons = self.environment.task, ""
        if self.settings.agent == "reflexion" and may_retry and self._navigator.view.score < task.max_score:
            attempt = {"recent": write_steps(self._log.steps), **self._moment().sections()}
            reply = self._asker.ask(LEARN, attempt)
            lessons = "\n".join(reply["lessons"] if reply else ()) or "The first attempt fell short."
        calls, usage = self.meter.take()
        return Ending(calls, usage.prompt_tokens, usage.reply_tokens, self._measures(), lessons)


def _spelling(action: str) -> str:
    return " ".join(action.casefold().strip(" .").replace("{", "").replace("}", "").split())
