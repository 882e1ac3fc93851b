"""What a model says of a document before any tunable constant, and its shards on disk."""

import math
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from stas_core.errors import RunError
from stas_core.files import atomic_file


@dataclass(frozen=True, slots=True)
class Evidence:
    """What STAS says of a document's first n sentences, before any tunable constant."""

    attention_logits: np.ndarray
    """How much sentence i attends to j before the softmax, as [layer, head, i, j]."""
    recovery: np.ndarray | None = None
    """r̂ of Eq. 11 for each sentence, or None if no sentence was masked."""

    @property
    def candidates(self) -> int:
        return self.attention_logits.shape[-1]

    def is_finite(self) -> bool:
        arrays = (self.attention_logits, self.recovery)
        return all(np.isfinite(array).all() for array in arrays if array is not None)


SHARD_SIZE = 32


def shard_rows(shard: int, documents: int) -> range:
    return range(shard * SHARD_SIZE, min((shard + 1) * SHARD_SIZE, documents))


def write_shard(folder: Path, shard: int, evidence: Sequence[Evidence]) -> None:
    recovery = [each.recovery for each in evidence if each.recovery is not None]
    with atomic_file(_path(folder, shard)) as file:
        np.savez(
            file,
            shapes=np.array([each.attention_logits.shape for each in evidence]),
            logits=np.concatenate([each.attention_logits.ravel() for each in evidence]),
            recovery=np.concatenate(recovery or [np.empty(0, np.float32)]),
        )


def read_shard(folder: Path, shard: int) -> list[Evidence]:
    with _path(folder, shard).open("rb") as file, np.load(file) as arrays:
        shapes, logits, recovery = arrays["shapes"], arrays["logits"], arrays["recovery"]
    each_logits = np.split(logits, shapes.prod(1).cumsum()[:-1])
    each_recovery = np.split(recovery, shapes[:, -1].cumsum()[:-1])
    return [
        Evidence(z.reshape(shape), r if len(recovery) else None)
        for shape, z, r in zip(shapes, each_logits, each_recovery, strict=True)
    ]


def missing_shards(folder: Path, documents: int) -> list[int]:
    """Those not yet written, or that fail their checksum."""
    missing = []
    for shard in range(math.ceil(documents / SHARD_SIZE)):
        try:
            read_shard(folder, shard)
        except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
            missing.append(shard)
    return missing


def check_complete(folder: Path, documents: int, content: str) -> None:
    """Once every device has finished. `content` says in words what the shards hold."""
    if missing := missing_shards(folder, documents):
        raise RunError(
            f"{len(missing)} shards of {content} are missing from {folder}. Check that every "
            "node sees that folder, and run the same command again."
        )


def documents_written(folder: Path) -> int:
    """Roughly how far an interrupted run got."""
    return SHARD_SIZE * len(list(folder.glob("*.npz")))


class EvidenceFile(Sequence[Evidence]):
    """Holds one shard at a time. r̂ may come from another folder than the attention does."""

    def __init__(self, folder: Path, documents: int, recovery_folder: Path | None = None) -> None:
        self._folder, self._documents, self._recovery_folder = folder, documents, recovery_folder
        self._read = lru_cache(maxsize=2)(read_shard)

    def __len__(self) -> int:
        return self._documents

    def __getitem__(self, index: int) -> Evidence:  # type: ignore[override]
        shard, row = divmod(range(self._documents)[index], SHARD_SIZE)
        recovery = self._read(self._recovery_folder or self._folder, shard)[row].recovery
        return Evidence(self._read(self._folder, shard)[row].attention_logits, recovery)


def _path(folder: Path, shard: int) -> Path:
    return folder / f"{shard:05}.npz"
