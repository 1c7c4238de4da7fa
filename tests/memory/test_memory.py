import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llm.chat_server import ChatServer
from memory.scripts import IN_DRAWER, ON_PIANO, CountingEmbedder, opened, triplets

from counterplay.errors import FileError, LimitError
from counterplay.llm import open_model
from counterplay.memory import Memory, MemoryUseError
from counterplay.memory.records import Fact

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def moved_key():
    with opened() as memory:
        memory.observe("A key in the drawer of a desk.", facts=[IN_DRAWER, ("drawer", "is part of", "desk")])
        memory.observe("The key is now on the piano.", facts=[ON_PIANO], outdated=[IN_DRAWER])
        yield memory


def test_an_outdated_fact_is_closed_and_can_be_asked_about(moved_key):
    assert triplets(moved_key.recall("key", depth=1).facts) == [ON_PIANO]
    assert moved_key.recall("key", depth=1, at=1).facts == (Fact(*IN_DRAWER, opened=1, closed=2),)
    assert IN_DRAWER in triplets(moved_key.facts(at=1))
    assert moved_key.facts(at=0) == []
    assert len(moved_key.history()) == 3
    assert moved_key.episode(moved_key.history()[0].opened).text == "A key in the drawer of a desk."


def test_an_episode_is_stale_only_while_one_of_its_facts_is_disbelieved(moved_key):
    episode = moved_key.recall("desk", depth=1).episodes[0]
    assert "No longer true: key | is in | drawer" in str(episode)
    assert not moved_key.recall("desk", depth=1, at=1).episodes[0].stale
    moved_key.observe("It is put back.", facts=[IN_DRAWER], outdated=[ON_PIANO])
    assert [moved_key.episode(step).stale for step in (1, 2)] == [False, True]


def test_rewinding_believes_again_what_was_closed(moved_key):
    moved_key.recall("key")
    moved_key.rewind(1)
    moved_key.observe("A cat.", facts=[("cat", "is", "black")])
    assert triplets(moved_key.recall("key", depth=1).facts) == [IN_DRAWER]


def test_names_stay_as_given_and_one_fact_has_one_key():
    given = [
        ("Ann", "has blood type", "A negative"),
        ("Ann", "has blood type", "negative"),
        ("An Nguyen", "is CEO of", "The Who"),
        ("Ann", "takes", "5 mW"),
        ("Ann", "takes", "5 MW"),
        ("Paris, Texas", "is in", "the U.S."),
    ]
    with opened() as memory:
        memory.observe("a", facts=[*given, ("The Drawer", "contains", "a key")])
        assert triplets(memory.facts()) == [*given, ("a key", "is in", "The Drawer")]
        assert memory.observe("b", facts=[("KEY.", "is  inside", "drawer")]).added == ()
        memory.observe("c", facts=[("ann", "likes", "drawer")])
        assert memory.to_networkx().has_edge("Ann", "The Drawer")


def test_merged_names_share_their_facts_until_they_are_unmerged():
    paris = ("Robert Smith", "lives in", "Paris")
    with opened() as memory:
        memory.observe("a", facts=[paris, ("Bob", "plays", "chess")])
        assert paris not in triplets(memory.recall("Bob", depth=1).facts)
        memory.merge("Robert Smith", "Bob")
        assert paris in triplets(memory.recall("Bob", depth=1).facts)
        memory.unmerge("bob", "robert smith")
        assert paris not in triplets(memory.recall("Bob", depth=1).facts)
        assert paris in triplets(memory.recall("Bob", depth=1, at=2).facts)
        memory.merge("Bob", "Robert Smith")
        assert triplets(memory.observe("b", outdated=[("Bob", "lives in", "Paris")]).closed) == [paris]


def test_a_stored_text_is_embedded_once_even_across_openings(tmp_path):
    embedder = CountingEmbedder()
    with opened(tmp_path / "m.db", embedder=embedder) as memory:
        memory.observe("a", facts=[IN_DRAWER])
        memory.observe("b", facts=[IN_DRAWER])
    with opened(tmp_path / "m.db", embedder=embedder) as memory:
        memory.recall("Where?")
    assert sorted(embedder.texts) == ["Where?", "a", "b", "key is in drawer"]


def test_texts_never_drift_to_another_server(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    def respond(request, number):
        return 200, {"data": [{"embedding": [1, 0]}] * len(request["input"])}, {}

    with ChatServer(respond) as server:
        reader = open_model("openai:m", base_url=server.url)
        with Memory(tmp_path / "m.db", reader, embedder="openai:e") as memory:
            memory.observe("private", facts=[], outdated=[])
        with Memory(tmp_path / "m.db") as memory, pytest.raises(MemoryUseError, match=server.url):
            memory.recall("private")
    assert [request["input"] for request in server.requests] == [["private"]]


def test_namespaces_are_apart_and_a_reader_sees_another_writer(tmp_path):
    path = tmp_path / "m.db"
    with opened(path, namespace="ada") as ada, opened(path, namespace="bob") as bob:
        ada.observe("a", facts=[IN_DRAWER])
        bob.observe("b", facts=[ON_PIANO], outdated=[IN_DRAWER])
        assert str(ada.recall("key on piano b")) == "key | is in | drawer\nStep 1: a"
        with Memory(path, namespace="ada") as again:
            again.observe("c", facts=[ON_PIANO], outdated=[IN_DRAWER])
        assert triplets(ada.recall("key").facts) == [ON_PIANO]
        assert bob.namespaces() == ["ada", "bob"]
    assert [file.name for file in tmp_path.iterdir()] == ["m.db"]
    with pytest.raises(MemoryUseError, match="embedded with hashing"):
        Memory(path, namespace="ada", embedder="other/model")


FACTS = st.sets(st.tuples(st.sampled_from(["ant", "bee"]), st.just("eats"), st.sampled_from(["fig", "jam"])))


@given(st.lists(st.tuples(FACTS, FACTS), max_size=8), st.sampled_from(["hybrid", "arigraph"]))
def test_every_past_state_can_be_read_back(updates, method):
    believed = [set()]
    with opened(method=method) as memory:
        for stated, outdated in updates:
            memory.observe("text", facts=stated, outdated=outdated)
            believed.append(believed[-1] - outdated | stated)
            memory.recall("ant")
        for step, expected in enumerate(believed):
            assert set(triplets(memory.facts(at=step))) == expected
            assert set(triplets(memory.recall(["ant", "bee"], at=step).facts)) == expected


WRITER = """
import itertools, sys
from counterplay.memory import Memory
memory = Memory(sys.argv[1], embedder="hashing")
for n in itertools.count(memory.step + 1):
    facts = [[(f"dial {d}", "reads", str(m)) for d in range(200)] for m in (n, n - 1)]
    memory.observe(str(n), facts=facts[0], outdated=facts[1])
    print(flush=True)
"""


def test_a_process_killed_while_writing_leaves_a_whole_memory(tmp_path):
    path, journal = tmp_path / "m.db", tmp_path / "m.db-journal"
    interrupted = 0
    for _ in range(20):
        with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            while not journal.exists() and writer.poll() is None:
                time.sleep(0)
            writer.kill()
        interrupted += journal.exists()
        with Memory(path) as memory:
            assert [fact.object for fact in memory.facts()] == [str(memory.step)] * 200
            assert len(memory.history()) == 200 * memory.step
        if interrupted == 2:
            break
    assert interrupted
    assert sqlite3.connect(path).execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_format_1_opens_whole_and_loses_its_stored_queries(tmp_path):
    path = Path(shutil.copy(SAMPLES / "memory-v1.db", tmp_path))
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("INSERT INTO vectors VALUES ('hashing', 'a query about divorce', x'00')")
        texts = [text for (text,) in old.execute("SELECT text FROM episodes ORDER BY step")]
        facts = [
            Fact(*row) for row in old.execute("SELECT subject, relation, object, opened, closed FROM facts")
        ]
    with Memory(path, embedder=(embedder := CountingEmbedder())) as memory:
        assert b"divorce" not in path.read_bytes()
        assert ([episode.text for episode in memory.episodes()], memory.history()) == (texts, facts)
        assert triplets(memory.recall("key").facts) == [ON_PIANO]
        assert memory.episode(1).stale
    with Memory(path, embedder=embedder) as memory:
        assert memory.recall("piano").episodes[0].step == 2
        assert sorted(embedder.texts) == sorted([*texts, "key", "piano"])
        assert triplets(memory.observe("Gone.", outdated=[ON_PIANO]).closed) == [ON_PIANO]


def test_a_read_only_file_of_format_1_is_read_and_left_alone(tmp_path, monkeypatch):
    path, connect = Path(shutil.copy(SAMPLES / "memory-v1.db", tmp_path)), sqlite3.connect

    def read_only(name, **options):
        return connect(f"file:{name}?mode=ro" if name == path else name, uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    with Memory(path) as memory:
        assert triplets(memory.recall("key").facts) == [ON_PIANO]
        with pytest.raises(FileError, match="readonly"):
            memory.observe("More.")
    assert path.read_bytes() == (SAMPLES / "memory-v1.db").read_bytes()


def test_format_2_opens_and_other_files_are_refused_untouched(tmp_path):
    path = Path(shutil.copy(SAMPLES / "memory-v2.db", tmp_path))
    with Memory(path) as memory:
        assert ("Ana", "owns", "key") in triplets(memory.recall("Annie", depth=1).facts)
        first = memory.recall("What was said in May?").episodes[0]
        assert (first.speaker, first.time, first.stale) == ("Ana", "2024-05-08", True)
        assert [episode.step for episode in memory.episodes()] == [1, 3, 4]
    sqlite3.connect(path).execute("PRAGMA user_version = 3")
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE mine (x)")
    (tmp_path / "notes.txt").write_text("my notes, which are not a database")
    for name, message in [
        (path.name, "format 3"),
        ("other.db", "not a Counterplay"),
        ("notes.txt", "not a da"),
    ]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(FileError, match=message):
            Memory(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda m: m.observe("text", time=5), MemoryUseError, "a time must be a text"),
        (lambda m: m.forget(), MemoryUseError, "say what to forget"),
        (lambda m: m.forget(episode=0), MemoryUseError, "from 1"),
        (lambda m: m.forget(name="."), MemoryUseError, "needs a letter"),
        (lambda m: m.forget(namespace="bob"), MemoryUseError, "no namespace 'bob'"),
        (lambda m: m.unmerge("key", "desk"), MemoryUseError, "no fact says"),
        (lambda m: m.observe(" ", facts=[]), MemoryUseError, "not empty"),
        (lambda m: m.observe("t", facts=["abc"]), MemoryUseError, "three texts"),
        (lambda m: m.observe("t" * 1_000_001), LimitError, "1,000,000"),
        (lambda m: m.recall("key", depth=0), MemoryUseError, "positive"),
        (lambda m: m.recall("key", depth=99), LimitError, "depth 5"),
        (lambda m: m.facts(at=9), MemoryUseError, "the last is 2"),
        (lambda m: m.episode(0), MemoryUseError, "from 1"),
    ],
)
def test_misuse_names_its_cause(moved_key, misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(moved_key)
    assert moved_key.step == 2


def test_exports_keep_names_as_text(moved_key, tmp_path):
    assert moved_key.to_networkx(at=1).has_edge("key", "drawer", "is in")
    hostile = ["<script>alert(1)</script>", 'x\\n"y" &amp; \\', "<b>bold</b>"]
    moved_key.observe("markup", facts=[hostile])
    moved_key.to_svg(tmp_path / "graph.svg")
    elements = list(ElementTree.parse(tmp_path / "graph.svg").iter())
    assert set(hostile) <= {element.text for element in elements}
    assert not [element for element in elements if element.tag.endswith("script")]
