"""`check`, with the small recipes and with shrunken encoders."""

import json
import math

import pytest
import torch
from transformers import AutoConfig

import lightning_modules
from datamodules.subwords import load_tokenizer
from experiments.benchmarks.contest import Timing
from experiments.checking import command, stand_ins, trial
from lightning_modules import BertSumExt, Stas
from lightning_modules.builtin import BuiltLate
from lightning_modules.devices import Devices
from stas_core import RunError


def test_it_trains_and_summarizes_with_no_corpus(workspace):
    done = workspace.ok("check", "refresh", "profile=quick", "format=json", bare=True)
    [device] = json.loads(done.out)["devices"][-1:]
    own = device["systems"]["refresh"]
    assert (device["precision"], own["micro_batch_size"], own["failure"]) == ("32-true", 3, None)
    assert min(own[k] for k in ("micro_batch_seconds", "update_seconds", "article_seconds")) > 0


def test_the_projection_and_a_failure_that_stops_no_other_system(workspace, monkeypatch):
    def contend(name, work, own, start):
        if name.startswith("ted"):
            raise RunError("the device ran out of memory.\nIn detail")
        seconds = {"micro_batch_seconds": 0.5, "update_seconds": 0.1, "article_seconds": 0.06}
        return Timing(name, 1, 2e9), {
            "parameters": 1234,
            "errors": None,
            "micro_batch_size": own.micro_batch_size,
            **seconds,
        }

    monkeypatch.setattr(command, "contend", contend)
    words = "ted", "refresh", "accelerator=cpu", "micro_batch_size=4"
    done = workspace.call("check", *words, bare=True)
    # An update is 20 articles, so 5 × 0.5 + 0.1 seconds, and the recipe has 100,500 of them.
    assert "refresh 1,234 4 7.7 17 2 73 11" in " ".join(done.out.split())
    assert done.status == 1 and "cores): the device ran out of memory.\n" in done.err


def test_a_machine_with_a_gpu_forks_nothing(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert command._start() == "spawn"


def test_bad_requests_are_refused(workspace):
    assert "Did you mean ptr_gen?" in workspace.refusal("check", "ptrgen", bare=True)
    words = "accelerator=cpu", "precision=16-mixed"
    assert "a CPU cannot use 16-mixed" in workspace.refusal("check", *words, bare=True)


def test_every_trained_system_is_checked():
    classes = [getattr(lightning_modules, name) for name in lightning_modules.__all__]
    trained = {each.__name__ for each in classes if issubclass(each, BuiltLate)}
    assert {name for name, _ in command.SYSTEMS.values()} == trained


@pytest.mark.parametrize(
    "name", ["FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_a_stand_in_has_the_real_encoders_sizes(name):
    kind, sizes = stand_ins.ENCODERS[name]
    ours, real = AutoConfig.for_model(kind, **sizes), AutoConfig.from_pretrained(name)
    keys = "model_type vocab_size hidden_size intermediate_size num_hidden_layers"
    for key in [*keys.split(), "num_attention_heads", "max_position_embeddings"]:
        assert getattr(ours, key) == getattr(real, key), key


@pytest.mark.parametrize(
    ("kind", "options"), [(Stas, {"layers": 1, "decoder_layers": 1}), (BertSumExt, {})]
)
def test_agreement_is_exact_for_the_same_arithmetic_and_not_for_another(
    kind, options, tmp_path, monkeypatch
):
    sizes = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1, "vocab_size": 3000}
    monkeypatch.setitem(stand_ins.ENCODERS, "tiny", ("bert", sizes))
    stand_ins.write_corpus(tmp_path / "corpus")
    stand_ins.write_encoder("tiny", encoder := tmp_path / "tiny")
    assert load_tokenizer(str(encoder)).vocabulary.size == 3000
    options = options | {"encoder": str(encoder), "text": "builtin"}
    own = trial.Trial(kind, "paper", options, tmp_path, Devices("cpu", 1), "bf16-mixed", 1)
    module, data = own.set_up(1)
    module.initialise(data.sample.training_only())
    errors = trial.errors_of(module, own, data.sample.documents("train")[0])
    assert errors["32-true"] == pytest.approx({"gradient": 0, "scores": 0}, abs=1e-6)
    assert all(1e-5 < error < 0.1 for error in errors["bf16-mixed"].values())
    assert command.disagreement(errors) is None


def test_a_wrong_or_undefined_value_fails_the_check():
    reference = [torch.tensor([3.0]), torch.tensor([0.0, 4.0])]
    wrong = [torch.tensor([3.0]), torch.tensor([1.0, 4.0])]
    assert trial.relative_error(wrong, reference) == pytest.approx(0.2)
    assert trial.relative_error([torch.tensor([math.nan]), wrong[1]], reference) == math.inf
    assert "by 20.0% in its gradient" in command.disagreement({"32-true": {"gradient": 0.2}})
