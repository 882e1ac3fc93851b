"""index.html: all of an output folder's results on one page that needs no other file."""

from collections.abc import Iterator, Sequence

from reports.canvas import Plot
from reports.claims import claim_blocks, tallies
from reports.figures import drawn, plots_of
from reports.html import (
    Folded,
    Gallery,
    Heading,
    Image,
    Links,
    Part,
    Section,
    Shaded,
    ShadedText,
    Small,
    Terms,
    report_page,
)
from reports.layouts import constants, tables
from reports.origin import commands, provenance, settings, table_command
from reports.page import Alert, Notes
from reports.pages import (
    alerts,
    example_pages,
    reading_notes,
    table_notes,
    told_apart,
    unavailable,
)
from reports.scale import is_users_table, scale_notes, short_scale, with_holders
from reports.stored import Experiment, Record

TITLE = "Reproduction report"
_GALLERIES = {"sweep": "Sweeps on validation", "training": "Loss curves"}
_OUR_ANCHORS = ("verdicts", *_GALLERIES, "provenance")
_ELSEWHERE = {"figure4": "Figure 4", "examples": "Examples with their attention"}
Drawn = list[tuple[Experiment, Plot]]


def index_page(experiments: Sequence[Experiment], problems: Sequence[str] = ()) -> str:
    """`problems` say why something in the folder is not shown."""
    named = told_apart(experiments)
    results = [each.results for each in named]
    figures = [(each, plot) for each in experiments for plot in drawn(each)]
    sections, last = [Section("verdicts", "Claims and verdicts", _verdicts(results))], []
    for number, (each, own) in enumerate(zip(experiments, results, strict=True)):
        name = own["experiment"] + ("-table" if own["experiment"] in _OUR_ANCHORS else "")
        if own["kind"] == "examples":
            last.append(Section(name, own["title"], _examples(each, number)))
        else:
            sections.append(Section(name, own["title"], _tables(each, figures)))
    for name, title in _GALLERIES.items():
        if shown := _without_repeats([pair for pair in figures if pair[1].section == name]):
            sections.append(Section(name, title, _galleries(shown, named)))
    sections += last
    sections.append(
        Section("provenance", "Provenance", _provenance(experiments, results, len(figures)))
    )
    links = Links([section.name for section in sections])
    return report_page(TITLE, [*alerts(results), *map(Alert, problems), links, *sections])


def _verdicts(results: Sequence[Record]) -> list[Part]:
    return [
        Small(with_holders(results, lambda each: [short_scale(each)])),
        Notes(tallies(results)),
        *(claim_blocks(results) or [Notes(["These results test no claim."])]),
        Notes(scale_notes(results), "The scale and data that they rest on"),
        reading_notes(results),
    ]


def _tables(experiment: Experiment, figures: Drawn) -> list[Part]:
    results = experiment.results
    last = tables(results, with_validation=False)
    earlier = [each for each in tables(results, with_validation=True) if each not in last]
    own = [(each, plot) for each, plot in figures if each is experiment and plot.section == "table"]
    return [
        _scale(results),
        *last,
        _gallery(own),
        table_notes(results),
        unavailable(results),
        Folded("Validation figures and tuned constants", [*earlier, *constants(results)]),
        _commands(results),
    ]


def _examples(experiment: Experiment, number: int) -> list[Part]:
    parts: list[Part] = [_scale(experiment.results)]
    if not experiment.examples:
        parts.append(Notes(["The articles are in examples.json, which is not here."]))
    for index, page in enumerate(example_pages(experiment)):
        shaded = _shaded(experiment.examples[index], f"e{number}-{index}")
        parts.append(Folded(page.title, [*page.blocks, *shaded], is_open=index == 0))
    return [*parts, unavailable(experiment.results), _commands(experiment.results)]


def _shaded(example: Record, name: str) -> list[Part]:
    if (stas := example.get("stas")) is None:
        return []
    sentences, attention = example["sentences"], list(_joined(stas["attention"]))
    unread = len(sentences) - len(stas["scores"])
    scores = [*stas["scores"], *[None] * unread]
    return [
        Heading(f"The article's {len(sentences)} sentences, as STAS sees them"),
        *([Small([f"It did not read the last {unread}, in grey."])] if unread else []),
        Shaded(ShadedText("", [], sentences, [0], scores, stas["selected"], attention), name),
    ]


def _joined(windows: Sequence[list[list[float]]]) -> Iterator[dict[int, float]]:
    start = 0
    for matrix in windows:
        yield from (dict(enumerate(row, start)) for row in matrix)
        start += len(matrix)


def _provenance(
    experiments: Sequence[Experiment], results: Sequence[Record], figures: int
) -> list[Part]:
    parts: list[Part] = []
    for own in results:
        every = Folded("Every setting", [Terms(list(settings(own).items()))])
        commit = own["commit"] or "unknown"
        commit = commit[:12] + (", edited" if commit.endswith("-dirty") else "")
        title = f"{own['experiment']}: commit {commit}"
        parts.append(Folded(title, [Terms(provenance(own)), every]))
    return [*parts, *_missing(experiments, figures)]


def _missing(experiments: Sequence[Experiment], figures: int) -> list[Part]:
    """What a reader might look for in vain, with the command that adds it."""
    results, wanted = [each.results for each in experiments], []
    names = {each["experiment"] for each in results}
    papers = (each for each in results if not is_users_table(each))
    if news := [each for each in papers if each["kind"] not in ("fiction", "beyond")]:
        lacking = [name for name in _ELSEWHERE if name not in names]
        wanted += [(_ELSEWHERE[name], table_command(news[0], name)) for name in lacking]
    if figures < sum(len(plots_of(each)) for each in experiments):
        wanted.append(("The figures", "python -m experiments.report DIR"))
    return [Heading("Not in this report"), Terms(wanted, is_code=True)] if wanted else []


def _scale(results: Record) -> Small:
    is_partial = "rows" in results["typed"]
    text = short_scale(results) + (" Only some of its rows were run." if is_partial else "")
    return Small([text])


def _commands(results: Record) -> Folded:
    return Folded("The command for each row", [Terms(commands(results), is_code=True)])


def _without_repeats(figures: Drawn) -> Drawn:
    """Tables share trainings and studies. Of two figures, the one that shows more is kept."""
    kept: Drawn = []
    for pair in sorted(figures, key=lambda pair: -len(pair[1].shows)):
        if not any(pair[1].shows <= other.shows for _, other in kept):
            kept.append(pair)
    return [pair for pair in figures if any(pair is each for each in kept)]


def _galleries(figures: Drawn, named: Sequence[Experiment]) -> list[Part]:
    """Two runs of one experiment have figures that look alike, so then each goes under its name."""
    names = {each.folder: each.results["experiment"] for each in named}
    if all(names[each.folder] == each.results["experiment"] for each, _ in figures):
        return [_gallery(figures)]
    parts: list[Part] = []
    for folder, name in names.items():
        if own := [pair for pair in figures if pair[0].folder == folder]:
            parts += [Heading(name), _gallery(own)]
    return parts


def _gallery(figures: Drawn) -> Gallery:
    paths = ((each.folder / f"{plot.name}.png", plot) for each, plot in figures)
    return Gallery([Image(path.read_bytes(), plot.description) for path, plot in paths])
