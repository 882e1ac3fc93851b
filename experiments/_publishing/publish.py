"""Putting a measured table where people look: its folder, the terminal, the report and W&B."""

from collections.abc import Sequence

from experiments._measuring.column import Column
from experiments._measuring.details import curves_of, studies_of
from experiments._publishing.selections import write_selections
from experiments._systems.base import Record
from experiments._tracking.tables import track
from reports.figures import remove_outdated
from reports.output import output_lock, refresh_index, remove_index, remove_tables, write_reports
from reports.pages import results_page
from reports.stored import RESULTS, Experiment, write_details
from stas_core.console import notice
from stas_core.files import write_json


def publish(results: Record, columns: Sequence[Column], examples: Sequence[Record] = ()) -> None:
    assert columns[0].pipeline is not None
    settings = columns[0].pipeline.settings
    folder = settings.output_folder / results["experiment"]
    details = {
        "studies": studies_of(results, columns),
        "curves": curves_of(columns),
    }
    if results["kind"] == "examples":
        details["examples"] = list(examples)
    experiment = Experiment(folder, results, **details)
    with output_lock(settings.output_folder):
        # Nothing of the last run may stand beside this one's, and a failed drawing loses no result.
        (folder / RESULTS).unlink(missing_ok=True)
        remove_tables(experiment)
        remove_index(folder)
        results["selections_digest"] = write_selections(folder, columns)
        results["details"] = write_details(folder, details)
        remove_outdated(experiment)
        write_json(folder / RESULTS, results)
        write_reports(experiment, with_figures=settings.figures)
        index = refresh_index(settings.output_folder, with_figures=settings.figures)
    print(results_page(experiment).as_text(), flush=True)
    notice(f"Wrote {RESULTS} and the tables in {folder}. The report is {index}")
    track(settings, experiment, columns)
