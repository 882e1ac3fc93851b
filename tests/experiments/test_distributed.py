"""Lightning's DDP, with two CPU processes."""

import json
import shlex
import signal
import socket
import sys

import numpy as np
import psutil
import pytest
import torch
from safetensors.torch import load_file

from stas_core.evidence import EvidenceFile
from tests.experiments.forking import start_training
from tests.experiments.test_faults import saved_steps, wait_until

# Stands in for srun with two nodes of one task each. They share the slow imports that know no rank.
SRUN = """
import os, runpy, sys
import torch._dynamo, torchmetrics, transformers.models.bert.modeling_bert
_, port, _python, _m, module, *arguments = sys.argv
os.environ.update(SLURM_NTASKS="2", SLURM_NTASKS_PER_NODE="1", SLURM_NNODES="2", SLURM_LOCALID="0",
                  SLURM_JOB_NAME="bash", SLURM_JOB_ID="1", MASTER_ADDR="127.0.0.1",
                  MASTER_PORT=port)
for rank in "01":
    if os.fork() == 0:
        os.environ.update(SLURM_PROCID=rank, SLURM_NODEID=rank)
        sys.argv[1:], sys.path[0] = arguments, os.getcwd()
        runpy.run_module(module, run_name="__main__", alter_sys=True)
        sys.exit()
sys.exit(any([os.wait()[1] for _ in "01"]))
"""
# Python's collector otherwise takes a fifth of the time that importing Lightning does.
FEWER_COLLECTIONS = "import gc; gc.set_threshold(100_000)"
SLOW_SECOND_DEVICE = """
import os, time
if os.environ.get("LOCAL_RANK") == "1":
    os.fsync = lambda _: time.sleep(4)
"""


@pytest.fixture(autouse=True)
def sitecustomize(tmp_path, monkeypatch):
    """The file that each new Python process runs first."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = tmp_path / "sitecustomize.py"
    path.write_text(FEWER_COLLECTIONS)
    return path


def assert_same_weights(one, other):
    ours, theirs = load_file(one), load_file(other)
    # A key's bias has no true gradient, so Adam follows its rounding noise. It changes no output.
    for name in (name for name in ours if not name.endswith("key.bias")):
        torch.testing.assert_close(ours[name], theirs[name], atol=2e-5, rtol=0, msg=name)
    steps = [
        json.loads(path.with_name("history.json").read_bytes())["steps"] for path in (one, other)
    ]
    assert steps[0] == [pytest.approx(step, rel=1e-4) for step in steps[1]]


def test_one_update_on_two_nodes_equals_one_process(workspace, other, tiny_bert, tmp_path):
    """Three micro-batches, so one node has a filler; and seven validation articles."""
    (tmp_path / "srun.py").write_text(SRUN)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = shlex.join([sys.executable, str(tmp_path / "srun.py"), str(port)])
    words = ["profile=paper", "text=builtin", f"model.encoder={tiny_bert}", "data.validation=7"]
    words += ["trainer.max_steps=1", "optim.warmup=1", "model.decoder_layers=1"]
    shared = workspace.train(*words, "trainer.num_nodes=2", f"trainer.launcher={launcher}")
    assert (
        json.loads(shared.with_name("card.json").read_bytes())["training"]["devices"] == "2 × cpu"
    )
    assert_same_weights(shared, other.train(*words))


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_two_devices_end_with_their_parent_and_one_device_resumes_their_work(workspace, other):
    words = ["trainer.max_steps=36", "trainer.checkpoint_every=3"]
    process = start_training(workspace, *words, "trainer.devices=2")
    wait_until(lambda: saved_steps(workspace), process)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.communicate()  # returns once every process has closed the pipes
    assert len(workers) == 2 and max(saved_steps(workspace)) < 33
    assert_same_weights(workspace.train(*words), other.train(*words))


@pytest.mark.parametrize("documents", [5, 71])
def test_evidence_and_rouge_equal_one_process(
    workspace, other, on_corpus, documents, sitecustomize
):
    """71 documents are three shards for two devices; 5 leave one device idle."""
    sitecustomize.write_text(FEWER_COLLECTIONS + SLOW_SECOND_DEVICE)
    corpus = on_corpus(test=documents)
    words = ["table3", "splits=test", "rank.gamma1=0.9", "rank.iterations=2", *corpus]
    words += [f"checkpoint={other.train(*corpus)}"]
    assert "Warning" not in workspace.ok("run", *words, "trainer.devices=2").err
    other.ok("run", *words)
    assert workspace.figures("table3") == other.figures("table3")
    assert {row["documents"] for row in workspace.results("table3")["rows"]} == {documents}
    [shared], [alone] = (each.folder.glob("cache/evidence/*/") for each in (workspace, other))
    for one, two in zip(
        EvidenceFile(shared, documents), EvidenceFile(alone, documents), strict=True
    ):
        np.testing.assert_allclose(one.attention_logits, two.attention_logits, atol=1e-6)
        np.testing.assert_allclose(one.recovery, two.recovery, rtol=1e-5)


def test_a_launcher_that_fails_is_reported(workspace):
    assert "cannot run 'absent-launcher'" in workspace.refusal(
        "train", "trainer.launcher=absent-launcher"
    )
    for launcher, message in {"false": "stopped with status 1", "true": "wrote no model"}.items():
        done = workspace.call("train", f"trainer.launcher={launcher}")
        assert (done.status, done.out) == (1, "") and message in done.err
