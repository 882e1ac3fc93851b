"""In words, what a result was measured with and on. No figure is shown without them."""

from collections.abc import Mapping
from typing import Any

Record = Mapping[str, Any]
_DATASETS = {"cnndm": "CNN/DailyMail", "nyt": "New York Times"}
PAPER_ARTICLES = {
    "cnndm": {"train": 287_226, "validation": 13_368, "test": 11_490},
    "nyt": {"train": 36_745, "validation": 5_531, "test": 4_375},
}
_PAPER_PARAMETERS = range(280_000_000, 350_000_000)  # without the pointer decoder, and with it


def scale_notes(results: Record) -> list[str]:
    notes = [f"Profile: {results['profile']}.", _data(results)]
    by_description: dict[str, list[str]] = {}
    for model in results["models"].values():
        by_description.setdefault(_model(model), []).append(_size(model))
    for description, sizes in by_description.items():
        notes.append(f"{description} Parameters: {', '.join(dict.fromkeys(sizes))}.")
    if results["changed"]:
        notes.append(f"Changed from the profile: {' '.join(results['changed'])}")
    return notes + results["cautions"]


def _data(results: Record) -> str:
    data = results["data"]
    paper = PAPER_ARTICLES[data["dataset"]]
    splits = {split: data["splits"][split] for split in paper if split in data["splits"]}
    counts = ", ".join(f"{_count(each)} {split}" for split, each in splits.items())
    if results["sample"]:
        return f"Data: the bundled sample, {counts} articles."
    text = f"Data: {_DATASETS[data['dataset']]}, {counts} articles."
    if all(abs(each["documents"] / paper[split] - 1) < 0.001 for split, each in splits.items()):
        return text
    whole = " / ".join(f"{paper[split]:,}" for split in splits)
    return (
        f"{text} A subset or another copy: the paper used {whole}, so compare gains over LEAD-3 "
        "with the paper's, not raw scores."
    )


def _count(split: Record) -> str:
    usable = split["available"] - split["skipped"]
    text = f"{split['documents']:,}" + (f" of {usable:,}" if split["documents"] < usable else "")
    return text + (f" ({split['skipped']:,} empty skipped)" if split["skipped"] else "")


def _model(model: Record) -> str:
    reader, training, sizes = model["reader"], model["training"], model["architecture"]
    stack = sizes["sentence_encoder"]
    if reader["frozen"]:
        depth = f", up to layer {reader['encoder_layers']}" if reader["encoder_layers"] else ""
        encoder = f"a frozen stand-in encoder ({reader['encoder']}{depth})"
    else:
        encoder = f"a fine-tuned, {sizes['token_encoder']['layers']}-layer token encoder"
    is_full = not reader["frozen"] and model["parameters"] in _PAPER_PARAMETERS
    parts = [encoder, f"a {stack['layers']}-layer, {stack['width']}-wide sentence encoder"]
    parts += ["an auxiliary loss"] * sizes["vector_head"]
    if training.get("source") == "fairseq":
        origin = "read from a checkpoint in the authors' format"
    else:
        corpus = "bundled" if training["sample"] else _DATASETS[training["dataset"]]
        origin = (
            f"trained for {training['steps']:,} steps of {training['batch_size']:,} on "
            f"{training['articles']:,} {corpus} articles"
        )
    size = "Model of the paper's size" if is_full else "Small model, not the paper's"
    return f"{size}: {', '.join(parts)}; {origin}."


def _size(model: Record) -> str:
    variant = "MSP+SS" if model["architecture"]["pointer_decoder"] else "MSP"
    best = model["training"].get("best")
    kept = f" (the weights of step {best['step']:,}, chosen on validation)" if best else ""
    return f"{variant} {model['parameters'] / 1e6:.1f}M{kept}"
