"""Two runs side by side: what differs between them, and paired differences where they overlap."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evaluation.measured import Measured, paired_difference
from evaluation.scoring import METRICS
from evaluation.significance import FEWEST_DOCUMENTS
from reports.canvas import Plot, rendered
from reports.claims import shown_verdict, supervised_remark
from reports.conditions import corpus_name, short_scale
from reports.figures import Band, differences_figure
from reports.grids import BLANK, METRIC_NAMES, estimate
from reports.html import Gallery, Image, Part, Section, report_page
from reports.origin import code_and_data, settings
from reports.output import is_html
from reports.page import Alert, Block, Grid, Notes, Page
from reports.pages import told_apart
from reports.scores import Outcomes, RowKey, measured_rows, read_outcomes
from reports.stored import (
    SUPERVISED,
    Experiment,
    Record,
    read_experiments,
    readable,
    supervised_in,
)
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import write_text
from stas_core.settings import flatten

_TITLE = "Comparison"
_METHOD = (
    "Each figure is measured, as F1 × 100, on the documents that both runs scored. Brackets are "
    "95% intervals over those documents, and over the seeds of a row that has several. They are "
    "not corrected for the number of rows. Two trainings of one seed each may differ by chance."
)


@dataclass(frozen=True)
class Side:
    results: Record
    outcomes: Outcomes | None  # None without each document's scores

    @property
    def measured(self) -> dict[RowKey, Record]:
        return measured_rows(self.results)


class Comparison:
    """Of one experiment in runs A and B."""

    def __init__(self, a: Side, b: Side) -> None:
        self._a, self._b = a, b
        self._warnings = [*_signature_warnings(a.results, b.results)]
        self._warnings += _data_warnings(a.results, b.results)
        self._paired: dict[str, list[Record]] = {}  # by the name of the dataset and split
        self._unpaired: list[list[str]] = []
        for key in (key for key in a.measured if key in b.measured):
            self._compare(key)

    def page(self) -> Page:
        a, b = self._a.results, self._b.results
        header = ["System", "Split", "A R-1", "Documents", "B R-1", "Documents"]
        blocks: list[Block] = [
            *map(Alert, dict.fromkeys(self._warnings)),
            Notes([f"A: {short_scale(a)}", f"B: {short_scale(b)}"]),
            _changes("Settings that differ", _settings_beside(a, b), _settings_beside(b, a)),
            _changes("Code and data that differ", code_and_data(a), code_and_data(b)),
            *(_paired_grid(where, rows) for where, rows in self._paired.items()),
            Grid("Not paired: each run on its own documents", header, self._unpaired, 2),
            _verdict_changes(a, b),
            Notes([*self._rows_of_one_run(), *([_METHOD] if self._paired else [])]),
        ]
        return Page(" and ".join(dict.fromkeys([a["title"], b["title"]])), blocks)

    def plots(self) -> list[Plot]:
        scales = f"A: {short_scale(self._a.results)} B: {short_scale(self._b.results)}"
        plots = []
        for where, rows in self._paired.items():
            about, bands = f"B − A on {where}", [Band(row["label"], row) for row in rows]
            caption = f"{about}, with 95% intervals over documents and any seeds. {scales}"
            plots.append(Plot(where, about, partial(differences_figure, bands, "B − A", caption)))
        return plots

    def _compare(self, key: RowKey) -> None:
        a, b = self._a.measured[key], self._b.measured[key]
        where = f"{_corpora(self._a.results, self._b.results, key[0])} {key[1]}"
        label = " / ".join(dict.fromkeys([a["label"], b["label"]]))
        common = self._common_scores(key, where)
        if common is None:
            own = [text for r in (a, b) for text in (f"{r['rouge1']:.2f}", f"{r['documents']:,}")]
            self._unpaired.append([label, where, *own])
            return
        first, second = common
        means = {"a": first.rouge[..., 0].mean(), "b": second.rouge[..., 0].mean()}
        self._paired.setdefault(where, []).append(
            {"label": label, "documents": first.rouge.shape[1], **means}
            | paired_difference(second, first)
        )

    def _common_scores(self, key: RowKey, where: str) -> tuple[Measured, Measured] | None:
        """An id may be a line number, so the words decide."""
        if self._a.outcomes is None or self._b.outcomes is None:
            self._warnings.append(
                "Pairing needs both runs' scores-*.npz or selections.jsonl, and one is missing."
            )
            return None
        (a, of_a), (b, of_b) = self._a.outcomes[key], self._b.outcomes[key]
        by_content = bool(a.contents and b.contents)
        if not by_content and _fingerprint(self._a, key) != _fingerprint(self._b, key):
            self._warnings.append(
                f"On {where}, ids alone pair the documents, as a run did not record their "
                "contents. If the two corpora differ, the differences mean nothing."
            )
        first, second = (
            {name: i for i, name in enumerate(each.contents if by_content else each.ids)}
            for each in (a, b)
        )
        common = sorted(first.keys() & second.keys())
        if len(common) < 2:
            self._warnings.append(f"On {where}, the runs have under two documents in common.")
            return None
        if len(common) < max(len(first), len(second)):
            self._warnings.append(
                f"On {where}, the runs have {len(common):,} documents in common, of A's "
                f"{len(first):,} and B's {len(second):,}. Only those are compared."
            )
        if len(common) < FEWEST_DOCUMENTS:
            self._warnings.append(
                f"On {where}, so few documents give intervals that may be too narrow."
            )
        return of_a.on([first[n] for n in common]), of_b.on([second[n] for n in common])

    def _rows_of_one_run(self) -> Iterator[str]:
        for name, own, other in (("A", self._a, self._b), ("B", self._b, self._a)):
            places: dict[str, list[str]] = {}
            for row in (row for key, row in own.measured.items() if key not in other.measured):
                where = f"{corpus_name(own.results, row['dataset'])} {row['split']}"
                mark = SUPERVISED if row.get("supervised") else ""
                places.setdefault(where, []).append(row["id"] + mark)
            for where, rows in places.items():
                yield f"Only {name} measured, on {where}: {', '.join(rows)}."


def compare_runs(folders: Sequence[Path], page: Path | None) -> None:
    """Each of the later folders is a B to the first one's A."""
    first, *others = ((folder, _by_name(folder)) for folder in folders)
    with readable(*folders):
        pairs = [_compare(*first, *other) for other in others]
        if page is None:
            print(_as_page(pairs).as_text())
            return
        text = _as_html(pairs) if is_html(page) else _as_page(pairs).as_markdown()
    write_text(page, text)
    notice(f"Wrote {page}")


def _as_page(pairs: Sequence[tuple[Notes, list[Comparison]]]) -> Page:
    parts: list[Block] = []
    for notes, comparisons in pairs:
        parts += [notes, *(each.page() for each in comparisons)]
    return Page(_TITLE, parts)


def _as_html(pairs: Sequence[tuple[Notes, list[Comparison]]]) -> str:
    parts: list[Part] = []
    for notes, comparisons in pairs:
        parts.append(notes)
        for each in comparisons:
            images = [Image(rendered(plot)["png"], plot.description) for plot in each.plots()]
            page = each.page()
            parts.append(Section(f"part-{len(parts)}", page.title, [*page.blocks, Gallery(images)]))
    return report_page(_TITLE, parts)


def _by_name(folder: Path) -> dict[str, Experiment]:
    experiments = read_experiments(folder)
    with readable(folder):
        return {each.results["experiment"]: each for each in told_apart(experiments)}


def _compare(
    a: Path, in_a: dict[str, Experiment], b: Path, in_b: dict[str, Experiment]
) -> tuple[Notes, list[Comparison]]:
    """Two single experiments are compared whatever they are, by the rows that they share."""
    lines, pairs = [f"A is {a}", f"B is {b}"], [(*in_a.values(), *in_b.values())]
    if len(in_a) > 1 or len(in_b) > 1:
        pairs = [(in_a[name], in_b[name]) for name in in_a if name in in_b]
        for side, own, other in (("A", in_a, in_b), ("B", in_b, in_a)):
            if alone := [name for name in own if name not in other]:
                lines.append(f"Only {side} has {', '.join(alone)}.")
    if not pairs:
        raise UserError(
            f"{a} ({', '.join(in_a)}) and {b} ({', '.join(in_b)}) have no experiment in common. "
            "Run the same one in both, or give one experiment's folder from each."
        )
    return Notes(lines, is_wrapped=False), [Comparison(*map(_side, pair)) for pair in pairs]


def _side(experiment: Experiment) -> Side:
    with readable(experiment.folder):
        return Side(experiment.results, read_outcomes(experiment))


def _paired_grid(where: str, rows: Sequence[Record]) -> Grid:
    cells = [
        [row["label"], f"{row['documents']:,}", f"{row['a']:.2f}", f"{row['b']:.2f}"]
        + [estimate(row, metric, "+", digits=2) for metric in METRICS]
        for row in rows
    ]
    differences = [f"B − A {name}" for name in METRIC_NAMES.values()]
    header = ["System", "Documents", "A R-1", "B R-1", *differences]
    return Grid(f"Paired differences on {where}", header, cells)


def _settings_beside(own: Record, other: Record) -> dict[str, str]:
    """Without those that the other run's release lacked, unless this run's user gave them."""
    newer = flatten(own["config"]).keys() - flatten(other["config"]).keys() - own["typed"].keys()
    return {key: value for key, value in settings(own).items() if key not in newer}


def _changes(title: str, a: Mapping[str, str], b: Mapping[str, str]) -> Grid:
    rows = [[key, a.get(key, BLANK), b.get(key, BLANK)] for key in {**a, **b}]
    return Grid(title, ["", "A", "B"], [row for row in rows if row[1] != row[2]], text_columns=3)


def _verdict_changes(a: Record, b: Record) -> Grid:
    """On the claims that both runs test."""

    def by_name(results: Record) -> dict[tuple[str, ...], Record]:
        return {(c["text"], c["id"], c["dataset"], c["split"]): c for c in results["claims"]}

    rows, in_b = [], by_name(b)
    for (text, name, dataset, split), first in by_name(a).items():
        second = in_b.get((text, name, dataset, split))
        if second and first["verdict"] != second["verdict"]:
            mark = supervised_remark([*supervised_in(a, first), *supervised_in(b, second)])
            remarks = "; ".join([f"{name}, {dataset} {split}", *mark])
            rows.append([f"{text} ({remarks})", shown_verdict(a, first), shown_verdict(b, second)])
    return Grid("Verdicts that differ", ["", "Verdict A", "Verdict B"], rows, text_columns=3)


def _corpora(a: Record, b: Record, dataset: str) -> str:
    return " / ".join(dict.fromkeys(corpus_name(each, dataset) for each in (a, b)))


def _fingerprint(side: Side, key: RowKey) -> str:
    return side.results["data"][key[0]]["splits"][key[1]]["fingerprint"]


def _signature_warnings(a: Record, b: Record) -> Iterator[str]:
    if a["signature"] != b["signature"]:
        yield (
            "The ROUGE signatures differ, so a difference may come from the metric alone. "
            f"A: {a['signature']} B: {b['signature']}"
        )


def _data_warnings(a: Record, b: Record) -> Iterator[str]:
    if a["data"].keys() != b["data"].keys():
        corpora = [" and ".join(corpus_name(r, name) for name in r["data"]) for r in (a, b)]
        yield "The data differ: A ran on {}, and B on {}.".format(*corpora)
    for dataset in (dataset for dataset in a["data"] if dataset in b["data"]):
        first, second = a["data"][dataset]["splits"], b["data"][dataset]["splits"]
        shared = (split for split in first if split in second)
        if splits := [s for s in shared if first[s]["fingerprint"] != second[s]["fingerprint"]]:
            yield (
                f"The data differ in {_corpora(a, b, dataset)} {', '.join(splits)}: another "
                "corpus, sample or text processing."
            )
