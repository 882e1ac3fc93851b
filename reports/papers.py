"""Whose tables and claims a folder holds: each paper's, then ours, then the user's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reports.conditions import corpus_name, is_small, is_users_table, table_word
from reports.grids import place
from reports.stored import Record

STAS, FICTION, OURS, YOURS = "stas-paper", "fiction-paper", "ours", "yours"
NUMBERED = ("table1", "table2", "table3", "table4", "table5", "figure4")  # in the STAS paper
WHOLE_STAS = ("stas", "msp_ss", "a_ji")  # the rows of that paper's own model and ranking
_HEADINGS = {
    STAS: (
        "The STAS paper",
        "Unsupervised Extractive Summarization by Pre-training Hierarchical Transformers "
        "(Xu et al., 2020)",
    ),
    FICTION: (
        "The fiction paper",
        "Extractive Fiction Summarization Using Sentence Significance Scoring Models "
        "(Holmdahl, Farhangi and Tan)",
    ),
    OURS: ("Our own methods", "Expected coverage and STAS+, which are in neither paper"),
    YOURS: ("Your own work", ""),
}
_NAMES = {
    "figure4": "Figure 4",
    "controls": "the controls",
    "examples": "the examples",
    "rivals": "the comparison systems",
    "one_pass": "the one-pass approximation",
}


@dataclass(frozen=True)
class Family:
    """One subject's claims on one set of documents. Each has its experiment's `results` too."""

    place: str  # with the number of documents
    corpus: str  # the shortest name that tells it from the subject's other families
    claims: list[Record]

    @property
    def was_run(self) -> bool:
        return self.claims[0]["dataset"] in self.claims[0]["results"]["data"]


@dataclass(frozen=True)
class Subject:
    name: str  # its anchor
    title: str
    citation: str
    results: list[Record] = field(default_factory=list)
    families: list[Family] = field(default_factory=list)

    @property
    def is_paper(self) -> bool:
        return self.name in (STAS, FICTION)

    @property
    def claims(self) -> list[Record]:
        return [claim for family in self.families for claim in family.claims]


def subjects(results: Sequence[Record]) -> list[Subject]:
    """Those that have a table or a claim. A paper's table may hold our claims, and a user's."""
    claims = [{**claim, "results": each} for each in results for claim in each["claims"]]
    found = [
        Subject(
            name,
            *heading,
            [each for each in results if owner(each) == name],
            _families([claim for claim in claims if _claimant(claim) == name]),
        )
        for name, heading in _HEADINGS.items()
    ]
    return [each for each in found if each.results or each.families]


def families(results: Sequence[Record]) -> list[Family]:
    return [family for each in subjects(results) for family in each.families]


def absent_papers(present: Sequence[Subject]) -> list[Subject]:
    """None where there is only a user's own work, which has nothing to do with the papers."""
    names = {each.name for each in present}
    if names <= {YOURS}:
        return []
    return [Subject(name, *_HEADINGS[name]) for name in (STAS, FICTION) if name not in names]


def owner(results: Record) -> str:
    if is_users_table(results):
        return YOURS
    return {"fiction": FICTION, "beyond": OURS}.get(results["kind"], STAS)


def compared_rows(claim: Record) -> list[Record]:
    rows, ids = claim["results"]["rows"], {claim["first"], *claim["rivals"]}
    return [row for row in rows if row["id"] in ids and row["dataset"] == claim["dataset"]]


def rests_on_small_model(claim: Record) -> bool:
    return any(has_small_model(claim["results"], row) for row in compared_rows(claim))


def has_small_model(results: Record, row: Record) -> bool:
    cards = (results["models"].get(run.get("model")) for run in row.get("seeds", []))
    return any(map(is_small, filter(None, cards)))


def table_names(results: Iterable[Record]) -> list[str]:
    """As they stand in a sentence. A second run has its folder's name too."""
    first, others = [], []
    for each in results:
        word, name = table_word(each), each["experiment"]
        if is_users_table(each):
            others.append(f"the table {name}")
        elif word != name:
            others.append(f"{named([word])[0]} (run “{name}”)")
        else:
            first.append(word)
    return [*named(first), *others]


def named(words: Sequence[str]) -> list[str]:
    """Built-in experiments, with three or more tables in a row as one range."""
    numbers = [number for number in range(1, 6) if f"table{number}" in words]
    rest = [_NAMES.get(w, f"the {w} experiment") for w in words if w not in NUMBERED[:5]]
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return [f"Tables {numbers[0]} to {numbers[-1]}", *rest]
    return [*(f"Table {number}" for number in numbers), *rest]


def listed(items: Iterable[str], joint: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {joint} {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else f'{noun}s'.replace('storys', 'stories')}"


def _claimant(claim: Record) -> str:
    table = owner(claim["results"])
    if claim["by"] == "user" or table == YOURS:
        return YOURS
    return OURS if claim["by"] == "ours" else table


def _families(claims: Sequence[Record]) -> list[Family]:
    groups: dict[tuple[str, str], list[Record]] = {}
    for claim in claims:
        where, run = place(claim["results"], claim), ""
        if any(_same(claim, other) for other in groups.get((where, run), [])):  # a second run's
            run = f", in {claim['results']['experiment']}"
        groups.setdefault((where, run), []).append(claim)
    corpora = [corpus_name(own[0]["results"], own[0]["dataset"]) for own in groups.values()]
    return [
        Family(where + run, corpus if corpora.count(corpus) == 1 else where + run, own)
        for corpus, ((where, run), own) in zip(corpora, groups.items(), strict=True)
    ]


def _same(one: Record, other: Record) -> bool:
    return all(one[key] == other[key] for key in ("id", "first", "measure"))
