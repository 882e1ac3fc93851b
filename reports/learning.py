"""What each trained STAS learned, on validation, and which of its aims it misses."""

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.learning import LEAST_ORDER, LEAST_RECOVERY, MOST_BELOW_LEAD3, Networks
from reports.conditions import corpus_name, is_small
from reports.grids import BLANK, place
from reports.page import Block, Grid, Notes
from reports.papers import WHOLE_STAS, counted, listed, table_names
from reports.stored import SUPERVISED, Record

_COLUMNS = {
    "recovery": ("Recovery", ".1%"),
    "order": ("Order", ".1%"),
    "rouge1": ("R-1", ".2f"),
    "position_only": ("Position-only R-1", ".2f"),
    "lead3": ("LEAD-3's R-1", ".2f"),
}
_AIMS = {
    "recovery": "recover masked sentences well above chance",
    "order": "restore a shuffled order well above chance",
    "position": "beat its position-only control",
    "LEAD-3": f"come within {MOST_BELOW_LEAD3} points of LEAD-3",
}
_MEANING = (
    "The aims are our checks that a model has learned. Recovery is the share of masked sentences "
    "that the model finds likelier in their own article than in another. Order is the share of "
    "sentence pairs in a shuffled article that it puts back in order. Chance is 50% for both, and "
    f"the aims are {LEAST_RECOVERY:.0%} and {LEAST_ORDER:.0%}. A small model should also come "
    f"within {MOST_BELOW_LEAD3} points of LEAD-3 and beat its position-only control, which ranks "
    "by the model's mean score at each position and never reads the text. Each figure is a mean "
    "over the seeds. The ranking was tuned on these articles, so the model's R-1 is optimistic."
)


@dataclass(frozen=True)
class Learning:
    """Of one recipe's networks, as means over their seeds."""

    name: str
    results: Record  # the first that has it
    dataset: str
    card: Record
    seeds: int
    checked: int  # the articles behind its recovery and order
    figures: dict[str, float]
    is_whole: bool  # the paper's own model, and no ablation of it

    def aims(self) -> dict[str, bool]:
        """Whether it meets each one that was measured."""
        own, met = self.figures, {}
        for key, least in (("recovery", LEAST_RECOVERY), ("order", LEAST_ORDER)):
            if key in own:
                met[key] = own[key] >= least
        if "rouge1" in own:
            met["position"] = own["rouge1"] > own["position_only"]
            met["LEAD-3"] = round(own["lead3"] - own["rouge1"], 9) <= MOST_BELOW_LEAD3
        return met

    def missed(self) -> list[str]:
        return [aim for aim, is_met in self.aims().items() if not is_met]

    def sentence(self, *, is_one_of_several: bool) -> str:
        name = "STAS" if self.is_whole else self.name
        if is_one_of_several:
            [table], corpus = table_names([self.results]), corpus_name(self.results, self.dataset)
            name = f"the {name} of {table} on {corpus}"
        if missed := self.missed():
            return (
                f"On validation, {name} does not {listed(map(_AIMS.__getitem__, missed), 'or')}. "
                "A model that misses our aims is only a weak test of the claims that depend on it."
            )
        aims = listed(map(_AIMS.__getitem__, self.aims()))
        return f"On validation, {name} meets its aims, which are to {aims}."


def learnings(results: Sequence[Record]) -> list[Learning]:
    """Rows and tables share their networks, and each is given once."""
    found: dict[str, Learning] = {}
    for each in results:
        for row in each["rows"]:
            runs = row.get("seeds", [])
            if runs and all(run.get("learning") for run in runs):
                key = str([(run["model"], run["learning"]) for run in runs])
                if key not in found or (row["id"] in WHOLE_STAS and not found[key].is_whole):
                    found[key] = _learning(each, row)
    return [each for each in found.values() if each.figures]


def main_learning(results: Sequence[Record]) -> list[Learning]:
    """The whole STAS's, or else the first variant's, in the tables that have claims if any do."""
    found = learnings([each for each in results if each["claims"]] or results)
    return [each for each in found if each.is_whole] or found[:1]


def learning_blocks(results: Sequence[Record]) -> list[Block]:
    """A grid for each validation split."""
    places: dict[str, list[Learning]] = {}
    for each in learnings(results):
        where = place(each.results, {"dataset": each.dataset, "split": "validation"})
        places.setdefault(where, []).append(each)
    grids = [_grid(where, own) for where, own in places.items()]
    counts = sorted({each.checked for own in places.values() for each in own})
    checked = f"Recovery and order are measured on {' or '.join(map(str, counts))} of the articles."
    return [*grids, Notes([f"{_MEANING} {checked}"])] if grids else []


def _learning(results: Record, row: Record) -> Learning:
    runs = row["seeds"]
    card = results["models"][runs[0]["model"]]
    networks = Networks({runs[0]["model"]: card}, runs)
    figures = {key: value for key in _COLUMNS if (value := networks.learning(key)) is not None}
    [name] = networks.named("stas")
    checked, is_whole = runs[0]["learning"]["articles"], row["id"] in WHOLE_STAS
    return Learning(name, results, row["dataset"], card, len(runs), checked, figures, is_whole)


def _grid(where: str, found: Sequence[Learning]) -> Grid:
    columns = {k: v for k, v in _COLUMNS.items() if any(k in each.figures for each in found)}
    labels = list(map(_label, found))
    cells = [
        [
            label + f", in {each.results['experiment']}" * (labels.count(label) > 1),
            ", ".join(each.missed()) or "none",
            counted(n, "article") if (n := each.card["training"].get("articles")) else BLANK,
            str(each.seeds),
            *(
                format(each.figures[key], form) if key in each.figures else BLANK
                for key, (_, form) in columns.items()
            ),
        ]
        for label, each in zip(labels, found, strict=True)
    ]
    header = [
        "Model",
        "Aims missed",
        "Trained on",
        "Seeds",
        *(name for name, _ in columns.values()),
    ]
    return Grid(f"What each model learned, measured on {where}", header, cells, text_columns=2)


def _label(each: Learning) -> str:
    label = f"Small {each.name}" if is_small(each.card) else each.name
    return label + SUPERVISED * bool(each.card["training"].get("supervised"))
