"""One small interface to language and embedding models.

model = open_model("openai:my-model", base_url="http://127.0.0.1:8080/v1")
reply = model.complete(Request("Name a colour.", max_tokens=8))
reply.text, reply.usage.reply_tokens, model.usage
"""

from counterplay.llm._interface import (
    LanguageModel,
    Message,
    ModelError,
    OutageError,
    QuotaError,
    Reply,
    Request,
    Token,
    Usage,
)
from counterplay.llm._open import open_model
from counterplay.llm._retry import ManagedModel
from counterplay.llm._secrets import redact

__all__ = [
    "LanguageModel",
    "ManagedModel",
    "Message",
    "ModelError",
    "OutageError",
    "QuotaError",
    "Reply",
    "Request",
    "Token",
    "Usage",
    "open_model",
    "redact",
]
