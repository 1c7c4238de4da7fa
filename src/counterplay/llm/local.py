"""A Hugging Face causal or sequence-to-sequence language model, run in this process."""

import copy
import hashlib
import inspect
import json
import threading
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from counterplay._support.extras import require
from counterplay.llm.interface import (
    RUNAWAY_FACTOR,
    ModelError,
    Reply,
    Request,
    Sent,
    Token,
    Usage,
    sum_by_spelling,
)
from counterplay.llm.transcript import chat_messages, plain_text

_DEFAULT_REPLY_TOKENS = 512
_ALTERNATIVES = 20
_CACHED_PROMPTS = 16
_CACHED_BYTES = 2 << 30


class LocalModel:
    def __init__(self, model: str, timeout: float | None) -> None:
        self.name = f"local:{model}"
        self._timeout = timeout
        self._torch = torch = require("torch", "local")
        transformers = require("transformers", "local")
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(model)
            self._has_encoder = transformers.AutoConfig.from_pretrained(model).is_encoder_decoder
            kind = (
                transformers.AutoModelForSeq2SeqLM if self._has_encoder else transformers.AutoModelForCausalLM
            )
            # Half precision is emulated, and far slower, on most processors.
            network = kind.from_pretrained(model, dtype="auto" if self._device == "cuda" else torch.float32)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load {self.name}: {str(error).splitlines()[0]}") from None
        self._network = network.to(self._device).eval()
        # transformers renamed this argument during version 5.
        renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self.version = f"{model}@{_revision(model)}"
        # T5's vocabulary has no braces.
        self.writes_json = not self._has_encoder
        ends = network.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._vocabulary: Any = None
        self._prefixes = _PrefixCache()
        self._busy = threading.Lock()

    def complete(self, request: Request) -> Reply:
        if request.schema is not None and not self.writes_json:
            raise ModelError(
                f"{self.name} is a sequence-to-sequence model, which cannot write JSON: "
                "it can answer questions (qa --extract mentions), but not extract facts or play"
            )
        with self._busy, self._torch.inference_mode():
            prompt = self._encode(request)
            limit = self._limit(request, len(prompt))
            written, tokens, ended = self._generate(prompt, request, limit)
            text = self._tokenizer.decode(written, skip_special_tokens=True)
        sent = Sent(
            schema=None if request.schema is None else "enforced",
            temperature=request.temperature,
            max_tokens=limit,
            reasoning=self._reasoning(request),
            logprobs=request.logprobs,
        )
        shown = tuple(tokens) if request.logprobs else ()
        return Reply(
            text, Usage(len(prompt), len(written)), self.version, shown, cut_off=not ended, sent=sent
        )

    def _limit(self, request: Request, prompt_tokens: int) -> int:
        limit = request.max_tokens or _DEFAULT_REPLY_TOKENS
        if request.expected_tokens and (request.schema is not None or self._has_encoder):
            # Neither can reason before it answers, so that room would go to repetition.
            limit = min(limit, RUNAWAY_FACTOR * request.expected_tokens)
        context = getattr(self._network.config, "max_position_embeddings", None)
        if context is None:
            return limit
        if prompt_tokens >= context:
            raise ModelError(f"{self.name} reads {context:,} tokens; the prompt has {prompt_tokens:,}")
        return min(limit, context - (1 if self._has_encoder else prompt_tokens))

    def _reasoning(self, request: Request) -> str | None:
        """The effort, if the chat template has a switch for it."""
        template = str(self._tokenizer.chat_template)
        return request.reasoning if any(switch in template for switch in _switches("")) else None

    def _encode(self, request: Request) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer(plain_text(request, state_schema=False), verbose=False)["input_ids"])
        text = self._tokenizer.apply_chat_template(
            chat_messages(request, state_schema=False),
            tokenize=False,
            add_generation_prompt=True,
            **(_switches(request.reasoning) if request.reasoning else {}),
        )
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _generate(
        self, prompt: list[int], request: Request, limit: int
    ) -> tuple[list[int], list[Token], bool]:
        """The tokens written, as ids and with their alternatives, and whether the model came to its end."""
        started = time.monotonic()
        grammar = None if request.schema is None else self._grammar(request.schema)
        cache, unread, encoded = self._start(prompt)
        written: list[int] = []
        tokens: list[Token] = []
        ended = False
        while len(written) < limit and not ended:
            if self._timeout and time.monotonic() - started > self._timeout:
                raise ModelError(f"{self.name} gave no reply in {self._timeout:g} seconds (see --timeout)")
            # Tokens that the schema forces need no pass through the network of their own.
            chosen = grammar.compute_ff_tokens()[: limit - len(written)] if grammar else []
            if chosen:
                tokens += [Token(self._tokenizer.decode([token]), {}) for token in chosen]
            else:
                scores, cache = self._read(unread, cache, encoded, grammar)
                chosen, unread = [self._choose(scores, request.temperature)], []
                if ended := chosen[0] in self._ends:
                    break
                tokens.append(self._token(chosen[0], scores))
            if grammar:
                grammar.consume_tokens(chosen)
                ended = grammar.is_stopped()
            written += chosen
            unread += chosen
        if cache is not None and not self._has_encoder:
            self._prefixes.keep(prompt, cache)
        return written, tokens, ended

    def _start(self, prompt: list[int]) -> tuple[Any, list[int], Any]:
        """The decoder's cache, the tokens that it has yet to read, and any encoder's output."""
        if self._has_encoder:
            encoded = self._network.get_encoder()(self._torch.tensor([prompt], device=self._device))
            return None, [self._network.generation_config.decoder_start_token_id], encoded
        cache, known = self._prefixes.longest(prompt)
        return cache, prompt[known:], None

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

    def _read(self, unread: list[int], cache: Any, encoded: Any, grammar: Any) -> tuple[Any, Any]:
        """The next token's log-probabilities, minus infinity where the schema forbids it, and the cache."""
        torch = self._torch
        ids = torch.tensor([unread], device=self._device)
        if self._has_encoder:
            inputs = {"decoder_input_ids": ids, "encoder_outputs": encoded}
        else:
            inputs = {"input_ids": ids, "logits_to_keep": 1}
        output = self._network(**inputs, use_cache=True, **{self._cache_argument: cache})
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
        alternatives = sum_by_spelling(zip(texts, best.values.tolist(), strict=True))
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


def _switches(effort: str) -> dict[str, Any]:
    """The variables by which chat templates turn reasoning up, down or off."""
    return {"enable_thinking": effort != "none", "thinking": effort != "none", "reasoning_effort": effort}


def _revision(model: str) -> str:
    """The hub's commit, or for a folder a digest of its files' names and sizes."""
    if not Path(model).is_dir():
        configuration = require("transformers.utils", "local").cached_file(model, "config.json")
        return Path(configuration).parent.name[:12]
    files = sorted((file.name, file.stat().st_size) for file in Path(model).iterdir() if file.is_file())
    return hashlib.sha256(repr(files).encode()).hexdigest()[:12]
