"""AriGraph: a knowledge graph with episodic memory, in one SQLite file.

with Memory("notes.db", "openai:my-model") as memory:
    memory.observe("Ada left the brass key on the piano.")
    print(memory.recall("brass key"))
"""

from counterplay.memory._asking import ReplyError
from counterplay.memory._memory import Memory
from counterplay.memory._reader import ModelReader, Reader
from counterplay.memory._records import MemoryUseError, Triplet

__all__ = [
    "Memory",
    "MemoryUseError",
    "ModelReader",
    "Reader",
    "ReplyError",
    "Triplet",
]
