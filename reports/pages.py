"""One experiment's results as a page, and several experiments' as one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evaluation.scoring import METRICS
from reports.claims import claim_blocks
from reports.conclusion import answers
from reports.conditions import (
    DATASETS,
    is_users_table,
    scale_notes,
    seed_counts,
    short_scale,
    with_holders,
)
from reports.figures import drawn
from reports.forest import DESCRIPTION
from reports.glossary import Glossary
from reports.grids import last_columns, place
from reports.layouts import constants, tables
from reports.learning import learning_blocks
from reports.page import Alert, Block, Notes, Page, Picture
from reports.papers import subjects
from reports.stored import Experiment, Record, intervals, is_bootstrapped

_OPTIMISM = "Validation figures of tuned rows are optimistic."
_TIES = (
    " Ties is the share of summaries in which a tie between sentence scores was broken in favour "
    "of the earlier sentence."
)


def results_page(experiment: Experiment) -> Page:
    results = experiment.results
    grids, rest = tables(results, with_validation=True), constants(results)
    blocks = [
        *alerts([results]),
        Notes(scale_notes([results])),
        *example_pages(experiment),
        *explained(grids, results, glossary := Glossary()),
        *pictures(experiment, experiment.folder),
        *explained(rest, results, glossary),
        *claim_blocks([results]),
        *learning_blocks([results]),
        unavailable(results, with_validation=True),
        Notes([*results["notes"], *_footnotes([results])]),
        *alerts([results]),
    ]
    return Page(results["title"], blocks)


def verdicts_page(results: Sequence[Record]) -> Page:
    return Page("Verdicts", [*alerts(results), Notes(scale_notes(results)), *claim_blocks(results)])


def joint_page(experiments: Sequence[Experiment], place_of_page: Path) -> Page:
    """The verdicts, then each paper's tables on their last split."""
    results, glossary = [each.results for each in told_apart(experiments)], Glossary()
    folders = {id(own): each for own, each in zip(results, experiments, strict=True)}

    def section(own: Record) -> Page:
        blocks = [
            Notes([short_scale(own)]),
            *explained(tables(own, with_validation=False), own, glossary),
            *pictures(folders[id(own)], place_of_page),
            table_notes(own),
            unavailable(own, with_validation=False),
        ]
        return Page(own["title"], blocks)

    sections = [
        Page(f"{subject.title}: tables", list(map(section, shown)))
        for subject in subjects(results)
        if (shown := [own for own in subject.results if own["kind"] != "examples"])
    ]
    learned = [Page("What the models learned", b) for b in [learning_blocks(results)] if b]
    return Page("Results", [verdicts_page(results), *learned, reading_notes(results), *sections])


def markdown_page(
    experiments: Sequence[Experiment], place_of_page: Path, forest: Path | None
) -> Page:
    """The joint page, after the conclusion and the `forest` plot's file."""
    plot = [Picture(Path(os.path.relpath(forest, place_of_page)), DESCRIPTION)] if forest else []
    page = joint_page(experiments, place_of_page)
    return Page(page.title, [conclusion_page(experiments), *plot, *page.blocks])


def conclusion_page(experiments: Sequence[Experiment]) -> Page:
    results = [each.results for each in told_apart(experiments)]
    return Page("Conclusion", [*alerts(results), *(answer.page() for answer in answers(results))])


def explained(blocks: Sequence[Block], results: Record, glossary: Glossary) -> list[Block]:
    """Each followed by what its new terms mean."""
    is_users = is_users_table(results)
    return [each for b in blocks for each in (b, glossary.notes([b], is_users=is_users))]


def told_apart(experiments: Sequence[Experiment]) -> list[Experiment]:
    """A second run of an experiment goes by its folder's name."""
    names = [each.results["experiment"] for each in experiments]
    folders = [each.folder.absolute().name for each in experiments]

    def named(experiment: Experiment, name: str) -> Experiment:
        results = experiment.results
        if folders.count(name) > 1:  # a folder inside its namesake
            name = "/".join(experiment.folder.absolute().parts[-2:])
        if name == results["experiment"] or names.count(results["experiment"]) == 1:
            return experiment
        title = f"{results['title']} ({name})"
        return replace(experiment, results={**results, "experiment": name, "title": title})

    return list(map(named, experiments, folders))


def alerts(results: Sequence[Record]) -> list[Alert]:
    return list(map(Alert, with_holders(results, lambda each: filter(None, [each["warning"]]))))


def pictures(experiment: Experiment, place_of_page: Path) -> list[Picture]:
    """Those that go with its tables."""
    folder = Path(os.path.relpath(experiment.folder, place_of_page))
    plots = [plot for plot in drawn(experiment) if plot.section == "table"]
    return [Picture(folder / f"{plot.name}.png", plot.description) for plot in plots]


def example_pages(experiment: Experiment) -> list[Page]:
    where = place(experiment.results, next(iter(last_columns(experiment.results).values()))[0])
    return [
        Page(
            f"Article {number} of {where}: {example['id']}",
            [Notes(example["gold"], "GOLD"), *map(_summary, example["systems"])],
        )
        for number, example in enumerate(experiment.examples, start=1)
    ]


def _summary(system: Record) -> Notes:
    title = f"{system['label']}: R-1/2/L {' / '.join(f'{system[m]:.1f}' for m in METRICS)}"
    if system["selected"]:
        title += f", sentences {[i + 1 for i in system['selected']]}"
    return Notes(system["sentences"], title)


def table_notes(results: Record) -> Notes:
    return Notes([*results["notes"], *_source(results)])


def reading_notes(results: Sequence[Record]) -> Notes:
    return Notes(_footnotes(results, is_joint=True), "How to read the tables")


def unavailable(results: Record, *, with_validation: bool) -> Notes:
    """A dataset that was not run at all gets one line, without its rows' names."""
    last = [row for rows in last_columns(results).values() for row in rows]
    labels: dict[tuple[str, str], dict[str, None]] = {}
    for row in results["rows"] if with_validation else last:
        if row["status"] == "unavailable":
            absent = "" if row["dataset"] in results["data"] else DATASETS[row["dataset"]]
            labels.setdefault((row["reason"], absent), {})[row["label"]] = None
    lines = [
        f"Not run on {absent}. {reason}"
        if absent
        else f"{'; '.join(names)} {'are' if len(names) > 1 else 'is'} unavailable. {reason}"
        for (reason, absent), names in labels.items()
    ]
    return Notes(lines, is_wrapped=False)


def _source(results: Record) -> list[str]:
    has_one = results["source"] and "own" not in results["data"]
    has_one = has_one and (not is_users_table(results) or _has_published(results))
    return [f"Published figures: {results['source']}."] if has_one else []


def _footnotes(results: Sequence[Record], *, is_joint: bool = False) -> list[str]:
    """A joint page names each table's source below it, and shows no constants."""
    first, kinds = results[0], {each["kind"] for each in results}
    if kinds == {"examples"}:
        scores = "Scores are ROUGE F1 × 100, from each system's first seed."
        return [f"{scores} ROUGE signature: {first['signature']}"]
    opening = [
        *([] if kinds == {"positions"} else ["ROUGE is F1 × 100."]),
        *with_holders(results, lambda each: [f"Brackets in the tables are {intervals(each)}."]),
        *([] if is_joint else _source(first)),
    ]
    notes = [" ".join(opening)]
    if any(each["models"] for each in results):
        seeds = seed_counts(len(row.get("seeds", [])) for each in results for row in each["rows"])
        several = f"; a row with a seed SD is a mean of {seeds} seeds."
        if seeds and not any(map(is_bootstrapped, results)):
            notes.append(f"A row with a standard deviation (seed SD) is a mean of {seeds} seeds.")
        elif not seeds or all(map(is_bootstrapped, results)):
            notes.append(
                "The intervals leave out the variation between training seeds"
                + (several if seeds else ", and only one seed was run.")
            )
    if kinds == {"positions"}:
        return notes
    if not is_joint and any("ranking" in run for r in first["rows"] for run in r.get("seeds", [])):
        notes.append(_OPTIMISM + (_TIES if "scores" in kinds else ""))
    quoting = [each for each in results if not is_users_table(each) or _has_published(each)]
    reasons = (data["ungraded"] for each in quoting for data in each["data"].values())
    graded = f"A match is within {first['tolerance']} of each published figure, either way."
    for why in dict.fromkeys(reasons):
        ungraded = f"Not graded as a match or a miss against the published figures: {why}."
        notes.append(ungraded if why else graded)
    signatures = sorted({each["signature"] for each in results})
    return notes + [f"ROUGE signature: {text}" for text in signatures]


def _has_published(results: Record) -> bool:
    keys = ("published", "published_kl", "published_score")
    return any(row.get(key) for row in results["rows"] for key in keys)
