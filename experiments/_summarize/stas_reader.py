"""STAS's scores and attention for one text at a time, straight from a checkpoint."""

from pathlib import Path

import numpy as np

from datamodules.inputs import TokenDocument
from datamodules.subwords import load_tokenizer
from datamodules.text.processor import TextRecipe, text_processor
from experiments._config.settings import Settings
from experiments._networks.evidence import passes
from experiments._networks.launch import resolve_devices
from experiments._networks.models import checkpoint_reader
from experiments._summarize.choice import Choice
from experiments._summarize.settings import SummarizeRequest
from experiments._summarize.windows import Overlaps, capped_ids, overlapping_windows
from lightning_modules.checkpoint import check_reader, load_checkpoint
from lightning_modules.nn.pretrained import load_frozen_encoder
from lightning_modules.nn.stas import joint_evidence
from lightning_modules.trainer import autocast
from stas_core import Evidence
from stas_core.console import notice, progress
from summarizers.stas import Ranking, StasScorer, ranked_attention


class StasReader:
    def __init__(self, path: Path, request: SummarizeRequest, settings: Settings) -> None:
        self._settings, self._devices = settings, resolve_devices(settings)
        network, card = load_checkpoint(path, settings.model.heads)
        self._network, self.text = network.to(self._devices.accelerator), card.text
        self._reader = checkpoint_reader(request, card)
        self._devices.prepare_for(network)
        check_reader(card, self._reader, self._devices.accelerator)
        self._tokenizer = load_tokenizer(self._reader.encoder)
        if card.training.get("sample"):
            notice(
                "This model learned from the bundled sample: it shows the pipeline, not the paper."
            )

    def as_in_training(self, sentences: list[str]) -> list[str]:
        words = text_processor(TextRecipe("builtin", self.text.form.tokenised)).words(sentences)
        return [each.lower() for each in words] if self.text.form.lower_cased else words

    def read(self, sentences: list[str], ranking: Ranking) -> Choice:
        """The scores sum to 1."""
        limits, is_whole = self._reader.limits.for_ranking(), self._settings.long == "windows"
        wanted = sentences if is_whole else sentences[: limits.sentences]
        ids, notes = capped_ids(wanted, self._tokenizer, limits.sentence_tokens)
        windows = overlapping_windows(list(map(len, ids)), limits)[: None if is_whole else 1]
        overlaps = Overlaps(windows[-1].stop)
        for window in progress(windows, "Reading", leave=False):
            overlaps.add(window, *self._ranked(ids[window.start : window.stop], ranking))
        return Choice([], overlaps.scores(), overlaps.attention(), notes)

    def _ranked(self, ids: list[np.ndarray], ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
        """One window's scores [n] and attention [n, n]."""
        evidence = self._evidence(ids)
        [scores] = StasScorer([evidence], lambda _: ids).scores(ranking)
        return scores, ranked_attention(evidence, ranking, ids)

    def _evidence(self, ids: list[np.ndarray]) -> Evidence:
        vectors = None
        if self._reader.frozen:
            vectors = load_frozen_encoder(self._reader, self._devices.accelerator)(ids)
        with autocast(self._devices, self._settings.rank.precision):
            document, masks = TokenDocument(ids, vectors), passes(self._settings.rank)
            return joint_evidence(self._network, document, self._tokenizer.vocabulary.mask, masks)
