"""Putting a measured table in its folder, the terminal and the report. No earlier row is lost."""

import json
import re
import shutil
import time
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evaluation.scoring import METRICS
from experiments.methods.base import Record
from experiments.runner.column import Column
from reports.figures import remove_outdated
from reports.output import output_lock, refresh_index, remove_index, remove_tables, write_reports
from reports.pages import results_page
from reports.scores import Documents, score_files, write_scores
from reports.stored import RESULTS, SELECTIONS, Experiment, read_experiment, write_details
from stas_core import Document, UserError
from stas_core.console import notice
from stas_core.files import atomic_file, file_digest, fingerprint, write_json

_STORED = (SELECTIONS, "trials.json", "curves.json", "examples.json", RESULTS)
_NOT_WORDS = re.compile(r"-[lr][rsc]b-|[\W_]")  # PTB's names of brackets, and all punctuation


def publish(
    results: Record, details: dict[str, list[Record]], columns: Sequence[Column]
) -> Experiment:
    """Fewer rows of a stored table go to `rows`. What else they would replace goes to `earlier`."""
    settings, name = columns[0].pipeline.settings, results["experiment"]
    output, new = settings.output_folder, _figures(results)
    with output_lock(output):
        stored = _stored_figures(output / name)
        if settings.rows and stored is not None and new < stored:
            notice(f"{output / name} already has these rows and more, so it is not overwritten.")
            output = output / "rows"
            stored = _stored_figures(output / name)
        experiment = Experiment(output / name, results, **details)
        if stored is None or not stored <= new:
            _keep_earlier(experiment.folder, (stored or set()) - new)
        _write(experiment, results, details, columns)
        write_reports(experiment, with_figures=settings.figures)
        index = refresh_index(output, with_figures=settings.figures)
    print(results_page(experiment).as_text(), flush=True)
    notice(f"Wrote {RESULTS} and the tables in {experiment.folder}. The report is {index}")
    return experiment


def _figures(results: Mapping[str, Any]) -> set[tuple[object, ...]]:
    """Each measured row, with the documents and the ROUGE that its figures are of."""
    return {
        (
            *(row[key] for key in ("id", "dataset", "split", "signature", *METRICS)),
            results["data"][row["dataset"]]["splits"][row["split"]]["fingerprint"],
            len(row["seeds"]),
        )
        for row in results["rows"]
        if row["status"] == "measured"
    }


def _stored_figures(folder: Path) -> set[tuple[object, ...]] | None:
    """None if the results there are damaged, of a newer format, or another program's."""
    if not (folder / RESULTS).exists():
        return set()
    try:
        return _figures(read_experiment(folder).results)
    except (UserError, LookupError, TypeError):
        return None


def _keep_earlier(folder: Path, figures: set[tuple[object, ...]]) -> None:
    """`figures` are those that would be lost, if they could be read."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (stamp if n == 1 else f"{stamp}-{n}" for n in range(1, 10**6))
    places = (folder.parent / "earlier" / each / folder.name for each in names)
    aside = next(place for place in places if not place.exists())
    for path in filter(Path.is_file, [*score_files(folder), *(folder / n for n in _STORED)]):
        with atomic_file(aside / path.name) as copy, path.open("rb") as original:
            shutil.copyfileobj(original, copy)
    lost = ", ".join(sorted({str(row[0]) for row in figures}))
    what = f"other figures for {lost}" if lost else "results that this release cannot read"
    notice(f"{folder} held {what}. They are kept in {aside}")


def _write(
    experiment: Experiment, results: Record, details: Any, columns: Sequence[Column]
) -> None:
    """Nothing of the last run may stand beside this one's, and a failed drawing loses no result."""
    folder = experiment.folder
    (folder / RESULTS).unlink(missing_ok=True)
    remove_tables(experiment)
    remove_index(folder)
    for path in score_files(folder):
        path.unlink()
    results["scores"] = {}
    with atomic_file(folder / SELECTIONS) as file:
        for column in (column for column in columns if column.measured):
            contents = _cached_contents(column)
            lines = (line | {"content": contents[line["id"]]} for line in column.selections())
            file.writelines(f"{json.dumps(line)}\n".encode() for line in lines)
            ids = tuple(document.id for document in column.pipeline.data.documents(column.split))
            documents = Documents(ids, tuple(contents[name] for name in ids))
            place = column.dataset, column.split
            results["scores"] |= write_scores(folder, place, documents, column.measured)
    results["selections_digest"] = file_digest(folder / SELECTIONS)
    results["details"] = write_details(folder, details)
    remove_outdated(experiment)
    write_json(folder / RESULTS, results)


def _cached_contents(column: Column) -> dict[str, str]:
    data = column.pipeline.data
    entry = data.store.entry("contents", version=1, documents=data.entry(column.split).fingerprint)
    return entry.value(lambda: _contents(data.documents(column.split)))


def _contents(documents: Sequence[Document]) -> dict[str, str]:
    """By id, a name for a document's words and its summaries', however they are cased and split."""
    names, copies = {}, Counter[str]()
    for document in documents:
        texts = ["".join(text) for text in (document.sentences, *document.references)]
        words = [_NOT_WORDS.sub("", unicodedata.normalize("NFKC", t).casefold()) for t in texts]
        name = fingerprint(words)[:12]
        copies[name] += 1
        names[document.id] = name if copies[name] == 1 else f"{name}-{copies[name]}"
    return names
