"""Putting a measured table where people look: files, the terminal and W&B."""

import json
from dataclasses import asdict

from experiments._pipeline import Pipeline
from experiments._results import Record, measure, trials_of
from experiments._tables import Table
from reports._render import as_markdown, as_text
from stas_core._console import notice
from stas_core._files import file_digest, fingerprint, write_json, write_text


def publish(pipeline: Pipeline, table: Table) -> None:
    results, selections = measure(pipeline, table)
    folder = pipeline.settings.output_folder / table.name
    # Removed first and written last, so that it never stands beside another run's files.
    (folder / "results.json").unlink(missing_ok=True)
    write_text(folder / "selections.jsonl", "".join(json.dumps(each) + "\n" for each in selections))
    write_text(folder / "results.md", as_markdown(results))
    results["selections_digest"] = file_digest(folder / "selections.jsonl")
    write_json(folder / "results.json", results)
    print(as_text(results), flush=True)
    notice(f"Wrote results.json, results.md and selections.jsonl in {folder}")
    _log_once(pipeline, table, results)


def _log_once(pipeline: Pipeline, table: Table, results: Record) -> None:
    settings = pipeline.settings
    if settings.wandb.mode == "disabled":
        return
    logged = fingerprint([table.name, results["rows"], asdict(settings.wandb)])
    marker = settings.output_folder / "wandb" / "logged" / logged
    if marker.exists():
        return
    from reports._wandb import log_results

    if log_results(settings.flat(), results, trials_of(pipeline, table)):
        write_text(marker, "")
