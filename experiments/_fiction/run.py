"""Running the fiction paper's table, from the plan to the published results."""

from typing import Any

from experiments._config.request import Request
from experiments._fiction.column import FictionColumn
from experiments._fiction.pipeline import FictionPipeline
from experiments._fiction.plan import list_stages, stas_plan
from experiments._measuring.record import results_of, text_cautions
from experiments._publishing.publish import publish
from experiments._row_source import check_outside_rows
from experiments._systems.base import Record
from experiments._tables import Table
from stas_core import UserError

SAMPLE_WARNING = (
    "This ran on the bundled sample of invented, model-written stories and summaries. "
    "It shows the pipeline, not the paper."
)
_UNGRADED = "the paper names neither its stories nor its ROUGE variant"


def run_fiction(request: Request[Any], table: Table, dry_run: bool) -> list[Record]:
    if own := request.settings().data.own:  # this table has no other use for it
        request = request.implying({"data.fiction": own})
    pipeline = FictionPipeline(request, table.rows)
    if not pipeline.rows:
        raise UserError("sweep.trials=0 or fiction.stas=false turns off each of those rows.")
    if dry_run:
        list_stages(pipeline)
        return []
    for split in pipeline.splits:
        pipeline.data.file(split)
    check_outside_rows(pipeline)
    stas_plan(pipeline).announce(dry_run=False)
    table = table.keeping(pipeline.rows)
    columns = [FictionColumn(table, split, pipeline) for split in pipeline.reported]
    results = results_of(
        columns,
        data={"fiction": data_record(pipeline)},
        warning=SAMPLE_WARNING if pipeline.data.corpus.is_sample else None,
        cautions=text_cautions(pipeline),
    )
    results["exhibits"] = columns[-1].exhibits()
    publish(results, columns)
    return [results]


def data_record(pipeline: FictionPipeline) -> Record:
    shelf = pipeline.data
    return {
        "name": shelf.corpus.name,
        **pipeline.origin,
        "layout": shelf.corpus.layout,
        "sample": shelf.corpus.is_sample,
        "word_limit": pipeline.settings.fiction.word_limit,
        "english": shelf.english_entry.recipe["source"],
        "tagger": "stanza" if pipeline.settings.text == "stanza" else "HanTa",
        "splits": {
            split: {
                "documents": len(shelf.file(split)),
                "available": shelf.file(split).available,
                "skipped": shelf.file(split).skipped,
                "fingerprint": shelf.entry(split).fingerprint,
            }
            for split in pipeline.splits
        },
        "ungraded": _UNGRADED,
    }
