"""An experiment's folder: results.json, and the files beside it that it vouches for.

Every report is made from these alone. The keys below are a stored format.

results.json holds no article's text. It has:
  format, experiment, kind, profile, title, source, notes   what it is
  sample, warning    whether it ran on the bundled sample
  changed, cautions  the typed settings that mattered, and doubts that a checkpoint suits the text
  rows, claims       as below
  exhibits           for fiction, the SVR's error, the table of features and the figures' data
  examples           the ids of the articles that it shows
  signature, interval, verdicts, tolerance   how ROUGE, intervals, verdicts and grades were computed
  data               by dataset, its splits' counts and fingerprints, its own settings and why it is
                     `ungraded`. A user's corpus also has its `name`, `columns`, `drawn` splits,
                     `notes` and `overlaps`
  models             each model's card by its checksum, with a `kind` of stas, similarity or module
  config, typed, seeds, commit, versions, machine   how to run it again
  timings            the seconds that each kind of stage took to build, perhaps in an earlier run.
                     An interrupted stage counts only its last stretch
  scores, selections_digest, details   the checksums of the files of scores and of selections.jsonl,
                     and the fingerprints of the three files of details

There is a row for each system, dataset and split. It has `id`, `label`, `dataset`, `split`,
`published`, `supervised` and a `status`. An `unavailable` one adds a `reason`, a `quoted` one adds
nothing, and a `measured` one adds:
  command, signature, documents, rouge1, rouge2, rougeL, interval   its F1 × 100 and its origin
  difference         the paired difference from the baseline, which `from` names
  tied, networks     the share of summaries that ties decided, and its networks' checksums
  seeds              each seed's scores, model, constants and precision, and STAS's `learning`
  seed_deviation     with several seeds, the standard deviation of their means
  grade              `match` or `miss`, if it is graded
  positions, later, kl   in Figure 4
  words, sentences, objective, drawn   on stories. The last is the share of picks that lots decided
  faults, ablation   in a table of kind beyond. The second is a difference from the whole method
  text               for written summaries: `words`, `novel`, `repeated_trigrams` and `mismatched`
  size               in a table of kind scale: its `series`, which is its id at the whole size, and
                     its `share`, `articles`, `steps` and `passes`
  growth, last_growth, over_control   there, the differences from the smallest size, from the next
                     smaller size, and from the position-only control of its own size

There is a claim for each of the table's claims and datasets. If it was not measured, its only
figure is `published`.
  id, text, by, dataset, split, first, rivals, measure, expect, margin   what is claimed, and where
  family, table_claims   how many claims share the error rate, and how many of them its table makes
  verdict, reason, caveats   a claim with no verdict is stored as `inconclusive`, with a `reason`
  second, difference, interval   the rival against which it fares worst, and the figures against it
  document_error, seed_error, documents, seeds   what that 95% interval is made from
  p, adjusted_p      the p-value before and after the correction
  published, includes_published   the paper's difference, and whether the interval includes it
  p_needed, seeds_needed, seeds_needed_if_published   what would settle an undecided claim. A number
                     of seeds is null if none would do, or if that is unknown

In format 1, a row's interval is a bootstrap over documents, and a claim's is widened by
Bonferroni's correction. Its claims have no p-values, caveats or seeds needed.

selections.jsonl has a line for each `row`, `dataset`, `split`, `seed` and document. It holds the
document's `id`, the `selected` indices in output order or null for written text, `tied`, the three
scores, and a hash of the document's `content`, by which two runs are paired.

The three files of details each have their own `format`, and a list under one key:
  trials.json, `studies`   for each tuned row, dataset and seed, the `fixed` constants, the `best`
                     trial's number, and each trial's `value`, `tied`, constants and any `pruned`
  curves.json, `curves`   for each network and loss, up to 100 `steps` and `values`, each of which
                     is a mean of `span` steps
  examples.json, `examples`   for each article, its `sentences`, its `gold` summary, the `systems`'
                     summaries, and under `stas` the scores, the picks and each window's attention
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stas_core import UserError
from stas_core.console import notice
from stas_core.files import fingerprint, read_json, write_text

Record = Mapping[str, Any]
FORMAT = 2
DETAILS_FORMAT = 1
RESULTS = "results.json"
SELECTIONS = "selections.jsonl"
_ORDER = (
    *("table1", "table2", "table3", "table4", "table5", "figure4", "controls", "examples"),
    *("rivals", "one_pass", "scale", "fiction", "beyond"),
)
REMEDY = "Run that experiment again; it will reuse the cached work."
_DETAILS = {"studies": "trials.json", "curves": "curves.json", "examples": "examples.json"}
SUPERVISED = " (supervised)"  # ends the label of a row that learned from training summaries
# Those of the rows that did so before results said which.
_SUPERVISED_SCORERS = ("verb", "svr", "multinomial_nb", "ensemble")
_SUPERVISED_QUOTED = ("refresh", "ptr_gen", "bertsum_ext", "bertsum_abs")


@dataclass(frozen=True)
class Experiment:
    folder: Path
    results: Record
    studies: Sequence[Record] = ()
    curves: Sequence[Record] = ()
    examples: Sequence[Record] = ()  # the only part with articles' text


def is_bootstrapped(results: Record) -> bool:
    """In format 1, a table's intervals leave out the seeds, and a claim's is widened instead."""
    return results["format"] == 1


def intervals(results: Record) -> str:
    """What the intervals in its tables are, in a few words."""
    confidence = f"{results['interval']['confidence']:.0%}"
    if is_bootstrapped(results):
        return f"{confidence} bootstrap intervals over documents"
    has_seeds = any(len(row.get("seeds", [])) > 1 for row in results["rows"])
    return f"{confidence} intervals over documents{' and seeds' * has_seeds}"


def check_format(path: Path, version: Any, newest: int) -> None:
    if version not in range(1, newest + 1):
        is_newer = isinstance(version, int) and version > newest
        remedy = "Upgrade stas-suite." if is_newer else "It is damaged, so make it again."
        raise UserError(f"{path} has format {version}, and we read up to {newest}. {remedy}")


def whole_trials(study: Record) -> list[Record]:
    """With the constants that all share, which are stored once."""
    return [{**trial, **study["fixed"]} for trial in study["trials"]]


def supervised_in(results: Record, claim: Record) -> list[str]:
    """The ids of the supervised rows that a claim compares."""
    rows = (row for row in results["rows"] if row["dataset"] == claim["dataset"])
    supervised = {row["id"] for row in rows if row.get("supervised")}
    return [name for name in (claim["first"], *claim["rivals"]) if name in supervised]


def relabelled(label: str, ending: str = "", *, width: int | None = None) -> str:
    """With an `ending`, and cut to `width`. The mark of a supervised row stays whole and last."""
    name = label.removesuffix(SUPERVISED)
    ending += label.removeprefix(name)
    if width is not None and len(name + ending) > width:
        name = name[: max(width - len(ending) - 1, 0)] + "…"
    return name + ending


def write_details(folder: Path, details: dict[str, list[Record]]) -> dict[str, str]:
    """Returns their fingerprints, by which results.json tells them from another run's."""
    for key, records in details.items():
        if records:
            content = json.dumps({"format": DETAILS_FORMAT, key: records}, separators=(",", ":"))
            write_text(folder / _DETAILS[key], f"{content}\n")
        else:
            (folder / _DETAILS[key]).unlink(missing_ok=True)
    return {_DETAILS[key]: fingerprint(records) for key, records in details.items() if records}


def experiment_folders(folder: Path) -> list[Path]:
    """An output folder's, or the one that `folder` is."""
    paths = [*folder.glob(RESULTS), *sorted(folder.glob(f"*/{RESULTS}"))]
    return [path.parent for path in paths if not _is_another_programs(path)]


def read_experiments(folder: Path) -> list[Experiment]:
    folders = experiment_folders(folder)
    if not folders:
        raise UserError(f"{folder} holds no {RESULTS} of this suite. Give a run's output folder.")
    return in_papers_order(list(map(read_experiment, folders)))


def in_papers_order(experiments: Sequence[Experiment]) -> list[Experiment]:
    """Users' own tables follow, by name."""

    def place(experiment: Experiment) -> tuple[int, str]:
        name = experiment.results["experiment"]
        return _ORDER.index(name) if name in _ORDER else len(_ORDER), name

    return sorted(experiments, key=place)


def read_experiment(folder: Path) -> Experiment:
    results = _read(folder / RESULTS, FORMAT)
    with readable(folder):
        if not isinstance(results["experiment"], str):
            raise TypeError("the experiment has no name")
        details = {key: _details(folder, results, key) for key in _DETAILS}
        return _with_marks(Experiment(folder, results, **details))


@contextmanager
def readable(*folders: Path) -> Iterator[None]:
    """Around the use of results that a user may have edited."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration) as error:
        places = " or ".join(map(str, folders))
        raise UserError(f"a {RESULTS} in {places} is damaged ({error!r}). {REMEDY}") from None


def _with_marks(experiment: Experiment) -> Experiment:
    """Older results do not say which rows are supervised. Their files stay as they are."""
    results, rows, labels = experiment.results, [], {}
    for row in results["rows"]:
        is_supervised = row["supervised"] if "supervised" in row else _was_supervised(results, row)
        label = row["label"]
        if is_supervised and not label.endswith(SUPERVISED):
            labels[row["dataset"], row["id"]] = label = label + SUPERVISED
        rows.append({**row, "label": label, "supervised": is_supervised})
    studies = [
        {**study, "label": labels.get((study["dataset"], study["row"]), study["label"])}
        for study in experiment.studies
    ]
    return replace(experiment, results={**results, "rows": rows}, studies=studies)


def _was_supervised(results: Record, row: Record) -> bool:
    if row["status"] == "quoted":
        return row["id"] in _SUPERVISED_QUOTED
    is_from_a_file = any("outputs" in run for run in row.get("seeds", []))
    if row["dataset"] != "fiction" or is_from_a_file:
        return False
    if row.get("group") == "selectors":
        return results["config"]["fiction"]["scorer"] in _SUPERVISED_SCORERS
    if results["kind"] == "beyond" and (row["id"] == "coverage" or row["group"] == "ablations"):
        return True
    return row["id"].removesuffix("_tuned") in _SUPERVISED_SCORERS


def _is_another_programs(path: Path) -> bool:
    try:
        content = read_json(path)
    except (OSError, ValueError):
        return False  # it may be ours, and damaged
    return not isinstance(content, dict) or not content.keys() & {"format", "experiment"}


def _details(folder: Path, results: Record, key: str) -> list[Record]:
    """Each file is optional, so that results can be handed on without the articles' text."""
    path = folder / _DETAILS[key]
    expected = results.get("details", {}).get(path.name)
    if expected is None or not path.exists():
        return []
    records = _read(path, DETAILS_FORMAT).get(key)
    if records is None or fingerprint(records) != expected:
        notice(f"warning: {path} does not match the {RESULTS} beside it, and is left out. {REMEDY}")
        return []
    return records


def _read(path: Path, newest: int) -> Record:
    try:
        content = read_json(path)
        version = content["format"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not from this suite. {REMEDY}") from None
    check_format(path, version, newest)
    return content
