"""How much of each question's evidence a default recall finds in long conversations, with no language model.

python benchmarks/memory_recall.py ../shared/qa/locomo_3.jsonl

A line of the file has `turns` (id, speaker, time, text) and `questions` (question, evidence).
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from counterplay.llm import Embedder, open_embedder
from counterplay.memory import Memory


def shares_found(conversation: dict[str, Any], embedder: Embedder) -> Iterator[float]:
    with Memory(embedder=embedder) as memory:
        turn_of = {
            memory.observe(turn["text"], speaker=turn["speaker"], time=turn["time"]).step: turn["id"]
            for turn in conversation["turns"]
        }
        for question in conversation["questions"]:
            found = {turn_of[episode.step] for episode in memory.recall(question["question"]).episodes}
            yield len(found.intersection(question["evidence"])) / len(set(question["evidence"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--embedder", default="Xenova/all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    embedder, everything = open_embedder(arguments.embedder), []
    for number, line in enumerate(arguments.file.read_text(encoding="utf-8").splitlines(), 1):
        shares = list(shares_found(json.loads(line), embedder))
        print(f"Conversation {number}: {fmean(shares):.3f} over {len(shares)} questions", flush=True)
        everything += shares
    print(f"All: {fmean(everything):.3f} over {len(everything)} questions")


if __name__ == "__main__":
    main()
