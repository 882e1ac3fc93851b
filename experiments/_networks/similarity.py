"""A sentence encoder's cached similarity matrices, for TextRank and PacSum. Loads without torch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from datamodules.subwords import HASHING
from experiments._config.request import Request
from experiments._config.settings import Settings
from experiments._costs.encoder_stages import matrix_stages, training_stages
from experiments._costs.stage import Stage
from experiments._data import Data
from experiments._networks.encoders import ComparedSentences, EncoderName, TrainedEncoder
from experiments._networks.models import CARD
from stas_core.evidence import EvidenceFile, check_complete, missing_shards
from stas_core.files import read_json
from stas_core.store import Entry


class Similarity:
    def __init__(self, trained: TrainedEncoder) -> None:
        self._trained = trained

    @property
    def encoder(self) -> str:
        """Words for a row's label."""
        reader = self._trained.reader
        if self._trained.name == "skipthought":
            return f"{self._trained.settings.skipthought.width}-wide GRU"
        if reader.encoder == HASHING:
            return "hashed words"
        name, layers = Path(reader.encoder).name, reader.encoder_layers
        if reader.frozen:
            name = f"frozen {name}"
        if not layers:
            return name
        return f"1 layer of {name}" if layers == 1 else f"{layers} layers of {name}"

    @property
    def is_published(self) -> bool:
        """Never for skip-thought, whose published encoder learned from books."""
        name, settings = self._trained.name, self._trained.settings
        paper = Request(Settings, {"profile": "paper"}).settings().pacsum
        other = "bert" if name == "roberta" else "roberta"
        ignored = [key for key in vars(paper) if key.startswith((other, "micro_batch_size"))]
        recipe = replace(settings.pacsum, **{key: getattr(paper, key) for key in ignored})
        return name != "skipthought" and recipe == paper and settings.data.train == "all"

    def is_ready(self, split: Split) -> bool:
        return self._trained.entry.is_ready() and self._entry(split).is_ready()

    def identity(self, split: Split) -> dict[str, Any]:
        """Names the weights themselves, so asking for it trains the encoder if need be."""
        inputs = ComparedSentences(self._trained, split)
        return {"version": 1, "weights": self._weights, "inputs": inputs.fingerprint}

    def matrices(self, split: Split) -> Sequence[np.ndarray]:
        """[n, n] for each document: all its sentences, or RoBERTa's first 30. Read on demand."""
        folder = self._entry(split).ensure(lambda to: self._write(to, split), resumable=True)
        return _Matrices(EvidenceFile(folder, len(self._trained.data.documents(split))))

    def describe(self) -> dict[str, Any]:
        facts = read_json(self._trained.path.with_name(CARD))
        del facts["format"]
        labels = {"encoder": self.encoder, "published": self.is_published}
        return labels | facts | {"weights": self._weights}

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        stages = training_stages(self._trained)
        for split in splits:
            entry = self._entry(split) if self._trained.entry.is_ready() else None
            stages += matrix_stages(self._trained, split, entry)
        return stages

    @property
    def _weights(self) -> str:
        return self._trained.entry.digest(self._trained.path.name)

    def _entry(self, split: Split) -> Entry:
        return self._trained.data.store.entry("similarity", **self.identity(split))

    def _write(self, folder: Path, split: Split) -> None:
        from experiments._networks.launch import run_on_devices

        trained = self._trained
        documents = len(ComparedSentences(trained, split).open())
        run_on_devices(
            "similarity",
            trained.settings,
            trained.data,
            folder,
            name=trained.name,
            weights=str(trained.path.resolve()),
            split=split,
            shards=missing_shards(folder, documents),
        )
        check_complete(folder, documents, "similarities")


class _Matrices(Sequence[np.ndarray]):
    def __init__(self, file: EvidenceFile) -> None:
        self._file = file

    def __len__(self) -> int:
        return len(self._file)

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]
        return self._file[index].attention_logits[0, 0].copy()  # a view would hold its whole shard


def neural_similarity(name: EncoderName, settings: Settings, data: Data) -> Similarity:
    """Computes nothing."""
    return Similarity(TrainedEncoder(name, settings, data))
