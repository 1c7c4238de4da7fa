"""A memory of conversations and documents: episodes and a graph of their facts, in one SQLite file.

with Memory("notes.db", "openai:my-model") as memory:
    memory.observe("Ada left the brass key on the piano.")
    print(memory.recall("brass key"))
"""

from counterplay.memory.asking import ReplyError
from counterplay.memory.extraction import ModelReader, Reader
from counterplay.memory.memory import Memory
from counterplay.memory.records import MemoryUseError, Triplet

__all__ = [
    "Memory",
    "MemoryUseError",
    "ModelReader",
    "Reader",
    "ReplyError",
    "Triplet",
]
