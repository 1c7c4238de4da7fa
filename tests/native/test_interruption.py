"""Long work gives way to Ctrl-C. These tests count ticks, not seconds."""

import signal
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from scenes import scene

from counterplay import validate
from counterplay.engine.timeline import Cursor, Setting
from counterplay.native.runtime import records
from counterplay.planning.board import Board
from counterplay.planning.kernel import tables
from counterplay.planning.search import Method, Search

HOPELESS = "wwwwwwwwwwwwww;wAb b b b bwaw;w b b b b bwww;wwwwwwwwwwwwww"


def hopeless():
    rules = "b wall > stepBack; avatar wall > stepBack; a b > killSprite"
    return scene(HOPELESS, rules, "SpriteCounter stype=a win=True", b="RandomNPC")


@pytest.fixture
def alarm():
    """Raises KeyboardInterrupt after a little processor time, as soon as Python has control."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


def crowded():
    return scene(
        ";".join(["A" + "a" * 89, *["a" * 90] * 89]),
        "a a > stepBack",
        "Timeout limit=2000 win=True",
        a="RandomNPC",
    )


def test_a_long_run_stops_midway(alarm):
    cursor = Cursor(crowded(), Setting(0))
    with pytest.raises(KeyboardInterrupt):
        alarm(), cursor.play(bytes(2_000))
    assert cursor.worlds.read(0, records.TIME) < 1_000


@pytest.mark.parametrize("method", Method)
def test_a_search_stops_within_a_turn(method, alarm):
    board = Board(crowded())
    search = Search(board, board.start(0), method, 2**13)
    with pytest.raises(KeyboardInterrupt):
        alarm(), search.advance(2_000)
    assert search._block[tables.STEPS] < 1_000


class Pool(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(2)
        self.futures = []

    def submit(self, *job):
        self.futures.append(super().submit(*job))
        return self.futures[-1]


def interrupt(*_):
    raise KeyboardInterrupt


def test_screening_stops_its_workers_and_keeps_finished_rows(tmp_path):
    levels, output = {"long": HOPELESS.replace(";", "\n"), "short": "A"}, tmp_path / "rows.jsonl"
    with Pool() as pool, pytest.raises(KeyboardInterrupt):
        validate.screen(
            hopeless(), levels, validate.Budget(20), executor=pool, output=output, progress=interrupt
        )
    assert isinstance(pool.futures[0].exception(), CancelledError)
    assert "short" in output.read_text()


def test_an_effect_stops_its_workers():
    both_run, threads = threading.Barrier(2), []

    def policy(_):
        if threading.current_thread() not in threads:
            threads.append(threading.current_thread())
            both_run.wait()
            # A pool names its threads in order, and the first has the first task.
            if threading.current_thread().name.endswith("_0"):
                raise KeyboardInterrupt
        return "NIL"

    with Pool() as pool, pytest.raises(KeyboardInterrupt):
        hopeless().effect(["score=1@1"], policy=policy, episodes=500, ticks=200, executor=pool)
    assert isinstance(pool.futures[1].exception(), CancelledError)
