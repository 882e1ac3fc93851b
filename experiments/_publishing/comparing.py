"""Matching the experiments of two runs, and writing their comparison."""

from collections.abc import Sequence
from pathlib import Path

from experiments._publishing.reporting import is_html
from experiments._publishing.selections import read_selections
from experiments._publishing.stored import read_experiments, readable
from reports.comparison import Comparison, Side
from reports.experiment import Experiment
from reports.html.blocks import blocks, gallery, report, section
from reports.page import Block, Notes, Page
from reports.pages import told_apart
from reports.plots.canvas import rendered
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import write_text

_TITLE = "Comparison"


def compare(folders: Sequence[Path], page: Path | None) -> None:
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
    parts: list[str] = []
    for notes, comparisons in pairs:
        parts.append(blocks([notes]))
        for each in comparisons:
            figures = [(rendered(plot)["png"], plot.description) for plot in each.plots()]
            page = each.page()
            body = [blocks(page.blocks), gallery(figures)]
            parts.append(section(f"part-{len(parts)}", page.title, body))
    return report(_TITLE, parts)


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
        return Side(experiment.results, read_selections(experiment))
