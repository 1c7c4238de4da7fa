import os

from counterplay._support.executors import open_executor


def test_threads_are_as_many_as_the_processs_own_processors(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5, 6}, raising=False)
    with open_executor() as pool:
        assert pool._max_workers == 3
