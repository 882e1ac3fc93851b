"""The sentence encoders that TextRank and PacSum compare with: what each reads, and its cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from datamodules.corpora.corpus import Split
from datamodules.inputs import ModelInputs, TokenFile
from datamodules.subwords import HASHING, Limits, Reader
from experiments._config.settings import PacSumSettings, Settings, SkipThoughtSettings
from experiments._data import Data
from experiments._networks.models import WEIGHTS, encoder_place, finish_training, reader_of
from lightning_modules.resume_files import resume_points
from stas_core import UserError
from stas_core.store import Entry

EncoderName = Literal["bert", "roberta", "skipthought"]
PACSUM_SENTENCES = 30
_PIECES = 58  # 60 with the two markers
_NO_LIMIT = 2**31 - 1
TITLES = {"bert": "PacSum's BERT", "roberta": "PacSum's RoBERTa", "skipthought": "skip-thought"}


class TrainedEncoder:
    """Trained when first needed, and then shared by every row and table."""

    def __init__(self, name: EncoderName, settings: Settings, data: Data) -> None:
        self.name, self.settings, self.data, self.title = name, settings, data, TITLES[name]
        pacsum, is_roberta = settings.pacsum, name == "roberta"
        self.recipe: PacSumSettings | SkipThoughtSettings = (
            settings.skipthought if name == "skipthought" else pacsum
        )
        self.at_most = pacsum.roberta_articles if is_roberta else "all"
        given = pacsum.roberta if is_roberta else pacsum.bert
        frozen = pacsum.frozen and name != "skipthought"
        self.reader = Reader(
            encoder_place(given),
            pacsum.roberta_layers if is_roberta and given != HASHING else None,
            frozen,
            # With STAS's limits and its encoder, the vectors are the ones that STAS caches.
            reader_of(settings).limits if frozen else Limits(_PIECES, _NO_LIMIT, _NO_LIMIT),
        )

    @cached_property
    def inputs(self) -> ModelInputs:
        return self.data.inputs("train", self.reader, at_most=self.at_most)

    @cached_property
    def entry(self) -> Entry:
        recipe = asdict(self.recipe)
        return self.data.store.entry(
            "encoder",
            version=1,
            objective="skipthought" if self.name == "skipthought" else "pacsum",
            inputs=self.inputs.fingerprint,  # which stand for the pre-trained encoder
            layers=self.reader.encoder_layers,
            recipe={k: v for k, v in recipe.items() if not k.startswith(("bert", "roberta"))},
            precision=self.settings.trainer.precision,
            seed=self.settings.seed,
        )

    def steps_done(self) -> int:
        return max(resume_points(self.entry.partial_path), default=0)

    @property
    def path(self) -> Path:
        return self.entry.ensure(self._train, resumable=True) / WEIGHTS

    @contextmanager
    def naming_its_settings(self) -> Iterator[None]:
        """The loaders' remedies name the settings of STAS's encoder, and these have their own."""
        key = "pacsum.roberta" if self.name == "roberta" else "pacsum.bert"
        try:
            yield
        except UserError as error:
            message = str(error).replace("model.encoder", key)
            raise UserError(message.replace("model.frozen", "pacsum.frozen")) from None

    def _train(self, folder: Path) -> None:
        with self.naming_its_settings():
            self.inputs.open()
        finish_training("encoder", self.settings, self.data, folder, name=self.name)


class ComparedSentences:
    """An encoder's input on one split: a single window for each document."""

    def __init__(self, encoder: TrainedEncoder, split: Split) -> None:
        self._encoder, data, reader = encoder, encoder.data, encoder.reader
        # Outside training, ModelInputs reads one token fewer than it is told.
        pieces = reader.limits.sentence_tokens if reader.frozen else _PIECES + 1
        sentences = PACSUM_SENTENCES if encoder.name == "roberta" else _NO_LIMIT
        self.reader = replace(reader, frozen=False, limits=Limits(pieces, sentences, _NO_LIMIT))
        self.inputs = data.inputs(split, self.reader)
        self.openings: ModelInputs | None = None  # what STAS reads, and may have embedded
        self.vectors: Entry | None = None
        if reader.frozen:
            self.openings = data.inputs(split, reader)
            parts = {"tokens": self.inputs.fingerprint, "openings": self.openings.fingerprint}
            self.vectors = data.store.entry("vectors", version=1, **parts)
        self.fingerprint = (self.vectors or self.inputs).fingerprint

    def open(self) -> TokenFile:
        with self._encoder.naming_its_settings():
            tokens = self.inputs.open_tokens()
            if self.vectors is None:
                return tokens
            return TokenFile(self.inputs.tokens.path, self.vectors.ensure(self.embed))

    def embed(self, folder: Path) -> None:
        from experiments._networks.launch import resolve_devices
        from lightning_modules.nn.pretrained import write_vectors

        assert self.openings is not None
        device = resolve_devices(self._encoder.settings).accelerator
        tokens, known = self.inputs.open_tokens(), self.openings.open()
        write_vectors(folder, tokens, self._encoder.reader, device, known)
