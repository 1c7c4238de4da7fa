import pytest

from counterplay.llm import ModelError
from counterplay.llm._embedding import open_embedder


@pytest.fixture(scope="session")
def minilm():
    embedder = open_embedder()
    try:
        embedder.embed(["ready"])
    except ModelError as error:
        pytest.skip(str(error))
    return embedder
