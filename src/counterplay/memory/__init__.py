"""AriGraph: a knowledge graph with episodic memory, in one SQLite file.

with Memory("notes.db", "openai:my-model") as memory:
    memory.observe("Ada left the brass key on the piano.")
    print(memory.recall("brass key"))
"""

from counterplay.memory._memory import Memory
from counterplay.memory._records import Episode, Fact, MemoryUseError, Recall, Triplet, Update
from counterplay.memory.asking import ReplyError
from counterplay.memory.reader import ModelReader, Reader

__all__ = [
    "Episode",
    "Fact",
    "Memory",
    "MemoryUseError",
    "ModelReader",
    "Reader",
    "Recall",
    "ReplyError",
    "Triplet",
    "Update",
]
