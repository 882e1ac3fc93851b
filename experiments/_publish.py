"""Putting a measured table where people look: files, the terminal and W&B."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict

from experiments._figures import Record
from experiments._settings import Settings
from reports._pages import results_page
from reports._plots import write_plots
from stas_core._console import notice
from stas_core._files import atomic_file, file_digest, fingerprint, write_json, write_text


def publish(
    settings: Settings,
    results: Record,
    selections: Iterable[Record],
    trials: Callable[[], list[Record]],
    examples: Sequence[Record] = (),
) -> None:
    folder = settings.output_folder / results["experiment"]
    # Removed first and written last, so that it never stands beside another run's files.
    (folder / "results.json").unlink(missing_ok=True)
    with atomic_file(folder / "selections.jsonl") as file:
        file.writelines(f"{json.dumps(each)}\n".encode() for each in selections)
    page = results_page(results, examples)
    write_text(folder / "results.md", page.as_markdown())
    names = ["results.json", "results.md", "selections.jsonl", *write_plots(results, folder)]
    results["selections_digest"] = file_digest(folder / "selections.jsonl")
    write_json(folder / "results.json", results)
    print(page.as_text(), flush=True)
    notice(f"Wrote {', '.join(names)} in {folder}")
    _log_once(settings, results, trials)


def _log_once(settings: Settings, results: Record, trials: Callable[[], list[Record]]) -> None:
    if settings.wandb.mode == "disabled":
        return
    logged = fingerprint([results["experiment"], results["rows"], asdict(settings.wandb)])
    marker = settings.output_folder / "wandb" / "logged" / logged
    if marker.exists():
        return
    from reports._wandb import log_results

    if log_results(settings.flat(), results, trials()):
        write_text(marker, "")
