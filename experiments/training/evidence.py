"""A STAS model's cached evidence on one split, and its accuracy at its own tasks."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from datamodules.inputs import ShuffledTokens
from datamodules.subwords import Reader, load_tokenizer
from experiments.training.base import Training
from experiments.training.costs import Cost, Probe, Stage, input_stages
from experiments.training.data import Articles
from experiments.training.launch import resolve_devices, run_on_devices, threads_for
from experiments.training.stas import Model, evidence_cost, is_long_to_rank
from stas_core.evidence import EvidenceFile, check_complete, documents_written, missing_shards
from stas_core.files import read_json, write_json
from stas_core.store import Entry
from summarizers.stas import StasScorer, passes

_PRECISION = "precision.json"
_CHECKED = 200  # articles, on which an accuracy's standard error is at most 0.035


class SplitEvidence:
    def __init__(self, data: Articles, model: Model, split: Split, shuffled: bool = False) -> None:
        settings = data.settings
        self._settings, self._data, self.model, self.split = settings, data, model, split
        self.shuffled, self.passes = shuffled, passes(settings.rank.attention, settings.rank.prior)
        self.inputs = data.inputs(split, model.reader, whole=settings.long == "windows")

    def entry(self, masked: bool) -> Entry:
        """Named by the weights themselves, so asking for it trains the model if need be."""
        return self._data.store.entry(
            "evidence",
            version=1,
            model=self.model.identity,
            inputs=self.inputs.fingerprint,
            masked=masked,
            precision=self._settings.rank.precision,
            **({"shuffled": self._settings.data.seed} if self.shuffled else {}),
        )

    @property
    def fingerprints(self) -> list[str]:
        return [self.entry(masked).fingerprint for masked in self.passes]

    @property
    def precision(self) -> str | None:
        """What `auto` meant where the evidence was made. None if it has left the cache."""
        entry = self.entry(self.passes[0])
        return read_json(entry.path / _PRECISION) if entry.is_ready() else None

    def open(self) -> EvidenceFile:
        folders = [self._ensure(masked) for masked in self.passes]
        return EvidenceFile(folders[0], len(self.inputs.open_tokens()), folders[-1])

    def scorer(self) -> StasScorer:
        if not self._settings.rank.copy:
            return StasScorer(self.open())
        tokens = self.inputs.open_tokens()
        if self.shuffled:
            tokens = ShuffledTokens(tokens, self._settings.data.seed)
        return StasScorer(self.open(), lambda window: tokens[window].sentences)

    def stages(self) -> list[Stage]:
        return [stage for masked in self.passes for stage in self._pass_stages(masked)]

    def _pass_stages(self, masked: bool) -> list[Stage]:
        model, split = self.model, self.split
        is_cached = model.is_ready() and self.entry(masked).is_ready()
        inputs = [] if is_cached else input_stages(self.inputs, split, model.reader)
        articles = f"shuffled {split}" if self.shuffled else split
        label = f"{'Masked' if masked else 'Unmasked'} ranking passes on {articles}: {model.name}"
        done = documents_written(self.entry(masked).partial_path) if model.is_ready() else 0
        key = (label, model.entry if isinstance(model, Training) else None, self.inputs.fingerprint)
        cost = partial(evidence_cost, model=model, split=split, masked=masked, done=done)
        is_long = is_long_to_rank(self._data, model, split)
        return [*inputs, Stage(key, label, is_cached, cost, is_long, model.size)]

    def _ensure(self, masked: bool) -> Path:
        def build(folder: Path) -> None:
            with threads_for(self.model.size):
                self._write(folder, masked)

        return self.entry(masked).ensure(build, resumable=True)

    def _write(self, folder: Path, masked: bool) -> None:
        precision = resolve_devices(self._settings).precision(self._settings.rank.precision)
        if (folder / _PRECISION).exists() and read_json(folder / _PRECISION) != precision:
            for shard in folder.glob("*.npz"):  # begun on another kind of device
                shard.unlink()
        write_json(folder / _PRECISION, precision)
        windows = len(self.inputs.open())
        run_on_devices(
            write_evidence,
            self._data,
            [self.split],
            folder,
            checkpoint=str(self.model.path.resolve()),
            heads=self.model.heads,
            reader=asdict(self.model.reader),
            split=self.split,
            masked=masked,
            shuffled=self.shuffled,
            shards=missing_shards(folder, windows),
        )
        check_complete(folder, windows, "STAS model outputs")


class TaskAccuracy:
    """How well a model does its two tasks on some validation articles."""

    def __init__(self, data: Articles, model: Model) -> None:
        self._data, self._model = data, model
        self._inputs = data.inputs(
            "validation", model.reader, whole=data.settings.long == "windows"
        )

    def value(self) -> dict[str, Any]:
        def measure() -> dict[str, Any]:
            with threads_for(self._model.size):
                return self._measure()

        return self._entry().value(measure)

    def stages(self) -> list[Stage]:
        model = self._model
        if model.is_ready() and self._entry().is_ready():
            return []

        def cost(probe: Probe) -> Cost:
            share = probe.count("validation", _CHECKED) / probe.count("validation")
            one_pass = evidence_cost(probe, model, "validation", masked=False).seconds
            return Cost(2 * share * one_pass * probe.devices.count, 0)

        label = f"Check what was learned: {model.name}"
        key = (label, model.entry if isinstance(model, Training) else None)
        inputs = input_stages(self._inputs, "validation", model.reader)
        return [*inputs, Stage(key, label, False, cost, network=model.size)]

    def _entry(self) -> Entry:
        return self._data.store.entry(
            "accuracy", version=1, model=self._model.identity, inputs=self._inputs.fingerprint
        )

    def _measure(self) -> dict[str, Any]:
        from lightning_modules.checkpoint import check_reader, load_checkpoint
        from lightning_modules.nn.accuracy import order_accuracy, recovery_accuracy

        model, tokens = self._model, self._inputs.open()
        device = resolve_devices(self._data.settings).accelerator
        network, card = load_checkpoint(model.path, model.heads)
        check_reader(card, model.reader, device)
        network.to(device).eval()
        firsts = tokens.window_counts.cumsum() - tokens.window_counts
        # Spread over the split, whose neighbours may tell one story.
        rows = np.random.default_rng(0).permutation(firsts)[:_CHECKED]
        documents, mask_id = (
            [tokens[row] for row in rows],
            load_tokenizer(model.reader.encoder).vocabulary.mask,
        )
        return {
            "articles": len(documents),
            "recovery": recovery_accuracy(network, documents, mask_id),
            "order": order_accuracy(network, documents),
        }


def write_evidence(
    data: Articles,
    folder: Path,
    *,
    checkpoint: str,
    heads: int | None,
    reader: dict[str, Any],
    split: Split,
    masked: bool,
    shards: list[int],
    shuffled: bool,
) -> None:
    """Every device's process runs this."""
    from lightning_modules.checkpoint import check_reader, load_checkpoint
    from lightning_modules.devices import compile_layers
    from lightning_modules.trainer import running_trainer
    from lightning_modules.writers import EvidenceWriter

    settings = data.settings
    network, card = load_checkpoint(Path(checkpoint), heads)
    if settings.trainer.compile:
        compile_layers(network)
    own_reader, devices = Reader.from_json(reader), resolve_devices(settings)
    devices.prepare()
    check_reader(card, own_reader, devices.accelerator)
    mask_id = load_tokenizer(own_reader.encoder).vocabulary.mask
    tokens = data.inputs(split, own_reader, whole=settings.long == "windows").open()
    if shuffled:
        tokens = ShuffledTokens(tokens, settings.data.seed)
    writer = EvidenceWriter(network, tokens, mask_id, masked, folder, shards, f"Reading {split}")
    with running_trainer(devices, settings.rank.precision) as trainer:
        trainer.predict(writer, return_predictions=False)
        trainer.strategy.barrier()  # the first process's end is taken for the end of all
