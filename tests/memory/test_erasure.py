"""What is forgotten or rewound leaves no byte behind."""

import random
import sqlite3
from contextlib import closing

import pytest
from memory.scripts import IN_DRAWER, ON_PIANO, opened, triplets

from counterplay.memory import Memory, MemoryUseError

SECRETS = ["lupus", "zofia", "quixot", "tuesday", "肿瘤", "divorc"]


def bytes_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir()).lower()


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: memory.rewind(20),
        lambda memory: memory.forget(episode=21),
        lambda memory: memory.forget(name="zofia"),
        lambda memory: memory.forget(namespace="ann"),
    ],
    ids=["rewind", "episode", "name", "namespace"],
)
def test_no_byte_is_left_in_the_file_or_its_journal(tmp_path, erase, journal):
    path, luck = tmp_path / "m.db", random.Random(0)

    def chatter(memory):
        for _ in range(20):
            words = [f"w{luck.randrange(10**6)}" for _ in range(luck.randrange(3, 200))]
            memory.observe(" ".join(words), facts=[words[:3]])

    with opened(path, namespace="bob") as bob:
        bob.observe("Bob likes tea.", facts=[("Bob", "likes", "tea")])
    with closing(sqlite3.connect(path)) as other:
        other.execute(f"PRAGMA journal_mode = {journal}")
    with opened(path, namespace="ann") as memory, Memory(path, namespace="ann") as watcher:
        chatter(memory)
        text = "I have lupus, 肿瘤, and quixotic hopes. " * 200
        memory.observe(text, speaker="Zofia", time="Tuesday", facts=[("Zofia", "has", "lupus")])
        chatter(memory)
        assert "lupus" in str(watcher.recall("lupus and divorce"))
        erase(memory)
        assert [secret for secret in SECRETS if secret.encode() in bytes_in(tmp_path)] == []
        assert "lupus" not in str(watcher.recall("lupus"))
    with Memory(path, namespace="bob") as bob:
        assert str(bob.recall("tea")) == "Bob | likes | tea\nStep 1: Bob likes tea."


def test_a_fact_outlives_an_episode_only_if_another_states_it():
    with opened() as memory:
        memory.observe("one", facts=[IN_DRAWER, ("cat", "is", "black")])
        memory.observe("two", facts=[IN_DRAWER])
        memory.observe("three", facts=[ON_PIANO], outdated=[IN_DRAWER])
        assert memory.forget(episode=1).facts == 1
        memory.forget(episode=3)
        assert [(fact.triplet, fact.opened, fact.closed) for fact in memory.history()] == [(IN_DRAWER, 2, 3)]
        assert memory.observe("four").step == 4
        with pytest.raises(MemoryUseError, match="was forgotten"):
            memory.episode(3)


@pytest.mark.parametrize(
    ("name", "text", "is_erased"),
    [
        ("Ana", "That is ANA's coat.", True),
        ("Ana", "Anastasia ate a banana.", False),
        ("José Ruiz", "I met jose\nruiz.", True),
        ("O'Brien", "I met O’Brien.", True),
        ("Anne-Marie", "Anne\u2011Marie left.", True),
        ("Anne-Marie", "Anne Marie left.", True),
        ("C-", "C is a language.", False),
        ("Ana", "\x1b[32mAna\x1b[0m logged in.", True),
        ("张伟", "我见到张伟了。", True),
        ("أحمد", "جاء خالد وأحمد.", True),
        ("Will", "It will rain.", False),
        ("Will", "Ask Will.", True),
        ("The Who", "Who knows?", False),
        ("The Who", "I saw the Who.", True),
    ],
)
def test_a_name_takes_the_episodes_that_mention_it(name, text, is_erased):
    with opened() as memory:
        memory.observe(text)
        assert bool(memory.forget(name=name).episodes) == is_erased


def test_a_name_takes_its_aliases_and_the_episodes_that_only_imply_it():
    with opened() as memory:
        memory.observe("She is ill.", facts=[("Ana's sister", "is", "ill")])
        memory.merge("Ana", "Annie")
        memory.observe("Annie rang.")
        memory.observe("The key.", facts=[IN_DRAWER])
        assert memory.forget(name="Ana", dry_run=True) == memory.forget(name="Ana")
        assert ([each.step for each in memory.episodes()], triplets(memory.history())) == ([4], [IN_DRAWER])


def test_any_sqlite_tool_can_read_every_table_to_see_what_is_left(tmp_path):
    with Memory(tmp_path / "notes.db", embedder="hashing") as memory:
        memory.observe("Bob likes tea.", facts=[("Bob", "likes", "tea")])
        memory.observe("Zofia has lupus.", facts=[("Zofia", "has", "lupus")])
        memory.forget(episode=2)
    with closing(sqlite3.connect(tmp_path / "notes.db")) as file:
        tables = file.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = repr([file.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables])
    assert ("Bob likes tea." in rows, "lupus" in rows) == (True, False)
