"""How a Hugging Face embedding model is meant to be used, by its own files."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from counterplay._support.extras import require
from counterplay._support.files import read_text
from counterplay.llm.interface import ModelError

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"

_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "lasttoken"}
# Attention is quadratic, so a longer text is cheaper in windows.
_WIDEST_WINDOW = 2048


@dataclass(frozen=True)
class EmbeddingConfig:
    """`window` is the most tokens read at once. `has_head` says that layers follow the pooling."""

    pooling: str = "mean"
    window: int = 512
    query_prefix: str = ""
    text_prefix: str = ""
    pools_prefix: bool = True
    lower_case: bool = False
    has_head: bool = False


_MINILM = EmbeddingConfig(window=256)
_SEARCH_INSTRUCTION = "Represent this sentence for searching relevant passages: "
# What these families say only on their model cards, or what their ONNX copies leave out.
_FAMILIES = {
    r"all-minilm": _MINILM,
    r"\be5-(small|base|large)(?!.*instruct)": EmbeddingConfig(
        query_prefix="query: ", text_prefix="passage: "
    ),
    r"\bbge-\w+-en|arctic-embed-(xs|s|m|l)\b|mxbai-embed-large": EmbeddingConfig(
        "cls", query_prefix=_SEARCH_INSTRUCTION
    ),
    r"\bbge-\w+-zh": EmbeddingConfig("cls", query_prefix="为这个句子生成表示以用于检索相关文章："),
    r"\bbge-": EmbeddingConfig("cls"),
    r"nomic-embed-text": EmbeddingConfig(query_prefix="search_query: ", text_prefix="search_document: "),
}


def family_config(name: str) -> EmbeddingConfig:
    known = (config for pattern, config in _FAMILIES.items() if re.search(pattern, name, re.IGNORECASE))
    return next(known, EmbeddingConfig())


def read_config(name: str) -> EmbeddingConfig:
    """Sentence Transformers' files where the model has them, else what is known of its family."""
    if name == DEFAULT_EMBEDDER:
        return _MINILM
    network = _document(name, "config.json")
    config = family_config(f"{Path(name).name} {network.get('_name_or_path', '')}")
    reading = _document(name, "sentence_bert_config.json")
    window = reading.get("max_seq_length") or min(config.window, network.get("max_position_embeddings", 512))
    prompts = _document(name, "config_sentence_transformers.json").get("prompts") or {}
    text_prefix = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
    if prompts.get("query") or text_prefix:
        config = replace(config, query_prefix=prompts.get("query", ""), text_prefix=text_prefix or "")
    pooling = _document(name, "1_Pooling/config.json")
    return replace(
        config,
        pooling=_pooling(name, pooling) if pooling else config.pooling,
        window=min(window, _WIDEST_WINDOW),
        pools_prefix=pooling.get("include_prompt", True),
        lower_case=reading.get("do_lower_case", False),
        has_head=any(module["type"].endswith("Dense") for module in _document(name, "modules.json")),
    )


def _pooling(name: str, document: dict[str, Any]) -> str:
    flags = [
        key.removeprefix("pooling_mode_") for key, on in document.items() if on is True and "_mode_" in key
    ]
    modes = [_POOLINGS.get(flag, flag) for flag in flags] or [document.get("pooling_mode", "mean")]
    if len(modes) > 1 or modes[0] not in _POOLINGS.values():
        raise ModelError(
            f"{name} pools by {modes}, and only one of {', '.join(_POOLINGS.values())} can be run"
        )
    return modes[0]


def _document(name: str, file: str) -> Any:
    path = model_file(name, file)
    try:
        return json.loads(read_text(path)) if path else {}
    except ValueError as error:
        raise ModelError(f"{file} of {name} is not JSON: {error}") from error


def model_file(name: str, file: str) -> str | None:
    """The path of a file in a folder or a repository, or None if it has no such file."""
    if Path(name).is_dir():
        return str(Path(name, file)) if Path(name, file).is_file() else None
    hub, errors = require("huggingface_hub", "memory"), require("huggingface_hub.errors", "memory")
    try:
        cached = hub.try_to_load_from_cache(name, file)
        if cached is None:
            return str(hub.hf_hub_download(name, file))
        return cached if isinstance(cached, str) else None
    except Exception as error:  # the hub's errors share no base class across its versions
        # A mirror's 404 lacks the hub's own header, and arrives as the cause of another error.
        response = getattr(error.__cause__, "response", getattr(error, "response", None))
        if getattr(response, "status_code", None) == 404 and not isinstance(
            error, errors.RepositoryNotFoundError
        ):
            return None
        raise ModelError(
            f"cannot get {file} of {name!r} from Hugging Face ({type(error).__name__}): "
            "check the name and the network, or name a folder that holds the model. "
            "The embedder `hashing` (--embedder hashing) needs no download"
        ) from error
