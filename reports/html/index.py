"""index.html: all of an output folder's results on one page that needs no other file."""

from collections.abc import Iterator, Sequence

from reports.canvas import Plot
from reports.claims import claim_blocks, tallies
from reports.figures import drawn, plots_of
from reports.grids import constants_grid
from reports.html.blocks import blocks, folded, gallery, report, section, terms
from reports.html.document import escaped
from reports.html.shaded_page import STATUS, ShadedText, shaded_text
from reports.origin import commands, provenance, settings, table_command
from reports.page import Alert, Notes
from reports.pages import (
    alerts,
    example_pages,
    reading_notes,
    table_notes,
    tables,
    told_apart,
    unavailable,
)
from reports.scale import scale_notes, short_scale, with_holders
from reports.stored import Experiment, Record

TITLE = "Reproduction report"
_GALLERIES = {"sweep": "The sweep over γ and iterations", "training": "Loss curves"}
_ELSEWHERE = {"figure4": "Figure 4", "examples": "Examples with their attention"}
Drawn = list[tuple[Experiment, Plot]]


def index_page(experiments: Sequence[Experiment], problems: Sequence[str] = ()) -> str:
    """`problems` say why something in the folder is not shown."""
    named = told_apart(experiments)
    results = [each.results for each in named]
    figures = [(each, plot) for each in experiments for plot in drawn(each)]
    sections = {"verdicts": ("Claims and verdicts", _verdicts(results))}
    last = {}
    for number, (each, own) in enumerate(zip(experiments, named, strict=True)):
        name, title = own.results["experiment"], own.results["title"]
        if own.results["kind"] == "examples":
            last[name] = (title, _examples(each, number))
        else:
            sections[name] = (title, _tables(each, figures))
    for name, title in _GALLERIES.items():
        if shown := _without_repeats([pair for pair in figures if pair[1].section == name]):
            sections[name] = (title, _galleries(shown, named))
    sections |= last
    sections["provenance"] = ("Provenance", _provenance(experiments, results, len(figures)))
    links = "".join(f'<a href="#{escaped(name)}">{escaped(name)}</a>' for name in sections)
    texts = [section(name, title, parts) for name, (title, parts) in sections.items()]
    warnings = blocks([*alerts(results), *map(Alert, problems)])
    return report(TITLE, [warnings, f"<nav>{links}</nav>", *texts])


def _verdicts(results: Sequence[Record]) -> list[str]:
    scales = with_holders(results, lambda each: [short_scale(each)])
    claims = claim_blocks(results) or [Notes(["These results test no claim."])]
    return [
        f'<p class="small">{"<br>".join(map(escaped, scales))}</p>',
        blocks([Notes(tallies(results)), *claims]),
        blocks([Notes(scale_notes(results), "The scale and data that they rest on")]),
        blocks([reading_notes(results)]),
    ]


def _tables(experiment: Experiment, figures: Drawn) -> list[str]:
    results = experiment.results
    last = tables(results, with_validation=False)
    earlier = [each for each in tables(results, with_validation=True) if each not in last]
    if results["kind"] == "scores":
        earlier += [constants_grid(results, dataset) for dataset in results["data"]]
    own = [(each, plot) for each, plot in figures if each is experiment and plot.section == "table"]
    return [
        _scale(results),
        blocks(last),
        _gallery(own),
        blocks([table_notes(results), unavailable(results)]),
        folded("Validation figures and tuned constants", blocks(earlier)),
        _commands(results),
    ]


def _examples(experiment: Experiment, number: int) -> list[str]:
    parts = [_scale(experiment.results)]
    if not experiment.examples:
        parts.append(blocks([Notes(["The articles are in examples.json, which is not here."])]))
    for index, page in enumerate(example_pages(experiment)):
        shaded = _shaded(experiment.examples[index], f"e{number}-{index}")
        parts.append(folded(page.title, blocks(page.blocks) + shaded, is_open=index == 0))
    return [*parts, blocks([unavailable(experiment.results)]), _commands(experiment.results)]


def _shaded(example: Record, name: str) -> str:
    if (stas := example["stas"]) is None:
        return ""
    sentences, attention = example["sentences"], list(_joined(stas["attention"]))
    unread = len(sentences) - len(stas["scores"])
    scores = [*stas["scores"], *[None] * unread]
    text = ShadedText("", [], sentences, [0], scores, stas["selected"], attention)
    note = f'<p class="small">It did not read the last {unread}, in grey.</p>' if unread else ""
    return (
        f"\n<h3>The article's {len(sentences)} sentences, as STAS sees them</h3>\n{note}"
        f"<article>\n{shaded_text(text, name)}{STATUS}</article>"
    )


def _joined(windows: Sequence[list[list[float]]]) -> Iterator[dict[int, float]]:
    start = 0
    for matrix in windows:
        yield from (dict(enumerate(row, start)) for row in matrix)
        start += len(matrix)


def _provenance(
    experiments: Sequence[Experiment], results: Sequence[Record], figures: int
) -> list[str]:
    parts = []
    for own in results:
        facts = terms(provenance(own))
        every = folded("Every setting", terms(settings(own).items()))
        commit = own["commit"] or "unknown"
        commit = commit[:12] + (", edited" if commit.endswith("-dirty") else "")
        parts.append(folded(f"{own['experiment']}: commit {commit}", f"{facts}\n{every}"))
    return [*parts, _missing(experiments, figures)]


def _missing(experiments: Sequence[Experiment], figures: int) -> str:
    """What a reader might look for in vain, with the command that adds it."""
    results, wanted = [each.results for each in experiments], []
    names = {each["experiment"] for each in results}
    if news := [each for each in results if each["kind"] not in ("fiction", "beyond")]:
        lacking = [name for name in _ELSEWHERE if name not in names]
        wanted += [(_ELSEWHERE[name], table_command(news[0], name)) for name in lacking]
    if figures < sum(len(plots_of(each)) for each in experiments):
        wanted.append(("The figures", "python -m experiments.report DIR"))
    return f"<h3>Not in this report</h3>\n{terms(wanted, is_code=True)}" if wanted else ""


def _scale(results: Record) -> str:
    is_partial = "rows" in results["typed"]
    text = short_scale(results) + (" Only some of its rows were run." if is_partial else "")
    return f'<p class="small">{escaped(text)}</p>'


def _commands(results: Record) -> str:
    return folded("The command for each row", terms(commands(results), is_code=True))


def _without_repeats(figures: Drawn) -> Drawn:
    """Tables share trainings and studies. Of two figures, the one that shows more is kept."""
    kept: Drawn = []
    for pair in sorted(figures, key=lambda pair: -len(pair[1].shows)):
        if not any(pair[1].shows <= other.shows for _, other in kept):
            kept.append(pair)
    return [pair for pair in figures if any(pair is each for each in kept)]


def _galleries(figures: Drawn, named: Sequence[Experiment]) -> list[str]:
    """Two runs of one experiment have figures that look alike, so then each goes under its name."""
    names = {each.folder: each.results["experiment"] for each in named}
    if all(names[each.folder] == each.results["experiment"] for each, _ in figures):
        return [_gallery(figures)]
    own = {name: [p for p in figures if p[0].folder == folder] for folder, name in names.items()}
    return [f"<h3>{escaped(name)}</h3>\n{_gallery(own[name])}" for name in own if own[name]]


def _gallery(figures: Drawn) -> str:
    return gallery(
        [
            ((each.folder / f"{plot.name}.png").read_bytes(), plot.description)
            for each, plot in figures
        ]
    )
