"""STAS (Xu et al. 2020): its pre-training (§3.2), and its ranking of sentences (§3.3)."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer

from datamodules.batches import MicroBatch
from datamodules.masking import MaskingTask
from datamodules.modules import SummarizationDataModule
from datamodules.sample import Sample
from datamodules.subwords import HASHING, Limits, Reader, TextForm, encoder_place, load_tokenizer
from lightning_modules.builtin import (
    SHARED_SETTINGS,
    BuiltIn,
    padded_scores,
    renamed,
    without_dropout,
)
from lightning_modules.card import Card, TrainingText, continued
from lightning_modules.checkpoint import KEY, check_reader, load_checkpoint
from lightning_modules.devices import Devices, autocast, compile_layers
from lightning_modules.nn.initial import Design, initial_model
from lightning_modules.nn.pretrained import encoder_probe, write_vectors
from lightning_modules.nn.stas import LossSums, StasNetwork, joint_evidence
from lightning_modules.recipes import (
    Count,
    Precision,
    Rate,
    Seed,
    Splitter,
    Width,
    check_own_hyperparameters,
    recipe_of,
)
from stas_core import Document, UserError
from stas_core.files import user_path
from summarizers.selection import Selection, Selector, Windows
from summarizers.stas import Ranking, StasScorer, departures, passes, ranking_of

_STRUCTURE = (
    *("encoder_layers", "frozen", "width", "layers", "heads", "feed_forward_ratio"),
    *("decoder_width", "decoder_layers", "adaptive_softmax", "dropout", "shuffling"),
    *("sentence_positions", "restart_positions", "sentence_tokens", "sentences", "document_tokens"),
    *("content_scale", "pointer_repeats"),
)
_OPTIM = ("token_lr", "sentence_lr", "decoder_lr", "warmup", "weight_decay", "clip")
_TUNED = (
    "gamma1",
    "gamma2",
    "iterations",
    "temperature",
)  # in settings, None leaves them to a sweep
_SETTINGS = {
    **SHARED_SETTINGS,
    **{name: f"model.{name}" for name in ("encoder", "init", *_STRUCTURE)},
    **{f"{name}_weight": f"loss.{name}" for name in ("msp", "shuffling", "vector")},
    **{name: f"optim.{name}" for name in _OPTIM},
    **{
        name: f"trainer.{name}"
        for name in ("max_steps", "batch_size", "micro_batch_size", "compile")
    },
    **{name: f"rank.{name}" for name in (*_TUNED, "attention", "direction", "prior", "blocking")},
    **{f"rank_{name}": f"rank.{name}" for name in ("layers", "copy", "precision")},
    "long": "long",
}


def rate_factor(update: int, warmup: int) -> float:
    """A linear warm-up, then the inverse square root. Updates count from 1."""
    return min(update / warmup, math.sqrt(warmup / update))


class Stas(BuiltIn):
    """STAS (Xu et al. 2020), which ranks sentences by a pre-trained model's attention.

    The defaults are the `quick` recipe, with the ranking constants that the authors' released
    scores imply. A small model often does better with `gamma1=0`.
    """

    kind, structure = "stas", _STRUCTURE
    prediction_only = (
        *(*_TUNED, "attention", "direction", "prior", "blocking", "long"),
        *("rank_layers", "rank_copy", "rank_precision"),
    )
    lower_rates = "lower optim.*_lr rates"
    model: StasNetwork

    def __init__(
        self,
        *,
        # The network
        encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        encoder_layers: Count | None = None,
        frozen: bool = True,
        width: Width | None = 128,
        layers: Count = 2,
        heads: Count | None = None,
        feed_forward_ratio: Count = 2,
        decoder_width: Width | None = 64,
        decoder_layers: Count = 1,
        adaptive_softmax: bool = True,
        dropout: Annotated[float, (0, 0.9)] = 0.1,
        init: Literal["authors", "local"] = "local",
        content_scale: Rate = 0.1,
        pointer_repeats: bool = False,
        shuffling: bool = True,
        sentence_positions: bool = True,
        restart_positions: bool = False,
        # What it reads
        sentence_tokens: Annotated[int, (2, math.inf)] = 55,
        sentences: Count = 30,
        document_tokens: Width = 512,
        text: Splitter = "builtin",
        ptb: bool = False,
        skip_bylines: bool = True,
        # Training
        msp_weight: Rate = 1.0,
        shuffling_weight: Rate = 3.0,
        vector_weight: Rate = 60.0,
        token_lr: Rate = 3e-3,
        sentence_lr: Rate = 1e-3,
        decoder_lr: Rate = 6e-3,
        warmup: Count = 40,
        weight_decay: Rate = 0.01,
        clip: Rate = 25.0,
        max_steps: Count = 400,
        batch_size: Count = 32,
        micro_batch_size: Count = 32,
        precision: Precision = "auto",
        compile: bool = False,
        seed: Seed = 1,
        # Ranking
        gamma1: Rate = 0.92,
        gamma2: Rate | None = None,  # None: 1 − gamma1
        iterations: Count | Literal["converged"] = 2,
        temperature: float = 1.0,
        attention: Literal["masked", "unmasked"] = "masked",
        direction: Literal["ji", "ij"] = "ji",
        prior: Literal["recovery", "uniform"] = "recovery",
        blocking: bool = True,
        long: Literal["truncate", "windows"] = "truncate",
        rank_layers: Literal["all", "last"] = "all",
        rank_copy: bool = False,
        rank_precision: Precision = "auto",
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        check_own_hyperparameters(Stas, self.hparams)
        if vector_weight > 0 and not frozen:
            raise UserError("vector_weight needs a frozen encoder's vectors. Give vector_weight=0.")
        if encoder == HASHING and not frozen:
            raise UserError("the hashing encoder has no weights to fine-tune. Give frozen=True.")
        if sentence_tokens + 2 > document_tokens:
            raise UserError(
                "a sentence and its start and end tokens must fit in document_tokens. Raise "
                "document_tokens, or lower sentence_tokens."
            )
        self.ranking  # noqa: B018 (refused now, not after the training)
        self._card: Card | None = None
        self._is_reader_checked = True
        self._totals = (1, 1)  # this update's target tokens and masked sentences

    @classmethod
    def hyperparameters_of(cls, settings: Mapping[str, Any], **more: Any) -> dict[str, Any]:
        values = renamed(settings, _SETTINGS)
        values = {k: v for k, v in values.items() if v is not None or k not in _TUNED} | more
        if isinstance(values.get("gamma2"), int | float):
            values.setdefault("gamma1", max(0.0, round(1 - values["gamma2"], 12)))
        return values

    @classmethod
    def from_file(cls, path: str | Path, heads: int | None = None, **overrides: Any) -> Self:
        """Open what `checkpoint=` takes: our safetensors and .ckpt files, or the authors' .pt.

        The file gives the network and what it reads. Its profile gives the other hyperparameters.
        """
        if not (path := user_path(path)).is_file():
            raise UserError(f"{path} is not a file. Give a checkpoint of STAS.")
        network, card = load_checkpoint(path, heads)
        facts, own = card.training, _hyperparameters_on(card)
        module = cls.from_profile(
            facts.get("profile") or "quick",
            dataset=facts.get("dataset", "cnndm"),
            **own | overrides,
        )
        module.check_structure(own)
        module._adopt(network, card)
        module._is_reader_checked = False
        return module.eval()

    @property
    def reader(self) -> Reader:
        h = self.hparams
        limits = Limits(h["sentence_tokens"], h["sentences"], h["document_tokens"])
        return Reader(encoder_place(h["encoder"]), h["encoder_layers"], h["frozen"], limits)

    @property
    def task(self) -> MaskingTask:
        whole, shuffling = self.hparams["long"] == "windows", self.hparams["shuffling"]
        options = self._task_options()
        return MaskingTask(self.reader, write_vectors, whole=whole, shuffling=shuffling, **options)

    # The network, and what its checkpoints say of it

    def initialise(self, sample: Sample) -> None:
        if not self.is_built:
            h, tokens = self.hparams, self.task.training_tokens(sample, self.device.type)
            network = initial_model(
                Design.of(h), self.reader, tokens, h["seed"], h["vector_weight"] > 0
            )
            self._adopt(network, None)

    def begin_stage(self, data: SummarizationDataModule, is_fitting: bool) -> None:
        super().begin_stage(data, is_fitting)
        self._check_reader()
        if self._card is None or (is_fitting and self.global_step == 0):
            self._card = self._new_card(data)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        assert self._card is not None
        checkpoint[KEY]["card"] = self._card.to_json()

    def restore(self, stored: dict[str, Any], tensors: Mapping[str, Tensor]) -> None:
        card = Card.from_json(stored["card"])
        own = _hyperparameters_on(card)  # an older checkpoint does not name them all
        self.hparams.update(
            {name: own[name] for name in own.keys() & _STRUCTURE if name not in stored["structure"]}
        )
        self._adopt(self.model if self.is_built else StasNetwork(card.architecture), card)
        self.profile, self._is_reader_checked = card.training["profile"], False

    def _adopt(self, network: StasNetwork, card: Card | None) -> None:
        if self.hparams["vector_weight"] > 0 and network.vector_head is None:
            raise UserError("the checkpoint was trained with no vector loss. Give vector_weight=0.")
        if self.hparams["compile"] and not self.is_built:
            compile_layers(network)
        self.model, self._card, self.is_built = network, card, True
        self._was_supervised |= bool(card and card.training.get("supervised"))

    def _check_reader(self) -> None:
        if self._card is not None and not self._is_reader_checked:
            check_reader(self._card, self.reader, self.device.type)
            self._is_reader_checked = True

    def _new_card(self, data: SummarizationDataModule) -> Card:
        sample, documents = data.sample, data.sample.documents("train")
        facts = {
            "source": "stas-suite",
            "profile": self.profile,
            "dataset": data.dataset,
            "sample": sample.corpus.is_sample,
            "articles": len(documents),
            "steps": 0,
            "batch_size": self.hparams["batch_size"],
            "seed": self.hparams["seed"],
        }
        facts = continued(facts, self._card.training) if self._card else facts
        splitter = "builtin" if sample.corpus.is_presplit else sample.recipe.splitter
        return Card(
            self.model.architecture,
            self.reader,
            TrainingText(splitter, sample.recipe.ptb, TextForm.of(documents)),
            self.model.parameter_count,
            facts | self._conditions(facts),
            encoder_probe(self.reader, self.device.type),
        )

    def _conditions(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        """The facts that a resumed training may change."""
        is_bundled = facts.get("bundled", facts["sample"])
        recipe = recipe_of(Stas, facts["profile"], facts["dataset"], is_bundled)
        own = self.training_hyperparameters()
        return {
            "precision": self.trainer.precision,
            "devices": f"{self.trainer.world_size} × {self.device.type}",
            "supervised": self.learned_from_summaries,
            "overrides": {k: value for k, value in own.items() if recipe.get(k, value) != value},
        } | ({} if type(self) is Stas else {"class": self._class_name})

    # Training

    def loss(self, sums: LossSums, tokens: int, masked_sentences: int) -> Tensor:
        """The loss of Eq. 10, which a subclass may change.

        `sums` is a named tuple of one micro-batch's `msp`, `pointer` and `vector` losses. The
        counts are its whole update's, so the result is that micro-batch's share. As in the authors'
        code, the count of target tokens divides both of the paper's terms.
        """
        h = self.hparams
        paper = (h["msp_weight"] * sums.msp + h["shuffling_weight"] * sums.pointer) / tokens
        return paper + h["vector_weight"] * sums.vector / masked_sentences

    def training_step(self, batch: MicroBatch, batch_idx: int = 0) -> Tensor:
        sums = self.model(batch.recovery, batch.shuffled)
        slots = sums.msp.new_full((), int((batch.recovery.documents.counts + 1).sum()))
        self.add_sums(torch.stack([*sums, slots]))
        if self._in_step == "train":
            self._totals = batch.update_tokens, batch.update_targets
        return self.loss(sums, batch.update_tokens, batch.update_targets)

    def finish_update(self, optimizer: Optimizer | None, values: dict[str, float]) -> None:
        assert optimizer is not None
        if (totals := self._open_update.sums(self.trainer.strategy)) is not None:
            *sums, slots = totals
            losses, (tokens, masked_sentences) = LossSums(*sums), self._totals
            if type(self).training_step is Stas.training_step and type(self).loss is Stas.loss:
                values["train/loss"] = float(self.loss(losses, *self._totals))  # rounded only once
            values["train/msp"] = float(losses.msp) / tokens
            if self.model.pointer is not None:
                values["train/shuffling"] = float(losses.pointer / slots)
            if self.model.vector_head is not None:
                values["train/vector"] = float(losses.vector) / masked_sentences
        clip = self.hparams["clip"] or math.inf
        norms = [torch.nn.utils.clip_grad_norm_(g["params"], clip) for g in optimizer.param_groups]
        norm = math.hypot(*map(float, norms))
        self.check_finite(values["train/loss"], norm)
        if math.isfinite(norm):
            values["train/gradient_norm"] = norm
        values["train/decoder_lr"] = optimizer.param_groups[-1]["lr"]
        if self._card is not None:
            facts = self._card.training | {"steps": self.global_step + 1}
            self._card = replace(self._card, training=facts | self._conditions(facts))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        h, encoder = self.hparams, self.model.encoder
        others = [p for name, p in self.named_parameters() if not name.startswith("model.encoder.")]
        groups = [
            {"params": list(encoder.tokens.parameters()), "lr": h["token_lr"]},
            {"params": list(encoder.sentences.parameters()), "lr": h["sentence_lr"]},
            {"params": others, "lr": h["decoder_lr"]},
        ]
        # The authors decay every parameter, norms and biases too.
        optimizer = torch.optim.AdamW(groups, weight_decay=h["weight_decay"], fused=self.fuses)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda done: rate_factor(done + 1, h["warmup"])
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    # Ranking

    @property
    def ranking(self) -> Ranking:
        h = self.hparams
        constants = {name: h[name] for name in (*_TUNED, "direction", "prior")}
        if h["gamma2"] is None:
            constants["gamma2"] = round(1 - h["gamma1"], 12)
        plus = departures({"layers": h["rank_layers"], "copy": h["rank_copy"]})
        return ranking_of(constants | plus)

    def forward(self, document: Document) -> np.ndarray:
        """One score for each sentence. They sum to 1, and one that is not read has NaN."""
        h, reader = self.hparams, self.reader
        windows = self._windows(document, reader.limits.for_ranking(), h["long"] == "windows")
        self._check_reader()
        mask_id = load_tokenizer(reader.encoder).vocabulary.mask
        masks = passes(h["attention"], h["prior"])
        with without_dropout(self.model), self._ranking_precision():
            evidence = [joint_evidence(self.model, each, mask_id, masks) for each in windows]
        scores = StasScorer(evidence, lambda i: windows[i].sentences).scores(self.ranking)
        sizes = np.array([len(each.sentences) for each in windows])
        return padded_scores(Windows(np.array([len(sizes)]), sizes).join(scores)[0], document)

    def select_sentences(self, document: Document, scores: np.ndarray) -> Selection:
        # The authors round to five decimals, which would tie a long text's small scores.
        decimals = 5 if self.hparams["long"] == "truncate" else None
        blocking = self.hparams["blocking"]
        selector = Selector([document], [len(scores)], blocking=blocking, decimals=decimals)
        return selector.select(scores[None])

    def _ranking_precision(self) -> AbstractContextManager[Any]:
        asked, device = self.hparams["rank_precision"], self.device.type
        if asked == self.hparams["precision"] == "auto" and torch.is_autocast_enabled(device):
            return nullcontext()  # the Trainer has chosen
        return autocast(Devices(device, 1), asked)


def _hyperparameters_on(card: Card) -> dict[str, Any]:
    sizes, reader = card.architecture, card.reader
    stack, decoder = sizes.sentence_encoder, sizes.sentence_decoder
    values = {
        "encoder": reader.encoder,
        "encoder_layers": reader.encoder_layers,
        "frozen": reader.frozen,
        "width": stack.width,
        "layers": stack.layers,
        "heads": stack.heads,
        "feed_forward_ratio": max(1, stack.feed_forward // stack.width),
        "decoder_width": decoder.width,
        "decoder_layers": decoder.layers,
        "adaptive_softmax": bool(sizes.softmax_bands),
        "dropout": sizes.dropout,
        "content_scale": sizes.content_scale,
        "pointer_repeats": sizes.pointer_repeats,
        "sentence_tokens": reader.limits.sentence_tokens,
        "sentences": reader.limits.sentences,
        "document_tokens": reader.limits.document_tokens,
        "text": card.text.splitter,
        "ptb": card.text.ptb,
        **{key.removeprefix("model."): value for key, value in card.switches.items()},
    }
    return values if sizes.vector_head else values | {"vector_weight": 0.0}
