"""A session in a process of its own.

A page can send a game that takes hours to compile or play, and neither LLVM nor Graphviz can be interrupted.
So such a request ends with its process, and the server starts another.
"""

import json
import multiprocessing
import os
import pickle
import signal
import threading
import traceback
import warnings
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from counterplay.engine.timeline import Timeline
from counterplay.errors import CounterplayError
from counterplay.explorer.bench import Request
from counterplay.explorer.session import Session
from counterplay.model import Episode

_SECONDS_TO_START = 120


class Worker:
    """It answers one request at a time, each within `seconds`."""

    def __init__(self, start: Episode, seconds: float) -> None:
        played = start.timeline
        # Unpickling compiles, so it must wait until the process has stopped writing to the cache.
        self._start = pickle.dumps((played.simulator, played.setting, played.script))
        self.seconds, self._turn = seconds, threading.Lock()
        self._process, self._pipe = self._launch()

    def ask(self, route: str, request: Request) -> str:
        """The reply, as JSON. What is wrong with the user's input is its `error`."""
        with self._turn:
            if not self._process.is_alive():
                self._restart()
            try:
                self._pipe.send((route, request))
                # The clock starts once the process has the request, so that its own start does not count.
                if self._pipe.poll(_SECONDS_TO_START) and self._pipe.recv() and self._pipe.poll(self.seconds):
                    return str(self._pipe.recv())
                problem = f"this took more than {self.seconds:g} seconds, and was stopped"
            except (EOFError, OSError):
                problem = "the work on this ended with no answer, perhaps for lack of memory"
            self.close()
            return _failure(f"{problem}: the game or the level is too large or too slow for the explorer")

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _restart(self) -> None:
        self._pipe.close()
        self._process, self._pipe = self._launch()

    def _launch(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self._start), daemon=True)
        process.start()
        theirs.close()
        return process, ours


def _serve(pipe: Connection, start: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    os.environ["COUNTERPLAY_CACHE_READ_ONLY"] = "1"
    # The page shows the diagnostics.
    warnings.simplefilter("ignore")
    session = Session(Episode(Timeline(*pickle.loads(start))))
    try:
        while True:
            route, request = pipe.recv()
            pipe.send(True)
            pipe.send(_answer(session, route, request))
    except (EOFError, OSError):
        return


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)


def _answer(session: Session, route: str, request: Request) -> str:
    try:
        return json.dumps(getattr(session, route)(request), allow_nan=False)
    except CounterplayError as error:
        return _failure(str(error))
    except Exception as error:
        traceback.print_exc()
        return _failure(f"Counterplay failed with {type(error).__name__}; its terminal has the details")


def _failure(message: str) -> str:
    return json.dumps({"error": message})
