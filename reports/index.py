"""index.html: all of an output folder's results on one page that needs no other file."""

from collections.abc import Iterator, Sequence

from reports.canvas import Plot
from reports.claims import claim_blocks, method_notes, not_measured
from reports.conclusion import answers
from reports.conditions import is_users_table, scale_notes, short_scale, table_word
from reports.figures import drawn, plots_of
from reports.forest import forest
from reports.glossary import Glossary
from reports.html import (
    Answers,
    Chapter,
    Folded,
    Forest,
    Gallery,
    Heading,
    Image,
    Part,
    Section,
    Shaded,
    ShadedText,
    Small,
    Terms,
    report_page,
)
from reports.layouts import constants, is_detail, tables
from reports.learning import learning_blocks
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
from reports.papers import (
    FICTION,
    NUMBERED,
    OURS,
    STAS,
    YOURS,
    Subject,
    counted,
    families,
    named,
    subjects,
)
from reports.stored import Experiment, Record
from reports.trials import sweeps

TITLE = "Reproduction report"
_OUR_ANCHORS = (
    "conclusion",
    "verdicts",
    "learning",
    "sweep",
    "provenance",
    STAS,
    FICTION,
    OURS,
    YOURS,
)
_IN_VIEW = (*NUMBERED, "scale", "fiction")  # the other built-in experiments start folded
_FEW = 3  # experiments, which are then all in view
Drawn = list[tuple[Experiment, Plot]]


def index_page(experiments: Sequence[Experiment], problems: Sequence[str] = ()) -> str:
    """`problems` say why something in the folder is not shown."""
    apart = told_apart(experiments)
    results, glossary = [each.results for each in apart], Glossary()
    figures = [
        (own, plot) for own, each in zip(apart, experiments, strict=True) for plot in drawn(each)
    ]
    sections = [
        Section("verdicts", "Every claim", _verdicts(results, glossary)),
        Section("learning", "What the models learned", _learned(results)),
        *(
            Section(subject.name, subject.title, _chapters(subject, apart, figures, glossary))
            for subject in subjects(results)
        ),
        Section("sweep", "Sweeps", _sweeps(apart, glossary)),
        Section(
            "provenance", "Training and provenance", _provenance(apart, figures) if apart else []
        ),
    ]
    sections = [section for section in sections if section.parts]
    opening: list[Part] = [*alerts(results), *map(Alert, problems), Answers(answers(results))]
    return report_page(TITLE, [*opening, *sections], {s.name: s.title for s in sections})


def embedded(experiments: Sequence[Experiment]) -> Drawn:
    """The figure files that the page holds. It draws the sweeps and the forest plot itself."""
    every = [(each, plot) for each in experiments for plot in plots_of(each)]
    curves = without_repeats([pair for pair in every if pair[1].section == "training"])
    return [pair for pair in every if pair[1].section == "table"] + curves


def _verdicts(results: Sequence[Record], glossary: Glossary) -> list[Part]:
    if not any(each["claims"] for each in results):
        return []
    groups = forest(results)
    measures = [e.measure for group in groups for panel in group.panels for e in panel.effects]
    return [
        Small(glossary.notes(measures, is_users=False).lines),
        Forest(groups),
        Small([*method_notes(results), *not_measured(families(results))]),
        Folded("The claims as tables", claim_blocks(results)),
    ]


def _learned(results: Sequence[Record]) -> list[Part]:
    return [Small(b.lines) if isinstance(b, Notes) else b for b in learning_blocks(results)]


def _chapters(
    subject: Subject, experiments: Sequence[Experiment], figures: Drawn, glossary: Glossary
) -> list[Part]:
    """Examples without their articles have nothing to show."""
    parts: list[Part] = []
    for number, each in enumerate(experiments):
        own = each.results
        if not any(own is results for results in subject.results):
            continue
        name = own["experiment"] + ("-table" if own["experiment"] in _OUR_ANCHORS else "")
        is_open = len(experiments) <= _FEW or is_users_table(own) or table_word(own) in _IN_VIEW
        if own["kind"] != "examples":
            shown = _tables(each, figures, glossary if is_open else Glossary())
            parts.append(Chapter(name, own["title"], shown + _examples(each, number), is_open))
        elif each.examples:
            absent = unavailable(own, with_validation=False)
            shown = [_scale(own), *_examples(each, number), absent, _commands(own)]
            parts.append(Chapter(name, own["title"], shown, is_open))
    return parts


def _tables(experiment: Experiment, figures: Drawn, glossary: Glossary) -> list[Part]:
    """What the paper's own table or figure holds is in view, and the rest is folded."""
    results, is_users = experiment.results, is_users_table(experiment.results)
    last = tables(results, with_validation=False)
    earlier = [each for each in tables(results, with_validation=True) if each not in last]
    earlier += constants(results)
    main = [each for each in last if not is_detail(results, each, last)]
    details = [each for each in last if each not in main]
    own = [pair for pair in figures if pair[0] is experiment and pair[1].section == "table"]
    in_view = [pair for pair in own if pair[1].name.startswith(("positions", "scale"))]
    plots = [pair for pair in own if all(pair is not each for each in in_view)]

    def folded(title: str, parts: Sequence[Part]) -> Folded:
        return Folded(title, [*parts, Glossary().notes(parts, is_users=is_users)])

    return [
        _scale(results),
        _gallery(in_view),
        *main,
        Small([*glossary.notes(main, is_users=is_users).lines, *table_notes(results).lines]),
        Small(unavailable(results, with_validation=False).lines),
        folded("More tables and plots", [*details, _gallery(plots)]),
        folded("Validation and tuned constants", earlier),
        _commands(results),
    ]


def _sweeps(experiments: Sequence[Experiment], glossary: Glossary) -> list[Part]:
    """The first is in view."""
    if not (found := sweeps(experiments)):
        return []
    first, *others = found
    is_users = all(is_users_table(each.results) for each in experiments)
    about = (
        "A sweep tunes a system's constants (its hyperparameters) on validation. The circled trial "
        "was chosen, and its values are then used on every split."
    )
    terms = glossary.notes([first.caption], is_users=is_users).lines
    rest = glossary.notes([p.title for s in others for p in s.panels], is_users=is_users)
    return [
        Small([" ".join([about, *terms])]),
        first,
        Folded(f"{counted(len(others), 'more sweep')}", [rest, *others]),
    ]


def _examples(experiment: Experiment, number: int) -> list[Part]:
    parts: list[Part] = []
    for index, page in enumerate(example_pages(experiment)):
        shaded = _shaded(experiment.examples[index], f"e{number}-{index}")
        parts.append(Folded(page.title, [*page.blocks, *shaded], is_open=index == 0))
    return parts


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


def _provenance(experiments: Sequence[Experiment], figures: Drawn) -> list[Part]:
    results, origins = [each.results for each in experiments], []
    for own in results:
        every = Folded("Every setting", [Terms(list(settings(own).items()))])
        commit = own["commit"] or "unknown"
        commit = commit[:12] + (", edited" if commit.endswith("-dirty") else "")
        title = f"{own['experiment']}: commit {commit}"
        origins.append(Folded(title, [Terms(provenance(own)), every]))
    curves = without_repeats([pair for pair in figures if pair[1].section == "training"])
    return [
        Folded("The models and the data", [Notes(scale_notes(results))]),
        Folded("How to read the tables", [Notes(reading_notes(results).lines)]),
        Folded("Loss curves", _galleries(curves)),
        Folded("Commits, versions and settings", origins),
        Folded("What is missing, and the command that adds it", [_missing(experiments, figures)]),
    ]


def _missing(experiments: Sequence[Experiment], figures: Drawn) -> Terms:
    """Only what is nowhere on the page."""
    wanted = []
    papers = next(
        (s.results for s in subjects([e.results for e in experiments]) if s.name == STAS), []
    )
    for name in (name for name in (*NUMBERED, "examples") if papers):
        if name not in map(table_word, papers):
            [title] = named([name])
            wanted.append((title[0].upper() + title[1:], table_command(papers[0], name)))
    for each in experiments:
        if each.results["kind"] == "examples" and not each.examples:
            title = "The examples, whose articles are not included with these results"
            wanted.append((title, table_command(each.results)))
    held = {(each.folder, plot.name) for each, plot in figures}
    curves = {curve for _, plot in figures for curve in plot.shows}
    undrawn = sum(
        (each.folder, plot.name) not in held and not (plot.shows and plot.shows <= curves)
        for each, plot in embedded(experiments)
    )
    if undrawn:
        title = f"{counted(undrawn, 'plot')}, not yet drawn"
        wanted.append((title, "python -m experiments.report DIR"))
    return Terms(wanted, is_code=True)


def _scale(results: Record) -> Small:
    is_partial = "rows" in results["typed"]
    text = short_scale(results) + (" Only some of its rows were run." if is_partial else "")
    return Small([text])


def _commands(results: Record) -> Folded:
    return Folded("Commands", [Terms(commands(results), is_code=True)])


def without_repeats(figures: Drawn) -> Drawn:
    """Tables share trainings and studies. Of two figures, the one that shows more is kept."""
    kept: Drawn = []
    for pair in sorted(figures, key=lambda pair: -len(pair[1].shows)):
        if not any(pair[1].shows <= other.shows for _, other in kept):
            kept.append(pair)
    return [pair for pair in figures if any(pair is each for each in kept)]


def _galleries(figures: Drawn) -> list[Part]:
    """Two runs of one experiment have figures that look alike, so then each goes under its name."""
    names = {each.folder: each.results["experiment"] for each, _ in figures}
    if len({plot.name for _, plot in figures}) == len(figures):
        return [_gallery(figures)]
    parts: list[Part] = []
    for folder, name in names.items():
        parts += [Heading(name), _gallery([pair for pair in figures if pair[0].folder == folder])]
    return parts


def _gallery(figures: Drawn) -> Gallery:
    paths = ((each.folder / f"{plot.name}.png", plot) for each, plot in figures)
    return Gallery([Image(path.read_bytes(), plot.description) for path, plot in paths])
