"""Multi-hop questions in the formats of HotpotQA and MuSiQue, answered from a memory.

results = evaluate(read_questions("dev.jsonl"), open_model("openai:my-model"))
summarise(results)["f1"]
"""

from counterplay.memory.qa.evaluation import evaluate, summarise
from counterplay.memory.qa.questions import read_questions

__all__ = ["evaluate", "read_questions", "summarise"]
