"""The time of an observation and of a recall as a memory grows.

OMP_NUM_THREADS=1 python benchmarks/memory_scale.py [--embedder hashing]

The memory is filled with random vectors, which are as slow to search as real ones and far quicker to make.
All that is timed uses the real embedder.
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray

from counterplay.llm.embedding import DEFAULT_EMBEDDER, open_embedder
from counterplay.llm.vectors import unit
from counterplay.memory import Memory, Triplet

SIZES = (1_000, 100_000)
FACTS_PER_TEXT = 10
REPEATS = 40
KINDS = ("lamp", "crate", "ship", "valve", "parrot", "ledger", "tower", "anvil", "clerk", "orchard")
RELATIONS = ("is in", "owns", "is near", "was made by", "feeds")


class LineReader:
    """Takes no time itself, so that what is measured is the memory: one fact a line."""

    def extract(self, text: str, known: Sequence[Triplet]) -> list[list[str]]:
        return [line.split(" | ") for line in text.splitlines()]

    def outdated(self, text: str, new: Sequence[Triplet], old: Sequence[Triplet]) -> Sequence[Triplet]:
        return old[:1]


class RandomVectors:
    def __init__(self, name: str) -> None:
        self.name = name
        self._width = open_embedder(name).embed(["text"]).shape[1]
        self._luck = np.random.default_rng(0)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return unit(self._luck.standard_normal((len(texts), self._width)))


def name(luck: random.Random, size: int) -> str:
    """One name in ten is a hub, as `inventory` is in a game."""
    return "warehouse" if luck.random() < 0.1 else f"{luck.choice(KINDS)} {luck.randrange(size // 50)}"


def text(luck: random.Random, size: int) -> str:
    facts = (
        Triplet(name(luck, size), luck.choice(RELATIONS), name(luck, size)) for _ in range(FACTS_PER_TEXT)
    )
    return "\n".join(map(str, facts))


def question(luck: random.Random, size: int) -> str:
    return f"Who {luck.choice(RELATIONS)} the {name(luck, size)}, and what is near the warehouse?"


def milliseconds(work: Callable[[], object], repeats: int = REPEATS) -> str:
    """Wall time, and processor time, which a busy machine disturbs less."""
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    wall_time = f"median {median(walls):.1f} ms, worst {max(walls):.1f}"
    return f"{wall_time} (processor: {median(cpus):.1f}, {max(cpus):.1f})"


def measure(path: Path, size: int, embedder: str) -> None:
    luck, reader, stored = random.Random(0), LineReader(), 0
    with Memory(path, reader, embedder=RandomVectors(embedder)) as memory:
        while stored < size:
            stored += len(memory.observe(text(luck, size), outdated=()).added)
            if memory.step % 1000 == 0:
                print(f"{stored:,} of {size:,} facts", file=sys.stderr, flush=True)
    with Memory(path, reader) as memory:
        print(f"{stored:,} facts, {path.stat().st_size / 1e6:.0f} MB")
        print("  first recall:", milliseconds(lambda: memory.recall(name(luck, size)), 1))
        print("  recall of a name:", milliseconds(lambda: memory.recall(name(luck, size))))
        print("  recall of a question:", milliseconds(lambda: memory.recall(question(luck, size))))
        print("  observation:", milliseconds(lambda: memory.observe(text(luck, size))))
        print("  forgetting:", milliseconds(lambda: memory.forget(episode=1), 1), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    embedder = parser.parse_args().embedder
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            measure(Path(folder, f"{size}.db"), size, embedder)


if __name__ == "__main__":
    main()
