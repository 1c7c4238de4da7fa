"""A model's answer to a question, from what a memory recalls."""

from counterplay.llm import LanguageModel, ModelError, Request
from counterplay.memory.asking import write_sections
from counterplay.memory.records import Recall

_INSTRUCTION = (
    "Answer the question briefly, in its language, from the memory alone. A later step overrides an earlier "
    "one. If the memory does not say, say so."
)
_TOKENS_IN_AN_ANSWER = 200


def answer(model: LanguageModel, question: str, recall: Recall) -> str:
    if getattr(model, "writes_json", True):
        prompt = write_sections({"memory": str(recall), "question": question})
        request = Request(prompt, system=_INSTRUCTION, expected_tokens=_TOKENS_IN_AN_ANSWER)
    else:
        request = reading_test(question, str(recall))
    if text := model.complete(request).answer:
        return text
    raise ModelError(f"{model.name} gave an empty answer")


def reading_test(question: str, article: str) -> Request:
    """For a sequence-to-sequence model, which does best with the bare wording that it was tuned on."""
    return Request(f"{article}\n\nAnswer this question based on the article: {question}", expected_tokens=8)
