"""A trained sentence encoder's similarities for one text at a time."""

import numpy as np
import safetensors.torch
from torch import nn

from datamodules.inputs import TokenDocument
from datamodules.subwords import Reader, load_tokenizer
from experiments._config.settings import Settings
from experiments._networks.launch import resolve_devices
from experiments._networks.models import WEIGHTS
from experiments._summarize.texts import Notes
from experiments._summarize.windows import capped_ids
from lightning_modules.nn.pretrained import load_frozen_encoder
from lightning_modules.nn.sentence_encoders import (
    Head,
    PooledEncoder,
    SkipThoughtEncoder,
    similarity_matrix,
)
from stas_core.store import Entry


class EncoderReader:
    def __init__(self, entry: Entry, reader: Reader, settings: Settings) -> None:
        self._reader, self._tokenizer = reader, load_tokenizer(reader.encoder)
        self._device, sizes = resolve_devices(settings).accelerator, entry.recipe["recipe"]
        weights = safetensors.torch.load_file(entry.path / WEIGHTS)
        network: nn.Module
        if reader.frozen:
            network = Head(len(weights["mean"]))
        elif entry.recipe["objective"] == "skipthought":
            words = self._tokenizer.vocabulary.size
            network = SkipThoughtEncoder(words, sizes["word_width"], sizes["width"])
        else:
            network = PooledEncoder(reader)
        network.load_state_dict(weights)
        self._network = network.eval().to(self._device)

    def similarity(self, sentences: list[str]) -> tuple[np.ndarray, Notes]:
        reader, vectors = self._reader, None
        limits = reader.limits.for_ranking() if reader.frozen else reader.limits  # as in the tables
        ids, notes = capped_ids(sentences, self._tokenizer, limits.sentence_tokens)
        if reader.frozen:
            vectors = load_frozen_encoder(reader, self._device)(ids)
        return similarity_matrix(self._network, TokenDocument(ids, vectors)), notes
