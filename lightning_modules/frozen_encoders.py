"""Frozen sentence encoders, which run once on each sentence so that training need not."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from datamodules.subwords import HASHING, Reader, load_tokenizer
from datamodules.token_file import VECTORS_FILE, TokenDocument, TokenFile
from lightning_modules import linear as _linear
from lightning_modules.hugging_face import load_encoder
from stas_core.console import progress

_DOCUMENTS_AT_ONCE = 128
_SENTENCES_AT_ONCE = 48


class FrozenEncoder(Protocol):
    def __call__(self, sentences: Sequence[np.ndarray]) -> np.ndarray:
        """Token ids to [sentences, size], in the half precision that the cache keeps."""


class _RandomProjection:
    """The mean of a fixed random vector for each word. It knows nothing but word overlap."""

    def __init__(self) -> None:
        shape = (load_tokenizer(HASHING).vocabulary.size, 128)
        self._table = np.random.RandomState(0).standard_normal(shape)  # a stream NumPy keeps fixed

    def __call__(self, sentences: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([self._table[ids].mean(0) for ids in sentences]).astype("<f2")


class _MeanPooled:
    def __init__(self, reader: Reader, device: str) -> None:
        self._model = load_encoder(reader).eval().to(device)
        _linear.use_in(self._model)

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[np.ndarray]) -> np.ndarray:
        vectors = np.empty((len(sentences), self._model.config.hidden_size), "<f2")
        by_length = np.argsort([len(ids) for ids in sentences], kind="stable")
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            rows = by_length[first : first + _SENTENCES_AT_ONCE]
            ids = [torch.tensor(sentences[row], dtype=torch.long) for row in rows]
            padded = pad_sequence(ids, batch_first=True, padding_value=-1).to(self._model.device)
            real = padded >= 0
            states = self._model(padded.clamp_min(0), real).last_hidden_state  # [B, T, size]
            vectors[rows] = ((states * real[..., None]).sum(1) / real.sum(1, keepdim=True)).cpu()
        return vectors


@cache
def load_frozen_encoder(reader: Reader, device: str) -> FrozenEncoder:
    return _RandomProjection() if reader.encoder == HASHING else _MeanPooled(reader, device)


def encoder_probe(reader: Reader, device: str) -> list[float]:
    """A few numbers that tell this frozen encoder from any other. Nothing if it is fine-tuned."""
    if not reader.frozen:
        return []
    return load_frozen_encoder(reader, device)([np.arange(8)])[0, :16].tolist()


def write_vectors(
    folder: Path, documents: TokenFile, reader: Reader, device: str, known: TokenFile | None = None
) -> None:
    """`known` has the vectors of each document's first sentences, which are then only copied."""
    encoder = load_frozen_encoder(reader, device)
    with (
        (folder / VECTORS_FILE).open("wb") as file,
        progress(None, "Embedding sentences", total=len(documents), unit="doc") as bar,
    ):
        for first in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            chunk = range(first, min(first + _DOCUMENTS_AT_ONCE, len(documents)))
            if known is None:
                vectors = encoder([s for i in chunk for s in documents[i].sentences])
            else:
                vectors = _completed(encoder, [(documents[i], known[i]) for i in chunk])
            file.write(vectors.tobytes())
            bar.update(len(chunk))


def _completed(
    encoder: FrozenEncoder, pairs: Sequence[tuple[TokenDocument, TokenDocument]]
) -> np.ndarray:
    later = [s for whole, opening in pairs for s in whole.sentences[len(opening.sentences) :]]
    new = iter(encoder(later) if later else ())
    rows: list[np.ndarray] = []
    for whole, opening in pairs:
        assert opening.vectors is not None
        rows += islice(chain(opening.vectors, new), len(whole.sentences))
    return np.stack(rows)
