"""What all six comparison systems do under a bare Trainer."""

import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pytorch_lightning.callbacks import LambdaCallback, ModelCheckpoint

from datamodules import CNNDailyMailDataModule
from datamodules.subwords import load_pretrained
from lightning_modules import AdvRF, BertSumAbs, BertSumExt, PointerGenerator, Refresh, Ted
from stas_core import Document, RunError, UserError
from tests.lightning_modules.kit import RIVALS, articles, assert_same_weights, fitted, tiny, trainer

each_rival = pytest.mark.parametrize("kind", RIVALS)


@each_rival
def test_it_resumes_in_any_phase_and_loads_without_the_corpus(kind):
    every = ModelCheckpoint("points", "{step}", every_n_train_steps=1, save_top_k=-1)
    unbroken = fitted(tiny(kind), every, validates=True)
    assert all(math.isfinite(value) for step in unbroken.history for value in step.values())
    for step in (1, 3):
        resumed = fitted(tiny(kind), ckpt_path=f"points/step={step}.ckpt")
        assert_same_weights(resumed, unbroken)
        assert resumed.history == unbroken.history
    torch.load("points/step=4.ckpt", weights_only=True)
    loaded, data = kind.load_from_checkpoint("points/step=4.ckpt"), articles(unbroken, test=2)
    [summaries] = trainer().predict(unbroken, data)
    for summary, document in zip(summaries, data.sample.documents("test"), strict=True):
        assert summary.supervised == (kind is not Ted) and str(summary)
        if kind in (Refresh, BertSumExt):
            np.testing.assert_allclose(loaded(document), np.array(summary.scores, float), 1e-4)
        else:
            assert loaded(document) == summary.generated and not summary.selected

    odd = [("Hi",), ("?", "."), ("é " * 3000,), ("One more sentence, of seven words or so.",) * 400]
    for output in loaded.outputs([Document("odd", each) for each in odd]):
        is_text = isinstance(output, list)
        assert (
            any(output) if is_text else np.isfinite(output[: loaded.count_candidates(output)]).all()
        )
    for empty in ((), (" ",)):
        with pytest.raises(UserError, match="'none' has no text"):
            loaded(Document("none", empty))
    if kind not in (Refresh, BertSumExt):
        for each in loaded.parameters():
            each.detach().fill_(math.nan)
        with pytest.raises(RunError, match="not a number"):
            loaded(document)


@each_rival
def test_it_trains_and_decodes_in_bf16(kind):
    plain = {"dropout": 0} if kind is BertSumExt else {}  # its masks depend on the precision
    model = fitted(tiny(kind, precision="bf16-mixed", **plain), validates=True)
    assert model.trainer.precision == "bf16-mixed"
    exact = fitted(tiny(kind, **plain)).history[0]["train/loss"]
    assert exact != model.history[0]["train/loss"] == pytest.approx(exact, rel=0.05)
    assert 0 <= model.trainer.callback_metrics["val/rouge1"] < 100


TWO_DEVICES = """
import torch
from tests.lightning_modules.kit import RIVALS, articles, tiny, trainer

found = []
for model in map(tiny, RIVALS):
    own = trainer(devices=2, strategy="ddp", limit_val_batches=0)
    own.fit(model, articles(model))
    found.append(model.history)
torch.save(found, f"{own.global_rank}.pt")
"""


def test_two_devices_train_as_one_does():
    Path("two.py").write_text(TWO_DEVICES)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(
        [sys.executable, "two.py"], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    for kind, history in zip(RIVALS, torch.load("0.pt"), strict=True):
        alone = fitted(tiny(kind)).history
        assert history == [pytest.approx(step, rel=2e-3, abs=1e-4) for step in alone], kind


def test_bertsumabs_divides_by_the_whole_updates_tokens():
    gradients = []

    class Seen(BertSumAbs):
        def clip(self):
            gradients.append(self.decoder.bias.grad.clone())

    options = {"max_steps": 1, "target_pieces": 200}
    first, second = (fitted(tiny(Seen, micro_batch_size=n, **options)) for n in (1, 3))
    torch.testing.assert_close(*gradients)
    assert first.history == [pytest.approx(step) for step in second.history]
    batch = second.task.batches(articles(second).sample, 0, 1)[0]
    fresh = tiny(BertSumAbs, **options)
    fresh.initialise(articles(fresh).sample)
    fresh.loss(batch).backward()  # outside a training it is the mean over the tokens
    torch.testing.assert_close(gradients[0], fresh.decoder.bias.grad)


@pytest.mark.parametrize(
    ("kind", "peaks"),
    [(BertSumExt, [(10_000, 2e-3)]), (BertSumAbs, [(20_000, 2e-3), (10_000, 0.2)])],
)
def test_the_bertsums_have_the_published_schedules(kind, peaks):
    model = kind(encoder="hashing", heads=2, layers=1, feed_forward=4)
    model.initialise(articles(model).sample)
    model.trainer = trainer()
    scheduler = model.configure_optimizers()["lr_scheduler"]["scheduler"]
    for lr, factor, (warmup, scale) in zip(
        scheduler.base_lrs, scheduler.lr_lambdas, peaks, strict=True
    ):
        for step in (1, warmup - 1, warmup, warmup + 1, 50_000):
            wanted = scale * min(step**-0.5, step * warmup**-1.5)
            assert lr * factor(step - 1) == pytest.approx(wanted)


def test_small_bertsumext_keeps_berts_first_layers_and_trains_the_rest_faster():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = tiny(BertSumExt, encoder=name, encoder_layers=2, lr=1e-5, sentence_lr=1e-3)
    model.initialise(articles(model).sample)
    theirs = load_pretrained("AutoModel", name).encoder.layer[1].intermediate.dense.weight
    assert len(model.bert.layers) == 2 and torch.equal(model.bert.layers[1].expand.weight, theirs)
    model.trainer = trainer()
    groups = model.configure_optimizers()["optimizer"].param_groups
    rates = {id(each): group["initial_lr"] for group in groups for each in group["params"]}
    for name, each in model.named_parameters():
        assert rates[id(each)] == (1e-5 if name.startswith("bert.") else 1e-3), name


def test_a_bertsumext_that_was_stored_without_its_pooling_had_the_published_one():
    BertSumExt().check_structure({})
    with pytest.raises(UserError, match="pooling"):
        BertSumExt(pooling="mean").check_structure({})


def test_a_pretrained_bert_is_copied_and_then_kept_in_the_checkpoint(tiny_bert):
    with pytest.raises(UserError, match=r"lacks BERT's \[unused0\]"):
        fitted(tiny(BertSumAbs, encoder=str(tiny_bert)))
    model = tiny(BertSumAbs, encoder="sentence-transformers/all-MiniLM-L6-v2", vocabulary=50)
    model.initialise(articles(model).sample)
    table, written = model.bert.words.weight, model.inventory["written"]
    assert written[:7] == [0, 100, 101, 102, 1, 2, 3] and model.pieces.decode(written[7:8]) == ["."]
    assert torch.equal(model.decoder.embedding.weight, table[written])
    assert model.decoder.embedding.weight.data_ptr() != table.data_ptr()
    sentences = ("Too short.", "It spells out [SEP] in six words.", "word " * 300)
    rows, ids = model.article(Document("", sentences))
    assert rows == [1, 2] and sum(map(len, ids)) == model.hparams.source_pieces
    assert [(each[0], each[-1], each.count(102)) for each in ids] == [(101, 102, 1)] * 2


def test_pointer_generator_adds_coverage_last_and_then_resets_adagrad():
    seen = []

    class Seen(PointerGenerator):
        def finish_update(self, optimizer, values):
            super().finish_update(optimizer, values)
            seen.append(
                (float(optimizer.state[self.network.gate.bias]["sum"]), self.network.w.any())
            )

    steps = fitted(tiny(Seen, optimizer="adagrad", coverage_share=0.5)).history
    assert [total == pytest.approx(0.1, abs=1e-8) for total, _ in seen] == [
        True,
        False,
        True,
        False,
    ]
    assert [bool(has_learned) for _, has_learned in seen] == [False, False, False, True]
    extra = [step["train/loss"] - step["train/words"] for step in steps]
    assert extra == pytest.approx([0, 0, *(s["train/coverage"] for s in steps[2:])], abs=1e-5)


def trained_on(folder, kind):
    model = tiny(kind)
    data = CNNDailyMailDataModule(folder, task=model.task)
    trainer(limit_val_batches=0).fit(model, data)
    return model, data


def summarized(split, article, summary):
    return article, article[1:3]


def test_ted_learns_the_same_with_no_file_of_summaries(corpus):
    model, data = trained_on(corpus(edit=summarized), Ted)
    ((bare := corpus("bare")) / "train.summary").unlink()
    assert_same_weights(model, trained_on(bare, Ted)[0])
    assert not list(Path("runs/cache").glob("supervised/*"))
    with pytest.raises(UserError, match="only a supervised method"):
        data.sample.supervised_documents()


def test_adv_rf_never_reads_the_summary_of_an_article_that_it_reads(corpus):
    model, data = trained_on(corpus(edit=summarized), AdvRF)
    read = {each.sentences for each in model.task.documents(data.sample, "train")}
    assert len(read) == len(data.sample.documents("train")) // 2

    def spoilt(name, of_read_articles):
        def edit(split, article, summary):
            is_read = any(article[-1] == each[-1] for each in read)
            return article, ["x y z"] if is_read == of_read_articles else article[1:3]

        return trained_on(corpus(name, edit=edit), AdvRF)[0]

    assert_same_weights(spoilt("own", True), model)
    with pytest.raises(AssertionError):  # so those that it may read do count
        assert_same_weights(spoilt("others", False), model)


@pytest.mark.parametrize(
    "options",
    [
        {"critic": "clamped", "clamp": 0.05, "optimizer": "rmsprop", "rebuilds_from": "sample"},
        {"critic": "penalised", "pretraining": "continuation", "coverage_weight": 0},
        {"critic": "classifier", "critic_steps": 2},
    ],
)
def test_each_of_adv_rfs_phases_trains_only_its_own_networks(options):
    changed = []

    class Seen(AdvRF):
        def optimizer_step(self, *arguments, **more):
            networks = {"G": self.network, "R": self.reconstructor, "D": self.discriminator}
            before = {
                k: each.words.weight.clone().clamp(-0.05, 0.05) for k, each in networks.items()
            }
            super().optimizer_step(*arguments, **more)
            after = {k: each.words.weight.clamp(-0.05, 0.05) for k, each in networks.items()}
            changed.append("".join(k for k in networks if not torch.equal(before[k], after[k])))

    model = fitted(tiny(Seen, **options))
    assert changed == ["G", "RD", "D" if "critic_steps" in options else "GRD", "GRD"]
    largest = max(each.abs().max() for each in model.discriminator.parameters())
    assert (largest <= 0.05) == (options["critic"] == "clamped")


@pytest.mark.parametrize(
    ("kind", "changes", "caveat"),
    [
        (PointerGenerator, {"beam": 8, "seed": 2}, None),
        (PointerGenerator, {"width": 1024}, "another recipe"),
        (PointerGenerator, {"max_steps": 1000}, "small"),
        (BertSumAbs, {"vocabulary": 100}, "small"),
        (Ted, {}, "less pre-training"),
        (Refresh, {"word_vectors": "vectors.txt"}, "one model"),
        (AdvRF, {}, "unconfirmed recipe, unpaired summaries"),
    ],
)
def test_only_the_published_recipe_goes_without_a_caveat(kind, changes, caveat):
    facts = kind.facts(kind(**changes).hparams)
    assert (facts["caveat"], facts["published"]) == (caveat, caveat is None)


def test_refresh_keeps_given_word_vectors_frozen():
    Path("vectors.txt").write_text("2 3\nthe 1 2 3\n\nof 4 5 6\n")
    model = fitted(tiny(Refresh, word_vectors="vectors.txt", word_width=3))
    assert model.network.words.weight[model.words.encode(["of", "the"])].tolist() == [
        [4, 5, 6],
        [1, 2, 3],
    ]
    assert model.network.unknown.any()
    Path("vectors.txt").write_text("the 1 2 3\nof 4 nan 6\n")
    with pytest.raises(UserError, match="line 2, is not a word and 3 numbers"):
        fitted(tiny(Refresh, word_vectors="vectors.txt", word_width=3))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (Ted, {"min_length": 13}, "min_length is above"),
        (BertSumAbs, {"length_penalty": 1000}, "from 0 to 10"),
        (Ted, {"heads": 3}, "divide among 3 heads"),
        (AdvRF, {"warming_share": 0.9}, "add up to over 1"),
        (AdvRF, {"clamp": 0.5}, "uses clamp only with critic=clamped"),
        (Ted, {"least_noise": 0.6}, "least_noise is above"),
        (Refresh, {"word_vectors": "absent.txt"}, "is not a file"),
        (BertSumExt, {"encoder": "distilbert/distilroberta-base"}, "is not a BERT"),
        (BertSumExt, {"source_pieces": 513}, "from 8 to 512"),
        (PointerGenerator, {"bem": 2}, "Did you mean beam"),
    ],
)
def test_a_wrong_hyperparameter_is_refused(kind, options, message):
    with pytest.raises(UserError, match=message):
        fitted(tiny(kind, **options))


def test_cudnns_attention_is_off_only_while_a_trainer_runs():
    seen, is_on = [], torch.backends.cuda.cudnn_sdp_enabled
    before = is_on()
    torch.backends.cuda.enable_cudnn_sdp(True)
    fitted(tiny(Ted, max_steps=1), LambdaCallback(on_train_start=lambda *_: seen.append(is_on())))
    assert seen == [False] and is_on()
    torch.backends.cuda.enable_cudnn_sdp(before)
