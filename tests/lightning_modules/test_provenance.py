"""What a checkpoint says of its training, and what a training leaves in the process."""

import logging
import random
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytorch_lightning.callbacks import BatchSizeFinder, LambdaCallback, ModelCheckpoint

from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.runner.grading import why_ungraded
from experiments.training.modules import built
from lightning_modules import Stas
from lightning_modules.checkpoint import read_card
from lightning_modules.devices import Devices
from lightning_modules.trainer import running_trainer
from reports.conditions import scale_notes
from stas_core import UserError
from tests.lightning_modules.kit import Lengths, articles, fitted, tiny, trainer


def saved(model, path="model.ckpt", **options):
    model.trainer.save_checkpoint(path, **options)
    return Path(path)


def note_of(card):
    model = {"kind": "stas", **card.to_json()}
    results = {"experiment": "t", "profile": "quick", "changed": [], "data": {}, "cautions": []}
    return scale_notes([results | {"models": {"": model}}])[-1]


def test_the_callers_generators_are_left_as_they_were():
    def draws_after(work):
        random.seed(7), np.random.seed(7), torch.manual_seed(7)
        work()
        return random.random(), np.random.rand(), torch.rand(()).item()

    def work():
        model = tiny(Stas, max_steps=1)
        model.initialise(articles(model).sample)
        trainer().predict(fitted(model), articles(model, test=1))
        built(Lengths, {"seed": 3})
        failing = LambdaCallback(on_train_batch_end=lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            fitted(Lengths.from_profile(), failing, max_steps=1)

    assert draws_after(work) == draws_after(lambda: None)


def test_a_global_seed_that_is_not_used_is_mentioned_once(monkeypatch, capsys):
    monkeypatch.setenv("PL_GLOBAL_SEED", "4321")
    for seed, notices in [(4321, 0), (1, 1), (1, 0)]:
        fitted(Lengths(seed=seed), max_steps=1)
        assert capsys.readouterr().err.count("give the module seed=4321") == notices


def test_only_the_same_training_is_resumed():
    first = fitted(tiny(Stas, max_steps=1))
    path = saved(first)
    with pytest.raises(UserError, match=r"had sentence_lr=0\.001, seed=1\. "):
        fitted(tiny(Stas, seed=5, sentence_lr=0.5), ckpt_path=path)
    for own, point in [(trainer(), path), (first.trainer, None)]:
        with pytest.raises(UserError, match="had another training sample"):
            own.fit(first, articles(first, train=10), ckpt_path=point)
    with pytest.raises(UserError, match="had another module"):
        first.trainer.fit(tiny(Stas), articles(first))
    longer = fitted(tiny(Stas, max_steps=2, gamma1=0.1, precision="32-true"), ckpt_path=path)
    facts = read_card(saved(longer)).training
    assert facts["steps"] == facts["overrides"]["max_steps"] == 2 and "continued_from" not in facts


def test_a_card_tells_every_training_that_its_weights_had(corpus):
    class Taught(Stas):
        supervised = True

        def initialise(self, sample):
            super().initialise(sample)
            self.summary = sample.supervised_documents()[0].references

    first = fitted(tiny(Taught, max_steps=2, msp_weight=0))
    assert first.summary
    second = Stas.from_file(saved(first), max_steps=1, batch_size=3)
    data = type(articles(second))(corpus(), task=second.task, train=10, test=1)
    trainer(limit_val_batches=0).fit(second, data)
    card = read_card(saved(second, weights_only=True))
    assert card.training["sample"] and card.training["supervised"]
    assert torch.load("model.ckpt")["supervised"] is True
    assert trainer().predict(second, data)[0][0].supervised
    assert card.training["continued_from"]["overrides"] == {
        **{"width": 16, "layers": 1, "decoder_width": 8, "msp_weight": 0},
        **{"max_steps": 2, "batch_size": 5, "micro_batch_size": 2},
    }
    earlier, later = note_of(card).split("; then ")
    assert "(supervised)" in earlier and "msp_weight=0 " in earlier
    assert "2 steps in batches of 5 on 24 bundled articles by the subclass Taught" in earlier
    assert later.startswith("trained for 1 step in batches of 3 on 10 CNN/DailyMail articles, with")


@pytest.mark.parametrize(
    ("more", "why_not"),
    [
        ({}, None),
        ({"overrides": {"seed": 2, "shuffling": False}, "supervised": False}, None),
        ({"overrides": {"seed": 2, "msp_weight": 0}}, "another msp_weight than"),
        ({"supervised": True}, "learned from summaries"),
        ({"class": "Mine"}, "subclass"),
        ({"continued_from": {"steps": 1}}, "from another one"),
    ],
)
def test_only_a_checkpoint_of_the_papers_recipe_is_graded(more, why_not):
    request = Request(Settings, {"profile": "paper"})
    sizes = {"steps": 56_100, "batch_size": 512, "articles": 287_226}
    facts = {"profile": "paper", "dataset": "cnndm"} | sizes | more
    given = SimpleNamespace(card=SimpleNamespace(training=facts, parameters=345_000_000))
    run = SimpleNamespace(request=request, settings=request.settings, splits=[], checkpoint=given)
    reason = why_ungraded(run)
    assert why_not in reason if why_not else reason is None


def test_a_batch_size_finder_and_a_bare_loader_are_refused():
    with pytest.raises(UserError, match="BatchSizeFinder"):
        fitted(Lengths(), BatchSizeFinder(), max_steps=1)
    model = fitted(Lengths(), max_steps=1)
    for own in (model.trainer, trainer()):
        with pytest.raises(UserError, match="one of our DataModules"):
            own.test(model, articles(model).test_dataloader())


def test_testing_an_earlier_checkpoint_keeps_the_history():
    every = ModelCheckpoint("points", "{step}", every_n_train_steps=1, save_top_k=-1)
    model = fitted(Lengths(), every, max_steps=3)
    model.trainer.test(model, articles(model, test=1), ckpt_path="points/step=1.ckpt")
    assert len(model.history) == 3
    assert len(Lengths.load_from_checkpoint("points/step=1.ckpt").history) == 1
    assert torch.load("points/step=1.ckpt")["supervised"] is False


def test_the_runners_trainer_leaves_the_process_as_it_was(caplog):
    def state():
        levels = [logging.getLogger(name).level for name in names]
        flag = torch.are_deterministic_algorithms_enabled()
        return levels, flag, signal.getsignal(signal.SIGTERM)

    names, model = ("pytorch_lightning", "lightning_fabric"), Lengths()
    for name in names:
        caplog.set_level(logging.INFO, name)
    handler = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        before = state()
        options = {"max_steps": 1, "limit_val_batches": 0, "deterministic": not before[1]}
        with running_trainer(Devices("cpu", 1), "auto", **options) as own:
            own.fit(model, articles(model))
        assert state() == before
    finally:
        signal.signal(signal.SIGTERM, handler)
