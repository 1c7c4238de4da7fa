"""Collecting a run pair by pair, from wherever it last stopped."""

import functools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from counterplay._support.progress import Progress
from counterplay.llm import LanguageModel, Request
from counterplay.llm.interface import estimate_tokens
from counterplay.study import store as storage
from counterplay.study.behaviour import log_behaviour
from counterplay.study.caller import AT_CAP, Caller, Limits, Pause, accept_latest_version, local_time
from counterplay.study.dataset import EXPLORATION_STEPS, Environment
from counterplay.study.errors import StudyError
from counterplay.study.folder import Study, refuse_if_unsealed
from counterplay.study.integrity import changes
from counterplay.study.prompts import CANARY, Call, question_calls, step_calls
from counterplay.study.runs import Run, Transcript, closing_time
from counterplay.study.subjects import Subject, open_subject
from counterplay.study.thresholds import DAY

_TOKENS_IN_A_BARE_ANSWER = 15


@dataclass(frozen=True)
class Outcome:
    """The calls that were made, and why collection paused, unless it finished."""

    calls: int
    pause: Pause | None = None


@dataclass(frozen=True)
class Listener:
    """Where a long collection reports: messages, and calls done out of a total."""

    say: Callable[[str], None] = lambda message: None
    advance: Progress = lambda done, total: None


def collect(
    study: Study,
    run: str,
    model: LanguageModel | str | None = None,
    *,
    limits: Limits | None = None,
    listener: Listener | None = None,
    base_url: str | None = None,
    timeout: float | None = None,
) -> Outcome:
    """Make a registered run's outstanding calls, and close it when none is left.

    The run's subject is opened as by `open_model`, with `base_url` and `timeout`, unless `model` is given.
    """
    limits, listener = limits or Limits(), listener or Listener()
    registered, store = study.registered_run(run), study._store
    with store.locked(run):
        if closing_time(store, registered) is not None:
            return Outcome(0)
        refuse_if_unsealed(store, f"collect {run}")
        found = changes(study, [registered])
        if found.edited:
            raise StudyError(f"changed since registration: {', '.join(found.edited)}. Restore that to go on")
        if early := _await_second_time_point(study, registered, limits, listener):
            return Outcome(0, early)
        for change in log_behaviour(study, found):
            listener.say(f"Since registration, {change}. The run goes on, and the report will say so.")
        seed = f"{study._manifest.canary} {registered.subject} {registered.wording}"

        def subject() -> Subject:
            if model is not None and not isinstance(model, str):
                return model
            return open_subject(
                model or registered.subject,
                lambda: study._decrypt(study._key()),
                seed,
                base_url=base_url,
                timeout=timeout,
                concurrency=limits.concurrency,
            )

        groups = list(study._groups().values())
        random.Random(seed).shuffle(groups)
        outcome = Collection(study, registered, groups, listener).complete(subject, limits)
        if outcome.pause is None:
            store.log("close", store.checkpoint(run), run)
        return outcome


def _await_second_time_point(study: Study, run: Run, limits: Limits, listener: Listener) -> Pause | None:
    store, days = study._store, study._thresholds().days_between_time_points
    if store.first_reply_time(run.name) is not None:
        return None
    for other in study._registered_runs():
        same = (other.subject, other.wording) == (run.subject, run.wording)
        if not same or store.first_reply_time(other.name) is None:
            continue
        closed = closing_time(store, other)
        rule = f"a second time point starts {days} days after {other.name} has closed"
        if closed is None:
            return Pause("too soon", rule)
        if (start := closed + days * DAY) > storage.now():
            if not limits.wait:
                return Pause("too soon", rule, start)
            listener.say(f"Sleeping until {local_time(start)}: {rule}.")
            time.sleep(max(start - storage.now(), 0))
    return None


class Collection:
    def __init__(
        self, study: Study, run: Run, groups: Sequence[list[Environment]], listener: Listener
    ) -> None:
        self._store = study._store
        self._run = run
        self._listener = listener
        self._canary = study._manifest.canary
        self._prompts = study._prompts(run.wording)
        self._transcript = Transcript(self._store, run)
        # A pair that keeps failing goes last, or it would hold up all the others.
        failures = Counter(event.body["environment"] for event in self._store.events("pause", run.name))
        self._groups = sorted(groups, key=lambda group: sum(failures[each.id] for each in group) >= 2)
        self._counting = threading.Lock()
        self._done = self._total = 0

    def complete(self, subject: Callable[[], Subject], limits: Limits) -> Outcome:
        if limits.accept_version:
            self._transcript = accept_latest_version(self._store, self._transcript)
        self._announce()
        if not self._total:
            return Outcome(0)
        if limits.max_calls == 0:
            return Outcome(0, AT_CAP)
        self._caller = caller = Caller(self._store, self._transcript, subject(), limits, self._listener.say)
        going = caller.finish([self._ask_canary])
        for group in self._groups:
            going = going and self._finish_group(group)
        caller.log_pause()
        return Outcome(caller.calls, caller.pause)

    def _announce(self) -> None:
        calls = int(self._canary_is_due())
        tokens = 0
        for environment in (each for group in self._groups for each in group):
            # Any experiment is about as long as the one that the subject will choose.
            experiments = environment.texts[self._run.wording].experiments
            typical = [(name, next(iter(values))) for name, values in experiments.items()][:1]
            for call in self._transcript.outstanding(environment):
                steps = typical * (call.number if call.kind == "step" else EXPLORATION_STEPS)
                calls += 1
                tokens += estimate_tokens(self._prompts.prompt(environment, call, steps))
        self._total = calls
        self._listener.say(
            f"{self._run.name} ({self._run.subject}, {self._run.wording} wording): {calls:,} calls to make, "
            f"with about {round(tokens, -3):,} prompt tokens and at least "
            f"{calls * _TOKENS_IN_A_BARE_ANSWER:,} reply tokens"
        )

    def _finish_group(self, group: list[Environment]) -> bool:
        questions = [(each, call) for each in group for call in question_calls(each)]
        random.Random(f"{self._canary} {self._run.name} {group[0].group}").shuffle(questions)
        explorations = (functools.partial(self._explore, each) for each in group)
        answers = (functools.partial(self._answer, *question) for question in questions)
        return self._caller.finish(explorations) and self._caller.finish(answers)

    def _canary_is_due(self) -> bool:
        return self._run.registered and self._transcript.due(CANARY) is not None

    def _ask_canary(self) -> None:
        request = Request(
            self._prompts.canary(self._canary), max_tokens=self._run.max_tokens, reasoning=self._run.reasoning
        )
        if self._canary_is_due() and self._caller.make(CANARY, request):
            self._advance()

    def _explore(self, environment: Environment) -> None:
        for call in step_calls(environment):
            if self._transcript.due(call):
                if not self._caller.make(call, self._request(environment, call)):
                    return
                self._advance()

    def _answer(self, environment: Environment, call: Call) -> None:
        due = self._transcript.due(call)
        while due and self._caller.make(due, self._request(environment, due)):
            if not (due := self._transcript.due(call)):
                self._advance()

    def _request(self, environment: Environment, call: Call) -> Request:
        return self._transcript.request(self._prompts, environment, call)

    def _advance(self) -> None:
        with self._counting:
            self._done += 1
            self._listener.advance(self._done, self._total)
