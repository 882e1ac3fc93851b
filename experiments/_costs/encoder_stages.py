"""A sentence encoder's work, as a plan lists it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from datamodules.corpora.corpus import Split
from datamodules.inputs import ModelInputs
from experiments._costs.stage import Stage
from experiments._networks.encoders import ComparedSentences, TrainedEncoder
from stas_core.evidence import documents_written
from stas_core.store import Entry

if TYPE_CHECKING:
    from experiments._costs.encoder_probe import EncoderProbe
    from experiments._costs.stas_probe import Cost, Probe

    Costing = Callable[[EncoderProbe], Cost]

# Work above these sizes may take hours on some device.
_LONG_TRAINING = {False: 1_000, True: 50_000_000}  # anchors seen, by whether the encoder is frozen
_LONG_SKIP_THOUGHT = 10**10  # anchors × width²
_LONG_READING = {False: 1_000, True: 30_000}  # articles, by whether the encoder is a small one


def training_stages(encoder: TrainedEncoder) -> list[Stage]:
    recipe, stages, done = encoder.recipe, [], 0
    if not encoder.entry.is_ready():
        stages, done = _input_stages(encoder, encoder.inputs, "train"), encoder.steps_done()
    anchors = recipe.steps * recipe.batch_size
    if encoder.name == "skipthought":
        is_long = anchors * encoder.settings.skipthought.width**2 > _LONG_SKIP_THOUGHT
    else:
        is_long = anchors > _LONG_TRAINING[encoder.reader.frozen]
    label = f"Train {encoder.title}: {recipe.steps:,} steps" + (f", {done:,} done" if done else "")
    left = recipe.steps - done
    return [*stages, _stage(encoder, encoder.entry, label, lambda p: p.training(left), is_long)]


def matrix_stages(encoder: TrainedEncoder, split: Split, entry: Entry | None) -> list[Stage]:
    """`entry` is None until there are weights to name it by."""
    sentences, title, stages = ComparedSentences(encoder, split), encoder.title, []
    is_cached = entry is not None and entry.is_ready()
    if not is_cached:
        label, reader = f"Tokenise {split} for {title}", sentences.reader
        tokens = sentences.inputs.tokens
        stages.append(_stage(encoder, tokens, label, lambda p: p.tokens(split, reader)))
    if not is_cached and sentences.openings and sentences.vectors:
        if not sentences.vectors.is_ready():
            stages += _input_stages(encoder, sentences.openings, split)
        label, is_long = f"Embed later {split} sentences for {title}", _is_long(encoder, split)
        stages.append(
            _stage(encoder, sentences.vectors, label, lambda p: p.later_vectors(split), is_long)
        )
    done = documents_written(entry.partial_path) if entry else 0
    key, label = (encoder.entry, sentences.fingerprint), f"Compare {split} sentences: {title}"
    cost = _costed(encoder, lambda p: p.matrices(split, done))
    return [*stages, Stage(key, label, is_cached, cost, _is_long(encoder, split))]


def _input_stages(encoder: TrainedEncoder, inputs: ModelInputs, split: Split) -> list[Stage]:
    part = "training articles" if split == "train" else f"{split} openings"
    label, reader = f"Tokenise {part} for {encoder.title}", encoder.reader
    stages = [_stage(encoder, inputs.tokens, label, lambda p: p.tokens(split, reader))]
    if inputs.vectors:
        label, is_long = f"Embed {part} for {encoder.title}", _is_long(encoder, split)
        stages.append(_stage(encoder, inputs.vectors, label, lambda p: p.vectors(split), is_long))
    return stages


def _is_long(encoder: TrainedEncoder, split: Split) -> bool:
    """To run the encoder once over the split."""
    if encoder.data.corpus.is_sample:
        return False
    is_gru = encoder.name == "skipthought"
    is_small = encoder.settings.skipthought.width <= 512 if is_gru else encoder.reader.frozen
    articles = encoder.data.size(split, encoder.at_most if split == "train" else "all")
    if articles is None:
        return split == "train" or not is_small
    return articles > _LONG_READING[is_small]


def _stage(
    encoder: TrainedEncoder, entry: Entry, label: str, cost: "Costing", is_long: bool = False
) -> Stage:
    return Stage(entry, label, entry.is_ready(), _costed(encoder, cost), is_long)


def _costed(encoder: TrainedEncoder, cost: "Costing") -> "Callable[[Probe], Cost]":
    def with_probe(probe: "Probe") -> "Cost":
        from experiments._costs.encoder_probe import EncoderProbe

        with encoder.naming_its_settings():
            return cost(EncoderProbe(probe, encoder))

    return with_probe
