import threading
import time

import numpy as np
import pytest

from stas_core import Evidence
from stas_core.console import printable
from stas_core.evidence import SHARD_SIZE, EvidenceFile, missing_shards, write_shard
from stas_core.files import atomic_file
from stas_core.store import Store


def write_hello(folder):
    (folder / "a.txt").write_text("hello")


def test_an_entry_is_built_once_for_each_recipe(tmp_path):
    assert Store(tmp_path).entry("k", a=1, b=2).value(lambda: "first") == "first"
    assert Store(tmp_path).entry("k", b=2, a=1).value(lambda: "second") == "first"
    assert Store(tmp_path).entry("k", a=1, b=3).value(lambda: "third") == "third"
    assert Store(tmp_path).entry("other", a=1, b=2).value(lambda: "fourth") == "fourth"


@pytest.mark.parametrize(("resumable", "left"), [(False, []), (True, ["a.txt"])])
def test_an_interrupted_build_is_never_taken_for_finished(tmp_path, resumable, left):
    def interrupted(folder):
        write_hello(folder)
        (folder / ".b.txt.1234.tmp").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).entry("k").ensure(interrupted, resumable=resumable)
    entry, seen = Store(tmp_path).entry("k"), []
    assert not entry.is_ready()
    entry.ensure(lambda folder: seen.extend(p.name for p in folder.iterdir()), resumable=resumable)
    assert seen == left


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "a.txt").write_text("jello"),
        lambda folder: (folder / "a.txt").unlink(),
        lambda folder: (folder / "manifest.json").write_text('{"form'),
        lambda folder: (folder / "manifest.json").write_text("[]"),
        lambda folder: (folder / "manifest.json").unlink(),
    ],
)
def test_a_damaged_entry_is_rebuilt(tmp_path, capsys, damage):
    damage(Store(tmp_path).entry("k").ensure(write_hello))
    assert (Store(tmp_path).entry("k").ensure(write_hello) / "a.txt").read_text() == "hello"
    assert "damaged" in capsys.readouterr().err


def test_a_stray_file_is_no_damage_and_damage_destroys_nothing(tmp_path):
    folder = Store(tmp_path).entry("k").ensure(write_hello)
    (folder / "notes.txt").write_text("mine")
    assert Store(tmp_path).entry("k").is_ready()
    (folder / "a.txt").unlink()
    Store(tmp_path).entry("k").ensure(write_hello)
    assert [path.read_text() for path in tmp_path.rglob("notes.txt")] == ["mine"]


def test_rivals_wait_for_one_build(tmp_path):
    builds, values = [], []

    def slow():
        builds.append(1)
        time.sleep(0.1)
        return 7

    def ask():
        values.append(Store(tmp_path).entry("k").value(slow))

    threads = [threading.Thread(target=ask) for _ in range(4)]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert (builds, values) == ([1], [7] * 4)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_file(path) as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_evidence_comes_back_from_its_shards_and_a_flipped_byte_is_noticed(tmp_path):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 9, SHARD_SIZE + 3)
    evidence = [Evidence(rng.random((2, 3, n, n), np.float32), rng.random(n)) for n in sizes]
    write_shard(tmp_path, 1, evidence[SHARD_SIZE:])
    assert missing_shards(tmp_path, len(sizes)) == [0]
    write_shard(tmp_path, 0, evidence[:SHARD_SIZE])
    for stored, each in zip(EvidenceFile(tmp_path, len(sizes)), evidence, strict=True):
        assert np.array_equal(stored.attention_logits, each.attention_logits)
        assert np.array_equal(stored.recovery, each.recovery)
    content = bytearray((tmp_path / "00000.npz").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "00000.npz").write_bytes(content)
    assert missing_shards(tmp_path, len(sizes)) == [0]


def test_text_cannot_steer_the_terminal():
    assert printable("a\x1b[2J\rb\u202e é\n") == "a\\x1b[2J\\rb\\u202e é\n"
