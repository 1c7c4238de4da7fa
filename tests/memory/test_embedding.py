import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from counterplay.llm import ModelError
from counterplay.llm._embedding import DEFAULT_EMBEDDER, open_embedder, token_counter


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


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        rows = [{"index": i, "embedding": [len(text), 4]} for i, text in enumerate(request["input"])]
        self.send_response(200 if request["model"] == "tiny" else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": rows[::-1]}).encode())


def test_a_servers_vectors_come_back_in_order_and_of_unit_length(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        try:
            assert np.allclose(open_embedder("openai:tiny").embed(["abc", ""]), [[0.6, 0.8], [0, 1]])
            with pytest.raises(ModelError, match="NotFound"):
                open_embedder("openai:absent").embed(["abc"])
        finally:
            server.shutdown()
