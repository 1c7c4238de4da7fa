"""The local back end, on a tiny network with random weights. It needs the `local` extra."""

import json

import pytest

from counterplay.llm import ModelError, Request, open_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")


def save_tokenizer(folder):
    alphabet = ["<end>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    bytewise = tokenizers.Tokenizer(tokenizers.models.BPE({c: i for i, c in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = tokenizers.decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=bytewise, eos_token="<end>").save_pretrained(folder)
    return len(alphabet)


@pytest.fixture(scope="module")
def name(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    configuration = transformers.LlamaConfig(
        vocab_size=save_tokenizer(folder),
        max_position_embeddings=128,
        eos_token_id=0,
        initializer_range=0.5,
        **sizes,
    )
    transformers.LlamaForCausalLM(configuration).save_pretrained(folder)
    return f"local:{folder}"


def test_a_cached_prefix_changes_no_probability(name):
    request = Request("shared evidence, second question", max_tokens=4, logprobs=True)
    warm = open_model(name)
    warm.complete(Request("shared evidence, first question", max_tokens=4))
    cached, fresh = warm.complete(request), open_model(name).complete(request)
    assert cached.text == fresh.text
    assert cached.tokens[0].alternatives == pytest.approx(fresh.tokens[0].alternatives, abs=1e-4)


def test_a_schema_binds_even_random_weights(name):
    letter = {"answer": {"enum": ["A", "B"]}}
    schema = {"type": "object", "properties": letter, "required": ["answer"], "additionalProperties": False}
    reply = open_model(name).complete(Request("choose", schema=schema, logprobs=True))
    assert json.loads(reply.text)["answer"] in "AB"
    assert {"A", "B"} in [set(token.alternatives) for token in reply.tokens]


def test_a_prompt_past_the_context_is_refused(name):
    with pytest.raises(ModelError, match="reads 128 tokens"):
        open_model(name).complete(Request("x" * 200))


def test_a_sequence_to_sequence_model_writes_what_transformers_generates(tmp_path):
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "initializer_factor": 5.0}
    torch.manual_seed(0)
    configuration = transformers.T5Config(
        vocab_size=save_tokenizer(tmp_path), decoder_start_token_id=1, eos_token_id=0, **sizes
    )
    network = transformers.T5ForConditionalGeneration(configuration).eval()
    network.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    ids = tokenizer("a question", return_tensors="pt")["input_ids"]
    expected = network.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=6)[0, 1:]
    model = open_model(f"local:{tmp_path}")
    reply = model.complete(Request("a question", max_tokens=6))
    assert (reply.text, reply.cut_off) == (tokenizer.decode(expected), True)
    with pytest.raises(ModelError, match="cannot write JSON"):
        model.complete(Request("a question", schema={"type": "object"}))


def test_a_time_limit_is_kept(name):
    with pytest.raises(ModelError, match="no reply in"):
        open_model(name, timeout=1e-9).complete(Request("hello"))
