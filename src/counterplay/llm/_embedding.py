"""Text to unit vectors.

embedder = open_embedder()
vectors = embedder.embed(["a red key", "a locked door"])
"""

import functools
import os
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from counterplay._extras import require
from counterplay.llm._interface import ModelError

__all__ = ["DEFAULT_EMBEDDER", "Embedder", "Vectors", "open_embedder", "token_counter"]

Vectors = NDArray[np.float32]

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"

_LONGEST_TEXT_TOKENS = 256
_TOKENS_PER_BATCH = 2048
_TEXTS_PER_REQUEST = 256
_HASHED_DIMENSIONS = 384


@runtime_checkable
class Embedder(Protocol):
    """Anything that turns texts into rows of unit length. One name means one vector space."""

    @property
    def name(self) -> str:
        """A memory stores it, to keep vectors of different spaces apart."""
        ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""
        ...


def open_embedder(name: str = DEFAULT_EMBEDDER, *, threads: int = 1) -> Embedder:
    """Open a Hugging Face repository or folder with a mean-pooled ONNX model, `openai:MODEL`, or `hashing`.

    `hashing` compares spelling, not meaning, and needs no download.
    """
    if name == "hashing":
        return _HashingEmbedder()
    if name.startswith("openai:"):
        return _ServerEmbedder(name)
    return _OnnxEmbedder(name, threads)


def token_counter(name: str) -> Callable[[str], int]:
    """Count tokens as the tokenizer of a Hugging Face repository or folder does."""
    encode = _open_tokenizer(name)
    return lambda text: len(encode(text))


def _unit(rows: NDArray[Any]) -> Vectors:
    return (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)).astype(np.float32)


def _model_file(name: str, file: str) -> str:
    if Path(name).is_dir():
        for path in (Path(name, file), Path(name, Path(file).name)):
            if path.is_file():
                return str(path)
        raise ModelError(f"the folder {name} has no {file}")
    hub = require("huggingface_hub", "memory")
    try:
        cached = hub.try_to_load_from_cache(name, file)
        return cached if isinstance(cached, str) else str(hub.hf_hub_download(name, file))
    except Exception as error:  # the hub's errors share no base class across its versions
        raise ModelError(
            f"cannot get {file} of {name!r} from Hugging Face ({type(error).__name__}): "
            "check the name and the network, or name a folder that holds the file. "
            "The embedder `hashing` (--embedder hashing) needs no download"
        ) from error


def _open_tokenizer(name: str) -> Callable[[str], list[int]]:
    tokenizer = require("tokenizers", "memory").Tokenizer.from_file(_model_file(name, "tokenizer.json"))
    # A tokenizer file may pad and cut to a length of its own.
    if hasattr(tokenizer, "compile"):  # tokenizers 1.x
        tokenizer.padding = tokenizer.truncation = None
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()
        tokenizer.no_truncation()
    return lambda text: list(tokenizer.encode(text).ids)


class _OnnxEmbedder:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        self._threads = threads
        self._runtime = require("onnxruntime", "memory")

    @functools.cached_property
    def _encode(self) -> Callable[[str], list[int]]:
        return _open_tokenizer(self.name)

    @functools.cached_property
    def _session(self) -> Any:
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads = self._threads
        path = _model_file(self.name, "onnx/model.onnx")
        try:
            return self._runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors derive from Exception directly
            raise ModelError(f"{path} is not a usable ONNX model: {error}") from error

    def embed(self, texts: Sequence[str]) -> Vectors:
        encoded = [self._encode(text) for text in texts]
        encoded = [ids[:-1][: _LONGEST_TEXT_TOKENS - 1] + ids[-1:] for ids in encoded]
        # Texts of a like length share a batch, so little time goes on padding.
        waiting = sorted(range(len(texts)), key=lambda index: -len(encoded[index]))
        rows: dict[int, Vectors] = {}
        while waiting:
            longest = len(encoded[waiting[0]])
            batch = [i for i in waiting[: _TOKENS_PER_BATCH // longest] if len(encoded[i]) >= 0.8 * longest]
            rows.update(zip(batch, self._pooled([encoded[i] for i in batch]), strict=True))
            del waiting[: len(batch)]
        return np.array([rows[index] for index in range(len(texts))], np.float32)

    def _pooled(self, batch: list[list[int]]) -> Vectors:
        ids = np.zeros((len(batch), len(batch[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        hidden = self._session.run(None, {i.name: offered[i.name] for i in self._session.get_inputs()})[0]
        return _unit((hidden * mask[..., None]).sum(axis=1))


class _ServerEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._openai = require("openai", "llm")
        # Local servers take any key, but the client insists on one.
        self._client = self._openai.OpenAI(api_key=os.environ.get("OPENAI_API_KEY") or "none")

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows: list[list[float]] = []
        for start in range(0, len(texts), _TEXTS_PER_REQUEST):
            try:
                reply = self._client.embeddings.create(
                    model=self.name.removeprefix("openai:"),
                    input=list(texts[start : start + _TEXTS_PER_REQUEST]),
                    encoding_format="float",
                )
            except self._openai.OpenAIError as error:
                # A server's own message can quote the key.
                raise ModelError(f"{self.name} gave no embeddings ({type(error).__name__})") from None
            rows += [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
        return _unit(np.array(rows, ndmin=2))[: len(texts)]


class _HashingEmbedder:
    name = "hashing"

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.zeros((len(texts), _HASHED_DIMENSIONS))
        for row, text in zip(rows, texts, strict=True):
            for word in re.findall(r"\w+", text.casefold()):
                padded = f" {word} "
                for start in range(len(word)):
                    code = zlib.crc32(padded[start : start + 3].encode())
                    row[code % _HASHED_DIMENSIONS] += 1 if code >> 31 else -1
        return _unit(rows)
