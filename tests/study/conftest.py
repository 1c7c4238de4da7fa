import pytest
from study.support import lamps

from counterplay.study import Study, generate


@pytest.fixture(scope="package", autouse=True)
def keys(tmp_path_factory):
    """Keys go to a scratch folder, and never to the user's."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("keys")
        patch.setenv("COUNTERPLAY_KEYS", str(folder))
        yield folder


@pytest.fixture(scope="session")
def dataset():
    return generate(seed=1)


@pytest.fixture
def tiny(tmp_path):
    """A study of two pairs, whose run is 57 calls."""
    with Study.create(tmp_path / "tiny", lamps(2)) as study:
        yield study
