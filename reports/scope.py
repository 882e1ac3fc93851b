"""In a few sentences, what a subject's tables ran, at what scale, and what they leave untested."""

from collections.abc import Callable, Iterator, Sequence

from reports.claims import outcome
from reports.conditions import (
    DATASETS,
    PAPER_ARTICLES,
    STAND_INS,
    corpus_name,
    has_stand_ins,
    has_whole_test_set,
    is_small,
    is_small_rival,
    settings_changed,
    table_word,
)
from reports.grids import last_columns
from reports.papers import (
    FICTION,
    NUMBERED,
    STAS,
    WHOLE_STAS,
    Subject,
    counted,
    has_small_model,
    listed,
    named,
    table_names,
)
from reports.stored import Record

_MOST_NAMED = 3


def what_was_run(subject: Subject) -> list[str]:
    sentences: list[str] = []
    for data, holders in _grouped(subject.results, _documents).items():
        opening = "They also cover" if sentences else "The results cover"
        sentences.append(f"{opening} {listed(table_names(holders))}, on {data}.")
    for text, holders in _grouped(subject.results, _changes).items():
        is_shared = len(holders) == len(subject.results)
        sentences.append(text + ("." if is_shared else f" for {listed(table_names(holders))}."))
    return sentences


def models_used(subject: Subject) -> list[str]:
    """Those that the verdicts rest on, if there are any. STAS is no part of the fiction paper."""
    tested = [each for each in subject.results if each["claims"]] or subject.results
    groups, sentences = _grouped(tested if subject.name != FICTION else [], _stas), []
    for text, holders in groups.items():
        millions = [m["parameters"] / 1e6 for each in holders for m in _stas_models(each)]
        opening = f"In {listed(table_names(holders))}, " if len(groups) > 1 else ""
        sentences.append(opening + text.format(size=_span(millions, _rounded)))
    if any(map(has_stand_ins, tested)):
        sentences.append(STAND_INS)
    models = (model for each in subject.results for model in each["models"].values())
    if small := list(dict.fromkeys(model["system"] for model in filter(is_small_rival, models))):
        sentences.append(f"We reimplemented {listed(small)} at a small size.")
    return sentences


def main_scores(subject: Subject) -> list[str]:
    """Beside the published ones, which takes the paper's whole test set."""
    graded = {
        (row["dataset"], row["split"], row["rouge1"]): row
        for each in subject.results
        for row in each["rows"]
        if row.get("grade") in ("match", "miss")
    }
    if graded:
        misses = dict.fromkeys(row["label"] for row in graded.values() if row["grade"] == "miss")
        matches = sum(row["grade"] == "match" for row in graded.values())
        tolerance = subject.results[0]["tolerance"]
        return [
            f"Of {counted(len(graded), 'graded score')}, {matches} "
            f"{'is' if matches == 1 else 'are'} within {tolerance} of the published ROUGE.",
            *([f"The scores of {listed(misses)} differ by more."] if misses else []),
        ]
    found = {
        (row["dataset"], "LEAD-3" if row["id"] == "lead3" else "STAS"): (each, row)
        for each in reversed(subject.results)  # so that the first table's stand
        for row in each["rows"]
        if row["id"] in ("lead3", *WHOLE_STAS)
        and (row["split"], row["status"]) == ("test", "measured")
        and row["published"]
        and has_whole_test_set(each, row["dataset"])
    }
    scores: dict[str, list[str]] = {}
    for (dataset, name), (each, row) in sorted(found.items()):
        scores.setdefault(dataset, []).append(
            f"{'small ' * has_small_model(each, row)}{name} has {row['rouge1']:.2f} where the "
            f"paper gives {row['published']['rouge1']:.2f}"
        )
    return [
        f"In ROUGE-1 on {DATASETS[name]}, {', and '.join(own)}." for name, own in scores.items()
    ]


def not_tested(subject: Subject) -> list[str]:
    sentences = [*_corpora_not_run(subject)]
    if subject.name == STAS:
        if all(is_small(model) for each in subject.results for model in _stas_models(each)):
            sentences.append("The paper's full-size model was not run.")
        words = set(map(table_word, subject.results))
        if absent := named([name for name in NUMBERED if name not in words]):
            sentences.append(f"These results do not include {listed(absent, 'or')}.")
    if subject.name == FICTION:
        sentences.append(
            "The paper's stories were never published, so we test only how it ranks the systems, "
            "and not its scores."
        )
    if partial := [each for each in subject.results if "rows" in each["typed"]]:
        runs = _grouped(partial, table_word)
        names = table_names(own[0] for own in runs.values() if len(own) == 1) + [
            f"{named([word])[0]} (in each of {len(own)} runs)"
            for word, own in runs.items()
            if len(own) > 1
        ]
        sentences.append(f"Only some rows were run for {listed(names)}.")
    rows = [row for each in subject.results for row in each["rows"]]
    built = {row["id"] for row in rows if row["status"] == "measured"}
    only_quoted = (row for row in rows if row["status"] == "quoted" and row["id"] not in built)
    if quoted := list(dict.fromkeys(row["label"] for row in only_quoted)):
        many = f"{len(quoted)} other systems" if len(quoted) > 1 else quoted[0]
        sentences.append(f"The scores of {many} are only quoted, and were not measured here.")
    lacking = dict.fromkeys(
        f"{row['label']} on {corpus_name(each, row['dataset'])}"
        for each in subject.results
        for dataset in each["data"]
        for row in last_columns(each)[dataset]
        if row["status"] == "unavailable"
    )
    if lacking:
        what = "; ".join(lacking) if len(lacking) <= _MOST_NAMED else f"{len(lacking)} rows"
        sentences.append(f"{what} could not be run, and the tables say why.")
    return sentences


def _corpora_not_run(subject: Subject) -> Iterator[str]:
    data = [(name, own) for each in subject.results for name, own in each["data"].items()]
    wanted = [row["dataset"] for each in subject.results for row in each["rows"]]
    wanted += [claim["dataset"] for claim in subject.claims]
    is_on_own = {name for name, _ in data} == {"own"}
    if subject.name == STAS and is_on_own:
        yield "Nothing was run on the paper's own corpora."
    elif subject.name == STAS:
        wanted += PAPER_ARTICLES
    elif not subject.results:  # its claims are in another's tables, which say what they lack
        return
    real = {name for name, own in data if not own["sample"] or subject.name != STAS}
    for dataset in (name for name in dict.fromkeys(wanted) if name not in real):
        claims = [
            claim
            for claim in subject.claims
            if claim["dataset"] == dataset and dataset not in claim["results"]["data"]
        ]
        left = sum(outcome(claim) == "untested" for claim in claims)
        name = "the New York Times corpus" if dataset == "nyt" else DATASETS[dataset]
        ending = f", which leaves {counted(left, 'claim')} untested." if left else "."
        yield f"Nothing was run on {name}{ending}"


def _grouped(
    results: Sequence[Record], describe: Callable[[Record], str | None]
) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for each in results:
        if text := describe(each):
            groups.setdefault(text, []).append(each)
    return groups


def _documents(results: Record) -> str:
    columns = last_columns(results)
    return listed(_split(results, name, columns[name][0]["split"]) for name in results["data"])


def _split(results: Record, dataset: str, split: str) -> str:
    data, name = results["data"][dataset], corpus_name(results, dataset)
    count = data["splits"][split]["documents"]
    unit = "article" if dataset != "fiction" else "story"
    documents = counted(count, f"{split} {unit}")
    if data["sample"]:
        text = f"{documents} of the bundled sample, which is invented"
    elif split == "test" and has_whole_test_set(results, dataset):
        text = f"the whole test set of {name} ({count:,} articles)"
    elif split == "test" and dataset in PAPER_ARTICLES:
        text = f"{documents} of {name} (its whole test set has {PAPER_ARTICLES[dataset][split]:,})"
    else:
        text = f"{documents} of {name}"
    caveat = " (the tuning data, so the scores of tuned systems are optimistic)"
    return text + (caveat if split == "validation" else "")


def _stas(results: Record) -> str | None:
    """With a gap for the size, in which the variants of one recipe differ a little."""
    if not (models := _stas_models(results)):
        return None
    text = (
        "is a small model, not the paper's"
        if any(map(is_small, models))
        else "has the paper's size"
    )
    text = f"STAS {text}: {{size}} million parameters"
    if any(model["reader"]["frozen"] for model in models):
        text += " on top of a frozen stand-in encoder"
    trainings = [model["training"] for model in models]
    if all("articles" in each and "continued_from" not in each for each in trainings):
        steps, texts = (_span([each[key] for each in trainings]) for key in ("steps", "articles"))
        unit = "passages" if {each["dataset"] for each in trainings} == {"fiction"} else "articles"
        text += f", trained for {steps} step{'s' * (steps != '1')} on {texts} {unit}"
    else:
        text += ", from a given checkpoint"
    if any(each.get("supervised") for each in trainings):
        text += " (supervised)"
    seeds = max(
        len({run["model"] for run in row.get("seeds", []) if "model" in run})
        for row in results["rows"]
    )
    if seeds > 1:
        return f"{text}, with {seeds} seeds (trainings from different random starts)."
    return f"{text}, with one seed (a single training)."


def _stas_models(results: Record) -> list[Record]:
    return [model for model in results["models"].values() if model["kind"] == "stas"]


def _changes(results: Record) -> str | None:
    changed, profile = settings_changed(results), results["profile"]
    if len(changed) > _MOST_NAMED:
        return f"We overrode {len(changed)} of the {profile} profile's preset settings"
    text = f"We overrode the {profile} profile's preset settings"
    return f"{text} with {listed(changed)}" if changed else None


def _rounded(millions: float) -> str:
    return f"{millions:,.0f}" if millions >= 10 else f"{millions:.2g}"


def _span(values: Sequence[float], form: Callable[[float], str] = "{:,}".format) -> str:
    return " to ".join(dict.fromkeys([form(min(values)), form(max(values))]))
