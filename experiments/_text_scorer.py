"""STAS's scores for one text at a time, straight from a checkpoint."""

from typing import Any

import numpy as np

from datamodules._subwords import document_windows, load_tokenizer
from datamodules._text import TextRecipe, text_processor
from datamodules._token_file import TokenDocument
from experiments._evidence import passes
from experiments._launch import resolve_devices
from experiments._models import checkpoint_path, checkpoint_reader
from experiments._reading import check_reader
from experiments._request import Request
from experiments._settings import Settings
from experiments._systems.stas import authors_ranking
from lightning_modules._checkpoint import load_checkpoint
from lightning_modules._devices import autocast
from lightning_modules._evidence import joint_evidence
from lightning_modules._frozen_encoders import load_frozen_encoder
from stas_core import Evidence
from stas_core._console import notice, progress
from summarizers._stas import StasScorer
from summarizers._windows import Windows


class TextScorer:
    def __init__(self, request: Request[Any], settings: Settings) -> None:
        self._settings, self._ranking = settings, authors_ranking(settings)
        self._devices = resolve_devices(settings)
        network, card = load_checkpoint(checkpoint_path(settings), settings.model.heads)
        self._network, self.text = network.to(self._devices.accelerator), card.text
        self._reader = checkpoint_reader(request, card)
        self._devices.prepare_for(network)
        check_reader(card, self._reader, self._devices.accelerator)
        self._mask_id = load_tokenizer(self._reader.encoder).vocabulary.mask
        if card.training.get("sample"):
            notice(
                "This model learned from the bundled sample: it shows the pipeline, not the paper."
            )

    def as_in_training(self, sentences: list[str]) -> list[str]:
        words = text_processor(TextRecipe("builtin", self.text.form.tokenised)).words(sentences)
        return [each.lower() for each in words] if self.text.form.lower_cased else words

    def scores(self, sentences: list[str]) -> np.ndarray:
        """For the leading sentences that are candidates. They sum to 1."""
        tokenizer, limits = load_tokenizer(self._reader.encoder), self._reader.limits.for_ranking()
        whole = self._settings.long == "windows"
        [windows] = document_windows([sentences], tokenizer, limits, whole=whole)
        evidence = [self._evidence(each) for each in progress(windows, "Reading", leave=False)]
        layout = Windows(np.array([len(windows)]), np.array([len(each) for each in windows]))
        return layout.join(StasScorer(evidence).scores(self._ranking))[0]

    def _evidence(self, window: list[list[int]]) -> Evidence:
        ids, vectors = [np.array(sentence) for sentence in window], None
        if self._reader.frozen:
            vectors = load_frozen_encoder(self._reader, self._devices.accelerator)(ids)
        with autocast(self._devices, self._settings.rank.precision):
            document, masks = TokenDocument(ids, vectors), passes(self._settings.rank)
            return joint_evidence(self._network, document, self._mask_id, masks)
