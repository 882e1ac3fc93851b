"""Putting a measured table where people look: files, the terminal and W&B."""

import json
from collections.abc import Sequence

from experiments._column import Column
from experiments._figures import Record
from experiments._tracking.tables import track
from reports._pages import results_page
from reports._plots import write_plots
from stas_core._console import notice
from stas_core._files import atomic_file, file_digest, write_json, write_text


def publish(results: Record, columns: Sequence[Column], examples: Sequence[Record] = ()) -> None:
    assert columns[0].pipeline is not None
    settings = columns[0].pipeline.settings
    folder = settings.output_folder / results["experiment"]
    # Removed first and written last, so that it never stands beside another run's files.
    (folder / "results.json").unlink(missing_ok=True)
    selections = (line for column in columns for line in column.selections())
    with atomic_file(folder / "selections.jsonl") as file:
        file.writelines(f"{json.dumps(each)}\n".encode() for each in selections)
    page = results_page(results, examples)
    write_text(folder / "results.md", page.as_markdown())
    names = ["results.json", "results.md", "selections.jsonl", *write_plots(results, folder)]
    results["selections_digest"] = file_digest(folder / "selections.jsonl")
    write_json(folder / "results.json", results)
    print(page.as_text(), flush=True)
    notice(f"Wrote {', '.join(names)} in {folder}")
    track(settings, results, columns, folder)
