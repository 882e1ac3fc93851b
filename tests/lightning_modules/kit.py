"""Tiny modules, and a quiet Trainer."""

import random

import numpy as np
import pytorch_lightning as pl
import torch

from datamodules import CNNDailyMailDataModule
from lightning_modules import (
    AdvRF,
    BertSumAbs,
    BertSumExt,
    PacSum,
    PointerGenerator,
    Refresh,
    SkipThought,
    Stas,
    SummarizerModule,
    Ted,
)

# The sizes of the commands' tests. Neither batch divides evenly, and Stas's epoch is 5 updates.
TINY = {
    Stas: {"width": 16, "decoder_width": 8, "layers": 1, "batch_size": 5},
    PacSum: {"batch_size": 5},
    SkipThought: {"width": 8, "word_width": 8, "batch_size": 3},
}
# In their four steps, the comparison systems go through every phase.
RIVALS = {
    Refresh: {},
    PointerGenerator: {"coverage_share": 0.5},
    BertSumExt: {},
    BertSumAbs: {"frozen_share": 0.5},
    AdvRF: {"pretraining_share": 0.25, "warming_share": 0.25},
    Ted: {"pretraining_share": 0.5},
}
TINY |= {kind: own | {"batch_size": 3} for kind, own in RIVALS.items()}


def tiny(cls, **more):
    sizes = next(sizes for kind, sizes in TINY.items() if issubclass(cls, kind))
    return cls.from_profile(bundled=True, **sizes | {"micro_batch_size": 2, "max_steps": 4} | more)


def articles(model, **more):
    return CNNDailyMailDataModule(bundled=True, task=model.task, **{"validation": 3} | more)


def trainer(*callbacks, **options):
    saves = any(isinstance(each, pl.callbacks.Checkpoint) for each in callbacks)
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    usual = {"accelerator": "cpu", "enable_checkpointing": saves, "num_sanity_val_steps": 0}
    return pl.Trainer(callbacks=list(callbacks), **quiet | usual | options)


def fitted(model, *callbacks, ckpt_path=None, validates=False, **options):
    options = options if validates else {"limit_val_batches": 0} | options
    trainer(*callbacks, **options).fit(model, articles(model), ckpt_path=ckpt_path)
    return model


def assert_same_weights(ours, theirs):
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)


class Lengths(SummarizerModule):
    """Fits one number to documents' counts of sentences, by gradient descent on half the square."""

    def __init__(
        self, noise: float = 0.0, batch_size: int = 5, micro_batch_size: int = 2, seed: int = 1
    ):
        super().__init__()
        self.save_hyperparameters()
        self.mean = torch.nn.Parameter(torch.zeros(()))
        self.seen = []

    def training_step(self, batch):
        self.seen.append((self.training, batch))
        counts = torch.tensor([float(len(document.sentences)) for document in batch])
        self.log("train/sentences", counts.mean())
        noise = self.hparams.noise * (torch.rand(()) + random.random() + np.random.rand())
        return (self.mean - counts + noise).square().mean() / 2

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.5)

    def forward(self, document):
        assert not document.references
        return [len(sentence) for sentence in document.sentences]
