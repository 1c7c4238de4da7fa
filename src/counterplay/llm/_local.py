"""A Hugging Face causal language model, run in this process."""

import copy
import hashlib
import inspect
import json
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from counterplay._extras import require
from counterplay.llm._interface import ModelError, Reply, Request, Token, Usage
from counterplay.llm._transcript import chat_messages, plain_text

_DEFAULT_REPLY_TOKENS = 512
_ALTERNATIVES = 20
_CACHED_PROMPTS = 16
_CACHED_BYTES = 2 << 30


class LocalModel:
    def __init__(self, model: str) -> None:
        self.name = f"local:{model}"
        self._torch = torch = require("torch", "local")
        transformers = require("transformers", "local")
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(model)
            # Half precision is emulated, and far slower, on most processors.
            dtype = "auto" if self._device == "cuda" else torch.float32
            network = transformers.AutoModelForCausalLM.from_pretrained(model, dtype=dtype)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load {self.name}: {str(error).splitlines()[0]}") from None
        self._network = network.to(self._device).eval()
        # transformers renamed this argument during version 5.
        renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._version = f"{model}@{_revision(model)}"
        ends = network.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._vocabulary: Any = None
        self._prefixes = _PrefixCache()
        self._busy = threading.Lock()

    def complete(self, request: Request) -> Reply:
        with self._busy, self._torch.inference_mode():
            prompt = self._encode(request)
            context = getattr(self._network.config, "max_position_embeddings", None)
            limit = request.max_tokens or _DEFAULT_REPLY_TOKENS
            if context is not None:
                if len(prompt) >= context:
                    raise ModelError(f"{self.name} reads {context:,} tokens; the prompt has {len(prompt):,}")
                limit = min(limit, context - len(prompt))
            written, tokens = self._generate(prompt, request, limit)
            text = self._tokenizer.decode(written, skip_special_tokens=True)
        usage = Usage(len(prompt), len(written))
        return Reply(text, usage, self._version, tuple(tokens) if request.logprobs else ())

    def _encode(self, request: Request) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer(plain_text(request, state_schema=False))["input_ids"])
        messages = chat_messages(request, state_schema=False)
        text = self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _generate(self, prompt: list[int], request: Request, limit: int) -> tuple[list[int], list[Token]]:
        grammar = None if request.schema is None else self._grammar(request.schema)
        cache, known = self._prefixes.longest(prompt)
        unread = prompt[known:]
        written: list[int] = []
        tokens: list[Token] = []
        while len(written) < limit and not (grammar and grammar.is_stopped()):
            # Tokens that the schema forces need no pass through the network of their own.
            chosen = grammar.compute_ff_tokens()[: limit - len(written)] if grammar else []
            if chosen:
                tokens += [Token(self._tokenizer.decode([token]), {}) for token in chosen]
            else:
                scores, cache = self._read(unread, cache, grammar)
                chosen, unread = [self._choose(scores, request.temperature)], []
                if chosen[0] in self._ends:
                    break
                tokens.append(self._token(chosen[0], scores))
            if grammar:
                grammar.consume_tokens(chosen)
            written += chosen
            unread += chosen
        if cache is not None:
            self._prefixes.keep(prompt, cache)
        return written, tokens

    def _grammar(self, schema: Mapping[str, Any]) -> Any:
        matcher = require("llguidance", "local").LLMatcher
        if self._vocabulary is None:
            self._vocabulary = require("llguidance.hf", "local").from_tokenizer(self._tokenizer)
        layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        source = matcher.grammar_from_json_schema(json.dumps(schema), defaults=layout)
        grammar = matcher(self._vocabulary, source, log_level=0)
        if grammar.is_error():
            raise ModelError(f"{self.name} cannot follow the schema: {grammar.get_error().splitlines()[0]}")
        return grammar

    def _read(self, unread: list[int], cache: Any, grammar: Any) -> tuple[Any, Any]:
        """The next token's log-probabilities, minus infinity where the schema forbids it, and the cache."""
        torch = self._torch
        inputs = torch.tensor([unread], device=self._device)
        output = self._network(inputs, use_cache=True, logits_to_keep=1, **{self._cache_argument: cache})
        scores = output.logits[0, -1].float().cpu().log_softmax(-1)
        if grammar:
            allowed = torch.frombuffer(bytearray(grammar.compute_logit_bias()), dtype=torch.uint8)
            scores = scores[: len(allowed)].masked_fill(allowed[: len(scores)] == 0, -torch.inf)
        return scores, output["cache" if "cache" in output else "past_key_values"]

    def _choose(self, scores: Any, temperature: float) -> int:
        if temperature <= 0:
            return int(scores.argmax())
        return int(self._torch.multinomial((scores / temperature).softmax(-1), 1))

    def _token(self, chosen: int, scores: Any) -> Token:
        best = scores.topk(min(_ALTERNATIVES, int(scores.isfinite().sum())))
        texts = [self._tokenizer.decode([token]) for token in best.indices.tolist()]
        # Reversed, so that the likelier wins where two tokens spell the same text.
        alternatives = dict(reversed(list(zip(texts, best.values.tolist(), strict=True))))
        return Token(self._tokenizer.decode([chosen]), alternatives)


class _PrefixCache:
    """Attention states of recent prompts: a study asks many questions about the same evidence."""

    def __init__(self) -> None:
        self._entries: deque[tuple[list[int], Any, int]] = deque(maxlen=_CACHED_PROMPTS)

    def longest(self, prompt: list[int]) -> tuple[Any, int]:
        """A private copy of the states of the longest known prefix, and its length."""
        best, known = None, 0
        for earlier, cache, _ in self._entries:
            # The last token is always read again, since its logits are not kept.
            pairs = zip(earlier, prompt[:-1], strict=False)
            shared = next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(earlier), len(prompt) - 1))
            if shared > known:
                best, known = cache, shared
        if best is None:
            return None, 0
        best = copy.deepcopy(best)
        best.crop(known - best.get_seq_length())
        return best, known

    def keep(self, prompt: list[int], cache: Any) -> None:
        layers = getattr(cache, "layers", ())
        # Sliding-window and recurrent layers cannot be wound back to a prefix.
        if not layers or any(type(layer).__name__ != "DynamicLayer" for layer in layers):
            return
        self._entries.append((prompt, cache, sum(2 * layer.keys.nbytes for layer in layers)))
        while sum(size for _, _, size in self._entries) > _CACHED_BYTES:
            self._entries.popleft()


def _revision(model: str) -> str:
    """The hub's commit, or for a folder a digest of its files' names and sizes."""
    if not Path(model).is_dir():
        configuration = require("transformers.utils", "local").cached_file(model, "config.json")
        return Path(configuration).parent.name[:12]
    files = sorted((file.name, file.stat().st_size) for file in Path(model).iterdir() if file.is_file())
    return hashlib.sha256(repr(files).encode()).hexdigest()[:12]
