"""One small interface to language and embedding models.

model = open_model("openai:my-model", base_url="http://127.0.0.1:8080/v1")
reply = model.complete(Request("Name a colour.", expected_tokens=8))
reply.text, reply.usage.reply_tokens, model.usage
"""

from counterplay.llm.backends import open_model
from counterplay.llm.embedding import Embedder, open_embedder
from counterplay.llm.interface import (
    CreditError,
    LanguageModel,
    Message,
    ModelError,
    OutageError,
    QuotaError,
    Reply,
    Request,
    Sent,
    Token,
    Usage,
)
from counterplay.llm.managed import ManagedModel
from counterplay.llm.secrets import redact

__all__ = [
    "CreditError",
    "Embedder",
    "LanguageModel",
    "ManagedModel",
    "Message",
    "ModelError",
    "OutageError",
    "QuotaError",
    "Reply",
    "Request",
    "Sent",
    "Token",
    "Usage",
    "open_embedder",
    "open_model",
    "redact",
]
