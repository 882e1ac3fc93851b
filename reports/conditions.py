"""In words, what a result was measured with and on. No figure is shown without them."""

import shlex
from collections.abc import Callable, Iterable, Sequence

from reports.stored import SUPERVISED, Record
from stas_core.settings import INCIDENTAL

DATASETS = {
    "cnndm": "CNN/DailyMail",
    "nyt": "New York Times",
    "fiction": "fiction",
    "own": "your corpus",
}
PAPER_ARTICLES = {
    "cnndm": {"train": 287_226, "validation": 13_368, "test": 11_490},
    "nyt": {"train": 36_745, "validation": 5_531, "test": 4_375},
}
PAPER_PARAMETERS = range(280_000_000, 350_000_000)  # without the pointer decoder, and with it
STAND_INS = "The other neural systems have stand-in encoders."
_MOST_NAMED = 3
_TRAINING = {
    "steps": " for {:,} steps",
    "batch_size": " in batches of {:,}",
    "articles": " on {:,} documents",
}


def table_word(results: Record) -> str:
    """What `run` is given for this table: a built-in one's name, or the path of a user's."""
    command = next((row["command"] for row in results["rows"] if "command" in row), None)
    return shlex.split(command)[3] if command else results["experiment"]


def is_users_table(results: Record) -> bool:
    """Then nothing about it may be worded as if it were one of the papers'."""
    return not results["source"] or table_word(results).lower().endswith((".yaml", ".yml"))


def corpus_name(results: Record, dataset: str) -> str:
    data = results["data"].get(dataset, {})
    if data.get("sample"):
        return f"the bundled {'stories' if dataset == 'fiction' else 'articles'}"
    return data.get("name", DATASETS[dataset])


def is_papers_count(dataset: str, split: str, documents: int) -> bool:
    return abs(documents / PAPER_ARTICLES[dataset][split] - 1) < 0.001


def has_whole_test_set(results: Record, dataset: str) -> bool:
    """Whether every test article was scored, and they are as many as the paper's."""
    data = results["data"][dataset]
    test = data["splits"].get("test")
    if dataset not in PAPER_ARTICLES or data["sample"] or test is None:
        return False
    is_all = test["documents"] == test["available"] - test["skipped"]
    return is_all and is_papers_count(dataset, "test", test["documents"])


def scale_notes(results: Sequence[Record]) -> list[str]:
    """Of one experiment or several. What only some of them rest on says which."""
    notes = with_holders(results, _own_notes)
    models = [model for each in results for model in each["models"].values()]
    by_description: dict[str, list[str]] = {}
    for each in results:
        for model in (model for model in each["models"].values() if model["kind"] == "stas"):
            by_description.setdefault(_model(model, each), []).append(_size(model))
    for description, sizes in by_description.items():
        notes.append(f"{description} Parameters: {', '.join(dict.fromkeys(sizes))}.")
    stand_ins = [m["encoder"] for m in models if is_stand_in(m)]
    notes += _module_notes([model for model in models if model["kind"] == "module"])
    if stand_ins:
        names = "; ".join(dict.fromkeys(stand_ins))
        notes.append(f"Stand-ins for the published encoders or their training: {names}.")
    return notes


def with_holders(results: Sequence[Record], lines: Callable[[Record], Iterable[str]]) -> list[str]:
    """Every experiment's lines, once. One that holds for only some of them says which."""
    holders: dict[str, list[str]] = {}
    for each in results:
        for line in dict.fromkeys(lines(each)):
            holders.setdefault(line, []).append(each["experiment"])
    return [
        line if len(names) == len(results) else f"{line} (This applies to {', '.join(names)}.)"
        for line, names in holders.items()
    ]


def _own_notes(results: Record) -> list[str]:
    lines = [f"Profile (preset of settings): {results['profile']}."]
    if results["changed"]:
        lines.append(f"Changed from the profile: {' '.join(results['changed'])}")
    for dataset, data in results["data"].items():
        lines += [_data(results, dataset, data), *origin_notes(data.get("name", ""), data)]
    return lines + results["cautions"]


def origin_notes(name: str, data: Record) -> list[str]:
    """How a user's corpus was read and split, and the documents that two of its splits share."""
    notes = [f"{name}: {' '.join(data['notes'])}"] if data.get("notes") else []
    for overlap in data.get("overlaps", []):
        first, second = overlap["splits"]
        pairs = [f"{later} is {earlier}" for earlier, later in overlap["examples"]]
        end = "; …" if overlap["documents"] > len(pairs) else "."
        notes.append(
            f"Warning: {overlap['documents']:,} of the {overlap['of']:,} {second} documents in "
            f"{name} also {'occur' if overlap['documents'] > 1 else 'occurs'} in {first}, which "
            f"can flatter what is {'trained' if first == 'train' else 'tuned'} on it"
            + (f": {'; '.join(pairs)}{end}" if pairs else ".")
        )
    return notes


def short_scale(results: Record) -> str:
    """For a caption, which may be copied without the rest."""
    changed = settings_changed(results)
    changes = (
        " ".join(changed) if len(changed) <= _MOST_NAMED else f"{len(changed)} changed settings"
    )
    parts = [f"Profile: {results['profile']}" + (f", with {changes}." if changed else ".")]
    if any(map(is_small, results["models"].values())):
        parts.append("STAS is a small model, not the paper's.")
    partial = [name for name, data in results["data"].items() if _is_not_the_papers(name, data)]
    if partial:
        whole = " and ".join(DATASETS[name] for name in partial)
        whole = whole if is_users_table(results) else "the paper's"
        if all(has_whole_test_set(results, name) for name in partial):
            parts.append("The whole test set is used, but only subsets of the other splits.")
        else:
            parts.append(f"The articles are a subset or another copy of {whole}.")
    if any(data.get("overlaps") for data in results["data"].values()):
        parts.append("Some documents occur in two splits.")
    return " ".join(filter(None, [*parts, results["warning"]]))


def seed_counts(counts: Iterable[int]) -> str:
    """Those above one, as in "2 or 3"."""
    return " or ".join(str(count) for count in sorted(set(counts)) if count > 1)


def settings_changed(results: Record) -> list[str]:
    return [pair for pair in results["changed"] if not pair.startswith(INCIDENTAL)]


def is_small(model: Record) -> bool:
    """Whether it is a STAS with a frozen encoder, or not of the paper's size."""
    if model["kind"] != "stas":
        return False
    return model["reader"]["frozen"] or model["parameters"] not in PAPER_PARAMETERS


def is_small_rival(model: Record) -> bool:
    """Whether it is one of Table 1's quoted systems, at less than its published size."""
    return (model.get("caveat") or "").startswith("small")


def has_stand_ins(results: Record) -> bool:
    return any(map(is_stand_in, results["models"].values()))


def is_stand_in(model: Record) -> bool:
    return model["kind"] == "similarity" and not model["published"]


def _is_not_the_papers(dataset: str, data: Record) -> bool:
    if dataset not in PAPER_ARTICLES or data["sample"]:
        return False
    counts = ((split, own["documents"]) for split, own in data["splits"].items())
    return not all(is_papers_count(dataset, *count) for count in counts)


def _data(results: Record, dataset: str, data: Record) -> str:
    splits = dict(sorted(data["splits"].items(), key=_in_order))
    counts = ", ".join(f"{_count(each)} {split}" for split, each in splits.items())
    if dataset == "own":
        return (
            f"Data: {data['name']}, {counts} articles. It is your own corpus, so no published "
            "figure applies, and a verdict says only whether a claim holds on it."
        )
    if dataset == "fiction":
        caveat = "" if is_users_table(results) else ", which are not the paper's"
        return (
            f"Data: {data['name']}, {counts} stories{caveat}. Part-of-speech tagger: "
            f"{data['tagger']}. Source of English word frequencies: {data['english']}. Extracted "
            f"summaries have under {data['word_limit']} words."
        )
    paper = PAPER_ARTICLES[dataset]
    if data["sample"]:
        return f"Data: the bundled sample, {counts} articles."
    text = f"Data: {DATASETS[dataset]}, {counts} articles."
    if not _is_not_the_papers(dataset, data):
        return text
    whole = ", ".join(f"{paper[split]:,} {split}" for split in splits) + " articles"
    if has_whole_test_set(results, dataset):
        text += " The whole test set is used, but only subsets of the other splits."
        text += f" The full corpus has {whole}."
        if is_users_table(results):
            return text
        return (
            f"{text} The test scores of systems that need no training can be compared directly "
            "with the paper's."
        )
    if is_users_table(results):
        return f"{text} This is a subset or another copy of the corpus, which in full has {whole}."
    return (
        f"{text} This is a subset or another copy of the corpus: the paper used {whole}. So "
        "compare each system's gain over LEAD-3 with the paper's, and not its raw score."
    )


def _in_order(item: tuple[str, Record]) -> int:
    return ("train", "validation", "test").index(item[0])


def _count(split: Record) -> str:
    usable = split["available"] - split["skipped"]
    text = f"{split['documents']:,}" + (f" of {usable:,}" if split["documents"] < usable else "")
    return text + (f" ({split['skipped']:,} empty skipped)" if split["skipped"] else "")


def _model(model: Record, results: Record) -> str:
    reader, training, sizes = model["reader"], model["training"], model["architecture"]
    stack = sizes["sentence_encoder"]
    if reader["frozen"]:
        depth = f", up to layer {reader['encoder_layers']}" if reader["encoder_layers"] else ""
        encoder = f"a frozen stand-in encoder ({reader['encoder']}{depth})"
    else:
        encoder = f"a fine-tuned, {sizes['token_encoder']['layers']}-layer token encoder"
    parts = [encoder, f"a {stack['layers']}-layer sentence encoder of width {stack['width']}"]
    if sizes["vector_head"]:
        parts.append("an auxiliary loss")
    size = "Small model, not the paper's" if is_small(model) else "Model of the paper's size"
    size += SUPERVISED if training.get("supervised") else ""
    return f"{size}: {', '.join(parts)}; {_origin(training, results)}."


def _origin(training: Record, results: Record) -> str:
    """Every training that the weights went through, from the first."""
    if training.get("source") == "fairseq":
        return "read from a checkpoint in the authors' format"
    steps = training["steps"]
    text = (
        f"trained for {steps:,} step{'s' * (steps != 1)} in batches of {training['batch_size']:,} "
        f"on {training['articles']:,} {_training_texts(training, results)}"
    )
    if "class" in training:
        text += f" by the subclass {training['class']}"
    if overrides := training.get("overrides"):
        pairs = " ".join(f"{name}={value}" for name, value in overrides.items())
        text += f", with {pairs} changed from the {training['profile']} recipe"
    earlier = training.get("continued_from")
    return f"{_origin(earlier, results)}; then {text}" if earlier else text


def _training_texts(training: Record, results: Record) -> str:
    dataset = training["dataset"]
    if dataset == "own":  # a checkpoint does not say which, and it need not be this run's
        is_this = "own" in results["data"] and not results["config"]["checkpoint"]
        return "articles of " + (results["data"]["own"]["name"] if is_this else "a user's corpus")
    corpus = "bundled" if training.get("bundled", training["sample"]) else DATASETS[dataset]
    return f"{corpus} {'passages' if dataset == 'fiction' else 'articles'}"


def _size(model: Record) -> str:
    variant = "MSP+SS" if model["architecture"]["pointer_decoder"] else "MSP"
    best = model["training"].get("best")
    kept = f" (the weights of step {best['step']:,}, chosen on validation)" if best else ""
    return f"{variant} {model['parameters'] / 1e6:.1f}M{kept}"


def _module_notes(models: Sequence[Record]) -> list[str]:
    """One for each comparison system, and each module of a user. Its seeds share it."""
    seeds: dict[str, dict[str, None]] = {}
    ungraded = dict.fromkeys(
        f"{model['system']} is never graded, because {model['departure']}."
        for model in models
        if model.get("departure") and not is_small_rival(model)
    )
    for model in models:
        name = model.get("system") or model["name"].removesuffix(f", seed {model['seed']}")
        name += f" [{model['caveat']}]" if model.get("caveat") else ""
        text = f"{name}{SUPERVISED if model['supervised'] else ''}: "
        text += f"{model['parameters']:,} parameters"
        if published := model.get("published_parameters"):
            text += f" (the published system has {published:,})"
        text += ", trained"
        for key, form in _TRAINING.items():
            text += "" if model.get(key) is None else form.format(model[key])
        seeds.setdefault(text, {})[str(model["seed"])] = None
    return [
        f"{text}, with seed{'s' * (len(own) > 1)} {', '.join(own)}." for text, own in seeds.items()
    ] + list(ungraded)
