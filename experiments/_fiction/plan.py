"""The stages of a run on stories, and which of them are cached."""

from experiments._costs.plan import Plan
from experiments._fiction.pipeline import FictionPipeline
from experiments._row_source import Unavailable
from reports.page import Grid


def stas_plan(pipeline: FictionPipeline) -> Plan:
    """Only STAS can take long."""
    each = (pipeline.systems(row) for row in pipeline.rows)
    systems = [system for own in each if not isinstance(own, Unavailable) for system in own]
    stages = [stage for system in systems for stage in system.stages(pipeline.reported)]
    return Plan(pipeline.stas_data, [], stages)


def list_stages(pipeline: FictionPipeline) -> None:
    shelf = pipeline.data
    states = {f"Tag {split} stories": shelf.entry(split).is_ready() for split in pipeline.splits}
    is_tagged = all(states.values())
    for row in pipeline.rows:
        if not isinstance(systems := pipeline.systems(row), Unavailable):
            scored = (system.is_scored(split) for system in systems for split in pipeline.reported)
            states[f"Score {row.id}"] = all(scored)
    rows = [[label, "cached" if is_cached else "to do"] for label, is_cached in states.items()]
    print(Grid(f"Fiction: {shelf.corpus.name}", ["Stage", "State"], rows, text_columns=2).as_text())
    plan = stas_plan(pipeline)
    if plan.is_empty:
        return
    if is_tagged:
        plan.announce(dry_run=True)
    else:
        print("STAS's cost is estimated once the stories are tagged, as by fiction.stas=false.")
