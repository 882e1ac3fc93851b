"""Other people's machines, each condition faked."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from pytorch_lightning.utilities import move_data_to_device

from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.training.data import open_articles
from experiments.training.stas import TrainedModel
from lightning_modules import SkipThought, devices, trainer
from lightning_modules.devices import Devices
from lightning_modules.fairseq import unpickle
from lightning_modules.memory import article_bytes, fitting_micro_batch, gpu_bytes
from stas_core import UserError
from stas_core.console import forget_notices
from stas_core.store import Store
from tests.lightning_modules import kit

ROOT = Path(__file__).parents[2]


@pytest.fixture
def gpus(monkeypatch):
    def fake(count, gigabytes=80):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(devices, "gpu_fault", lambda: None)
        properties = SimpleNamespace(total_memory=gigabytes * 2**30)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: properties)

    return fake


@pytest.fixture
def model(tmp_path, tiny_bert):
    """The paper profile's training, over a tiny encoder."""

    def make(*words):
        usual = ["profile=paper", "text=builtin", "data.bundled=true", f"model.encoder={tiny_bert}"]
        request = Request.parse(Settings, [*usual, "validate.every=0", *words])
        return TrainedModel(open_articles(request, ["train"], Store(tmp_path))[1])

    return make


@pytest.mark.parametrize(
    "message", ["CUDA error: out of memory", "devices are busy or unavailable"]
)
def test_a_gpu_that_is_in_use_is_not_broken(monkeypatch, message):
    monkeypatch.setattr(devices, "_TINY_KERNEL", f"print({message!r}); exit(1)")
    assert devices.gpu_fault.__wrapped__() is None


def test_a_gpu_that_runs_no_kernel_is_passed_over_or_refused(monkeypatch, capsys):
    no_kernel = "raise RuntimeError('CUDA error: no kernel image is available\\nFor debugging')"
    script = re.sub(r"torch\.ones.*", lambda _: no_kernel, devices._TINY_KERNEL)
    monkeypatch.setattr(devices, "_TINY_KERNEL", script.replace("import torch", ""))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    monkeypatch.setattr(devices, "gpu_fault", devices.gpu_fault.__wrapped__)
    forget_notices()
    assert Devices.resolve("auto", "auto", 1, False) == Devices("cpu", 1)
    assert "Using the CPU" in (err := capsys.readouterr().err) and "no kernel image" in err
    with pytest.raises(UserError, match=r"is available\).*accelerator=cpu"):
        Devices.resolve("cuda", "auto", 1, False)


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ([], 8),
        (["trainer.batch_size=4"], 1),
        (["trainer.batch_size=9"], 3),
        (["trainer.batch_size=4", "trainer.devices=2"], 2),
    ],
)
def test_a_training_takes_no_gpu_that_would_idle(gpus, model, words, count):
    gpus(8)
    assert model(*words).devices == Devices("cuda", count)


def test_the_micro_batch_follows_the_gpus_memory(gpus, model):
    module = model("trainer.accelerator=cpu").set_up()[0]
    sizes = []
    for gigabytes, count in ((0.0001, 1), (0.5, 1), (1, 1), (900, 1), (900, 8)):
        gpus(count, gigabytes)
        sizes.append(
            fitting_micro_batch(module, gpu_bytes(), Devices("cuda", count), "bf16-mixed", 512)
        )
    assert (sizes[0], sizes[2], sizes[3:]) == (1, 2 * sizes[1], [512, 64])
    assert model().arguments() == {"memory": 900 * 2**30}  # which every rank is given
    assert model("trainer.micro_batch_size=4").arguments() == {}


def test_the_memory_that_is_allowed_covers_what_the_backward_pass_keeps(model):
    module, data = model("trainer.accelerator=cpu", "model.dropout=0").set_up()
    batch, kept = data.task.batches(data.sample, 0, 1)[0], {}
    weights = {each.untyped_storage().data_ptr() for each in module.parameters()}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        module.model(batch.recovery, batch.shuffled)
    used = sum(size for place, size in kept.items() if place not in weights)
    assert 0 < used < 4 * article_bytes(module, is_mixed=False) < 10 * used


def test_a_large_models_micro_batch_is_not_in_its_key(model):
    usual, lower = model(), model("trainer.micro_batch_size=2")
    assert usual.entry.fingerprint == lower.entry.fingerprint
    (released := lower._entry(2)).partial_path.mkdir(parents=True)  # as the first release left it
    assert model("trainer.micro_batch_size=2").entry.fingerprint == released.fingerprint


def test_a_training_goes_on_with_a_lower_micro_batch(workspace, tiny_bert, monkeypatch):
    words = ["profile=paper", "text=builtin", f"model.encoder={tiny_bert}", "validate.every=0"]
    words += ["model.decoder_layers=1", "trainer.checkpoint_minutes=1"]
    clock = iter(range(0, 10**6, 45))  # at the start, after each step and after each save
    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    after_update = trainer.ResumePoints.after_update

    def out_of_memory_after_3(self, own, module):
        after_update(self, own, module)
        if own.global_step == 3:
            raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(trainer.ResumePoints, "after_update", out_of_memory_after_3)
        assert "the training goes on" in workspace.call("train", *words).err
    done = workspace.ok("train", *words, "trainer.micro_batch_size=1")
    assert "after step 2." in done.err
    [history] = workspace.folder.glob("cache/model/*/history.json")
    assert len(json.loads(history.read_bytes())["steps"]) == 4


def test_a_micro_batch_of_the_papers_network_reads_nothing_back_from_its_device(model):
    """The meta device holds no values, so whatever would make the host wait for a GPU fails."""
    module, data = model("trainer.accelerator=cpu").set_up()
    batch = move_data_to_device(data.task.batches(data.sample, 0, 1)[0], "meta")
    module.to("meta").training_step(batch).backward()
    assert module.model.pointer.v.weight.grad.is_meta


def test_slurm_is_told_to_stop_every_rank_when_one_fails(workspace, tmp_path, monkeypatch):
    monkeypatch.delenv("SLURM_KILL_BAD_EXIT", raising=False)
    (srun := tmp_path / "srun").write_text('echo "kill=$SLURM_KILL_BAD_EXIT"; exit 1')
    assert "kill=1" in workspace.call("train", f"trainer.launcher=sh {srun}").err


def test_a_gru_is_never_autocast():
    module, seen = kit.tiny(SkipThought, precision="bf16-mixed"), []

    def note(layer, _):
        if isinstance(layer, torch.nn.GRU):
            seen.append(torch.is_autocast_enabled("cpu"))

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        kit.fitted(module, max_steps=1)
    assert len(seen) >= 3 and not any(seen)


@pytest.mark.parametrize("is_zipped", [True, False])
def test_the_importer_keeps_no_optimiser_state(tmp_path, is_zipped):
    content = {"model": {"w": torch.ones(2)}, "last_optimizer_state": {"m": torch.ones(9)}}
    torch.save(content, path := tmp_path / "a.pt", _use_new_zipfile_serialization=is_zipped)
    assert zipfile.is_zipfile(path) == is_zipped and list(unpickle(path)) == ["model"]


def test_commands_run_without_what_windows_lacks(tmp_path):
    script = f"""
import signal, sys
import psutil  # whose Linux half needs it
sys.modules["resource"] = None
del signal.SIGUSR1, signal.SIGKILL, signal.pthread_sigmask
import experiments.benchmarks.suite
from experiments.run import run
run(*"table2 rows=lead3 data.bundled=true figures=false wandb.mode=disabled".split(),
    "output={tmp_path}")
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)
    assert (tmp_path / "table2" / "results.json").exists()


@pytest.mark.parametrize(("target", "has_tools"), [("table2", False), ("test", True)])
def test_only_development_installs_its_tools(tmp_path, target, has_tools):
    def plan(*words):
        command = ["make", "-n", target, f"VENV={tmp_path}/new", *words]
        return subprocess.check_output(command, cwd=ROOT, text=True)

    assert ("[dev]" in plan()) == has_tools and "--quiet" not in plan() and "VENV=" not in plan()
    assert "--index-url http://127.0.0.1:1/cpu torch" in plan("TORCH_INDEX=http://127.0.0.1:1/cpu")
