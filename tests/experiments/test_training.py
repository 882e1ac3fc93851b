import json

import pytest
import torch
from safetensors.torch import load_file

from lightning_modules.stas import Stas


@pytest.fixture
def fine_tuned(workspace, tiny_bert):
    """The paper profile, over a tiny encoder."""
    workspace.settings |= {
        "profile": "paper",
        "text": "builtin",
        "model.encoder": tiny_bert,
        "model.decoder_width": 16,
        "model.decoder_layers": 1,
        "optim.warmup": 2,
        "validate.every": 0,
    }
    return workspace


def history(checkpoint):
    return json.loads(checkpoint.with_name("history.json").read_bytes())["steps"]


def test_both_losses_fall(fine_tuned):
    rates = [f"optim.{group}_lr=0.01" for group in ("token", "sentence", "decoder")]
    sizes = [
        "data.train=2",
        "trainer.batch_size=2",
        "trainer.max_steps=120",
        "model.sentences=3",
        "model.layers=1",
    ]
    steps = history(fine_tuned.train(*rates, *sizes, "optim.warmup=20", "model.dropout=0"))
    for loss in ("train/msp", "train/shuffling"):
        assert sum(step[loss] for step in steps[-10:]) < 0.8 * sum(
            step[loss] for step in steps[:10]
        )
    assert [steps[i]["train/decoder_lr"] for i in (0, 19, 44)] == pytest.approx(
        [5e-4, 0.01, 0.02 / 3]
    )


def test_each_rate_moves_its_own_group(fine_tuned):
    still = [f"optim.{group}_lr=0" for group in ("token", "sentence", "decoder")]
    start = load_file(fine_tuned.train(*still))
    groups = {"token": "encoder.tokens", "sentence": "encoder.sentences", "decoder": ("dec", "poi")}
    for group, prefix in groups.items():
        end = load_file(fine_tuned.train(*still, f"optim.{group}_lr=0.01"))
        moved = {name for name in start if not torch.equal(start[name], end[name])}
        assert moved == {name for name in start if name.startswith(prefix)}


def test_micro_batches_add_up_to_the_gradient_of_the_whole_updates_loss(workspace, monkeypatch):
    batches, checked = [], []
    step, before_update = Stas.training_step, Stas.finish_update

    def remember(self, batch):
        batches.append(batch)
        return step(self, batch)

    def compare(self, optimizer, values):
        sums = [self.model(batch.recovery, batch.shuffled) for batch in batches]
        lengths = torch.tensor([n for batch in batches for n in batch.recovery.targets.lengths])
        loss = sum(0.7 * s.msp + 0.2 * s.pointer for s in sums) / (lengths - 1).sum()
        loss = loss + 3 * sum(s.vector for s in sums) / len(lengths)
        parameters = list(self.parameters())
        expected = torch.autograd.grad(loss, parameters)
        torch.testing.assert_close([p.grad for p in parameters], list(expected))
        before_update(self, optimizer, values)
        checked.append((len(batches), values["train/loss"] / loss.item()))

    monkeypatch.setattr(Stas, "training_step", remember)
    monkeypatch.setattr(Stas, "finish_update", compare)
    weights = ["loss.msp=0.7", "loss.shuffling=0.2", "loss.vector=3"]
    workspace.train("trainer.max_steps=1", "model.dropout=0", *weights)
    assert checked == [(3, pytest.approx(1))]


def test_the_weights_kept_are_those_with_the_best_validation_rouge(workspace):
    for seed in range(8):  # until the best is not simply the last
        fast = ["optim.sentence_lr=0.01", "optim.warmup=2", f"seed={seed}"]
        kept = workspace.train(*fast, "trainer.max_steps=7", "validate.every=2")
        steps = enumerate(history(kept), 1)
        scores = {i: step["validation/rouge1"] for i, step in steps if "validation/tied" in step}
        if (best := max(scores, key=scores.get)) != 7:
            break
    assert list(scores) == [2, 4, 6, 7] and best != 7
    stopped_there = workspace.train(*fast, f"trainer.max_steps={best}")
    torch.testing.assert_close(load_file(kept), load_file(stopped_there), rtol=0, atol=0)
    workspace.ok("run", "table2", "rows=msp_ss", f"checkpoint={kept}")
    assert workspace.figures()["msp_ss", "validation"][0] == pytest.approx(scores[best], abs=1e-5)


def test_mixed_precision_trains_and_ranks_close_to_fp32(fine_tuned):
    small = ["data.validation=2", "trainer.max_steps=2"]
    full = history(fine_tuned.train(*small))
    mixed = history(fine_tuned.train(*small, "trainer.precision=bf16-mixed"))
    assert (
        full[1]["train/loss"]
        != mixed[1]["train/loss"]
        == pytest.approx(full[1]["train/loss"], 0.02)
    )
    fine_tuned.ok("run", "table3", "splits=validation", "rank.precision=bf16-mixed", *small)
    assert "bf16-mixed" in fine_tuned.refusal("train", "trainer.precision=16-mixed")
