"""Rows' scores on each document as a few small arrays of bytes, from which they come back exactly.

Three F1 scores take 24 bytes, but they follow from four small counts, and most repeat another
seed's or row's. That leaves about one byte for each seed and document.

The arrays of a scores-*.npz file are a stored format. A run is one seed of one row.
  head         JSON with the `format`, and each row's `id` and `seeds`, in the order of the runs
  repeats      for each document and run, the number from 1 of an earlier run with the same three
               scores, or 0 if they are new
  firsts       the first run's four counts for each document, as `_f1` takes them
  changes      each other new score's counts less that document's first. A change d is stored as
               2d, or as −2d − 1 if it is negative
  others       the new scores that no counts give, as with several references. Their counts are 0
  positions    in Figure 4, a bit for each of the first 12 sentences that a run picked
  regressionN  for the SVR, which is row N from 0: each story's number of sentences, and the sums of
               their targets, squared targets and squared errors

All but `head`, `others` and `regressionN` are split into bytes along a first axis, lowest first.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evaluation.measured import Measured
from evaluation.oracle import POSITIONS
from reports.stored import FORMAT, check_format

_MOST_WORDS = 600  # in a summary and its reference together, for their scores to be kept as counts
_BITS = 1 << np.arange(POSITIONS)


def packed(rows: Mapping[str, Measured]) -> bytes:
    """What `numpy.savez` writes, but with LZMA."""
    head = {"format": FORMAT, "rows": [{"id": k, "seeds": row.seeds} for k, row in rows.items()]}
    arrays = {"head": np.frombuffer(json.dumps(head).encode(), np.uint8)}
    arrays |= _packed_rouge(np.concatenate([row.rouge for row in rows.values()]))
    if positions := [row.positions for row in rows.values() if row.positions is not None]:
        arrays["positions"] = _bytes((np.concatenate(positions) @ _BITS).T)
    for place, row in enumerate(rows.values()):
        if row.regression is not None:
            arrays[f"regression{place}"] = row.regression
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
            undated = zipfile.ZipInfo(f"{name}.npy")  # so that equal scores make an equal file
            archive.writestr(undated, member.getvalue(), zipfile.ZIP_LZMA)
    return content.getvalue()


def unpacked(path: Path) -> dict[str, Measured]:
    with np.load(path, allow_pickle=False) as file:
        head = json.loads(file["head"].tobytes())
        check_format(path, head["format"], FORMAT)
        arrays = dict(file)
    rouge = _unpacked_rouge(arrays)  # [runs, documents, 3]
    positions = _joined(arrays["positions"]).T if "positions" in arrays else None
    rows, start = {}, 0
    for place, row in enumerate(head["rows"]):
        runs = slice(start, start := start + len(row["seeds"]))
        picked = None if positions is None else (positions[runs, :, None] & _BITS) > 0
        regression = arrays.get(f"regression{place}")
        rows[row["id"]] = Measured(tuple(row["seeds"]), rouge[runs], picked, regression)
    return rows


def _packed_rouge(rouge: np.ndarray) -> dict[str, np.ndarray]:
    """[runs, documents, 3]. Runs often pick the same sentences, so each triple is kept once."""
    repeats = np.zeros(rouge.shape[:2], np.int64)  # 1 + the first run with this triple, or 0
    for run in range(len(rouge)):
        is_same = rouge[:run, :, 0] == rouge[run, :, 0]
        for metric in (1, 2):
            is_same &= rouge[:run, :, metric] == rouge[run, :, metric]
        repeats[run] = np.where(is_same.any(0), is_same.argmax(0) + 1, 0) if run else 0
    is_new = repeats.T == 0
    triples = rouge.transpose(1, 0, 2)[is_new]
    counts = _counts(triples)
    # A document's summaries are alike, so each is told by its change from that document's first.
    firsts, others = _firsts(is_new)
    changes = counts[others] - counts[np.repeat(firsts, is_new.sum(1) - 1)]
    return {
        "repeats": _bytes(repeats.T),
        "firsts": _bytes(counts[firsts].T),
        "changes": _bytes(np.where(changes < 0, -2 * changes - 1, 2 * changes).T),
        "others": triples[counts[:, 0] == 0].T,
    }


def _unpacked_rouge(arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    repeats, changes = _joined(arrays["repeats"]), _joined(arrays["changes"]).T
    is_new = repeats == 0  # [documents, runs]
    counts = np.repeat(_joined(arrays["firsts"]).T, is_new.sum(1), axis=0)
    counts[_firsts(is_new)[1]] += np.where(changes % 2, -(changes + 1) // 2, changes // 2)
    triples = _f1(counts)
    triples[counts[:, 0] == 0] = arrays["others"].T
    rouge = np.zeros((*repeats.shape, 3))
    rouge[is_new] = triples
    sources = np.where(is_new, np.arange(repeats.shape[1]), repeats - 1)
    return rouge[np.arange(len(rouge)), sources.T]


def _firsts(is_new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places among the kept triples of those of the first run, and of the others."""
    runs = is_new.nonzero()[1]
    return np.flatnonzero(runs == 0), np.flatnonzero(runs)


def _f1(counts: np.ndarray) -> np.ndarray:
    """From [n, 4]: both texts' words, unigram hits, bigram hits, and the hits ROUGE-L lacks."""
    words, unigrams, bigrams, lost = counts.T
    hits = np.stack([unigrams, bigrams, unigrams - lost], axis=1)
    return 200 * hits / np.maximum(words[:, None] - [0, 2, 0], 1)


def _counts(triples: np.ndarray) -> np.ndarray:
    """Counts from which `_f1` gives each triple to the last bit, or zeros where there are none.

    The exact backend's scores against one reference have them, unless the texts are very long.
    """
    counts, left = np.zeros((len(triples), 4), np.int64), np.arange(len(triples))
    rouge1 = triples[:, 0]
    for words in range(1, _MOST_WORDS):
        near = np.flatnonzero(200 * np.rint(rouge1 * (words / 200)) / words == rouge1)
        own = triples[left[near]]
        hits = np.rint(own * np.maximum([words, words - 2, words], 1) / 200).astype(np.int64)
        tried = np.column_stack([np.full(len(own), words), hits[:, :2], hits[:, 0] - hits[:, 2]])
        fits = (_f1(tried) == own).all(1) & (tried >= 0).all(1)
        if fits.any():
            counts[left[near[fits]]] = tried[fits]
            left, rouge1 = np.delete(left, near[fits]), np.delete(rouge1, near[fits])
    return counts


def _bytes(numbers: np.ndarray) -> np.ndarray:
    """Their lowest bytes, and then as many higher ones as any needs, which compress to little."""
    count = max(-(-int(numbers.max(initial=0)).bit_length() // 8), 1)
    return np.stack([(numbers >> 8 * i) & 255 for i in range(count)]).astype(np.uint8)


def _joined(planes: np.ndarray) -> np.ndarray:
    return np.sum([plane.astype(np.int64) << 8 * i for i, plane in enumerate(planes)], axis=0)
