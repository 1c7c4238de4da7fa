"""The agent's loop: observe, recall, plan, decide, act."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.agent.asker import Asker
from counterplay.agent.baselines import open_baseline
from counterplay.agent.calls import LEARN, PLAN, write_plan
from counterplay.agent.decision import Choice, decide, read_exits
from counterplay.agent.environment import Environment, Task
from counterplay.agent.log import Ending, RunLog
from counterplay.agent.navigation import Navigator
from counterplay.agent.noisy_reader import NoisyReader
from counterplay.agent.retrieval import GraphRecollection, Recollection
from counterplay.agent.run import Run, Step
from counterplay.agent.settings import BASELINES, AgentError, Settings
from counterplay.agent.working_memory import Moment, write_steps
from counterplay.llm import LanguageModel
from counterplay.llm.embedding import DEFAULT_EMBEDDER, Embedder, embedder_beside
from counterplay.memory import Memory, ModelReader, Reader
from counterplay.memory.asking import Meter

_PAPER_BASELINE_TEMPERATURE = 1.0
_TEXT_TO_KNOW_A_TOKENIZER_BY = (
    "(Kitchen) You unlock 12,345 lockers!\n<facts>naïve 钥匙 | is in | 0,7</facts>" * 9
)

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
    A call that fails is an error, and never a low score.
    """
    settings = settings or Settings()
    embedder = embedder_beside(brain, embedder)
    header = _header(environment.task, brain, settings, embedder, count_tokens)
    player = _Player(environment, Meter(brain, count_tokens), settings, embedder, header, measure, progress)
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
        faults=tuple(fault for cost in costs for fault in cost.faults),
    )


def _header(
    task: Task,
    brain: LanguageModel,
    settings: Settings,
    embedder: Embedder,
    count: Callable[[str], int] | None,
) -> dict[str, Any]:
    """All that determines a run, but for the limits, which may be raised to go on with it."""
    given = repr([task.guidance, [*map(tuple, task.facts)], task.allowance, task.directions, task.most_moves])
    return {
        "goal": task.goal,
        "brain": brain.name,
        **getattr(brain, "settings", {}),
        "embedder": embedder.name,
        **{
            name: value
            for name, value in asdict(settings).items()
            if name not in ("step_limit", "max_failures")
        },
        "game": task.fingerprint,
        "max_score": task.max_score,
        "task": hashlib.sha256(given.encode(errors="replace")).hexdigest()[:16],
        "tokenizer": count and count(_TEXT_TO_KNOW_A_TOKENIZER_BY),
    }


@dataclass
class _Player:
    environment: Environment
    meter: Meter
    settings: Settings
    embedder: Embedder
    header: Mapping[str, Any]
    measure: Measure | None
    progress: Progress | None
    failures: int = 0

    def attempt(self, folder: Path | None, lessons: str | None) -> tuple[list[Step], Ending]:
        task = self.environment.task
        self._log = RunLog(folder, self.header)
        self._navigator = Navigator(
            self.environment, go_to=not self.settings.handicapped, list_exits=self._log.list_exits
        )
        self.failures += sum(len(step.faults) for step in self._log.steps)
        self._asker = Asker(self.meter, self.settings.max_failures - self.failures)
        self._versions = {version for step in self._log.steps for version in step.versions}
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
        navigator = self._navigator
        for step in self._log.steps:
            is_same = step.observation == self._observation() and step.action in (None, *navigator.actions())
            if is_same:
                if step.exits is not None:
                    navigator.add_exits(step.exits)
                navigator.perform(step.action)
            if not is_same or step.score != navigator.view.score:
                raise AgentError(f"the run in {folder} is of another game: step {step.number} differs")

    def _open_recollection(self, stack: ExitStack) -> Recollection:
        self._memory: Memory | None = None
        if self.settings.agent in BASELINES:
            return open_baseline(self.settings.agent, self._asker, self.embedder)
        task = self.environment.task
        reader: Reader = task.reader(self.meter) if task.reader else ModelReader(self.meter, task.guidance)
        if self.settings.drop or self.settings.garble:
            reader = NoisyReader(reader, self.settings)
        memory = stack.enter_context(
            Memory(self._log.memory_path, reader, embedder=self.embedder, method="arigraph")
        )
        if memory.step < len(self._log.steps):
            raise AgentError(f"{self._log.memory_path} lacks steps that are in the log, so it cannot resume")
        # An observation is stored before its step is logged.
        memory.rewind(len(self._log.steps))
        self._memory = memory
        settings = replace(self.settings, token_budget=self.settings.token_budget + task.allowance)
        return GraphRecollection(memory, self._asker, settings, revising=task.reader is not None)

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
        moment, navigator = self._moment(), self._navigator
        exits = self._read_exits()
        choice = self._committed_move()
        recalled: dict[str, str] = {}
        if choice and isinstance(recollection, GraphRecollection):
            recollection.observe(moment, navigator.passages)
            note = None
        else:
            recalled, note = recollection.recall(moment, navigator.passages)
        measures = self._measures()
        plan, explore = moment.plan, moment.past[-1].explore if moment.past else True
        if choice is None:
            # The goal leads, since servers cache the start that prompts share.
            sections = {"goal": moment.goal, "lessons": lessons, **recalled, **moment.sections()}
            if reply := self._asker.ask(PLAN, sections | self._unexplored(explore)):
                plan, explore = write_plan(reply["plan"]), reply["explore"]
            choice = decide(
                self._asker,
                sections | {"plan": plan} | self._unexplored(explore),
                navigator.actions(),
                self.environment.task.most_moves,
                _PAPER_BASELINE_TEMPERATURE if self.settings.handicapped else None,
            )
        versions = self._answering_versions()
        navigator.perform(choice.action)
        calls, usage = self.meter.take()
        return Step(
            number=moment.number,
            observation=moment.observation,
            plan=plan,
            explore=explore,
            reason=choice.reason,
            action=choice.action,
            score=navigator.view.score,
            calls=calls,
            prompt_tokens=usage.prompt_tokens,
            reply_tokens=usage.reply_tokens,
            faults=self._take_faults(),
            note=note,
            measures=measures,
            then=list(choice.then),
            exits=exits,
            dropped=recollection.dropped if isinstance(recollection, GraphRecollection) else [],
            versions=versions,
        )

    def _committed_move(self) -> Choice | None:
        then = self._log.steps[-1].then if self._log.steps else []
        if then and then[0] in self._navigator.actions() and not self._navigator.view.interrupts:
            return Choice("It was committed to.", then[0], then[1:])
        return None

    @property
    def _sees_exits(self) -> bool:
        return not self.settings.handicapped and self.settings.agent != "no-exploration"

    def _read_exits(self) -> list[str] | None:
        directions = self._navigator.directions_to_read() if self._sees_exits else ()
        exits = read_exits(self._asker, self._navigator.view.text, directions) if directions else None
        if exits is not None:
            self._navigator.add_exits(exits)
        return exits

    def _unexplored(self, explore: bool) -> dict[str, str]:
        return {"unexplored": self._navigator.unexplored()} if explore and self._sees_exits else {}

    def _answering_versions(self) -> list[str]:
        """A server may have had another model loaded under the same name while the run was stopped."""
        versions = sorted(filter(None, self.meter.versions))
        if versions and self._versions and self._versions.isdisjoint(versions):
            raise AgentError(
                f"the run was played by {min(self._versions)!r}, and {self.meter.name} is now "
                f"{versions[0]!r}: resume it as it was started, or log to another place"
            )
        return versions

    def _take_faults(self) -> list[str]:
        faults = self._asker.take_faults()
        self.failures += len(faults)
        return faults

    def _end(self, recollection: Recollection, *, may_retry: bool) -> Ending:
        if isinstance(recollection, GraphRecollection):
            recollection.observe(self._moment(), self._navigator.passages)
        task, lessons = self.environment.task, ""
        if self.settings.agent == "reflexion" and may_retry and self._navigator.view.score < task.max_score:
            attempt = {"recent": write_steps(self._log.steps), **self._moment().sections()}
            reply = self._asker.ask(LEARN, attempt)
            lessons = "\n".join(reply["lessons"] if reply else ()) or "The first attempt fell short."
        calls, usage = self.meter.take()
        measures, faults = self._measures(), self._take_faults()
        return Ending(calls, usage.prompt_tokens, usage.reply_tokens, measures, lessons, faults)
