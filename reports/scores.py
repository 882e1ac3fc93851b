"""Each document's scores, beside the results.json that vouches for them. None holds any text.

For each corpus and split, a few numbered files hold the scores, and one more names the documents.
That one is JSON with a `format`, the documents' `ids` and the hashes of their `contents`, in order.
Results of format 1 have only selections.jsonl.
"""

import json
import lzma
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluation.measured import Measured
from evaluation.scoring import METRICS
from reports.packing import packed, unpacked
from reports.stored import FORMAT, REMEDY, RESULTS, SELECTIONS, Experiment, Record, check_format
from stas_core import UserError
from stas_core.files import atomic_file, file_digest

Place = tuple[str, str]  # dataset, split
RowKey = tuple[str, str, str]  # dataset, split, row
_IN_A_FILE = 150_000  # of seeds × documents, at under 3 bytes each: small enough to commit
_PLACE = "(cnndm|nyt|fiction|own)-(validation|test)"
_SCORES = re.compile(rf"scores-{_PLACE}-\d+\.npz")
_DOCUMENTS = re.compile(rf"documents-{_PLACE}\.json\.xz")


@dataclass(frozen=True)
class Documents:
    ids: tuple[str, ...]
    contents: tuple[str, ...] = ()  # a hash of each one's words, if the run recorded them


class _Line(NamedTuple):
    seed: int | None
    content: str
    scores: list[float]


Outcomes = dict[RowKey, tuple[Documents, Measured]]


def write_scores(
    folder: Path, place: Place, documents: Documents, rows: Mapping[str, Measured]
) -> dict[str, str]:
    """Returns the files' checksums, by their names."""
    listed = {"format": FORMAT, "ids": documents.ids, "contents": documents.contents}
    files = {_documents_name(place): lzma.compress(json.dumps(listed).encode())}
    step = max(_IN_A_FILE // sum(len(row.seeds) for row in rows.values()), 1)
    for number, start in enumerate(range(0, len(documents.ids), step), 1):
        part = {name: row.on(slice(start, start + step)) for name, row in rows.items()}
        files[_scores_name(place, number)] = packed(part)
    for name, content in files.items():
        with atomic_file(folder / name) as file:
            file.write(content)
    return {name: file_digest(folder / name) for name in files}


def score_files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*-*"))
    return [
        path for path in paths if _SCORES.fullmatch(path.name) or _DOCUMENTS.fullmatch(path.name)
    ]


def read_scores(experiment: Experiment) -> dict[Place, dict[str, Measured]] | None:
    """None if the run wrote no such files, or none was handed on."""
    folder, checksums = experiment.folder, experiment.results.get("scores", {})
    names = list(filter(_SCORES.fullmatch, checksums))
    if not any((folder / name).exists() for name in names):
        return None
    scores = {}
    for place in dict.fromkeys(key[:2] for key in measured_rows(experiment.results)):
        count = sum(name.startswith("scores-{}-{}-".format(*place)) for name in names)
        paths = [folder / _scores_name(place, n) for n in range(1, max(count, 1) + 1)]
        parts = [unpacked(_vouched(path, checksums)) for path in paths]
        scores[place] = {row: Measured.joined([part[row] for part in parts]) for row in parts[0]}
    return scores


def read_outcomes(experiment: Experiment) -> Outcomes | None:
    """Each measured row's documents and scores, or None if they were not handed on."""
    folder, rows = experiment.folder, measured_rows(experiment.results)
    if scores := read_scores(experiment):
        documents = {place: _read_documents(experiment, place) for place in scores}
        outcomes = {(*p, k): (documents[p], row) for p in scores for k, row in scores[p].items()}
        source = f"what {folder} holds for each document"
    elif (folder / SELECTIONS).exists():
        outcomes, source = _read_selections(folder / SELECTIONS), str(folder / SELECTIONS)
    else:
        return None
    for key, row in rows.items():
        if key not in outcomes or not _adds_up(outcomes[key][1], row):
            raise UserError(f"{source} does not add up to the figures of row {row['id']}. {REMEDY}")
    return outcomes


def measured_rows(results: Record) -> dict[RowKey, Record]:
    rows = (row for row in results["rows"] if row["status"] == "measured")
    return {(row["dataset"], row["split"], row["id"]): row for row in rows}


def _scores_name(place: Place, number: int) -> str:
    return "scores-{}-{}-{}.npz".format(*place, number)


def _documents_name(place: Place) -> str:
    return "documents-{}-{}.json.xz".format(*place)


def _vouched(path: Path, checksums: Mapping[str, str]) -> Path:
    if not path.exists():
        raise UserError(f"{path} is missing, and each document's scores need it. {REMEDY}")
    if file_digest(path) != checksums.get(path.name):
        raise UserError(
            f"{path} is damaged, or comes from a different run than the {RESULTS} beside it. "
            f"{REMEDY}"
        )
    return path


def _read_documents(experiment: Experiment, place: Place) -> Documents:
    """Tables on one split have the same file, so a neighbour's copy will do."""
    checksums, path = experiment.results["scores"], experiment.folder / _documents_name(place)
    if not path.exists():
        copies = sorted(experiment.folder.resolve().parent.glob(f"*/{path.name}"))
        path = next((each for each in copies if file_digest(each) == checksums[path.name]), path)
    listed = json.loads(lzma.decompress(_vouched(path, checksums).read_bytes()))
    check_format(path, listed["format"], FORMAT)
    return Documents(tuple(listed["ids"]), tuple(listed["contents"]))


def _read_selections(path: Path) -> Outcomes:
    """It leaves out a row whose seeds are not all of the same documents."""
    lines: dict[RowKey, dict[str, list[_Line]]] = {}  # by document, one for each seed
    with path.open("rb") as file:
        for number, text in enumerate(file, 1):
            try:
                line = json.loads(text)
                row = lines.setdefault((line["dataset"], line["split"], line["row"]), {})
                scores = [float(line[metric]) for metric in METRICS]
                row.setdefault(line["id"], []).append(
                    _Line(line["seed"], line.get("content", ""), scores)
                )
            except (ValueError, KeyError, TypeError):
                raise UserError(f"{path}, line {number}, is damaged. {REMEDY}") from None
    outcomes = {}
    for key, row in lines.items():
        seeds = {tuple(line.seed for line in own) for own in row.values()}
        if len(seeds) == 1:
            contents = tuple(own[0].content for own in row.values())
            rouge = np.array([[line.scores for line in own] for own in row.values()]).swapaxes(0, 1)
            documents = Documents(tuple(row), contents if all(contents) else ())
            outcomes[key] = documents, Measured(seeds.pop(), rouge)
    return outcomes


def _adds_up(scores: Measured, row: Record) -> bool:
    means, figures = scores.rouge.mean((0, 1)), [row[metric] for metric in METRICS]
    is_whole = scores.rouge.shape[1] == row["documents"]
    return is_whole and np.allclose(means, figures, rtol=0, atol=1e-6)
