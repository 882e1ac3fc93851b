import resource
import signal
import time

import pytest

from lightning_modules import writers
from lightning_modules.nn.stas import StasNetwork
from lightning_modules.resume_files import discard_damaged, resume_points
from lightning_modules.trainer import AtomicCheckpointIO
from tests.experiments.forking import start_training

LONG = ["trainer.max_steps=40", "trainer.checkpoint_every=3", "validate.every=10"]
SHORT = ["trainer.max_steps=9", "trainer.checkpoint_every=2"]


def saved_steps(workspace):
    return [
        step
        for each in workspace.folder.glob("cache/model/*.partial")
        for step in resume_points(each)
    ]


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


def assert_same_training(one, other):
    for name in ("model.safetensors", "history.json", "card.json"):
        assert one.with_name(name).read_bytes() == other.with_name(name).read_bytes()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_training_killed_again_and_again_ends_as_an_unbroken_one(workspace, other):
    unbroken = other.train(*LONG)
    for number, status in {signal.SIGTERM: -15, signal.SIGKILL: -9, signal.SIGINT: 130}.items():
        target = max(saved_steps(workspace), default=0) + 6
        if number == signal.SIGINT:  # after which Python shuts down by itself
            process = workspace.start("train", *LONG)
        else:
            process = start_training(workspace, *LONG)
        wait_until(lambda: max(saved_steps(workspace), default=0) >= target, process)  # noqa: B023
        process.send_signal(number)
        out, err = process.communicate()
        assert (process.returncode, out) == (status, "") and "Traceback" not in err
    resumed = workspace.ok("train", *LONG)
    assert "Resuming" in resumed.err
    assert_same_training(workspace.train(*LONG), unbroken)
    assert not list(workspace.folder.rglob("*.ckpt"))


def test_a_full_disk_stops_clearly_and_the_run_resumes(workspace, other, monkeypatch):
    save, limits = AtomicCheckpointIO.save_checkpoint, resource.getrlimit(resource.RLIMIT_FSIZE)

    def with_little_room(self, checkpoint, *rest, **options):
        if checkpoint["global_step"] == 6:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            save(self, checkpoint, *rest, **options)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with monkeypatch.context() as patch:
        patch.setattr(AtomicCheckpointIO, "save_checkpoint", with_little_room)
        done = workspace.call("train", *SHORT)
    assert (done.status, saved_steps(workspace)) == (1, [4, 2])
    assert "no room on the disk" in done.err and not list(workspace.folder.rglob(".*.tmp"))

    [newest] = workspace.folder.rglob("*4.ckpt")
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content)
    assert "after step 2" in workspace.ok("train", *SHORT).err
    assert_same_training(workspace.train(*SHORT), other.train(*SHORT))


def test_a_loss_that_is_not_finite_stops_before_it_spoils_a_checkpoint(
    workspace, other, monkeypatch
):
    forward, calls = StasNetwork.forward, iter(range(99))

    def overflowing(self, *batch):
        sums = forward(self, *batch)
        return sums._replace(msp=sums.msp * float("inf")) if next(calls) == 16 else sums

    with monkeypatch.context() as patch:
        patch.setattr(StasNetwork, "forward", overflowing)
        done = workspace.call("train", *SHORT)
    assert done.status == 1 and "the loss is not finite at step 6" in done.err
    discard_damaged(next(workspace.folder.glob("cache/model/*.partial")))
    assert saved_steps(workspace) == [4, 2]
    assert_same_training(workspace.train(*SHORT), other.train(*SHORT))


def test_a_wild_rate_is_reported_and_leaves_no_model(workspace):
    done = workspace.call("train", "optim.sentence_lr=1e30")
    assert done.status == 1 and "not finite" in done.err
    assert not list(workspace.folder.rglob("model.safetensors"))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_evidence_resumes_from_its_last_shard(workspace, other, on_corpus, monkeypatch):
    words = ["table3", "rows=a_ji", "splits=test", "rank.gamma1=0.5", "rank.iterations=1"]
    words += on_corpus(test=70)
    read, calls = writers.document_evidence, []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 40:
            raise KeyboardInterrupt
        return read(*arguments)

    monkeypatch.setattr(writers, "document_evidence", counted)
    assert workspace.call("run", *words).status == 130
    assert not (workspace.folder / "table3").exists()
    workspace.ok("run", *words)
    assert len(calls) == 40 + 70 - 32
    other.ok("run", *words)
    assert workspace.figures("table3") == other.figures("table3")


def test_two_runs_share_a_cache(workspace, other):
    cache = f"cache={workspace.folder / 'cache'}"
    runs = [each.start("run", "table3", cache) for each in (workspace, other)]
    (out, err), (other_out, other_err) = (run.communicate() for run in runs)
    assert [run.returncode for run in runs] == [0, 0], err + other_err
    assert out == other_out and "Waiting for another run" in err + other_err
    assert len(list(workspace.folder.glob("cache/model/*/"))) == 1
