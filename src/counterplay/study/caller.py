"""Making calls and storing each reply as it arrives, until something calls for a pause."""

import json
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Literal

from counterplay.llm import CreditError, ModelError, QuotaError, Reply, Request
from counterplay.study import store as storage
from counterplay.study.documents import canonical
from counterplay.study.parser import chance_of_a
from counterplay.study.prompts import Call
from counterplay.study.runs import Transcript
from counterplay.study.scripted import ScriptedSubject
from counterplay.study.store import Store, Stored, sha256
from counterplay.study.subjects import Subject, ask

_UNKNOWN_RESET_SECONDS = 900
_SHORTEST_SLEEP_SECONDS = 1


@dataclass(frozen=True)
class Pause:
    """Why a run stopped early. Collecting again resumes it."""

    cause: Literal["cap", "quota", "outage", "version", "too soon"]
    message: str
    until: float | None = None
    environment: str = ""


AT_CAP = Pause("cap", "it reached the limit set by --max-calls")


@dataclass(frozen=True)
class Limits:
    """How a run is collected. None of this changes what the subject is asked."""

    max_calls: int | None = None
    concurrency: int = 4
    wait: bool = False
    accept_version: bool = False


class Caller:
    def __init__(
        self,
        store: Store,
        transcript: Transcript,
        subject: Subject,
        limits: Limits,
        say: Callable[[str], None],
    ) -> None:
        self._store = store
        self._transcript = transcript
        self._subject = subject
        self._limits = limits
        self._say = say
        scripted = isinstance(subject, ScriptedSubject)
        self._threads = 1 if scripted else limits.concurrency
        store.survive_power_cuts(not scripted)
        self._turn = threading.Lock()
        self._stopping = False
        self._server = None if scripted else getattr(subject, "settings", {}).get("server")
        self.pause = None if limits.accept_version else _moved(transcript, self._server)
        self.calls = 0

    def make(self, call: Call, request: Request) -> bool:
        """Ask and store. False means that the run is pausing, and the call is still due."""
        with self._turn:
            if self.pause is None and self.calls == self._limits.max_calls:
                self.pause = AT_CAP
            if self.pause or self._stopping:
                return False
            self.calls += 1
        try:
            reply = ask(self._subject, call, request)
        except ModelError as error:
            self._fail(call, error)
            return False
        with self._turn:
            row = _row(call, request, reply, self._sent(reply))
            self._store.add_reply(self._transcript.run.name, row)
            counts = self._transcript.add(row)
            if not counts:
                change = (
                    f"the model's version changed from {self._transcript.versions[-1]!r} to {row.version!r}"
                )
                self.pause = Pause("version", f"{change}: restore it, or go on with --accept-version")
        return counts

    def _sent(self, reply: Reply) -> str | None:
        if isinstance(self._subject, ScriptedSubject):
            return None
        return canonical({**asdict(reply.sent), "server": self._server})

    def finish(self, tasks: Iterable[Callable[[], None]]) -> bool:
        """Do tasks that skip what is already stored, sleeping through quotas if asked. False is a pause."""
        tasks = list(tasks)
        while True:
            self._do(tasks)
            if self.pause is None or self.pause.cause != "quota" or not self._limits.wait:
                return self.pause is None
            until = self.pause.until or time.time() + _UNKNOWN_RESET_SECONDS
            self._say(f"{self.pause.message}\nSleeping until {local_time(until)}.")
            time.sleep(max(until - time.time(), _SHORTEST_SLEEP_SECONDS))
            self.pause = None

    def log_pause(self) -> None:
        if self.pause:
            name = self._transcript.run.name
            self._store.log("pause", {**vars(self.pause), **self._store.checkpoint(name)}, name)

    def _do(self, tasks: list[Callable[[], None]]) -> None:
        if self._threads == 1:
            for task in tasks:
                task()
            return
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                for future in [pool.submit(task) for task in tasks]:
                    future.result()
            except BaseException:
                # Leaving the pool waits for the calls in flight, whose replies are paid for.
                self._stopping = True
                raise

    def _fail(self, call: Call, error: ModelError) -> None:
        with self._turn:
            self.calls -= 1
            if self.pause is not None and self.pause.cause != "cap":
                return
            if isinstance(error, QuotaError) and not isinstance(error, CreditError):
                self.pause = Pause("quota", str(error), error.resets_at)
            else:
                self.pause = Pause("outage", str(error), environment=call.environment)


def _moved(transcript: Transcript, server: str | None) -> Pause | None:
    """Two servers may give one name to different models."""
    sent = next((json.loads(row.sent) for row in reversed(transcript.rows) if row.sent), None)
    if sent is None or sent["server"] == server:
        return None
    old, new = (url or "the default" for url in (sent["server"], server))
    change = f"the model's server changed from {old} to {new}"
    return Pause("version", f"{change}: restore it with --base-url, or go on with --accept-version")


def accept_latest_version(store: Store, transcript: Transcript) -> Transcript:
    strays = [row.version for row in transcript.rows if row.version not in transcript.versions]
    if not strays:
        return transcript
    store.log("accept-version", strays[-1], transcript.run.name)
    return Transcript(store, transcript.run)


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(moment))


def _row(call: Call, request: Request, reply: Reply, sent: str | None) -> Stored:
    return Stored(
        *call,
        time=storage.now(),
        version=reply.version,
        prompt_sha256=sha256(request.prompt),
        # JSON can carry half a surrogate pair, which SQLite refuses.
        text=reply.text.encode(errors="replace").decode(),
        chance_of_a=chance_of_a(reply.tokens),
        used_tools=int(reply.used_tools),
        prompt_tokens=int(reply.usage.prompt_tokens),
        reply_tokens=int(reply.usage.reply_tokens),
        tokens_estimated=int(reply.usage.estimated),
        sent=sent,
        cut_off=int(reply.cut_off),
    )
