"""The accuracy of the graph that the AriGraph authors' recorded runs give, replayed through the memory.

python benchmarks/agent_recorded.py ../shared/arigraph/runs/*.jsonl
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from counterplay.agent.textworld.audit import Audit
from counterplay.agent.textworld.truth import Truth
from counterplay.memory import Memory

MEASURES = ("precision", "recall", "stale", "unscored")


def replay(path: Path) -> list[dict[str, float | None]]:
    """The graph's grades at each step. The logs hold only new facts, so only their replacements close any."""
    audit, grades = Audit(), []
    with Memory(embedder="hashing") as memory:
        for line in path.read_text(encoding="utf-8").splitlines():
            step = json.loads(line)
            outdated = [pair["old"] for pair in step["outdated_triplets"]]
            memory.observe(step["observation"], facts=step["extracted_triplets"], outdated=outdated)
            audit.witness(Truth.of(step["true_facts"]))
            grades.append(audit.grade(fact.triplet for fact in memory.facts()))
    return grades


def main() -> None:
    print("| Run | Steps | Precision | Recall | Stale | Unscored |", "| ---" * 6 + " |", sep="\n")
    for path in map(Path, sys.argv[1:]):
        grades = replay(path)
        means = [fmean(grade[name] for grade in grades if grade[name] is not None) for name in MEASURES]
        print(f"| {path.stem} | {len(grades)} |", *(f"{mean:.2f} |" for mean in means))


if __name__ == "__main__":
    main()
