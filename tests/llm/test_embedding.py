import json

import numpy as np
import pytest
from llm.chat_server import ChatServer, refusal

from counterplay.llm import ModelError, open_embedder, open_model
from counterplay.llm.embedding import DEFAULT_EMBEDDER, embed_queries, embedder_beside, token_counter
from counterplay.llm.splitting import split_text


def test_a_vector_does_not_depend_on_its_batch(minilm):
    texts = ["a dog", "a long text " * 400, "a small puppy", "income tax law"]
    together = minilm.embed(texts)
    assert np.allclose(together, [minilm.embed([text])[0] for text in texts], atol=1e-5)
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    assert together[0] @ together[2] > together[0] @ together[3] + 0.3


def test_tokens_are_counted_without_the_tokenizer_files_padding_or_cut(minilm):
    count = token_counter(DEFAULT_EMBEDDER)
    assert (count("red key"), count("red " * 300)) == (4, 302)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"has no tokenizer\.json"):
        open_embedder(str(tmp_path)).embed(["text"])


def test_the_end_of_a_long_text_counts(minilm):
    filler = "The committee met and discussed the budget. " * 40
    texts = [
        filler + ending * 25 for ending in ("Puppies bark at the dog park. ", "Volcanoes erupt with lava. ")
    ]
    dog, lava = minilm.embed(texts) @ minilm.embed(["dogs"])[0]
    assert dog > lava + 0.1


@pytest.fixture
def tiny_encoder(tmp_path):
    """Saves a BERT with random weights and no ONNX file. Gives its folder, and its states for a text."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

    def save(name, **files):
        words = [
            "[PAD]",
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[MASK]",
            "a",
            "b",
            "red",
            "key",
            "query",
            "passage",
            ":",
        ]
        (tmp_path / "words.txt").write_text("\n".join(words))
        tokenizer = transformers.BertTokenizerFast(str(tmp_path / "words.txt"))
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        network = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).eval()
        for part in (tokenizer, network):
            part.save_pretrained(tmp_path / name)
        (tmp_path / name / "1_Pooling").mkdir()
        for file, document in files.items():
            (tmp_path / name / file).write_text(json.dumps(document))

        def states(text):
            with torch.no_grad():
                return network(**tokenizer(text, return_tensors="pt"))[0][0].numpy()

        return open_embedder(str(tmp_path / name)), states

    return save


def assert_along(vectors, expected):
    assert np.allclose(vectors[0], expected / np.linalg.norm(expected), atol=1e-5)


def test_pooling_prompts_and_window_are_the_models_own(tiny_encoder):
    files = {
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        "config_sentence_transformers.json": {"prompts": {"query": "query: "}},
        "sentence_bert_config.json": {"max_seq_length": 6},
    }
    embedder, states = tiny_encoder("mine", **files)
    assert_along(embedder.embed(["red key"]), states("red key")[0])
    assert_along(embed_queries(embedder, ["red key"]), states("query: red key")[0])
    windows = [states(text)[0] for text in ("query: red red", "query: key key")]
    assert_along(embed_queries(embedder, ["red red key key"]), sum(w / np.linalg.norm(w) for w in windows))


def test_a_family_that_documents_its_prefixes_only_in_prose_gets_them(tiny_encoder):
    embedder, states = tiny_encoder("e5-small-v2")
    assert_along(embedder.embed(["red key"]), states("passage: red key").mean(axis=0))
    assert_along(embed_queries(embedder, ["red key"]), states("query: red key").mean(axis=0))


def test_a_model_with_no_onnx_file_says_what_to_install(tiny_encoder, monkeypatch):
    embedder, _ = tiny_encoder("mine")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ModelError, match=r"no ONNX file.*counterplay\[local\]"):
        embedder.embed(["red key"])


def embeddings(request, number):
    """As Gemini's: no index of 0, and a limit on the batch. It also has a limit on a text."""
    if request["model"] != "tiny":
        return refusal(404, "no such model")
    if len(request["input"]) > 64 or max(map(len, request["input"])) > 500:
        return refusal(400, "the input is too large")
    rows = [{"embedding": [text.count("a"), text.count("b")]} for text in request["input"]]
    return 200, {"data": [row | ({"index": i} if i else {}) for i, row in enumerate(rows)][::-1]}, {}


def test_a_server_embeds_any_number_of_texts_of_any_length():
    with ChatServer(embeddings) as server:
        vectors = open_embedder("openai:tiny", base_url=server.url).embed(
            ["aaa bbbb", *["a"] * 150, "a " * 3000 + "b " * 3000]
        )
        assert np.allclose(vectors[[0, 150, 151]], [[0.6, 0.8], [1, 0], [0.71, 0.71]], atol=0.02)
        with pytest.raises(ModelError, match="no such model"):
            open_embedder("openai:absent", base_url=server.url).embed(["abc"])


def test_the_embedder_goes_to_the_models_server(monkeypatch):
    with ChatServer(embeddings) as named, ChatServer(embeddings) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        embedder_beside(open_model("openai:m", base_url=named.url), "openai:tiny").embed(["a"])
    assert (len(named.requests), other.requests) == (1, [])


@pytest.mark.parametrize("sentence", ["Item is here. ", "这里有一个东西。", "x"])
def test_a_split_text_is_whole_and_cut_between_sentences(sentence):
    pieces = split_text(sentence * 300, 100)
    assert "".join(pieces) == sentence * 300
    assert all(len(piece.encode()) <= 100 and piece.endswith(sentence) for piece in pieces)
