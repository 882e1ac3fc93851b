"""One experiment's results as a page, and several experiments' as one."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from evaluation._rouge import METRICS
from reports._beyond_grids import beyond_blocks
from reports._claim_grids import claim_blocks
from reports._fiction_grids import fiction_blocks
from reports._page import Alert, Block, Notes, Page, Picture
from reports._scale import scale_notes, short_scale
from reports._score_grids import (
    by_column,
    constants_grid,
    differences_grid,
    place,
    position_grids,
    scores_grid,
)

Record = Mapping[str, Any]


def results_page(results: Record, examples: Sequence[Record] = ()) -> Page:
    alert = [Alert(results["warning"])] if results["warning"] else []
    constants = [constants_grid(results, dataset) for dataset in results["data"]]
    blocks = [
        *alert,
        Notes(scale_notes([results])),
        *(_example(results, number, each) for number, each in enumerate(examples, start=1)),
        *_tables(results, "", with_validation=True),
        *(constants if results["kind"] == "scores" else []),
        *claim_blocks([results]),
        Notes(_unavailable(results), is_wrapped=False),
        Notes([*results["notes"], *_footnotes([results])]),
        *alert,
    ]
    return Page(results["title"], blocks)


def verdicts_page(results: Sequence[Record]) -> Page:
    alert = [Alert(warning) for warning in {each["warning"] for each in results} if warning]
    return Page("Verdicts", [*alert, Notes(scale_notes(results)), *claim_blocks(results)])


def joint_page(title: str, results: Sequence[Record], folders: Sequence[str]) -> Page:
    """The verdicts, then each table's last split. `folders` say where each one's plots are."""
    # A folder's name tells two runs of one experiment apart.
    names = [PurePosixPath(folder).name for folder in folders]
    results = [
        {**each, "experiment": name, "title": f"{each['title']} ({name})"}
        if name.startswith(f"{each['experiment']}-")
        else each
        for each, name in zip(results, names, strict=True)
    ]
    tables = [
        Page(
            each["title"],
            [
                Notes([short_scale(each)]),
                *_tables(each, f"{folder}/", with_validation=False),
                Notes([*each["notes"], f"Published figures: {each['source']}."]),
                Notes(_unavailable(each), is_wrapped=False),
            ],
        )
        for each, folder in zip(results, folders, strict=True)
        if each["kind"] != "examples"
    ]
    notes = Notes(_footnotes(results, with_sources=False), "How to read the tables")
    return Page(title, [*verdicts_page(results).blocks, notes, *tables])


def _tables(results: Record, folder: str, *, with_validation: bool) -> list[Block]:
    columns = by_column(results)
    last = {dataset: rows for (dataset, _), rows in columns.items()}  # test, unless it was left out
    if results["kind"] == "examples":
        return []
    if results["kind"] == "fiction":
        return fiction_blocks(results, folder, with_validation=with_validation)
    if results["kind"] == "beyond":
        return beyond_blocks(results, with_validation=with_validation)
    if results["kind"] == "positions":
        grids = [grid for rows in last.values() for grid in position_grids(results, rows)]
        picture = Picture(f"{folder}positions.png", "The share of picks at each position")
        return [picture, *grids] if grids else []
    shown = [
        rows
        for (dataset, _), rows in columns.items()
        if rows is last[dataset] or (with_validation and dataset in results["data"])
    ]
    return [
        *(scores_grid(results, rows) for rows in shown),
        *(differences_grid(results, rows) for rows in last.values()),
    ]


def _example(results: Record, number: int, example: Record) -> Page:
    systems = [
        Notes(
            each["sentences"],
            f"{each['label']}: R-1/2/L {' / '.join(f'{each[m]:.1f}' for m in METRICS)}"
            + (f", sentences {[i + 1 for i in each['selected']]}" if each["selected"] else ""),
        )
        for each in example["systems"]
    ]
    title = f"Article {number} of {place(results, results['rows'][0])}: {example['id']}"
    return Page(title, [Notes(example["gold"], "GOLD"), *systems])


def _unavailable(results: Record) -> list[str]:
    labels: dict[str, list[str]] = {}
    for row in (row for row in results["rows"] if row["status"] == "unavailable"):
        labels.setdefault(row["reason"], []).append(
            row["label"] * (row["dataset"] in results["data"])
        )
    return [
        f"{'; '.join(dict.fromkeys(names))} is unavailable. {reason}" if all(names) else reason
        for reason, names in labels.items()
    ]


def _footnotes(results: Sequence[Record], *, with_sources: bool = True) -> list[str]:
    first = results[0]
    kinds = {each["kind"] for each in results}
    if kinds == {"examples"}:
        return [f"F1 × 100, from each system's first seed. ROUGE signature: {first['signature']}"]
    notes = [
        "ROUGE is F1 × 100. "
        * (kinds != {"positions"})
        + f"Brackets in the tables are {first['interval']['confidence']:.0%} bootstrap "
        "intervals over documents." + f" Published figures: {first['source']}." * with_sources
    ]
    if any(each["models"] for each in results):
        seeds = max(len(row.get("seeds", [])) for each in results for row in each["rows"])
        notes.append(
            "They leave out how trainings differ from seed to seed"
            + (
                f"; a row with a seed SD is a mean of {seeds} seeds."
                if seeds > 1
                else ", and this is one seed."
            )
        )
    if kinds == {"positions"}:
        return notes
    if with_sources and any("ranking" in row.get("seeds", [{}])[0] for row in first["rows"]):
        ties = (
            " Ties is the share of summaries that an earlier position decided between equal scores."
        )
        notes.append(
            "Validation figures of tuned rows are optimistic." + ties * ("scores" in kinds)
        )
    for why in dict.fromkeys(
        data["ungraded"] for each in results for data in each["data"].values()
    ):
        graded = f"A match is within {first['tolerance']} of each published figure, either way."
        notes.append(f"Not graded against the published figures: {why}." if why else graded)
    return notes + [
        f"ROUGE signature: {text}" for text in sorted({r["signature"] for r in results})
    ]
