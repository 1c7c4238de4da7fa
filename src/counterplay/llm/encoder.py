"""A Hugging Face embedding model, run in this process on onnxruntime or, failing an ONNX file, on torch."""

import functools
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay._support.extras import require
from counterplay.llm.embedding_config import DEFAULT_EMBEDDER, EmbeddingConfig, model_file, read_config
from counterplay.llm.interface import ModelError
from counterplay.llm.vectors import Vectors, combine, unit

_TOKENS_PER_BATCH = 2048

_Ids = NDArray[np.int64]
# From token ids and their mask to a vector for each token or, if the network pools, for each text.
_Network = Callable[[_Ids, _Ids], NDArray[np.float32]]


def open_tokenizer(name: str) -> Callable[[str], list[int]]:
    path = model_file(name, "tokenizer.json")
    if path is None:
        raise ModelError(f"{name} has no tokenizer.json")
    tokenizer = require("tokenizers", "memory").Tokenizer.from_file(path)
    # A tokenizer file may pad and cut to a length of its own.
    if hasattr(tokenizer, "compile"):  # tokenizers 1.x
        tokenizer.padding = tokenizer.truncation = None
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()
        tokenizer.no_truncation()
    return lambda text: list(tokenizer.encode(text).ids)


class Encoder:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        self._threads = threads
        self._runtime = require("onnxruntime", "memory")

    @functools.cached_property
    def _config(self) -> EmbeddingConfig:
        return read_config(self.name)

    @functools.cached_property
    def _tokenize(self) -> Callable[[str], list[int]]:
        return open_tokenizer(self.name)

    @functools.cached_property
    def _network(self) -> _Network:
        path = model_file(self.name, "onnx/model.onnx") or model_file(self.name, "model.onnx")
        if path and self.name != DEFAULT_EMBEDDER:
            model_file(self.name, "onnx/model.onnx_data")  # a large model keeps its weights beside the graph
        return self._on_onnx(path) if path else self._on_torch()

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._config.text_prefix)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._config.query_prefix)

    def _embed(self, texts: Sequence[str], prefix: str) -> Vectors:
        opening, closing = self._frame(prefix)
        pieces = [self._windows(prefix + text, opening, closing) for text in texts]
        windows = [window for each in pieces for window in each]
        # Windows of a like length share a batch, so little time goes on padding.
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        rows: dict[int, Vectors] = {}
        skipped = 0 if self._config.pools_prefix or not prefix else opening
        while waiting:
            longest = len(windows[waiting[0]])
            fitting = waiting[: max(_TOKENS_PER_BATCH // max(longest, 1), 1)]
            batch = [index for index in fitting if len(windows[index]) >= 0.8 * longest]
            rows.update(zip(batch, self._pooled([windows[index] for index in batch], skipped), strict=True))
            del waiting[: len(batch)]
        return combine([rows[index] for index in range(len(windows))], pieces)

    def _encode(self, text: str) -> list[int]:
        return self._tokenize(text.lower() if self._config.lower_case else text)

    def _frame(self, prefix: str) -> tuple[int, int]:
        """How many tokens, the prefix's and the tokenizer's own, stand before and after any text."""
        one, other = self._encode(f"{prefix}a"), self._encode(f"{prefix}b")
        return _shared_start(one, other), _shared_start(one[::-1], other[::-1])

    def _windows(self, text: str, opening: int, closing: int) -> list[list[int]]:
        ids = self._encode(text)
        if len(ids) <= self._config.window:
            return [ids]
        end = len(ids) - closing
        room = self._config.window - opening - closing
        return [
            ids[:opening] + ids[start : min(start + room, end)] + ids[end:]
            for start in range(opening, end, room)
        ]

    def _pooled(self, batch: list[list[int]], skipped: int) -> Vectors:
        ids = np.zeros((len(batch), max(len(batch[0]), 1)), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        states = self._network(ids, mask)
        if states.ndim == 2:
            return unit(states)
        if self._config.has_head:
            raise ModelError(
                f"{self.name} has dense layers after its pooling: use an ONNX export that has them"
            )
        last = mask.sum(axis=1) - 1
        mask[:, :skipped] = 0
        match self._config.pooling:
            case "cls":
                return unit(states[:, 0])
            case "lasttoken":
                return unit(states[np.arange(len(batch)), last])
            case "max":
                return unit(np.where(mask[..., None], states, states.min()).max(axis=1))
        return unit((states * mask[..., None]).sum(axis=1))

    def _on_onnx(self, path: str) -> _Network:
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads = self._threads
        try:
            session = self._runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors derive from Exception directly
            raise ModelError(f"{path} is not a usable ONNX model: {error}") from error
        outputs = [output.name for output in session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

        def run(ids: _Ids, mask: _Ids) -> Any:
            offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            if unknown := [each.name for each in session.get_inputs() if each.name not in offered]:
                raise ModelError(f"{path} is not a text encoder: it wants the input {unknown[0]}")
            return session.run([wanted], {each.name: offered[each.name] for each in session.get_inputs()})[0]

        return run

    def _on_torch(self) -> _Network:
        if not (importlib.util.find_spec("torch") and importlib.util.find_spec("transformers")):
            raise ModelError(
                f"{self.name} has no ONNX file, so it needs torch: pip install 'counterplay[local]', "
                "or name an ONNX copy of the model"
            )
        torch = require("torch", "local")
        try:
            network = require("transformers", "local").AutoModel.from_pretrained(
                self.name, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load {self.name}: {str(error).splitlines()[0]}") from None

        def run(ids: _Ids, mask: _Ids) -> Any:
            with torch.inference_mode():
                return network(input_ids=torch.tensor(ids), attention_mask=torch.tensor(mask))[0].numpy()

        return run


def _shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    return next((index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
